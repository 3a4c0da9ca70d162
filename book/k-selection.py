# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # How many clusters and intentions?
#
# The analysis rests on two numbers. Hausladen et al. find that ten clusters score best, but take six
# so that none is too small. They then give each player two hidden *intentions*, between which the
# player may switch from round to round. Their reason is Table 1: a second intention improves the fit
# more than any later one, and costs least. Do the data ask for these numbers?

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
import altair as alt
import numpy as np
import pandas as pd

import pggirl
from pggirl.charts import plots
from pggirl.replication import Chapter, Origin, Verdict, by_protocol, printed_table

page = Chapter("k-selection", globals())
sample = page.sample
seeds = page.seeds(n_repeats if effort == "full" else min(n_repeats, 3))

# %% [markdown]
# ## The number of clusters
#
# The paper averages three indices. The *silhouette* asks whether people are closer to their own
# cluster than to the next. The *Davies–Bouldin index* sets each cluster's spread against its distance
# from the most similar one. The *variance* is the mean squared distance to the own barycentre. Each is
# scaled to run from 0, the worst number of clusters, to 1, the best.


# %%
def indices_with(random_state):
    model = pggirl.DTWClustering(random_state=random_state)
    table = page.cached(pggirl.cluster_indices)(sample.panel, range(2, 21), model)
    return model, table.assign(n_small=[(sizes < 30).sum() for sizes in table.pop("sizes")])


def best_of(table):
    return table.set_index("n_clusters")["average"].idxmax()


clustering, indices = indices_with(seed)

# %% tags=["hide-input"]
names = {
    "average": "Average",
    "silhouette_scaled": "Silhouette",
    "davies_bouldin_scaled": "Davies–Bouldin",
    "variance_scaled": "Variance",
}
scaled = indices.melt("n_clusters", list(names), "index", "scaled_index").replace(names)
above = plots.lines(scaled, "n_clusters", "scaled_index", "index", points=True)
below = plots.lines(
    indices.assign(of="All"), "n_clusters", "smallest", "of", points=True, height=80
)
page.figure(
    "fig-s4",
    (above & below).resolve_scale(color="independent"),
    "Counterpart of Fig. S.4",
    f"The average is best at {best_of(indices)} clusters.",
    data=indices,
)

# %% [markdown]
# The average is a weak guide. Variance nearly always falls as clusters are added, while the other two
# indices often favour the fewest. Two clusters then score 1, 1 and 0, which is hard to beat. The
# paper does not say which games its figure is for, but its caption implies at least 600 people.

# %%
if sample.origin == Origin.OWN and len(sample.panel) >= 600:
    tables = [indices_with(each)[1] for each in seeds]
    n_small = [table.set_index("n_clusters")["n_small"][10] for table in tables]
    page.judge(
        "clusters-optimum",
        [best_of(table) == 10 for table in tables],
        see=indices,
        ours=f"{best_of(indices)}",
        rule="With every seed, the average is highest at ten.",
        draws="n_repeats",
    )
    page.judge(
        "clusters-ten-too-small",
        [count >= 2 for count in n_small],
        see=indices,
        ours=f"{n_small[0]} of them",
        rule="With every seed, at least two are so small.",
        draws="n_repeats",
    )

# %% [markdown]
# ## Two ways to score a model
#
# Contributions are cut into equal bins. From the second round on, the *state* $s_t$ is what the others
# gave in the round before, and the *action* $a_t$ is the own contribution. An intention $k$ is a table
# of probabilities $\pi_k(a \mid s)$, its *policy*. Intentions follow a Markov chain. The paper calls
# this model *hierarchical inverse Q-learning* (HIQL).
#
# More intentions always fit better, so the paper fits on some people and scores on others. The usual,
# *held-out* score asks how well the model predicts each action from the player's past:
#
# $$
# \ln \sum_k \Pr(k \mid a_1, \dots, a_{t-1}) \; \pi_k(a_t \mid s_t).
# $$ (held-out-score)
#
# The paper does not print its score. It links to its code, which we did not have, and says that it
# follows Zhu et al. Their public code has
#
# $$
# \ln \sum_k w_t(k) \; \pi_k(a_t \mid s_t).
# $$ (paper-score)
#
# Here $w_t(k)$ is the probability of intention $k$ given *all* of the player's actions, with $a_t$
# itself counted twice. So the weight has already seen the action that it scores. Both kinds of weight
# come from the forward–backward algorithm, whose `likelihood` holds $\pi_k(a_t \mid s_t)$ for each
# round and intention.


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
# this better than $\ln \tfrac12 = -0.69$ per round. We describe the player by two intentions, one that
# nearly always gives and one that nearly always keeps.

# %%
tosses = np.random.default_rng(seed).integers(2, size=1000)
likelihood = np.array([[0.99, 0.01], [0.01, 0.99]])[tosses]
even, fair = np.full(2, 0.5), np.full((2, 2), 0.5)

past, once = forward_backward(likelihood, even, fair)
_, twice = forward_backward(likelihood, even, fair, count_twice=True)
weights = {
    "Earlier actions only: the held-out score": past,
    "All actions, with the scored one counted once": once,
    "All actions, with it counted twice: the paper's score": twice,
}
coin = pd.DataFrame(
    {"the_weights_know": name, "score": np.log((weight * likelihood).sum(axis=1)).mean()}
    for name, weight in weights.items()
)
note = "A score of 0 would be perfect prediction."
page.table("coin", coin, "A simulated coin, scored three ways", note, digits=3)

# %% [markdown]
# By the paper's score, two intentions explain a coin almost perfectly.
#
# We therefore fit everything under two **protocols**. *The paper's protocol* is the procedure in Zhu
# et al.'s code, scored by {eq}`paper-score`. Calling it the paper's is **our reconstruction**. *The
# exact protocol* is textbook estimation, scored by {eq}`held-out-score` on groups that the fit did not
# see. The [manual](docs/methods.md#two-protocols) lists every difference.
#
# ## Table 1
#
# A gain is evidence of a second intention only if players with one do not give it too. So as a control
# we redraw every action from a model with *one* intention, fitted within each design. Each repeat has
# new folds and a new control.

# %%
pool = page.affordable(page.dataset.pool_of(sample))
panel, candidates = pool.panel, range(1, max_intentions + 1)
page.stop_unless((panel.n_decisions > 0).sum() > 1, "two people who played two rounds in a row")


def hiql(k, protocol="exact", bins=n_bins):
    settings = {"n_init": n_init, "screen_iter": page.screening(protocol), "random_state": seed}
    return pggirl.HIQL(k, protocol, n_bins=bins, **settings)


def one_intention(bins, random_state):
    own = panel.own.copy()
    for number, (design, people) in enumerate(panel.by(pool.designs).items()):
        replay = page.fit(hiql(1, bins=bins), people).sample(people, random_state + number)
        own[(pool.designs == design)[panel.owner]] = replay.own
    return panel.assign(own=own, simulated=True)


def cross_validated(bins, random_state):
    players = {"data": panel, "control": one_intention(bins, random_state)}
    for protocol, by in [("paper", "participant"), ("exact", None)]:
        folds = {"n_folds": n_folds, "by": by, "random_state": random_state}
        for who, people in players.items():
            for k in candidates:
                found = page.cached(pggirl.cross_validate)(hiql(k, protocol, bins), people, **folds)
                yield bins, protocol, who, random_state, k, found.mean, found.standard_error


page.compare_settings(clustering, hiql(2, "paper"), hiql(2))
runs = [(n_bins, each) for each in seeds] + [(bins, seed) for bins in {2, 3, 5, 7} - {n_bins}]
scores = pd.DataFrame(
    [row for run in runs for row in cross_validated(*run)],
    columns=["n_bins", "protocol", "players", "seed", "n_intentions", "score", "standard_error"],
)
scores["gain"] = scores["score"].diff().where(scores["n_intentions"] > 1)

here = scores[scores["n_bins"] == n_bins].set_index(["protocol", "players", "seed", "n_intentions"])
here = here.sort_index()
gains = here["gain"].dropna().unstack()  # a row per protocol, players and seed
paper, exact = gains.loc["paper", "data"], gains.loc["exact", "data"]
printed = printed_table("hausladen_table_1").set_index("n_intentions")


# %% tags=["hide-input"]
def by_step(rows, name):
    table = pd.concat(rows, names=["row", "step"]).dropna().reset_index(name=name)
    return table.assign(step=[f"{k - 1} → {k}" for k in table["step"]]).rename(
        columns={"row": "from"}
    )


rows = {
    "As printed": printed["gain"],
    "Paper's protocol": paper.mean(),
    "… on the control": gains.loc["paper", "control"].mean(),
    "Exact protocol": exact.mean(),
    "… on the same control": gains.loc["exact", "control"].mean(),
}
page.save("scores", scores)
page.table(
    "table-1",
    table_1 := by_step(rows, "gain"),
    "Counterpart of Table 1: gains",
    f"The gain in score per decision from each added intention, for {panel.n_participants:,} "
    f"people, as the mean of {len(seeds)} repeats. The printed row is for all 2,938. The control is "
    "simulated.",
    across="step",
)


# %%
def judge_gains(claim, test, tell, rule):
    page.judge(
        claim,
        by_protocol(test(paper), test(exact)),
        see=table_1,
        ours=f"""{tell(paper.mean())} under the paper's protocol, and {tell(exact.mean())} under
        the exact one""",
        rule=f"{rule} The exact protocol is enough; the paper's alone gives a qualified verdict.",
        on=pool.origin,
        draws="n_repeats",
    )


if pool.origin != Origin.OTHER:
    judge_gains(
        "k-printed-gains",
        lambda gain: (gain.mean() - printed["gain"]).abs().max() < 0.15,
        lambda gain: f"gains from {gain.iloc[0]:.2f} to {gain.iloc[-1]:.2f}",
        "Each gain's mean over the repeats, to one decimal, is within 0.1 of the printed one.",
    )
judge_gains(
    "k-steady-gains",
    lambda gain: gain.min(axis=1) > 0,
    lambda gain: f"at least {gain.min():.2f}",
    "In every repeat, each gain is positive.",
)
if max_intentions > 2:
    judge_gains(
        "k-largest-gain",
        lambda gain: gain.idxmax(axis=1) == 2,
        lambda gain: f"{gain.iloc[0]:.2f} against {gain.iloc[1:].max():.2f}",
        "In every repeat, the first is the largest.",
    )

# %% [markdown]
# The table's other half is the Bayesian information criterion (BIC), where lower is better. The usual
# one is $p \ln N - 2 \ln L$, for $p$ parameters, $N$ decisions and their likelihood $L$. The paper does
# not give its formula. We searched for one that fits its four values, and found
#
# $$
# \bigl(10K + K(K-1)\bigr) \ln n - 2 \bar\ell,
# $$ (paper-bic)
#
# for $K$ intentions, $n$ people in a test fold, and the mean score $\bar\ell$ of a *single* decision.
# That is nearly all penalty. It must rise at every step, and by more each time, on almost any data.


# %%
def paper_bic(score, in_a_fold):
    k = score.index.to_numpy()
    return (10 * k + k * (k - 1)) * np.log(in_a_fold) - 2 * score


their_scores = printed["gain"].reindex(range(1, 6), fill_value=0).cumsum()
our_scores = here.loc["paper", "data"]["score"].groupby("n_intentions").mean()
usual_bic = pd.Series({k: page.fit(hiql(k), panel).bic(panel) for k in candidates})
changes = {
    "As printed": printed["bic_change"],
    "Our formula, on the printed gains and 2,938 people": paper_bic(their_scores, 2938 / 5).diff(),
    "Our formula, on these people": paper_bic(our_scores, len(panel) / n_folds).diff(),
    "The usual BIC, on these people": usual_bic.diff(),
}
as_printed, implied, by_formula, by_usual = (each.dropna() for each in changes.values())

bic = by_step(changes, "change")
page.table("table-1-bic", bic, "Counterpart of Table 1: changes in BIC", across="step", digits=1)

# %%
if max_intentions > 2:
    page.judge(
        "k-bic",
        by_protocol(*(each.min() > 0 and each.idxmin() == 2 for each in (by_formula, by_usual))),
        see=bic,
        ours=f"""a second intention changes it by {by_formula[2]:.1f} by our reading of the formula,
        which rises on almost any data, and by {by_usual[2]:.1f} by the usual one""",
        rule="""Every change is positive, and the first is the smallest. Our formula alone gives a
        qualified verdict.""",
        on=pool.origin,
    )

# %% [markdown]
# ## What does the gain show?
#
# The figure sets the data beside the control. Choose a number of bins; the text stays about the run
# above.

# %% tags=["hide-input"]
keys = ["n_bins", "protocol", "players", "n_intentions"]
mean_gains = scores.dropna(subset="gain").groupby(keys, as_index=False, sort=False)["gain"].mean()
drawn = mean_gains.assign(
    step=[f"{k - 1} → {k}" for k in mean_gains["n_intentions"]],
    protocol=mean_gains["protocol"].map(
        {"paper": "The paper's score, as we reconstruct it", "exact": "A score that only predicts"}
    ),
    players=mean_gains["players"].map(
        {"data": "The data", "control": "Simulated players with one intention"}
    ),
).round(4)
bars = (
    alt.Chart(drawn, width=270, height=200)
    .mark_bar()
    .encode(
        alt.X("step:O", title="Hidden intentions in the model").axis(labelAngle=0),
        alt.XOffset("players:N", sort="descending"),
        alt.Y("gain:Q", title="Gain in score per decision").axis(tickCount=5),
        alt.Color("players:N", title=None, sort="descending"),
        tooltip=[alt.Tooltip("players:N", title="Players"), alt.Tooltip("gain:Q", title="Gain")],
    )
    .facet(column=alt.Column("protocol:N", title=None, sort="descending"))
)
page.figure(
    "gains",
    plots.what_if(bars, "n_bins", sorted({2, 3, 5, 7, n_bins}), 5, "Bins"),
    "What each added intention gains",
    "Other numbers of bins than the chapter's have one repeat.",
    data=mean_gains,
)

# %% [markdown]
# A gain counts as evidence only if players with one intention gain less than half as much. If neither
# score passed that test, the fault might lie with those players, so we try both.

# %%
second = gains[2].unstack("players")
tells_apart = (second["data"] > 0) & (second["control"] < second["data"] / 2)
(real, control), (real_exact, control_exact) = (
    second.loc[protocol, ["data", "control"]].mean() for protocol in ("paper", "exact")
)
page.judge(
    "k-gain-is-evidence",
    tells_apart["paper"] if tells_apart.groupby("protocol").all().any() else Verdict.INCONCLUSIVE,
    see=table_1,
    ours=f"a gain of {real:.2f} on the data, and of {control:.2f} on players with one intention",
    rule="""Under the paper's protocol, in every repeat, the control gains less than half as much.
    Nothing is decided if neither score does that.""",
    on=pool.origin,
    draws="n_repeats",
)

# %% [markdown]
# ## Which number predicts best?
#
# The paper takes the step with the largest gain and the least rise in BIC. We judged both above. Such a
# rule favours the first step in almost any data. We apply two usual rules: the lowest usual
# BIC, and the fewest intentions whose held-out score is within one standard error of the best.


# %%
def fewest_as_good(table):
    best = table.loc[table["score"].idxmax()]
    return table.index[table["score"] >= best["score"] - best["standard_error"]].min()


chosen = [fewest_as_good(here.loc["exact", "data", each]) for each in seeds]
criteria = here.loc["exact", "data", seed][["score", "standard_error"]].assign(BIC=usual_bic)
criteria = criteria.reset_index()

note = "The held-out score per decision, in the first repeat, and the usual BIC."
digits = {"score": 3, "standard_error": 3, "BIC": 0}
page.table("criteria", criteria, "Choosing the number of intentions", note, digits=digits)

# %% [markdown]
# The paper goes on to fit each cluster by itself. If each had two intentions of its own, the pooled
# players would need more. So we also ask the usual BIC within each cluster.

# %%
in_clusters = ""
if page.applies(sample.has_the_named_six(6), "the paper's own 10-round games"):
    clusters = sample.panel.by(page.fit(clustering, sample.panel).labels_ + 1)
    picks = [
        min(candidates, key=lambda k: page.fit(hiql(k), people).bic(people))
        for people in clusters.values()
    ]
    sizes = list(map(len, clusters.values()))
    by_cluster = pd.DataFrame({"cluster": list(clusters), "size": sizes, "n_intentions": picks})
    page.table("by-cluster", by_cluster, "The best number within each cluster")
    two = by_cluster.query("n_intentions == 2")["size"]
    in_clusters = f""", though the latter picks two for {len(two)} of the {len(sizes)} clusters, with
    {two.sum()} of the {sum(sizes)} people"""

# %%
page.judge(
    "k-two-is-best",
    [2 in (each, usual_bic.idxmin()) for each in chosen],
    see=criteria,
    ours=f"""among 1 to {max_intentions}, prediction picks {chosen[0]} and the usual criterion of fit
    picks {usual_bic.idxmin()}{in_clusters}; further intentions may only stand in for habits and
    lasting differences""",
    rule="In every repeat, at least one of the two usual rules chooses two.",
    on=pool.origin,
    draws="n_repeats",
)

# %% [markdown]
# ## What we found

# %%
miss = (implied - as_printed).abs().max()  # rounding the printed numbers allows up to 0.15
table_1_is_no_evidence = (
    control > 0.75 * real and tells_apart["exact"].all() and miss < 0.15 and min(chosen) > 2
)
indices_prefer_two = best_of(indices) == 2

# %% tags=["hide-input"]
page.finding(
    "score",
    table_1_is_no_evidence,
    "As we reconstruct it, the evidence for two hidden intentions also appears among simulated players "
    "who have only one.",
    f"""Hausladen et al. choose two intentions by a measure of fit that they do not spell out. We come
    close to their numbers if the model may see each choice before it is scored on it. By that measure, a
    second intention improves the fit by {real:.2f} for real people, but also by {control:.2f} for simulated
    players with just one. Scored by prediction, a second does help real people more than those players.
    Further ones help too, perhaps only as stand-ins for habits, or for differences between the patterns.""",
    see=table_1,
)
page.conclude(
    table_1_is_no_evidence and indices_prefer_two,
    f"""
    If our reconstruction is right, Table 1's gains come mostly from the way of scoring, and its BIC
    mostly from the penalty. That we come so close is evidence for it, and not proof.

    This does not show that there is only one intention. Scored by prediction, a second one gains
    {real_exact:.2f} on the data against {control_exact:.2f} on the control. So a player's past says
    something about the next choice. Whether that is habit, lasting differences between people or
    [switching](switching.ipynb) takes another test.

    As for the clusters, the indices ask for neither six nor ten among these people. They are a weak
    guide, though, and the paper had more people.
    """,
)
page.close()
