"""One experiment gives one result, however it was saved, and also by way of a tidy file."""

import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl.data.reading.reader import read
from pggirl.data.writers import write_panel
from pggirl.lab.request import Request
from pggirl.lab.settings import AnalysisSettings


@pytest.fixture
def tidied(tmp_path):
    def tidy(frame, **options):
        write_panel(pggirl.read_panel(frame, verbose=False, **options), file := tmp_path / "t.csv")
        return file

    return tidy


def test_codes_match_whole_numbers_that_were_saved_with_a_point(games, tmp_path):
    frame = games(
        contribution=lambda f: (f["participant"] % 2).mask(f.index == 5),
        points=lambda f: np.where(f["round"] == 2, -99.0, f["round"] % 2),
        endowment=1,
    )
    frame.to_csv(file := tmp_path / "saved.csv", index=False)
    options = {"values": "0=1,1=0,-99=NA", "punishment": "points", "outcome": "points"}
    request = Request(file, AnalysisSettings(), **options)
    panel = request.design.panel
    assert list(panel.mean_own[:2]) == [1, 0]
    for points in (panel.column("punishment"), request.outcomes["points"]):
        assert list(np.isnan(points)) == list(panel.rounds == 2)


def test_shares_are_not_recoded_a_second_time(games, tidied):
    frame = games(contribution=lambda f: f["participant"] % 2, endowment=1)
    with pytest.raises(pggirl.DataError, match="shares already"):
        read(tidied(frame, values="0=1,1=0"), values="0=1,1=0")


def test_a_missing_code_does_not_reach_a_tidy_file(games, tidied):
    frame = games(age=lambda f: np.where(f["participant"] < 3, -99, 20))
    request = Request(tidied(frame, keep="age", values="-99=NA"), AnalysisSettings(), outcome="age")
    assert list(np.isnan(request.outcomes["age"])) == list(frame["age"] < 0)


def test_naming_a_tidy_files_group_does_not_forget_the_excluded(games, tidied):
    file = tidied(games(failed=lambda f: 1 * (f["participant"] % 4 == 0)), exclude="failed=1")
    assert np.array_equal(read(file, group="group").panel.others, read(file).panel.others)


@pytest.mark.parametrize("option", [{"where": "part=2"}, {"phase": "part"}])
def test_a_part_of_a_tidy_files_games_has_its_own_length(games, tidied, option):
    frame = games(rounds=8, part=lambda f: 1 + (f["round"] > 4)).iloc[:-1]
    assert set(read(tidied(frame, keep="part"), **option).panel.horizons) == {4}


def test_appended_tidy_tables_are_known_by_their_arms_too(games):
    parts = [games(treatment="a"), games(first_group=12, treatment="b")]
    both = pd.concat(read(each, keep="treatment").panel.to_frame() for each in parts)
    (warning,) = read(both).report.warnings
    assert "appended tidy tables" in warning
    roles = read(
        games(treatment=lambda f: f["participant"] % 2, group_size=4),
        keep="treatment",
        group="group",
    )
    assert not read(roles.panel.to_frame()).report.warnings


def test_a_tidy_file_remembers_that_its_zeros_were_withdrawals(games, tidied):
    frame = games(
        arm=lambda f: f["group"] % 2, guess=lambda f: 9 * (f["arm"] < 1 + (f["round"] == 1))
    )
    file = tidied(frame, withdrawal="contribution", belief="guess", keep="arm")
    request = Request(file, AnalysisSettings(), by="arm")
    assert list(np.isnan(request.design.panel.column("belief"))) == list(frame["guess"] == 0)


@pytest.mark.parametrize("option", [{"belief": "guess"}, {"strategy": "cc"}])
def test_amounts_taken_are_not_named_after_tidying(games, tidied, option):
    frame = games(guess=5, cc0=0, cc1=5, cc2=9)
    file = tidied(frame, withdrawal="contribution", keep="guess,cc0,cc1,cc2")
    with pytest.raises(pggirl.DataError, match="amounts taken"):
        read(file, **option)


def test_somebody_without_a_session_stays_in_their_group(games):
    frame = games(session=lambda f: (f["group"] // 3).mask(f["participant"] == 0))
    assert read(frame).panel.units.max() + 1 == 12


def test_ids_and_arms_that_equal_a_missing_code_are_kept(games):
    frame = games(treatment=lambda f: np.where(f["group"] < 6, "none", "peer"), endowment=30)
    frame = frame.rename(columns={"group": "Group"}).assign(contribution=lambda f: f["round"])
    panel = pggirl.read_panel(frame, keep="treatment,Group", values="none=NA,9=NA", verbose=False)
    assert panel.kept.notna().all(axis=None)


def test_a_code_with_a_label_is_missing_too(games, tidied, tmp_path):
    frame = games(sex=lambda f: np.where(f["participant"] < 3, -99, 1 + f["participant"] % 2))
    labels = {"sex": {-99: "refused", 1: "m", 2: "f"}}
    frame.to_stata(file := tmp_path / "lab.dta", value_labels=labels)
    kept = read(tidied(file, keep="sex", values="-99=NA")).panel.kept
    for name in ("sex", "sex_label"):
        assert list(kept[name].isna()) == list(frame["sex"] < 0)


def test_a_missing_code_does_not_make_decimals_look_like_thousands(games):
    frame = games(seconds=lambda f: np.where(f["round"] == 1, 999, 1.011))
    request = Request(frame, AnalysisSettings(), outcome="seconds", values="999=NA")
    assert np.nanmax(request.outcomes["seconds"]) == 1.011


def test_a_session_that_was_chosen_as_the_unit_may_hold_both_arms(games, tidied):
    frame = games(session=lambda f: f["group"] // 4, treatment=lambda f: f["group"] % 2)
    assert not read(tidied(frame, matching_group="session", keep="treatment")).report.warnings


def test_another_choice_in_a_tidy_file_gets_its_own_others(games, tidied):
    file = tidied(games(second=10), keep="second")
    assert set(read(file, contribution="second", group="group").panel.others) == {0.5}


def test_naming_the_group_mends_the_others_after_a_tidy_file_was_edited(games):
    edited = read(games()).panel.to_frame().assign(own=0.25)
    assert "Give --group alone" in read(edited).report.warnings[0]
    assert set(read(edited, group="group").panel.others) == {0.25}
