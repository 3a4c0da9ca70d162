"""The reader options, as keywords and as the command line writes them."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from pggirl.core import ParameterError

# The game's parameters, each a number or a column.
GAME = ("endowment", "mpcr", "group_size")

Names = str | Sequence[str] | None
Conditions = str | Sequence[str] | Mapping[str, Any] | None


class Condition(NamedTuple):
    """`column=a,b` or `column!=a,b`."""

    column: str
    values: list[str]
    negated: bool


@dataclass(frozen=True)
class ReaderOptions:
    """See `read_panel`."""

    participant: Names = None
    round: str | None = None
    contribution: str | None = None
    withdrawal: str | None = None
    group: Names = None
    others: str | None = None
    others_total: str | None = None
    payoff: str | None = None
    belief: str | None = None
    punishment: str | None = None
    strategy: str | None = None
    session: str | None = None
    matching_group: Names = None
    phase: str | None = None
    keep: Names = None
    endowment: float | str | None = None
    mpcr: float | str | None = None
    group_size: float | str | None = None
    where: Conditions = None
    rounds: str | tuple[int | None, int | None] | None = None
    exclude: Conditions = None
    sheet: Names = None
    app: str | None = None
    ztree_treatment: int | str | Sequence[int] | None = None
    values: str | Mapping[str, float] | None = None
    encoding: str | None = None

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "ReaderOptions":
        """The options, with their syntax checked before any file is opened."""
        known = [each.name for each in fields(cls)]
        if unknown := set(given) - set(known):
            raise ParameterError(
                f"There is no reader option {min(unknown)}. Choose from {', '.join(known)}."
            )
        for first, second in [("contribution", "withdrawal"), ("others", "others_total")]:
            if given.get(first) and given.get(second):
                raise ParameterError(f"Give --{first} or --{second.replace('_', '-')}, not both.")
        options = cls(**given)
        (
            options.conditions("where"),
            options.conditions("exclude"),
            options.round_range(),
            options.value_map(),
        )
        return options

    @property
    def choice(self) -> str | None:
        """The name given for the own decision."""
        return self.contribution or self.withdrawal

    def named_columns(self) -> list[str]:
        """Every text that may be a column's name."""
        roles = (
            *("participant", "round", "choice", "group", "others", "others_total", "payoff"),
            *("belief", "punishment", "session", "phase", "keep", *GAME),
        )
        texts = [text for role in roles for text in listed(getattr(self, role))]
        texts = [text for text in texts if not text.replace(".", "").replace(",", "").isdigit()]
        return [*texts, *(part for text in texts for part in text.split(","))]

    def conditions(self, option: str) -> list[Condition]:
        """Those of `where` or of `exclude`."""
        given = getattr(self, option)
        if isinstance(given, Mapping):
            return [Condition(name, listed(values), False) for name, values in given.items()]
        found = []
        for text in listed(given):
            column, equals, values = text.partition("=")
            if not (equals and column.strip("! ")):
                raise ParameterError(f"Write --{option} as COL=A,B or COL!=A,B, not {text!r}.")
            found.append(
                Condition(column.removesuffix("!"), values.split(","), column.endswith("!"))
            )
        return found

    def round_range(self) -> tuple[float, float]:
        """The first and last round to use."""
        try:
            ends = self.rounds.split(":") if isinstance(self.rounds, str) else self.rounds
            first, last = ends or (None, None)
            low = float("-inf") if first in (None, "") else int(first)
            high = float("inf") if last in (None, "") else int(last)
            if low <= high:
                return low, high
        except (TypeError, ValueError):
            pass
        raise ParameterError(
            f"Write --rounds as FIRST:LAST, such as 1:10 or 3:, not {self.rounds!r}."
        )

    def value_map(self) -> dict[str, float]:
        """Numbers for contributions that are written as words, in lower case."""
        try:
            pairs: Any = self.values or {}
            pairs = (
                [pair.split("=") for pair in pairs.split(",")]
                if isinstance(pairs, str)
                else pairs.items()
            )
            return {
                folded(text): float("nan" if number in ("NA", None) else number)
                for text, number in pairs
            }
        except ValueError:
            raise ParameterError(
                f"Write --values as TEXT=NUMBER,..., such as C=1,D=0, not {self.values!r}."
            ) from None


def folded(text: object) -> str:
    """A text for matching, in any letter case and whether its accents are composed or not."""
    return unicodedata.normalize("NFC", str(text).strip().casefold())


def listed(value: Any) -> list[str]:
    """Nothing, one value or several, as a list of texts."""
    if value is None:
        return []
    return [str(each) for each in (value if isinstance(value, list | tuple | set) else [value])]
