"""The ledger: one row per claim, and the rules by which evidence becomes a verdict."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from enum import StrEnum

import pandas as pd

from pggirl.methods.describe import Estimate
from pggirl.replication.datasets import Origin

COLUMNS = ["id", "source", "claim", "published", "ours", "data", "rule", "verdict", "note"]


class Verdict(StrEnum):
    """Every verdict there is."""

    HOLDS = "holds"
    PAPER_ONLY = "holds under the paper's protocol only"
    FAILS = "does not hold"
    INCONCLUSIVE = "inconclusive"
    IN_SIMULATION = "holds in simulation"
    NOT_CHECKABLE = "not checkable"


@dataclass(frozen=True)
class Claim:
    """What a paper says and how it is checked. It has no verdict until it is judged."""

    id: str
    source: str
    claim: str
    published: str
    rule: str
    note: str = ""
    about_model: bool = False
    ours: str = ""
    data: Origin = Origin.NONE
    verdict: Verdict = Verdict.NOT_CHECKABLE

    def judged(self, data: Origin, ours: str, outcome: Verdict | bool) -> "Claim":
        """Record the evidence. Simulated data never settle a claim about people."""
        verdict = outcome if isinstance(outcome, Verdict) else by_test(outcome)
        result = replace(self, data=data, ours=ours, verdict=verdict)
        if data == Origin.SIMULATED and not self.about_model:
            return result.unchecked("Simulated data settle no claim about people.")
        if data == Origin.SIMULATED and verdict == Verdict.HOLDS:
            return replace(result, verdict=Verdict.IN_SIMULATION)
        if data == Origin.OTHER:
            return result.noting("A test on other experiments, not a reproduction.")
        return result

    def unchecked(self, reason: str) -> "Claim":
        """The claim without a verdict, and why."""
        return replace(self, verdict=Verdict.NOT_CHECKABLE).noting(reason)

    def noting(self, remark: str) -> "Claim":
        """The claim with one more sentence in its note."""
        return replace(self, note=f"{remark} {self.note}".strip())


def by_test(passed: bool) -> Verdict:
    """A plain yes or no."""
    return Verdict.HOLDS if passed else Verdict.FAILS


def by_sign(estimate: Estimate) -> Verdict:
    """For a claim that something is positive: decided only if the interval lies on one side."""
    if estimate.low > 0:
        return Verdict.HOLDS
    return Verdict.FAILS if estimate.high < 0 else Verdict.INCONCLUSIVE


def by_signs(estimates: Iterable[Estimate]) -> Verdict:
    """`by_sign` of several estimates, if they agree."""
    verdicts = {by_sign(each) for each in estimates}
    return verdicts.pop() if len(verdicts) == 1 else Verdict.INCONCLUSIVE


def by_protocol(paper: bool, exact: bool) -> Verdict:
    """For a test that is run under both protocols. The exact one decides if it passes."""
    if exact:
        return Verdict.HOLDS
    return Verdict.PAPER_ONLY if paper else Verdict.FAILS


def by_agreement(passed: Iterable[object]) -> Verdict:
    """For several reasonable versions of one test: decided only if they all agree."""
    outcomes = {bool(each) for each in passed}
    return by_test(outcomes.pop()) if len(outcomes) == 1 else Verdict.INCONCLUSIVE


def to_frame(claims: list[Claim]) -> pd.DataFrame:
    """The ledger's rows."""
    return pd.DataFrame([asdict(claim) for claim in claims], columns=COLUMNS).astype(str)


def listed(values: object, spec: str = ".2f") -> str:
    """Numbers with slashes between them."""
    return " / ".join(format(value, spec) for value in pd.Series(values))
