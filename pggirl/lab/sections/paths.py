"""Hausladen et al.'s clusters and intentions, as descriptions of paths."""

import numpy as np
import pandas as pd

from pggirl.beyond.treatments import cluster_moves
from pggirl.beyond.uncertainty import bootstrap_intentions
from pggirl.charts import figures, plots
from pggirl.charts.heatmaps import MAX_ROWS
from pggirl.core import DataError
from pggirl.core.inference import FEWEST_UNITS
from pggirl.lab.fits import Fits
from pggirl.lab.sections.play import ESTIMATED
from pggirl.lab.sections.shares import permuted_shares
from pggirl.lab.sections.types import agreement
from pggirl.report.page import Page
from pggirl.report.wording import only_if, with_interval

MOST_RECLUSTERINGS = 50
_PROFILE_COLUMNS = {
    "cluster": "Cluster",
    "name": "Name",
    "size": "People",
    "mean_own": "Own mean",
    "mean_others": "Others' mean",
    "first_own": "First round",
    "last_own": "Last round",
    "back_and_forth": "Back-and-forth",
}
_INTENTION_COLUMNS = {
    "intention": "Intention",
    "share": "Share of decisions",
    "mean_own": "Mean contribution",
    "initial": "At the start",
}


def clusters(page: Page, fits: Fits) -> None:
    """The partition, and its relation to the paper's types and the user's."""
    model, names = fits.clustering, list(fits.profiles["name"])
    fits.models["clustering"] = model
    what = "what people gave" + only_if(len(model.channels) > 1, " and saw")
    page.say(
        f"Clusters rest on {what}, with a distance that forgives differences in timing. "
        "Partners shape a path, so these are not kinds of person."
        + only_if(
            fits.found.request.is_published_file,
            " The others' column is shown as published, at three quarters of their mean.",
        )
    )
    caption = "Each row is a person, sorted by mean contribution"
    caption += only_if(
        fits.profiles["size"].max() > MAX_ROWS,
        f"; beyond {MAX_ROWS} in a cluster, neighbours are averaged",
    )
    chart = figures.clusters(fits.panel, model.labels_, names)
    page.figure("clusters", chart, f"{caption}.{fits.found.counting}")
    means = figures.by_cluster(fits.cluster_means(), names)
    caption = "Each cluster's mean in each round."
    caption += only_if(not fits.panel.complete.all(), ESTIMATED)
    caption += only_if(np.ptp(fits.panel.horizons), " Late rounds are of the longer games only.")
    page.figure("barycentres", means, caption)
    caption = "Profiles, in shares of the endowment. Back-and-forth is change that is later undone."
    page.table("clusters", fits.profiles, caption + fits.found.counting, _PROFILE_COLUMNS)
    if (everybodys := fits.found.request.their_types) is not None:
        theirs = pd.Series(everybodys[fits.rows].to_numpy(), name="type")
        ours = pd.Series(model.labels_ + 1)
        table = pd.crosstab(theirs.fillna("(missing)").astype(str), ours).add_prefix("cluster_")
        table = table.rename_axis(columns=None).reset_index()
        caption = f"Clusters against {everybodys.name}. {agreement(ours, theirs)}"
        caption += fits.found.counting
        page.table(
            "compare-with", table, caption, {c: c.replace("_", " ").capitalize() for c in table}
        )
    if model.n_clusters > 1:
        fits.found.methods.append(
            f"Following Hausladen et al., paths of {what} were compared by dynamic time warping and "
            f"divided into {model.n_clusters} spectral clusters{fits.scope}, here with a locally "
            "scaled affinity."
        )
    with page.folded():
        _cluster_diagnostics(page, fits)


def _cluster_diagnostics(page: Page, fits: Fits) -> None:
    if fits.indices is not None:
        page.table(
            "cluster-indices",
            fits.indices.drop(columns="sizes"),
            "How sharp each number of clusters would be: a silhouette of 1 is a clean separation. "
            "The number is a convention and not an estimate; -p n_clusters= sets another.",
            {"n_clusters": "Clusters", "silhouette": "Silhouette", "smallest": "Smallest cluster"},
        )
    nearest = fits.paper_types.groupby(["paper_type", "paper_type_name"], as_index=False)
    page.table(
        "paper-types",
        nearest["poor_match"].agg(people="size", poor="sum"),
        "The nearest of Hausladen et al.'s six clusters, as we reconstruct them. A poor match is "
        "further from it than 95% of their participants, or plays evenly in the volatile one. The "
        "names are of paths: followers of generous partners can look like unconditional cooperators."
        + fits.found.counting,
        {"paper_type_name": "Their cluster", "people": "People", "poor": "Poor matches"},
    )


def intentions(page: Page, fits: Fits) -> None:
    """The model for everybody, and its refits within clusters."""
    model = fits.models["intentions"] = fits.intentions
    page.say(
        "An intention is a way of responding to the others' last mean, which a person may keep or "
        "leave from round to round. Intention 1 chooses the highest bins on average, though another "
        "may give more to generous partners. Habit or a plain trend can look the same, so read "
        "them as a description."
    )
    chain = model.intention_frame()
    moves = chain.filter(like="to_").columns
    chain.loc[~fits.identified, moves] = float("nan")
    chain.loc[chain["unused"], "mean_own"] = float("nan")
    caption = f"From {model.n_decisions_:,} decisions."
    doubt = " A dash marks what is not identified. Such an intention may be mere noise."
    caption += only_if(chain.isna().any(axis=None), doubt)
    headings = _INTENTION_COLUMNS | {name: name.replace("to_", "Moves to ") for name in moves}
    unused = {"unused": "Unused"} if chain["unused"].any() else {}
    page.table("intentions", chain, caption, headings | unused)
    page.figure(
        "policies",
        model.plot(),
        "The probability of each contribution, given what the others last gave.",
    )
    page.save("policies", model.to_frame())
    chosen = only_if(fits.scores_by_k is not None, ", a number chosen by cross-validation,")
    fits.found.methods.append(
        f"Hausladen et al.'s model of {model.n_intentions} hidden intentions{chosen} was "
        f"fitted{fits.scope} on {fits.settings.n_bins} bins by expectation–maximisation, from "
        f"{model.n_init} starts."
    )
    with page.folded():
        _intention_diagnostics(page, fits)


def _intention_diagnostics(page: Page, fits: Fits) -> None:
    if fits.scores_by_k is not None:
        page.table(
            "intention-scores",
            fits.scores_by_k,
            "The fewest intentions within one standard error of the best are used.",
            {
                "n_intentions": "Intentions",
                "score": "Held-out score",
                "standard_error": "Standard error",
            },
            3,
        )
    if "clustering" in fits.models:
        page.figure(
            "intentions",
            figures.by_cluster(fits.cluster_means(), list(fits.profiles["name"])),
            "Mean play and mean probability of intention 1, by cluster.",
        )
        page.table(
            "intentions-by-cluster",
            fits.intentions_by_cluster(),
            "Intentions refitted within each cluster. A dash marks staying that is not identified.",
            {"cluster": "Cluster"} | _INTENTION_COLUMNS | {"stay": "Stays"},
        )


def by_treatment(page: Page, fits: Fits) -> None:
    """Permutation tests between treatments and phases."""
    design, labels = fits.found.design, fits.clustering.labels_
    cells = design.cell[fits.rows]
    if len(set(cells)) < 2:
        raise DataError("Games of this length have only one arm.")
    name = "phases" if set(fits.found.request.by.values()) <= {"phase"} else "treatments"
    shares = pd.crosstab(cells, labels + 1, normalize="index").add_prefix("Cluster ")
    shares = shares.rename(design.headings.__getitem__).rename_axis(index="Arm", columns="Cluster")
    shares = shares.stack().reset_index(name="Share of people")
    chart = plots.shares(shares, "Arm", "Share of people", "Cluster")
    page.figure(name, chart, "Shares of the clusters in each arm.")
    fits.tests = permuted_shares(
        page,
        fits.found,
        name,
        "Clusters and intentions, fitted to all arms together. Any missed rounds are estimated.",
        fits.rows,
        labels,
        [f"Cluster {number}" for number in fits.profiles["cluster"]],
        intentions=fits.intentions,
    )
    if fits.panel.phase is not None and len(moves := cluster_moves(fits.panel, labels)):
        matrix = moves.set_index(list(moves.columns[:-1]))["people"].unstack(fill_value=0)
        page.table(
            "moves",
            moves,
            "People by their cluster in one phase and in the next, in the order of the phases' labels.",
            shown=matrix.add_prefix("To ").reset_index(
                names=["Phase", "Next phase", "From cluster"]
            ),
        )


def uncertainty(page: Page, fits: Fits) -> None:
    """Resamples of matching groups."""
    s, panel, model = fits.settings, fits.panel, fits.clustering
    if panel.units.max() + 1 < FEWEST_UNITS:
        raise DataError(f"Resampling needs {FEWEST_UNITS} independent {fits.found.units}.")
    stability = model.stability(panel, min(s.n_bootstrap, MOST_RECLUSTERINGS))
    fits.people["confidence"] = stability.confidence
    confidence = pd.Series(stability.confidence).groupby(model.labels_).mean()
    table = fits.profiles[["cluster", "name"]].assign(
        overlap=stability.jaccard, confidence=confidence
    )
    page.table(
        "cluster-stability",
        table,
        "Overlap is a cluster's mean Jaccard index with its counterpart when groups are resampled. "
        "Confidence is how often a member stays in it.",
        {column: column.capitalize() for column in table},
    )
    intervals = bootstrap_intentions(fits.intentions, panel, s.n_bootstrap, s.seed)
    is_move = intervals["quantity"] == "transition"
    unknown = is_move & ~fits.identified[intervals["intention"] - 1]
    intervals.loc[unknown, ["estimate", "low", "high"]] = float("nan")
    page.save("intervals", intervals)
    fits.found.methods.append(
        f"Intervals for intentions, and the clusters' stability, come from resampled {fits.found.units}."
    )
    moves = intervals[is_move]
    page.table(
        "transition-intervals",
        moves,
        "Moves between intentions, with 95% intervals. Those of policies are in the tables folder.",
        {"intention": "From intention", "to": "To", "text": "Probability"},
        shown=moves.assign(text=with_interval(moves, "estimate", "low", "high")),
    )
