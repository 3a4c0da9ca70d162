"""Tables with one row per person and a column per round: STEM_1, STEM_2, ..."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from pggirl.core import DataError
from pggirl.data.reading import columns
from pggirl.data.reading.cells import LABELLED
from pggirl.data.reading.options import ReaderOptions

RECIPE = 'See "Reshape and join" in docs/recipes.md.'
_NUMBERED = re.compile(r"(.*?[^\W\d_].*?)[\s_.\-\[]*(\d+)\]?")  # z-Tree's arrays have brackets


def numbered_columns(names: Iterable[str], stem: str) -> dict[int, str]:
    """The columns that are `stem` and a number, by that number."""
    found: dict[int, str] = {}
    wanted = columns.simplified(stem).rstrip(".")
    for name in names:
        match = _NUMBERED.fullmatch(name.strip())
        if not match or columns.simplified(match[1]) != wanted:
            continue
        if (other := found.setdefault(int(match[2]), name)) != name:
            raise DataError(f"{other} and {name} have the same number. Rename one.")
    return found if len(found) > 1 else {}


def stems(names: Iterable[str], asked: str | None) -> list[str]:
    """The stems of numbered columns that `asked` fits best, with any prefix such as `player.`."""
    if not asked:
        return []
    found = (match[1] for name in names if (match := _NUMBERED.fullmatch(name.strip())))
    spelled = {columns.simplified(stem): stem for stem in found}
    return columns.matches(spelled.values(), asked.rstrip("."))


def is_per_round(table: pd.DataFrame, options: ReaderOptions) -> bool:
    """Whether the choice is a stem. Beside a column of rounds, its numbers mean something else."""
    has_rounds = options.round or any(
        columns.simplified(name) in columns.USUAL_NAMES["round"] for name in table
    )
    return bool(options.choice and not has_rounds and numbered_columns(table, options.choice))


def to_long(table: pd.DataFrame, options: ReaderOptions) -> pd.DataFrame:
    """One row per person and round. Groups, endowments and the like may have stems as well."""
    usual = [name for role, names in columns.USUAL_NAMES.items() for name in names]
    plain = {columns.simplified(name) for name in table}
    named = {columns.simplified(name): name for name in [*usual, *options.named_columns()]}
    choice = str(options.choice)
    numbered = {
        stem: numbered_columns(table, stem)
        for key, stem in named.items()
        if key not in plain and key != columns.simplified(choice)
    } | {choice: numbered_columns(table, choice)}
    rounds = {
        number: {names[number]: stem for stem, names in numbered.items() if number in names}
        for number in sorted(numbered[choice])
    }
    for fields in rounds.values():
        fields |= {k + LABELLED: v + LABELLED for k, v in fields.items() if k + LABELLED in table}
    used = {name for fields in rounds.values() for name in fields}
    shared = [
        n for n in table if n not in used and columns.simplified(n) != columns.simplified(choice)
    ]
    # Whoever never chose keeps one row, to be named as left out. A lone cell is a note.
    idle = table.loc[table[[*used]].isna().all(axis=1), shared].dropna(thresh=min(2, len(shared)))
    idle = idle.assign(round=str(min(rounds)))
    return pd.concat([stacked(table, rounds, shared, "round"), idle])


def stacked(
    table: pd.DataFrame, rounds: Mapping[int, Mapping[str, str]], shared: list[str], name: str
) -> pd.DataFrame:
    """Each round's columns under their new names, with the shared ones and the round as `name`."""
    # A game with fewer rounds has only empty cells in the later ones.
    return pd.concat(
        table[list(fields)]
        .rename(columns=fields)
        .dropna(how="all")
        .join(table[shared])
        .assign(**{name: str(number)})
        for number, fields in rounds.items()
    )
