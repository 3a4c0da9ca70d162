"""Treatment effects, as tables."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pggirl.beyond.treatments import PRIMARY
from pggirl.lab import comparisons, outcomes, sentences
from pggirl.lab.findings import Findings
from pggirl.report.page import Page
from pggirl.report.tables import TableView
from pggirl.report.wording import HALF_UP, minus_signs, only_if, p_value


def treatments(page: Page, found: Findings) -> None:
    """Main effects and interactions, every pair of cells, and the same as a regression."""
    sentences.tell(found)
    averaged = only_if(_is_averaged(found), ", with the other factors' levels weighing equally")
    if len(found.effects):
        page.table(
            "effects",
            comparisons.for_file(found.effects, ["factor", "level"]),
            f"Effects against {found.design.reference}{averaged}, with 95% intervals. "
            "The last column says whether the data show the effect.",
            shown=_shown(found.to_show(found.effects), lambda row: {"Effect": row.term.label}),
        )
    _pairs(page, found)
    if len(found.effects):
        with page.folded():
            _regression(page, found)


def _is_averaged(found: Findings) -> bool:
    return any(term.averaged_over for term in found.design.terms)


def _shown(table: pd.DataFrame, labels: Callable[[Any], dict[str, str]]) -> pd.DataFrame:
    """Effects as they are read, each outcome's under its name. Empty columns are left out."""

    def cells(row: Any) -> dict[str, str]:
        text = row.outcome.text
        interval = only_if(row.p >= 0, f" ({text(row.low)} to {text(row.high)})")
        means = f"{text(row.base + row.difference)} (from {text(row.base)})"
        ends = f"{text(row.range_low)} to {text(row.range_high)}"
        return {
            **labels(row),
            "Mean": "–" if row.term.is_interaction else minus_signs(means),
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
    shown = shown.loc[:, (shown != "–").any()]
    parts = shown.groupby(np.array([each.title for each in table["outcome"]]), sort=False)
    headed = [pd.concat([pd.DataFrame({shown.columns[0]: [name]}), part]) for name, part in parts]
    return pd.concat(headed).fillna("")


def _pairs(page: Page, found: Findings) -> None:
    """With two cells the one pair is the effect above, and is not shown again."""
    table, pairs = comparisons.for_file(found.pairs, ["a", "b"]), found.to_show(found.pairs)
    headings = dict(zip(found.design.labels, found.design.headings, strict=True))

    def arms(row: Any) -> dict[str, str]:
        return {"Arm": headings[row.b], "Against": headings[row.a]}

    shown = _shown(pairs[pairs["measure"] == PRIMARY], arms).drop(columns="Mean")
    caption = "Every pair, with 95% intervals. Any adjustment is Holm's, over all pairs."
    if len(found.design.cells) > 2:
        page.table("contrasts", table, caption, shown=shown)
    else:
        page.save("contrasts", table)
        page.views["contrasts"] = TableView.of(shown, caption)
    simple = found.pairs[[len(each.levels) == 1 for each in found.pairs["term"]]]
    if len(found.design.factors) > 1 and len(simple):
        with page.folded():
            page.table(
                "simple-effects",
                comparisons.for_file(simple, ["a", "b"]),
                "Each outcome, between cells that differ in one factor, with 95% intervals.",
                shown=_shown(found.to_show(simple), arms).drop(columns="Mean"),
            )


def _regression(page: Page, found: Findings) -> None:
    """The effects on contributions, and on what the user asked for, as journals print them."""
    design, table = found.design, found.to_show(found.effects)
    fits: dict[str, pd.DataFrame] = {}
    for _, rows in table.groupby(["measure", "unit"], sort=False):
        outcome = rows["outcome"].iloc[0]
        if outcome.asked or outcome.measure in (outcomes.FIRST, outcomes.LAST):
            means, used = design.means(outcome.values), design.crossed.index
            constant = design.mean(means, used[0])._asdict()
            constant["term"] = f"Mean with {design.names[used[0]]}"
            terms = rows.assign(term=[each.label for each in rows["term"]])
            fit = pd.concat([terms, pd.DataFrame([constant])], ignore_index=True)
            seen, fit = np.isfinite(means[:, used]), fit.rename(columns={"difference": "estimate"})
            fit = fit[["term", "estimate", "standard_error", "low", "high", "p"]]
            sizes = {"observations": seen.sum(), "groups": seen.any(axis=1).sum()}
            fits[f"({len(fits) + 1}) {outcome.title}"] = fit.assign(**sizes)
    caption = (
        f"The same effects, as a regression of the means of {found.units} on the factors. Standard "
        "errors are in brackets, and allow each arm its own variance."
        + only_if(_is_averaged(found), " A main effect averages over the other factors.")
    )
    regression_table(page, "regression", fits, caption, found)


def regression_table(
    page: Page, name: str, fits: dict[str, pd.DataFrame], caption: str, found: Findings
) -> None:
    """Regressions side by side. The last term of each is its constant."""
    columns = {}
    for model, fit in fits.items():
        cells = {
            row.term: minus_signs(f"{row.estimate * HALF_UP:.3f}")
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
