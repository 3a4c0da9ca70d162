"""Timing that is fair to both sides: same run, same threads, same results."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

REPEATS = 5
# A peer that takes longer than this in all is not run again.
PATIENCE = 6.0


@dataclass(frozen=True)
class Comparison:
    """Seconds for one piece of work."""

    work: str
    peer: str
    ours: float
    theirs: float

    @property
    def ratio(self) -> float:
        """How many times faster pggirl is."""
        return self.theirs / self.ours


def once(work: Callable[[], Any]) -> tuple[float, Any]:
    """Seconds and result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(*contenders: Callable[[], Any]) -> tuple[list[float], list[Any]]:
    """Best times and results. Contenders take turns, so a busy moment costs them alike."""
    times: list[list[float]] = [[] for _ in contenders]
    results: list[Any] = [None] * len(contenders)
    for _ in range(REPEATS):
        for index, contender in enumerate(contenders):
            if len(times[index]) < 2 or sum(times[index][1:]) < PATIENCE:
                seconds, results[index] = once(contender)
                times[index].append(seconds)
    return [min(each) for each in times], results
