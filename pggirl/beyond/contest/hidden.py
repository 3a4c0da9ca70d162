"""Fitted models of hidden intentions as forecasts."""

import numpy as np

from pggirl.beyond.contest.memory import beliefs, of_chosen
from pggirl.beyond.experience import ExperienceHIQL
from pggirl.beyond.experience_likelihood import ExperienceLikelihood
from pggirl.core import Floats, Ints, Panel
from pggirl.hiql.estimator import HIQL


def with_intentions(model: HIQL, panel: Panel, _: Ints) -> Floats:
    """The intentions' policies, weighted by what the earlier rounds say of them."""
    decisions = model.decisions(panel)
    evidence = np.ones((decisions.spans.sum(), model.n_intentions))
    evidence[decisions.positions] = model.parameters.likelihood(decisions)
    belief = beliefs(evidence, decisions.spans, model.initial_, model.transition_)
    mixed = np.einsum("nk,kna->na", belief[decisions.positions], model.policy_[:, decisions.state])
    return mixed[panel.streak[decisions.rows] > 0]


def with_experience(model: ExperienceHIQL, panel: Panel, _: Ints) -> Floats:
    """The same, where experience moves the intentions."""
    likelihood = ExperienceLikelihood(panel, model.n_bins)
    decisions, (prior, transitions) = likelihood.decisions, likelihood.chain(model.weights)
    policy = model.policy_.swapaxes(0, 1)[decisions.state]
    evidence, lengths = of_chosen(policy, decisions.action), decisions.lengths
    belief = beliefs(evidence, lengths[lengths > 0], prior, transitions.matrices())
    return np.einsum("nk,nka->na", belief, policy)
