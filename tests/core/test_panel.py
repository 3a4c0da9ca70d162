import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pggirl
from pggirl import DataError, Panel
from pggirl.core.panel_checks import natural_rank


def table(**changes):
    base = {
        "participant": ["p10", "p10", "p2", "p2", "p2"],
        "round": [0, 1, 0, 1, 2],
        "own": [0.1, 0.2, 0.3, 0.4, 0.5],
        "others": [0.5, 0.4, 0.3, 0.2, 0.1],
    }
    return pd.DataFrame(base | changes)


@settings(derandomize=True)
@given(st.lists(st.text("ab /-0129٣", max_size=6), min_size=1, unique=True))
def test_runs_of_digits_rank_as_numbers(labels):
    def in_parts(label):
        parts = re.split(r"(\d+)", label)
        return [int(part) if place % 2 else part for place, part in enumerate(parts)], label

    order = natural_rank(pd.Series(labels)).argsort()
    assert [labels[place] for place in order] == sorted(labels, key=in_parts)


def test_order_is_natural_whatever_the_input():
    panel = Panel(table().sample(frac=1, random_state=1))
    assert list(panel.participants) == ["p2", "p10"]
    assert list(panel.lengths) == [3, 2]
    assert list(panel.own) == [0.3, 0.4, 0.5, 0.1, 0.2]
    assert list(panel.keys["participant"]) == ["p2"] * 3 + ["p10"] * 2


def test_cannot_be_changed():
    source = table()
    panel = Panel(source)
    source.loc[:, "own"] = 0.0
    copy = panel.to_frame()
    copy.loc[:, "own"] = 0.0
    with pytest.raises(ValueError, match="read-only"):
        panel.own[0] = 1
    with pytest.raises(AttributeError):
        panel.own = None
    assert panel.own.min() == 0.1


def test_take_and_pickle_keep_every_field():
    panel = Panel(table(group="g", endowment=20, mpcr=0.4, group_size=2, age=[30, 30, 40, 40, 40]))
    part = pickle.loads(pickle.dumps(panel.take([1])))
    assert list(part.participants) == ["p10"]
    assert list(part.kept["age"]) == [30, 30]
    assert (part.endowment[0], part.mpcr[0], part.group_size[0]) == (20, 0.4, 2)
    assert list(part.matching_group) == [panel.matching_group[1]]


def test_people_linked_through_changing_groups_form_one_matching_group():
    frame = pd.DataFrame({"participant": np.repeat(list("abcdef"), 2), "round": [1, 2] * 6})
    groups = [1, 1, 1, 2, 2, 1, 2, 2, 3, 3, 3, 3]
    assert list(Panel(frame.assign(own=0, others=0, group=groups)).units) == [0, 0, 0, 0, 1, 1]


def test_phases_are_separate_series_of_one_person():
    panel = Panel(table(participant="a", phase=["x", "x", "y", "y", "y"]))
    assert list(panel.lengths) == [2, 3]
    assert list(panel.units) == [0, 0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"own": [0.1, np.nan, 0.3, 0.4, 0.5]}, "p10, round 1: own is missing"),
        ({"own": [0.1, 20, 0.3, 0.4, 0.5]}, "outside 0 to 1"),
        ({"others": [0.1, np.inf, 0.3, 0.4, 0.5]}, "not a finite number"),
        ({"round": [0, 0, 0, 1, 2]}, "occurs twice"),
        ({"game_start": 1, "game_end": 2}, "does not lie between"),
        ({"game_end": 2}, "does not lie between"),
        ({"round": [0, 0.5, 0, 1, 2]}, "not a whole number"),
        ({"participant": ["a", None, "b", "b", "b"]}, "participant is missing"),
        ({"matching_group": [1, 2, 3, 3, 3]}, "matching group changes"),
    ],
)
def test_bad_rows_are_named(changes, message):
    with pytest.raises(DataError, match=message):
        Panel(table(**changes))


@pytest.mark.parametrize(("own", "others"), [([], []), ([[1, 0]], [[1]]), ([1, 0], [1, 0])])
def test_from_arrays_refuses_bad_shapes(own, others):
    with pytest.raises(DataError):
        Panel.from_arrays(own, others)


@pytest.mark.parametrize("kind", [pd.Series, np.array, list])
def test_values_per_series_and_per_row_are_not_taken_for_each_other(kind):
    panel = pggirl.simulate(8, 3)
    with pytest.raises(DataError, match="Give level for each row"):
        panel.assign(level=kind(panel.mean_own))
    with pytest.raises(DataError, match="one entry per series"):
        panel.take(kind(panel.rounds > 1))
    assigned = panel.assign(level=np.array(kind(panel.mean_own))[panel.owner])
    assert list(assigned.first("level")) == list(panel.mean_own)


def two_pairs(**columns):
    """All give everything. The first pair has 10 and 30 tokens, and the second 20 and 40."""
    frame = pd.DataFrame({"participant": range(4), "endowment": [10, 30, 20, 40]})
    return Panel(frame.assign(round=1, own=1, others=1, **columns))


def test_groups_may_be_numbered_anew_in_each_matching_group():
    panel = two_pairs(group=1, matching_group=[1, 1, 2, 2])
    assert list(panel.column("others_tokens")) == [30, 10, 40, 20]


def test_assigned_shares_of_the_others_reach_the_payoffs():
    halved = two_pairs(group=[1, 1, 2, 2], mpcr=0.5, group_size=2).assign(others=0.5)
    for panel in (halved, Panel(halved.to_frame())):
        assert pggirl.round_payoffs(panel) * panel.endowment == pytest.approx([12.5, 17.5, 20, 25])


def test_assigning_the_same_shares_keeps_the_tokens():
    panel = two_pairs(group=1, others_tokens=7)
    assert panel.assign(others=panel.others).to_frame().equals(panel.to_frame())


def test_someone_taken_without_their_partner_keeps_the_payoff_in_another_unit():
    poor = two_pairs(group=[1, 1, 2, 2], mpcr=0.5, group_size=2)[[0]]
    assert pggirl.round_payoffs(poor.assign(endowment=100)) == pytest.approx([2])


@pytest.mark.parametrize("rate", [0.03, 1 / 3, 23456.78])
def test_an_exchange_rate_is_one_unit_in_spite_of_rounding(rate):
    three = two_pairs(group=[1, 1, 2, 2], mpcr=0.5, group_size=2)[[0, 1, 2]]
    in_money = three.assign(endowment=three.endowment * rate)
    assert pggirl.round_payoffs(in_money) == pytest.approx([2, 2 / 3, 1.5])


def test_assigned_endowments_reach_the_payoffs():
    equal = pggirl.simulate(8, 3)
    tokens = np.where(equal.owner % 4 < 2, 10, 30)
    expected = pggirl.round_payoffs(Panel(equal.to_frame().assign(endowment=tokens)))
    unequal = equal.assign(endowment=tokens)
    for panel in (unequal, unequal.assign(endowment=2 * tokens)):
        assert pggirl.round_payoffs(panel) == pytest.approx(expected)
    some = unequal[[5, 2]]
    assert some.assign(endowment=some.endowment).to_frame().equals(some.to_frame())
    assert list(some.assign(endowment=40).participants) == list(some.participants)


def test_a_position_that_is_drawn_twice_is_refused_and_not_dropped(simulated):
    with pytest.raises(DataError, match="distinct positions"):
        simulated.take([3, 1, 3])


def test_games_that_are_split_into_phases_get_their_own_rounds():
    panel = Panel(pggirl.simulate(16, 10).to_frame().iloc[:-1])
    halves = panel.assign(phase=np.where(panel.rounds > 5, "b", "a"))
    assert set(halves.horizons) == {5}
    assert list(np.flatnonzero(~halves.complete)) == [31]


def test_games_that_only_get_a_name_keep_their_rounds():
    panel = Panel.from_arrays([[1, 0, 0], [1, 0]], [[0, 0, 0], [0, 0]])
    assert list(panel.assign(phase="a").horizons) == [3, 2]


@pytest.mark.parametrize("phases", [[], ["phase"]])
@pytest.mark.parametrize("kind", [str, int])
def test_a_series_with_ids_is_matched_by_them(phases, kind):
    frame = pd.DataFrame({"participant": np.repeat(range(12), 2), "phase": [1, 2] * 12, "round": 1})
    panel = Panel(frame := frame.assign(own=frame.index / 24, others=0))
    means = frame.astype({"participant": kind}).groupby(["participant", *phases])["own"].max()[::-1]
    generous = panel.take(means > 0.77).participants
    assert list(generous) == ["9"] * (2 - len(phases)) + ["10", "10", "11", "11"]
    assert list(panel[means > 0.77].participants) == list(generous)
    assert list(panel.per_series(means)[1::2]) == list(panel.own[1::2])
    with pytest.raises(DataError, match="Index the Series"):
        panel.per_series(means[1:])


def test_a_series_whose_rows_are_not_the_panels_is_refused(simulated):
    means = pd.Series(simulated.mean_own)
    with pytest.raises(DataError, match="was reordered"):
        simulated.per_series(means.sort_values())
    assert list(simulated[[7, 2, 5]].per_series(means[[7, 2, 5]])) == list(means[[7, 2, 5]])
    by_person = simulated.to_frame().set_index(["participant", "round"])["own"]
    for foreign in (by_person, pd.Series(simulated.own).rename(lambda row: row + 1)):
        with pytest.raises(DataError, match="for each row"):
            simulated.assign(mine=foreign)


def test_a_series_may_have_the_users_own_keys():
    keys = pd.DataFrame({"session": np.repeat([2, 10], 2), "subject": [1.0, 2.0] * 2})
    frame = pd.DataFrame({"participant": ["2/1", "2/2", "10/1", "10/2"], "round": 1})
    panel = Panel(frame.assign(own=0, others=0), keys.astype(int).astype(str))
    arms = keys.assign(arm=list("abcd")).set_index(["session", "subject"])["arm"]
    assert list(panel.per_series(arms[::-1])) == list("abcd")
    with pytest.raises(DataError, match="Index the Series"):  # which has pooled the sessions
        panel.per_series(arms.groupby("subject").first())
