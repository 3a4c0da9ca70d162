"""Signs that a given column for the others is not what it seems."""

import numpy as np
import pandas as pd

from pggirl.core.games import meetings, series_keys
from pggirl.data.reading.checks import MOST, SCALE_TOLERANCE
from pggirl.data.reading.play import members_present, with_others
from pggirl.data.reading.roles import Roles

# Means that were rounded to a token differ from ours by about this share of the endowment.
ROUNDING = 0.03


def doubt(frame: pd.DataFrame, roles: Roles) -> str | None:
    """A warning about the column, if it deserves one."""
    rows = frame
    if roles.tidy and {"group", "group_size"} <= set(frame):
        # What pggirl wrote may lack some members of a group, by `--exclude`.
        present = members_present(frame)
        rows = frame[present == frame["group_size"]]
    problem = _appearance(rows)
    if not problem and frame.loc[frame["round"] == frame["round"].min(), "others"].isna().all():
        problem = "looks lagged: it is empty in the first round"
    if not (problem or roles.tidy or "group" in frame) and roles["endowment"]:
        problem = "is divided by each person's own endowment, which is wrong if partners' differ"
        problem *= frame["endowment"].nunique() > 1
    if not problem:
        return None
    if "group" in frame:
        remedy = " Give --group alone, and the mean is worked out from the groups."
    elif roles["others_total"]:
        remedy = " Check the group size, and that the total leaves out the own amount."
    else:
        remedy = " If it is the others' total, give it as --others-total." * ("summed" in problem)
    return f"The column {(roles['others'] or roles['others_total'])[0]} {problem}.{remedy}"


def _appearance(frame: pd.DataFrame) -> str | None:
    """What a given others' column looks like, if not like the others' mean of the same round."""
    problem = _against_groups(frame) if "group" in frame and len(frame) else None
    frame = frame.dropna(subset="others")
    if problem or frame.empty or not frame["own"].any():
        return problem
    ratio = frame["others"].mean() / frame["own"].mean()
    means = frame.groupby("round")[["own", "others"]].mean()
    means = means.join(means["own"].set_axis(means.index + 1).rename("before"), how="inner")
    same, lagged = ((means["others"] - means[name]).abs().mean() for name in ("own", "before"))
    if lagged < same / 4 and same > 1e-6:
        return "looks lagged: it follows the contributions of the round before"
    if abs(ratio - 1) > SCALE_TOLERANCE:
        kind = "summed" if ratio > 1.5 else "wrongly scaled"
        return (
            f"looks {kind}, unless many group members are missing: its mean is {ratio:.3f} of the "
            "own mean"
        )
    if _includes_own(frame):
        return "looks self-inclusive: people who gave different amounts all have their joint mean"
    return None


def _includes_own(frame: pd.DataFrame) -> bool:
    """Whether most people share their values with others who differ, and those values are their mean.

    Sharing alone is no sign, since in a short game strangers see the same by chance.
    """
    person = [frame[key] for key in series_keys(frame)]
    marks = pd.util.hash_pandas_object(frame[["round", "others"]], index=False)
    saw = marks.groupby(person).transform("sum")
    alike = frame["own"].groupby([saw, frame["round"]])
    differ = (alike.transform("nunique") > 1).groupby(saw).transform("any")
    is_mean = ((alike.transform("mean") - frame["others"]).abs() <= ROUNDING).groupby(saw)
    return bool((differ & is_mean.transform("all")).mean() > MOST)


def _against_groups(frame: pd.DataFrame) -> str | None:
    frame = frame.sort_values("round", kind="stable")
    mean = with_others(frame)["others"]
    members = frame["own"].groupby(meetings(frame))
    series = [frame[k] for k in series_keys(frame)]
    before = mean.groupby(series).shift().where(frame["round"].groupby(series).diff() == 1)
    readings = {
        "": mean,
        "looks self-inclusive: it is the whole group's mean": members.transform("mean"),
        "looks summed: it is the others' total": mean * (members.transform("size") - 1),
        "looks lagged: it is the others' mean of the round before": before,
    }
    misses = {
        text: np.nan_to_num((frame["others"] - values).abs().mean(), nan=np.inf)
        for text, values in readings.items()
    }
    best = min(misses, key=misses.__getitem__)
    if misses[best] <= ROUNDING or np.isinf(misses[best]):
        return best or None
    return (
        f"differs from the mean of the group's other members by {misses['']:.2f} of the endowment "
        "on average"
    )
