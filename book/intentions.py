# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Latent intentions
#
# What do the players in each cluster want, and when do they change their minds? The paper answers
# with *hierarchical inverse Q-learning* (HIQL). Ordinary Q-learning starts from rewards and finds
# behaviour. The inverse starts from behaviour and finds the rewards that would explain it. The
# hierarchy allows several sets of rewards, the intentions, between which a player may switch.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
parameters = {}  # such as {"n_clusters": 4}

# %% tags=["remove-cell"]
import pandas as pd

from pggirl.charts import figures, plots
from pggirl.methods.intentions.decisions import Decisions, bin_edges
from pggirl.methods.intentions.hiql import FEWEST_DEVIATIONS
from pggirl.replication.claims import readings
from pggirl.replication.claims.intentions import claims
from pggirl.replication.ledger import listed
from pggirl.replication.markup import chain_columns
from pggirl.replication.page import Page
from pggirl.replication.study.whole import Study

study = Study(data, **parameters)
page = Page("intentions", study.dataset)

# %% [markdown]
# ## Reading an intention from three decisions
#
# Take two intentions. The generous one gives with probability 0.8, the wary one with 0.3. They are
# equally likely at first. A generous player stays so with probability 0.9, a wary one with 0.8.
#
# Someone gives, keeps, and keeps again. After the first decision alone, Bayes' rule makes them
# generous with probability $0.8 / (0.8 + 0.3) = 0.73$. But intentions last, so the two later
# decisions are evidence about the first round too. The forward–backward algorithm combines it all:

# %%
import numpy as np

import pggirl

gives, keeps = [0.8, 0.3], [0.2, 0.7]
example = {"initial": [0.5, 0.5], "transition": [[0.9, 0.1], [0.2, 0.8]]}
evidence = [gives, keeps, keeps]

exact = pggirl.forward_backward(evidence, **example)
paper = pggirl.forward_backward(evidence, **example, count_twice=True)
print("Probability of being generous in each round")
print("Exact protocol:  ", np.round(exact.posterior[:, 0], 2))
print("Paper's protocol:", np.round(paper.posterior[:, 0], 2))

# %% [markdown]
# The paper's protocol counts each later action twice, as the [last chapter](k-selection.ipynb)
# explained. Its intentions therefore follow single actions more closely, and seem to switch more.
#
# ## From policies to rewards
#
# A Q-learner values an action by its reward and by where it leads, with discount $\gamma$, and
# chooses better actions more often:
#
# $$
# Q(s, a) = r(s, a) + \gamma \sum_{s'} P(s' \mid s, a) \max_{a'} Q(s', a'),
# \qquad \pi(a \mid s) \propto e^{Q(s, a)}.
# $$ (bellman)
#
# With a free reward for every state and action, {eq}`bellman` can match *any* policy. So the
# rewards add an interpretation, but no restriction: HIQL is a hidden Markov model, and $\gamma$
# changes the rewards but neither the fit nor the intentions. We fit policies, and then solve for
# the rewards in closed form.
#
# The first stage fits everybody together.

# %% tags=["remove-input"]
results, clusters, pool = study.intentions, study.clusters, study.pool
pooled = results.rewarded(results.start("exact"))
decisions = Decisions.of(pool.panel, bin_edges(study.parameters.n_bins))
page.save(
    "bins",
    pd.DataFrame({"bin": range(1, decisions.n_actions + 1), "states": pooled.state_counts_}).assign(
        actions=np.bincount(decisions.action, minlength=decisions.n_actions)
    ),
)
chain = pooled.intention_frame()
page.table(
    "pooled",
    chain,
    f"The exact fit to {pool.sample.title}: {len(decisions):,} decisions, "
    + ("converged." if pooled.converged_ else "stopped at the iteration cap before converging."),
    chain_columns(chain),
)
page.save("policies", pooled.to_frame())
page.figure(
    "policies",
    figures.policies(pooled.to_frame(), "probability"),
    "Policies. Each row gives the probabilities of one's contribution, given what the others "
    f"last gave. The intentions give {listed(pooled.mean_action_)} on average."
    + ("" if pooled.state_counts_.all() else " States that never occur are left out."),
)
page.figure(
    "rewards",
    figures.policies(pooled.to_frame(), "reward"),
    f"The rewards that explain those policies, at a discount of {pooled.discount}. They sum to "
    "zero in each row, so compare them only within a row.",
)

# %% [markdown]
# ## Intentions in each cluster
#
# The second stage starts from the fit to everybody, and refits it within each cluster. The paper
# cross-validates this with folds that are balanced by mean contribution, and reports the fold with
# the best test score. It calls the intention whose peaks most often meet those of the action
# *intention 1*. We do all of that under its protocol. Under the exact one, we fit each whole
# cluster, and intention 1 is the one that gives more.

# %% tags=["remove-input"]
page.figure(
    "fig-3-examples",
    figures.by_cluster(results.examples("paper", 0.5), clusters.names),
    "Counterpart of Fig. 3, first row: each cluster's median participant under the paper's "
    "protocol, with the probability of the intention. Intentions start in the second round.",
)
for protocol, caption in [
    ("paper", "Counterpart of Fig. 3, second row: barycentres of intentions, paper's protocol."),
    ("exact", "The same barycentres under the exact protocol."),
]:
    centres = results.barycentres(protocol)
    page.save(f"barycentres-{protocol}", centres)
    page.figure(
        f"fig-3-barycentres-{protocol}",
        figures.by_cluster(centres, clusters.names, "Probability"),
        f"{caption} Each cluster has its own intentions, so compare shapes, not levels.",
    )
page.say("The other two rows of Fig. 3 are in the [chapter on clusters](clustering.ipynb).")
others = {
    f"Cluster {number}\n{label}": rows
    for label, quantile in [("gives little", 1 / 6), ("gives much", 5 / 6)]
    for number, rows in results.examples("paper", quantile).groupby("cluster")
}
page.figure(
    "fig-s9",
    figures.paths(others, columns=min(clusters.n_clusters, 6)),
    "Counterpart of Fig. S.9: two more people per cluster, from the middle of its lowest and of "
    "its highest third by mean contribution. Paper's protocol.",
)
page.save(
    "posteriors", pd.concat(results.posteriors(p).assign(protocol=p) for p in ("paper", "exact"))
)

# %% [markdown]
# ## How often do intentions switch?

# %% tags=["remove-input"]
table = results.table()
page.table(
    "table-2",
    table,
    "Counterpart of Table 2: the probability of keeping an intention for another round.",
    {
        "cluster": "Cluster",
        "name": "Name",
        "printed_stay": "Printed",
        "paper_stay_1": "Paper's protocol, intention 1",
        "paper_stay": "Paper's protocol, higher-giving",
        "exact_stay": "Exact, higher-giving",
        "identified": "Identified",
    },
)
if not table["identified"].all():
    flat = table[~table["identified"]]
    page.say(
        f"""
        A switch shows only if behaviour changes. In {"clusters" if len(flat) > 1 else "cluster"}
        {", ".join(map(str, flat["cluster"]))}, fewer than {FEWEST_DEVIATIONS} actions leave the
        commonest bin. Transitions there are **not identified**: an estimate rests on a handful of
        decisions and on where the fit started, even when seeds happen to agree.
        """
    )
stays = results.stay_by_seed()
page.save("stay-by-seed", stays)
stays = stays.assign(
    Cluster=[f"{c}: {clusters.names[c - 1]}" for c in stays["cluster"]],
    Protocol=stays["protocol"].map({"paper": "Paper's protocol", "exact": "Exact protocol"}),
).rename(columns={"stay": "Probability of staying"})
page.figure(
    "stay-by-seed",
    plots.intervals(stays, "Cluster", "Probability of staying", "Protocol", domain=(0, 1)),
    f"The higher-giving intention's stay probability over {study.parameters.n_repeats} seeds, from "
    "the pooled fit and from random starts: median and range. This is the spread of the "
    "algorithm, not a confidence interval.",
)
page.table(
    None,
    table,
    f"Counterpart of Table S.3: test scores per decision, over {study.parameters.n_folds} folds × "
    f"{study.parameters.n_repeats} repeats. Only the exact score is a log-likelihood. Every score "
    "is flattered by knowing the cluster, which was formed from whole paths.",
    {
        "cluster": "Cluster",
        "printed_score": "Printed",
        "paper_best_score": "Paper's protocol, best fold",
        "paper_mean_score": "Paper's protocol, mean",
        "exact_score": "Exact, mean",
        "exact_error": "Standard error",
    },
    digits=3,
)
page.say(
    f"""
    {table["paper_converged"].mean():.0%} of these fits converged under the paper's protocol, and
    {table["exact_converged"].mean():.0%} under the exact one.
    """
)

# %% [markdown]
# ## What would we see if nobody switched?
#
# A likelihood ratio, here twice the gain in log-likelihood, measures how much better one model fits
# than another. *Fixed types* are two intentions between which nobody ever switches. To know whether
# a ratio is large, we simulate players whose rule we know, and let them face the same partners.
#
# - **Inertia.** Players choose from the plain table of the last chapter, given their own last
#   action and the others' mean. They have no intentions.
# - **Frequent switching.** The most volatile cluster follows its two intentions from the paper's
#   protocol, and keeps each with the probability that Table 2 prints for it, 0.525.

# %% tags=["remove-input"]
page.save("likelihoods", results.likelihoods())
ratio = results.against_simulations()
ratios = ratio.reset_index()
page.save("ratios", ratios)
volatile = results.most_volatile + 1
page.table(
    None,
    ratios.assign(
        truth=ratios["null"].map(
            {"inertia": "Everyone; inertia", "frequent switching": f"Cluster {volatile}; switching"}
        ),
        question=ratios["question"].map(
            {
                "another intention": "Two intentions over one",
                "switching": "Switching over fixed types",
            }
        ),
    ),
    f"Likelihood ratios on the data, and their range over {study.parameters.n_simulations} "
    "simulated panels.",
    {
        "truth": "Who; simulated rule",
        "question": "Comparison",
        "ratio": "Data",
        "low": "Simulated, lowest",
        "high": "Simulated, highest",
    },
    digits=0,
)
inertia = ratio.loc["inertia", "switching"]
switchers = ratio.loc["frequent switching", "another intention"]
page.say(
    f"""
    Switching beats fixed types by a ratio of {inertia["ratio"]:.0f}. Players with mere inertia give
    {inertia["low"]:.0f} to {inertia["high"]:.0f}, so this
    is {"more" if inertia["ratio"] > inertia["high"] else "no more"} than inertia explains.
    """,
    f"""
    An intention that is kept only half of the time leaves no memory, and two of them look like
    one. Frequent switchers give a ratio of {switchers["low"]:.0f} to {switchers["high"]:.0f} for
    a second intention. Cluster {volatile} gives {switchers["ratio"]:.0f}.
    """,
)

# %% [markdown]
# ## Does clustering first help the estimation?
#
# The paper argues that the algorithm converges faster, and to less noisy posteriors, among people
# who are alike. Clusters are also smaller than the whole, so we add a control: random sets of the
# same sizes.

# %% tags=["remove-input"]
page.table(
    "convergence",
    results.convergence()
    .drop(columns="start")
    .groupby("fitted_to", sort=False)
    .mean()
    .reset_index(),
    "The exact protocol from single random starts. Noise is the mean distance of a start's "
    "posterior from that of the best start.",
    {
        "fitted_to": "Fitted to",
        "iterations": "Iterations",
        "noise": "Noise",
        "score": "Training score",
    },
    digits={"Iterations": 0, "Noise": 3, "Training score": 3},
)

# %% [markdown]
# ## Verdicts

# %% tags=["remove-input"]
page.claims(claims(study) + readings.claims(study))
