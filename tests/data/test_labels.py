"""A file with value labels gives what the same data give as text."""

import numpy as np
import pandas as pd
import pytest

from pggirl import DataError, power
from pggirl.data.reading import statistical
from pggirl.data.reading.reader import read
from pggirl.lab.request import Request, read_with
from pggirl.lab.settings import AnalysisSettings

AMOUNTS = {1: "0", 2: "10", 3: "20", 4: "5"}  # as Stata's encode numbers them
OPTIONS = {"endowment": 20, "values": "-99=NA"}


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
        rows.assign(mpcr=1),
        contribution=AMOUNTS,
        mpcr={1: "0.6"},
        subject={code: str(100 + code) for code in range(1, 9)},
    )
    panel = panel_of(file, values=values)
    assert list(20 * panel.own) == [0, 10, 20, 5] * 6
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
    labels, frame = {1: "base", 2: "fine", 3: "fine", 4: "gift"}, rows.assign(arm=rows["group"])
    each = [stata(part, f"arm{arm}", arm=labels) for arm, part in frame.groupby("arm")]
    for files in (stata(frame, arm=labels), each):
        arms = panel_of(files, keep="arm").first("arm_label")
        assert list(arms[::2]) == ["base", "2", "3", "gift"]


def test_files_that_number_their_arms_apart_are_joined_by_the_labels(rows, stata):
    first = stata(rows[:12].assign(arm=rows["group"]), arm={1: "base", 2: "fine"})
    second = stata(rows[12:].assign(arm=1), "b", arm={1: "fine"})
    arms = panel_of([first, second], keep="arm").first("arm_label")
    assert list(arms) == ["base"] * 2 + ["fine"] * 6


def outcomes(files, **options):
    request = Request(files, AnalysisSettings(), endowment=20, outcome="y", **options)
    return request.outcomes["y"][::6], request.warnings


def test_an_outcomes_words_do_not_change_its_numbers(rows, stata):
    files = [stata(rows[k : k + 12].assign(y=20 + k), f"{k}", y={20 + k: "all"}) for k in (0, 12)]
    assert list(outcomes(files)[0]) == [20, 20, 32, 32]
    scale = stata(rows.assign(y=rows["group"]), y={1: "unfair", 2: "-1", 3: "0", 4: "fair"})
    numbers, (warning,) = outcomes(scale)
    assert (list(numbers), "read by its codes" in warning) == ([1, 2, 3, 4], True)
    ends = stata(rows.assign(y=rows["group"]), y={1: "-2", 4: "+1"})
    assert list(outcomes(ends)[0]) == [1, 2, 3, 4]
    twice = stata(rows.assign(y=rows["group"]), y={3: "missing", 4: "missing"})
    np.testing.assert_array_equal(outcomes(twice, values="missing=NA")[0], [1, 2, np.nan, np.nan])


def test_numbers_in_labels_survive_a_tidy_file(rows, stata):
    tidy = panel_of(stata(rows.assign(y=rows["group"]), y=AMOUNTS), keep="y").to_frame()
    assert list(outcomes(tidy)[0]) == [0, 10, 20, 5]
    assert list(outcomes([tidy[:12], tidy[12:].drop(columns="y_label")])[0]) == [0, 10, 3, 4]


def test_a_labelled_outcome_may_have_a_name_that_the_panel_uses(rows, stata):
    file = stata(rows.assign(mpcr=rows["group"]), mpcr={1: "least"})
    request = Request(file, AnalysisSettings(), endowment=20, mpcr=0.4, outcome="mpcr")
    assert list(request.outcomes["mpcr"][::6]) == [1, 2, 3, 4]


@pytest.mark.parametrize(("asked", "groups"), [("2,4", "12"), ("1,2", "12"), ("2,3", "23")])
def test_a_list_is_of_labels_or_of_codes(rows, stata, asked, groups):
    file = stata(rows.assign(t=rows["group"]), t={1: "2", 2: "4", 3: "8", 4: "16"})
    assert set(panel_of(file, where=f"t={asked}").group) == set(groups)


def test_labels_follow_a_column_that_is_spelled_in_two_ways(rows, stata):
    plain = rows[:12].rename(columns={"contribution": "Contribution"})
    panel = panel_of([plain, stata(rows[12:], contribution=AMOUNTS)])
    assert list(20 * panel.own[12:]) == [0, 10, 20, 5] * 3


def test_an_id_is_selected_as_it_is_shown_and_an_arm_also_by_its_code(rows, stata):
    reversed_ids = {code: str(9 - code) for code in range(1, 9)}
    file = stata(rows.assign(t=1 + (rows["group"] > 2)), subject=reversed_ids, t={1: ".4", 2: ".8"})
    assert list(panel_of(file, exclude="subject=3", where="t=1").participants) == list("124")


def test_labels_of_tagged_missing_values_do_no_harm():
    labels = {1: "yes", float("nan"): "refused", float("nan"): "not asked"}  # R's, from Stata's .a
    table = statistical._table([("answer", pd.Series([1, np.nan]), labels)])
    assert list(table.iloc[:, 1].fillna("")) == ["yes", ""]


def test_a_missing_code_is_no_level_and_no_group(rows):
    unknown = rows["subject"].isin([1, 3])
    frame = rows.assign(sex=(rows["subject"] % 2).mask(unknown, -99))
    with pytest.raises(DataError, match="sex is empty, or a missing code"):
        Request(frame, AnalysisSettings(), by="sex", **OPTIONS)
    assert read_with([frame], {"--by": "sex"}, OPTIONS)[0].panel.kept["sex"].isna().sum() == 6
    frame = rows.assign(group=rows["group"].mask(rows["subject"] < 3, -99))
    with pytest.raises(DataError, match="the group is missing"):
        read(frame, **OPTIONS)
    assert len(read(frame, where="group!=-99", **OPTIONS).panel) == 6


@pytest.mark.parametrize("gap", ["NA", "NaN", "nan", "#N/A", ".", ""])
@pytest.mark.parametrize("levels", [[0.5, 1.5], ["none", "some"]])
def test_what_a_program_writes_for_missing_is_no_level(rows, tmp_path, gap, levels):
    kind = (rows["subject"] % 2).map(dict(enumerate(levels))).mask(rows["subject"].isin([1, 3]))
    rows.assign(kind=kind).to_csv(file := tmp_path / "saved.csv", index=False, na_rep=gap)
    with pytest.raises(DataError, match=r"kind is empty, or a missing code.*--exclude"):
        Request(file, AnalysisSettings(), by="kind", endowment=20)
    with pytest.raises(DataError, match="kind is empty, or a missing code"):
        power(panel_of(file, keep="kind"), 0.1, by="kind")
    request = Request(file, AnalysisSettings(), by="kind", exclude=f"kind={gap}", endowment=20)
    assert request.design.labels == list(map(str, levels))
    theirs = Request(file, AnalysisSettings(), compare_with="kind", endowment=20).their_types
    assert (theirs.isna().sum(), theirs.nunique()) == (2, 2)


def test_one_of_two_arms_may_be_called_na(rows, stata):
    frame = rows.assign(told=np.take(["A", "NA"], rows["group"] % 2))
    request = Request(stata(frame), AnalysisSettings(), by="told", endowment=20)
    assert request.design.labels == ["A", "NA"]


@pytest.mark.parametrize("least", ["0.0", "-1.0", "0.5"])
def test_a_reference_means_a_label_with_a_point_before_it_means_a_code(rows, stata, least):
    file = stata(rows.assign(fine=rows["group"] % 2 + 1), fine={1: least, 2: "1.0"})
    request = Request(file, AnalysisSettings(), by="fine", reference="1", endowment=20)
    assert request.design.labels == ["1.0", least]


@pytest.mark.parametrize("names", [("0,4", "0,75"), ("fine, partners", "none, partners")])
def test_a_value_with_a_comma_can_be_selected(rows, names):
    frame = rows.assign(arm=np.where(rows["group"] == 1, *names))
    assert list(panel_of(frame, where=f"arm={names[0]}").participants) == ["1", "2"]


@pytest.fixture
def two_files(rows, tmp_path):
    """The levels of `dose`, after two programs have each written a file in their own way."""

    def levels(first, second):
        for group, spellings in {1: first, 2: second}.items():
            frame = rows.assign(dose=np.take(spellings, rows["subject"] % 2))
            frame.query(f"group == {group}").to_csv(tmp_path / f"{group}.csv", index=False)
        files = sorted(tmp_path.glob("*.csv"))
        return Request(files, AnalysisSettings(), by="dose", endowment=20).design.labels

    return levels


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        (["0", "1"], ["0.0", "1.0"]),
        (["-1", "0.5"], ["-1.0", "0.5"]),
        (["0", "10"], [".00", "10.00"]),
        (["-0.4", "0.75"], ["-.4", ".75"]),
        (["FALSE", "TRUE"], ["False", "True"]),
        (["FALSE", "TRUE"], ["false", "true"]),
    ],
)
def test_a_level_is_the_same_however_a_program_spells_it(two_files, usual, other):
    assert two_files(usual, other) == usual


def test_only_numbers_are_respelled(two_files):
    assert set(two_files(["v1", "v1.0"], ["m²", "1"])) == {"v1", "v1.0", "m²", "1"}
    assert set(two_files(["m²", "1.0"], ["m²", "1"])) == {"m²", "1"}


@pytest.mark.parametrize("twins", [("1.1", "1.10"), ("0.5", "0,5"), ("100000", "1e+05")])
def test_levels_that_may_be_one_number_are_refused(two_files, twins):
    with pytest.raises(DataError, match="dose has one number in several spellings"):
        two_files(*(["7", each] for each in twins))


@pytest.mark.parametrize("level", ["1", "NA"])
def test_two_ways_of_writing_missing_are_not_two_levels(two_files, level):
    with pytest.raises(DataError, match="dose is empty, or a missing code"):
        two_files([level, "NA"], [level, "."])


@pytest.mark.parametrize("arms", [["0", "1", "NA"], ["a", "b", "NA"], ["a", "b", "."]])
def test_a_treatment_can_be_missing_too(rows, arms):
    frame = rows.assign(treatment=np.take(arms, rows["group"] % 3))
    with pytest.raises(DataError, match="treatment is empty, or a missing code"):
        Request(frame, AnalysisSettings(), by="treatment", endowment=20)
