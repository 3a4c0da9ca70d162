"""Claims that need a test against other explanations, and the conjectures of section 6."""

from collections.abc import Callable

import numpy as np

from pggirl.methods.describe import Estimate
from pggirl.replication.calibration import LEVEL
from pggirl.replication.ledger import Claim, Verdict, by_sign, listed
from pggirl.replication.study.robustness import FIRST_ROUND, Robustness
from pggirl.replication.study.whole import Study

SECTION_6 = "Hausladen et al., section 6"
ALL_NULLS = f"The bootstrap test rejects every null at {LEVEL:.0%}. If one survives, inconclusive."

Test = Callable[[Robustness], tuple[str, Verdict]]


def claims(study: Study) -> list[Claim]:
    """Tests first, then conjectures."""
    results = study.robustness
    if not results.applies:
        return [
            claim.unchecked("The games are too short, or the groups too few.")
            for claim, _ in _CLAIMS
        ]
    return [claim.judged(study.sample.origin, *test(results)) for claim, test in _CLAIMS]


def _rejects_all(who: str, question: str) -> Test:
    def test(results: Robustness) -> tuple[str, Verdict]:
        tests = results.tests()
        rows = tests[
            (tests["who"] == who) & (tests["question"] == question) & (tests["n_intentions"] == 2)
        ]
        ours = f"p = {listed(rows['p'])} against {' / '.join(rows['null'])}"
        return ours, Verdict.HOLDS if (rows["p"] <= LEVEL).all() else Verdict.INCONCLUSIVE

    return test


def _low_discount_is_unstable(results: Robustness) -> tuple[str, Verdict]:
    table = results.variations()
    rows = table[table["variant"].str.startswith("discount")]
    stable = rows["converged"] & np.isfinite(rows["reward_change"]) & (rows["agreement"] == 1)
    return (
        f"{stable.sum()} of {len(rows)} discounts from 0 to 0.999 give the same intentions, and "
        "finite rewards",
        Verdict.NOT_CHECKABLE if stable.all() else Verdict.HOLDS,
    )


def _first_round_helps(results: Robustness) -> tuple[str, Verdict]:
    row = results.variations().set_index("variant").loc[FIRST_ROUND]
    lead = Estimate(
        row["lead"], row["lead"] - 2 * row["lead_error"], row["lead"] + 2 * row["lead_error"]
    )
    return f"a held-out gain of {lead:.3f} per later decision", by_sign(lead)


_CLAIMS = [
    (
        Claim(
            "robust-second-intention",
            "Hausladen et al., section 5.2",
            "Play has more structure than one intention, inertia or a trend would give it.",
            "two intentions",
            ALL_NULLS,
            "Lasting differences between people would pass this test too. It does not show "
            "switching.",
        ),
        _rejects_all("everyone", "another intention"),
    ),
    (
        Claim(
            "robust-volatile-switching",
            "Hausladen et al., section 5.2",
            "The volatile cluster switches intentions.",
            "frequent switching",
            ALL_NULLS,
        ),
        _rejects_all("volatile cluster", "switching"),
    ),
    (
        Claim(
            "robust-discount",
            SECTION_6,
            "A low discount factor makes the estimation unstable.",
            "instabilities and convergence issues",
            "Some discount gives other intentions, infinite rewards or no convergence. Otherwise "
            "not checkable, as it is said of the authors' solver.",
            "Our closed form avoids the problem, so it does not lie in the model.",
            about_model=True,
        ),
        _low_discount_is_unstable,
    ),
    (
        Claim(
            "robust-first-round",
            SECTION_6,
            "Including the first round improves the estimates.",
            "a conjecture",
            "The held-out score of later rounds rises by more than two standard errors, paired "
            "by group.",
        ),
        _first_round_helps,
    ),
]
