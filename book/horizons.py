# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Short games and long games
#
# Hausladen et al. repeat their analysis at 7, 10, 20 and 30 rounds, and read four things from the
# pictures. Play and intentions are less smooth in longer games. The most generous cluster gives about
# as much at every length, so full cooperation does not depend on it. Free riders waver more in long
# games, so free riding is less fixed than was thought. And short and long games both have threshold
# switchers.
#
# Of the paper's games, we found only those of 10 rounds. Other experiments can show whether the
# readings carry over, but cannot reproduce the paper's numbers. They differ in more than length. The
# paper's 20-round games had punishment, unlike the public ones; and some of Alsobay et al.'s groups could
# chat, or did not know when the game would end.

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
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
from sklearn.base import clone

import pggirl
from pggirl.charts import figures, heatmaps, plots
from pggirl.replication import (
    Chapter,
    Origin,
    Verdict,
    by_misses,
    by_protocol,
    by_range,
    by_sign,
    everywhere,
    stays_and_scores,
    tabulate,
)

page = Chapter("horizons", globals())
dataset, seeds = page.dataset, page.seeds(10 if effort == "full" else 3)

# %% [markdown]
# ## The same analysis at every length
#
# We take the lengths with most people, and cluster each as the paper does. A few outliers can make that
# method split off clusters of one or two people. Where a cluster has fewer than five, we try a *local*
# bandwidth, which follows each person's neighbours, and then fewer clusters. At six clusters, the
# paper's own samples keep its method.


# %%
def partition(sample):
    most = min(n_clusters, len(sample.panel) // 5)
    for k, affinity in product(range(most, 1, -1), ["paper", "local"]):
        model = pggirl.DTWClustering(k, affinity=affinity, random_state=seed)
        try:
            model = page.fit(model, sample.panel)
        except pggirl.DataError:  # fewer distinct paths than clusters
            continue
        if sample.has_the_papers_clusters(k) or np.bincount(model.labels_).min() >= 5:
            return model
    return None


largest = sorted(dataset.horizons, key=lambda h: -len(dataset.horizons[h].panel))[:6]
clusters = {h: model for h in sorted(largest) if (model := partition(dataset.horizons[h]))}
samples = {h: dataset.horizons[h] for h in clusters}
theirs = [h for h in (7, 20, 30) if h in samples and samples[h].has_the_papers_clusters(n_clusters)]
page.stop_unless(len(samples) > 1 or theirs, "two lengths of game with ten people each")


# %% [markdown]
# Then come the [two stages](intentions.ipynb) under both protocols. Another experiment is never pooled
# with the paper's.


# %%
def hiql(protocol, random_state=seed):
    settings = {"n_bins": n_bins, "n_init": n_init, "screen_iter": page.screening(protocol)}
    return pggirl.HIQL(n_intentions, protocol, random_state=random_state, **settings)


def two_stages(h, model):
    in_full = effort == "full" or samples[h].origin == Origin.OWN
    repeats = n_repeats if in_full else min(2, n_repeats)
    pool, folds = dataset.pool_of(samples[h]).panel, {"n_folds": n_folds, "n_repeats": repeats}
    starts = [page.fit(hiql(protocol, model.random_state), pool) for protocol in ("paper", "exact")]
    refit = page.cached(pggirl.fit_by_cluster)
    return [refit(start, samples[h].panel, model.labels_, **folds) for start in starts]


def reseeded(h, **settings):
    models = (clone(clusters[h]).set_params(random_state=each, **settings) for each in seeds)
    return [page.fit(model, samples[h].panel) for model in models]


fits = {h: two_stages(h, clusters[h]) for h in samples}
switchers = {h: pggirl.best_steps(each.panel)["switcher"] for h, each in samples.items()}
own_clusters = [clusters[h] for h in samples if samples[h].origin == Origin.OWN]
page.compare_settings(hiql("paper"), hiql("exact"), *own_clusters)

# %% tags=["hide-input"]
letter = dict(zip(samples, "ABCDEF", strict=False))
label = {h: f"{letter[h]}: " + ", ".join(s.heading.split("\n")[:-1]) for h, s in samples.items()}
designs = pd.DataFrame(
    {
        "sample": f"{letter[h]}: {each.title}",
        "rounds": each.heading.split()[0],
        "size": len(each.panel),
        "n_clusters": clusters[h].n_clusters,
        "bandwidth": {"paper": "the paper's", "local": "local"}[clusters[h].affinity],
        "horizon": h,
    }
    for h, each in samples.items()
)
note = "To study one of them in the other chapters, rebuild with -p horizon= and its number."
page.table("designs", designs, "The samples", note)

play = {h: figures.barycentre_frame(model.barycentres_) for h, model in clusters.items()}
mirror_image = ["intention_2"] if n_intentions == 2 else []
intentions = {h: paper.barycentres().drop(columns=mirror_image) for h, (paper, _) in fits.items()}


def rows_of_paths(frames, y="Share"):
    panels = {
        label[h]: {f"Cluster {letter[h]}{c}": rows for c, rows in frame.groupby("cluster")}
        for h, frame in frames.items()
    }
    return figures.stacked(
        {title: figures.paths(each, y, height=60) for title, each in panels.items()}
    )


def three_of(h):
    shares = switchers[h].groupby(clusters[h].labels_ + 1).mean()
    chosen = [1, *shares.iloc[1:-1].nlargest(1).index, clusters[h].n_clusters]
    both = play[h].merge(intentions[h].filter(["cluster", "round", "intention_1"]), how="left")
    return both[both["cluster"].isin(chosen)]


page.figure(
    "fig-4",
    rows_of_paths({h: three_of(h) for h in samples}),
    "Counterpart of Fig. 4",
    "Barycentres of the lowest cluster, the highest, and of any others the one with the largest share "
    "of threshold switchers. A longer game shows more wiggles in the same width, even if no round is "
    f"rougher. {dataset.pooled.scale_note}",
)

# %% [markdown]
# ## Is play rougher in longer games?
#
# We measure *roughness* as the mean change per round. The path 1, 1, 0, 0, 0 changes by a quarter, and
# 1, 0, 1, 0, 1 by one. Comparing samples from different laboratories would confound length with all
# else. But Alsobay et al. varied the length within one experiment, so there we can regress roughness on
# it. Half of their groups were not told the length, so a verdict on everybody must also stand among those
# who were. *Free riders* here give less than a quarter on average.

# %%
games = dataset.others.get("alsobay2025, all lengths", dataset.pooled)  # or any lengths at hand
people = games.panel.take(games.panel.n_decisions > 1) if games.panel.streak.max() > 1 else None


def roughness(values):
    return pd.DataFrame(people.grid(values)).diff(axis=1).abs().mean(axis=1).to_numpy()


def per_ten_rounds(values, who):
    who = who & np.isfinite(values)
    if len(set(people.horizons[who])) < 2:
        return pggirl.Estimate(np.nan, np.nan, np.nan)
    x = pd.DataFrame({"constant": 1.0, "length": people.horizons[who] / 10})
    return pggirl.jackknife_regression(values[who], x, people.units[who])["length"]


slopes = {}
if page.applies(people and np.ptp(people.horizons), "several lengths of three rounds or more"):
    rough = {"contribution": roughness(people.own)}
    for protocol in ("paper", "exact"):
        posterior = page.fit(hiql(protocol), people).posterior_frame(people)
        rough[protocol] = roughness(posterior["intention_1"].to_numpy())
    usual = {what: np.nanmean(each) for what, each in rough.items()}
    chosen = {"Everybody": people.mean_own >= 0, "Free riders": people.mean_own < 0.25}
    if games.stands_in:
        chosen["Those told the length"] = people.first("horizon_shown").astype(bool)
    slopes = {
        (w, what): per_ten_rounds(rough[what], chosen[w]) for w, what in product(chosen, rough)
    }

# %% tags=["hide-input"]
if slopes:
    kinds = {
        "contribution": "Contribution",
        "paper": "Intention, paper's protocol",
        "exact": "Intention, exact protocol",
    }
    effects = tabulate(slopes, "who", "roughness_of").replace(kinds)
    page.table(
        "roughness",
        effects,
        "What ten more rounds do to roughness",
        f"From {people.units.max() + 1} independent groups in {games.title}. The mean roughness is "
        f"{usual['contribution']:.3f} for contributions. For intentions it is {usual['paper']:.3f} "
        f"under the paper's protocol, and {usual['exact']:.3f} under the exact one.",
        columns=["who", "roughness_of", "value"],
        digits=3,
    )


# %%
def is_rougher(among, what):
    return [by_sign(slopes[who, what], negligible=usual[what] / 10) for who in among]


def changes(among, what):
    return ", and ".join(f"{slopes[who, what]:.3f} for {who.lower()}" for who in among)


rule = "Each interval is above 0. It fails if each ends below a tenth of the mean roughness."
if slopes:
    everybody = [who for who in chosen if who != "Free riders"]
    for claim, among in {"horizon-rough": everybody, "horizon-free-rider": ["Free riders"]}.items():
        page.judge(
            f"{claim}-actions",
            is_rougher(among, "contribution"),
            see=effects,
            ours=f"ten more rounds change roughness by {changes(among, 'contribution')}",
            rule=rule,
            on=games.origin,
        )
        page.judge(
            f"{claim}-intentions",
            is_rougher(among, "paper") + is_rougher(among, "exact"),
            see=effects,
            ours=f"under the paper's protocol, a change of {changes(among, 'paper')}",
            rule=f"{rule} The exact protocol must agree.",
            on=games.origin,
        )

# %% [markdown]
# ## Are the extremes alike at every length?
#
# These claims are about clusters, so we compare the samples that have equally many. We count a
# person as a *threshold switcher* if their own path is one step down, by at least half the endowment.
# A verdict must not be the work of our local bandwidth, so it must also stand with the paper's.


# %%
def levels(h, labels):
    panel = samples[h].panel
    top, bottom = labels == labels.max(), labels == 0
    return {
        "Top cluster's mean": pggirl.clustered_mean(panel.mean_own[top], panel.units[top]),
        "Bottom cluster's mean": pggirl.clustered_mean(panel.mean_own[bottom], panel.units[bottom]),
        "Share of switchers": pggirl.clustered_mean(switchers[h].to_numpy(float), panel.units),
    }


most = max(model.n_clusters for model in clusters.values())
compared = [h for h in samples if clusters[h].n_clusters == most]
WAYS = {"As above": {}, "With the paper's bandwidth": {"affinity": "paper"}}
labels = pd.concat(  # one row per way and seed
    {
        way: pd.DataFrame({h: [m.labels_ for m in reseeded(h, **settings)] for h in compared})
        for way, settings in WAYS.items()
    }
)
runs = [{h: levels(h, run[h]) for h in compared} for _, run in labels.iterrows()]
measures = tabulate(
    {(name, label[h]): each for h, found in runs[0].items() for name, each in found.items()},
    "measure",
    "games",
)

# %% tags=["hide-input"]
chart = plots.intervals(
    measures, "games", "value", "measure", facet="measure", columns=3, domain=(0, 1)
)
note = "With 95% intervals by group. A cluster from a single group has none."
page.figure("measures", chart, "The extremes, and the switchers", note, data=measures)

# %%
origins = {samples[h].origin for h in compared}
origin = origins.pop() if len(origins) == 1 else Origin.OTHER
for claim, name in [
    ("horizon-cooperators", "Top cluster's mean"),
    ("horizon-free-riders", "Bottom cluster's mean"),
]:
    if len(compared) > 1:
        gaps = [[a[name].minus(b[name]) for a, b in combinations(run.values(), 2)] for run in runs]
        means, as_in_the_paper = (
            ", ".join(f"{each[name].value:.2f}" for each in run.values())
            for run in (runs[0], runs[len(seeds)])
        )
        page.judge(
            claim,
            [everywhere(by_range(gap, -0.15, 0.15) for gap in each) for each in gaps],
            see=measures,
            ours=f"""means of {means}, in samples that differ in more than length; with the paper's
            bandwidth throughout, {as_in_the_paper}""",
            rule="""With every seed and both bandwidths, each difference between two samples has its
            interval inside ±0.15. It fails only if all of these runs have one outside.""",
            on=origin,
        )


# %%
def most_switchers(fewest_groups, h, labels):
    spread = pd.Series(samples[h].panel.units).groupby(labels).nunique() >= fewest_groups
    return switchers[h].groupby(labels).mean().where(spread, 0).max()


def has_a_cluster(h):
    """Mates who give up together are one event, so a few groups decide nothing, either way."""
    if (purest[h] > 0.5).all():
        return Verdict.HOLDS
    never = (of_any[h] <= 0.5).all() and n_groups[h] >= 10 and h < 20
    return Verdict.FAILS if never else Verdict.INCONCLUSIVE


n_groups = pd.Series({h: len(set(samples[h].panel.units)) for h in compared})
counted = [h for h in compared if h != 20 and not samples[h].is_published_file]
if len(counted) > 1:
    of_any, purest = (
        pd.DataFrame({h: labels[h].map(partial(most_switchers, groups, h)) for h in compared})
        for groups in (1, 2)
    )
    gathered = purest.groupby(level=0).min().T.assign(in_any_cluster=of_any.max(), units=n_groups)
    gathered = gathered.rename(label).rename_axis("games").reset_index()
    note = f"""Their largest share in a cluster of several independent groups: the lowest of
    {len(seeds)} seeds. Then the highest in any cluster, with any seed and bandwidth."""
    page.table("switchers", gathered, "Clusters of threshold switchers", note)
    ours, with_the_papers = (purest[counted] > 0.5).groupby(level=0).all().sum(axis=1)
    page.judge(
        "horizon-switchers",
        everywhere(map(has_a_cluster, counted)),
        see=gathered,
        ours=f"""such a cluster in {ours} of the {len(counted)} samples that count, or in
        {with_the_papers} with the paper's bandwidth throughout""",
        rule="""In every run, each sample has a cluster of several groups in which most are threshold
        switchers. The teaching file, in which it was named, does not count, nor do 20 rounds, at which
        the paper names none. It fails if short games of ten groups or more never have one, even of one
        group. In long games the paper describes two steps, which we could miss.""",
        on=origin,
    )

# %% [markdown]
# ## All clusters at all lengths
#
# These are for reference: on other experiments than the paper's, no verdict rests on them.

# %% tags=["hide-input"]
raw = {}
for h, sample in samples.items():
    members = sample.panel.by(clusters[h].labels_ + 1)
    named = {f"Cluster {letter[h]}{c}\nn = {len(each):,}": each for c, each in members.items()}
    raw[label[h]] = heatmaps.trajectories(named, height=50)
note = f"Every person. {dataset.pooled.scale_note}"
page.figure("fig-s6", figures.stacked(raw), "Counterpart of Fig. S.6", note)
for name, frames, y, note in [
    ("7", play, "Share", f"Barycentres of play. {dataset.pooled.scale_note}"),
    ("8", intentions, "Probability", "Barycentres of intentions, under the paper's protocol."),
]:
    drawn = pd.concat(frames, names=["horizon"]).reset_index("horizon")
    title = f"Counterpart of Fig. S.{name}"
    page.figure(f"fig-s{name}", rows_of_paths(frames, y), title, note, data=drawn)

tables = [stays_and_scores(samples[h], *fits[h]) for h in samples]
table = pd.concat(
    each.assign(cluster=letter[h] + each["cluster"].astype(str))
    for h, each in zip(samples, tables, strict=True)
)
table = table[max(map(list, tables), key=len)]  # in the order of a table that has printed values
stays, scores = (table.filter(regex=f"cluster|identified|{name}") for name in ("stay", "score"))
page.save("table-s2", stays, "Counterpart of Table S.2: stay probabilities")
page.save("table-s3", scores, "Counterpart of Table S.3: scores per decision")

# %% [markdown]
# The last cell judges those tables, and the readings of single clusters, for someone who holds the
# paper's games of 7, 20 or 30 rounds. One length is enough.


# %%
def read_from(h, model, paper):
    fourth = model.labels_ == 3
    falls = pd.Series(-np.diff(model.barycentres_[3][:, 0]), range(2, h + 1)).nlargest(2)
    start, late, end = np.nanmean(paper.giving[fourth][:, [1, -3, -1]], axis=0)
    return {
        "share_of_switchers": switchers[h][fourth].mean(),
        "top_cluster_sees": samples[h].panel.take(model.labels_ == 5).others.mean(),
        "first_shift": falls.index.min(),
        "second_shift": falls.index.max(),
        "smaller_shift": falls.min(),
        "earlier_fall": start - late,
        "late_fall": late - end,
    }


READINGS = {  # by length and claim: what to report, the rule, and its test
    (7, "switchers"): (
        "{share_of_switchers:.0%} of cluster 4 are switchers",
        "most are",
        "share_of_switchers > 0.5",
    ),
    (7, "experience"): (
        "{top_cluster_sees:.2f}",
        "it is within 0.15 of one half",
        "abs(top_cluster_sees - 0.5) <= 0.15",
    ),
    (30, "two-shifts"): (
        "falls of {smaller_shift:.2f} or more, in rounds {first_shift:.0f} and {second_shift:.0f}",
        "its barycentre falls by 0.15 or more in one of rounds 10 to 20, and again after round 25",
        "smaller_shift >= 0.15 and 10 <= first_shift <= 20 and second_shift > 25",
    ),
    (30, "late-drop"): (
        "a fall of {late_fall:.2f} in the last two rounds, and of {earlier_fall:.2f} before",
        "the late fall is above 0.25, and the larger one",
        "late_fall > 0.25 and late_fall > earlier_fall",
    ),
}
for h in theirs:
    refits = [(model, *two_stages(h, model)) for model in reseeded(h)]
    by_seed = pd.concat(stays_and_scores(samples[h], paper, exact) for _, paper, exact in refits)
    typical = by_seed.groupby("cluster", as_index=False).median(numeric_only=True)
    typical = typical[typical["identified"] > 0.5].drop(columns="identified")  # in most runs
    page.save(f"medians-{h}", typical, f"Identified {h}-round clusters: medians over seeds")
    for measure, claim in {"stay": "stay", "score": "best-score"}.items():
        printed, *found = (typical[f"{whose}_{measure}"] for whose in ("printed", "paper", "exact"))
        paper, exact = ((each - printed).abs().max() for each in found)
        page.judge(
            f"horizon-{h}-{claim}",
            by_protocol(*(by_misses(each, printed, near=0.1, far=0.2) for each in found)),
            see=typical,
            ours=f"""missed by up to {paper:.2f} under the paper's protocol, and {exact:.2f} under
            the exact one""",
            rule="""Each identified cluster's median is within 0.1 of the printed value. It fails
            if, under both protocols, they miss by more than 0.2 on average.""",
            on=Origin.OWN,
        )
    read = pd.DataFrame(read_from(h, model, paper) for model, paper, _ in refits)
    page.save(f"readings-{h}", read, f"Readings of the {h}-round games, seed by seed")
    for (length, claim), (report, rule, test) in READINGS.items():
        if length == h:
            found = {"ours": report.format(**read.iloc[0]), "rule": f"With every seed, {rule}."}
            page.judge(f"horizon-{h}-{claim}", read.eval(test), see=read, on=Origin.OWN, **found)

# %% [markdown]
# ## What we found

# %%
if slopes:
    tops = pd.Series({h: found["Top cluster's mean"].value for h, found in runs[0].items()})
    lowest, longest, meanest = tops.min(), tops.iloc[-1], samples[tops.idxmin()].panel
    the_papers_way = labels[tops.idxmin()].iloc[len(seeds)]
    the_papers_top = meanest.mean_own[the_papers_way == the_papers_way.max()]
    length_shows_no_effect = (
        [slopes[who, "contribution"].high < 0.02 for who in everybody] == [True, False]
        and all(slopes[who, "contribution"].low < 0 for who in everybody)
        and lowest < 0.5 < longest
        and len(the_papers_top) == 1
        and len(counted) > 1
        and 20 in compared
        and (of_any[20] < 1 / 3).all()
    )

# %% tags=["hide-input"]
if slopes:
    page.conclude(
        length_shows_no_effect,
        f"""
        In the one experiment that varied the length, longer games are no rougher on the whole. But the
        groups that knew their length are too few to decide. A long game drawn at the same width as a
        short one does look rougher, which may be part of what the authors saw.

        Full cooperators are not found everywhere in like numbers. At {meanest.horizons.max()} rounds only
        {(meanest.mean_own > 0.75).sum()} of {len(meanest)} people give over three quarters. There our top
        cluster gives {lowest:.0%} of the endowment, while the paper's bandwidth makes a cluster of one
        person, who gives {the_papers_top.mean():.0%}. In other games about as long the top
        cluster gives {longest:.0%}, so length alone does not explain that. Nor do threshold
        switchers form a cluster everywhere: at 20 rounds they are under a third of each, though the paper
        claims none at that length. Its own games may well behave as it describes, and only they can
        settle that.
        """,
    )
page.close()
