import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl.data.writers import checksum
from pggirl.lab import analysis

QUICK = ["--endowment", 20, "-p", "n_init=2", "-p", "n_permutations=99"]


def export(participants=48, rounds=6, seed=0):
    frame = pggirl.simulate(participants, rounds, seed=seed).to_frame()
    number = frame["participant"].astype(int) - 1
    columns = {
        "Session": number // 16,
        "Subject": (number % 16).map("{:03}".format),
        "Period": frame["round"],
        "Group": number % 16 // 4,
        "Contribution": 20 * frame["own"],
        "arm": (number // 4 % 2).map({0: "<script>alert(1)</script>", 1: "=1+1"}),
        "strategy": frame["true_type"],
    }
    return pd.DataFrame(columns).round(9)


@pytest.fixture
def analyze(invoke, tmp_path):
    def go(frame, *options):
        frame.to_csv(tmp_path / "lab.csv", index=False)
        return invoke(
            "analyze",
            tmp_path / "lab.csv",
            "--out",
            tmp_path / "out",
            "--session",
            "Session",
            *QUICK,
            *options,
        )

    return go


def test_from_export_to_report(analyze, tmp_path, monkeypatch):
    raw, out = export(), tmp_path / "out"
    options = [
        "--by",
        "arm",
        "--compare-with",
        "strategy",
        "--mpcr",
        0.4,
        "-p",
        "n_intentions=auto",
        "-p",
        "uncertainty=true",
        "-p",
        "n_bootstrap=4",
        "-p",
        "max_intentions=3",
    ]
    status, _, said = analyze(raw, *options)
    assert status == 0, said
    assert "The data do not show a difference" in said
    for name, keys in [
        ("participants", ["Session", "Subject"]),
        ("rounds", ["Session", "Subject", "Period"]),
    ]:
        table = pd.read_csv(out / f"{name}.csv", dtype={"Subject": str})
        assert raw.merge(table, on=keys, validate="m:1")["cluster"].count() == len(raw)
    assert list(table.columns[:5]) == ["participant", "round", "own", "others", "intention_1"]
    assert "'=1+1" in set(table["arm"])
    assert pd.read_csv(out / "participants.csv")["confidence"].between(0, 1).all()
    summary = json.loads((out / "summary.json").read_text("utf-8"))
    assert summary["inputs"][0]["sha256"] == checksum(tmp_path / "lab.csv")
    assert len(summary["fit"][0]["learning"]) == 5
    html = (out / "report.html").read_text("utf-8")
    assert "smallest attainable p-value" in html
    assert "<script" not in html
    assert not re.search(r'(src|href)="(?!data:)', html)
    assert {f.suffix for f in (out / "figures").glob("clusters.*")} == {".svg", ".png", ".pdf"}
    assert (
        pd.read_csv(out / "tables/compare-with.csv").filter(like="cluster").to_numpy().sum() == 48
    )
    assert pggirl.load_model(out / "models/intentions.json").n_decisions_ == 48 * 5

    def interrupt(*_):
        raise KeyboardInterrupt

    before = {f: checksum(f) for f in out.rglob("*")}
    monkeypatch.setattr(analysis.Analysis, "to_html", interrupt)
    monkeypatch.setattr(analysis, "_SECTIONS", [])
    monkeypatch.setattr(analysis, "_SECTIONS_BY_LENGTH", [])
    assert analyze(export(seed=1))[0] == 130
    assert {f: checksum(f) for f in out.rglob("*")} == before


@pytest.mark.parametrize(("option", "horizons"), [("each", [4, 6]), ("pooled", ["pooled"])])
def test_games_of_different_length(analyze, tmp_path, monkeypatch, option, horizons):
    monkeypatch.setattr(analysis, "_SECTIONS", analysis._SECTIONS[:1])
    monkeypatch.setattr(analysis, "_SECTIONS_BY_LENGTH", [])
    short = export(32, 4).assign(Session=lambda frame: frame["Session"] + 10)
    with_a_drop_out = pd.concat([export().drop(index=5), short])
    assert (
        analyze(
            with_a_drop_out, "-p", f"horizon={option}", "-p", "n_clusters=2", "-p", "channels=own"
        )[0]
        == 0
    )
    assert [
        fit["horizon"]
        for fit in json.loads((tmp_path / "out/summary.json").read_text("utf-8"))["fit"]
    ] == horizons
    assert len(pd.read_csv(tmp_path / "out/participants.csv")) == 80


def test_clusters_are_not_tested_where_length_alone_would_part_them():
    both = pd.concat([export().assign(Part=1), export(rounds=12).assign(Part=2)])
    quick = {"n_types": 1, "n_clusters": 3, "n_init": 1}
    result = pggirl.analyze(both, session="Session", phase="Part", endowment=20, **quick)
    tested = result.tables["phases"].dropna(subset="p")
    assert list(tested["p_holm"]) == list(tested["p"])
    assert list(tested["measure"]) == [f"Share of decisions with intention {k}" for k in (1, 2)]
    assert "3 spectral clusters for all lengths of game together" in result.to_html()

    quick["n_intentions"] = 1
    result = pggirl.analyze(both, session="Session", phase="Part", endowment=20, **quick)
    assert result.tables["phases"]["p"].isna().all()
    assert "fitted to all arms together. A p-value" not in result.to_html()


@pytest.mark.parametrize(("channels", "tested"), [("both", False), ("own", True)])
def test_clusters_of_what_people_saw_are_not_tested_across_group_sizes(channels, tested):
    raw = export().eval("Size = 2 + 2 * (Session % 2)")
    raw["Group"] = raw["Subject"].rank(method="dense").sub(1) // raw["Size"]
    quick = {"n_types": 1, "n_clusters": 2, "n_intentions": 1, "channels": channels}
    result = pggirl.analyze(raw, session="Session", by="Size", endowment=20, **quick)
    assert result.tables["treatments"]["p"].notna().any() == tested


def test_phases_are_paired(analyze, tmp_path):
    both = pd.concat([export().assign(Part=1), export(seed=1).assign(Part=2)])
    assert "Part within matching" in analyze(both, "--phase", "Part", "-p", "n_clusters=3")[2]
    assert "Paired permutation" in (tmp_path / "out/report.html").read_text("utf-8")
    assert pd.read_csv(tmp_path / "out/tables/moves.csv")["people"].sum() == 48


def test_gaps_lose_no_row_and_odd_names_of_arms_stay_whole(analyze, tmp_path):
    names = ["p", "measure", "Punishment + communication", "Reward + communication", "A", "B"]
    raw = export(96).assign(
        arm=lambda f: (4 * f["Session"] + f["Group"]).mod(6).map(names.__getitem__)
    )
    raw = raw.drop(index=[2, 6, 17, 19, 20, 21, 22, 23])
    assert analyze(raw, "--by", "arm")[0] == 0
    assert len(pd.read_csv(tmp_path / "out/rounds.csv")) == len(raw)
    assert set(pd.read_csv(tmp_path / "out/participants.csv")["horizon"]) == {6}
    assert pd.read_csv(tmp_path / "out/tables/treatments.csv")["p"].between(0, 1).all()
    drawn = (tmp_path / "out/figures/treatments.svg").read_text("utf-8")
    assert all(f'opacity="1">{name}</text>' in drawn for name in names)


def test_a_list_may_be_given_in_parts(invoke, tmp_path):
    raw = export(96)
    raw.assign(Contribution=np.where(raw["Contribution"] > 10, "C", "D")).to_csv(
        file := tmp_path / "lab.csv", index=False
    )
    lists = {
        "--participant": ["Session", "Subject"],
        "--group": ["Session", "Group"],
        "--keep": ["arm", "strategy"],
        "--values": ["C=1", "D=0"],
    }
    whole = [word for flag, parts in lists.items() for word in (flag, ",".join(parts))]
    apart = [word for flag, parts in lists.items() for part in parts for word in (flag, part)]
    status, table, _ = invoke("tidy", file, "--endowment", 1, *apart)
    assert status == 0
    assert {"arm", "strategy"} <= set(table.partition("\n")[0].split(","))
    assert table == invoke("tidy", file, "--endowment", 1, *whole)[1]
    sizes = ["--effect", 0.1, "--by", "none", "--groups", 10, "--groups", 30]
    printed = invoke("power", file, "--endowment", 1, *apart, *sizes)[1]
    assert re.findall(r"\n(\d+),", printed) == ["10", "30"]


def test_nobody_ever_gives(analyze, tmp_path):
    status, _, said = analyze(export().assign(Contribution=0))
    assert status == 0
    assert "all are in one" in said
    assert "Unused intentions" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "ram"], "--by ram: there is no such column"),
        (["--compare-with", "arm,strategy"], "takes one column. Choose arm or strategy."),
        (["--compare-with", "arm", "--compare-with", "strategy"], "takes one column"),
        (["--by", "Period"], "changes within a participant"),
        (["--strategy", "strategy"], "at least three columns"),
        (["-p", "n_clusters=0"], "from 1 to 20, or auto"),
        (["-p", "horizon=7"], "the games have 6 rounds"),
        (["--rounds", "1:1"], "two rounds or more"),
    ],
)
def test_mistakes(analyze, tmp_path, options, message):
    status, _, said = analyze(export(), *options)
    assert status == 2
    assert message in said
    assert not (tmp_path / "out/report.html").exists()


def test_a_result_can_be_pickled_and_remembers_the_file_that_it_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "out/rounds.csv").parent.mkdir()
    export(16, 3).to_csv(file, index=False)
    result = pggirl.analyze("out/rounds.csv", endowment=20, n_init=2)
    result, analysed = pickle.loads(pickle.dumps(result)), checksum(file)
    file.write_text("exported anew")
    monkeypatch.chdir(file.parent)
    with pytest.raises(pggirl.PggirlError, match="is an input"):
        result.save(".")
    result.save(tmp_path / "other")
    summary = json.loads((tmp_path / "other/summary.json").read_text("utf-8"))
    assert summary["inputs"] == [{"file": "rounds.csv", "sha256": analysed}]
