"""Any table: formats, the ways that people save them, and what is refused."""

import zipfile

import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl import DataError, PggirlWarning
from pggirl.data.reading import files, play
from pggirl.data.reading.reader import read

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


def test_the_others_mean_with_changing_groups_and_endowments(lab, rng):
    lab["Group"] = np.column_stack([rng.permutation([1, 1, 1, 2, 2, 2]) for _ in range(4)]).ravel()
    lab["Endowment"] = rng.choice([20, 40], len(lab))
    panel = read(lab.sample(frac=1, random_state=0)).panel
    expected = partners_mean(lab.assign(share=lab["Contribution"] / lab["Endowment"]))
    np.testing.assert_allclose(panel.others, expected, atol=ROUNDING)
    assert (panel.participants[0], panel.units.max()) == ("001", 0)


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
        ({"Period": 1}, {}, "different rows for round 1"),
        ({"Period": [1, 2, 4, 5] * 6}, {}, "Nobody has a round 3"),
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
    panel, report, _ = read(lab, endowment=20)
    assert list(panel.lengths) == [1, 4, 4, 3, 3, 3]
    reasons = report.left_out.groupby("reason")["participant"].agg(list).to_dict()
    assert reasons == {
        "no contribution": ["001", "004", "005"],
        "rounds after a gap in the series": ["001", "001"],
        "alone in the group": ["006"],
    }
    assert panel.others[2] == pytest.approx(lab["Contribution"][9] / 20)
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


def test_limits_are_refused_early(lab, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(files.MOST_BYTES + 1)
    with pytest.raises(DataError, match="larger than 500 MB"):
        panel_of(tmp_path / "huge.csv")
    for module, name in [(play, "MOST_ROUNDS"), (files, "MOST_ROWS")]:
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
