# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Short games and long games
#
# Does it matter how long the game lasts? Hausladen et al. repeat their analysis at 7, 10, 20 and 30
# rounds, and read four things from the pictures:
#
# - play and intentions are less smooth in longer games;
# - the most generous cluster gives about as much at every length;
# - free riders waver more in long games;
# - threshold switchers appear in short, middling and long games.
#
# We draw the same pictures, and turn each reading into a number. The length of a game is its
# *horizon*.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game that the other chapters study
n_clusters = 6  # the most clusters per length
n_intentions = 2  # the number of intentions
n_bins = 5  # equal bins for contributions
n_init = 10  # random starts per fit
n_folds = 5  # folds of cross-validation
n_repeats = 10  # repeats of cross-validation
effort = "default"  # "full" judges over ten seeds, with all repeats at every length
seed = 42  # the random seed

# %%
from itertools import combinations, product

import numpy as np
import pandas as pd
from sklearn.base import clone

import pggirl
from pggirl.charts import figures, heatmaps, plots
from pggirl.clustering.switch_points import is_threshold_switcher
from pggirl.core.describe import Estimate, clustered_mean
from pggirl.core.errors import DataError
from pggirl.core.parallel import spawn_seeds
from pggirl.data.resources import printed_table
from pggirl.replication import pipeline
from pggirl.replication.chapter import Chapter
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Verdict, by_agreement, by_protocol, by_sign
from pggirl.report.wording import listed

page = Chapter("horizons", globals())
dataset = page.dataset

# %% [markdown]
# ## What is being compared
#
# We take the lengths with most people, up to six. One length alone is worth a look only if it is
# one of the paper's own, whose tables can then be checked.

# %%
largest = sorted(dataset.horizons, key=lambda h: -len(dataset.horizons[h].panel))[:6]
samples = {h: dataset.horizons[h] for h in sorted(largest) if len(dataset.horizons[h].panel) >= 10}
own = [h for h in (7, 20, 30) if h in samples and samples[h].has_the_papers_clusters(n_clusters)]
only_one = "Fewer than two lengths of game have enough people here."
page.stop_unless(len(samples) > 1 or own, only_one)

# %% [markdown]
# We cluster each length as the paper does. A few outliers can make that method split off clusters
# of one or two people. Where a cluster has fewer than five, we try the *local* affinity, which
# scales distances to each person's neighbours, and then fewer clusters. The paper's own samples
# always keep its method.


# %%
def partition(sample, seed):
    for k in range(min(n_clusters, len(sample.panel) // 5), 1, -1):
        for affinity in ("paper", "local"):
            try:
                model = pggirl.DTWClustering(k, affinity=affinity, random_state=seed).fit(
                    sample.panel
                )
            except DataError:  # fewer distinct paths than clusters
                break
            if sample.has_the_papers_clusters(k) or np.bincount(model.labels_).min() >= 5:
                return model
    return None


clusters = {
    h: model for h, sample in samples.items() if (model := partition(sample, seed)) is not None
}
samples = {h: samples[h] for h in clusters}
page.stop_unless(len(samples) > 1 or own, only_one)


# %% tags=["hide-input"]
def span(values):
    if values is None:
        return "unknown"
    return f"{values.min():.3g}" + (f" to {values.max():.2g}" if np.ptp(values) else "")


def features(panel):
    flags = [name for name in panel.kept.select_dtypes(bool) if panel.column(name).any()]
    return ", ".join(f"{name.replace('_', ' ')} {panel.first(name).mean():.0%}" for name in flags)


letter = dict(zip(samples, "ABCDEF", strict=False))
rounds = {h: sample.heading.split()[0] for h, sample in samples.items()}
label = {h: f"{letter[h]}: " + ", ".join(s.heading.split("\n")[:-1]) for h, s in samples.items()}
if any(sample.stands_in for sample in samples.values()):
    page.say(
        """
        We have the paper's own data at 10 rounds only. **The rest are other experiments**, which
        can test whether its readings carry over, but cannot reproduce its numbers. They differ in
        what players saw, and in whether they knew when the game would end. The paper's 20-round
        games had punishment, and these do not. Someone who holds the authors' full file, or just
        one length of it, has that judged with `pggirl build --data FILE`.
        """
    )
designs = pd.DataFrame(
    {
        "horizon": h,
        "sample": sample.title,
        "rounds": rounds[h],
        "clusters": clusters[h].labels_.max() + 1,
        "participants": len(sample.panel),
        "units": sample.panel.units.max() + 1,
        "group_size": span(sample.panel.group_size),
        "mpcr": span(sample.true_scale.mpcr),
        "features": features(sample.panel),
        "affinity": clusters[h].affinity,
        "letter": letter[h],
    }
    for h, sample in samples.items()
)
page.table(
    "designs",
    designs,
    "The samples may differ in much besides their length. MPCR is the return per token in the pot. "
    "A unit is a game, or as much of one as can be told from the file; partners who cannot be "
    "linked count apart, which narrows the intervals a little. Clusters carry their sample's "
    "letter, and are numbered from the one that gives least.",
    {
        "letter": "Letter",
        "sample": "Sample",
        "rounds": "Rounds",
        "participants": "People",
        "units": "Independent units",
        "group_size": "Group size",
        "mpcr": "MPCR",
        "features": "Share of people with",
        "clusters": "Clusters",
        "affinity": "Affinity",
    },
)
page.say(
    "To run the other chapters on another length, rebuild with `-p horizon=` and "
    f"{', '.join(f'{h} for sample {letter[h]}' for h in samples)}."
)

# %% [markdown]
# Then come the two stages of the [chapter on intentions](intentions.ipynb), under both protocols:
# a fit to everybody, and from there one to each cluster. Another experiment is never pooled with
# the paper's. All this draws random numbers, so we run it with several seeds, and decide only what
# they agree on. Exhibits show the first. To save time, the further seeds fit whole clusters
# without cross-validation, except where printed tables are judged.

# %%
protocols = ["paper", "exact"]


def two_stages(h, model, protocol):
    pool, seed = dataset.pool_of(samples[h]).panel, model.random_state
    hiql = pggirl.HIQL(n_intentions, protocol, n_bins=n_bins, n_init=n_init, random_state=seed)
    hiql.set_params(screen_iter=pipeline.screening(protocol, pool, effort))
    full = effort == "full" or h in own
    folds = n_folds if model is clusters[h] or (full and protocol == "paper") else 0
    repeats = n_repeats if full or h == page.horizon else min(2, n_repeats)
    return pipeline.cached(pggirl.fit_by_cluster)(
        pipeline.fitted(hiql, pool),
        samples[h].panel,
        model.labels_,
        n_folds=folds,
        n_repeats=repeats,
    )


def analyse(h, model):
    return {"clusters": model} | {p: two_stages(h, model, p) for p in protocols}


fits = {h: analyse(h, clusters[h]) for h in samples}
runs = [fits]
for each in spawn_seeds(seed, 0 if page.simulated else 9 if effort == "full" else 2):
    models = {
        h: clone(clusters[h]).set_params(random_state=each).fit(samples[h].panel) for h in samples
    }
    runs.append({h: analyse(h, model) for h, model in models.items()})
agree = "All seeds must agree."

# %% [markdown]
# ## The readings, measured
#
# *Smoothness* becomes the mean change per round: the path 1, 1, 0, 0, 0 changes by 1/4 a round, and
# 1, 0, 1, 0, 1 by 1. A *threshold switcher* is someone whose path is one step down of at least half
# the endowment, which explains at least 80% of its variance. A *full cooperator* gives at least 0.9
# on average, the paper's limit for the first round. Neither depends on the clusters.
#
# Members of a group influence each other, so the intervals treat each game as one observation.
# They take the clusters and the fitted intentions as given.

# %%
switchers = {h: is_threshold_switcher(sample.panel) for h, sample in samples.items()}


def change(paths):
    return pd.DataFrame(paths).diff(axis=1).abs().mean(axis=1)


def measure(h, fit):
    panel, labels = samples[h].panel, fit["clusters"].labels_
    rough = pd.DataFrame({"roughness": change(panel.grid(panel.own))})
    rough = rough.assign(**{f"roughness_{p}": change(fit[p].giving) for p in protocols})
    people = rough.assign(
        switchers=switchers[h],
        cooperators=panel.mean_own.round(9) >= 0.9,
        top_mean=np.where(labels == labels.max(), panel.mean_own, np.nan),
        bottom_mean=np.where(labels == 0, panel.mean_own, np.nan),
    ).join(rough[labels == 0].add_prefix("bottom_"))
    return {
        name: clustered_mean(values.dropna().to_numpy(float), panel.units[values.notna()])
        if values.notna().any()
        else Estimate(np.nan, -np.inf, np.inf)
        for name, values in people.items()
    }


estimates = [{h: measure(h, fit) for h, fit in run.items()} for run in runs]

# %% tags=["hide-input"]
titles = {
    "roughness": "Change in contribution per round",
    "roughness_paper": "Change in intention, paper's protocol",
    "roughness_exact": "Change in intention, exact protocol",
    "switchers": "Share of threshold switchers",
    "cooperators": "Share of full cooperators",
    "top_mean": "Top cluster: mean contribution",
    "bottom_mean": "Bottom cluster: mean contribution",
    "bottom_roughness": "Bottom cluster: change in contribution",
    "bottom_roughness_paper": "Bottom cluster: change in intention, paper's",
    "bottom_roughness_exact": "Bottom cluster: change in intention, exact",
}
measures = pd.DataFrame(
    [(name, h, *estimates[0][h][name]) for name in titles for h in samples],
    columns=["measure", "horizon", "value", "low", "high"],
)
page.save("measures", measures)
drawn = measures.assign(
    origin=[
        samples[h].origin.replace("own", "the paper's").capitalize() for h in measures["horizon"]
    ],
    Games=measures["horizon"].map(label),
    panel=measures["measure"].map(titles),
).rename(columns={"value": "Mean"})
about_a_cluster = measures["measure"].str.startswith(("top", "bottom"))
for name, rows, caption in [
    ("everyone", ~about_a_cluster, "All players"),
    ("extremes", about_a_cluster, "The clusters that give most and least"),
]:
    page.figure(
        name,
        plots.intervals(drawn[rows], "Games", "Mean", "origin", facet="panel", domain=(0, 1)),
        f"{caption}, with 95% intervals by game. Where intervals are wide, few games stand behind "
        "them, and one game alone gives none.",
    )

# %% [markdown]
# We compare the shortest games with the longest. Where two experiments stand in for the paper's
# 30 rounds, both count as long, and they must agree. Top and bottom clusters are compared only
# between lengths with equally many clusters.

# %%
counts = {h: model.labels_.max() + 1 for h, model in clusters.items()}
same_count = [h for h in samples if counts[h] == max(counts.values())]


def lengths(name):
    return same_count if name.startswith(("top", "bottom")) else list(samples)


def rises(name, found):
    short, *rest = lengths(name)
    long = [h for h in rest if h == rest[-1] or (samples[h].stands_in and h >= 25)]
    return {h: found[h][name].minus(found[short][name]) for h in long}


def rising(name):
    return by_agreement(
        by_sign(each) for found in estimates for each in rises(name, found).values()
    )


def alike(gap, within=0.15):
    if gap.low > within or gap.high < -within:
        return Verdict.FAILS
    return Verdict.HOLDS if gap.low > -within and gap.high < within else Verdict.INCONCLUSIVE


def present(share, rare=0.01):
    if 0 < share.high < rare:  # an interval around nobody has no width, and proves no absence
        return Verdict.FAILS
    return Verdict.HOLDS if share.low > rare else Verdict.INCONCLUSIVE


# %% tags=["hide-input"]
def levels(name, spec=".2f"):
    values = listed([estimates[0][h][name].value for h in lengths(name)], spec)
    return f"{values} at {' / '.join(map(rounds.get, lengths(name)))} rounds"


def told(name):
    found = [f"{rise:.2f} at {rounds[h]}" for h, rise in rises(name, estimates[0]).items()]
    return f"from {rounds[lengths(name)[0]]} rounds, a change of {' and '.join(found)}"


origins = {sample.origin for sample in samples.values()}
across = {
    "on": origins.pop() if len(origins) == 1 else Origin.OTHER,
    "note": "The samples differ in more than their length, so a difference describes and does not "
    "explain.",
}

# %%
rule = f"For each long sample, the 95% interval of its lead over the shortest is above 0. {agree}"
for claim, name, exhibit in [
    ("horizon-rough", "roughness", "everyone"),
    ("horizon-free-rider", "bottom_roughness", "extremes"),
]:
    if len(lengths(name)) < 2:
        page.unchecked(
            [f"{claim}-actions", f"{claim}-intentions"], "No two lengths can be compared."
        )
        continue
    page.judge(
        f"{claim}-actions",
        rising(name),
        ours=f"{levels(name)}; {told(name)}",
        rule=f"We measure the mean change in contribution per round. {rule}",
        see=[exhibit],
        **across,
    )
    page.judge(
        f"{claim}-intentions",
        by_protocol(rising(f"{name}_paper"), rising(f"{name}_exact")),
        ours=f"by the paper's protocol, {told(f'{name}_paper')}; by the exact one, "
        + told(f"{name}_exact"),
        rule=f"We measure the mean change in the probability of an intention per round. {rule}",
        see=[exhibit],
        **across,
    )

for claim, name in [("horizon-free-riders", "bottom_mean"), ("horizon-cooperators", "top_mean")]:
    if len(same_count) < 2:
        page.unchecked(claim, "No two lengths can be compared.")
        continue
    outcomes = []
    for found in estimates:
        pairs = [
            alike(found[a][name].minus(found[b][name])) for a, b in combinations(same_count, 2)
        ]
        outcomes.append(Verdict.FAILS if Verdict.FAILS in pairs else by_agreement(pairs))
    page.judge(
        claim,
        by_agreement(outcomes),
        ours=f"a mean contribution of {levels(name)}",
        rule="Every difference between two lengths has its 95% interval inside ±0.15. It fails if "
        f"one lies wholly outside. {agree}",
        see=["extremes"],
        **across,
    )

if len(samples) > 1:
    outcomes = [present(found["switchers"]) for found in estimates[0].values()]
    page.judge(
        "horizon-switchers",
        Verdict.FAILS if Verdict.FAILS in outcomes else by_agreement(outcomes),
        ours=levels("switchers", ".0%"),
        rule="At each length, the 95% interval of their share is above 1%. It fails if one is "
        "wholly below.",
        see=["everyone"],
        **across,
    )
else:
    page.unchecked("horizon-switchers", only_one)

page.unchecked(
    "horizon-switcher-intentions",
    "People picked for one fall in giving have one fall in the intention that is read from it, at "
    "any length. The paper gives no finer measure of likeness.",
)

# %% [markdown]
# ## Three kinds of player at each length
#
# The paper's Fig. 4 picks three clusters per length by eye. We take the lowest, the highest, and
# between them the one with the largest share of threshold switchers.


# %%
def switcher_shares(h, fit):
    return pd.Series(switchers[h]).groupby(fit["clusters"].labels_ + 1).mean()


picked = {
    h: [1, *switcher_shares(h, fit).iloc[1:-1].nlargest(1).index, counts[h]]
    for h, fit in fits.items()
}
play = {h: figures.barycentre_frame(model.barycentres_) for h, model in clusters.items()}
mirror_image = ["intention_2"] if n_intentions == 2 else []
intentions = {h: fit["paper"].barycentres().drop(columns=mirror_image) for h, fit in fits.items()}


# %% tags=["hide-input"]
def rows_of_paths(frames, y="Share"):
    panels = {
        label[h]: {f"Cluster {letter[h]}{c}": rows for c, rows in frame.groupby("cluster")}
        for h, frame in frames.items()
    }
    return figures.stacked({t: figures.paths(each, y, height=70) for t, each in panels.items()})


note = dataset.pooled.scale_note and f"At 10 rounds: {dataset.pooled.scale_note}"
both = {
    h: play[h].merge(intentions[h].filter(["cluster", "round", "intention_1"]), how="left")
    for h in samples
}
page.figure(
    "fig-4",
    rows_of_paths({h: both[h][both[h]["cluster"].isin(picked[h])] for h in samples}),
    "Counterpart of Fig. 4: barycentres of play and of intention 1, under the paper's protocol. "
    f"The raw paths behind them are in the next figure. {note}",
)

# %% [markdown]
# ## All clusters at all lengths

# %% tags=["hide-input"]
raw = {}
for h, sample in samples.items():
    members = [sample.panel.take(clusters[h].labels_ == c) for c in range(counts[h])]
    named = {f"Cluster {letter[h]}{c}\nn = {len(m):,}": m for c, m in enumerate(members, start=1)}
    raw[label[h]] = heatmaps.trajectories(named, height=70)
page.figure(
    "fig-s6",
    figures.stacked(raw),
    f"Counterpart of Fig. S.6: every person, by length of game and cluster. {note}",
)
page.figure(
    "fig-s7",
    rows_of_paths(play),
    "Counterpart of Fig. S.7: barycentres of play. A longer game shows more wiggles in the same "
    f"width, even if no round is rougher. {note}",
)
page.figure(
    "fig-s8",
    rows_of_paths(intentions, "Probability"),
    "Counterpart of Fig. S.8: barycentres of intentions, under the paper's protocol."
    + " Intention 2 is the mirror image of intention 1." * (n_intentions == 2),
)

# %% [markdown]
# ## The printed tables
#
# Tables S.2 and S.3 give each cluster's probability of keeping intention 1, and the test score of
# its best fold. The first is *identified* only if behaviour changes often enough to show a switch.

# %%
printed = {
    h: rows.reset_index() for h, rows in printed_table("hausladen_tables_s2_s3").groupby("rounds")
}
tables = {}
for h, fit in fits.items():
    paper, exact = fit["paper"].to_frame(), fit["exact"].to_frame()
    profiles = pipeline.profiles(samples[h], clusters[h].labels_)
    tables[h] = profiles[["cluster", "name", "size"]].assign(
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
        horizon=h,
        origin=samples[h].origin,
    )
    if samples[h].has_the_papers_clusters(counts[h]):
        tables[h][["printed_stay", "printed_score"]] = printed[h][["stay", "best_score"]]

# %% tags=["hide-input"]
table = pd.concat(tables.values(), ignore_index=True)
table["games"] = table["horizon"].map(rounds) + " rounds"
page.table(
    "tables-s2-s3",
    table,
    "Counterpart of Tables S.2 and S.3. Printed values appear only beside the paper's own data."
    + f" Other samples than those and the {page.horizon}-round games get at most two repeats of "
    "cross-validation." * (effort != "full" and len(samples) > 1),
    {
        "games": "Games",
        "cluster": "Cluster",
        "size": "People",
        "printed_stay": "Stay, printed",
        "paper_stay_1": "Stay, paper's",
        "exact_stay": "Stay, exact",
        "identified": "Identified",
        "printed_score": "Score, printed",
        "paper_best_score": "Score, paper's",
        "exact_score": "Score, exact",
    },
    shown=table.assign(cluster=table["horizon"].map(letter) + table["cluster"].astype(str)),
)

# %% [markdown]
# These rows, and the readings of single clusters after them, need the paper's own games of that
# length. One length is enough. The 10-round rows are in the [chapter on intentions](intentions.ipynb).

# %%
judged = own if n_intentions == 2 else []
needs = "This needs two intentions in six clusters of the paper's own {}-round games."


def miss(h, fit, ours, theirs):
    frame = fit.to_frame()
    return (frame[ours] - printed[h][theirs])[frame["identified"]].abs().mean()


def close(miss):
    return Verdict.HOLDS if miss <= 0.1 else Verdict.FAILS if miss > 0.2 else Verdict.INCONCLUSIVE


columns = [("stay", "stay_1", "stay"), ("best_score", "best_score", "score")]
for h, (theirs, by_paper, by_exact) in product((7, 20, 30), columns):
    claim = f"horizon-{h}-{theirs.replace('_', '-')}"
    if h not in judged:
        page.unchecked(claim, needs.format(h))
        continue
    misses = [miss(h, run[h]["paper"], by_paper, theirs) for run in runs]
    exact_miss = miss(h, fits[h]["exact"], by_exact, theirs)
    page.judge(
        claim,
        by_protocol(by_agreement(map(close, misses)), close(exact_miss)),
        ours=f"{listed(fits[h]['paper'].to_frame()[by_paper], '.3f')} by the paper's protocol. In "
        f"the identified clusters it misses by {listed(misses)} on average, seed by seed, and the "
        f"exact one by {exact_miss:.2f}",
        rule="Over the identified clusters, the mean miss is at most 0.1. It fails above 0.2. "
        + agree,
        on=samples[h].origin,
    )

# %%
if 7 in own:
    shares = [switcher_shares(7, run[7]) for run in runs]
    page.judge(
        "horizon-7-switchers",
        by_agreement(each.idxmax() == 4 for each in shares),
        ours=f"shares of {listed(shares[0], '.0%')}",
        rule=f"It has the largest share of people whose path is one deep step down. {agree}",
        on=samples[7].origin,
        see=["fig-s6"],
    )
    seen = [samples[7].panel.take(run[7]["clusters"].labels_ == 5).others.mean() for run in runs]
    page.judge(
        "horizon-7-experience",
        by_agreement(abs(each - 0.5) <= 0.15 for each in seen),
        ours=f"{listed(seen)}, seed by seed",
        rule=f"Its others' mean is within 0.15 of 0.5. {agree}",
        on=samples[7].origin,
        see=["fig-s7"],
    )
else:
    page.unchecked(["horizon-7-switchers", "horizon-7-experience"], needs.format(7))


# %%
def two_largest_falls(model):
    falls = -np.diff(model.barycentres_[3][:, 0])
    return np.sort(np.argsort(falls)[-2:]) + 2


def start_late_end(fit):
    return np.nanmean(fit.giving[fit.labels == 3][:, [1, -3, -1]], axis=0)


def drops_late(fit):
    start, late, end = start_late_end(fit)
    return late - end > max(0, start - late)


if 30 in judged:
    shifts = [two_largest_falls(run[30]["clusters"]) for run in runs]
    page.judge(
        "horizon-30-two-shifts",
        by_agreement(10 <= first <= 20 and second > 25 for first, second in shifts),
        ours=f"rounds {listed(shifts[0], 'd')}",
        rule=f"Its barycentre's two largest falls are in rounds 10 to 20, and after round 25. {agree}",
        on=samples[30].origin,
        see=["fig-s7"],
    )
    page.judge(
        "horizon-30-late-drop",
        by_protocol(*(by_agreement(drops_late(run[30][p]) for run in runs) for p in protocols)),
        ours=f"{listed(start_late_end(fits[30]['paper']))} in rounds 2, 28 and 30, by the paper's "
        "protocol",
        rule=f"Its mean probability falls more in the last two rounds than in all before. {agree}",
        on=samples[30].origin,
        see=["fig-s8"],
    )
else:
    page.unchecked(["horizon-30-two-shifts", "horizon-30-late-drop"], needs.format(30))

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
if len(samples) > 1:
    reading = {
        Verdict.HOLDS: "So play is less smooth in the long games than in the shortest.",
        Verdict.FAILS: "So play is smoother in the long games than in the shortest.",
    }.get(rising("roughness"), "That does not settle whether play is less smooth in long games.")
    page.answer(
        f"""
        Contributions change per round by {levels("roughness")}. {reading} Full cooperators make up
        {levels("cooperators", ".0%")}, and threshold switchers {levels("switchers", ".0%")}. The
        samples differ in more than their length, so none of this is an effect of length alone.
        """
    )
else:
    page.answer(
        f"""
        With the paper's {own[0]}-round games alone, lengths cannot be compared. What the paper says
        of that length is judged above, though our first stage fits these people only.
        """
    )
