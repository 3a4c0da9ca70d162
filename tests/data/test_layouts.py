"""The paper's layout and pggirl's own, which need no options."""

import pandas as pd
import pytest

from pggirl import DataError, Panel, read_panel, round_payoffs
from pggirl.data.reading import derived, reader
from pggirl.data.writers import write_panel

HEADER = "uid,period,contr_nrmd,contr_oth_nrmd\n"


def read(tmp_path, text):
    (tmp_path / "panel.csv").write_text(text, "utf-8")
    return reader.read(tmp_path / "panel.csv").panel


def test_ids_stay_text_and_others_are_not_rescaled(tmp_path):
    panel = read(tmp_path, HEADER + "007,1,0.5,0.75\nNA,1,1,0\n7,1,0,0\n")
    assert list(panel.participants) == ["007", "7", "NA"]
    assert panel.others[0] == 0.75
    assert list(panel.keys.columns) == ["uid", "period"]


def test_what_is_written_reads_back_exactly(tmp_path, simulated):
    write_panel(simulated, tmp_path / "panel.csv")
    again = read_panel(tmp_path / "panel.csv")
    pd.testing.assert_frame_equal(again.to_frame(), simulated.to_frame(), check_exact=True)
    assert again.simulated


def test_gaps_windows_tokens_and_payoffs_read_back(tmp_path):
    rows = {"id": [1, 1, 2, 2, 3], "round": [1, 3, 1, 3, 1], "endowment": [10, 10, 40, 40, 10]}
    table = pd.DataFrame(rows).assign(group=1, contribution=7, profit=-1.5, game_end="noon")
    panel = reader.read(table, payoff="profit", exclude="id=2", keep="game_end").panel
    assert {"game_start", "others_tokens", "payoff_tokens"} <= set(panel.columns)
    write_panel(panel, tmp_path / "panel.csv")
    again = read_panel(tmp_path / "panel.csv")
    pd.testing.assert_frame_equal(
        again.to_frame()[panel.columns], panel.to_frame(), check_exact=True
    )
    assert list(read_panel(tmp_path / "panel.csv", rounds=":2").horizons) == [2, 2]


@pytest.fixture
def uneven(tmp_path):
    """A tidy file of rich and poor, one of whom drops out."""
    rows = {"id": [1, 1, 2, 2, 3], "round": [1, 2, 1, 2, 1], "endowment": [10, 10, 40, 40, 10]}
    panel = reader.read(pd.DataFrame(rows).assign(group="x", contribution=7), mpcr=0.5).panel
    write_panel(panel, tmp_path / "uneven.csv")
    return tmp_path / "uneven.csv"


def test_tidy_files_are_read_together_though_only_one_needs_derived_columns(uneven):
    rows = {"id": [4, 4, 5, 5], "round": [2, 3, 2, 3], "contribution": [1, 2, 3, 4]}
    even = reader.read(pd.DataFrame(rows).assign(group="y"), endowment=20, mpcr=0.5).panel
    write_panel(even, uneven.with_name("even.csv"))
    both = reader.read([uneven, uneven.with_name("even.csv")]).panel
    assert list(both.horizons) == [2] * 5
    assert list(both.column("others_tokens")) == pytest.approx([7] * 5 + [3, 4, 1, 2])
    assert list(both.column("others_endowment")[5:]) == [20] * 4


def test_a_tidy_file_keeps_its_payoffs_under_another_endowment(uneven):
    in_tokens, in_shares = (reader.read(uneven, **each).panel for each in ({}, {"endowment": 1}))
    assert round_payoffs(in_shares) == pytest.approx(round_payoffs(in_tokens))


def test_an_edited_tidy_file_reads_alike_alone_and_with_another(uneven):
    edited = pd.read_csv(uneven).drop(columns=derived.COLUMNS)
    edited = edited.assign(participant=edited["participant"] + 10, group="y", matching_group=2)
    alone, both = (reader.read(each).panel for each in (edited, [uneven, edited]))
    assert list(alone.horizons) == list(both.horizons[3:]) == [2, 2, 2]
    assert list(both.column("others_endowment")[5:]) == [25, 40, 10, 10, 25]


def test_recorded_payoffs_are_tokens_whatever_endowment_a_tidy_file_had():
    rows = {"participant": [1, 2], "round": 1, "own": [0.5, 1], "others": [1, 0.5], "endowment": 1}
    table = pd.DataFrame(rows).assign(profit=[25, 15])
    panel = reader.read(table, endowment=20, payoff="profit").panel
    assert list(round_payoffs(panel)) == [1.25, 0.75]


def test_formulas_are_disarmed_and_restored(tmp_path):
    ids = ["=1+1", "@x", "-5", "'=y", "+a"]
    panel = Panel(pd.DataFrame({"participant": ids, "round": 1, "own": 0.0, "others": 0.0}))
    write_panel(panel, tmp_path / "panel.csv")
    written = pd.read_csv(tmp_path / "panel.csv", dtype=str)["participant"]
    assert set(written) == {"'=1+1", "'@x", "-5", "''=y", "'+a"}
    assert set(read_panel(tmp_path / "panel.csv").participants) == set(ids)


@pytest.mark.parametrize(
    "text",
    [
        "",
        HEADER,
        "a,b\n1,2\n",
        HEADER + "1,1,x,0\n",
        HEADER + "1,1,5,0\n",
        HEADER + "1,1,0,5,0,5\n",
    ],
)
def test_bad_files_are_refused(tmp_path, text):
    with pytest.raises(DataError):
        read(tmp_path, text)
