import shutil
import signal
import subprocess
import sys
import time
from threading import Thread, Timer
from unittest.mock import patch

import jupytext
import nbformat
import pandas as pd
import papermill
import psutil
import pytest

from pggirl.data.writers import checksum
from pggirl.replication import contents
from pggirl.replication.build import kernels
from pggirl.replication.build.execute import BuildError, Runner, notebook_of
from pggirl.replication.ledger import COLUMNS, Verdict, claims_of
from pggirl.replication.parameters import Parameters

PATIENCE = 120


def snapshot(folder):
    return {f.relative_to(folder): checksum(f) for f in folder.rglob("*") if f.is_file()}


@pytest.fixture
def copy(book, tmp_path):
    return shutil.copytree(book, tmp_path / "book")


@pytest.fixture
def build(invoke, workplace, build_arguments, monkeypatch):
    """Build the user's book again with more options. Returns the messages."""

    def run(*options):
        monkeypatch.chdir(workplace)
        status, _, said = invoke(*build_arguments, *options)
        assert status == 0, said
        return said

    return run


def test_the_ledger_is_complete(book):
    ledger = pd.read_csv(book / "results" / "claims.csv")
    assert list(ledger.columns[: len(COLUMNS)]) == COLUMNS
    assert ledger["id"].is_unique
    assert set(ledger["verdict"]) <= set(Verdict)
    listed = [claim for name in contents.analysis_names() for claim in claims_of(name)]
    assert sorted(ledger["id"]) == sorted(listed)


def test_the_front_page_counts_the_findings_that_it_leaves_out(book):
    sources = (contents.source_of(name).read_text("utf-8") for name in contents.analysis_names())
    written = sum(source.count("page.finding(") for source in sources)
    assert f"out {written} of our {written} findings" in (book / "html/index.html").read_text(
        "utf-8"
    )


def test_one_repeat_decides_nothing_about_table_1(book):
    ledger = pd.read_csv(book / "results" / "claims.csv").set_index("id")
    rested = ["k-steady-gains", "k-gain-is-evidence", "k-two-is-best", "em-noise"]
    assert set(ledger["ours"][rested]) == {"nothing, since n_repeats is below 3"}


def test_another_partition_does_not_get_the_papers_names(book):
    assert "free riders" not in set(pd.read_csv(book / "results/clustering-profiles.csv")["name"])


def test_notebooks_are_valid_and_hold_no_paths(book, workplace):
    for name in contents.chapter_names():
        file = book / "notebooks" / f"{name}.ipynb"
        nbformat.validate(nbformat.read(file, 4))
        text = file.read_text("utf-8")
        assert not any(leak in text for leak in (str(workplace), sys.prefix, "end_time"))


@pytest.mark.parametrize("source", ["built", "jupytext"])
def test_plain_papermill_takes_a_parameter_and_changes_no_file(copy, monkeypatch, source):
    monkeypatch.setenv("JUPYTER_PATH", f"{sys.prefix}/share/jupyter")
    before, folder = snapshot(copy), copy / "notebooks"
    notebook, given = nbformat.read(folder / "clustering.ipynb", 4), {"n_clusters": 4}
    if source == "jupytext":
        notebook = jupytext.read(file := contents.source_of("clustering"))
        folder, given["data"] = file.parent, str(next(folder.glob("data/*.csv")))
    first_table = next(i for i, cell in enumerate(notebook.cells) if "page.table(" in cell.source)
    del notebook.cells[first_table + 1 :]
    done = papermill.execute_notebook(notebook, None, given, cwd=folder, progress_bar=False)
    assert "did not use n\\_clusters\\=4" in done.cells[-2].outputs[0].data["text/markdown"]
    assert snapshot(copy) == before


def test_chapters_declare_known_parameters_and_keep_their_code_on_the_page():
    for name in contents.analysis_names():
        cells = [c for c in notebook_of(name, {}).cells if c.cell_type == "code"]
        tags = [cell.metadata.get("tags", []) for cell in cells]
        exec(cells[tags.index(["parameters"])].source, {}, declared := {})
        assert declared.pop("data") is None
        assert declared == Parameters().model_dump(include=set(declared)), name
        assert {tag for each in tags for tag in each} <= {"parameters", "hide-input"}
        lines = [len(cell.source.splitlines()) for cell in cells]
        folded = sum(n for n, each in zip(lines, tags, strict=True) if "hide-input" in each)
        assert folded <= sum(lines) / 2, name


def test_the_summaries_compute_nothing_so_they_cannot_mix_two_builds():
    for name in contents.SUMMARIES:
        code = "".join(c.source for c in notebook_of(name, {}).cells if c.cell_type == "code")
        assert "Summary()" in code
        assert not any(word in code for word in ("Chapter(", "import pggirl"))


def test_one_chapter_on_one_core_keeps_the_rest_and_cached_results_equal_forced_ones(build, copy):
    before = snapshot(copy / "results"), snapshot(copy / "figures")
    assert list(copy.glob(".pggirl-cache/**/fitted/*/output.pkl"))
    said = build("--chapter", "intentions", "--jobs", 1, "--out", copy)
    assert "Kept from the previous build: data" in said
    assert (snapshot(copy / "results"), snapshot(copy / "figures")) == before


def notebook_with(*codes):
    notebook = notebook_of("data", {})
    notebook.cells = [nbformat.v4.new_code_cell(code) for code in codes]
    return notebook


@pytest.fixture(scope="module", params=sorted({False, kernels.FORKS}), ids="forks={}".format)
def either_kernels(request):
    with patch.object(kernels, "FORKS", request.param), kernels.Kernels(3) as made:
        yield made


def test_a_kernel_has_its_folder_variables_and_threads(either_kernels, tmp_path):
    code = """import os, pathlib, subprocess, sys, numba, pandas
status = subprocess.call([sys.executable, '-c', 'raise SystemExit(7)'])
seen = os.environ['PLACE'], numba.get_num_threads(), status, pandas.options.display.max_columns
pathlib.Path('seen').write_text(repr(seen))"""
    Runner(tmp_path, either_kernels, {"PLACE": "a$PATH"}, lambda *_: None).run(
        {"only": notebook_with(code)}, 1
    )
    assert (tmp_path / "seen").read_text() == "('a$PATH', 3, 7, 20)"


def test_a_module_that_warns_is_reported_and_a_broken_one_stops_only_its_users(
    tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(
        """import sys, warnings
def on_import(event, arguments):
    if event == 'import' and arguments[0] == 'pggirl.charts.theme':
        warnings.warn('outdated')
sys.addaudithook(on_import)
sys.modules['pggirl.lab.analysis'] = None"""
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with kernels.Kernels(1) as made:
        runner = Runner(tmp_path, made, {}, lambda *_: None)
        runner.run({"fine": notebook_with("from pggirl.replication import Chapter")}, 1)
        assert any("outdated" in warning for warning in runner.warnings)
        with pytest.raises(BuildError, match=r"pggirl\.lab\.analysis"):
            runner.run({"user": notebook_with("from pggirl import analyze")}, 1)


def test_a_kernel_that_dies_is_reported_with_its_chapter(either_kernels, tmp_path):
    runner = Runner(tmp_path, either_kernels, {}, lambda *_: None)
    with pytest.raises(BuildError, match="Chapter greedy lost its kernel"):
        runner.run({"greedy": notebook_with("import os; os._exit(9)")}, 1)


def test_what_one_chapter_sets_reaches_no_other(either_kernels, tmp_path):
    first = notebook_with("import math, warnings; math.pi = 3; warnings.simplefilter('ignore')")
    second = notebook_with("import math, warnings; warnings.warn(f'pi is {math.pi:.2f}')")
    runner = Runner(tmp_path, either_kernels, {}, lambda *_: None)
    runner.run({"first": first, "second": second}, 1)
    (warning,) = runner.warnings
    assert warning.startswith("Chapter second") and "pi is 3.14" in warning


def test_a_signal_that_reaches_a_worker_thread_stops_the_chapter(either_kernels, tmp_path, request):
    def interrupt(name, cell, n_cells):
        if cell == 1:
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    notebook = notebook_with("import time", f"time.sleep({PATIENCE})")
    with pytest.raises(KeyboardInterrupt):
        Runner(tmp_path, either_kernels, {}, interrupt).run({"slow": notebook}, 1)
    assert not (tmp_path / "slow.ipynb").exists()


@pytest.mark.skipif(not kernels.FORKS, reason="only forked kernels wait for imports")
def test_an_interrupt_during_the_imports_ends_them(tmp_path, monkeypatch, request):
    (tmp_path / "sitecustomize.py").write_text(f"import time; time.sleep({PATIENCE})")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    others = set(psutil.Process().children())
    with pytest.raises(KeyboardInterrupt), kernels.Kernels(1) as made:
        (importer,) = set(psutil.Process().children()) - others
        Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        made.wait()
    assert not importer.is_running()
    assert "warned" not in vars(made._template)  # the wait was cut short


def test_an_interrupt_while_threads_start_leaves_none_at_work(
    either_kernels, tmp_path, monkeypatch
):
    started, steps, start = [], [], Thread.start

    def interrupted(thread):
        monkeypatch.undo()
        start(thread)
        started.append(thread)
        raise KeyboardInterrupt

    runner = Runner(tmp_path, either_kernels, {}, lambda *step: steps.append(step))
    notebooks = {"only": notebook_with("1")}
    monkeypatch.setattr(Thread, "start", interrupted)
    with pytest.raises(KeyboardInterrupt):
        runner.run(notebooks, 1)
    started[0].join(PATIENCE)
    assert not steps


def test_a_rebuild_runs_only_what_declares_the_parameter(build, copy):
    before = snapshot(copy / "results")
    said = build("-p", "discount=0.5", "--out", copy)
    kept = [name for name in contents.analysis_names() if name != "intentions"]
    assert f"previous build: {', '.join(kept)}\n" in said
    after = snapshot(copy / "results")
    changed = {name.stem for name in before if after[name] != before[name]}
    assert changed == {"build", "intentions-policies"}


def test_one_chapter_alone(build, tmp_path):
    assert "empty pages: clustering" in build("--chapter", "data", "--out", tmp_path)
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


@pytest.mark.skipif(sys.platform == "win32", reason="there, SIGTERM runs no handler")
@pytest.mark.parametrize(("sent", "status"), [("SIGTERM", 130), ("SIGKILL", -9)])
def test_an_interrupted_build_leaves_the_book_and_no_process(
    sent, status, copy, workplace, build_arguments
):
    before = snapshot(copy)
    arguments = [sys.executable, "-m", "pggirl", *build_arguments, "-p", "seed=1", "--out", copy]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, cwd=workplace) as process:
        deadline, build = time.monotonic() + PATIENCE, psutil.Process(process.pid)
        while not (
            list(copy.glob(".pggirl-work/output/results/*.csv"))
            and len(family := build.children(recursive=True)) > kernels.FORKS  # has a kernel
        ):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        process.send_signal(getattr(signal, sent))
        assert "Traceback" not in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == status
    _, left = psutil.wait_procs(family, timeout=5)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)
    if sent == "SIGKILL":  # it cannot tidy up
        shutil.rmtree(copy / ".pggirl-work")
    assert snapshot(copy) == before
