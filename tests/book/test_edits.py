"""After a referee's edit, no page speaks against the paper at settings that it did not use."""

import re

import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl.data.writers import write_panel
from pggirl.replication import Chapter, Verdict
from pggirl.replication.build.book import Build
from pggirl.replication.chapter import FEWEST_DRAWS
from pggirl.replication.parameters import Parameters

QUICK = {"n_repeats": 2, "n_init": 2, "n_simulations": 2}
FIT = "pggirl.DTWClustering(n_clusters, random_state=seed).fit(panel)"
LEFT_OUT = "A conclusion is left out"
# Of a slope within persons in five rounds, where it is -0.5 without the correction.
LOWEST_BIAS, HIGHEST_BIAS = -0.1, 0.03


@pytest.mark.usefixtures("published")
@pytest.mark.parametrize("setting", ["algorithm='ward'", "metric='euclidean'"])
def test_an_edited_line_counts(run_chapter, setting):
    edit = FIT, FIT.replace("random_state", f"{setting}, random_state")
    run = run_chapter(
        "clustering", edit, until='"switching-every-round"', data="published", **QUICK
    )
    assert set(run["claims"]["verdict"]) == {Verdict.NOT_CHECKABLE}
    assert setting in run["claims"].loc["cluster-profiles", "note"]
    assert "unconditional cooperators" not in set(run["profiles"]["name"])
    assert "pggirl-finding" not in run["text"]


@pytest.mark.usefixtures("published")
def test_other_bins_refute_nothing(run_chapter):
    edit = "{2, 3, 5, 7} - {n_bins}", "[]"  # only to save time
    run = run_chapter("k-selection", edit, data="published", n_bins=3, n_repeats=3, n_init=2)
    assert set(run["claims"]["verdict"]) == {Verdict.NOT_CHECKABLE}
    assert run["claims"].loc["k-printed-gains", "outcome"] == Verdict.FAILS
    assert run["text"].count(LEFT_OUT) == 2


def test_another_horizon_is_another_experiment(run_chapter, load):
    load("hausladen2025"), load("jonsson2025")
    run = run_chapter("data", data="published", horizon=20)
    assert run["claims"].loc["data-decline", "data"] == "other experiments"
    assert run["text"].count(LEFT_OUT) == 2
    banner = Build("published", Parameters(horizon=20)).banner
    assert "20-round" in banner
    assert "10-round" not in banner


def test_the_fall_counts_each_game_to_its_own_end(run_chapter, load):
    load("hausladen2025"), load("alsobay2025")
    run = run_chapter("data", until='"data-decline"', data="published", horizon=7)
    whole = run["panel"].take(run["panel"].complete)
    assert len(whole) == len(run["panel"]) > (whole.horizons == whole.horizons.max()).sum()
    falls = [path[0] - path[-1] for path in whole.split(whole.own)]
    assert run["fall"].value == pytest.approx(sum(falls) / len(falls))


def test_a_conclusion_that_fails_on_the_published_defaults_warns(run_chapter, published):
    with pytest.warns(UserWarning, match="no longer support a conclusion of data"):
        run = run_chapter("data", ("fall.low > 0 and", "fall.low > 1 and"), data="published")
    assert run["text"].count(LEFT_OUT) == 1


@pytest.mark.parametrize("name", ["data", "clustering", "learning"])
def test_a_file_without_groups_gives_whole_sentences(run_chapter, simulated, tmp_path, name):
    frame = simulated.take(range(48)).to_frame()[["participant", "round", "own", "others"]]
    write_panel(type(simulated)(frame), file := tmp_path / "people.csv")
    run = run_chapter(name, data=str(file), n_clusters=3, n_bootstrap=3, **QUICK)
    prose = re.sub(r"<script.*?</script>|<img[^>]*>", "", run["text"])
    assert not re.search(r"\(not identified\)|\bnan\b|\binf\b", prose)


def test_a_main_sample_of_long_games_counts_among_them(run_chapter, tmp_path, monkeypatch):
    monkeypatch.setitem(FEWEST_DRAWS, "n_simulations", QUICK["n_simulations"])
    lengths = [pggirl.simulate(24, rounds).to_frame() for rounds in (20, 22)]
    lengths[1][["participant", "group", "matching_group"]] += "b"
    write_panel(pggirl.Panel(pd.concat(lengths)), file := tmp_path / "long.csv")
    edit = "def compete(", "raise SystemExit\ndef compete("  # only to save time
    run = run_chapter("switching", edit, data=str(file), n_intentions=3, **QUICK)
    assert "of 2 samples of 20 rounds" in run["claims"].loc["intentions-type-switching", "ours"]
    assert (run["hiql"].n_intentions, run["hiql"].n_init) == (3, QUICK["n_init"])


@pytest.mark.usefixtures("published")
@pytest.mark.parametrize(("n_bootstrap", "verdict"), [(38, Verdict.INCONCLUSIVE), (39, "holds")])
def test_too_few_draws_decide_nothing(n_bootstrap, verdict):
    page = Chapter("learning", {"data": "published", "n_bootstrap": n_bootstrap})
    page.save("found", table := pd.DataFrame({"alpha": [1]}), "Found")
    page.judge("learning-pgg-level", True, see=table, ours="1", rule="", draws="n_bootstrap")
    assert page.tables["claims"]["outcome"].item() == verdict


@pytest.mark.usefixtures("published")
@pytest.mark.parametrize(("n_simulations", "stands"), [(18, False), (19, True)])
def test_too_few_draws_make_no_finding(n_simulations, stands):
    page = Chapter("clustering", {"data": "published", "n_simulations": n_simulations})
    page.save("found", table := pd.DataFrame({"alpha": [1]}), "Found")
    page.finding("clusters", True, "Headline", "Text", see=table)
    assert ("findings" in page.tables) == stands
    page.say = (said := []).append
    page.conclude(True, "A conclusion")
    assert (said == ["A conclusion"]) == stands


@pytest.mark.usefixtures("published")
@pytest.mark.parametrize(("outcome", "verdict"), [(True, "inconclusive"), (False, "does not hold")])
def test_a_failed_control_takes_back_only_what_would_hold(outcome, verdict):
    page = Chapter("learning", {"data": "published"})
    page.save("found", table := pd.DataFrame({"alpha": [1]}), "Found")
    page.judge("learning-pgg-level", outcome, see=table, ours="1", rule="", control=False)
    assert page.tables["claims"]["outcome"].item() == verdict


def test_a_person_counts_once_however_many_phases(run_chapter, simulated, tmp_path):
    twice = pd.concat(simulated.to_frame().assign(phase=phase) for phase in (1, 2))
    write_panel(pggirl.Panel(twice), file := tmp_path / "phases.csv")
    assert run_chapter("data", data=str(file))["samples"]["people"].item() == len(simulated)


def test_a_few_people_are_not_the_main_sample_for_having_played_ten_rounds(run_chapter, tmp_path):
    few, many = (pggirl.simulate(*each).to_frame() for each in [(8, 10), (40, 6)])
    few[["participant", "group", "matching_group"]] += "b"
    binary = pd.concat([few, many]).drop(columns="simulated").round({"own": 0})
    write_panel(pggirl.Panel(binary), file := tmp_path / "binary.csv")
    run = run_chapter("data", data=str(file))
    assert run["page"].horizon == 6
    assert "all or nothing" in run["claims"].loc["data-conditional-majority", "note"]


def test_the_rounds_of_switches_decide_only_among_many_people(run_chapter, simulated, tmp_path):
    write_panel(simulated[:24], file := tmp_path / "few.csv")
    run = run_chapter("clustering", until="def fills_every", data=str(file), n_clusters=2, **QUICK)
    found = [run["fills_every_round"](pd.Series([0, *[each] * 8])) for each in (3, 30)]
    assert found == [Verdict.INCONCLUSIVE, Verdict.FAILS]
    found = [run["peaks_at_both_ends"]([2 * each, each, each, 2 * each]) for each in (2, 30)]
    assert found == [Verdict.INCONCLUSIVE, Verdict.HOLDS]
    found = [run["peaks_at_both_ends"]([each] * 9) for each in (40, 4000)]
    assert found == [Verdict.INCONCLUSIVE, Verdict.FAILS]
    assert run["peaks_at_both_ends"]([2000, 1000, 1050]) == Verdict.INCONCLUSIVE


@pytest.mark.parametrize(("names", "outcome"), [("==", Verdict.HOLDS), ("!=", Verdict.FAILS)])
def test_a_first_round_that_always_or_never_names_the_type_decides(
    run_chapter, load, names, outcome
):
    load("hausladen2025"), load("gaechter2017")
    first = f"np.where(stated {names} KINDS[1], 0.5, 1.0 * (stated {names} KINDS[2]))"
    edit = 'starters["own"].to_numpy()', first
    run = run_chapter("data", edit, until='"types-first-round-proxy"', data="published")
    assert run["claims"].loc["types-first-round-proxy", "outcome"] == outcome


def test_swapped_intentions_are_no_noise(run_chapter, simulated, tmp_path):
    write_panel(simulated.take(range(24)), file := tmp_path / "people.csv")
    run = run_chapter("intentions", until="em-{what}", data=str(file), n_clusters=2, **QUICK)
    posterior = np.array([[0.9, 0.1], [0.2, 0.8]])
    assert run["distance"](posterior, posterior[:, ::-1]) == 0
    assert run["distance"](posterior, np.add(posterior, [-0.1, 0.1])) == pytest.approx(0.1)


def test_a_coefficient_that_is_not_identified_decides_nothing(run_chapter, tmp_path):
    frame = pggirl.simulate(48, 10).to_frame()[["participant", "round", "group", "own"]]
    defects = (frame["round"] == 10) & (frame["participant"].factorize()[0] % 3 == 0)
    frame["own"] = frame["own"].where(frame["round"] < 3, 1.0 - defects)
    frame.assign(contribution=20 * frame.pop("own"), endowment=20).to_csv(
        file := tmp_path / "a.csv"
    )
    run = run_chapter("learning", until="def coefficients", data=str(file), n_bootstrap=39)
    assert run["estimates"]["pgg"].set_index("parameter")["estimate"].isna()["alpha1"].any()
    assert run["claims"].loc["learning-pgg-conditional", "outcome"] == Verdict.INCONCLUSIVE


def test_the_moody_coefficients_are_judged_rightly_in_short_games(run_chapter, tmp_path, rng):
    truth = {"alpha1": 1.5, "alpha2": -1.6, "alpha3": 1.0, "alpha4": 0.7}
    panel = pggirl.simulate_learners("mcc", truth | {"sigma": 0.3}, participants=4000, rounds=5)
    panel.to_frame().to_csv(file := tmp_path / "a.csv", index=False)
    run = run_chapter(
        "learning", until="def coefficients", data=str(file), n_bootstrap=39, effort="full"
    )
    outcomes, alpha4 = run["claims"]["outcome"], run["found"]["alpha4", "in all games"][0]
    assert outcomes["learning-pgg-level"] == Verdict.HOLDS
    # Within the authors' span, but clearly a change.
    assert 0 < alpha4.low < alpha4.high < run["span"][1]
    assert outcomes["learning-pgg-slope"] == Verdict.INCONCLUSIVE
    level, noise = rng.random(len(panel))[panel.owner], rng.random(len(panel.own))
    collapse = noise * (rng.random(len(noise)) < 0.5**panel.steps)
    own_trends = (level * (1 - panel.steps / 5) + noise) / 2
    placebos = [
        run["within_persons"](panel.assign(own=own))["alpha3"]
        for own in ((level + noise) / 2, collapse, own_trends)
    ]
    assert all(LOWEST_BIAS < each.value < HIGHEST_BIAS for each in placebos)
    assert all(each.low < 0 < each.high for each in placebos[:2])  # own trends leave some bias


@pytest.mark.parametrize(("horizon", "fitted"), [(None, 20), (6, 6)])
def test_the_rules_are_fitted_to_the_length_that_was_asked_for(
    run_chapter, tmp_path, horizon, fitted
):
    short, long = (pggirl.simulate(24, rounds).to_frame() for rounds in (6, 20))
    long[["participant", "group", "matching_group"]] += "b"
    write_panel(pggirl.Panel(pd.concat([short, long])), file := tmp_path / "two.csv")
    options = {"data": str(file), "horizon": horizon, "n_bootstrap": 2}
    run = run_chapter("learning", until="def unpaid", **options)
    assert set(run["panels"]["pgg"].horizons) == {fitted}


@pytest.mark.usefixtures("published")
@pytest.mark.parametrize(("rate", "fails"), [(0.05, True), (0.9, False)])
def test_only_intentions_that_last_refute_frequent_switching(run_chapter, rate, fails):
    # The volatile cluster is replaced by players who give nothing or all, and change at this rate.
    changes = f"np.random.default_rng(0).random(panel.grid(panel.own).shape) < {rate}"
    own = f"(np.cumsum({changes}, axis=1)[panel.owner, panel.steps] + panel.owner) % 2"
    edit = "panel.take(volatile)", f"panel.assign(own={own}).take(volatile)"
    options = {"data": "published", "n_init": 2, "n_repeats": 1}
    run = run_chapter("intentions", edit, until='"intentions-frequent-switching"', **options)
    assert run["like_placebo"].any()
    assert (run["claims"].loc["intentions-frequent-switching", "outcome"] == Verdict.FAILS) == fails
    run["typical"].loc["stay", "paper"] = 0.66  # near the printed ones on average, but not to each
    assert run["close"]("stay", "paper") == Verdict.INCONCLUSIVE


@pytest.mark.parametrize(("people", "outcome"), [(36, Verdict.INCONCLUSIVE), (40, Verdict.FAILS)])
def test_one_length_without_switchers_is_a_failure_if_it_has_ten_groups(
    run_chapter, tmp_path, people, outcome
):
    short = pggirl.simulate(people, 7, types=["free rider", "full cooperator"]).to_frame()
    long = pggirl.simulate(40, 12, types=["free rider", "threshold switcher"]).to_frame()
    long[["participant", "group", "matching_group"]] += "b"
    write_panel(pggirl.Panel(pd.concat([short, long])), file := tmp_path / "two.csv")
    options = {"data": str(file), "n_clusters": 2, "n_init": 2, "n_repeats": 1}
    run = run_chapter("horizons", until='"horizon-switchers"', **options)
    assert (run["purest"][12] > 0.5).all()
    assert run["claims"].loc["horizon-switchers", "outcome"] == outcome
