"""Cross-validation of HIQL."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone

from pggirl.core import Floats, Panel, map_tasks, require, spawn_seeds
from pggirl.core.estimator import report
from pggirl.core.folds import splits
from pggirl.hiql.estimator import HIQL


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """One fitted model per fold and repeat, and its scores on the people it did not see."""

    models: list[HIQL]
    folds: pd.DataFrame  # repeat, fold, score, smoothed_score, n_iter, converged

    @property
    def scores(self) -> Floats:
        """What the protocol reports for each fold: the paper's score, or the true likelihood."""
        return self.folds[self._column].to_numpy()

    @property
    def mean(self) -> float:
        """The mean of `scores`."""
        return float(self.scores.mean())

    @property
    def standard_error(self) -> float:
        """Of the mean over one repeat's folds. Repeats reuse the people, so do not shrink it."""
        return float(self.folds.groupby("repeat")[self._column].sem().mean())

    @property
    def best(self) -> HIQL:
        """The model of the fold with the highest test score, which the paper reports."""
        return self.models[int(self.scores.argmax())]

    def to_frame(self) -> pd.DataFrame:
        """One row per fold."""
        return self.folds.copy()

    def __repr__(self) -> str:
        return report(
            [
                f"Cross-validation, {self.best.protocol} protocol: {len(self.folds)} folds, "
                f"{self.folds['converged'].sum()} converged",
                f"{self._column}: mean {self.mean:.3f} (standard error "
                f"{self.standard_error:.3f}), best {self.scores.max():.3f}",
            ]
        )

    @property
    def _column(self) -> str:
        return "smoothed_score" if self.models[0].protocol == "paper" else "score"


def cross_validate(
    model: HIQL,
    panel: Panel,
    *,
    n_folds: int = 5,
    n_repeats: int = 1,
    by: str | None = None,
    start: HIQL | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> CrossValidation:
    """Fit copies of `model` on all folds but one, and score each on the fold left out.

    Folds are stratified on terciles of mean contribution. Matching groups are kept whole if there
    are several; `by="participant"` is the paper's split. The same `random_state` gives every model the
    same folds. Each fit begins at the fitted model `start`, if one is given. If that has seen the
    held-out people, as in the paper's second stage, the scores may be too high.
    """
    require.kind("model", model, HIQL)
    require.panel(panel)
    require.integer("n_repeats", n_repeats, 1)
    panel = panel.take(panel.n_decisions > 0) if panel.n_decisions.any() else panel
    tasks = []
    for repeat, seed in enumerate(spawn_seeds(random_state, n_repeats), start=1):
        folds = splits(panel, n_folds, seed, by)
        for fold, fit_seed in enumerate(spawn_seeds(seed, len(folds))):
            tasks.append((repeat, fold + 1, folds[fold], fit_seed))

    def evaluate(split: tuple[int, int, np.ndarray, int]) -> tuple[HIQL, dict[str, float]]:
        repeat, fold, held_out, seed = split
        fitted = clone(model).set_params(random_state=seed, n_jobs=1)
        fitted.fit(panel.take(~held_out), start=start, warn=False)
        test = panel.take(held_out)
        return fitted, {
            "repeat": repeat,
            "fold": fold,
            "score": fitted.score(test),
            "smoothed_score": fitted.smoothed_score(test),
            "n_iter": fitted.n_iter_,
            "converged": fitted.converged_,
        }

    models, rows = zip(*map_tasks(evaluate, tasks, n_jobs), strict=True)
    return CrossValidation(list(models), pd.DataFrame(list(rows)))
