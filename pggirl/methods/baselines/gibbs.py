"""One chain of the Gibbs sampler for a mixture of two-limit Tobit regressions."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_ndtr, ndtri_exp, softmax

from pggirl.core.arrays import Floats
from pggirl.methods.baselines.lagged import Lagged

REGRESSORS = ("constant", "others' lag", "own lag", "round")
# Proper priors, wide on the scale of shares: normal coefficients around zero, an inverse-gamma
# variance, and flat Dirichlet shares.
PRIOR_SD = np.array([2.0, 2.0, 2.0, 0.5])
PRIOR_SHAPE, PRIOR_SCALE = 2.0, 0.05


class Chain(NamedTuple):
    """What one chain kept, with types in order of mean fitted contribution."""

    draws: Floats  # (draws, types, coefficients + sigma + share)
    posterior: Floats  # (series, types)


def run_chain(data: Lagged, n_types: int, n_draws: int, n_burn: int, seed: int) -> Chain:
    """Sample from a start of the chain's own."""
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones_like(data.own), data.others_lag, data.own_lag, data.step])
    n, p = len(data.starts), x.shape[1]
    censored = np.flatnonzero((data.own == 0) | (data.own == 1))
    inside = (data.own > 0) & (data.own < 1)
    limit, owner = data.own[censored], data.series[censored]
    side = 2 * limit - 1
    # Censored decisions repeat the same few situations, so their probabilities are shared.
    situations, which = np.unique(
        np.column_stack([x[censored], limit]), axis=0, return_inverse=True
    )
    occurs = csr_array((np.ones(len(owner)), (owner, which.ravel())), shape=(n, len(situations)))
    gram = data.totals(x[:, :, None] * x[:, None, :]).reshape(n, -1)
    # An interior decision enters through sums of squares and products alone.
    augmented = np.column_stack([x, data.own]) * inside[:, None]
    moments = data.totals(augmented[:, :, None] * augmented[:, None, :])
    n_inside, n_decisions = data.totals(inside.astype(float)), np.bincount(data.series)
    x_censored, flat_moments = x[censored], moments.reshape(n, -1)

    means, mean_x = data.totals(data.own) / n_decisions, data.totals(x) / n_decisions[:, None]
    types = np.argsort(np.argsort(rng.normal(means, 0.2))) * n_types // n
    latent, sigma = limit.copy(), np.full(n_types, 0.3)
    draws, posterior = np.empty((n_draws, n_types, p + 2)), np.zeros((n, n_types))
    for sweep in range(-n_burn, n_draws):
        member = np.eye(n_types)[types].T
        of_censored = member[:, owner]
        xx = (member @ gram).reshape(n_types, p, p)
        xy = member @ moments[:, -1, :-1] + (of_censored * latent) @ x_censored
        yy = member @ moments[:, -1, -1] + of_censored @ latent**2
        precision = xx / sigma[:, None, None] ** 2 + np.diag(PRIOR_SD**-2)
        noise = np.linalg.cholesky(precision) @ rng.standard_normal((n_types, p, 1))
        beta = np.linalg.solve(precision, (xy / sigma[:, None] ** 2)[..., None] + noise)[..., 0]
        residual = yy - 2 * (beta * xy).sum(axis=1) + np.einsum("ki,kij,kj->k", beta, xx, beta)
        sigma = np.sqrt(
            (PRIOR_SCALE + residual / 2) / rng.gamma(PRIOR_SHAPE + member @ n_decisions / 2)
        )
        shares = rng.dirichlet(1 + member.sum(axis=1))

        # Types are drawn with the latent contributions integrated out, and those are drawn afresh.
        bound = situations[:, -1:]
        beyond = (2 * bound - 1) * (situations[:, :-1] @ beta.T - bound) / sigma
        log_tail = log_ndtr(beyond)
        contrast = np.column_stack([-beta, np.ones(n_types)]) / sigma[:, None]
        squares = (
            flat_moments @ (contrast[:, :, None] * contrast[:, None, :]).reshape(n_types, -1).T
        )
        log_joint = (
            occurs @ log_tail - squares / 2 - np.outer(n_inside, np.log(sigma)) + np.log(shares)
        )
        belief = softmax(log_joint, axis=1)
        types = (rng.random((n, 1)) > belief.cumsum(axis=1)[:, :-1]).sum(axis=1)
        cell = which.ravel(), types[owner]
        depth = beyond[cell] - ndtri_exp(log_tail[cell] - rng.standard_exponential(len(owner)))
        latent = limit + side * sigma[cell[1]] * depth

        if sweep >= 0:
            fitted = (belief * np.clip(mean_x @ beta.T, 0, 1)).sum(axis=0)
            order = np.argsort(fitted / (belief.sum(axis=0) + 1e-300), kind="stable")
            draws[sweep] = np.column_stack([beta, sigma, shares])[order]
            posterior += belief[:, order] / n_draws
    return Chain(draws, posterior)
