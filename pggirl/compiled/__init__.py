"""What the numba kernels of DTW, HIQL and the learning rules share. It is from neither paper.

Start with `lanes.py`, which works on several participants at once. `chains.py` packs series into
those lanes, and `cache.py` keeps the machine code.
"""
