"""Fitted models play whole games against themselves, and the games are compared with the data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.beyond.contest.entrants import (
    DESIGN_TABLE,
    ENTRANTS,
    Training,
    design_codes,
    entrants_for,
)
from pggirl.beyond.contest.memory import Forecast
from pggirl.beyond.experience import ExperienceHIQL
from pggirl.core import DataError, Floats, Ints, Panel, map_tasks, require, spawn_seeds
from pggirl.core.bins import bin_edges, to_bins
from pggirl.core.describe import Estimate, clustered_mean
from pggirl.core.inference import FEWEST_UNITS
from pggirl.hiql.estimator import HIQL

USUAL_GROUP_SIZE = 4
_LEVELS = 20


def play_games(
    panel: Panel,
    models: Sequence[str] | None = None,
    *,
    designs: ArrayLike | None = None,
    n_players: int = 1000,
    n_bins: int = 5,
    n_clusters: int = 6,
    random_state: int = 0,
) -> dict[str, Panel]:
    """Fit each model of the contest to each design, and let its players play with each other.

    Group size, MPCR and first rounds are drawn from the design, the last by whole groups if known.
    Groups have four members if the size is unknown, are drawn anew each round if most people's
    partners change, and play the linear game with equal endowments. `panel.others` must be the
    others' true mean. Returns a simulated panel per model, whose `design` numbers the designs from
    0, in order of appearance.
    """
    require.panel(panel)
    require.integer("n_players", n_players, 2)
    if np.ptp(panel.horizons):
        raise DataError("These games differ in length. Take one: panel.take(panel.horizons == T).")
    if "payoff_tokens" in panel.columns:
        panel = Panel(panel.to_frame().drop(columns="payoff_tokens"))
    names, codes = entrants_for(panel, models, [DESIGN_TABLE]), design_codes(panel, designs)
    hiql = HIQL(n_bins=n_bins, screen_iter=20, random_state=random_state)
    experience = ExperienceHIQL(random_state=random_state)

    def in_design(task: tuple[int, int]) -> list[pd.DataFrame]:
        design, seed = task
        people = panel.take(codes == design)
        if people.streak.max() < 2 or not (people.steps == 0).any():
            raise DataError("Each design needs first rounds, and some three rounds in a row.")
        same = np.zeros(len(people), dtype=np.int64)
        training = Training(people, same, hiql, experience, n_clusters, random_state)
        room = _Room(people, n_bins, n_players * len(people) / len(panel), seed)
        return [room.play(ENTRANTS[name](training)).assign(design=design) for name in names]

    def joined(frames: list[pd.DataFrame]) -> Panel:
        frame = pd.concat(frames, ignore_index=True)
        labels = ("participant", "group", "matching_group")
        return Panel(frame.assign(**{c: frame.groupby(["design", c]).ngroup() for c in labels}))

    played = map_tasks(in_design, enumerate(spawn_seeds(random_state, codes.max() + 1)))
    return {name: joined(frames) for name, *frames in zip(names, *played, strict=True)}


def binned(panel: Panel, n_bins: int) -> Floats:
    """Each contribution's bin, on a scale from 0 for the lowest to 1 for the highest."""
    return to_bins(panel.own, bin_edges(n_bins)) / (n_bins - 1)


def outcomes(
    panel: Panel, designs: ArrayLike | None = None, n_bins: int = 5
) -> dict[str, Estimate]:
    """Three traits of whole games, from `binned` contributions, with 95% intervals by group.

    `decline` is the fall from first to last round. `limits` is the share of later rounds in the
    lowest or highest bin. `spread` is the covariance of group mates' means in those rounds, which
    is the variance between groups, however many members were seen; it needs fixed groups. Each is
    taken within designs, and averaged by their shares of the people. A trait is left out if some
    design has fewer than five independent units to show it.
    """
    require.panel(panel)
    codes = design_codes(panel, designs)
    parts = [_traits(panel.take(codes == design), n_bins) for design in np.unique(codes)]
    shares, result = np.bincount(codes) / len(codes), {}
    for name in (name for name in parts[0] if all(name in part for part in parts)):
        value, _, high = np.array([part[name] for part in parts]).T
        mean, margin = float(shares @ value), float(np.linalg.norm(shares * (high - value)))
        result[name] = Estimate(mean, mean - margin, mean + margin)
    return result


def _traits(panel: Panel, n_bins: int) -> dict[str, Estimate]:
    grid, units = pd.DataFrame(panel.grid(binned(panel, n_bins))), panel.units
    later = grid.iloc[:, 1:]
    values = {
        "decline": grid[0] - grid.iloc[:, -1],
        "limits": later.isin([0, 1]).sum(axis=1) / later.count(axis=1),
    }
    net = later.mean(axis=1) - later.mean(axis=1).mean()
    mates = net.groupby(_fixed_groups(panel))
    n_mates = mates.transform("count") - 1
    values["spread"] = net * (mates.transform("sum") - net) / n_mates.where(n_mates > 0)
    return {
        name: clustered_mean(each.dropna().to_numpy(), units[each.notna()])
        for name, each in values.items()
        if len(set(units[each.notna()])) >= FEWEST_UNITS
    }


def _fixed_groups(panel: Panel) -> Ints:
    """A code for each series' group. Where groups are unknown or change, everybody is alone."""
    if panel.group is None or _partners_change(panel):
        return np.arange(len(panel))
    # A matching group may hold several fixed groups, and a label may recur in another game.
    keys = [panel.units, panel.first("group"), *([] if panel.phase is None else [panel.phase])]
    return panel.ids.groupby(keys, dropna=False).ngroup().to_numpy()


def _first_rounds(
    people: Panel, homes: Ints, sizes: Ints, like: Ints, rng: np.random.Generator
) -> Floats:
    """A group like that of each person in `like`: the real one if it is whole, else strangers."""
    first = people.grid(people.own)[:, 0]
    seen = ~np.isnan(first)
    whole = np.bincount(homes, seen)[homes] == sizes
    loose = first[seen & ~whole] if (seen & ~whole).any() else first[seen]
    amounts = rng.permutation(np.resize(rng.permutation(loose), sizes[like].sum()))
    for person, end in zip(like, np.cumsum(sizes[like]), strict=True):
        if whole[person]:
            amounts[end - sizes[person] : end] = first[seen & (homes == homes[person])]
    return amounts


def _partners_change(panel: Panel) -> bool:
    if panel.group is None:
        return False
    return bool((pd.Series(panel.group).groupby(panel.owner).nunique() > 1).mean() > 0.5)


class _Room:
    """One design's seats. Every model meets the same groups, first rounds and random numbers."""

    def __init__(self, people: Panel, n_bins: int, n_players: float, seed: int) -> None:
        rng, self.people, self.edges = np.random.default_rng(seed), people, bin_edges(n_bins)
        known, self.n_rounds = people.group_size is not None, int(people.horizons[0])
        sizes = people.first("group_size") if known else np.full(len(people), USUAL_GROUP_SIZE)
        sizes = np.maximum(np.rint(sizes), 2).astype(np.int64)
        # People are drawn at even steps along the groups. A large group's members count for less.
        n_groups, homes = max(1, round(n_players * np.mean(1 / sizes))), _fixed_groups(people)
        order = np.argsort(homes, kind="stable")
        reach = np.cumsum(1 / sizes[order]) / np.sum(1 / sizes)
        like = order[np.searchsorted(reach[:-1], (np.arange(n_groups) + rng.random()) / n_groups)]
        seat = np.repeat(np.arange(n_groups), sizes[like])
        self.size, n = sizes[like][seat], len(seat)
        self.first = _first_rounds(people, homes, sizes, like, rng)
        self.luck = rng.random((self.n_rounds, 2, n))
        columns = {"participant": np.arange(n), "matching_group": seat, "group_size": self.size}
        if people.mpcr is not None:
            columns["mpcr"] = people.first("mpcr")[like][seat]
        self.groups = np.tile(seat[:, None], self.n_rounds)
        if _partners_change(people):
            self._rematch(columns, rng)
        rows = pd.DataFrame(columns).merge(
            pd.DataFrame({"round": np.arange(self.n_rounds) + 1}), how="cross"
        )
        self.frame = rows.assign(own=0.0, others=0.0, game_start=1, game_end=self.n_rounds)
        self.so_far = [Panel(self.frame[rows["round"] <= t]) for t in range(2, self.n_rounds + 1)]

    def play(self, forecast: Forecast) -> pd.DataFrame:
        """Round by round, each player draws a bin from the forecast given the game so far."""
        own, others = np.zeros((2, *self.groups.shape))
        own[:, 0], design = self.first, np.zeros(len(own), dtype=np.int64)
        for t, group in enumerate(self.groups.T):
            if t:
                # This round's zeros stand in for what is not yet known, and no forecast reads them.
                known = {"own": own[:, : t + 1].ravel(), "others": others[:, : t + 1].ravel()}
                chances = forecast(self.so_far[t - 1].assign(**known), design)[t - 1 :: t]
                chosen = (chances.cumsum(axis=1)[:, :-1] < self.luck[t, 0, :, None]).sum(axis=1)
                own[:, t] = self._amounts(chosen, own[:, t - 1], self.luck[t, 1])
            others[:, t] = (np.bincount(group, own[:, t])[group] - own[:, t]) / (self.size - 1)
            others[:, t] = others[:, t].clip(0, 1)
        played = {"own": own.ravel(), "others": others.ravel(), "group": self.groups.ravel()}
        return self.frame.assign(**played, simulated=True)

    def _rematch(self, columns: dict[str, Ints], rng: np.random.Generator) -> None:
        """Strangers meet within sessions of about the data's size, among groups like their own."""
        seats = pd.DataFrame(columns)
        kind = seats.groupby(list(seats.filter(["group_size", "mpcr"])))
        per_session = np.maximum(2, len(self.people) // (self.people.units.max() + 1) // self.size)
        place = kind.cumcount() // (self.size * per_session)
        session = columns["matching_group"] = (
            seats.groupby([kind.ngroup(), place]).ngroup().to_numpy()
        )
        in_order = seats["matching_group"].to_numpy()[np.argsort(session, kind="stable")]
        for group in self.groups.T:
            group[np.lexsort([rng.random(len(group)), session])] = in_order

    def _amounts(self, chosen: Ints, last: Floats, luck: Floats) -> Floats:
        """A real contribution from the chosen bin: if there is one, after the same last amount."""
        people, n_bins = self.people, len(self.edges) - 1
        rows = people.streak > 0
        real, before = people.own[rows], people.lag(people.own)[rows]
        amounts = (chosen + 0.5) / n_bins
        for levels in (0, _LEVELS):
            keys = np.rint(before * levels) * n_bins + to_bins(real, self.edges)
            order, wanted = (
                np.argsort(keys, kind="stable"),
                np.rint(last * levels) * n_bins + chosen,
            )
            low, high = (np.searchsorted(keys[order], wanted, side) for side in ("left", "right"))
            found = high > low
            amounts[found] = real[order[(low + luck * (high - low)).astype(np.int64)[found]]]
        return amounts
