"""Treatment effects, as sentences and as tables of the same estimates."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pggirl.lab import comparisons, effects, outcomes
from pggirl.lab.comparisons import Shown
from pggirl.lab.findings import Findings
from pggirl.lab.report import Report
from pggirl.methods.treatments import PRIMARY
from pggirl.replication.page import TableView
from pggirl.replication.wording import minus_signs, only_if, p_value

_MOST_IN_THE_ANSWER = 12
_VERDICTS = {
    Shown.UNTESTED: "The groups are too few for a test.",
    Shown.NO: "The data do not show a difference.",
    Shown.DROP_OUTS: "The data do not show a difference, since drop-outs could explain it.",
    Shown.CHANCE: "The data do not show a difference, once the number of arms is allowed for.",
    Shown.SESSIONS: "The data show it between groups, but not between sessions.",
    Shown.YES: "The data show this difference.",
}


def treatments(page: Report, found: Findings) -> None:
    """Main effects and interactions, every pair of cells, and the same as a regression."""
    # Where an empty cell rules out an effect, the pairs that come nearest stand in for it.
    stand_ins = found.pairs.set_index(["a", "b"]).index.isin(found.design.stand_ins)
    leading = found.to_show(pd.concat([found.effects, found.pairs[stand_ins]], ignore_index=True))
    asked = leading[[each.asked for each in leading["outcome"]]]
    # An interaction that is shown comes first, since it qualifies the main effects.
    rows = sorted(
        asked.itertuples(),
        key=lambda row: (
            not (row.term.is_interaction and row.shown == Shown.YES and row.measure == PRIMARY)
        ),
    )
    sentences = [_sentence(row, found) for row in rows]
    rest = only_if(len(sentences) > _MOST_IN_THE_ANSWER, "\nThe other effects are below.")
    found.answers.insert(2, ("Effects", "\n".join(sentences[:_MOST_IN_THE_ANSWER]) + rest))
    if len(others := leading.drop(asked.index)):
        found.answers.append(("Other outcomes", _others(others)))

    averaged = only_if(
        len(found.design.factors) > 1, ", with the other factors' levels weighing equally"
    )
    if len(found.effects):
        page.table(
            "effects",
            comparisons.for_file(found.effects, ["factor", "level"]),
            f"Effects against {found.design.reference}{averaged}, with 95% intervals.",
            shown=_shown(found.to_show(found.effects), lambda row: {"Effect": row.term.label}),
        )
    _pairs(page, found)
    if len(found.effects):
        _regression(page, found)
    found.methods += _methods(found, asked)


def attrition(page: Report, found: Findings) -> None:
    """Who left, by cell."""
    design, panel, outcome = found.design, found.panel, found.outcomes[0]
    left = np.isnan(panel.grid(panel.own)[range(len(panel)), panel.horizons - 1])
    table = pd.DataFrame(
        {
            "treatment": design.labels,
            "people": np.bincount(design.cell),
            "left_early": np.bincount(design.cell[left], minlength=len(design.cells)),
            "missing": np.nanmean(design.means(outcome.missing), axis=0),
        }
    )
    shown = table.assign(name=design.headings, text=table["missing"].map("{:.1%}".format))
    page.table(
        "attrition",
        table,
        "People who left before the last round, and the share of choices that are missing."
        + only_if(
            design.factors,
            " If games of one arm differ in length by design, add a column for that to --by.",
        ),
        {"name": "", "people": "People", "left_early": "Left early", "text": "Choices missing"},
        shown=shown,
    )
    least, most = table["missing"].idxmin(), table["missing"].idxmax()
    amount = f"{shown['text'][most]} of the choices are missing"
    if least != most:
        amount += (
            f" with {design.names[most]}, and {shown['text'][least]} with {design.names[least]}"
        )
    found.answers.append(("Drop-outs", f"{amount}. Means use an estimate for each."))
    found.methods.append(
        "For means, a missed round was estimated as the person's effect plus the round's, within "
        "the arm, and kept between nothing and the endowment."
    )


def _sentence(row: Any, found: Findings) -> str:
    """One effect in plain words, with its evidence and whether that is enough."""
    outcome, term = row.outcome, row.term
    size, gives = outcome.text(abs(row.difference)), outcome.measure.startswith(PRIMARY)
    size = f"{size} {outcome.unit}".strip()
    if term.is_interaction:
        (first, (_, level)), *others = term.levels.items()
        context = ", and this in turn ".join(
            f"with {name} = {to} than with {name} = {start}" for name, (start, to) in others
        )
        claim = (
            f"The effect of {first} = {level} on {'giving' if gives else outcome.measure} is {size} "
            f"{'lower' if row.difference < 0 else 'higher'} {context}"
        )
    else:
        words = ("more", "less") if gives else ("higher", "lower")
        claim = (
            f"With {term.to}, {'people give' if gives else f'{outcome.measure} is'} {size} "
            f"{words[int(row.difference < 0)]} than with {term.against}"
        )
    if gives and outcome.measure != PRIMARY:
        claim += f" in the {outcome.measure.removeprefix(f'{PRIMARY}, ')}"
    if term.averaged_over:
        claim += f", averaged over {' and '.join(term.averaged_over)}"
    evidence = {
        f"difference {outcome.text(row.difference)}": row.difference < 0,
        f"95% interval {outcome.text(row.low)} to {outcome.text(row.high)}": row.p >= 0,
        p_value(row.p, "p"): row.p >= 0,
        f"adjusted {p_value(row.p_holm, 'p')}": row.shown == Shown.CHANCE,
        f"rank test {p_value(row.p_rank, 'p')}": row.p_rank >= 0,
        f"on {row.sessions:.0f} sessions {p_value(row.p_sessions, 'p')}": row.p_sessions >= 0,
        "too few sessions for a test on them": row.sessions > 0 and np.isnan(row.p_sessions),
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
    differing = rows[rows["shown"] == Shown.YES]
    factors = differing["term"].map(lambda term: term.factor)
    lines = [
        f" By {factor}: {', '.join(names.unique()).lower()}."
        for factor, names in differing["measure"].groupby(factors, sort=False)
    ]
    count = f"{differing['measure'].nunique() or 'none'} of {rows['measure'].nunique()}"
    return f"Tested one by one, the data show a difference in {count}.{''.join(lines)}"


def _shown(table: pd.DataFrame, labels: Callable[[Any], dict[str, str]]) -> pd.DataFrame:
    """Effects as they are read. A column that is empty throughout is left out."""

    def cells(row: Any) -> dict[str, str]:
        text = row.outcome.text
        interval = only_if(row.p >= 0, f" ({text(row.low)} to {text(row.high)})")
        ends = f"{text(row.range_low)} to {text(row.range_high)}"
        return {
            "Outcome": row.outcome.title,
            **labels(row),
            "Difference": minus_signs(text(row.difference) + interval),
            "p": p_value(row.p),
            "p, adjusted": p_value(row.p_holm if adjusted else np.nan),
            "p, ranks": p_value(row.p_rank),
            "p, sessions": p_value(row.p_sessions),
            "Range with drop-outs": minus_signs(ends) if np.isfinite(row.range_low) else "–",
            "Shown": row.shown,
        }

    adjusted = (table["p_holm"] > table["p"]).any()
    shown = pd.DataFrame(map(cells, table.itertuples()))
    return shown.loc[:, (shown != "–").any()]


def _pairs(page: Report, found: Findings) -> None:
    """With two cells the one pair is the effect above, and is not shown again."""
    table, pairs = comparisons.for_file(found.pairs, ["a", "b"]), found.to_show(found.pairs)
    headings = dict(zip(found.design.labels, found.design.headings, strict=True))
    shown = _shown(
        pairs[pairs["measure"] == PRIMARY],
        lambda row: {"Arm": headings[row.b], "Against": headings[row.a]},
    )
    caption = "Every pair, with 95% intervals. The file has the other outcomes too."
    if shown["Outcome"].nunique() == 1:
        caption, shown = f"{shown['Outcome'][0]}. {caption}", shown.drop(columns="Outcome")
    if len(found.design.cells) > 2:
        page.table("contrasts", table, caption, shown=shown)
    else:
        page.save("contrasts", table)
        page.views["contrasts"] = TableView.of(shown, caption)


def _regression(page: Report, found: Findings) -> None:
    """The effects on contributions, and on what the user asked for, as journals print them."""
    design, table = found.design, found.to_show(found.effects)
    fits: dict[str, pd.DataFrame] = {}
    for _, rows in table.groupby(["measure", "unit"], sort=False):
        outcome = rows["outcome"].iloc[0]
        if outcome.asked or outcome.measure in (outcomes.FIRST, outcomes.LAST):
            means = design.means(outcome.values)
            constant = design.mean(means, 0)._asdict() | {"term": f"Mean with {design.names[0]}"}
            terms = rows.assign(term=[each.label for each in rows["term"]])
            fit = pd.concat([terms, pd.DataFrame([constant])], ignore_index=True)
            fit = fit.rename(columns={"difference": "estimate"})
            fits[f"({len(fits) + 1}) {outcome.title}"] = fit[
                ["term", "estimate", "standard_error", "low", "high", "p"]
            ].assign(
                observations=np.isfinite(means).sum(), groups=np.isfinite(means).any(axis=1).sum()
            )
    caption = (
        f"The same effects, as a regression of the means of {found.units} on the factors. Standard "
        "errors are in brackets, and allow each arm its own variance."
        + only_if(len(design.factors) > 1, " A main effect averages over the other factors.")
    )
    regression_table(page, "regression", fits, caption, found)


def regression_table(
    page: Report, name: str, fits: dict[str, pd.DataFrame], caption: str, found: Findings
) -> None:
    """Regressions side by side. The last term of each is its constant."""
    columns = {}
    for model, fit in fits.items():
        cells = {
            row.term: minus_signs(f"{row.estimate:.3f}")
            + only_if(row.standard_error >= 0, f" ({row.standard_error:.3f})")
            if np.isfinite(row.estimate)
            else "not identified"
            for row in fit.itertuples()
        }
        sizes = {"Observations": fit["observations"][0], found.units.capitalize(): fit["groups"][0]}
        columns[model] = pd.Series(cells | {label: f"{n:,}" for label, n in sizes.items()})
    shown = pd.concat(columns, axis=1).fillna("")
    last = [fit["term"].iloc[-1], *sizes]
    page.table(
        name,
        pd.concat(fits, names=["model"]).reset_index("model"),
        caption,
        shown=shown.loc[[*shown.index.drop(last), *last]].reset_index(names="Term"),
    )


def _methods(found: Findings, asked: pd.DataFrame) -> list[str]:
    """The tests that were run for the first screen."""
    tested = asked[asked["p"].notna()]
    factors = tested["term"].map(lambda term: term.factor)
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
        sentences.append(f"Pairs of arms were compared by {tests} {exact}test on those means.")
    if len(found.design.cells) > 2:
        sentences.append("Holm's method adjusts for several arms or pairs, and not for outcomes.")
    if asked["p_sessions"].notna().any():
        sentences.append("Where a session had one treatment, the t test was repeated on sessions.")
    if asked["range_low"].notna().any():
        sentences.append(
            "Where attrition differs between arms, we give the range of the effect with the missing "
            "values at their extremes."
        )
    return sentences
