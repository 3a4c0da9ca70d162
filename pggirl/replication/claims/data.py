"""Claims of section 4 of Hausladen et al."""

from dataclasses import replace

import numpy as np

from pggirl.core.resources import printed_table
from pggirl.data.reading.checks import SCALE_TOLERANCE
from pggirl.methods import describe
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Claim, by_sign, listed
from pggirl.replication.study.whole import Study

SHARE_TOLERANCE = 0.005


def claims(study: Study) -> list[Claim]:
    """Every claim about the data."""
    return [
        _totals(),
        _others_column(study),
        _decline(study),
        _first_round_shares(study),
        _conditional_cooperators(study),
        _large_groups(study),
        _group_sizes(),
        _levels(study),
    ]


def _totals() -> Claim:
    design = printed_table("hausladen_table_s1")
    people, rows = design["participants"].sum(), design["participants"] @ design["rounds"]
    return Claim(
        "data-totals",
        "Hausladen et al., section 4 and Table S.1",
        "The studies listed add up to the stated sample.",
        "2,938 participants and 50,390 observations",
        "The rows of Table S.1 sum to both numbers.",
        "This checks the printed table, not the data files.",
    ).judged(Origin.OWN, f"{people:,} and {rows:,}", (people, rows) == (2938, 50390))


def _group_sizes() -> Claim:
    sizes = printed_table("hausladen_table_s1").query("rounds == 7")["group_size"]
    return Claim(
        "data-group-sizes",
        "Hausladen et al., section 4",
        "Every group in the 7-round games had 100 members.",
        "100",
        "Table S.1 lists no other size for them.",
        "A small matter: section 5.4 says up to 100, which agrees with the table.",
    ).judged(Origin.OWN, f"Table S.1 lists {listed(sizes, 'd')}", bool((sizes == 100).all()))


def _levels(study: Study) -> Claim:
    ours = f"{len(np.unique(study.panel.own))} in {study.sample.title}"
    claim = Claim(
        "data-levels",
        "Hausladen et al., section 3.4",
        "Before binning, there are 11 contribution levels on average.",
        "11",
        "The mean over all studies is 11.",
    )
    return replace(claim, ours=ours, data=study.sample.origin).unchecked(
        "This needs every study's endowment."
    )


def _others_column(study: Study) -> Claim:
    claim = Claim(
        "data-others-mean",
        "Hausladen et al., eq. (2)",
        "The others' column is the mean of the other group members.",
        "a mean, which over whole groups equals the own mean",
        f"The ratio of the two columns' means is within {SCALE_TOLERANCE} of 1.",
    )
    scale = describe.others_scale(study.panel)
    if scale is None or study.sample.origin == Origin.OTHER:
        return claim.unchecked("This is about the paper's own file.")
    if study.sample.is_published_file:
        claim = claim.noting(
            "The file divides the sum of three members by four. It is a teaching copy, and we do "
            "not know whether the paper's analysis used the same column."
        )
    ours = f"{scale:.3f} of the own mean"
    return claim.judged(study.sample.origin, ours, abs(scale - 1) <= SCALE_TOLERANCE)


def _decline(study: Study) -> Claim:
    fall = describe.decline(study.panel)
    return Claim(
        "data-decline",
        "Hausladen et al., section 4 and Fig. 1",
        "Contributions decline over the game.",
        "a downward trend",
        "The 95% interval of the fall from first to last round, by matching group, is above 0.",
    ).judged(study.sample.origin, f"a fall of {fall:.2f} of the endowment", by_sign(fall))


def _first_round_shares(study: Study) -> Claim:
    pooled = study.dataset.pooled
    printed = printed_table("hausladen_first_round_types")["share"]
    ours = describe.first_round_table(pooled.panel)["share"]
    claim = Claim(
        "data-first-round-shares",
        "Hausladen et al., section 4",
        "First rounds give these shares of free riders, conditional and full cooperators.",
        listed(printed, ".1%"),
        f"On all 2,938 people, each share is within {100 * SHARE_TOLERANCE} points.",
    ).judged(pooled.origin, listed(ours, ".1%"), np.allclose(ours, printed, 0, SHARE_TOLERANCE))
    if pooled.origin in (Origin.SUBSET, Origin.OTHER):
        return claim.unchecked("The printed shares are for the whole sample, which we do not have.")
    return claim


def _conditional_cooperators(study: Study) -> Claim:
    pooled = study.dataset.pooled
    types = describe.first_round_types(pooled.panel)
    rival = max((0, 2), key=lambda other: (types == other).sum())
    ahead = 100.0 * (types == 1) - 100.0 * (types == rival)
    lead = describe.clustered_mean(ahead[types >= 0], pooled.panel.units[types >= 0])
    return Claim(
        "data-conditional-majority",
        "Hausladen et al., section 4",
        "Conditional cooperators are the largest first-round type.",
        "12 points ahead of full cooperators",
        "The 95% interval of their lead over the larger other type, by matching group, is above 0.",
    ).judged(pooled.origin, f"a lead of {lead:.0f} points", by_sign(lead))


def _large_groups(study: Study) -> Claim:
    claim = Claim(
        "data-uniform-experience",
        "Hausladen et al., section 4 and Fig. 1",
        "In the 7-round games, with their large groups, everyone sees much the same others' mean.",
        "an almost uniform panel",
        "The others' mean has its smallest standard deviation in the 7-round games.",
    )
    horizons = study.dataset.horizons
    if 7 not in horizons or horizons[7].origin == Origin.OTHER:
        return claim.unchecked("We do not have the paper's 7-round games.")
    spread = {rounds: sample.panel.others.std() for rounds, sample in horizons.items()}
    ours = f"{listed(list(spread.values()))} at {listed(list(spread), 'd')} rounds"
    return claim.judged(horizons[7].origin, ours, spread[7] == min(spread.values()))
