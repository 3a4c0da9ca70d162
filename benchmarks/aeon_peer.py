"""Runs in aeon's environment. Prints its best time for a DTW matrix, and the sum of the distances."""

import sys
import timeit

import numpy as np
from aeon.distances import dtw_pairwise_distance

series = np.random.default_rng(0).random((*map(int, sys.argv[1:]), 2)).transpose(0, 2, 1).copy()
total = np.sqrt(dtw_pairwise_distance(series)).sum()
print(min(timeit.repeat(lambda: dtw_pairwise_distance(series), number=1, repeat=3)), total)
