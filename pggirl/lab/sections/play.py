"""The level and the path of contributions."""

import textwrap

import numpy as np
import pandas as pd

from pggirl.charts import plots, theme
from pggirl.core import Floats
from pggirl.lab import outcomes
from pggirl.lab.design import Design
from pggirl.lab.findings import Findings
from pggirl.lab.overview import overview
from pggirl.report.page import Page
from pggirl.report.wording import only_if, with_interval

ESTIMATED = " Whoever missed a round counts with an estimate."
_MOST_IN_ONE_PANEL = 4


def play(page: Page, found: Findings) -> None:
    """The first table of a paper, and contributions over time."""
    found.answers += overview(found)
    found.methods.append(
        f"Means and effects, and their tests, count each of the {found.units} once."
    )
    if any(each.filled for each in found.outcomes):
        found.methods.append(
            "For means, a missed round or a blank was estimated as the person's effect plus the "
            "round's, within the arm. Contributions were kept between nothing and the endowment."
        )
    _means(page, found)
    _paths(page, found)
    with page.folded():
        page.table(
            "first-round-types",
            outcomes.starters(found.panel),
            "Low starters give at most a tenth of the endowment, and high starters at least nine "
            f"tenths.{found.counting}",
            {"type": "First round", "count": "People", "share": "Share"},
        )


def _means(page: Page, found: Findings) -> None:
    design, means = found.design, found.to_show(found.means)
    first = means.drop_duplicates("cell")
    rows = [
        ["People", *map("{:,}".format, first["people"])],
        *[["Matching groups", *map("{:,}".format, first["groups"])]]
        * (found.units != "participants"),
    ]
    for _, each in means.groupby(["measure", "unit"], sort=False):
        outcome = each["outcome"].iloc[0]
        texts = [
            only_if(np.isfinite(mean), outcome.text(mean))
            + only_if(np.isfinite(spread), f" ({outcome.text(spread)})")
            for mean, spread in zip(each["value"], each["sd"], strict=True)
        ]
        rows.append([outcome.title, *(text or "–" for text in texts)])
    page.table(
        "means",
        found.means.drop(columns=["outcome", "cell"]),
        f"Means{_by(design)}, with the standard deviation between {found.units} in brackets.",
        shown=pd.DataFrame(rows, columns=["", *design.headings]),
    )


def _paths(page: Page, found: Findings) -> None:
    tables = {
        unit: _by_round(found.design, paths).clip(0, found.most if unit == found.unit else 1)
        for unit, paths in outcomes.contribution_paths(found.design).items()
    }
    amounts = _named(found.design, tables[found.unit].dropna(how="all"))
    table = tables[outcomes.SHARE]
    if found.unit == outcomes.TOKENS:
        table = table.join(tables[found.unit].add_suffix("_tokens"))
    by_round = amounts.assign(text=with_interval(amounts, "own", "low", "high"))
    by_round = by_round.pivot_table("text", "round", "name", "first", sort=False).sort_index()
    with page.folded():
        page.table(
            "contributions",
            table.dropna(how="all").reset_index(),
            f"Mean contribution, {found.in_unit}, in each round, with 95% intervals.",
            shown=by_round.reset_index(names="Round", allow_duplicates=True),
        )
    caption = f"Mean contribution in each round of the game{_by(found.design)}, with 95% intervals."
    caption += only_if(found.outcomes[0].filled, ESTIMATED)
    page.figure("contributions", _chart(found.design, tables[found.unit], found.in_unit), caption)
    if found.has_two_units:
        chart = _chart(found.design, tables[outcomes.SHARE], "shares of the endowment")
        page.figure("contribution-shares", chart, "The same in shares, since endowments differ.")


def _by_round(design: Design, paths: Floats) -> pd.DataFrame:
    """Each cell's mean with its interval, and NaN in a round that nobody in the cell played."""
    panel, cell_of_row = design.panel, design.cell[design.panel.owner]
    # Rounds keep their numbers, unless the games of one cell begin in different ones.
    starts = pd.Series(panel.rounds - panel.steps).groupby(cell_of_row)
    first = starts.min() if starts.nunique().max() == 1 else [1] * len(design.cells)
    played = pd.DataFrame(panel.grid(panel.own)).groupby(design.cell).count().to_numpy() > 0
    by_step = map(design.means, np.where(played[design.cell], paths, np.nan).T)
    rows = {
        (label, first[cell] + step): design.mean(means, cell)
        for step, means in enumerate(by_step)
        for cell, label in enumerate(design.labels)
        if played[cell, step:].any()
    }
    index = pd.MultiIndex.from_tuples(rows, names=["treatment", "round"])
    table = pd.DataFrame(rows.values(), index)
    return table.rename(columns={"difference": "own"})[["own", "low", "high"]]


def _named(design: Design, means: pd.DataFrame) -> pd.DataFrame:
    headings = dict(zip(design.labels, design.headings, strict=True))
    return means.reset_index().assign(name=lambda table: table["treatment"].map(headings))


def _chart(design: Design, means: pd.DataFrame, unit: str) -> theme.Chart:
    y, apart = f"Mean contribution, {unit}", len(design.cells) > _MOST_IN_ONE_PANEL
    names = (means := _named(design, means))["name"]
    chart = plots.lines(
        means.rename(columns={"round": "Round", "own": y}).assign(
            Treatment="All" if apart else names, panel=[textwrap.fill(name, 24) for name in names]
        ),
        "Round",
        y,
        "Treatment",
        facet="panel" if apart else None,
        columns=3,
        band=("low", "high"),
        domain=(0, np.nanmax(means[["own", "high"]]) or 1),
        for_print=True,
    )
    runs_on = means.groupby("treatment")["round"].min().nunique() > 1
    return chart.resolve_scale(x="independent") if apart and runs_on else chart


def _by(design: Design) -> str:
    return only_if(design.factors, f" by {' and '.join(design.factors)}")
