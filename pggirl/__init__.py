"""Behavioural types and latent intentions in repeated public goods games."""

import lazy_loader

__version__ = "0.1.0"
# The names in `__init__.pyi` are imported on first use, so `pggirl --help` does not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
