"""Runs with either version of pggirl. Prints the best seconds of an EM iteration, case by case."""

import time
import timeit
from itertools import product

import pggirl

CASES = list(product(("exact", "paper"), (40, 300, 3000), (2, 5)))
ITERATIONS = 100


def iteration(protocol: str, people: int, k: int) -> float:
    """The cost of a fit of one iteration is taken off."""
    panel = pggirl.simulate(people, 10)

    def best(n: int) -> float:
        model = pggirl.HIQL(k, protocol, n_init=1, max_iter=n, tol=0)
        timer = timeit.Timer(lambda: model.fit(panel, warn=False), timer=time.thread_time)
        return min(timer.repeat(9, number=1))

    return (best(1 + ITERATIONS) - best(1)) / ITERATIONS


if __name__ == "__main__":
    print(*(iteration(*case) for case in CASES))
