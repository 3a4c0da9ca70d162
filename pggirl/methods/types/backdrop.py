"""What the others give for reasons that the person shares with them, such as the treatment.

Where everybody in an arm gives more, or less late in the game, the others' last mean predicts a
person who never looks at it. With the backdrop as a regressor of its own, the response is read
from how the others depart from it, as it would be with fixed effects (Mundlak 1978).
"""

import numpy as np
import pandas as pd
from scipy import stats

from pggirl.core.arrays import Floats
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel

_GRID = 0.05  # a person's own part is rounded, so that people still share situations


def usual_others(panel: Panel, by: str) -> pd.DataFrame:
    """By `arm` and `step`, the mean `seen`, and its `backdrop`: what one line in time leaves."""
    rows = _decisions(panel, by)
    usual = rows.groupby(["arm", "step"])["seen"].transform("mean")
    line = np.column_stack([np.ones(len(rows)), rows["passed"]])
    rows = rows.assign(backdrop=usual - line @ np.linalg.lstsq(line, usual)[0])
    return rows.groupby(["arm", "step"], as_index=False)[["seen", "backdrop"]].mean()


def start_alike(panel: Panel, by: str) -> bool:
    """Whether mates are alike within arms before they have seen each other, at the 5% level.

    Then something besides the arm sets groups apart, such as a treatment that was not named.
    """
    first = pd.DataFrame({"own": panel.first("own"), "others": panel.first("others")})
    own, others = (first - first.groupby(_text(panel.first(by))).transform("mean")).to_numpy().T
    # A correlation counts each pair of mates twice, which doubles its variance.
    error = np.sqrt(2 * (own @ own) * (others @ others) / len(panel))
    return bool(own @ others > stats.norm.ppf(0.95) * error + 1e-9)


def backdrop(panel: Panel, by: str, usual: pd.DataFrame, personal: bool) -> Floats:
    """Each decision's backdrop. `personal` adds how far the person's others lie from the usual."""
    rows = _decisions(panel, by).merge(usual, "left", ["arm", "step"], suffixes=("", "_usually"))
    if len(new := rows[rows["backdrop"].isna()]):
        raise DataError(
            f"The fit saw no round {new['step'].iloc[0] + 1} with {by} = {new['arm'].iloc[0]}. "
            "Fit these data, or fit without `by`."
        )
    apart = (rows["seen"] - rows["seen_usually"]).groupby(rows["series"]).transform("mean")
    return (rows["backdrop"] + personal * _GRID * np.rint(apart / _GRID)).to_numpy()


def _decisions(panel: Panel, by: str) -> pd.DataFrame:
    now = np.flatnonzero(panel.streak > 0)
    series, step = panel.owner[now], panel.steps[now]
    columns = {"series": series, "arm": _text(panel.first(by))[series], "step": step}
    passed = step / (panel.horizons[series] - 1)
    return pd.DataFrame(columns | {"passed": passed, "seen": panel.others[now - 1]})


def _text(arms: np.ndarray) -> np.ndarray:
    """Arms as a saved model holds them. A missing arm is an arm of its own."""
    return arms.astype(str).astype(object)
