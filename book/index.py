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
# **Hausladen, Schubert and Engel** argue that it is not, in *Identifying latent intentions via inverse
# reinforcement learning in repeated linear public good games*. They sort players into six patterns, and
# explain each as switching between two hidden *intentions*: unobserved rules for how much to give.
# **Horita and colleagues** (2017) argue that people who seem to answer each other's generosity may simply
# be learning from their own earnings.
#
# This book checks [both papers](references.md). We have a public teaching file of 362 people, who appear
# to be part of the first paper's 2,938. That paper links to its code, but we did not have it, nor the
# second paper's code or data. So the methods are our reconstructions, and samples from
# [three other studies](docs/data-statement.md#other-experiments) stand in for the missing data.
#
# ## What we found

# %% tags=["hide-input"]
from pggirl.replication import Summary

page = Summary()
findings = page.findings()
page.show("finding", findings)
if len(findings) < (WRITTEN := 5):
    page.say(
        f"*This build leaves out {WRITTEN - len(findings)} of our {WRITTEN} findings. They were written "
        "for the published data at the paper's settings, and each appears only if its chapter ran with "
        "those, and bore it out.*"
    )
page.figure(
    "clustering",
    "clusters",
    "The patterns of play",
    "Each thin row is a person, and time runs to the right. Above is what they gave, and below what "
    "the others in their group gave, as recorded. In the teaching file, that is a quarter too low.",
)

# %% [markdown]
# ## Reading on
#
# [The ledger](claims.ipynb) gives our verdicts on the papers' claims. The chapters, which begin
# with [the data](data.ipynb), hold the code behind every verdict, and assume that you have read
# neither paper. Our analyses were not preregistered: we chose them knowing the data.
#
# Every result on these pages comes from the run that built them. To see what moves when a choice
# changes, rebuild with other [parameters](docs/parameters.md):
#
# ```sh
# pggirl build -p n_clusters=4 -p n_bins=11
# ```
