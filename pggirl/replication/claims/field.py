"""Claims about the field's methods: section 5.1 of Hausladen et al."""

import numpy as np

from pggirl.replication.claims.clustering import NOT_THE_SIX
from pggirl.replication.ledger import Claim, Verdict, by_agreement, listed
from pggirl.replication.study.field import IN_FIG_2C, OURS, FieldMethods
from pggirl.replication.study.whole import Study

SOURCE = "Hausladen et al., section 5.1, Figs. 2C and S.5"
RECONSTRUCTED = "The paper gives no specification, so a mismatch may be ours, and is inconclusive."
EXTREME, MOSTLY, OVERLAP, SUBGROUP = 0.1, 0.9, 0.5, 0.1
ORDER = f"in the order {', '.join(IN_FIG_2C)}"


def claims(study: Study) -> list[Claim]:
    """What each method is said to find, and how they are said to compare."""
    field, found = study.field, []
    for claim, test, needs_the_six in _CLAIMS:
        if not field.applies:
            found.append(claim.unchecked("The games are too short for these methods."))
        elif needs_the_six and not study.clusters.are_the_named_six:
            found.append(claim.unchecked(NOT_THE_SIX))
        else:
            found.append(claim.judged(study.sample.origin, *test(field)))
    return found


def _if_matched(matched: object) -> Verdict:
    return Verdict.HOLDS if matched else Verdict.INCONCLUSIVE


def _simple_rule(field: FieldMethods) -> tuple[str, Verdict]:
    overlaps, paths = [], field.panel.split(field.panel.own)
    for label, extreme in [(0, 0.0), (3, 1.0)]:
        by_rule = np.array(
            [np.mean(np.abs(own - extreme) <= EXTREME + 1e-9) >= MOSTLY for own in paths]
        )
        by_model = field.mixture().labels_ == label
        overlaps.append((by_rule & by_model).sum() / max(1, (by_rule | by_model).sum()))
    return f"Jaccard overlaps of {listed(overlaps)}", _if_matched(min(overlaps) >= OVERLAP)


def _classo_fails(field: FieldMethods) -> tuple[str, Verdict]:
    fit = field.classo()
    sizes = np.bincount(fit.labels_, minlength=fit.n_groups_)
    ours = (
        f"it {'converges' if fit.converged_ else 'does not converge'}, with {listed(sizes, 'd')} "
        "members"
    )
    return ours, _if_matched(not fit.converged_ or sizes.min() <= 3)


def _ward_misses_extremes(field: FieldMethods) -> tuple[str, Verdict]:
    low, high = field.ward().centres_.mean(axis=1)[[0, -1]]
    ours = f"its lowest and highest clusters give {low:.2f} and {high:.2f}"
    return ours, _if_matched(low > EXTREME and high < 1 - EXTREME)


def _subgroups(field: FieldMethods) -> tuple[str, Verdict]:
    counts = (field.composition() >= SUBGROUP * field.composition().sum()).sum()
    return f"{listed(counts, 'd')} clusters, {ORDER}", _if_matched(counts.min() >= 2)


def _volatile_dominates(field: FieldMethods) -> tuple[str, Verdict]:
    table = field.composition()
    ours = (
        f"mostly cluster {listed(table.idxmax(), 'd')}, with {listed(table.loc[6], 'd')} from "
        f"cluster 6, {ORDER}"
    )
    return ours, _if_matched((table.idxmax() == 2).all() and not table.loc[6].any())


def _minor_parts(field: FieldMethods) -> tuple[str, Verdict]:
    share = field.composition() / field.composition().sum()
    middle, lowest = share.loc[[3, 4]].sum(), share.loc[1]
    ours = (
        f"clusters 3 and 4 make up {listed(middle, '.0%')} and cluster 1 {listed(lowest, '.0%')}, "
        f"{ORDER}"
    )
    return ours, _if_matched((middle >= SUBGROUP).all() and (lowest < SUBGROUP).all())


def _mixture_is_mixed(field: FieldMethods) -> tuple[str, Verdict]:
    labels, squared = field.mixture().labels_, field.clusters.fitted().distances_ ** 2
    spread = np.array(
        [
            np.sqrt(squared[np.ix_(labels == k, labels == k)].sum()) / max(1, (labels == k).sum())
            for k in range(4)
        ]
    )
    return f"typical distances of {listed(spread)}, from free riders to altruists", _if_matched(
        spread[1:3].min() > spread[[0, 3]].max()
    )


def _clearest(field: FieldMethods) -> tuple[str, Verdict]:
    scores = field.table().set_index("method").filter(like="silhouette").loc[[OURS, *IN_FIG_2C]]
    wins = scores.idxmax() == OURS
    ours = (
        f"best in {wins.sum()} of {len(wins)} comparisons; on its own terms "
        f"{scores.iloc[0, 0]:.2f} against at best {scores.iloc[1:, 0].max():.2f}"
    )
    return ours, by_agreement(wins)


_CLAIMS = [
    (
        Claim(
            "field-mixture-mixed",
            SOURCE,
            "The mixture's strategists and reciprocators are mixed groups.",
            "quite heterogeneous",
            "Both have larger DTW distances within them than either other type.",
            RECONSTRUCTED,
        ),
        _mixture_is_mixed,
        False,
    ),
    (
        Claim(
            "field-minor-parts",
            SOURCE,
            "The most mixed types hold many people from clusters 3 and 4, and few from cluster 1.",
            "so for all three methods",
            f"In each, clusters 3 and 4 make up at least {SUBGROUP:.0%}, and cluster 1 less.",
            RECONSTRUCTED,
        ),
        _minor_parts,
        True,
    ),
    (
        Claim(
            "field-mixture-simple-rule",
            SOURCE,
            "The mixture's free riders and altruists could be found by a simple rule.",
            "constant low or high contributions in 90% of rounds",
            f"Each type has a Jaccard overlap of at least {OVERLAP} with the people who are within "
            f"{EXTREME} of that extreme in {MOSTLY:.0%} of rounds.",
            RECONSTRUCTED,
        ),
        _simple_rule,
        False,
    ),
    (
        Claim(
            "field-classo-six",
            SOURCE,
            "C-Lasso cannot fill six groups.",
            "convergence with five only, one of them with three members",
            "With six groups it does not converge, or a group has at most three members.",
            RECONSTRUCTED,
        ),
        _classo_fails,
        True,
    ),
    (
        Claim(
            "field-ward-extremes",
            SOURCE,
            "Hierarchical clustering finds no clear free riders or altruists.",
            "neither cluster",
            f"No cluster's mean contribution is within {EXTREME} of 0 or of 1.",
            RECONSTRUCTED,
        ),
        _ward_misses_extremes,
        False,
    ),
    (
        Claim(
            "field-subgroups",
            SOURCE,
            "Each method's most mixed type spans several DTW clusters.",
            "distinct subgroups",
            f"At least two DTW clusters each hold {SUBGROUP:.0%} of it.",
            f"Any two partitions that disagree split each other. {RECONSTRUCTED}",
        ),
        _subgroups,
        False,
    ),
    (
        Claim(
            "field-volatile-dominates",
            SOURCE,
            "Those mixed types are mostly cluster 2, and hold nobody from cluster 6.",
            "so for all three methods",
            "Cluster 2 is the largest part of each, and cluster 6 is absent.",
            RECONSTRUCTED,
        ),
        _volatile_dominates,
        True,
    ),
    (
        Claim(
            "field-clearest",
            "Hausladen et al., sections 5.1 and 6, Fig. S.5",
            "DTW-spectral partitions the data more clearly than the field's methods.",
            "the sharpest separation, by eye",
            "It has the highest silhouette under both distances, on own contributions and on both "
            "channels. If it has in some of these only, inconclusive.",
        ),
        _clearest,
        False,
    ),
]
