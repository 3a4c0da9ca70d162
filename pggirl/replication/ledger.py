"""The ledger: what the papers say, and how evidence becomes a verdict."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from pggirl.data.resources import ROOT

COLUMNS = ["id", "source", "claim", "published", "ours", "data", "rule", "verdict", "note"]


class Origin(StrEnum):
    """Whose data a result rests on, as seen from the claim that it tests."""

    OWN = "own data"
    SUBSET = "subset of own data"
    OTHER = "other experiments"
    SIMULATED = "simulated"
    NONE = "none"


class Verdict(StrEnum):
    """Every verdict there is. A rule gives one of the first four, and its data decide the rest."""

    HOLDS = "holds"
    PAPER_ONLY = "holds under the paper's protocol only"
    FAILS = "does not hold"
    INCONCLUSIVE = "inconclusive"
    CARRIES_OVER = "carries over"
    DOES_NOT_CARRY_OVER = "does not carry over"
    IN_SIMULATION = "holds in simulation"
    NOT_CHECKABLE = "not checkable"


_ELSEWHERE = {
    Verdict.HOLDS: (Verdict.CARRIES_OVER, ""),
    Verdict.FAILS: (Verdict.DOES_NOT_CARRY_OVER, ""),
    Verdict.PAPER_ONLY: (Verdict.INCONCLUSIVE, "It carries over under the paper's protocol only."),
}


@dataclass(frozen=True)
class Claim:
    """Something that a paper says: an entry of `data/claims.toml`, which explains the fields."""

    source: str
    claim: str
    published: str
    needs: str = ""
    central: bool = False
    about_model: bool = False

    def verdict(self, outcome: Verdict, origin: Origin, changed: str = "") -> tuple[Verdict, str]:
        """What a rule's outcome means on such data, at these `changed` settings, and why."""
        if changed and self.source.startswith("Hausladen"):
            return Verdict.NOT_CHECKABLE, f"The paper did not use {changed}."
        if origin == Origin.SIMULATED and not self.about_model:
            return Verdict.NOT_CHECKABLE, "Simulated data settle no claim about people."
        if origin == Origin.SIMULATED and outcome == Verdict.HOLDS:
            return Verdict.IN_SIMULATION, ""
        return _ELSEWHERE.get(outcome, (outcome, "")) if origin == Origin.OTHER else (outcome, "")


def claims_of(chapter: str) -> dict[str, Claim]:
    """The claims that a chapter judges, by id."""
    listed = tomllib.loads((ROOT / "data" / "claims.toml").read_text("utf-8"))
    return {name: Claim(**fields) for name, fields in listed.get(chapter, {}).items()}


def agreed(outcomes: Any) -> Verdict:
    """A yes, a no or a verdict. Several of them, as from several seeds, must agree to decide."""
    verdicts = {
        each if isinstance(each, Verdict) else Verdict.HOLDS if each else Verdict.FAILS
        for each in np.ravel(np.array(outcomes, dtype=object))
    }
    return verdicts.pop() if len(verdicts) == 1 else Verdict.INCONCLUSIVE


def by_sign(estimate: Any, negligible: float = 0) -> Verdict:
    """For a claim that something is positive. It fails if the interval ends below `negligible`."""
    if estimate.low > 0:
        return Verdict.HOLDS
    return Verdict.FAILS if estimate.high < negligible else Verdict.INCONCLUSIVE


def by_range(estimate: Any, low: float, high: float) -> Verdict:
    """For a claim that something lies in a range: decided if its interval is inside, or outside."""
    if estimate.low > high or estimate.high < low:
        return Verdict.FAILS
    return Verdict.HOLDS if low <= estimate.low and estimate.high <= high else Verdict.INCONCLUSIVE


def by_misses(ours: pd.Series, printed: pd.Series, near: float, far: float) -> Verdict:
    """For printed values: it holds if each is `near` ours, and fails if on average they are `far`."""
    misses = (ours - printed).abs()
    if misses.max() <= near:
        return Verdict.HOLDS
    return Verdict.FAILS if misses.mean() > far else Verdict.INCONCLUSIVE


def everywhere(parts: Iterable[Verdict]) -> Verdict:
    """For a claim of several parts. It holds if all do, and one clear failure is enough."""
    return Verdict.FAILS if Verdict.FAILS in (parts := [*parts]) else agreed(parts)


def by_protocol(paper: Any, exact: Any) -> Verdict:
    """For a test under both protocols, each with one outcome or several."""
    paper, exact = agreed(paper), agreed(exact)
    if Verdict.HOLDS in (paper, exact):
        return Verdict.HOLDS if exact == Verdict.HOLDS else Verdict.PAPER_ONLY
    return agreed([paper, exact])
