"""The likelihood of the four-type mixture, and its gradient."""

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from pggirl.baselines.lagged import Lagged
from pggirl.baselines.tobit import interval
from pggirl.core import Floats

TYPES = ("free rider", "strategist", "reciprocator", "altruist")
NAMES = (
    "strategist: constant",
    "strategist: round",
    "strategist: sigma",
    "reciprocator: constant",
    "reciprocator: others' lag",
    "reciprocator: round",
    "reciprocator: sigma",
    "tremble: w0",
    "tremble: w1",
    *(f"share: {name}" for name in TYPES),
)
# The vector that is optimised: two Tobits (coefficients, then ln σ), the log of the tremble at the
# start and at the end of the game, which keeps it a probability throughout, and the shares' logits.
STRATEGIST, RECIPROCATOR, TREMBLE, SHARES = slice(0, 3), slice(3, 7), slice(7, 9), slice(9, 12)
_COEFFICIENT, _LOG_SIGMA, _LOG_TREMBLE = (-20, 20), (-5, 3), (-12, -1e-3)
BOUNDS = np.array(
    [
        *(_COEFFICIENT, _COEFFICIENT, _LOG_SIGMA),
        *(_COEFFICIENT, (0, 20), _COEFFICIENT, _LOG_SIGMA),
        *[_LOG_TREMBLE] * 2,
        *[(-15, 15)] * 3,
    ]
)


class Likelihood:
    """Contributions on `n_levels` equally spaced levels, each with its interval's probability."""

    def __init__(self, data: Lagged, n_levels: int, horizon: float) -> None:
        self.data, self.n_levels, self.horizon = data, n_levels, horizon
        self.level = np.rint(data.own * (n_levels - 1))
        self.progress = data.step / horizon
        one = np.ones_like(self.progress)
        self.regressors = (
            np.column_stack([one, self.progress]),
            np.column_stack([one, data.others_lag, self.progress]),
        )

    def probabilities(self, theta: Floats, level: Floats) -> Floats:
        """Probability of `level` at each decision under each type, shape (decisions, 4)."""
        tremble = self._tremble(theta)[:, None]
        return (1 - tremble) * self._intended(theta, level)[0] + tremble / self.n_levels

    def evaluate(self, theta: Floats) -> tuple[Floats, Floats, Floats]:
        """Per series: the log-likelihood, the posterior of each type, and the gradient."""
        intended, slopes = self._intended(theta, self.level)
        tremble = self._tremble(theta)[:, None]
        probability = (1 - tremble) * intended + tremble / self.n_levels
        log_shares = log_softmax(np.append(0.0, theta[SHARES]))
        joint = self.data.totals(np.log(probability)) + log_shares
        log_likelihood = logsumexp(joint, axis=1)
        posterior = np.exp(joint - log_likelihood[:, None])

        weight = posterior[self.data.series] / probability
        tobits = [weight[:, [k]] * (1 - tremble) * slopes[k - 1] for k in (1, 2)]
        by_tremble = (weight * tremble * (1 / self.n_levels - intended)).sum(axis=1)
        ends = [by_tremble * (1 - self.progress), by_tremble * self.progress]
        gradient = self.data.totals(np.column_stack([*tobits, *ends]))
        by_share = (posterior - np.exp(log_shares))[:, 1:]
        return log_likelihood, posterior, np.column_stack([gradient, by_share])

    def natural(self, theta: Floats) -> Floats:
        """The parameters of `NAMES`, with trends per round."""
        (g0, g1, log_s), (b0, b1, b2, log_r) = theta[STRATEGIST], theta[RECIPROCATOR]
        (first, last), rounds = theta[TREMBLE], self.horizon
        tobits = [g0, g1 / rounds, np.exp(log_s), b0, b1, b2 / rounds, np.exp(log_r)]
        shares = softmax(np.append(0.0, theta[SHARES]))
        return np.array([*tobits, np.exp(first), (last - first) / rounds, *shares])

    def _tremble(self, theta: Floats) -> Floats:
        first, last = theta[TREMBLE]
        return np.exp(first + (last - first) * np.minimum(self.progress, 1))

    def _intended(self, theta: Floats, level: Floats) -> tuple[Floats, list[Floats]]:
        """Probabilities without a tremble, and each Tobit's derivatives."""
        lowest, highest = level == 0, level == self.n_levels - 1
        masses, slopes = [], []
        for x, part in zip(self.regressors, (theta[STRATEGIST], theta[RECIPROCATOR]), strict=True):
            mean, sigma = x @ part[:-1], np.exp(part[-1])
            mass, z, density = interval(level, self.n_levels, mean, sigma)
            masses.append(mass)
            by_mean = (density[0] - density[1]) / sigma
            slopes.append(
                np.column_stack([by_mean[:, None] * x, z[0] * density[0] - z[1] * density[1]])
            )
        return np.column_stack([lowest, *masses, highest]), slopes
