# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # How many clusters and intentions?
#
# The analysis rests on two numbers. Hausladen et al. choose six clusters, and two hidden
# *intentions* between which a player may switch from round to round. Do the data ask for these
# numbers? The [next chapter](intentions.ipynb) looks at what the intentions are.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
max_intentions = 5  # the largest number of intentions compared
n_bins = 5  # bins of contributions
n_folds = 5  # folds of the cross-validation
n_init = 10  # random starts of each fit
n_repeats = 10  # repeats with new folds; at default effort, at most three
effort = "default"  # "full" runs every repeat, and every random start to its end
seed = 42  # the random seed

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

import pggirl
from pggirl.charts import figures, plots
from pggirl.clustering.validity import best_n_clusters
from pggirl.core.folds import at_most
from pggirl.core.parallel import spawn_seeds
from pggirl.data.resources import printed_table
from pggirl.hiql.selection import one_standard_error_choice, score_by_k
from pggirl.replication import pipeline
from pggirl.replication.chapter import Chapter
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import by_agreement, by_protocol
from pggirl.report.wording import listed

page = Chapter("k-selection", globals())
sample = page.sample
seeds = spawn_seeds(seed, n_repeats if effort == "full" else min(n_repeats, 3))

# %% [markdown]
# ## The number of clusters
#
# The paper averages three indices. The *silhouette* asks whether people are closer to their own
# cluster than to the next. The *Davies–Bouldin index* sets the spread of each cluster against its
# distance from the most similar one. The *intra-cluster variance* is the mean squared distance to
# the own barycentre. Each is scaled to run from 0, the worst number of clusters, to 1, the best.


# %%
def indices_with(random_state):
    model = pggirl.DTWClustering(random_state=random_state)
    return pipeline.cached(pggirl.cluster_indices)(sample.panel, range(2, 21), model)


indices = indices_with(seed)
best, best_if_large = best_n_clusters(indices), best_n_clusters(indices, min_size=30)

# %% tags=["hide-input"]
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
    f"Counterpart of Fig. S.4. The average is best at {best} clusters. Below "
    "is the size of the smallest cluster.",
)
page.say(
    "The paper rejects ten clusters because some have fewer than 30 members. "
    + (
        f"Of the numbers that meet this condition here, {best_if_large} is best."
        if best_if_large
        else "Here no number of clusters meets that condition."
    ),
    """
    The average is a weak guide. Variance nearly always falls as clusters are added, while the other
    two indices often favour the fewest. Two clusters then score 1, 1 and 0, which is hard to beat
    whatever the data.
    """,
)

# %% [markdown]
# The paper does not say which games its Fig. S.4 is for. Its caption gives six clusters 100 members
# each, so they had at least 600 people. A smaller sample cannot test that figure.

# %%
if sample.origin == Origin.OWN and len(sample.panel) >= 600:
    tables = [each.set_index("n_clusters") for each in [indices, *map(indices_with, seeds)]]
    optima = np.array([each["average"].idxmax() for each in tables])
    n_small = np.array([(each["sizes"][10] < 30).sum() for each in tables])
    for claim, outcomes, values, rule in [
        ("clusters-optimum", optima == 10, optima, "the average is highest at ten"),
        ("clusters-ten-too-small", n_small >= 2, n_small, "at least two of the ten are so small"),
    ]:
        page.judge(
            claim,
            by_agreement(outcomes),
            ours=f"{listed(values, 'd')}, seed by seed",
            rule=f"With every seed, {rule}.",
            note="The paper does not say which length of game it means.",
        )
else:
    page.unchecked(
        ["clusters-optimum", "clusters-ten-too-small"],
        "This needs one length of game with at least 600 of the paper's people.",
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
# The usual, *held-out* score asks how well the model *predicts* each action from the player's past:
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
# Here the weight $w_t(k)$ is the probability of intention $k$ given *all* of the player's actions,
# with $a_t$ itself counted twice. So the weight already depends on the action being scored.
#
# Both kinds of weight come from the forward–backward algorithm. It takes a `likelihood` with a row
# for each round and a column for each intention, which holds $\pi_k(a_t \mid s_t)$.


# %%
def forward_backward(likelihood, initial, transition, count_twice=False):
    """Each intention's weight given earlier actions only, and given all actions."""
    past, future = np.empty_like(likelihood), np.ones_like(likelihood)
    past[0] = initial
    for t in range(1, len(likelihood)):  # forward: what earlier rounds say
        updated = past[t - 1] * likelihood[t - 1]
        past[t] = updated / updated.sum() @ transition
    for t in reversed(range(len(likelihood) - 1)):  # backward: what later rounds say
        ahead = transition @ (likelihood[t + 1] * future[t + 1])
        future[t] = ahead / ahead.sum()
    weight = past * likelihood * future
    if count_twice:  # as in Zhu et al.'s code, from the second decision on
        weight[1:] *= likelihood[1:]
    return past, weight / weight.sum(axis=1, keepdims=True)


# %% [markdown]
# Now let a player toss a fair coin in every round, and give or keep accordingly. Nothing can predict
# this better than $\ln \tfrac12 = -0.69$ per round. We describe the player by two intentions, one
# that nearly always gives and one that nearly always keeps.

# %%
tosses = np.random.default_rng(seed).integers(2, size=1000)
likelihood = np.array([[0.99, 0.01], [0.01, 0.99]])[tosses]
even, fair = np.full(2, 0.5), np.full((2, 2), 0.5)

past, once = forward_backward(likelihood, even, fair)
_, twice = forward_backward(likelihood, even, fair, count_twice=True)
coin = [np.log((weight * likelihood).sum(axis=1)).mean() for weight in (past, once, twice)]

# %% tags=["hide-input"]
weights = [
    "earlier actions only: the held-out score",
    "all actions, with the scored one counted once",
    "all actions, with the scored one counted twice: the paper's score",
]
page.table(
    "coin",
    pd.DataFrame({"weights": weights, "score": coin}),
    "A simulated coin, scored three ways. A score of 0 would be perfect prediction.",
    {"weights": "The weights know", "score": "Score per round"},
    digits=3,
)

# %% [markdown]
# By the paper's score, two intentions explain a coin almost perfectly. Nearly all of that comes from
# letting the weights see the action at all. Counting it twice adds a little more.
#
# The library's compiled kernel does the same sums, for many players at once. We check that on a
# lopsided chain, in which the past and the future both matter.

# %%
chain = np.array([0.7, 0.3]), np.array([[0.9, 0.1], [0.4, 0.6]])
gaps = []
for count_twice in (False, True):
    past, weight = forward_backward(likelihood, *chain, count_twice)
    kernel = pggirl.forward_backward(likelihood, *chain, count_twice=count_twice)
    gaps += [*(weight - kernel.posterior).flat, *((past * likelihood).sum(1) - kernel.predictive)]

gap = np.abs(gaps).max()
page.say(
    "The two agree to nine decimals." if gap < 1e-9 else f"**They differ by up to {gap:.1g}.**"
)

# %% [markdown]
# We therefore fit everything under two **protocols**. *The paper's protocol* is the procedure in
# Zhu et al.'s code, scored by {eq}`paper-score`. *The exact protocol* is textbook
# expectation–maximisation, scored by {eq}`held-out-score`. The
# [methods page](docs/methods.md) lists every difference. Calling the first one the paper's is
# **our reconstruction**.
#
# ## Table 1
#
# Table 1 is for the paper's first stage, which fits one model to everybody. *HIQL*, hierarchical
# inverse Q-learning, is its name for the model. At default effort, a large simulated panel is cut to
# 200 people.

# %%
pool = page.dataset.pool_of(sample)
if pool.origin == Origin.SIMULATED and effort != "full":
    pool = replace(pool, panel=at_most(pool.panel, 200, seed))
panel, candidates = pool.panel, range(1, max_intentions + 1)
page.stop_unless((panel.n_decisions > 0).sum() > 1, "Too few people played two rounds in a row.")


def hiql(k, protocol="exact", **changes):
    screen_iter = pipeline.screening(protocol, panel, effort)
    settings = {"n_bins": n_bins, "n_init": n_init, "random_state": seed, "n_jobs": None}
    return pggirl.HIQL(k, protocol, screen_iter=screen_iter, **settings | changes)


# %% [markdown]
# As a control, we redraw every action from a model with *one* intention, so that nobody ever
# switches. The teaching copy [mixes two designs](data.ipynb), and each gets its own policy. A model
# of everybody can then gain a little from a second intention, by telling the designs apart.

# %%
designs = [pool.designs == design for design in np.unique(pool.designs)]


def one_intention(random_state):
    own = panel.own.copy()
    for who, each in zip(designs, spawn_seeds(random_state, len(designs)), strict=True):
        people = panel.take(who)
        own[who[panel.owner]] = pipeline.fitted(hiql(1), people).sample(people, each).own
    return panel.assign(own=own, simulated=True)


# %% [markdown]
# We score each number of intentions under both protocols, on the data and on the control. The paper's
# folds split participants. People in one group influence each other, so a last case keeps groups
# whole. Each repeat has new folds and a new control.

# %%
tables = []
for each in seeds:
    control = one_intention(each)
    cases = {
        "paper": ("paper", panel, "participant"),
        "paper, one intention": ("paper", control, "participant"),
        "held out": ("exact", panel, "participant"),
        "held out, one intention": ("exact", control, "participant"),
        "held out, whole groups": ("exact", panel, None),
    }
    for case, (protocol, players, by) in cases.items():
        table = pipeline.cached(score_by_k)(
            hiql(1, protocol), players, candidates, n_folds=n_folds, by=by, random_state=each
        )
        tables.append(table.assign(gain=table["score"].diff(), design=case, seed=each))

repeats = pd.concat(tables).set_index(["design", "n_intentions", "seed"])
by_case = repeats.groupby(level=["design", "n_intentions"], sort=False)
scores = by_case.mean().assign(monte_carlo_error=by_case["gain"].sem())
gains = repeats["gain"].unstack("n_intentions").drop(columns=1)  # a row per case and seed

# %% [markdown]
# The table's other half is the Bayesian information criterion (BIC), where lower is better. The usual
# one is $p \ln N - 2 \ln L$, for $p$ parameters, $N$ decisions and their likelihood $L$. The paper
# does not give its own formula. Its four values fit
#
# $$
# \bigl(10K + K(K-1)\bigr) \ln n - 2 \bar\ell,
# $$ (paper-bic)
#
# for $K$ intentions, $n$ people in a test fold, and the mean test score $\bar\ell$ of a *single*
# decision. That is nearly all penalty, so it rises at every step, and by more each time.


# %%
def paper_bic(k, mean_score, n_test):
    return (10 * k + k * (k - 1)) * np.log(n_test) - 2 * mean_score


fits = [pipeline.fitted(hiql(k), panel) for k in candidates]
criteria = pd.DataFrame(
    (fit.n_intentions, fit.n_parameters_, fit.log_likelihood_, fit.aic(panel), fit.bic(panel))
    for fit in fits
).set_axis(["n_intentions", "n_parameters", "log_likelihood", "aic", "bic"], axis=1)
criteria["paper_bic"] = paper_bic(
    np.array(candidates), scores.loc["paper", "score"].to_numpy(), len(panel) / n_folds
)
criteria["paper_bic_change"] = criteria["paper_bic"].diff()

printed = printed_table("hausladen_table_1").set_index("n_intentions")
implied = np.diff(paper_bic(np.arange(1, 6), np.cumsum([0, *printed["gain"]]), 2938 / 5))

# %% tags=["hide-input"]
page.save("scores", scores.reset_index()[["n_intentions", *scores, "design"]])
labels = {
    "paper": "Paper's protocol",
    "paper, one intention": "Paper's protocol, one intention (simulated)",
    "held out": "Exact protocol",
    "held out, one intention": "Exact protocol, one intention (simulated)",
    "held out, whole groups": "Exact protocol, with groups kept whole",
}
mean_gain, by_k = gains.groupby("design").mean(), criteria.set_index("n_intentions")
halves = {
    "Gain in test score": {"As printed": printed["gain"]}
    | {label: mean_gain.loc[case] for case, label in labels.items()},
    "Change in BIC": {
        "As printed": printed["bic_change"],
        "Paper's protocol": by_k["paper_bic_change"][1:],
        "Exact protocol": by_k["bic"].diff()[1:],
    },
}
halves = {
    half: pd.DataFrame(rows).T.rename(columns=lambda k: f"{k - 1} → {k}").rename_axis("Score")
    for half, rows in halves.items()
}
error = scores["monte_carlo_error"].max()
page.table(
    "table-1",
    halves["Gain in test score"].join(halves["Change in BIC"].add_prefix("BIC, ")).reset_index(),
    f"Counterpart of Table 1: what each added intention changes, for {len(panel):,} people in "
    f"{pool.title}. Gains are per decision, over {n_folds} folds. "
    + f"They are means of {len(seeds)} repeats, with Monte Carlo errors of at most {error:.3f}. "
    * (len(seeds) > 1)
    + "The exact protocol has the usual BIC, and the paper's protocol our reading of its formula.",
    shown=pd.concat(halves, names=["Measure"]).reset_index(),
)
page.say(
    f"""
    The printed rows are for all 2,938 people. With that number and the printed gains, our reading
    of the formula gives changes in BIC of {listed(implied, ".1f")}. Where the paper's protocol comes
    close to the printed rows, that is evidence that the authors used it, not proof.
    """
)

# %% [markdown]
# The paper's claims are about the steps up to five intentions. Each must hold in every repeat.

# %%
paper, exact = gains.loc["paper", :5], gains.loc["held out", :5]
both = f"{listed(paper.mean())} under the paper's protocol; {listed(exact.mean())} held out"


def judge_gains(claim, test, rule):
    outcome = by_protocol(by_agreement(test(paper)), by_agreement(test(exact)))
    page.judge(claim, outcome, ours=both, rule=f"In every repeat, {rule}.", on=pool.origin)


if pool.origin == Origin.OTHER:
    page.unchecked("k-printed-gains", "The printed numbers belong to the paper's data.")
else:
    judge_gains(
        "k-printed-gains",
        lambda gain: (gain - printed["gain"]).abs().max(axis=1) < 0.15,
        "each gain, rounded to one decimal, is within 0.1 of the printed one",
    )
judge_gains("k-steady-gains", lambda gain: gain.min(axis=1) > 0, "each gain is positive")

if max_intentions > 2:
    judge_gains("k-largest-gain", lambda gain: gain.idxmax(axis=1) == 2, "the first is the largest")
else:
    page.unchecked("k-largest-gain", "One step cannot be compared. Raise max_intentions.")

by_bic = criteria["n_intentions"][criteria["bic"].idxmin()]
page.unchecked(
    "k-bic",
    "By our reading of the paper's formula, the first increase is the smallest on almost any data, "
    "so it is no test. The usual BIC is another quantity: it changes by "
    f"{listed(criteria['bic'].diff()[1:], '.0f')}, and is lowest at {by_bic}.",
)

# %% [markdown]
# ## What does the gain show?
#
# A gain is evidence of a second intention only if players with one intention do not give it too.

# %% tags=["hide-input"]
observed = "Simulated players of many kinds" if page.simulated else "Real players"
redrawn = "Simulated players with one intention each"
by_paper, by_past = "The paper's score,\nas we reconstruct it", "A score that\nonly predicts"
bars = {
    (by_paper, observed): mean_gain.loc["paper"],
    (by_paper, redrawn): mean_gain.loc["paper, one intention"],
    (by_past, observed): mean_gain.loc["held out"],
    (by_past, redrawn): mean_gain.loc["held out, one intention"],
}
x, y = "Hidden intentions in the model", "Gain in log score per decision"
bars = pd.concat(bars, names=["Score", "Players", x]).reset_index(name=y)
bars[x] = [f"{k - 1} → {k}" for k in bars[x]]
chart = plots.bars(bars, x, y, "Players", facet="Score").resolve_scale(x="shared")
second = mean_gain[2]
page.figure(
    "gains",
    figures.stacked(
        {"Does one more hidden intention explain giving to a public good better?": chart}
    ),
    f"By the paper's score, a second intention gains {second['paper']:.2f} on the data, and "
    f"{second['paper, one intention']:.2f} on simulated players who have only one. By the held-out "
    f"score, which only predicts, it gains {second['held out']:.2f} and "
    f"{second['held out, one intention']:.2f}.",
)


# %%
def beats_control(case):
    """In each repeat: does the control gain less than half as much from a second intention?"""
    real, control = gains.loc[case, 2], gains.loc[f"{case}, one intention", 2]
    return (real > 0) & (control < real / 2)


by_its_score, by_prediction = beats_control("paper"), beats_control("held out")
page.judge(
    "k-gain-is-evidence",
    by_agreement(by_its_score),
    ours=f"{second['paper']:.2f} on the data, and {second['paper, one intention']:.2f} when every "
    f"action comes from one intention. The held-out gain ({second['held out']:.2f} against "
    f"{second['held out, one intention']:.2f}) passes the same test in {by_prediction.sum()} of "
    f"{len(seeds)} repeats",
    rule="Under the paper's protocol, in every repeat, the control gains less than half as much.",
    note="This is about the score as we reconstruct it, on the people whom we have. It does not show "
    "that there is only one intention.",
    on=pool.origin,
    see=["gains", "table-1"],
)

# %% [markdown]
# ## Which number of intentions predicts best?
#
# The paper weighs gains against BIC by judgement. A common rule instead takes the smallest model
# whose held-out score is within one standard error of the best. We apply it with groups kept whole.

# %%
grouped = scores.loc["held out, whole groups"].reset_index()
choice = one_standard_error_choice(grouped)

# %% tags=["hide-input"]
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
page.table(
    "criteria",
    criteria.join(printed["bic_change"], on="n_intentions"),
    f"The exact fits to everybody. Lower criteria are better, and the usual BIC prefers {by_bic}. "
    "Akaike's criterion (AIC) has a milder penalty.",
    {
        "n_intentions": "Intentions",
        "n_parameters": "Parameters",
        "log_likelihood": "Log-likelihood",
        "aic": "AIC",
        "bic": "BIC",
    },
    digits=1,
)

# %%
page.unchecked(
    "k-two-is-best",
    "The paper states no rule for its trade-off, and its two reasons have rows of their own. Of 1 "
    f"to {max_intentions}, our held-out rule chooses {choice}, and the usual BIC {by_bic}.",
)

# %% [markdown]
# ## Is it intentions, or habit?
#
# A held-out gain shows that a player's past says something about the next action. It does not show
# why. The state leaves out the most obvious predictor of what I give today: what I gave last time.
# So we add that to the state. With one intention, the model is then just a table of actions given
# the own last action and the others' mean. Every model here is fitted within each design, so that
# none gains by telling them apart.

# %%
rows, folds = [], {"n_folds": n_folds, "n_repeats": len(seeds), "random_state": seed}
share = np.bincount(pool.designs, panel.n_decisions) / panel.n_decisions.sum()
for own_lag, k in [(False, 1), (False, 2), (True, 1), (True, 2), (True, 3)]:
    model = hiql(k, own_lag=own_lag)
    results = [
        pipeline.cached(pggirl.cross_validate)(model, people, **folds)
        for people in map(panel.take, designs)
    ]
    means, errors = np.array([(each.mean, each.standard_error) for each in results]).T
    rows.append((own_lag, k, share @ means, np.linalg.norm(share * errors)))

lagged = pd.DataFrame(rows, columns=["own_lag", "n_intentions", "score", "standard_error"])
score = lagged.set_index(["own_lag", "n_intentions"])["score"]
by_intention, by_habit = score[False, 2] - score[False, 1], score[True, 1] - score[False, 1]

# %% tags=["hide-input"]
page.table(
    "own-lag",
    lagged,
    "Held-out log-likelihood per decision, within designs and on the same folds. Higher is better.",
    {
        "own_lag": "Sees own last action",
        "n_intentions": "Intentions",
        "score": "Score",
        "standard_error": "Standard error",
    },
    digits=3,
)
page.say(
    f"""
    A second intention gains {by_intention:.3f}, and the own last action {by_habit:.3f}. On top of
    that action, a second and a third intention change the score by
    {listed(score[True].diff().dropna(), "+.3f")}.
    """,
    """
    These fits are like the paper's first stage only. Its full model is fitted per cluster, and meets
    the table in a [later contest](robustness.ipynb). Whether people [switch](switching.ipynb) between
    intentions has a chapter of its own.
    """,
)

# %% [markdown]
# We put the same test to both scores. If the held-out score could not tell the data from the control
# either, the fault might lie with the control or the data, and not with the paper's score.

# %%
if by_its_score.all():
    headline = "The measure of fit behind two hidden intentions passes our control."
elif not by_its_score.any() and by_prediction.all():
    headline = "The measure of fit behind two hidden intentions rises even when there is only one."
else:
    headline = "These data do not settle what the fit of two hidden intentions shows."
real, control = second["paper"], second["paper, one intention"]
who = "simulated players of many kinds" if page.simulated else "real people"
one = "simulated players who have only one"
fit = "Hausladen et al.'s measure of fit, as we reconstruct it,"
if 0 < 0.75 * real < control < real:
    effect = f"improves {fit} almost as much for {one} ({control:.2f}) as for {who} ({real:.2f})"
else:
    effect = f"changes {fit} by {control:+.2f} for {one}, and by {real:+.2f} for {who}"
persists = by_prediction.all() and by_intention > 0

page.finding(
    "score",
    headline,
    f"""Adding a second hidden intention {effect}. A test that predicts each choice from earlier ones
    {"does tell" if by_prediction.all() else "does not reliably tell"} the two apart
    ({second["held out"]:.2f} against {second["held out, one intention"]:.2f})"""
    + (": past play matters, but this does not show why." if persists else "."),
    check=f"""The control gains less than half as much as the data in {by_its_score.sum()} of
    {len(seeds)} repeats by the paper's score, and in {by_prediction.sum()} by the held-out score.
    Within designs, the held-out gain is {by_intention:.2f} from a second intention, and
    {by_habit:.2f} from the own last action instead.""",
    front=True,
    see=["gains", "table-1", "own-lag"],
)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
page.answer(
    f"""
    The paper's three indices are best here at {best} clusters, but they are a weak guide.
    {headline} A second intention gains {second["paper"]:.2f} on the data, and
    {second["paper, one intention"]:.2f} on the control. Held out, it gains {second["held out"]:.2f},
    and the one-standard-error rule chooses {choice} of up to {max_intentions}. Such a gain can come
    from habit or from lasting differences between people, as well as from switching. So Table 1
    alone neither shows nor rules out that people switch between two intentions.
    """
)
