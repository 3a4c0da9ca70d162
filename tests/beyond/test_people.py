"""Plain names for people, and fits that know the arms."""

import json
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl import DataError, Panel, ResponseTypes
from pggirl.beyond.types.names import LITTLE, SLOPE
from pggirl.beyond.types.people import KINDS, low_and_high, mates_alike, name_people

EXACT = 1e-9
MOST_CALLED_CONDITIONAL = 0.15
SHUFFLING = 0.03  # about three standard errors of a share of 2,000 shuffles
CUT_NOISE = 0.05  # noise of 0.1 that is cut at a limit moves a mean by 0.04
THREE = ["free rider", "conditional cooperator", "full cooperator"]


def games(aim, n_groups=40, rounds=10, noise=0.1, spread=0.1, seed=0):
    """Groups of four in two arms. `aim` takes the arm, the share of the game and what was seen."""
    rng, group = np.random.default_rng(seed), np.arange(4 * n_groups) // 4
    quirk, others, rows = rng.normal(0, spread, len(group)), 0.5, []
    for t, passed in enumerate(np.linspace(0, 1, rounds)):
        own = rng.normal(aim(group % 2, passed, others) + quirk, noise)
        own = np.rint(20 * own.clip(0, 1)) / 20
        others = (np.bincount(group, own)[group] - own) / 3
        columns = {"participant": range(len(own)), "round": t + 1, "group": group}
        rows.append(pd.DataFrame(columns | {"arm": group % 2, "own": own, "others": others}))
    return Panel(pd.concat(rows).assign(all="one arm"))


def two_levels(arm, passed, seen):
    return 0.4 + 0.3 * arm - 0.15 * passed


def is_conditional(panel, by):
    names = name_people(ResponseTypes(by=by).fit(panel, warn=False), panel)["type_name"]
    return names == "conditional cooperator"


@pytest.fixture(scope="module")
def panel():
    three = pggirl.simulate(200, 10, types=THREE, seed=1)
    return three.assign(arm=three.group.astype(int) % 2)


@pytest.fixture(scope="module", params=[None, "arm"])
def model(panel, request):
    return ResponseTypes(by=request.param).fit(panel)


def test_the_simulators_kinds_are_named(panel, model):
    people, a_few = name_people(model, panel), 0.02
    assert (people["type_name"] != panel.first("true_type")).mean() < a_few
    assert [list(KINDS)[k] for k in people["type"]] == people["type_name"].tolist()
    assert people["type_probability"].between(1 / len(KINDS), 1).all()
    high = np.quantile(panel.others[panel.rounds < 10], 0.95)
    truth = np.select([panel.first("true_type") == name for name in THREE], [0, high, 1])
    assert np.abs(people["response_high"] - truth).mean() < CUT_NOISE


def test_responses_lie_on_one_slope_through_each_persons_own_means():
    followers = games(lambda arm, passed, seen: 0.25 + 0.5 * seen, spread=0.03)
    people = name_people(ResponseTypes(1, by="arm").fit(followers), followers)
    own, seen = followers.grid(followers.own)[:, 1:], followers.grid(followers.others)[:, :-1]
    ends, responses = np.quantile(seen, [0.05, 0.95]), people.filter(like="response").to_numpy()
    slope = np.ptp(responses[0]) / np.ptp(ends)
    lines = own.mean(axis=1)[:, None] + slope * (ends - seen.mean(axis=1)[:, None])
    assert slope > SLOPE
    assert responses == pytest.approx(lines, abs=EXACT)


def test_responses_follow_the_simulators_rules(panel, model):
    means = name_people(model, panel).groupby("type_name").mean().filter(like="response")
    assert set(means.index) == set(THREE)
    rules = np.array([[0, 0], low_and_high(panel), [1, 1]])
    cut_noise_and_sampling = 0.07
    assert means.loc[THREE].to_numpy() == pytest.approx(rules, abs=cut_noise_and_sampling)


@pytest.mark.parametrize(("share", "name"), [(0.0, THREE[0]), (1.0, THREE[2])])
@pytest.mark.parametrize("from_step", [0, 1])
def test_constant_players_are_named_by_what_they_did(share, name, from_step):
    followers = pggirl.simulate(40, 10, types=THREE[1])
    constant = (followers.owner == 0) & (followers.steps >= from_step)
    panel = followers.assign(own=np.where(constant, share, followers.own))
    people = name_people(ResponseTypes(1).fit(panel), panel)
    assert list(people.filter(like="response").iloc[0]) == [share, share]
    assert people["type_name"].tolist() == [name] + [THREE[1]] * 39
    assert people["type_probability"][0] == 1


@pytest.mark.parametrize(
    ("aim", "by"),
    [
        (two_levels, "arm"),
        (two_levels, "all"),
        (lambda arm, passed, seen: 0.25 + 0.6 * np.exp(-4 * passed), "all"),
        (lambda arm, passed, seen: 0.5 + (arm - 0.5) * 0.8 * passed, "arm"),
    ],
    ids=["levels", "levels of unnamed arms", "a curved trend", "a trend in each arm"],
)
def test_players_who_ignore_the_others_are_not_conditional(aim, by):
    blind = games(aim)
    naive = ResponseTypes().fit(blind, warn=False)
    seems = naive.predict_response(blind, 0.7) - naive.predict_response(blind, 0.3) > SLOPE * 0.4
    assert seems.mean() > MOST_CALLED_CONDITIONAL
    assert is_conditional(blind, by).mean() <= MOST_CALLED_CONDITIONAL


def test_lasting_differences_between_people_and_groups_are_no_response():
    def called_conditional(rng):
        level = rng.normal(0.45, 0.05, 24).repeat(4) + rng.normal(0, 0.15, 96)
        return is_conditional(games(lambda arm, passed, seen: level, 24, spread=0), "arm").mean()

    shares = list(map(called_conditional, np.random.default_rng(0).spawn(5)))
    assert np.mean(shares) <= MOST_CALLED_CONDITIONAL


def test_a_slope_that_is_noise_takes_nobodys_name():
    """Everybody keeps to one level, and in the first groups all have the same."""
    kinds = np.r_[np.arange(12) // 4, np.random.default_rng(0).integers(3, size=28)]
    steady = games(lambda arm, passed, seen: np.array([-0.1, 0.5, 1.1])[kinds], 10, spread=0)
    model = ResponseTypes(by="all").fit(steady, warn=False)
    people = name_people(model, steady)
    names = people["type_name"]
    assert model.groups_differ_
    assert list(names) == list(np.take(["free rider", "other", "full cooperator"], kinds))
    assert people[names == "free rider"].filter(like="response").mean().max() < LITTLE


@pytest.mark.parametrize("by", ["arm", "all"])
def test_followers_stay_conditional_when_arms_differ_in_level(by):
    followers = games(lambda arm, passed, seen: 0.1 + 0.25 * arm + 0.55 * seen, spread=0.03)
    assert is_conditional(followers, by).mean() >= 1 - MOST_CALLED_CONDITIONAL


def followers_of_whom_the_rich_give_less(seed):
    """Only the second arm has rich and poor."""
    rich = np.tile([0, 0, 0, 0, -1, -1, 1, 1], 16)
    panel = games(
        lambda arm, passed, seen: 0.33 - rich / 4 + 0.4 * seen - passed / 8, 32, seed=seed
    )
    return panel.assign(endowment=(40 + 20 * rich)[panel.owner])


def test_rich_and_poor_do_not_hide_the_response_in_another_arm():
    panels, misnamed = map(followers_of_whom_the_rich_give_less, range(3)), 0.2
    equals = pd.concat(is_conditional(each, "arm")[each.first("arm") == 0] for each in panels)
    assert equals.mean() > 1 - misnamed


def test_a_saved_fit_knows_the_rich_without_their_poor(tmp_path):
    panel = followers_of_whom_the_rich_give_less(0)
    model, rich = ResponseTypes(2, by="arm").fit(panel), panel.first("endowment") == 60
    pggirl.save_model(model, file := tmp_path / "types.json")
    alone = pggirl.load_model(file).predict_proba(panel.take(rich))
    assert alone == pytest.approx(model.posterior_[rich], abs=EXACT)


def test_a_true_difference_in_shares_stays_visible():
    group, seat = np.divmod(np.arange(240), 4)
    follows = seat <= 2 * (group % 2)  # one of four in an arm, and three in the other
    mixed = games(lambda arm, passed, seen: np.where(follows, seen, 0.2), 60, spread=0)
    shares, misnamed = is_conditional(mixed, "arm").groupby(group % 2).mean(), 0.1
    assert shares.tolist() == pytest.approx([0.25, 0.75], abs=misnamed)


def test_a_fit_with_arms_treats_each_person_alone_and_is_saved(tmp_path):
    blind = games(two_levels, 20)
    model = ResponseTypes(2, by="all").fit(blind)
    assert model.groups_differ_
    assert "backdrop" in set(model.estimates()["parameter"])
    assert model.share_intervals(blind)["low"].notna().all()
    assert len(model.simulate(2)) == 8
    pggirl.save_model(model, file := tmp_path / "types.json")
    alone = pggirl.load_model(file).predict_response(blind.take([5]))
    assert alone == pytest.approx(model.predict_response(blind)[5], abs=EXACT)
    for new in (blind.assign(all="another"), Panel(blind.to_frame().drop(columns="all"))):
        assert model.predict_proba(new) == pytest.approx(model.posterior_, abs=EXACT)
    record = json.loads(file.read_text("utf-8"))
    del record["fitted"]["_usual"]["$table"]["usual"]
    file.write_text(json.dumps(record))
    with pytest.raises(DataError, match="usual"):
        pggirl.load_model(file)


def test_arms_may_be_missing_and_people_may_have_one_round():
    rows = games(two_levels, 10).to_frame().query("participant != '0' or round == 1")
    ragged = Panel(rows.assign(arm=rows["arm"].map({0: "low"})))
    people = name_people(ResponseTypes(1, by="arm").fit(ragged, warn=False), ragged)
    assert len(people.dropna()) == len(ragged)
    with pytest.raises(DataError, match="two rounds in a row"):
        ResponseTypes(by="group").fit(pggirl.simulate(8, 1))
    with pytest.raises(DataError, match="no column 'treatment'"):
        ResponseTypes(by="treatment").fit(ragged)


def test_mates_alike_matches_every_permutation():
    labels, pairs = list("aaabbc"), [*combinations(range(3), 2), *combinations(range(3, 6), 2)]
    shares = np.array([np.mean([x[i] == x[j] for i, j in pairs]) for x in permutations(labels)])
    found = mates_alike(labels, pggirl.simulate(6, 2, group_size=3), 0)
    assert found.mates == pytest.approx(4 / 6, abs=EXACT)
    expected = [shares.mean(), (shares >= shares[0]).mean()]
    assert [found.chance, found.p] == pytest.approx(expected, abs=SHUFFLING)


def test_a_difference_between_arms_is_not_put_down_to_mates():
    panel = games(two_levels, rounds=2)
    labels = np.random.default_rng(0).random(len(panel)) < 0.1 + 0.8 * panel.first("arm")
    assert mates_alike(labels, panel, 0).p < 0.05 < mates_alike(labels, panel, 0, "arm").p


def test_mates_are_the_group_if_it_stays_and_else_the_matching_group():
    rows = pggirl.simulate(16, 2).to_frame()
    person = rows["participant"].astype(int) - 1
    rows["matching_group"], labels = person // 8, np.arange(16) // 4
    assert mates_alike(labels, Panel(rows), 0).mates == 1
    rows["group"] = np.where(rows["round"] == 1, person // 4, person // 8 * 2 + person % 2)
    assert mates_alike(labels, Panel(rows), 0).mates == pytest.approx(3 / 7, abs=EXACT)


def test_a_game_that_is_pasted_twice_is_no_more_evidence():
    once, labels = pggirl.simulate(40, 2), np.random.default_rng(0).integers(3, size=40)
    twice = Panel(pd.concat(once.to_frame().assign(phase=phase) for phase in (1, 2)))
    assert mates_alike(labels.repeat(2), twice, 0) == mates_alike(labels, once, 0)


def test_mates_alike_says_when_it_cannot_tell():
    two_groups, labels = pggirl.simulate(8, 2), [0, 0, 0, 1, 1, 1, 1, 0]
    assert mates_alike([0] * 8, two_groups, 0) is None
    assert mates_alike(labels, two_groups, 0, by="group") is None
    assert mates_alike(labels, Panel.from_arrays(np.zeros((8, 2)), np.zeros((8, 2))), 0) is None


def test_names_that_one_rule_makes_go_with_the_groups():
    herd = games(lambda arm, passed, seen: np.where(seen > 0.5, 0.9, 0.1) if passed else 0.5)
    names = name_people(ResponseTypes(by="all").fit(herd, warn=False), herd)["type"]
    found = mates_alike(names, herd, 0)
    assert found.mates > found.chance
    assert found.p < 0.05


def test_an_arm_that_ignores_the_others_does_not_borrow_the_response_of_one_that_follows():
    panel = games(lambda arm, passed, seen: np.where(arm, 0.5, seen), spread=0)
    names = name_people(ResponseTypes(1, by="arm").fit(panel, warn=False), panel)["type_name"]
    conditional = (names == "conditional cooperator").groupby(panel.first("arm")).mean()
    assert list(conditional) == [1, 0]
    few_units = panel.assign(matching_group=panel.column("arm"))
    assert name_people(ResponseTypes(1, by="arm").fit(few_units, warn=False), few_units)[
        "type_name"
    ].equals(names)


def test_nor_does_it_where_both_arms_take_the_same_path():
    def aim(arm, passed, seen):
        return np.where(arm, 0.5 - 0.3 * passed, 0.03 + 0.8 * seen)

    panels = [games(aim, 24, seed=seed) for seed in range(40)]  # an arm is named all or nothing
    shares = [is_conditional(each, "arm").groupby(each.first("arm")).mean() for each in panels]
    followers, blind = np.mean(shares, axis=0)
    assert blind <= MOST_CALLED_CONDITIONAL < 0.5 < followers


def test_how_real_people_are_split_does_not_take_away_their_response(load):
    everybody = load("gaechter2017")
    partners = everybody.take(everybody.first("experiment") == "partners")
    in_arm, a_few_people = partners.first("frame") == "maintenance", 0.1
    arm, among = partners.take(in_arm), is_conditional(partners, "frame")[in_arm].mean()
    assert is_conditional(arm, "frame").mean() == pytest.approx(among, abs=a_few_people)
    by_table = is_conditional(arm, "strategy_type").groupby(arm.first("strategy_type")).mean()
    assert by_table.min() > MOST_CALLED_CONDITIONAL


def played(own):
    """Fixed groups of four, in one arm."""
    others = (own.reshape(-1, 4, own.shape[1]).sum(axis=1).repeat(4, axis=0) - own) / 3
    return Panel.from_arrays(own.round(2), others).assign(all="one arm")


def converging(rng, habit, n_groups):
    """Ten rounds of people who mix their own last choice with the others'."""
    own = [rng.random((n_groups, 4))]
    for _ in range(9):
        others = (own[-1].sum(axis=1, keepdims=True) - own[-1]) / 3
        own.append(rng.normal(habit * own[-1] + (1 - habit) * others, 0.1).clip(0, 1))
    return np.dstack(own).reshape(-1, 10)


def test_followers_with_a_habit_are_conditional_although_they_converge():
    panels = [played(converging(rng, 0.6, 24)) for rng in np.random.default_rng(0).spawn(5)]
    assert min(is_conditional(each, "all").mean() for each in panels) >= 1 - MOST_CALLED_CONDITIONAL


def test_habit_does_not_hide_an_arms_response_beside_keener_followers():
    def share(rng):
        own = np.vstack([converging(rng, habit, 12) for habit in (0.1, 0.6)])
        panel = played(own).assign(arm=np.repeat([0, 1], 480), group=np.arange(960) // 40)
        return is_conditional(panel, "arm")[48:].mean()

    most = 2 / 3  # an arm is named all or nothing
    assert np.mean(list(map(share, np.random.default_rng(0).spawn(12)))) >= most


def test_a_first_choice_that_is_never_repeated_does_not_name_a_person_of_habit(rng):
    own = rng.choice([0, 0.5, 1], (80, 1)).repeat(20, axis=1)
    own[:3] = [[0] + [0.5] * 19, [1] + [0] * 19, [0] + [1] * 19]
    steady = played(own)
    names = name_people(ResponseTypes(1, by="all").fit(steady, warn=False), steady)["type_name"]
    assert list(names[:3]) == ["other", "free rider", "full cooperator"]


def test_in_a_continuum_of_levels_people_are_named_by_their_own(rng):
    own = rng.normal(rng.random((96, 1)), 0.05, (96, 10)).clip(0, 1).round(2)
    spread_out = played(own)
    names = name_people(ResponseTypes(by="all").fit(spread_out, warn=False), spread_out)
    assert list(names["type_name"] == "free rider") == list(own[:, 1:].mean(axis=1) < LITTLE)


def test_in_a_short_game_one_generous_start_leaves_a_free_rider(rng):
    own = rng.normal(0.5, 0.1, (40, 5)).clip(0, 1)
    own[::4] = [1, 0, 0, 0, 0]
    names = name_people(ResponseTypes(by="all").fit(played(own), warn=False), played(own))
    assert set(names["type_name"][::4]) == {"free rider"}


@pytest.mark.parametrize("n_groups", [5, 7, 10])
def test_rounding_error_is_no_response(n_groups):
    alike = played(np.tile([1.0] * 8 + [0.0] * 2, (4 * n_groups, 1)))
    assert not is_conditional(alike, "all").any()


@pytest.mark.parametrize("levels", [(0.1, 0.1), (0.5, 0.15)])
def test_no_threshold_parts_two_arms_of_the_same_followers(levels):
    def gap(seed):
        def aim(arm, passed, seen):
            return 0.7 * np.take(levels, arm) + 0.3 * seen

        panel = games(aim, 16, spread=0, seed=seed)
        return np.ptp(is_conditional(panel, "arm").groupby(panel.first("arm")).mean())

    assert max(map(gap, range(10))) < 0.5
