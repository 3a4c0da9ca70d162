"""Hausladen et al.'s clusters and intentions, as descriptions of paths."""

import pandas as pd

from pggirl.charts import figures, plots
from pggirl.charts.heatmaps import MAX_ROWS
from pggirl.core.errors import DataError
from pggirl.lab.findings import Findings
from pggirl.lab.sections.types import agreement
from pggirl.methods.inference import FEWEST_UNITS
from pggirl.methods.intentions.uncertainty import bootstrap_intentions
from pggirl.methods.treatments import CLUSTER_SHARE, cluster_moves
from pggirl.replication.page import Page
from pggirl.replication.wording import (
    PROFILE_COLUMNS,
    chain_columns,
    only_if,
    p_value,
    with_interval,
)

MOST_RECLUSTERINGS = 50


def clusters(page: Page, found: Findings) -> None:
    """The partition, and its relation to the paper's types and the user's."""
    model, names = found.clustering, list(found.profiles["name"])
    found.models["clustering"] = model
    what = "what they gave" + only_if(len(model.channels) > 1, " and what they saw")
    page.say(
        f"People are clustered on {what}, by a distance that forgives differences in timing. "
        "Partners shape a path, so these are not kinds of person."
        + only_if(
            found.request.is_published_file,
            " The others' column is shown as published, at three quarters of their mean.",
        )
    )
    caption = "Each row is a person, sorted by mean contribution"
    caption += only_if(
        found.profiles["size"].max() > MAX_ROWS,
        f"; beyond {MAX_ROWS} in a cluster, neighbours are averaged",
    )
    page.figure("clusters", figures.clusters(found.panel, model.labels_, names), f"{caption}.")
    means = figures.by_cluster(found.cluster_means().drop(columns="intention_1"), names)
    page.figure("barycentres", means, "Each cluster's mean in each round.")
    caption = "Profiles, in shares of the endowment. Back-and-forth is change that is later undone."
    page.table("clusters", found.profiles, caption, PROFILE_COLUMNS)
    if column := found.request.compare_with:
        theirs, ours = (
            pd.Series(found.panel.first(column), name="type"),
            pd.Series(model.labels_ + 1),
        )
        table = pd.crosstab(theirs.fillna("(missing)").astype(str), ours).add_prefix("cluster_")
        table = table.rename_axis(columns=None).reset_index()
        caption = f"Clusters against {found.request.title_of(column)}. {agreement(ours, theirs)}"
        page.table(
            "compare-with", table, caption, {c: c.replace("_", " ").capitalize() for c in table}
        )

    if found.indices is not None:
        found.diagnostics.table(
            "cluster-indices",
            found.indices.drop(columns="sizes"),
            "How sharp each number of clusters would be: a silhouette of 1 is a clean separation. "
            "The number is a convention and not an estimate; -p n_clusters= sets another.",
            {"n_clusters": "Clusters", "silhouette": "Silhouette", "smallest": "Smallest cluster"},
        )
    nearest = found.paper_types.groupby(["paper_type", "paper_type_name"], as_index=False)
    found.diagnostics.table(
        "paper-types",
        nearest["poor_match"].agg(people="size", poor="sum"),
        "The nearest of Hausladen et al.'s six clusters, as we reconstruct them. A poor match is "
        "further from it than 95% of their participants.",
        {"paper_type_name": "Their cluster", "people": "People", "poor": "Poor matches"},
    )


def intentions(page: Page, found: Findings) -> None:
    """The model for everybody, and its refits within clusters."""
    model = found.models["intentions"] = found.intentions
    page.say(
        "An intention is a way of responding to the others' last mean, which a person may keep or "
        "leave from round to round; intention 1 gives most. Habit or a plain trend can look the "
        "same, so read them as a description."
    )
    chain = model.intention_frame()
    moves = chain.filter(like="to_").columns
    chain.loc[chain["unused"] | (not model.identified_), moves] = float("nan")
    chain.loc[chain["unused"], "mean_own"] = float("nan")
    caption = f"From {model.n_decisions_:,} decisions."
    caption += only_if(chain.isna().any(axis=None), " A dash marks what is not identified.")
    page.table("intentions", chain, caption, chain_columns(chain))
    page.figure(
        "policies",
        model.plot(),
        "The probability of each contribution, given what the others last gave.",
    )
    page.save("policies", model.to_frame())

    folded = found.diagnostics
    if found.scores_by_k is not None:
        folded.table(
            "intention-scores",
            found.scores_by_k,
            "The fewest intentions within one standard error of the best are used.",
            {
                "n_intentions": "Intentions",
                "score": "Held-out score",
                "standard_error": "Standard error",
            },
            3,
        )
    if "clustering" in found.models:
        folded.figure(
            "intentions",
            figures.by_cluster(found.cluster_means(), list(found.profiles["name"])),
            "Mean play and mean probability of intention 1, by cluster.",
        )
        folded.table(
            "intentions-by-cluster",
            found.intentions_by_cluster(),
            "Intentions refitted within each cluster. A dash marks staying that is not identified.",
            {"cluster": "Cluster"} | chain_columns(chain) | {"stay": "Stays"},
        )


def by_treatment(page: Page, found: Findings) -> None:
    """Permutation tests between treatments and phases."""
    if not found.comparisons:
        raise DataError("These data allow no permutation test.")
    for name, test in found.comparisons.items():
        stem, title = "phases" if name == "phase" else "treatments", found.request.title_of(name)
        shares = test.means.filter(like=CLUSTER_SHARE, axis=0).rename(
            lambda text: text.replace(CLUSTER_SHARE, "Cluster")
        )
        shares = shares.reindex(columns=found.factors[name].categories).rename_axis(
            index="Cluster", columns="Treatment"
        )
        shares = shares.stack().reset_index(name="Share of people")
        chart = plots.shares(shares, "Treatment", "Share of people", "Cluster")
        page.figure(stem, chart, f"Shares of the clusters by {title}.")
        table = test.to_frame()
        page.table(
            stem,
            table,
            f"By {title}, with clusters and intentions fitted to all arms together. {test.design} "
            "The mean contribution is the primary outcome; Holm's method adjusts the others.",
            {c: c for c in table if len(test.units_per_arm) <= 6 or c not in test.units_per_arm}
            | {"measure": "Measure", "p_holm": "p, adjusted"},
            shown=table.assign(p=table["p"].map(p_value), p_holm=table["p_holm"].map(p_value)),
        )
    if found.panel.phase is not None and len(
        moves := cluster_moves(found.panel, found.clustering.labels_)
    ):
        matrix = moves.set_index(list(moves.columns[:-1]))["people"].unstack(fill_value=0)
        page.table(
            "moves",
            moves,
            "People by their cluster in one phase and in the next, in the order of the phases' labels.",
            shown=matrix.add_prefix("To ").reset_index(
                names=["Phase", "Next phase", "From cluster"]
            ),
        )


def uncertainty(page: Page, found: Findings) -> None:
    """Resamples of matching groups."""
    s, panel, model = found.settings, found.panel, found.clustering
    if panel.units.max() + 1 < FEWEST_UNITS:
        raise DataError(f"Resampling needs {FEWEST_UNITS} independent {found.units}.")
    stability = model.stability(panel, min(s.n_bootstrap, MOST_RECLUSTERINGS))
    found.people["confidence"] = stability.confidence
    confidence = pd.Series(stability.confidence).groupby(model.labels_).mean()
    table = found.profiles[["cluster", "name"]].assign(
        overlap=stability.jaccard, confidence=confidence
    )
    page.table(
        "cluster-stability",
        table,
        "Overlap is a cluster's mean Jaccard index with its counterpart when groups are resampled. "
        "Confidence is how often a member stays in it.",
        {column: column.capitalize() for column in table},
    )
    intervals = bootstrap_intentions(found.intentions, panel, s.n_bootstrap, s.seed)
    page.save("intervals", intervals)
    moves = intervals.query("quantity == 'transition'")
    page.table(
        "transition-intervals",
        moves,
        "Moves between intentions, with 95% intervals. Those of policies are in the tables folder.",
        {"intention": "From intention", "to": "To", "text": "Probability"},
        shown=moves.assign(text=with_interval(moves, "estimate", "low", "high")),
    )
