# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The data
#
# In a public goods game each member of a group gets an endowment $e$, and chooses how much of it,
# $c_{it}$, to put into a common pot. Every token in the pot pays $\mu$ to every member:
#
# $$
# \pi_{it} = e - c_{it} + \mu \sum_{j=1}^{I} c_{jt}.
# $$ (payoff)
#
# With $1/I < \mu < 1$, the group does best if all give everything, and each member does best by
# giving nothing. After each round, players learn what the others gave on average:
#
# $$
# \bar c_{-i,t} = \frac{1}{I-1} \sum_{j \ne i} c_{jt}.
# $$ (others-mean)
#
# Hausladen, Schubert and Engel use just these two series per person, as shares of the endowment:
# what I gave, and what I saw. This chapter shows them, and checks what the paper says about them.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds

# %%
import numpy as np
import pandas as pd

from pggirl.charts import heatmaps, plots
from pggirl.core import describe
from pggirl.data.resources import printed_table
from pggirl.replication.chapter import Chapter
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Verdict, by_sign
from pggirl.report.wording import listed, plain

page = Chapter("data", globals())
dataset, sample, panel = page.dataset, page.sample, page.sample.panel

# %% [markdown]
# ## What the paper pools, and what is here
#
# The paper pools earlier experiments with four lengths of game, and lists them in its Table S.1.

# %%
design = printed_table("hausladen_table_s1")
design["observations"] = design["participants"] * design["rounds"]

# %% tags=["hide-input"]
page.table(
    "table-s1",
    design,
    "Table S.1 as printed. We add the last column.",
    {column: column.replace("_", " ").capitalize() for column in design},
)

# %%
people, observations = design[["participants", "observations"]].sum()
page.judge(
    "data-totals",
    (people, observations) == (2938, 50390),
    ours=f"{people:,} and {observations:,}",
    rule="The rows of Table S.1 sum to both numbers.",
    note="This checks the printed table, not the data files.",
    on=Origin.OWN,
)

sizes = design.query("rounds == 7")["group_size"]
page.judge(
    "data-group-sizes",
    (sizes == 100).all(),
    ours=f"Table S.1 lists {listed(sizes, 'd')}",
    rule="Table S.1 lists no other size for them.",
    note="A small matter: section 5.4 says up to 100, which agrees with the table.",
    on=Origin.OWN,
)

# %% [markdown]
# We found only the 10-round part in public, in the first author's teaching materials. We identify
# that file by its size, and because it gives the paper's clusters; the tutorial that it comes with
# credits other studies than Table S.1.

# %%
samples = pd.DataFrame(
    {
        "sample": each.title,
        "horizon": rounds,
        "origin": each.origin,
        "participants": len(each.panel),
        "observations": each.panel.n_observations,
        "units": each.panel.units.max() + 1,
    }
    for rounds, each in dataset.horizons.items()
)

# %% tags=["hide-input"]
page.table(
    "samples",
    samples,
    "The data in this build. Independent units are matching groups where known, else people.",
    {
        "sample": "Sample",
        "origin": "Relation to the paper",
        "participants": "Participants",
        "observations": "Observations",
        "units": "Independent units",
    },
)
page.say(f"Unless a chapter says otherwise, it studies **{sample.title}**.")
if reading := dataset.reading:
    lines = [*str(reading).splitlines(), *(f"Warning: {doubt}" for doubt in reading.warnings)]
    page.say("The file was read as follows.", "\n".join(f"- {plain(line)}" for line in lines))
if left_out := dataset.n_left_out:
    page.say(
        f"{left_out:,} series are of a game that too few others played, or of a single round. They "
        "enter only the analyses of all games together."
    )
page.unchecked("data-levels", "This needs every study's endowment.")

# %% [markdown]
# ## Everyone at a glance
#
# Each thin row below is one person, and time runs from left to right. People are sorted by how
# much they gave in all. The upper panel shows what they gave, and the lower what they saw.

# %% tags=["hide-input"]
page.figure(
    "fig-1",
    heatmaps.trajectories({s.heading: s.panel for s in dataset.horizons.values()}, height=190),
    "Counterpart of Fig. 1. Own contributions and the others' mean in the same round, with the "
    "most generous people at the top. The paper's caption speaks of the preceding round; the "
    f"first author's tutorial uses the same round, as we do. {dataset.pooled.scale_note}",
)

# %%
short = dataset.horizons.get(7)
if short and short.origin != Origin.OTHER:
    spread = pd.Series({rounds: s.panel.others.std() for rounds, s in dataset.horizons.items()})
    page.judge(
        "data-uniform-experience",
        spread.idxmin() == 7,
        ours=f"{listed(spread)} at {listed(spread.index, 'd')} rounds",
        rule="The others' mean has its smallest standard deviation in the 7-round games.",
        on=short.origin,
    )
else:
    page.unchecked("data-uniform-experience", "We do not have the paper's 7-round games.")

# %% [markdown]
# Members of a group influence each other, so every interval in this book treats the group, and not
# the person, as the independent observation.

# %%
means = describe.round_means(panel)
fall = describe.decline(panel)

# %% tags=["hide-input"]
page.save("round-means", means)
series = pd.concat(
    [
        means.assign(Share=means["own"], Series="Own contribution"),
        means.assign(Share=means["others"], Series="Others' column", low=np.nan, high=np.nan),
    ]
).rename(columns={"round": "Round"})
page.figure(
    "round-means",
    plots.lines(series, "Round", "Share", "Series", band=("low", "high"), domain=(0, 1)),
    f"In {sample.title}, the mean contribution goes from {means['own'].iloc[0]:.3f} to "
    f"{means['own'].iloc[-1]:.3f}. The band is a 95% interval. {sample.scale_note}",
)

# %%
page.judge(
    "data-decline",
    by_sign(fall),
    ours=f"a fall of {fall:.2f} of the endowment",
    rule="The 95% interval of the fall from first to last round, by matching group, is above 0.",
)

# %% [markdown]
# ## Is the others' column a mean?
#
# Everybody is one of the others for someone. So, over whole groups, the two lines above should
# coincide if the column follows {eq}`others-mean`.

# %%
scale = panel.others.mean() / panel.own.mean() if panel.own.any() else np.nan
is_mean = abs(scale - 1) <= 0.05
complete = describe.in_complete_groups(panel)
n_groups = len(set(panel.units[complete]))

if sample.origin == Origin.OTHER:
    page.unchecked("data-others-mean", "This is about the paper's own file.")
else:
    page.judge(
        "data-others-mean",
        is_mean or (Verdict.INCONCLUSIVE if sample.is_published_file else Verdict.FAILS),
        ours=f"{scale:.3f} of the own mean",
        rule="The ratio of the two columns' means is within 0.05 of 1. A teaching copy cannot show "
        "that the paper's own column was otherwise.",
    )

# %% tags=["hide-input"]
page.save("others-scale", {"scale": scale, "complete_groups": n_groups})
if sample.is_published_file:
    page.say(
        f"""
        The column's largest value is {panel.others.max():.2f}. It holds the sum of the other three
        members divided by **four**. We can be sure of that, because `own + 4 × others` is then the
        group's total, and matching people on it recovers {n_groups} complete groups of four. The
        remaining {(~complete).sum()} people belong to groups that are only partly in the file.
        """,
        """
        The file is a teaching copy, and we do not know whether the paper's analysis used the same
        column. We replicate on the column as published. The [next chapter](clustering.ipynb)
        shows what multiplying it by 4/3 changes.
        """,
    )
elif not is_mean:
    page.say(
        f"The column's mean is {scale:.3f} of the own mean, so **check how it was computed**, "
        "unless many group members are missing."
    )
else:
    page.say(f"The column's mean is {scale:.3f} of the own mean.")

# %% [markdown]
# ## One design, or several?
#
# Pooled studies may have offered different choices, and a model would take that for a difference
# between people. So we look for people who only ever give nothing, half or everything.

# %%
coarse = pd.Series(np.isin(panel.own, [0, 0.5, 1])).groupby(panel.owner).all()
seen_in_thirds = sample.true_scale.others * 6  # whole, if three partners give 0, ½ or 1
coarse_partners = (
    pd.Series(np.isclose(seen_in_thirds, seen_in_thirds.round())).groupby(panel.owner).all()
)
designs = pd.DataFrame({"own": coarse, "partners": coarse_partners, "mean_own": panel.mean_own})
designs = designs.groupby(sample.designs).mean().assign(people=np.bincount(sample.designs))

# %% tags=["hide-input"]
if sample.is_published_file:
    designs.insert(0, "design", np.unique(panel.first("design")))
    page.table(
        "designs",
        designs,
        "The teaching copy mixes two designs. The shares are of people.",
        {
            "design": "Design",
            "people": "People",
            "own": "Only ever give 0, ½ or 1",
            "partners": "Their partners seem to",
            "mean_own": "Mean contribution",
        },
    )
    page.say(
        f"""
        The file's first {designs["people"].iloc[-1]} people are as many as Table S.1 lists for Engel
        and Rockenbach. We infer that they had **three options**, and the rest could give **any
        amount**; the panel's column `design` says which. We replicate on everybody, as the paper did.
        Every null, rival and finding of our own allows for the design.
        """
    )
else:
    page.say(
        f"{coarse.mean():.0%} of the people do so. We treat these games as one design; if they are "
        "not, select one with `--where`."
    )

# %% [markdown]
# ## Types in the first round
#
# A first contribution cannot yet respond to anyone. The paper uses it to compare its sample with
# the literature: at most 0.1 marks a free rider, at least 0.9 a full cooperator, and anything
# between a conditional cooperator.

# %%
pooled = dataset.pooled
starts = describe.first_round_table(pooled.panel).assign(
    type=["free rider", "conditional cooperator", "full cooperator"],
    printed=printed_table("hausladen_first_round_types")["share"],
)

# %% tags=["hide-input"]
page.table(
    "first-round-types",
    starts,
    f"First-round types in {pooled.title}, beside the paper's whole sample.",
    {"type": "Type", "count": "People", "share": "Share", "printed": "Share in the paper"},
    digits=3,
)

# %%
if pooled.origin in (Origin.SUBSET, Origin.OTHER):
    page.unchecked("data-first-round-shares", "These are for the whole sample, which we lack.")
else:
    page.judge(
        "data-first-round-shares",
        np.allclose(starts["share"], starts["printed"], rtol=0, atol=0.005),
        ours=listed(starts["share"], ".1%"),
        rule="On all 2,938 people, each share is within 0.5 points.",
        on=pooled.origin,
    )

kind = describe.first_round_types(pooled.panel)
rival = starts["count"][[0, 2]].idxmax()
ahead = 100.0 * (kind == 1) - 100.0 * (kind == rival)
lead = describe.clustered_mean(ahead[kind >= 0], pooled.panel.units[kind >= 0])
page.judge(
    "data-conditional-majority",
    by_sign(lead),
    ours=f"a lead of {lead:.0f} points",
    rule="The 95% interval of their lead over the larger other type is above 0.",
    on=pooled.origin,
)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
page.answer(
    f"""
    We study {len(panel):,} people in {sample.title}. Their mean contribution starts at
    {means["own"].iloc[0]:.2f} of the endowment and ends at {means["own"].iloc[-1]:.2f}. The others'
    column averages {scale:.2f} of the own one, where a true mean would give 1.
    """,
    *["The panel mixes two designs, one with only three options."] * sample.is_published_file,
)
