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
from pggirl.charts import figures, plots
from pggirl.replication.claims.clustering import claims
from pggirl.replication.page import Page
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
# In the real analysis each $x_i$ is a pair: the own contribution and the others' mean. One path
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
# It then cuts the network where links are weak. The paper does not print {eq}`affinity`; we take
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
    f"{study.sample.title}. Cluster {largest['cluster']} holds {largest['size'] / len(study.panel):.0%} "
    "of the people.",
)
page.table(
    "profiles",
    profiles,
    "Profiles, in shares of the endowment. Back-and-forth is the mean change per round that a "
    "later change undoes: one clean switch scores 0.",
    {
        "cluster": "Cluster",
        "name": "Name",
        "size": "People",
        "mean_own": "Own mean",
        "mean_others": "Others' mean",
        "first_own": "First round",
        "last_own": "Last round",
        "back_and_forth": "Back-and-forth",
    },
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
# ## Verdicts

# %% tags=["remove-input"]
page.claims(claims(study))
