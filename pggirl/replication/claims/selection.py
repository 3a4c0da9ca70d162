"""Claims about the number of intentions: Table 1 of Hausladen et al."""

import numpy as np

from pggirl.core.resources import printed_table
from pggirl.methods.intentions.selection import one_standard_error_choice
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Claim, by_protocol, listed
from pggirl.replication.study.pool import Pool
from pggirl.replication.study.whole import Study

SOURCE = "Hausladen et al., section 5.2 and Table 1"
# One unit in the last printed digit, after rounding to it.
PRINTED_GAIN_TOLERANCE = 0.15


def claims(study: Study) -> list[Claim]:
    """Every claim of Table 1."""
    tests = (_printed_gains, _steady_gains, _largest_gain, _gain_is_evidence, _bic, _two_is_best)
    return [test(study.pool) for test in tests]


def _both(pool: Pool) -> str:
    return (
        f"{listed(pool.gains('paper'))} under the paper's protocol; "
        f"{listed(pool.gains('held out'))} held out"
    )


def _printed_gains(pool: Pool) -> Claim:
    printed = printed_table("hausladen_table_1")["gain"].to_numpy()
    n = min(len(printed), len(pool.candidates) - 1)
    paper, exact = (
        bool((np.abs(pool.gains(design)[:n] - printed[:n]) < PRINTED_GAIN_TOLERANCE).all())
        for design in ("paper", "held out")
    )
    claim = Claim(
        "k-printed-gains",
        SOURCE,
        "Each added intention raises the test log-likelihood by the printed amount.",
        listed(printed, ".1f"),
        "Every gain, rounded to one decimal, is within 0.1 of the printed one.",
    ).judged(pool.sample.origin, _both(pool), by_protocol(paper, exact))
    if pool.sample.origin == Origin.OTHER:
        return claim.unchecked("The printed numbers belong to the paper's data.")
    return claim


def _steady_gains(pool: Pool) -> Claim:
    paper, exact = (bool((pool.gains(d) > 0).all()) for d in ("paper", "held out"))
    return Claim(
        "k-steady-gains",
        SOURCE,
        "The test log-likelihood improves with every added intention.",
        "a gain at each step up to five",
        "Every gain is positive.",
    ).judged(pool.sample.origin, _both(pool), by_protocol(paper, exact))


def _largest_gain(pool: Pool) -> Claim:
    paper, exact = (pool.gains(d).argmax() == 0 for d in ("paper", "held out"))
    return Claim(
        "k-largest-gain",
        SOURCE,
        "The second intention brings the largest gain.",
        "0.6, against at most 0.4 later",
        "The gain from one intention to two is the largest.",
    ).judged(pool.sample.origin, _both(pool), by_protocol(paper, exact))


def _gain_is_evidence(pool: Pool) -> Claim:
    real, redrawn = pool.gains("paper")[0], pool.gains("paper, one intention")[0]
    ours = f"{real:.2f} on the data, and {redrawn:.2f} when every action comes from one intention"
    return Claim(
        "k-gain-is-evidence",
        SOURCE,
        "The gain in Table 1 shows that a second intention is at work.",
        "a gain of 0.6",
        "Under the paper's protocol, data with one intention give less than half the gain.",
        "The paper's score weighs each action by a posterior that has already seen it. This is a "
        "finding about the score: it does not show that there is only one intention.",
    ).judged(pool.sample.origin, ours, redrawn < real / 2)


def _bic(pool: Pool) -> Claim:
    changes = pool.criteria()[["paper_bic", "bic"]].diff().iloc[1:]
    paper, exact = (changes[name].argmin() == 0 for name in changes)
    ours = (
        f"{listed(changes['paper_bic'], '.1f')} by our reading of the paper's formula; "
        f"{listed(changes['bic'], '.0f')} by the usual one"
    )
    return Claim(
        "k-bic",
        SOURCE,
        "The step to two intentions is the most favourable one by BIC.",
        listed(printed_table("hausladen_table_1")["bic_change"], ".1f"),
        "The change in BIC is lowest from one intention to two.",
        "The printed BIC rises at every step, so taken as a criterion it prefers one intention.",
    ).judged(pool.sample.origin, ours, by_protocol(paper, exact))


def _two_is_best(pool: Pool) -> Claim:
    paper, exact = (
        one_standard_error_choice(pool.scores(d)) for d in ("paper", "held out, whole groups")
    )
    return Claim(
        "k-two-is-best",
        SOURCE,
        "The best number of intentions is two.",
        "2",
        "Two is the smallest number whose test score is within one standard error of the best.",
        "The paper reads its choice from the largest gain, which has its own row.",
    ).judged(
        pool.sample.origin,
        f"{exact} on held-out groups, {paper} by the paper's score, of 1 to {pool.candidates[-1]}",
        by_protocol(paper == 2, exact == 2),
    )
