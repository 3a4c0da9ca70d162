"""`python -m benchmarks [NAME ...]`: time pggirl against its peers, one thread each."""

import sys

from threadpoolctl import threadpool_limits

from benchmarks import learning, warping

SUITES = {
    "dtw": warping.matrices,
    "dba": warping.barycentres,
    "kmeans": warping.kmeans,
    "learning": learning.likelihoods,
}

with threadpool_limits(1):
    print("| Work | Peer | pggirl, ms | Peer, ms | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
    for name in sys.argv[1:] or SUITES:
        for row in SUITES[name]():
            times = f"{1e3 * row.ours:,.2f} | {1e3 * row.theirs:,.2f}"
            print(f"| {row.work} | {row.peer} | {times} | {row.ratio:.1f} | {row.target or ''} |")
