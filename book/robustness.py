# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # How sure can we be?
#
# Hausladen et al. report their estimates without intervals, and end with a list of things left to
# try. A fit takes milliseconds here, so we try them. How much do the results depend on the sample
# and on the choices made, and how well does their model, HIQL, predict? Fits use the
# [exact protocol](k-selection.ipynb) unless we say otherwise.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_clusters = 6  # the number of clusters
n_intentions = 2  # the number of intentions
n_bins = 5  # bins for contributions
discount = 0.99  # the discount factor, which affects only the rewards
n_init = 10  # random starts per fit
n_folds = 5  # folds of cross-validation
n_repeats = 10  # repeats of what is random
n_bootstrap = 199  # bootstrap resamples
n_simulations = 19  # panels simulated per test
seed = 42  # the random seed
effort = "default"  # "full" uses everyone, and adds the slow studies

# %%
from copy import deepcopy
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import clone

import pggirl
from pggirl.beyond.contest.entrants import CEILING, DESIGN_TABLE, EXPERIENCE, TABLE
from pggirl.beyond.specifications import CHOICES
from pggirl.charts import plots
from pggirl.core.describe import Estimate
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel
from pggirl.core.parallel import spawn_seeds
from pggirl.hiql.stages import fit_by_cluster
from pggirl.replication import calibration, pipeline
from pggirl.replication.chapter import Chapter
from pggirl.replication.ledger import by_agreement, by_sign
from pggirl.replication.pipeline import cached
from pggirl.report.wording import listed, with_interval

page = Chapter("robustness", globals())
sample, panel, full = page.sample, page.sample.panel, effort == "full"
page.stop_unless(
    len(set(panel.units[panel.owner[panel.streak >= 2]])) >= 4,
    "It needs games of three rounds, and four independent groups.",
)

# %% [markdown]
# We start from the paper's analysis: clusters, one fit to everybody, and from there a fit to each
# cluster. At default effort, the slower comparisons take a random part of any large sample.

# %%
screen = pipeline.screening("exact", panel, effort)
model = pggirl.HIQL(
    n_intentions, n_bins=n_bins, n_init=n_init, screen_iter=screen, random_state=seed
)
clusters = pipeline.clusters(panel, n_clusters, seed)
profiles = pipeline.profiles(sample, clusters.labels_)
members = [panel.take(clusters.labels_ == c) for c in range(len(profiles))]
pooled = pipeline.fitted(model, panel)
start = pipeline.fitted(model, page.dataset.pool_of(sample).panel)
within = fit_by_cluster(start, panel, clusters.labels_)


def by_design(games: Panel) -> dict[str, Panel]:
    if not sample.is_published_file:
        return {"all": games}
    designs = games.first("design")
    return {name: games.take(designs == name) for name in np.unique(designs)}


part = pipeline.affordable(sample, effort, seed)

# %% [markdown]
# ## Is there a second intention?
#
# A richer model always fits better. To see whether two intentions fit *too much* better for chance,
# we fit a rival explanation, the *null*, let simulated players follow it, and compute their gain
# too. The nulls are:
#
# - **fewer intentions**: just one;
# - **inertia**: a table of actions, given the own last action and the others' mean;
# - **trend**: one policy that drifts with the round;
# - **fixed types**: two intentions, but each person keeps one for good.
#
# The paper's file [mixes two designs](data.ipynb), which would pass for two intentions. So we test
# within each, for everyone and for the *volatile cluster*, whose contributions go back and forth
# most.

# %%
tester = clone(model).set_params(n_intentions=1, n_init=n_init if full else min(n_init, 5))
volatile = replace(sample, panel=members[profiles["back_and_forth"].argmax()])
volatile = pipeline.affordable(volatile, effort, seed)
tests = pd.concat(
    cached(pggirl.intention_tests)(
        people, tester, n_simulations=n_simulations, random_state=seed
    ).assign(who=who, n_intentions=2, design=design)
    for who, games in [("everyone", part), ("volatile cluster", volatile)]
    for design, people in by_design(games.panel).items()
    if people.n_decisions.any()
)

# %% tags=["hide-input"]
wide = tests.pivot_table("p", ["who", "design", "question", "ratio"], "null", sort=False)
page.table(
    "tests",
    tests,
    "The ratio is twice the gain in log-likelihood of two switching intentions: over one, or over "
    "two fixed types. Under each null stands p, the share of ratios at least as large among the "
    f"real one and {n_simulations} simulated ones. It cannot be below {1 / (n_simulations + 1):.2g}.",
    digits={"Ratio": 0},
    shown=wide.reset_index().rename(columns=str.capitalize),
)

# %%
second = tests.query("question == 'another intention'")
rejected, standing = second.query("p <= 0.05"), second.query("p > 0.05 and who == 'everyone'")
if standing.empty:
    headline = "Play has more structure than one intention, inertia or a trend gives it."
elif (standing["high"] < standing["ratio"]).all():
    headline = "The test for a second intention needs at least 19 simulations."
else:
    headline = "A rival explanation can give the same gain as a second intention."

# %% tags=["hide-input"]
nulls = [f"{r.null} (design: {r.design}, p = {r.p:.2f})" for r in standing.itertuples()]
beaten = [f"{r.who} (design: {r.design})" for r in rejected.query("null == 'inertia'").itertuples()]
page.finding(
    "second-intention",
    headline,
    f"Nulls left standing for everyone: {'; '.join(nulls) or 'none'}."
    + f" The test does reject inertia for: {'; '.join(beaten)}." * bool(beaten),
    check=f"Each null replayed each design {n_simulations} times, and the test rejects in "
    f"{len(rejected)} of {len(second)} cases at 5%. It has little power against inertia, which is "
    "no simpler a model. A null that stands does not refute a second intention.",
)

# %% [markdown]
# Real switching looks much like inertia, so these tests
# [often miss it](docs/methods.md#how-well-they-are-calibrated). The chapter on
# [switching](switching.ipynb) has a test that allows for habit.
#
# ## What each protocol recovers
#
# Now we know the truth: simulated players have two intentions, and keep each with a given *stay
# probability*. A good estimate lies on that value, and comes closer as the game gets longer. At 0.5
# the two act exactly like one that blends them, so what either protocol reports there is no
# measurement.

# %%
runs = cached(calibration.protocol_recovery)(
    n_panels=n_simulations if full else 3, random_state=seed
)
by_case = runs.groupby(["truth", "rounds", "protocol"], as_index=False)["estimate"]
recovery = by_case.agg(estimate="median", low="min", high="max", panels="size")
if full:
    rates = cached(calibration.rejection_rates)(5 * n_simulations, random_state=seed)
    coverage = cached(calibration.coverage)(5 * n_simulations, random_state=seed)
typical = recovery.groupby(["protocol", "truth"])["estimate"].median()

# %% tags=["hide-input"]
PROTOCOLS = {"paper": "Paper's protocol", "exact": "Exact protocol"}
page.save("recovery", recovery)
drawn = recovery.assign(
    Protocol=recovery["protocol"].map(PROTOCOLS),
    panel="True value " + recovery["truth"].astype(str),
).rename(columns={"rounds": "Rounds", "estimate": "Estimated stay probability"})
page.figure(
    "recovery",
    plots.lines(
        drawn,
        "Rounds",
        "Estimated stay probability",
        "Protocol",
        facet="panel",
        band=("low", "high"),
        domain=(0, 1),
        points=True,
        height=170,
    ),
    f"Median and range over {recovery['panels'].max()} panels. For true values of "
    f"{listed(typical['paper'].index, '.1f')}, the paper's protocol gives "
    f"{listed(typical['paper'])} and the exact one {listed(typical['exact'])}.",
    stamp="Simulated data",
)
if full:
    page.table(
        "size-and-power",
        rates,
        f"Simulated: rejections at 5% in {5 * n_simulations} panels of 100 people × 10 rounds. Size "
        "is where the null is exactly true, near where agents only resemble it, and power where "
        f"the stay probability is {calibration.ALTERNATIVE_STAY}.",
        {name: name.capitalize() for name in ["question", "null", "size", "near", "power"]},
    )
    page.table(
        "coverage",
        coverage,
        f"Simulated: how often 95% intervals cover the truth, in {5 * n_simulations} panels.",
        {"quantity": "Quantity", "coverage": "Coverage", "error": "Standard error"},
    )

# %% [markdown]
# ## Uncertainty
#
# We draw whole groups with replacement, and fit and cluster again. Cluster 0 stands for everybody.

# %%
intervals = pd.concat(
    cached(pggirl.bootstrap_intentions)(
        deepcopy(fit).set_params(discount=discount), people, n_bootstrap, seed
    ).assign(cluster=number)
    for number, (fit, people) in enumerate(
        zip([pooled, *within.models], [panel, *members], strict=True)
    )
    if len(set(people.units[people.n_decisions > 0])) > 1
)
n_resamples = n_bootstrap if full else min(n_bootstrap, 30)
stability = cached(pggirl.DTWClustering.stability)(clusters, panel, n_resamples)
steady = (stability.confidence >= 0.8).mean()
everyone = intervals.query("cluster == 0")
width = (everyone["high"] - everyone["low"]).groupby(everyone["quantity"]).median()

# %% tags=["hide-input"]
page.save("intervals", intervals)
page.save(
    "confidence", panel.ids.assign(cluster=clusters.labels_ + 1, confidence=stability.confidence)
)
stays = intervals.query("quantity == 'transition' and intention == 1 and to == 1")
stays = stays.assign(stay=with_interval(stays, "estimate", "low", "high"))
page.table(
    "stability",
    profiles.assign(
        overlap=stability.jaccard,
        confidence=pd.Series(stability.confidence).groupby(clusters.labels_).mean(),
        identified=[fit.identified_ for fit in within.models],
    ).merge(stays, "left", "cluster"),
    f"Overlap is a cluster's mean Jaccard index with its counterpart in {n_resamples} resamples, "
    "and confidence is how often a member stays in it. The stay probability of intention 1 has a "
    f"95% interval from {n_bootstrap} resamples, which takes the cluster as given. Where play "
    "has not enough variation, it means nothing.",
    {
        "name": "Cluster",
        "size": "People",
        "overlap": "Overlap",
        "confidence": "Confidence",
        "stay": "Stay probability",
        "identified": "Enough variation",
    },
)
page.say(
    f"""
    In the fit to everybody, intention 1 is kept with probability {stays["stay"].iloc[0]}. The median
    interval is {width["policy"]:.2f} wide for a policy's probabilities, and {width["reward"]:.1f}
    for a reward.

    Enough variation does not make a stay probability a measurement. In the simulation above, players
    who switch by the toss of a coin get {typical["exact", 0.5]:.2f}.
    {"A high value can also track the two designs, which nobody ever leaves." * sample.is_published_file}
    """
)

# %% [markdown]
# ## The paper's open questions
#
# Its section 6 asks about the discount factor, the first round and the bins. We change one at a
# time.

# %%
FIRST_ROUND = "first round included"
variants = {"no change (exact protocol)": {}}
variants |= {f"discount {each:g}": {"discount": each} for each in (0.0, 0.5, 0.9, 0.999)}
variants[FIRST_ROUND] = {"first_round": "include"}
if n_intentions <= n_bins:
    variants["first intention tied to it"] = {"first_round": "tied"}
variants |= {f"{n} bins": {"n_bins": n} for n in (range(3, 22) if full else (3, 7, 11, 21))}
variants["nothing and everything as bins"] = {"edges": (0, 0.001, 0.35, 0.65, 0.999, 1)}
vary = cached(pggirl.vary_intentions)
variations = vary(part.panel, variants, model, n_folds=n_folds)

# %% tags=["hide-input"]
page.table(
    "variations",
    variations,
    "The score is the log-likelihood per held-out decision from round 2 on, and compares only at "
    "equal bins. Agreement is the share of decisions with the same likeliest intention as in the "
    f"first row, whose discount factor is the paper's {model.discount}.",
    {
        "variant": "With",
        "score": "Score",
        "gain": "Gain over one intention",
        "stay": "Stay in intention 1",
        "agreement": "Agreement",
        "reward_change": "Largest change in a reward",
    },
    digits={"Score": 3, "Gain over one intention": 3},
)

# %%
page.unchecked(
    "robust-discount",
    "This is said of the authors' solver. Ours has a closed form, in which the discount factor "
    "moves only the rewards.",
)

leads = []
for each in spawn_seeds(seed, 3):
    reseeded = clone(model).set_params(random_state=each)
    row = vary(part.panel, {FIRST_ROUND: variants[FIRST_ROUND]}, reseeded, n_folds=n_folds).iloc[0]
    leads.append(Estimate(row.lead, row.lead - 2 * row.lead_error, row.lead + 2 * row.lead_error))
page.judge(
    "robust-first-round",
    by_agreement(map(by_sign, leads)),
    ours=f"a held-out gain of {listed([each.value for each in leads], '.3f')} per later decision",
    rule="At each of three seeds, the score of later rounds rises by over two standard errors, "
    "paired by group.",
)

# %% [markdown]
# It also asks about other starting values, and about leaving out the clustering.

# %%
rows = []
for init, each in product(["sticky", "random", "levels"], spawn_seeds(seed, 2 * n_repeats)):
    single = clone(model).set_params(init=init, n_init=1, screen_iter=None, random_state=each)
    single.fit(part.panel, warn=False)
    rows.append({"init": init, "score": single.score(part.panel), "n_iter": single.n_iter_})
starts = pd.DataFrame(rows)
starts["reaches"] = starts["score"] > starts["score"].max() - 0.001
starts = starts.groupby("init", as_index=False, sort=False).agg(
    reaches=("reaches", "mean"), n_iter=("n_iter", "median"), starts=("n_iter", "size")
)
clustered = within.posteriors[panel.streak > 0].filter(regex=r"^intention_\d").to_numpy()
agreement = np.mean(pooled.predict_proba(panel).argmax(axis=1) == clustered.argmax(axis=1))

# %% tags=["hide-input"]
page.save("initialisations", starts)
page.say(
    f"""
    The paper's starting values reach the best fit in {starts["reaches"][0]:.0%} of
    {starts["starts"].max()} single runs, random transition matrices in {starts["reaches"][1]:.0%},
    and policies ordered by level in {starts["reaches"][2]:.0%}. One model for everybody picks the
    same intention as the clusters' own models in {agreement:.0%} of decisions.
    """
)

# %% [markdown]
# ## Other choices in the analysis
#
# We repeat the paper's analysis for every combination of two bandwidths, 4, 6 or 8 clusters, 3, 5
# or 7 bins, both protocols and two seeds (more at full effort); and, for the published file, both
# scales of the others' column. Five of its claims then get a quick test on each row, which is weaker
# than the rule behind their verdicts. A test counts only the variants that can affect it.

# %%
CLUSTERING, SCORING = (
    ["others", "bandwidth", "n_clusters", "seed"],
    ["others", "n_bins", "protocol"],
)
headlines = {
    "cluster-profile-free-riders": (
        "a low, a falling and a high cluster appear",
        "has_profiles",
        CLUSTERING,
    ),
    "k-printed-gains": ("the first gain is within 0.15 of 0.6", "abs(gain - 0.6) < 0.15", SCORING),
    "k-gain-is-evidence": (
        "players with one intention get less than half of the gain",
        "gain_without < gain / 2",
        SCORING,
    ),
    "k-largest-gain": (
        "the second intention gains more than a third or fourth",
        "gain > later_gain",
        SCORING,
    ),
    "intentions-frequent-switching": (
        "the most volatile cluster's stay probability is below 0.6",
        "stay < 0.6",
        list(CHOICES),
    ),
}
versions = {"as given": part.panel} | ({"× 4/3": part.true_scale} if part.is_published_file else {})
try:
    curve = cached(pggirl.specification_curve)(
        versions,
        seeds=spawn_seeds(seed, n_repeats if full else min(2, n_repeats)),
        n_init=n_init if full else min(3, n_init),
        n_folds=n_folds,
    )
    curve = curve.assign(**{claim: curve.eval(test) for claim, (_, test, _) in headlines.items()})
except DataError:
    curve = None


# %%
def tally(claim: str) -> dict:
    words, _, choices = headlines[claim]
    variants = curve.drop_duplicates(choices)
    summary = f"{words} in {variants[claim].sum()} of {len(variants)} variants"
    shares = curve.groupby("protocol")[claim].mean()
    if shares.nunique() > 1:
        n = variants.groupby("protocol")[claim].agg(lambda holds: f"{holds.sum()} of {len(holds)}")
        summary += f" ({n['paper']} under the paper's protocol, {n['exact']} under the exact one)"
    counts = {"analyses": len(variants), "share": variants[claim].mean(), "summary": summary}
    return {"id": claim, **shares, "headline": words.capitalize(), **counts}


# %% tags=["hide-input"]
if curve is None:
    columns = ["id", "exact", "paper", "headline", "analyses", "share", "summary"]
    page.save("shares", pd.DataFrame(columns=columns))
    page.say("These data have too few distinct paths for that.")
else:
    earlier = {"cluster-size-30": curve["smallest"] >= 30, "k-two-is-best": curve["best_k"] == 2}
    page.save("specifications", curve.assign(**earlier))
    titles = {"gain": "Gain from a second intention", "stay": "Volatile cluster: stay probability"}
    ranked = pd.concat(
        curve.assign(Rank=curve[column].rank(method="first"), Value=curve[column], panel=title)
        for column, title in titles.items()
    )
    ranked["Protocol"] = ranked["protocol"].map(PROTOCOLS)
    spread = {c: curve.groupby(c)[list(titles)].mean().std().fillna(0).sum() for c in CHOICES}
    page.figure(
        "curve",
        plots.dots(ranked, "Rank", "Value", "Protocol", "panel"),
        f"All {len(curve)} variants, sorted. The choice that moves these two results most is: "
        f"{max(spread, key=spread.get).replace('_', ' ')}.",
    )
    page.table(
        "shares",
        pd.DataFrame(map(tally, headlines)),
        "The share of variants that pass each test. The gain is the rise in test score "
        "from a second intention. Variants share their data, so these shares are no probabilities.",
        {"headline": "Test", "analyses": "Variants", "share": "All"} | PROTOCOLS,
    )

# %% [markdown]
# ## How well can play be predicted?
#
# Here all models predict the same thing: the bin of a held-out person's next contribution, from
# round 3 on, given the others' true mean. A model sees only that person's earlier rounds, so it
# must guess their cluster. The paper's model is *HIQL per cluster*. It was built to interpret play,
# not to predict it, and does not see the own last action. Three others set the scale:
#
# - **action frequencies**, which ignore the person;
# - a **table** of what people did after the same own action and others' mean;
# - a **flexible predictor** that sees the whole history and explains nothing. It is our ceiling,
#   though a better one may exist.
#
# A model's *completeness* is its gain over action frequencies, as a share of the best model's.
# Knowing the design helps to predict, so we also hold a contest within the largest design alone.

# %%
HIQL = "HIQL per cluster"
mixed = part.designs.max() > 0
compete = cached(pggirl.held_out_contest)
rules = {"hiql": model, "n_clusters": n_clusters, "n_folds": n_folds, "random_state": seed}
contest = compete(part.true_scale, designs=part.designs if mixed else None, **rules)
largest = part.true_scale.take(part.designs == np.bincount(part.designs).argmax())
alone = compete(largest, [HIQL, CEILING], **rules) if mixed else contest
ranking, ranking_alone = contest.to_frame(), alone.to_frame()

# %% tags=["hide-input"]
margin = 2 * ranking["standard_error"]
drawn = ranking.assign(low=ranking["lead"] - margin, high=ranking["lead"] + margin, kind="Model")
LEAD = "Lead over the table, per decision"
page.save("contest", ranking)
page.figure(
    "contest",
    plots.intervals(drawn.rename(columns={"lead": LEAD}), "model", LEAD, "kind", reference=0),
    "Held-out log-likelihood against the own-last-action table, for everyone. Bars are two standard errors, "
    f"paired by group. The paper's model leads it by {contest.lead(HIQL):.3f}.",
)
columns = ["model", "score", "completeness"]
both = ranking[columns]
if mixed:
    both = both.merge(ranking_alone[columns], "left", "model", suffixes=("", "_alone"))
page.table(
    "completeness",
    both,
    f"Held-out log-likelihood per decision, for {len(part.panel):,} people."
    + f" The largest design has {len(largest):,} of them." * int(mixed),
    {
        "model": "Model",
        "score": "Score",
        "completeness": "Completeness",
        "score_alone": "Score, largest design",
        "completeness_alone": "Completeness, largest design",
    },
    digits={"Score": 3, "Score, largest design": 3},
)

# %%
complete = ranking_alone.set_index("model")["completeness"]
over_table, under_ceiling = alone.lead(HIQL, TABLE), alone.lead(CEILING, HIQL)
if under_ceiling.low > 0:
    headline = "Hausladen et al.'s model captures part of what is predictable in play, but not all."
else:
    headline = "We found no model that clearly predicts play better than Hausladen et al.'s."
compared = "better than" if over_table.low > 0 else "about as well as"
compared = "worse than" if over_table.high < 0 else compared

# %% tags=["hide-input"]
where = "In the larger of the two versions of the game in these data, the" if mixed else "The"
page.finding(
    "prediction",
    headline if complete[HIQL] > 0 else "Hausladen et al.'s model does not predict these games.",
    f"Their model predicts the next contribution {compared} a plain table of what people did after the "
    "same last round. The table looks up the person's own last contribution; the model, built to "
    "interpret play, does not."
    + f""" {where} model gets
    {complete[HIQL]:.0%} of the way from a blind guess to our best predictor, and the table
    {complete[TABLE]:.0%}."""
    * int(complete[[HIQL, TABLE]].min() > 0),
    check=f"""
    {"These figures are from the largest design alone." * int(mixed)} With 95% intervals paired by
    group, the paper's model leads the table by {over_table:.3f} per decision, and the flexible
    predictor leads the paper's model by {under_ceiling:.3f}. The blind guess is action frequencies.
    """,
    front=True,
    see=["contest", "completeness"],
)

# %% [markdown]
# *Intentions with experience* is our own extension of HIQL. Its intentions see the own last action,
# and switch with what happened. Does its lead carry over to games of other lengths, with the number
# of intentions and the penalty frozen at the choice made here? In this sample it meets a table for
# each design.

# %%
experience = pipeline.fitted(
    pggirl.ExperienceHIQL(n_bins=n_bins, random_state=seed), part.true_scale
)
frozen = pggirl.ExperienceHIQL(experience.n_intentions_, experience.shrinkage_, random_state=seed)
contests = {sample.title: contest}
if mixed:
    per_design = contest.scores.assign(**{TABLE: contest.scores[DESIGN_TABLE]})
    contests[sample.title] = replace(contest, scores=per_design)
for rounds, other in page.dataset.horizons.items():
    if rounds != page.horizon and (other.panel.n_decisions >= 2).sum() >= 10 * n_folds:
        games = pipeline.affordable(other, effort, seed).true_scale
        contests[other.title] = compete(games, [EXPERIENCE], experience=frozen, **rules)
transfer = pd.concat(
    each.to_frame(from_round=2).query("model == @EXPERIENCE").assign(sample=title)
    for title, each in contests.items()
)

# %% tags=["hide-input"]
page.save("experience", experience.to_frame())
page.table(
    "transfer",
    transfer.drop(columns="completeness").assign(table=transfer["score"] - transfer["lead"]),
    "Held-out log-likelihood per decision, from round 2 on. The frozen settings are "
    f"{experience.n_intentions_} intentions and a penalty of {experience.shrinkage_:g}.",
    {
        "sample": "Sample",
        "table": "Table",
        "score": EXPERIENCE,
        "lead": "Lead",
        "standard_error": "Standard error",
    },
    digits=3,
)

# %% [markdown]
# A lead shows better prediction, not that the hidden states are intentions or that
# [people switch](switching.ipynb).
#
# ## The answer

# %% tags=["hide-input"]
bins = variations[variations["variant"].str.contains("bins")]["agreement"]
page.answer(
    f"""
    {steady:.0%} of people stay in their cluster in at least four resamples out of five. With other
    bins, {bins.min():.0%} to {bins.max():.0%} of decisions keep their intention. Rivals to a
    second intention that our tests cannot rule out: {", ".join(standing["null"].unique()) or "none"}.
    The paper's model
    predicts {compared} a table of the last round.
    """
)
