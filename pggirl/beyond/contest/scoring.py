"""One held-out contest: every model predicts the same binned action, one round ahead."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.beyond.contest.entrants import (
    CEILING,
    DESIGN_TABLE,
    ENTRANTS,
    EXPERIENCE,
    FREQUENCIES,
    LOGIT,
    TABLE,
    Training,
    design_codes,
    entrants_for,
)
from pggirl.beyond.contest.memory import actions, of_chosen
from pggirl.beyond.experience import ExperienceHIQL
from pggirl.core import DataError, Flags, Floats, Ints, Panel, ParameterError, map_tasks, require
from pggirl.core.describe import Estimate, clustered_error, clustered_mean
from pggirl.core.estimator import report
from pggirl.core.folds import assign_folds, honest_split
from pggirl.hiql.estimator import HIQL

__all__ = [
    "CEILING",
    "DESIGN_TABLE",
    "ENTRANTS",
    "EXPERIENCE",
    "FREQUENCIES",
    "LOGIT",
    "TABLE",
    "Contest",
    "held_out_contest",
]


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
    models: Sequence[str] | None = None,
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
    person's earlier rounds only. `CEILING` blends the history logit with trees, and explains nothing.

    Parameters
    ----------
    models : names from `ENTRANTS`; by default all that the panel allows. The table always runs.
    designs : a label per series, if the panel mixes designs
        Adds a table per design to the default models. The history logit and the ceiling see it.
    hiql, experience : unfitted models with the settings to use. The bins are those of `hiql`.
    """
    require.panel(panel)
    if panel.streak.max() < 2:
        raise DataError("The contest starts in round 3, and no game here is that long.")
    scored = (panel.horizons >= 3) & (panel.n_decisions > 0)
    codes, panel = design_codes(panel, designs)[scored], panel.take(scored)
    asked = entrants_for(panel, models, without=[DESIGN_TABLE] if designs is None else [])
    names = list(dict.fromkeys([TABLE, *asked]))
    template = HIQL(screen_iter=20, random_state=random_state) if hiql is None else hiql
    if template.edges is not None:
        raise ParameterError("The contest needs equal bins. Give hiql n_bins in place of edges.")
    richer = ExperienceHIQL(random_state=random_state) if experience is None else experience
    folds = assign_folds(panel, n_folds, honest_split(panel), np.random.default_rng(random_state))

    def play(fold: int) -> pd.DataFrame:
        aside = folds == fold
        train, test = panel.take(~aside), panel.take(aside)
        training = Training(train, codes[~aside], template, richer, n_clusters, random_state)
        chosen = actions(test, template.n_bins)
        scores = {
            name: np.log(of_chosen(ENTRANTS[name](training)(test, codes[aside]), chosen))
            for name in dict.fromkeys([*names, FREQUENCIES])
        }
        return pd.DataFrame(scores, index=np.flatnonzero(np.repeat(aside, panel.n_decisions)))

    scores = pd.concat(map_tasks(play, range(folds.max() + 1))).sort_index()
    units, streak = np.repeat(panel.units, panel.n_decisions), panel.streak[panel.streak > 0]
    return Contest(scores[names], units, streak, scores[FREQUENCIES].to_numpy())
