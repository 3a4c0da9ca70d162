"""Spectral clustering of DTW distances, its rivals, the indices that choose the number of clusters,
and switching points: Hausladen et al., sections 3.2 and 5.1.

Start with `estimator.py`, and then `spectral.py`.
"""
