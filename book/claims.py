# %% [markdown]
# # The ledger of claims
#
# Every claim that this book can check has one row in the ledger. The row states a rule, and the
# build applies it. Change the data or a parameter, and the verdicts are computed again.
#
# - **Holds.** The rule is met. For intentions, it is met under the exact protocol.
# - **Holds under the paper's protocol only.** We get the paper's result by its procedure, but not
#   by textbook estimation and held-out scoring.
# - **Does not hold.** The rule is not met.
# - **Inconclusive.** These data cannot decide.
# - **Holds in simulation.** A claim about a model is borne out by simulating it.
# - **Not checkable.** The data that it needs are not in this build.
#
# Two measures recur. The *ARI* is 1 for equal partitions and about 0 for unrelated ones. The
# *Jaccard overlap* of two sets is the share of their joint members that are in both.
#
# Only a claim's own data can reproduce it. Other experiments test whether it carries over, and
# simulated data never settle a claim about people. The papers state most claims in words, so the
# rules and their thresholds are ours. We wrote them knowing the data. Each row shows the numbers,
# so that you can apply a rule of your own.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
parameters = {}  # such as {"n_clusters": 4}

# %% tags=["remove-cell"]
from pggirl.replication import chapters
from pggirl.replication.ledger import Verdict
from pggirl.replication.page import Page
from pggirl.replication.study.whole import Study

study = Study(data, **parameters)
page = Page("claims", study.dataset)

# %% tags=["remove-input"]
ledger = chapters.gather_ledger(page.book_folder)
page.write("claims", ledger)
page.table(
    None,
    ledger["verdict"].value_counts().reindex(list(Verdict), fill_value=0).reset_index(),
    f"The {len(ledger)} claims of this build; all rows are in results/claims.csv. Claims differ in "
    "weight, so these counts are no grade.",
    {"verdict": "Verdict", "count": "Claims"},
)
if missing := [name for name in chapters.analysis_names() if name not in set(ledger["chapter"])]:
    page.say(f"**The ledger is incomplete.** These chapters were not run: {', '.join(missing)}.")

# %% [markdown]
# ## Claims by chapter

# %% tags=["remove-input"]
for name, rows in ledger.groupby("chapter", sort=False):
    page.say(f"**[{chapters.title_of(name)}]({name}.ipynb)**")
    page.verdicts(rows)

# %% [markdown]
# ## Where each figure and table is
#
# Files are relative to the folder of the build, and their names start with their chapter's.

# %% tags=["remove-input"]
exhibits = chapters.exhibit_map(page.book_folder)
page.write("exhibits", exhibits)
for paper, rows in exhibits.groupby("paper", sort=False):
    page.table(
        None,
        rows.assign(output=rows["output"].where(rows["built"], "none in this build")),
        paper,
        {"exhibit": "Exhibit", "shows": "Shows", "output": "File", "note": "Limits"},
    )
