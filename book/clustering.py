# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Clusters of trajectories
#
# Do the six clusters of Hausladen et al. come out again, and how much do they owe to the method?
#
# Suppose two people both cooperate for a while and then give up, one early and one late. Compared
# round by round they look very different. Yet they did the same thing, only at different times.
# The paper's first idea is to compare people in a way that forgives such differences in timing,
# and then to let an algorithm sort them.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_clusters = 6  # how many clusters to form
n_init = 10  # random starts of each k-means
n_bootstrap = 199  # resamples behind the intervals that compare algorithms
n_repeats = 10  # other seeds with which the clustering is repeated
n_simulations = 19  # the most simulated panels on which the methods are compared
effort = "default"  # "full" runs every algorithm on all those seeds and panels
seed = 42  # the random seed

# %%
import warnings
from itertools import product
from unittest.mock import patch

import numba
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import pggirl
from pggirl.charts import figures, heatmaps, plots
from pggirl.clustering import switch_points
from pggirl.clustering.partitions import silhouette
from pggirl.clustering.profiles import cluster_profiles, shared_cluster_rates
from pggirl.core import describe
from pggirl.core.folds import resample_counts
from pggirl.core.parallel import spawn_seeds
from pggirl.data.simulator import TYPES
from pggirl.replication import pipeline
from pggirl.replication.chapter import Chapter
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Verdict, by_agreement, by_sign
from pggirl.report.wording import PROFILE_COLUMNS, listed

page = Chapter("clustering", globals())
sample, panel = page.sample, page.sample.panel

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
ann = np.array([1, 1, 0, 0, 0, 0, 0])
ben = np.array([1, 1, 1, 1, 1, 0, 0])
path, distance = pggirl.dtw_path(ann, ben)

# %% tags=["hide-input"]
page.figure(
    "warping-example",
    plots.alignment(ann, ben, path, ("Ann", "Ben")),
    "Ann is drawn above Ben, and each thread joins two matched rounds. The distance is "
    f"{distance:.2f} with warping, and {np.linalg.norm(ann - ben):.2f} round by round.",
    stamp="Made-up example",
)

# %% [markdown]
# In the real analysis each $x_i$ is a pair of *channels*: the own contribution and the others'
# mean. One path serves both. Two people are close only if they acted alike *and* saw alike.
#
# ## From distances to clusters
#
# Spectral clustering treats people as a network. The smaller the distance $D_{ij}$ between two
# people, the stronger their link:
#
# $$
# A_{ij} = \exp\left(-\frac{D_{ij}^2}{2 \operatorname{var} D}\right).
# $$ (affinity)
#
# The denominator sets the *bandwidth*: how fast links fade with distance. The method then cuts the
# network where links are weak. The paper does not print {eq}`affinity`; we take it, and the default
# seed, from the first author's tutorial. Clusters are numbered by their mean contribution.

# %%
clustering = pggirl.DTWClustering(n_clusters, random_state=seed).fit(panel)
labels = clustering.labels_
profiles = pipeline.profiles(sample, labels)

# %% tags=["hide-input"]
names, largest = list(profiles["name"]), profiles.loc[profiles["size"].idxmax()]
page.figure(
    "clusters",
    figures.clusters(panel, labels, names),
    f"Counterpart of Fig. 3, third row: the {len(names)} clusters of {sample.title}. Cluster "
    f"{largest['cluster']} holds {largest['size'] / len(panel):.0%} of the people. "
    f"{sample.scale_note}",
)
page.table(
    "profiles",
    profiles,
    "Profiles, in shares of the endowment. Back-and-forth is the mean change per round that a "
    "later change undoes: one clean switch scores 0. The names "
    + ("are the paper's" if tuple(names) == pipeline.PAPER_NAMES else "follow from these measures")
    + f". {sample.scale_note}",
    PROFILE_COLUMNS,
)

# %% [markdown]
# ## Are they the paper's six?
#
# The paper does not list who is in which cluster, but it describes each one. We turn each
# description into a test of a profile. *Low* and *high* are the outer quarters of the endowment,
# and `decline` is the mean of a game's first third less that of its last. The others' mean is put
# on its true scale first, or the teaching copy's column would flatter cluster 5.

# %%
descriptions = {
    "free-riders": "mean_own < 0.25 and first_own < 0.25 and last_own < 0.25",
    "volatile": "back_and_forth > 0.15 and back_and_forth == back_and_forth.max()",
    "threshold": "first_own > 0.75 and last_own < 0.25",
    "fluctuators": "first_own > 0.75 and decline > 0.25",
    "unconditional": "mean_own > 0.75 and last_own > 0.75 and mean_own - mean_others > 0.25",
    "consistent": "mean_own > 0.75 and last_own > 0.75 and mean_others == mean_others.max()",
}


def described(people, labels):
    """Which cluster (row) meets which description (column)."""
    table = cluster_profiles(people, labels)
    return np.column_stack([table.eval(test) for test in descriptions.values()])


# %% [markdown]
# The algorithm has a random start, so a description must be met with every seed.

# %%
seeds = spawn_seeds(seed, n_repeats)
reseeded = [clone(clustering).set_params(random_state=s).fit(panel).labels_ for s in seeds]
the_six = sample.has_the_named_six(n_clusters)

if the_six:
    met = np.array([described(sample.true_scale, each).diagonal() for each in [labels, *reseeded]])
    on_true_scale = cluster_profiles(sample.true_scale, labels).itertuples()
    for (name, test), c, outcomes in zip(descriptions.items(), on_true_scale, met.T, strict=True):
        page.judge(
            f"cluster-profile-{name}",
            by_agreement(outcomes),
            ours=f"{c.size} people give {c.first_own:.2f} at first and {c.last_own:.2f} at last, "
            f"with back-and-forth movement of {c.back_and_forth:.2f}; their others give "
            f"{c.mean_others:.2f} on the true scale; met with {outcomes.sum()} of {len(met)} seeds",
            rule=f"With every seed, its profile has {test}.",
        )
else:
    page.unchecked(
        [f"cluster-profile-{name}" for name in descriptions],
        "This is about the paper's six clusters of its own 10-round games.",
    )

# %% [markdown]
# The paper chose six clusters so that none would be too small, and the caption of its Fig. S.4
# speaks of 100 members. It does not say of which games, but they must have had at least 600 people.

# %%
sizes = listed(profiles["size"], "d")
if sample.has_the_papers_clusters(n_clusters) and len(panel) >= 600:
    page.judge(
        "cluster-size-100",
        by_agreement(np.bincount(each).min() >= 100 for each in [labels, *reseeded]),
        ours=sizes,
        rule="With every seed, the smallest cluster has at least 100 members.",
        note="The paper does not say which length of game it means.",
    )
else:
    page.unchecked(
        "cluster-size-100",
        f"This needs six clusters of at least 600 of the paper's people. Ours have {sizes}.",
    )

# %% [markdown]
# ## A typical path for each cluster
#
# Averaging Ann and Ben round by round gives a staircase that neither of them walked. A
# *barycentre* averages after warping, so a sudden switch stays sudden. It is found by DTW
# barycentre averaging (DBA), starting from the cluster's median participant.

# %%
barycentres = figures.barycentre_frame(clustering.barycentres_)

# %% tags=["hide-input"]
page.save("barycentres", barycentres)
page.figure(
    "barycentres",
    figures.by_cluster(barycentres, names),
    "Counterpart of Fig. 3, fourth row. Barycentres show the shape of a cluster's paths. The round "
    f"in which one turns comes from its starting participant, and means little. {sample.scale_note}",
)

# %% [markdown]
# As a check on our code, we recompute some distances and a barycentre with tslearn, the library of
# the first author's tutorial. It runs as plain Python here, which is quicker than compiling it.

# %%
with patch.object(numba.config, "DISABLE_JIT", True), warnings.catch_warnings(action="ignore"):
    from tslearn.barycenters import dtw_barycenter_averaging
    from tslearn.metrics import dtw_path

some = np.array([each for each in panel.series() if len(each) == panel.lengths.max()][:20])
their_distances = [[dtw_path(first, second)[1] for second in some] for first in some]
their_centre = dtw_barycenter_averaging(some, init_barycenter=some[0].copy())
gaps = {
    "distance": np.abs(pggirl.dtw_matrix(some) - their_distances).max(),
    "barycentre": np.abs(pggirl.dba(some, init=some[0]) - their_centre).max(),
}

# %% tags=["hide-input"]
page.save("tslearn", {"series": len(some), **gaps})
gap = max(gaps.values())
page.say(
    f"On {len(some)} people, the two libraries "
    + ("agree to nine decimals." if gap < 1e-9 else f"**differ by up to {gap:.1g}**.")
)

# %% [markdown]
# ## How firm are the clusters?
#
# We change one choice at a time. The *adjusted Rand index* (ARI) compares two partitions: it is 1
# if they are the same, and about 0 if they are unrelated. The teaching copy [mixes two
# designs](data.ipynb), so we also cluster it without the people who had only three options.

# %%
everyone, main_design = np.full(len(panel), True), sample.designs == 0
worst_seed = min(reseeded, key=lambda each: adjusted_rand_score(labels, each))
median_bandwidth = clone(clustering).set_params(bandwidth="median").fit(panel).labels_
variants = {
    f"another seed (the worst of {len(seeds)})": (everyone, worst_seed),
    "the median distance as bandwidth": (everyone, median_bandwidth),
    "each person to the nearest barycentre": (everyone, clustering.predict(panel)),
}
if sample.is_published_file:
    rescaled = clone(clustering).fit(sample.true_scale).labels_
    one_design = clone(clustering).fit(panel.take(main_design)).labels_
    variants["the others' column × 4/3"] = (everyone, rescaled)
    variants["the three-option design left out"] = (main_design, one_design)

sensitivity = pd.DataFrame(
    (change, adjusted_rand_score(labels[who], found), listed(np.bincount(found), "d"))
    for change, (who, found) in variants.items()
).set_axis(["change", "ari", "sizes"], axis=1)

# %% tags=["hide-input"]
page.table(
    "sensitivity",
    sensitivity,
    "Agreement with the clusters above when one choice is made differently.",
    {"change": "With", "ari": "ARI", "sizes": "Cluster sizes"},
)

# %% [markdown]
# Firm is not the same as sharp. The *silhouette* is 1 for cleanly separated clusters, and 0 if
# people are as close to the next cluster as to their own. Below 0.25 it is usually read as no
# substantial separation. Half of what is clustered is the others' behaviour, so we also ask how
# often group mates share a cluster.

# %%
sharpness, whole_groups = clustering.silhouette_ or 0.0, describe.in_complete_groups(panel)
measures = {
    "first_distance": clustering.distances_[0, 1],
    "mean_distance": clustering.distances_.mean(),
    "distance_variance": clustering.distances_.var(),
    "silhouette": sharpness,
    "nearest_barycentre": np.mean(clustering.predict(panel) == labels),
}
for suffix, who in {"": whole_groups, "_in_one_design": whole_groups & main_design}.items():
    if who.any() and (rates := shared_cluster_rates(panel.take(who), labels[who])):
        measures[f"group_mates_together{suffix}"], measures[f"strangers_together{suffix}"] = rates

# %% tags=["hide-input"]
page.save("measures", measures)
mates, strangers = (
    measures.get(f"{who}_together_in_one_design") for who in ("group_mates", "strangers")
)
page.say(
    f"The silhouette is {sharpness:.3f}, and {measures['nearest_barycentre']:.0%} of people are "
    "nearest to their own cluster's barycentre.",
    ""
    if mates is None
    else f"{'Leaving out the three-option design, two' if sample.is_published_file else 'Two'} "
    f"members of a complete group share a cluster {mates:.0%} of the time, and two people from "
    f"different groups {strangers:.0%}.",
)

# %% [markdown]
# Would any data meet the six descriptions? As a placebo, we deal out each round's observations
# anew among the people of one design. That keeps the decline and the spread in every round, and
# destroys everybody's path. A description counts if it has a cluster of its own, of any number.


# %%
def n_described(people, labels):
    meets = described(people, labels)
    return int(meets[linear_sum_assignment(meets, maximize=True)].sum())


def placebo(random_state):
    rows = pd.Series(range(panel.n_observations))
    rows = rows.groupby([panel.rounds, sample.designs[panel.owner]])
    rows = rows.transform(np.random.default_rng(random_state).permutation)
    as_given, true_scale = (
        each.assign(own=each.own[rows], others=each.others[rows])
        for each in (panel, sample.true_scale)
    )
    return n_described(true_scale, clone(clustering).fit(as_given).labels_)


by_seed, by_bandwidth = sensitivity["ari"][:2]
edges = "blend into each other" if sharpness < 0.25 else "stand apart"
moves = "changes a good deal" if by_bandwidth < 0.8 else "changes little"
if the_six:
    found = [n_described(sample.true_scale, each) for each in [labels, *reseeded]]
    by_chance = [placebo(each) for each in seeds]
    text = f"""Hausladen et al. sort players into six patterns, from free riding to steady
        cooperation. With the first author's {"teaching file and " * sample.is_published_file}
        settings, {"all" if min(found) == 6 else f"{found.count(6)} of"} {len(found)} random
        starts give clusters that fit our reading of the six descriptions."""
    check = (
        f"In {len(seeds)} placebos with shuffled paths, at most {max(by_chance)} of six are met."
    )
    if sample.is_published_file:
        found.append(n_described(sample.true_scale.take(main_design), one_design))
        check += f""" Without the three-option design {found[-1]} are, and the clusters agree with
            the pooled ones at an ARI of {sensitivity["ari"].iloc[-1]:.2f}."""
    again = min(found) == 6 and max(by_chance) < 6
    headline = (
        f"Six published patterns of play {'come' if again else 'do not reliably come'} out again."
    )
else:
    steady = by_seed >= 0.8
    headline = f"The {len(names)} patterns of play {'recur in every run' if steady else 'depend on chance'}."
    text = f"""Sorted by the method of Hausladen et al., these players fall into
        {"much the same" if steady else "different"} patterns from one run to the next."""
    check = "These are not the paper's six clusters, so we ask only for an ARI of 0.8 across seeds."

page.finding(
    "clusters",
    headline,
    f"{text} The patterns {edges}, and who belongs to which {moves} with other settings.",
    check=f"""{check} The worst of {len(seeds)} other seeds gives an ARI of {by_seed:.2f}, and
        another bandwidth {by_bandwidth:.2f}. The silhouette is {sharpness:.2f}.""",
    front=True,
    see=["clusters", "profiles", "sensitivity"],
)

# %% [markdown]
# These are clusters of *trajectories*. Whether they are kinds of *people* is the question of
# [a later chapter](types.ipynb).
#
# ## When do people switch?
#
# If people gave up at a few typical moments, going round by round would do. So the paper finds each
# person's largest one-round change. That change is often tied, and some people never change. We
# count ties in two ways: the earliest round takes them, or they are shared and people who never
# change are left out.

# %%
points = pd.concat(
    pggirl.switching_points(each.panel).assign(horizon=rounds, heading=each.heading)
    for rounds, each in page.dataset.horizons.items()
)
shares = points[points["horizon"] == page.horizon].pivot(
    index="round", columns="ties", values="share"
)

# %% tags=["hide-input"]
page.save("switching-points", points.drop(columns="heading"))
rules = {"first": "A tie goes to the earliest round", "shared": "Ties are shared"}
drawn = points.assign(Rule=points["ties"].map(rules), Round=points["round"], Share=points["share"])
page.figure(
    "fig-2b",
    plots.lines(drawn, "Round", "Share", "Rule", facet="heading", columns=5, points=True),
    f"Counterpart of Fig. 2B: the round of each person's largest change. In {sample.title}, the "
    f"second round gets {shares['first'][2]:.0%} of people by one rule and "
    f"{shares['shared'][2]:.0%} by the other.",
)

# %%
if page.horizon >= 4:
    ends = pd.DataFrame([shares.iloc[0], shares.iloc[1:-1].mean(), shares.iloc[-1]])
    page.judge(
        "switching-u-shape",
        by_agreement(ends.iloc[[0, 2]].min() > ends.iloc[1]),
        ours=f"first, middle and last rounds have {listed(ends['first'], '.0%')} if a tie goes to "
        f"the earliest round, and {listed(ends['shared'], '.0%')} if it is shared",
        rule="Under both rules for ties, the first and the last round each have more than the mean "
        "of the rounds between.",
        note="The paper does not say how it breaks ties. The figure shows the other horizons.",
    )
    page.judge(
        "switching-every-round",
        by_agreement(shares.min() >= 0.25 / len(shares)),
        ours=f"at least {shares.min(axis=None):.0%} in each round",
        rule="Under both rules for ties, every round has at least a quarter of an even share.",
    )
else:
    page.unchecked(["switching-u-shape", "switching-every-round"], "The games are too short.")

# %% [markdown]
# From here on we compare paths round by round, so we keep the people who missed no round.

# %%
page.stop_unless(panel.complete.sum() > n_clusters, "Too few people were seen in every round.")
complete = panel.take(panel.complete)
when = switch_points.switching_weights(complete, "first").argmax(axis=1) + 2

# %% tags=["hide-input"]
by_round = {
    f"Round {r}\nn = {(when == r).sum()}": complete.take(when == r) for r in np.unique(when)
}
page.figure(
    "fig-s2",
    heatmaps.trajectories(by_round, ["own"], height=80),
    f"Counterpart of Fig. S.2: {len(complete):,} people by the round of their largest change, ties "
    "to the earliest. Those who never change land in the first panel.",
)

# %% [markdown]
# ## Other distances and algorithms
#
# The paper compares DTW with the Euclidean distance, which goes round by round, and tries four
# algorithms. *k-means* assigns people to the nearest mean path, and *DBA k-means* to the nearest
# barycentre. *Ward's method* merges the closest clusters step by step; with DTW it is a heuristic.
# We add *average linkage*, another rule for merging. The paper makes this comparison on the own
# contribution alone, so we judge it there, with several seeds. We also run it once on both channels.

# %%
channels = {"own": ["own"], "both": ["own", "others"]}
warped, plain = ("dtw", "spectral"), ("euclidean", "spectral")
four = ["kmeans", "dba-kmeans", "ward", "spectral"]
methods = [
    *product(["dtw"], ["spectral", "ward", "average", "kmeans", "dba-kmeans"]),
    *product(["euclidean"], ["spectral", "ward", "kmeans"]),
]
runs = [seed, *(seeds if effort == "full" else seeds[:2])]


def fit(people, k, random_state, seen, metric, algorithm):
    settings = {"metric": metric, "channels": channels[seen], "n_init": n_init}
    model = pggirl.DTWClustering(k, algorithm, random_state=random_state, **settings)
    return model.fit(people, warn=False)


try:
    fits = {
        (run, seen, *method): fit(complete, n_clusters, run, seen, *method)
        for (run, seen), method in product([*product(runs, ["own"]), (seed, "both")], methods)
    }
except pggirl.DataError as error:
    page.stop_unless(False, str(error))

# %% [markdown]
# The paper compares the results by eye. We add numbers. A *threshold switcher* is someone whose
# path is one step down, by at least half the endowment. For each partition we ask how well its best
# cluster overlaps with those people, and how much their round of switching varies within clusters.

# %%
steps = switch_points.best_steps(complete)
is_switcher = switch_points.is_deep_step(steps)
switch_round = steps["round"][is_switcher]


def overlap(found, weight=1.0):
    """The best cluster's share of switchers among all who are its members or switchers."""
    caught, rest = (np.bincount(found, weight * who) for who in (is_switcher, ~is_switcher))
    return (caught / np.maximum(rest + caught.sum(), 1)).max()


def measure(run, seen, metric, algorithm):
    model, reference = fits[run, seen, metric, algorithm], fits[run, seen, "dtw", "spectral"]
    found, euclidean = model.labels_, fits[run, seen, "euclidean", "ward"]
    deviation = switch_round - switch_round.groupby(found[is_switcher]).transform("mean")
    return {
        "smallest": np.bincount(found).min(),
        "silhouette_dtw": silhouette(fits[run, seen, "dtw", "ward"].distances_, found),
        "silhouette_euclidean": silhouette(euclidean.distances_, found),
        "switchers_caught": overlap(found),
        "switch_spread": np.sqrt((deviation**2).mean()),
        "ari": adjusted_rand_score(reference.labels_, found),
        "converged": model.converged_,
    }


cases = pd.MultiIndex.from_tuples(fits, names=["run", "channels", "metric", "algorithm"])
measured = pd.DataFrame([measure(*case) for case in cases], cases)
own_only = measured.xs("own", level="channels")


def agreement(run, seen, first, second):
    """The ARI of each of the first methods with each of the second."""
    rows = [
        (*a, *b, adjusted_rand_score(fits[run, seen, *a].labels_, fits[run, seen, *b].labels_))
        for a, b in product(first, second)
    ]
    columns = ["metric", "algorithm", "other_metric", "other_algorithm", "ari"]
    return pd.DataFrame(rows, columns=columns)


# %% [markdown]
# ### Does the distance matter?
#
# In these figures, a cluster of people who switch at different times looks like a pyramid, and one
# of people who switch together like two blocks. Each partition has a letter of its own.

# %% tags=["hide-input"]
words = {"dtw": "DTW", "euclidean": "Euclidean", "spectral": "spectral", "ward": "Ward"}
words |= {"average": "average linkage", "kmeans": "k-means", "dba-kmeans": "DBA k-means"}
title = {method: ", ".join(words[word] for word in method) for method in methods}
letters = dict(zip(title.values(), "ABCDEFGH", strict=True))
on_own = own_only.xs(seed)


def draw(chosen, keep=None):
    rows = {title[method]: fits[seed, "own", *method].labels_ for method in chosen}
    return figures.partitions(complete, rows, prefixes=letters, keep=keep)


page.save("agreement", agreement(seed, "both", methods, methods))
page.figure(
    "fig-2a",
    draw([warped, plain], lambda found: steps["depth"].groupby(found).mean().nlargest(3).index),
    "Counterpart of Fig. 2A: the clusters of own contributions that fall most, under each distance.",
)
shown = [warped, ("euclidean", "ward"), ("euclidean", "kmeans")]
page.figure(
    "fig-s1",
    draw(shown),
    "Counterpart of Fig. S.1: all clusters of own contributions. The Euclidean partitions agree "
    f"with the first at an ARI of {listed(on_own['ari'][shown[1:]])}.",
)

# %% [markdown]
# The paper finds the two distances strikingly different, and the algorithms alike. So we use the
# one difference as the yardstick of the other.

# %%
with_dtw, without = list(product(["dtw"], four)), [m for m in methods if m[0] == "euclidean"]
across, within = pd.Series(0.0, runs), pd.Series(0.0, runs)
for run in runs:
    across[run] = agreement(run, "own", with_dtw, without)["ari"].mean()
    among = agreement(run, "own", with_dtw, with_dtw)
    within[run] = among.query("algorithm != other_algorithm")["ari"].mean()

always = f"It must be so with each of {len(runs)} seeds."
page.judge(
    "distance-matters",
    by_agreement(across < within),
    ours=f"a mean ARI across distances of {across.mean():.2f}, and of {within.mean():.2f} among "
    "the four algorithms under DTW",
    rule=f"DTW partitions agree less with Euclidean ones than with each other. {always}",
    see=["fig-2a", "fig-s1"],
)

spread = own_only["switch_spread"].xs("spectral", level="algorithm").unstack("metric")
if switch_round.nunique() > 1:
    page.judge(
        "distance-switch-timing",
        by_agreement(spread["dtw"] > spread["euclidean"]),
        ours=f"a standard deviation of {spread['dtw'].mean():.1f} rounds under DTW, against "
        f"{spread['euclidean'].mean():.1f}",
        rule=f"Within spectral clusters, the round of a switch varies more under DTW. {always}",
        see=["fig-2a"],
    )
else:
    page.unchecked("distance-switch-timing", "This needs people who switch in different rounds.")

# %% [markdown]
# ### Which method finds true types?
#
# Only **simulated** players have types that we know. We cluster panels of 200 of them, and compare
# the result with the truth. At default effort we take three panels for all methods, and five
# for those that the verdict compares.

# %%
rows = []
n_panels = n_simulations if effort == "full" else min(n_simulations, 5)
for number, each in enumerate(spawn_seeds(seed, n_panels)):
    players = pggirl.simulate(200, page.horizon, seed=each)
    tried = methods if effort == "full" or number < 3 else [warped, plain, ("dtw", "ward")]
    for seen, method in product(channels, tried):
        found = fit(players, len(TYPES), seed, seen, *method).labels_
        rows.append((each, seen, *method, adjusted_rand_score(players.first("true_type"), found)))
recovery = pd.DataFrame(rows, columns=[*cases.names, "ari"])

# %% tags=["hide-input"]
recovered = recovery.groupby(cases.names[1:])["ari"].agg(recovery="mean", error="sem")
comparison = measured.xs(seed).join(recovered).reset_index()
comparison["method"] = [
    title[row.metric, row.algorithm] + ("" if row.converged else " (did not settle)")
    for row in comparison.itertuples()
]
page.table(
    "comparison",
    comparison,
    "Every method, with the first seed. A silhouette favours the distance that it is computed with, "
    "so we give both. Switchers is the best overlap of a cluster with the threshold switchers. The "
    f"last column is the ARI with the {len(TYPES)} true types of simulated players, with a Monte "
    f"Carlo error of at most {comparison['error'].max():.2f}.",
    {
        "channels": "Channels",
        "method": "Method",
        "smallest": "Smallest cluster",
        "ari": "ARI with DTW-spectral",
        "silhouette_dtw": "Silhouette, DTW",
        "silhouette_euclidean": "Silhouette, Euclidean",
        "switchers_caught": "Switchers",
        "recovery": "True types (simulated)",
    },
)

# %%
by_panel = recovery.pivot(index="run", columns=cases.names[1:], values="ari")


def lead(seen, rival):
    ahead = by_panel[seen, *warped] - by_panel[seen, *rival]
    return describe.clustered_mean(ahead.to_numpy(), by_panel.index)


alone, paired = lead("own", plain), lead("both", plain)
over_ward = lead("both", ("dtw", "ward"))
page.judge(
    "distance-dtw-better",
    by_agreement([by_sign(alone), by_sign(paired)]),
    ours=f"over {len(by_panel)} panels, a lead of {alone:.2f} on own contributions, and of "
    f"{paired:.2f} on both channels",
    rule="With spectral clustering, its lead in ARI with the true types has a 95% interval above 0, "
    "on own contributions and on both channels.",
    note="Our simulated switchers switch at random times, which is the case that DTW is made for. "
    f"On both channels, the paper's method recovers {'less' if over_ward.value < 0 else 'no less'} "
    f"than DTW with Ward's method, a difference of {over_ward:.2f}.",
    on=Origin.SIMULATED,
)

# %% [markdown]
# ### Does the algorithm matter?

# %% tags=["hide-input"]
page.figure(
    "fig-s3",
    draw(with_dtw),
    "Counterpart of Fig. S.3: four algorithms on own contributions. The first three agree with "
    f"spectral clustering at an ARI of {listed(on_own['ari']['dtw'][four[:3]])}.",
)

# %%
page.unchecked(
    "algorithms-agree",
    "The paper judges how the clusters look, and gives no measure. Clusters can look alike and "
    f"have different members: the mean ARI is {within.mean():.2f}.",
)

# %% [markdown]
# The paper prefers spectral clustering on two counts. A small lead may be the luck of the sample, so
# we resample whole groups, keep each person's cluster, and take a 95% interval of its lead over the
# best other algorithm.

# %%
weights = [resample_counts(complete.units, each) for each in spawn_seeds(seed, n_bootstrap)]


def separation(model):
    of_each = silhouette_samples(model.distances_, model.labels_, metric="precomputed")
    return [np.average(of_each, weights=weight) for weight in weights]


def pyramid(model):
    return [overlap(model.labels_, weight) for weight in weights]


for claim, score, what in [
    ("spectral-separation", separation, "the DTW silhouette"),
    ("spectral-pyramid", pyramid, "one cluster's overlap with the threshold switchers"),
]:
    leads = []
    for run in runs:
        scores = pd.DataFrame({name: score(fits[run, "own", "dtw", name]) for name in four})
        ahead = scores.pop("spectral") - scores.max(axis=1)
        leads.append(describe.Estimate(*ahead.quantile([0.5, 0.025, 0.975])))
    page.judge(
        claim,
        by_agreement(map(by_sign, leads)) if complete.units.max() > 0 else Verdict.INCONCLUSIVE,
        ours="leads of " + ", ".join(f"{each:.2f}" for each in leads) + ", seed by seed",
        rule=f"The interval of its lead in {what} is above 0. {always}",
        note="The measure is ours, and an eye may weigh other things.",
        see=["fig-s3", "comparison"],
    )

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
on_both = measured.xs("both", level="channels").xs(seed)["ari"]
others = on_both["dtw"][four[:3]]
page.answer(
    f"""
    {headline} They {edges}, with a silhouette of {sharpness:.2f}. Who is in which cluster also
    depends on the method. Where 1 is full agreement with these clusters, another seed gives at least
    {by_seed:.2f}, another bandwidth {by_bandwidth:.2f}, the paper's other algorithms
    {others.min():.2f} to {others.max():.2f}, and the Euclidean distance {on_both[plain]:.2f}.
    """
)
