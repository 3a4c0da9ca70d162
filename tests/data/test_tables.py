"""Any table: formats, the ways that people save them, and what is refused."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import pggirl
from pggirl import DataError, PggirlWarning
from pggirl.data.reading import checks, files
from pggirl.data.reading.reader import read
from pggirl.data.writers import write_panel

ROUNDING = 1e-12


@pytest.fixture
def lab(rng):
    """Two groups of three for four rounds, with half tokens."""
    rows = pd.MultiIndex.from_product(
        [[f"00{i}" for i in range(1, 7)], range(1, 5)], names=["Subject", "Period"]
    )
    frame = rows.to_frame(index=False)
    return frame.assign(Group=np.repeat([1, 2], 12), Contribution=rng.integers(41, size=24) / 2)


def panel_of(source, **options):
    return read(source, **{"endowment": 20} | options).panel


def partners_mean(frame, keys=("Group", "Period"), share="share"):
    return [
        frame.loc[
            (frame[list(keys)] == row[list(keys)]).all(axis=1) & (frame.index != i), share
        ].mean()
        for i, row in frame.iterrows()
    ]


def same(first, second):
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame(), check_exact=True)


@pytest.mark.parametrize("column", ["Session", "Group"])
def test_a_slip_of_case_is_named_though_its_row_is_left_out(lab, column):
    lab = lab.assign(Session="am", Group=lab["Group"].map({1: "a", 2: "b"}))
    lab.loc[1, column] = lab.loc[1, column].upper()
    report = read(lab, session="Session", endowment=20).report
    assert list(report.left_out["reason"]) == ["alone in the group"]
    assert report.warnings[0].startswith(f"{column} has labels that differ only in case")


def test_the_others_mean_with_changing_groups_and_endowments(lab, rng):
    lab["Group"] = np.column_stack([rng.permutation([1, 1, 1, 2, 2, 2]) for _ in range(4)]).ravel()
    lab["Endowment"] = rng.choice([20, 40], len(lab))
    panel = read(lab.sample(frac=1, random_state=0)).panel
    expected = partners_mean(lab.assign(share=lab["Contribution"] / lab["Endowment"]))
    np.testing.assert_allclose(panel.others, expected, atol=ROUNDING)
    assert (panel.participants[0], panel.units.max()) == ("001", 0)


@pytest.mark.parametrize(("option", "partners"), [("others", 1), ("others_total", 2)])
def test_a_given_column_for_richer_partners_gives_their_mean_share(lab, option, partners):
    lab["Endowment"] = np.where(lab["Subject"].isin(["001", "004"]), 4, 20)
    lab["Contribution"] = lab["Contribution"].clip(upper=lab["Endowment"])
    tokens = partners_mean(lab.assign(share=lab["Contribution"]))
    lab["Saw"] = np.round(partners * np.asarray(tokens))
    panel, report, *_ = read(lab, group_size=3, **{option: "Saw"})
    expected = partners_mean(lab.assign(share=lab["Contribution"] / lab["Endowment"]))
    np.testing.assert_allclose(panel.others, expected, atol=ROUNDING)
    assert report.warnings == []
    with pytest.raises(pggirl.DataError, match="endowments differ, give --group"):
        read(lab.drop(columns="Group"), group_size=3, **{option: "Saw"})


WRITERS = {
    "a.tsv": lambda t, p: t.to_csv(p, sep="\t", index=False),
    "semicolons.csv": lambda t, p: t.to_csv(
        p, sep=";", decimal=",", index=False, encoding="utf-8-sig"
    ),
    "quoted.csv": lambda t, p: t.to_csv(p, decimal=",", index=False, lineterminator="\r"),
    "titles.csv": lambda t, p: p.write_text(
        "Study 1, by group\n\n" + t.to_csv(index=False).replace("\n", "\r\n,,,\n\n") + "The end"
    ),
    "shouting.csv": lambda t, p: t.rename(columns=lambda c: f" {c.upper()} ").to_csv(
        p, index=False
    ),
    "twice.csv": lambda t, p: p.write_text(t.to_csv(index=False) * 2),
    "a.csv.gz": lambda t, p: t.to_csv(p, index=False),
    "aligned.txt": lambda t, p: p.write_text(t.to_string(index=False)),
    "row-names.txt": lambda t, p: t.to_csv(p, sep=" ", index_label=False, quoting=2),
    "trailing.csv": lambda t, p: p.write_text(re.sub(r"(\d)\n", r"\1,\n", t.to_csv(index=False))),
    "comments.csv": lambda t, p: t.assign(Note='a, "b"\nand 3, 4').to_csv(p, index=False),
    "round-names.csv": lambda t, p: t.assign(Period="round_" + t["Period"].astype(str)).to_csv(p),
    "merged.xlsx": lambda t, p: t.set_index(["Group", "Subject", "Period"]).to_excel(p),
    "wide-digit.csv": lambda t, p: p.write_text(
        t.to_csv(index=False).replace("002", "00２", 1), "utf-8"
    ),
    "a.sav": lambda t, p: pyreadstat.write_sav(t, str(p)),
    "a.xlsx": lambda t, p: t.to_excel(p, index=False, startrow=2, startcol=1),
    "a.parquet": lambda t, p: t.set_index("Subject").to_parquet(p),
    "a.dta": lambda t, p: t.astype({"Contribution": "float32"}).to_stata(
        p, write_index=False, value_labels={"Period": {1: "first"}}
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_way_of_saving_gives_the_same_panel(lab, tmp_path, name):
    WRITERS[name](lab, tmp_path / name)
    same(panel_of(tmp_path / name), panel_of(lab))


@pytest.mark.parametrize("name", ["lab.xls", "lab.rds", "lab.rda"])
def test_formats_that_pandas_cannot_write(name):
    panel = panel_of(Path(__file__).parents[1] / "fixtures" / "tables" / name)
    assert (list(panel.participants), list(panel.rounds)) == (["007", "008"], [1, 2, 1, 2])
    assert (list(20 * panel.own), list(20 * panel.others)) == ([5, 7.5, 20, 0], [20, 0, 5, 7.5])


def test_an_unquoted_decimal_comma_is_not_split(tmp_path):
    (tmp_path / "a.csv").write_text("id,round,group,contribution\n1,1,1,7,5\n2,1,1,3\n")
    with pytest.raises(DataError, match="decimal commas"):
        panel_of(tmp_path / "a.csv")


def test_other_encodings_are_named_not_guessed(lab, tmp_path):
    lab.assign(Note="é").to_csv(tmp_path / "a.csv", encoding="cp1252")
    with pytest.raises(DataError, match="--encoding"):
        panel_of(tmp_path / "a.csv")
    same(panel_of(tmp_path / "a.csv", encoding="cp1252"), panel_of(lab))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"Round": 1}, {}, "could be the round: Period, Round"),
        ({}, {"endowment": None}, "never guessed"),
        ({}, {"endowment": 10}, "not between 0 and the endowment"),
        ({}, {"endowment": 0}, "positive"),
        ({"Contribution": "all"}, {}, "row 1: Contribution is 'all'.*--values"),
        ({"Contribution": ["1,000"] * 24}, {}, "decimal or thousands"),
        ({"Contribution": ["1,5", "1.5"] * 12}, {}, "one decimal mark"),
        ({"Group": [None] + [1] * 23}, {}, "row 1: .* group is missing"),
        ({"Group": ["NA"] + [1] * 23}, {}, "row 1: .* group is missing"),
        (
            {"Group": 1, "Session": [1] * 12 + [2] * 12},
            {"participant": "Session,Subject"},
            "spans several values of Session",
        ),
        ({"Period": 1}, {}, "different rows for round 1"),
        ({"Period": [10, 20, 30, 40] * 6}, {}, "Nobody has a round 11"),
        ({"Group": ["#DIV/0!"] * 3 + [1] * 21}, {}, "row 1: Group is #DIV/0!"),
        ({"Endowment": 0}, {"endowment": None}, "not between 0 and the endowment"),
        ({"Contribution": -99}, {}, "--values=-99=NA"),
        ({"Session": 1, "SessionID": [1] * 12 + [2] * 12}, {}, "could be the session"),
        ({"Treatment": ["a"] * 5 + ["A"] + ["a"] * 18}, {}, "row 6: Treatment is 'A', but 'a'"),
        ({"Arm": ["base"] * 5 + ["bsae"] + ["base"] * 18}, {}, "row 6: Arm is 'bsae', but 'base'"),
        ({"Earned": [None] + [1] * 23}, {"payoff": "Earned"}, "row 1: .* payoff is missing"),
        ({"Sum": 1}, {"others_total": "Sum"}, "needs --group-size"),
        ({}, {"contribution": "Contribution", "withdrawal": "Group"}, "not both"),
        ({}, {"group_size": 2}, "has 3 members"),
        ({}, {"group_size": 4}, "has 3 members"),
        ({"Group": 1, "Session": [1] * 12 + [2] * 12}, {}, "spans several values of Session"),
        ({"Group": 1, "Treatment": [1] * 12 + [2] * 12}, {}, "spans several values of Treatment"),
        ({}, {"where": "Group=3"}, "never '3'. Its values are 1, 2"),
        ({}, {"where": "Group"}, "COL=A"),
        ({}, {"rounds": "9:"}, "No rows are left"),
        ({}, {"rounds": "3"}, "FIRST:LAST"),
        ({}, {"keep": "age"}, "no such column"),
        ({}, {"endowmnt": 1}, "no reader option"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(lab, change, options, message):
    with pytest.raises(pggirl.PggirlError, match=message):
        panel_of(lab.assign(**change), **options)


def test_ids_that_restart_in_each_session_or_file(lab, tmp_path):
    second = lab.assign(Contribution=20 - lab["Contribution"])
    both = pd.concat([lab.assign(Session="a"), second.assign(Session="b")])
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    (
        lab.to_csv(paths[0], index=False),
        second.rename(columns=str.lower).to_csv(paths[1], index=False),
    )
    for source, session in [(both, "Session"), (paths, "file")]:
        with pytest.raises(DataError, match=f"--session {session}"):
            panel_of(source)
        panel = panel_of(source, session=session)
        assert (len(panel), panel.units.max() + 1) == (12, 4)
        assert list(panel.keys.columns) == [session, "Subject", "Period"]
    assert len(panel_of(both, participant="Session,Subject", group=["Session", "Group"])) == 12


def test_groups_that_restart_with_a_part_of_the_id_are_doubted(lab):
    both = pd.concat([lab.assign(City="a"), lab.assign(City="b")])
    options = {"endowment": 20, "participant": "City,Subject"}
    assert "as if it were several" in read(both, **options).report.warnings[0]
    assert not read(both, group="City,Group", **options).report.warnings


def test_where_acts_before_the_others_mean_and_exclude_after(lab):
    whole = panel_of(lab)
    assert np.array_equal(panel_of(lab, exclude="Subject=001").others, whole.others[4:])
    with pytest.warns(PggirlWarning, match="splits"):
        split = pggirl.read_panel(lab, endowment=20, where="subject!=001")
    np.testing.assert_allclose(split.others[:4], whole.own[8:12], atol=ROUNDING)
    assert list(panel_of(lab, where={"Group": 2}, rounds=(2, 3)).rounds) == [2, 3] * 3


def test_the_rule_for_drop_outs_gaps_and_people_alone(lab):
    lab["Period"] -= 1
    lab.loc[[1, 15, 19], "Contribution"] = np.nan  # a gap for 001; 004 and 005 leave 006 alone
    panel, report, *_ = read(lab, endowment=20)
    assert list(panel.lengths) == [3, 4, 4, 3, 3, 3]
    assert (list(panel.rounds[:3]), set(panel.horizons)) == ([0, 2, 3], {4})
    reasons = report.left_out.groupby("reason")["participant"].agg(list).to_dict()
    assert reasons == {
        "no contribution": ["001", "004", "005"],
        "alone in the group": ["006"],
    }
    assert panel.others[4] == pytest.approx(lab["Contribution"][9] / 20)
    assert "Group sizes: 1 in 1 group-rounds, 2 in 1" in str(report)


def test_phases_are_series_of_their_own(lab):
    panel = panel_of(pd.concat([lab.assign(Part=1), lab.assign(Part=2)]), phase="Part")
    assert (len(panel), set(panel.lengths), panel.units.max() + 1) == (12, {4}, 2)


def test_words_for_choices(lab):
    panel = panel_of(lab.assign(Contribution=["C", "d"] * 12), values="c=20,D=0")
    assert list(panel.own[:2]) == [1, 0]


@pytest.mark.parametrize("with_groups", [True, False])
@pytest.mark.parametrize("fault", [None, "lagged", "summed", "self-inclusive", "scaled|differs"])
def test_a_doubtful_others_column(simulated, fault, with_groups):
    frame = simulated.to_frame()
    seen = {
        None: frame["others"],
        "lagged": frame.groupby("participant")["others"].shift(fill_value=0),
        "summed": 3 * frame["others"],
        "self-inclusive": ((3 * frame["others"] + frame["own"]) / 4).round(9),
        "scaled|differs": 0.75 * frame["others"],
    }[fault]
    table = frame[["participant", "round", *["group"] * with_groups]].assign(
        contribution=frame["own"], seen=seen
    )
    doubts = (
        read(table, others="seen", endowment=3).report.warnings
        if fault == "summed"
        else read(table, others="seen", endowment=1).report.warnings
    )
    assert pd.Series(doubts, dtype=str).str.contains(fault or "").tolist() == [True] * bool(fault)


@pytest.mark.parametrize("all_or_nothing", [False, True])
@pytest.mark.parametrize(
    ("people", "rounds", "size"), [(400, 1, 4), (400, 3, 2), (400, 10, 2), (10_000, 10, 4)]
)
def test_a_mean_is_called_self_inclusive_only_if_it_is(people, rounds, size, all_or_nothing):
    frame = pggirl.simulate(people, rounds, group_size=size).to_frame()
    given = frame["own"].round() if all_or_nothing else frame["own"]
    total = given.groupby([frame["group"], frame["round"]]).transform("sum")

    def doubts(seen):
        table = frame[["participant", "round"]].assign(contribution=given, seen=seen.round(9))
        return read(table, others="seen", endowment=1).report.warnings

    assert doubts((total - given) / (size - 1)) == []
    assert "self-inclusive" in doubts(total / size)[0]


def test_limits_are_refused_early(lab, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(files.MOST_BYTES + 1)
    with pytest.raises(DataError, match="larger than 500 MB"):
        panel_of(tmp_path / "huge.csv")
    for module, name in [(checks, "MOST_ROUNDS"), (files, "MOST_ROWS")]:
        monkeypatch.setattr(module, name, 3)
        with pytest.raises(DataError, match="the limit is 3"):
            panel_of(lab)


@pytest.mark.parametrize("name", ["a.xlsx", "a.dta", "a.parquet"])
def test_a_damaged_file_is_named(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("x", "y")
    with pytest.raises(DataError, match=name):
        panel_of(tmp_path / name)


def test_several_sheets_are_not_guessed_between(lab, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        lab.to_excel(book, sheet_name="Pilot"), lab.to_excel(book, sheet_name="Main")
    with pytest.raises(DataError, match="Pilot, Main"):
        panel_of(tmp_path / "a.xlsx")
    same(panel_of(tmp_path / "a.xlsx", sheet="main"), panel_of(lab))


def test_what_tidy_prints_reads_back_and_tidies_to_itself(lab, tmp_path, invoke):
    lab.assign(Session="s", Subject="=" + lab["Subject"], age=30).to_csv(
        tmp_path / "raw.csv", index=False
    )
    options = ["--endowment", 20, "--session", "Session", "--keep", "age"]
    status, printed, said = invoke("tidy", tmp_path / "raw.csv", *options)
    assert (status, printed[:28]) == (0, "participant,round,own,others")
    assert "Group sizes: 3" in said
    (tmp_path / "tidy.csv").write_text(printed)
    assert invoke("tidy", tmp_path / "tidy.csv")[1].count("\n") == 25
    again, first = (
        read(tmp_path / "tidy.csv").panel,
        panel_of(tmp_path / "raw.csv", session="Session", keep="age"),
    )
    pd.testing.assert_frame_equal(
        again.to_frame()[first.columns], first.to_frame(), check_exact=True
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('1,1,1,5,"no\n2,1,1,6,yes"\n3,1,1,7,', "line 2: a quote mark"),
        ('1,1,1,5,\n2,1,1,6,"no\n3,1,1,7,', "line 3: a quote mark"),
        ("1,1,1,5,9\nid,round,group,note,contribution\n2,1,1,9,6", "row 3 is a second header"),
        ("1,1,1,7,5,\n2,1,1,3,", "decimal commas"),
    ],
)
def test_rows_neither_vanish_nor_slip(tmp_path, rows, message):
    (tmp_path / "a.csv").write_text(f"id,round,group,contribution,note\n{rows}\n")
    with pytest.raises(DataError, match=message):
        panel_of(tmp_path / "a.csv")


def test_a_gap_between_spaces_is_not_closed(tmp_path):
    (tmp_path / "a.txt").write_text("id round group contribution age\n1 1 1 5 20\n2 1 1  19\n")
    with pytest.raises(DataError, match="line 3 has 4 cells"):
        panel_of(tmp_path / "a.txt")


def test_a_failed_formula_is_no_absence(lab, tmp_path):
    lab = lab.astype(object).assign(Unused="#NAME?")
    lab.loc[2, "Contribution"] = "#VALUE!"
    lab.to_excel(tmp_path / "a.xlsx", index=False, startrow=1)
    with pytest.raises(DataError, match="#VALUE! in cell D5"):
        panel_of(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    "start", [["Mean", None, None], [None, None, None], ["Average", 2.5, 1.5], [3.5, 2.5, 1.5]]
)
def test_a_row_of_means_is_named_and_left_out(lab, start):
    below = pd.DataFrame([[*start, round(lab["Contribution"].mean(), 2)]], columns=lab.columns)
    panel, report, *_ = read(pd.concat([lab, below]), endowment=20)
    same(panel, panel_of(lab))
    assert "row 25 is a row of means" in str(report)


def test_tidy_files_are_read_together_though_an_id_is_spelled_like_ours(lab, tmp_path):
    lab = lab.rename(columns={"Period": "Round"})
    for group, rows in lab.groupby("Group"):
        write_panel(panel_of(rows), tmp_path / f"{group}.csv")
    together = panel_of([tmp_path / "1.csv", tmp_path / "2.csv"])
    assert together.own.tolist() == panel_of(lab).own.tolist()


def test_two_names_for_each_session_are_no_ambiguity(lab):
    both = lab.assign(Session=lab["Group"], SessionID=lab["Group"].map({1: "am", 2: "pm"}))
    same(panel_of(both), panel_of(lab).assign(lab_session=panel_of(lab).group))


def test_a_row_counter_is_no_participant(lab):
    with pytest.raises(DataError, match="--participant, among: Nr"):
        panel_of(lab.rename(columns={"Subject": "Nr"}).assign(id=range(24)))


def test_rows_collapse_only_if_what_is_kept_agrees(lab):
    per_target = pd.concat([lab.assign(points=0), lab.assign(points=1)])
    same(panel_of(per_target), panel_of(lab))
    with pytest.raises(DataError, match="they differ in points"):
        panel_of(per_target, keep="points")


def test_the_advice_on_restarting_ids_and_groups_works(lab):
    seats = lab.assign(Subject=np.tile(np.repeat([1, 2, 3], 4), 2))
    days = pd.concat([lab, lab.assign(Subject="b" + lab["Subject"])])
    days = days.assign(Day=1, Arm=np.repeat(["a", "b"], 24))
    for table, given, option in [(seats, {}, "participant"), (days, {"session": "Day"}, "group")]:
        with pytest.raises(DataError) as error:
            panel_of(table, **given)
        assert "--session" not in str(error.value)
        advice = re.search(rf"--{option} (\w+,\w+)", str(error.value))[1]
        assert set(panel_of(table, **given, **{option: advice}).group_size) == {3}


@pytest.mark.parametrize("suffix", [".dta", ".sav"])
def test_value_labels_name_treatments_but_not_amounts(lab, tmp_path, suffix):
    path, table = tmp_path / f"a{suffix}", lab.assign(arm=lab["Group"], points=lab["Period"])
    labels = {"arm": {1: "base", 2: "fine"}, "Contribution": {0: "none"}, "points": {1: "one"}}
    write = pyreadstat.write_dta if suffix == ".dta" else pyreadstat.write_sav
    write(table.astype({"arm": float, "points": float}), str(path), variable_value_labels=labels)
    panel = panel_of(path, keep="arm,points")
    assert list(panel.first("arm_label")) == ["base"] * 3 + ["fine"] * 3
    assert list(panel.first("arm")) == ["1"] * 3 + ["2"] * 3
    assert list(panel.column("points")[:2]) == ["1", "2"]
    same(panel_of(path, where="arm=fine"), panel_of(path, where="arm=2"))


def test_other_ways_to_state_the_same_play(lab):
    whole, choice = panel_of(lab, group_size=3), lab["Contribution"]
    total = lab.groupby(["Group", "Period"])["Contribution"].transform("sum") - choice
    ids = lab[["Subject", "Period"]]
    wide = lab.pivot(index="Subject", columns="Period", values=["Contribution", "Group"])
    wide.columns = [f"{stem}_{number}" for stem, number in wide.columns]
    for table, options in [
        (ids.assign(Contribution=choice, Sum=total), {"others_total": "Sum"}),
        (ids.assign(Kept=20 - choice, Group=lab["Group"]), {"withdrawal": "kept"}),
        (
            ids.assign(Kept=20 - choice, Sum=40 - total),
            {"withdrawal": "Kept", "others_total": "Sum"},
        ),
        (lab.rename(columns={"Group": "Session"}), {}),
        (wide.iloc[:, ::-1], {"contribution": "contribution"}),
    ]:
        panel = panel_of(table, group_size=3, **options)
        np.testing.assert_allclose(panel.series(), whole.series(), atol=ROUNDING)
    with pytest.raises(DataError, match=r"There are 6 people.*needs --group"):
        panel_of(lab.drop(columns="Group"), group_size=3)


@pytest.mark.parametrize("options", [{}, {"contribution": "give"}])
def test_a_column_per_seat_points_to_the_recipe(options):
    table = pd.DataFrame({"group": 1, "period": [1, 2], "give1": 5, "give2": 0})
    with pytest.raises(DataError, match="Reshape and join"):
        panel_of(table, **options)


def test_sheets_are_sessions_or_phases(lab, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        lab.to_excel(book, sheet_name="A"), lab.to_excel(book, sheet_name="B")
    sessions = panel_of(tmp_path / "a.xlsx", sheet="A,B")
    phases = panel_of(tmp_path / "a.xlsx", sheet="A,B", phase="sheet")
    assert [len(set(each.participants)) for each in (sessions, phases)] == [12, 6]
    assert np.array_equal(sessions.others, np.tile(panel_of(lab).others, 2))


def test_codes_apply_to_a_partners_choice_but_not_to_a_mean():
    table = pd.DataFrame({"id": [1, 2], "round": 1, "choice": [2, 1], "seen": [1, 2]})
    options = {"contribution": "choice", "others": "seen", "values": "1=0,2=1", "endowment": 1}
    assert list(panel_of(table, **options).others) == [0, 1]
    assert list(panel_of(table.assign(seen=[0.5, 1]), **options).others) == [0.5, 1]


def test_no_endowment_and_a_code_for_missing_are_absences(lab):
    absent = lab.index == 1
    blank = panel_of(lab.assign(Contribution=lab["Contribution"].mask(absent)))
    coded = lab.assign(Contribution=lab["Contribution"].mask(absent, -99))
    same(panel_of(coded, values="-99=NA"), blank)
    poor = lab.assign(Contribution=lab["Contribution"].mask(absent, 0), Endowment=20 * ~absent)
    same(read(poor).panel, blank)


def test_partners_tokens_outlast_an_exclusion_and_payoffs_are_never_guessed():
    table = pd.DataFrame(
        {
            "id": [1, 2, 3],
            "endowment": [10, 10, 40],
            "contribution": [0, 5, 40],
            "payoff": [9, 8, -1],
        }
    ).assign(round=1, group=1)
    panel = read(table, exclude="id=3").panel
    assert list(panel.column("others_tokens")) == [22.5, 20]
    assert "payoff_tokens" not in panel.columns
    assert list(read(table, payoff="payoff").panel.column("payoff_tokens")) == [9, 8, -1]


def test_a_running_total_is_no_payoff(lab):
    report = read(lab.assign(Profit=25 * lab["Period"]), endowment=20, payoff="Profit").report
    assert "running total" in report.warnings[0]


def test_blank_rows_show_that_a_game_went_on_unless_they_are_padding(rng):
    rows = pd.MultiIndex.from_product([range(40), range(1, 8)], names=["id", "round"])
    table = rows.to_frame(index=False).assign(contribution=rng.integers(1, 21, len(rows)))
    table["group"] = table["id"] // 2
    table.loc[table["round"] > np.where(table["id"] < 20, 3, 6), "contribution"] = np.nan
    assert set(panel_of(table).horizons) == {6}
    assert set(panel_of(table.dropna()).horizons) == {3, 6}
    wide = table.pivot(index=["id", "group"], columns="round", values="contribution")
    assert set(panel_of(wide.add_prefix("c"), contribution="c").horizons) == {3, 6}


def test_a_round_that_everybody_missed_is_kept_as_a_gap(lab):
    panel, report, *_ = read(lab[lab["Period"] != 3], endowment=20)
    assert (list(panel.rounds[:3]), set(panel.n_decisions)) == ([1, 2, 4], {1})
    assert "Nobody has a round 3" in report.warnings[0]


def test_a_lagged_others_column_is_found_across_gaps(simulated):
    frame = simulated.to_frame().assign(others=simulated.lag(simulated.others)).query("round != 3")
    table = frame[["participant", "round", "group", "others"]].assign(contribution=frame["own"])
    assert "looks lagged" in read(table, endowment=1).report.warnings[0]


def test_rounds_that_are_written_with_a_point_are_the_same_keys(lab):
    plain = lab.rename(columns={"Period": "round"})
    pointed = plain.assign(round=plain["round"].astype(float).astype(str))
    assert list(panel_of(pointed).keys) == list(panel_of(plain).keys) == ["Subject", "round"]


@pytest.mark.parametrize("name", ["session", "treatment"])
def test_matching_groups_whose_numbers_restart_are_not_merged(lab, name):
    copies = [
        lab.assign(Subject=lab["Subject"] + each, Group=lab["Group"] + 2 * k, **{name: each})
        for k, each in enumerate("ab")
    ]
    both = pd.concat(copies).assign(matching_group=lambda f: f["Group"] % 2, day=1)
    with pytest.raises(DataError, match=f"give --matching-group {name},matching_group"):
        panel_of(both)
    assert panel_of(both, matching_group=f"{name},matching_group").units.max() + 1 == 4
    assert panel_of(both, matching_group="day").units.max() + 1 == 1
    returning = pd.concat(lab.assign(phase=each, **{name: each}) for each in "ab")
    assert panel_of(returning.assign(matching_group=1)).units.max() + 1 == 1
