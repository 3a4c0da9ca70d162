"""The design, who was selected, and the level and path of contributions."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pggirl.charts import plots
from pggirl.core.panel_checks import people_who_met
from pggirl.data.reading.options import listed
from pggirl.lab import outcomes
from pggirl.lab.design import Design
from pggirl.lab.findings import Findings
from pggirl.lab.report import Report
from pggirl.methods import describe
from pggirl.methods.treatments import PRIMARY
from pggirl.replication.wording import only_if, with_interval

_MOST_IN_ONE_PANEL = 4
_MOST_CELLS_LISTED = 6


def play(page: Report, found: Findings) -> None:
    """The first table of a paper, and contributions over time."""
    found.answers += [
        ("Design", _design(found)),
        ("Selection", _selection(found)),
        ("Contributions", _level(found)),
    ]
    found.methods.append(f"Each mean, interval and test counts each of the {found.units} once.")
    _means(page, found)
    _paths(page, found)
    with page.folded():
        page.table(
            "first-round-types",
            describe.first_round_table(found.panel),
            "Low starters give at most a tenth of the endowment, and high starters at least nine "
            "tenths.",
            {"type": "First round", "count": "People", "share": "Share"},
        )


def _means(page: Report, found: Findings) -> None:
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


def _paths(page: Report, found: Findings) -> None:
    design, panel = found.design, found.panel
    paths = outcomes.contribution_paths(design)
    tables = {}
    for unit, values in paths.items():
        rows = {
            (label, step + 1): design.mean(means, cell)
            for step, means in enumerate(map(design.means, values.T))
            for cell, label in enumerate(design.labels)
        }
        table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows))
        table = table.rename(columns={"difference": "own"})[["own", "low", "high"]]
        tables[unit] = table.dropna(subset="own").clip(0)
    amounts = tables[found.unit].reset_index(names=["treatment", "round"])
    table = tables[outcomes.SHARE].clip(upper=1)
    if found.unit == outcomes.TOKENS:
        table = table.join(tables[found.unit].add_suffix("_tokens"))
    y = f"Mean contribution, {found.in_unit}"
    names = amounts["treatment"].map(dict(zip(design.labels, design.headings, strict=True)))
    by_round = amounts.assign(name=names, text=with_interval(amounts, "own", "low", "high"))
    by_round = by_round.pivot_table("text", "round", "name", "first", sort=False)
    with page.folded():
        page.table(
            "contributions",
            table.reset_index(names=["treatment", "round"]),
            f"{y}, in each round, with 95% intervals.",
            shown=by_round.reset_index(names="Round", allow_duplicates=True),
        )

    apart = len(design.cells) > _MOST_IN_ONE_PANEL
    highest = np.nanmax(amounts[["own", "high"]])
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
        domain=(0, min(highest, found.amounts(np.ones(panel.n_observations)).max()) or 1),
        for_print=True,
    )
    caption = f"Mean contribution in each round of the game{_by(design)}, with 95% intervals."
    page.figure("contributions", chart, caption)


def _by(design: Design) -> str:
    return only_if(design.factors, f" by {' and '.join(design.factors)}")


def _level(found: Findings) -> str:
    """The mean of each cell, and how it changes over the game."""
    design, means = found.design, found.means.query("unit == @found.unit")
    level, first, last = (
        means[means["measure"] == name] for name in (PRIMARY, outcomes.FIRST, outcomes.LAST)
    )
    if not design.factors:
        text = f"{with_interval(level, 'value', 'low', 'high')[0]} {found.unit} on average"
    elif len(design.cells) <= _MOST_CELLS_LISTED:
        each = zip(level["value"], design.names, strict=True)
        text = f"on average, in {found.in_unit}: "
        text += "; ".join(f"{value:.2f} with {name}" for value, name in each)
    else:
        text = f"{level['value'].min():.2f} to {level['value'].max():.2f} {found.unit} on average"
    if first.empty:
        return f"People give {text}."
    change = last["outcome"].iloc[0].values - first["outcome"].iloc[0].values
    overall = design.overall(change)
    return (
        f"People give {text}. From the first round to the last, that changes by "
        f"{describe.Estimate(overall.difference, overall.low, overall.high):.2f}"
        + only_if(design.factors, " over all arms")
        + "."
    )


def _design(found: Findings) -> str:
    panel, design = found.panel, found.design

    def span(values: pd.Series) -> str:
        return f"{values.min():g}" + only_if(values.nunique() > 1, f" to {values.max():g}")

    facts = {"for {} rounds": pd.Series(panel.horizons).groupby(design.cell).agg(span)}
    if panel.group_size is not None:
        sizes = (
            pd.Series(panel.group_size).groupby(panel.owner).max().groupby(design.cell).agg(span)
        )
        facts["in {}"] = _matching(found) + "groups of " + sizes
    if found.unit == outcomes.TOKENS:
        tokens = pd.Series(panel.endowment).groupby(design.cell[panel.owner]).agg(span)
        facts["with {} tokens a round"] = tokens
    alike = [text.format(each[0]) for text, each in facts.items() if each.nunique() == 1]
    sentences = [f"{len(set(panel.participants)):,} people played {', '.join(alike)}".strip()]
    sentences += [
        "They played " + ", and ".join(f"{text.format(fact)} where {who}" for who, fact in cases)
        for text, each in facts.items()
        if each.nunique() > 1
        for cases in [_explained(design, each).items()]
    ]
    within = pd.Series({name: design.varies_within(name) for name in design.factors}, dtype=bool)
    sentences += [
        f"We compare {' and '.join(names)} {'within' if inside else 'between'} {found.units}"
        for inside, names in within.index.groupby(within).items()
    ]
    sentences += [
        f"The effect of {first} cannot be told from that of {twin}"
        for twin, first in design.twins.items()
    ]
    sentences.append(
        f"Intervals are at 95%, and rest on {design.units.max() + 1:,} independent {found.units}"
    )
    return ". ".join(sentences).replace("for 1 rounds", "for one round") + "."


def _matching(found: Findings) -> pd.Series | str:
    """For each cell, whether people ever meet more partners in a game than a group holds."""
    panel = found.panel
    if panel.group is None:
        return ""
    meetings = panel.to_frame().filter(["phase", "round", "group"]).assign(participant=panel.owner)
    circle = pd.Series(panel.owner).groupby(people_who_met(meetings)).transform("nunique")
    fixed = circle <= pd.Series(panel.group_size).groupby(panel.owner).transform("max")
    share = fixed.groupby(found.design.cell[panel.owner]).mean()
    return share.map({0: "changing ", 1: "fixed "}).fillna("partly fixed and partly changing ")


def _explained(design: Design, facts: pd.Series) -> Mapping[str, str]:
    """One fact per cell, by the levels of the one factor that decides it, or else by cell."""
    for name, levels in design.cells.items():
        if facts.groupby(levels).nunique().max() == 1:
            return {
                f"{name} = {' or '.join(each.unique())}": str(fact)
                for fact, each in levels.groupby(facts, sort=False)
            }
    return dict(zip(design.names, facts, strict=True))


def _selection(found: Findings) -> str:
    options, left_out = found.request.options, found.request.report.left_out
    typed = [
        f"--{name} {text}"
        for name in ("where", "exclude", "rounds")
        for text in _typed(options, name)
    ]
    people = len(set(found.panel.participants))
    text = f"After {' '.join(typed)}, {people:,} people remain." if typed else ""
    reasons = left_out.groupby("reason", sort=False)["participant"].agg(["size", "nunique"])
    lost = [
        f"{rows:,} rows of {count:,} people ({reason})"
        for reason, rows, count in reasons.itertuples()
        if not str(reason).endswith(("--where", "--rounds"))
    ]
    text += only_if(lost, f" Left out: {'; '.join(lost)}.")
    return text.strip() or f"All {people:,} people in the data are used."


def _typed(options: Mapping[str, object], name: str) -> list[str]:
    """An option as it would be typed, also if Python gave it as a dict or a pair."""
    value = options.get(name)
    if isinstance(value, Mapping):
        return [f"{column}={','.join(listed(each))}" for column, each in value.items()]
    return [":".join(listed(value))] if name == "rounds" and value else listed(value)
