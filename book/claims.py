# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The ledger of claims
#
# Each row is something that Hausladen et al. or Horita et al. said, or that their tables and figures
# show. Its chapter states a rule, and the build applies it.
# Change the data or a parameter, and the verdicts are computed again.
#
# - **Holds.** The rule is met. Where it compares both protocols, it is met under the exact one.
# - **Holds under the paper's protocol only.** We get the paper's result by our reconstruction of its
#   procedure, but not by textbook estimation and held-out scoring.
# - **Does not hold.** The rule is not met, on the claim's own data.
# - **Inconclusive.** These data cannot decide.
# - **Holds in simulation.** A claim about a model is borne out by simulating it.
# - **Not checkable.** We lack the data or the program, or the claim has no test that could fail.
#
# The *ARI*, which recurs, is 1 for equal partitions and about 0 for unrelated ones.
#
# Only a claim's own data can reproduce it. Other experiments test whether it carries over, and
# simulated data never settle a claim about people. The papers state most claims in words, so the
# rules and their thresholds are ours. We wrote them knowing the data. Each row shows the numbers,
# so that you can apply a rule of your own.

# %% tags=["hide-input"]
from pggirl.replication import contents
from pggirl.replication.ledger import CARDS, Verdict

page = contents.Summary()
ledger = page.verdicts()
counts = ledger["verdict"].value_counts().reindex(list(Verdict), fill_value=0).reset_index()
page.table(
    "claims",
    ledger,
    f"The {len(ledger)} claims of this build. They differ in weight, so these counts are no grade.",
    {"verdict": "Verdict", "count": "Claims"},
    shown=counts,
)
if missing := page.not_run():
    page.say(f"**The ledger is incomplete.** These chapters were not run: {', '.join(missing)}.")

# %% [markdown]
# ## Claims by chapter
#
# Each claim links to its place in the chapter, below the code that judges it.

# %% tags=["hide-input"]
for name, rows in ledger.groupby("chapter", sort=False):
    page.say(f"**[{contents.title_of(name)}]({name}.ipynb)**")
    page.add("".join(CARDS.claim(row) for row in rows.to_dict("records")))

# %% [markdown]
# ## Where each figure and table is

# %% tags=["hide-input"]
exhibits = page.exhibits()
page.save("exhibits", exhibits.drop(columns="anchor").assign(dataset=ledger["dataset"].max()))
for paper, rows in exhibits.groupby("paper", sort=False):
    page.say(f"**{paper}**")
    page.add(CARDS.exhibits(rows.to_dict("records")))
