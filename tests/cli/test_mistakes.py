import subprocess
import sys

import pytest

import pggirl


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p n_cluster=4", "Did you mean n_clusters"),
        ("-p n_clusters=0", "from 2 to 20"),
        ("-p n_clusters", "NAME=VALUE"),
        ("-p discount=1", "below 1"),
        ("-p discount=nan", "below 1"),
        ("-p seed=1 -p seed=2", "twice"),
        ("-p horizon=11", "7, 10, 20, 30"),
        ("--chapter clusterin", "Did you mean clustering"),
        ("--data published", "pggirl data --download"),
        ("--data absent.csv", "no file absent.csv"),
        ("--data a.csv --data b.csv", "takes one file"),
        ("--data absent.csv --check", "published and simulated"),
    ],
)
def test_mistakes_are_refused_before_any_work(invoke, tmp_path, monkeypatch, arguments, message):
    monkeypatch.setenv("PGGIRL_DATA", str(tmp_path))
    status, _, said = invoke("build", "--out", tmp_path / "out", *arguments.split())
    assert status == 2
    assert message in said
    assert not (tmp_path / "out").exists()


def test_a_corrupt_file_never_falls_back_to_simulation(invoke, tmp_path, monkeypatch):
    monkeypatch.setenv("PGGIRL_DATA", str(tmp_path))
    (tmp_path / "hausladen2025").mkdir()
    (tmp_path / "hausladen2025" / "1_pgg_10rounds.csv").write_text("uid")
    status, _, said = invoke("build", "--out", tmp_path / "out")
    assert status == 2
    assert "corrupt" in said


def test_simulate_writes_what_reads_back(invoke, tmp_path):
    assert (
        invoke("simulate", "--out", tmp_path / "s.csv", "--participants", 9, "--rounds", 3)[0] == 0
    )
    assert repr(pggirl.read_panel(tmp_path / "s.csv")).startswith(
        "Panel (simulated): 9 participants"
    )


def test_simulate_replaces_only_its_own_file(invoke, tmp_path):
    ours, theirs = tmp_path / "ours.csv", tmp_path / "lab.csv"
    theirs.write_text("subject,period\n")
    for people in (8, 12):
        assert invoke("simulate", "--out", ours, "--participants", people)[0] == 0
    assert len(pggirl.read_panel(ours)) == 12
    status, _, said = invoke("simulate", "--out", theirs, "--participants", 8)
    assert (status, theirs.read_text("utf-8")) == (2, "subject,period\n")
    assert "no simulated panel" in said


def test_help_imports_nothing_heavy():
    code = "import sys, pggirl.cli; print({'numba', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_power_prints_csv_and_refuses_groups_that_are_no_numbers(invoke, tmp_path):
    invoke("simulate", "--out", tmp_path / "pilot.csv", "--participants", 40, "--rounds", 3)
    status, table, _ = invoke("power", tmp_path / "pilot.csv", "--effect", 0.9, "--groups", "10,20")
    assert (status, table) == (0, "groups,power\n10,1.0\n20,1.0\n")
    status, _, said = invoke("power", tmp_path / "pilot.csv", "--effect", 0.1, "--groups", "ten")
    assert (status, "whole numbers" in said) == (2, True)
