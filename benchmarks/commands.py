"""Whole commands on all cores, today and at an earlier commit: wall time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from pggirl.core.arrays import Floats

ROOT, EARLIER = Path(__file__).parents[1], "d90c11f"
HEAD = (
    f"| Work | Seconds | At `{EARLIER}` | Ratio | Memory, GB | At `{EARLIER}` |\n"
    "|---|--:|--:|--:|--:|--:|"
)
# For each version of the code, the folder that it is imported from and one to work in.
Sides = list[tuple[Path, Path]]


@contextmanager
def both_versions() -> Iterator[Sides]:
    """Today's code, then a temporary checkout of the earlier commit."""
    with tempfile.TemporaryDirectory() as name:
        code, today, earlier = (Path(tempfile.mkdtemp(dir=name)) for _ in range(3))
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, code], check=True)
        subprocess.run(["git", "-C", code, "checkout", "--quiet", EARLIER], check=True)
        yield [(ROOT, today), (code, earlier)]


def measure(code: Path, folder: Path, command: str) -> tuple[float, float]:
    """Seconds, and the peak of the gigabytes that all the command's processes hold."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
        process = psutil.Popen(
            [sys.executable, "-m", "pggirl", *command.split()],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(code)},
            stderr=log,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                process.wait(0.1)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"pggirl {command} failed in {code}:\n{log.read()}")
    return time.perf_counter() - start, peak / 1e9


def in_turn(sides: Sides, command: str) -> Floats:
    """Seconds and gigabytes, shape (versions, 2)."""
    return np.array([measure(*side, command) for side in sides])


def row(work: str, measured: Floats) -> str:
    """One row of the table."""
    (now, memory), (then, memory_then) = measured
    return (
        f"| {work} | {now:.1f} | {then:.1f} | {now / then:.2f} | {memory:.2f} | {memory_then:.2f} |"
    )


def analyze(*sizes: int, repeats: int = 1) -> Iterator[str]:
    """Both versions read the same simulated files, and choose everything automatically."""
    yield HEAD
    with both_versions() as sides:
        for people in sizes:
            measure(
                ROOT, sides[0][1].parent, f"simulate --participants {people} --out {people}.csv"
            )
        in_turn(sides, f"analyze ../{sizes[0]}.csv --out warm-up")
        for people in sizes:
            command = f"analyze ../{people}.csv --out {people}"
            runs = [in_turn(sides, f"{command}-{run}") for run in range(repeats)]
            yield row(f"`analyze`, {people:,} people × 10 rounds", np.median(runs, axis=0))


def book() -> Iterator[str]:
    """The published book in an empty folder, and a rebuild in that folder."""
    yield HEAD
    with both_versions() as sides:
        in_turn(sides, "build --data published --out warm-up")
        full = in_turn(sides, "build --data published --out book")
        yield row("`build --data published`", full)
        again = in_turn(sides, "build --data published --out book -p discount=0.9")
        yield row("The same again, with `-p discount=0.9`", again)
    now, then = again[:, 0] / full[:, 0]
    yield f"\nThe rebuild takes {now:.0%} of the time of a full build. At `{EARLIER}` it took {then:.0%}."
