"""Types of players with habits, and the test of whether they switch."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.beyond.forecasts import discounted
from pggirl.beyond.regimes.estimator import Regimes, by_action
from pggirl.beyond.regimes.replays import replay_test
from pggirl.core import DataError, Floats, Ints, Panel, require
from pggirl.core.bins import to_bins
from pggirl.core.estimator import report
from pggirl.hiql.estimator import HIQL

# How each null differs from the fixed types that the ratio is about.
NULLS: dict[str, dict[str, Any]] = {
    "habit": {"n_types": 1},
    "fixed types": {},
    "longer memory": {"memory": True},
    "fading memory": {"memory": True, "fading": 0.7},
}
USUAL_NULLS = ("habit", "fixed types", "longer memory")
# Under the kernel's ridge, this gives every weight a prior standard deviation of 2.
_SCALE = 0.2
# Time and the running mean are taken to the nearest tenth, so that situations are few.
_TENTHS = 10
_TOLERANCE = 1e-5
_CHAIN_SETTINGS = ("switching", "n_bins", "n_init", "random_state")


@dataclass(eq=False, repr=False)
class Habits(Regimes):
    """Types of players with habits. This model is ours, not the paper's.

    Each type has a taste for each bin, is pulled towards its own last bin and the others', and
    drifts with time. It has separate tastes in the first round, so the first contribution hints at
    the type. With `switching`, types follow a Markov chain. With `memory`, they are also pulled
    towards the mean of all their earlier contributions. With `fading`, they are pulled towards a
    second mean, in which each round weighs that share of the next.

    Attributes
    ----------
    weights_, initial_, transition_, log_likelihood_
    """

    NOISE: ClassVar[float] = 1 / _SCALE

    n_types: int = 3
    _: KW_ONLY
    switching: bool = False
    memory: bool = False
    fading: float = 0.0
    n_bins: int = 5
    n_init: int = 8
    random_state: int | None = 0

    @property
    def chain(self) -> HIQL:
        """The settings of the hidden chain and of EM."""
        require.integer("n_types", self.n_types, 1)
        require.number("fading", self.fading, 0, below=1)
        shared = {name: getattr(self, name) for name in _CHAIN_SETTINGS}
        return HIQL(self.n_types, tol=_TOLERANCE, first_round="include", **shared)

    def seen(self, panel: Panel, own: Ints, rows: Ints) -> Ints:
        """Whether there was a round before, its two bins, the time, and any running means."""
        steps, owner = panel.steps[rows], panel.owner
        amounts = np.column_stack([own, np.ones(len(own))])
        keeps = [1.0] * bool(self.memory) + [self.fading] * bool(self.fading)
        sums = (discounted(amounts, panel.lengths, keep)[rows - 1].T for keep in keeps)
        numbers = [
            np.ones(len(rows)),
            own[rows - 1],
            to_bins(panel.others[rows - 1], self.chain.bins),
            np.rint(_TENTHS * (steps / panel.horizons[owner[rows]])),
            *(np.rint(_TENTHS * (total / weight / (self.n_bins - 1))) for total, weight in sums),
        ]
        return np.where(steps > 0, numbers, 0).astype(np.int64)

    def features(self, seen: Ints) -> Floats:
        """Tastes for each bin, in later rounds and in the first, and then the pulls."""
        responds, own, others, time, *means = seen[..., None]
        action, top = np.arange(self.n_bins), self.n_bins - 1
        pulls = [
            action == own,
            abs(action - own) / top,
            action == others,
            np.maximum(action - others, 0) / top,
            np.maximum(others - action, 0) / top,
            2 * action / top * (time / _TENTHS - 0.5),
            *(abs(action / top - mean / _TENTHS) for mean in means),
        ]
        tastes = by_action(np.hstack([responds, 1 - responds]), self.n_bins)
        return _SCALE * np.dstack([tastes, *(responds * pull for pull in pulls)])

    def to_frame(self) -> pd.DataFrame:
        """One row per type: its share at the start, and its chance of lasting another round."""
        types = pd.DataFrame({"type": np.arange(self.n_types) + 1})
        return types.assign(initial=self.initial_, stay=np.diag(self.transition_))

    def summary(self) -> str:
        """The fit and the types, as text."""
        return report([f"{self!r}: log-likelihood {self.log_likelihood_:.2f}"], self.to_frame())

    def estimates(self) -> pd.DataFrame:
        """The same, with one row per type and parameter."""
        return self.to_frame().melt("type", var_name="parameter", value_name="estimate")

    def fixed_and_switching(self, panel: Panel) -> tuple["Habits", "Habits"]:
        """Both versions, fitted. Each also starts from the other, so that neither wins by luck."""

        def fit(switching: bool, start: Habits | None = None) -> Habits:
            return replace(self, switching=switching).fit(panel, start=start)

        fixed = fit(False)
        switching = max(fit(True), fit(True, fixed), key=lambda each: each.objective_)
        return max(fixed, fit(False, switching), key=lambda each: each.objective_), switching

    def switching_ratio(self, panel: Panel) -> float:
        """Twice the gain in penalised log-likelihood from letting the types switch."""
        fixed, switching = self.fixed_and_switching(panel)
        return 2 * max(0.0, switching.objective_ - fixed.objective_)


def switching_test(
    panel: Panel,
    n_types: int = 3,
    *,
    designs: ArrayLike | None = None,
    nulls: Sequence[str] = USUAL_NULLS,
    n_bins: int = 5,
    n_simulations: int = 99,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """`replay_test` of types with habits who switch, against as many who never do.

    Change is shown only if every null is rejected: "fixed types" alone is too easy to reject.

    Parameters
    ----------
    nulls : some of "habit", "fixed types", "longer memory" and "fading memory"
        One type of `Habits`; `n_types` of them; as many who also remember their running mean; and
        as many who also remember a mean of the recent rounds.
    """
    require.panel(panel)
    require.integer("n_types", n_types, 2)
    for null in nulls:
        require.choice("null", null, NULLS)
    labels, playing = panel.per_series(designs), panel.n_decisions > 0
    if not pd.Series(panel.n_decisions)[playing].groupby(labels[playing]).max().min() >= 2:
        raise DataError("A test of switching needs games of at least three rounds in each design.")
    model = Habits(n_types, n_bins=n_bins, random_state=random_state)
    return replay_test(
        model.switching_ratio,
        panel.take(playing),
        {null: replace(model, **NULLS[null]) for null in nulls},
        designs=labels[playing],
        n_simulations=n_simulations,
        random_state=random_state,
    )
