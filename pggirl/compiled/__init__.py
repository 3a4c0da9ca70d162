"""What the numba kernels of the methods share. It is from neither paper.

Start with `lanes.py`, which works on several participants at once. `chains.py` packs series into
those lanes, `functions.py` has eˣ and the normal distribution, and `cache.py` keeps machine code.
"""
