# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Hidden intentions
#
# Having sorted the players, Hausladen et al. fit two intentions within each cluster. They find that
# intentions are stable among free riders and cooperators, and shift once among the threshold
# switchers. Their most striking reading is of the volatile cluster: play that looks like noise is, they
# argue, frequent switching between two intentions. We read their Table 2 as about every other round.
# They also argue that clustering first makes the estimation faster and steadier.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_clusters = 6  # the number of clusters
n_intentions = 2  # the number of intentions
n_bins = 5  # equal bins for contributions
discount = 0.99  # changes the rewards only
n_init = 10  # random starts per fit
n_folds = 5  # folds of cross-validation
n_repeats = 10  # repeats of cross-validation
n_simulations = 19  # simulated panels per comparison
effort = "default"  # "full" judges over more seeds, and runs every start to its end
seed = 42  # the random seed

# %%
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone

import pggirl
from pggirl.charts import figures
from pggirl.replication import Chapter, Verdict, by_misses, by_protocol, by_sign, stays_and_scores

page = Chapter("intentions", globals())
sample, panel = page.sample, page.sample.panel
pool = page.dataset.pool_of(sample)

# %% [markdown]
# ## Reading an intention from three decisions
#
# Take two intentions. The generous one gives with probability 0.8, and the wary one with 0.3. They are
# equally likely at first. A generous player stays so with probability 0.9, and a wary one with 0.8.
#
# Someone gives, keeps, and keeps again. After the first decision alone, Bayes' rule makes them generous
# with probability $0.8 / (0.8 + 0.3) = 0.73$. But intentions last, so the two later decisions are
# evidence about the first round too.

# %%
gives, keeps = [0.8, 0.3], [0.2, 0.7]
chain = {"initial": [0.5, 0.5], "transition": [[0.9, 0.1], [0.2, 0.8]]}

example = pd.DataFrame({"round": [1, 2, 3], "choice": ["gives", "keeps", "keeps"]})
for name, twice in {"Exact protocol": False, "Paper's protocol": True}.items():
    found = pggirl.forward_backward([gives, keeps, keeps], **chain, count_twice=twice)
    example[name] = found.posterior[:, 0]
page.table("example", example, "The probability of being generous", "A made-up example.")

# %% [markdown]
# The paper's protocol, [as we reconstruct it](k-selection.ipynb), counts a round's own action twice, from
# the second round on. Its intentions therefore follow single actions more closely.
#
# ## From policies to rewards
#
# Ordinary Q-learning starts from rewards and finds behaviour. *Inverse* Q-learning finds the rewards
# that would explain the behaviour. An action's value $Q$ is its reward $r$ plus the discounted worth of
# the next state $s'$, and better actions are chosen more often:
#
# $$
# \begin{aligned}
# Q(s, a) &= r(s, a) + \gamma \sum_{s'} P(s' \mid s, a) \max_{a'} Q(s', a'), \\
# \pi(a \mid s) &\propto e^{Q(s, a)}.
# \end{aligned}
# $$ (bellman)
#
# With a free reward for every state and action, {eq}`bellman` can match *any* policy. So the rewards
# add an interpretation, but no restriction. HIQL is a hidden Markov model, and the discount $\gamma$
# changes neither its fit nor its intentions. The first stage fits it to everybody together.


# %%
def hiql(protocol, **changes):
    settings = {"n_bins": n_bins, "n_init": n_init, "screen_iter": page.screening(protocol)}
    model = pggirl.HIQL(n_intentions, protocol, random_state=seed, **settings)
    return model.set_params(**changes)


pooled = page.fit(hiql("exact"), pool.panel)
rewards = pggirl.solve_rewards(pooled.policy_, pooled.dynamics_, discount).rewards
policies = pooled.to_frame().assign(reward=rewards.ravel())

# %% tags=["hide-input"]
page.save("pooled", pooled.intention_frame())
charts = [figures.policies(policies, value) for value in ("probability", "reward")]
page.figure(
    "policies",
    (charts[0] & charts[1]).resolve_scale(color="independent"),
    "Policies, and the rewards that explain them",
    "The exact fit to everybody. Each row is for what the others last gave. Rewards sum to zero in a "
    f"row, at a discount of {discount}. {pool.scale_note}",
    data=policies,
)

# %% [markdown]
# ## Intentions in each cluster
#
# The second stage refits that model within each cluster. The paper cross-validates this, and reports
# the fold with the best score. Its *intention 1* is the one whose peaks most often meet those of the
# action. Under the exact protocol we fit each whole cluster, and intention 1 is the one that gives
# more.


# %%
def two_stages(random_state):
    clustering = page.fit(pggirl.DTWClustering(n_clusters, random_state=random_state), panel)
    starts = [page.fit(hiql(p, random_state=random_state), pool.panel) for p in ("paper", "exact")]
    refit = page.cached(pggirl.fit_by_cluster)
    folds = {"n_folds": n_folds, "n_repeats": n_repeats}
    return clustering, *(refit(start, panel, clustering.labels_, **folds) for start in starts)


clustering, paper, exact = two_stages(seed)
page.compare_settings(clustering, paper.models[0], exact.models[0])
labels, table = clustering.labels_, stays_and_scores(sample, paper, exact)

# %% tags=["hide-input"]
names, members = list(table["name"]), list(panel.by(labels).values())
mirror_image = ["intention_2"] if n_intentions == 2 else []


def examples(quantile):
    """Each cluster's person at this quantile of mean contribution."""
    ranked = [each.ids.iloc[np.argsort(each.mean_own, kind="stable")] for each in members]
    chosen = pd.concat(each.iloc[[int(quantile * len(each))]] for each in ranked)
    return paper.posteriors.merge(chosen).astype({"cluster": int}).drop(columns=mirror_image)


play, intentions = figures.barycentre_frame(clustering.barycentres_), paper.barycentres()
rows = {
    "The median person": figures.by_cluster(examples(0.5), names),
    "Barycentres of intentions": figures.by_cluster(intentions, names, "Probability"),
    "Everybody": figures.clusters(panel, labels, names, height=70),
    "Barycentres of play": figures.by_cluster(play, names),
}
page.save("posteriors", paper.posteriors)
page.figure(
    "fig-3",
    figures.stacked(rows).resolve_scale(color="independent"),
    "Counterpart of Fig. 3",
    "Under the paper's protocol. Intentions start in the second round, and each cluster has its own. "
    f"The round in which a barycentre turns means little. {sample.scale_note}",
    data=play.merge(intentions, how="left"),
)
more = {
    f"Cluster {number}\n{label}": rows
    for label, quantile in [("a lower giver", 1 / 6), ("a higher giver", 5 / 6)]
    for number, rows in examples(quantile).groupby("cluster")
}
chart = figures.paths(more, columns=min(len(members), 6), height=80)
note = f"Two more people from each cluster. {sample.scale_note}"
page.figure("fig-s9", chart, "Counterpart of Fig. S.9", note)

# %% [markdown]
# The clusters were formed from steady or falling play, and the intentions are read from that same play.
# So their paths have the same shapes whether or not intentions exist, and we do not judge the paper's
# readings of them. Its tables can be checked.
#
# ## Do the printed tables return?
#
# The *stay probability* is the chance of keeping intention 1 for another round. It cannot be *identified*
# unless behaviour changes often enough for a switch to show. We ask for at least 50 actions
# outside the commonest bin.

# %% tags=["hide-input"]
columns = ["name", "identified", "printed_stay", "paper_stay", "exact_stay"]
page.table("table-2", table, "Counterpart of Table 2", "Stay probabilities.", columns=columns)
scores = table.filter(["name", "identified", "printed_score", "paper_score", "exact_score"])
note = "Scores per decision. The paper's protocol takes the best fold, and the exact one the mean."
page.table("scores", scores, "Counterpart of Table S.3", note, digits=3)

# %% [markdown]
# Clusters, folds and the paper's protocol all draw random numbers, so the printed tables are one run of
# many, and so are ours. We repeat the whole procedure with several seeds.

# %%
the_six = sample.has_the_named_six(n_clusters)
if page.applies(the_six, "six clusters of the paper's own 10-round games"):
    further = page.seeds(15 if effort == "full" else 5)[1:]
    tables = [table, *(stays_and_scores(sample, *two_stages(s)[1:]) for s in further)]
    runs = pd.concat(tables, ignore_index=True)
    runs = runs[runs.groupby("cluster")["identified"].transform("mean") > 0.5]  # in most runs
    typical = pd.concat(
        runs.groupby("cluster")
        .agg(
            name=("name", "first"),
            printed=(f"printed_{measure}", "first"),
            paper=(f"paper_{measure}", "median"),
            low=(f"paper_{measure}", "min"),
            high=(f"paper_{measure}", "max"),
            exact=(f"exact_{measure}", "median"),
        )
        .assign(measure=measure)
        for measure in ("stay", "score")
    ).set_index("measure")

# %% tags=["hide-input"]
if the_six:
    over_seeds = typical.reset_index()
    note = f"For the identified clusters: medians of {len(further) + 1} runs, with their range."
    columns = ["name", "measure", "printed", "paper", "exact"]
    page.table("seeds", over_seeds, "The two tables over several seeds", note, columns=columns)


# %%
def close(measure, protocol):
    rows = typical.loc[[measure]]
    return by_misses(rows[protocol], rows["printed"], near=0.1, far=0.2)


if the_six and n_repeats == 10:  # as in the paper, since the best of more folds is better
    for measure in ("stay", "score"):
        medians = ", ".join(f"{each:.2f}" for each in typical["paper"][measure])
        page.judge(
            f"{measure}-clusters",
            by_protocol(close(measure, "paper"), close(measure, "exact")),
            see=over_seeds,
            ours=f"medians of {medians} under the paper's protocol",
            rule="""Each identified cluster's median is within 0.1 of the printed value. It fails
            if, under both protocols, they miss by more than 0.2 on average.""",
        )

# %% [markdown]
# The protocols disagree, so we ask each to measure something that we know. Simulated players have two
# intentions, and keep each with a given probability.

# %%
known = page.cached(pggirl.protocol_recovery)(horizons=[page.horizon], random_state=seed)
recovery = known.groupby(["truth", "protocol"], as_index=False, sort=False)["estimate"].median()
note = """Medians of five simulated panels of 150 players, with five bins. At one half the choices
carry no trace of the truth, so that row shows only where each protocol tends."""
page.table("recovery", recovery, "Estimates of a known stay probability", note, across="protocol")

# %% [markdown]
# ## Does the volatile cluster switch every other round?
#
# If both intentions are kept half of the time, each round is a fresh draw. They then make the same
# choices as one that blends them, so no data can tell the two apart. What, then, does the paper's
# protocol report for players who have no intentions at all? We replace the most volatile cluster by
# players with mere *inertia*, who choose from a table of their own last action and the state.

# %%
volatile = labels == pggirl.cluster_profiles(panel, labels)["back_and_forth"].fillna(0).argmax()
volatile &= panel.n_decisions > 0
start = page.fit(hiql("paper", n_intentions=2), pool.panel)


def stay(people, random_state):
    model = clone(start).set_params(random_state=random_state)
    return model.fit(people, start=start, warn=False).giving_stay_


rows, draws = [], page.seeds(n_simulations)
for design, people in panel.take(volatile).by(sample.designs[volatile]).items():
    inertia = pggirl.HIQL(1, n_bins=n_bins, own_lag=True).fit(people, warn=False)
    real = np.median([stay(people, each) for each in draws])
    placebo = [stay(inertia.sample(people, each), each) for each in draws]
    rows.append((design, len(people), real, *np.quantile(placebo, [0.5, 0, 1])))
switches = pd.DataFrame(rows, columns=["design", "size", "data", "inertia", "low", "high"])
like_placebo = switches["data"].between(switches["low"], switches["high"])

note = f"""Paper's protocol, with two intentions. For inertia, the median and range of
{n_simulations} simulated panels."""
page.table("volatile", switches, "Stay probabilities in the volatile cluster", note)

# %%
if the_six:
    largest = switches.loc[switches["size"].idxmax()]
    otherwise = Verdict.FAILS if switches["data"].min() > 0.75 else Verdict.INCONCLUSIVE
    page.judge(
        "intentions-frequent-switching",
        Verdict.HOLDS if switches["data"].max() <= 0.6 else otherwise,
        control=not like_placebo.any(),
        see=switches,
        ours=f"""{largest["data"]:.2f} for {largest["size"]} such people of one design, while
        simulated players of mere habit, who never switch, get {largest["low"]:.2f} to
        {largest["high"]:.2f}""",
        rule="""In each design, the estimate is at most 0.6, and players of habit do not give the
        same. It fails if all are above 0.75, which is more than any in the paper's Table 2.""",
        draws="n_simulations",
    )

# %% [markdown]
# ## Two remarks on the estimation
#
# HIQL is fitted by expectation–maximisation (EM), which climbs from a starting guess. Does clustering
# make that faster and less noisy? We fit everybody from many single starts, under the exact protocol.
# As in the paper, each cluster then goes on from that fit. *Noise* is the mean distance of one start's
# intentions from those of the best start. A head start might help any subset, so we also shuffle the
# clusters. To see what the head start is worth, we fit them without it too.

# %%
starts, playing = page.seeds(2 * n_repeats), panel.n_decisions > 0
single = [hiql("exact", n_init=1, screen_iter=None, random_state=each) for each in starts]
of_everybody = [model.fit(panel, warn=False) for model in single]


def distance(first, second):
    """Between two posteriors, whichever way their intentions are numbered."""
    apart = np.abs(first[:, :, None] - second[:, None]).mean(axis=0)
    return apart[linear_sum_assignment(apart)].mean()


def iterations_and_noise(fits, people):
    best = max(fits, key=lambda fit: fit.log_likelihood_).predict_proba(people)
    noise = [distance(fit.predict_proba(people), best) for fit in fits]
    return pd.DataFrame({"iterations": [fit.n_iter_ for fit in fits], "noise": noise})


def within(split, head_start=True):
    """Both measures for each start, as means over people."""
    total = 0
    for people in panel.take(playing).by(split[playing]).values():
        fits = [
            clone(first).fit(people, start=first if head_start else None, warn=False)
            for first in of_everybody
        ]
        total += iterations_and_noise(fits, people) * len(people) / playing.sum()
    return total


together, real = iterations_and_noise(of_everybody, panel), within(labels)
shuffles = [np.random.default_rng(each).permutation(labels) for each in page.seeds(4)]
shuffled = pd.DataFrame(within(each).mean() for each in shuffles).min()
means = {"Everybody": together.mean(), "Clusters": real.mean(), "The best shuffle": shuffled}
means["Clusters, with no head start"] = within(labels, head_start=False).mean()
remarks = pd.DataFrame({"fitted_to": name, **each} for name, each in means.items())

DIGITS = {"iterations": 0, "noise": 5}
note = f"Means over {len(starts)} starts. A head start's iterations are not counted."
page.table("estimation", remarks, "What clusters do for the estimation", note, digits=DIGITS)

# %%
for what, digits in DIGITS.items():
    before, after, placebo, unaided = remarks[what]
    page.judge(
        f"em-{what}",
        by_sign(pggirl.clustered_mean((together - real)[what], starts)),
        see=remarks,
        ours=f"""{what} of {before:.{digits}f} for everybody, then {after:.{digits}f} in clusters, or
        {placebo:.{digits}f} in shuffled ones; {unaided:.{digits}f} in clusters with no head start""",
        rule="""Over the starts, the interval of the fall is above 0, and real clusters beat each of
        four shuffles by a tenth of the figure for everybody. It fails if the interval is below 0.""",
        control=after < placebo - before / 10,
        draws="n_repeats",
    )

# %% [markdown]
# ## What we found

# %%
identified, steady = table[table["identified"]], table[~table["identified"]]
recovered = recovery.set_index(["truth", "protocol"])["estimate"]
at_half, at_high = recovered[0.5], recovered[0.9]
protocol_decides = (
    the_six
    and close("stay", "paper") == Verdict.HOLDS
    and (steady["paper_stay"] - steady["printed_stay"]).abs().mean() > 0.1
    and like_placebo.any()
    and (identified["exact_stay"] > identified["paper_stay"]).all()
    and at_high["paper"] < min(at_high["exact"], at_half["exact"])
)

# %% tags=["hide-input"]
page.conclude(
    protocol_decides,
    f"""
    Where behaviour varies, a typical run of our reconstruction comes close to the paper's Table 2;
    in the steadier clusters it does not. The numbers owe much to the protocol, which makes lasting
    intentions seem short-lived. Where the truth is 0.9, it reports {at_high["paper"]:.2f}, and the exact
    protocol {at_high["exact"]:.2f}.

    For the volatile cluster the paper's protocol reports about the same as for players who have no
    intentions. So that estimate does not show that erratic players switch every other round. The exact
    protocol cannot settle it either: it reports {at_half["exact"]:.2f} even where the truth is one half.
    """,
)
page.close()
