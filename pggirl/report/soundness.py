"""Whether loaded parameters make a model. Kernels check no index, so a wrong shape is not safe."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pggirl.baselines import mixture_likelihood
from pggirl.beyond.experience_likelihood import Weights
from pggirl.beyond.types.likelihood import N_OPENINGS, REGRESSORS
from pggirl.core import Panel, require
from pggirl.learning.rules import RULES

_SUM_TOLERANCE = 1e-6
# Each takes the values and the number of types.
_KINDS: dict[str, Callable[[Any, int], Any]] = {
    "numbers": lambda x, k: True,
    "finite numbers": lambda x, k: np.isfinite(x),
    "positive numbers": lambda x, k: np.isfinite(x) & (x > 0),
    "labels of its types": lambda x, k: np.isin(x, range(k)),
    "probabilities that sum to 1": lambda x, k: (
        (x >= 0) & (np.abs(x.sum(axis=-1, keepdims=True) - 1) < _SUM_TOLERANCE)
    ),
}
_ANY, _FINITE, _POSITIVE, _LABELS, _SHARES = _KINDS
# Attribute: its axes, and its kind. A letter is one size throughout a model; K counts the types.
_POSTERIOR = {"posterior_": ("NK", _SHARES), "shares_": ("K", _SHARES), "labels_": ("N", _LABELS)}
PARTS = {
    "DTWClustering": {"labels_": ("N", _LABELS), "_means": ("N", _FINITE)},
    "HIQL": {
        "policy_": ("KSA", _SHARES),
        "initial_": ("K", _SHARES),
        "transition_": ("KK", _SHARES),
        "dynamics_": ("SAS", _SHARES),
        "rewards_": ("KSA", _FINITE),
        "q_": ("KSA", _FINITE),
        "occupancy_": ("K", _SHARES),
        "mean_action_": ("K", _ANY),
        "state_counts_": ("S", _FINITE),
        "unused_": ("K", _FINITE),
    },
    "ManhattanWard": {
        "labels_": ("N", _LABELS),
        "centres_": ("KT", _FINITE),
        "confidence_": ("N", _ANY),
        "stability_": ("K", _ANY),
    },
    "CLasso": {
        "labels_": ("N", _LABELS),
        "coef_": ("KP", _FINITE),
        "standard_errors_": ("KP", _ANY),
    },
    "FiniteMixture": _POSTERIOR
    | {"_theta": ("P", _FINITE), "_horizon": ("", _POSITIVE), "params_": ("Q", _FINITE)},
    "BayesianTypes": _POSTERIOR
    | {"coef_": ("KP", _FINITE), "sigma_": ("K", _POSITIVE), "draws_": ("CDKQ", _FINITE)},
    "ResponseTypes": _POSTERIOR
    | {
        "coef_": ("KP", _FINITE),
        "sigma_": ("K", _POSITIVE),
        "first_round_": ("KL", _SHARES),
        "_cells": ("KO", _POSITIVE),
        "seen_": ("KE", _FINITE),
    },
    "ExperienceHIQL": {"coef_": ("P", _FINITE), "policy_": ("KSA", _SHARES)},
    "Habits": {
        "weights_": ("KP", _FINITE),
        "initial_": ("K", _SHARES),
        "transition_": ("KK", _SHARES),
    },
}


def require_sound(model: Any) -> None:
    """Raise a `ValueError` that names the first part which is impossible or does not fit."""
    if type(model).__name__ == "LearningFit":
        require.choice("model", model.model, RULES)
        require.choice("game", model.game, ("pgg", "pdg"))
        require.integer("n_levels", model.n_levels, 2)
        RULES[model.model].check(model.params)
        require.number("sigma", model.params.get("sigma", 0), 0)
        return
    sizes = _sizes(model) | ({"N": len(model._ids)} if hasattr(model, "_ids") else {})
    for name, (axes, kind) in PARTS[type(model).__name__].items():
        _require(name, getattr(model, name), axes, kind, sizes)
    for centre in getattr(model, "barycentres_", []):
        sizes.pop("T", None)  # they may differ in length
        _require("barycentres_", centre, "TC", _FINITE, sizes)


def _sizes(model: Any) -> dict[str, int]:
    """The sizes that the settings imply."""
    match type(model).__name__:
        case "HIQL":
            model.check_settings()
            coded = model.decisions(Panel.from_arrays([[0, 1]], [[0, 1]]))
            return {"K": model.n_intentions, "S": coded.n_states, "A": coded.n_actions}
        case "ExperienceHIQL":
            k, bins = model.n_intentions_, model.n_bins
            return {"K": k, "S": bins**2, "A": bins, "P": Weights.size(k, bins)}
        case "DTWClustering":
            model._check_settings()
            if len(model.barycentres_) != model.n_clusters:
                raise ValueError(f"barycentres_ must hold {model.n_clusters} series")
            return {"K": model.n_clusters}
        case "FiniteMixture":
            require.integer("n_levels_", model.n_levels_, 2)
            return {"K": len(mixture_likelihood.TYPES), "P": len(mixture_likelihood.BOUNDS)}
        case "CLasso":
            return {"K": model.n_groups_, "P": len(model._names)}
        case "ResponseTypes":
            require.integer("n_levels_", model.n_levels_, 2)
            require.integer("rounds_", model.rounds_, 2)
            if len(set(model.names_)) != model.n_types_:
                raise ValueError(f"names_ must hold {model.n_types_} distinct names")
            if model.by is not None:
                sizes = {"K": model.n_types_, "E": 2}
                for flag in ("groups_differ_", "by_endowment_"):
                    _require(flag, getattr(model, flag), "", _FINITE, sizes)
                _require("_line", model._line, "E", _FINITE, sizes)
                usual = model._usual.set_index(["arm", "step"])["usual"]
                _require("_usual", usual, "U", _FINITE, sizes)
            fixed = {"P": len(REGRESSORS) + (model.by is not None), "O": N_OPENINGS, "E": 2}
            return fixed | {"K": model.n_types_, "L": model.n_levels_}
        case "Habits":
            if model.tables:
                _require("tables_", model.tables_, "EASA", _FINITE, {"K": 1, "A": model.n_bins})
            seen = model.seen(Panel.from_arrays([[0]], [[0]]), np.array([0]), np.array([0]))
            return {"K": model.n_types, "P": model.features(seen).shape[2]}
        case "BayesianTypes":
            return {"K": model.n_types}
    return {"K": model.n_clusters}


def _require(name: str, part: Any, axes: str, kind: str, sizes: dict[str, int]) -> None:
    values = np.asarray(part)
    known = [sizes.setdefault(axis, n) for axis, n in zip(axes, values.shape, strict=False)]
    if values.ndim != len(axes) or tuple(known) != values.shape:
        raise ValueError(f"the shape {values.shape} of {name} does not fit the rest of the model")
    if values.dtype.kind not in "biuf" or not np.all(_KINDS[kind](values, sizes["K"])):
        raise ValueError(f"{name} must hold {kind}")
