"""The sections of the report, in order."""

import pandas as pd

from pggirl.charts import figures, plots
from pggirl.charts.heatmaps import MAX_ROWS
from pggirl.lab.findings import Findings
from pggirl.methods import describe
from pggirl.methods.learning.contrasts import compare_rules
from pggirl.methods.learning.rules import RULES
from pggirl.methods.treatments import cluster_moves
from pggirl.replication.page import Page
from pggirl.replication.wording import PROFILE_COLUMNS, RULE_COLUMNS, RULE_DIGITS, chain_columns


def play(report: Page, found: Findings) -> None:
    """Mean contributions over time, and how people start."""
    panel, by = (
        found.panel,
        found.request.by or ("phase" if found.panel.phase is not None else None),
    )
    arms = (
        {"All": panel}
        if by is None
        else {str(a): panel.take(panel.first(by) == a) for a in sorted(set(panel.first(by)))[:20]}
    )
    means = pd.concat(
        describe.round_means(part).assign(Treatment=arm) for arm, part in arms.items()
    )
    means = means.rename(columns={"round": "Round", "own": "Share of the endowment"})
    report.figure(
        "contributions",
        plots.lines(
            means,
            "Round",
            "Share of the endowment",
            "Treatment",
            band=("low", "high"),
            domain=(0, 1),
        ),
        "Mean contribution, with 95% intervals. The first round less the last is "
        f"{describe.decline(panel):.2f}.",
    )
    if panel.phase is not None:
        report.say("Tables and figures count a person once for each phase that they played.")
    columns = {"type": "First round", "count": "People", "share": "Share"}
    report.table(
        "first-round-types",
        describe.first_round_table(panel),
        "Low starters give at most 0.1 of the endowment, and high starters at least 0.9.",
        columns,
    )


def clusters(report: Page, found: Findings) -> None:
    """The partition, how its size was chosen, and the paper's types."""
    model, names = found.clustering, list(found.profiles["name"])
    what = (
        "own contributions"
        if len(model.channels) == 1
        else "own contributions and the others' mean"
    )
    report.say(
        f"People are clustered on {what}, by dynamic time warping, which forgives differences in "
        "timing. Partners shape a path, so these are clusters of trajectories, not fixed kinds of "
        "person."
    )
    silhouette = (
        ""
        if model.silhouette_ is None
        else f" The silhouette is {model.silhouette_:.2f}; 1 would be cleanly separated."
    )
    report.figure(
        "clusters",
        figures.clusters(found.panel, model.labels_, names),
        f"Each row is a person, sorted by mean contribution; beyond {MAX_ROWS} in a cluster, "
        f"neighbours are averaged.{silhouette}",
    )
    report.table(
        "clusters",
        found.profiles,
        "Profiles, in shares of the endowment. Back-and-forth is change that is later undone.",
        PROFILE_COLUMNS,
    )
    report.figure(
        "barycentres",
        figures.by_cluster(found.cluster_means().drop(columns="intention_1"), names),
        "Each cluster's mean in each round.",
    )
    found.models["clustering"] = model
    if found.indices is not None:
        report.table(
            "cluster-indices",
            found.indices.drop(columns="sizes"),
            "How sharp other numbers of clusters would be. Play is mostly a continuum, so the number "
            "is a convention and not an estimate; -p n_clusters= sets another.",
            {
                "n_clusters": "Clusters",
                "silhouette": "Silhouette",
                "davies_bouldin": "Davies–Bouldin",
                "variance": "Variance",
                "average": "Average",
                "smallest": "Smallest",
            },
        )
    types = found.paper_types.groupby(["paper_type", "paper_type_name"], as_index=False)[
        "poor_match"
    ].agg(people="size", poor="sum")
    report.table(
        "paper-types",
        types,
        "The nearest of Hausladen et al.'s six types, as we reconstruct them. A poor match is "
        "further from it than 95% of their participants.",
        {
            "paper_type": "Type",
            "paper_type_name": "Name",
            "people": "People",
            "poor": "Poor matches",
        },
    )
    if found.request.compare_with:
        table, ari = found.crossed()
        headings = {name: name.replace("_", " ").capitalize() for name in table}
        report.table(
            "compare-with",
            table,
            f"Clusters against {found.request.compare_with}. The adjusted Rand index is "
            f"{ari:.2f}: 1 is full agreement, 0 is chance.",
            headings,
        )


def intentions(report: Page, found: Findings) -> None:
    """The model for everybody, and its refits within clusters."""
    model = found.intentions
    report.say(
        "An intention is a way of responding to the others' last mean; intention 1 gives most. "
        "Habit or a plain trend can also look like switching between intentions, so read them as "
        "a description."
    )
    if found.scores_by_k is not None:
        columns = {
            "n_intentions": "Intentions",
            "score": "Held-out score",
            "standard_error": "Standard error",
        }
        report.table(
            "intention-scores",
            found.scores_by_k,
            "The smallest number within one standard error of the best is used.",
            columns,
            3,
        )
    chain = model.intention_frame()
    report.table(
        "intentions",
        chain,
        f"Hierarchical inverse Q-learning on {model.n_decisions_:,} decisions, by the exact "
        "protocol.",
        chain_columns(chain),
    )
    report.figure(
        "policies",
        figures.policies(model.to_frame(), "probability"),
        "The probability of each contribution, given what the others last gave.",
    )
    report.save("policies", model.to_frame())
    report.figure(
        "intentions",
        figures.by_cluster(found.cluster_means(), list(found.profiles["name"])),
        "Mean play and mean probability of intention 1, by cluster.",
    )
    report.table(
        "intentions-by-cluster",
        found.intentions_by_cluster(),
        "The model refitted within each cluster. Where play barely varies, or an intention is "
        "unused, staying is not identified.",
        {
            "cluster": "Cluster",
            "intention": "Intention",
            "share": "Share of decisions",
            "mean_own": "Mean contribution",
            "stay": "Stays",
            "identified": "Identified",
        },
    )
    found.models["intentions"] = model


def uncertainty(report: Page, found: Findings) -> None:
    """Resamples of matching groups."""
    if stability := found.stability:
        confidence = pd.Series(stability.confidence).groupby(found.clustering.labels_).mean()
        report.table(
            "cluster-stability",
            found.profiles[["cluster", "name"]].assign(
                overlap=stability.jaccard, confidence=confidence
            ),
            "Overlap is a cluster's mean Jaccard index with its counterpart when groups are "
            "resampled. Confidence is how often a member stays in it.",
            {
                "cluster": "Cluster",
                "name": "Name",
                "overlap": "Overlap",
                "confidence": "Confidence",
            },
        )
    intervals = found.intervals()
    report.save("intervals", intervals)
    report.table(
        "transition-intervals",
        intervals.query("quantity == 'transition'"),
        "Transitions with 95% bootstrap intervals. Those of policies and rewards are in the "
        "tables folder.",
        {
            "intention": "From intention",
            "to": "To",
            "estimate": "Probability",
            "low": "Lower end",
            "high": "Upper end",
        },
    )


def treatments(report: Page, found: Findings) -> None:
    """Tests between treatments and phases."""
    for name, test in found.comparisons.items():
        stem = "phases" if name == "phase" else "treatments"
        table = test.to_frame()
        headings = {c: c for c in table} | {"measure": "Measure", "p_holm": "p, adjusted"}
        report.table(
            stem,
            table,
            f"By {name}, with clusters and intentions fitted to all arms together. {test.design} "
            "The mean contribution is the primary outcome; the other measures are adjusted by "
            "Holm's method.",
            headings,
            {"p": 4, "p, adjusted": 4},
        )
        shares = test.means.filter(like="Share in cluster", axis=0).rename(
            lambda text: text.removeprefix("Share in ").capitalize()
        )
        shares = (
            shares.rename_axis(index="Cluster", columns="Treatment")
            .stack()
            .reset_index(name="Share of people")
        )
        report.figure(
            stem,
            plots.shares(shares, "Treatment", "Share of people", "Cluster"),
            f"Cluster shares by {name}.",
        )
    if found.panel.phase is not None:
        _moves(report, cluster_moves(found.panel, found.clustering.labels_))


def _moves(report: Page, moves: pd.DataFrame) -> None:
    for (phase, next_phase), rows in moves.groupby(["phase", "next_phase"], sort=False):
        matrix = rows.set_index(["cluster", "next_cluster"])["people"].unstack(fill_value=0)
        report.table(
            "moves",
            moves,
            shown=matrix.sort_index(axis=1).add_prefix("To ").reset_index(names="From cluster"),
            caption=f"People by their cluster in phase {phase} (rows) and in phase {next_phase}. Phases "
            "are in the order of their labels.",
        )


def learning(report: Page, found: Findings) -> None:
    """Horita et al.'s rules."""
    titles = {name: rule.title for name, rule in RULES.items()}
    table = compare_rules(found.subsample, found.learning)
    report.table(
        "learning",
        table.assign(rule=table["model"].map(titles)),
        "Our reconstructions of Horita et al.'s rules, on rounds 3 onwards. MSE is the mean "
        "squared error.",
        RULE_COLUMNS,
        RULE_DIGITS,
    )
    estimates = pd.concat(
        fit.to_frame().assign(rule=titles[name]) for name, fit in found.learning.items()
    )
    columns = {
        "rule": "Rule",
        "parameter": "Parameter",
        "estimate": "Estimate",
        "low": "From",
        "high": "To",
    }
    report.table(
        "learning-estimates", estimates, "Estimates, with payoffs in endowments.", columns, 3
    )
    report.bullets(
        [f"{titles[name]}: {flag}" for name, fit in found.learning.items() for flag in fit.flags]
    )
    for name, fit in found.learning.items():
        found.models[f"learning-{name}"] = fit
