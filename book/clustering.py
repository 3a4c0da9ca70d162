# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Clusters of trajectories
#
# Suppose two people both cooperate for a while and then give up, one early and one late. Compared
# round by round they look very different. Yet they did the same thing, only at different times.
#
# The paper's first idea is to compare people in a way that forgives such differences in timing,
# and then to let an algorithm sort them into types.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
parameters = {}  # such as {"n_clusters": 4}

# %% tags=["remove-cell"]
import pandas as pd

from pggirl.charts import figures, heatmaps, plots
from pggirl.data.simulator import TYPES
from pggirl.methods.switching import switching_points, switching_weights
from pggirl.replication.claims.clustering import claims
from pggirl.replication.claims.comparison import claims as comparison_claims
from pggirl.replication.ledger import listed
from pggirl.replication.markup import PROFILE_COLUMNS
from pggirl.replication.page import Page
from pggirl.replication.study.comparison import METHODS, PAPERS_ALGORITHMS, method_name
from pggirl.replication.study.oracle import gaps_to_tslearn
from pggirl.replication.study.whole import Study

study = Study(data, **parameters)
page = Page("clustering", study.dataset)

# %% [markdown]
# ## Dynamic time warping, by hand
#
# Dynamic time warping (DTW) matches each round of one series with one or more rounds of the other,
# keeping their order. Let $C(i, j)$ be the cheapest way to match the first $i$ rounds of $x$ with
# the first $j$ rounds of $y$. Then
#
# $$
# C(i, j) = \lVert x_i - y_j \rVert^2 + \min\{C(i-1, j-1),\; C(i-1, j),\; C(i, j-1)\},
# $$ (dtw)
#
# and the distance is the square root of the last cell.
#
# Ann gives everything for two rounds, and Ben for five. Round by round, they differ by 1 in three
# rounds, which makes a distance of $\sqrt 3$. DTW matches Ann's generous rounds with Ben's, and
# her selfish rounds with his, at no cost at all.

# %%
import numpy as np

import pggirl

ann = np.array([1, 1, 0, 0, 0, 0, 0])
ben = np.array([1, 1, 1, 1, 1, 0, 0])
path, distance = pggirl.dtw_path(ann, ben)
print(f"Round by round: {np.linalg.norm(ann - ben):.2f}")
print(f"With warping:   {distance:.2f}")

# %% tags=["remove-input"]
page.figure(
    "warping-example",
    plots.alignment(ann, ben, path, ("Ann", "Ben")),
    "Each thread joins two rounds with the same contribution, so the distance is 0.",
    stamp="Made-up example",
)

# %% [markdown]
# In the real analysis each $x_i$ is a pair of *channels*:
# the own contribution and the others' mean. One path
# serves both. Two people are close only if they acted alike *and* saw alike.
#
# ## From distances to clusters
#
# Spectral clustering treats people as a network whose links are stronger the closer they are:
#
# $$
# A_{ij} = \exp\left(-\frac{D_{ij}^2}{2 \operatorname{var} D}\right).
# $$ (affinity)
#
# The denominator sets the *bandwidth*: how fast links fade with distance. The method then cuts the
# network where links are weak. The paper does not print {eq}`affinity`; we take
# it, and the default seed, from the first author's tutorial.

# %%
clustering = pggirl.DTWClustering(
    n_clusters=study.parameters.n_clusters, random_state=study.parameters.seed
).fit(study.panel)
np.bincount(clustering.labels_)

# %% tags=["remove-input"]
clusters = study.clusters
profiles, measures = clusters.profiles(), clusters.measures()
largest = profiles.loc[profiles["size"].idxmax()]
page.say(
    "Clusters are numbered by their mean contribution. "
    + (
        "These are the six that the paper describes, so we use its names."
        if clusters.have_the_papers_names
        else "The paper's names belong to its own partition, so we describe these by measurement."
    )
)
page.figure(
    "clusters",
    figures.clusters(study.panel, clusters.labels, clusters.names),
    f"Counterpart of Fig. 3, third row: the {clusters.n_clusters} clusters of "
    f"{study.sample.title}. Cluster {largest['cluster']} holds "
    f"{largest['size'] / len(study.panel):.0%} of the people.",
)
page.table(
    "profiles",
    profiles,
    "Profiles, in shares of the endowment. Back-and-forth is the mean change per round that a "
    "later change undoes: one clean switch scores 0.",
    PROFILE_COLUMNS,
)
page.save("measures", measures)

# %% [markdown]
# ## A typical path for each cluster
#
# Averaging Ann and Ben round by round gives a staircase that neither of them walked. A
# *barycentre* averages after warping, so a sudden switch stays sudden. It is found by DTW
# barycentre averaging, starting from the cluster's median participant.

# %% tags=["remove-input"]
barycentres = figures.barycentre_frame(clusters.fitted().barycentres_)
page.save("barycentres", barycentres)
page.figure(
    "barycentres",
    figures.by_cluster(barycentres, clusters.names),
    "Counterpart of Fig. 3, fourth row. Barycentres show the shape of a cluster's paths. The round "
    "in which one turns is inherited from its starting participant, and means little.",
)

# %% [markdown]
# ## How sharp are these types?

# %% tags=["remove-input"]
silhouette = measures["silhouette"]
page.say(
    f"""
    The silhouette is {silhouette:.3f}, on a scale where 1 means cleanly separated clusters and 0
    means that people are as close to the next cluster as to their own.
    {"These are regions of a continuum more than distinct kinds." if silhouette < 0.25 else ""}
    Assigning everyone to the nearest barycentre puts {measures["nearest_barycentre"]:.0%} in their
    own cluster.
    """
)
if "group_mates_together" in measures:
    mates, strangers = measures["group_mates_together"], measures["strangers_together"]
    page.say(
        f"""
        Half of what is clustered is the others' behaviour. Two members of a complete group share a
        cluster {mates:.0%} of the time, and two people from different groups {strangers:.0%}.
        {"So a cluster is partly a group's outcome." if mates > strangers else ""}
        We speak of *trajectory clusters*, not of types of person.
        """
    )
page.table(
    "sensitivity",
    clusters.sensitivity(),
    "What other choices would do. The adjusted Rand index (ARI) is 1 for the same partition and "
    "about 0 for an unrelated one.",
    {"change": "With", "ari": "ARI", "sizes": "Cluster sizes"},
)

# %% tags=["remove-input"]
gaps = gaps_to_tslearn(study.panel)
page.save("tslearn", gaps)
page.say(
    f"""
    As a check on our code, we recompute {gaps["series"]} people's distances and their barycentre
    with tslearn, the library of the first author's tutorial. The largest differences are
    {gaps["distance"]:.1g} and {gaps["barycentre"]:.1g}.
    """
)

# %% [markdown]
# ## Does the distance matter?
#
# The paper compares DTW with the Euclidean distance, which goes round by round. It starts, as we
# do here, with the own contribution alone. A cluster of people who switch at different times looks
# like a pyramid, and one of people who switch together like two blocks.

# %% tags=["remove-input"]
comparison = study.comparison
aligned = comparison.aligned
if aligned.n_observations < study.panel.n_observations:
    page.say(f"From here on we use the first {aligned.lengths[0]} rounds, which everyone played.")
by_method = {method: comparison.labels("own", *method)[0] for method in METHODS}
warped, plain = ("dtw", "spectral"), ("euclidean", "spectral")
table = comparison.table()
own = table.query("channels == 'own'").set_index(["metric", "algorithm"])
page.figure(
    "fig-2a",
    figures.partitions(
        aligned,
        {method_name(*method): by_method[method] for method in (warped, plain)},
        keep=lambda labels: comparison.falling_clusters(labels, 3),
    ),
    "Counterpart of Fig. 2A: the clusters whose contributions fall most. Within a cluster, the "
    f"round of a clean switch has a standard deviation of {own['switch_spread'][warped]:.1f} under "
    f"DTW, and {own['switch_spread'][plain]:.1f} under the Euclidean distance.",
)
shown = [("dtw", "spectral"), ("euclidean", "ward"), ("euclidean", "kmeans")]
page.figure(
    "fig-s1",
    figures.partitions(aligned, {method_name(*method): by_method[method] for method in shown}),
    "Counterpart of Fig. S.1: all clusters. The Euclidean partitions agree with the first at an "
    f"ARI of {listed(own['ari'][shown[1:]])}.",
)

# %% [markdown]
# ## When do people switch?
#
# If people gave up at a few typical moments, going round by round would do. So the paper finds each
# person's largest one-round change. That change is often tied, and some people never change. We
# count ties in two ways: the earliest round takes them, or they are shared and people who never
# change are left out.

# %% tags=["remove-input"]
points = pd.concat(
    switching_points(sample.panel).assign(horizon=horizon, heading=sample.heading)
    for horizon, sample in study.dataset.horizons.items()
)
page.save("switching-points", points.drop(columns="heading"))
rules = {"first": "A tie goes to the earliest round", "shared": "Ties are shared"}
points = points.assign(Rule=points["ties"].map(rules), Round=points["round"], Share=points["share"])
second = points.query("horizon == @study.horizon and round == 2")["share"]
page.figure(
    "fig-2b",
    plots.lines(points, "Round", "Share", "Rule", facet="heading", columns=4, points=True),
    f"Counterpart of Fig. 2B: the round of each person's largest change. In {study.sample.title}, "
    f"the second round gets {second.iloc[0]:.0%} of people by one rule and {second.iloc[1]:.0%} by "
    "the other.",
)
when = switching_weights(aligned, "first").argmax(axis=1) + 2
page.figure(
    "fig-s2",
    heatmaps.trajectories(
        {f"Round {r}\nn = {(when == r).sum()}": aligned.take(when == r) for r in np.unique(when)},
        ["own"],
        height=80,
    ),
    "Counterpart of Fig. S.2: people by the round of their largest change, ties to the earliest. "
    "Those who never change land in the first panel.",
)

# %% [markdown]
# ## Does the algorithm matter?
#
# Under DTW the paper tries four algorithms. *k-means* assigns people to the nearest mean path, and
# *DBA k-means* to the nearest barycentre. *Ward's method* merges the closest clusters step by step;
# with DTW it is a heuristic. The paper compares the results by eye. We add numbers.

# %% tags=["remove-input"]
page.figure(
    "fig-s3",
    figures.partitions(
        aligned, {method_name("dtw", a): by_method["dtw", a] for a in PAPERS_ALGORITHMS}
    ),
    "Counterpart of Fig. S.3: four algorithms on own contributions. The first three agree with "
    f"spectral clustering at an ARI of {listed(own['ari']['dtw'][list(PAPERS_ALGORITHMS[:3])])}.",
)
recovery = comparison.recovery().groupby(["channels", "metric", "algorithm"])["ari"]
table = table.join(
    recovery.agg(recovery="mean", error="sem"), on=["channels", "metric", "algorithm"]
)
page.save("comparison", table)
page.save("agreement", comparison.agreement("both"))
table["method"] = [
    method_name(row.metric, row.algorithm) + ("" if row.converged else " (did not settle)")
    for row in table.itertuples()
]
page.say(
    f"""
    A silhouette favours the distance that it is computed with, so the tables give both. *Switchers*
    is the best overlap of any cluster with the people whose path is one deep step down. The last
    column is from **simulated** players: the ARI with their {len(TYPES)} true types, over
    {recovery.size().iloc[0]} panels, with a Monte Carlo error of at most {table["error"].max():.2f}.
    """
)
for channels, caption in [("own", "On the own contribution alone."), ("both", "On both channels.")]:
    page.table(
        None,
        table[table["channels"] == channels],
        caption,
        {
            "method": "Method",
            "smallest": "Smallest cluster",
            "ari": "ARI with DTW-spectral",
            "silhouette_dtw": "Silhouette, DTW",
            "silhouette_euclidean": "Silhouette, Euclidean",
            "switchers_caught": "Switchers",
            "recovery": "True types",
        },
    )

# %% [markdown]
# ## Verdicts

# %% tags=["remove-input"]
page.claims(claims(study) + comparison_claims(study))
