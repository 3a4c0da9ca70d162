"""Effects in words, for the first screen and the methods paragraph."""

from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from pggirl.beyond.treatments import PRIMARY
from pggirl.lab import effects
from pggirl.lab.comparisons import Shown
from pggirl.lab.findings import Findings
from pggirl.lab.outcomes import TOKENS
from pggirl.report.wording import only_if, p_value

_MOST_IN_THE_ANSWER = 12
_SEEN = [Shown.YES, Shown.GROUPS_ONLY]
_VERDICTS = {
    Shown.UNTESTED: "The groups are too few or too alike for a test.",
    Shown.NO: "The data do not show a difference.",
    Shown.DROP_OUTS: "The data do not show a difference, since drop-outs could explain it.",
    Shown.CHANCE: "The data do not show a difference, once the number of arms is allowed for.",
    Shown.SESSIONS: "The data do not show a difference, since sessions could explain it.",
    Shown.GROUPS_ONLY: "The groups show this difference. There are too few sessions to tell it from "
    "a difference between sessions.",
    Shown.YES: "The data show this difference.",
}


def tell(found: Findings) -> None:
    """Leave the sentences with the findings. The effects stand after the design and selection."""
    leading = found.to_show(pd.concat([found.effects, _stand_ins(found)], ignore_index=True))
    asked = leading[[each.asked for each in leading["outcome"]]]
    # An interaction that is shown comes first, since it qualifies the main effects.
    rows = sorted(
        asked.itertuples(),
        key=lambda row: (
            not (row.term.is_interaction and row.shown in _SEEN and row.measure == PRIMARY)
        ),
    )
    sentences = [_sentence(row, found) for row in rows]
    rest = only_if(len(sentences) > _MOST_IN_THE_ANSWER, "\nThe other effects are below.")
    found.answers.insert(2, ("Effects", "\n".join(sentences[:_MOST_IN_THE_ANSWER]) + rest))
    others = leading.drop(asked.index)
    if len(others := others[others["shown"] != Shown.UNTESTED]):
        found.answers.append(("Other outcomes", _others(others)))
    found.methods += _methods(found, asked)


def _stand_ins(found: Findings) -> pd.DataFrame:
    """The pairs that come nearest to an effect, where a cell is empty or lacks that outcome."""
    nearest = list(found.design.nearest_pairs())
    given = [(row.measure, row.term.levels) for row in found.effects.itertuples()]
    chosen = [
        any(pair is row.term and (row.measure, main) not in given for main, pair in nearest)
        for row in found.pairs.itertuples()
    ]
    return found.pairs[chosen]


def _sentence(row: Any, found: Findings) -> str:
    """One effect in plain words, with its evidence and whether that is enough."""
    outcome, term = row.outcome, row.term
    size, gives = outcome.text(abs(row.difference)), outcome.name == PRIMARY
    size, what = f"{size} {outcome.unit}".strip(), "giving" if gives else outcome.name
    if term.is_interaction:
        (first, (_, level)), *others = term.levels.items()
        context = ", and this in turn ".join(
            f"with {name} = {to} than with {name} = {start}" for name, (start, to) in others
        )
        claim = (
            f"The effect of {first} = {level} on {what} is {size} "
            f"{'lower' if row.difference < 0 else 'higher'} {context}"
        )
    else:
        words = ("more", "less") if gives else ("higher", "lower")
        claim = (
            f"With {term.to}, {'people give' if gives else f'{what} is'} {size} "
            f"{words[int(row.difference < 0)]} than with {term.against}"
        )
        if round(row.difference, 10) == 0:
            claim = f"With {term.to}, {what} is the same as with {term.against}"
    if outcome.rounds:
        claim += f" in the {outcome.rounds}"
    if term.averaged_over:
        claim += f", averaged over {' and '.join(term.averaged_over)}"
    evidence = {
        f"difference {outcome.text(row.difference)}": row.difference < 0,
        f"95% interval {outcome.text(row.low)} to {outcome.text(row.high)}": row.p >= 0,
        p_value(row.p, "p"): row.p >= 0,
        f"adjusted {p_value(row.p_holm, 'p')}": row.shown == Shown.CHANCE,
        f"rank test {p_value(row.p_rank, 'p')}": row.p_rank >= 0,
        f"on {row.sessions:.0f} sessions {p_value(row.p_sessions, 'p')}": row.p_sessions >= 0,
        "but there in the other direction": row.reversed == 1,
        f"from the {row.groups} {found.units} that have both": row.unpaired,
    }
    text = "; ".join(part for part, applies in evidence.items() if applies)
    bounds = only_if(
        np.isfinite(row.range_low),
        f" With the missing values at their extremes, it would range from "
        f"{outcome.text(row.range_low)} to {outcome.text(row.range_high)}.",
    )
    return f"{claim}{only_if(text, f' ({text})')}.{bounds} {_VERDICTS[row.shown]}"


def _others(rows: pd.DataFrame) -> str:
    """Which of the outcomes that were not asked for differ."""
    is_shown = rows["shown"].isin(_SEEN)
    # Where endowments differ, the tokens may differ and the shares not, or the other way round.
    factors = rows["term"].map(attrgetter("factor"))
    in_unit = is_shown.groupby([rows["measure"], factors, rows["unit"]]).transform("any")
    in_both = in_unit.groupby([rows["measure"], factors]).transform("all")
    only = np.where(rows["unit"] == TOKENS, " (only in tokens)", " (only as a share)")
    differing = rows.assign(name=rows["measure"].where(in_both, rows["measure"] + only))[is_shown]
    lines = [
        f" By {factor}: {', '.join(names.unique()).lower()}."
        for factor, names in differing["name"].groupby(factors[is_shown], sort=False)
    ]
    if doubtful := {*rows["measure"][rows["shown"] == Shown.SESSIONS]} - {*differing["measure"]}:
        lines.append(f" Sessions could explain what is seen in {len(doubtful)} of the rest.")
    if (untested := differing["shown"] == Shown.GROUPS_ONLY).any():
        which = "that" if untested.all() else "some of that"
        lines.append(f" There are too few sessions to test {which} on them.")
    count = f"{differing['measure'].nunique() or 'none'} of {rows['measure'].nunique()}"
    return f"Tested one by one, the data show a difference in {count}.{''.join(lines)}"


def _methods(found: Findings, asked: pd.DataFrame) -> list[str]:
    """The tests that were run for the first screen."""
    tested = asked[asked["p"].notna()]
    factors, labels = (tested["term"].map(attrgetter(name)) for name in ("factor", "label"))
    factors = factors.where(tested["test"].groupby(factors).transform("nunique") == 1, labels)
    sentences = [
        f"For {', '.join(names.unique())} we used {test}, two-sided, on the means of {found.units}."
        for test, names in factors.groupby(tested["test"], sort=False)
    ]
    ranked = found.pairs[found.pairs["p_rank"].notna() & (found.pairs["measure"] == PRIMARY)]
    kinds = {effects.WELCH: "Mann and Whitney's", effects.PAIRED: "Wilcoxon's signed-rank"}
    exact = "exact " * bool((ranked["groups"] <= effects.MOST_FOR_EXACT).all())
    if len(found.design.factors) > 1:
        sentences.append(
            "An effect is a weighted sum of the cells' means, in which the other factors' levels "
            "weigh equally. Its variance adds over the sets of groups that play the same cells."
        )
    if len(ranked):
        tests = " or ".join(ranked["test"].map(kinds).unique())
        sentences.append(
            f"Pairs of arms got a t test on those means, and also {tests} {exact}test."
        )
    if len(found.design.cells) > 2:
        sentences.append(
            "Holm's method adjusts t tests for several arms or pairs, not for outcomes."
        )
    if asked["p_sessions"].notna().any() or found.pairs["p_sessions"].notna().any():
        sentences.append(
            "Where sessions differed in arm or order, the t test was repeated on them."
        )
    if asked["range_low"].notna().any():
        sentences.append(
            "Where attrition differs between arms, we give the range of the effect with the missing "
            "values at their extremes."
        )
    return sentences
