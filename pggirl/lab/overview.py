"""The design, who was selected, and how much they gave, in a few sentences."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from pggirl.beyond.treatments import PRIMARY
from pggirl.core import Floats, Ints, describe
from pggirl.core.games import meetings
from pggirl.core.panel_checks import LABELS, people_who_met
from pggirl.data.reading.options import listed
from pggirl.data.reading.play import may_restart
from pggirl.data.reading.report import how_many
from pggirl.lab import outcomes
from pggirl.lab.comparisons import LEVEL
from pggirl.lab.design import Design
from pggirl.lab.findings import Findings
from pggirl.report.wording import only_if

_MOST_CELLS_LISTED = 6


def overview(found: Findings) -> list[tuple[str, str]]:
    """The first screen's opening topics."""
    return [
        ("Design", _design(found)),
        ("Selection", _selection(found)),
        ("Contributions", _level(found)),
    ]


def _level(found: Findings) -> str:
    """The mean of each cell, and how it changes over the game."""
    design, means = found.design, found.means.query("unit == @found.unit")
    level, first, last = (
        means[means["measure"] == name] for name in (PRIMARY, outcomes.FIRST, outcomes.LAST)
    )
    number, (mean, low, high) = found.outcomes[0].text, level[["value", "low", "high"]].iloc[0]
    if len(design.cells) > _MOST_CELLS_LISTED:
        ends = " to ".join(map(number, level["value"].agg(["min", "max"])))
        return f"People give {ends} {found.unit} on average."
    if design.factors:
        each = zip(level["value"], design.names, strict=True)
        text = f"on average, in {found.in_unit}: "
        text += "; ".join(f"{number(value)} with {name}" for value, name in each)
    else:
        low, high = np.clip([low, high], 0, found.most)
        interval = only_if(pd.notna(low), f" ({number(low)} to {number(high)})")
        text = f"{number(mean)}{interval} {found.unit} on average"
    if first.empty or found.panel.horizons.min() == 1:
        return f"People give {text}."
    return (
        f"People give {text}. {_trend(design, first['outcome'].iloc[0], last['outcome'].iloc[0])}"
    )


def _trend(design: Design, first: outcomes.Outcome, last: outcomes.Outcome) -> str:
    """Each cell's change, and where the missing choices could account for one that seems clear."""
    changes = design.means(last.values - first.values)
    by_cell = [design.mean(changes, cell) for cell in range(len(design.cells))]
    trends = "; ".join(f"{describe.Estimate(c.difference, c.low, c.high):.2f}" for c in by_cell)
    text = f"From the first round to the last, that changes by {trends}"
    text += only_if(design.factors, ", in that order")

    panel = design.panel
    whole = outcomes.largest(panel, outcomes.own_endowment(panel))

    def extremes(outcome: outcomes.Outcome, step: Ints | int) -> Floats:
        """Among those who played: whoever missed the whole game is in neither of its rounds."""
        seen = np.isfinite(panel.grid(panel.own))[np.arange(len(panel)), step]
        ends = [design.means(np.where(seen, outcome.values, each)) for each in (0, whole)]
        return np.nanmean(ends, axis=1)

    # If people leave after a low round, those who stay regress to the mean, which looks like a fall.
    least, most = extremes(last, panel.horizons - 1) - extremes(first, 0)[::-1]
    doubtful = [
        name
        for cell, (name, change) in enumerate(zip(design.names, by_cell, strict=True))
        if change.p < LEVEL and least[cell] <= 0 <= most[cell]
    ]
    where = only_if(design.factors, f" with {', and with '.join(doubtful)}")
    return text + only_if(doubtful, f". Drop-outs could explain the change{where}") + "."


def _design(found: Findings) -> str:
    panel, design = found.panel, found.design

    def span(values: pd.Series) -> str:
        return f"{values.min():g}" + only_if(values.nunique() > 1, f" to {values.max():g}")

    phases_alike = panel.phase is not None and len(set(panel.horizons)) == 1
    length = "for {} rounds" + only_if(phases_alike, " a phase")
    facts = {length: pd.Series(panel.horizons).groupby(design.cell).agg(span)}
    if panel.group_size is not None:
        sizes = (
            pd.Series(panel.group_size).groupby(panel.owner).max().groupby(design.cell).agg(span)
        )
        facts["in {}"] = _matching(found) + "groups of " + sizes
    if found.unit == outcomes.TOKENS:
        tokens = pd.Series(panel.endowment).groupby(design.cell[panel.owner]).agg(span)
        facts["with {} tokens a round"] = tokens
    alike = [text.format(each[0]) for text, each in facts.items() if each.nunique() == 1]
    sentences = [f"{panel.n_participants:,} people played {', '.join(alike)}".strip()]
    sentences += [
        "They played " + ", and ".join(f"{text.format(fact)} where {who}" for who, fact in cases)
        for text, each in facts.items()
        if each.nunique() > 1
        for cases in [_explained(design, each).items()]
    ]
    ways = pd.Series({name: _way(design.lie_between(name)) for name in design.factors}, dtype=str)
    sentences += [
        f"We compare {' and '.join(names)} {way} {found.units}"
        for way, names in ways.index.groupby(ways).items()
    ]
    sentences += _advice(found, list(ways.index[ways == "between"]))
    sentences += [
        f"The effect of {first} cannot be told from that of {twin}"
        for twin, first in design.twins.items()
    ]
    sentences.append(
        f"Intervals are at 95%, and rest on {design.units.max() + 1:,} independent {found.units}"
        if design.units.any()
        else "Everybody is in one matching group, so there are no intervals"
    )
    return ". ".join(sentences).replace("for 1 rounds", "for one round") + "."


def _way(between: list[bool]) -> str:
    if all(between):
        return "between"
    return "partly within and partly between" if any(between) else "within"


def _advice(found: Findings, between: list[str]) -> Iterator[str]:
    """What other options would allow, where the data cannot show that they are meant."""
    design, played = found.design, pd.crosstab(found.design.units, found.design.cell) > 0
    changing = [name for name in between if design.varies_within(name, found.panel.participants)]
    if changing and played.all().any():
        yield (
            "To compare changes from the common phase, give in --by only a column that has each "
            "group's arm in all phases"
        )
    if len(found.request.by) > 1 and played.sum().min() == 1:
        yield (
            f"Only one of the {found.units} has {design.names[played.sum().argmin()]}, so effects "
            "that need it have no test. Fewer columns in --by pool the cells"
        )
    steady = [name for name in between if name not in changing]
    mixed = [name for name in steady if design.compared_within(name, sessions=True)]
    if mixed and may_restart(pd.Series(found.panel.first("lab_session"))):
        yield (
            f"A session holds several levels of {mixed[0]}. If each level numbers its own sessions, "
            f"add {mixed[0]} to --session, for a test on them"
        )
    if between and len(found.request.files) > 2 and "lab_session" not in found.panel.columns:
        yield "If each file is a session, give --session file, for a test on them"


def _matching(found: Findings) -> pd.Series | str:
    """For each cell, whether people ever meet more partners in a game than in one round."""
    panel = found.panel
    if panel.group is None:
        return ""
    rows = panel.to_frame().filter([*LABELS, "round"]).assign(participant=panel.owner)
    owner, circles = rows["participant"], people_who_met(rows)
    together = owner.groupby(meetings(rows)).transform("size").groupby(circles).transform("max")
    circle, cell = owner.groupby(circles).transform("nunique"), found.design.cell[panel.owner]
    # A fixed group may never be complete in any one round. Then it still keeps its number.
    keeps = rows["group"].groupby(circles).transform("nunique") == 1
    fixed = (circle <= together) | (keeps & (circle <= panel.group_size))
    words = fixed.groupby(cell).mean().map({0: "changing ", 1: "fixed "})
    can_tell = (together.groupby(cell).max() > 1) & (panel.lengths.max() > 1)
    return words.fillna("partly fixed and partly changing ").where(can_tell, "")


def _explained(design: Design, facts: pd.Series) -> Mapping[str, str]:
    """One fact per cell, by the levels of the one factor that decides it, or else by cell."""
    for name, levels in design.cells.items():
        if facts.groupby(levels).nunique().max() == 1:
            return {
                f"{name} = {' or '.join(each.unique())}": str(fact)
                for fact, each in levels.groupby(facts, sort=False)
            }
    names = pd.Series(design.names).groupby(facts, sort=False)
    return {" or ".join(each): str(fact) for fact, each in names}


def _selection(found: Findings) -> str:
    options, report = found.request.options, found.request.report
    typed = [
        f"--{name} {text}"
        for name in ("where", "exclude", "rounds")
        for text in _typed(options, name)
    ]
    if isinstance(found.settings.horizon, int):
        typed.append(f"-p horizon={found.settings.horizon}")
    people = found.panel.n_participants
    text = f"After {' '.join(typed)}, {people:,} people remain." if typed else ""
    lost = [
        f"{how_many(rows)} ({reason})"
        for reason, rows in report.left_out.groupby("reason", sort=False)
        if reason not in report.selections
    ]
    text += only_if(lost, f" Left out: {'; '.join(lost)}.")
    return text.strip() or f"All {people:,} people in the data are used."


def _typed(options: Mapping[str, object], name: str) -> list[str]:
    """An option as it would be typed, also if Python gave it as a dict or a pair."""
    value = options.get(name)
    if isinstance(value, Mapping):
        return [f"{column}={','.join(listed(each))}" for column, each in value.items()]
    return [":".join(listed(value))] if name == "rounds" and value else listed(value)
