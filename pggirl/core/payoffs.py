"""Payoffs of the two games, and when they are the same game (Horita et al., eqs. S1 to S5)."""

from typing import Any

from pggirl.core.errors import require_integer, require_number


def public_goods_payoff(
    own: Any, others: Any, mpcr: Any, group_size: Any, endowment: Any = 1.0
) -> Any:
    """What is kept, plus the return on the whole pot. `own` and `others` are shares.

    >>> public_goods_payoff(own=1, others=0.5, mpcr=0.4, group_size=4, endowment=20)
    20.0
    """
    return endowment * (1 - own + mpcr * (own + (group_size - 1) * others))


def dilemma_payoff(
    own: Any, others: Any, benefit: float, cost: float, group_size: Any, endowment: Any = 1.0
) -> Any:
    """A cooperator (`own` = 1) pays `cost` for each partner, and each of them gains `benefit`."""
    return endowment + (group_size - 1) * (benefit * others - cost * own)


def equivalent_games(
    group_size: int, benefit_to_cost: float, endowment: float = 1.0
) -> dict[str, float]:
    """The parameters at which cooperating and defecting pay as giving all and giving nothing do.

    >>> equivalent_games(4, 2)["multiplier"]
    1.6
    """
    require_integer("group_size", group_size, 2)
    require_number("benefit_to_cost", benefit_to_cost, 1e-12)
    require_number("endowment", endowment, 1e-12)
    mpcr = benefit_to_cost / (group_size - 1 + benefit_to_cost)
    benefit = mpcr * endowment
    return {
        "multiplier": mpcr * group_size,
        "mpcr": mpcr,
        "benefit": benefit,
        "cost": benefit / benefit_to_cost,
    }
