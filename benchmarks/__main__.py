"""`python -m benchmarks [SECTION ...]`: measure, print, and update docs/performance.md."""

import platform
import re
import sys
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

import llvmlite.binding
import psutil
from threadpoolctl import threadpool_limits

from benchmarks import commands, intentions, learning, limits, warping

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
RACES = (
    warping.matrices,
    warping.threads,
    warping.slower_peers,
    warping.barycentres,
    warping.kmeans,
    intentions.iterations,
    learning.likelihoods,
)


def peers() -> Iterator[str]:
    """Every comparison, with the machine that it ran on."""
    versions = ", ".join(
        f"{name} {version(name)}" for name in ("numba", "dtaidistance", "tslearn", "hmmlearn")
    )
    processor = llvmlite.binding.get_host_cpu_name()
    yield (
        f"{psutil.cpu_count()} cores ({processor}), Python {platform.python_version()}, "
        f"{versions}.\n"
    )
    yield "| Work | Peer | pggirl, ms | Peer, ms | Ratio |\n|---|---|--:|--:|--:|"
    for row in (row for race in RACES for row in race()):
        yield (
            f"| {row.work} | {row.peer} | {1e3 * row.ours:,.3f} | {1e3 * row.theirs:,.3f} | "
            f"{row.ratio:,.1f} |"
        )


def current(table: list[str], old: str) -> list[str]:
    """Rows of commands without their comparison, in place of the page's rows of the same work."""
    rows = {line.split("|")[1]: line for line in old.splitlines() if line.startswith("|")}
    rows |= {line.split("|")[1]: "|".join(line.split("|")[:4]) + "|" for line in table}
    return list(rows.values())


COMMANDS = {
    "analyze": lambda: commands.analyze(400, 4_000, repeats=7),
    "large": lambda: commands.analyze(10_000, 100_000),
    "reading": commands.reading,
    "book": commands.book,
}
SECTIONS: dict[str, Callable[[], Iterator[str]]] = COMMANDS | {
    "peers": peers,
    "limits": limits.rows,
    "em": intentions.against_earlier,
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"There is no section {min(unknown)}. Choose from {', '.join(SECTIONS)}.")
for name in sys.argv[1:] or SECTIONS:
    lines = []
    with threadpool_limits(1):
        for line in SECTIONS[name]():
            print(line, flush=True)
            lines.append(line)
    if name in (*COMMANDS, "peers"):
        part = "commands" if name in COMMANDS else name
        before, old, after = re.split(rf"<!-- /?{part} -->", PAGE.read_text("utf-8"))
        body = "\n".join(current(lines, old) if name in COMMANDS else lines)
        PAGE.write_text(f"{before}<!-- {part} -->\n\n{body}\n\n<!-- /{part} -->{after}", "utf-8")
