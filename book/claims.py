# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The ledger of claims
#
# Each row is something that Hausladen et al. or Horita et al. said, judged by a rule that its chapter
# states. The papers make most claims in words, so the rules are ours. Each row shows its numbers, with
# 95% intervals in brackets, so that you can apply a rule of your own.
#
# - **Holds** and **does not hold** rest on the claim's own data, or the part of them that we have.
# - **Carries over** and **does not carry over** rest on other experiments. They can neither reproduce
#   a result nor refute it.
# - **Holds under the paper's protocol only.** Our reconstruction of its procedure gives its result.
#   The *exact protocol*, which is textbook estimation scored by prediction, does not.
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
# Each links to its rule. *DTW* is dynamic time warping, which compares paths up to shifts in time. The
# *ARI* is 1 for two equal partitions, and about 0 for unrelated ones.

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

# %% tags=["hide-input"]
for paper, exhibits in page.exhibits().groupby("paper", sort=False):
    page.say(f"**{paper}**")
    page.show("exhibits", exhibits)
