"""Shares of fitted labels by cell. A fit shrinks their differences, so they are only permuted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pggirl.beyond.treatments import (
    CLUSTER_SHARE,
    OMNIBUS,
    PRIMARY,
    TreatmentComparison,
    compare_treatments,
)
from pggirl.core import DataError, Flags, Ints, Panel
from pggirl.hiql.estimator import HIQL
from pggirl.lab.design import Design
from pggirl.lab.effects import mostly_have_one
from pggirl.lab.findings import Findings
from pggirl.report.page import Page
from pggirl.report.wording import only_if, p_value


def permuted_shares(
    page: Page,
    found: Findings,
    name: str,
    caption: str,
    rows: Flags,
    labels: Ints,
    names: Sequence[str],
    intentions: HIQL | None = None,
) -> dict[str, TreatmentComparison]:
    """Show and test the shares of `labels`, which the series in `rows` have, under their `names`.

    With `intentions`, the labels are clusters of paths. Where most sessions have several groups
    and one arm, those sessions are permuted too.
    """
    design, s, tests, on_sessions = found.design, found.settings, {}, {}
    panel, arms = found.panel.take(rows), np.array(design.headings)[design.cell[rows]]
    for block, chosen in _blocks(design, rows).items():
        if len(set(arms[chosen])) == 1:
            page.say(f"With {block} there is only one arm, so its shares are left out.")
            continue
        part = panel.take(chosen)
        confound = None if intentions is None else _confound(part, arms[chosen], s.channels)
        compare = partial(
            compare_treatments,
            intentions=intentions,
            test_labels=not confound,
            n_permutations=s.n_permutations,
            random_state=s.seed,
        )
        try:
            tests[block] = compare(part, arms[chosen], labels[chosen])
        except DataError as error:
            page.say(f"Shares are not compared by {block}. {error}")
            continue
        if confound:
            page.say(f"Clusters are not tested by {block}. {confound}")
        session = design.sessions[design.units[rows]]
        n_arms = pd.Series(arms).where(chosen).groupby(session).transform("nunique")
        pure = chosen & (n_arms == 1).to_numpy()
        are_most = mostly_have_one(arms[chosen], session[chosen])
        are_coarser = len(set(session[pure])) < len(set(panel.units[pure]))
        if are_most and are_coarser and set(arms[pure]) == set(arms[chosen]):
            by_session = panel.assign(matching_group=session[panel.owner])
            coarse = compare(by_session.take(pure), arms[pure], labels[pure])
            if coarse.smallest_p > 0:
                on_sessions[block] = replace(coarse, unit="session")
    if tests:
        titles = {f"{CLUSTER_SHARE} {k}": each for k, each in enumerate(names, start=1)}
        titles[OMNIBUS] = "All clusters together" if intentions else "All types together"
        _show(page, found, name, caption, tests, on_sessions, titles)
    return tests | {f"{block}, sessions": test for block, test in on_sessions.items()}


def _confound(panel: Panel, arms: np.ndarray, channels: str) -> str | None:
    """What would put the arms into different clusters even if people played alike."""
    if np.ptp(panel.horizons):
        return "Games of different lengths have different paths. --rounds can cut them to one."
    if channels != "own" and panel.group_size is not None:
        sizes = pd.Series(panel.first("group_size")).groupby(arms).median()
        if sizes.nunique() > 1:
            return "Larger groups see a steadier mean of the others. -p channels=own leaves it out."
    return None


def _show(
    page: Page,
    found: Findings,
    name: str,
    caption: str,
    tests: dict[str, TreatmentComparison],
    on_sessions: dict[str, TreatmentComparison],
    titles: dict[str, str],
) -> None:
    """One table of every arm's shares, with the p-values of each block."""
    means = pd.concat([test.means for test in tests.values()], axis=1).fillna(0)
    means = means[[each for each in found.design.headings if each in means]]
    p_values = pd.concat(
        [
            test.p_values.add_suffix(unit + only_if(len(tests) > 1, f", {block}"))
            for unit, each in [("", tests), (", sessions", on_sessions)]
            for block, test in each.items()
        ],
        axis=1,
    )
    if means.columns.isin(["measure", "simulated", *p_values]).any():
        means = means.add_suffix(" (arm)")
    # The mean contribution has its one test among the effects.
    table = pd.concat([means, p_values], axis=1).drop(PRIMARY).rename(titles)
    table = table[~table[means.columns].eq(0).all(axis=1)].dropna(how="all")
    shown = table[means.columns].map(lambda share: f"{share:.0%}" if share >= 0 else "")
    if table[p_values.columns].notna().any(axis=None):
        for p, adjusted in zip(p_values.columns[::2], p_values.columns[1::2], strict=True):
            shown[p] = table[adjusted].fillna(table[p]).map(p_value)
        designs = (test.design for test in [*tests.values(), *on_sessions.values()])
        caption += (
            " A p-value tests for equal shares in all arms. That of a single share has Holm's "
            "adjustment. " + " ".join(dict.fromkeys(designs))
        )
        found.methods.append(
            "Shares of fitted labels count people, and were compared by up to "
            f"{found.settings.n_permutations:,} permutations of {found.units}"
            f"{only_if(on_sessions, ', and of sessions')}."
        )
    shown = shown.reset_index(names="", allow_duplicates=True)
    page.table(name, table.reset_index(names="measure"), caption, shown=shown)


def _blocks(design: Design, rows: Flags) -> dict[str, Flags]:
    """Cells can be permuted if each group has one of them, or all. Otherwise one factor is held."""
    cells = pd.Series(design.cell[rows])
    within = [name for name in design.factors if design.varies_within(name)]
    most_played = cells.groupby(design.units[rows]).nunique().max()
    if len(design.factors) == 1 or most_played in (1, cells.nunique()):
        return {" and ".join(design.factors): np.ones(len(cells), dtype=bool)}
    held = design.factors[within[-1]][rows]
    return {f"{within[-1]} = {level}": np.asarray(held == level) for level in held.unique()}
