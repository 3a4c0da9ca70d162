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

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
parameters = {}  # such as {"n_clusters": 4}

# %% tags=["remove-cell"]
from pggirl.charts import figures
from pggirl.replication import chapters, findings
from pggirl.replication.page import Page
from pggirl.replication.study.whole import Study

study = Study(data, **parameters)
page = Page("index", study.dataset)

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
ledger = chapters.gather_ledger(page.book_folder)
page.say(findings.introduction(study, page.book_folder))
page.headlines(findings.headlines(ledger))
page.figure(
    "clusters",
    figures.clusters(study.panel, study.clusters.labels, study.clusters.names),
    f"The {study.clusters.n_clusters} clusters of {study.sample.title}. Each row is a person: what "
    "they gave above, and what the others gave below.",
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
