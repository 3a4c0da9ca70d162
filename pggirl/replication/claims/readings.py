"""Why Hausladen et al. cluster first (section 3.4), and how they read intentions (5.2, 5.3)."""

import numpy as np

from pggirl.methods.clustering.profiles import HIGH, LOW, trajectory_measures
from pggirl.methods.describe import clustered_mean, decline, response_to_others, round_means
from pggirl.replication.claims.intentions import NOT_COMPARABLE
from pggirl.replication.ledger import Claim, Verdict, by_protocol, by_signs, by_test, listed
from pggirl.replication.study.intentions import PROTOCOLS, Intentions
from pggirl.replication.study.whole import Study

MINORITY = 0.1


def claims(study: Study) -> list[Claim]:
    """Convergence, then the readings."""
    found = [*_convergence(study), _tracking(study)]
    comparable = study.clusters.are_the_named_six and study.parameters.n_intentions == 2
    for claim, test in _OF_THE_SIX:
        judged = comparable and claim.judged(study.sample.origin, *test(study.intentions))
        found.append(judged or claim.unchecked(NOT_COMPARABLE))
    psychology = Claim(
        "intentions-motives",
        "Hausladen et al., section 5.3",
        "The clusters' paths reflect risk aversion, exploration and aspiration levels.",
        "an interpretation",
        "None.",
    )
    return [*found, psychology.unchecked("The model has no quantity for any of these motives.")]


def _convergence(study: Study) -> list[Claim]:
    table, found = study.intentions.convergence(), []
    for column, text, spec in [
        ("iterations", "Clustering first makes EM converge faster.", ".0f"),
        ("noise", "Clustering first makes the posteriors less noisy.", ".3f"),
    ]:
        runs = table.pivot(index="start", columns="fitted_to", values=column)
        savings = [
            clustered_mean((runs[rival] - runs["clusters"]).to_numpy(), runs.index.to_numpy())
            for rival in ("everyone", "random sets")
        ]
        means = runs.mean()
        ours = (
            f"{column} of {means['clusters']:{spec}} in clusters, {means['everyone']:{spec}} on "
            f"everyone and {means['random sets']:{spec}} in random sets"
        )
        claim = Claim(
            f"em-{column}",
            "Hausladen et al., section 3.4",
            text,
            "argued from a bound for stochastic gradients, not measured",
            "Under the exact protocol, the 95% interval of the saving, over random starts, is "
            "above 0 both against everyone and against random sets of the same sizes. If those "
            "disagree, inconclusive.",
        )
        found.append(claim.judged(study.sample.origin, ours, by_signs(savings)))
    score = table.groupby("fitted_to")["score"].mean()
    fit = Claim(
        "em-fit",
        "Hausladen et al., section 3.4",
        "Separate fits to the clusters reach a better objective.",
        "a lower loss within clusters",
        "The training log-likelihood is higher in clusters than on everyone and in random sets.",
        "The clusters were formed from these very paths, so this is not out of sample.",
    )
    ours = (
        f"{listed(score[['clusters', 'everyone', 'random sets']])} in clusters, on everyone and "
        "in random sets"
    )
    return [*found, fit.judged(study.sample.origin, ours, score.idxmax() == "clusters")]


def _tracking(study: Study) -> Claim:
    claim = Claim(
        "intentions-track-both",
        "Hausladen et al., section 5.2 and Fig. 3",
        "An intention follows the others' play in some people, and the own action in others.",
        "examples of both",
        "Among people whose paths all vary, each correlates more strongly for at least "
        f"{MINORITY:.0%}.",
    )
    shares = []
    for protocol in PROTOCOLS:
        paths = study.panel.split(study.intentions.giving_probability(protocol))
        rows = [
            np.array([path[1:], series[1:, 0], series[:-1, 1]])
            for path, series in zip(paths, study.panel.series(), strict=True)
        ]
        links = [
            np.abs(np.corrcoef(each)[0, 1:]) for each in rows if np.ptp(each, axis=1).min() > 1e-6
        ]
        if not links:
            return claim.unchecked("Nobody's intention, action and state all vary.")
        shares.append(float(np.mean([others > own + 1e-9 for own, others in links])))
    ours = (
        f"it follows the others in {shares[0]:.0%} by the paper's protocol, and {shares[1]:.0%} "
        "by the exact one"
    )
    return claim.judged(
        study.sample.origin, ours, by_protocol(*(MINORITY <= s <= 1 - MINORITY for s in shares))
    )


def _free_riders_settle(results: Intentions) -> tuple[str, Verdict]:
    ends = [1 - results.giving_paths(p, 1).mean().to_numpy()[[0, -1]] for p in PROTOCOLS]
    ours = (
        f"{listed(ends[0])} first and last by the paper's protocol; {listed(ends[1])} by the "
        "exact one"
    )
    return ours, by_protocol(*(0.5 <= first < last and last > 0.9 for first, last in ends))


def _shift_is_early(results: Intentions) -> tuple[str, Verdict]:
    rounds = [int(results.giving_paths(p, 3).mean().diff().idxmin()) for p in PROTOCOLS]
    ours = f"round {rounds[0]} by the paper's protocol, and {rounds[1]} by the exact one"
    return ours, by_protocol(*(round_ in (3, 4, 5) for round_ in rounds))


def _responsive(results: Intentions) -> tuple[str, Verdict]:
    responses = [response_to_others(results.clusters.members[c]) for c in (0, 4)]
    ours = f"covariances of {responses[0]:.4f} and {responses[1]:.4f}"
    return ours, by_signs(responses)


def _torn(results: Intentions) -> tuple[str, Verdict]:
    means = [results.giving_paths(p, 2).mean() for p in PROTOCOLS]
    spans = [f"{each.min():.2f} to {each.max():.2f}" for each in means]
    moves = [results.giving_paths(p, 2).diff(axis=1).abs().mean().mean() for p in PROTOCOLS]
    ours = (
        f"means of {spans[0]} by the paper's protocol and {spans[1]} by the exact one; people "
        f"move by {listed(moves)} a round"
    )
    return ours, by_protocol(
        *(abs(m.mean() - 0.5) < 0.2 and move > 0.25 for m, move in zip(means, moves, strict=True))
    )


def _experiences(results: Intentions) -> tuple[str, Verdict]:
    seen = [panel.assign(own=panel.others) for panel in results.clusters.members]
    movement = [trajectory_measures(panel)["back_and_forth"].mean() for panel in seen]
    falls = [decline(seen[c]) for c in (2, 3)]
    ours = (
        f"back-and-forth movement of {listed(movement)}; falls of "
        f"{listed([fall.value for fall in falls])}"
    )
    return ours, by_signs(falls) if np.argmax(movement) == 1 else Verdict.INCONCLUSIVE


def _all_shift(results: Intentions) -> tuple[str, Verdict]:
    paths = trajectory_measures(results.clusters.members[2])
    share = ((paths["first_own"] > HIGH) & (paths["last_own"] < LOW)).mean()
    return f"{share:.0%} of them", by_test(share >= 0.75)


def _mirrors(results: Intentions) -> tuple[str, Verdict]:
    seen = round_means(results.clusters.members[0])["others"].to_numpy()[:-1]
    links = [np.corrcoef(1 - results.giving_paths(p, 1).mean(), seen)[0, 1] for p in PROTOCOLS]
    return f"correlations of {listed(links)} by the two protocols", by_protocol(
        *(link < -0.5 for link in links)
    )


_OF_THE_SIX = [
    (
        Claim(
            "intentions-torn",
            "Hausladen et al., section 5.2",
            "Cluster 2 oscillates around equal probabilities of the two intentions.",
            "frequent oscillations",
            "Its mean probability is within 0.2 of one half, and a person's moves by over 0.25 a "
            "round.",
        ),
        _torn,
    ),
    (
        Claim(
            "cluster-experiences",
            "Hausladen et al., section 5.3",
            "What the others give is volatile in cluster 2, and declines in clusters 3 and 4.",
            "so by eye",
            "Cluster 2's others move back and forth most, and both falls have 95% intervals "
            "above 0. If only some of that is so, inconclusive.",
        ),
        _experiences,
    ),
    (
        Claim(
            "cluster-all-shift",
            "Hausladen et al., section 5.3",
            "Most members of cluster 3 shift from giving much to giving little.",
            "all eventually shift",
            f"At least three in four start above {HIGH} and end below {LOW}.",
            "The paper says all. It gives no thresholds, so we test a weaker reading.",
        ),
        _all_shift,
    ),
    (
        Claim(
            "intentions-mirror",
            "Hausladen et al., section 5.3",
            "Cluster 1's main intention rises as the others' contributions fall.",
            "an inverse mirror",
            "Over rounds, the two means correlate below −0.5.",
            "Two trends correlate whether or not one causes the other.",
        ),
        _mirrors,
    ),
    (
        Claim(
            "intentions-free-riders-settle",
            "Hausladen et al., section 5.3",
            "Cluster 1's main intention starts at a medium or high level, and rises to near "
            "certainty.",
            "a rise to a high, steady state",
            "The mean probability of the lower-giving intention starts at 0.5 or more and rises "
            "above 0.9.",
        ),
        _free_riders_settle,
    ),
    (
        Claim(
            "intentions-shift-timing",
            "Hausladen et al., section 5.2",
            "Cluster 3's shift comes at the third step.",
            "step three",
            "Its mean probability falls most in round 3, 4 or 5, since steps may count from "
            "round 2 and from 0.",
        ),
        _shift_is_early,
    ),
    (
        Claim(
            "intentions-extremes-respond",
            "Hausladen et al., sections 5.3 and 6",
            "Even clusters 1 and 5 take the group's behaviour into account.",
            "they integrate it, though their choices stay",
            "In both, contributions covary with the others' last mean, net of person and round, "
            "with a 95% interval above 0.",
            "Any response that leaves no trace in choices is beyond these data.",
        ),
        _responsive,
    ),
]
