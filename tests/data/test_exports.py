"""The paper's file keeps its groups and its correction under any reader options."""

import numpy as np
import pandas as pd
import pytest

from pggirl import Panel, assign_paper_types, read_panel, round_payoffs
from pggirl.data import exports, registry
from pggirl.data.hausladen import corrected
from pggirl.data.writers import write_panel
from pggirl.replication.datasets import open_dataset

ROUNDING = 1e-9


def true_payoffs(panel):
    """The published others' column is the partners' sum over four."""
    return 1 - panel.own + 0.4 * (panel.own + 4 * panel.others)


@pytest.fixture
def path(published):
    return registry.entries()[registry.PAPER_DATA].file


def test_options_that_agree_give_the_published_sample(path, published):
    sample = open_dataset(str(path), mpcr="0.4", endowment="20", group_size="4").pooled
    assert sample.is_published_file
    assert sample.panel.to_frame().equals(published.to_frame())


def test_other_options_keep_groups_and_correction(path, published):
    panel = open_dataset(str(path), mpcr=0.5, rounds="1:5").pooled.true_scale
    assert np.array_equal(panel.units, published.units)
    assert (set(panel.mpcr), panel.others.max()) == ({0.5}, 1)


def test_payoffs_get_the_partners_true_mean(path):
    (panel, report, *_), recognised = exports.read_files([path], mpcr=0.4)
    frame = panel.to_frame()
    members = frame.groupby(["group", "round"])["own"]
    whole = members.transform("size") == 4
    partners = 20 * (members.transform("sum") - frame["own"]) / 3
    assert (recognised, report.warnings, whole.sum(), panel.others.max()) == (True, [], 2960, 0.75)
    np.testing.assert_allclose(frame["others_tokens"][whole], partners[whole], atol=ROUNDING)


def test_the_loaded_panel_has_the_payoffs_of_the_true_mean(published):
    np.testing.assert_allclose(
        round_payoffs(published, 0.4), true_payoffs(published), atol=ROUNDING
    )


def test_the_loaded_panel_has_the_same_payoffs_in_another_unit(published):
    in_shares = published.assign(endowment=1, mpcr=0.4)
    np.testing.assert_allclose(round_payoffs(in_shares), true_payoffs(published), atol=ROUNDING)


def test_the_plainly_read_file_is_not_rescaled_for_the_papers_types(path, published):
    plain, half = read_panel(path), np.arange(len(published) // 2)
    assert assign_paper_types(plain).equals(assign_paper_types(published))
    assert assign_paper_types(plain[half]).equals(assign_paper_types(published[half]))


def test_nor_is_a_copy_of_its_numbers_alone(published):
    bare = Panel(published.to_frame()[["participant", "round", "own", "others"]])
    assert assign_paper_types(bare).equals(assign_paper_types(published))


def test_the_plainly_read_file_has_the_groups_and_payoffs_of_the_commands(path, published):
    plain = read_panel(path)
    assert np.array_equal(plain.units, published.units)
    np.testing.assert_allclose(round_payoffs(plain), true_payoffs(published), atol=ROUNDING)


@pytest.mark.parametrize("lacking", [["others_tokens"], ["others_tokens", "endowment"]])
def test_a_part_that_was_saved_without_tokens_has_the_true_payoffs(published, lacking):
    part = published.take(published.units < 40)
    read = read_panel(part.to_frame().drop(columns=lacking))
    np.testing.assert_allclose(round_payoffs(read), true_payoffs(part), atol=ROUNDING)


def test_the_same_layout_in_another_file_is_left_alone(path, tmp_path):
    other = pd.read_csv(path)
    other.loc[0, "contr_nrmd"] = abs(other.loc[0, "contr_nrmd"] - 0.05)
    other.to_csv(tmp_path / "a.csv", index=False)
    reading, recognised = exports.read_files([tmp_path / "a.csv"])
    assert (recognised, reading.panel.group) == (False, None)


@pytest.mark.parametrize("name", ["windows.csv", "sorted.xlsx", "tidy.csv"])
def test_the_file_is_known_however_it_was_saved(path, tmp_path, invoke, name):
    (tmp_path / "windows.csv").write_text(path.read_text("utf-8"), newline="\r\n")
    pd.read_csv(path).sort_values("period").to_excel(tmp_path / "sorted.xlsx", index=False)
    invoke("tidy", path, "--out", tmp_path / "tidy.csv")
    (saved, report, *_), recognised = exports.read_files([tmp_path / name])
    assert (recognised, report.warnings) == (True, [])
    original = exports.read_files([path])[0].panel.to_frame()
    pd.testing.assert_frame_equal(saved.to_frame()[original.columns], original)
    assert open_dataset(str(tmp_path / name)).pooled.is_published_file
    part = open_dataset(str(tmp_path / name), rounds="1:5").pooled
    assert (len(set(part.panel.units)), len(set(part.designs))) == (122, 2)


@pytest.mark.parametrize("selection", [{"where": "uid!=3"}, {"exclude": "uid=3"}])
def test_a_selection_of_people_is_known_too(path, selection):
    reading, recognised = exports.read_files([path], **selection)
    assert (recognised, len(reading.panel), len(set(reading.panel.units))) == (True, 361, 122)


def test_the_loaded_panel_is_known_like_its_file_and_a_corrected_one_is_left_alone(path, published):
    of_file = exports.read_files([path])[0].panel
    (panel, report, *_), recognised = exports.read_files([published.to_frame()])
    assert (recognised, report.warnings) == (True, [])
    for name in ("others", "others_tokens", "mpcr"):
        assert np.array_equal(panel.column(name), of_file.column(name))
    assert not exports.read_files([corrected(published).to_frame()])[1]


def test_a_saved_part_of_the_panel_is_corrected_and_not_taken_for_the_whole(published, tmp_path):
    write_panel(published.take(published.units < 40), tmp_path / "part.csv")
    sample = open_dataset(str(tmp_path / "part.csv")).pooled
    assert (sample.is_published_file, sample.panel.others.max()) == (False, 1)
