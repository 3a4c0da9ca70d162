# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Types and intentions in public goods games
#
# In a public goods game, people choose round after round how much to pay into a pot that benefits
# their whole group. Some never give, some always do, and many seem to wander. Is that just noise?
#
# Hausladen, Schubert and Engel argue that it is not. They sort players into six patterns, and explain
# each as switching between two hidden *intentions*: unobserved rules for how much to give. In earlier
# work, Horita and colleagues argue that learning from one's own earnings may explain much of how people
# respond to each other.
#
# This book checks both by stated rules. In public we found a teaching file of the first author's,
# whose 362 people appear, by their number and their patterns, to be part of the first paper's 2,938.
# That paper links to its code, but we did not have it, nor the second paper's code or data. So the
# methods are reconstructions, and other experiments stand in for the missing data.

# %% [markdown]
# ## Findings
#
# Each links to its evidence, and to the test that could have overturned it.

# %% tags=["hide-input"]
from pggirl.replication import contents
from pggirl.replication.ledger import CARDS

page = contents.Summary()
findings = page.gather("findings", ["id", "headline", "text", "front"])
for row in findings[findings["front"] == "TRUE"].to_dict("records"):
    page.add(CARDS.finding(row, simulated="simulated" in row["dataset"]))
if findings.empty:
    page.say("No chapter with a finding was run.")
page.chapter_figure(
    "clustering",
    "clusters",
    "The patterns of play. Each thin row is a person, and time runs to the right: above is what they "
    "gave, and below what the others gave. In the teaching file, that is three quarters of their mean.",
)

# %% [markdown]
# ## Reading on
#
# Each chapter poses a question, holds the code that answers it, and ends with its answer.
# None assumes that you have read the papers. Start with [the data](data.ipynb), or go straight to
# [the ledger of claims](claims.ipynb).
#
# Every number in the text comes from the run that built these pages. To see what moves when a
# choice changes, rebuild with other [parameters](docs/parameters.md):
#
# ```sh
# pggirl build -p n_clusters=4 -p n_bins=11
# ```
