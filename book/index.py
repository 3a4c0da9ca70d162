# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Types and intentions in public goods games
#
# In a repeated public goods game, some people never give, some always do, and many seem to wander.
# Is the wandering just noise?
#
# Hausladen, Schubert and Engel argue that it is not. They sort players into six clusters by the
# shape of their paths, and explain each path as switching between two hidden intentions. Horita and
# colleagues offer a plainer account: people just learn from their payoffs. This book rebuilds both
# analyses, and checks each claim by a stated rule.

# %% [markdown]
# ## Findings

# %% tags=["hide-input"]
from pggirl.replication import contents
from pggirl.replication.page import PIECES

page = contents.Summary()
findings = page.gather("findings", ["id", "headline", "text", "front"])
for row in findings[findings["front"] == "TRUE"].to_dict("records"):
    page.add(PIECES.finding(row, simulated="simulated" in row["dataset"]))
page.chapter_figure(
    "clustering",
    "clusters",
    "The clusters. Each row is a person: what they gave above, and what the others gave below.",
)

# %% [markdown]
# ## Reading on
#
# Each chapter poses a question, works a small example, shows the result and gives the verdicts.
# None assumes that you have read the paper. Start with [the data](data.ipynb), or go straight to
# [the ledger of claims](claims.ipynb).
#
# Every number in the text comes from the run that built these pages. To see what moves when a
# choice changes, rebuild with other [parameters](docs/parameters.md):
#
# ```sh
# pggirl build -p n_clusters=4 -p n_bins=11
# ```
