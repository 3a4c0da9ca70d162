"""The front page's summary, put together from the ledger."""

import pandas as pd

from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Verdict
from pggirl.replication.markup import plain
from pggirl.replication.study.whole import Study

# What the paper says, in a line, and the start of the ids of the rows that decide it.
HEADLINES = (
    ("Contributions decline over the game", ("data-decline",)),
    ("Six clusters have the profiles that the paper describes", ("cluster-profile-",)),
    ("Each of them has at least 30 members", ("cluster-size-30",)),
    ("They are clearer than the types of earlier methods", ("field-clearest",)),
    ("Added intentions improve the score as much as Table 1 prints", ("k-printed-gains",)),
    ("That improvement shows a second intention", ("k-gain-is-evidence",)),
    ("On held-out people, the second intention gains most", ("k-largest-gain",)),
    ("Two is the best number of intentions", ("k-two-is-best",)),
    ("Volatile players switch intention every other round", ("intentions-frequent-switching",)),
    ("People switch types, and do not merely repeat themselves", ("intentions-type-switching",)),
    ("Play is less smooth in longer games", ("horizon-rough-actions",)),
    (
        "Learning predicts play about as well as conditional cooperation",
        ("learning-pgg-as-accurate",),
    ),
)

_DATA = {
    Origin.SIMULATED: (
        "**This build uses simulated players**, so it shows the methods at work but settles no "
        "claim about people. For the real replication, run `pggirl build --download`."
    ),
    Origin.OTHER: (
        "**This build studies other experiments than the paper's.** Its verdicts say whether the "
        "claims carry over to them, not whether the paper's own numbers come out."
    ),
    Origin.OWN: "This build studies {title}: {people:,} of the paper's 2,938 participants.",
}


def paragraphs(study: Study, ledger: pd.DataFrame) -> list[str]:
    """Which data were used, then a table of the headline claims, in Markdown."""
    data = _DATA[study.sample.origin].format(title=study.sample.title, people=len(study.panel))
    lines = [line for headline in HEADLINES if (line := _line(*headline, ledger))]
    if not lines:
        return [data, "No chapter with a headline claim was run."]
    table = "\n".join(["| The claim | Verdict | Evidence |", "|---|---|---|", *lines])
    protocol = (
        "*The paper's protocol* is our reconstruction of how it fitted and scored intentions. That "
        "score lets the model see each action before predicting it, so we also run the *exact* "
        "textbook procedure. [This chapter](k-selection.ipynb) explains the difference."
    )
    return [data, table, protocol]


def _line(text: str, prefixes: tuple[str, ...], ledger: pd.DataFrame) -> str | None:
    rows = ledger[[name.startswith(prefixes) for name in ledger["id"]]]
    if rows.empty:
        return None
    counts = rows["verdict"].value_counts()
    verdict = (
        counts.index[0] if len(counts) == 1 else "; ".join(f"{v} ({n})" for v, n in counts.items())
    )
    if len(rows) == 1:
        evidence = rows["ours"].iloc[0].split(". ")[0]
    else:
        checked = (rows["verdict"] != Verdict.NOT_CHECKABLE).sum()
        evidence = f"{counts.get(Verdict.HOLDS, 0)} of {checked} pass their test" if checked else ""
    return f"| [{text}]({rows['chapter'].iloc[0]}.ipynb) | **{verdict}** | {plain(evidence)} |"
