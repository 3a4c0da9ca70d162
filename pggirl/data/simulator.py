"""Simulated play: agents of known types, with known intentions, in fixed groups.

The types are textbook caricatures with round parameters. None is fitted to any data.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import require_integer
from pggirl.core.panel import Panel
from pggirl.core.resources import printed_table

ENDOWMENT = 20
MPCR = 0.4
NOISE = 0.1
INTENTIONS = ("keep", "match", "give")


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


def simulate(
    participants: int | None = None,
    rounds: int | None = None,
    *,
    group_size: int = 4,
    seed: int = 0,
) -> Panel:
    """Simulate a panel. It is marked `simulated`, and keeps `true_type` and `true_intention`.

    With neither `participants` nor `rounds`, the design is Table S.1 of Hausladen et al.: 2,938
    people in 13 studies. Otherwise it is one study, by default of 400 people and 10 rounds.
    Whole groups play, and surplus members are then dropped.

    An agent who means to keep aims at 0, one who means to give at 1, and one who means to match
    at the others' last mean (one half at first). Normal noise is added, and the result is cut to
    [0, 1] and rounded to a token.

    Examples
    --------
    >>> simulate(participants=10, rounds=5)
    Panel (simulated): 10 participants, 5 rounds, 50 observations
    """
    require_integer("seed", seed, 0)
    if participants is None and rounds is None:
        table = printed_table("hausladen_table_s1")
        design = list(zip(table["participants"], table["rounds"], table["group_size"], strict=True))
    else:
        participants = 400 if participants is None else participants
        rounds = 10 if rounds is None else rounds
        require_integer("participants", participants, 1)
        require_integer("rounds", rounds, 1)
        require_integer("group_size", group_size, 2)
        design = [(participants, rounds, group_size)]
    rng = np.random.default_rng(seed)
    studies, n_people, n_groups = [], 0, 0
    for people, horizon, size in design:
        study = _play(people, horizon, size, rng)
        study["participant"] += n_people
        study["group"] += n_groups
        n_people, n_groups = study["participant"].max(), study["group"].max()
        studies.append(study)
    return Panel(pd.concat(studies).assign(endowment=ENDOWMENT, mpcr=MPCR, simulated=True))


def _play(people: int, rounds: int, size: int, rng: np.random.Generator) -> pd.DataFrame:
    n_agents = -(-people // size) * size
    types = rng.choice(len(TYPES), n_agents, p=[agent.share for agent in TYPES])
    intention = _draw_intentions(types, rounds, rng)
    own, others = np.empty((2, n_agents, rounds))
    seen: Floats = np.full(n_agents, 0.5)
    for t in range(rounds):
        aim = np.choose(intention[:, t], [0.0, seen, 1.0])
        tokens = np.rint(np.clip(rng.normal(aim, NOISE), 0, 1) * ENDOWMENT)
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
        "true_type": np.array([each.name for each in TYPES])[types[agent]],
        "true_intention": np.array(INTENTIONS)[intention.ravel()],
    }
    return pd.DataFrame(columns).iloc[: people * rounds].copy()


def _draw_intentions(types: Ints, rounds: int, rng: np.random.Generator) -> Ints:
    pairs = np.array([[INTENTIONS.index(name) for name in agent.intentions] for agent in TYPES])
    stay = np.array([agent.stay for agent in TYPES])
    second = np.zeros((len(types), rounds), dtype=np.int64)
    for t in range(1, rounds):
        switches = rng.random(len(types)) >= stay[types, second[:, t - 1]]
        second[:, t] = second[:, t - 1] ^ switches
    return pairs[types[:, None], second]
