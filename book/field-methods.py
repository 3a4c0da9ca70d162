# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The field's methods
#
# Economists sorted players into types long before this paper. It argues that their methods leave a
# large, messy class, which its own clusters resolve. Here we run four of them on the same people.
#
# The paper names the methods but not how it specified them, so **all four are reconstructions**.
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
parameters = {}  # such as {"n_clusters": 4}

# %% tags=["remove-cell"]
from pggirl.charts import figures
from pggirl.methods.baselines.mixture_likelihood import TYPES
from pggirl.replication.claims.field import claims
from pggirl.replication.ledger import listed
from pggirl.replication.page import Page
from pggirl.replication.study.field import IN_FIG_2C, LEAST_ROUNDS, OURS
from pggirl.replication.study.whole import Study

study = Study(data, **parameters)
page = Page("field-methods", study.dataset)

# %% tags=["remove-input"]
field = study.field
if not field.applies:
    page.say(
        f"**This chapter does not apply**: its regressions need {LEAST_ROUNDS} rounds or more."
    )
    page.claims(claims(study))
page.stop_unless(field.applies)

# %% [markdown]
# ## Five partitions of the same people

# %% tags=["remove-input"]
partitions, table = field.partitions(), field.table()
page.figure(
    "fig-s5",
    figures.partitions(study.panel, partitions, names={"Finite mixture": TYPES}),
    "Counterpart of Fig. S.5, with the Bayesian types added: own contributions by type. The four "
    f"methods agree with DTW-spectral at an ARI of {listed(table['ari'][1:])}.",
)
page.table(
    "comparison",
    table,
    "Silhouettes under four distances. The first is the one that DTW-spectral works with.",
    {
        "method": "Method",
        "types": "Types",
        "silhouette_dtw_both": "DTW, both channels",
        "silhouette_euclidean_both": "Euclidean, both",
        "silhouette_dtw_own": "DTW, own",
        "silhouette_euclidean_own": "Euclidean, own",
        "ari_with_truth": "ARI with true types",
    },
)
page.save(
    "types", study.panel.ids.assign(**{name: labels + 1 for name, labels in partitions.items()})
)
page.say("The regressions do not try to make paths look alike, so a silhouette is not their aim.")

# %% [markdown]
# ## The messy class, taken apart
#
# The paper picks each method's most heterogeneous type, and sorts its members by DTW cluster. We
# pick the type with the largest sum of squared DTW distances within it.

# %% tags=["remove-input"]
composition = field.composition()
page.save("composition", composition.reset_index())
page.figure(
    "fig-2c",
    figures.partitions(
        study.panel,
        dict.fromkeys(IN_FIG_2C, partitions[OURS]),
        among={name: field.most_heterogeneous(name) for name in IN_FIG_2C},
    ),
    "Counterpart of Fig. 2C. Each row is one method's most heterogeneous type, split by DTW "
    f"cluster. Row by row, the largest parts are clusters {listed(composition.idxmax(), 'd')}.",
)

# %% [markdown]
# ## Manhattan–Ward
#
# The distance between two people is the sum of their differences over rounds, and clusters are
# merged by Ward's rule. To see how firm they are, we resample whole groups and cluster again.

# %% tags=["remove-input"]
ward = field.ward()
page.table(
    "ward",
    ward.estimates(),
    f"Stability is a cluster's mean overlap with its counterpart in {ward.n_resamples} resamples. "
    f"A person stays in the same cluster {ward.confidence_.mean():.0%} of the time.",
    {"type": "Type", "size": "People", "mean_own": "Mean contribution", "stability": "Stability"},
)

# %% [markdown]
# ## C-Lasso
#
# Each person's contribution is regressed on the others' last mean and on the round, around that
# person's own level. A penalty pulls each person's slopes $b_i$ onto one of $K$ centres $a_k$:
#
# $$
# \frac{1}{NT} \sum_{i,t} (y_{it} - x_{it}' b_i)^2 + \frac{\lambda}{N} \sum_i \prod_k \lVert b_i - a_k \rVert.
# $$ (classo)
#
# The product vanishes as soon as $b_i$ reaches *any* centre. The paper's appendix prints a sum,
# which would pull everyone to one point between the centres.

# %% tags=["remove-input"]
classo, criteria = field.classo(), field.classo_criteria()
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
)
page.say(
    f"""
    The method's information criterion prefers {criteria["n_groups"][criteria["criterion"].idxmin()]}
    of up to {len(criteria)} groups. {" ".join(classo.flags_)}
    """
)

# %% [markdown]
# ## The finite mixture
#
# *Free riders* give nothing and *altruists* everything. *Strategists* respond to the round alone,
# and *reciprocators* also to the others' last mean. Both aim at an amount with normal noise, which
# is cut off at 0 and 1. Anyone may *tremble*, with probability $w_0 e^{w_1 (t-1)}$, and then picks
# an amount at random. A person is of one type for the whole game.

# %% tags=["remove-input"]
mixture = field.mixture()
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
# ## Bayesian types
#
# Here no motive is named in advance. Each of three types has its own censored regression on the
# others' last mean, the own last contribution and the round. A Gibbs sampler draws types and
# coefficients in turn. It runs several times from different starts, and $\hat R$ near 1 says that
# the runs agree.

# %% tags=["remove-input"]
bayesian = field.bayesian()
page.say(
    f"All {bayesian.n_chains} chains agree."
    if bayesian.converged_
    else f"""
    **The {bayesian.n_chains} chains have not mixed**: $\\hat R$ reaches {bayesian.r_hat_.max():.2f},
    and the smallest effective sample is {bayesian.effective_size_.min():.0f}. These data allow
    several readings that the sampler rarely moves between. The estimates below blend them, and the
    types above should be read with that in mind. `-p effort=full` runs longer chains.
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
)

# %% [markdown]
# ## Verdicts

# %% tags=["remove-input"]
page.claims(claims(study))
