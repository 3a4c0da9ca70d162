# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Six patterns of play
#
# Suppose that two people cooperate for a while and then give up, one early and one late. Compared
# round by round they look very different, yet they did the same thing. Hausladen et al. argue that
# people should be compared in a way that forgives such differences in timing. They add that the
# algorithm which then sorts them matters little, though spectral clustering does best. It gives them
# six clusters, which they name and interpret.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_clusters = 6  # how many clusters to form
n_init = 10  # random starts of each k-means in the comparison of methods
n_repeats = 10  # seeds with which the clustering is repeated
n_simulations = 19  # resampled or simulated panels per comparison
effort = "default"  # "full" compares the methods over all those seeds and panels
seed = 42  # the random seed

# %%
import warnings
from itertools import combinations, product
from unittest.mock import patch

import altair as alt
import numba
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree, distance
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import pggirl
from pggirl.charts import figures, heatmaps, plots
from pggirl.replication import (
    DESCRIPTIONS,
    Chapter,
    Origin,
    Verdict,
    by_sign,
    everywhere,
    profiles_of,
    tabulate,
)

page = Chapter("clustering", globals())
sample, panel = page.sample, page.sample.panel

# %% [markdown]
# ## Dynamic time warping, by hand
#
# Dynamic time warping (DTW) matches each round of one series with one or more rounds of the other,
# keeping their order. Let $C(i, j)$ be the cheapest way to match the first $i$ rounds of $x$ with
# the first $j$ rounds of $y$. The distance is the square root of the last cell of
#
# $$
# \begin{aligned}
# C(i, j) = {}& \lVert x_i - y_j \rVert^2 \\ &+ \min\{C(i-1, j-1),\; C(i-1, j),\; C(i, j-1)\}.
# \end{aligned}
# $$ (dtw)
#
# Ann gives everything for two rounds, and Ben for five. DTW matches her generous rounds with his, and
# her selfish rounds with his, at no cost at all.

# %%
ann = np.array([1, 1, 0, 0, 0, 0, 0])
ben = np.array([1, 1, 1, 1, 1, 0, 0])
path, warped = pggirl.dtw_path(ann, ben)

# %% tags=["hide-input"]
i, j = path.T
threads = pd.DataFrame({"x": i + 1, "y": ann[i] + 2, "x2": j + 1, "y2": ben[j]})
both = pd.DataFrame({"x": range(1, 8), "Ann": ann + 2, "Ben": ben}).melt("x", value_name="y")
x = alt.X("x:Q", title="Round").scale(zero=False).axis(tickMinStep=1, grid=False)
y = alt.Y("y:Q", title="Contribution").axis(values=[0, 1, 2, 3], labelExpr="datum.value % 2")
page.figure(
    "warping-example",
    alt.Chart(threads).mark_rule(color="#888", strokeDash=[3, 3]).encode(x, y, x2="x2", y2="y2")
    + alt.Chart(both, width=540, height=180)
    .mark_line(point=True)
    .encode(x, y, alt.Color("variable", title=None)),
    "Each thread joins two matched rounds",
    f"The distance is {warped:.2f} with warping, and {np.linalg.norm(ann - ben):.2f} without.",
    stamp="Made-up example",
)

# %% [markdown]
# In the real analysis each $x_i$ has two *channels*, the own contribution and the others' mean. So
# two people are close only if they acted alike *and* saw alike. A cluster's typical path, its
# *barycentre*, is an average after warping, in which a sudden switch stays sudden. As a check on our
# code, we recompute both with tslearn, the library of the first author's tutorial.

# %%
with patch.object(numba.config, "DISABLE_JIT", True), warnings.catch_warnings(action="ignore"):
    from tslearn import barycenters, metrics  # as plain Python, which is quicker than compiling

some = np.array([each for each in panel.series() if len(each) == panel.lengths.max()][:12])
their_distances = [[metrics.dtw_path(first, second)[1] for second in some] for first in some]
their_centre = barycenters.dtw_barycenter_averaging(some, init_barycenter=some[0].copy())
gaps = pggirl.dtw_matrix(some) - their_distances, pggirl.dba(some, init=some[0]) - their_centre
gap = max(np.abs(each).max() for each in gaps)

page.save("tslearn", pd.DataFrame({"people": [len(some)], "largest_difference": [gap]}))
page.say(f"On {len(some)} people, the largest difference between the libraries is {gap:.9f}.")

# %% [markdown]
# ## The clusters
#
# Spectral clustering treats people as a network, and cuts it where links are weak. The link between
# two people at distance $D$ is $\exp(-D^2 / 2\sigma^2)$. The paper does not give the *bandwidth*
# $\sigma$. We take the standard deviation of all distances, and the seed, from the tutorial.

# %%
clustering = pggirl.DTWClustering(n_clusters, random_state=seed).fit(panel)
page.compare_settings(clustering)
labels = clustering.labels_
profiles = profiles_of(sample, labels)


def again(people, **changes):
    return clone(clustering).set_params(**changes).fit(people, warn=False).labels_


# %% tags=["hide-input"]
page.figure(
    "clusters",
    figures.clusters(panel, labels, list(profiles["name"])),
    "Everybody, by cluster",
    f"Clusters are numbered by their mean contribution. {sample.scale_note}",
)
page.table(
    "profiles",
    profiles,
    "Profiles of the clusters",
    "In shares of the endowment. Back-and-forth is the change per round that a later change undoes, "
    f"so that one clean switch scores 0. {sample.scale_note}",
    columns=[name for name in profiles if name != "decline"],
)

# %% [markdown]
# What if there were fewer clusters, or more? Choose a number. The rest of the chapter
# keeps to the clusters above.

# %% tags=["hide-input"]
rows, frame = [], panel.to_frame()[["own", "others"]].assign(round=panel.steps + 1)
for k in range(2, 11):
    try:
        found = again(panel, n_clusters=k)
    except pggirl.DataError:  # too few distinct paths
        break
    means = frame.groupby([pd.Series(found[panel.owner] + 1, name="cluster"), "round"]).mean()
    means = means.reset_index().assign(n_clusters=k)
    rows.append(means.assign(size=np.bincount(found)[means["cluster"] - 1]))
choices = pd.concat(rows)

drawn = choices.rename(columns={"own": "Own contribution", "others": "Others' mean"}).round(3)
drawn = drawn.melt(["n_clusters", "cluster", "size", "round"], var_name="series", value_name="y")
lines = (
    alt.Chart(drawn, width=86, height=90)
    .mark_line()
    .encode(
        alt.X("round:Q", title="Round").scale(zero=False, nice=False).axis(tickCount=3, grid=False),
        alt.Y("y:Q", title="Share").scale(domain=[0, 1]).axis(tickCount=3),
        alt.Color("series:N", title=None, sort="descending"),
        tooltip=[alt.Tooltip("series:N", title="Series"), alt.Tooltip("y:Q", title="Share")],
    )
    .facet(
        alt.Facet("panel:N", title=None, sort=alt.EncodingSortField("cluster", "min")), columns=6
    )
    .transform_calculate(panel="datum.cluster + ': n = ' + datum.size")
    .properties(spacing=14)
)
numbers = choices["n_clusters"].unique().tolist()
chart = plots.what_if(lines, "n_clusters", numbers, 6, "Clusters")
page.figure("what-if", chart, "Mean paths of the clusters", sample.scale_note, data=choices)

# %% [markdown]
# ## Are they the paper's six?
#
# The paper does not list who is in which cluster, but it describes each one. We turn each description
# into a test of a cluster's mean path, with the outer quarters of the endowment as *low* and *high*.
#
# - **Free riders** are low at the start, at the end and on average.
# - **Volatile explorers** go back and forth the most, by over 0.15 a round.
# - **Threshold switchers** start high and end low.
# - **Complex fluctuators** start high and decline by over a quarter. We have no test of their complexity.
# - **Unconditional cooperators** stay high, and give over a quarter more than their partners.
# - **Consistent cooperators** stay high, and have the most generous partners.
#
# A cluster may pass several tests, so a pattern is *found* only if it has one of its own.
#
# Would any data pass? We try three things: other seeds; the real groups, drawn again with replacement;
# and simulated players who are all alike. Each such player starts like a random real person, and then
# copies one of the 25 most similar real decisions: same design, similar round and last contributions.

# %%
true_scale, the_six = sample.true_scale, sample.has_the_named_six(n_clusters)


def patterns_found(people, labels):
    """For each description: does it get a cluster of its own?"""
    table = pggirl.cluster_profiles(people, labels)
    meets = np.array([table.eval(test) for test in DESCRIPTIONS.values()])
    return meets[linear_sum_assignment(meets, maximize=True)]


def patterns_in(own, others):
    """Cluster with the others' column on the file's scale, and describe on the true one."""
    scale = panel.others.mean() / true_scale.others.mean()
    as_filed = pggirl.Panel.from_arrays(own, scale * others)
    return patterns_found(pggirl.Panel.from_arrays(own, others), again(as_filed))


def resampled_groups(rng):
    people = true_scale.take(panel.complete)
    groups = rng.choice(np.unique(people.units), people.units.max() + 1)
    rows = np.concatenate([np.flatnonzero(people.units == group) for group in groups])
    return people.grid(people.own)[rows], people.grid(people.others)[rows]


def identical_players(real, rng):
    """Groups of four. A situation is the own last action, the others' last mean and the time."""
    own, others, time = real.own, real.others, real.steps / page.horizon
    later = np.flatnonzero(real.streak > 0)
    situations = np.column_stack([own, others, time])[later - 1]
    tree = KDTree(rng.normal(situations, 1e-6))  # the noise breaks ties
    gives, play = rng.choice(real.first("own"), 4 * round(len(real) / 4)), []
    for t in range(page.horizon):
        sees = (gives.reshape(-1, 4).sum(axis=1).repeat(4) - gives).clip(0) / 3
        play.append([gives, sees])
        near = tree.query(np.column_stack([gives, sees, 0 * sees + t / page.horizon]), 25)[1]
        gives = own[later[near[range(len(near)), rng.integers(25, size=len(near))]]]
    return np.transpose(play, (1, 2, 0))


reseeded = [again(panel, random_state=each) for each in page.seeds(1 + n_repeats)[1:]]
if page.applies(the_six, "six clusters of the paper's own 10-round games"):
    rng, designs = np.random.default_rng(seed), true_scale.by(sample.designs).values()
    trials = {
        "other_seeds": [patterns_found(true_scale, each) for each in reseeded],
        "resampled_groups": [patterns_in(*resampled_groups(rng)) for _ in range(n_simulations)],
        "identical_players": [
            patterns_in(*np.hstack([identical_players(design, rng) for design in designs]))
            for _ in range(n_simulations)
        ],
    }
    met = {name: pd.DataFrame(each, columns=list(DESCRIPTIONS)) for name, each in trials.items()}
    rates = pd.DataFrame(
        {name: each.assign(**{"all six": each.all(axis=1)}).mean() for name, each in met.items()}
    )
    patterns = (100 * rates).reset_index(names="pattern")
    patterns["test"] = patterns["pattern"].map(DESCRIPTIONS)

# %% tags=["hide-input"]
if the_six:
    page.table(
        "patterns",
        patterns,
        "How often each pattern is found",
        f"In per cent of {n_repeats} seeds, of {n_simulations} resamples, and of {n_simulations} "
        "simulated panels.",
        columns=["pattern", *trials],
        digits=0,
    )

# %%
if the_six:
    all_six = rates.loc["all six"]
    page.judge(
        "cluster-profiles",
        [*met["other_seeds"].all(axis=1), patterns_found(true_scale, labels).all()],
        see=patterns,
        ours=f"""all six are found with {all_six["other_seeds"]:.0%} of seeds, and in
        {all_six["resampled_groups"]:.0%} of resamples of the groups; they are patterns of paths,
        and need not be kinds of people""",
        rule="On the paper's people, each description gets a cluster of its own with every seed.",
        draws="n_repeats",
    )
    by_luck = met["identical_players"].sum(axis=1).mean()
    patterns_need_no_kinds = (
        all_six["other_seeds"] == 1
        and by_luck > 3.5
        and rates.loc["unconditional cooperators", "identical_players"] < 0.25
    )

# %% tags=["hide-input"]
if the_six:
    page.finding(
        "clusters",
        patterns_need_no_kinds,
        "The six published patterns of play come out again, but they need not be six kinds of people.",
        f"""Simulated players who differ only by luck, and by the game that they are in, show
        {by_luck:.1f} of these patterns on average. What they seldom if ever show is a cluster of people who
        keep giving much more than their partners.""",
        see=patterns,
    )


# %% [markdown]
# The paper says more of three clusters: that all threshold switchers make the whole fall, that the
# volatile explorers see volatile partners, and that clusters 3 and 4 see their partners give up.


# %%
seen = true_scale.grid(true_scale.others)
change = pd.DataFrame(seen).diff(axis=1)
undone = (change.abs().sum(axis=1) - change.sum(axis=1).abs()).to_numpy() / (page.horizon - 1)
others_fall = seen[:, 0] - seen[:, -1]


def mean_among(values, who):
    who = who & np.isfinite(values)
    return pggirl.clustered_mean(1.0 * values[who], panel.units[who])


def readings(labels):
    own = panel.grid(panel.own)
    start, end = np.fmax.reduce(own[:, :3], axis=1), own[:, -1]
    shifts, just_shifts = (start > 0.75) & (end < 0.25), (start >= 0.75) & (end <= 0.25)
    in_second, elsewhere = mean_among(undone, labels == 1), mean_among(undone, labels != 1)
    return {
        "Cluster 3: share who go from high to low": mean_among(shifts, labels == 2),
        "Cluster 3: that share, with those at the bounds": mean_among(just_shifts, labels == 2),
        "Cluster 2: others' extra back-and-forth": in_second.minus(elsewhere),
        "Cluster 3: fall of the others": mean_among(others_fall, labels == 2),
        "Cluster 4: fall of the others": mean_among(others_fall, labels == 3),
    }


if list(profiles["name"]) == list(DESCRIPTIONS):
    runs = [list(readings(each).values()) for each in [labels, *reseeded]]
    # Cluster 2 holds most of those who had three options, and whose partners can only jump.
    x = pd.get_dummies(sample.designs).assign(second=labels == 1).astype(float)
    by_design = pggirl.jackknife_regression(undone, x, panel.units)["second"]
    found = readings(labels)
    shifts, just_shifts, extra, *falls = found.values()
    overall = mean_among(others_fall, labels >= 0)
    beside = {
        "Cluster 2: the same, within designs": by_design,
        "Everybody: fall of the others": overall,
    }
    read = tabulate(found | beside, "measure").sort_values("measure", ignore_index=True)
    read["high"] = read["high"].clip(upper=1)
    page.table("readings", read, "Three clusters, closer up", "The others are on their true scale.")
    page.judge(
        "cluster-all-shift",
        [share.value >= 0.95 for run in runs for share in run[:2]],
        see=read,
        ours=f"{shifts.value:.0%} do, or {just_shifts.value:.0%} if the bounds of high and low count",
        rule="""With every seed, 95% exceed 0.75 in one of the first three rounds, and end below
        0.25. It must not matter whether the bounds themselves count.""",
        draws="n_repeats",
    )
    page.judge(
        "cluster-experiences",
        [everywhere(map(by_sign, experiences)) for _, _, *experiences in runs],
        see=read,
        ours=f"""cluster 2 sees {extra.value:.2f} more back-and-forth than the rest, but
        {by_design:.2f} more within a design; clusters 3 and 4 see falls of {falls[0].value:.2f}
        and {falls[1].value:.2f}, where everybody sees {overall.value:.2f}""",
        rule="With every seed, cluster 2's excess over the rest and both falls are clearly above 0.",
        draws="n_repeats",
    )
if sample.has_the_papers_clusters(n_clusters) and len(panel) >= 600:
    page.judge(
        "cluster-size-100",
        [np.bincount(each).min() >= 100 for each in reseeded],
        see=profiles,
        ours=f"the smallest has {profiles['size'].min()}",
        rule="It is so with every seed. The paper does not say which length of game it means.",
        draws="n_repeats",
    )

# %% [markdown]
# ## How firm are they?
#
# We change one choice at a time. The *adjusted Rand index* (ARI) is 1 if two partitions are the same,
# and about 0 if they are unrelated. The *silhouette* is 1 for cleanly separated clusters, and 0 if
# people are as close to the next cluster as to their own.

# %%
variants = {
    "The least similar seed": min(reseeded, key=lambda each: adjusted_rand_score(labels, each)),
    "The median distance as bandwidth": again(panel, bandwidth="median"),
    "Everyone to the nearest barycentre": clustering.predict(panel),
}
if sample.is_published_file:
    variants["The others' column on its true scale"] = again(true_scale)
agreement = pd.Series({name: adjusted_rand_score(labels, each) for name, each in variants.items()})
sensitivity = agreement.rename_axis("change").reset_index(name="ari")
sharpness = clustering.silhouette_ or 0.0

page.save("silhouette", pd.DataFrame({"silhouette": [sharpness]}))
note = f"The clusters themselves have a silhouette of {sharpness:.2f}."
page.table("sensitivity", sensitivity, "Agreement with the clusters above", note)

# %% [markdown]
# ## Does warping matter?
#
# If people gave up at a few typical moments, going round by round would do. So the paper finds the
# round of each person's largest change. It does not say what it does with ties, and we try two rules.

# %%
points = pd.concat(
    pggirl.switching_points(each.panel).assign(horizon=rounds, games=each.heading)
    for rounds, each in page.dataset.horizons.items()
)
here = points.query("horizon == @page.horizon")
shares = here.pivot(index="round", columns="ties")["share"]

# %% tags=["hide-input"]
rules = {"first": "A tie goes to the earliest round", "shared": "Ties are shared"}
chart = plots.lines(points.replace(rules), "round", "share", "ties", facet="games", columns=5)
chart = chart.resolve_scale(x="independent")
points = points.drop(columns="games")
note = "The round of each person's largest change."
page.figure("fig-2b", chart, "Counterpart of Fig. 2B", note, data=points)

# %%
page.stop_unless(page.horizon >= 4, "games of four rounds or more")
early, late = shares.iloc[0], shares.iloc[-1]
by_rule = [each["people"] for _, each in here.groupby("ties")]


def interval_of_share(count, total):
    return binomtest(round(count), max(1, round(total))).proportion_ci()


def peaks_at_both_ends(people):
    first, *middle, last = people
    even, slightly_more = (ratio / (ratio + len(middle)) for ratio in (1, 1.1))
    ends = [interval_of_share(end, end + sum(middle)) for end in (first, last)]
    excess = (pggirl.Estimate(np.nan, each.low - even, each.high - even) for each in ends)
    return everywhere(by_sign(each, negligible=slightly_more - even) for each in excess)


def fills_every_round(people):
    if people.min() >= (least := 0.25 / len(people)) * people.sum() > 0:
        return Verdict.HOLDS
    is_rarer = interval_of_share(people.min(), people.sum()).high < least
    return Verdict.FAILS if is_rarer else Verdict.INCONCLUSIVE


page.judge(
    "switching-u-shape",
    list(map(peaks_at_both_ends, by_rule)),
    see=points,
    ours=f"""in {sample.title}, rounds 2 and {shares.index[-1]} have {early["shared"]:.0%} and
    {late["shared"]:.0%} of people if ties are shared, and {early["first"]:.0%} and
    {late["first"]:.0%} if they go to the earliest round, which counts all who never change""",
    rule="""Under both rules, each end has clearly more than the mean of the rounds between. It fails
    if one end's interval stops short of a tenth more.""",
)
page.judge(
    "switching-every-round",
    list(map(fills_every_round, by_rule)),
    see=points,
    ours=f"at least {shares.min(axis=None):.0%} in each round",
    rule="""Under both rules, every round has at least a quarter of an even share. It fails if a
    round's interval ends below that.""",
)

page.stop_unless(np.ptp(panel.horizons) == 0, "games of one length")
page.stop_unless(panel.complete.sum() > n_clusters, "more people who missed no round")
complete = panel.take(panel.complete)
own, steps = complete.grid(complete.own), pggirl.best_steps(complete)

# %% tags=["hide-input"]
when = np.abs(np.diff(own)).round(9).argmax(axis=1) + 2
by_round = {f"Round {r}\nn = {len(people)}": people for r, people in complete.by(when).items()}
note = "People by the round of their largest change, with ties to the earliest."
page.figure("fig-s2", heatmaps.trajectories(by_round, ["own"], 70), "Counterpart of Fig. S.2", note)

# %% [markdown]
# The paper then sets DTW against the Euclidean distance, which goes round by round, and tries four
# algorithms. *k-means* assigns people to the nearest mean path, *DBA k-means* to the nearest
# barycentre, and *Ward's method* merges the closest clusters step by step. As there, we use the own
# contribution alone.

# %%
METHODS = {
    "DTW, spectral": ("dtw", "spectral"),
    "DTW, k-means": ("dtw", "kmeans"),
    "DTW, DBA k-means": ("dtw", "dba-kmeans"),
    "DTW, Ward": ("dtw", "ward"),
    "Euclidean, spectral": ("euclidean", "spectral"),
    "Euclidean, Ward": ("euclidean", "ward"),
    "Euclidean, k-means": ("euclidean", "kmeans"),
}
warping, plain = list(METHODS)[:4], list(METHODS)[4:]


def sort_by(method, people, k=n_clusters, channels=("own",), random_state=seed):
    metric, algorithm = METHODS[method]
    settings = {"channels": channels, "n_init": n_init, "random_state": random_state}
    return pggirl.DTWClustering(k, algorithm, metric=metric, **settings).fit(people, warn=False)


try:
    runs = [
        {method: sort_by(method, complete, random_state=each).labels_ for method in METHODS}
        for each in page.seeds(n_repeats if effort == "full" else 3)
    ]
except pggirl.DataError:
    page.stop_unless(False, "more distinct paths of own contributions")


# %% tags=["hide-input"]
def draw(methods, keep=None):
    letters = dict(zip(METHODS, "ABCDEFG", strict=True))
    rows = {method: runs[0][method] for method in methods}
    return figures.partitions(complete, rows, prefixes=letters, keep=keep)


def steepest(found):
    return steps["depth"].groupby(found).mean().nlargest(3).index


note = """The clusters that fall most. People who switch at different times make a pyramid, and
those who switch together a block."""
page.figure("fig-2a", draw([warping[0], plain[0]], steepest), "Counterpart of Fig. 2A", note)
note = "All clusters, with and without warping."
page.figure("fig-s1", draw([warping[0], *plain[1:]]), "Counterpart of Fig. S.1", note)
page.figure(
    "fig-s3", draw(warping), "Counterpart of Fig. S.3", "Four algorithms, all with warping."
)

# %% [markdown]
# The paper compares these pictures by eye, and we add numbers. A *switcher* here is someone whose path
# is one step down, by at least half the endowment. Two partitions *look alike* if their clusters'
# mean paths can be paired closely. Their *gap* is the distance within pairs, as a share of that
# between any two.

# %%
switcher, distances = steps["switcher"].to_numpy(), pggirl.dtw_matrix(own)


def spread_of_switches(found):
    rounds = steps["round"][switcher]
    return (rounds - rounds.groupby(found[switcher]).transform("mean")).std()


def gap_in_looks(first, second):
    means = [pd.DataFrame(own).groupby(found).mean() for found in (first, second)]
    apart = distance.cdist(*means)
    return apart[linear_sum_assignment(apart)].mean() / apart.mean()


def gap_by_chance(first, second):
    return gap_in_looks(*map(np.random.default_rng(seed).permutation, (first, second)))


def separation(found):
    return silhouette_samples(distances, found, metric="precomputed")


def switchers_apart(found):
    """Minus the mistakes per switcher, if the best cluster is to hold them all and nobody else."""
    mistakes = min(((found == label) != switcher for label in set(found)), key=np.mean)
    return -1 / (switcher.mean() or np.nan) * mistakes


def measure(run):
    def over(pairs, compare):
        values = [compare(run[first], run[second]) for first, second in pairs]
        return np.mean(values), np.nan, np.nan

    def lead(score):
        spectral, *others = (score(run[method]) for method in warping)
        return pggirl.clustered_mean(spectral - max(others, key=np.mean), complete.units)

    return {
        "ARI between distances": over(product(warping, plain), adjusted_rand_score),
        "ARI between algorithms": over(combinations(warping, 2), adjusted_rand_score),
        "Gap between algorithms' mean paths": over(combinations(warping, 2), gap_in_looks),
        "The same gap, with people shuffled": over(combinations(warping, 2), gap_by_chance),
        "Spread of switches, DTW": (spread_of_switches(run[warping[0]]), np.nan, np.nan),
        "Spread of switches, Euclidean": (spread_of_switches(run[plain[0]]), np.nan, np.nan),
        "Spectral's lead in silhouette": lead(separation),
        "Spectral's lead in sorting switchers": lead(switchers_apart),
    }


measured = [measure(run) for run in runs]
comparison = tabulate(measured[0], "measure")
by_seed = [[pggirl.Estimate(*each) for each in run.values()] for run in measured]
across, within, looks, shuffled, by_dtw, by_euclid, sharper, purer = zip(*by_seed, strict=True)

note = f"With the first of {len(runs)} seeds. A verdict needs all of them to agree."
page.table("comparison", comparison, "Distances and algorithms compared", note)

# %%
page.judge(
    "distance-matters",
    [a.value < min(b.value, 0.5) for a, b in zip(across, within, strict=True)],
    see=comparison,
    ours=f"""an ARI of {across[0].value:.2f} between distances, and {within[0].value:.2f} between
    algorithms""",
    rule="The ARI between distances is below one half, and below that between algorithms.",
)
slight = 0.05
must_lead = f"""Its lead over the best other algorithm is above 0. It fails if the interval ends
below {slight}."""
if switcher.sum() >= 10 and steps["round"][switcher].nunique() > 1:
    page.judge(
        "distance-switch-timing",
        [a.value > 1.5 * b.value for a, b in zip(by_dtw, by_euclid, strict=True)],
        see=comparison,
        ours=f"""a standard deviation of {by_dtw[0].value:.1f} rounds, against
        {by_euclid[0].value:.1f}""",
        rule="Within spectral clusters, the switch's round varies over 1.5 times as much under DTW.",
    )
    page.judge(
        "spectral-pyramid",
        [by_sign(each, negligible=slight) for each in purer],
        see=comparison,
        ours=f"a lead of {purer[0]:.2f}, in mistakes avoided per switcher",
        rule=must_lead,
    )
page.judge(
    "spectral-separation",
    [by_sign(each, negligible=slight) for each in sharper],
    see=comparison,
    ours=f"a lead in silhouette of {sharper[0]:.2f}",
    rule=must_lead,
)
page.judge(
    "algorithms-agree",
    [real.value < placebo.value / 2 for real, placebo in zip(looks, shuffled, strict=True)],
    see=comparison,
    ours=f"""a gap of {looks[0].value:.2f} between their mean paths, against {shuffled[0].value:.2f}
    by chance""",
    rule="The gap is less than half of that between shuffled clusters.",
)


# %% [markdown]
# Different is not yet better. Only **simulated** players have types that we know, so we cluster panels
# of them, and compare the result with their five true types: free riders, conditional and full cooperators,
# and those who switch once or at random.


# %%
def lead_of_dtw(channels, each):
    players = pggirl.simulate(200, page.horizon, seed=each)
    truth = players.first("true_type")
    found = [sort_by(method, players, 5, channels).labels_ for method in (warping[0], plain[0])]
    return adjusted_rand_score(truth, found[0]) - adjusted_rand_score(truth, found[1])


draws = page.seeds(n_simulations if effort == "full" else min(n_simulations, 10))
leads = {
    name: pggirl.clustered_mean(np.array([lead_of_dtw(channels, each) for each in draws]), draws)
    for name, channels in {"Own alone": ["own"], "Both": ["own", "others"]}.items()
}
note = f"DTW's lead in ARI with the true types, over {len(draws)} simulated panels of 200 players."
page.table("recovery", recovery := tabulate(leads, "channels"), "Finding known types", note)

# %%
page.judge(
    "distance-dtw-better",
    [by_sign(each) for each in leads.values()],
    see=recovery,
    ours=f"it agrees better with the true types, by {leads['Both']:.2f} on a scale from 0 to 1",
    rule="""With spectral clustering, its lead has an interval above 0, on one channel and on both.
    Our simulated players switch at random times, which is the case that warping is made for.""",
    draws="n_simulations",
    on=Origin.SIMULATED,
)

# %% [markdown]
# ## What we found

# %%
blurred_but_replicated = (
    sharpness < 0.25
    and agreement.iloc[0] > 0.8 > agreement.iloc[1]
    and across[0].value < within[0].value < 0.6
    and sharper[0].low < 0
)

# %% tags=["hide-input"]
page.conclude(
    blurred_but_replicated,
    """
    The clustering replicates, and the authors are right that warping matters more than the algorithm.
    Their six clusters are a useful summary of these paths. They are not sharp divisions: they blend
    into each other, and another bandwidth or algorithm moves many people from one to the next.
    Spectral clustering is a reasonable choice, though its silhouette is no better than its best rival's.
    """,
)
page.close()
