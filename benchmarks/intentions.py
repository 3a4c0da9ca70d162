"""An iteration of EM against hmmlearn. With a single state, HIQL is its categorical model."""

from collections.abc import Iterator

import numpy as np
from hmmlearn.hmm import CategoricalHMM

import pggirl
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
    """Two and five intentions."""
    for k, target in [(2, 30), (5, None)]:
        yield Comparison(
            f"EM iteration, K = {k}, {PEOPLE:,} × {DECISIONS}",
            "hmmlearn",
            *iteration_times(k),
            target,
        )
