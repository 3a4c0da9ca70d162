"""Payoffs of the two games, and when they are the same game (Horita et al., eqs. S1 to S5)."""

from typing import Any

from pggirl.core import require
from pggirl.core.arrays import Floats
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel


def public_goods_payoff(
    own: Any, others: Any, mpcr: Any, group_size: Any, endowment: Any = 1.0
) -> Any:
    """What is kept, plus the return on the whole pot. `own` and `others` are shares.

    >>> public_goods_payoff(own=1, others=0.5, mpcr=0.4, group_size=4, endowment=20)
    20.0
    """
    return endowment * (1 - own + mpcr * (own + (group_size - 1) * others))


def round_payoffs(
    panel: Panel, mpcr: float | None = None, group_size: float | None = None
) -> Floats:
    """Each row's payoff, in units of the player's own endowment.

    It is the column `payoff_tokens` if there is one, and otherwise that of the linear game. The pot
    is counted in tokens, so a poor player with rich partners can earn several endowments. `mpcr`
    and `group_size` take the place of the panel's own.

    >>> round_payoffs(Panel.from_arrays([[1, 0]], [[0.5, 0.5]]), mpcr=0.4, group_size=4)
    array([1. , 1.6])
    """
    require.panel(panel)
    for name, value, least in [("mpcr", mpcr, 0), ("group_size", group_size, 2)]:
        if value is not None:
            require.number(name, value, least)

    def in_endowments(column: str) -> Floats:
        if panel.endowment is None:
            raise DataError(
                f"The column {column} is in tokens, and the endowment is unknown. Give endowment= "
                "when reading the data (--endowment on the command line)."
            )
        return panel.column(column) / panel.endowment

    if "payoff_tokens" in panel.columns:
        return in_endowments("payoff_tokens")
    rate = panel.mpcr if mpcr is None else mpcr
    size = panel.group_size if group_size is None else group_size
    if rate is None or size is None:
        raise DataError(
            "Payoffs need the MPCR and the group size. Give mpcr= and group_size= (--mpcr and "
            "--group-size on the command line), or name a column of payoffs with --payoff."
        )
    others = in_endowments("others_tokens") if "others_tokens" in panel.columns else panel.others
    return public_goods_payoff(panel.own, others, rate, size)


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
    require.integer("group_size", group_size, 2)
    require.number("benefit_to_cost", benefit_to_cost, 1e-12)
    require.number("endowment", endowment, 1e-12)
    mpcr = benefit_to_cost / (group_size - 1 + benefit_to_cost)
    benefit = mpcr * endowment
    return {
        "multiplier": mpcr * group_size,
        "mpcr": mpcr,
        "benefit": benefit,
        "cost": benefit / benefit_to_cost,
    }
