"""What the manual promises of every estimator."""

import inspect

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, cross_val_score

import pggirl

PUBLIC = [getattr(pggirl, name) for name in pggirl.__all__]
ESTIMATORS = [each for each in PUBLIC if inspect.isclass(each) and issubclass(each, BaseEstimator)]
RESULTS = ["to_frame", "estimates", "summary", "plot", "intention_frame", "response_frame"]
OF_A_PANEL = [
    *("predict", "predict_proba", "predict_levels", "transform", "score", "score_samples"),
    *("forecast", "sample", "stability", "aic", "bic", "posterior_frame", "share_intervals"),
]
SCORED = [
    pggirl.DTWClustering(2),
    pggirl.HIQL(n_init=1),
    pggirl.ExperienceHIQL(2, 1.0),
    pggirl.Habits(2, n_init=1),
    pggirl.FiniteMixture(n_init=1),
    pggirl.ResponseTypes(2),
]


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_an_unfitted_estimator_says_so(kind, simulated):
    calls = dict.fromkeys(RESULTS, ()) | dict.fromkeys(OF_A_PANEL, (simulated,))
    for name, arguments in calls.items():
        if hasattr(kind, name):
            with pytest.raises(NotFittedError):
                getattr(kind(), name)(*arguments)
    assert not hasattr(kind(), "labels_")


def test_a_misspelt_result_of_a_fitted_estimator_is_no_such_error(simulated):
    with pytest.raises(AttributeError, match="no attribute 'label_'"):
        _ = pggirl.DTWClustering(2).fit(simulated).label_


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", SCORED, ids=lambda model: type(model).__name__)
def test_those_that_score_new_people_can_be_cross_validated(model, simulated):
    scores = cross_val_score(model, simulated, groups=simulated.units, cv=GroupKFold(2))
    assert np.isfinite(scores).all()
    assert (scores < 0).all()


@pytest.mark.parametrize(
    ("model", "best"),
    [(pggirl.HIQL(random_state=13), -3102), (pggirl.Habits(random_state=1), -2692)],
)
def test_the_default_starts_reach_the_best_fit_where_a_few_did_not(load, model, best):
    everybody, same_peak = load("gaechter2017"), 1
    punished = everybody.take(everybody.first("experiment") == "punishment")
    assert model.fit(punished).log_likelihood_ == pytest.approx(best, abs=same_peak)
