"""How many intentions? Our rule: the fewest that predict held-out people about as well as any."""

from collections.abc import Sequence

import pandas as pd
from sklearn.base import clone

from pggirl.core import Panel
from pggirl.hiql.estimator import HIQL
from pggirl.hiql.validation import cross_validate


def score_by_k(
    model: HIQL,
    panel: Panel,
    candidates: Sequence[int],
    *,
    n_folds: int = 5,
    by: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The protocol's mean test score and its standard error for each K, on the same folds."""
    rows = []
    for k in candidates:
        candidate = clone(model).set_params(n_intentions=k)
        result = cross_validate(
            candidate, panel, n_folds=n_folds, by=by, random_state=random_state, n_jobs=n_jobs
        )
        rows.append((k, result.mean, result.standard_error, result.folds["converged"].mean()))
    return pd.DataFrame(rows, columns=["n_intentions", "score", "standard_error", "converged"])


def one_standard_error_choice(scores: pd.DataFrame) -> int:
    """The smallest K whose score is within one standard error of the best."""
    best = scores.iloc[scores["score"].argmax()]
    close = scores["score"] >= best["score"] - best["standard_error"]
    return int(scores.loc[close, "n_intentions"].min())
