"""Designs that experimenters run, from the export to the first screen."""

import re
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pggirl
from pggirl.core import PggirlWarning
from pggirl.data.reading.reader import read
from pggirl.data.writers import write_panel
from pggirl.lab import analysis
from pggirl.lab.request import Request
from pggirl.lab.settings import AnalysisSettings

ALL, BY_LENGTH = analysis._SECTIONS, analysis._SECTIONS_BY_LENGTH
ROUNDING = 1e-9


@pytest.fixture(autouse=True)
def effects_only(monkeypatch):
    monkeypatch.setattr(analysis, "_SECTIONS", analysis._SECTIONS[:3])
    monkeypatch.setattr(analysis, "_SECTIONS_BY_LENGTH", [])


@pytest.fixture
def with_recorded(monkeypatch):
    monkeypatch.setattr(analysis, "_SECTIONS", [each for each in ALL if each[0] != "Types"])


def effect(result, factor, measure="Mean contribution"):
    return result.tables["effects"].set_index(["measure", "factor"]).loc[measure, factor]


def by_group(frame, column="contribution"):
    return frame.groupby("group")[column].mean()


def welch(a, b, column="contribution"):
    a, b = by_group(a, column), by_group(b, column)
    return pytest.approx([b.mean() - a.mean(), stats.ttest_ind(a, b, equal_var=False).pvalue])


def in_tokens(row):
    return [row["difference_tokens"], row["p_tokens"]]


@pytest.mark.parametrize("by", ["frame,size", ["frame", "size"]])
def test_a_two_by_two_weighs_its_cells_equally(games, by):
    cells = [
        games(groups, first_group=20 * k, shift=shift, frame=frame, size=size)
        for k, (groups, shift, frame, size) in enumerate(
            [(4, 0, "gain", 1), (12, 4, "gain", 2), (9, 1, "loss", 1), (5, 8, "loss", 2)]
        )
    ]
    result = pggirl.analyze(pd.concat(cells), by=by, reference="loss")
    a, b, c, d = (each["contribution"].mean() for each in cells)
    found = [
        effect(result, name)["difference_tokens"] for name in ("frame", "size", "frame × size")
    ]
    assert found == pytest.approx([(a + b - c - d) / 2, (b + d - a - c) / 2, b - a - d + c])
    assert effect(result, "frame")["level"] == "gain"
    assert (result.tables["contrasts"]["measure"] == "Mean contribution").sum() == 6
    first = result.tables["regression"].iloc[0]
    assert [first["estimate"], first["p"]] == pytest.approx(in_tokens(effect(result, "frame")))


def test_a_factor_within_groups_is_free_of_the_groups_levels(games):
    """Men give two more than their mates, but sit mostly in groups that give little."""
    frame = games()
    men = frame["participant"] % 4 < np.where(frame["group"] < 6, 3, 1)
    level = np.where(frame["group"] < 6, 2, 12) + frame["round"] % 2
    result = pggirl.analyze(frame.assign(contribution=level + 2 * men, man=men), by="man")
    assert effect(result, "man")["difference_tokens"] == pytest.approx(2)
    assert "We compare man within matching groups" in repr(result)


def test_a_crossover_parts_the_game_from_the_order(games):
    first = games()
    punished = first["group"] < 9
    parts = [
        first.assign(part=part, game=np.where(on, "punish", "base")).eval(
            f"contribution = contribution + 3 * (game == 'punish') - {2 * part}"
        )
        for part, on in [(1, punished), (2, ~punished)]
    ]
    result = pggirl.analyze(pd.concat(parts), by="game", phase="part")
    found = [effect(result, name)["difference_tokens"] for name in ("game", "part")]
    assert found == pytest.approx([3, -2])


def test_after_a_baseline_the_interaction_leads(games):
    frame = games(arm=lambda f: f["group"] % 2)
    later = frame.eval("contribution = contribution + 3 * arm + (group % 3 == 0)")
    result = pggirl.analyze(pd.concat([frame.assign(phase=1), later.assign(phase=2)]), by="arm")
    assert result.answers[2].startswith(
        "Effects: The effect of arm = 1 on giving is 3.00 tokens higher with phase = 2"
    )


def test_where_a_cell_is_empty_pairs_stand_in_for_the_effect(games):
    plain, loss = games(frame="gain", size=1), games(first_group=20, frame="loss", size=1)
    large = games(first_group=40, frame="gain", size=2)
    result = pggirl.analyze(pd.concat([plain, loss, large]), by="frame,size")
    assert "effects" not in result.tables
    assert in_tokens(result.tables["contrasts"].iloc[1]) == welch(plain, loss)
    assert "With frame = loss, size = 1, people give" in result.answers[2]


@pytest.mark.parametrize("control", ["base", "control"])
def test_after_a_baseline_the_effect_is_the_same_whatever_the_control_is_called(games, control):
    arms = games(6, phase=2, game=control), games(6, first_group=6, phase=2, game="punish")
    result = pggirl.analyze(pd.concat([games(phase=1, game="base"), *arms]), by="game")
    row = effect(result, "game")
    assert (in_tokens(row), row["p_holm"]) == (welch(*arms), row["p"])
    constant = result.tables["regression"].iloc[1]
    assert (constant["term"], constant["observations"]) == (
        f"Mean with game = {control}, phase = 2",
        12,
    )
    assert constant["estimate"] == pytest.approx(arms[0]["contribution"].mean())


@pytest.mark.parametrize("by", ["arm", "arm,chat"])
def test_arms_with_a_game_of_their_own_are_compared_by_their_changes(games, by):
    factors = {"arm": lambda f: f["group"] // 6, "chat": lambda f: f["group"] % 2}
    before, after = games(game="base", **factors), games(**factors)
    after["game"] = after[by.split(",")].astype(str).sum(axis=1).radd("game ")
    result = pggirl.analyze(pd.concat([before, after]), by=by, phase="game")
    changes = (after["contribution"] - before["contribution"]).groupby(after["arm"]).mean()
    found = effect(result, "arm × game")["difference_tokens"]
    assert found == pytest.approx(changes[1] - changes[0])
    if by == "arm":
        changed = after.assign(contribution=after["contribution"] - before["contribution"])
        arms = changed.query("arm == 0"), changed.query("arm == 1")
        assert in_tokens(effect(result, "arm × game")) == welch(*arms)
        with pytest.raises(pggirl.ParameterError, match="Give that arm's level of arm"):
            pggirl.analyze(pd.concat([before, after]), by=by, phase="game", reference="game 1")


def test_the_arms_gap_in_a_baseline_is_no_main_effect(games):
    before = games(phase=1, arm=lambda f: f["group"] // 6)
    result = pggirl.analyze(pd.concat([before, before.query("arm == 1").assign(phase=2)]), by="arm")
    assert "effects" not in result.tables
    assert "With arm = 1, phase = 1, people give" in result.answers[2]


def test_phases_stay_apart_if_people_move_from_one_treatment_to_the_other(games):
    parts = [games(phase=k, game=lambda f, k=k: 1 * (k + f["group"] % 2 > 2)) for k in (1, 2, 3)]
    means = pggirl.analyze(pd.concat(parts), by="game").tables["means"]
    assert {name[-1] for name in means["treatment"]} == {"1", "2", "3"}
    assert not means["treatment"].str.contains("the arm's own").any()


@pytest.mark.parametrize("by", ["game,order", "order,game"])
@pytest.mark.parametrize("phases", [(1, 2), (0, 1, 2)])
def test_naming_a_crossovers_order_changes_no_effect(games, by, phases):
    frame = pd.concat(games(phase=k, order=lambda f: f["group"] % 2) for k in phases)
    frame = frame.eval("game = (1 + (phase + order) % 2) * (phase > 0)")
    named, plain = (pggirl.analyze(frame, by=each) for each in (by, "game"))
    pd.testing.assert_frame_equal(named.tables["effects"], plain.tables["effects"])
    assert "game × phase cannot be told from that of order" in named.answers[0]


@pytest.mark.parametrize("short_groups", [2, 12])
def test_arms_of_different_length_are_compared_whole_and_on_common_rounds(games, short_groups):
    long, short = games(3, 9, arm="long"), games(short_groups, 4, 20, arm="short")
    result = pggirl.analyze(pd.concat([long, short]), by="arm")
    common = effect(result, "arm", "Mean contribution, first 4 rounds")
    for row, rounds in [(effect(result, "arm"), long), (common, long.query("round <= 4"))]:
        gap = short["contribution"].mean() - rounds["contribution"].mean()
        assert row["difference_tokens"] == pytest.approx(gap)
    assert "attrition" not in result.tables
    assert "for 9 rounds where arm = long, and for 4 rounds where arm = short" in repr(result)


def test_a_game_of_one_round_is_an_arm_like_any_other(games):
    once, often = games(rounds=1, arm="once"), games(first_group=20, arm="repeated")
    assert in_tokens(effect(pggirl.analyze(pd.concat([once, often]), by="arm"), "arm")) == welch(
        once, often
    )


def test_groups_that_quit_count_and_leave_no_claim_that_they_could_explain(games):
    a, b = games(20, 8, arm="A"), games(20, 8, 20, shift=2, arm="B")
    left = (b["group"] < 32) & (b["round"] > 3)
    result = pggirl.analyze(pd.concat([a, b[~left]]), by="arm")
    row = effect(result, "arm")
    ends = [b["contribution"].mask(left, end).mean() - a["contribution"].mean() for end in (0, 20)]
    assert [row["range_low_tokens"], row["range_high_tokens"]] == pytest.approx(ends)
    assert (row["groups"], row["p"] < 0.05, row["shown"]) == (40, True, "not with drop-outs")
    assert "drop-outs could explain it" in repr(result)
    assert list(result.tables["attrition"]["left_early"]) == [0, 48]


def test_those_who_gave_nothing_and_left_are_not_taken_to_give_less(games):
    frame = games(arm=lambda f: f["group"] % 2)
    frame.loc[frame["participant"] % 4 == 0, "contribution"] = 0
    whole = pggirl.analyze(frame, by="arm")
    left = pggirl.analyze(frame.query("participant % 4 > 0 or arm == 0 or round < 3"), by="arm")
    assert in_tokens(effect(left, "arm")) == pytest.approx(in_tokens(effect(whole, "arm")))
    assert left.participants["mean_own"].min() == 0


@pytest.mark.parametrize("staying", ["participant % 4 > 0", "group % 4 > 0"])
@pytest.mark.parametrize(("first", "second"), [("1", "2"), ("pre", "post")])
def test_people_who_leave_between_phases_count_as_missing(games, staying, first, second):
    before, after = games(phase=first), games(phase=second)
    result = pggirl.analyze(pd.concat([before, after.query(staying)]), reference=first)
    table = result.tables["attrition"][["people", "left_early", "missed_phase", "missing"]]
    assert table.to_numpy().tolist() == [[48, 0, 0, 0], [48, 0, 12, 0.25]]
    ends = [after["contribution"].where(after.eval(staying), end).mean() for end in (0, 20)]
    row = effect(result, "phase")[["range_low_tokens", "range_high_tokens"]]
    assert list(row + before["contribution"].mean()) == pytest.approx(ends)
    assert "estimate for each" not in repr(result)


def test_low_groups_that_skip_a_phase_make_no_effect(games):
    first = games(40, phase=1, arm=lambda f: f["group"] % 2)
    first["contribution"] += np.where(first["group"] % 8 < 6, -4, 6)
    second = first.assign(phase=2).query("arm == 0 or group % 8 >= 6")
    row = effect(pggirl.analyze(pd.concat([first, second]), by="arm"), "arm")
    assert (row["p"] < 0.05, row["shown"]) == (True, "not with drop-outs")


def test_a_phase_that_is_not_in_ones_design_is_not_missed(games):
    """After a common start, each arm goes on to its own game. Some groups have only one sex."""
    start = games(phase="start", man=lambda f: f["participant"] % 8 == 0)
    then = start.assign(phase=np.where(start["group"] < 6, "punish", "reward"))
    assert "attrition" not in pggirl.analyze(pd.concat([start, then]), by="man").tables


@pytest.fixture
def after_a_baseline(games):
    """Six sessions of four groups play N, and then three of them P. Rounds run on."""
    frame = games(24, 8, session=lambda f: f["group"] // 4).eval("part = 1 + (round > 4)")
    frame["contribution"] += np.array([0, 0, 5, 1, 8, 8])[frame["session"]]
    return frame.assign(game=np.where((frame["part"] == 2) & (frame["session"] > 2), "P", "N"))


def test_after_a_baseline_a_treatment_of_sessions_is_tested_on_them(after_a_baseline):
    pairs = pggirl.analyze(after_a_baseline, phase="part", by="game").tables["contrasts"]
    means = after_a_baseline.query("part == 2").groupby("session")["contribution"].mean()
    on_sessions = stats.ttest_ind(means[:3], means[3:], equal_var=False).pvalue
    assert list(pairs["p_sessions"][:3]) == pytest.approx(
        [np.nan, np.nan, on_sessions], nan_ok=True
    )


def test_games_that_were_deselected_were_not_missed(after_a_baseline):
    result = pggirl.analyze(after_a_baseline, phase="part", where="game=N")
    assert "attrition" not in result.tables


@pytest.mark.parametrize("rounds_of_p", ["game == 'P'", "3 < round < 6"])
def test_a_phase_during_which_another_was_played_is_refused(after_a_baseline, rounds_of_p):
    frame = after_a_baseline.assign(game=np.where(after_a_baseline.eval(rounds_of_p), "P", "N"))
    with pytest.raises(pggirl.DataError, match="phase N from round 1 to 8, but P begins"):
        pggirl.analyze(frame, phase="game")


def test_somebody_who_left_after_a_long_first_part_played_only_one_game(games):
    short = games(6, 8, arm="short").eval("part = 1 + (round > 4)")
    long = games(6, 16, 6, arm="long").eval("part = 1 + (round > 8)")
    frame = pd.concat([short, long]).query("participant != 30 or part == 1")
    table = pggirl.analyze(frame, by="arm", phase="part").tables["attrition"]
    assert list(table["missed_phase"]) == [0, 1, 0, 0]


def test_whoever_left_before_the_chosen_rounds_has_missed_them(games):
    frame = pd.concat([games(phase=1), games(phase=2).query("participant % 4 > 0 or round == 1")])
    assert list(pggirl.analyze(frame, rounds="2:6").tables["attrition"]["missing"]) == [0, 0.25]


def test_a_trend_is_no_effect_of_the_game_that_more_groups_played_last(games):
    frame = games(24, 12).eval("part = (round - 1) // 4")
    is_p = (frame["part"] == 1) == (frame["group"] < 18)
    frame["game"] = np.select([frame["part"] == 0, is_p], ["Base", "P"], "R")
    result = pggirl.analyze(frame, phase="game")
    crossover = pggirl.analyze(frame.query("part > 0"), phase="part", by="game")
    assert in_tokens(effect(result, "game")) == pytest.approx(in_tokens(effect(crossover, "game")))
    assert effect(result, "game")["shown"] == "no"


def test_every_outcome_that_runs_on_is_also_compared_over_the_shorter_game(games):
    frame = pd.concat([games(6, 8, arm="long"), games(6, 4, 6, arm="short")], ignore_index=True)
    frame = frame.eval("guess = 12 - round + group % 3").eval("chat = round + group % 2")
    frame = frame.assign(age=20 + frame["group"] % 3, late=frame["chat"].where(frame["round"] > 4))
    result = pggirl.analyze(frame, by="arm", belief="guess", outcome="chat,age,late")
    assert effect(result, "arm", "Belief")["difference_tokens"] == pytest.approx(2)
    for measure in ("Belief", "chat"):
        assert effect(result, "arm", f"{measure}, first 4 rounds")["difference"] == pytest.approx(0)
    own = [each for each in result.tables["means"]["measure"].unique() if each.islower()]
    assert own == ["chat", "age", "late", "chat, first 4 rounds"]
    assert "chat is the same as with arm = long in the first 4 rounds" in repr(result)


def test_common_rounds_end_with_the_shorter_game(games):
    frame = pd.concat([games(6, 4, arm="short"), games(6, 8, 6, arm="long")], ignore_index=True)
    asked = frame["round"].isin([1, 8]) | frame.eval("arm == 'short' and round == 4")
    frame["guess"] = (frame["round"] + frame["group"] % 3).where(asked)
    row = effect(pggirl.analyze(frame, by="arm", outcome="guess"), "arm", "guess, common rounds")
    assert row["difference"] == pytest.approx(0)


def test_a_saved_panel_still_has_its_sessions(after_a_baseline, tmp_path):
    export = after_a_baseline.query("part == 2").rename(columns={"session": "day"})
    direct = pggirl.analyze(export, by="game", session="day").answers
    assert "on 6 sessions" in direct[2]
    panel = pggirl.read_panel(export, session="day", keep="game", verbose=False)
    write_panel(panel, tmp_path / "tidy.csv")
    under_otrees_name = panel.to_frame().rename(columns={"lab_session": "session.code"})
    for saved in (panel, tmp_path / "tidy.csv", under_otrees_name):
        assert pggirl.analyze(saved, by="game").answers == direct


@pytest.mark.parametrize("split", ["session > 2", "part"])
def test_tidy_files_together_give_what_one_export_gave(after_a_baseline, split):
    options = {"phase": "part", "keep": "game", "verbose": False}
    parts = after_a_baseline.groupby(after_a_baseline.eval(split))
    first, second = (pggirl.read_panel(rows, **options).to_frame() for _, rows in parts)
    together = pggirl.analyze([first, second.rename(columns={"lab_session": "session"})], by="game")
    direct = pggirl.analyze(after_a_baseline, phase="part", by="game")
    numbers = ["difference", "p", "p_sessions", "groups"]
    pd.testing.assert_frame_equal(
        *(each.tables["contrasts"][numbers] for each in (together, direct))
    )


def test_a_users_column_with_our_name_for_sessions_stays_theirs(after_a_baseline):
    frame = after_a_baseline.rename(columns={"session": "lab_session"})
    assert (
        pggirl.analyze(frame, keep="lab_session").participants["lab_session_original"].nunique()
        == 6
    )


@pytest.mark.parametrize(("spread", "levels"), [(20, (0, 0)), (4, (5, 10))])
def test_a_gap_in_levels_is_no_difference_in_types(monkeypatch, spread, levels):
    """Everybody keeps to a level. Where the arms differ, it is between 15% and 75% in both."""
    monkeypatch.setattr(analysis, "_SECTIONS", [each for each in ALL if each[0] == "Types"])
    rng, (person, step) = np.random.default_rng(5), np.divmod(np.arange(800), 10)
    aims = spread * rng.random(80) + np.repeat(levels, 40)
    given = rng.normal(aims[person], 3).clip(0, 20).round()
    columns = {"id": person, "group": person // 4, "round": step + 1, "arm": person // 40}
    result = pggirl.analyze(
        pd.DataFrame(columns).assign(contribution=given), by="arm", endowment=20
    )
    assert not (result.tables["types-by-treatment"]["p"] < 0.05).any()


@pytest.mark.parametrize("by", ["arm", "arm,frame"])
def test_saved_types_know_the_cells_of_the_users_own_panel(games, monkeypatch, tmp_path, by):
    monkeypatch.setattr(analysis, "_SECTIONS", [each for each in ALL if each[0] == "Types"])
    arms = {"arm": lambda f: f["group"] % 2, "frame": lambda f: f["group"] // 6}
    frame = pd.concat(games(phase=k, **arms) for k in (1, 2))
    frame = frame.eval("contribution = contribution + arm * phase * round // 2")
    model = pggirl.analyze(frame, by=by, n_types=2).models["types"]
    pggirl.save_model(model, file := tmp_path / "types.json")
    theirs = pggirl.read_panel(frame, keep=by, verbose=False)
    fitted = model.log_likelihood_ / theirs.n_decisions.sum()
    assert pggirl.load_model(file).score(theirs) == pytest.approx(fitted, abs=ROUNDING)
    with pytest.warns(pggirl.PggirlWarning, match="no column 'arm'"):
        model.score(pggirl.read_panel(frame, verbose=False))


def test_saved_types_need_only_the_order_of_play_beside_the_users_columns(games, monkeypatch):
    monkeypatch.setattr(analysis, "_SECTIONS", [each for each in ALL if each[0] == "Types"])
    frame = pd.concat(games(phase=k) for k in (1, 2)).eval("place = 1 + (group + phase) % 2")
    frame = frame.eval("round = round + 6 * (place - 1)")
    model = pggirl.analyze(frame, n_types=2).models["types"]
    theirs = pggirl.read_panel(frame, keep="place", verbose=False)
    with pytest.warns(pggirl.PggirlWarning, match="no column 'order of play'"):
        model.score(theirs)
    assert len(set(model.arms(theirs))) == 2
    ordered = theirs.assign(**{"order of play": theirs.column("place")})
    assert model.predict_proba(ordered) == pytest.approx(model.posterior_, abs=ROUNDING)


def test_types_that_go_with_sessions_are_also_tested_on_them(games, monkeypatch):
    monkeypatch.setattr(analysis, "_SECTIONS", [each for each in ALL if each[0] == "Types"])
    frame = games(24, session=lambda f: f["group"] // 6, arm=lambda f: f["session"] // 2)
    frame.loc[frame["session"] == 0, "contribution"] = 0
    table = pggirl.analyze(frame, by="arm").tables["types-by-treatment"].set_index("measure")
    on_groups, on_sessions = table.loc["free rider", ["p", "p, sessions"]]
    assert on_groups < 0.05
    assert on_sessions == 1  # whichever arm has that session, the gap is the same
    mixed = pd.concat([frame, games(2, first_group=24, session=4, arm=lambda f: f["group"] % 2)])
    table = pggirl.analyze(mixed, by="arm").tables["types-by-treatment"].set_index("measure")
    assert table.loc["free rider", "p, sessions"] == 1


@pytest.mark.parametrize(
    ("kinds", "classes"),
    [(["EU", "NA"], ["EU", "NA"]), (["NA", "a", "b"], ["(missing)", "a", "b"])],
)
def test_na_is_compared_only_as_one_of_two_classes_and_stays_in_the_users_column(
    games, monkeypatch, kinds, classes
):
    monkeypatch.setattr(analysis, "_SECTIONS", [each for each in ALL if each[0] == "Types"])
    monkeypatch.setattr(analysis, "_SECTIONS_BY_LENGTH", BY_LENGTH[:1])
    frame = games(kind=lambda f: np.take(kinds, f["participant"] % len(kinds)))
    result = pggirl.analyze(frame, compare_with="kind", n_types=2, n_clusters=2)
    assert list(result.tables["types-compare-with"])[1:] == classes
    assert list(result.tables["compare-with"]["type"]) == classes
    assert set(result.participants["kind"]) == set(kinds)


def test_na_is_missing_also_at_a_length_of_game_that_has_only_one_class(games, monkeypatch):
    monkeypatch.setattr(analysis, "_SECTIONS_BY_LENGTH", BY_LENGTH[:1])
    short = games(kind=lambda f: np.take(["NA", "a"], f["participant"] % 2))
    frame = pd.concat([games(rounds=8, first_group=20, kind="b"), short])
    table = pggirl.analyze(frame, compare_with="kind", n_clusters=2).tables["compare-with-6"]
    assert table.set_index("type").sum(axis=1).to_dict() == {"(missing)": 24, "a": 24}


def test_a_session_that_is_kept_is_a_column_like_any_other(after_a_baseline):
    result = pggirl.analyze(after_a_baseline, matching_group="session", keep="session")
    assert {"session"} <= set(result.participants) & set(result.rounds)
    with pytest.raises(pggirl.DataError, match="differently by session"):
        pggirl.power(pggirl.read_panel(after_a_baseline, keep="session", verbose=False), 0.1)


def test_a_game_that_ends_early_for_the_next_was_not_left(games):
    frame = games(rounds=8).eval("part = 1 + (round > 4 - (group == 0))")
    result = pggirl.analyze(frame, phase="part")
    means = frame.groupby(["part", "group"])["contribution"].mean()
    assert effect(result, "part")["difference_tokens"] == pytest.approx(
        (means[2] - means[1]).mean()
    )
    assert "attrition" not in result.tables


def test_games_of_another_horizon_were_not_missed(games):
    parts = games(phase=1), games(6, phase=2), games(6, 8, first_group=6, phase=2)
    result = pggirl.analyze(pd.concat(parts), horizon=6)
    assert "attrition" not in result.tables
    assert result.answers[1] == "Selection: After -p horizon=6, 48 people remain."


def test_one_group_in_another_order_costs_no_test(games):
    frame = games(rounds=8).eval("game = 1 * ((round > 4) != (group == 0))")
    means = frame.groupby(["game", "group"])["contribution"].mean()
    row = effect(pggirl.analyze(frame, phase="game"), "game")
    assert row["p"] == pytest.approx(stats.ttest_rel(means[0], means[1]).pvalue)


def test_a_parameter_of_the_game_is_a_factor_like_any_other(games):
    four, pairs = games(group_size=4), games(first_group=20, group_size=2)
    pairs["group"] = pairs["participant"] // 2
    result = pggirl.analyze(pd.concat([four, pairs]), by="group_size", reference="4")
    assert effect(result, "group_size")["level"] == "2"
    assert result.participants["group_size"].value_counts().to_dict() == {4: 48, 2: 48}
    assert set(result.rounds["group_size"]) == {2, 4}


@pytest.mark.parametrize("levels", [(-10, -5, 0), (0.25, 0.3, 0.75)])
def test_numbers_are_levels_in_their_order(games, levels):
    result = pggirl.analyze(games(dose=lambda f: np.take(levels, f["group"] % 3)), by="dose")
    assert list(result.tables["means"]["treatment"][:3]) == list(map(str, levels))


def test_rounds_that_run_on_show_the_order_of_a_crossover(games):
    frame = games(rounds=8).eval("part = 1 + (round > 4)")
    frame["game"] = np.where((frame["part"] == 1) == (frame["group"] < 9), "base", "punish")
    frame = frame.query("part == 2 or group > 0")  # its only game is still its second
    told, untold = (
        pggirl.analyze(frame, **options)
        for options in ({"phase": "part", "by": "game"}, {"phase": "game"})
    )
    assert in_tokens(effect(untold, "game")) == pytest.approx(in_tokens(effect(told, "game")))
    assert effect(untold, "game")["shown"] == "no"
    assert in_tokens(effect(untold, "order of play")) == pytest.approx(
        in_tokens(effect(told, "part"))
    )
    assert "order of play" not in repr(told) + repr(pggirl.analyze(frame, phase="part"))


@pytest.mark.parametrize("name", ["punishment", "belief"])
@pytest.mark.parametrize("levels", [("no", "yes"), (0, 1)])
def test_a_treatment_may_be_called_like_something_recorded(games, name, levels):
    frame = games(**{name: lambda f: np.take(levels, f["group"] % 2)})
    tidy = pggirl.read_panel(frame, keep=name, verbose=False)
    for source in (frame, tidy):
        measures = pggirl.analyze(source, by=name).tables["effects"]["measure"]
        assert list(measures) == ["Mean contribution", "First round", "Last round"]


@pytest.mark.usefixtures("with_recorded")
def test_a_tidy_panel_gives_what_its_export_gave(games, rng):
    frame = games(arm=lambda f: f["group"] % 2, s0=0, s1=lambda f: f["participant"] % 2, s2=1)
    frame["guess"], frame["points"] = rng.integers(10, size=(2, len(frame)))
    options = {"belief": "guess", "punishment": "points", "strategy": "s"}
    direct = pggirl.analyze(frame, by="arm", **options)
    assert {"beliefs", "punishment"} <= set(direct.tables)
    tidy = pggirl.read_panel(frame, keep="arm", verbose=False, **options)
    for keep in (None, "punishment"):
        assert pggirl.analyze(tidy, by="arm", keep=keep).answers == direct.answers


@pytest.mark.parametrize("phase", [None, "part"])
def test_chosen_rounds_keep_their_numbers(games, phase):
    frame = games(rounds=8).eval("part = 1 + (round > 5)")
    table = (
        pggirl.analyze(frame, phase=phase, rounds="4:8").tables["contributions"].set_index("round")
    )
    means = frame.query("round >= 4").groupby("round")["contribution"].mean()
    assert table["own_tokens"].to_dict() == pytest.approx(means.to_dict())


def test_a_pair_of_cells_is_not_called_an_interaction(games):
    plain = games(arm="equal", role="same")
    mixed = games(first_group=20, shift=5, arm="unequal", role=lambda f: f["participant"] % 2)
    said = repr(pggirl.analyze(pd.concat([plain, mixed]), by="arm,role"))
    assert "By arm and role: first round" in said
    assert "×" not in said


def test_where_endowments_differ_tokens_and_shares_have_their_own_tests(games):
    a, b = games(arm="A"), games(first_group=20, shift=3, arm="B").assign(endowment=40)
    result = pggirl.analyze(pd.concat([a, b]), by="arm")
    row = effect(result, "arm")
    a, b = (each.eval("share = contribution / endowment") for each in (a, b))
    assert in_tokens(row) == welch(a, b)
    assert [row["difference"], row["p"]] == welch(a, b, "share")
    more, less = result.answers[2].splitlines()
    assert "tokens more" in more
    assert f"of the endowment less than with arm = A (difference −{-row['difference']:.3f}" in less
    assert f"interval −{-row['low']:.3f} to −{-row['high']:.3f}" in less


def test_another_outcome_that_differs_in_one_unit_says_which(games):
    same = games(arm="A")
    richer = same.eval("participant = participant + 99").eval("group = group + 99")
    result = pggirl.analyze(pd.concat([same, richer.assign(arm="B", endowment=40)]), by="arm")
    assert "By arm: first round (only as a share), last round (only as a share)." in repr(result)


def test_a_treatment_of_whole_sessions_is_also_tested_on_them(games):
    frame = games(24, session=lambda f: f["group"] // 4, arm=lambda f: f["group"] // 12)
    frame["contribution"] += np.array([0, 0, 5, 1, 8, 8])[frame["session"]]
    row = effect(pggirl.analyze(frame, by="arm"), "arm")
    means = frame.groupby("session")["contribution"].mean()
    assert row["p_sessions"] == pytest.approx(
        stats.ttest_ind(means[:3], means[3:], equal_var=False).pvalue
    )
    assert row["shown"] == "not by sessions"
    mixed = pggirl.analyze(frame.assign(arm=frame["group"] % 2), by="arm")
    assert np.isnan(effect(mixed, "arm")["p_sessions"])


def test_sessions_that_the_options_hide_are_pointed_out(games, tmp_path):
    frame = games(24, session=lambda f: f["group"] // 4, arm=lambda f: f["group"] // 12)
    plain, restarting = pggirl.analyze(frame, by="arm"), frame.eval("session = session % 3")
    for number, rows in frame.groupby("session"):
        rows.drop(columns="session").to_csv(tmp_path / f"{number}.csv", index=False)
    for source, advice, session in [
        (restarting, "add arm to --session", "session,arm"),
        (sorted(tmp_path.glob("*.csv")), "give --session file", "file"),
    ]:
        assert advice in pggirl.analyze(source, by="arm").answers[0]
        told = pggirl.analyze(source, by="arm", session=session)
        assert "--session" not in plain.answers[0] + told.answers[0]
        expected = effect(plain, "arm")["p_sessions"]
        assert effect(told, "arm")["p_sessions"] == pytest.approx(expected)


def test_a_cell_of_one_group_is_named(games):
    frame = games(arm=lambda f: f["group"] % 2, chat=lambda f: 1 * (f["group"] > 2))
    assert "has arm = 1, chat = 0, so" in pggirl.analyze(frame, by="arm,chat").answers[0]
    assert "Only one" not in pggirl.analyze(frame, by="arm").answers[0]


def test_a_crossover_beside_a_control_order_is_tested_on_sessions(games):
    parts = (games(36, phase=k, session=lambda f: f["group"] // 4) for k in (1, 2))
    frame = pd.concat(parts).eval("game = 1 * (phase == session // 3)")
    result = pggirl.analyze(frame, by="game")
    means = frame.groupby("session")["contribution"].mean()
    orders = stats.ttest_ind(means[3:6], means[6:], equal_var=False).pvalue
    assert effect(result, "game × phase")["p_sessions"] == pytest.approx(orders)
    change = frame.groupby(["session", "phase"])["contribution"].mean().unstack() @ [-1, 1]
    crossing = stats.ttest_ind(change[3:6], change[6:], equal_var=False).pvalue
    assert effect(result, "game")["p_sessions"] == pytest.approx(crossing)
    # The control order unbalances the cells, so a session's level enters the effect of the phase.
    cells = frame.groupby(["session", "phase", "game"])["contribution"].mean().unstack([1, 2])
    signs = cells.columns.get_level_values("phase") - 1.5
    parts = ((cells - cells.mean()) / cells.count()).fillna(0) @ signs
    variances = 1.5 * (parts**2).groupby(parts.index // 3).sum()
    t = abs(cells.mean() @ signs) / np.sqrt(variances.sum())
    p = 2 * stats.t.sf(t, 2 * variances.sum() ** 2 / (variances**2).sum())
    assert effect(result, "phase")["p_sessions"] == pytest.approx(p)


@pytest.mark.parametrize(("fewer", "is_tested"), [(1, True), (2, False), (3, False)])
def test_sessions_that_lean_to_one_arm_are_tested(games, fewer, is_tested):
    frame = games(24, session=lambda f: f["group"] // 6)
    frame["arm"] = 1 * (frame["group"] % 6 < np.where(frame["session"] % 2, fewer, 6 - fewer))
    means = frame.groupby(["session", "arm"])["contribution"].mean().unstack()
    expected = stats.ttest_rel(means[0], means[1]).pvalue if is_tested else np.nan
    found = effect(pggirl.analyze(frame, by="arm"), "arm")["p_sessions"]
    assert found == pytest.approx(expected, nan_ok=True)


def test_sessions_that_show_the_opposite_confirm_nothing(games):
    frame = games(36, session=lambda f: f["group"] // 6)
    frame["arm"] = 1 * (frame["group"] % 6 < np.where(frame["session"] % 2, 5, 1))
    frame["contribution"] = frame.eval("contribution // 8 + 3 + 14 * (session % 2) - 3 * arm")
    result = pggirl.analyze(frame, by="arm")
    row = effect(result, "arm")
    assert row["difference"] > 0 and max(row["p"], row["p_sessions"]) < 0.05
    assert row["shown"] == "not by sessions"
    assert "in the other direction" in "".join(result.answers)


def test_what_a_session_shares_is_not_put_down_to_its_groups(games, monkeypatch):
    monkeypatch.setattr(analysis, "_SECTIONS", ALL)
    frame = games(24, session=lambda f: f["group"] // 6)
    frame["contribution"] = 20 * (frame["session"] % 2 == (frame["participant"] % 8 > 0))
    assert "go with the groups" in "".join(pggirl.analyze(frame.drop(columns="session")).answers)
    assert "go with the groups" not in "".join(pggirl.analyze(frame).answers)
    one_shared = frame.assign(session=frame["group"].replace(2, 0))
    assert "go with the groups" in "".join(pggirl.analyze(one_shared).answers)


@pytest.mark.usefixtures("with_recorded")
@pytest.mark.parametrize("slope", [0, 0.5])
def test_the_slope_within_persons_is_free_of_their_levels(games, slope):
    frame, rng = games(24), np.random.default_rng(0)
    level = rng.uniform(5, 15, frame["participant"].max() + 1)[frame["participant"]]
    surprise = rng.uniform(-4, 4, len(frame))
    frame = frame.assign(belief=level + surprise, contribution=level + slope * surprise)
    tables = pggirl.analyze(frame, belief="belief").tables
    assert tables["belief-changes"]["estimate"].iloc[0] == pytest.approx(slope, abs=ROUNDING)
    assert tables["beliefs"].query("term == 'Belief'")["low"].item() > slope


def test_one_odd_session_neither_brings_the_test_on_sessions_nor_takes_it_away(games):
    frame = games(26, session=lambda f: f["group"] // 4, arm=lambda f: f["group"] // 12)
    frame["arm"] = frame["arm"].mask(frame["session"] == 6, frame["group"] % 2)
    means = frame.groupby(["session", "arm"])["contribution"].mean().unstack()
    parts = ((means - means.mean()) / means.count()).fillna(0) @ [-1, 1]
    variances = np.array([1.5, 1.5, 2]) * (parts**2).groupby(parts.index // 3).sum()
    freedom = variances.sum() ** 2 / (variances**2 / [2, 2, 1]).sum()
    t = abs(means.mean() @ [-1, 1]) / np.sqrt(variances.sum())
    found = effect(pggirl.analyze(frame, by="arm"), "arm")["p_sessions"]
    assert found == pytest.approx(2 * stats.t.sf(t, freedom))

    factors = {"a": lambda f: f["group"] % 2, "b": lambda f: f["group"] // 2 % 2}
    within = games(27, session=lambda f: f["group"] // 12, **factors)
    assert pggirl.analyze(within, by="a,b").tables["effects"]["p_sessions"].isna().all()


@pytest.mark.parametrize("role", ["participant", "group", "matching_group"])
def test_a_session_that_is_part_of_an_id_is_still_the_session(games, role):
    frame = games(24, session=lambda f: f["group"] // 4, arm=lambda f: f["group"] // 12)
    frame["matching_group"] = frame["group"]
    plain, joined = (
        effect(pggirl.analyze(frame, by="arm", **options), "arm")["p_sessions"]
        for options in ({}, {role: f"session,{role}"})
    )
    assert joined == pytest.approx(plain)


def test_a_crossovers_order_by_session_is_tested_on_sessions(games):
    parts = (games(24, phase=k, session=lambda f: f["group"] // 4) for k in (1, 2))
    frame = pd.concat(parts).eval("game = (phase + session // 3) % 2")
    frame["contribution"] += frame["session"].map(dict(enumerate([0, 0, 5, 1, 8, 8])))
    result = pggirl.analyze(frame, by="game")
    means = frame.groupby("session")["contribution"].mean()
    on_sessions = stats.ttest_ind(means[:3], means[3:], equal_var=False).pvalue
    assert effect(result, "game × phase")["p_sessions"] == pytest.approx(on_sessions)
    assert effect(result, "game × phase")["shown"] == "not by sessions"


@pytest.mark.parametrize(
    ("options", "offset"),
    [
        ({"by": "game"}, 6),
        ({"phase": "game"}, 6),
        ({"phase": "game", "by": "order"}, 6),
        ({"phase": "game", "by": "order"}, 0),
    ],
)
def test_sessions_with_trends_of_their_own_make_no_effect_in_a_crossover(games, options, offset):
    parts = (games(24, phase=k, session=lambda f: f["group"] // 4) for k in (1, 2))
    frame = pd.concat(parts).eval("game = (phase + session // 3) % 2")
    frame["contribution"] += (frame["phase"] - 1) * np.take([0, 0, 5, 1, 8, 8], frame["session"])
    frame = frame.eval(f"round = round + {offset} * (phase - 1)").eval("order = session // 3")
    change = frame.groupby(["session", "phase"])["contribution"].mean().unstack() @ [-1, 1]
    on_sessions = stats.ttest_ind(change[:3], change[3:], equal_var=False).pvalue
    result = pggirl.analyze(frame.drop(columns="phase") if "phase" in options else frame, **options)
    assert effect(result, "game")["p_sessions"] == pytest.approx(on_sessions)
    assert effect(result, "game")["shown"] == "not by sessions"
    both_orders = frame.eval("session = group % 4")
    assert np.isnan(effect(pggirl.analyze(both_orders, by="game"), "game")["p_sessions"])


@pytest.mark.parametrize(("name", "is_order"), [("gameorder", True), ("consequences", False)])
def test_any_two_games_may_swap_in_a_named_order(games, name, is_order):
    frame = pd.concat(games(24, game=k, session=lambda f: f["group"] // 4) for k in "ABCD")
    frame[name] = frame["session"] // 3
    effects = pggirl.analyze(frame, phase="game", by=name).tables["effects"]
    assert set(effects.query("factor == 'game'")["p_sessions"].notna()) == {is_order}


def test_a_named_order_that_varies_in_each_session_needs_no_test_on_them(games):
    parts = (games(24, game=k, session=lambda f: f["group"] // 4) for k in (1, 2))
    result = pggirl.analyze(pd.concat(parts).eval("order = group % 2"), phase="game", by="order")
    assert np.isnan(effect(result, "game")["p_sessions"])
    assert result.tables["contrasts"]["p_sessions"].isna().all()


def test_a_named_order_does_not_hide_that_the_game_went_to_sessions(games):
    frame = games(24).eval("session = group // 4").eval("order = group % 2")
    result = pggirl.analyze(frame.eval("game = session // 3"), phase="game", by="order")
    assert np.isfinite(effect(result, "order × game")["p_sessions"])


def test_arms_after_a_common_baseline_are_compared_between_groups(after_a_baseline):
    design = pggirl.analyze(after_a_baseline, phase="part", by="game").answers[0]
    assert "We compare game between matching groups. We compare part within" in design


def test_a_crossover_after_a_baseline_is_the_crossover_alone(games):
    later = [games(phase=k, game=lambda f, k=k: (f["group"] + k) % 2 + 1) for k in (2, 3)]
    whole = pggirl.analyze(pd.concat([games(phase=1, game=0), *later]), by="game")
    alone = pggirl.analyze(pd.concat(later), by="game")
    pd.testing.assert_frame_equal(whole.tables["effects"], alone.tables["effects"])
    assert "We compare game and phase within" in whole.answers[0]


def test_after_a_baseline_the_arms_are_compared_with_each_other_first(games):
    arms = games(6, phase=2, game="punish"), games(6, first_group=6, phase=2, game="reward")
    result = pggirl.analyze(pd.concat([games(phase=1, game="baseline"), *arms]), by="game")
    assert in_tokens(effect(result, "game")) == welch(*arms)
    assert result.answers[2].startswith("Effects: With game = reward, phase = 2, people give")


@pytest.mark.parametrize("first", [0, 1])
def test_sessions_that_each_file_numbers_by_itself_stay_apart(games, first):
    files = [
        games(first_group=12 * k, arm=k).eval(f"session = group % 3 + {k * first}") for k in (0, 1)
    ]
    means = [each.groupby("session")["contribution"].mean() for each in files]
    found = effect(pggirl.analyze(files, by="arm"), "arm")["p_sessions"]
    assert found == pytest.approx(stats.ttest_ind(*means, equal_var=False).pvalue)


def test_a_file_for_each_session_may_count_them_within_its_arm(games):
    files = [games(3, first_group=3 * k, arm=k // 3, session=k % 3) for k in range(6)]
    means = [each["contribution"].mean() for each in files]
    found = effect(pggirl.analyze(files, by="arm"), "arm")["p_sessions"]
    assert found == pytest.approx(stats.ttest_ind(means[:3], means[3:], equal_var=False).pvalue)


def test_with_one_session_an_arm_an_effect_rests_on_the_groups_and_says_so(games):
    result = pggirl.analyze([games(arm=k, shift=5 * k) for k in (0, 1)], by="arm", session="file")
    assert effect(result, "arm")["shown"] == "by groups only"
    assert "The groups show this difference. There are too few sessions" in result.answers[2]


def test_ids_that_restart_with_the_arm_leave_the_sessions_as_they_are(games):
    arms = [games(arm=k).eval(f"session = group % 3 + {3 * k}") for k in (0, 1)]
    means = [each.groupby("session")["contribution"].mean() for each in arms]
    found = effect(pggirl.analyze(pd.concat(arms), by="arm", session="arm"), "arm")["p_sessions"]
    assert found == pytest.approx(stats.ttest_ind(*means, equal_var=False).pvalue)


def test_ids_may_restart_with_both_the_file_and_the_session(games):
    files = [pd.concat(games(3, arm=k, session=day) for day in range(3)) for k in (0, 1)]
    with pytest.raises(pggirl.DataError, match="give --session file,session"):
        pggirl.analyze(files, by="arm", session="file")
    means = [each.groupby("session")["contribution"].mean() for each in files]
    found = effect(pggirl.analyze(files, by="arm", session="file,session"), "arm")["p_sessions"]
    assert found == pytest.approx(stats.ttest_ind(*means, equal_var=False).pvalue)


@pytest.mark.parametrize(("split", "labels"), [("arm", ["k3x9a", "b71qz"]), ("group", [1, 2])])
def test_sessions_that_files_share_stay_whole(games, split, labels):
    frame = games(arm=lambda f: f["group"] % 2, session=lambda f: np.take(labels, f["group"] // 6))
    panel = pggirl.read_panel([rows for _, rows in frame.groupby(split)], verbose=False)
    assert set(panel.column("lab_session")) == set(map(str, labels))


def test_a_two_by_two_after_a_baseline_has_the_effects_that_it_has_alone(games):
    later = games(16, phase=2).eval("a = 1 + group % 2").eval("b = 1 + group // 8")
    whole = pggirl.analyze(pd.concat([games(16, phase=1, a=0, b=0), later]), by="a,b")
    alone = pggirl.analyze(later, by="a,b")
    pd.testing.assert_frame_equal(whole.tables["effects"], alone.tables["effects"])
    assert "We compare a and b between" in whole.answers[0]


def test_a_belief_is_a_share_of_the_others_endowment(games):
    frame = games(poor=lambda f: f["participant"] % 4 == 0, guess=15)
    frame["endowment"] = np.where(frame["poor"], 15, 60)
    means = pggirl.analyze(frame, by="poor", belief="guess").tables["means"]
    assert list(means.query("measure == 'Belief'")["value"]) == pytest.approx(
        [15, 15, 15 / 45, 15 / 60]
    )
    rich = pggirl.read_panel(frame, belief="guess", exclude="poor=TRUE", verbose=False)
    means = pggirl.analyze(rich, belief="belief").tables["means"]
    assert list(means.query("measure == 'Belief'")["value"]) == pytest.approx([15, 15 / 45])


def test_each_arm_has_its_own_trend(games):
    frame = games(arm=lambda f: f["group"] % 2).eval("contribution = 10 + round * (2 * arm - 1)")
    said = repr(pggirl.analyze(frame, by="arm"))
    assert re.search(r"changes by −5\.00 [^;]+; 5\.00 ", said)


def test_outcomes_without_a_test_are_not_said_to_be_alike(games):
    frame = games(2, arm=lambda f: f["group"])
    assert "Other outcomes" not in repr(pggirl.analyze(frame, by="arm"))


def test_other_outcomes_go_through_the_same_test(games, rng):
    frame = games(arm=lambda f: f["group"] % 2)
    frame["mood"], frame["guess"] = rng.integers(70, size=(2, len(frame))) / 4
    frame["age"] = rng.integers(18, 30, 48)[frame["participant"]]
    pot = frame.groupby(["group", "round"])["contribution"].transform("sum")
    frame["earned"] = 20 - frame["contribution"] + 0.4 * pot
    saved = frame.assign(
        mood=frame["mood"].astype(str).str.replace(".", ","),
        guess=frame["guess"].where(frame["round"] == 1),
    )
    result = pggirl.analyze(saved, by="arm", outcome="mood,age", belief="guess", mpcr=0.4)
    arms = [each for _, each in frame.groupby("arm")]
    for name in ("mood", "age"):
        assert list(effect(result, "arm", name)[["difference", "p"]]) == welch(*arms, name)
    assert in_tokens(effect(result, "arm", "Earnings before any punishment")) == welch(
        *arms, "earned"
    )
    first, last = ([each[each["round"] == t] for each in arms] for t in (1, 6))
    assert in_tokens(effect(result, "arm", "Belief")) == welch(*first, "guess")
    assert in_tokens(effect(result, "arm", "Last round")) == welch(*last)


def test_the_first_screen_tells_the_matching_and_the_selection(games):
    partners = games(arm="partners", late=lambda f: f["participant"] == 0)
    strangers = games(4, first_group=20, arm="strangers", late=False)
    strangers["group"] = 20 + (strangers["participant"] + strangers["round"]) % 8 // 4
    strangers["group"] += strangers["participant"] // 8 % 2 * 2
    frame = pd.concat([partners, strangers, games(2, first_group=40, arm="pilot", late=False)])
    design, selection, *_ = pggirl.analyze(
        frame, by="arm", where="arm!=pilot", exclude={"late": "TRUE"}
    ).answers
    assert "fixed groups of 4 where arm = partners, and in changing groups of 4 where" in design
    assert "After --where arm!=pilot --exclude late=TRUE, 63 people remain." in selection
    assert " rows of 1 participant (" in selection


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "arm", "reference": "C"}, "arm has 0, 1"),
        ({"by": "arm,side", "reference": "1"}, "exactly one factor"),
        ({"reference": "1"}, "there is none"),
        ({"by": "arm,sied"}, "--by sied: there is no such column"),
        ({"outcome": "word"}, "word is 'x'"),
    ],
)
def test_mistakes(games, options, message):
    frame = games(arm=lambda f: f["group"] % 2, side=lambda f: f["group"] // 6, word="x")
    with pytest.raises(pggirl.PggirlError, match=message):
        pggirl.analyze(frame, **options)


@pytest.mark.parametrize("words", [("TRUE", "FALSE"), ("True", "False"), ("true", "false")])
def test_a_yes_or_no_outcome_counts_as_one_or_zero(games, words):
    rows = games(groups=8, rounds=1).assign(arm=lambda each: each["group"] % 2)
    rows["voted"] = np.where(rows["participant"] % 4 <= rows["arm"], *words)
    effects = pggirl.analyze(rows, by="arm", outcome="voted").tables["effects"]
    assert effects.set_index("measure")["difference"]["voted"] == 0.25


def test_a_final_question_that_drop_outs_never_answered_has_a_range(games, rng):
    frame = games(24, arm=lambda f: f["group"] % 2)
    trust = rng.integers(1, 8, 96)[frame["participant"]]
    left = (frame["arm"] == 1) & (trust < 4) & (frame["participant"] % 4 > 1)
    asked = frame.assign(trust=np.where(frame["round"] == 6, trust, np.nan))
    result = pggirl.analyze(asked[~left | (frame["round"] < 3)], by="arm", outcome="trust")
    ends = [
        pd.Series(np.where(left, end, trust)).groupby(frame["arm"]).mean().diff()[1]
        for end in (1, 7)
    ]
    assert list(effect(result, "arm", "trust")[["range_low", "range_high"]]) == pytest.approx(ends)


def test_a_question_after_the_last_phase_is_on_the_first_screen(games):
    last = games(phase=2, arm=lambda f: f["group"] % 2, trust=lambda f: f["arm"] + f["group"] % 3)
    result = pggirl.analyze(
        pd.concat([last.assign(phase=1, trust=np.nan), last]), by="arm", outcome="trust"
    )
    assert "With arm = 1, phase = 2, trust is 1.000 higher" in result.answers[2]


def test_beliefs_are_compared_in_the_rounds_in_which_both_arms_gave_them(games):
    frame = games(arm=lambda f: f["group"] % 2).eval("guess = contribution + 1")
    asked = frame.assign(guess=frame["guess"].where((frame["arm"] == 1) | (frame["round"] == 1)))
    row = effect(pggirl.analyze(asked, by="arm", belief="guess"), "arm", "Belief, common rounds")
    first = [each for _, each in frame.query("round == 1").groupby("arm")]
    assert in_tokens(row) == welch(*first, "guess")


@pytest.mark.usefixtures("with_recorded")
def test_an_arm_without_punishment_adds_nothing_to_the_response(games, rng):
    frame = games(arm=lambda f: f["group"] % 2)
    frame["points"] = rng.integers(4, size=len(frame)) * frame["arm"]
    both, alone = (
        pggirl.analyze(frame, punishment="points", **options).tables["punishment"]
        for options in ({"by": "arm"}, {"where": "arm=1"})
    )
    pd.testing.assert_frame_equal(both, alone)


@pytest.mark.usefixtures("with_recorded")
def test_an_arm_of_one_group_adds_nothing_to_a_slope(games, rng):
    frame = games(arm=lambda f: f["group"].clip(upper=3))
    frame["guess"] = rng.integers(21, size=len(frame))
    all_arms, large_arm = (
        pggirl.analyze(frame, belief="guess", **options)
        for options in ({"by": "arm"}, {"where": "arm=3"})
    )
    pd.testing.assert_frame_equal(all_arms.tables["beliefs"], large_arm.tables["beliefs"])
    assert "has no part in this: arm = 0; arm = 1; arm = 2." in repr(all_arms)


@pytest.mark.usefixtures("with_recorded")
def test_a_smaller_endowment_has_a_shorter_strategy_table(games, rng):
    frame = games(endowment=lambda f: 2 + 2 * (f["group"] % 2))
    follows, guess = frame["participant"] % 2, rng.integers(frame["endowment"] + 1)
    tables = {f"s{j}": (j * follows).where(frame["endowment"] >= j) for j in range(5)}
    frame = frame.assign(guess=guess, contribution=guess * follows, **tables)
    result = pggirl.analyze(frame, by="endowment", belief="guess", strategy="s")
    assert (
        list(result.participants["strategy_type"]) == ["free rider", "conditional cooperator"] * 24
    )
    slopes = result.tables["beliefs"].query("model == 'Contribution'")["estimate"]
    assert list(slopes) == pytest.approx([0, 1, 0], abs=ROUNDING)


@pytest.mark.usefixtures("with_recorded")
@pytest.mark.parametrize("framing", ["contribution", "withdrawal"])
@pytest.mark.parametrize("unasked", [np.nan, 0])
@pytest.mark.parametrize("design", ["endowments by arm", "endowments by role", "all or nothing"])
def test_a_table_ends_with_what_the_others_could_give(games, rng, design, unasked, framing):
    frame = games(arm=lambda f: f["group"] % 2, endowment=lambda f: 10 + 10 * f["arm"])
    last = frame["endowment"]
    if design == "endowments by role":
        frame["endowment"] = np.where(frame["participant"] % 4 < 2, 10, 30)
        last = ((80 - frame["endowment"]) / 3).round()
    if design == "all or nothing":
        frame = frame[(frame["arm"] == 1) | (frame["participant"] % 4 > 0)].assign(endowment=1)
        last = 2 + frame["arm"]
    follows, whole = frame["participant"] % 2, frame["endowment"]
    for j in range(int(last.max()) + 1):
        rising = whole * j / last if design != "all or nothing" else 1 * (j > 1)
        never = whole * (framing == "withdrawal")
        frame[f"s{j}"] = np.where(j > last, unasked, np.where(follows, rising, never))
    frame["contribution"] = whole * rng.integers(2, size=len(frame))
    with pytest.warns(PggirlWarning, match="not asked") if unasked == 0 else nullcontext():
        people = pggirl.analyze(
            frame, by="arm", strategy="s", **{framing: "contribution"}
        ).participants
    expected = np.where(
        people["participant"].astype(int) % 2, "conditional cooperator", "free rider"
    )
    assert list(people["strategy_type"]) == list(expected)


def test_a_belief_about_taking_is_taken_from_the_others_endowment(games):
    frame = games(endowment=lambda f: np.where(f["participant"] % 4 == 0, 15, 60), guess=20)
    panel = pggirl.read_panel(frame, withdrawal="contribution", belief="guess", verbose=False)
    assert list(panel.first("belief")[:2]) == [60 - 20, 45 - 20]


@pytest.mark.usefixtures("with_recorded")
def test_punishment_that_is_blank_where_there_was_none_is_zero(games, rng):
    frame = games(arm=lambda f: f["group"] % 2, points=lambda f: rng.integers(3, size=len(f)))
    frame["points"] = frame["points"].mask((frame["arm"] == 1) & (frame["round"] < 3))
    with_zeros = pggirl.analyze(frame, by="arm", punishment="points").tables
    frame["points"] = frame["points"].replace(0, np.nan)
    with pytest.warns(PggirlWarning, match="nobody punished there"):
        with_blanks = pggirl.analyze(frame, by="arm", punishment="points").tables
    for name in ("means", "punishment"):
        pd.testing.assert_frame_equal(with_zeros[name], with_blanks[name])


@pytest.mark.usefixtures("with_recorded")
def test_the_slope_within_persons_is_also_beyond_the_strategy_tables(games, rng):
    frame = games(endowment=4, guess=lambda f: rng.integers(5, size=len(f)))
    follows = frame["participant"] % 2
    frame = frame.assign(contribution=frame["guess"] * follows)
    frame = frame.assign(**{f"s{j}": j * follows for j in range(5)})
    slopes = pggirl.analyze(frame, belief="guess", strategy="s").tables["belief-changes"]
    assert list(slopes["estimate"]) == pytest.approx([0, 1, 0], abs=ROUNDING)


@pytest.mark.usefixtures("with_recorded")
def test_arms_that_are_compared_in_two_ways_are_said_to_be(games):
    frame = games(arm=lambda f: np.where(f["group"] < 6, 1 + 2 * (f["participant"] % 2), 2))
    result = pggirl.analyze(frame, by="arm", group_size=4)
    assert "arm partly within and partly between matching groups" in result.answers[0]
    assert "For arm = 2 we used Welch" in result.to_html()
    assert "For arm = 3 we used the paired t test" in result.to_html()


@pytest.mark.parametrize(
    ("name", "first", "warns"), [("Period", 0, 1), ("round", -1, 1), ("round", 0, 0)]
)
def test_practice_periods_are_pointed_out_in_any_file(games, name, first, warns):
    frame = games(round=lambda f: f["round"] - 1 + first).rename(columns={"round": name})
    assert sum("practice periods" in each for each in read(frame).report.warnings) == warns


@pytest.mark.usefixtures("with_recorded")
def test_a_strategy_table_from_before_the_phases_holds_in_all(games):
    first = games(phase=1, s0=0, s1=lambda f: f["participant"] % 2, s2=lambda f: 2 * f["s1"])
    result = pggirl.analyze(pd.concat([first, games(phase=2)]), strategy="s")
    kinds = result.participants.pivot(index="participant", columns="phase")["strategy_type"]
    assert kinds["2"].equals(kinds["1"])
    assert kinds["2"].value_counts().to_list() == [24, 24]


@pytest.mark.usefixtures("with_recorded")
@pytest.mark.parametrize(
    "asked", ["arm == 1", "round in (1, 2, 5)", "session < 2", "round == 1 + session"]
)
@pytest.mark.parametrize("framing", ["contribution", "withdrawal"])
def test_zeros_for_what_was_not_asked_give_what_blanks_give(games, rng, asked, framing):
    frame = games(session=lambda f: f["group"] // 3, s0=0, s1=lambda f: f["participant"] % 2)
    frame = frame.eval("arm = session % 2")
    frame = frame.assign(s2=2 * frame["s1"], guess=rng.integers(21, size=len(frame)))
    frame.loc[~frame.eval(asked), ["s0", "s1", "s2", "guess"]] = np.nan
    options = {"by": "arm", "belief": "guess", "outcome": "guess", "strategy": "s"}
    options[framing] = "contribution"
    with pytest.warns(pggirl.PggirlWarning, match="they were not asked"):
        answers = pggirl.analyze(frame.fillna(0), **options).answers
    assert answers == pggirl.analyze(frame, **options).answers


@pytest.mark.usefixtures("with_recorded")
@pytest.mark.parametrize("framing", ["contribution", "withdrawal"])
def test_one_lone_giver_does_not_make_a_collapsed_cells_beliefs_unasked(games, framing):
    frame = games(2).eval("guess = contribution * (round < 3)")
    frame["contribution"] = frame["guess"].mask(frame["participant"] == 0, 20)
    beliefs = pggirl.analyze(frame, belief="guess", **{framing: "contribution"}).rounds["belief"]
    assert beliefs.notna().all()


@pytest.mark.usefixtures("with_recorded")
def test_where_hardly_anybody_gives_beliefs_of_zero_stand_unless_there_is_no_other(games):
    frame = games(arm=lambda f: f["group"] % 2).eval("guess = contribution * (round < 6) * arm")
    frame.loc[frame["round"] == 6, "contribution"] = 1 * (frame["participant"] < 8)
    with pytest.warns(pggirl.PggirlWarning, match="those 144 rows"):
        means = pggirl.analyze(frame, by="arm", belief="guess").tables["means"]
    beliefs = means.query("unit == 'tokens' and measure == 'Belief'")["value"]
    expected = [np.nan, frame.query("arm == 1")["guess"].mean()]
    assert list(beliefs) == pytest.approx(expected, abs=ROUNDING, nan_ok=True)


@pytest.mark.usefixtures("with_recorded")
def test_unasked_beliefs_go_also_after_a_collapse_and_in_sessions_of_both_arms(games):
    frame = games(arm=lambda f: f["group"] % 2, session=lambda f: f["group"] // 4)
    frame["guess"] = frame["contribution"].where((frame["round"] == 1) & (frame["session"] > 0))
    frame.loc[frame["round"] > 3, "contribution"] = 1
    with pytest.warns(pggirl.PggirlWarning, match=f"those {frame['guess'].isna().sum()} rows"):
        pggirl.analyze(frame.fillna(0), by="arm", belief="guess")


@pytest.mark.usefixtures("with_recorded")
def test_groups_of_free_riders_keep_their_tables_if_their_session_was_asked(games):
    frame = games(s0=0, s1=lambda f: f["group"] % 2, session=lambda f: f["group"] // 4)
    people = pggirl.analyze(frame.eval("s2 = 2 * s1"), by="s1", strategy="s").participants
    assert (people["strategy_type"] == "free rider").mean() == 0.5


@pytest.mark.usefixtures("with_recorded")
def test_free_riders_keep_their_tables_in_a_cell_of_their_own(games):
    frame = games(s0=0, s1=lambda f: f["participant"] % 2).eval("s2 = 2 * s1")
    frame["strategy"] = frame["s1"].map({0: "selfish", 1: "conditional"})
    kinds = pggirl.analyze(frame, by="strategy", strategy="s").participants["strategy_type"]
    assert (kinds == "free rider").mean() == 0.5


def test_a_strategy_table_may_be_an_array_of_ztree(games):
    frame = games().assign(**{"s[1]": 0, "s[2]": 5, "s[3]": 10})
    table = pggirl.read_panel(frame, strategy="s", verbose=False).kept.filter(like="strategy")
    assert table.drop_duplicates().to_numpy().tolist() == [[0, 5, 10]]


def test_a_phase_that_is_also_in_by_is_one_factor_however_it_is_spelled(games):
    frame = pd.concat(games(Game=each) for each in "AB")
    design = pggirl.analyze(frame, by="game", phase="Game").answers[0]
    assert ("We compare game within" in design, "cannot be told" in design) == (True, False)


def test_a_horizon_is_taken_from_every_arm_with_a_warning_about_those_who_may_have_quit(games):
    frame = games(arm=lambda f: f["group"] % 2).query("group > 3 or round < 4")
    assert effect(pggirl.analyze(frame, by="arm", horizon=3), "arm")["groups"] == 4
    with pytest.warns(pggirl.PggirlWarning, match="leaves out 16 people with fewer rounds"):
        assert effect(pggirl.analyze(frame, by="arm", horizon=6), "arm")["groups"] == 8


def test_one_missed_phase_brings_no_test_on_sessions(games):
    parts = (games(18, phase=k, session=lambda f: f["group"] // 6) for k in (1, 2, 3, 4))
    frame = pd.concat(parts).eval("game = (phase + group) % 2").query("group > 0 or phase < 4")
    assert np.isnan(effect(pggirl.analyze(frame, by="game"), "game")["p_sessions"])


@pytest.mark.parametrize(("fall", "doubted"), [(0, True), (2, False)])
def test_quitting_after_a_low_round_does_not_pass_for_a_decline(games, rng, fall, doubted):
    frame = games(200)
    frame["contribution"] = rng.integers(10, 21, len(frame)) - fall * (frame["round"] - 1)
    quits = (frame["round"] == 1) & (frame["contribution"] <= 14) & (frame["participant"] % 2 == 0)
    gone = frame["participant"].isin(frame["participant"][quits]) & (frame["round"] > 1)
    text = " ".join(pggirl.analyze(frame[~gone]).answers)
    assert re.search(r"changes by \S+ \(\S+ to [-−]", text)
    assert ("Drop-outs could explain the change." in text) == doubted


def test_those_who_left_could_have_given_a_later_and_larger_endowment(games):
    frame = games(endowment=lambda f: np.where(f["round"] <= 3, 20, 60))
    text = " ".join(pggirl.analyze(frame.query("participant % 8 > 0 or round < 6")).answers)
    assert "Drop-outs could explain the change." in text


def test_missing_a_whole_game_does_not_explain_the_decline_of_those_who_played_it(games):
    frame = pd.concat(games(phase=k) for k in (1, 2)).query("phase == 1 or participant % 4 > 0")
    text = " ".join(pggirl.analyze(frame).answers)
    assert re.search(r"changes by \S+ \(\S+ to [-−]\S+; \S+ \(\S+ to [-−]", text)
    assert "could explain the change" not in text


@pytest.fixture
def strangers(games, rng):
    """Six matching groups of two groups. Each round, a group draws one member of each role."""
    frame = games(role=lambda f: f["participant"] % 4, circle=lambda f: f["group"] // 2)
    swaps = rng.integers(2, size=(6, 4, 7))[frame["circle"], frame["role"], frame["round"]]
    return frame.assign(group=frame["group"] ^ swaps, arm=frame["circle"] % 2)


@pytest.mark.parametrize(
    ("selection", "groups"),
    [
        ({"exclude": "role!=0"}, "in groups of 4"),
        ({"exclude": "role=0,1"}, "in changing groups of 4"),
        ({"rounds": "6:6"}, "in groups of 4"),
        ({"where": "round=6"}, "in groups of 4"),
    ],
)
def test_a_selection_does_not_part_people_who_met(strangers, selection, groups):
    found, told = (
        pggirl.analyze(strangers, by="arm", **selection, **options)
        for options in ({}, {"matching_group": "circle"})
    )
    assert groups in found.answers[0]
    assert "6 independent matching groups" in found.answers[0]
    pd.testing.assert_frame_equal(found.tables["effects"], told.tables["effects"])


def test_later_rounds_and_rounds_without_groups_link_nobody(games):
    frame = games()
    frame["group"] = frame["group"].mask(frame["round"] == 1, 0)
    frame["group"] = frame["group"].mask(frame["round"] == 6, frame["participant"] % 12)
    assert pggirl.read_panel(frame, rounds="2:5", verbose=False).units.max() + 1 == 12


@pytest.mark.usefixtures("with_recorded")
def test_a_missing_code_holds_for_outcomes_and_types(games):
    frame = games(age=lambda f: np.where(f["participant"] % 4, 20, -99), kind=lambda f: f["age"])
    request = Request(
        frame, AnalysisSettings(), compare_with="kind", outcome="age", values="-99=NA"
    )
    assert list(pd.isna(request.design.panel.first("kind"))) == [True, False, False, False] * 12
    result = analysis.Analysis(request)
    assert result.tables["means"].query("measure == 'age'")["value"].item() == 20
    assert "a blank was estimated" not in result.to_html()


@pytest.mark.usefixtures("with_recorded")
def test_the_methods_say_that_a_blank_outcome_was_estimated(games):
    frame = games(mood=lambda f: f["round"].mask(f.index == 3))
    assert "a blank was estimated" in pggirl.analyze(frame, outcome="mood").to_html()


def test_a_fixed_group_that_is_never_complete_is_still_fixed(games):
    frame = games().query("not (participant == 0 and round < 4 or participant == 1 and round > 3)")
    assert ", in fixed groups of 4" in pggirl.analyze(frame, group_size=4).answers[0]


@pytest.mark.usefixtures("with_recorded")
def test_a_table_that_one_person_broke_off_is_not_a_short_one(games):
    frame = games(endowment=lambda f: 20 + (f["participant"] == 0))
    tables = {
        f"s{j}": j + 0 * frame["round"].mask((frame["participant"] == 0) & (j > 3))
        for j in range(8)
    }
    kinds = pggirl.analyze(frame.assign(**tables), strategy="s").participants["strategy_type"]
    assert list(kinds.isna()) == [True] + [False] * 47


@pytest.mark.usefixtures("with_recorded")
def test_whole_tables_that_fall_back_to_zero_are_not_taken_for_padded(games):
    frame = games()
    hump = [0, 1, 2, 1, 0, 0, 0]
    frame = frame.assign(
        **{f"s{j}": each * (frame["participant"] % 2) for j, each in enumerate(hump)}
    )
    kinds = pggirl.analyze(frame, strategy="s").participants["strategy_type"]
    assert list(kinds) == ["free rider", "other"] * 24


@pytest.mark.parametrize("dropped_by", [{}, {"rounds": "2:"}])
def test_a_flag_in_a_row_that_is_not_used_still_excludes(games, dropped_by):
    frame = games(late=lambda f: 1 * ((f["participant"] < 3) & (f["round"] == 1)))
    if not dropped_by:
        frame["contribution"] = frame["contribution"].mask(frame["late"] == 1)
    assert read(frame, exclude="late=1", **dropped_by).panel.n_participants == 45


@pytest.mark.parametrize(
    ("name", "blank"), [("SessionNr", []), ("session_no", []), ("session", [0])]
)
def test_sessions_are_tested_under_any_usual_name_and_despite_a_blank(games, name, blank):
    frame = games(session=lambda f: f["group"] // 2, arm=lambda f: f["session"] % 2)
    changed = frame.assign(session=frame["session"].drop(blank)).rename(columns={"session": name})
    expected, found = (effect(pggirl.analyze(each, by="arm"), "arm") for each in (frame, changed))
    assert found["p_sessions"] == expected["p_sessions"]


def test_appended_tidy_tables_are_pointed_out_and_a_list_of_panels_is_read(games):
    panels = [read(games(first_group=20 * day, session=day)).panel for day in (1, 2)]
    (warning,) = read(pd.concat(each.to_frame() for each in panels)).report.warnings
    assert "span sessions" in warning
    assert "24 independent matching groups" in pggirl.analyze(panels).answers[0]


@pytest.mark.parametrize(("part", "units"), [(1, 12), (3, 6)])
@pytest.mark.parametrize("rounds_run_on", [False, True])
@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("phase", [1, 2, 3]),
        ("Part", [1, 2, 3]),
        ("part", [0, 1, 2]),
        ("block", [2, 3, 4]),
        ("part_number", [1, 3, 5]),
        ("supergame", ["m8", "m9", "m10"]),
    ],
)
def test_only_earlier_games_link_the_people_of_a_chosen_one(
    games, strangers, part, units, rounds_run_on, name, labels
):
    frame = pd.concat([games(phase=1), strangers.assign(phase=2), games(phase=3)])
    frame["round"] += 6 * (frame["phase"] - 1) * rounds_run_on
    frame[name] = np.take(labels, frame.pop("phase") - 1)
    reading = read(frame, where=f"{name}={labels[part - 1]}")
    assert (reading.panel.units.max() + 1, reading.report.warnings) == (units, [])


@pytest.mark.parametrize("where", [["lab=A", "part=2"], ["part=2", "lab=A"]])
@pytest.mark.parametrize("same_people", [False, True])
def test_an_earlier_part_links_people_under_a_second_condition_too(
    games, strangers, where, same_people
):
    parts = [strangers.assign(part=1, lab="B" if same_people else "A"), games(part=2, lab="A")]
    namesakes = games(lab="B").assign(group=lambda f: f["participant"] % 12)
    parts += [] if same_people else [namesakes.assign(part=1), namesakes.assign(part=2)]
    assert read(pd.concat(parts), where=where).panel.units.max() + 1 == 6


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"part": "I"}, {"part": "II"}),
        ({"game": "I"}, {"game": "II"}),
        ({"part": "P1"}, {"part": "N1"}),
        ({"phase": "mpcr30"}, {"phase": "mpcr75"}),
        ({"match": 1}, {"match": 2}),
        ({"part": 2, "block": 1}, {"part": 1, "block": 2}),
        ({"part": 2, "block": 1}, {"block": 2, "part": 1}),
    ],
)
@pytest.mark.parametrize("rematched", [False, True])
def test_games_of_unknown_order_are_pointed_out_if_they_could_link(
    games, strangers, first, second, rematched
):
    other = strangers if rematched else games()
    reading = read(pd.concat([other.assign(**first), games(**second)]), where=second)
    assert reading.panel.units.max() + 1 == 12
    assert ["--matching-group" in each for each in reading.report.warnings] == [True] * rematched


def test_a_practice_without_a_phase_leaves_the_order_of_the_others(games, strangers):
    frame = pd.concat([games().query("round == 1"), strangers.assign(phase=1), games(phase=2)])
    reading = read(frame, where="phase=2")
    assert (reading.panel.units.max() + 1, reading.report.warnings) == (6, [])


def test_two_columns_that_count_alike_give_one_order(games, strangers):
    frame = pd.concat([strangers.assign(part=1, phase=1), games(part=2, phase=2)])
    assert read(frame, where="part=2").panel.units.max() + 1 == 6


def test_the_same_ids_in_another_session_link_nobody(games, strangers):
    reading = read(pd.concat([strangers.assign(session=1), games(session=2)]), where="session=2")
    assert (reading.panel.units.max() + 1, reading.report.warnings) == (12, [])


def test_an_exclusion_keeps_apart_the_groups_of_two_phases_with_the_same_numbers(games):
    frame = games(phase=lambda f: 1 + f["group"] // 6, late=lambda f: 1 * (f["participant"] == 0))
    frame["group"] %= 6
    assert read(frame, exclude="late=1").panel.units.max() + 1 == 12


@pytest.mark.parametrize("idle_round", [0, 7])
def test_defaults_in_a_round_that_was_not_played_exclude_and_link_nobody(games, idle_round):
    frame = games(passed=lambda f: 1 * (f["participant"] > 0))
    idle = frame.query("round == 1").assign(round=idle_round, passed=0)
    idle = idle.assign(group=idle["participant"] % 12, contribution=np.nan if idle_round else 5)
    panel = read(pd.concat([frame, idle]), rounds="1:", exclude="passed=0").panel
    assert (panel.n_participants, panel.units.max() + 1) == (47, 12)


@pytest.mark.parametrize("quiz_round", [0, 7, np.nan])
def test_a_flag_from_a_quiz_excludes(games, quiz_round):
    frame = games()
    quiz = frame.query("round == 1").assign(round=quiz_round, contribution=np.nan)
    quiz["failed"] = 1 * (quiz["participant"] < 2)
    assert read(pd.concat([frame, quiz]), exclude="failed=1").panel.n_participants == 46


def test_a_default_in_the_padding_of_some_sessions_excludes_nobody(games):
    frame = games(responded=lambda f: 1 * (f["participant"] > 0))
    idle = frame.query("round == 1").assign(round=7, contribution=np.nan)
    idle["responded"] = np.where(idle["group"] < 6, 0, np.nan)
    assert read(pd.concat([frame, idle]), exclude="responded=0").panel.n_participants == 47


def test_a_flag_in_the_rounds_that_one_session_did_not_play_excludes(games):
    frame = games(session=lambda f: f["group"])
    frame["aborted"] = 1 * ((frame["session"] == 0) & (frame["round"] > 4))
    frame["contribution"] = frame["contribution"].mask(frame["aborted"] == 1)
    assert read(frame, exclude="aborted=1").panel.n_participants == 44


def test_a_flag_in_a_practice_period_excludes_nobody_but_is_reported(games):
    frame = games(late=lambda f: 1 * ((f["participant"] == 5) & (f["round"] == 1)))
    reading = read(frame.assign(round=frame["round"] - 1), rounds="1:", exclude="late=1")
    assert reading.panel.n_participants == 48
    assert "drops nobody: 5 match only" in reading.report.warnings[0]


def test_an_exclusion_that_the_selection_makes_empty_is_reported(games):
    frame = games(
        practice=lambda f: 1 * (f["round"] == 1),
        failed=lambda f: f["practice"] * (f["participant"] == 5),
    )
    (warning,) = read(frame, where="practice=0", exclude="failed=1").report.warnings
    assert "drops nobody: 5 match only" in warning
    other_people = pd.concat([frame.assign(day=1), games(day=2, failed=0)])
    assert not read(other_people, where="day=2", exclude="failed=1").report.warnings


@pytest.mark.parametrize("where", ["arm=0", "arm!=1"])
def test_an_arm_that_stands_only_in_the_first_round_selects_no_rounds(games, where):
    frame = games(arm=lambda f: (f["group"] % 2).where(f["round"] == 1))
    with pytest.raises(pggirl.DataError, match=r"only one of their rounds.*--exclude"):
        read(frame, where=where)
    assert read(frame, where=where, rounds="1:1").panel.n_observations == 24
    assert read(frame, exclude="arm=1").panel.n_observations == len(frame) / 2
    assert read(frame.assign(arm=frame["arm"] * 0), where="arm!=0").panel.horizons.max() == 5


def test_digits_in_the_names_of_games_are_not_their_order(games, strangers):
    frame = pd.concat([games(phase="mpcr 0.8"), strangers.assign(phase="mpcr 0.4")])
    assert read(frame, where="phase=mpcr 0.8").panel.units.max() + 1 == 12


def test_a_selection_that_leaves_everybody_alone_says_so(strangers):
    with pytest.raises(pggirl.DataError, match="alone in the group"):
        read(strangers, where="role=1")


@pytest.mark.parametrize("option", ["punishment", "payoff", "belief", "keep"])
@pytest.mark.parametrize("before", [0, np.nan])
def test_what_a_later_stage_recorded_is_not_lost(games, option, before):
    chosen = games(stage=1, points=1 if option == "payoff" else before)
    later = chosen.assign(stage=2, contribution=np.nan, points=3)
    with pytest.raises(pggirl.DataError, match="no contribution and another points"):
        read(pd.concat([chosen, later]), **{option: "points"})
    for nothing_new in ("3.0", "NA", "-99"):
        both = pd.concat([chosen.assign(points="3"), later.assign(points=nothing_new)])
        assert len(read(both, values="-99=NA", **{option: "points"}).panel.own) == len(chosen)


def test_a_missing_code_is_no_payoff(games):
    frame = games(profit=lambda f: np.where(f["round"] == 6, -99, 20))
    with pytest.raises(pggirl.DataError, match=r"payoff is missing \(48 such rows"):
        read(frame, payoff="profit", values="-99=NA")


def test_who_has_no_entry_in_a_column_per_round_is_named_as_left_out(games):
    frame = games(contribution=lambda f: f["contribution"].mask(f["participant"] == 5))
    wide = frame.pivot(index=["participant", "group"], columns="round", values="contribution")
    wide = wide.add_prefix("give_").reset_index().assign(endowment=20)
    note = pd.DataFrame({"endowment": ["in tokens"]})
    reading = read(pd.concat([wide, note]), contribution="give")
    assert list(reading.report.left_out["participant"]) == ["5"]
    assert np.array_equal(reading.panel.others, read(frame).panel.others)


@pytest.mark.usefixtures("with_recorded")
def test_a_belief_that_was_asked_once_has_no_past_and_is_pointed_out_in_a_tidy_panel(games):
    frame = games(guess=lambda f: f["participant"] % 7)
    direct = pggirl.analyze(frame, belief="guess")
    assert "Contributions go with beliefs" in repr(direct)
    assert "Beliefs go with" not in repr(direct)
    tidy = read(frame, belief="guess").panel
    assert "--belief belief" in pggirl.analyze(tidy).to_html()
    assert pggirl.analyze(tidy, belief="belief").answers == direct.answers


@pytest.mark.parametrize("by", ["arm", None])
def test_games_that_stop_at_random_have_no_drop_outs(games, by):
    frame = games(groups=16, rounds=8, arm=lambda f: f["group"] // 8)
    ends = np.array([3, 3, 4, 5, 6, 7, 8, 8, 3, 4, 4, 5, 5, 6, 7, 8])
    frame = frame[frame["round"] <= ends[frame["group"]]]
    result = pggirl.analyze(frame, by=by)
    assert "attrition" not in result.tables
    assert "for 3 to 8 rounds" in result.answers[0]
    played = frame.groupby("participant")["contribution"].mean() / 20
    assert list(result.participants["mean_own"]) == pytest.approx(list(played))


@pytest.mark.parametrize(
    ("ends", "columns"),
    [
        ([8] * 10 + [2, 3, 3, 4, 5, 5, 6, 7, 8, 8], {}),  # in one arm only
        ([6] * 13 + [2, 3, 4, 8, 6, 6, 8], {}),  # beside a few longer games
        ([2, 3, 4, 5, 6, 7, 7, 6, 5, 8] * 2, {"group": None, "others": 10}),
    ],
)
@pytest.mark.filterwarnings("ignore:The column others", "ignore:Groups are not known")
def test_heavy_attrition_is_not_taken_for_random_stopping(games, ends, columns):
    frame = games(groups=20, rounds=8, arm=lambda f: f["group"] // 10)
    frame = frame[frame["round"] <= np.take(ends, frame["group"])]
    assert "attrition" in pggirl.analyze(frame.assign(**columns).dropna(axis=1), by="arm").tables


@pytest.mark.parametrize("first_session", [1, None])
def test_an_earlier_part_links_people_across_sessions(games, strangers, first_session):
    frame = pd.concat([strangers.assign(part=1, session=first_session), games(part=2, session=2)])
    assert read(frame, where="part=2").panel.units.max() + 1 == 6


@pytest.mark.usefixtures("with_recorded")
def test_a_kept_belief_about_withdrawals_is_not_read_back_as_one_about_contributions(games):
    frame = games(belief=lambda f: f["contribution"], strategy0=3)
    tidy = read(frame, withdrawal="contribution", keep="belief,strategy0").panel
    assert list(tidy.kept) == ["belief_original", "strategy0_original"]
    assert "belief" not in repr(pggirl.analyze(tidy)).lower()


def test_values_may_be_a_list(games):
    frame = games(contribution=lambda f: np.where(f["participant"] % 2, "C", "D"), endowment=1)
    assert list(read(frame, values=["C=1", "D=0"]).panel.mean_own[:2]) == [0, 1]
