"""What an experiment records besides contributions: beliefs, punishment and strategy tables."""

import pandas as pd

from pggirl.core import DataError
from pggirl.data.reading import cells, columns, otree, wide
from pggirl.data.reading.options import ReaderOptions

FEWEST_ENTRIES = 3
TAKEN = "as_taken"  # marks the rows whose amounts were filed as withdrawals


def recorded_columns(table: pd.DataFrame, options: ReaderOptions) -> dict[str, str]:
    """The file's columns for `belief`, `punishment` and `strategy0`, `strategy1`, ..."""
    sources = {
        role: columns.find(table, name, role)
        for role in ("belief", "punishment")
        if (name := getattr(options, role))
    }
    if options.strategy:
        if len(stems := wide.stems(table, options.strategy)) > 1:
            raise DataError(f"--strategy could be {' or '.join(stems)}. Give one full name.")
        numbered = wide.numbered_columns(table, stems[0]) if stems else {}
        levels = sorted(numbered, reverse=bool(options.withdrawal))
        if len(levels) < FEWEST_ENTRIES:
            raise DataError(
                f"--strategy {options.strategy}: a table needs at least three columns, called "
                f"{options.strategy}0, {options.strategy}1, and so on."
            )
        sources |= {f"strategy{i}": numbered[level] for i, level in enumerate(levels)}
    return sources


def with_recorded(frame: pd.DataFrame, table: pd.DataFrame, options: ReaderOptions) -> pd.DataFrame:
    """Add the `recorded_columns`, as numbers that may be missing."""
    sources = recorded_columns(table, options)
    if options.withdrawal or TAKEN in table:
        frame = frame.assign(**{TAKEN: otree.flag(table, TAKEN) | bool(options.withdrawal)})
        unturned = [name for role, name in sources.items() if role not in (name, "punishment")]
        if unturned and not options.withdrawal and frame[TAKEN].any():
            raise DataError(
                f"This file was tidied with --withdrawal, so {unturned[0]} holds amounts taken. Give "
                "--belief or --strategy to tidy, which turns them round, and leave it out here."
            )
    most = frame.get("endowment", 1)
    # A belief is about the others, whose endowment may be larger.
    largest = pd.Series(most).max()
    for role, name in sources.items():
        values = cells.as_numbers(table[name], options.missing_codes())
        if role != "punishment" and (outside := (values < 0) | (values > largest)).any():
            raise DataError(
                f"{cells.place(values.index[outside][0])}: {name} is {values[outside].iloc[0]:g}, "
                "which is not between 0 and the endowment. It must be in tokens per person; give a "
                "code for missing as --values=CODE=NA."
            )
        flipped = options.withdrawal and role.startswith("strategy")
        frame = frame.assign(**{role: most - values if flipped else values})
    return frame


def with_beliefs_as_given(frame: pd.DataFrame, options: ReaderOptions) -> pd.DataFrame:
    """From what the others are expected to take, what they would leave of their own endowments."""
    if not (options.withdrawal and options.belief):
        return frame
    theirs = frame.get("others_endowment", frame.get("endowment", 1))
    return frame.assign(belief=(theirs - frame["belief"]).clip(lower=0))
