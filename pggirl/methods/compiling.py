"""How kernels are compiled and cached."""

from typing import Any

from numba import njit


def kernel(*arguments: Any, **options: Any) -> Any:
    """`numba.njit` for a cached function that releases the GIL."""
    return njit(*arguments, cache=True, nogil=True, **options)
