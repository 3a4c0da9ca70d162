"""Whole commands on all cores: wall time, and the peak memory of all their processes."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from pggirl.replication.datasets import default_source

HEAD = "| Command | Seconds | Memory, GB |\n|---|--:|--:|"


def measure(label: str, *arguments: object) -> str:
    """One row."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "pggirl", *map(str, arguments)], stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(each.memory_info().rss for each in [process, *process.children(True)])
            )
        time.sleep(0.2)
    if process.returncode:
        raise RuntimeError(f"pggirl {arguments} failed")
    return f"| {label} | {time.perf_counter() - start:.0f} | {peak / 1e9:.1f} |"


def analyze() -> Iterator[str]:
    """Simulated files of three sizes, with everything chosen automatically."""
    yield HEAD
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "panel.csv"
        for index, people in enumerate((400, 400, 10_000, 100_000)):
            measure("", "simulate", "--out", file, "--participants", people)
            row = measure(
                f"`analyze`, {people:,} people × 10 rounds",
                "analyze",
                file,
                "--out",
                Path(folder) / "out",
            )
            if index:  # the first run compiles
                yield row


def book() -> Iterator[str]:
    """Each book that can be built here, and then a rebuild."""
    yield HEAD
    with tempfile.TemporaryDirectory() as folder:
        for data in dict.fromkeys([default_source(), "simulated"]):
            yield measure(f"`build --data {data}`", "build", "--data", data, "--out", folder)
        again = ["build", "--data", "simulated", "-p", "discount=0.9", "--out", folder]
        yield measure("The same again, with `-p discount=0.9`", *again)
