# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Are the clusters kinds of people?
#
# Hausladen et al. cluster what each person gave together with what the others gave, and read the
# clusters as behavioural types. Anyone who uses the method will want to know whether a cluster
# tells us about the person, or about the game that the person happened to be in. Neither paper
# tests this, so the findings here are ours. The authors include the others' contributions on
# purpose, to relate choices to experiences.
#
# A kind of person should not depend on the partners, and should not turn up among players who are
# all alike. It should agree with another measure of the same person, and it should last.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_clusters = 6  # the paper's number
n_simulations = 19  # panels of identical players per comparison
seed = 42  # for the clusters, the types and the simulations

# %%
import numpy as np
import pandas as pd
from scipy import optimize, spatial, stats
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import pggirl
from pggirl.charts import plots
from pggirl.core import describe, folds
from pggirl.replication import pipeline
from pggirl.replication.chapter import Chapter
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Verdict, by_agreement, by_sign
from pggirl.report.wording import listed, with_interval

page = Chapter("types", globals())
dataset, sample = page.dataset, page.sample
rng = np.random.default_rng(seed)

# %% [markdown]
# ## The paper's comparison with the literature
#
# The field's usual measure of a type is the *strategy method*: a person says what they would give
# for each possible mean of the others. Hausladen et al. have no such tables, and let the first
# round stand in: at most 0.1 marks a free rider, at least 0.9 a full cooperator, and the rest are
# conditional cooperators. They compare the shares with Thöni and Volk's review of strategy tables.
# Only two of the three compare. The review's third type, by their own section 2, is the *triangle
# cooperator*, who follows the others up to a point and then gives less.

# %%
NAMES = ["free rider", "conditional cooperator", "full cooperator"]
pooled = dataset.pooled.panel
start = describe.first_round_types(pooled)
units, start = pooled.units[start >= 0], start[start >= 0]
shares = pd.DataFrame(describe.clustered_mean(1.0 * (start == k), units) for k in range(3))
shares = shares.clip(0, 1).assign(type=NAMES, review=[0.192, 0.613, np.nan])

# %% tags=["hide-input"]
page.table(
    "first-round-shares",
    shares,
    f"First-round types in {dataset.pooled.title}, with 95% intervals, beside the review's shares "
    "as Hausladen et al. quote them.",
    {"type": "Type", "text": "Share here", "review": "Share in the review"},
    shown=shares.assign(text=with_interval(shares, "value", "low", "high")),
)

# %%
lead = [describe.clustered_mean(1.0 * (start == 1) - (start == k), units) for k in (0, 2)]
page.judge(
    "types-representative",
    min(map(by_sign, lead), key=[Verdict.FAILS, Verdict.INCONCLUSIVE, Verdict.HOLDS].index),
    ours=f"{listed(shares['value'], '.1%')}; conditional cooperators lead full cooperators by "
    f"{lead[1]:.2f}",
    rule="The authors' own criterion: conditional cooperators outnumber each other type, with 95% "
    "intervals above 0. Fails if an interval lies below 0.",
    note="The review's 10.4% are triangle cooperators, and do not compare with full cooperators.",
    on=dataset.pooled.origin,
)

# %% [markdown]
# ## How much of a cluster belongs to the partners?
#
# Partners are assigned at random. If a label described only the person, group mates would share it
# no more often than strangers do. *Agreement* is 0 in that case, and 1 if mates always share it.
# The strangers are people of the same design, so that pooling two designs adds no agreement.

# %%
panel = folds.at_most(sample.panel, 400, seed)
designs = sample.designs if panel is sample.panel else np.zeros(len(panel), dtype=int)
whole = panel.complete
page.stop_unless(
    page.horizon >= 3
    and len(np.unique(panel.grid(panel.own)[whole], axis=0)) >= max(20, 2 * n_clusters),
    "It needs at least three rounds, and complete, distinct paths from twenty people and from two "
    "per cluster.",
)
panel, designs = panel.take(whole), designs[whole]
mates = (panel.units[:, None] == panel.units) & ~np.eye(len(panel), dtype=bool)
strangers = (panel.units[:, None] != panel.units) & (designs[:, None] == designs)
compared = mates.any(axis=1) & strangers.any(axis=1)


def agreement(labels):
    if not compared.any() or len(set(labels)) == 1:
        return describe.Estimate(np.nan, np.nan, np.nan)
    same = (labels[:, None] == labels)[compared]
    among_mates = same.mean(axis=1, where=mates[compared])
    by_chance = same.mean(axis=1, where=strangers[compared])
    excess = (among_mates - by_chance) / (1 - by_chance.mean())
    return describe.clustered_mean(excess, panel.units[compared])


# %% [markdown]
# We compare four labels. The first round is a placebo, since nobody has yet seen a partner act.
# *Response types* are our own alternative to clusters. Each type has a rule for what to give after
# seeing the others' last mean and one's own last contribution, and BIC, a penalised likelihood,
# chooses how many there are. They are fitted within each design.


# %%
def clusters_of(games, **options):
    return pggirl.DTWClustering(n_clusters, random_state=seed, **options).fit(games)


def types_of(games, **options):
    return pipeline.fitted(pggirl.ResponseTypes(random_state=seed, **options), games)


clusters, types = clusters_of(panel), np.zeros(len(panel), dtype=int)
for design in np.unique(designs):
    types[designs == design] = types_of(panel.take(designs == design)).labels_
labels = {
    "Clusters": clusters.labels_,
    "Clusters of own contributions alone": clusters_of(panel, channels=["own"]).labels_,
    "Response types": types,
    "First round": describe.first_round_types(panel),
}
shared = {name: agreement(each) for name, each in labels.items()}

# %% tags=["hide-input"]
if compared.any():
    table = pd.DataFrame(shared.values()).assign(label=list(shared))
    page.table(
        "group-mates",
        table,
        f"Agreement of group mates beyond chance, among {compared.sum():,} people in "
        f"{sample.title}, with 95% intervals by matching group.",
        {"label": "Label", "text": "Agreement"},
        shown=table.assign(text=with_interval(table, "value", "low", "high")),
    )
else:
    page.say("These data do not show several groups, so we cannot compare group mates.")

# %% [markdown]
# Mates may agree because they really change each other's play. So we also leave a person's own
# contributions exactly as they were, and swap in the others' column of a stranger. Does the nearest
# cluster centre change? Some must, by design, so this measures how many and tests nothing.

# %%
own, others = panel.grid(panel.own), panel.grid(panel.others)
nearest, moved = clusters.predict(panel), []
donors = strangers | ~strangers.any(axis=1, keepdims=True)
for _ in range(n_simulations):
    donor = (rng.random(donors.shape) * donors).argmax(axis=1)
    moved.append(clusters.predict(np.stack([own, others[donor]], axis=2)) != nearest)
moved = np.mean(moved, axis=0)

# %% [markdown]
# ## What do identical players produce?
#
# Now we build a world without kinds. All players follow one rule: find the 25 real decisions that
# were made in the most similar situation (own last contribution, the others' last mean, the round),
# and copy one at random. The first contribution is drawn from the real ones. Such players have
# habits and respond to each other, but differ only by luck. They remember a single round.


# %%
def group_size(games):
    return 4 if games.group_size is None else int(np.median(games.group_size))


def identical_players(games, copies):
    """Own and others' shares, shape (copies, people, rounds, 2), in groups like the real ones."""
    own, others = games.grid(games.own), games.grid(games.others)
    people, rounds = own.shape
    time = np.broadcast_to(np.linspace(0, 1, rounds), own.shape)
    cases = np.stack([own, others, time], axis=2)[:, :-1].reshape(-1, 3)
    tree = spatial.KDTree(rng.normal(cases, 1e-6))  # the noise breaks ties
    size = group_size(games)
    pool = size * max(1, int(np.median(np.bincount(games.units))) // size)  # who may meet
    seats = np.arange(-(-copies * people // pool) * pool).reshape(-1, pool)
    play, gives = np.empty((seats.size, rounds, 2)), rng.choice(own[:, 0], seats.size)
    for t in range(rounds):
        if t:
            met, which = np.unique(play[:, t - 1], axis=0, return_inverse=True)
            near = tree.query(np.insert(met, 2, time[0, t - 1], axis=1), 25)[1]
            gives = own[:, 1:].ravel()[near[which, rng.integers(min(25, tree.n), size=len(which))]]
        groups = rng.permuted(seats, axis=1).reshape(-1, size)
        play[:, t, 0] = gives
        play[groups, t, 1] = (gives[groups].sum(axis=1, keepdims=True) - gives[groups]) / (size - 1)
    return play[: copies * people].reshape(copies, people, rounds, 2).clip(0, 1)


# %% [markdown]
# Each design gets its own rule. We cluster every such panel as the paper does, and pair its clusters
# one to one with the real ones. A real cluster *reappears* if its mean path of contributions lies
# within a tenth of the endowment of its counterpart's (root mean square over rounds).


# %%
def mean_paths(own, labels):
    return pd.DataFrame(own).groupby(labels).mean().to_numpy()


def counterparts(paths, worlds):
    """For each world: the path that is paired with each real one, and whether it is close."""
    paired = []
    for world in worlds:
        distinct = len(np.unique(world, axis=0))
        found = pggirl.DTWClustering(min(n_clusters, distinct), random_state=seed).fit(world)
        theirs = np.resize(mean_paths(world[..., 0], found.labels_), paths.shape)
        paired.append(
            theirs[optimize.linear_sum_assignment(spatial.distance.cdist(paths, theirs))[1]]
        )
    return np.array(paired), np.sqrt(((paired - paths) ** 2).mean(axis=2)) < 0.1


scale = 0.75 if sample.is_published_file else 1  # the published others' column
true_scale = panel.assign(others=panel.others / scale)
by_design = [identical_players(true_scale.take(designs == d), n_simulations) for d in set(designs)]
paths = mean_paths(own, clusters.labels_)
paired, close = counterparts(paths, np.concatenate(by_design, axis=1) * [1, scale])

# %% tags=["hide-input"]
profile = pipeline.profiles(sample, clusters.labels_) if panel.shape == sample.panel.shape else {}
table = pd.DataFrame(
    {
        "cluster": range(1, n_clusters + 1),
        **({"name": profile["name"]} if "name" in profile else {}),
        "size": np.bincount(clusters.labels_),
        "moved": pd.Series(moved).groupby(clusters.labels_).mean(),
        "reappears": close.mean(axis=0),
    }
)
low, middle, high = np.quantile(paired, [0.05, 0.5, 0.95], axis=0).reshape(3, -1)
cells = pd.MultiIndex.from_product(
    [[f"Cluster {c}" for c in table["cluster"]], range(1, page.horizon + 1)],
    names=["Cluster", "Round"],
).to_frame(index=False)
drawn = [
    cells.assign(Players="The data", Contribution=paths.ravel()),
    cells.assign(Players="Identical players", Contribution=middle, low=low, high=high),
]
page.figure(
    "identical-players",
    plots.lines(
        pd.concat(drawn),
        "Round",
        "Contribution",
        "Players",
        facet="Cluster",
        columns=3 if n_clusters <= 6 else 5,
        band=("low", "high"),
        domain=(0, 1),
    ),
    f"Each cluster's mean path, and its counterpart among identical players: the median and the "
    f"middle 90% of {n_simulations} panels.",
)
page.table(
    "by-cluster",
    table,
    "The share of each cluster whose nearest centre changes with a stranger's partners, and the "
    f"share of the {n_simulations} panels of identical players in which the cluster reappears.",
    {
        "cluster": "Cluster",
        "name": "Name",
        "size": "People",
        "moved": "Moved by other partners",
        "reappears": "Reappears",
    },
)

# %% [markdown]
# Our response types must face the same players. Any type beyond the first is an artefact.

# %%
spurious = [
    types_of(pggirl.Panel.from_arrays(*worlds[0].transpose(2, 0, 1))) for worlds in by_design
]

# %% tags=["hide-input"]
page.say(
    f"In one panel per design, the number of response types is "
    f"{listed([fit.n_types_ for fit in spurious], 'd')}. They assume a straight rule with normal "
    "noise, and extra types can make up for a rule of another shape."
)

# %% [markdown]
# Could this test come out otherwise? As a control we run it on our simulator's players, who really
# are of five kinds. If their clusters reappeared just as often, the test would be blind.

# %%
control = pggirl.simulate(200, 10, seed=seed)
control_paths = mean_paths(control.grid(control.own), clusters_of(control).labels_)
control_close = counterparts(control_paths, identical_players(control, n_simulations))[1]
reappear, in_control = close.sum(axis=1).mean(), control_close.sum(axis=1).mean()

alone = shared["Clusters of own contributions alone"]
if shared["Clusters"].minus(alone).low > 0:
    headline = "By design, a cluster describes a person and their partners."
elif reappear > max(n_clusters / 2, in_control + 1):
    headline = "Simulated players who are all alike produce most of the same patterns."
else:
    headline = "These data do not settle whether the patterns of play are kinds of people."

# %% tags=["hide-input"]
mates_agree = (
    f""" Members of a group agree on their cluster by {shared["Clusters"].value:.2f}, where 0 is chance
    and 1 is always, and by {alone.value:.2f} when sorted by their own play alone."""
    if np.isfinite([shared["Clusters"].value, alone.value]).all()
    else ""
)
page.finding(
    "types",
    headline,
    f"""
    Hausladen et al.'s method sorts people into {n_clusters} patterns, or clusters, by what they and
    their partners gave.{mates_agree}
    """,
    check=f"""
    Group mates agree by {shared["Clusters"]:.2f} on their cluster, by {alone:.2f} on a cluster of own
    play, and by {shared["First round"]:.2f} on the first round, which no partner can affect.
    Identical players reproduce {reappear:.1f} of the {n_clusters} clusters on average, and
    {in_control:.1f} in the control, which has five real kinds. A cluster that reappears is at most
    weak evidence against a kind.
    """,
    see=["group-mates"] * bool(compared.any()) + ["identical-players", "by-cluster"],
)

# %% [markdown]
# ## Does play reveal the strategy-method type?
#
# Gächter, Kölle and Quercia had people fill in a strategy table and then play a long game, with
# fixed partners or with strangers. The table makes each a conditional cooperator, a free rider or
# something else. We sort the same people from their play alone, and compare by the *adjusted Rand
# index* (ARI), which is 0 for chance and 1 for the same partition.
#
# The finite mixture, the C-Lasso and Kurzban and Houser's lines are our reconstructions. The
# simulator's five kinds are the control: they show what each method can find when kinds are clear.


# %%
def jackknife(measure, truth, guess, units):
    """A measure of agreement, with a 95% interval from leaving out each matching group."""
    rest = [measure(truth[units != u], guess[units != u]) for u in np.unique(units)]
    margin = stats.t.ppf(0.975, len(rest) - 1) * np.std(rest) * np.sqrt(len(rest) - 1)
    value = measure(truth, guess)
    return {"value": value, "low": value - margin, "high": value + margin}


def typologies(games, response_types):
    return {
        "Clusters": clusters_of(games).labels_,
        "Clusters, local affinity": clusters_of(games, affinity="local").labels_,
        "First round": describe.first_round_types(games),
        "Kurzban–Houser lines": pd.factorize(pggirl.lcp_types(games))[0],
        "Finite mixture": pipeline.fitted(pggirl.FiniteMixture(n_init=2), games).labels_,
        "C-Lasso": pipeline.fitted(pggirl.CLasso(), games).labels_,
        "Response types": response_types.labels_,
    }


tabled = {
    name.split(", ")[1].capitalize(): each.panel
    for name, each in dataset.others.items()
    if name.startswith("gaechter2017")
}
fits = {name: types_of(games) for name, games in tabled.items()}
stated = {
    name: pggirl.strategy_types(np.column_stack([games.first(f"cc{x}") for x in range(21)]))
    for name, games in tabled.items()
}
recovery = [
    {
        "games": "Control",
        "method": method,
        "value": adjusted_rand_score(control.first("true_type"), found),
    }
    for method, found in typologies(control, types_of(control)).items()
]
for name, games in tabled.items():
    truth = pd.factorize(stated[name])[0]
    for method, found in typologies(games, fits[name]).items():
        index = jackknife(adjusted_rand_score, truth, found, games.units)
        recovery.append({"games": name, "method": method, **index})
recovery = pd.DataFrame(recovery)


# %% tags=["hide-input"]
def side_by_side(frame, rows):
    text = frame.assign(text=with_interval(frame, "value", "low", "high"))
    return text.pivot_table("text", rows, "games", "first", sort=False).reset_index()


page.table(
    "recovery",
    recovery,
    "ARI with the simulated control's true kinds"
    + (
        ", and with Gächter et al.'s strategy-method types (95% intervals by matching group). The "
        "local affinity keeps a few outliers from taking clusters of their own."
        if tabled
        else ". Gächter et al.'s data are not in this build, so only the control is shown."
    ),
    shown=side_by_side(recovery, "method").rename(columns={"method": "Method"}),
)

# %% [markdown]
# A score may succeed where a partition fails. The *AUC* is the chance that a conditional cooperator
# scores higher than a free rider, so 0.5 is a coin toss. One score is what the response types expect
# a person to give if the others always give half.
#
# We can also test the paper's proxy. Does the first round name the strategy-method type more often
# than calling everyone a conditional cooperator would? We count a full cooperator as correct for
# anyone in the table's third class.

# %%
scores, gains = [], {}
for name, games in tabled.items():
    conditional, two = stated[name] == "conditional cooperator", stated[name] != "other"
    for score, values in {
        "First contribution": games.first("own"),
        "Mean contribution": games.mean_own,
        "Response to half": fits[name].predict_response(games, 0.5),
        "The others' mean (placebo)": games.totals(games.others),
    }.items():
        auc = jackknife(roc_auc_score, conditional[two], values[two], games.units[two])
        scores.append({"games": name, "score": score, **auc})
    named = np.array([*NAMES[:2], "other"])[describe.first_round_types(games)]
    gains[name] = describe.clustered_mean(
        100.0 * (named == stated[name]) - 100 * conditional, games.units
    )
scores = pd.DataFrame(scores)

# %% tags=["hide-input"]
if tabled:
    page.table(
        "scores",
        scores,
        "AUC between conditional cooperators and free riders, with 95% intervals by matching "
        "group. The placebo scores people by what their partners gave.",
        shown=side_by_side(scores, "score").rename(columns={"score": "Score"}),
    )

# %%
if tabled:
    page.judge(
        "types-first-round-proxy",
        by_agreement(by_sign(gain) for gain in gains.values()),
        ours="; ".join(f"{name.lower()}: {gain:+.0f} points" for name, gain in gains.items()),
        rule="With partners and with strangers, the first round names more people's type than "
        "calling all of them conditional cooperators does, by a 95% interval.",
        note="The authors cite other studies for this. As a score, the first contribution has an "
        f"AUC of {listed(scores.loc[scores['score'] == 'First contribution', 'value'])}.",
        on=Origin.OTHER,
        see=["recovery", "scores"],
    )
else:
    page.unchecked("types-first-round-proxy", "This needs Gächter et al.'s strategy tables.")

# %% [markdown]
# A low ARI with the stated types says little about a method. We have no control in the same design,
# and people who followed their stated tables exactly might be just as hard to tell apart by their
# play. So we draw no conclusion from it.

# %% [markdown]
# ## Do types come back?
#
# We cut each game of at least 20 rounds in two. We find clusters and response types in the first
# half, use them to label both halves, and compare a person's two labels by the ARI. Chance gives 0,
# but that is too easy a baseline, for two reasons. People keep their partners, so we also compare
# one's first label with a *group mate's* second. And habits carry over, so we label identical
# players in the same way. The lead over the group mate has a 95% interval, by matching group.
#
# Half a game says little about a person, so we allow at most four response types, and even fixed
# kinds would not reach 1. To see how far they would get, we let the fitted types play whole games.


# %%
def halves(play):
    half = play.shape[1] // 2
    return [
        pggirl.Panel.from_arrays(part[..., 0], part[..., 1])
        for part in (play[:, :half], play[:, -half:])
    ]


def lead_over_mate(first, seconds):
    return adjusted_rand_score(first, seconds[:, 0]) - adjusted_rand_score(first, seconds[:, 1])


long_games = {
    each.title: folds.at_most(each.panel.take(each.panel.complete), 260, seed)
    for each in [*dataset.horizons.values(), *dataset.others.values()]
    if each.panel.horizons.min() == each.panel.horizons.max() >= 20
    and each.panel.complete.sum() >= max(20, 4 * n_clusters)
}
lasting = []
for title, games in long_games.items():
    real_halves = halves(np.array(games.series()))
    placebo_halves = halves(np.concatenate(identical_players(games, n_simulations)))
    mate = pd.Series(range(len(games))).groupby(games.units).transform(np.roll, 1).to_numpy()
    has_mates = mate.tolist() != sorted(mate) and len(set(games.units)) > 1
    models = {
        "Clusters": clusters_of(real_halves[0]),
        "Response types": types_of(real_halves[0], max_types=4),
    }
    kinds = models["Response types"].simulate(
        100, games.horizons[0], random_state=seed, group_size=group_size(games)
    )
    fixed_halves = halves(np.array(kinds.series()))
    for method, model in models.items():
        first, second = map(model.predict, real_halves)
        copies = [model.predict(half).reshape(n_simulations, -1) for half in placebo_halves]
        by_luck = list(map(adjusted_rand_score, *copies))
        seconds = np.column_stack([second, second[mate]])
        lead = jackknife(lead_over_mate, first, seconds, games.units) if has_mates else {}
        lasting.append(
            {
                "games": title,
                "method": method,
                "same": adjusted_rand_score(first, second),
                "mate": adjusted_rand_score(first, second[mate]) if has_mates else np.nan,
                "value": np.median(by_luck),
                "low": min(by_luck),
                "high": max(by_luck),
                "fixed": adjusted_rand_score(*map(model.predict, fixed_halves)),
                **{f"lead_{key}": lead.get(key, np.nan) for key in ("value", "low", "high")},
            }
        )
if long_games:
    lasting = pd.DataFrame(lasting)
    lasting["returns"] = (lasting["same"] > lasting["high"]) & ~(lasting["lead_low"] <= 0)
    returns = lasting.groupby("method")["returns"].sum()
    back = returns.index[returns > len(long_games) / 2]
    lasting_headline = (
        f"In most sets of games, {' and '.join(back).lower()} come back more than luck or shared "
        "partners explain."
        if len(back)
        else "Labels from the first half of a game do not reliably come back."
    )

# %% tags=["hide-input"]
if long_games:
    page.table(
        "halves",
        lasting,
        "ARI between labels in the two halves of a game. For identical players: the median and the "
        f"range of {n_simulations} panels. A label comes back if the same person's ARI is above "
        "that range, and its lead over the group mate's has an interval above 0. The fixed kinds are "
        "the fitted response types.",
        {
            "games": "Games",
            "method": "Label",
            "same": "Same person",
            "lead": "Lead over a group mate",
            "text": "Identical players",
            "fixed": "Fixed kinds",
            "returns": "Comes back",
        },
        shown=lasting.assign(
            text=with_interval(lasting, "value", "low", "high"),
            lead=with_interval(lasting, "lead_value", "lead_low", "lead_high"),
        ),
    )
    same = lasting.groupby("method")[["same", "fixed"]].agg(listed)
    counts = (
        f"Response types come back in {returns['Response types']} of {len(long_games)} sets of long "
        f"games, and clusters in {returns['Clusters']}."
    )
    page.finding(
        "lasting-types",
        lasting_headline,
        f"""
        {counts} Between halves, the ARI is {same["same"]["Clusters"]} for clusters, and
        {same["same"]["Response types"]} for response types. Players who really were of those types
        would reach {same["fixed"]["Response types"]}.
        """,
        check="""
        A label had to beat a group mate's by a 95% interval, and every panel of identical players.
        Those remember only one round, so longer memory remains a rival. The fixed kinds follow our
        model exactly, which makes their ARI an optimistic mark.
        """,
    )
else:
    page.say("These data hold no game of 20 rounds or more with enough people to try this.")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
answer = [
    f"{headline} In {sample.title}, a stranger's partners change the nearest cluster for "
    f"{moved.mean():.0%} of people, and identical players reproduce {reappear:.1f} of the "
    f"{n_clusters} mean paths on average, against {in_control:.1f} where kinds are real. That does "
    "not show that people are alike."
]
page.answer(" ".join([*answer, counts if long_games else ""]))
