import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment, minimize
from scipy.stats import invgamma, kstest, norm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score

import pggirl
from pggirl import BayesianTypes, CLasso, FiniteMixture, ManhattanWard, Panel
from pggirl.baselines import classo_solver, gibbs
from pggirl.baselines.lagged import Lagged
from pggirl.baselines.mixture_likelihood import Likelihood
from pggirl.core import inference
from pggirl.data import hausladen

SEVEN_DECIMALS = 5e-8
FINITE_DIFFERENCE = 1e-5
SAMPLING_ERRORS = 3
# 95% intervals, over a few dozen that are not independent.
LEAST_COVERAGE = 0.85
LEAST_P_VALUE = 1e-3
QUICK = [
    ManhattanWard(3, n_resamples=3),
    CLasso(2),
    FiniteMixture(n_init=1),
    BayesianTypes(2, n_draws=30, n_burn=10),
]


def fit_quietly(model, panel):
    return model.fit(panel) if isinstance(model, ManhattanWard) else model.fit(panel, warn=False)


def gao_shi_panel(rng, n, length):
    groups = np.repeat([0, 1, 2], [3 * n // 10, 3 * n // 10, 4 * n // 10])
    slopes = np.array([[0.4, 1.6], [1, 1], [1.6, 0.4]])[groups]
    effect = rng.normal(size=(n, 1))
    x = 0.2 * effect[..., None] + rng.normal(size=(n, length, 2))
    return x, np.einsum("ntp,np->nt", x, slopes) + effect + rng.normal(size=(n, length)), groups


def test_classo_gives_the_r_packages_labels_and_slopes(need):
    folder = os.environ.get("PGGIRL_SAMPLES")
    need(folder, "PGGIRL_SAMPLES does not name a folder with Gao and Shi's panel")
    data = pd.read_csv(Path(folder) / "classo_dgp1.csv")
    model = CLasso(3).fit(
        data[["x1", "x2"]].to_numpy().reshape(200, -1, 2), data["y"].to_numpy().reshape(200, -1)
    )
    theirs = pd.read_csv(Path(folder) / "classo_dgp1_groups.csv")["readme_group"]
    assert adjusted_rand_score(model.labels_, theirs) == 1
    expected = [(0.4017041, 1.6014119), (1.0387521, 0.9986867), (1.6197497, 0.3614408)]
    np.testing.assert_allclose(sorted(model.coef_.tolist()), expected, atol=SEVEN_DECIMALS, rtol=0)


@pytest.mark.parametrize(("length", "published"), [(15, 0.899), (25, 0.965), (50, 0.997)])
def test_classo_has_the_published_accuracy(rng, length, published):
    accuracy = []
    for _ in range(30):
        x, y, groups = gao_shi_panel(rng, 100, length)
        table = pd.crosstab(groups, CLasso(3).fit(x, y, warn=False).labels_).to_numpy()
        accuracy.append(table[linear_sum_assignment(-table)].sum() / 100)
    assert abs(np.mean(accuracy) - published) < SAMPLING_ERRORS * pd.Series(accuracy).sem()


def test_classo_chooses_the_true_number_of_groups(rng):
    assert CLasso(None, max_groups=5).fit(*gao_shi_panel(rng, 100, 50)[:2]).n_groups_ == 3


@pytest.mark.parametrize("pull", [0.05, 0.5, 5.0])
def test_the_shrinkage_step_equals_a_general_optimiser(rng, pull):
    root, ols, centre = rng.normal(size=(2, 2)), rng.normal(size=2), rng.normal(size=2)
    gram, radius = root @ root.T, np.empty(1)
    strength, axes = np.linalg.eigh(gram[None])
    value = classo_solver._profile(centre, ols[None], strength, axes, np.array([pull]), radius)[0]
    direct = minimize(
        lambda b: (b - ols) @ gram @ (b - ols) + 2 * pull * np.linalg.norm(b - centre),
        ols,
        method="Nelder-Mead",
        options={"xatol": 1e-9, "fatol": 1e-12},
    )
    assert value * pull == pytest.approx(direct.fun, abs=FINITE_DIFFERENCE)
    assert radius[0] == pytest.approx(np.linalg.norm(direct.x - centre), abs=FINITE_DIFFERENCE)


MIXTURE_TRUTH = [0.8, -0.06, 0.25, 0.1, 0.9, -0.01, 0.15, 0.15, -0.1, 0.2, 0.3, 0.4, 0.1]


def mixture_panel(rng, n=300, length=10, shares=MIXTURE_TRUTH[9:]):
    g0, g1, s, b0, b1, b2, r, w0, w1 = MIXTURE_TRUTH[:9]
    types, others, t = rng.choice(4, n, p=shares), rng.random((n, length)), np.arange(length)
    noise = rng.normal(size=(n, length))
    aims = [0, g0 + g1 * t + s * noise, b0 + b1 * np.roll(others, 1, 1) + b2 * t + r * noise, 1]
    level = np.rint(np.clip(np.choose(types[:, None], aims), 0, 1) * 20)
    trembles = rng.random((n, length)) < w0 * np.exp(w1 * t)
    return Panel.from_arrays(
        np.where(trembles, rng.integers(21, size=level.shape), level) / 20, others
    ), types


def test_the_mixture_recovers_its_parameters_and_intervals_cover(rng):
    covered = []
    for _ in range(8):
        panel, types = mixture_panel(rng)
        model = FiniteMixture(n_init=2).fit(panel)
        assert np.mean(model.labels_ == types) > 0.9  # the two Tobit types overlap
        covered.append(np.abs(model.params_ - MIXTURE_TRUTH) < 1.96 * model.standard_errors_)
        assert model.standard_errors_.max() < 0.06
    assert np.mean(covered) >= LEAST_COVERAGE


def test_the_mixtures_levels_sum_to_one_and_its_gradient_is_right(rng):
    panel, _ = mixture_panel(rng, 40)
    model = FiniteMixture(n_init=1).fit(panel, warn=False)
    levels, data = model.predict_levels(panel), Lagged.of(panel)
    np.testing.assert_allclose(levels.sum(axis=1), 1)
    seen = levels[np.arange(len(levels)), np.rint(data.own * 20).astype(int)]
    assert np.log(seen).sum() == pytest.approx(model.log_likelihood_)
    likelihood, theta = Likelihood(data, 21, 9.0), rng.normal(-1, 0.2, 12)
    numeric = inference.jacobian(lambda x: likelihood.evaluate(x)[0], theta)
    np.testing.assert_allclose(likelihood.evaluate(theta)[2], numeric, atol=FINITE_DIFFERENCE)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_scores_the_mixture_on_held_out_people(rng):
    panel, model = mixture_panel(rng, 60)[0], FiniteMixture(n_init=1)
    by_hand = clone(model).fit(panel[30:]).predict_levels(panel[:30])
    levels = np.rint(Lagged.of(panel[:30]).own * 20).astype(int)
    expected = np.log(by_hand[np.arange(len(levels)), levels]).mean()
    assert cross_val_score(model, panel, cv=2)[0] == pytest.approx(expected)
    search = GridSearchCV(model, {"max_iter": [1, 500]}, cv=2).fit(panel)
    assert search.best_params_ == {"max_iter": 500}


@pytest.mark.parametrize("seed", [2, 3], ids=["strategists give little", "or much"])
def test_the_mixtures_default_and_fixed_starts_reach_the_best_of_many(seed):
    panel, a_hundredth, a_tenth = pggirl.simulate(200, 10, seed=seed), 0.01, 0.1
    many = pggirl.FiniteMixture(n_init=30).fit(panel, warn=False)
    usual = pggirl.FiniteMixture(random_state=2).fit(panel, warn=False)
    fixed = pggirl.FiniteMixture(n_init=7).fit(panel, warn=False)
    assert usual.log_likelihood_ == pytest.approx(many.log_likelihood_, abs=a_hundredth)
    assert fixed.log_likelihood_ == pytest.approx(many.log_likelihood_, abs=a_hundredth)
    assert fixed.log_likelihood_ == pytest.approx({2: -3848.7, 3: -3964.1}[seed], abs=a_tenth)


def test_the_mixture_finds_the_narrow_peak_of_people_who_always_give_half(published):
    """Fifty random starts about one centre all ended 33 or more below it."""
    fit, a_tenth = FiniteMixture().fit(published, warn=False), 0.1
    assert fit.log_likelihood_ == pytest.approx(-6310.1, abs=a_tenth)
    assert np.median(published.mean_own[fit.labels_ == 1]) == pytest.approx(0.5, abs=a_tenth)


def test_an_empty_type_of_the_mixture_is_flagged(rng):
    with pytest.warns(pggirl.PggirlWarning, match="Nobody is of the type altruist"):
        model = FiniteMixture(n_init=2).fit(mixture_panel(rng, 150, shares=[0.3, 0.3, 0.4, 0])[0])
    assert not model.estimates().isna().any().any()


def test_without_free_riders_the_other_shares_keep_their_errors(rng):
    """Their logits are against the free riders', and so run up to the bound."""
    a_tenth = 0.1
    for _ in range(3):
        panel = mixture_panel(rng, 150, shares=[0, 0.3, 0.4, 0.3])[0]
        model = FiniteMixture().fit(panel, warn=False)
        altruists = model.shares_[-1]  # whom their play gives away, so the error is binomial
        binomial = np.sqrt(altruists * (1 - altruists) / len(panel))
        assert model.standard_errors_["share: altruist"] == pytest.approx(binomial, rel=a_tenth)
        assert model.standard_errors_["share: free rider"] == np.inf


def test_the_sampler_recovers_its_parameters_and_intervals_cover(rng):
    truth = np.array([[0.1, 0.1, 0.3, -0.02, 0.2, 0.4], [0.3, 0.6, 0.3, 0.0, 0.15, 0.6]])
    covered = []
    for _ in range(4):
        types = rng.choice(2, 150, p=truth[:, -1])
        own, others = rng.random((2, 150, 10))
        for t in range(1, 10):
            x = np.column_stack([np.ones(150), others[:, t - 1], own[:, t - 1], np.full(150, t)])
            own[:, t] = np.clip(rng.normal((x * truth[types, :4]).sum(1), truth[types, 4]), 0, 1)
        model = BayesianTypes(2, n_chains=2, n_draws=500, n_burn=100).fit(
            Panel.from_arrays(own, others)
        )
        table = model.estimates()
        assert model.converged_
        assert np.mean(model.labels_ == types) > 0.95
        assert (table["high"] - table["low"]).max() < 0.25
        covered.append((table["low"] <= truth.ravel()) & (truth.ravel() <= table["high"]))
    assert np.mean(covered) >= LEAST_COVERAGE


@pytest.mark.parametrize("own", [[0, 0, 0, 0.3, 0.8, 1, 0], [1, 1, 0.6, 1, 0, 0.9, 1]])
def test_rescaling_leaves_the_posterior_as_it_is(rng, own):
    """The step moves along a ray, on which the posterior is known by quadrature."""
    data = Lagged.of(Panel.from_arrays([own], [rng.random(7)]))
    x = np.column_stack([np.ones(6), data.others_lag, data.own_lag, data.step])
    pivot, direction = np.array([own[0], 0, 0, 0]), np.array([-0.5, 0.8, 0.3, 0.1])
    sigma = np.linspace(0.01, 15, 30_000)[:, None]
    beta = pivot + sigma * direction
    aim = norm(beta @ x.T, sigma)
    likelihood = np.select(
        [data.own == 0, data.own == 1], [aim.cdf(0), aim.sf(1)], aim.pdf(data.own)
    )
    prior = invgamma.pdf(sigma**2, gibbs.PRIOR_SHAPE, scale=gibbs.PRIOR_SCALE) * 2 * sigma
    volume = sigma ** len(direction)
    factors = [likelihood, norm.pdf(beta, 0, gibbs.PRIOR_SD), prior, volume]
    mass = np.hstack(factors).prod(axis=1).cumsum()
    sampler, starts, ends = (
        gibbs.Sampler(data, 1, rng),
        np.searchsorted(mass, rng.random(1500) * mass[-1]),
        [],
    )
    for start in starts:
        state = beta[[start]], sigma[start]
        for _ in range(4):
            state = sampler.rescale(*state, np.zeros(1, dtype=int))
        np.testing.assert_allclose(state[0][0], pivot + state[1] * direction)
        ends.append(state[1][0])
    assert np.mean(ends != sigma[starts, 0]) > 0.5
    assert kstest(ends, lambda s: np.interp(s, sigma[:, 0], mass / mass[-1])).pvalue > LEAST_P_VALUE


def test_the_chains_mix_on_the_papers_panel(published):
    model = BayesianTypes(n_draws=750, n_burn=100).fit(hausladen.corrected(published), warn=False)
    assert model.converged_


@pytest.mark.parametrize(
    "model",
    [
        CLasso(3, max_iter=1),
        FiniteMixture(max_iter=2, n_init=1),
        BayesianTypes(n_draws=10, n_burn=0),
    ],
)
@pytest.mark.filterwarnings("ignore::pggirl.PggirlWarning")
def test_stopping_early_is_reported(simulated, model):
    with pytest.warns(ConvergenceWarning):
        assert not model.fit(simulated).converged_


@pytest.mark.parametrize("model", QUICK)
def test_constant_contributors_give_an_error_or_a_result_without_nan(simulated, model):
    with pytest.raises(pggirl.DataError):
        model.fit(simulated.assign(own=0.0))
    level = np.repeat(np.resize([0.0, 1.0, np.nan], len(simulated)), simulated.lengths)
    fitted = fit_quietly(
        clone(model), simulated.assign(own=np.where(np.isnan(level), simulated.own, level))
    )
    assert not fitted.estimates().isna().any().any()
    assert not fitted.to_frame().isna().any().any()
    assert str(pickle.loads(pickle.dumps(fitted))) == fitted.summary()


def test_classo_flags_constant_contributors(simulated):
    flat = np.repeat(np.arange(len(simulated)) < 7, simulated.lengths)
    with pytest.warns(pggirl.PggirlWarning, match="never change"):
        model = CLasso(2).fit(simulated.assign(own=np.where(flat, 1.0, simulated.own)))
    assert model.constant_[:7].all()


def test_manhattan_ward_separates_levels(rng):
    levels = np.repeat([0, 1, 2], 10)
    own = 0.4 * levels[:, None] + 0.1 * rng.random((30, 6))
    model = ManhattanWard(3).fit(Panel.from_arrays(own, own))
    assert np.array_equal(model.labels_, levels)
    assert model.confidence_.min() == 1


def test_bayesian_types_that_give_as_much_stay_apart(rng):
    others, follows = rng.uniform(0.2, 0.8, (60, 10)), np.arange(60) % 2
    own = (
        0.5
        + follows[:, None] * (np.roll(others, 1, axis=1) - 0.5)
        + rng.normal(0, 0.05, others.shape)
    )
    own += 0.5 - own[:, 1:].mean(axis=1, keepdims=True)
    model = BayesianTypes(2, n_draws=200, n_burn=50).fit(Panel.from_arrays(own.clip(0, 1), others))
    slope_error = 0.15
    assert np.sort(model.coef_[:, 1]) == pytest.approx([0, 1], abs=slope_error)
    assert np.mean((model.labels_ == model.coef_[:, 1].argmax()) == follows) > 0.95
