"""What R, Stata, Parquet and workbooks hold besides plain cells, and roles that look like arms."""

import re
import tracemalloc
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from pggirl import DataError
from pggirl.data.reading.reader import read

TABLES = Path(__file__).parents[1] / "fixtures" / "tables"
OWN = [0.1, 0.2, 0.9, 0.4]


@pytest.fixture
def pair():
    return pd.DataFrame(
        {"id": [1, 1, 2, 2], "round": [1, 2, 1, 2], "group": 1, "contribution": [2, 4, 18, 8]}
    )


def panel_of(source, **options):
    return read(source, endowment=20, **options).panel


@pytest.mark.parametrize("name", ["classes.rds", "workspace.RData"])
def test_r_classes_keep_their_meaning(name):
    panel = panel_of(TABLES / name, keep="role,city,day,start,late")
    assert list(panel.participants) == ["9007199254740993", "9007199254740995"]
    assert list(panel.own) == [0.1, 0.2, 0.4, 1, 0, 0.5]
    assert list(panel.first("role")) == ["1", "2"]
    assert list(panel.first("role_label")) == ["leader", "élève"]
    assert list(panel.first("city_label")) == ["Bonn", "Zurich"]
    assert list(panel.column("day")[:3]) == ["2023-12-30", "2023-12-31", "2024-01-02"]
    assert set(panel.column("start")) == {"2023-07-01 00:30:00"}
    assert list(panel.column("late")[[0, 2]]) == ["TRUE", "FALSE"]


def test_declared_missing_values_and_scaled_columns():
    coded = read(TABLES / "classes.rds", endowment=20, contribution="coded")
    assert list(coded.panel.own) == [0.1, 0.2, 0.4, 1, 0, 0.5]
    assert list(coded.report.left_out["reason"]) == ["no contribution"] * 2
    halved = panel_of(TABLES / "classes.rds", contribution="halved")
    assert list(20 * halved.own) == [2, 4, 6, 8, 20, 0, 6, 10]


@pytest.mark.parametrize("name", ["clicks", "pair", "inner", "parts", "bytes", "note"])
def test_an_unreadable_r_column_is_refused_once_in_use(name):
    with pytest.raises(DataError, match=f"{name} is (a list|text in another encoding)"):
        panel_of(TABLES / "classes.rds", keep=name)


def test_lists_and_records_matter_only_in_use(pair, tmp_path):
    table = pair.assign(clicks=[[1, 2], [], None, [3]], state=[{"a": 1}] * 4)
    table.to_parquet(tmp_path / "a.parquet")
    for source in (table, tmp_path / "a.parquet"):
        assert list(panel_of(source).own) == OWN
        with pytest.raises(DataError, match="row 1: clicks is a list"):
            panel_of(source, exclude="clicks=3")


def test_parquet_keeps_long_integers_beside_gaps(pair, tmp_path):
    extra = {"code": [2**53 + 1, None, 1, 1], "score": [0.5, np.nan, None, 1]}
    pq.write_table(pa.table(pair.to_dict("list") | extra), tmp_path / "a.parquet")
    frame = panel_of(tmp_path / "a.parquet", keep="code,score").to_frame()
    assert frame["code"][0] == "9007199254740993"
    assert list(frame["score"].isna()) == [False, True, True, False]


def test_stata_dates_stay_dates(pair, tmp_path):
    start = pd.to_datetime(["2021-05-03 09:15:00"] * 2 + ["1959-12-31 23:00:01", None])
    pair.assign(day=start.normalize(), start=start).to_stata(
        tmp_path / "a.dta", convert_dates={"day": "td", "start": "tc"}
    )
    frame = panel_of(tmp_path / "a.dta", keep="day,start").to_frame().fillna("")
    assert list(frame["day"][1:]) == ["2021-05-03", "1959-12-31", ""]
    assert list(frame["start"][1:]) == ["2021-05-03 09:15:00", "1959-12-31 23:00:01", ""]


@pytest.mark.parametrize("version", [114, 117])
def test_the_encoding_of_old_stata_files(pair, tmp_path, version):
    stored = "Łódź".encode("cp1250").decode("latin-1")
    pair.assign(city=stored).to_stata(
        tmp_path / "a.dta", version=version, value_labels={"group": {1: stored}}
    )
    assert list(panel_of(tmp_path / "a.dta").own) == OWN
    panel = panel_of(tmp_path / "a.dta", encoding="cp1250", where="group=łódź", keep="city")
    assert set(panel.column("city")) == {"Łódź"}


def test_bad_text_in_a_new_stata_file_matters_only_in_use(pair, tmp_path):
    path = tmp_path / "a.dta"
    pair.assign(city="QQQQ", note="東京").to_stata(path, version=118, convert_strl=["note"])
    path.write_bytes(path.read_bytes().replace(b"QQQQ", "Köln".encode("cp1252")))
    assert set(panel_of(path, keep="note").column("note")) == {"東京"}
    assert set(panel_of(path, keep="city", encoding="cp1252").column("city")) == {"Köln"}
    with pytest.raises(DataError, match=r"city is text in another encoding.*--encoding"):
        panel_of(path, keep="city")


@pytest.mark.parametrize(("saved", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_whether_composed_or_not(pair, tmp_path, saved, typed):
    name, word = (unicodedata.normalize(saved, text) for text in ("Dépôt", "coopère"))
    table = pair.drop(columns="contribution").assign(**{name: [word, "0", word, "5"]})
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        table.to_excel(book, sheet_name=name), table.to_excel(book, sheet_name="Pilot")
    options = {"contribution": "dépôt", "sheet": "dépôt", "where": "dépôt=coopère"}
    options |= {"values": "coopère=20"}
    options = {key: unicodedata.normalize(typed, text) for key, text in options.items()}
    assert list(panel_of(tmp_path / "a.xlsx", **options).own) == [1, 1]


def test_one_arm_in_two_spellings_is_one_arm(pair):
    arm = [unicodedata.normalize(form, "contrôle") for form in ("NFC", "NFD")] * 2
    assert set(panel_of(pair.assign(arm=arm), keep="arm").column("arm")) == {"contrôle"}


@pytest.mark.parametrize("option", ["exclude", "where", "keep", "group", "session", "belief"])
def test_a_formula_with_no_stored_value_stops_only_if_in_use(pair, tmp_path, option):
    pair.assign(treatment="=A2>1").to_excel(tmp_path / "a.xlsx", index=False)
    assert list(panel_of(tmp_path / "a.xlsx").own) == OWN
    name = "treatment" + "=1" * (option in ("exclude", "where"))
    with pytest.raises(DataError, match=r"treatment is a formula with no stored .* E2.*recalc"):
        panel_of(tmp_path / "a.xlsx", **{option: name})


def test_stored_values_of_formulas_are_read_even_if_empty(pair, tmp_path):
    pair.assign(out=["=1", "=1", '=""', '=""']).to_excel(tmp_path / "a.xlsx", index=False)
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as old,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new,
    ):
        for name in old.namelist():
            text = re.sub(rb"<f>1</f><v ?(/>|></v>)", b"<f>1</f><v>1</v>", old.read(name))
            new.writestr(name, text.replace(b'><f>""', b' t="str"><f>""'))
    assert list(panel_of(tmp_path / "b.xlsx", exclude="out=1").own) == OWN[2:]


def test_formatting_beyond_the_data_takes_no_memory(pair, tmp_path):
    pair.to_excel(tmp_path / "a.xlsx", index=False)
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    for sheet in (book.active, book.create_sheet()):
        sheet["XFD1048576"].number_format = "0.00"
    for row in book.active["A6:J3000"]:
        for cell in row:
            cell.number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    tracemalloc.start()
    panel = panel_of(tmp_path / "a.xlsx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(panel.own) == OWN
    assert peak < 4e6


def test_early_otree_exports_name_the_group_by_its_key(pair):
    names = ["Participant.code", "Subsession.round_number", "Group.id", "Player.contribution"]
    other = pair.assign(id=pair["id"] + 2, group=2, contribution=0)
    table = pd.concat([pair, other]).set_axis(names, axis=1)
    table["Group.id"] += 10 * table["Subsession.round_number"]
    table = table.assign(**{f"Player.cc{level}": level for level in range(3)})
    for options in [{}, {"group": "Group.id"}, {"strategy": "cc"}]:
        assert list(panel_of(table, **options).others) == [0.9, 0.4, 0.1, 0.2, 0, 0, 0, 0]


def groups_with(roles, ids=None):
    """Three groups for two rounds, each with a member of every role."""
    people = pd.DataFrame({"group": np.repeat([1, 2, 3], len(roles)), "condition": [*roles] * 3})
    people["id"] = people.index + 1 if ids is None else ids
    return people.merge(pd.Series([1, 2], name="round"), how="cross").assign(contribution=5)


BY_ARM = [1, 2, 7, 8, 3, 4, 9, 10, 5, 6, 11, 12]


@pytest.mark.parametrize(
    ("roles", "ids", "size", "doubt"),
    [
        ("abab", None, None, "ids run group by group"),
        ("aabb", [f"P{n}" for n in range(12)], None, "ids run group by group"),
        ("abbb", BY_ARM, None, "would otherwise be alone"),
        ("aabb", BY_ARM, 4, None),
        ("aaabbb", None, 6, None),
    ],
)
def test_roles_within_groups_are_known_by_evidence(roles, ids, size, doubt):
    panel, report, *_ = read(groups_with(roles, ids), endowment=20, group_size=size)
    assert (set(panel.group_size), panel.units.max() + 1) == ({len(roles)}, 3)
    assert [doubt in text for text in report.warnings] == [True] * bool(doubt)


def test_roles_may_rotate():
    table = groups_with("abbb")
    table.loc[table["round"] == 2, "condition"] = [*"babb"] * 3
    assert set(panel_of(table, group_size=4).group_size) == {4}


def test_otree_numbers_its_groups_across_arms():
    names = ["group.id_in_subsession", "player.condition", "participant.code"]
    names += ["subsession.round_number", "player.contribution"]
    table = groups_with("aabb", BY_ARM).set_axis(names, axis=1).assign(**{"session.code": "s"})
    assert set(panel_of(table).group_size) == {4}


@pytest.mark.parametrize(("roles", "ids"), [("aabb", BY_ARM), ("aaabbb", None), ("abababab", None)])
def test_without_evidence_both_remedies_are_named_and_work(roles, ids):
    table, size = groups_with(roles, ids), len(roles)
    with pytest.raises(DataError, match=f"--group condition,group.*--group-size {size}"):
        panel_of(table)
    assert set(panel_of(table, group="condition,group").group_size) == {size / 2}
    assert set(panel_of(table, group_size=size).group_size) == {size}


@pytest.mark.parametrize(
    ("ids", "options"),
    [(None, {"group_size": 2}), (np.repeat(range(6), 2), {"participant": "id,condition"})],
)
def test_groups_that_restart_in_each_arm_are_not_merged(ids, options):
    with pytest.raises(DataError, match="--group condition,group"):
        panel_of(groups_with("abab", ids), **options)


def test_a_day_is_one_session_in_a_workbook_and_in_text(pair, tmp_path):
    day = pair.assign(day=pd.Timestamp("2024-03-01"))
    day.assign(part=1).to_excel(tmp_path / "a.xlsx", index=False)
    day.assign(part=2).to_csv(tmp_path / "b.csv", index=False)
    panel = panel_of([tmp_path / "a.xlsx", tmp_path / "b.csv"], session="day", phase="part")
    assert list(panel.participants) == ["2024-03-01/1"] * 2 + ["2024-03-01/2"] * 2


def test_bad_text_in_an_spss_file_names_the_remedy(pair, tmp_path):
    pyreadstat.write_sav(pair.assign(city="QQQQ"), str(path := tmp_path / "a.sav"))
    path.write_bytes(path.read_bytes().replace(b"QQQQ", "Köln".encode("cp1252")))
    with pytest.raises(DataError, match="--encoding cp1252"):
        panel_of(path)
    assert set(panel_of(path, keep="city", encoding="cp1252").column("city")) == {"Köln"}


def test_dates_and_flags_of_old_workbooks_read_as_they_are_shown():
    kept = panel_of(TABLES / "dated.xls", keep="day,start,late", exclude="late=FALSE").kept
    assert kept.to_numpy().tolist() == [["2024-03-01", "09:15:00", "TRUE"]] * 2
