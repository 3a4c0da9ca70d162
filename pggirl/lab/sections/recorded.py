"""Strategy tables, beliefs and punishment, where the experiment has them."""

from contextlib import suppress

import numpy as np
import pandas as pd

from pggirl.core import DataError
from pggirl.core.describe import Estimate
from pggirl.lab import outcomes
from pggirl.lab.findings import Findings
from pggirl.lab.regression import regression
from pggirl.lab.sections.treatments import regression_table
from pggirl.lab.sections.types import cross_table
from pggirl.report.page import Page
from pggirl.report.wording import only_if


def strategies(page: Page, found: Findings) -> None:
    """The strategy method's types, beside ours."""
    kinds = found.stated.kinds
    if kinds.isna().all():
        raise DataError("Nobody has a whole strategy table.")
    found.people["strategy_type"], untyped = kinds, set(found.panel.participants[kinds.isna()])
    shares = (f"{kind} {share:.0%}" for kind, share in kinds.value_counts(normalize=True).items())
    found.answers.append(("Strategy method", f"By their tables: {', '.join(shares)}."))
    page.say(
        "A free rider's table is all zeros. A conditional cooperator's never falls and is not flat, "
        "or rises by Spearman's test at 1%."
        + only_if(untyped, f" {len(untyped):,} people have no type.")
        + only_if(found.design.factors, " Shares by arm are in the tables of means and effects.")
    )
    cross_table(page, found, "strategy-types", kinds, "the strategy method's types")
    found.methods.append("Strategy tables were classified as in the data of Gächter et al. (2017).")


def beliefs(page: Page, found: Findings) -> None:
    """How beliefs form, and how contributions follow them."""
    panel, cell, fits = found.panel, found.design.cell, {}
    belief = panel.column("belief").astype(float)
    past = {"Others' mean, round before": found.others_amounts, "Belief, round before": belief}
    if (np.abs(belief - panel.lag(belief)) > 0).any():  # not if asked once, and copied to each row
        fits["Belief"] = regression(belief, pd.DataFrame(past).apply(panel.lag), panel, cell)
    terms = pd.DataFrame({"Belief": belief})
    if found.stated.kinds.notna().any():
        terms["Strategy table at that belief"] = found.stated.at(outcomes.believed(panel))
    fits["Contribution"] = regression(found.amounts(panel.own), terms, panel, cell)
    _show(page, found, "beliefs", fits, "Beliefs about the others' mean, and contributions")
    identified = fits["Contribution"]["estimate"].count() > 2  # not if all tables just match
    held = only_if(identified, ", beyond what the strategy tables predict")
    answer = (
        f"Contributions go with beliefs at a slope of {_first(fits['Contribution']):.2f}{held}."
    )
    if "Belief" in fits:
        slope = _first(fits["Belief"])
        answer += (
            f" Given the one before, a belief goes with what the others last gave at {slope:.2f}."
        )
    answer += " Such slopes also reflect lasting differences between people."
    with suppress(DataError):  # too few were asked in two rounds in a row
        answer += _from_round_to_round(page, found, terms, held)
    found.answers.append(("Beliefs", answer + _left_out(found)))


def _from_round_to_round(page: Page, found: Findings, terms: pd.DataFrame, held: str) -> str:
    """The slope between changes, out of which each person's own level drops."""
    panel, given = found.panel, found.amounts(found.panel.own)
    changes = (terms - terms.apply(panel.lag)).rename(columns=lambda x: f"Change in {x.lower()}")
    fit = regression(given - panel.lag(given), changes, panel, found.design.cell)
    caption = "The same least squares on changes from round to round, so within persons."
    regression_table(page, "belief-changes", {"Change in contribution": fit}, caption, found)
    slope = _first(fit)
    sentence = f" Within persons, contributions go with beliefs at {slope:.2f}{held}."
    return only_if(np.isfinite(slope.value), sentence)


def punishment(page: Page, found: Findings) -> None:
    """The change in contribution after being punished."""
    panel, points = found.panel, outcomes.punishment_points(found.panel)
    if not panel.streak.any():
        raise DataError("The response to punishment needs two rounds in a row.")
    if not (points > 0).any():
        raise DataError("Nobody is punished in these games.")
    if (panel.column("punishment").astype(float) * points < 0).any():
        page.say("The points are all negative, and count by their size.")
    given = found.amounts(panel.own)
    below = panel.lag(given - found.others_amounts) < -1e-9
    terms, change = pd.DataFrame({"Points received": panel.lag(points)}), given - panel.lag(given)
    cell = found.design.cell
    possible = np.isin(cell, cell[panel.owner[points > 0]])[panel.owner]
    fits = {
        name: regression(np.where(rows & possible, change, np.nan), terms, panel, cell)
        for name, rows in [("Gave less than the others", below), ("Gave at least as much", ~below)]
    }
    caption = "Change in contribution, by the points received in the round before"
    _show(page, found, "punishment", fits, caption)
    page.say(
        "Punishment tends to go to those furthest below the others, who would have moved up most "
        "anyway. So unless it was given at random, these slopes describe, and are no causal effect."
    )
    low, rest = map(_first, fits.values())
    found.answers.append(
        (
            "Punishment",
            f"A point received goes with a change of {low:+.2f} {found.unit} in the next round among "
            f"those who gave less than the others, and {rest:+.2f} among the rest. That need not be "
            f"its effect.{_left_out(found)}",
        )
    )


def _show(page: Page, found: Findings, name: str, fits: dict, caption: str) -> None:
    how = (
        f"least squares within each round of each arm with {name}, in which {found.units} weigh "
        "equally, with standard errors clustered on them"
    )
    regression_table(page, name, fits, f"{caption}, in {found.in_unit}: {how} in brackets.", found)
    freedom = "and degrees of freedom from their effective number"
    found.methods.append(f"Slopes for {name} come from {how}, {freedom}.{_left_out(found)}")


def _left_out(found: Findings) -> str:
    groups = pd.Series(found.design.units).groupby(found.design.cell).nunique()
    lone = "; ".join(np.array(found.design.names)[groups < 2])
    return only_if(lone, f" An arm of one matching group has no part in this: {lone}.")


def _first(fit: pd.DataFrame) -> Estimate:
    return Estimate(*fit.loc[0, ["estimate", "low", "high"]])
