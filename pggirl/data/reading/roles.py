"""Settle every role, from the options, the layout and the usual names."""

from dataclasses import dataclass

import pandas as pd

from pggirl.core import DataError, ParameterError
from pggirl.core.panel_checks import REQUIRED
from pggirl.data.reading import columns, wide
from pggirl.data.reading.options import GAME, ReaderOptions
from pggirl.data.reading.report import examples

_SINGLE = ("round", "contribution", "others", "others_total", "payoff", "phase", *GAME)
_IN_TIDY = {"contribution": "own", "session": "lab_session"}


@dataclass(frozen=True)
class Roles:
    """The columns of each role, and the game's parameters that were given as numbers."""

    columns: dict[str, list[str]]
    numbers: dict[str, float]
    tidy: bool  # pggirl's own layout
    by_session: bool  # ids and group numbers count within a session

    def __getitem__(self, role: str) -> list[str]:
        return self.columns.get(role, [])

    def identifying(self, role: str) -> list[str]:
        """The columns that together identify a participant or a group."""
        unique = self[role] == ["participant.code"]
        session = self["session"] if self.by_session and self[role] and not unique else []
        return list(dict.fromkeys(session + self[role]))

    def __str__(self) -> str:
        named = {
            role: " + ".join(self.identifying(role) if role in ("participant", "group") else names)
            for role, names in self.columns.items()
            if names
        }
        named |= {role: f"{number:g}" for role, number in self.numbers.items()}
        return "; ".join(f"{role.replace('_', ' ')} = {text}" for role, text in named.items())


def is_tidy(table: pd.DataFrame) -> bool:
    """Whether the table is in pggirl's own layout."""
    return set(REQUIRED) <= set(table)


def settle(
    table: pd.DataFrame, options: ReaderOptions, fixed: dict[str, list[str]], prefixes: bool
) -> Roles:
    """Options come first, then what the layout fixes, then the usual names."""
    tidy = is_tidy(table)
    found: dict[str, list[str]] = {}
    numbers: dict[str, float] = {}
    for role in (*columns.USUAL_NAMES, "others_total", "payoff", "keep"):
        given = "withdrawal" if role == "contribution" and options.withdrawal else role
        value, option = getattr(options, given), given.replace("_", "-")
        if role == "contribution" and value and _is_only_a_stem(table, value):
            raise DataError(
                f"--{option} {value}: there are only numbered columns of that name, and the rounds "
                f"have a column of their own. Make one row per person and round. {wide.RECIPE}"
            )
        if role in GAME and (number := _number(value, option)) is not None:
            numbers[role] = number
        elif value:
            found[role] = (
                [columns.find(table, value, option)]
                if role in _SINGLE
                else columns.find_all(table, value, option)
            )
        elif role in fixed and set(fixed[role]) <= set(table):
            found[role] = fixed[role]
    named = [name for role, names in found.items() if role != "keep" for name in names]
    # A column that is only part of an id may also be the group, or the session.
    taken = [names[0] for role, names in found.items() if role != "keep" and len(names) == 1]
    # The others' column is still needed for groups that lost members to --exclude.
    as_written = found.get("group") == ["group"] and options.choice in (None, "own")
    is_ours = tidy and as_written and {"matching_group", "group_size"} <= set(table)
    others_known = (options.group and not is_ours) or options.others_total
    for role in columns.USUAL_NAMES:
        if role in found or role in numbers or (role == "others" and others_known):
            continue
        own_name = _IN_TIDY.get(role, role)
        spoken_for = taken if role in ("group", "session") else named
        # In pggirl's own layout, the user's original columns follow under their usual names.
        found[role] = (
            [own_name] * (own_name in table)
            if tidy
            else columns.recognise(table, role, spoken_for, prefixes)
        )
    if not (tidy or found["session"]):
        free = table.columns.drop([*found["participant"], *found["round"], *found["phase"]])
        found["session"] = [name for name in free if columns.names_sessions(name)][:1]
    missing = [role for role in ("participant", "round", "contribution") if not found[role]]
    if missing:
        usual = columns.USUAL_NAMES["contribution"]
        stems = [stem for stem in usual if wide.numbered_columns(table, stem)]
        raise DataError(
            f"With a column per round, give --contribution {stems[0]}. If the numbers in the names "
            f"are not rounds, make one row per person and round. {wide.RECIPE}"
            if stems and {"round", "contribution"} <= set(missing)
            else f"No column was recognised as the {' or the '.join(missing)}. Choose with "
            f"{' and '.join('--' + role for role in missing)} among: {examples(list(table), 40)}. "
            f"The table needs one row per person and round. {wide.RECIPE}"
        )
    has_size = "group_size" in numbers or found["group_size"]
    if options.others_total and not has_size:
        raise DataError("The others' total needs --group-size, to give their mean.")
    if not (found["group"] or found.get("others") or has_size):
        raise DataError(
            "The others' mean needs --group, --others or --others-total, or --group-size if all "
            f"are one group. The columns are {examples(list(table), 40)}. {wide.RECIPE}"
        )
    return Roles(found, numbers, tidy, by_session=bool(options.session) or "session" in fixed)


def _is_only_a_stem(table: pd.DataFrame, name: str) -> bool:
    plain = columns.field_of(name) in map(columns.field_of, table)
    return not plain and bool(wide.numbered_columns(table, name))


def _number(value: float | str | None, option: str) -> float | None:
    """The value if it is a number, and None if it is a column's name."""
    try:
        number = float(str(value).replace(",", ".") if option == "mpcr" else str(value))
    except ValueError:
        return None
    if not 0 < number < float("inf") or (option == "group-size" and (number < 2 or number % 1)):
        raise ParameterError(
            f"--{option} must be a positive "
            f"number{', whole and at least 2' * (option == 'group-size')}, not {value}."
        )
    return number
