import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import softmax

import pggirl
from pggirl import Panel, fit_learning_model, simulate_learners
from pggirl.core import inference, spawn_seeds
from pggirl.core.describe import clustered_mean
from pggirl.core.payoffs import round_payoffs
from pggirl.learning.contrasts import applicable_rules
from pggirl.learning.fitting import FLAT_STIMULUS
from pggirl.learning.history import History
from pggirl.learning.rules import RULES

ROUNDING = 1e-12
OPTIMISER = 1e-5
PRINTED_ESTIMATE, PRINTED_MSE = 6e-4, 6e-6
RELATIVE_RECOVERY, ABSOLUTE_RECOVERY = 0.15, 0.05
# Of 95% intervals. Plain percentiles of five units cover about 0.85.
LEAST_COVERAGE, MOST_COVERAGE = 0.92, 0.98
BARE = {"n_bootstrap": 0, "n_folds": 0, "warn": False}
TRUTH = {
    "cc": {"alpha1": 3.0, "alpha2": -1.5},
    "mcc": {"alpha1": 1.5, "alpha2": -2.0, "alpha3": 1.5, "alpha4": 1.0},
    "bm": {"beta": 0.4, "A": 0.9, "p1": 0.6},
    "re": {"phi": 0.3, "lambda": 3.0},
    "directional": {"beta": 0.4, "A": 1.1, "p1": 0.4},
}


def predictions(model, params, own, rewards, n_levels=21):
    own = np.array(own, float)
    history = History(own, own, np.arange(len(own)), np.array(rewards, float), n_levels, False)
    return RULES[model].predict(RULES[model].theta(params), history, 0.5)


@pytest.mark.parametrize("size", [2, 4, 9])
@pytest.mark.parametrize("ratio", [1.5, 2, 5])
def test_equivalent_games_pay_alike(size, ratio):
    game = pggirl.equivalent_games(size, ratio, endowment=25)
    own, others = np.meshgrid([0, 1], np.linspace(0, 1, size))
    np.testing.assert_allclose(
        pggirl.dilemma_payoff(own, others, game["benefit"], game["cost"], size, 25),
        pggirl.public_goods_payoff(own, others, game["mpcr"], size, 25),
    )
    assert (size - 1) * game["multiplier"] / (size - game["multiplier"]) == pytest.approx(ratio)


def test_unequal_endowments_are_paid_in_tokens():
    endowment, gave = np.array([10, 10, 10, 40]), np.array([0, 5, 10, 40])
    own = gave / endowment
    columns = {"participant": range(4), "own": own, "others": (own.sum() - own) / 3}
    panel = Panel(pd.DataFrame(columns).assign(round=1, group=1, endowment=endowment))
    # The pot of 55 tokens pays 22 to each.
    np.testing.assert_allclose(round_payoffs(panel, 0.4, 4), [32 / 10, 27 / 10, 22 / 10, 22 / 40])


def test_recorded_payoffs_take_the_place_of_the_games(simulated):
    tokens = 20 * (1 - simulated.own) + 0.4 * 20 * (simulated.own + 3 * simulated.others)
    bare = Panel(simulated.to_frame()[["participant", "round", "own", "others"]])
    unscaled = bare.assign(payoff_tokens=tokens)
    paid = unscaled.assign(endowment=20, mpcr=0.9)
    assert applicable_rules(paid) == list(RULES)
    assert fit_learning_model(paid, "re", **BARE).params == pytest.approx(
        fit_learning_model(simulated, "re", **BARE).params, abs=OPTIMISER
    )
    assert applicable_rules(unscaled) == ["cc", "mcc"]
    with pytest.raises(pggirl.DataError, match="endowment is unknown"):
        fit_learning_model(unscaled, "re")


# Payoffs at which the stimulus is +1/2 and −1/2.
GOOD, BAD = 1 + np.arctanh(0.5), 1 - np.arctanh(0.5)
HALF = {"beta": 1.0, "A": 1.0, "p1": 0.4}
BRANCHES = [(True, GOOD, 0.7), (True, BAD, 0.2), (False, GOOD, 0.2), (False, BAD, 0.7)]


@pytest.mark.parametrize(("up", "reward", "expected"), BRANCHES)
def test_the_four_branches_by_hand(up, reward, expected):
    # A tie, at X or with the last action, counts as cooperating.
    action = 0.5 if up else 0.45
    bm = predictions("bm", HALF, [action, 0], [reward, 0])
    directional = predictions("directional", HALF, [0.5, action, 0], [GOOD, reward, 0])
    np.testing.assert_allclose(bm, [0.4, expected], atol=ROUNDING)
    np.testing.assert_allclose(directional, [0.4, 0.4, expected], atol=ROUNDING)


def test_roth_erev_by_hand_and_against_a_full_softmax(rng):
    binary = predictions("re", {"phi": 0.5, "lambda": np.log(3)}, [1, 0, 0], [2, 1, 0], 2)
    np.testing.assert_allclose(binary, [1 / 2, 3 / 4, 1 / 2], atol=ROUNDING)
    levels, rewards, scores, expected = rng.integers(21, size=40), rng.random(40), np.zeros(21), []
    for level, reward in zip(levels, rewards, strict=True):
        expected.append(softmax(3 * scores) @ np.linspace(0, 1, 21))
        scores = 0.7 * scores + 0.3 * reward * (np.arange(21) == level)
    np.testing.assert_allclose(
        predictions("re", TRUTH["re"], levels / 20, rewards), expected, atol=ROUNDING
    )


@pytest.mark.parametrize("n_levels", [2, 5])
@pytest.mark.parametrize("payoff", [-30, -1, 30])
def test_roth_erev_takes_payoffs_of_any_sign_and_size(rng, n_levels, payoff):
    levels, rewards = rng.integers(n_levels, size=40), rng.normal(payoff, 0.01, 40)
    shares, scores, expected = np.linspace(0, 1, n_levels), np.zeros(n_levels), []
    for level, reward in zip(levels, rewards, strict=True):
        expected.append(softmax(100 * scores) @ shares)
        scores = 0.5 * scores + 0.5 * reward * (np.arange(n_levels) == level)
    ours = predictions("re", {"phi": 0.5, "lambda": 100}, shares[levels], rewards, n_levels)
    np.testing.assert_allclose(ours, expected, atol=ROUNDING)


@pytest.mark.parametrize("n_levels", [3, 21])
@pytest.mark.parametrize("model", ["bm", "re"])
def test_players_who_share_lanes_are_predicted_as_if_alone(rng, model, n_levels):
    lengths = rng.integers(1, 25, size=50)
    own = [rng.integers(rng.integers(n_levels) + 1, size=n) / (n_levels - 1) for n in lengths]
    rewards = [rng.normal(rng.choice([-300, 1, 300]), 0.5, n) for n in lengths]
    alone = [
        predictions(model, TRUTH[model], *each, n_levels) for each in zip(own, rewards, strict=True)
    ]
    steps, flat = np.concatenate([np.arange(n) for n in lengths]), np.concatenate(own)
    history = History(flat, flat, steps, np.concatenate(rewards), n_levels, False)
    together = RULES[model].predict(RULES[model].theta(TRUTH[model]), history, 0.5)
    np.testing.assert_allclose(together, np.concatenate(alone), atol=ROUNDING)


@pytest.mark.parametrize("sees_payoffs", [True, False])
def test_the_placebo_loses_only_among_learners_who_see_payoffs(sees_payoffs):
    panel = simulate_learners(
        "re", TRUTH["re"], game="pdg", participants=400, sees_payoffs=sees_payoffs
    )
    real, placebo = (
        fit_learning_model(each, "re", n_bootstrap=0).held_out_errors
        for each in (panel, panel.assign(payoff_tokens=panel.endowment))
    )
    gain = clustered_mean(placebo - real, panel.units[panel.owner[panel.streak >= 2]])
    assert gain.low > 0 if sees_payoffs else gain.high < 0


def test_held_out_errors_are_those_of_a_fit_to_the_other_groups():
    panel = simulate_learners("cc", TRUTH["cc"], participants=40)
    errors = fit_learning_model(
        panel, "cc", n_bootstrap=0, n_folds=2, random_state=3
    ).held_out_errors
    test = pggirl.splits(panel, 2, spawn_seeds(3, 3)[2])[0]
    held_out = test[panel.owner[panel.streak >= 2]]
    refitted = fit_learning_model(panel.take(~test), "cc", **BARE)
    assert errors[held_out].mean() == pytest.approx(refitted.score(panel.take(test)), abs=OPTIMISER)


@pytest.mark.parametrize(("game", "partners"), [("pgg", "fixed"), ("pdg", "mixed")])
@pytest.mark.parametrize("model", RULES)
def test_every_rule_recovers_its_parameters(model, game, partners):
    panel = simulate_learners(
        model, TRUTH[model] | {"X": 0.4}, game=game, partners=partners, participants=3000
    )
    fit = fit_learning_model(panel, model, n_init=1, **BARE)
    for name, value in TRUTH[model].items():
        assert fit.params[name] == pytest.approx(
            value, rel=RELATIVE_RECOVERY, abs=ABSOLUTE_RECOVERY
        )
    assert (fit.game, fit.flags, fit.params.get("X", 0.4)) == (game, [], 0.4)


@pytest.mark.parametrize("model", ["cc", "mcc"])
def test_binary_fits_equal_statsmodels(model):
    panel = simulate_learners("mcc", TRUTH["mcc"], game="pdg")
    now = np.flatnonzero(panel.steps > 1)
    own, others = panel.own[now - 1], panel.others[now - 1]
    design = np.column_stack([others, np.ones(len(now)), own, own * others])[:, : len(TRUTH[model])]
    theirs, ours = (
        sm.Logit(panel.own[now], design).fit(disp=False),
        fit_learning_model(panel, model, **BARE),
    )
    np.testing.assert_allclose(list(ours.params.values()), theirs.params, atol=OPTIMISER)
    assert (ours.log_likelihood, ours.aic) == pytest.approx((theirs.llf, theirs.aic))


@pytest.mark.parametrize("n_units", [5, 10, 25])
def test_bootstrap_intervals_of_a_mean_cover(rng, n_units):
    counts = rng.multinomial(n_units, np.full(n_units, 1 / n_units), size=999)
    low, high = inference.bootstrap_interval(counts @ rng.normal(size=(n_units, 2000)), n_units)
    assert LEAST_COVERAGE < np.mean((low < 0) & (high > 0)) < MOST_COVERAGE


@pytest.mark.parametrize("n_resamples", [2, 5, 19, 38, 39])
def test_bootstrap_intervals_cover_with_few_resamples(rng, n_resamples):
    n_units, n_samples = 25, 2000
    counts = rng.multinomial(n_units, np.full(n_units, 1 / n_units), (n_resamples, n_samples))
    draws = (counts * rng.normal(size=(n_samples, n_units))).sum(axis=2)
    low, high = inference.bootstrap_interval(draws, n_units)
    assert LEAST_COVERAGE < np.mean((low < 0) & (high > 0)) < MOST_COVERAGE


def test_intervals_from_five_groups_cover():
    covered = []
    for seed in range(80):
        panel = simulate_learners("cc", TRUTH["cc"], participants=20, rounds=10, seed=seed)
        intervals = fit_learning_model(
            panel, "cc", n_init=1, n_bootstrap=59, n_folds=0, random_state=seed
        ).intervals
        covered += [
            intervals[name][0] <= value <= intervals[name][1] for name, value in TRUTH["cc"].items()
        ]
    monte_carlo_error = 0.02
    assert np.mean(covered) >= LEAST_COVERAGE - monte_carlo_error


def test_intervals_keep_within_bounds_and_need_five_groups():
    panel = simulate_learners("re", TRUTH["re"], participants=20, rounds=4)
    intervals = fit_learning_model(panel, "re", warn=False).intervals
    assert 0 < intervals["phi"][0] < intervals["phi"][1] <= 1
    assert min(intervals["lambda"][0], intervals["sigma"][0]) >= 0
    with pytest.warns(pggirl.PggirlWarning, match="No intervals"):
        few = fit_learning_model(panel.take(panel.units < 4), "re")
    assert np.isnan(list(few.intervals.values())).all()


def test_held_out_errors_equal_refitting_without_the_group():
    panel = simulate_learners("mcc", TRUTH["mcc"], participants=20)
    fit = fit_learning_model(panel, "mcc", n_bootstrap=0, n_folds=5, warn=False)
    scores = [
        fit_learning_model(panel.take(panel.units != unit), "mcc", **BARE).score(
            panel.take(panel.units == unit)
        )
        for unit in range(5)
    ]
    assert fit.held_out_mse == pytest.approx(np.mean(scores), abs=OPTIMISER)
    assert pickle.loads(pickle.dumps(fit)).score(panel) == pytest.approx(fit.mse)


def test_mixed_partners_change_and_others_are_the_partners():
    frame = simulate_learners("cc", TRUTH["cc"], partners="mixed").to_frame()
    totals = frame.groupby(["round", "group"])["own"].transform("sum")
    np.testing.assert_allclose(frame["others"], (totals - frame["own"]) / 3, atol=ROUNDING)
    assert frame.groupby("participant")["group"].nunique().min() > 1


@pytest.mark.parametrize(
    ("model", "threshold", "moody"),
    [("bm", 0.3, True), ("bm", 0.4, True), ("directional", 0.4, False)],
)
def test_only_aspiration_learners_look_like_conditional_cooperators(model, threshold, moody):
    params = {"beta": 0.4, "A": 0.9, "X": threshold, "sigma": 0.2}
    panel = simulate_learners(
        model, params, participants=2000, rounds=25, noise="truncated", random_start=True
    )
    x = pd.DataFrame({"slope": panel.lag(panel.others) - 0.5, "much": panel.lag(panel.own) > 0.5})
    x = x.assign(constant=1, steeper=x["slope"] * x["much"])[later := panel.streak >= 2]
    own, units = panel.own[later], panel.units[panel.owner[later]]
    pattern = pggirl.jackknife_regression(own, x, units)
    pattern |= pggirl.jackknife_regression(own, x[["slope", "constant"]], units)
    clear_slope = 0.2
    assert (pattern["slope"].low > clear_slope and pattern["steeper"].low > 0) == moody


@pytest.mark.parametrize(
    ("model", "options", "estimates", "mse"),
    [
        ("cc", {}, [3.077, -1.411], 0.09856),
        ("mcc", {}, [1.503, -1.580, 1.038, 1.320], 0.08260),
        ("bm", {"threshold": 0.5}, [0.191, 0.807, 0.558], 0.09089),
        ("bm", {}, [0.059, -0.351, 0.677, 0.6], 0.08922),
        ("re", {}, [0.285, 5.087], 0.08656),
        ("directional", {}, [0.190, 1.136, 0.657], 0.12005),
    ],
)
def test_estimates_on_jonssons_games(load, model, options, estimates, mse):
    fit = fit_learning_model(load("jonsson2025"), model, **options, **BARE)
    np.testing.assert_allclose(
        list(fit.params.values())[: len(estimates)], estimates, atol=PRINTED_ESTIMATE
    )
    assert fit.mse == pytest.approx(mse, abs=PRINTED_MSE)


def test_a_flat_stimulus_is_flagged():
    panel = simulate_learners("bm", {"beta": 1e-3, "A": -100, "p1": 0.5})
    with pytest.warns(pggirl.PggirlWarning, match="product of beta and A"):
        fit_learning_model(panel, "bm", threshold=0.5, n_bootstrap=0)


def test_perfect_separation_is_flagged(rng):
    others = rng.integers(4, size=(40, 8)) / 3
    with pytest.warns(pggirl.PggirlWarning, match="separation"):
        fit_learning_model(
            Panel.from_arrays(1.0 * (np.roll(others, 1, 1) > 0.5), others), "cc", n_bootstrap=5
        )


@pytest.mark.parametrize("game", ["pgg", "pdg"])
@pytest.mark.parametrize("model", RULES)
def test_constant_play_is_flagged_and_finite(model, game):
    zeros = Panel.from_arrays(np.zeros((6, 5)), np.zeros((6, 5)))
    fit = fit_learning_model(
        zeros, model, game=game, mpcr=0.4, group_size=4, n_bootstrap=3, warn=False
    )
    assert fit.flags
    assert np.isfinite([*fit.params.values(), fit.aic, fit.held_out_mse]).all()


def test_what_a_rule_cannot_use_is_refused(simulated):
    bare = Panel(simulated.to_frame()[["participant", "round", "own", "others"]])
    for panel, options, message in [
        (simulated, {"model": "cc", "game": "pdg"}, "0 or 1"),
        (pggirl.simulate(40, 2), {"model": "cc"}, "at least 3 rounds"),
        (bare, {"model": "re"}, "MPCR and the group size"),
    ]:
        with pytest.raises(pggirl.DataError, match=message):
            fit_learning_model(panel, **options)
    given = fit_learning_model(bare, "re", mpcr=0.4, group_size=4, **BARE)
    assert given.params == fit_learning_model(simulated, "re", **BARE).params


@pytest.mark.parametrize("name", ["n_bootstrap", "n_folds"])
def test_a_single_resample_or_fold_is_refused(simulated, name):
    with pytest.raises(pggirl.ParameterError, match=f"{name}, unless 0, .* at least 2, not 1"):
        fit_learning_model(simulated, "cc", **BARE | {name: 1})


def test_in_one_matching_group_a_far_worse_rule_is_not_as_good():
    learners = pggirl.simulate_learners("re", {"phi": 0.3, "lambda": 5.0}, partners="mixed")
    session = learners.assign(matching_group=1)
    fits = {
        rule: pggirl.fit_learning_model(session, rule, n_bootstrap=0, warn=False)
        for rule in ("cc", "re")
    }
    assert list(pggirl.compare_rules(session, fits)["as_good"]) == [False, True]


def test_rules_are_compared_only_on_held_out_errors_of_the_same_panel(simulated):
    unsplit = {"cc": fit_learning_model(simulated, "cc", **BARE)}
    assert pggirl.compare_rules(simulated, unsplit)["as_good"].isna().all()
    split = {"cc": fit_learning_model(simulated, "cc", **BARE | {"n_folds": 2})}
    with pytest.raises(pggirl.DataError, match="were fitted to"):
        pggirl.compare_rules(simulated[:20], split)


def test_a_rule_predicts_another_game_from_that_games_own_payoffs():
    frame = pggirl.simulate(40, 8).to_frame()
    lacking, other = Panel(frame.drop(columns="mpcr")), Panel(frame.assign(mpcr=0.9))
    told = fit_learning_model(lacking, "re", mpcr=0.4, group_size=4, **BARE)
    knowing = fit_learning_model(lacking.assign(mpcr=0.4), "re", **BARE)
    np.testing.assert_allclose(told.predict(other), knowing.predict(other), atol=ROUNDING)
    overruled = fit_learning_model(other, "re", mpcr=0.4, **BARE)
    assert overruled.score(other) == pytest.approx(overruled.mse, abs=ROUNDING)


@pytest.mark.parametrize("n_init", [1, 3])
def test_players_who_stay_on_a_win_and_shift_on_a_loss_are_recovered(n_init):
    truth = {"beta": 6.0, "A": 1.1, "p1": 0.5}
    panel = simulate_learners("bm", truth, game="pdg", participants=400)
    found = fit_learning_model(panel, "bm", n_init=n_init, **BARE).params
    for name in ("beta", "A"):
        assert found[name] == pytest.approx(truth[name], rel=RELATIVE_RECOVERY)


@pytest.mark.parametrize("seed", range(4))
def test_a_steep_stimulus_is_not_called_flat(seed):
    truth = {"beta": 5.0, "A": 0.7, "p1": 0.5, "X": 0.5}
    panel = simulate_learners("bm", truth, participants=40, rounds=10, seed=seed)
    assert FLAT_STIMULUS not in fit_learning_model(panel, "bm", **BARE).flags


def test_a_precision_at_its_bound_leaves_the_rate_of_fading_open():
    panel = simulate_learners("re", {"phi": 0.003, "lambda": 600}, game="pdg", rounds=3)
    fit = fit_learning_model(panel, "re", **BARE)
    assert fit.flags == ["At a bound: lambda."]
    assert fit.identified()["estimate"].isna().all()


def test_an_aspiration_is_not_identified_where_payoffs_never_vary():
    panel = simulate_learners("re", {"phi": 0.3, "lambda": 3}, game="pdg").assign(payoff_tokens=0.0)
    found = fit_learning_model(panel, "bm", **BARE).identified().set_index("parameter")["estimate"]
    assert found[["beta", "A"]].isna().all()
