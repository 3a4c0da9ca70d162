"""The front page's summary, put together from the ledger."""

from pathlib import Path

import numpy as np
import pandas as pd

from pggirl.replication.datasets import Origin
from pggirl.replication.study.whole import Study

# What the paper says, in a line, and the start of the ids of the rows that decide it.
HEADLINES = (
    ("Six clusters have the profiles that the paper describes", ("cluster-profile-",)),
    ("They are clearer than the types of earlier methods", ("field-clearest",)),
    ("Added intentions raise the score as much as the paper prints", ("k-printed-gains",)),
    ("That printed rise is itself evidence of a second intention", ("k-gain-is-evidence",)),
    ("Play has more structure than one intention or habit gives it", ("robust-second-intention",)),
    ("Two intentions predict best", ("k-two-is-best",)),
    ("People switch types, and do not merely repeat themselves", ("intentions-type-switching",)),
    ("Play is less smooth in longer games", ("horizon-rough-actions",)),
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


def introduction(study: Study, book: Path) -> str:
    """Which data were used, and the few numbers that matter most, in Markdown."""
    lines = [_DATA[study.sample.origin].format(title=study.sample.title, people=len(study.panel))]
    if (scores := book / "results" / "k-selection-scores.csv").exists():
        gain = pd.read_csv(scores).query("n_intentions == 2").set_index("design")["gain"]
        lines.append(
            "*The paper's protocol* is our reconstruction, from code that the paper builds on, of "
            "how it fitted and scored intentions. In it, the score of an action already depends "
            "on that action. A second intention raises that score, a log-likelihood per decision, "
            f"by {gain['paper']:.2f}; in simulated play with only one intention, by "
            f"{gain['paper, one intention']:.2f}. By the *exact*, textbook protocol the gain is "
            f"{gain['held out']:.2f}."
        )
    if (book / "results" / "robustness-specifications.csv").exists():
        lines.append(
            "To see how firm a verdict is, we repeat the analysis under other choices: other "
            "numbers of clusters and bins, other settings and seeds, and both protocols."
        )
    return "\n\n".join(lines)


def headlines(ledger: pd.DataFrame) -> pd.DataFrame:
    """One row per headline that was checked: its chapter, its verdicts, and how firm it is."""
    found = []
    for text, starts in HEADLINES:
        rows = ledger[np.array([name.startswith(starts) for name in ledger["id"]], dtype=bool)]
        if len(rows):
            first = rows.iloc[0]
            found.append(
                (
                    text,
                    first["chapter"],
                    list(rows["verdict"].unique()),
                    first["robustness"],
                    first["data"],
                )
            )
    return pd.DataFrame(found, columns=["claim", "chapter", "verdicts", "robustness", "data"])
