"""Messages and progress bars, all on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

if TYPE_CHECKING:
    from pggirl.data.reading.report import ReadingReport


def tell(message: str) -> None:
    """Print a line as it is: a file's name is never read as markup."""
    print(message, file=sys.stderr, flush=True)


def tell_reading(report: "ReadingReport") -> None:
    """Print what was understood and left out, and any doubts."""
    tell("\n".join([str(report), *(f"Warning: {doubt}" for doubt in report.warnings)]))


def complain(message: str) -> None:
    """Print an error."""
    tell(f"Error: {message}")


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """One bar per task on a terminal; in a log, one line as each task ends."""
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn())
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=console, disable=not console.is_terminal) as bars:

        def update(name: str, done: int, total: int) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(name, total=total)
            bars.update(tasks[name], completed=done, total=total)
            if done == total and not console.is_terminal:
                tell(f"  {name}: done in {bars.tasks[tasks[name]].elapsed:.0f} s")

        yield update
