"""The typologies that the field used before: Hausladen et al., section 3.3 and appendix A.

The paper specifies none of them, so all four are reconstructions. Each starts in a file of its own:
`hierarchical.py`, `classo.py`, `mixture.py` and `bayesian.py`.
"""
