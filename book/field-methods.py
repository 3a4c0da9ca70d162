# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The field's methods
#
# Do the [clusters](clustering.ipynb) sort people more clearly than the methods that came before?
#
# Economists have long sorted players into types. Hausladen et al. argue that those methods leave a
# large, messy class, which their own clusters resolve. They run three such methods, and discuss a
# fourth. Here we run all four on the same people.
#
# The paper outlines the methods but not how it specified them, so **all four are reconstructions**.
# Each is tested on simulated players whose parameters are known.
#
# | Method | After | A type is |
# |---|---|---|
# | Manhattan–Ward | Fallucchi et al. | a set of similar paths, compared round by round |
# | C-Lasso | Su, Shi and Phillips | a set of regression slopes, whatever the level |
# | Finite mixture | Bardsley and Moffatt | one of four motives that theory names in advance |
# | Bayesian types | Houser et al. | a decision rule that is learned from the data |
#
# The difference shows in two players. One gives 0.9 and the other 0.3, and both cut back by 0.02 a
# round. Their paths are far apart, so a clustering separates them. Their slopes are equal, so
# C-Lasso joins them. Neither answer is wrong: the methods ask different questions.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_clusters = 6  # how many clusters to form, also for Manhattan–Ward and C-Lasso
n_init = 10  # random starts of the finite mixture
effort = "default"  # "full" runs the Gibbs sampler ten times as long
seed = 42  # the random seed

# %%
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import pggirl
from pggirl.baselines.mixture_likelihood import TYPES
from pggirl.charts import figures
from pggirl.clustering.partitions import linkage_labels, silhouette
from pggirl.core.parallel import spawn_seeds
from pggirl.replication import pipeline
from pggirl.replication.chapter import Chapter
from pggirl.replication.ledger import Verdict, by_agreement
from pggirl.report.wording import listed

page = Chapter("field-methods", globals())
sample, panel = page.sample, page.sample.panel

# %% [markdown]
# ## Five partitions of the same people
#
# *DTW-spectral* is the paper's method, from the last chapter. The three regressions get the others'
# mean on its [true scale](data.ipynb), so that a slope of 1 means matching it.

# %%
page.stop_unless(page.horizon >= 4, "The regressions need games of four rounds or more.")
draws = 5000 if effort == "full" else 500
regressions = [
    pggirl.CLasso(n_clusters),
    pggirl.FiniteMixture(n_init=n_init, random_state=seed),
    pggirl.BayesianTypes(n_types=3, n_draws=draws, n_burn=draws // 3, random_state=seed),
]
try:
    clustering = pggirl.DTWClustering(n_clusters, random_state=seed).fit(panel)
    ward = pggirl.ManhattanWard(n_clusters, random_state=seed).fit(panel)
    classo, mixture, bayesian = (pipeline.fitted(each, sample.true_scale) for each in regressions)
except pggirl.DataError as error:
    page.stop_unless(False, str(error))

partitions = {
    "DTW-spectral": clustering.labels_,
    "Manhattan–Ward": ward.labels_,
    "C-Lasso": classo.labels_,
    "Finite mixture": mixture.labels_,
    "Bayesian types": bayesian.labels_,
}
the_three = ["Manhattan–Ward", "C-Lasso", "Finite mixture"]  # those that the paper runs

# %% [markdown]
# The paper compares them by eye. We add the *silhouette*, which is 1 for cleanly separated types
# and 0 for none. It favours the distance that it is computed with, so we use four. The *adjusted
# Rand index* (ARI) is 1 for two equal partitions, and about 0 for unrelated ones.

# %%
distances = {}
for seen, channels in {"both": ["own", "others"], "own": ["own"]}.items():
    for metric in ["dtw", "euclidean"]:
        model = pggirl.DTWClustering(metric=metric, channels=channels)
        distances[f"silhouette_{metric}_{seen}"] = model.distances_between(model.series_of(panel))


def silhouettes(labels):
    return {name: silhouette(each, labels) or 0.0 for name, each in distances.items()}


comparison = pd.DataFrame(
    {
        "method": method,
        "types": len(set(labels)),
        "ari": adjusted_rand_score(clustering.labels_, labels),
        **silhouettes(labels),
    }
    for method, labels in partitions.items()
)
if "true_type" in panel.columns:
    truth = panel.first("true_type")
    comparison["ari_with_truth"] = [adjusted_rand_score(truth, p) for p in partitions.values()]

# %% tags=["hide-input"]
letters = dict(zip(partitions, ["", "W", "L", "M", "B"], strict=True))
page.save("types", panel.ids.assign(**{name: each + 1 for name, each in partitions.items()}))
page.figure(
    "fig-s5",
    figures.partitions(panel, partitions, names={"Finite mixture": TYPES}, prefixes=letters),
    "Counterpart of Fig. S.5, with the Bayesian types added: own contributions by type. A letter "
    "marks the types of each method but the paper's. The four methods agree with DTW-spectral at an "
    f"ARI of {listed(comparison['ari'][1:])}.",
)
page.table(
    "comparison",
    comparison,
    "Silhouettes under four distances, on both channels or on the own contribution alone. The first "
    "is the distance that DTW-spectral works with.",
    {
        "method": "Method",
        "types": "Types",
        "silhouette_dtw_both": "DTW, both",
        "silhouette_euclidean_both": "Euclidean, both",
        "silhouette_dtw_own": "DTW, own",
        "silhouette_euclidean_own": "Euclidean, own",
        "ari_with_truth": "ARI with true types",
    },
)

# %%
best_rival = comparison.set_index("method").loc[the_three, list(distances)].max()
reseeded = [clone(clustering).set_params(random_state=s).fit(panel) for s in spawn_seeds(seed, 4)]
leads = pd.DataFrame(silhouettes(each.labels_) for each in [clustering, *reseeded]) - best_rival
page.judge(
    "field-clearest",
    by_agreement((leads > 0).stack()),
    ours=f"a mean lead over the best of the three of {listed(leads.mean())}, by the four distances",
    rule=f"It has the highest silhouette under all four distances, with each of {len(leads)} seeds. "
    "If it has under some only, inconclusive.",
    note="The regressions do not try to make paths look alike, so a silhouette is not their aim.",
)

# %% [markdown]
# ## The messy class, taken apart
#
# The paper picks each method's most heterogeneous type, and sorts its members by DTW cluster. It
# gives no rule for that choice. We pick the type with the most variation left in it: the largest
# sum of squared DTW distances within it, per member.

# %%
squared, messy = distances["silhouette_dtw_both"] ** 2, {}
for method in the_three:
    types = [partitions[method] == label for label in np.unique(partitions[method])]
    messy[method] = max(types, key=lambda who: squared[who][:, who].sum() / who.sum())

composition = pd.DataFrame(
    {m: np.bincount(clustering.labels_[who], minlength=n_clusters) for m, who in messy.items()},
    index=pd.RangeIndex(1, n_clusters + 1, name="cluster"),
)

# %% tags=["hide-input"]
page.figure(
    "fig-2c",
    figures.partitions(panel, dict.fromkeys(messy, clustering.labels_), among=messy),
    "Counterpart of Fig. 2C. Each row is one method's most heterogeneous type, split by DTW "
    f"cluster. Row by row, the largest parts are clusters {listed(composition.idxmax(), 'd')}.",
)
page.table(
    "composition",
    composition.reset_index(),
    "People in each method's most heterogeneous type, by DTW cluster.",
    {"cluster": "DTW cluster"} | {method: method for method in messy},
)

# %% [markdown]
# Any two partitions that disagree split each other's types, so a split does not show which is the
# better one.

# %%
page.unchecked(
    "field-volatile-dominates",
    "The paper gives no rule for picking those types, so ours may be other people. The table shows "
    "how ours split.",
)

# %% [markdown]
# ## Manhattan–Ward
#
# The distance between two people is the sum of their differences over rounds, and clusters are
# merged by Ward's rule. To see how firm they are, we resample whole groups and cluster again.

# %% tags=["hide-input"]
page.table(
    "ward",
    ward.estimates(),
    f"Stability is a cluster's mean overlap with its counterpart in {ward.n_resamples} resamples. "
    f"A person stays in the same cluster {ward.confidence_.mean():.0%} of the time.",
    {"type": "Type", "size": "People", "mean_own": "Mean contribution", "stability": "Stability"},
    shown=ward.estimates().assign(type=lambda table: "W" + table["type"].astype(str)),
)

# %% [markdown]
# The paper says that this method finds no clear free riders or altruists. It also suggests a simple
# rule for such people: constantly low or high contributions in 90% of rounds. We take low and high
# to be within 0.1 of the limits, as it does for first rounds. It does not say whether it gave the
# method one channel or both, so we try each.

# %%
plainly = {
    "free rider": panel.totals(1.0 * (panel.own <= 0.1)) / panel.lengths >= 0.9,
    "altruist": panel.totals(1.0 * (panel.own >= 0.9)) / panel.lengths >= 0.9,
}
complete = panel.complete
if complete.sum() > n_clusters and all(who[complete].any() for who in plainly.values()):
    paths = np.hstack([panel.grid(panel.own), panel.grid(panel.others)])[complete]
    on_both = linkage_labels(squareform(pdist(paths, "cityblock")), n_clusters, "ward")
    rule_met = pd.DataFrame(plainly)[complete]
    on_own, on_both = (rule_met.groupby(p).mean().max() for p in (ward.labels_[complete], on_both))
    isolated = [name for name in plainly if max(on_own[name], on_both[name]) > 0.5]
    agreed = [name for name in plainly if name not in isolated]
    page.unchecked(
        "field-ward-extremes",
        "This reports the authors' own run, which a reconstruction cannot refute. Our purest "
        f"clusters hold {listed(on_own, '.0%')} free riders / altruists on own contributions, and "
        f"{listed(on_both, '.0%')} on both channels."
        + "".join(f" As in the paper, no cluster is mostly {name}s." for name in agreed)
        + "".join(f" Unlike there, we find one that is mostly {name}s." for name in isolated),
    )
else:
    page.unchecked("field-ward-extremes", "These data have too few such people to find.")

# %% [markdown]
# ## C-Lasso
#
# The contribution $y_{it}$ of each of $N$ people, in $T$ rounds, is regressed on $x_{it}$: the
# others' last mean and the round, around that person's own level. A penalty of weight $\lambda$
# pulls each person's slopes $b_i$ onto one of $K$ centres $a_k$:
#
# $$
# \frac{1}{NT} \sum_{i,t} (y_{it} - x_{it}' b_i)^2 + \frac{\lambda}{N} \sum_i \prod_k \lVert b_i - a_k \rVert.
# $$ (classo)
#
# The product vanishes as soon as $b_i$ reaches *any* centre. The paper's appendix prints a sum,
# which would pull everyone to one point between the centres. The method has an information criterion
# for choosing $K$.

# %%
search = pggirl.CLasso(None, max_groups=min(n_clusters, 8))
criteria = pipeline.fitted(search, sample.true_scale).criteria_
preferred = criteria["n_groups"][criteria["criterion"].idxmin()]

# %% tags=["hide-input"]
page.save("classo-criteria", criteria)
page.table(
    "classo",
    classo.estimates(),
    f"Slopes of {classo.n_groups_} groups; the fit "
    f"{'converged' if classo.converged_ else 'did not converge'}. Standard errors take the groups "
    "as known, and so are too small.",
    {
        "type": "Type",
        "size": "People",
        "parameter": "Slope on",
        "estimate": "Estimate",
        "standard_error": "Standard error",
    },
    digits=3,
    shown=classo.estimates().assign(type=lambda table: "L" + table["type"].astype(str)),
)
page.say(
    f"""
    The method's information criterion prefers {preferred} of up to {len(criteria)} groups.
    {" ".join(classo.flags_)}
    """
)

# %%
page.unchecked(
    "field-classo-six",
    "This reports a run of the authors' program, which we do not have. Ours "
    f"{'converges' if classo.converged_ else 'does not converge'} with {classo.n_groups_} groups, "
    f"of {listed(np.bincount(classo.labels_, minlength=classo.n_groups_), 'd')} people.",
)

# %% [markdown]
# ## The finite mixture
#
# *Free riders* give nothing and *altruists* everything. *Strategists* respond to the round alone,
# and *reciprocators* also to the others' last mean. Both aim at an amount with normal noise, which
# is cut off at 0 and 1. Anyone may *tremble*, and then picks an amount at random. In round $t$
# that has the probability $w_0 e^{w_1 (t-1)}$. A person is of one type for the whole game.

# %% tags=["hide-input"]
page.table(
    "mixture",
    mixture.estimates(),
    f"The fit {'converged' if mixture.converged_ else 'did not converge'}, and "
    f"{mixture.n_starts_at_best_} of {mixture.n_init} starts reached this optimum. Errors are "
    f"clustered by {mixture.clustered_by_}.",
    {"parameter": "Parameter", "estimate": "Estimate", "standard_error": "Standard error"},
    digits=3,
)
page.say(
    f"""
    A person's most probable type has a probability of {mixture.posterior_.max(axis=1).mean():.2f}
    on average. {" ".join(mixture.flags_)}
    """
)

# %% [markdown]
# Would the simple rule have found the same free riders and altruists? The *overlap* of two sets is
# the share of the people in either who are in both.

# %%
if all(who.any() for who in plainly.values()):
    by_model = {name: mixture.labels_ == TYPES.index(name) for name in plainly}
    overlap = [(who & by_model[n]).sum() / (who | by_model[n]).sum() for n, who in plainly.items()]
    page.judge(
        "field-mixture-simple-rule",
        min(overlap) > 0.5 if mixture.n_starts_at_best_ > 1 else Verdict.INCONCLUSIVE,
        ours=f"overlaps of {listed(overlap)} for free riders / altruists",
        rule="For each type, rule and model agree on most of the people whom either picks. "
        "Inconclusive if only one random start reached the best fit.",
        note="This is our reconstruction of the method.",
    )
else:
    page.unchecked("field-mixture-simple-rule", "These data have too few such people to find.")

# %% [markdown]
# ## Bayesian types
#
# Here no motive is named in advance. Each of three types has its own censored regression on the
# others' last mean, the own last contribution and the round. A Gibbs sampler draws types and
# coefficients in turn. It runs several times from different starts, and $\hat R$ near 1 says that
# the runs agree.

# %% tags=["hide-input"]
page.say(
    f"All {bayesian.n_chains} chains agree: $\\hat R$ is at most {bayesian.r_hat_.max():.2f}."
    if bayesian.converged_
    else f"""
    **The {bayesian.n_chains} chains have not mixed**: $\\hat R$ reaches {bayesian.r_hat_.max():.2f},
    and the smallest effective sample is {bayesian.effective_size_.min():.0f}. Read the
    estimates below, and the types above, as rough. `-p effort=full` runs longer chains.
    """,
    " ".join(bayesian.flags_),
)
page.table(
    "bayesian",
    bayesian.estimates(),
    f"Posterior means and 95% intervals, from {bayesian.n_draws:,} draws per chain.",
    {
        "type": "Type",
        "parameter": "Parameter",
        "estimate": "Mean",
        "low": "From",
        "high": "To",
        "r_hat": "R-hat",
        "effective_size": "Effective draws",
    },
    digits={"Effective draws": 0},
    shown=bayesian.estimates().assign(type=lambda table: "B" + table["type"].astype(str)),
)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
on_its_terms, n_won = comparison["silhouette_dtw_both"], (leads > 0).all().sum()
page.answer(
    f"""
    By its own distance, DTW-spectral has a silhouette of {on_its_terms[0]:.2f}, and the best of the
    field's methods {on_its_terms[1:].max():.2f}. With every seed, it is the clearest under {n_won} of
    the four distances{", so the answer depends on what counts as alike" if 0 < n_won < 4 else ""}.
    The other methods agree with it at an ARI of at most {comparison["ari"][1:].max():.2f}. All four
    are our reconstructions, and the authors' versions may sort people differently.
    """
)
