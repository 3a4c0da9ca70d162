"""`python -m benchmarks [SECTION ...]`: measure, and rewrite those parts of docs/performance.md."""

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
            f"| {row.work} | {row.peer} | {1e3 * row.ours:,.2f} | {1e3 * row.theirs:,.2f} | "
            f"{row.ratio:,.1f} |"
        )


SECTIONS: dict[str, Callable[[], Iterator[str]]] = {
    "peers": peers,
    "limits": limits.rows,
    "em": intentions.against_earlier,
    "analyze": lambda: commands.analyze(400, 4_000, repeats=3),
    "large": lambda: commands.analyze(10_000, 100_000),
    "book": commands.book,
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"There is no section {min(unknown)}. Choose from {', '.join(SECTIONS)}.")
for name in sys.argv[1:] or SECTIONS:
    lines = []
    with threadpool_limits(1):
        for line in SECTIONS[name]():
            print(line, flush=True)
            lines.append(line)
    before, _, after = re.split(
        rf"(?s)(<!-- {name} -->.*<!-- /{name} -->)", PAGE.read_text("utf-8")
    )
    body = "\n".join(lines)
    PAGE.write_text(f"{before}<!-- {name} -->\n\n{body}\n\n<!-- /{name} -->{after}", "utf-8")
