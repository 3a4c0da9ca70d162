"""Treatment effects, with the matching group as the unit."""

import numpy as np
import pandas as pd

from pggirl.core.errors import DataError
from pggirl.lab.findings import Findings
from pggirl.methods import effects
from pggirl.methods.describe import clustered_mean
from pggirl.methods.rounds import game_means
from pggirl.methods.treatments import PRIMARY, holm
from pggirl.replication.page import Page
from pggirl.replication.wording import minus_signs, only_if, p_value, with_interval

# With more arms than this, the page shows each against the first. The file has every pair.
_MOST_ARMS_IN_PAIRS = 5
_MOST_IN_THE_ANSWER = 3


def treatments(page: Page, found: Findings) -> None:
    """Means, contrasts and a regression, for `--by` and for phases."""
    for name, arms in found.factors.items():
        suffix = "" if name == next(iter(found.factors)) else "-phases"
        title = found.request.title_of(name)
        if len(arms.categories) < 2:
            page.say(f"These games have only one value of {title}, so there is nothing to compare.")
            continue
        _means(page, found, arms, title, suffix)
        pairs = _contrasts(page, found, arms, title, suffix)
        found.answers.append(
            ("Phases" if name == "phase" else "Treatment", _answer(found, pairs, name))
        )
        try:
            _regressions(page, found, arms, title, suffix)
        except DataError as error:
            page.say(str(error))


def _means(page: Page, found: Findings, arms: pd.Categorical, title: str, suffix: str) -> None:
    panel = found.panel
    amounts, shares = (
        game_means(panel, each, arms.codes) for each in (found.amounts(panel.own), panel.own)
    )
    table = pd.DataFrame(
        {"treatment": arm, "people": rows.sum(), "groups": len(set(panel.units[rows]))}
        | clustered_mean(amounts[rows], panel.units[rows])._asdict()
        | {"share": shares[rows].mean()}
        for arm in arms.categories
        for rows in [np.asarray(arms == arm)]
    )
    page.table(
        f"means{suffix}",
        table,
        f"Mean contribution by {title}, in {found.unit}, with its 95% interval.",
        {
            "treatment": title,
            "people": "People",
            "groups": found.units.capitalize(),
            "text": "Mean",
            "share": "Share of the endowment",
        },
        shown=table.assign(text=with_interval(table, "value", "low", "high")),
    )


def _contrasts(
    page: Page, found: Findings, arms: pd.Categorical, title: str, suffix: str
) -> pd.DataFrame:
    panel = found.panel
    means = game_means(panel, panel.own, arms.codes)
    measures = {PRIMARY: means}
    if panel.horizons.max() > 1:
        grid = panel.grid(panel.own)
        measures |= {
            "First round": grid[:, 0],
            "Last round": grid[range(len(panel)), panel.horizons - 1],
        }
    if types := found.types_if_any:
        shares = zip(types.names_, types.posterior_.T, strict=True)
        measures |= {f"Share of type: {name}": each for name, each in shares if types.n_types_ > 1}
    parts = {
        name: effects.contrasts(values, arms, panel.units) for name, values in measures.items()
    }
    table = pd.concat(
        {name: part.assign(p_holm=holm(part["p"])) for name, part in parts.items()},
        names=["measure"],
    )
    table = table.reset_index("measure").reset_index(drop=True)
    amounts = effects.contrasts(
        game_means(panel, found.amounts(panel.own), arms.codes), arms, panel.units
    )
    if found.in_tokens:
        table = table.join(amounts[["difference", "low", "high"]].add_suffix("_tokens"))

    pairs = amounts.assign(share=parts[PRIMARY]["difference"], p_holm=holm(amounts["p"]))
    few = len(arms.categories) <= _MOST_ARMS_IN_PAIRS
    shown = pairs if few else pairs[pairs["a"] == arms.categories[0]]
    shown = shown.assign(text=with_interval(shown, "difference", "low", "high"))
    columns = {
        "b": title,
        "a": "Against",
        "text": f"Difference in {found.unit}",
        "share": "As a share",
        "p": "p",
    }
    columns |= {"p_holm": "p, adjusted"} if len(pairs) > 1 else {}
    page.table(
        f"contrasts{suffix}",
        table,
        f"Differences in the mean contribution, with 95% intervals. The t test and the rank test "
        f"compare {found.units}"
        + (", in pairs" if found.varies_within_groups(arms) else "")
        + (
            f"; Holm's method adjusts for all {len(pairs)} pairs of arms."
            if len(pairs) > 1
            else "."
        )
        + (
            only_if(
                shown["p"].isna().any(),
                " A dash marks what too few groups, or no variation, leave open.",
            )
        ),
        columns | {"p_rank": "p, rank test"},
        {"As a share": 3},
        shown=shown.assign(**{c: shown[c].map(p_value) for c in ("p", "p_holm", "p_rank")}),
    )
    return pairs


def _answer(found: Findings, pairs: pd.DataFrame, name: str) -> str:
    def called(arm: str) -> str:
        return f"{found.request.title_of(name)} = {arm}"

    against_first, sentences = pairs[pairs["a"] == pairs["a"][0]], []
    if len(pairs) > 1 and (test := found.comparisons.get(name)):
        p = test.p_values["p"][PRIMARY]
        sentences += [
            f"A permutation test of equal means in all arms gives {p_value(p, 'p')}."
        ] * bool(p > 0)
    for row in against_first.head(_MOST_IN_THE_ANSWER).itertuples():
        sign = 1 if row.difference >= 0 else -1
        low, high = sorted([sign * row.low, sign * row.high])
        evidence = (
            f"95% interval {low:.2f} to {high:.2f}; {p_value(row.p, 'p')}"
            + only_if(len(pairs) > 1, ", unadjusted")
            + only_if(row.p_rank > 0, f"; rank test {p_value(row.p_rank, 'p')}")
            if row.p >= 0
            else "too few groups, or too little variation, for an interval"
        )
        sentences.append(
            f"With {called(row.b)}, people give {abs(row.difference):.2f} {found.unit} "
            f"{'more' if sign > 0 else 'less'} than with {called(row.a)} ({evidence})."
        )
    if len(against_first) > _MOST_IN_THE_ANSWER:
        sentences.append(f"The other {len(against_first) - _MOST_IN_THE_ANSWER} arms are below.")
    return "\n".join(sentences)


def _regressions(
    page: Page, found: Findings, arms: pd.Categorical, title: str, suffix: str
) -> None:
    panel = found.panel
    if (sizes := pd.Series(panel.units).groupby(arms.codes).nunique()).min() < 2:
        raise DataError(
            f"Clustered errors need two {found.units} in each arm, and one has {sizes.min()}."
        )
    terms = pd.get_dummies(arms[panel.owner], prefix=title, prefix_sep=" = ", drop_first=True)
    models = {"(1)": terms}
    if panel.streak.max() > 0:
        terms = terms.assign(Round=panel.steps + 1)
        lag = {"Others' mean, round before": panel.lag(found.others_amounts)}
        models = {"(1)": terms, "(2)": terms.assign(**lag)}
    y, units = found.amounts(panel.own), panel.units[panel.owner]
    regression_table(
        page,
        f"regression{suffix}",
        {name: effects.regression(y, x, units) for name, x in models.items()},
        f"Contribution in {found.unit}, against {title} = {arms.categories[0]}."
        + only_if(
            len(models) > 1,
            " What the others gave is itself an outcome, so (2) is not the treatment's whole effect.",
        ),
        found,
    )


def regression_table(
    page: Page, name: str, fits: dict[str, pd.DataFrame], caption: str, found: Findings
) -> None:
    """Regressions side by side, with standard errors in brackets."""
    columns = {}
    for model, fit in fits.items():
        cells = {
            row.term: minus_signs(f"{row.estimate:.3f} ({row.standard_error:.3f})")
            if row.standard_error >= 0
            else "not identified"
            for row in fit.itertuples()
        }
        sizes = {"Observations": fit["observations"][0], found.units.capitalize(): fit["groups"][0]}
        columns[model] = pd.Series(cells | {label: f"{n:,}" for label, n in sizes.items()})
    shown = pd.concat(columns, axis=1).fillna("")
    last = ["Constant", *sizes]
    page.table(
        name,
        pd.concat(fits, names=["model"]).reset_index("model"),
        f"{caption} Least squares, with standard errors in brackets, clustered by {found.units[:-1]}.",
        shown=shown.loc[[*shown.index.drop(last), *last]].reset_index(names="Term"),
    )
