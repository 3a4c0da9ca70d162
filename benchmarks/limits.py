"""How near each kernel comes to the processor's rate of float64 additions and multiplications."""

from collections.abc import Iterator

import numpy as np
from numba import njit

import pggirl
from benchmarks import intentions, learning
from benchmarks.harness import race
from pggirl.compiled.lanes import LANES, buffer, load, store
from pggirl.core.parallel import map_threads

STEPS, SHRINK = 2_000_000, 0.9999999


@njit(nogil=True)
def _busy(scratch: np.ndarray, wide: bool) -> None:
    """Six operations a step, on three chains or, if the registers are `wide` enough, on six."""
    a, b, c = load(scratch, 0, 0), load(scratch, 0, 1), load(scratch, 0, 2)
    for _ in range(0 if wide else STEPS):
        a, b, c = (a + 0.1) * SHRINK, b * SHRINK + 0.1, (c + 0.1) * SHRINK
    d, e, f = load(scratch, 0, 3), load(scratch, 0, 4), load(scratch, 0, 5)
    for _ in range(STEPS if wide else 0):
        a, b, c, d, e, f = a + 0.1, b + 0.1, c + 0.1, d * SHRINK, e * SHRINK, f * SHRINK
    store(scratch, 0, 0, a + b + c + d + e + f)


def rows() -> Iterator[str]:
    """A Markdown table. Operations are counted from the recurrences, without fused ones."""
    scratch, series = buffer(1, 6), np.random.default_rng(0).random((968, 30, 2))
    scratch[:] = 1.0
    (narrow, wide, warping), _ = race(
        lambda: _busy(scratch, False),
        lambda: _busy(scratch, True),
        lambda: pggirl.dtw_matrix(series, n_jobs=1),
    )
    busy = min(narrow, wide)
    peak, decisions = 6 * LANES * STEPS / busy, intentions.PEOPLE * intentions.DECISIONS
    (pair,), _ = race(
        lambda: map_threads(lambda own: _busy(own, wide < narrow), [scratch, scratch.copy()], 2)
    )
    rules = [row.ours for row in learning.likelihoods()]
    steps = learning.PEOPLE * learning.ROUNDS
    kernels = [
        ("DTW, per cell", 8, 968 * 967 / 2 * 900, warping, "Loads and stores of the table"),
        *(
            (
                f"EM at K = {k}, per decision",
                6 * k * k + 8 * k + 3,
                decisions,
                intentions.iteration_times(k)[0],
                "Look-ups, tallies and divisions",
            )
            for k in (2, 5)
        ),
        ("Bush–Mosteller, per decision", 12, steps, rules[0], "Look-ups, and the cost of a call"),
        ("Roth–Erev, per decision", 30, steps, rules[1], "Exponentials"),
    ]
    yield f"One core of this machine does {peak / 1e9:.1f} billion such operations a second."
    yield f"Two threads of nothing but arithmetic do {2 * busy / pair:.1f} times as many.\n"
    yield (
        "| Kernel | Operations | Time, ns | Share of the limit | The rest goes to "
        "|\n|---|--:|--:|--:|---|"
    )
    for name, operations, count, seconds, rest in kernels:
        yield (
            f"| {name} | {operations} | {1e9 * seconds / count:.2f} | "
            f"{operations * count / seconds / peak:.0%} | {rest} |"
        )
