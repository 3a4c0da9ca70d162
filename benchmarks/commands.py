"""Whole commands on all cores, today and at an earlier commit: wall time and peak memory."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from pggirl.core.arrays import Floats
from pggirl.data.reading.files import MOST_ROWS

ROOT, EARLIER = Path(__file__).parents[1], "608cb71"
HEAD = (
    f"| Work | Seconds | Memory, GB | Seconds at `{EARLIER}` | Memory then | Ratio of times |",
    "|---|--:|--:|--:|--:|--:|",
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
            [sys.executable, *["-m", "pggirl"] * (command[0] != "-"), *shlex.split(command)],
            cwd=folder,
            # An installed package has its bytecode, whatever this shell says.
            env=os.environ | {"PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": ""},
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
        f"| {work} | {now:.1f} | {memory:.2f} | {then:.1f} | {memory_then:.2f} | {now / then:.2f} |"
    )


def analyze(*sizes: int, repeats: int = 1) -> Iterator[str]:
    """Both versions read the same simulated files, and choose everything automatically."""
    yield from HEAD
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


def reading() -> Iterator[str]:
    """A lab's export of 400,000 rows, less the time to start; and `tidy` at the limit of rows."""
    yield from HEAD
    with both_versions() as sides:
        for name, people in {"few": 4, "many": 40_000, "most": MOST_ROWS // 10 - 4}.items():
            person, step = np.divmod(np.arange(10 * people), 10)
            given = np.random.default_rng(0).integers(21, size=len(person))
            columns = {"subject": person, "period": step + 1, "group": person // 4}
            table = pd.DataFrame(columns).assign(contribution=given, treatment=person // 4 % 2)
            table.to_csv(sides[0][1].parent / f"{name}.csv", index=False)
        read = "-c 'import pggirl; pggirl.read_panel(\"../{}.csv\", endowment=20)'"
        few, many = (
            np.median([in_turn(sides, read.format(name)) for _ in range(5)], axis=0)
            for name in ("few", "many")
        )
        yield row("`read_panel`, 400,000 rows", many - few * [1, 0])
        yield row(
            "`tidy`, 5 million rows", in_turn(sides, "tidy ../most.csv --endowment 20 --out t.csv")
        )


def book() -> Iterator[str]:
    """The published book in an empty folder, and a rebuild in that folder."""
    yield from HEAD
    with both_versions() as sides:
        in_turn(sides, "build --data published --out warm-up")
        full = in_turn(sides, "build --data published --out book")
        yield row("`build --data published`", full)
        again = in_turn(sides, "build --data published --out book -p discount=0.9")
        yield row("The same again, with `-p discount=0.9`", again)
