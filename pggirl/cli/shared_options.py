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

_CONDITIONS = ("where", "exclude")
_LISTS = [each.name for each in fields(ReaderOptions) if "," in each.metadata["metavar"]]
OPTIONS = {
    each.name: Annotated[
        Texts if each.name in _LISTS else str | None,
        Option(f"--{each.name.replace('_', '-')}", **each.metadata),
    ]
    for each in fields(ReaderOptions)
}


def with_reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reader's options. Its `**keywords` receive those that were used.

    `--keep A --keep B` is `--keep A,B`, and likewise for every option that takes a list.
    """
    *own, keywords = inspect.signature(command).parameters.values()
    added = [
        inspect.Parameter(name, keywords.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in OPTIONS.items()
    ]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name in OPTIONS:
            if (value := values.pop(name)) not in (None, []):
                is_list = isinstance(value, list) and name not in _CONDITIONS
                values[name] = ",".join(value) if is_list else value
        command(**values)

    run.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in own + added}
    return run
