# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Short games and long games
#
# Does it matter how long the game lasts? The paper repeats its analysis at 7, 10, 20 and 30 rounds,
# and reads four things from the pictures:
#
# - play and intentions are less smooth in longer games;
# - full cooperators look alike at every length;
# - free riders waver more in long games;
# - threshold switchers appear in short, middling and long games.
#
# We draw the same pictures, and turn each reading into a number. *Smoothness* becomes the mean
# change per round: the path 1, 1, 0, 0, 0 changes by 1/4 a round, and 1, 0, 1, 0, 1 by 1. A
# *threshold switcher* is someone whose path is one step down of at least half the endowment, which
# explains at least 80% of its variance.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
parameters = {}  # such as {"n_clusters": 4}

# %% tags=["remove-cell"]

from pggirl.charts import figures, plots
from pggirl.replication.claims.horizons import claims
from pggirl.replication.page import Page
from pggirl.replication.study.horizons import MEASURES, SMALLEST_CLUSTER
from pggirl.replication.study.whole import Study

study = Study(data, **parameters)
page = Page("horizons", study.dataset)

# %% tags=["remove-input"]
horizons = study.horizons
if not horizons.applies:
    page.say("**This chapter does not apply**: only one length of game has enough people here.")
    page.claims(claims(study))
page.stop_unless(horizons.applies)

# %% [markdown]
# ## What is being compared

# %% tags=["remove-input"]
results = horizons.results
label = {
    horizon: ", ".join(each.sample.heading.split("\n")[:-1]) for horizon, each in results.items()
}
if any(each.sample.stands_in for each in results.values()):
    page.say(
        """
        We have the paper's own data at 10 rounds only. **The rest are other experiments**, which
        can test whether its readings carry over, but cannot reproduce its numbers. In them, players
        saw each member's contribution, not only the mean, and Jonsson and Jonsson did not tell
        theirs when the game would end.
        The paper's 20-round games had punishment, and ours do not.
        Someone who holds the authors' full file gets all four of
        their horizons with `pggirl build --data FILE`.
        """
    )
page.table(
    "designs",
    horizons.designs(),
    "The samples may differ in much besides their length. MPCR is the return per token in the pot.",
    {
        "sample": "Sample",
        "participants": "People",
        "units": "Independent units",
        "group_size": "Group size",
        "mpcr": "MPCR",
        "features": "Share of people with",
        "clusters": "Clusters",
    },
)
page.say(
    f"""
    A unit is a game, or as much of one as can be told from the file; partners who cannot be linked
    count apart, which narrows the intervals a little. Figures give the lengths that actually occur.
    Where a cluster would have fewer than {SMALLEST_CLUSTER} members, we use fewer clusters. To run
    the other chapters on another length, rebuild with `-p horizon=` and one of
    {", ".join(map(str, results))}.
    """
)

# %% [markdown]
# ## The readings, measured
#
# Members of a group influence each other, so the intervals treat each game as one observation.
# They take the clusters and the fitted intentions as given.

# %% tags=["remove-input"]
measures = horizons.measure_frame()
page.save("measures", measures)
measures = measures.assign(
    origin=[
        results[h].sample.origin.replace("own", "the paper's").capitalize()
        for h in measures["horizon"]
    ],
    Games=measures["horizon"].map(label),
    panel=measures["measure"].map(MEASURES),
)
about_a_cluster = measures["measure"].str.startswith(("top", "bottom"))
for name, rows, caption in [
    ("everyone", ~about_a_cluster, "All players"),
    ("extremes", about_a_cluster, "The clusters that give most and least"),
]:
    page.figure(
        name,
        plots.intervals(
            measures[rows].rename(columns={"value": "Mean"}),
            "Games",
            "Mean",
            "origin",
            facet="panel",
            domain=(0, 1 if name == "extremes" else 0.5),
        ),
        f"{caption}, with 95% intervals by game. Where intervals are wide, few games stand behind "
        "them. The verdicts below test the differences.",
    )

# %% [markdown]
# ## Three kinds of player at each length
#
# The paper's Fig. 4 picks three clusters per length by eye. We take the lowest, the highest, and
# between them the one with the largest share of threshold switchers.

# %% tags=["remove-input"]
picked = {horizon: each.three_kinds() for horizon, each in results.items()}
play = {
    h: figures.barycentre_frame(each.clusters.fitted().barycentres_) for h, each in results.items()
}
intentions = {horizon: each.barycentres("paper") for horizon, each in results.items()}
both = {
    h: play[h].merge(intentions[h].filter(["cluster", "round", "intention_1"]), how="left")
    for h in results
}
page.figure(
    "fig-4",
    figures.rows_of_paths({label[h]: both[h][both[h]["cluster"].isin(picked[h])] for h in results}),
    "Counterpart of Fig. 4: barycentres of play and of intention 1, under the paper's protocol. "
    "The raw paths behind them are in the next figure.",
)

# %% [markdown]
# ## All clusters at all lengths

# %% tags=["remove-input"]
page.figure(
    "fig-s6",
    figures.stacked(
        {
            label[h]: figures.clusters(each.panel, each.clusters.labels, height=70)
            for h, each in results.items()
        }
    ),
    "Counterpart of Fig. S.6: every person, by length of game and cluster.",
)
page.figure(
    "fig-s7",
    figures.rows_of_paths({label[h]: play[h] for h in results}),
    "Counterpart of Fig. S.7: barycentres of play. A longer game shows more wiggles in the same "
    "width, even if no round is rougher.",
)
page.figure(
    "fig-s8",
    figures.rows_of_paths({label[h]: intentions[h] for h in results}, "Probability"),
    "Counterpart of Fig. S.8: barycentres of intentions, under the paper's protocol.",
)
table = horizons.table()
page.table(
    "tables-s2-s3",
    table.assign(games=table["horizon"].map(label).str.split(",").str[0]),
    "Counterpart of Tables S.2 and S.3. Stay is the probability of keeping intention 1. Printed "
    "values appear only beside the paper's own data. Away from the main horizon, cross-validation "
    f"is repeated {min(each.parameters.n_repeats for each in results.values())} times.",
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
)

# %% [markdown]
# ## Verdicts

# %% tags=["remove-input"]
page.claims(claims(study))
