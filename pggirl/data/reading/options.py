"""The reader options, as keywords and as the command line writes them."""
# ruff: noqa: RUF009 (`_flag` makes a dataclass field)

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from math import isnan
from typing import Any, NamedTuple

from pggirl.core import ParameterError

# The game's parameters, each a number or a column.
GAME = ("endowment", "mpcr", "group_size")

Name = str | None
Names = str | Sequence[str] | None
Amount = float | str | None
Span = str | tuple[int | None, int | None] | None
Picks = int | str | Sequence[int] | None
Codes = str | Mapping[str, float] | None
Conditions = str | Sequence[str] | Mapping[str, Any] | None


class Condition(NamedTuple):
    """`column=a,b` or `column!=a,b`."""

    column: str
    values: list[str]
    negated: bool


def _flag(placeholder: str, meaning: str) -> Any:
    return field(default=None, metadata={"metavar": placeholder, "help": meaning})


@dataclass(frozen=True)
class ReaderOptions:
    """The keywords of `read_panel`, each with what `--help` says of it."""

    participant: Names = _flag("COL[,COL]", "Columns that together identify a person.")
    round: Name = _flag("COL", "The round.")
    contribution: Name = _flag("COL|STEM", "The own contribution, or STEM_1, STEM_2, ... by round.")
    withdrawal: Name = _flag("COL|STEM", "The amount kept or taken, in place of the contribution.")
    group: Names = _flag("COL[,COL]", "Columns that together identify a group in a round.")
    others: Name = _flag("COL", "The others' mean in the same round, if there are no groups.")
    others_total: Name = _flag("COL", "The others' total in the same round; needs --group-size.")
    payoff: Name = _flag("COL", "The round's payoff in tokens, for the learning models.")
    belief: Name = _flag("COL", "What the person expected the others to give on average.")
    punishment: Name = _flag("COL", "Punishment points received in the round.")
    strategy: Name = _flag("STEM", "The strategy table, in the columns STEM0, STEM1, ...")
    session: Names = _flag("COL[,COL]", "Sessions, for their test. Ids restart with them.")
    matching_group: Names = _flag("COL[,COL]", "The independent unit; by default all who ever met.")
    phase: Name = _flag("COL", "Which game this is, if people played several.")
    keep: Names = _flag("COL[,COL]", "Columns to carry into the output.")
    endowment: Amount = _flag("NUMBER|COL", "Tokens per round.")
    mpcr: Amount = _flag("NUMBER|COL", "Marginal per capita return, for the learning models.")
    group_size: Amount = _flag("NUMBER|COL", "Members per group; it is checked against the data.")
    where: Conditions = _flag("COL=A[,B]", "Select games; != also works. May be repeated.")
    rounds: Span = _flag("A:B", "Select rounds.")
    exclude: Conditions = _flag("COL=A[,B]", "Drop people, but keep their effect on partners.")
    sheet: Names = _flag("NAME[,NAME]", "The sheet of a workbook; several are sessions.")
    app: Name = _flag("NAME", "The app of a wide oTree export.")
    ztree_treatment: Picks = _flag("N[,N]", "The treatment of z-Tree files, or one for each file.")
    values: Codes = _flag("TEXT=NUMBER,...", "Numbers for choices in words; NA for missing.")
    encoding: Name = _flag("NAME", "Of the file's text, if not UTF-8.")

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "ReaderOptions":
        """The options, with their syntax checked before any file is opened."""
        known = [each.name for each in fields(cls)]
        if unknown := set(given) - set(known):
            remedy = f"Choose from {', '.join(known)}."
            raise ParameterError(f"There is no reader option {min(unknown)}. {remedy}")
        for first, second in [("contribution", "withdrawal"), ("others", "others_total")]:
            if given.get(first) and given.get(second):
                raise ParameterError(f"Give --{first} or --{second.replace('_', '-')}, not both.")
        options = cls(**given)
        options.conditions("where")
        options.conditions("exclude")
        options.round_range()
        options.value_map()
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
                raise _miswritten(option, "COL=A,B or COL!=A,B", text)
            negated = column.endswith("!")
            found.append(Condition(column.removesuffix("!"), values.split(","), negated))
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
        raise _miswritten("rounds", "FIRST:LAST, such as 1:10 or 3:", self.rounds)

    def value_map(self) -> dict[str, float]:
        """Numbers for contributions that are written as words or codes, by their `comparable` text."""
        given: Any = self.values or {}
        try:
            if isinstance(given, Mapping):
                pairs: Any = given.items()
            else:
                pairs = [pair.split("=") for text in listed(given) for pair in text.split(",")]
            return {comparable(text): float("nan" if n in ("NA", None) else n) for text, n in pairs}
        except ValueError:
            raise _miswritten("values", "TEXT=NUMBER,..., such as C=1,D=0", given) from None

    def missing_codes(self) -> dict[str, float]:
        """The part of `value_map` that marks a value as missing, also of what else was measured."""
        return {text: number for text, number in self.value_map().items() if isnan(number)}


def _miswritten(option: str, form: str, given: object) -> ParameterError:
    return ParameterError(f"Write --{option} as {form}, not {given!r}.")


def folded(text: object) -> str:
    """A text for matching, in any letter case and whether its accents are composed or not."""
    return unicodedata.normalize("NFC", str(text).strip().casefold())


def comparable(text: object) -> str:
    """A cell for matching: it is `folded`, and 1 equals 1.0 but not 01."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", folded(text).removesuffix(" 00:00:00"))


def separated(value: Any, is_whole: Callable[[str], object]) -> list[str]:
    """`listed`, with each `A,B` taken apart unless it is known to be one name."""
    return [
        part for text in listed(value) for part in ([text] if is_whole(text) else text.split(","))
    ]


def listed(value: Any) -> list[str]:
    """Nothing, one value or several, as a list of texts."""
    if value is None:
        return []
    return [str(each) for each in (value if isinstance(value, list | tuple | set) else [value])]
