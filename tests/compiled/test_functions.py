import numpy as np
from scipy import stats

from pggirl.compiled.functions import exponentiate, normal

ROUNDING = 1e-12
# Beyond this the density is cut, and stays at a value that no probability can tell from zero.
FURTHEST, CUT = 20, 1e-87


def test_the_exponential_equals_numpys():
    exponents = np.linspace(-700, 700, 100_001)
    ours = exponents.copy()
    exponentiate(ours, len(ours))
    np.testing.assert_allclose(ours, np.exp(exponents), rtol=ROUNDING)


def test_the_normal_distribution_equals_scipys_even_in_its_tails():
    z = np.linspace(-FURTHEST, FURTHEST, 100_001)
    below, density = normal(z)
    np.testing.assert_allclose(below, stats.norm.cdf(z), rtol=ROUNDING)
    np.testing.assert_allclose(density, stats.norm.pdf(z), rtol=ROUNDING)


def test_the_normal_distribution_ends_at_zero_and_one():
    below, density = normal(np.array([-np.inf, -1e6, -40, 40, 1e6, np.inf]))
    np.testing.assert_allclose(below, [0, 0, 0, 1, 1, 1], rtol=0, atol=CUT)
    np.testing.assert_allclose(density, 0, rtol=0, atol=CUT)
