"""Do people switch, once habit and lasting differences between them are allowed for?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from pggirl.beyond.regimes.logit import Features, LogitPolicies, by_action
from pggirl.core import DataError, Flags, Floats, Ints, Panel, ParameterError, require
from pggirl.core.bins import bin_edges, to_bins
from pggirl.core.folds import assign_folds, honest_split
from pggirl.core.parallel import map_tasks, spawn_seeds
from pggirl.hiql.estimator import HIQL
from pggirl.hiql.sampling import choose

# How each null differs from the fixed types that the ratio is about.
NULLS: dict[str, dict[str, Any]] = {
    "habit": {"n_types": 1},
    "fixed types": {},
    "longer memory": {"memory": True},
}
# Under the kernel's ridge, this gives every weight a prior standard deviation of 2.
_SCALE = 0.2
# Time and the running mean are taken to the nearest tenth, so that situations are few.
_TENTHS = 10
_TOLERANCE = 1e-5


class _Play(NamedTuple):
    """A panel's rows as plain arrays, with contributions in bins."""

    own: Ints
    others: Ints
    steps: Ints
    time: Floats
    first: Ints  # the row where the series begins
    decided: Flags

    @classmethod
    def of(cls, panel: Panel, n_bins: int) -> "_Play":
        require.panel(panel)
        steps, owner = panel.steps, panel.owner
        own, others = (to_bins(each, bin_edges(n_bins)) for each in (panel.own, panel.others))
        first, decided = np.searchsorted(owner, owner), (panel.streak > 0) | (steps == 0)
        return cls(own, others, steps, steps / panel.horizons[owner], first, decided)


@dataclass(frozen=True)
class Habits:
    """Types of players with habits. This model is ours, not the paper's.

    Each type has a taste for each bin, is pulled towards its own last bin and the others', and
    drifts with time. It has separate tastes in the first round, so the first contribution hints at
    the type. With `switching`, types follow a Markov chain. With `memory`, they are also pulled
    towards the mean of all their earlier contributions.
    """

    n_types: int = 3
    switching: bool = False
    memory: bool = False
    n_bins: int = 5
    n_init: int = 8
    seed: int | None = 0

    def fit(self, panel: Panel, start: "FittedHabits | None" = None) -> "FittedHabits":
        """Fit from random starts, or once from the weights of `start`."""
        require.integer("n_types", self.n_types, 1)
        require.integer("n_bins", self.n_bins, 2)
        require.integer("n_init", self.n_init, 1)
        weights = start.logit.weights if start else None
        logit = LogitPolicies(self.chain, panel, self.features(panel), weights, 1 / _SCALE)
        return FittedHabits(self, logit)

    @property
    def chain(self) -> HIQL:
        """The settings of the hidden chain and of EM."""
        return HIQL(
            self.n_types,
            n_bins=self.n_bins,
            n_init=self.n_init,
            tol=_TOLERANCE,
            random_state=self.seed,
            switching=self.switching,
            first_round="include",
        )

    def features(self, panel: Panel) -> Features:
        """Of every decision in the panel."""
        play = _Play.of(panel, self.n_bins)
        return self._features(play, np.flatnonzero(play.decided))

    def _features(self, play: "_Play", rows: Ints) -> Features:
        top, first, given = self.n_bins - 1, play.first[rows], np.cumsum(play.own) - play.own
        mean = (given[rows] - given[first]) / np.maximum(rows - first, 1) / top
        seen = (play.steps[rows] > 0) * np.array(
            [
                np.ones(len(rows)),
                play.own[rows - 1],
                play.others[rows - 1],
                np.rint(_TENTHS * play.time[rows]),
                np.rint(_TENTHS * mean * self.memory),
            ],
            dtype=np.int64,
        )
        codes = np.ravel_multi_index(tuple(seen), seen.max(axis=1) + 1)
        _, distinct, situation = np.unique(codes, return_index=True, return_inverse=True)
        responds, own, others, time, past = seen[:, distinct, None]
        action = np.arange(self.n_bins)
        pulls = [
            action == own,
            abs(action - own) / top,
            action == others,
            np.maximum(action - others, 0) / top,
            np.maximum(others - action, 0) / top,
            2 * action / top * (time / _TENTHS - 0.5),
            *[abs(action / top - past / _TENTHS)] * self.memory,
        ]
        tastes = by_action(np.hstack([responds, 1 - responds]), self.n_bins)
        values = np.dstack([tastes, *(responds * pull for pull in pulls)])
        return Features(situation, _SCALE * values, np.zeros((1, self.n_bins, 0)))


@dataclass(frozen=True)
class FittedHabits:
    """`Habits`, fitted to a panel."""

    model: Habits
    logit: LogitPolicies

    def score_samples(self, panel: Panel) -> Floats:
        """Log-probability of each action from round 2 on, given that player's earlier rounds."""
        features, decisions = self.model.features(panel), self.model.chain.decisions(panel)
        chain = self.logit.parameters._replace(policy=self._policy(features))
        situated = replace(decisions, state=features.situation, n_states=len(features.values))
        return np.log(chain.smooth(situated).predictive)[decisions.step > 0]

    def sample(self, panel: Panel, random_state: int | None = 0) -> Panel:
        """The panel with newly drawn actions. The others play as they really did."""
        rng, (_, initial, transition) = np.random.default_rng(random_state), self.logit.parameters
        play, owner = _Play.of(panel, self.model.n_bins), panel.owner
        prior = np.tile(initial, (len(panel), 1))
        for step in range(play.steps.max() + 1):
            kind, rows = choose(prior, rng), np.flatnonzero(play.decided & (play.steps == step))
            if len(rows):
                features = self.model._features(play, rows)
                chances = self._policy(features)[kind[owner[rows]], features.situation]
                play.own[rows] = choose(chances, rng)
            prior = transition[kind]
        return self.model.chain.with_actions(panel, play.own[play.decided])

    def _policy(self, features: Features) -> Floats:
        return softmax(np.moveaxis(features.values @ self.logit.weights.T, 2, 0), axis=2)


def fixed_and_switching(model: Habits, panel: Panel) -> tuple[FittedHabits, FittedHabits]:
    """Both versions of a model. Each also starts from the other, so that neither wins by luck."""

    def better(*fits: FittedHabits) -> FittedHabits:
        return max(fits, key=lambda fit: fit.logit.objective)

    stays, moves = replace(model, switching=False), replace(model, switching=True)
    fixed = stays.fit(panel)
    switching = better(moves.fit(panel), moves.fit(panel, fixed))
    return better(fixed, stays.fit(panel, switching)), switching


def switching_ratio(model: Habits, panel: Panel) -> float:
    """Twice the gain in penalised log-likelihood from letting the types switch."""
    fixed, switching = fixed_and_switching(model, panel)
    return 2 * max(0.0, switching.logit.objective - fixed.logit.objective)


def switching_test(
    panel: Panel,
    n_types: int = 3,
    *,
    designs: Sequence[Any] | Ints | None = None,
    nulls: Sequence[str] = tuple(NULLS),
    n_bins: int = 5,
    n_simulations: int = 99,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Test types with habits who switch against as many who never do.

    Each null is fitted, and the panel replayed from it. `p` is the rank of the real ratio among the
    replayed ones. Switching is shown only if every null is rejected: "fixed types" alone is too
    easy to reject.

    Parameters
    ----------
    designs : one label per series, optional
        Each design gets its own fits and replays. The rows for "all" test the sum of their ratios.
    nulls : some of "habit", "fixed types" and "longer memory"
        One type of `Habits`; `n_types` of them; and as many who also remember their running mean.

    Returns
    -------
    DataFrame with one row per design and null: the ratio, its simulated range, and `p`.
    """
    require.integer("n_types", n_types, 2)
    require.integer("n_simulations", n_simulations, 1)
    for null in nulls:
        require.choice("null", null, NULLS)
    model, parts = Habits(n_types, n_bins=n_bins, seed=random_state), _by_design(panel, designs)
    if min(part.n_decisions.max() for part in parts.values()) < 2:
        raise DataError("A test of switching needs games of at least three rounds in each design.")

    def ratios(part: Panel, seed: int) -> Floats:
        """Shape (nulls, 1 + replays), with the real ratio first."""
        real, truths = switching_ratio(model, part), [fit_null(n, model, part) for n in nulls]
        replays = map_tasks(
            lambda each: [switching_ratio(model, truth.sample(part, each)) for truth in truths],
            spawn_seeds(seed, n_simulations),
        )
        return np.transpose([[real] * len(nulls), *replays])

    found = dict(
        zip(parts, map(ratios, parts.values(), spawn_seeds(random_state, len(parts))), strict=True)
    )
    tested = [
        ("all", np.sum(list(found.values()), axis=0)),
        *(found.items() if len(found) > 1 else []),
    ]
    return pd.DataFrame(
        [
            (design, null, row[0], *np.quantile(row[1:], [0, 0.5, 1]), np.mean(row >= row[0]))
            for design, table in tested
            for null, row in zip(nulls, table, strict=True)
        ],
        columns=["design", "null", "ratio", "low", "median", "high", "p"],
    )


def fit_null(null: str, model: Habits, panel: Panel) -> FittedHabits:
    """One of `NULLS`, with the other settings of `model`."""
    return replace(model, switching=False, **NULLS[null]).fit(panel)


def held_out_habits(
    model: Habits, panel: Panel, designs: Sequence[Any] | Ints | None = None, n_folds: int = 5
) -> pd.DataFrame:
    """Held-out log-probabilities with types `fixed` and `switching`, fitted within each design.

    There is one row per decision from round 2 on, with its independent `unit`.
    """
    unit = dict(zip(panel.participants, panel.units, strict=True))

    def score(task: tuple[Panel, Panel]) -> pd.DataFrame:
        train, test = task
        fixed, switching = (fit.score_samples(test) for fit in fixed_and_switching(model, train))
        units = np.repeat([unit[each] for each in test.participants], test.n_decisions)
        return pd.DataFrame({"unit": units, "fixed": fixed, "switching": switching})

    splits = []
    for part in _by_design(panel, designs).values():
        folds = assign_folds(part, n_folds, honest_split(part), np.random.default_rng(model.seed))
        splits += [(part.take(folds != f), part.take(folds == f)) for f in np.unique(folds)]
    return pd.concat(map_tasks(score, splits), ignore_index=True)


def _by_design(panel: Panel, designs: Sequence[Any] | Ints | None) -> dict[Any, Panel]:
    require.panel(panel)
    labels = np.zeros(len(panel)) if designs is None else np.asarray(designs)
    if labels.shape != (len(panel),) or pd.isna(labels).any():
        raise ParameterError(f"designs needs a label for each of the {len(panel)} series.")
    if not (playing := panel.n_decisions > 0).any():
        raise DataError("Habits need games of at least two rounds, and nobody has two in a row.")
    names = np.unique(labels[playing]).tolist()
    return {name: panel.take(playing & (labels == name)) for name in names}
