"""What a table must satisfy to become a panel, and the order its rows are put in."""

import re
from typing import NoReturn

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pggirl.core.arrays import Flags, Ints
from pggirl.core.errors import DataError
from pggirl.core.games import WINDOW, meetings, of_partners, series_keys

REQUIRED = ("participant", "round", "own", "others")
LABELS = ("participant", "phase", "group", "matching_group")
OF_OTHERS = ("others_tokens", "others_endowment")
GAME = ("endowment", "mpcr", "group_size", *OF_OTHERS, "payoff_tokens")
KNOWN = (*REQUIRED, *LABELS[1:], *GAME, *WINDOW, "simulated", "lab_session", "as_taken")
# Shares computed by division may overshoot the unit interval by rounding error.
SHARE_TOLERANCE = 1e-9
_DIGITS = re.compile(r"\d+")


def natural_rank(labels: pd.Series) -> Ints:
    """Rank text so that runs of digits compare as numbers: p2 comes before p10."""

    def as_number(digits: re.Match[str]) -> str:
        """Text that sorts before any letter, and among its like by length and then by digits."""
        number = str(int(digits[0]))
        return f"\1{chr(len(number))}{number}"

    codes, found = pd.factorize(labels)
    keys = [f"{_DIGITS.sub(as_number, label)}\0{label}" for label in found.tolist()]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[codes]


def typed(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy with text labels, whole rounds and shares in [0, 1]."""
    if missing := [name for name in REQUIRED if name not in frame]:
        raise DataError(
            f"A panel needs the columns {', '.join(REQUIRED)}; add {', '.join(missing)}."
        )
    if frame.empty:
        raise DataError("The table has no rows. A panel needs one row per participant and round.")
    frame = frame.reset_index(drop=True)
    for name in frame.columns.intersection(LABELS):
        if (empty := frame[name].isna().to_numpy()).any():
            _refuse(frame, empty, f"{name} is missing", "Fill it in, or remove the row.")
        frame[name] = frame[name].astype(str)
    frame = with_numbers(frame, list(frame))
    if (fractional := (frame["round"] % 1 != 0).to_numpy()).any():
        _refuse(frame, fractional, "the round is not a whole number", "Number rounds 1, 2, 3, ...")
    if len(window := frame.columns.intersection(WINDOW)):
        inside = len(window) == len(WINDOW) and frame["round"].between(*frame[WINDOW].T.to_numpy())
        if (outside := ~np.broadcast_to(inside, len(frame))).any():
            problem = f"the round does not lie between {' and '.join(WINDOW)}"
            _refuse(frame, outside, problem, "Give both columns rightly, or neither.")
    return frame.astype(dict.fromkeys(["round", *window], np.int64))


def with_numbers(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Check and convert, in place, those of the named columns that must hold numbers."""
    for name in (each for each in ("round", "own", "others", *GAME, *WINDOW) if each in names):
        frame[name] = _numbers(frame, name)
    for name in (each for each in ("own", "others") if each in names):
        shares = (given := frame[name].to_numpy()).clip(0, 1)
        if (outside := abs(shares - given) > SHARE_TOLERANCE).any():
            problem = f"{name} is {frame[name][outside].iloc[0]:g}, outside 0 to 1"
            _refuse(frame, outside, problem, "Contributions must be shares of the endowment.")
        frame[name] = shares
    return frame


def _numbers(frame: pd.DataFrame, name: str) -> pd.Series:
    if (empty := frame[name].isna().to_numpy()).any():
        remedy = "Supply the value, or leave out that row: a panel may have gaps."
        _refuse(frame, empty, f"{name} is missing (empty or NaN)", remedy)
    if (bad := ~np.isfinite(pd.to_numeric(frame[name], errors="coerce").to_numpy(float))).any():
        problem = f"{name} is '{frame[name][bad].iloc[0]}', not a finite number"
        _refuse(frame, bad, problem, "Write it in digits, with a decimal point.")
    # Unlike to_numeric, astype reads every digit, so a saved panel comes back bit for bit.
    return frame[name].astype(np.float64)


def series_offsets(frame: pd.DataFrame) -> Ints:
    """First row of each series of a sorted table, then the row count. Checks rounds and units."""
    ids = frame[series_keys(frame)]
    starts = (ids != ids.shift()).any(axis=1).to_numpy()
    step = frame["round"].diff().to_numpy()
    if (repeated := ~starts & (step == 0)).any():
        remedy = "Keep one row per participant and round, and give different people different ids."
        _refuse(frame, repeated, "the round occurs twice", remedy)
    if "matching_group" in frame:
        spread = frame.groupby("participant")["matching_group"].transform("nunique").to_numpy() > 1
        if spread.any():
            remedy = "A matching group holds everyone who could meet, so nobody can be in two."
            _refuse(frame, spread, "the matching group changes", remedy)
    return np.append(np.flatnonzero(starts), len(frame))


def with_others_tokens(frame: pd.DataFrame) -> pd.DataFrame:
    """Where a group's endowments differ, add what its others gave and had, as means in tokens."""
    if set(OF_OTHERS) <= set(frame):
        return frame
    if not {"group", "endowment"} <= set(frame) or (whole := frame["endowment"]).nunique() == 1:
        return frame
    if (whole.groupby(meetings(frame)).nunique() == 1).all():
        return frame
    if "others_tokens" not in frame:
        total, partners = of_partners(frame["own"] * whole, frame)
        frame = frame.assign(others_tokens=(total / partners).fillna(frame["others"] * whole))
    if "others_endowment" not in frame:
        total, partners = of_partners(whole, frame)
        frame = frame.assign(others_endowment=(total / partners).fillna(whole))
    return frame


def people_who_met(frame: pd.DataFrame) -> pd.Series:
    """Number the connected sets of people who ever shared a group."""
    person = pd.factorize(frame["participant"])[0]
    meeting = meetings(frame).to_numpy() + person.max() + 1
    n_nodes = meeting.max() + 1
    graph = coo_array((np.ones(len(frame)), (person, meeting)), shape=(n_nodes, n_nodes))
    count, component = connected_components(graph, directed=False)
    return pd.Series(range(1, count + 1)).astype(str).take(component[person]).reset_index(drop=True)


def _refuse(frame: pd.DataFrame, bad: Flags, problem: str, remedy: str) -> NoReturn:
    first = int(np.argmax(bad))
    participant, round_ = frame["participant"].iloc[first], frame["round"].iloc[first]
    if isinstance(round_, float):
        round_ = f"{round_:g}"
    more = f" ({bad.sum():,} rows in all)" if bad.sum() > 1 else ""
    raise DataError(f"Participant {participant}, round {round_}: {problem}{more}. {remedy}")
