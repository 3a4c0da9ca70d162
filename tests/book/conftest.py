import pandas as pd
import pytest

import pggirl
from pggirl.data.writers import write_panel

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
    write_panel(pggirl.Panel(pd.DataFrame(frame)), folder / "my *lab*.csv")
    return folder


@pytest.fixture(scope="session")
def build_arguments():
    return ["build", "--data", "my *lab*.csv", *(word for pair in QUICK for word in ("-p", pair))]


@pytest.fixture(scope="session")
def book(command, workplace, build_arguments):
    done = command(*build_arguments, cwd=workplace)
    assert done.returncode == 0, done.stderr
    assert "Warnings" not in done.stderr
    return workplace / "_build"
