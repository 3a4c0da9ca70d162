import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import pggirl
from pggirl import DataError, Panel, ParameterError, ResponseTypes
from pggirl.beyond.types import em, estimator
from pggirl.beyond.types.likelihood import Likelihood, pack
from pggirl.beyond.types.names import type_names
from pggirl.beyond.types.play import Rules
from pggirl.core import inference
from pggirl.data.hausladen import corrected

EXACT = 1e-9
NUMERICAL = 1e-4  # of central differences
STANDARD_ERRORS = 4
SAME_PEAK = 0.1  # in log-likelihood
THREE = ["free rider", "conditional cooperator", "full cooperator"]


@pytest.fixture(scope="module")
def panel():
    return pggirl.simulate(200, 10, types=THREE, seed=1)


@pytest.fixture(scope="module")
def model(panel):
    return ResponseTypes().fit(panel)


def test_three_kinds_are_found_and_named(panel, model):
    assert model.names_ == THREE
    assert (model.to_frame()["name"] == panel.first("true_type")).mean() > 0.97
    assert not model.continuum_
    assert (model.predict(panel) == model.labels_).all()


def test_the_rule_of_conditional_cooperators_is_recovered(model):
    truth = [0, 1, 0, 0, 0.1]
    found = model.estimates().query("name == 'conditional cooperator'").iloc[:5]
    assert (abs(found["estimate"] - truth) < STANDARD_ERRORS * found["standard_error"]).all()
    assert found["standard_error"].max() < 0.05


def test_the_simulators_five_types_are_mostly_recovered():
    five = pggirl.simulate(400, 10, seed=11)
    assert adjusted_rand_score(five.first("true_type"), ResponseTypes().fit(five).labels_) > 0.65


@pytest.mark.parametrize("kind", [*THREE, "volatile switcher", "trend follower"])
def test_identical_players_are_one_type(kind):
    same = pggirl.simulate(200, 10, types=kind)
    fit = ResponseTypes().fit(same)
    assert fit.n_types_ == 1
    assert fit.share_intervals(same)[["share", "low", "high"]].eq(1).all(axis=None)


def test_a_best_fit_at_the_most_types_tried_is_flagged(panel):
    fit = ResponseTypes(max_types=2).fit(panel)
    assert fit.continuum_
    assert "differ by degree" in str(fit)


def test_the_score_is_the_likelihood_written_out_and_skips_gaps(panel, model):
    rows = panel.take(range(12)).to_frame().query("round != 4")
    total, decisions = 0, 0
    for _, person in rows.groupby("participant"):
        person = person.set_index("round")
        first = person["own"].iloc[0]
        prior = model._cells[:, int(first >= 0.25) + int(first > 0.75)]
        joint = prior / prior.sum()
        for t in [2, 3, 6, 7, 8, 9, 10]:
            x = [1, person["others"][t - 1], person["own"][t - 1], (t - 1) / 9]
            aim, own = stats.norm(model.coef_ @ x, model.sigma_), person["own"][t]
            mass = (aim.cdf(own + 0.025) if own < 1 else 1) - (aim.cdf(own - 0.025) if own else 0)
            joint, decisions = joint * (0.99 * mass + 0.01 / 21), decisions + 1
        total += np.log(joint.sum())
    assert model.score(Panel(rows)) == pytest.approx(total / decisions, abs=EXACT)


def test_gradients_match_differences(panel):
    likelihood, rule = Likelihood(panel, 21), np.array([0.3, 1.0, 0.5, -0.2, 2.0])
    terms, weights = likelihood.terms(rule[None]), likelihood.weights(np.ones((len(panel), 1)))
    numerical = inference.jacobian(
        lambda x: (weights * likelihood.terms(x[None]).log_probability).sum(axis=1), rule
    )
    assert likelihood.derivatives(terms, weights)[0] == pytest.approx(numerical, rel=NUMERICAL)
    assert likelihood.rule_scores(terms).sum(axis=0) == pytest.approx(numerical, rel=NUMERICAL)


def test_the_gradient_of_the_mixture_matches_differences(panel):
    likelihood = Likelihood(panel, 21, np.sin(panel.rounds[panel.streak > 0]))
    rules = np.array([[0.3, 1.0, 0.5, -0.2, 0.1, 2.0], [0.5, 0.4, 1.0, 0.1, -0.3, 2.5]])
    point = pack(rules, np.arange(1, 7) / 21)

    def with_openings(vector):
        rules, cells = likelihood.unpack(vector)
        given_openings = likelihood.classify(likelihood.terms(rules), cells)[0]
        return np.array([given_openings + np.log(cells.sum(axis=0))[likelihood.opening].sum()])

    numerical = inference.jacobian(with_openings, point)[0]
    assert likelihood.gradient(point) == pytest.approx(numerical, rel=NUMERICAL)
    assert likelihood.scores(point).sum(axis=0) == pytest.approx(numerical, rel=NUMERICAL)


def test_an_exchange_leaves_a_peak_where_em_stays(panel, model):
    likelihood, follows = Likelihood(panel, 21), panel.first("true_type") == THREE[1]
    wasteful = np.eye(3)[follows * (1 + np.arange(len(panel)) % 2)]  # two types for one kind
    stuck = em.improve(likelihood, em.Fit(np.tile([1.0, 0, 0, 0, 2], (3, 1)), wasteful), em.ROUGH)
    far = 50
    assert stuck.log_likelihood < model.log_likelihood_ - far
    found = em.exchanged(likelihood, stuck).log_likelihood
    assert found == pytest.approx(model.log_likelihood_, abs=SAME_PEAK)


@pytest.mark.parametrize("seed", [42, 0, 1])
def test_the_narrow_peak_of_people_who_repeat_themselves_is_found(published, seed):
    """It lies 35 above the peak at which splits and random starts end with these seeds."""
    fit = ResponseTypes(by="design", random_state=seed).fit(corrected(published), warn=False)
    assert fit.log_likelihood_ == pytest.approx(-5752.1, abs=SAME_PEAK)
    one_token = 0.05
    assert fit.coef_[fit.sigma_.argmin(), :3] == pytest.approx([0, 0, 1], abs=one_token)


def test_a_search_among_some_people_ends_in_the_fit_to_all(panel, model, monkeypatch):
    monkeypatch.setattr(estimator, "_SEARCHED", 60)
    fit = ResponseTypes().fit(panel)
    assert fit.log_likelihood_ == pytest.approx(model.log_likelihood_, abs=SAME_PEAK)
    assert (fit.labels_ == model.labels_).all()


def test_clear_types_have_the_clustered_error_of_a_proportion(panel, model):
    by_group = pd.DataFrame(model.posterior_).groupby(panel.units).mean()
    share, error = by_group.mean(), by_group.sem()
    half = stats.t.ppf(0.975, len(by_group) - 1) * error / (share * (1 - share))
    low = 1 / (1 + (1 - share) / share * np.exp(half))
    for_doubt = 0.01  # a few people are not clear
    assert model.share_intervals(panel)["low"].tolist() == pytest.approx(low, abs=for_doubt)


def test_share_intervals_need_the_fitted_data_and_five_groups(panel, model):
    few = panel.take(range(16))
    with pytest.raises(DataError, match="not the data"):
        model.share_intervals(few)
    assert ResponseTypes(2).fit(few).share_intervals(few)["low"].isna().all()


def test_responses_match_the_simulators_rules(panel, model):
    lines = model.response_frame().pivot(index="others", columns="name", values="contribution")
    noise = 0.04  # the mean of a normal with σ = 0.1 that is cut at its centre
    sampling = 0.03
    assert lines.loc[0.5, THREE].tolist() == pytest.approx([noise, 0.5, 1 - noise], abs=sampling)
    assert lines.loc[0.8, THREE[1]] == pytest.approx(0.8, abs=sampling)
    by_kind = pd.Series(model.predict_response(panel, 0.3)).groupby(panel.first("true_type"))
    assert by_kind.median()[THREE].tolist() == pytest.approx([noise, 0.3, 1 - noise], abs=sampling)


def test_simulated_groups_are_whole_and_follow_the_fitted_rules(model):
    games = model.simulate(200, 8, random_state=3)
    frame = games.to_frame()
    assert games.simulated
    assert (len(games), set(games.horizons), set(games.group_size)) == (800, {8}, {4})
    totals = frame.groupby(["group", "round"])["own"].transform("sum")
    assert games.others == pytest.approx((totals - frame["own"]).to_numpy() / 3, abs=EXACT)
    again = ResponseTypes(3).fit(games)
    assert (abs(again.coef_ - model.coef_) < STANDARD_ERRORS * again.standard_errors_[:, :4]).all()
    riders = model.simulate(20, shares={"free rider": 1}, group_size=3)
    assert set(riders.first("true_type")) == {"free rider"}
    assert riders.own[riders.steps == 0].mean() < 0.1


@pytest.mark.parametrize("shares", [[0.5, 0.5], [1, 1, 1], [2, -1, 0], {"saint": 1}, "abc"])
def test_impossible_shares_are_refused(model, shares):
    with pytest.raises(ParameterError):
        model.simulate(shares=shares)


@pytest.mark.parametrize("n_types", [0, 1.5, "many", None])
def test_impossible_counts_are_refused(panel, n_types):
    with pytest.raises(ParameterError, match="n_types"):
        ResponseTypes(n_types).fit(panel)


def test_a_single_round_is_refused():
    with pytest.raises(DataError, match="two rounds in a row"):
        ResponseTypes().fit(pggirl.simulate(8, 1))


@pytest.mark.parametrize(
    ("levels", "name"),
    [([0], "free rider"), ([1], "full cooperator"), ([0, 1], "creature of habit")],
)
def test_constant_players_are_named_and_get_no_slopes(levels, name):
    own = np.repeat(levels, 20)[:, None] * np.ones(10)
    constant = Panel.from_arrays(own, np.full(own.shape, 0.5))
    fit = ResponseTypes().fit(constant)
    trembles = 0.05
    assert fit.names_ == [name]
    assert fit.predict_response(constant) == pytest.approx(own[:, 0], abs=trembles)
    assert fit.estimates()["estimate"][:3].isna().all()


def test_all_or_nothing_games_stay_all_or_nothing():
    games = pggirl.simulate(200, 20, types=THREE[:2])
    fit = ResponseTypes().fit(games.assign(own=1.0 * (games.own > 0.3)))
    assert (fit.n_levels_, fit.n_types_, fit.names_[0]) == (2, 2, "free rider")
    assert set(fit.simulate().own) == {0, 1}


def test_types_that_would_share_a_name_are_told_apart():
    coef, starts = np.tile([0.0, 1, 0, 0], (3, 1)), np.full((3, 21), 1 / 21)
    names = type_names(
        Rules(coef, np.array([0.2, 0.02, 0.1]), starts), np.tile([0.3, 0.7], (3, 1)), 10
    )
    words = ["noisiest", "steadiest", "2nd steadiest"]
    assert names == [f"conditional cooperator ({word})" for word in words]


def test_it_clones_saves_and_loads(panel, model, tmp_path):
    assert str(clone(model).fit(panel)) == str(model)
    pggirl.save_model(model, file := tmp_path / "types.json")
    loaded = pggirl.load_model(file)
    assert str(loaded) == str(model)
    assert loaded.simulate().to_frame().equals(model.simulate().to_frame())
    assert loaded.share_intervals(panel).equals(model.share_intervals(panel))
    record = json.loads(file.read_text("utf-8"))
    record["fitted"]["names_"].pop()
    file.write_text(json.dumps(record))
    with pytest.raises(DataError, match="names_"):
        pggirl.load_model(file)


def test_a_model_saved_before_there_were_arms_predicts_as_it_did():
    saved = pggirl.load_model(Path(__file__).parents[1] / "fixtures" / "models-v1" / "types.json")
    new = pggirl.simulate(4, 6, seed=9)
    responses = [0.73549674189, 0.29228315144, 0.73549674189, 0.70966451169]
    assert saved.score(new) == pytest.approx(-2.23853534569, abs=EXACT)
    assert saved.predict_proba(new)[:, 0] == pytest.approx([0, 0.99999728454, 0, 0], abs=EXACT)
    assert saved.predict_response(new, 0.3) == pytest.approx(responses, abs=EXACT)


def test_linear_profiles():
    seen = np.array([0.2, 0.8, 0.4, 0.6, 0.0])
    lines = [(0.1, 0.3), (0.5, 0.0), (0.1, 0.8), (0.9, -0.8), (0.0, 0.55)]
    own = [np.append(0, a + b * seen[:-1]) for a, b in lines]
    assert pggirl.lcp_types(Panel.from_arrays([*own, [1]], [*[seen] * 5, [1]])).tolist() == [
        *("free rider", "cooperator", "conditional cooperator", "other"),
        *("conditional cooperator", "unknown"),
    ]


def test_strategy_types_follow_spearmans_test():
    rng = np.random.default_rng(0)
    tables = rng.integers(0, 12, (200, 21)) + np.arange(21) // 3
    tests = [stats.spearmanr(row, range(21)) for row in tables]
    rising = [test.statistic > 0 and test.pvalue < 0.01 for test in tests]
    assert 0 < sum(rising) < len(rising)
    assert ((pggirl.strategy_types(tables) == "conditional cooperator") == rising).all()
    special = [[0] * 21, [5] * 21, [0] * 20 + [1], range(21, 0, -1)]
    expected = ["free rider", "other", "conditional cooperator", "other"]
    assert pggirl.strategy_types(special).tolist() == expected


@pytest.mark.parametrize("table", [[0, 1, 2], [[0, np.nan]], [[0, -99]], [["a", "b"]], [[0], [1]]])
def test_unusable_strategy_tables_are_refused(table):
    with pytest.raises(DataError):
        pggirl.strategy_types(table)


def test_types_of_all_or_nothing_do_not_score_finer_choices(simulated):
    model = pggirl.ResponseTypes(1).fit(simulated.assign(own=simulated.own.round()), warn=False)
    with pytest.raises(pggirl.DataError, match="all or nothing"):
        model.score(simulated)


def test_types_of_three_amounts_take_coarser_play_and_refuse_finer():
    panel = pggirl.simulate(40, 6)
    model = pggirl.ResponseTypes(1).fit(panel.assign(own=np.rint(2 * panel.own) / 2))
    assert len(model.predict(panel.assign(own=np.rint(panel.own)))) == len(panel)
    with pytest.raises(pggirl.DataError, match="one of 3 amounts"):
        model.score(panel)


def test_thirds_are_the_same_play_at_any_endowment():
    panel = pggirl.simulate(40, 6)
    thirds = panel.assign(own=np.rint(3 * panel.own) / 3, endowment=3)
    model = pggirl.ResponseTypes(1).fit(thirds)
    assert model.score(thirds.assign(endowment=30)) == model.score(thirds)
