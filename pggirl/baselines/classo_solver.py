"""The penalised step of the Classifier-Lasso, without a conic solver.

With one centre a and fixed weights, each unit's slopes have a closed form up to a scalar root, and
what remains is a smooth convex function of a.
"""

import numpy as np
from scipy.optimize import minimize

from pggirl.compiled.cache import kernel
from pggirl.core import Floats

_SINGULAR = 1e-10


def penalised_fit(
    gram: Floats, cross: Floats, n_groups: int, penalty: float, max_iter: int, tol: float
) -> tuple[Floats, Floats, int, bool]:
    """Sweep over the groups until nothing moves.

    `gram` is X′X/T and `cross` X′y/T for each unit. Returns the centres, each unit's distance from
    each, the number of sweeps, and whether they converged.
    """
    strength, axes = np.linalg.eigh(gram)
    # A pseudo-inverse, because a regressor may not vary within a unit.
    strength = np.where(strength > _SINGULAR * strength.max(), strength, 0.0)
    ols = np.einsum("nij,nj->ni", np.linalg.pinv(gram, _SINGULAR, hermitian=True), cross)
    centres = np.zeros((n_groups, gram.shape[1]))
    distances = np.tile(np.linalg.norm(ols, axis=1), (n_groups, 1))
    for sweep in range(1, max_iter + 1):
        before = centres.copy(), distances.copy()
        for k in range(n_groups):
            pull = penalty / 2 * np.delete(distances, k, axis=0).prod(axis=0)
            arguments = (ols, strength, axes, pull, distances[k])
            if pull.any():
                options = {"gtol": tol / 100}
                centres[k] = minimize(
                    _profile, centres[k], arguments, "BFGS", True, options=options
                ).x
            _profile(centres[k], *arguments)
        moved = max(
            np.abs(new - old).mean() / (np.abs(old).mean() + tol)
            for new, old in zip((centres, distances), before, strict=True)
        )
        if moved < tol:
            return centres, distances.T, sweep, True
    return centres, distances.T, max_iter, False


@kernel
def _profile(
    centre: Floats, ols: Floats, strength: Floats, axes: Floats, pull: Floats, radius: Floats
) -> tuple[float, Floats]:
    """The objective and its gradient at `centre`, per unit of pull. Writes ‖b − a‖ to `radius`."""
    n, p = ols.shape
    value, gradient, gap = 0.0, np.zeros(p), np.empty(p)
    total = pull.sum() + 1e-300
    for i in range(n):
        for j in range(p):
            gap[j] = 0.0
            for m in range(p):
                gap[j] += axes[i, m, j] * (ols[i, m] - centre[m])
        h, rho = max(pull[i], 1e-30), 0.0
        # Newton's method on 1/‖·‖ − 1 rises to the root from zero; if none is positive, b = a.
        for _ in range(50):
            square, slope = 0.0, 0.0
            for j in range(p):
                scale = strength[i, j] * rho + h
                term = (strength[i, j] * gap[j] / scale) ** 2
                square += term
                slope += term * strength[i, j] / scale
            if square <= 1 + 1e-13:
                break
            rho += square * (np.sqrt(square) - 1) / slope
        radius[i] = rho
        value += 2 * h * rho / total
        for j in range(p):
            left = gap[j] * h / (strength[i, j] * rho + h)  # of b_ols − b
            value += strength[i, j] * left**2 / total
            for m in range(p):
                gradient[m] -= 2 * axes[i, m, j] * strength[i, j] * left / total
    return value, gradient
