"""Which parameters has a chapter read? It cannot depend on the others."""

from collections.abc import Callable
from typing import Any

# The first set is the chapter's; one more is open for each result being computed.
_open: list[set[str]] = [set()]


def note(*names: str) -> None:
    """Record that these parameters were read."""
    for each in _open:
        each.update(names)


def begin() -> None:
    """Forget what the chapter before read, in the same kernel."""
    _open[0].clear()


def so_far() -> list[str]:
    """All that has been read since `begin`."""
    return sorted(_open[0])


def watching(compute: Callable[[], Any]) -> tuple[Any, set[str]]:
    """A result, and the parameters that were read on the way."""
    _open.append(set())
    try:
        return compute(), _open[-1]
    finally:
        _open.pop()
