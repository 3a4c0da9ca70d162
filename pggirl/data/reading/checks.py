"""Signs that groups or the others' column are not what they seem."""

import numpy as np
import pandas as pd

from pggirl.core.errors import DataError
from pggirl.data.reading.play import meeting_keys, series_keys, with_others
from pggirl.data.reading.report import ReadingReport, examples

SCALE_TOLERANCE = 0.05
# Means that were rounded to a token differ from ours by about this share of the endowment.
ROUNDING = 0.03


def check_groups(
    frame: pd.DataFrame, boundaries: pd.DataFrame, whole: bool, report: ReadingReport
) -> None:
    """Report the group sizes. Stop if a group crosses one of the `boundaries`, or its stated size.

    `whole` says that the others' mean is computed from these groups, so all members must be here.
    """
    meeting = frame.groupby(meeting_keys(frame)).ngroup()
    for name in boundaries:
        if (spans := boundaries[name].groupby(meeting).transform("nunique") > 1).any():
            raise DataError(
                f"Group {frame.loc[spans, 'group'].iloc[0]} spans several values of {name}, so its "
                f"number probably restarts. Give --session {name}, or add {name} to --group."
            )
    size = meeting.groupby(meeting).transform("size")
    counts = size[~meeting.duplicated()].value_counts().sort_index()
    report.understood.append(
        "Group sizes: "
        + ", ".join(f"{n} in {count:,} group-rounds" for n, count in counts.items())
        + "."
    )
    if "group_size" not in frame:
        if counts.index.max() > 2 * counts.idxmax() or counts.idxmax() > 12:
            report.warnings.append(
                f"Some groups have {counts.index.max()} members. If group numbers restart, give "
                "--session; --group-size confirms the size."
            )
        return
    wrong = size > frame["group_size"]
    # Drop-outs make some groups smaller; if none is ever complete, the size is wrong.
    if whole and not (size == frame["group_size"]).any():
        wrong = size != frame["group_size"]
    if wrong.any():
        first = frame[wrong].iloc[0]
        raise DataError(
            f"Group {first['group']} has {size[wrong].iloc[0]} members in round "
            f"{first['round']:g}, but the group size is {first['group_size']:g}. Check "
            "--group-size; if group numbers restart, give --session or more columns to --group."
        )


def check_spelling(table: pd.DataFrame, names: list[str], report: ReadingReport) -> None:
    """Warn of labels that differ only in letter case or leading zeros, and so count as two."""
    for name in names:
        labels = pd.Series(table[name].dropna().unique(), dtype=str)
        if (twins := labels.str.casefold().str.lstrip("0").duplicated(keep=False)).any():
            report.warnings.append(
                f"{name} has labels that differ only in case or leading zeros, and count as "
                f"different: {examples(labels[twins])}."
            )


def whole_groups(frame: pd.DataFrame) -> pd.DataFrame:
    """Rows of groups with all their members. What pggirl wrote may lack some, by `--exclude`."""
    if not {"group", "group_size"} <= set(frame):
        return frame
    return frame[frame.groupby(meeting_keys(frame))["own"].transform("size") == frame["group_size"]]


def doubt_about_others(frame: pd.DataFrame) -> str | None:
    """What a given others' column looks like, if not like the others' mean of the same round."""
    problem = _against_groups(frame) if "group" in frame and len(frame) else None
    frame = frame.dropna(subset="others")
    if problem or frame.empty or not frame["own"].any():
        return problem
    ratio = frame["others"].mean() / frame["own"].mean()
    by_round = frame.groupby("round")[["own", "others"]].mean()
    same, lagged = (
        (by_round["others"] - by_round["own"].shift(lag)).iloc[1:].abs().mean() for lag in (0, 1)
    )
    if lagged < same / 4 and same > 1e-6:
        return "looks lagged: it follows the contributions of the round before"
    if abs(ratio - 1) > SCALE_TOLERANCE:
        kind = "summed" if ratio > 1.5 else "wrongly scaled"
        return (
            f"looks {kind}, unless many group members are missing: its mean is {ratio:.3f} of the "
            "own mean"
        )
    # Group mates who gave different amounts cannot have the same others' mean.
    paths = (
        frame.sort_values("round").groupby(series_keys(frame))[["own", "others"]].agg(tuple)
        if len(frame) < 100_000
        else None
    )
    if paths is not None and (paths.groupby("others")["own"].transform("nunique") > 1).mean() > 0.5:
        return "looks self-inclusive: people who gave different amounts have the same values"
    return None


def _against_groups(frame: pd.DataFrame) -> str | None:
    frame = frame.sort_values("round", kind="stable")
    mean = with_others(frame)["others"]
    members = frame.groupby(meeting_keys(frame))["own"]
    readings = {
        "": mean,
        "looks self-inclusive: it is the whole group's mean": members.transform("mean"),
        "looks summed: it is the others' total": mean * (members.transform("size") - 1),
        "looks lagged: it is the others' mean of the round before": mean.groupby(
            [frame[k] for k in series_keys(frame)]
        ).shift(),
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
