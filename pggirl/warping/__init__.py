"""Dynamic time warping (DTW) and its barycentres (DBA): Hausladen et al., section 3.2.

Start with `dtw.py` and then `dba.py`. Their loops are in `kernels.py`, and `series.py` lays series of
any length, with any gaps, out for them.
"""
