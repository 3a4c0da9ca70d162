"""The ledger: what the papers say, and how evidence becomes a verdict."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from pggirl.data.resources import ROOT
from pggirl.report.page import PIECES, pieces

if TYPE_CHECKING:  # the front page and the ledger then start without SciPy
    from pggirl.core.describe import Estimate

COLUMNS = ["id", "source", "claim", "published", "ours", "data", "rule", "verdict", "note"]
DOES_NOT_CARRY_OVER = (
    "The claim does not carry over to these other experiments. Only its own data could refute it."
)


class Origin(StrEnum):
    """Whose data a result rests on, as seen from the claim that it tests."""

    OWN = "own data"
    SUBSET = "subset of own data"
    OTHER = "other experiments"
    SIMULATED = "simulated"
    NONE = "none"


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
    """Something that a paper says: an entry of `data/claims.toml`."""

    source: str
    claim: str
    published: str
    about_model: bool = False

    def verdict(self, outcome: Verdict, origin: Origin) -> tuple[Verdict, str]:
        """What a rule's outcome means on such data, and why. Simulation says nothing of people."""
        if origin == Origin.SIMULATED and not self.about_model:
            return Verdict.NOT_CHECKABLE, "Simulated data settle no claim about people."
        if origin == Origin.SIMULATED and outcome == Verdict.HOLDS:
            return Verdict.IN_SIMULATION, ""
        if origin == Origin.OTHER and outcome == Verdict.FAILS:
            return Verdict.INCONCLUSIVE, DOES_NOT_CARRY_OVER
        if origin == Origin.OTHER and outcome != Verdict.NOT_CHECKABLE:
            return outcome, "This says whether the claim carries over to other experiments."
        return outcome, ""


def claims_of(chapter: str) -> dict[str, Claim]:
    """The claims that a chapter judges, by id."""
    listed = tomllib.loads((ROOT / "data" / "claims.toml").read_text("utf-8"))
    return {name: Claim(**fields) for name, fields in listed.get(chapter, {}).items()}


def by_test(passed: object) -> Verdict:
    """A plain yes or no, unless it is a verdict already."""
    if isinstance(passed, Verdict):
        return passed
    return Verdict.HOLDS if passed else Verdict.FAILS


def by_sign(estimate: "Estimate") -> Verdict:
    """For a claim that something is positive: decided only if the interval lies on one side."""
    if estimate.low > 0:
        return Verdict.HOLDS
    return Verdict.FAILS if estimate.high < 0 else Verdict.INCONCLUSIVE


def by_protocol(paper: object, exact: object) -> Verdict:
    """For a test under both protocols, each a yes, a no or a verdict. The exact one can confirm."""
    paper, exact = by_test(paper), by_test(exact)
    if exact == Verdict.HOLDS:
        return exact
    if paper == Verdict.HOLDS:
        return Verdict.PAPER_ONLY
    return exact if paper == exact else Verdict.INCONCLUSIVE


def by_agreement(outcomes: Iterable[object]) -> Verdict:
    """For several versions or seeds of one test: decided only if they all agree."""
    verdicts = {by_test(each) for each in outcomes}
    return verdicts.pop() if len(verdicts) == 1 else Verdict.INCONCLUSIVE


CARDS = pieces(
    __file__,
    download=PIECES.download,
    does_not_carry_over=DOES_NOT_CARRY_OVER,
    style=lambda text: "verdict-" + Verdict(text).name.lower().replace("_", "-"),
)
