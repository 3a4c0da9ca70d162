"""An iteration of EM against hmmlearn, and against an earlier commit."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from hmmlearn.hmm import CategoricalHMM

import pggirl
from benchmarks import em_timing
from benchmarks.commands import EARLIER, both_versions
from benchmarks.harness import Comparison, race

PEOPLE, DECISIONS, ITERATIONS = 2938, 17, 20
ROUNDING = 1e-9


def iteration_times(k: int) -> tuple[float, float]:
    """Ours and theirs, from the same start. The cost of a fit of one iteration is taken off."""
    panel = pggirl.simulate(PEOPLE, DECISIONS + 1).assign(others=0.0)
    start = pggirl.HIQL(k, n_init=1, max_iter=1).fit(panel, warn=False)
    actions = start.decisions(panel).action[:, None]

    def ours(n: int) -> np.ndarray:
        return (
            pggirl.HIQL(k, pseudocount=0, max_iter=n, tol=0)
            .fit(panel, start=start, warn=False)
            .transition_
        )

    def theirs(n: int) -> np.ndarray:
        model = CategoricalHMM(k, n_iter=n, tol=-np.inf, init_params="", implementation="scaling")
        model.startprob_, model.transmat_, model.emissionprob_ = (
            start.initial_,
            start.transition_,
            start.policy_[:, 0],
        )
        return model.fit(actions, [DECISIONS] * PEOPLE).transmat_

    times, results = race(
        *(lambda f=f, n=n: f(n) for f in (ours, theirs) for n in (1 + ITERATIONS, 1))
    )
    np.testing.assert_allclose(
        np.sort(results[0], axis=None), np.sort(results[2], axis=None), atol=ROUNDING
    )
    return (times[0] - times[1]) / ITERATIONS, (times[2] - times[3]) / ITERATIONS


def iterations() -> Iterator[Comparison]:
    """With a single state, HIQL is hmmlearn's categorical model."""
    for k in (2, 5):
        yield Comparison(
            f"EM iteration, K = {k}, {PEOPLE:,} × {DECISIONS}",
            "hmmlearn",
            *iteration_times(k),
        )


def against_earlier() -> Iterator[str]:
    """A Markdown table. The versions take three turns each, and the best counts."""

    def times(code: Path) -> list[float]:
        environment = os.environ | {"PYTHONPATH": str(code)}
        printed = subprocess.check_output([sys.executable, em_timing.__file__], env=environment)
        return [*map(float, printed.split())]

    with both_versions() as sides:
        seconds = np.min([[times(code) for code, _ in sides] for _ in range(3)], axis=0)
    yield f"| Protocol | People | K | Iteration, µs | At `{EARLIER}` | Ratio |\n|---|--:|--:|--:|--:|--:|"
    for (protocol, people, k), now, then in zip(em_timing.CASES, *1e6 * seconds, strict=True):
        yield f"| {protocol} | {people:,} | {k} | {now:,.1f} | {then:,.1f} | {now / then:.2f} |"
