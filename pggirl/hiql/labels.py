"""Which intention is number 1, and which ones the data do not use."""

import numpy as np

from pggirl.core import Flags, Floats, Ints
from pggirl.hiql.decisions import Decisions

# Wiggles smaller than this are rounding error, not peaks or differences.
_DECIMALS = 9
# Policies this close in total variation, over the states that occur, are one policy.
SAME_POLICY = 0.01


def weighted_means(values: Floats | Ints, posterior: Floats) -> Floats:
    """Each intention's mean of one value per decision, weighted by its posterior."""
    return values @ posterior / np.maximum(posterior.sum(axis=0), np.finfo(float).tiny)


def order_by_action(posterior: Floats, decisions: Decisions) -> Ints:
    """Intentions by falling mean action."""
    means = weighted_means(decisions.action, posterior)
    return np.argsort(-means.round(_DECIMALS), kind="stable")


def order_by_peaks(posterior: Floats, decisions: Decisions) -> Ints:
    """Intentions by how often their peaks fall on peaks of the action; ties by mean action."""
    action_peaks = _peaks(decisions.action.astype(float), decisions.follows)
    hits = np.array(
        [np.isin(_peaks(column, decisions.follows), action_peaks).sum() for column in posterior.T]
    )
    order = order_by_action(posterior, decisions)
    return order[np.argsort(-hits[order], kind="stable")]


def unused_intentions(policy: Floats, posterior: Floats, decisions: Decisions) -> Flags:
    """Intentions that are never the most likely, or that repeat the policy of a busier one."""
    wins = np.bincount(posterior.argmax(axis=1), minlength=len(policy))
    visits = np.bincount(decisions.state, minlength=decisions.n_states) / len(decisions)
    difference = np.abs(policy[:, None] - policy[None]).sum(axis=-1) @ visits / 2
    rank = np.argsort(np.argsort(-wins, kind="stable"))
    return (wins == 0) | ((difference < SAME_POLICY) & (rank[None] < rank[:, None])).any(axis=1)


def _peaks(values: Floats, follows: Flags) -> Ints:
    from scipy.signal import find_peaks  # slow to import, and only the paper's protocol needs it

    # An infinite wall at each gap and new series stops peaks there, as if runs were searched alone.
    walled = np.insert(values.round(_DECIMALS), np.flatnonzero(~follows), np.inf)
    peaks = find_peaks(walled)[0]
    return peaks[np.isfinite(walled[peaks])]
