"""What Hausladen et al. published about their analysis, and our results laid beside it."""

from typing import Any

import numpy as np
import pandas as pd

from pggirl.clustering.profiles import cluster_profiles
from pggirl.core import Ints
from pggirl.data.resources import printed_table as printed_table
from pggirl.hiql.stages import ClusterFits
from pggirl.replication.datasets import Sample

# The paper's six clusters in its order, each with our reading of its description as a test.
DESCRIPTIONS = {
    "free riders": "mean_own < 0.25 and first_own < 0.25 and last_own < 0.25",
    "volatile explorers": "back_and_forth > 0.15 and back_and_forth == back_and_forth.max()",
    "threshold switchers": "first_own > 0.75 and last_own < 0.25",
    "complex fluctuators": "first_own > 0.75 and decline > 0.25",
    "unconditional cooperators": "mean_own > 0.75 and last_own > 0.75 "
    "and mean_own - mean_others > 0.25",
    "consistent cooperators": "mean_own > 0.75 and last_own > 0.75 "
    "and mean_others == mean_others.max()",
}
# The paper leaves these open, or is compared under both of their values.
_FREE = {"random_state", "n_jobs", "n_init", "screen_iter", "protocol", "discount"}


def departures(model: Any) -> dict[str, Any]:
    """The settings in which a clustering or an HIQL differs from its defaults, the paper's."""
    usual = type(model)().get_params()
    settings = {name: value for name, value in model.get_params().items() if name not in _FREE}
    return {name: each for name, each in settings.items() if not np.array_equal(each, usual[name])}


def profiles_of(sample: Sample, labels: Ints) -> pd.DataFrame:
    """`cluster_profiles`, under the paper's names if these are its people and its patterns."""
    table, on_true_scale = (cluster_profiles(p, labels) for p in (sample.panel, sample.true_scale))
    named = sample.has_the_named_six(len(table)) and all(
        on_true_scale.eval(test)[number] for number, test in enumerate(DESCRIPTIONS.values())
    )
    return table.assign(name=list(DESCRIPTIONS)) if named else table


def stays_and_scores(sample: Sample, paper: ClusterFits, exact: ClusterFits) -> pd.DataFrame:
    """Tables 2, S.2 and S.3 under both protocols, and as printed if these are its clusters."""
    by_paper, by_exact = paper.to_frame(), exact.to_frame()
    table = profiles_of(sample, paper.labels)[["cluster", "name", "size"]].assign(
        identified=by_exact["identified"],
        paper_stay=by_paper["stay_1"],
        exact_stay=by_exact["stay"],
        paper_score=by_paper["best_score"],
        exact_score=by_exact["score"],
    )
    if not sample.has_the_papers_clusters(len(table)):
        return table
    printed = printed_table("hausladen_tables_s2_s3").set_index("rounds")
    stay, score = printed.loc[sample.panel.horizons[0], ["stay", "best_score"]].to_numpy().T
    table.insert(table.columns.get_loc("paper_stay"), "printed_stay", stay)
    table.insert(table.columns.get_loc("paper_score"), "printed_score", score)
    return table
