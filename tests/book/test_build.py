import shutil
import signal
import subprocess
import sys
import time

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from pggirl.replication import contents
from pggirl.replication.ledger import COLUMNS, Verdict
from pggirl.replication.output import checksum

PATIENCE = 120


def snapshot(folder):
    return {f.relative_to(folder): checksum(f) for f in folder.rglob("*") if f.is_file()}


@pytest.fixture
def copy(book, tmp_path):
    return shutil.copytree(book, tmp_path / "book")


def test_the_ledger_is_complete(book):
    ledger = pd.read_csv(book / "results" / "claims.csv")
    assert list(ledger.columns[: len(COLUMNS)]) == COLUMNS
    assert ledger["id"].is_unique
    assert set(ledger["verdict"]) <= set(Verdict)
    assert set(ledger["chapter"]) == set(contents.analysis_names())


def test_another_partition_does_not_get_the_papers_names(book):
    assert "free riders" not in set(pd.read_csv(book / "results/clustering-profiles.csv")["name"])


def test_notebooks_are_valid_and_hold_no_paths(book, workplace):
    for name in contents.chapter_names():
        file = book / "notebooks" / f"{name}.ipynb"
        nbformat.validate(nbformat.read(file, 4))
        text = file.read_text("utf-8")
        assert not any(leak in text for leak in (str(workplace), sys.prefix, "end_time"))


def test_a_notebook_runs_again_where_it_lies_and_changes_no_file(copy, monkeypatch):
    monkeypatch.setenv("JUPYTER_PATH", f"{sys.prefix}/share/jupyter")
    before = snapshot(copy)
    notebook = nbformat.read(copy / "notebooks" / "data.ipynb", 4)
    shown = [cell.get("outputs") for cell in nbformat.from_dict(notebook).cells]
    NotebookClient(notebook, resources={"metadata": {"path": copy / "notebooks"}}).execute()
    assert notebook.cells[-1].outputs[0].data == shown[-1][0].data
    assert snapshot(copy) == before


def test_one_chapter_on_one_core_keeps_the_rest(command, workplace, build_arguments, copy):
    before = snapshot(copy / "results")
    arguments = ["--chapter", "intentions", "--jobs", 1, "--out", copy]
    done = command(*build_arguments, *arguments, cwd=workplace)
    assert "Kept from the previous build: data" in done.stderr
    assert snapshot(copy / "results") == before


def test_a_rebuild_on_one_core_runs_only_what_reads_the_parameter(
    command, workplace, build_arguments, copy
):
    before = snapshot(copy / "results")
    done = command(
        *build_arguments, "-p", "discount=0.5", "--jobs", 1, "--out", copy, cwd=workplace
    )
    assert (
        "previous build: data, clustering, field-methods, k-selection, horizons, learning\n"
        in done.stderr
    )
    after = snapshot(copy / "results")
    with_rewards = {
        "intentions-policies.csv",
        "robustness-intervals.csv",
        "robustness-variations.csv",
    }
    assert {str(name) for name in before if after[name] != before[name]} == with_rewards


def test_one_chapter_alone(command, workplace, build_arguments, tmp_path):
    done = command(*build_arguments, "--chapter", "data", "--out", tmp_path, cwd=workplace)
    assert "empty pages: clustering" in done.stderr
    assert "The ledger is incomplete" in (tmp_path / "html/claims.html").read_text("utf-8")


def test_a_degenerate_panel_fails_clearly_and_leaves_the_book(command, copy, tmp_path):
    rows = [f"{person},{round_},0,0" for person in range(32) for round_ in (1, 2, 3)]
    (tmp_path / "flat.csv").write_text("\n".join(["participant,round,own,others", *rows]))
    before = snapshot(copy)
    done = command("build", "--data", tmp_path / "flat.csv", "--out", copy)
    assert done.returncode == 2
    assert "distinct series" in done.stderr
    assert "Traceback" not in done.stderr
    assert snapshot(copy) == before


def test_an_interrupted_build_leaves_the_book(copy):
    before = snapshot(copy)
    arguments = [sys.executable, "-m", "pggirl", "build", "--data", "simulated", "--out", copy]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        deadline = time.monotonic() + PATIENCE
        while not list(copy.glob(".pggirl-work/output/results/*")) and time.monotonic() < deadline:
            time.sleep(0.1)
        process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 130
    assert snapshot(copy) == before
