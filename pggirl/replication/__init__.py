"""What a chapter is written with, the ledger of claims, and the book's build.

Start with `chapter.py`.
"""

import lazy_loader

# The names in `__init__.pyi` are imported on first use, so the summary pages start without numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
