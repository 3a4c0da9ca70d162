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
parameters = {}  # such as {"n_clusters": 4}

# %% tags=["remove-cell"]
import pandas as pd

from pggirl.charts import heatmaps, plots
from pggirl.core.resources import printed_table
from pggirl.methods import describe
from pggirl.replication.claims.data import SCALE_TOLERANCE, claims
from pggirl.replication.markup import plain
from pggirl.replication.page import Page
from pggirl.replication.study.whole import Study

study = Study(data, **parameters)
page = Page("data", study.dataset)

# %% [markdown]
# ## What the paper pools, and what is here
#
# The paper pools earlier experiments with four lengths of game. We found only its 10-round part in
# public, in the first author's teaching materials. We identify that file by its size, and because it
# gives the paper's clusters; the tutorial that it comes with credits other studies than Table S.1.

# %% tags=["remove-input"]
design = printed_table("hausladen_table_s1")
page.table(
    "table-s1",
    design.assign(observations=design["participants"] * design["rounds"]),
    "Table S.1 as printed. We add the last column.",
    {
        "study": "Study",
        "group_size": "Group size",
        "rounds": "Rounds",
        "participants": "Participants",
        "observations": "Observations",
    },
)
samples = study.dataset.horizons
page.table(
    "samples",
    pd.DataFrame(
        {
            "sample": sample.title,
            "horizon": horizon,
            "origin": sample.origin,
            "participants": len(sample.panel),
            "observations": sample.panel.n_observations,
            "units": sample.panel.units.max() + 1,
        }
        for horizon, sample in samples.items()
    ),
    "The data in this build. Independent units are matching groups where known, else people.",
    {
        "sample": "Sample",
        "origin": "Relation to the paper",
        "participants": "Participants",
        "observations": "Observations",
        "units": "Independent units",
    },
)
page.say(f"Unless a chapter says otherwise, it studies **{study.sample.title}**.")
if reading := study.dataset.reading:
    lines = [*str(reading).splitlines(), *(f"Warning: {doubt}" for doubt in reading.warnings)]
    page.say("The file was read as follows.", "\n".join(f"- {plain(line)}" for line in lines))
if left_out := study.dataset.n_left_out:
    page.say(
        f"{left_out:,} series have a length that too few others share, or a single round. They "
        "enter only the analyses of all games together."
    )

# %% [markdown]
# ## Everyone at a glance
#
# Each thin row below is one person, and time runs from left to right. People are sorted by how
# much they gave in all. The upper panel shows what they gave, and the lower what they saw.

# %% tags=["remove-input"]
means = describe.round_means(study.panel)
first, last = means["own"].iloc[[0, -1]]
page.figure(
    "fig-1",
    heatmaps.trajectories(
        {sample.heading: sample.panel for sample in samples.values()}, height=190
    ),
    "Counterpart of Fig. 1. Own contributions and the others' mean in the same round, with the "
    "most generous people at the top. The paper's caption speaks of the preceding round; the "
    "first author's tutorial uses the same round, as we do.",
)
page.save("round-means", means)
series = pd.concat(
    [
        means.assign(Share=means["own"], Series="Own contribution"),
        means.assign(
            Share=means["others"], Series="Others' column", low=float("nan"), high=float("nan")
        ),
    ]
).rename(columns={"round": "Round"})
page.figure(
    "round-means",
    plots.lines(series, "Round", "Share", "Series", band=("low", "high"), domain=(0, 1)),
    f"In {study.sample.title}, the mean contribution goes from {first:.3f} to {last:.3f}. "
    "The band is a 95% interval that allows for dependence within known groups.",
)

# %% [markdown]
# ## Is the others' column a mean?
#
# Everybody is one of the others for someone. So, over whole groups, the two lines above should
# coincide if the column follows {eq}`others-mean`.

# %% tags=["remove-input"]
scale = describe.others_scale(study.panel)
complete = describe.in_complete_groups(study.panel)
if study.sample.is_published_file:
    n_groups = len(set(study.panel.units[complete]))
    page.save("others-scale", {"scale": scale, "complete_groups": n_groups})
    page.say(
        f"""
        They do not. The column's mean is {scale:.3f} of the own mean, and its largest value is
        {study.panel.others.max():.2f}. It holds the sum of the other three members divided by
        **four**. We can be sure of that, because `own + 4 × others` is then the group's total, and
        matching people on it recovers {n_groups} complete groups of four. The remaining
        {(~complete).sum()} people belong to groups that are only partly in the file.
        """,
        """
        The file is a teaching copy, and we do not know whether the paper's analysis used the same
        column. We replicate on the column as published. The [next chapter](clustering.ipynb)
        shows what multiplying it by 4/3 changes.
        """,
    )
elif scale is None:
    page.say("Nobody ever contributes in these data, so the scale cannot be checked.")
else:
    page.save("others-scale", {"scale": scale})
    reading = (
        "as it should be"
        if abs(scale - 1) <= SCALE_TOLERANCE
        else "so **check how it was computed**, unless many group members are missing"
    )
    page.say(f"The column's mean is {scale:.3f} of the own mean, {reading}.")

# %% [markdown]
# ## Types in the first round
#
# A first contribution cannot yet respond to anyone. The paper uses it to compare its sample with
# the literature: at most 0.1 marks a free rider, at least 0.9 a full cooperator, and anything
# between a conditional cooperator.

# %% tags=["remove-input"]
page.table(
    "first-round-types",
    describe.first_round_table(study.dataset.pooled.panel).assign(
        type=["free rider", "conditional cooperator", "full cooperator"],
        printed=printed_table("hausladen_first_round_types")["share"],
    ),
    f"First-round types in {study.dataset.pooled.title}, beside the paper's whole sample.",
    {"type": "Type", "count": "People", "share": "Share", "printed": "Share in the paper"},
    digits=3,
)

# %% [markdown]
# ## Verdicts

# %% tags=["remove-input"]
page.claims(claims(study))
