"""Types of players with habits, and the test of whether they switch."""

from collections.abc import Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.beyond.forecasts import discounted
from pggirl.beyond.regimes.estimator import Regimes, by_action
from pggirl.beyond.regimes.look_alikes import LookAlikes
from pggirl.beyond.regimes.replays import replay_test
from pggirl.core import DataError, Floats, Ints, Panel, require
from pggirl.core.bins import to_bins
from pggirl.core.estimator import report
from pggirl.hiql.estimator import HIQL

USUAL_NULLS = ("habit", "fixed types", "longer memory", "inertia", "look-alikes")
# Under the kernel's ridge, this gives every weight a prior standard deviation of 2.
_SCALE = 0.2
# Time and the running mean are taken to the nearest tenth, so that situations are few.
_TENTHS = 10
_TOLERANCE = 1e-5
# A test needs fewer starts than a fit: the panel and its replays are searched alike.
STARTS_IN_A_TEST = 8
_CHAIN_SETTINGS = ("switching", "n_bins", "n_init", "random_state")


@dataclass(eq=False, repr=False)
class Habits(Regimes):
    """Types of players with habits. This model is ours, not the paper's.

    Each type has a taste for each bin, is pulled towards its own last bin and the others', and
    drifts with time. It has separate tastes in the first round, so the first contribution hints at
    the type. With `switching`, types follow a Markov chain. With `memory`, they are also pulled
    towards the mean of all their earlier contributions. With `fading`, they are pulled towards a
    second mean, in which each round weighs that share of the next. With `tables`, they also follow
    two counts of what everybody chose after the same own bin: by the others' bin, and by the time.
    What the few pulls miss of those would otherwise pass for switching.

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
    tables: bool = False
    n_bins: int = 5
    n_init: int = 24
    random_state: int | None = 0

    @property
    def chain(self) -> HIQL:
        """The settings of the hidden chain and of EM."""
        require.integer("n_types", self.n_types, 1)
        require.number("fading", self.fading, 0, below=1)
        shared = {name: getattr(self, name) for name in _CHAIN_SETTINGS}
        return HIQL(self.n_types, tol=_TOLERANCE, first_round="include", **shared)

    def fit(self, panel: Panel, y: None = None, *, start: Regimes | None = None) -> Self:
        """Any tables are counted first, with half a choice added to each cell."""
        require.panel(panel)
        if self.tables:
            own, later = to_bins(panel.own, self.chain.bins), np.flatnonzero(panel.streak > 0)
            _, last, others, time, *_ = self.seen(panel, own, later)
            counts = np.full((2, self.n_bins, max(self.n_bins, _TENTHS + 1), self.n_bins), 0.5)
            for table, key in zip(counts, (others, time), strict=True):
                np.add.at(table, (last, key, own[later]), 1)
            self.tables_ = np.log(counts / counts.sum(axis=3, keepdims=True))
        return super().fit(panel, start=start)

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
        if self.tables:
            pulls += [self.tables_[0, own, others, action], self.tables_[1, own, time, action]]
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
        fixed = replace(self, switching=False).fit(panel)
        situated = fixed._situated(panel)

        def fit(switching: bool, start: Habits | None = None) -> Habits:
            model = copy(fixed)  # which has the tables
            model.switching = switching
            return model._fit_to(*situated, start)

        switching = max(fit(True), fit(True, fixed), key=lambda each: each.objective_)
        return max(fixed, fit(False, switching), key=lambda each: each.objective_), switching

    def null(self, name: str) -> Any:
        """Unfitted players who never switch, by their name in `switching_test`."""
        players = {
            "habit": replace(self, n_types=1),
            "fixed types": self,
            "longer memory": replace(self, memory=True),
            "fading memory": replace(self, memory=True, fading=0.7),
            "inertia": HIQL(1, n_bins=self.n_bins, own_lag=True),
            "look-alikes": LookAlikes(),
        }
        require.choice("null", name, players)
        return players[name]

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
    tables: bool = False,
    n_bins: int = 5,
    n_simulations: int = 99,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """`replay_test` of types with habits who switch, against as many who never do.

    Change is shown only if every null is rejected: each alone can be too easy to reject.

    Parameters
    ----------
    nulls : names of players who never switch
        "habit" is one type of `Habits`, and "fixed types" are `n_types`. With "longer memory" they
        know their running mean, and with "fading memory" also a recent one. "inertia" is a table
        of the last round's bins. "look-alikes" copy real choices that followed like situations.
    tables : bool
        See `Habits`. On real play they show rare switches better, but they hide frequent ones.
    """
    require.panel(panel)
    require.integer("n_types", n_types, 2)
    model = Habits(
        n_types, tables=tables, n_bins=n_bins, n_init=STARTS_IN_A_TEST, random_state=random_state
    )
    players = {name: model.null(name) for name in nulls}
    labels, playing = panel.per_series(designs), panel.n_decisions > 0
    if not pd.Series(panel.n_decisions)[playing].groupby(labels[playing]).max().min() >= 2:
        raise DataError("A test of switching needs games of at least three rounds in each design.")
    return replay_test(
        model.switching_ratio,
        panel.take(playing),
        players,
        designs=labels[playing],
        n_simulations=n_simulations,
        random_state=random_state,
    )
