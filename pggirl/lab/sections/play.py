"""The level and the path of contributions."""

import textwrap

import numpy as np
import pandas as pd

from pggirl.charts import plots
from pggirl.lab import outcomes
from pggirl.lab.design import Design
from pggirl.lab.findings import Findings
from pggirl.lab.overview import overview
from pggirl.report.page import Page
from pggirl.report.wording import only_if, with_interval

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
    design, panel = found.design, found.panel
    paths = outcomes.contribution_paths(design)
    # Rounds keep their numbers, unless the games of one cell begin in different ones.
    starts = pd.Series(panel.rounds - panel.steps).groupby(design.cell[panel.owner])
    tables, first = {}, starts.min() if starts.nunique().max() == 1 else [1] * len(design.cells)
    for unit, values in paths.items():
        rows = {
            (label, first[cell] + step): design.mean(means, cell)
            for step, means in enumerate(map(design.means, values.T))
            for cell, label in enumerate(design.labels)
        }
        table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows))
        table = table.rename(columns={"difference": "own"})[["own", "low", "high"]]
        tables[unit] = table.dropna(subset="own").clip(0, found.most if unit == found.unit else 1)
    amounts = tables[found.unit].reset_index(names=["treatment", "round"])
    table = tables[outcomes.SHARE]
    if found.unit == outcomes.TOKENS:
        table = table.join(tables[found.unit].add_suffix("_tokens"))
    y = f"Mean contribution, {found.in_unit}"
    names = amounts["treatment"].map(dict(zip(design.labels, design.headings, strict=True)))
    by_round = amounts.assign(name=names, text=with_interval(amounts, "own", "low", "high"))
    by_round = by_round.pivot_table("text", "round", "name", "first", sort=False).sort_index()
    with page.folded():
        page.table(
            "contributions",
            table.reset_index(names=["treatment", "round"]),
            f"{y}, in each round, with 95% intervals.",
            shown=by_round.reset_index(names="Round", allow_duplicates=True),
        )

    apart = len(design.cells) > _MOST_IN_ONE_PANEL
    chart = plots.lines(
        amounts.rename(columns={"round": "Round", "own": y}).assign(
            Treatment="All" if apart else names, panel=[textwrap.fill(name, 24) for name in names]
        ),
        "Round",
        y,
        "Treatment",
        facet="panel" if apart else None,
        columns=3,
        band=("low", "high"),
        domain=(0, np.nanmax(amounts[["own", "high"]]) or 1),
        for_print=True,
    )
    caption = f"Mean contribution in each round of the game{_by(design)}, with 95% intervals."
    page.figure("contributions", chart, caption)


def _by(design: Design) -> str:
    return only_if(design.factors, f" by {' and '.join(design.factors)}")
