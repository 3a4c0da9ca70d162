"""Hierarchical inverse Q-learning (HIQL): Hausladen et al., section 3.4, after Zhu et al.

Start with `estimator.py`. `em.py` fits it under either protocol, on the forward–backward of `hmm.py`.
`rewards.py` turns policies into rewards, and `stages.py` refits within clusters.
"""
