# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The ledger of claims
#
# Each row is something that **the authors** said, followed by our verdict on it. The papers make most
# claims in words, so the rules are ours. Each row shows its numbers, with 95% intervals in brackets, so
# that you can apply a rule of your own. What is random is repeated with several *seeds*.
#
# - **Holds** and **does not hold** rest on the paper's printed numbers, or on people whom we take to be
#   Hausladen et al.'s. Where there is an interval, a claim fails only if all of it misses, or
#   is too near zero to matter. The rule in its chapter says how near.
# - **Carries over** and **does not carry over** rest on other experiments. They count for or against a
#   claim, but can neither reproduce the authors' own result nor refute it.
# - **Holds under the paper's protocol only.** The *paper's protocol* is our reconstruction of how
#   Hausladen et al. fit and score their model, and gives their result. The *exact protocol*, which is
#   textbook estimation scored by prediction, does not.
# - **Holds in simulation.** A claim about a method is borne out where the truth is known.
# - **Inconclusive.** The data cannot decide.
#
# ## The claims that the papers stand on

# %% tags=["hide-input"]
from pggirl.replication import Summary

page = Summary()
ledger = page.ledger()
judged = ledger[ledger["ours"] != ""]


def by_paper(piece, rows):
    for paper, its in rows.groupby(rows["source"].map(lambda source: source.split(",")[0])):
        page.say(f"**{paper}**")
        page.show(piece, its)


by_paper("claim", judged[judged["central"]])

# %% [markdown]
# ## Details
#
# Each links to its rule, in a chapter that explains its terms. *DTW* is dynamic time warping, which
# compares paths up to shifts in time. The *ARI* is 1 for two equal partitions, and about 0 for unrelated
# ones. The *silhouette* is 1 for cleanly separated clusters. The *BIC* is a measure of fit that charges for
# complexity, and *EM* the algorithm that fits the intentions.

# %% tags=["hide-input"]
by_paper("details", judged[~judged["central"]])

# %% [markdown]
# ## What we could not check
#
# If you hold the paper's games of one length or of all, `pggirl build --data FILE` judges the claims
# that need them.

# %% tags=["hide-input"]
page.show("unchecked", ledger[ledger["ours"] == ""])
page.count(ledger, "All claims", "They differ in weight, so these counts are no grade.")

# %% [markdown]
# ## Where each figure and table is
#
# The notes are about the book as built on the published data.

# %% tags=["hide-input"]
for paper, exhibits in page.exhibits().groupby("paper", sort=False):
    page.say(f"**{paper}**")
    page.show("exhibits", exhibits)
