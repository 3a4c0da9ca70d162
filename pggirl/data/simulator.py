"""Simulated play: agents of known types, with known intentions, in fixed groups.

The types are textbook caricatures with round parameters. None is fitted to any data.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pggirl.core import Floats, Ints, Panel, ParameterError, require
from pggirl.data.resources import printed_table

ENDOWMENT = 20
MPCR = 0.4
NOISE = 0.1
INTENTIONS = ("keep", "match", "give", "repeat", "drift")
REPEATS = 0.7
DRIFT_FROM, DRIFT_TO, DRIFT_NOISE = 0.8, 0.2, 0.3
_ROUNDED_SHARES = 0.011  # three times 0.33 will do


@dataclass(frozen=True)
class AgentType:
    """An agent starts in the first of two intentions, and stays in each with its probability."""

    name: str
    share: float
    intentions: tuple[str, str]
    stay: tuple[float, float] = (1.0, 1.0)


TYPES = (
    AgentType("free rider", 0.15, ("keep", "keep")),
    AgentType("conditional cooperator", 0.35, ("match", "match")),
    AgentType("threshold switcher", 0.20, ("give", "keep"), (0.8, 1.0)),
    AgentType("volatile switcher", 0.15, ("give", "keep"), (0.5, 0.5)),
    AgentType("full cooperator", 0.15, ("give", "give")),
)
# These never switch, yet can look as if they did. They play only when asked for.
DECOYS = (
    AgentType("inertial", 0.2, ("repeat", "repeat")),
    AgentType("trend follower", 0.2, ("drift", "drift")),
)


def simulate(
    participants: int | None = None,
    rounds: int | None = None,
    *,
    group_size: int = 4,
    seed: int = 0,
    types: str | Sequence[str] | Mapping[str, float] | None = None,
) -> Panel:
    """Simulate a panel. It is marked `simulated`, and keeps `true_type` and `true_intention`.

    With neither `participants` nor `rounds`, the design is Table S.1 of Hausladen et al.: 2,938
    people in 13 studies. Otherwise it is one study, by default of 400 people and 10 rounds.
    Whole groups play, and surplus members are then dropped.

    An agent who means to keep aims at 0, one who means to give at 1, and one who means to match
    at the others' last mean (one half at first). Normal noise is added, and the result is cut to
    [0, 1] and rounded to a token.

    `types` names the kinds of agent, by default all of `TYPES`. Two more are on offer: "inertial"
    agents repeat their last contribution or else draw any, and a "trend follower" drifts down.
    Each agent's kind is drawn, in proportion to the shares in `TYPES`. A dictionary gives each name
    its own share, which is met to the nearest person: fractions that sum to 1, or whole numbers.

    Examples
    --------
    >>> simulate(participants=10, rounds=5)
    Panel (simulated): 10 participants, 5 rounds, 50 observations
    """
    require.integer("seed", seed, 0)
    cast, exact = _cast(types), isinstance(types, Mapping | pd.Series)
    if participants is None and rounds is None:
        if group_size != 4:
            raise ParameterError("Table S.1 has its own group sizes. Give participants or rounds.")
        table = printed_table("hausladen_table_s1")
        design = list(zip(table["participants"], table["rounds"], table["group_size"], strict=True))
    else:
        participants = 400 if participants is None else participants
        rounds = 10 if rounds is None else rounds
        require.integer("participants", participants, 1)
        require.integer("rounds", rounds, 1)
        require.integer("group_size", group_size, 2)
        design = [(participants, rounds, group_size)]
    rng = np.random.default_rng(seed)
    studies, n_people, n_groups = [], 0, 0
    for people, horizon, size in design:
        study = _play(people, horizon, size, cast, exact, rng)
        study["participant"] += n_people
        study["group"] += n_groups
        n_people, n_groups = study["participant"].max(), study["group"].max()
        studies.append(study)
    return Panel(pd.concat(studies).assign(endowment=ENDOWMENT, mpcr=MPCR, simulated=True))


def _cast(types: str | Sequence[str] | Mapping[str, float] | None) -> list[AgentType]:
    known = {agent.name: agent for agent in (*TYPES, *DECOYS)}
    if not isinstance(types, Mapping | pd.Series):
        names = [types] if isinstance(types, str) else [] if types is None else list(types)
        for name in names:
            require.choice("types", name, known)
            if names.count(name) > 1:
                raise ParameterError(f"types repeats {name!r}. To set shares, give a dictionary.")
        return [known[name] for name in names] or list(TYPES)
    shares = dict(types)
    for name, share in shares.items():
        require.choice("types", name, known)
        require.number(f"The share of {name!r}", share, 0)
    total = sum(shares.values())
    if not total or (abs(total - 1) > _ROUNDED_SHARES and any(s % 1 for s in shares.values())):
        raise ParameterError(
            f"The shares in types sum to {total:g}. Give fractions that sum to 1, or whole numbers."
        )
    return [replace(known[name], share=share) for name, share in shares.items()]


def _play(
    people: int,
    rounds: int,
    size: int,
    cast: list[AgentType],
    exact: bool,
    rng: np.random.Generator,
) -> pd.DataFrame:
    n_agents = -(-people // size) * size
    shares = np.array([agent.share for agent in cast])
    types = rng.choice(len(cast), n_agents, p=shares / shares.sum())
    if exact:
        quotas = people * shares / shares.sum()
        counts = quotas.astype(int)
        counts[np.argsort(counts - quotas, kind="stable")[: people - counts.sum()]] += 1
        types[:people] = rng.permutation(np.repeat(np.arange(len(cast)), counts))
    intention = _draw_intentions(cast, types, rounds, rng)
    own, others = np.zeros((2, n_agents, rounds))
    seen: Floats = np.full(n_agents, 0.5)
    for t in range(rounds):
        drift = np.linspace(DRIFT_FROM, DRIFT_TO, rounds)[t]
        aim = np.choose(intention[:, t], [0.0, seen, 1.0, own[:, t - 1], drift])
        share = rng.normal(aim, np.choose(intention[:, t], [NOISE, NOISE, NOISE, 0.0, DRIFT_NOISE]))
        inertial = np.flatnonzero(intention[:, t] == INTENTIONS.index("repeat"))
        afresh = inertial[(rng.random(len(inertial)) >= REPEATS) | (t == 0)]
        share[afresh] = rng.random(len(afresh))
        tokens = np.rint(np.clip(share, 0, 1) * ENDOWMENT)
        totals = np.repeat(tokens.reshape(-1, size).sum(axis=1), size)
        own[:, t] = tokens / ENDOWMENT
        others[:, t] = seen = (totals - tokens) / ((size - 1) * ENDOWMENT)
    agent = np.repeat(np.arange(n_agents), rounds)
    columns = {
        "participant": agent + 1,
        "round": np.tile(np.arange(1, rounds + 1), n_agents),
        "own": own.ravel(),
        "others": others.ravel(),
        "group": agent // size + 1,
        "group_size": size,
        "true_type": np.array([each.name for each in cast])[types[agent]],
        "true_intention": np.array(INTENTIONS)[intention.ravel()],
    }
    return pd.DataFrame(columns).iloc[: people * rounds].copy()


def _draw_intentions(
    cast: list[AgentType], types: Ints, rounds: int, rng: np.random.Generator
) -> Ints:
    pairs = np.array([[INTENTIONS.index(name) for name in agent.intentions] for agent in cast])
    stay = np.array([agent.stay for agent in cast])
    second = np.zeros((len(types), rounds), dtype=np.int64)
    for t in range(1, rounds):
        switches = rng.random(len(types)) >= stay[types, second[:, t - 1]]
        second[:, t] = second[:, t - 1] ^ switches
    return pairs[types[:, None], second]
