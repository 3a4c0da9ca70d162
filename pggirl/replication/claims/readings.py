"""Why Hausladen et al. cluster first (section 3.4), and how they read intentions (5.2, 5.3)."""

import numpy as np

from pggirl.methods.describe import clustered_mean, response_to_others
from pggirl.replication.claims.intentions import NOT_COMPARABLE
from pggirl.replication.ledger import Claim, Verdict, by_protocol, by_sign, listed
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
        saving = clustered_mean(
            (runs["everyone"] - runs["clusters"]).to_numpy(), runs.index.to_numpy()
        )
        means = runs.mean()
        ours = (
            f"{column} of {means['clusters']:{spec}} in clusters, {means['everyone']:{spec}} on "
            f"everyone and {means['random sets']:{spec}} in random sets; a saving of "
            f"{saving:{spec}}"
        )
        claim = Claim(
            f"em-{column}",
            "Hausladen et al., section 3.4",
            text,
            "argued from a bound for stochastic gradients, not measured",
            "Under the exact protocol, the 95% interval of the saving over random starts is "
            "above 0.",
        )
        found.append(claim.judged(study.sample.origin, ours, by_sign(saving)))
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
    verdicts = {by_sign(each) for each in responses}
    ours = f"covariances of {responses[0]:.4f} and {responses[1]:.4f}"
    return ours, verdicts.pop() if len(verdicts) == 1 else Verdict.INCONCLUSIVE


_OF_THE_SIX = [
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
            "with "
            "a 95% interval above 0.",
            "Any response that leaves no trace in choices is beyond these data.",
        ),
        _responsive,
    ),
]
