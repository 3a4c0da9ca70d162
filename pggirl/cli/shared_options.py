"""The options that the commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any

from typer import Option

from pggirl.data.reading.options import ReaderOptions

Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler for folds, resamples and grids.")
]
Texts = list[str] | None  # an option that may be repeated

_REPEATED = ("where", "exclude")
OPTIONS = {
    each.name: Annotated[
        Texts if each.name in _REPEATED else str | None,
        Option(f"--{each.name.replace('_', '-')}", **each.metadata),
    ]
    for each in fields(ReaderOptions)
}


def with_reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reader's options. Its `**keywords` receive those that were used."""
    *own, keywords = inspect.signature(command).parameters.values()
    added = [
        inspect.Parameter(name, keywords.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in OPTIONS.items()
    ]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        command(**{k: v for k, v in values.items() if k not in OPTIONS or v not in (None, [])})

    run.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in own + added}
    return run
