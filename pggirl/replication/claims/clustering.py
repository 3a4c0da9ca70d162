"""Claims about the six clusters: sections 5.1 and 5.3 of Hausladen et al."""

from collections.abc import Callable

import pandas as pd

from pggirl.methods.clustering.profiles import HIGH, LOW, TREND
from pggirl.replication.ledger import Claim, Verdict, by_test, listed
from pggirl.replication.study.whole import Study

NOT_THE_SIX = "This is about the paper's six clusters of its own 10-round games."

# Per cluster: id, claim, what the paper says, rule, and the test of a profile among all profiles.
_PROFILES: list[tuple[str, str, str, str, Callable[[pd.Series, pd.DataFrame], bool]]] = [
    (
        "free-riders",
        "Cluster 1 free rides throughout.",
        "low contributions in all rounds",
        f"Its mean, first and last contributions are all below {LOW}.",
        lambda c, _: max(c.mean_own, c.first_own, c.last_own) < LOW,
    ),
    (
        "volatile",
        "Cluster 2 is the volatile one.",
        "contributions that alternate",
        "It has the most back-and-forth movement of all clusters.",
        lambda c, all_: c.back_and_forth == all_["back_and_forth"].max(),
    ),
    (
        "threshold",
        "Cluster 3 switches from giving nearly all to giving nearly nothing.",
        "a shift from near-maximal to minimal contributions",
        f"It starts above {HIGH} and ends below {LOW}.",
        lambda c, _: c.first_own > HIGH and c.last_own < LOW,
    ),
    (
        "fluctuators",
        "Cluster 4 starts high and declines.",
        "high actions at first, then a decline",
        f"It starts above {HIGH}, and its last third is more than {TREND} below its first.",
        lambda c, _: c.first_own > HIGH and c.decline > TREND,
    ),
    (
        "unconditional",
        "Cluster 5 keeps giving although the others give much less.",
        "high contributions amid medium or low ones",
        f"Its mean and last contributions are above {HIGH}; the others' mean is {TREND} lower.",
        lambda c, _: min(c.mean_own, c.last_own) > HIGH and c.mean_own - c.mean_others > TREND,
    ),
    (
        "consistent",
        "Cluster 6 gives nearly everything, in cooperative groups.",
        "maximal contributions and rewarding experiences",
        f"Its mean and last contributions are above {HIGH}; its others give the most.",
        lambda c, all_: (
            min(c.mean_own, c.last_own) > HIGH and c.mean_others == all_["mean_others"].max()
        ),
    ),
]


def claims(study: Study) -> list[Claim]:
    """The profile of each cluster, and their sizes."""
    return [*(_profile(study, index) for index in range(len(_PROFILES))), *_sizes(study)]


def _profile(study: Study, index: int) -> Claim:
    name, text, published, rule, test = _PROFILES[index]
    claim = Claim(
        f"cluster-profile-{name}", "Hausladen et al., section 5.3, Fig. 3", text, published, rule
    )
    if not study.clusters.are_the_named_six:
        return claim.unchecked(NOT_THE_SIX)
    # On the true scale, or the low others' column would flatter cluster 5's claim.
    scale = study.sample.true_scale.others.mean() / study.panel.others.mean()
    profiles = study.clusters.profiles().assign(mean_others=lambda t: t["mean_others"] * scale)
    c = profiles.iloc[index]
    ours = (
        f"{c['size']} people give {c.first_own:.2f} at first and {c.last_own:.2f} at last, with "
        f"back-and-forth movement of {c.back_and_forth:.2f}; their others give "
        f"{c.mean_others:.2f} on the true scale"
    )
    if study.sample.is_published_file:
        claim = claim.noting("The others' mean is corrected by 4/3 here.")
    return claim.judged(study.sample.origin, ours, bool(test(c, profiles)))


def _size_verdict(sizes: pd.Series, least: int) -> Verdict:
    return (
        by_test(sizes.min() >= least)
        if sizes.sum() >= least * len(sizes)
        else Verdict.NOT_CHECKABLE
    )


def _sizes(study: Study) -> list[Claim]:
    sizes, found = study.clusters.profiles()["size"], []
    for least, source in [(30, "section 5.1"), (100, "caption of Fig. S.4")]:
        claim = Claim(
            f"cluster-size-{least}",
            f"Hausladen et al., {source}",
            f"At this horizon, six clusters leave none with fewer than {least} members.",
            f"{least} members, as the size that makes a cluster meaningful",
            f"The smallest cluster has at least {least} members. Not checkable with too few "
            "people for that.",
            "The paper does not say for which horizon it applied this size.",
        )
        found.append(
            claim.judged(study.sample.origin, listed(sizes, "d"), _size_verdict(sizes, least))
            if study.clusters.like_the_papers
            else claim.unchecked(NOT_THE_SIX)
        )
    return found
