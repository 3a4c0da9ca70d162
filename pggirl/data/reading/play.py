"""From rows with known roles to unbroken series with the others' mean."""

import numpy as np
import pandas as pd

from pggirl.core.errors import DataError
from pggirl.core.panel_checks import GAME, SHARE_TOLERANCE
from pggirl.data.reading import cells, columns
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import ReadingReport, examples
from pggirl.data.reading.roles import Roles

MOST_ROUNDS = 1000
_SHARE_COLUMNS = ("own", "contrnrmd")


def series_keys(frame: pd.DataFrame) -> list[str]:
    """The columns that identify a series."""
    return [name for name in ("participant", "phase") if name in frame]


def meeting_keys(frame: pd.DataFrame) -> list[str]:
    """The columns that identify one group in one round."""
    return [name for name in ("phase", "round", "group") if name in frame]


def identified(table: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Each row's ids, as text, and its round."""
    frame = pd.DataFrame({"round": cells.as_numbers(table[roles["round"][0]])})
    for role in ("participant", "phase", "group", "matching_group"):
        if names := roles[role] if role == "phase" else roles.identifying(role):
            first, *rest = (cells.as_label(table[name]) for name in names)
            frame[role] = (
                first.str.cat([part.to_numpy() for part in rest], sep="/") if rest else first
            )
    return frame


def with_shares(
    frame: pd.DataFrame,
    table: pd.DataFrame,
    roles: Roles,
    options: ReaderOptions,
    report: ReadingReport,
) -> pd.DataFrame:
    """Add the game's parameters, and contributions as shares of the endowment."""
    frame = frame.assign(**roles.numbers)
    for role in (*GAME, "others"):
        if roles[role]:
            frame[role] = cells.as_numbers(table[roles[role][0]])
    source = roles["contribution"][0]
    frame["own"] = cells.as_numbers(table[source], options.value_map())
    played = frame["own"].notna()
    for role in frame.columns.intersection(
        ["participant", "round", "phase", "group", "matching_group", *GAME]
    ):
        bad = played & (frame[role].isna() | (role in GAME and frame[role] <= 0))
        if bad.any():
            raise DataError(
                f"{cells.place(frame.index[bad][0])}: there is a contribution, but the "
                f"{role.replace('_', ' ')} is missing{' or not positive' * (role in GAME)}. Fill "
                "it in, or remove the row."
            )
    in_shares = (
        columns.simplified(source) in _SHARE_COLUMNS
        and not frame["own"].max() > 1 + SHARE_TOLERANCE
    )
    if in_shares:
        report.understood.append("Contributions are already shares of the endowment.")
    elif "endowment" not in frame:
        raise DataError(
            f"The endowment is not known, and is never guessed; {source} runs up to "
            f"{frame['own'].max():g}. Give --endowment NUMBER or --endowment COL, or --endowment 1 "
            "for shares."
        )
    for role in frame.columns.intersection(["own", "others"]):
        amount = frame[role]
        frame[role] = amount if in_shares else amount / frame["endowment"]
        if (outside := (frame[role] - frame[role].clip(0, 1)).abs() > SHARE_TOLERANCE).any():
            remedy = (
                "Check --endowment, and empty the cell if it is a code for missing."
                if role == "own"
                else "If it is a sum, use --group instead of --others."
            )
            name = source if role == "own" else roles["others"][0]
            raise DataError(
                f"{cells.place(frame.index[outside][0])}: {name} is {amount[outside].iloc[0]:g}, "
                f"which is not between 0 and {'1' if in_shares else 'the endowment'}. {remedy}"
            )
    return frame


def without_repeats(frame: pd.DataFrame, hints: list[str], report: ReadingReport) -> pd.DataFrame:
    """Collapse rows that repeat a participant and round, if they agree."""
    frame = report.drop(frame, frame.duplicated(), "exact repeats of other rows")
    keys = [*series_keys(frame), "round"]
    if (clash := frame.duplicated(keys, keep=False)).any():
        first = frame[clash].iloc[0]
        rows = frame.index[(frame[keys] == first[keys]).all(axis=1)]
        raise DataError(
            f"Participant {first['participant']} has different rows for round {first['round']:g} "
            f"({'; '.join(map(cells.place, rows[:2]))}). If ids restart, add "
            f"--session{' ' + hints[0] if hints else ''} or more "
            "columns to --participant. If people played several games, use --phase or --where."
        )
    return frame


def with_others(frame: pd.DataFrame) -> pd.DataFrame:
    """Add the mean share of the other members who are present; NaN for someone alone."""
    # Sorted first, so that the order of the file's rows cannot change the last digit of a sum.
    ordered = frame.sort_values("own", kind="stable")
    members = ordered.groupby(meeting_keys(frame))["own"]
    mean = (members.transform("sum") - ordered["own"]) / (members.transform("size") - 1).replace(
        0, np.nan
    )
    return frame.assign(others=mean.round(14).clip(0, 1))


def unbroken(frame: pd.DataFrame, report: ReadingReport) -> pd.DataFrame:
    """Each series up to its first gap."""
    for _, rounds in (
        frame.groupby("phase")["round"] if "phase" in frame else [(None, frame["round"])]
    ):
        played = np.unique(rounds)
        if (played % 1).any():
            raise DataError(
                f"Round {played[played % 1 != 0][0]:g} is not a whole number. Check --round."
            )
        if len(played) > MOST_ROUNDS:
            raise DataError(
                f"There are {len(played):,} rounds, and the limit is {MOST_ROUNDS:,}. Check "
                "--round, or select with --rounds."
            )
        if (jumps := np.diff(played) > 1).any():
            raise DataError(
                f"Nobody has a round {played[:-1][jumps][0] + 1:g}, though there are later ones. "
                "Number the rounds consecutively, or select one stretch with --rounds."
            )
    rounds = frame.groupby(series_keys(frame))["round"]
    after_gap = frame["round"] - rounds.transform("min") + 1 != rounds.rank()
    frame = report.drop(frame, after_gap, "rounds after a gap in the series")
    if "group" in frame:
        played = frame.groupby(series_keys(frame))["round"].transform("size")
        fewer = played < played.groupby([frame[name] for name in meeting_keys(frame)]).transform(
            "max"
        )
        if fewer.any():
            people = frame.loc[fewer, "participant"]
            report.understood.append(
                f"{people.nunique():,} participants have fewer rounds than their partners, and "
                f"keep those: {examples(people)}."
            )
    return frame
