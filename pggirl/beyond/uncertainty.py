"""What the data pin down of a fitted HIQL, and how closely."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import clone

from pggirl.beyond.forecasts import fitted
from pggirl.core import DataError, Floats, Ints, Panel, map_tasks, require, spawn_seeds
from pggirl.core.bins import normalised
from pggirl.core.folds import resample_counts
from pggirl.core.games import meetings
from pggirl.core.inference import bootstrap_interval
from pggirl.hiql import em
from pggirl.hiql.decisions import Decisions
from pggirl.hiql.estimator import HIQL
from pggirl.hiql.rewards import solve_rewards

# EM creeps towards the transitions from above, so stopping sooner overstates persistence.
TOLERANCE = 1e-7
JEFFREYS = 0.5
# What each parameter must gain in log-likelihood. Akaike's 1 lets a tenth of idle intentions pass.
PRICE = 1.5
# In fewer decisions a person, a true staying of 0.8 comes out near 0.95.
FEWEST_DECISIONS = 4


def moves_are_identified(model: HIQL, panel: Panel) -> bool:
    """Whether games are long enough, and the model fits clearly better than with an intention fewer.

    Intentions that are drawn afresh in each round make the same choices as one that blends them.
    EM then fits noise, with intentions that seem to last.
    """
    if (k := model.n_intentions) == 1:
        return True
    lengths = panel.n_decisions
    if lengths[lengths >= FEWEST_DECISIONS].sum() <= lengths.sum() / 2:
        return False
    decisions = model.decisions(panel)
    cells = np.unique(decisions.state * decisions.n_actions + decisions.action)
    added = len(cells) - len(np.unique(decisions.state)) + 2 * k - 1
    fewer = fitted(clone(model).set_params(n_intentions=k - 1), panel)
    gain = (model.score(panel) - fewer.score(panel)) * len(decisions)
    return bool(gain > PRICE * added * _copies(panel))


def _copies(panel: Panel) -> float:
    """How often a round's chance counts, since group mates share it, as they do behind a leader."""
    if panel.group is None:
        return 1.0
    own = pd.Series(panel.own)
    chance = own - own.groupby(panel.owner).transform("mean")
    chance -= chance.groupby(panel.steps).transform("mean")
    shared = (chance.groupby(meetings(panel.to_frame())).sum() ** 2).sum()
    return max(1.0, shared / max((chance**2).sum(), 1e-12))


def bootstrap_intentions(
    model: HIQL, panel: Panel, n_resamples: int = 199, random_state: int | None = 0
) -> pd.DataFrame:
    """95% intervals for Π, Λ, policies and rewards, from resampled matching groups.

    `model` was fitted to `panel`. Under the exact protocol it is fitted on to maximum likelihood,
    since a pseudocount within EM overstates persistence. Half a count is then added to each cell,
    so `estimate` differs a little from the model's own values. Intervals for Λ are symmetric in
    log-odds, and run from 0 to 1 unless `moves_are_identified`.

    Each refit starts at the estimate. That keeps the intentions' numbers, and means that the
    intervals describe this optimum, not rival ones.

    Returns
    -------
    DataFrame with `quantity`, then `intention`, `to`, `state` and `action` counted from 1 (0 where
    they do not apply), `estimate`, `low` and `high`.
    """
    require.kind("model", model, HIQL)
    require.integer("n_resamples", n_resamples, 2)
    start, decisions = model.parameters, model.decisions(panel)
    playing = np.flatnonzero(decisions.lengths)
    units = pd.factorize(panel.units[playing])[0]
    if units.max() == 0:
        raise DataError(
            "Everyone is in one matching group, so there is nothing to resample. Name smaller "
            "independent units."
        )

    exact = model.protocol == "exact"
    refitter = clone(model).set_params(pseudocount=0.0, tol=min(model.tol, TOLERANCE))
    if exact:
        best = refitter.advance(em.Run(start, np.random.default_rng(0)), decisions).model
        start = _with_prior(best, decisions, model)

    def flattened(fit: em.Model, dynamics: Floats) -> Floats:
        rewards = solve_rewards(fit.policy, dynamics, model.discount).rewards
        return np.concatenate(
            [part.ravel() for part in (fit.initial, fit.transition, fit.policy, rewards)]
        )

    def resample(seed: int) -> tuple[Floats, Floats]:
        """The refit with a draw from the prior, and its Λ with the prior's mean."""
        drawn = _resampled(decisions, np.repeat(playing, resample_counts(units, seed)))
        rng = np.random.default_rng([seed, 1])
        begin = em.tied_to_first_round(start, drawn) if model.first_round == "tied" else start
        fit = refitter.advance(em.Run(begin, rng), drawn).model
        draw, plain = (
            _with_prior(fit, drawn, model, each) if exact else fit for each in (rng, None)
        )
        return flattened(draw, drawn.dynamics()), plain.transition.ravel()

    estimate = flattened(start, decisions.dynamics())
    refits = map_tasks(resample, spawn_seeds(random_state, n_resamples))
    draws, plain_moves = map(np.array, zip(*refits, strict=True))
    n_units, k = units.max() + 1, model.n_intentions
    ends = bootstrap_interval(draws, n_units)
    moves = slice(k, k + k * k)
    if model.switching and not moves_are_identified(model, panel):
        ends[:, moves] = [[0], [1]]
    elif exact and model.switching and k > 1:
        # Small samples overstate persistence, and their resamples do so once more. Mirrored about
        # the estimate, that bias widens the interval instead of moving it further off.
        mirrored = 2 * logit(estimate[moves]) - logit(plain_moves)
        odds = bootstrap_interval(np.vstack([logit(draws[:, moves]), mirrored]), n_units)
        ends[:, moves] = expit(odds)
    probabilities = ends[:, : -start.policy.size]
    probabilities.clip(0, 1, out=probabilities)
    axes = {
        "initial": (start.initial.shape, ["intention"]),
        "transition": (start.transition.shape, ["intention", "to"]),
        "policy": (start.policy.shape, ["intention", "state", "action"]),
        "reward": (start.policy.shape, ["intention", "state", "action"]),
    }
    table = pd.concat(
        pd.DataFrame(np.indices(shape).reshape(len(names), -1).T + 1, columns=names)
        .reindex(columns=["intention", "to", "state", "action"], fill_value=0)
        .assign(quantity=quantity)
        for quantity, (shape, names) in axes.items()
    )
    table = table.set_index("quantity").reset_index()
    return table.assign(
        estimate=estimate, low=np.minimum(ends[0], estimate), high=np.maximum(ends[1], estimate)
    )


def _with_prior(
    fit: em.Model, decisions: Decisions, model: HIQL, rng: np.random.Generator | None = None
) -> em.Model:
    """The free parameters from expected counts plus half a count, or a draw with that mean.

    Resampling never fills an empty cell. The draw gives it the width of Jeffreys' interval.
    """

    def shares(counts: Floats) -> Floats:
        return normalised(
            counts + (JEFFREYS if rng is None else rng.gamma(JEFFREYS, size=counts.shape))
        )

    smoothed = fit.smooth(decisions)
    visits = [np.bincount(decisions.state, w, decisions.n_states) for w in smoothed.posterior.T]
    policy = shares(fit.policy * np.array(visits)[..., None])
    if model.first_round == "tied":
        policy[:, -1] = fit.policy[:, -1]
    return em.Model(
        policy,
        shares(fit.initial * np.count_nonzero(decisions.lengths)),
        shares(smoothed.moves) if model.switching else fit.transition,
    )


def _resampled(whole: Decisions, series: Ints) -> Decisions:
    """The decisions of these series, which may repeat."""
    lengths = whole.lengths[series]
    shift = (np.cumsum(whole.lengths) - whole.lengths)[series] - (np.cumsum(lengths) - lengths)
    picked = np.arange(lengths.sum()) + np.repeat(shift, lengths)
    parts = {
        name: getattr(whole, name)[picked] for name in ("state", "action", "next_state", "step")
    }
    return replace(whole, lengths=lengths, **parts)
