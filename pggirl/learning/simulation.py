"""Groups of players who all follow one rule."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from pggirl.core import Floats, Panel, ParameterError, require
from pggirl.core.payoffs import public_goods_payoff
from pggirl.learning.history import History
from pggirl.learning.rules import RULES

ENDOWMENT = 20
# Re-drawn partners come from a session of this many groups.
GROUPS_PER_SESSION = 5
DEFAULT_SIGMA = 0.3


def simulate_learners(
    model: str,
    params: Mapping[str, float],
    *,
    game: str = "pgg",
    participants: int = 100,
    rounds: int = 20,
    group_size: int = 4,
    mpcr: float = 0.4,
    partners: str = "fixed",
    noise: str = "beta",
    random_start: bool = False,
    sees_payoffs: bool = True,
    seed: int = 0,
) -> Panel:
    """Simulate a rule, with parameters as `fit_learning_model` gives them. The panel is marked.

    In the prisoner's dilemma a player cooperates with the rule's probability. In the public goods
    game the contribution scatters around the rule's prediction by `params["sigma"]`, 0.3 if absent,
    and by less near 0 and 1, so a fit finds less. Conditional cooperators start from one half.

    Parameters
    ----------
    game : "pgg" or "pdg"
    partners : "fixed" or "mixed"
        "mixed" re-draws groups every round, within sessions of five groups.
    noise : "beta" or "truncated"
        "beta" keeps the mean at the prediction, and rounds to one of 20 tokens without bias.
        "truncated" is a normal draw, repeated until it lies in [0, 1], which shifts the mean.
    random_start : bool
        Draw each player's p1 uniformly, for the rules that have one.
    sees_payoffs : bool
        With False, players learn as if every round paid one endowment, which leaves only habit.

    Examples
    --------
    >>> simulate_learners("re", {"phi": 0.3, "lambda": 2.0}, game="pdg")
    Panel (simulated): 100 participants, 20 rounds, 2,000 observations
    """
    for name, value, choices in [
        ("model", model, tuple(RULES)),
        ("game", game, ("pgg", "pdg")),
        ("partners", partners, ("fixed", "mixed")),
        ("noise", noise, ("beta", "truncated")),
    ]:
        require.choice(name, value, choices)
    for name, count, least in [
        ("group_size", group_size, 2),
        ("participants", participants, 2),
        ("rounds", rounds, 1),
        ("seed", seed, 0),
    ]:
        require.integer(name, count, least)
    if participants % group_size:
        raise ParameterError(f"participants must be a multiple of the group size, {group_size}.")
    require.number("mpcr", mpcr, 0)
    rule, rng, binary = RULES[model], np.random.default_rng(seed), game == "pdg"
    # A prediction is linear in p1, so each player's lies between those that start at 0 and at 1.
    draws_p1 = random_start and "p1" in rule.names
    extremes = [{"p1": 0.0}, {"p1": 1.0}] if draws_p1 else [{}]
    rule.check({"p1": 0.0, **params} if draws_p1 else params)
    ends = [rule.theta({**params, **extreme}) for extreme in extremes]
    sigma = params.get("sigma", DEFAULT_SIGMA)
    require.number("sigma", sigma, 1e-6)
    person, start = np.arange(participants), rng.random(participants)
    session = person // (group_size * (GROUPS_PER_SESSION if partners == "mixed" else 1))
    own, others = np.zeros((2, participants, rounds))
    group = np.empty((participants, rounds), dtype=np.int64)
    for t in range(rounds):
        # The same kernels as the likelihood's, run over the game so far.
        mine, theirs = own[:, : t + 1].ravel(), others[:, : t + 1].ravel()
        reward = public_goods_payoff(mine, theirs, mpcr, group_size)
        reward = reward if sees_payoffs else np.ones_like(reward)
        steps = np.tile(np.arange(t + 1), participants)
        history = History(mine, theirs, steps, reward, 2 if binary else ENDOWMENT + 1, binary)
        aims = [rule.predict(theta, history, params.get("X", 0.5))[steps == t] for theta in ends]
        aim = aims[0] + start * (aims[-1] - aims[0])
        if t == 0 and not rule.needs_payoffs:
            aim[:] = 0.5
        own[:, t] = (
            rng.random(participants) < aim if binary else _contribute(aim, sigma, noise, rng)
        )
        group[np.lexsort([rng.random(participants), session]), t] = person // group_size
        pots = np.bincount(group[:, t], own[:, t])
        others[:, t] = (pots[group[:, t]] - own[:, t]) / (group_size - 1)
    columns = {
        "participant": np.repeat(person + 1, rounds),
        "round": np.tile(np.arange(rounds) + 1, participants),
        "own": own.ravel(),
        "others": others.ravel(),
        "group": group.ravel() + 1,
        "matching_group": np.repeat(session + 1, rounds),
    }
    return Panel(
        pd.DataFrame(columns).assign(
            endowment=ENDOWMENT, mpcr=mpcr, group_size=group_size, simulated=True
        )
    )


def _contribute(aim: Floats, sigma: float, noise: str, rng: np.random.Generator) -> Floats:
    if noise == "truncated":
        lowest, highest = ndtr(-aim / sigma), ndtr((1 - aim) / sigma)
        return np.clip(aim + sigma * ndtri(rng.uniform(lowest, highest)), 0, 1)
    aim = np.clip(aim, 1e-9, 1 - 1e-9)
    # Near 0 or 1 no distribution has that much spread; it is then nearly all or nothing.
    concentration = np.maximum(aim * (1 - aim) / sigma**2 - 1, 0.1)
    share = rng.beta(aim * concentration, (1 - aim) * concentration)
    return np.minimum(np.floor(share * ENDOWMENT + rng.random(len(aim))), ENDOWMENT) / ENDOWMENT
