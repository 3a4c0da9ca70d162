"""Behavioural types and latent intentions in repeated public goods games."""

import os
from pathlib import Path

import lazy_loader

try:
    Path.home()
except RuntimeError:  # Altair and Jupyter would not import, and numba would make a folder named ~
    os.environ["HOME"] = "/nonexistent"

__version__ = "0.2.0"
# The names in `__init__.pyi` are imported on first use, so `pggirl --help` does not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
