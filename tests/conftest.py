import gc
import os
import shutil
import subprocess
import sys
from functools import cache
from importlib import import_module
from unittest.mock import patch

import numba
import numpy as np
import pytest

import pggirl
from pggirl.cli.garbage import RARE_COLLECTIONS
from pggirl.data import registry


def pytest_configure(config):
    gc.set_threshold(RARE_COLLECTIONS)
    # Tests already run on every core, where idle threads of BLAS and OpenMP would only spin.
    if config.getoption("numprocesses", None):
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    else:
        # On these few series, tslearn is quicker as plain Python than compiled.
        with patch.object(numba.config, "DISABLE_JIT", True):
            import_module("tslearn.barycenters")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the marks
def pytest_collection_modifyitems(items):
    """Send the tests of a file to one process, and all of a built book's: they share their fixtures."""
    for item in items:
        group = "book" if item.path.stem in ("test_build", "test_browser") else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
    # The longest group starts first.
    items.sort(key=lambda item: item.path.parent.name != "book")


@pytest.fixture(scope="session")
def need():
    """Skip a test whose outside material is absent, or fail it where that is mandatory."""

    def check(present, reason, switch="PGGIRL_REQUIRE_DATA"):
        if not present:
            (pytest.fail if os.environ.get(switch) else pytest.skip)(reason)

    return check


@pytest.fixture(scope="module")
def browser(need):
    """Chromium, offline. Its headless shell has no window to build, and takes a fifth less time."""
    from playwright.sync_api import sync_playwright

    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    program = next(filter(None, map(shutil.which, names)), None)
    need(program, "chromium is not on PATH", "PGGIRL_REQUIRE_TOOLS")
    unwanted = ("background-networking", "component-update", "sync", "gpu")
    with sync_playwright() as tools:
        yield tools.chromium.launch(
            executable_path=program, args=[f"--disable-{x}" for x in unwanted]
        )


@pytest.fixture(scope="session")
def load(need):
    """Each published panel is read once. No test can change one."""
    read = cache(registry.load_published)

    def published(name):
        present = registry.entries()[name].status == "present"
        need(present, f"{name} is not here: run `pggirl data --download`")
        return read(name)

    return published


@pytest.fixture(scope="session")
def published(load):
    return load("hausladen2025")


@pytest.fixture(scope="session")
def simulated():
    return pggirl.simulate(participants=120, rounds=10, seed=1)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def command():
    """Run the real command in a process of its own."""

    def run(*arguments, cwd=None, **environment):
        return subprocess.run(
            [sys.executable, "-m", "pggirl", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=cwd,
            env=os.environ | {name: str(value) for name, value in environment.items()},
        )

    return run


@pytest.fixture
def invoke(monkeypatch, capsys):
    """Run the command in this process, which is quicker. Returns status, output and messages."""
    from pggirl import cli

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pggirl", *map(str, arguments)])
        monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run
