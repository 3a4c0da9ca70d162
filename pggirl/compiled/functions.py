"""Functions that the compiler can vectorise, unlike numba's and SciPy's. They are as precise."""

from math import factorial

import numpy as np
from numba import uint64
from numpy.polynomial.chebyshev import cheb2poly, chebinterpolate
from scipy.special import erfcx

from pggirl.compiled.cache import kernel
from pggirl.core import Floats

# Adding this rounds a float to an integer, which its lowest bits then hold.
_ROUNDER = 1.5 * 2**52
# ln 2 in two parts, of which the first has exact multiples.
_LN2_HIGH, _LN2_LOW = 0.693359375, -2.1219444005469058e-4
_TAYLOR = tuple(1 / factorial(power) for power in range(11, -1, -1))
# The normal tail beyond x, over the density at x, is a polynomial in 1 − 10 / (x + 5), over x + 5.
_SERIES = chebinterpolate(lambda u: erfcx((10 / (1 - u) - 5) / np.sqrt(2)) * 10 / (1 - u), 20)
_TAIL = cheb2poly(_SERIES * np.sqrt(np.pi / 2))[::-1].copy()


@kernel(fastmath={"contract"})
def exponentiate(values: Floats, count: int) -> None:
    """Replace the first values, none above 700, by eˣ. Unlike numba's exp, this is vectorised."""
    for i in range(uint64(count)):
        x = max(values[i], -700.0)
        rounded = x * (1 / np.log(2.0)) + _ROUNDER
        twos = rounded - _ROUNDER
        rest, odd, even = x - twos * _LN2_HIGH - twos * _LN2_LOW, _TAYLOR[0], _TAYLOR[1]
        for n in range(2, len(_TAYLOR), 2):
            odd, even = odd * rest**2 + _TAYLOR[n], even * rest**2 + _TAYLOR[n + 1]
        power_of_two = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52)
        values[i] = (odd * rest + even) * power_of_two.view(np.float64)


@kernel(fastmath={"contract"}, error_model="numpy")
def normal(z: Floats) -> tuple[Floats, Floats]:
    """The standard normal probability below each value of a vector, and the density there."""
    # Far tails are cut because arithmetic that underflows is slow.
    below, density = np.empty(len(z)), np.maximum(-z * z / 2, -200.0) - np.log(2 * np.pi) / 2
    exponentiate(density, len(z))
    for i in range(uint64(len(z))):
        shrunk, ratio = 1 / (abs(z[i]) + 5), 0.0
        for n in range(len(_TAIL)):
            ratio = ratio * (1 - 10 * shrunk) + _TAIL[n]
        tail = density[i] * ratio * shrunk
        below[i] = tail if z[i] < 0 else 1 - tail
    return below, density
