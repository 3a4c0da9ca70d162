"""Settle every role, from the options, the layout and the usual names."""

from dataclasses import dataclass

import pandas as pd

from pggirl.core.errors import DataError, ParameterError
from pggirl.core.panel_checks import GAME, REQUIRED
from pggirl.data.reading import columns
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import examples

_SINGLE = ("round", "contribution", "others", "session", "phase", *GAME)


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


def settle(
    table: pd.DataFrame, options: ReaderOptions, fixed: dict[str, list[str]], prefixes: bool
) -> Roles:
    """Options come first, then what the layout fixes, then the usual names."""
    tidy = set(REQUIRED) <= set(table)
    found: dict[str, list[str]] = {}
    numbers: dict[str, float] = {}
    for role in (*columns.USUAL_NAMES, "keep"):
        value, option = getattr(options, role), role.replace("_", "-")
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
    taken = [name for role, names in found.items() if role != "keep" for name in names]
    for role in columns.USUAL_NAMES:
        if role in found or role in numbers or (role == "others" and options.group):
            continue
        own_name = "own" if role == "contribution" else role
        # In pggirl's own layout, the user's original columns follow under their usual names.
        found[role] = (
            [own_name] * (own_name in table)
            if tidy
            else columns.recognise(table, role, taken, prefixes)
        )
    missing = [role for role in ("participant", "round", "contribution") if not found[role]]
    if missing:
        raise DataError(
            f"No column was recognised as the {' or the '.join(missing)}. Choose with "
            f"{' and '.join('--' + role for role in missing)} among: {examples(list(table), 40)}."
        )
    if not (found["group"] or found.get("others")):
        raise DataError(
            "The others' mean needs --group or --others. The columns are "
            f"{examples(list(table), 40)}."
        )
    return Roles(found, numbers, tidy, by_session=bool(options.session) or "session" in fixed)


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
