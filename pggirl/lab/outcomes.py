"""What is compared between cells: one value per series, and how far missing rounds could move it."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from pggirl.beyond.treatments import PRIMARY
from pggirl.core import DataError, Flags, Floats, Panel
from pggirl.core.payoffs import round_payoffs
from pggirl.core.rounds import expected_paths
from pggirl.lab.design import Design
from pggirl.report.wording import HALF_UP

TOKENS, SHARE, PEOPLE = "tokens", "of the endowment", "of people"
FIRST, LAST = "First round", "Last round"


class Gaps(NamedTuple):
    """What was missed, by matching group and cell."""

    missing: Floats  # the share of the rounds
    lowest: Floats  # the mean if all of those were as low as can be
    highest: Floats


class Outcome(NamedTuple):
    """A measure in one unit."""

    name: str
    unit: str
    values: Floats  # one per series, NaN where it is not known
    gaps: Gaps | None = None  # if any round is missing
    asked: bool = False  # whether its effects belong on the first screen
    filled: bool = False  # whether it rests on estimates for missing rounds
    rounds: str = ""  # which, if it is of only those that the arms have in common

    @property
    def measure(self) -> str:
        """The name with any rounds."""
        return f"{self.name}, {self.rounds}" if self.rounds else self.name

    @property
    def title(self) -> str:
        """The measure with its unit."""
        units = {TOKENS: ", tokens", SHARE: ", share of the endowment", PEOPLE: ", % of people"}
        return self.measure + units.get(self.unit, "")

    def text(self, value: float) -> str:
        """A number in this unit, to as many places as the values' spread calls for."""
        value *= HALF_UP
        if self.unit == PEOPLE:
            return f"{100 * value:.1f}"
        places = {TOKENS: 2, SHARE: 3}.get(self.unit)
        if places is None:
            places = max(2, 2 - int(np.floor(np.log10(np.nanstd(self.values) or 1))))
        return f"{value:,.{places}f}"


def in_tokens(panel: Panel) -> bool:
    """Whether amounts are known in tokens, and not only as shares."""
    return panel.endowment is not None and bool((panel.endowment != 1).any())


def contribution_paths(design: Design) -> dict[str, Floats]:
    """Whole games by unit, as (series, steps), with estimates from nothing to all in the gaps."""
    panel = design.panel
    return {
        unit: _filled(design, panel.own * scale, 0, largest(panel, scale))
        for unit, scale in _scales(panel).items()
    }


def contributions(design: Design) -> list[Outcome]:
    """The mean contribution, also over any rounds that all cells have, and the first and last."""
    panel = design.panel
    steps, horizons = np.arange(panel.horizons.max()), panel.horizons[:, None]
    windows = [(PRIMARY, "", steps < horizons)]
    windows += [(PRIMARY, *each) for each in _shortest_game(design)]
    if len(steps) > 1:
        windows += [(FIRST, "", steps == 0), (LAST, "", steps == horizons - 1)]
    return [
        _outcome(
            design, name, unit, panel.own * scale, window, (0, largest(panel, scale))
        )._replace(asked=name == PRIMARY, rounds=rounds)
        for name, rounds, window in windows
        for unit, scale in _scales(panel).items()
    ]


def recorded(design: Design, roles: Collection[str]) -> list[Outcome]:
    """Earnings if they are known, and beliefs and punishment if they are among the `roles`."""
    panel, amounts = design.panel, {}
    with suppress(DataError):
        name = "Earnings" if "payoff_tokens" in panel.columns else "Earnings before any punishment"
        payoffs = round_payoffs(panel)
        amounts[name] = {unit: payoffs * scale for unit, scale in _scales(panel).items()}
    if "belief" in roles and pd.notna(panel.column("belief")).any():
        amounts["Belief"] = {TOKENS: panel.column("belief").astype(float), SHARE: believed(panel)}
    found = [
        outcome
        for name, values in amounts.items()
        for unit in _scales(panel)
        for outcome in _outcomes(design, name, unit, values[unit])
    ]
    if "punishment" in roles and pd.notna(panel.column("punishment")).any():
        found += _outcomes(design, "Punishment received", "", punishment_points(panel))
    return found


def largest(panel: Panel, values: Floats) -> Floats:
    """Each series' largest value, from one per row."""
    return np.nanmax(panel.grid(values), axis=1)


def own_endowment(panel: Panel) -> Floats:
    """Each row's endowment, which is 1 if amounts are known only as shares."""
    return np.ones(panel.n_observations) if panel.endowment is None else panel.endowment


def others_endowment(panel: Panel) -> Floats:
    """The others' mean endowment. Without groups, that is one's own."""
    differ = "others_endowment" in panel.columns
    return panel.column("others_endowment") if differ else own_endowment(panel)


def believed(panel: Panel) -> Floats:
    """Beliefs as shares of what the others have."""
    return panel.column("belief").astype(float) / others_endowment(panel)


def punishment_points(panel: Panel) -> Floats:
    """Points received. If they are all negative, they count by their size."""
    points = panel.column("punishment").astype(float)
    return points if (points > 0).any() else np.abs(points)


def own(design: Design, columns: Mapping[str, Floats]) -> list[Outcome]:
    """The user's outcomes, from one value per row."""
    found = [_outcomes(design, name, "", values) for name, values in columns.items()]
    # Whole games come first, since the first screen has room for only so many.
    in_order = [each[0] for each in found] + [each[1] for each in found if each[1:]]
    return [outcome._replace(asked=True) for outcome in in_order]


def starters(panel: Panel) -> pd.DataFrame:
    """How many gave at most a tenth in the first round, at least nine tenths, or in between."""
    first = panel.own[panel.steps == 0].round(9)
    counts = np.bincount(1 * (first > 0.1) + (first >= 0.9), minlength=3)
    kinds = ["low starter", "middle starter", "high starter"]
    return pd.DataFrame({"type": kinds, "count": counts, "share": counts / max(1, counts.sum())})


def shares_of(kinds: pd.Series, prefix: str) -> list[Outcome]:
    """Whether each series is of each kind."""
    return [
        Outcome(f"{prefix}{kind}", PEOPLE, np.where(kinds.isna(), np.nan, kinds == kind))
        for kind in kinds.value_counts().index
    ]


def _shortest_game(design: Design) -> Iterator[tuple[str, Flags]]:
    """If games differ in length: the steps that all have, in words and as a window."""
    horizons = design.panel.horizons
    if design.factors and np.ptp(horizons) and (common := horizons.min()) > 1:
        yield f"first {common} rounds", np.arange(horizons.max()) < common


def _outcomes(design: Design, name: str, unit: str, values: Floats) -> list[Outcome]:
    """The `_outcome`, and again over the shortest game, unless later rounds make no difference."""
    found = [whole := _outcome(design, name, unit, values)]
    if whole.rounds:
        return found
    for rounds, window in _shortest_game(design):
        early = _outcome(design, name, unit, values, window)._replace(rounds=rounds)
        known = np.isfinite(early.values)
        if not np.allclose(early.values[known], whole.values[known]):
            found.append(early)
    return found


def _outcome(
    design: Design,
    name: str,
    unit: str,
    values: Floats,
    window: Flags | None = None,
    limits: tuple[float, Floats] | None = None,
) -> Outcome:
    """The mean over a `window` of steps, by default those in which every arm was asked.

    Without `limits`, those of the values seen are taken.
    """
    panel, by_series = design.panel, pd.Series(values).groupby(design.panel.owner)
    least, most = limits or (np.nanmin(values), np.full(len(panel), np.nanmax(values)))
    if limits is None and (by_series.min() == by_series.max())[by_series.count() > 0].all():
        trait = by_series.first().to_numpy()  # which needs no rounds
        return Outcome(name, unit, trait, _gaps(design, trait, 0 * trait, least, most))
    seen = np.isfinite(panel.grid(values))
    in_game = np.arange(seen.shape[1]) < panel.horizons[:, None]
    # A round in which nobody of the cell has a value, such as one without beliefs, does not count.
    counted = pd.DataFrame(seen).groupby(design.cell).transform("any").to_numpy() & in_game
    asked = counted.any(axis=1)
    common, sparse = counted[asked].all(axis=0), (counted != in_game)[asked].any()
    rounds = ""
    if window is None and design.factors and sparse and common.any() and (counted & ~common).any():
        rounds, window = "common rounds", common
    counted = counted & (True if window is None else window) & seen.any(axis=1, keepdims=True)
    weights = counted / np.where(counted.any(axis=1), counted.sum(axis=1), np.nan)[:, None]
    paths = np.nan_to_num(_filled(design, values, least, most))
    known, missing = (weights * seen * paths).sum(axis=1), 1 - (weights * seen).sum(axis=1)
    gaps = _gaps(design, known, missing.round(12), least, most)
    means = (weights * paths).sum(axis=1)
    return Outcome(name, unit, means, gaps, filled=(missing > 1e-9).any(), rounds=rounds)


def _gaps(
    design: Design, known: Floats, missing: Floats, least: float, most: Floats
) -> Gaps | None:
    """From each series' `known` part of its mean, and the share `missing`; both NaN without a value.

    Whoever has no value has missed all of it, unless nobody in the cell has one.
    """
    top = pd.Series(most).where(np.isfinite(known)).groupby(design.cell).max().to_numpy()
    whole = np.where(np.isfinite(top), 1.0, np.nan)
    missing, known = np.where(np.isnan(known), whole[design.cell], missing), np.nan_to_num(known)
    if not ((missing > 0).any() or len(design.absent_cells)):
        return None
    return Gaps(
        design.means_with_absent(missing, whole),
        design.means_with_absent(known + missing * least, whole * least),
        design.means_with_absent(known + missing * most, top),
    )


def _filled(design: Design, values: Floats, least: float, most: Floats) -> Floats:
    return expected_paths(design.panel, values, design.cell).clip(least, most[:, None])


def _scales(panel: Panel) -> dict[str, Floats]:
    """What turns each row's share into each unit. Tokens come first."""
    tokens = {TOKENS: panel.column("endowment")} if in_tokens(panel) else {}
    return tokens | {SHARE: np.ones(panel.n_observations)}
