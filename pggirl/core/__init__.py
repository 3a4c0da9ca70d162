"""What every method takes and shares: the game's data (Hausladen et al., section 3.1), errors,
folds and small statistics.

Start with `panel.py`.
"""
