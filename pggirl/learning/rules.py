"""The five rules: their parameters, and what they predict."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from pggirl.core import Floats, ParameterError
from pggirl.learning import kernels
from pggirl.learning.history import History

FREE = (-np.inf, np.inf)
THRESHOLDS = tuple(tenth / 10 for tenth in range(1, 11))


@dataclass(frozen=True)
class Rule:
    """A rule, in the coordinates that are optimised.

    Aspiration rules use β·A in place of A, since A alone runs off to infinity as β nears zero.
    """

    title: str
    names: tuple[str, ...]
    bounds: tuple[tuple[float, float], ...]
    start: tuple[float, ...]
    predict: Callable[[Floats, History, float], Floats]
    needs_payoffs: bool = True
    has_threshold: bool = False

    def params(self, theta: Floats) -> dict[str, float]:
        """From those coordinates to the parameters that the paper prints."""
        named = dict(zip(self.names, map(float, theta), strict=True))
        return named | {"A": named["A"] / named["beta"]} if "A" in named else named

    def theta(self, params: Mapping[str, float]) -> Floats:
        """The other way."""
        return np.array([params[n] * (params["beta"] if n == "A" else 1.0) for n in self.names])

    def check(self, params: Mapping[str, float]) -> None:
        """Refuse parameters that are missing, unknown or impossible."""
        needs = f"{self.title} needs {', '.join(self.names)}"
        if not hasattr(params, "keys"):
            raise ParameterError(f"{needs}. Give them by name, in a dictionary.")
        for name, value in params.items():
            if name not in (*self.names, "X", "sigma"):
                raise ParameterError(
                    f"{needs}, and has no {name!r}. Only X and sigma may be added."
                )
            if not isinstance(value, Real) or not np.isfinite(float(value)):
                raise ParameterError(f"{name} must be a finite number, not {value!r}.")
            if name in ("p1", "phi", "X") and not 0 <= float(value) <= 1:
                raise ParameterError(f"{name} must be between 0 and 1, not {value}.")
        if missing := [name for name in self.names if name not in params]:
            raise ParameterError(f"{needs}; add {missing[0]}.")


def _conditional(theta: Floats, history: History, _: float) -> Floats:
    alpha = np.zeros(4)
    alpha[: len(theta)] = theta
    return kernels.conditional(alpha, *history.situations)


def _aspiration(theta: Floats, history: History, threshold: float | None) -> Floats:
    chains, direction = history.chains, history.direction(threshold)
    return kernels.aspiration(
        theta, *history.distinct_rewards, direction, chains.block_starts, chains.cells
    )


def _directional(theta: Floats, history: History, _: float) -> Floats:
    return _aspiration(theta, history, None)


def _roth_erev(theta: Floats, history: History, _: float) -> Floats:
    chains = history.chains
    return kernels.roth_erev(
        theta, *history.choices, history.n_levels, chains.block_starts, chains.cells
    )


_ALPHAS = ("alpha1", "alpha2", "alpha3", "alpha4")
_ASPIRATION = (("beta", "A", "p1"), ((1e-4, 10.0), FREE, (0.0, 1.0)), (0.2, 0.1, 0.5))
RULES = {
    "cc": Rule(
        "Conditional cooperation", _ALPHAS[:2], (FREE,) * 2, (1.0, -0.5), _conditional, False
    ),
    "mcc": Rule(
        "Moody conditional cooperation",
        _ALPHAS,
        (FREE,) * 4,
        (1.0, -1.0, 1.0, 0.1),
        _conditional,
        False,
    ),
    "bm": Rule("Bush–Mosteller", *_ASPIRATION, _aspiration, has_threshold=True),
    "re": Rule("Roth–Erev", ("phi", "lambda"), ((1e-3, 1.0), (0.0, 100.0)), (0.3, 2.0), _roth_erev),
    "directional": Rule("Directional learning", *_ASPIRATION, _directional),
}
