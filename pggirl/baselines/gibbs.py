"""One chain of the Gibbs sampler for a mixture of two-limit Tobit regressions."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import log_ndtr, logsumexp, ndtri_exp, softmax

from pggirl.baselines.lagged import Lagged
from pggirl.baselines.tobit import situations
from pggirl.core import Floats, Ints

REGRESSORS = ("constant", "others' lag", "own lag", "round")
# Proper priors, wide on the scale of shares: normal coefficients around zero, an inverse-gamma
# variance, and flat Dirichlet shares.
PRIOR_SD = np.array([2.0, 2.0, 2.0, 0.5])
PRIOR_SHAPE, PRIOR_SCALE = 2.0, 0.05
N_PILOTS, PILOT_SWEEPS = 3, 80


class Chain(NamedTuple):
    """What one chain kept. A type has the same members throughout, as far as it can."""

    draws: Floats  # (draws, types, coefficients + sigma + share)
    posterior: Floats  # (series, types)

    def like(self, posterior: Floats) -> "Chain":
        """With its types numbered as those of another posterior."""
        order = _matched(self.posterior, posterior)
        return Chain(self.draws[:, order], self.posterior[:, order])


class State(NamedTuple):
    """The end of a sweep."""

    beta: Floats
    sigma: Floats
    shares: Floats
    types: Ints
    latent: Floats  # what each censored decision aimed at
    log_joint: Floats  # of each series with each type, the latent values integrated out


def run_chain(data: Lagged, n_types: int, n_draws: int, n_burn: int, seed: int) -> Chain:
    """Sample from the best of a few pilot runs. No other chain shares them."""
    sampler = Sampler(data, n_types, np.random.default_rng(seed))
    pilots = (sampler.advance(sampler.start(), PILOT_SWEEPS) for _ in range(N_PILOTS))
    state = sampler.advance(max(pilots, key=lambda s: logsumexp(s.log_joint, axis=1).sum()), n_burn)
    draws, posterior = np.empty((n_draws, n_types, len(REGRESSORS) + 2)), 0 * state.log_joint
    for draw in draws:
        state = sampler.advance(state, 1)
        belief = softmax(state.log_joint, axis=1)
        # Sorting each draw by its means would blend types that give about as much.
        order = _matched(belief, posterior)
        draw[:] = np.column_stack([state.beta, state.sigma, state.shares])[order]
        posterior += belief[:, order] / n_draws
    return Chain(draws, posterior)


def _matched(belief: Floats, reference: Floats) -> Ints:
    return linear_sum_assignment(reference.T @ belief, maximize=True)[1]


class Sampler:
    """The sums that the steps need, and the steps."""

    def __init__(self, data: Lagged, n_types: int, rng: np.random.Generator) -> None:
        self.n_types, self.rng, self.counts = n_types, rng, data.counts
        x = data.regressors(data.step)
        n, inside = len(data.counts), (data.own > 0) & (data.own < 1)
        self.x, self.limit, self.owner = x[~inside], data.own[~inside], data.series[~inside]
        # Censored decisions repeat the same few situations, so their probabilities are shared.
        censored = np.column_stack([self.x, self.limit])
        self.situations, self.which, self.occurs = situations(censored, self.owner, n)
        self.gram = data.totals(x[:, :, None] * x[:, None, :]).reshape(n, -1)
        # An interior decision enters through sums of squares and products alone.
        augmented = np.column_stack([x, data.own]) * inside[:, None]
        self.moments = data.totals(augmented[:, :, None] * augmented[:, None, :]).reshape(n, -1)
        self.side = 2 * self.limit - 1
        self.means = data.totals(data.own) / np.maximum(data.counts, 1)

    def start(self) -> State:
        """Equal types by a noisy ranking of mean contributions."""
        k, n = self.n_types, len(self.means)
        types = np.argsort(np.argsort(self.rng.normal(self.means, 0.2))) * k // n
        beta = np.zeros((k, len(REGRESSORS)))
        return State(beta, np.full(k, 0.3), np.full(k, 1 / k), types, self.limit, np.zeros((n, k)))

    def advance(self, state: State, n_sweeps: int) -> State:
        """Sweep over all unknowns."""
        rng = self.rng
        for _ in range(n_sweeps):
            member = 1.0 * (state.types == np.arange(self.n_types)[:, None])
            beta, sigma = self.rescale(*self._regress(state, member), state.types)
            shares = rng.dirichlet(1 + member.sum(axis=1))
            # Types are drawn with the latent values integrated out, and those are drawn afresh.
            bound = self.situations[:, -1:]
            beyond = (2 * bound - 1) * (self.situations[:, :-1] @ beta.T - bound) / sigma
            log_tail = log_ndtr(beyond)
            log_inside = self.moments @ _density_weights(beta, sigma).T
            log_joint = self.occurs @ log_tail + log_inside + np.log(shares)
            types = (log_joint + rng.gumbel(size=log_joint.shape)).argmax(axis=1)
            cell = self.which, types[self.owner]
            noise = ndtri_exp(log_tail[cell] - rng.standard_exponential(len(self.owner)))
            latent = self.limit + self.side * sigma[cell[1]] * (beyond[cell] - noise)
            state = State(beta, sigma, shares, types, latent, log_joint)
        return state

    def rescale(self, beta: Floats, sigma: Floats, types: Ints) -> tuple[Floats, Floats]:
        """A Metropolis step that stretches each type's β and σ together, given its members.

        Latent values hold the scale of a much censored type almost still, so they are integrated
        out here. The stretch is about the limit that the members hit more often, which leaves the
        probability of that limit as it is.
        """
        k, of_censored = self.n_types, types[self.owner]
        pivot = np.bincount(of_censored, self.side, k) > 0
        far = np.flatnonzero(self.limit != pivot[of_censored])
        x, limit, side, who = self.x[far], self.limit[far], self.side[far], of_censored[far]
        moments = (types == np.arange(k)[:, None]) @ self.moments

        def log_posterior(beta: Floats, sigma: Floats) -> Floats:
            beyond = side * (np.einsum("np,np->n", x, beta[who]) - limit) / sigma[who]
            return (
                np.bincount(who, log_ndtr(beyond), k)
                + (moments * _density_weights(beta, sigma)).sum(axis=1)
                - beta**2 @ PRIOR_SD**-2 / 2
                - (2 * PRIOR_SHAPE + 1) * np.log(sigma)
                - PRIOR_SCALE / sigma**2
            )

        # The first moment counts interior decisions, which are what pins the scale down.
        log_factor = self.rng.standard_normal(k) * 2 / np.sqrt(4 + moments[:, 0])
        factor = np.exp(log_factor)
        new_beta, new_sigma = factor[:, None] * beta, factor * sigma
        new_beta[:, 0] += (1 - factor) * pivot
        log_jacobian = (len(REGRESSORS) + 1) * log_factor
        gain = log_posterior(new_beta, new_sigma) - log_posterior(beta, sigma) + log_jacobian
        accept = gain > -self.rng.standard_exponential(k)
        return np.where(accept[:, None], new_beta, beta), np.where(accept, new_sigma, sigma)

    def _regress(self, state: State, member: Floats) -> tuple[Floats, Floats]:
        """β and then σ, given the latent values."""
        k, p, variance = self.n_types, len(REGRESSORS), state.sigma[:, None] ** 2
        of_censored = member.take(self.owner, axis=1)
        xx = (member @ self.gram).reshape(k, p, p)
        with_y = (member @ self.moments)[:, -p - 1 :]
        xy = with_y[:, :-1] + (of_censored * state.latent) @ self.x
        yy = with_y[:, -1] + of_censored @ state.latent**2
        precision = xx / variance[..., None] + np.diag(PRIOR_SD**-2)
        noise = np.linalg.cholesky(precision) @ self.rng.standard_normal((k, p, 1))
        beta = np.linalg.solve(precision, (xy / variance)[..., None] + noise)[..., 0]
        residual = yy - 2 * (beta * xy).sum(axis=1) + np.einsum("ki,kij,kj->k", beta, xx, beta)
        gamma = self.rng.gamma(PRIOR_SHAPE + member @ self.counts / 2)
        return beta, np.sqrt((PRIOR_SCALE + residual / 2) / gamma)


def _density_weights(beta: Floats, sigma: Floats) -> Floats:
    """Per type, the weights on the moments that give the interior decisions' log-likelihood."""
    contrast = np.concatenate([-beta, np.ones((len(beta), 1))], axis=1) / sigma[:, None]
    weights = (contrast[:, :, None] * contrast[:, None, :]).reshape(len(beta), -1) / -2
    weights[:, 0] -= np.log(sigma)
    return weights
