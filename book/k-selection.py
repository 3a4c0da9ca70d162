# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # How many clusters and intentions?
#
# The analysis rests on two numbers. The paper chooses six clusters, and two hidden *intentions*
# between which a player may switch from round to round. This chapter checks both choices. The
# [next one](intentions.ipynb) looks at what the intentions are.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
parameters = {}  # such as {"n_clusters": 4}

# %% tags=["remove-cell"]
import pandas as pd

from pggirl.charts import plots
from pggirl.core.resources import printed_table
from pggirl.methods.clustering.validity import best_n_clusters
from pggirl.methods.intentions.selection import one_standard_error_choice
from pggirl.replication.claims.comparison import index_claims
from pggirl.replication.claims.selection import claims
from pggirl.replication.ledger import listed
from pggirl.replication.page import Page
from pggirl.replication.study.whole import Study

study = Study(data, **parameters)
page = Page("k-selection", study.dataset)

# %% [markdown]
# ## The number of clusters
#
# The paper averages three indices. The *silhouette* asks whether people are closer to their own
# cluster than to the next. The *Davies–Bouldin index* sets the spread of each cluster against its
# distance from the most similar one. The *intra-cluster variance* is the mean squared distance to
# the own barycentre. Each is scaled to run from 0, the worst number of clusters, to 1, the best.

# %% tags=["remove-input"]
indices = study.clusters.indices()
page.save("indices", indices.drop(columns="sizes"))
names = {
    "average": "Average",
    "silhouette_scaled": "Silhouette",
    "davies_bouldin_scaled": "Davies–Bouldin",
    "variance_scaled": "Intra-cluster variance",
}
curves = indices.rename(columns=names | {"n_clusters": "Clusters", "smallest": "Smallest cluster"})
scaled = curves.melt("Clusters", list(names.values()), "Index", "Scaled index")
page.figure(
    "fig-s4",
    (
        plots.lines(scaled, "Clusters", "Scaled index", "Index", points=True)
        & plots.lines(
            curves.assign(Index="Average"),
            "Clusters",
            "Smallest cluster",
            "Index",
            points=True,
            height=80,
        )
    ).resolve_scale(color="independent"),
    f"Counterpart of Fig. S.4. The average is best at {best_n_clusters(indices)} clusters. Below "
    "is the size of the smallest cluster.",
)
large_enough = indices.loc[indices["smallest"] >= 30, "n_clusters"]
page.say(
    "The paper rejects ten clusters because some have fewer than 30 members. Here "
    + (
        f"the largest number that meets this condition is {large_enough.max()}."
        if len(large_enough)
        else "no number of clusters meets that condition."
    )
    + " Variance nearly always falls as clusters are added, so it pulls the average towards many."
)

# %% [markdown]
# ## The model of intentions, in brief
#
# Contributions are cut into equal bins, five by default. From the second round on, the *state*
# $s_t$ is what the others gave in the round before, and the *action* $a_t$ is the own
# contribution. An intention $k$ is a table of probabilities $\pi_k(a \mid s)$, its *policy*.
# Intentions follow a Markov chain, with first-round probabilities $\Pi$ and transition matrix
# $\Lambda$.
#
# More intentions always fit the training data better. So the paper fits on some people, and scores
# on others.
#
# ## Two ways to score
#
# The usual score asks how well the model *predicts* each action from the player's past:
#
# $$
# \ln \sum_k \Pr(k \mid a_1, \dots, a_{t-1}) \; \pi_k(a_t \mid s_t).
# $$ (held-out-score)
#
# The paper does not print its score. It links to its own code, which we did not have, and says
# that it follows Zhu et al. Their public code scores an action differently:
#
# $$
# \ln \sum_k w_t(k) \; \pi_k(a_t \mid s_t).
# $$ (paper-score)
#
# Here the weight $w_t$ is the posterior probability of each intention given *all* of the player's
# actions, with $a_t$ itself counted twice. So the weight already depends on the action being scored.
#
# An example shows what that does. A player tosses a fair coin in every round, and gives or keeps
# accordingly. Nothing can predict this better than $\ln \tfrac12 = -0.69$ per round. Now describe
# the player by two intentions, one that nearly always gives and one that nearly always keeps:

# %%
import numpy as np

import pggirl

tosses = np.random.default_rng(0).integers(2, size=1000)
policies = np.array([[0.99, 0.01], [0.01, 0.99]])
likelihood = policies[:, tosses].T
chain = {"initial": [0.5, 0.5], "transition": [[0.5, 0.5], [0.5, 0.5]]}

result = pggirl.forward_backward(likelihood, **chain, count_twice=True)
weighted = (result.posterior * likelihood).sum(axis=1)
print(f"Held-out score: {np.log(result.predictive).mean():.2f}")
print(f"Paper's score:  {np.log(weighted).mean():.2f}")

# %% [markdown]
# By the paper's score, two intentions explain a coin almost perfectly.
#
# We therefore fit everything under two **protocols**. *The paper's protocol* is the procedure in
# Zhu et al.'s code, scored by {eq}`paper-score`. *The exact protocol* is textbook
# expectation–maximisation, scored by {eq}`held-out-score`. The
# [methods page](docs/methods.md) lists every difference. Calling the first one the paper's is
# **our reconstruction**.
#
# ## Table 1, five ways
#
# As a control, we also replace every action by a draw from a model with *one* intention. A sound
# score should find no gain from a second intention there.

# %% tags=["remove-input"]
pool = study.pool
scores = pool.all_scores()
page.save("scores", scores)
printed = printed_table("hausladen_table_1")
LABELS = {
    "printed": "As printed",
    "paper": "Paper's protocol",
    "paper, one intention": "Paper's protocol, one intention (simulated)",
    "held out": "Exact protocol",
    "held out, one intention": "Exact protocol, one intention (simulated)",
    "held out, whole groups": "Exact protocol, with groups kept whole",
}
gains = pd.concat([printed.assign(design="printed"), scores]).dropna(subset="gain")
gains = gains.assign(
    Score=gains["design"].map(LABELS),
    Step=[f"{k - 1} → {k}" for k in gains["n_intentions"]],
    Gain=gains["gain"],
)
table = gains.pivot(index="Score", columns="Step", values="Gain").loc[list(LABELS.values())]
error = scores["monte_carlo_error"].max()
page.table(
    "table-1",
    table.reset_index(),
    f"Counterpart of Table 1: gain in test score per decision from each added intention, on "
    f"{pool.sample.title}, with {study.parameters.n_folds} folds. "
    + (
        f"Means of {pool.n_repeats} repeats; Monte Carlo errors are at most {error:.3f}."
        if pool.n_repeats > 1
        else "One repeat; -p effort=full adds more, and their Monte Carlo error."
    ),
)
paper, paper_null, held_out, held_out_null = (pool.gains(design)[0] for design in list(LABELS)[1:5])
page.figure(
    "gains",
    plots.bars(gains[gains["design"] != "held out, whole groups"], "Step", "Gain", "Score"),
    f"Where there is only one intention, the paper's score gains {paper_null:.2f} from a second, "
    f"and the held-out score {held_out_null:.2f}.",
)
page.say(
    f"""
    Under the paper's protocol the second intention gains {paper:.2f}, where the paper prints
    {printed["gain"][0]}. Data with one intention gain {paper_null:.2f} by the same score.
    {"Most of the gain therefore comes from the score." if paper_null > paper / 2 else ""}
    """,
    f"""
    Under the exact protocol it gains {held_out:.2f}, against {held_out_null:.2f} in the control.
    """
    + (
        "That gain is real: a player's past says something about the next action that the others' "
        "last mean does not."
        if held_out > max(0.01, held_out_null + 0.01)
        else "There is no sign of a second intention in these data."
    ),
)
if pool.sample.is_published_file:
    page.say(
        """
        Table 1 is for all 2,938 people, and we can check it on this subset only. Where the paper's
        protocol comes close to it, that is evidence that the authors used it, not proof.
        """
    )

# %% [markdown]
# ## Which number of intentions is best?
#
# A common rule takes the smallest model whose held-out score is within one standard error of the
# best. People in one group influence each other, so here a fold holds out whole groups where they
# are known.

# %% tags=["remove-input"]
grouped = pool.scores("held out, whole groups")
choice = one_standard_error_choice(grouped)
curve = pd.DataFrame(
    {
        "Intentions": grouped["n_intentions"],
        "Held-out log-likelihood per decision": grouped["score"],
        "low": grouped["score"] - grouped["standard_error"],
        "high": grouped["score"] + grouped["standard_error"],
        "Score": "Held out",
    }
)
page.figure(
    "held-out",
    plots.lines(curve, *curve.columns[:2], "Score", band=("low", "high"), points=True),
    f"The one-standard-error rule chooses {choice}. The band is one standard error over folds.",
)
criteria = pool.criteria()
page.table(
    "criteria",
    criteria.assign(paper_bic_change=criteria["paper_bic"].diff()).merge(
        printed[["n_intentions", "bic_change"]], how="left"
    ),
    "Information criteria; lower is better. The last two columns are changes from the row above.",
    {
        "n_intentions": "Intentions",
        "n_parameters": "Parameters",
        "log_likelihood": "Log-likelihood",
        "aic": "AIC",
        "bic": "BIC",
        "paper_bic_change": "Paper's BIC, here",
        "bic_change": "Paper's BIC, printed",
    },
    digits=1,
)
page.say(
    f"""
    The usual BIC prefers {criteria["n_intentions"][criteria["bic"].idxmin()]}. The paper does not
    give its own formula. Its four values fit a penalty of $\\ln(n/5)$ on each of $10K + K(K-1)$
    parameters, for $n$ people, set against the log-likelihood of a *single* decision. That is
    nearly all penalty, which is why the printed BIC rises at every step.
    """
)

# %% [markdown]
# ## Is it intentions, or habit?
#
# A held-out gain shows that behaviour persists. It does not show why. The state leaves out the
# most obvious predictor of what I give today: what I gave last time. So compare a model with no
# hidden intentions at all, just a table of actions given that and the others' mean.

# %% tags=["remove-input"]
lagged = pool.own_lag_scores()
page.table(
    "own-lag",
    lagged,
    "Held-out log-likelihood per decision, on the same folds. Higher is better.",
    {
        "own_lag": "Sees own last action",
        "n_intentions": "Intentions",
        "score": "Score",
        "standard_error": "Standard error",
    },
    digits=3,
)
score = lagged.set_index(["own_lag", "n_intentions"])["score"]
page.say(
    f"""
    The plain table scores {score[True, 1]:.3f}, and two intentions fitted to everybody at once
    {score[False, 2]:.3f}. That is only the paper's first stage: its model is fitted per cluster.
    On top of the table, a second and a third intention change
    the score by {listed(score[True].diff().dropna(), "+.3f")}.
    """
)

# %% [markdown]
# ## Verdicts

# %% tags=["remove-input"]
page.claims(index_claims(study) + claims(study))
