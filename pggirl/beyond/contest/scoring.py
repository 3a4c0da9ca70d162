"""One held-out contest: every model predicts the same binned action, one round ahead."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.beyond.contest.entrants import DESIGN_TABLE, FREQUENCIES, TABLE, entrants
from pggirl.beyond.contest.history import DESIGN
from pggirl.beyond.experience import ExperienceHIQL
from pggirl.beyond.forecasts import actions, fitted, held_out, of_chosen
from pggirl.core import DataError, Flags, Floats, Ints, Panel, ParameterError, require
from pggirl.core.describe import Estimate, clustered_error, clustered_mean
from pggirl.core.estimator import report
from pggirl.hiql.estimator import HIQL, SCREEN_ITER
from pggirl.learning.contrasts import applicable_rules
from pggirl.learning.rules import RULES

_SUM_TOLERANCE = 1e-6


@dataclass(frozen=True, repr=False)
class Contest:
    """Held-out log-probabilities: one row per decision from round 2 on, one column per model.

    After a gap, rounds are counted afresh.
    """

    scores: pd.DataFrame
    units: Ints
    streak: Ints
    baseline: Floats | float = np.nan  # the scores of action frequencies

    def to_frame(self, from_round: int = 3) -> pd.DataFrame:
        """Each model's mean, and its lead over the table with a standard error paired by group.

        `completeness` is the gain over action frequencies, as a share of the best entrant's gain.
        """
        rows = self._rows(from_round)
        scores, units = self.scores[rows], self.units[rows]
        leads, gains = scores.sub(scores[TABLE], axis=0), self.scores.sub(self.baseline, axis=0)
        gain = gains[rows].mean()
        table = pd.DataFrame(
            {
                "score": scores.mean(),
                "lead": leads.mean(),
                "standard_error": [clustered_error(leads[n].to_numpy(), units) for n in leads],
                "completeness": gain / (gain.max() if gain.max() > 0 else np.nan),
            }
        )
        return table.sort_values("score", ascending=False, kind="stable").reset_index(names="model")

    def lead(self, model: str, over: str = TABLE, from_round: int = 3) -> Estimate:
        """How much better one model scores than another, with a 95% interval paired by group."""
        require.choice("model", model, list(self.scores))
        require.choice("over", over, list(self.scores))
        rows, ahead = self._rows(from_round), self.scores[model] - self.scores[over]
        return clustered_mean(ahead.to_numpy()[rows], self.units[rows])

    def __repr__(self) -> str:
        return report(["Held-out log-likelihood per decision, from round 3"], self.to_frame())

    def _rows(self, from_round: int) -> Flags:
        require.integer("from_round", from_round, 1)
        if from_round > (longest := self.streak.max() + 1):
            raise ParameterError(f"from_round can be at most {longest}, the longest run of rounds.")
        return self.streak >= from_round - 1


def held_out_contest(
    panel: Panel,
    models: Sequence[str] | Mapping[str, Any] | None = None,
    *,
    designs: ArrayLike | None = None,
    hiql: HIQL | None = None,
    experience: ExperienceHIQL | None = None,
    n_clusters: int = 6,
    n_folds: int = 5,
    random_state: int = 0,
) -> Contest:
    """Score models on the same held-out matching groups. Every choice is made in the training folds.

    Roth–Erev enters with its own choice probabilities, and the other learning rules as interval
    Tobits with free cut points. The clusters of "HIQL per cluster" are weighted by the held-out
    person's earlier rounds only. "Flexible predictor" blends a logit with trees, and explains nothing.
    Games of fewer than three rounds are left out.

    Parameters
    ----------
    models : list or dict, optional
        Names of our entrants, by default all that the panel allows. In a dict, each name has an
        entrant's name, or any model with `fit(panel)` and `forecast(panel)`. The table always runs.
    designs : a column's name, or a label per series, if the panel mixes designs
        Adds a table per design to the default models. The history logit and the ceiling see it.
    hiql, experience : unfitted models with the settings to use. The bins are those of `hiql`.
    """
    require.panel(panel)
    if panel.streak.max() < 2:
        raise DataError("The contest starts in round 3, and no game here is that long.")
    hiql = hiql or HIQL(screen_iter=SCREEN_ITER, random_state=random_state)
    experience = experience or ExperienceHIQL(random_state=random_state)
    require.kind("hiql", hiql, HIQL)
    require.kind("experience", experience, ExperienceHIQL)
    require.integer("n_clusters", n_clusters, 1)
    ours = entrants(hiql, experience, n_clusters, random_state)
    if not models:
        unpaid = [RULES[name].title for name in RULES if name not in applicable_rules(panel)]
        idle = [*unpaid, DESIGN_TABLE] if designs is None else unpaid
        models = [name for name in ours if name not in idle]
    field = {TABLE: ours[TABLE]} | _field(models, ours)
    if any(isinstance(each, HIQL) and each.edges is not None for each in [hiql, *field.values()]):
        raise ParameterError("The contest needs equal bins. Give HIQL n_bins in place of edges.")
    panel = panel.assign(**{DESIGN: pd.factorize(panel.per_series(designs))[0][panel.owner]})
    panel = panel.take((panel.horizons >= 3) & (panel.n_decisions > 0))

    def score(train: Panel, test: Panel) -> dict[str, Floats]:
        everyone = {FREQUENCIES: ours[FREQUENCIES]} | field
        forecasts = {name: fitted(model, train).forecast(test) for name, model in everyone.items()}
        return {name: _scores(name, each, test, hiql.n_bins) for name, each in forecasts.items()}

    # Copies of a user's model may share a learner, through which one fold would see another's.
    side_by_side = all(type(each).__module__.startswith("pggirl.") for each in field.values())
    scores = held_out(score, panel, n_folds, random_state, None if side_by_side else 1)
    units, streak = np.repeat(panel.units, panel.n_decisions), panel.streak[panel.streak > 0]
    return Contest(scores[list(field)], units, streak, scores[FREQUENCIES].to_numpy())


def _field(models: Sequence[str] | Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """The unfitted models that were asked for, by name."""
    is_list = isinstance(models, Iterable) and not isinstance(models, str)
    if not (is_list and all(isinstance(name, str) for name in models)):
        raise ParameterError('models is a list of names, or a dict such as {"Mine": my_model}.')
    field = dict(models) if isinstance(models, Mapping) else {name: name for name in models}
    for name, model in field.items():
        if isinstance(model, str):
            require.choice("models", model, ours)
            field[name] = ours[model]
        elif isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "forecast")):
            raise ParameterError(f"{name} must be an instance with fit(panel) and forecast(panel).")
    return field


def _scores(name: str, forecast: ArrayLike, test: Panel, n_bins: int) -> Floats:
    """Log-probabilities of the choices. A forecast that is no probability could win unfairly."""
    chances, chosen = np.asarray(forecast, dtype=float), actions(test, n_bins)
    if chances.shape != (len(chosen), n_bins):
        raise ParameterError(
            f"{name} must forecast {n_bins} probabilities for each of the {len(chosen):,} rows "
            f"where panel.streak > 0. It gave the shape {chances.shape}."
        )
    if (bad := (chances < 0).any(axis=1) | ~(abs(chances.sum(axis=1) - 1) < _SUM_TOLERANCE)).any():
        raise ParameterError(
            f"{name} must forecast probabilities that sum to 1. One row is {chances[bad][0]}."
        )
    return np.log(of_chosen(chances, chosen))
