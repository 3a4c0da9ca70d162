"""What the others give for reasons that the person shares with them, such as the treatment.

Where everybody in an arm gives more, or less late in the game, the others' last mean predicts a
person who never looks at it. With the backdrop as a regressor of its own, the response is read
from how the others depart from it, as it would be with fixed effects (Mundlak 1978).
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from pggirl.beyond.types.names import SLOPE
from pggirl.core import Flags, Floats, Panel

_GRID = 0.01  # a person's own part is rounded, so that people still share situations
_LEVEL = 0.025  # one-sided
_MOST_ENDOWMENTS = 5  # more, as when they are earned, leave too few people at each


def has_rich_and_poor(panel: Panel, by: Sequence[str]) -> bool:
    """Whether a few lasting endowments share an arm, so that each must be an arm of its own.

    The rich often give a smaller share, and so see larger ones, which would hide their response.
    """
    arms = _labels(panel, by)
    if panel.endowment is None or len(panel.changes("endowment")):
        return False
    most = pd.Series(panel.first("endowment")).groupby(arms).nunique().max()
    return bool(1 < most <= _MOST_ENDOWMENTS)


def arms_of(panel: Panel, by: Sequence[str], by_endowment: bool) -> np.ndarray:
    """Each series' arm, as text, by those of the columns that the panel has."""
    labels = _labels(panel, [name for name in by if name in panel.columns])
    if by_endowment and panel.endowment is not None:
        labels.append(np.char.mod("endowment %g", panel.first("endowment")))
    return np.array([", ".join(each) for each in zip(*labels, strict=True)], dtype=object)


def usual_others(panel: Panel, arms: np.ndarray) -> tuple[pd.DataFrame, Floats]:
    """The `usual` others by `arm` and `step`, and the ends of one line in time through them all."""
    rows = _decisions(panel, arms)
    line = np.linalg.lstsq(np.column_stack([1 - rows["passed"], rows["passed"]]), rows["seen"])[0]
    return rows.groupby(["arm", "step"], as_index=False).agg(usual=("seen", "mean")), line


def start_alike(panel: Panel, arms: np.ndarray) -> bool:
    """Whether mates are alike within arms before they have seen each other, at the 5% level.

    Then something besides the arm sets groups apart, such as a treatment that was not named.
    """
    first = pd.DataFrame({"own": panel.first("own"), "others": panel.first("others")})
    own, others = (first - first.groupby(arms).transform("mean")).to_numpy().T
    # A correlation counts each pair of mates twice, which doubles its variance.
    error = np.sqrt(2 * (own @ own) * (others @ others) / len(panel))
    return bool(own @ others > stats.norm.ppf(0.95) * error + 1e-9)


def backdrop(
    panel: Panel, arms: np.ndarray, usual: pd.DataFrame, line: Floats, personal: bool
) -> Floats:
    """How far the usual others lie above the line, for each decision.

    `personal` adds how far the person's own others lie above the usual. Arms and rounds that
    `usual` lacks take their mean in this panel.
    """
    rows = _decisions(panel, arms).merge(usual, "left", ["arm", "step"])
    known = rows["usual"].fillna(rows.groupby(["arm", "step"])["seen"].transform("mean"))
    apart = (rows["seen"] - known).groupby(rows["series"]).transform("mean")
    above = known - np.interp(rows["passed"], [0, 1], line)
    return (above + personal * _GRID * np.rint(apart / _GRID)).to_numpy()


def who_responds(panel: Panel, arms: np.ndarray, posterior: Floats) -> Flags:
    """By series and type: do its members give more after their own others gave more than usual?

    People are compared with themselves, so no difference in level can pass for a response. Tests are
    one-sided, at 2.5%. A type too small to pass counts if the whole sample passes and its own slope
    is that of a conditional cooperator. An arm is set apart only if it responds clearly less than
    the rest, and no response shows in it, with or without allowing for its habit.
    """
    now, amounts = np.flatnonzero(panel.streak > 0), ["own", "seen", "last"]
    rows = _decisions(panel, arms).assign(own=panel.own[now], last=panel.own[now - 1])
    for keys in (["series"], ["arm", "step"], ["series"]):
        rows[amounts] -= rows.groupby(keys)[amounts].transform("mean")
    rows = rows.round(12)  # or rounding error could pass for a response
    with_last = rows[amounts].mul(rows["last"], axis=0).groupby(rows["arm"]).transform("sum")
    habits = with_last[["own", "seen"]].div(with_last["last"], axis=0).fillna(0).to_numpy()
    both = rows[["own", "seen"]].to_numpy()
    products, squares, products_beyond_habit, squares_beyond_habit = (
        posterior * np.bincount(rows["series"], each * seen, len(panel))[:, None]
        for own, seen in (both.T, (both - habits * rows[["last"]].to_numpy()).round(12).T)
        for each in (own, seen)
    )
    steep = products.sum(axis=0) > SLOPE * squares.sum(axis=0)
    responds = _positive(products, _LEVEL) | (steep & _positive(products.sum(axis=1), _LEVEL))
    # Habit can hide a response: as partners converge, whoever started high gives more and sees less.
    responds |= _positive(products_beyond_habit, _LEVEL)
    member = pd.get_dummies(arms).to_numpy()

    def shows_by_arm(products: Floats, squares: Floats) -> Flags:
        """Types that respond attract those who seem to by chance, so the whole arm must pass."""
        has_half_the_slope = (products - SLOPE / 2 * squares) @ responds @ member >= 0
        return has_half_the_slope & _positive(member * products.sum(axis=1)[:, None], _LEVEL)

    shows = shows_by_arm(products, squares)
    shows |= shows_by_arm(products_beyond_habit, squares_beyond_habit)
    # One type in one arm has too few members to judge, so the types that respond are pooled.
    products, squares = (each @ responds[:, None] for each in (products, squares))
    weights = squares / max(squares.sum(), 1e-300)
    shortfall = (member - weights.T @ member) * (weights * products.sum() - products)
    # Partners move together. Strangers' matching groups would be too few to show anything.
    mates = np.arange(len(panel)) if panel.group is None else panel.first("group")
    by_group = pd.DataFrame(shortfall).groupby(mates).sum().to_numpy()
    ignores = ~shows & _positive(by_group, _LEVEL / member.shape[1])
    return np.outer(member @ ~ignores, responds)


def _labels(panel: Panel, by: Sequence[str]) -> list[np.ndarray]:
    return [panel.per_series(name).astype(str) for name in by] or [np.full(len(panel), "")]


def _positive(parts: Floats, level: float) -> Flags:
    """Whether each column has a sum above zero, at this one-sided level."""
    return parts.sum(axis=0) > stats.norm.isf(level) * np.linalg.norm(parts, axis=0)


def _decisions(panel: Panel, arms: np.ndarray) -> pd.DataFrame:
    now = np.flatnonzero(panel.streak > 0)
    series, step = panel.owner[now], panel.steps[now]
    columns = {"series": series, "arm": arms[series], "step": step}
    passed = step / (panel.horizons[series] - 1)
    return pd.DataFrame(columns | {"passed": passed, "seen": panel.others[now - 1]})
