"""Behavioural types and latent intentions in repeated public goods games."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `pggirl --help` does not wait for numba and scikit-learn.
_PUBLIC = {
    "core.errors": ("DataError", "ParameterError", "PggirlError", "PggirlWarning"),
    "core.panel": ("Panel",),
    "core.payoffs": ("dilemma_payoff", "equivalent_games", "public_goods_payoff", "round_payoffs"),
    "methods.learning.fitting": ("fit_learning_model",),
    "methods.learning.simulation": ("simulate_learners",),
    "data.reading.reader": ("read_panel",),
    "methods.treatments": ("compare_treatments",),
    "replication.paper_types": ("assign_paper_types",),
    "replication.storage": ("load_model", "save_model"),
    "core.parallel": ("cluster",),
    "methods.intentions.persistence": ("intention_tests",),
    "methods.intentions.uncertainty": ("bootstrap_intentions",),
    "methods.intentions.variations": ("vary_intentions",),
    "methods.intentions.experience": ("ExperienceHIQL",),
    "methods.contest": ("held_out_contest",),
    "methods.specifications": ("specification_curve",),
    "replication.calibration": ("protocol_recovery",),
    "data.registry": ("load_published",),
    "data.simulator": ("simulate",),
    "methods.warping.dtw": ("dtw", "dtw_matrix", "dtw_path"),
    "methods.warping.dba": ("dba",),
    "methods.clustering.estimator": ("DTWClustering",),
    "methods.clustering.validity": ("cluster_indices",),
    "methods.switching": ("switching_points",),
    "methods.baselines.hierarchical": ("ManhattanWard",),
    "methods.baselines.mixture": ("FiniteMixture",),
    "methods.baselines.classo": ("CLasso",),
    "methods.baselines.bayesian": ("BayesianTypes",),
    "methods.intentions.hmm": ("forward_backward", "viterbi"),
    "methods.intentions.rewards": ("solve_rewards",),
    "methods.intentions.hiql": ("HIQL",),
    "methods.intentions.validation": ("cross_validate",),
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'pggirl' has no attribute {name!r}")
    return getattr(import_module(f"pggirl.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
