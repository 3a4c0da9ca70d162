import contextlib

import pandas as pd
import pytest

import pggirl
from pggirl.charts import images
from pggirl.data import registry
from pggirl.data.writers import write_panel
from pggirl.replication import chapter
from pggirl.replication.build.execute import notebook_of

QUICK = [
    "n_clusters=3",
    "max_intentions=2",
    "n_repeats=1",
    "n_init=2",
    "n_simulations=2",
    "n_folds=2",
    "n_bootstrap=3",
]


@pytest.fixture(scope="session")
def workplace(tmp_path_factory):
    """A user's folder, with a small file that has gaps, and whose name and ids look like markup."""
    folder = tmp_path_factory.mktemp("user")
    frame = pggirl.simulate(60, 8).to_frame().drop(columns="simulated", index=[3, 21, 22, 23, 40])
    frame["participant"] = "=<script>alert(1)</script>" + frame["participant"]
    write_panel(pggirl.Panel(pd.DataFrame(frame)), folder / "my _lab_ [1].csv")
    return folder


@pytest.fixture(scope="session")
def build_arguments():
    return [
        "build",
        "--data",
        "my _lab_ [1].csv",
        *(word for pair in QUICK for word in ("-p", pair)),
    ]


@pytest.fixture(scope="session")
def book(command, workplace, build_arguments):
    done = command(*build_arguments, cwd=workplace)
    assert done.returncode == 0, done.stderr
    assert "Warnings" not in done.stderr
    return workplace / "_build"


@pytest.fixture
def run_chapter(monkeypatch, load):
    """Run a chapter here, without drawing. Returns its variables, and its page as `text`."""
    monkeypatch.setattr(registry, "load_published", lambda name=registry.PAPER_DATA: load(name))

    def run(name, edit=("", ""), until=None, **parameters):
        shown, variables = [], {}
        monkeypatch.setattr(images, "svg", lambda spec: "<svg/>")
        monkeypatch.setattr(chapter, "show", shown.append)
        monkeypatch.setattr(chapter, "display", lambda piece: shown.append(piece.data))
        cells = [c.source for c in notebook_of(name, parameters).cells if c.cell_type == "code"]
        assert any(edit[0] in cell for cell in cells)
        with contextlib.suppress(SystemExit):
            for cell in cells:
                exec(cell.replace(*edit), variables)
                if until and until in cell:
                    break
        claims = variables["page"].tables["claims"].set_index("id")
        return variables | {"text": "\n".join(shown), "claims": claims}

    return run
