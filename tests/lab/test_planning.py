import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower

import pggirl
from pggirl.lab.effects import estimate

RESAMPLING_ERROR = 0.025


def test_power_agrees_with_the_t_test_and_ignores_the_pilots_own_effect():
    panel = pggirl.simulate(240, 6)
    spread = pd.Series(panel.mean_own).groupby(panel.units).mean().std()
    exact = [TTestIndPower().power(0.1 / spread, n, 0.05) for n in (10, 20, 40)]
    assert list(pggirl.power(panel, 0.1)["power"]) == pytest.approx(exact, abs=RESAMPLING_ERROR)
    arm = panel.units[panel.owner] % 2
    shifted = panel.assign(own=(panel.own + arm) / 2, arm=arm)
    assert list(pggirl.power(shifted, 0.05, by="arm")["power"]) == pytest.approx(
        exact, abs=RESAMPLING_ERROR
    )
    assert pggirl.power(panel, 0, [20])["power"].item() == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize(
    ("people", "options", "message"),
    [
        (16, {}, "at least 5 matching groups"),
        (40, {"effect": 2}, "effect"),
        (40, {"groups": [1]}, "groups"),
    ],
)
def test_power_refuses(people, options, message):
    with pytest.raises(pggirl.PggirlError, match=message):
        pggirl.power(pggirl.simulate(people, 3), **({"effect": 0.1} | options))


def test_a_factor_within_groups_has_the_power_of_the_paired_test():
    panel = pggirl.simulate(400, 6)
    rich = panel.owner % 4 == 0
    means = pd.Series(panel.own).groupby([panel.units[panel.owner], rich]).mean().unstack()
    spread = (means[True] - means[False]).std()
    exact = [TTestPower().power(0.1 / spread, n, 0.05) for n in (20, 40)]
    found = pggirl.power(panel.assign(rich=rich), 0.1, [20, 40], by="rich")["power"]
    assert list(found) == pytest.approx(exact, abs=RESAMPLING_ERROR)


def test_a_crossover_has_the_power_of_the_test_that_will_analyse_it(games, rng):
    parts = [games(40, phase=k, game=lambda f, k=k: (f["group"] + k) % 2) for k in (1, 2)]
    frame = pd.concat(parts)
    means = frame.groupby(["group", "game"])["contribution"].mean().unstack()
    gaps = means[1] - means[0]
    noise = (gaps - gaps.groupby(gaps.index % 2).transform("mean")) * np.sqrt(40 / 38)

    def rejects(n_groups):
        """The cells are game 0 in phases 1 and 2, and game 1 in phases 1 and 2."""
        cells, order = np.full((n_groups, 4), np.nan), np.arange(n_groups) % 2
        cells[range(n_groups), order] = 0
        cells[range(n_groups), 3 - order] = 3 + rng.choice(noise, n_groups)
        side = np.array([-1.0, -1, 1, 1])
        return estimate(cells, side / 2, [side]).p < 0.05

    rates = [np.mean([rejects(n) for _ in range(2000)]) for n in (4, 6)]
    panel = pggirl.read_panel(frame, keep="game", verbose=False)
    found = pggirl.power(panel, 0.15, [4, 6], by="game")["power"]
    assert list(found) == pytest.approx(rates, abs=RESAMPLING_ERROR)


def test_a_treatment_of_whole_sessions_also_has_the_power_of_the_test_on_them(games):
    frame = games(48, session=lambda f: f["group"] // 4, arm=lambda f: f["session"] % 2)
    frame["contribution"] += frame["session"] // 2
    shares = frame.groupby(["arm", "session"])["contribution"].mean() / 20
    spread = np.sqrt(shares.groupby("arm").var().mean())
    panel = pggirl.read_panel(frame, keep="arm,session", verbose=False)
    found = pggirl.power(panel, spread, [4, 30, 64], by="arm")
    assert list(found["sessions"]) == [1, 8, 16]
    exact = [np.nan, *(TTestIndPower().power(1, n, 0.05) for n in (8, 16))]
    assert list(found["power_sessions"]) == pytest.approx(exact, abs=RESAMPLING_ERROR, nan_ok=True)
    too_few = panel.take(panel.units < 12)  # two sessions against one
    assert pggirl.power(too_few, spread, by="arm")["power_sessions"].isna().all()


def test_a_crossover_whose_orders_went_to_sessions_has_the_power_of_the_test_on_them(games):
    frame = pd.concat(games(48, phase=k, session=lambda f: f["group"] // 4) for k in (1, 2))
    frame["game"] = (frame["phase"] + frame["session"]) % 2
    frame["contribution"] += frame["game"] * (frame["session"] // 2)
    gaps = frame.groupby(["session", "game"])["contribution"].mean().unstack() @ [-1, 1] / 20
    spread = np.sqrt(gaps.groupby(gaps.index % 2).var().mean())
    panel = pggirl.read_panel(frame, keep="game,session", verbose=False)
    found = pggirl.power(panel, spread / 2, [12, 64], by="game")
    assert list(found["sessions"]) == [3, 16]
    # The two orders' changes from one phase to the next differ by twice the effect.
    exact = [np.nan, TTestIndPower().power(1, 8, 0.05)]
    assert list(found["power_sessions"]) == pytest.approx(exact, abs=RESAMPLING_ERROR, nan_ok=True)


def test_a_latin_square_needs_two_sessions_in_each_of_its_orders(games):
    frame = pd.concat(games(36, phase=k, session=lambda f: f["group"] // 3) for k in (1, 2, 3))
    frame["game"] = (frame["phase"] + frame["session"]) % 3
    panel = pggirl.read_panel(frame, keep="game,session", verbose=False)
    found = pggirl.power(panel, 0.1, [5, 15, 18], by="game").set_index("sessions")
    assert list(found["power"].isna()) == [True, False, False]
    assert found["power_sessions"].isna().to_dict() == {2: True, 5: True, 6: False}


@pytest.mark.parametrize("game", ["(phase + session) % 3", "(phase + session) % 2", "session % 2"])
def test_a_group_that_missed_a_game_is_no_further_order_or_arm(games, game):
    frame = pd.concat(games(36, phase=k, session=lambda f: f["group"] // 3) for k in (1, 2, 3))
    frame = frame.eval(f"game = {game}").query("group > 0 or phase < 3")
    panel = pggirl.read_panel(frame, keep="game,session", verbose=False)
    found = pggirl.power(panel, 0.1, [6, 18], by="game")
    assert list(found["sessions"]) == [2, 6]
    assert found["power"].notna().all() and found["power_sessions"].notna()[1]


def test_an_arm_needs_two_sessions_at_each_level_of_another_treatment(games):
    frame = games(32, session=lambda f: f["group"] // 4).eval("chat = session % 2")
    panel = pggirl.read_panel(frame.eval("info = session // 4"), keep="chat,info,session")
    found = pggirl.power(panel, 0.1, [8, 12, 16], by=["chat", "info"]).set_index("sessions")
    assert found["power_sessions"].isna().to_dict() == {2: True, 3: True, 4: False}


def test_group_numbers_that_restart_in_each_session_are_no_treatment(games, tmp_path, invoke):
    frame = games(24, session=lambda f: f["group"] // 4).eval("arm = session % 2")
    frame.eval("group = group % 4").to_csv(file := tmp_path / "pilot.csv", index=False)
    status, _, said = invoke("power", file, "--effect", 0.1, "--by", "arm", "--session", "session")
    assert (status, "noise" in said) == (0, False)
    frame["contribution"] += 6 * (frame["group"] % 2)
    frame.eval("session = group // 2").eval("group = group % 2").to_csv(file, index=False)
    assert "give --by group" in invoke("power", file, "--effect", 0.1, "--session", "session")[2]


def test_a_session_that_holds_two_orders_counts_once(games):
    frame = pd.concat(games(18, phase=k, session=lambda f: f["group"] // 2) for k in (1, 2, 3))
    frame["game"] = (frame["phase"] + frame["group"]) % 3
    panel = pggirl.read_panel(frame, keep="game,session", verbose=False)
    assert pggirl.power(panel, 0.1, [18], by="game")["sessions"].item() == 9


def test_a_pilot_of_all_six_orders_plans_a_latin_square_of_three(games):
    frame = pd.concat(games(36, phase=k) for k in (1, 2, 3))
    frame["game"] = (frame["phase"] * (1 + frame["group"] % 2) + frame["group"] // 2) % 3
    panel = pggirl.read_panel(frame, keep="game", verbose=False)
    assert list(pggirl.power(panel, 0.1, [5, 6], by="game")["power"].isna()) == [True, False]


def test_the_test_on_sessions_is_not_adjusted_for_a_third_arm_as_in_analyze(games):
    frame = games(48, session=lambda f: f["group"] // 4, arm=lambda f: f["session"] % 3)
    frame["contribution"] += 2 * (frame["session"] // 3)
    shares = frame.groupby(["arm", "session"])["contribution"].mean() / 20
    panel = pggirl.read_panel(frame, keep="arm,session", verbose=False)
    found = pggirl.power(panel, np.sqrt(shares.groupby("arm").var().mean()), [40], by="arm")
    exact = TTestIndPower().power(1, 10, 0.05)
    assert found["power_sessions"].item() == pytest.approx(exact, abs=RESAMPLING_ERROR)


def test_sessions_that_are_given_as_matching_groups_are_planned_for(games):
    frame = games(24, session=lambda f: f["group"] // 4, arm=lambda f: f["group"] // 12)
    options = {"session": "session", "keep": "arm", "verbose": False}
    shares = frame.groupby(["arm", "session"])["contribution"].mean() / 20
    exact = TTestIndPower().power(0.01 / np.sqrt(shares.groupby("arm").var().mean()), 40, 0.05)
    by_session = pggirl.read_panel(frame, matching_group="session", **options)
    found = pggirl.power(by_session, 0.01, [40], by="arm")["power"].item()
    assert found == pytest.approx(exact, abs=RESAMPLING_ERROR)


def test_an_arm_beside_its_treatment_is_no_noise_and_no_second_factor(games):
    frame = pd.concat(games(phase=k, arm=lambda f: f["group"] % 2) for k in (1, 2))
    panel = pggirl.read_panel(
        frame.eval("game = arm * (phase - 1)"), keep="game,arm", verbose=False
    )
    with warnings.catch_warnings(action="error"):
        alone, beside = (pggirl.power(panel, 0.1, by=by) for by in ("game", ["game", "arm"]))
    pd.testing.assert_frame_equal(alone, beside)
    with pytest.raises(pggirl.DataError, match="arm says the same as game × phase"):
        pggirl.power(panel, 0.1, by=["arm", "game"])


def test_the_arm_with_the_smaller_sessions_sets_their_number(games):
    frame = games(24, arm=lambda f: f["group"] // 12)
    frame["session"] = np.where(frame["arm"], frame["group"] // 2, frame["group"] // 6)
    panel = pggirl.read_panel(frame, keep="arm", verbose=False)
    assert list(pggirl.power(panel, 0.1, [8, 24], by="arm")["sessions"]) == [4, 12]


def test_a_common_baseline_is_no_arm(games):
    later = games(20, phase=2, game=lambda f: np.where(f["group"] % 2, "P", "N"))
    pilots = later, pd.concat([games(20, phase=1, game="N"), later])
    alone, after = (
        pggirl.power(pggirl.read_panel(each, keep="game", verbose=False), 0.05, by="game")
        for each in pilots
    )
    pd.testing.assert_frame_equal(alone, after)


def test_two_factors_within_groups_are_no_crossover(games):
    frame = games(man=lambda f: f["participant"] % 2, leads=lambda f: f["participant"] % 8 % 5 == 0)
    panel = pggirl.read_panel(frame, keep="man,leads", verbose=False)
    assert pggirl.power(panel, 0.5, [3], by=["man", "leads"])["power"].item() > 0.5


def test_the_levels_that_share_groups_are_planned_for(games):
    mixed = games(role=lambda f: np.where(f["participant"] % 2, "poor", "rich"))
    pilots = mixed, pd.concat([mixed, games(first_group=20, role="equal")])
    alone, among = (
        pggirl.power(pggirl.read_panel(each, keep="role", verbose=False), 0.02, by="role", level=p)
        for each, p in zip(pilots, [0.025, 0.05], strict=True)  # a third arm halves the level
    )
    pd.testing.assert_frame_equal(alone, among)


def test_a_pilots_treatment_is_never_noise_in_silence(games, tmp_path, invoke):
    frame = games(20, wing=lambda f: f["group"] // 10, variant=lambda f: f["group"] % 2)
    frame["contribution"] += 6 * frame["variant"]
    frame.to_csv(file := tmp_path / "pilot.csv", index=False)
    status, _, said = invoke("power", file, "--effect", 0.1)
    assert (status, "give --by variant" in said) == (2, True)
    for by, noise in [("variant", "by wing count"), ("none", "by wing, variant count")]:
        status, printed, said = invoke("power", file, "--effect", 0.1, "--by", by)
        assert (status, printed.split()[0], noise in said) == (0, "groups,power", True)
    with pytest.raises(pggirl.PggirlError, match="give --by variant"):
        pggirl.power(pggirl.read_panel(frame, keep="variant"), 0.1)


@pytest.mark.parametrize(("name", "levels"), [("mpcr", [0.3, 0.6]), ("endowment", [20, 40])])
def test_nor_is_a_treatment_that_is_a_parameter_of_the_game(games, name, levels):
    frame = games(20, **{name: lambda f: np.take(levels, f["group"] % 2)})
    frame["contribution"] += 6 * (frame["group"] % 2 == 0)
    with pytest.raises(pggirl.PggirlError, match=f"give --by {name}"):
        pggirl.power(pggirl.read_panel(frame), 0.1)


def test_the_command_says_what_it_averages_over_and_why_a_power_is_missing(games, tmp_path, invoke):
    arms = {"arm": lambda f: f["group"] % 2, "session": lambda f: f["group"] % 2}
    pd.concat(games(phase=k, **arms) for k in (1, 2)).to_csv(
        file := tmp_path / "p.csv", index=False
    )
    both, later = (
        invoke("power", file, "--effect", 0.1, "--by", "arm", *more)[2]
        for more in ([], ["--where", "phase=2"])
    )
    assert ("all levels of phase" in both, "all levels" in later) == (True, False)
    assert "needs two groups or sessions in each cell" in both


def test_a_third_arm_halves_the_level_as_holms_method_will():
    panel = pggirl.simulate(240, 6)
    means = pd.Series(panel.mean_own).groupby(panel.units).mean()
    spread = np.sqrt(means.groupby(means.index % 3).var().mean())
    found = pggirl.power(panel.assign(arm=panel.units[panel.owner] % 3), 0.15, [20], by="arm")
    exact = TTestIndPower().power(0.15 / spread, 20, 0.025)
    assert found["power"].item() == pytest.approx(exact, abs=RESAMPLING_ERROR)


@pytest.mark.parametrize("orders", [1, 2], ids=["ABA", "ABA and BAB"])
def test_a_switch_back_has_the_power_of_the_test_that_will_analyse_it(games, rng, orders):
    """With two orders, a group's level does not cancel. With one, a pair of three is tested."""
    n_groups, effect = 20, {1: 0.015, 2: 0.03}[orders]
    phase, order = np.arange(3), np.arange(400)[:, None] % orders
    treated = (phase + order) % 2
    means = rng.normal(0.5, 0.08, (400, 1)) + rng.normal(0, 0.02, (400, 3))
    means += 0.5 - means.mean(axis=0)
    frame = pd.concat(
        games(
            400, 1, phase=k, game=treated[:, k].repeat(4), contribution=20 * means[:, k].repeat(4)
        )
        for k in phase
    )

    def rejects():
        drawn = means[rng.integers(400, size=n_groups)] + effect * treated[:n_groups]
        if orders == 1:
            return stats.ttest_rel(drawn[:, 1], drawn[:, 0]).pvalue < 0.05 / 3
        parts = (drawn * (2 * treated[:n_groups] - 1)).sum(axis=1)
        return stats.ttest_ind(parts[::2], -parts[1::2], equal_var=False).pvalue < 0.05

    rate = np.mean([rejects() for _ in range(2000)])
    panel = pggirl.read_panel(frame, keep="game", verbose=False)
    found = pggirl.power(panel, effect, [n_groups], by="game")["power"].item()
    assert 0.2 < rate < 0.8
    assert found == pytest.approx(rate, abs=RESAMPLING_ERROR)


def test_a_common_baseline_is_not_planned_for_where_some_missed_a_game(games):
    routes = ["OAB", "OBA", "OAC", "OCA"]
    frame = pd.concat(
        games(10, first_group=10 * r, phase=k, game=game)
        for r, route in enumerate(routes)
        for k, game in enumerate(route)
    ).query("phase < 2 or group not in (0, 39)")
    whole, later = (
        pggirl.power(pggirl.read_panel(each, keep="game", verbose=False), 0.05, by="game")
        for each in (frame, frame.query("phase > 0"))
    )
    pd.testing.assert_frame_equal(whole, later)
