"""The options that the commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler for folds, resamples and grids.")
]

_ONE, _MANY = str | None, list[str] | None
# Name: type, placeholder and help.
OPTIONS: dict[str, tuple[Any, str, str]] = {
    "participant": (_ONE, "COL[,COL]", "Columns that together identify a person."),
    "round": (_ONE, "COL", "The round."),
    "contribution": (_ONE, "COL|STEM", "The own contribution, or STEM_1, STEM_2, ... by round."),
    "withdrawal": (_ONE, "COL|STEM", "The amount kept or taken, in place of the contribution."),
    "group": (_ONE, "COL[,COL]", "Columns that together identify a group in a round."),
    "others": (_ONE, "COL", "The others' mean in the same round, if there are no groups."),
    "others_total": (_ONE, "COL", "The others' total in the same round; needs --group-size."),
    "payoff": (_ONE, "COL", "The round's payoff in tokens, for the learning models."),
    "belief": (_ONE, "COL", "What the person expected the others to give on average."),
    "punishment": (_ONE, "COL", "Punishment points received in the round."),
    "strategy": (_ONE, "STEM", "The strategy table, in the columns STEM0, STEM1, ..."),
    "session": (_ONE, "COL", "Ids and group numbers restart with this column."),
    "matching_group": (_ONE, "COL[,COL]", "The independent unit; by default all who ever met."),
    "phase": (_ONE, "COL", "Which game this is, if people played several."),
    "keep": (_ONE, "COL[,COL]", "Columns to carry into the output."),
    "endowment": (_ONE, "NUMBER|COL", "Tokens per round."),
    "mpcr": (_ONE, "NUMBER|COL", "Marginal per capita return, for the learning models."),
    "group_size": (_ONE, "NUMBER|COL", "Members per group; it is checked against the data."),
    "where": (_MANY, "COL=A[,B]", "Select games; != also works. May be repeated."),
    "rounds": (_ONE, "A:B", "Select rounds."),
    "exclude": (_MANY, "COL=A[,B]", "Drop people, but keep their effect on partners."),
    "sheet": (_ONE, "NAME[,NAME]", "The sheet of a workbook; several are sessions."),
    "app": (_ONE, "NAME", "The app of a wide oTree export."),
    "ztree_treatment": (_ONE, "N[,N]", "The treatment of z-Tree files, or one for each file."),
    "values": (_ONE, "TEXT=NUMBER,...", "Numbers for choices in words; NA for missing."),
    "encoding": (_ONE, "NAME", "Of a text file, if not UTF-8."),
}


def with_reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options. Its `**keywords` receive those that were used."""
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                kind, Option(f"--{name.replace('_', '-')}", metavar=placeholder, help=text)
            ],
        )
        for name, (kind, placeholder, text) in OPTIONS.items()
    ]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        command(**{k: v for k, v in values.items() if k not in OPTIONS or v not in (None, [])})

    run.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in own + added}
    return run
