"""A file with value labels gives what the same data give as text."""

import numpy as np
import pandas as pd
import pytest

from pggirl import DataError
from pggirl.data.reading.reader import read
from pggirl.lab.request import Request
from pggirl.lab.settings import AnalysisSettings

AMOUNTS = {1: "0", 2: "10", 3: "20", 4: "5"}  # as Stata's encode numbers them


@pytest.fixture
def rows():
    frame = pd.DataFrame(np.indices((8, 3)).reshape(2, -1).T + 1, columns=["subject", "period"])
    return frame.assign(group=(frame["subject"] + 1) // 2, contribution=frame.index % 4 + 1)


@pytest.fixture
def stata(tmp_path):
    def saved(frame, name="a", **labels):
        frame.to_stata(path := tmp_path / f"{name}.dta", write_index=False, value_labels=labels)
        return path

    return saved


def panel_of(source, **options):
    return read(source, **{"endowment": 20} | options).panel


@pytest.mark.parametrize("values", [None, "1=0,2=10,3=20,4=5"])
def test_labels_that_are_numbers_are_the_amounts(rows, stata, values):
    file = stata(
        rows.assign(mpcr=1, subject=rows["subject"] % 8 + 1),
        contribution=AMOUNTS,
        mpcr={1: "0.6"},
        subject={code: str(100 + code) for code in range(1, 9)},
    )
    panel = panel_of(file, values=values)
    assert sorted(20 * panel.own) == sorted([0, 10, 20, 5] * 6)
    assert set(panel.mpcr) == {0.6}
    assert list(panel.participants) == list("12345678")


def test_a_column_per_round_is_read_by_its_labels(rows, stata):
    wide = rows.pivot(index=["subject", "group"], columns="period", values="contribution")
    wide = wide.add_prefix("give").reset_index()
    panel = panel_of(stata(wide, give1=AMOUNTS, give2=AMOUNTS, give3=AMOUNTS), contribution="give")
    assert list(20 * panel.own) == [0, 10, 20, 5] * 6


def test_plain_amounts_do_not_take_another_files_labels(rows, stata):
    files = [stata(rows[:12], contribution=AMOUNTS), rows[12:]]
    assert list(20 * panel_of(files).own) == [0, 10, 20, 5] * 3 + [1, 2, 3, 4] * 3


def test_values_name_labels(rows, stata):
    frame = rows.assign(contribution=rows.index % 2, points=np.where(rows["period"] == 1, 99, 2))
    file = stata(frame, contribution={0: "C", 1: "D"}, points={99: "refused"})
    options = {"values": "C=1,D=0,refused=NA", "punishment": "points", "outcome": "points"}
    request = Request(file, AnalysisSettings(), endowment=1, **options)
    assert list(request.design.panel.own) == [1, 0] * 12
    for points in (request.design.panel.column("punishment"), request.outcomes["points"]):
        np.testing.assert_array_equal(points, [np.nan, 2, 2] * 8)


def test_an_outcome_and_a_selection_go_by_numbers_in_labels(rows, stata):
    file = stata(rows.assign(fine=rows["group"]), fine={1: "0", 2: "1", 3: "2", 4: "4"})
    request = Request(file, AnalysisSettings(), endowment=20, outcome="fine", where="fine=1,4")
    assert list(request.design.panel.participants) == list("3478")
    assert list(request.outcomes["fine"]) == [1] * 6 + [4] * 6


def test_an_unlabelled_value_or_file_loses_no_labels(rows, stata):
    frame = rows.assign(status=rows["subject"].map({1: 2, 3: 2, 4: 3, 5: 2}).fillna(1))
    labels = {1: "ok", 2: "confused", 8: "missing", 9: "missing"}
    files = [stata(frame[:6], status=labels), stata(frame[6:12], "b", status=labels), frame[12:]]
    panel = panel_of(files, exclude="status=confused", keep="status")
    assert list(panel.participants) == list("24678")
    assert list(panel.first("status_label")) == ["ok", "3", "ok", "ok", "ok"]


def test_one_label_does_not_join_two_arms(rows, stata):
    file = stata(rows.assign(arm=rows["group"]), arm={1: "base", 2: "fine", 3: "fine", 4: "gift"})
    assert list(panel_of(file, keep="arm").first("arm_label")[::2]) == ["base", "2", "3", "gift"]


def test_a_missing_code_is_no_level_and_no_group(rows):
    unknown = rows["subject"].isin([1, 3])
    with pytest.raises(DataError, match="sex is empty, or a missing code"):
        frame = rows.assign(sex=(rows["subject"] % 2).mask(unknown, -99))
        Request(frame, AnalysisSettings(), endowment=20, by="sex", values="-99=NA")
    with pytest.raises(DataError, match="the group is missing"):
        panel_of(rows.assign(group=rows["group"].mask(unknown, -99)), values="-99=NA")


@pytest.mark.parametrize("names", [("0,4", "0,75"), ("fine, partners", "none, partners")])
def test_a_value_with_a_comma_can_be_selected(rows, names):
    frame = rows.assign(arm=np.where(rows["group"] == 1, *names))
    assert list(panel_of(frame, where=f"arm={names[0]}").participants) == ["1", "2"]
