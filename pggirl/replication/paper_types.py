"""`python -m pggirl.replication.paper_types` makes `data/paper_types.json` again."""

import json
from typing import Any

import numpy as np

from pggirl.beyond.paper_types import REFERENCE, scaled_distances
from pggirl.clustering.estimator import DTWClustering
from pggirl.data.registry import load_published
from pggirl.replication.published import DESCRIPTIONS

FORMAT_VERSION = 1
POOR_QUANTILE = 0.95


def make_reference() -> dict[str, Any]:
    """The file's content, computed from the published panel."""
    panel = load_published()
    centres = np.array(DTWClustering(len(DESCRIPTIONS), random_state=42).fit(panel).barycentres_)
    nearest = scaled_distances(panel, centres, 1.0).min(axis=1)
    return {
        "format": FORMAT_VERSION,
        "names": list(DESCRIPTIONS),
        "poor_beyond": round(float(np.quantile(nearest, POOR_QUANTILE)), 8),
        "barycentres": centres.round(8).tolist(),
    }


if __name__ == "__main__":
    REFERENCE.write_text(json.dumps(make_reference()) + "\n", "utf-8")
