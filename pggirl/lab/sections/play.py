"""The design, and the level and trend of contributions."""

import textwrap

import numpy as np
import pandas as pd

from pggirl.charts import plots
from pggirl.lab.findings import Findings
from pggirl.methods import describe
from pggirl.methods.rounds import expected_paths, game_means
from pggirl.replication.page import Page
from pggirl.replication.wording import only_if

_MOST_IN_ONE_PANEL = 4


def play(page: Page, found: Findings) -> None:
    """Mean contributions over time, and how people start."""
    panel, amounts = found.panel, found.amounts(found.panel.own)
    level = describe.clustered_mean(game_means(panel, amounts), panel.units)
    trend = f"People give {level:.2f} {found.unit} on average."
    if panel.horizons.min() > 1:
        paths, lengths = expected_paths(panel, amounts), panel.horizons[:, None]
        time = np.arange(paths.shape[1]) - (lengths - 1) / 2
        slopes = np.nansum(paths * time, axis=1) * 12 / (lengths**3 - lengths)[:, 0]
        slope, last = (
            describe.clustered_mean(slopes, panel.units),
            paths[range(len(panel)), panel.horizons - 1],
        )
        trend += (
            f" They start at {max(0, paths[:, 0].mean()):.2f} and end at {max(0, last.mean()):.2f}; "
            f"the trend is {slope:+.3f} a round."
        )
    found.answers += [("Design", _design(found)), ("Contributions", trend)]

    arms = next(iter(found.factors.values()), pd.Categorical(["All"] * len(panel)))
    means = pd.concat(
        describe.round_means(panel.take(arms == arm)).assign(treatment=arm)
        for arm in arms.categories
    )
    page.save("contributions", means)
    y = "Share of the endowment"
    means = means.rename(columns={"round": "Round", "own": y, "treatment": "Treatment"})
    apart = len(arms.categories) > _MOST_IN_ONE_PANEL
    means["Treatment"] = means["Treatment"].map(found.named_arm)
    means = means.assign(
        panel=means["Treatment"].map(lambda name: textwrap.fill(name, 24)), Series="All"
    )
    chart = plots.lines(
        means,
        "Round",
        y,
        "Series" if apart else "Treatment",
        facet="panel" if apart else None,
        columns=4,
        band=("low", "high"),
        domain=(0, 1),
        points=bool(panel.horizons.max() < 3),
    )
    by = f", by {found.request.title_of(next(iter(found.factors)))}" if found.factors else ""
    page.figure("contributions", chart, f"Mean contribution in each round{by}, with 95% intervals.")
    if panel.phase is not None:
        page.say("Tables and figures count a person once for each phase that they played.")
    page.table(
        "first-round-types",
        describe.first_round_table(panel),
        "Low starters give at most a tenth of the endowment, and high starters at least nine tenths.",
        {"type": "First round", "count": "People", "share": "Share"},
    )


def _design(found: Findings) -> str:
    panel = found.panel

    def span(values: np.ndarray) -> str:
        return f"{values.min():g}" + only_if(np.ptp(values), f" to {values.max():g}")

    text = f"{len(set(panel.participants)):,} people played {span(panel.horizons)} round"
    text += only_if(panel.horizons.max() > 1, "s")
    if panel.phase is not None:
        text += f" in each of up to {len(set(panel.phase))} phases"
    if panel.group_size is not None:
        mates = pd.Series(panel.participants).groupby(panel.units).nunique().max()
        kind = (
            ""
            if panel.group is None
            else "changing "
            if mates > panel.group_size.max()
            else "fixed "
        )
        text += f", in {kind}groups of {span(panel.group_size)}"
    if found.in_tokens:
        text += f", with {span(panel.column('endowment'))} tokens a round"
    text += (
        f". Intervals are at 95%, and rest on {panel.units.max() + 1:,} independent {found.units}."
    )
    if missed := int((panel.horizons - panel.lengths).sum()):
        text += f" {missed:,} choices are missing, and means allow for their rounds."
    return text
