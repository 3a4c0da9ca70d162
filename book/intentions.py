# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Latent intentions
#
# What do the players in each cluster want, and when do they change their minds? Hausladen et al.
# answer with *hierarchical inverse Q-learning* (HIQL). Ordinary Q-learning starts from rewards and
# finds behaviour. The inverse starts from behaviour and finds the rewards that would explain it. The
# hierarchy allows several sets of rewards, the intentions, between which a player may switch.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_clusters = 6  # the number of clusters
n_intentions = 2  # the number of intentions
n_bins = 5  # equal bins for contributions
discount = 0.99  # changes the rewards only
n_init = 10  # random starts per fit
n_folds = 5  # folds of cross-validation
n_repeats = 10  # repeats of cross-validation, and of single random starts
n_simulations = 19  # simulated panels per comparison
effort = "default"  # "full" judges over ten seeds, and runs every start to its end
seed = 42  # the random seed

# %%
from copy import copy
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.base import clone

import pggirl
from pggirl.beyond.regimes.responses import likelihood_ratio
from pggirl.charts import figures, plots
from pggirl.clustering.profiles import trajectory_measures
from pggirl.core.describe import clustered_mean, decline
from pggirl.core.parallel import spawn_seeds
from pggirl.data.resources import printed_table
from pggirl.hiql.estimator import FEWEST_DEVIATIONS
from pggirl.hiql.rewards import solve_rewards
from pggirl.replication import pipeline
from pggirl.replication.chapter import Chapter
from pggirl.replication.ledger import Verdict, by_agreement, by_protocol, by_sign
from pggirl.report.wording import chain_columns, listed

page = Chapter("intentions", globals())
sample, panel = page.sample, page.sample.panel
pool = page.dataset.pool_of(sample)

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
gives, keeps = [0.8, 0.3], [0.2, 0.7]
example = {"initial": [0.5, 0.5], "transition": [[0.9, 0.1], [0.2, 0.8]]}
evidence = [gives, keeps, keeps]

exact = pggirl.forward_backward(evidence, **example)
paper = pggirl.forward_backward(evidence, **example, count_twice=True)
print("Probability of being generous in each round")
print("Exact protocol:  ", np.round(exact.posterior[:, 0], 2))
print("Paper's protocol:", np.round(paper.posterior[:, 0], 2))

# %% [markdown]
# The *exact* protocol is the textbook algorithm. The *paper's* protocol, as we reconstruct it, counts
# each later action twice, as the [chapter on the number of intentions](k-selection.ipynb) explains.
# Its intentions therefore follow single actions more closely, and seem to switch more.
#
# ## From policies to rewards
#
# The state $s$ is what the others last gave, and the action $a$ is what I give, both in bins. A
# Q-learner gives each action a value $Q$: its reward $r$, and the worth of the next state $s'$,
# which comes with probability $P$ and is discounted by $\gamma$. The *policy* $\pi$ chooses better
# actions more often:
#
# $$
# Q(s, a) = r(s, a) + \gamma \sum_{s'} P(s' \mid s, a) \max_{a'} Q(s', a'),
# \qquad \pi(a \mid s) \propto e^{Q(s, a)}.
# $$ (bellman)
#
# With a free reward for every state and action, {eq}`bellman` can match *any* policy. So the
# rewards add an interpretation, but no restriction: HIQL is a hidden Markov model, and $\gamma$
# changes the rewards but neither the fit nor the intentions. The first stage fits policies to
# everybody together. We then solve for the rewards in closed form.


# %%
def hiql(protocol, people, **changes):
    screen_iter = pipeline.screening(protocol, people, effort)
    model = pggirl.HIQL(n_intentions, protocol, n_bins=n_bins, n_init=n_init, random_state=seed)
    return model.set_params(**{"screen_iter": screen_iter} | changes)


def first_stage(protocol, **changes):
    return pipeline.fitted(hiql(protocol, pool.panel, **changes), pool.panel)


pooled = first_stage("exact")
rewards = solve_rewards(pooled.policy_, pooled.dynamics_, discount).rewards
policies = pooled.to_frame().assign(reward=rewards.ravel())

# %% tags=["hide-input"]
actions = np.bincount(pooled.decisions(pool.panel).action, minlength=n_bins)
page.save(
    "bins",
    pd.DataFrame({"bin": range(1, n_bins + 1), "states": pooled.state_counts_, "actions": actions}),
)
chain = pooled.intention_frame()
page.table(
    "pooled",
    chain,
    f"The exact fit to {pool.title}: {pooled.n_decisions_:,} decisions, "
    + ("converged." if pooled.converged_ else "stopped at the iteration cap before converging."),
    chain_columns(chain),
)
page.save("policies", policies)
page.figure(
    "policies",
    figures.policies(policies, "probability"),
    "Policies. Each row gives the probabilities of one's contribution, given what the others "
    f"last gave. The intentions give {listed(pooled.mean_action_)} on average. "
    + ("" if pooled.state_counts_.all() else "States that never occur are left out. ")
    + pool.scale_note,
)
page.figure(
    "rewards",
    figures.policies(policies, "reward"),
    f"The rewards that explain those policies, at a discount of {discount}. They sum to zero in "
    f"each row, so compare them only within a row. {pool.scale_note}",
)

# %% [markdown]
# ## Intentions in each cluster
#
# The second stage starts from the fit to everybody, and refits it within each cluster. The paper
# cross-validates this with folds that are balanced by mean contribution, and reports the fold with
# the best test score. It calls the intention whose peaks most often meet those of the action
# *intention 1*. We do all of that under its protocol. Under the exact one, we fit each whole
# cluster, and intention 1 is the one that gives more.

# %%
protocols = ["paper", "exact"]
fit_by_cluster = pipeline.cached(pggirl.fit_by_cluster)


def two_stages(protocol, seed, n_folds):
    labels = pipeline.clusters(panel, n_clusters, seed).labels_
    start = first_stage(protocol, random_state=seed)
    return fit_by_cluster(start, panel, labels, n_folds=n_folds, n_repeats=n_repeats)


fits = {protocol: two_stages(protocol, seed, n_folds) for protocol in protocols}
labels = fits["paper"].labels
profiles = pipeline.profiles(sample, labels)
members = [panel.take(labels == label) for label in range(len(profiles))]

# %% [markdown]
# The paper shows representative people, and samples those of its Fig. S.9 by mean contribution. We
# choose ours by their rank in mean contribution.


# %%
def examples(quantile):
    ranked = [each.ids.iloc[np.argsort(each.mean_own, kind="stable")] for each in members]
    chosen = pd.concat(each.iloc[[int(quantile * len(each))]] for each in ranked)
    rows = fits["paper"].posteriors.merge(chosen).astype({"cluster": int})
    # The second of two intentions is only the mirror image of the first.
    return rows.drop(columns="intention_2") if n_intentions == 2 else rows


barycentres = {protocol: fits[protocol].barycentres() for protocol in protocols}

# %% tags=["hide-input"]
names = list(profiles["name"])
page.figure(
    "fig-3-examples",
    figures.by_cluster(examples(0.5), names),
    "Counterpart of Fig. 3, first row: each cluster's median participant under the paper's "
    "protocol, with the probability of the intention. Intentions start in the second round, and "
    "hide the own contribution where the two lines coincide. " + sample.scale_note,
)
for protocol, caption in [
    ("paper", "Counterpart of Fig. 3, second row: barycentres of intentions, paper's protocol."),
    ("exact", "The same barycentres under the exact protocol."),
]:
    page.save(f"barycentres-{protocol}", barycentres[protocol])
    page.figure(
        f"fig-3-barycentres-{protocol}",
        figures.by_cluster(barycentres[protocol], names, "Probability"),
        f"{caption} Each cluster has its own intentions, so compare shapes, not levels.",
    )
page.say("The other two rows of Fig. 3 are in the [chapter on clusters](clustering.ipynb).")
more = {
    f"Cluster {number}\n{label}": rows
    for label, quantile in [("gives little", 1 / 6), ("gives much", 5 / 6)]
    for number, rows in examples(quantile).groupby("cluster")
}
page.figure(
    "fig-s9",
    figures.paths(more, columns=min(len(members), 6)),
    "Counterpart of Fig. S.9: two more people per cluster, from the middle of its lowest and of "
    f"its highest third by mean contribution. Paper's protocol. {sample.scale_note}",
)
page.save(
    "posteriors",
    pd.concat(
        fits[p].posteriors.sort_values("cluster", kind="stable").assign(protocol=p)
        for p in protocols
    ),
)

# %% [markdown]
# ## Do the printed tables return?
#
# The *stay probability* is the chance of keeping an intention for another round. It is
# *identified* only if behaviour changes often enough for a switch to show.

# %%
paper, exact = fits["paper"].to_frame(), fits["exact"].to_frame()
table = profiles[["cluster", "name", "size"]].assign(
    identified=exact["identified"],
    paper_stay_1=paper["stay_1"],
    paper_stay=paper["stay"],
    exact_stay=exact["stay"],
    paper_best_score=paper["best_score"],
    paper_mean_score=paper["score"],
    exact_score=exact["score"],
    exact_error=exact["error"],
    paper_converged=paper["converged"],
    exact_converged=exact["converged"],
)
printed = printed_table("hausladen_tables_s2_s3").query("rounds == @page.horizon").reset_index()
if sample.has_the_papers_clusters(n_clusters):
    table = table.assign(printed_stay=printed["stay"], printed_score=printed["best_score"])

# %% tags=["hide-input"]
page.table(
    "table-2",
    table,
    "Counterpart of Table 2: the probability of keeping an intention for another round. Where "
    f"fewer than {FEWEST_DEVIATIONS} actions leave the commonest bin, it is not identified: it "
    "rests on a handful of decisions and on where the fit started.",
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
page.table(
    "scores",
    table.filter(regex="cluster|score|error"),
    f"Counterpart of Table S.3: test scores per decision, over {n_folds} folds × {n_repeats} "
    "repeats. Only the exact score is a log-likelihood. Every score is flattered by knowing the "
    f"cluster, which was formed from whole paths. {paper['converged'].mean():.0%} of the fits "
    f"converged under the paper's protocol, and {exact['converged'].mean():.0%} under the exact one.",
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

# %% [markdown]
# Clusters, folds and the paper's protocol all draw random numbers, so the printed tables are one
# run of many. We run the whole procedure with several seeds, and decide only what they agree on.

# %%
seeds = [seed, *spawn_seeds(seed, 9 if effort == "full" else 2)]
the_six = sample.has_the_named_six(n_clusters) and n_intentions == 2
not_the_six = "This is about two intentions in the paper's six clusters of its 10-round games."
runs = {"paper": [fits["paper"]], "exact": [fits["exact"]]}
if the_six:
    runs["paper"] += [two_stages("paper", each, n_folds) for each in seeds[1:]]
    runs["exact"] += [two_stages("exact", each, n_folds=0) for each in seeds[1:]]
agree = f"All {len(seeds)} seeds must agree."


def in_every_run(measure, passes):
    values = [[measure(run) for run in runs[protocol]] for protocol in protocols]
    return by_protocol(*(by_agreement(map(passes, each)) for each in values))


def miss(run, ours, theirs):
    frame = run.to_frame()
    return (frame[ours] - printed[theirs])[frame["identified"]].abs().mean()


def close(miss):
    return Verdict.HOLDS if miss <= 0.1 else Verdict.FAILS if miss > 0.2 else Verdict.INCONCLUSIVE


def steady_first(scores):
    return scores.idxmax() == 5 and set(scores.nlargest(3).index) == {0, 4, 5}  # counted from 0


# %%
if the_six:
    rule = (
        "Over the identified clusters, the mean miss is at most 0.1. It fails above 0.2. " + agree
    )
    misses = [miss(run, "stay_1", "stay") for run in runs["paper"]]
    off = (paper["stay_1"] - printed["stay"]).abs().set_axis(paper["cluster"])
    judged, rest = off[paper["identified"].to_numpy()], off[~paper["identified"].to_numpy()]
    page.judge(
        "stay-clusters",
        in_every_run(lambda run: miss(run, "stay_1", "stay"), close),
        ours=f"{listed(paper['stay_1'])} by the paper's protocol, and {listed(exact['stay'])} by "
        f"the exact one. Only the identified clusters ({listed(judged.index, 'd')}) are judged: "
        f"the paper's protocol misses them by {listed(misses)} on average, seed by seed"
        + f". The others ({listed(rest.index, 'd')}) differ from the printed values by {listed(rest)}"
        * (len(rest) > 0),
        rule=rule,
        see=["table-2"],
    )
    misses = [miss(run, "best_score", "best_score") for run in runs["paper"]]
    exact_miss = miss(fits["exact"], "score", "best_score")
    page.judge(
        "score-clusters",
        by_protocol(by_agreement(map(close, misses)), close(exact_miss)),
        ours=f"{listed(paper['best_score'], '.3f')} by the paper's protocol. In the identified "
        f"clusters it misses by {listed(misses)} on average, seed by seed, and the exact "
        f"log-likelihood by {exact_miss:.2f}",
        rule=rule,
        note="The best of many small folds moves with the seed. The exact score is another quantity.",
    )
    page.judge(
        "score-order",
        by_protocol(
            by_agreement(steady_first(run.to_frame()["best_score"]) for run in runs["paper"]),
            steady_first(exact["score"]),
        ),
        ours=f"{listed(paper.nlargest(6, 'best_score')['cluster'], 'd')} by the paper's protocol, "
        f"and {listed(exact.nlargest(6, 'score')['cluster'], 'd')} by the exact one",
        rule="Cluster 6 scores best, and clusters 1, 5 and 6 are the top three: by the best fold "
        "in every seed under the paper's protocol, and by the mean of all folds under the exact one.",
    )
else:
    page.unchecked(["stay-clusters", "score-clusters", "score-order"], not_the_six)

# %% [markdown]
# How much of a stay probability is luck? We refit each whole cluster with other seeds, both from
# the fit to everybody and from random starts.

# %%
rows = []
for protocol in protocols:
    start = first_stage(protocol)
    for each in spawn_seeds(seed, n_repeats):
        refits = pggirl.fit_by_cluster(copy(start).set_params(random_state=each), panel, labels)
        afresh = hiql(protocol, panel, random_state=each, n_init=2)
        for number, (people, refit) in enumerate(zip(members, refits.models, strict=True), start=1):
            if people.n_decisions.any():
                rows.append((number, protocol, refit.giving_stay_))
                rows.append((number, protocol, afresh.fit(people, warn=False).giving_stay_))
stays = pd.DataFrame(rows, columns=["cluster", "protocol", "stay"])
stays = stays.groupby(["cluster", "protocol"], as_index=False, sort=False)["stay"]
stays = stays.agg(stay="median", low="min", high="max")

# %% tags=["hide-input"]
page.save("stay-by-seed", stays)
drawn = stays.assign(
    Cluster=[f"{c}: {names[c - 1]}" for c in stays["cluster"]],
    Protocol=stays["protocol"].map({"paper": "Paper's protocol", "exact": "Exact protocol"}),
).rename(columns={"stay": "Probability of staying"})
page.figure(
    "stay-by-seed",
    plots.intervals(drawn, "Cluster", "Probability of staying", "Protocol", domain=(0, 1)),
    f"The higher-giving intention's stay probability over {n_repeats} seeds: median and range. "
    "This is the spread of the algorithm, not a confidence interval.",
)

# %% [markdown]
# ## What the paper reads from the paths
#
# A barycentre warps time. To measure the paper's readings we use the plain mean, round by round, of
# the probability of the higher-giving intention.


# %%
def mean_path(run, cluster):
    paths = pd.DataFrame(run.giving[run.labels == cluster - 1])
    return paths.rename(columns=lambda step: step + 1).mean().dropna()


# %% tags=["hide-input"]
paths = pd.concat(
    mean_path(fits[protocol], number)
    .rename_axis("Round")
    .reset_index(name="Probability")
    .assign(cluster=title, Protocol=protocol.replace("paper", "paper's").capitalize())
    for number, title in enumerate(figures.titles(names), start=1)
    for protocol in protocols
)
page.figure(
    "mean-paths",
    plots.lines(
        paths,
        "Round",
        "Probability",
        "Protocol",
        facet="cluster",
        columns=6,
        domain=(0, 1),
        height=110,
    ),
    "The mean probability of the higher-giving intention in each cluster.",
)


# %%
def steepest_fall(run):
    return mean_path(run, 3).diff().idxmin()


def mirror(run):
    seen = np.nanmean(panel.grid(panel.others)[run.labels == 0], axis=0)[:-1]
    return np.corrcoef(1 - mean_path(run, 1), seen)[0, 1]


def confidence(run):
    return np.array([mean_path(run, 5).mean(), mean_path(run, 6).mean()])


def both(measure, spec=".2f"):
    values = [listed(measure(fits[protocol]), spec) for protocol in protocols]
    return "{} by the paper's protocol, and {} by the exact one".format(*values)


if the_six:
    page.judge(
        "intentions-shift-timing",
        in_every_run(steepest_fall, lambda round_: round_ in (3, 4, 5)),
        ours=f"round {both(steepest_fall, 'd')}",
        rule="The mean probability falls most in round 3, 4 or 5, since steps may count from round "
        f"2 and from 0. {agree}",
    )
    page.judge(
        "intentions-mirror",
        in_every_run(mirror, lambda correlation: correlation < -0.5)
        if table["identified"][0]
        else Verdict.INCONCLUSIVE,
        ours=f"a correlation of {both(mirror)}",
        rule="Over rounds, the two means correlate below −0.5. Inconclusive if the cluster is not "
        f"identified, since its intentions then rest on a handful of decisions. {agree}",
        note="Two trends correlate whether or not one causes the other.",
    )
    page.judge(
        "intentions-confidence",
        in_every_run(confidence, lambda levels: np.abs(levels - [0.8, 1]).max() <= 0.1)
        if table["identified"][4:].all()
        else Verdict.INCONCLUSIVE,
        ours=both(confidence),
        rule="Both mean probabilities are within 0.1 of those values. Inconclusive if either "
        f"cluster is not identified, since its split between intentions is then fragile. {agree}",
    )
else:
    page.unchecked(
        ["intentions-shift-timing", "intentions-mirror", "intentions-confidence"], not_the_six
    )

# %% [markdown]
# Two readings are about play itself. *Back-and-forth* movement is the change per round that a later
# change undoes.


# %%
def experiences(labels):
    seen = panel.assign(own=panel.others)
    moves = trajectory_measures(seen)["back_and_forth"].fillna(0).to_numpy()
    inside, outside = (clustered_mean(moves[w], panel.units[w]) for w in (labels == 1, labels != 1))
    return [inside.minus(outside), decline(seen.take(labels == 2)), decline(seen.take(labels == 3))]


def shifting(labels):
    ends = trajectory_measures(panel.take(labels == 2))
    return ((ends["first_own"] > 0.75) & (ends["last_own"] < 0.25)).mean()


if the_six:
    found = [experiences(run.labels) for run in runs["paper"]]
    page.judge(
        "cluster-experiences",
        by_agreement(by_sign(estimate) for estimates in found for estimate in estimates),
        ours="{:.3f} more back-and-forth than elsewhere; falls of {:.2f} and {:.2f}".format(
            *found[0]
        ),
        rule=f"All three have 95% intervals, by group, above 0. {agree}",
        note=sample.scale_note,
        see=["fig-3-examples"],
    )
    shares = [shifting(run.labels) for run in runs["paper"]]
    page.judge(
        "cluster-all-shift",
        by_agreement(s == 1 if s == 1 or s < 0.5 else Verdict.INCONCLUSIVE for s in shares),
        ours=f"{listed(shares, '.0%')} of them, seed by seed",
        rule="All start above 0.75 and end below 0.25. Those limits are ours, so it fails only if "
        f"fewer than half do. {agree}",
        see=["fig-3-examples"],
    )
else:
    page.unchecked(["cluster-experiences", "cluster-all-shift"], not_the_six)

# %% [markdown]
# The other readings may well be right, but no outcome here could count against them.

# %%
for claim, reason in {
    "intentions-shift": "The clusters were formed from steady or falling play, and intentions are "
    "read from that same play. So their paths have these shapes whether or not intentions exist.",
    "intentions-track-both": "The probability of an intention is computed from the state and the "
    "action, so among many people some will resemble each.",
    "intentions-extremes-respond": "Taking something into account without changing one's choices "
    "leaves no trace in these data.",
    "intentions-motives": "The model has no quantity for any of these motives.",
}.items():
    page.unchecked(claim, reason)

# %% [markdown]
# ## Does the volatile cluster switch every other round?
#
# An intention that is kept half of the time is drawn afresh each round. Two such intentions make
# the same choices as one that mixes their policies, so no data can tell the two apart. What, then,
# does the paper's protocol report for players who have no intentions? We simulate players with
# mere *inertia*: they choose from a table of their own last action and the state, and face the real
# partners.
#
# The teaching copy [mixes two designs](data.ipynb), and a lasting difference between designs
# would pass for a lasting intention. So we take each design by itself.

# %%
volatile = int(profiles["back_and_forth"].fillna(0).argmax())
design = panel.first("design") if sample.designs.any() else np.full(len(panel), "all")
in_volatile = (labels == volatile) & (panel.n_decisions > 0)
parts = {
    name: panel.take(in_volatile & (design == name)) for name in sorted(set(design[in_volatile]))
}
start = first_stage("paper", n_intentions=2)


def refit(people, seed):
    return clone(start).set_params(random_state=seed).fit(people, start=start, warn=False)


rows = []
for name, people in parts.items():
    inertia = pggirl.HIQL(1, n_bins=n_bins, own_lag=True).fit(people, warn=False)
    draws = spawn_seeds(seed, n_simulations)
    placebo = [refit(inertia.sample(people, each), each).giving_stay_ for each in draws]
    real = [refit(people, each).giving_stay_ for each in draws]
    rows.append(
        (name, len(people), np.median(real), min(placebo), np.median(placebo), max(placebo))
    )
switches = pd.DataFrame(rows, columns=["design", "people", "stay", "low", "median", "high"])

# %% tags=["hide-input"]
page.table(
    "volatile",
    switches,
    f"The stay probability under the paper's protocol in cluster {volatile + 1}, which moves back "
    f"and forth most: its median over {n_simulations} seeds, beside that of {n_simulations} "
    "simulated panels of players without intentions.",
    {
        "design": "Design",
        "people": "People",
        "stay": "Data",
        "low": "Simulated, lowest",
        "median": "Simulated, median",
        "high": "Simulated, highest",
    },
)

# %%
near_half = (switches["stay"] - 0.5).abs() <= 0.1
like_placebo = switches["stay"].between(switches["low"], switches["high"])
if the_six:
    outcomes = [Verdict.PAPER_ONLY if near else Verdict.FAILS for near in near_half]
    page.judge(
        "intentions-frequent-switching",
        Verdict.INCONCLUSIVE if like_placebo.any() else by_agreement(outcomes),
        ours="; ".join(
            f"{row.stay:.2f} ({row.design}), where players without intentions give {row.low:.2f} "
            f"to {row.high:.2f}"
            for row in switches.itertuples()
        ),
        rule="In each design, the stay probability is within 0.1 of one half. Inconclusive if it "
        "lies in the range of players without intentions.",
        note="Switching every other round is not identified, which is not the same as refuted.",
    )
else:
    page.unchecked("intentions-frequent-switching", not_the_six)

# %% [markdown]
# The exact protocol can find lasting intentions in the same cluster. Do they merely tell the designs
# apart? We ask how many people's main intention matches their design. As a placebo, we shuffle the
# designs among the groups.

# %%
if len(parts) == 2 and n_intentions == 2:
    generous = np.nanmean(fits["exact"].giving[in_volatile], axis=1) > 0.5
    _, first, group = np.unique(panel.units[in_volatile], return_index=True, return_inverse=True)
    of_group, rng = sample.designs[in_volatile][first], np.random.default_rng(seed)
    codes = [of_group, *(rng.permutation(of_group) for _ in range(999))]
    matches = np.array([np.mean(generous == each[group]) for each in codes])
    matches = np.maximum(matches, 1 - matches)
    match, by_chance = matches[0], np.quantile(matches[1:], 0.95)
    page.finding(
        "volatile-designs",
        "In the volatile cluster, the exact fit's intentions "
        + ("go with the two designs." if match > by_chance else "do not go with the designs."),
        f"Their stay probability is {exact['stay'][volatile]:.2f}, and a person's main intention "
        f"matches the design for {match:.0%} of the cluster."
        + " So the designs account for at least part of that persistence."
        * bool(match > by_chance),
        check=f"With the designs shuffled among groups, 95% of matches are at most {by_chance:.0%}.",
        see=["table-2"],
    )
else:
    page.say("That does not arise here: it needs two designs in the cluster, and two intentions.")

# %% [markdown]
# ## What would we see if nobody switched?
#
# A likelihood ratio, here twice the gain in log-likelihood, measures how much better one model fits
# than another. *Fixed types* are two intentions between which nobody ever switches. To know whether
# a ratio is large, we again simulate players whose rule we know, one design at a time:
#
# - **Inertia.** Everybody follows the table of their own last action and the state.
# - **Frequent switching.** The volatile cluster follows its two intentions from the paper's
#   protocol, and keeps each with the probability that Table 2 prints for it.

# %%
thorough = {"tol": 1e-9, "screen_iter": None, "pseudocount": 0.0}
kinds = {
    "fewer intentions": (1, True),
    "fixed types": (2, False),
    "switching intentions": (2, True),
}
models = {
    n: hiql("exact", panel, n_intentions=k, switching=s, **thorough) for n, (k, s) in kinds.items()
}
likelihoods = {n: model.fit(panel, warn=False).log_likelihood_ for n, model in models.items()}
questions = {"another intention": "fewer intentions", "switching": "fixed types"}
for question, smaller in questions.items():
    likelihoods[question] = 2 * max(0, likelihoods["switching intentions"] - likelihoods[smaller])
tester = hiql("exact", panel, n_intentions=1, n_init=n_init if effort == "full" else min(n_init, 5))

found = []
for name, people in parts.items():
    everyone = panel.take(design == name)
    inertia = pggirl.HIQL(1, n_bins=n_bins, own_lag=True).fit(everyone, warn=False)
    frequent = refit(people, seed)
    frequent.initial_, frequent.transition_ = np.full(2, 0.5), np.where(np.eye(2), 0.525, 0.475)
    for truth, null, who in [
        (frequent, "frequent switching", people),
        (inertia, "inertia", everyone),
    ]:
        for question, smaller in questions.items():
            ratio, nulls = (
                partial(likelihood_ratio, tester, smaller),
                {null: SimpleNamespace(fit=len, sample=truth.sample)},
            )
            test = pggirl.replay_test(
                ratio, who, nulls, n_simulations=n_simulations, random_state=seed
            )
            found.append(test.drop(columns="design").assign(design=name, question=question))
ratios = pd.concat(found).set_index(["null", "question"]).sort_index().reset_index()

# %% tags=["hide-input"]
page.save("likelihoods", likelihoods)
truths = {
    "inertia": "Everyone; inertia",
    "frequent switching": f"Cluster {volatile + 1}; switching",
}
questions = {
    "another intention": "Two intentions over one",
    "switching": "Switching over fixed types",
}
page.table(
    "ratios",
    ratios,
    f"Likelihood ratios on the data, and their range over {n_simulations} simulated panels. The "
    "models compared here also see the others' unbinned mean.",
    {
        "null": "Who; simulated rule",
        "question": "Comparison",
        "design": "Design",
        "ratio": "Data",
        "low": "Simulated, lowest",
        "high": "Simulated, highest",
    },
    digits=0,
    shown=ratios.replace({"null": truths, "question": questions}),
)
above = (ratios["ratio"] > ratios["high"]).groupby([ratios["null"], ratios["question"]]).mean()


def where(share):
    if len(parts) == 1:
        return "It does" if share else "It does not"
    return "It does in " + {0: "neither design", 1: "both designs"}.get(share, "one design")


page.say(
    f"""
    With HIQL's own tables and everybody together, switching beats fixed types by a ratio of
    {likelihoods["switching"]:.0f}. But inertia looks like switching too. Does the ratio in the data
    exceed all that players with mere inertia give? {where(above["inertia", "switching"])}. The
    [chapter on switching](switching.ipynb) takes up that question with a stronger test.
    """,
    f"""
    In cluster {volatile + 1}, does the ratio for a second intention exceed all that frequent
    switchers give? {where(above["frequent switching", "another intention"])}. A higher ratio says
    that something lasts from round to round, such as habit or a trend. That
    does not rule out frequent switching on top of that.
    """,
)

# %% [markdown]
# ## Does clustering first help the estimation?
#
# HIQL is fitted by expectation–maximisation (EM). The paper argues that this converges faster, and
# to less noisy probabilities of intentions, within clusters than on everyone together. Clusters are
# also smaller, so we add a control: random sets of the same sizes and the same mix of designs.
# *Noise* is the mean distance of one start's probabilities from those of the best start.

# %%
starts = spawn_seeds(seed, max(2, n_repeats))
rng = np.random.default_rng(seed)


def from_single_starts(split):
    total = np.zeros((len(starts), 3))
    for label in np.unique(split[panel.n_decisions > 0]):
        people = panel.take(split == label)
        models = [hiql("exact", panel, n_init=1, screen_iter=None, random_state=s) for s in starts]
        ends = [model.fit(people, warn=False) for model in models]
        best = max(ends, key=lambda end: end.log_likelihood_)
        target, score = best.predict_proba(people), best.score(people)
        rows = [
            (end.n_iter_, np.abs(end.predict_proba(people) - target).mean(), score) for end in ends
        ]
        total += np.array(rows) * len(people) / len(panel)
    return pd.DataFrame(total, columns=["iterations", "noise", "score"])


def shuffled():
    return pd.Series(labels).groupby(design).transform(rng.permutation).to_numpy()


on_everyone, in_clusters = from_single_starts(0 * labels), from_single_starts(labels)
in_random_sets = [from_single_starts(shuffled()) for _ in seeds]
compared = {
    "everyone": on_everyone,
    "clusters": in_clusters,
    "random sets": pd.concat(in_random_sets),
}
convergence = pd.DataFrame({name: each.mean() for name, each in compared.items()}).T

# %% tags=["hide-input"]
page.table(
    "convergence",
    convergence.reset_index(names="fitted_to"),
    f"The exact protocol from {len(starts)} single random starts, with {len(seeds)} draws of the "
    "random sets. The training score is no test: the clusters were formed from these very paths.",
    {
        "fitted_to": "Fitted to",
        "iterations": "Iterations",
        "noise": "Noise",
        "score": "Training score",
    },
    digits={"Iterations": 0, "Noise": 3, "Training score": 3},
)

# %%
for measure, spec, better, worse in [
    ("iterations", ".0f", "faster", "slower"),
    ("noise", ".3f", "less noisy", "noisier"),
]:
    savings = [
        clustered_mean((rival - in_clusters)[measure].to_numpy(), np.arange(len(starts)))
        for rival in [on_everyone, *in_random_sets]
    ]
    signs, words = list(map(by_sign, savings)), {Verdict.HOLDS: better, Verdict.FAILS: worse}
    unclear = f"not clearly {better}"
    page.judge(
        f"em-{measure}",
        by_agreement(signs),
        ours=f"against everyone together, the paper's comparison, clusters are "
        f"{words.get(signs[0], unclear)}: a saving of {savings[0]:{spec}}. Against random sets "
        f"they are {words.get(by_agreement(signs[1:]), unclear)}: {listed(savings[1:], spec)}",
        rule="Under the exact protocol, the 95% interval of the saving, over random starts, is above "
        "0 against everyone and against every draw of random sets. Inconclusive if those disagree.",
    )

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
known = table[table["identified"]]
sentences = [f"Stay probabilities are identified in {len(known)} of the {len(table)} clusters."]
if len(known):
    sentences.append(
        f"There, the higher-giving intention is kept with probability {listed(known['paper_stay'])} "
        f"under the paper's protocol, and {listed(known['exact_stay'])} under the exact one."
    )
if the_six and len(known):
    sentences.append(f"The paper prints {listed(known['printed_stay'])}.")
sentences.append(
    f"In cluster {volatile + 1}, the most volatile, players without any intentions "
    + (
        "can give the same estimate as the data, so it does not show that people switch. Nor does "
        "it show that they do not."
        if like_placebo.any()
        else "do not give the estimate that the data give, so more than inertia is at work."
    )
)
page.answer(" ".join(sentences))
