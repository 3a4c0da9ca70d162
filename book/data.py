# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The data
#
# In a public goods game, each of a group's $I$ members gets an endowment $e$, and chooses how much of
# it, $c_{it}$, to put into a common pot. Every token in the pot pays $\mu$ to every member:
#
# $$
# \pi_{it} = e - c_{it} + \mu \sum_{j=1}^{I} c_{jt}.
# $$ (payoff)
#
# With $1/I < \mu < 1$, the group does best if all give everything, and each member does best by
# giving nothing. After each round, players learn what the others gave on average.
#
# Hausladen, Schubert and Engel use just two series per person, as shares of the endowment: what I
# gave, and what I saw. They pool earlier experiments of four lengths, note that contributions decline,
# and argue from the first round that their sample is a typical one.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds

# %%
import numpy as np
import pandas as pd

import pggirl
from pggirl.charts import heatmaps, plots
from pggirl.replication import Chapter, Origin, Verdict, by_sign, printed_table, tabulate

page = Chapter("data", globals())
dataset, sample, panel = page.dataset, page.sample, page.sample.panel

# %% [markdown]
# ## What the paper pools, and what is here

# %%
studies = printed_table("hausladen_table_s1")
studies["observations"] = studies["participants"] * studies["rounds"]
total = studies[["participants", "observations"]].sum()
studies.loc[len(studies)] = {"study": "All", **total}
studies = studies.convert_dtypes()

page.table("table-s1", studies, "Table S.1, as printed", "We add the last column.")

# %%
page.judge(
    "data-totals",
    list(total) == [2938, 50390],
    see=studies,
    ours=f"{total['participants']:,} and {total['observations']:,}",
    rule="The printed rows sum to both numbers.",
    on=Origin.OWN,
)

# %% [markdown]
# We found only the 10-round part in public, in the first author's teaching materials. We identify
# that file by its size, and because it gives the paper's clusters; its tutorial credits other studies
# than Table S.1. Three other studies supply longer games, re-matched groups and all-or-nothing
# choices. Half of Gächter et al.'s people took from a full pot, and we count what they left as given.
# The [data statement](docs/data-statement.md) credits them.

# %% tags=["hide-input"]
samples = pd.DataFrame(
    {
        "sample": each.title,
        "rounds": each.heading.split()[0],
        "people": each.panel.n_participants,
        "units": each.panel.units.max() + 1,
    }
    for each in dataset.samples
)
page.table(
    "samples",
    samples,
    "The data in this build",
    "People who met influence each other, so intervals about people count each independent "
    "group once. Where groups are unknown, they count each person.",
)
if dataset.reading:
    page.say("The file was read as follows.")
    page.bullets([*str(dataset.reading).splitlines(), *dataset.reading.warnings])

# %% [markdown]
# ## Everyone at a glance
#
# Each thin row below is one person, and time runs from left to right. The upper panels show what
# people gave, and the lower ones what they saw.

# %% tags=["hide-input"]
page.figure(
    "fig-1",
    heatmaps.trajectories({s.heading: s.panel for s in dataset.horizons.values()}, height=190),
    "Counterpart of Fig. 1",
    "The most generous people are at the top. The others' mean is of the same round, as in the first "
    f"author's tutorial. {dataset.pooled.scale_note}",
)


# %%
def mean_of(values):
    """Over the people who have a value, with a 95% interval by group."""
    seen = np.isfinite(values)
    return pggirl.clustered_mean(values[seen], panel.units[seen])


paths = panel.grid(panel.own)
by_round = {t: mean_of(own) for t, own in enumerate(paths.T, start=1) if np.isfinite(own).any()}
first, last = min(by_round), max(by_round)
at_the_end = paths[range(len(panel)), panel.horizons.clip(max=last) - 1]  # lengths may differ
measures = {
    "Fall from the first round to the last": mean_of(paths[:, first - 1] - at_the_end),
    "Own contribution": mean_of(panel.mean_own),
    "Others' column": mean_of(panel.totals(panel.others) / panel.lengths),
}
fall, own, others = measures.values()

# %% tags=["hide-input"]
means = tabulate(by_round, "round").rename(columns={"value": "mean_own"})
chart = plots.lines(means.assign(who="All"), "round", "mean_own", "who", band=("low", "high"))
page.figure("round-means", chart, "Contributions by round", "With a 95% band.", data=means)
page.table("measures", averages := tabulate(measures, "measure"), "Means, with 95% intervals")

# %%
page.judge(
    "data-decline",
    by_sign(fall),
    see=averages,
    ours=f"a fall of {fall:.2f} of the endowment, in {sample.title}",
    rule="The interval is above 0.",
)

# %% [markdown]
# ## Two things to know about the teaching file
#
# Everybody is one of the others for someone. So over whole groups, the others' column should have the
# same mean as the own one. And pooled studies may have offered different choices, which a model would
# take for a difference between people. So we also look for those who only ever give nothing, half or
# everything.

# %%
scale = others.value / own.value
coarse = pd.Series(np.isin(panel.own, [0, 0.5, 1])).groupby(panel.owner).all()
people = pd.DataFrame({"design": sample.designs, "coarse": coarse, "mean_own": panel.mean_own})
designs = people.groupby("design", as_index=False).agg(
    size=("coarse", "size"), coarse=("coarse", "mean"), mean_own=("mean_own", "mean")
)
sizes = np.bincount(panel.units)
whole_groups, partial_groups = (sizes == 4).sum(), (sizes < 4).sum()

page.table("designs", designs, "Designs in these games", "The third column is a share of people.")
page.say(f"The others' column averages {scale:.2f} of the own one.")
has_both_quirks = abs(scale - 3 / 4) < 0.02 and designs["coarse"].max() == 1

# %% tags=["hide-input"]
page.conclude(
    has_both_quirks,
    f"""
    In the teaching file, that column is the sum of the other three members divided by **four**. We can
    be sure, because matching people on the total that this implies recovers {whole_groups} complete
    groups. The other {len(panel) - 4 * whole_groups} people count as {partial_groups} groups, which may
    be too many, and make our intervals a little narrow. We do not know whether the paper used the same
    column. We replicate on it as published, and rescale it wherever payoffs or slopes matter.

    The file also mixes **two designs**. Its first {designs["size"].min()} people, as many as
    Table S.1 lists for Engel and Rockenbach, seem to have had only three options. We replicate on
    everybody, as the paper did. Our own controls keep the designs apart.
    """,
)

# %% [markdown]
# With the authors' own data, the next cell judges two more of their remarks: that the others' column is
# a mean, and that it varies least in the games of seven rounds.

# %%
if sample.origin == Origin.OWN and not dataset.pooled.is_published_file:
    page.judge(
        "data-others-mean",
        [abs(scale - 1) <= each for each in (0.02, 0.05)],
        see=averages,
        ours=f"a mean of {others.value:.2f}, against {own.value:.2f}",
        rule="The two columns' means are within 2% of each other. It fails beyond 5%.",
    )
if dataset.pooled.origin == Origin.OWN:
    spread = pd.Series({h: each.panel.others.std() for h, each in dataset.horizons.items()})
    spreads = spread.rename_axis("rounds").reset_index(name="standard_deviation")
    page.table("experience", spreads, "How much the others' mean varies")
    page.judge(
        "data-uniform-experience",
        [spread[7] < each * spread.drop(7).min() for each in (0.5, 1)],
        see=spreads,
        ours=f"a standard deviation of {spread[7]:.2f}",
        rule="At 7 rounds it is under half of any other. It fails if it is not the smallest.",
    )

# %% [markdown]
# ## Types in the first round
#
# The field's usual measure of a type is a *strategy table*, in which a person says what they would
# give for each possible mean of the others. The paper has no such tables, and lets the first
# contribution stand in. At most 0.1 marks a free rider, at least 0.9 a full cooperator, and anything
# between a conditional cooperator.

# %%
KINDS = np.array(["free rider", "conditional cooperator", "full cooperator"])


def kind_of(share):
    return KINDS[1 * (share.round(9) > 0.1) + (share.round(9) >= 0.9)]


pool = dataset.pooled.panel
kind, units = kind_of(pool.own[pool.steps == 0]), pool.units[pool.owner][pool.steps == 0]
shares = {name: pggirl.clustered_mean(100.0 * (kind == name), units) for name in KINDS}
rival = max(KINDS[::2], key=lambda name: shares[name].value)
lead = pggirl.clustered_mean(100.0 * (kind == KINDS[1]) - 100 * (kind == rival), units)

starts = tabulate(shares | {"lead of conditional cooperators": lead}, "type")
starts["printed"] = 100 * printed_table("hausladen_first_round_types")["share"]
note = f"Ours are of {dataset.pooled.title}, and the printed ones of all 2,938 people."
page.table("first-round-types", starts, "First-round types, in per cent", note, digits=1)

# %%
if not np.isin(pool.own, [0, 1]).all():
    page.judge(
        "data-conditional-majority",
        by_sign(lead),
        see=starts,
        ours=f"a lead of {lead:.0f} points",
        rule="The interval of their lead over the larger other type is above 0.",
        on=dataset.pooled.origin,
    )
if dataset.pooled.origin == Origin.OWN:
    page.judge(
        "data-first-round-shares",
        (starts["value"] - starts["printed"]).abs().max() <= 0.5,
        see=starts,
        ours="{:.1f}, {:.1f} and {:.1f} per cent".format(*starts["value"]),
        rule="Each share is within half a point.",
    )

# %% [markdown]
# Can the first round stand in for the table? Gächter, Kölle and Quercia have both for the same people.
# A useful proxy should name more people's type than a guess that everybody is a conditional
# cooperator. To see what is attainable, we also let each person play their table exactly, given what
# they expected of the others.

# %%
tabled = [each.panel for name, each in dataset.others.items() if name.startswith("gaechter2017")]
if page.applies(tabled, "Gächter et al.'s strategy tables"):
    starters = pd.concat(each.to_frame().query("round == 1") for each in tabled)
    tables = starters.filter(regex=r"^cc\d+$").to_numpy(float)
    stated = np.array(pggirl.strategy_types(tables), dtype=object)
    stated[stated == "other"] = "full cooperator"  # the nearest that the first round can say
    by_the_table = tables[range(len(tables)), starters["belief"].astype(int)] / 20
    groups = (starters["experiment"] + starters["matching_group"]).to_numpy()

    def gain(first):
        right, by_guess = kind_of(first) == stated, stated == "conditional cooperator"
        return pggirl.clustered_mean(100.0 * right - 100 * by_guess, groups)

    real, attainable = gain(starters["own"].to_numpy()), gain(by_the_table)
    proxy = tabulate({"As played": real, "By the table (simulated)": attainable}, "first_round")
    note = "Points gained over the guess, in the share of people who are named rightly."
    page.table("proxy", proxy, "The first round as a proxy", note, digits=0)
    page.judge(
        "types-first-round-proxy",
        by_sign(real, negligible=5),
        see=proxy,
        ours=f"""a gain over guessing of {real:.0f} points; playing by the table gains
        {attainable:.0f}""",
        rule="The interval is above 0; it fails if it ends below 5.",
        on=Origin.OTHER,
    )

# %% [markdown]
# ## What we found

# %%
plays_as_usual = fall.low > 0 and by_sign(lead) == Verdict.INCONCLUSIVE

# %% tags=["hide-input"]
page.conclude(
    plays_as_usual,
    f"""
    The {len(panel)} people whom we have behave as people usually do in this game. They begin by giving
    {by_round[first].value:.0%} of their endowment, and end by giving {by_round[last].value:.0%}. Among
    so few, we cannot tell whether more start in between than as full cooperators. They are an eighth of
    the paper's sample, but they are the part from which it draws and names its six clusters.
    """,
)
page.close()
