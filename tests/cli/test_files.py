"""What the commands may write over, and what a failure to write leaves."""

import errno
import io
import os

import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl.data.writers import write_csv, write_panel

SYMLINKS = pytest.mark.skipif(
    os.name == "nt", reason="Windows keeps symbolic links for administrators"
)


@pytest.fixture
def lab(tmp_path, simulated):
    write_panel(simulated, tmp_path / "lab.csv")
    return tmp_path / "lab.csv"


@pytest.mark.parametrize("link", [None, pytest.param(os.symlink, marks=SYMLINKS), os.link])
@pytest.mark.parametrize(
    ("command", "place", "out"),
    [
        ("analyze", "out/rounds.csv", "out"),
        ("build --data", "out/notebooks/data/rounds.csv", "out"),
        ("build --data", "out/results/data-samples.csv", "out"),
        ("tidy", "out/rounds.csv", "out/rounds.csv"),
    ],
)
def test_an_input_is_never_displaced(invoke, lab, tmp_path, command, place, out, link):
    content, given = lab.read_bytes(), tmp_path / place
    given.parent.mkdir(parents=True)
    lab.rename(given)
    if link:
        link(given, given := tmp_path / "rounds.csv")
    status, _, said = invoke(*command.split(), given, "--out", tmp_path / out)
    assert (status, (tmp_path / place).read_bytes()) == (2, content)
    assert "is an input" in said
    assert "done in" not in said


def test_tidy_writes_what_it_prints_and_replaces_only_a_tidy_panel(invoke, lab, tmp_path):
    out = tmp_path / "new" / "tidy.csv"
    for _ in range(2):
        assert invoke("tidy", lab, "--out", out)[:2] == (0, "")
    assert out.read_text("utf-8") == invoke("tidy", lab)[1]
    out.write_text("subject,period\n")
    assert (invoke("tidy", lab, "--out", out)[0], out.read_text("utf-8")) == (2, "subject,period\n")


@pytest.mark.parametrize(
    "edit", [lambda t: t.assign(arm="a"), lambda t: t.assign(simulated=t["participant"] > 1)]
)
def test_simulate_keeps_a_panel_that_was_added_to(invoke, lab, edit):
    edit(pd.read_csv(lab)).to_csv(lab, index=False)
    content = lab.read_bytes()
    assert (invoke("simulate", "--out", lab, "--rounds", 2)[0], lab.read_bytes()) == (2, content)


@pytest.mark.parametrize("edit", [(",", ",mine,"), (",1,", ",2,")], ids=["column", "cell"])
def test_simulate_keeps_an_edited_panel(invoke, tmp_path, edit):
    out = tmp_path / "out.csv"
    for _ in range(2):
        invoke("simulate", "--out", out, "--participants", 8)
    assert list(tmp_path.iterdir()) == [out]
    edited = "".join(line.replace(*edit, 1) for line in out.read_text().splitlines(True))
    out.write_text(edited)
    invoke("simulate", "--out", out, "--participants", 8)
    assert (tmp_path / "out.yours-1.csv").read_text() == edited


def test_a_tilde_is_the_home_folder(invoke, lab, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    invoke("simulate", "--out=~/a.csv", "--participants", 8)
    invoke("tidy", lab, "--out=~/b.csv")
    assert sorted(file.name for file in (tmp_path / "home").iterdir()) == ["a.csv", "b.csv"]


@pytest.mark.parametrize("fault", ["full", "locked"])
@pytest.mark.parametrize("command", ["tidy", "simulate"])
def test_a_failed_write_leaves_the_earlier_file(invoke, lab, tmp_path, monkeypatch, command, fault):
    out = tmp_path / "earlier.csv"
    out.write_bytes(content := lab.read_bytes())

    def fill(frame, file, **_):
        file.write("participant,ro")
        raise OSError(errno.ENOSPC, "No space left on device")

    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    failing = {
        "full": ("pandas.DataFrame.to_csv", fill),
        "locked": ("pathlib.Path.replace", refuse),
    }
    monkeypatch.setattr(*failing[fault])
    status, _, said = invoke(
        command, *([lab] if command == "tidy" else ["--rounds", 2]), "--out", out
    )
    assert (status, out.read_bytes()) == (2, content)
    assert said.splitlines()[-1].startswith(f"Error: Cannot write {out}")
    assert sorted(tmp_path.iterdir()) == [out, lab]


def test_booleans_are_logical_and_text_stays_text():
    columns = {
        "plain": [True, False],
        "nullable": pd.array([None, False], "boolean"),
        "gappy": [np.True_, np.nan],
        "category": pd.Categorical([True, False]),
        "mixed": [1, True],
        "text": ["True", "false"],
    }
    write_csv(pd.DataFrame(columns, index=[0, 0]), text := io.StringIO())
    rows = ["TRUE,,TRUE,TRUE,1,True", "FALSE,FALSE,,FALSE,TRUE,false"]
    assert text.getvalue().splitlines()[1:] == rows


@pytest.mark.parametrize("spelling", ["TRUE", "True"])
def test_either_spelling_reads_back(lab, spelling):
    lab.write_text(lab.read_text("utf-8").replace("TRUE", spelling))
    assert pggirl.read_panel(lab).simulated


def test_names_are_printed_where_the_code_page_lacks_their_letters(command):
    done = command("data", PYTHONIOENCODING="cp932")
    assert (done.returncode, "Gächter" in done.stdout) == (0, True)


@pytest.mark.parametrize("edit", [("\n", ",mine\n"), ("\n2,", "\nmine,")], ids=["column", "cell"])
def test_an_edit_to_a_tidy_file_is_not_lost(invoke, tmp_path, edit):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("participant,round,own,others\n1,1,0,1\n2,1,1,0\n")
    for _ in range(2):
        invoke("tidy", source, "--out", out)
    assert not list(tmp_path.glob("*yours*"))
    out.write_text(edited := out.read_text().replace(*edit))
    assert "is now" in invoke("tidy", source, "--out", out)[2]
    assert (tmp_path / "out.yours-1.csv").read_text() == edited
    assert "mine" not in out.read_text()


@pytest.mark.parametrize("name", ["tidy.xlsx", "tidy.csv.gz"])
def test_a_panel_is_not_named_for_a_format_that_it_lacks(invoke, lab, tmp_path, name):
    status, _, said = invoke("tidy", lab, "--out", tmp_path / name)
    assert (status, (tmp_path / name).exists()) == (2, False)
    assert "Name the file tidy.csv." in said
