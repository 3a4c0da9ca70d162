# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Beyond the paper: how sure?
#
# The paper gives no uncertainty for any result, and ends with a list of things that it did not try.
# A fit takes milliseconds here, so we try them. Every step is a [public function](docs/api.md) that
# works on any panel. Fits use the exact protocol unless we say otherwise.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
parameters = {}  # such as {"n_clusters": 4}

# %% tags=["remove-cell"]
import pandas as pd

from pggirl.charts import plots
from pggirl.methods.contest import EXPERIENCE, TABLE
from pggirl.methods.specifications import CHOICES
from pggirl.replication import calibration
from pggirl.replication.claims.robustness import claims
from pggirl.replication.ledger import listed
from pggirl.replication.markup import with_interval
from pggirl.replication.page import Page
from pggirl.replication.study.robustness import FIRST_ROUND
from pggirl.replication.study.whole import Study

study = Study(data, **parameters)
page = Page("robustness", study.dataset)

# %% tags=["remove-input"]
results, p = study.robustness, study.parameters
if not results.applies:
    page.say("**This chapter does not apply**: it needs three rounds and four independent groups.")
    page.claims(claims(study))
page.stop_unless(results.applies)
if (used := len(results.affordable(study.panel))) < len(study.panel):
    page.say(
        f"The slower comparisons use a random {used:,} people. `-p effort=full` uses everyone."
    )

# %% [markdown]
# ## Is there another intention, and do people switch?
#
# A richer model always fits better. To see whether it fits *too much* better for chance, we fit a
# simpler explanation, let simulated players follow it, and fit the richer model to them too. If the
# real gain beats 19 such gains, chance alone would do that once in 20 times.
#
# The choice of that simpler explanation, the *null*, matters. Someone who mostly repeats the last
# contribution has long generous and long selfish spells, and so does someone who drifts downwards.
# Neither has two intentions. So we test against these nulls too:
#
# - **inertia**: a table of actions, given the own last action and the others' mean;
# - **trend**: one policy that drifts with the round;
# - **fixed types**: two intentions, but each person keeps one for good.
#
# The tests have [limits](docs/methods.md#how-well-they-are-calibrated). Binning alone can look like
# a second intention, so rejecting one intention shows little. And real switching looks much like
# inertia, so not rejecting inertia leaves the question open.

# %% tags=["remove-input"]
tests = results.tests()
page.save("tests", tests)
asked = [
    f"{k} intentions over {k - 1}" if question != "switching" else "Switching over fixed types"
    for question, k in zip(tests["question"], tests["n_intentions"], strict=True)
]
page.table(
    None,
    tests.assign(asked=asked).sort_values(["who", "asked"], kind="stable"),
    f"Twice the gain in log-likelihood, and its range over {p.n_simulations} panels simulated from "
    f"each null. With that many, p cannot be below {1 / (p.n_simulations + 1):.2g}; -p "
    "n_simulations= sets the number.",
    {
        "asked": "Question",
        "who": "Who",
        "null": "Null",
        "ratio": "Data",
        "low": "Null, from",
        "high": "Null, to",
        "p": "p",
    },
    digits={"Data": 0, "Null, from": 0, "Null, to": 0},
)
for (who, question), rows in tests.query("n_intentions == 2").groupby(["who", "question"]):
    standing = rows.loc[rows["p"] > calibration.LEVEL, "null"]
    page.say(
        f"**{who.capitalize()}, {question}:** "
        + (
            f"the statistic is no larger than {' or '.join(standing)} would give, so it is no "
            "evidence."
            if len(standing)
            else "every null is rejected."
        )
    )

# %% [markdown]
# ### What each protocol recovers
#
# Now we know the truth: simulated players have two intentions, and keep each with a given
# probability. A good estimate lies on that value, and comes closer as the game gets longer.

# %% tags=["remove-input"]
recovery = results.recovery()
page.save("recovery", recovery)
estimate = recovery.groupby(["protocol", "truth"])["estimate"].median()
recovery = recovery.assign(
    Protocol=recovery["protocol"].map({"paper": "Paper's protocol", "exact": "Exact protocol"}),
    panel=[f"True value {truth}" for truth in recovery["truth"]],
).rename(columns={"rounds": "Rounds", "estimate": "Estimated stay probability"})
page.figure(
    "recovery",
    plots.lines(
        recovery,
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
    f"{listed(estimate['paper'].index, '.1f')}, the paper's protocol gives "
    f"{listed(estimate['paper'])} and the exact one {listed(estimate['exact'])}.",
    stamp="Simulated data",
)
page.say(
    """
    At 0.5 the last intention says nothing about the next, so two intentions act exactly like one
    that blends them. No amount of data can tell those apart, and whatever either protocol reports
    there is no measurement. An estimate near 0.5 is therefore weak evidence of frequent switching,
    and a high one is weak evidence against it, unless a second intention has been shown first.
    """
)
if p.effort == "full":
    panels = 5 * p.n_simulations
    error = (calibration.LEVEL * (1 - calibration.LEVEL) / panels) ** 0.5
    page.table(
        "size-and-power",
        results.calibration(panels)[0],
        f"Simulated: rejections at 5% in {panels} panels of 100 people × 10 rounds. Size is where "
        f"the null is exactly true (Monte Carlo error {error:.3f}). The simulator's agents only "
        "resemble it, since they see no bins. Power is where the stay probability is 0.8.",
        {
            "question": "Question",
            "null": "Null",
            "size": "Size",
            "near": "Agents",
            "power": "Power",
        },
    )
    page.table(
        "coverage",
        results.calibration(panels)[1],
        f"Simulated: how often 95% intervals cover the truth, in {panels} panels of 300 people.",
        {"quantity": "Quantity", "coverage": "Coverage"},
    )
else:
    page.say(
        "`-p effort=full` also measures the tests' size and power, and the intervals' coverage."
    )

# %% [markdown]
# ## Uncertainty
#
# We draw whole groups with replacement, and fit again. In simulations, the intervals of stay
# probabilities [cover a little less](docs/methods.md#how-well-they-are-calibrated) than they should.

# %% tags=["remove-input"]
intervals, stability, clusters = results.intervals(), results.stability(), study.clusters
page.save("intervals", intervals)
page.save(
    "confidence",
    study.panel.ids.assign(cluster=clusters.labels + 1, confidence=stability.confidence),
)
stays = intervals.query("quantity == 'transition' and intention == 1 and to == 1")
table = (
    clusters.profiles()
    .assign(
        overlap=stability.jaccard,
        confidence=pd.Series(stability.confidence).groupby(clusters.labels).mean(),
        identified=study.intentions.table()["identified"],
    )
    .merge(stays.assign(stay=with_interval(stays, "estimate", "low", "high")), "left", "cluster")
)
page.table(
    "stability",
    table,
    "Overlap is a cluster's mean Jaccard index with its counterpart in "
    f"{results.n_stability_resamples} resamples, and confidence is how often a member stays in it. "
    f"The stay probability of intention 1 has a 95% interval from {p.n_bootstrap} resamples, which "
    "takes the cluster as given.",
    {
        "name": "Cluster",
        "size": "People",
        "overlap": "Overlap",
        "confidence": "Confidence",
        "stay": "Stay probability",
        "identified": "Identified",
    },
)
everyone = intervals.query("cluster == 0")
width = (everyone["high"] - everyone["low"]).groupby(everyone["quantity"]).median()
page.say(
    f"""
    {(stability.confidence >= 0.8).mean():.0%} of people stay in their cluster in at least four
    resamples out of five. In the fit to everyone, intention 1 is kept with probability
    {with_interval(stays, "estimate", "low", "high")[0]}. The median interval is {width["policy"]:.2f} wide
    for a policy's probabilities, and {width["reward"]:.1f} for a reward. The build's `results` folder
    has every interval, and each person's confidence.
    """
)

# %% [markdown]
# ## The paper's open questions

# %% tags=["remove-input"]
variations, starts = results.variations(), results.initialisations()
page.table(
    "variations",
    variations,
    "One change at a time. Scores are per held-out decision from round 2 on, and compare only at "
    "equal bins. Agreement is the share of decisions with the same likeliest intention as in the "
    "first row.",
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
page.save("initialisations", starts)
by_name, contest = variations.set_index("variant"), results.contest().to_frame()
score = contest.set_index("model")["score"]
bins, discounts = by_name.filter(like="bins", axis=0), by_name.filter(like="discount", axis=0)
page.say(
    f"""
    **No clustering first?** One model for everybody picks the same intention as the clusters' own
    models in {results.unclustered_agreement():.0%} of decisions.
    In the contest below, which starts in round 3, it scores
    {score["HIQL pooled"]:.3f} against their {score["HIQL per cluster"]:.3f}.
    """,
    f"""
    **Another discount?** It cannot change the fit or the intentions. From 0 to 0.999, no reward moves
    by more than {discounts["reward_change"].max():.2f}.
    """,
    f"""
    **The first round?** Including it changes the score of later rounds by
    {by_name["lead"][FIRST_ROUND]:+.3f}, with a standard error of {by_name["lead_error"][FIRST_ROUND]:.3f}.
    """,
    f"""
    **Other starting values?** Of {starts["starts"].max()} single starts, the paper's reach the best fit
    {starts["reaches"][0]:.0%} of the time, random transition matrices {starts["reaches"][1]:.0%}, and
    policies ordered by level {starts["reaches"][2]:.0%}. They take a median of
    {listed(starts["n_iter"], ".0f")} iterations.
    """,
    f"""
    **Other bins?** The gain runs from {bins["gain"].min():.2f} to {bins["gain"].max():.2f}, and agreement
    from {bins["agreement"].min():.0%} to {bins["agreement"].max():.0%}.
    {"So what the intentions *are* depends on the bins." if bins["agreement"].min() < 0.8 else ""}
    """,
)

# %% [markdown]
# ## One contest for all models
#
# Each chapter scored its models in its own way. Here they all predict the same thing: the bin of a
# held-out person's next contribution, from round 3 on. A model sees only that person's earlier
# rounds, so it cannot know their cluster, only guess it. A learning rule gives each bin the mass of
# its normal curve, which fits poorly where contributions pile up at 0 and 1.

# %% tags=["remove-input"]
page.save("contest", contest)
margin = 2 * contest["standard_error"]
leads = contest.assign(low=contest["lead"] - margin, high=contest["lead"] + margin, kind="Model")
ahead = leads.loc[leads["low"] > 0, "model"]
page.figure(
    "contest",
    plots.intervals(
        leads.rename(columns={"lead": "Lead over the table, per decision"}),
        "model",
        "Lead over the table, per decision",
        "kind",
        reference=0,
    ),
    f"Held-out log-likelihood against the own-last-action table, which scores {score[TABLE]:.3f}. "
    "Bars are two standard errors, paired by group. Clearly ahead of the table: "
    f"{', '.join(ahead) or 'nothing'}.",
)

# %% [markdown]
# ## A better model of intentions
#
# The table is hard to beat because it knows the own last action. So we let intentions see that too.
# Each is a pull towards some contributions, towards one's own last, and towards the others'. We also
# let switching depend on experience: on having given more or less than the others, and on the end
# drawing near. A penalty shrinks every coefficient towards zero.
#
# The design was fixed before it was scored. The number of intentions and the penalty are chosen
# inside each training fold. For games of other lengths, both are frozen at the choice made here.

# %% tags=["remove-input"]
model, transfer = results.experience(), results.transfer()
page.save("experience", model.to_frame())
page.table(
    "transfer",
    transfer,
    f"{EXPERIENCE}: held-out log-likelihood per decision, from round 2 on. The frozen settings are "
    f"{model.n_intentions_} intentions and a penalty of {model.shrinkage_:g}.",
    {
        "sample": "Sample",
        "table": "Table",
        "score": "Our model",
        "lead": "Lead",
        "standard_error": "Standard error",
    },
    digits=3,
)
page.say(
    """
    A lead shows better prediction, not that the hidden states are intentions. Part of it may come
    from shrinkage alone, since the table's many cells are thinly filled in a small sample.
    """
)

# %% [markdown]
# ## The specification curve
#
# Every result so far rests on choices that could have gone another way. We repeat the analysis for
# every combination of two bandwidths, 4, 6 or 8 clusters, 3, 5 or 7 bins, both protocols and several
# seeds; and, for the published file, both scales of the others' column.

# %% tags=["remove-input"]
curve = results.specifications()
page.save("shares", results.shares)
if curve is None:
    page.say("These data have too few distinct paths for that.")
else:
    page.save("specifications", curve)
    panels = {"gain": "Gain from a second intention", "stay": "Volatile cluster: stay probability"}
    ranked = pd.concat(
        curve.sort_values(column).assign(
            Rank=range(1, len(curve) + 1), Value=lambda t, c=column: t[c], panel=title
        )
        for column, title in panels.items()
    )
    ranked["Protocol"] = ranked["protocol"].map(
        {"paper": "Paper's protocol", "exact": "Exact protocol"}
    )
    spread = {c: curve.groupby(c)[list(panels)].mean().std().fillna(0).sum() for c in CHOICES}
    page.figure(
        "curve",
        plots.dots(ranked, "Rank", "Value", "Protocol", "panel"),
        f"All {len(curve)} analyses, sorted. The choice that moves these two results most is: "
        f"{max(spread, key=spread.get).replace('_', ' ')}.",
    )
    page.table(
        None,
        results.shares,
        "The share of analyses in which each headline holds. Up to four intentions are compared, "
        "and of Table 1 only the first gain. Analyses share their data, so these shares are no "
        "probabilities.",
        {
            "headline": "Headline",
            "share": "All",
            "paper": "Paper's protocol",
            "exact": "Exact protocol",
        },
    )

# %% [markdown]
# ## Verdicts

# %% tags=["remove-input"]
page.claims(claims(study))
