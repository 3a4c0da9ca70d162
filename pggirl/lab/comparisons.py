"""Every outcome against every effect, and whether the data show it."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
import pandas as pd

from pggirl.beyond.treatments import holm
from pggirl.core import Flags, Floats, Ints
from pggirl.lab.design import Design, Term
from pggirl.lab.effects import Effect, estimate, in_use
from pggirl.lab.outcomes import TOKENS, Gaps, Outcome

LEVEL = 0.05
# Shares of missing choices that are this far apart differ, whatever a test says of them.
UNEQUAL_ATTRITION = 0.05
# See `_added_by`. If sessions vary as much as groups do, this turns a test at 5% into one at 6%.
_TOO_MUCH = 0.1
_NUMBERS = ["difference", "low", "high", "p", "p_rank", "p_holm"]
_CHECKS = ["standard_error", "range_low", "range_high", "p_sessions", "shown"]


class Shown(StrEnum):
    """Whether the data show an effect, and if they nearly do, what stands against it."""

    UNTESTED = "no test"
    NO = "no"
    DROP_OUTS = "not with drop-outs"
    CHANCE = "not after adjusting"
    SESSIONS = "not by sessions"
    GROUPS_ONLY = "by groups only"
    YES = "yes"


def cell_means(design: Design, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Each outcome's mean in each cell, with its interval, and its spread between groups."""
    rows = []
    for outcome in outcomes:
        means = design.means(outcome.values)
        for cell, label in enumerate(design.labels):
            mean = design.mean(means, cell)
            rows.append(
                {
                    "outcome": outcome,
                    "cell": cell,
                    "measure": outcome.measure,
                    "unit": outcome.unit,
                    "treatment": label,
                    "people": np.isfinite(outcome.values[design.cell == cell]).sum(),
                    "groups": mean.groups,
                    "value": mean.difference,
                    "low": mean.low,
                    "high": mean.high,
                    "sd": mean.standard_error * np.sqrt(mean.groups),
                }
            )
    return pd.DataFrame(rows)


def compare(
    design: Design, outcomes: Sequence[Outcome], terms: Sequence[tuple[dict[str, str], Term]]
) -> pd.DataFrame:
    """One row for each outcome and term that the data can estimate, led by the term's labels.

    Holm's method adjusts within an outcome: over the levels of a `factor`, or else over all terms.
    Where sessions have several groups, and lean to one side of a term, they are tested too.
    """
    rows = []
    for number, outcome in enumerate(outcomes):
        means = design.means(outcome.values)
        for labels, term in terms:
            effect = estimate(means, term.weights, term.sides)
            if np.isnan(effect.difference):
                continue
            row: dict[str, object] = {"outcome": outcome, "term": term, **labels}
            row |= effect._asdict() | _range(term, effect.difference, outcome.gaps)
            if design.has_sessions:
                row |= _on_sessions(design, term, means, effect)
            family = number, labels.get("factor")
            rows.append(row | {"measure": outcome.measure, "unit": outcome.unit, "family": family})
    optional = ["range_low", "range_high", "p_sessions", "sessions", "reversed"]
    table = pd.DataFrame(rows)
    if table.empty:
        return table
    table = table.reindex(columns=table.columns.union(optional, sort=False))
    # Where no group differs from its like, there is no t test, and the rank test decides.
    tested = table["p"].fillna(table["p_rank"])
    adjusted = tested.groupby(table.pop("family")).transform(holm)
    doubts = {
        Shown.UNTESTED: tested.isna(),
        Shown.NO: tested >= LEVEL,
        Shown.DROP_OUTS: table["range_low"] * table["range_high"] <= 0,
        Shown.CHANCE: adjusted >= LEVEL,
        Shown.SESSIONS: (table["p_sessions"] >= LEVEL) | table["reversed"].eq(True),
        Shown.GROUPS_ONLY: table["sessions"].notna() & table["p_sessions"].isna(),
    }
    shown = np.select(list(doubts.values()), [each.value for each in doubts], Shown.YES.value)
    return table.assign(p_holm=adjusted, shown=shown)


def for_file(table: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """One row per measure and term, where an amount is a share, and has its tokens beside it."""
    keys, tokens = ["measure", *labels], table["unit"] == TOKENS
    shares = table.loc[~tokens, [*keys, *_NUMBERS, *_CHECKS, "groups", "unit"]]
    if not tokens.any():
        return shares
    amounts = table[tokens].set_index(keys)[[*_NUMBERS, *_CHECKS]].add_suffix("_tokens")
    return shares.join(amounts, on=keys).reset_index(drop=True)


def _on_sessions(design: Design, term: Term, means: Floats, fine: Effect) -> dict[str, float]:
    """The test on sessions, if they could mislead that of a term, and are fewer than its groups."""
    means = in_use(means, term.weights, term.sides)
    between = any(design.is_between(means, side, sessions=True) for side in term.sides)
    if not between and _added_by(design.sessions, np.isfinite(means), term.weights) < _TOO_MUCH:
        return {}
    coarse = estimate(design.by_session(means), term.weights)
    opposed = coarse.p < LEVEL and coarse.difference * fine.difference < 0
    found = {"p_sessions": coarse.p, "sessions": coarse.groups, "reversed": opposed}
    return found if coarse.groups < fine.groups else {}


def _added_by(sessions: Ints, seen: Flags, weights: Floats) -> float:
    """The variance that the test on groups overlooks if a session's groups share their level.

    It is a share of the variance of independent means, and 0 or less if the levels cancel.
    """
    parts = seen * weights / np.maximum(seen.sum(axis=0), 1)
    net = parts.sum(axis=1)
    return ((np.bincount(sessions, net) ** 2).sum() - (net**2).sum()) / (parts**2).sum()


def _range(term: Term, difference: float, gaps: Gaps | None) -> dict[str, float]:
    """If attrition differs: the least and the most that the effect could be, whatever was missed."""
    if gaps is None or not (gaps.missing > 0).any():
        return {}
    missing, lowest, highest = gaps
    gap = estimate(missing, term.weights, term.sides)
    span = np.nanmax((highest - lowest) / np.where(missing > 0, missing, np.nan))
    could_explain = abs(gap.difference) * span > abs(difference)
    if not (gap.p < LEVEL or abs(gap.difference) >= UNEQUAL_ATTRITION or could_explain):
        return {}
    rising = term.weights > 0
    ends = np.where(rising, lowest, highest), np.where(rising, highest, lowest)
    low, high = (estimate(each, term.weights, term.sides).difference for each in ends)
    return {"range_low": low, "range_high": high}
