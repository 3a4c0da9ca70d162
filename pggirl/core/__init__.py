"""What every method takes and shares: the game's data (Hausladen et al., section 3.1), errors,
folds and small statistics.

Start with `panel.py`.
"""

import lazy_loader

# The names in `__init__.pyi` are imported on first use, so that reading a file needs no numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
