"""Strategy tables, beliefs and punishment, where the experiment has them."""

import numpy as np
import pandas as pd

from pggirl.core.arrays import Floats
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel
from pggirl.lab.findings import Findings
from pggirl.lab.sections.treatments import regression_table
from pggirl.lab.sections.types import cross_table
from pggirl.methods import effects
from pggirl.methods.describe import Estimate, clustered_mean
from pggirl.methods.types.classic import strategy_types
from pggirl.replication.page import Page
from pggirl.replication.wording import only_if


def strategies(page: Page, found: Findings) -> None:
    """The strategy method's types, beside ours."""
    panel, tables = found.panel, _tables(found.panel)
    if not (whole := np.isfinite(tables).all(axis=1)).any():
        raise DataError("Nobody has a whole strategy table.")
    kinds = pd.Series(strategy_types(tables[whole]), np.flatnonzero(whole)).reindex(
        range(len(panel))
    )
    found.people["strategy_type"] = kinds
    shares = {
        kind: clustered_mean(1.0 * (kinds[whole] == kind).to_numpy(), panel.units[whole])
        for kind in kinds.value_counts().index
    }
    listed = ", ".join(
        f"{kind} {Estimate(*np.clip(share, 0, 1)):.0%}" for kind, share in shares.items()
    )
    found.answers.append(("Strategy method", f"By their tables, people are: {listed}."))
    page.say(
        "A free rider's table is all zeros. A conditional cooperator's never falls and is not flat, "
        "or rises by Spearman's test at 1%."
        + only_if(not whole.all(), f" {(~whole).sum():,} people have no whole table.")
    )
    cross_table(page, found, "strategy-types", kinds, "the strategy method's types")


def beliefs(page: Page, found: Findings) -> None:
    """How beliefs form, and how contributions follow them."""
    panel, fits = found.panel, {}
    belief, units = panel.column("belief").astype(float), panel.units[panel.owner]
    if panel.streak.max() > 0:
        past = {"Others' mean, round before": found.others_amounts, "Belief, round before": belief}
        fits["Belief"] = effects.regression(belief, pd.DataFrame(past).apply(panel.lag), units)
    terms = pd.DataFrame({"Belief": belief})
    if "strategy" in found.request.options:
        tables = _tables(panel)[panel.owner]
        place = np.nan_to_num(belief / found.amounts(np.ones(len(belief)))).clip(0, 1) * (
            tables.shape[1] - 1
        )
        rows, below = np.arange(len(place)), np.floor(place + 1e-9).astype(int)
        ends = tables[rows, below], tables[rows, np.minimum(below + 1, tables.shape[1] - 1)]
        terms["Strategy table at that belief"] = ends[0] + (place - below) * (ends[1] - ends[0])
    fits["Contribution"] = effects.regression(found.amounts(panel.own), terms, units)
    caption = f"Beliefs about the others' mean, and contributions, in {found.unit}."
    regression_table(page, "beliefs", fits, caption, found)
    answer = f"Contributions go with beliefs at a slope of {_first(fits['Contribution']):.2f}."
    if "Belief" in fits:
        answer += f" Beliefs go with what the others last gave at a slope of {_first(fits['Belief']):.2f}."
    found.answers.append(("Beliefs", answer))


def punishment(page: Page, found: Findings) -> None:
    """The change in contribution after being punished."""
    panel, points = found.panel, found.panel.column("punishment").astype(float)
    if not panel.streak.any():
        raise DataError("The response to punishment needs two rounds in a row.")
    if not (np.abs(points) > 0).any():
        raise DataError("Nobody is punished in these games.")
    if np.nanmax(points) <= 0:
        page.say("The points are all negative, and count by their size.")
        points = -points
    given = found.amounts(panel.own)
    below = panel.lag(given - found.others_amounts) < -1e-9
    terms, change = pd.DataFrame({"Points received": panel.lag(points)}), given - panel.lag(given)
    fits = {
        name: effects.regression(np.where(rows, change, np.nan), terms, panel.units[panel.owner])
        for name, rows in [("Gave less than the others", below), ("Gave at least as much", ~below)]
    }
    caption = (
        f"Change in contribution, in {found.unit}, by the points received in the round before."
    )
    regression_table(page, "punishment", fits, caption, found)
    page.say(
        "Punishment is not random: those furthest below the others get most, and would have moved "
        "up most anyway. So these slopes describe, and are no causal effect."
    )
    low, rest = map(_first, fits.values())
    found.answers.append(
        (
            "Punishment",
            f"A point received goes with a change of {low:+.2f} {found.unit} in the next round among "
            f"those who gave less than the others, and {rest:+.2f} among the rest.",
        )
    )


def _first(fit: pd.DataFrame) -> Estimate:
    return Estimate(*fit.loc[0, ["estimate", "low", "high"]])


def _tables(panel: Panel) -> Floats:
    """Each series' strategy table, from whichever rounds hold it."""
    frame = panel.kept.filter(regex=r"^strategy\d+$").astype(float).groupby(panel.owner)
    if (frame.nunique() > 1).any(axis=None):
        raise DataError(
            "Strategy tables change from round to round, and a type needs one per person."
        )
    return frame.first().to_numpy()
