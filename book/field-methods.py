# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The field's methods
#
# Economists have long sorted players into types. Hausladen et al. argue that the earlier methods at
# best find free riders and altruists, as a simple rule would too. Everybody else lands in a
# large, mixed class, which their own [clusters](clustering.ipynb) take apart. They run three such
# methods, and discuss a fourth. The paper does not say how it specified them, so **all four are
# reconstructions**, which the [manual](docs/methods.md#the-fields-methods) sets out.
#
# | Method | After | A type is |
# |---|---|---|
# | Manhattan–Ward | Fallucchi et al. | a set of similar paths, compared round by round |
# | C-Lasso | Su, Shi and Phillips | a set of regression slopes, whatever the level |
# | Finite mixture | Bardsley and Moffatt | one of four motives that theory names in advance |
# | Bayesian types | Houser et al. | a decision rule that is learned from the data |
#
# The difference shows in two players. One gives 0.9 and the other 0.3, and both cut back by 0.02 a
# round. Their paths are far apart, so a clustering separates them. Their slopes are equal, so C-Lasso
# joins them. Neither answer is wrong: the methods ask different questions.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_clusters = 6  # how many clusters to form, also for Manhattan–Ward and C-Lasso
n_init = 10  # starts of the finite mixture
effort = "default"  # "full" runs the Gibbs sampler ten times as long
seed = 42  # the random seed

# %%
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import pggirl
from pggirl.charts import figures
from pggirl.replication import Chapter, Verdict, by_range, by_sign, everywhere, tabulate

page = Chapter("field-methods", globals())
sample, panel = page.sample, page.sample.panel

# %% [markdown]
# ## Five partitions of the same people
#
# **Manhattan–Ward**, the paper's *hierarchical clustering*, sums two people's differences over rounds,
# and merges the closest clusters step by step.
#
# **C-Lasso** regresses each person's contribution $y_{it}$ on $x_{it}$, the others' last mean and the
# round, around that person's own level. A penalty pulls the slopes $b_i$ onto one of $K$ centres $a_k$ as it
# minimises
#
# $$
# \frac{1}{NT} \sum_{i,t} (y_{it} - x_{it}' b_i)^2 + \frac{\lambda}{N} \sum_i \prod_k \lVert b_i - a_k \rVert.
# $$ (classo)
#
# The product vanishes as soon as $b_i$ reaches *any* centre. The paper's appendix prints a sum, which
# would pull everyone to one point between them.
#
# In the **finite mixture**, *free riders* give nothing and *altruists* everything. *Strategists*
# respond to the round alone, and *reciprocators* also to the others. Anyone may tremble, and then picks
# an amount at random.
#
# **Bayesian types** have no motives named in advance. Each of three has its own censored regression,
# and a Gibbs sampler draws types and coefficients in turn.

# %%
page.stop_unless(page.horizon >= 4, "games of four rounds or more")
page.stop_unless(len(set(panel.horizons)) == 1, "games of one length")
clustering = pggirl.DTWClustering(n_clusters, random_state=seed).fit(panel)
page.compare_settings(clustering)

draws = 5000 if effort == "full" else 500
rivals = {
    "Manhattan–Ward": pggirl.ManhattanWard(n_clusters, random_state=seed),
    "C-Lasso": pggirl.CLasso(n_clusters),
    "Finite mixture": pggirl.FiniteMixture(n_init=n_init, random_state=seed),
    "Bayesian types": pggirl.BayesianTypes(3, n_draws=draws, n_burn=draws // 3, random_state=seed),
}
try:
    fits = {name: page.fit(model, sample.true_scale) for name, model in rivals.items()}
except pggirl.DataError:
    page.stop_unless(False, "more people whose contributions vary")

partitions = {"DTW-spectral": clustering.labels_} | {
    name: fit.labels_ for name, fit in fits.items()
}
the_three = list(rivals)[:3]  # those that the paper runs
MOTIVES = ["free rider", "strategist", "reciprocator", "altruist"]

# %% tags=["hide-input"]
letters = dict(zip(partitions, ["", "W", "L", "M", "B"], strict=True))
page.figure(
    "fig-s5",
    figures.partitions(panel, partitions, names={"Finite mixture": MOTIVES}, prefixes=letters),
    "Counterpart of Fig. S.5",
    "Own contributions by type, with the Bayesian types added.",
    data=panel.ids.assign(**{name: each + 1 for name, each in partitions.items()}),
)
for file, (name, fit) in zip(["ward", "classo", "mixture", "bayesian"], fits.items(), strict=True):
    page.save(file, fit.estimates(), f"Estimates ({name})")

# %% [markdown]
# ## Which is clearest?
#
# The paper compares the pictures by eye. We use the silhouette, which is 1 for cleanly separated
# types. It favours the distance that it is computed with. So we judge the claim by the paper's own
# distance, and show three more.

# %%
distances = {}
for seen, channels in {"both": ["own", "others"], "own": ["own"]}.items():
    for metric in ["dtw", "euclidean"]:
        model = pggirl.DTWClustering(metric=metric, channels=channels)
        distances[f"silhouette_{metric}_{seen}"] = model.distances_between(model.series_of(panel))


def silhouettes(labels, apart=distances["silhouette_dtw_both"]):
    if len(set(labels)) == 1:
        return np.zeros(len(labels))
    return silhouette_samples(apart, labels, metric="precomputed")


comparison = pd.DataFrame(
    {
        "method": method,
        "converged": getattr(fits.get(method, clustering), "converged_", True),
        "ari": adjusted_rand_score(clustering.labels_, labels),
        **{name: silhouettes(labels, apart).mean() for name, apart in distances.items()},
    }
    for method, labels in partitions.items()
)

# %% tags=["hide-input"]
page.table(
    "comparison",
    comparison,
    "Silhouettes under four distances",
    "The first is the paper's. The ARI is each method's agreement with DTW-spectral. Types from a fit "
    "that has not converged are rough.",
)

# %% [markdown]
# How much of a lead would the yardstick give by itself? As a placebo, we deal each round's choices out
# anew among the players. The rounds keep their character, but nobody has a type. There we compare with
# Manhattan–Ward, the one rival that also sorts paths. Beating the placebo would speak for the paper.
# Failing to does not speak against it, as simulated players who have types often fail too.


# %%
def dealt_anew(random_state):
    shuffle = np.random.default_rng(random_state).permutation
    rows = pd.Series(range(panel.n_observations)).groupby(panel.steps).transform(shuffle)
    return panel.assign(own=panel.own[rows], others=panel.others[rows], simulated=True)


def clusters_of(people, random_state):
    return clone(clustering).set_params(random_state=random_state).fit(people)


def lead_over(rival, theirs):
    apart = theirs.distances_
    lead = silhouettes(theirs.labels_, apart) - silhouettes(rival, apart)
    return pggirl.clustered_mean(lead, panel.units)


def placebo_lead(random_state):
    people = dealt_anew(random_state)
    ward = pggirl.ManhattanWard(n_clusters, n_resamples=1).fit(people)
    return lead_over(ward.labels_, clusters_of(people, random_state)).value


best_rival = max((partitions[name] for name in the_three), key=lambda p: silhouettes(p).mean())
reseeded = [clusters_of(panel, each) for each in page.seeds(3)]
leads = [lead_over(best_rival, theirs) for theirs in reseeded]
over_ward = [lead_over(partitions["Manhattan–Ward"], theirs) for theirs in reseeded]
placebos = np.array([placebo_lead(each) for each in page.seeds(19)])

# %% tags=["hide-input"]
rows = {
    "Over the best of the paper's three rivals": leads[0],
    "Over Manhattan–Ward": over_ward[0],
    "… in the placebos, on average": (placebos.mean(), np.nan, np.nan),
    "… in the placebos, at most": (placebos.max(), np.nan, np.nan),
}
note = f"With the first of three seeds. The {len(placebos)} placebos are simulated."
page.table("leads", lead_table := tabulate(rows, "lead"), "DTW-spectral's lead in silhouette", note)

# %%
page.judge(
    "field-clearest",
    [by_sign(each) for each in leads],
    control=all(each.low > placebos.max() for each in over_ward),
    see=lead_table,
    ours=f"""by the paper's measure of likeness, they lead hierarchical clustering by
    {over_ward[0]:.2f}, on a scale up to 1; among players without types, by {placebos.mean():.2f}""",
    rule="""With three seeds, they clearly lead the best rival, and lead Manhattan–Ward by clearly
    more than in any placebo. It fails if they clearly trail.""",
)

# %% [markdown]
# ## The mixed class, taken apart
#
# The paper picks each method's most heterogeneous type, and sorts its members by DTW cluster. It gives
# no rule for that choice. We pick the type with the most variation left in it: the largest sum of
# squared distances, per member.

# %%
squared, mixed = distances["silhouette_dtw_both"] ** 2, {}
for method in the_three:
    types = [partitions[method] == label for label in np.unique(partitions[method])]
    mixed[method] = max(types, key=lambda who: squared[who][:, who].sum() / who.sum())

composition = pd.DataFrame(
    {
        name: np.bincount(clustering.labels_[who], minlength=n_clusters)
        for name, who in mixed.items()
    }
).assign(cluster=range(1, n_clusters + 1))

# %% tags=["hide-input"]
page.figure(
    "fig-2c",
    figures.partitions(panel, dict.fromkeys(mixed, clustering.labels_), among=mixed),
    "Counterpart of Fig. 2C",
    "Each row is one method's most heterogeneous type, split by DTW cluster. Any two partitions that "
    "disagree split each other's types, so this does not show which is better.",
    data=composition,
)

# %%
ward, in_wards = partitions["Manhattan–Ward"], composition.set_index("cluster")["Manhattan–Ward"]
ours_are_not_theirs = (
    in_wards.idxmax() != 2
    and in_wards.iloc[-1] > 0
    and panel.mean_own[ward == 0].mean() < 0.1
    and fits["C-Lasso"].converged_
    and len(set(partitions["C-Lasso"])) == 6
)

# %% tags=["hide-input"]
page.conclude(
    ours_are_not_theirs,
    """
    These are not quite the paper's partitions. In its figure, cluster 2 is the largest part of all three
    types, and cluster 6 is absent. Here cluster 6 appears, and cluster 2 is not the largest part of
    Manhattan–Ward's type. Unlike the paper's, our Manhattan–Ward also finds free riders, and our C-Lasso
    converges with six groups. We may have specified the methods differently.
    """,
)

# %% [markdown]
# Would a simple rule have found the mixture's free riders and altruists? The paper suggests constantly
# low or high contributions in 90% of rounds. We take those to be within 0.1 of the limits, as it does
# for first rounds. The mixture's likelihood has several peaks, and the highest may spend its strategists
# on people who mostly give half. So we also ask the fit from its first start alone.

# %%
first_start = page.fit(pggirl.FiniteMixture(n_init=1), sample.true_scale)
mixtures = {"best start": fits["Finite mixture"], "first start": first_start}
plainly = {
    "free rider": panel.totals(1.0 * (panel.own <= 0.1)) / panel.lengths >= 0.9,
    "altruist": panel.totals(1.0 * (panel.own >= 0.9)) / panel.lengths >= 0.9,
}
if page.applies(all(map(np.any, plainly.values())), "both plain free riders and plain altruists"):
    rows, overlaps = [], {name: [] for name in mixtures}
    for name, mixture in mixtures.items():
        for motive, by_rule in plainly.items():
            by_model = mixture.labels_ == MOTIVES.index(motive)
            either = by_rule | by_model
            share = pggirl.clustered_mean((by_rule & by_model)[either], panel.units[either])
            overlap = pggirl.Estimate(*np.clip(share, 0, 1))
            overlaps[name].append(overlap)
            rows.append((name, motive, by_rule.sum(), by_model.sum(), *overlap))
    columns = ["fit", "type", "by_the_rule", "by_the_mixture", "overlap", "low", "high"]
    simple = pd.DataFrame(rows, columns=columns)
    note = "The overlap is the share of those whom either picks who are picked by both."
    page.table("simple-rule", simple, "A simple rule against the mixture", note)
    by_fit = [everywhere(by_range(each, 0.5, np.inf) for each in fit) for fit in overlaps.values()]
    riders, altruists = next(iter(overlaps.values()))
    page.judge(
        "field-mixture-simple-rule",
        by_fit if simple["by_the_rule"].min() >= 10 else Verdict.INCONCLUSIVE,
        see=simple,
        draws="n_init",
        ours=f"""overlaps of {riders:.2f} for free riders and {altruists:.2f} for altruists; in all,
        the rule picks {simple["by_the_rule"][:2].sum()} people, and the mixture
        {simple["by_the_mixture"][:2].sum()}""",
        rule="""Both intervals are above one half. Nothing is decided unless the rule picks ten of
        each, and the two fits agree.""",
    )

# %% [markdown]
# ## What we found

# %%
winners = comparison.set_index("method")[list(distances)].idxmax()
ranking_follows_the_yardstick = (
    leads[0].low > 0
    and over_ward[0].low < placebos.mean()
    and winners["silhouette_euclidean_own"] == "Manhattan–Ward"
    and comparison["method"][comparison["ari"][1:].idxmax()] == "Manhattan–Ward"
)

# %% tags=["hide-input"]
page.conclude(
    ranking_follows_the_yardstick,
    f"""
    By the paper's own idea of likeness, its clusters are the clearest. But they lead Manhattan–Ward's
    just as clearly among players who have no types, and trail them if own contributions are compared
    round by round. So the ranking follows the yardstick, and cannot tell which method finds types better.
    The larger point is how little the methods agree: the closest has an ARI of
    {comparison["ari"][1:].max():.2f} with the paper's clusters, or somewhat more or less if it
    [breaks ties](docs/methods.md#the-fields-methods) in another order. A person's type depends heavily on
    the method that assigns it.
    """,
)
page.close()
