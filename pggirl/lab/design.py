"""Factors and their cells, and the weights of each effect."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import combinations, permutations, product, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from pggirl.beyond.treatments import require_arms
from pggirl.core import DataError, Floats, Ints, Panel, ParameterError
from pggirl.core.games import WINDOW
from pggirl.core.panel_checks import natural_rank
from pggirl.data.reading import cells
from pggirl.data.reading.options import separated
from pggirl.lab import phases
from pggirl.lab.effects import Effect, estimate, group_means, in_use, mostly_have_one

MOST_CELLS = 60
ORDER = "order of play"
_HARDLY_ANY = 0.2


class Term(NamedTuple):
    """A main effect, an interaction or a pair of cells, as weights on the cells."""

    levels: dict[str, tuple[str, str]]  # each factor that is compared: from a level, to a level
    weights: Floats
    sides: list[Floats]  # see `effects.estimate`
    against: str  # in words, what is compared; of an interaction, the first factor
    to: str
    averaged_over: list[str]

    @property
    def is_interaction(self) -> bool:
        """Whether it is a difference of differences."""
        return len(self.sides) > 1

    @property
    def factor(self) -> str:
        """Such as "experiment × frame"; of two cells that differ in both, "experiment and frame"."""
        return (" × " if self.is_interaction else " and ").join(self.levels)

    @property
    def level(self) -> str:
        """Such as "2 × loss"."""
        return " × ".join(level for _, level in self.levels.values())

    @property
    def label(self) -> str:
        """Such as "experiment = 2 × frame = loss"."""
        return " × ".join(f"{name} = {level}" for name, (_, level) in self.levels.items())


class Design:
    """Which cell each series of a panel is in.

    Parameters
    ----------
    by : dict
        The panel's column for each factor, by the name that the user knows. A phase is one more,
        and so is the order of play, if it varies and no group is alone in its place.
    reference : levels
        The control of each factor. By default it is the first in natural order.
    deselected : DataFrame
        The `participant` and `phase` of rows that the user left out, which nobody missed.

    Attributes
    ----------
    panel : Panel
        With factors, each game lasts as long as the longest in its cell.
    cells : DataFrame
        One row for each combination of levels that occurs, and one column for each factor.
    crossed : DataFrame
        Those of `cells` on which main effects and interactions rest: not a common baseline.
    cell : array
        Each series' row of `cells`.
    absent_units, absent_cells : arrays
        An entry for each whole phase that a person missed.
    twins : dict
        Factors that are left out, with the earlier one or the interaction that says the same.
    """

    def __init__(
        self,
        panel: Panel,
        by: Mapping[str, str],
        reference: Sequence[str] = (),
        deselected: pd.DataFrame | None = None,
    ) -> None:
        for name, column in by.items():
            values = pd.Series(panel.first(column), name=name)
            if cells.as_levels(values).isna().any():
                raise DataError(
                    f"{name} is empty, or a missing code such as NA, for some participants. Fill it "
                    "in, or rename a true level. Or drop those people with --exclude, or whole "
                    "games with --where."
                )
            require_arms(values.nunique(), name)
        phases.require_one_at_a_time(panel)
        named = [] if panel.phase is None else [panel.keys.columns[-2]]
        phase = {name: "phase" for name in named if name not in (*by, *by.values())}
        columns = {**by, **phase}
        levels = {name: _levels(panel, column) for name, column in columns.items()}
        if (order := phases.order_of_play(panel)) is not None:
            codes = [each.codes for each in levels.values()]
            groups = pd.Series(panel.units).groupby([*codes, order]).nunique().unstack()
            if groups.count(axis=1).max() > 1 and groups.min(axis=None) > 1:
                levels[ORDER] = pd.Categorical(order).rename_categories(str)
        steady = [name for name in by if _is_steady(levels[name], panel.participants)]
        if steady:
            arms = [levels[name] for name in steady]
            for name in phase:
                levels[name] = phases.with_own_games_as_one(levels[name], arms)
        for name, level in _references(panel, columns, reference).items():
            if level not in (known := levels[name].categories):
                raise ParameterError(
                    f"--reference {level} is the game of one arm, and such games count as one phase. "
                    f"Give that arm's level of {' and '.join(steady)} instead."
                )
            levels[name] = levels[name].reorder_categories([level, *known.drop(level)])
        self.twins = _twins(pd.DataFrame(levels), [*reversed(steady), *reversed([*by])])
        self.factors = {
            name: each
            for name, each in levels.items()
            if name not in self.twins and len(each.categories) > 1
        }
        series = pd.DataFrame(self.factors, range(len(panel)))
        self.cell: Ints = series.groupby([*series] or np.zeros(len(panel))).ngroup().to_numpy()
        firsts = np.unique(self.cell, return_index=True)[1]
        self.cells = series.iloc[firsts].reset_index(drop=True)
        if len(self.cells) > MOST_CELLS:
            raise DataError(
                f"{' and '.join(self.factors)} make {len(self.cells)} cells, and at most "
                f"{MOST_CELLS} can be compared. Select some with --where."
            )
        periods = [name for name in self.factors if name == ORDER or columns[name] == "phase"]
        self.crossed = phases.crossed(self.cells, periods, steady)
        self._named_order: list[str] = []  # which does not tell when each game was played
        if order is None and periods:
            order = levels[periods[0]].codes
            self._named_order = [*filter(phases.ORDER_NAMES.search, self.cells.filter(steady))]
        self._period = 0 * firsts if order is None else order[firsts]  # when each cell is played
        self.units = panel.units
        self.absent_units, self.absent_cells = phases.absences(panel, self.cell, deselected)
        self.panel = _with_games_by_cell(panel, self.cell)

    @cached_property
    def names(self) -> list[str]:
        """Each cell in words, such as "frame = loss, phase = 2"."""
        rows = self.cells.to_dict("records")
        return [", ".join(f"{name} = {row[name]}" for name in row) for row in rows] or ["All"]

    @cached_property
    def labels(self) -> list[str]:
        """Each cell as the files call it: with one factor, just its level."""
        return list(self.cells.iloc[:, 0]) if len(self.factors) == 1 else self.names

    @cached_property
    def headings(self) -> list[str]:
        """Each cell for a legend or a column, where a bare number would say nothing."""
        return self.names if any(label[:1].isdigit() for label in self.labels) else self.labels

    @cached_property
    def sessions(self) -> Ints:
        """Each matching group's session. It is its own if it has none, or if any spans two."""
        if "lab_session" in self.panel.columns:
            labels = pd.Series(self.panel.column("lab_session")).groupby(
                self.units[self.panel.owner]
            )
            if labels.nunique().max() == 1:
                codes = pd.factorize(labels.first())[0]
                return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
        return np.arange(self.units.max() + 1)

    @cached_property
    def has_sessions(self) -> bool:
        """Whether any session holds several matching groups."""
        return len(set(self.sessions)) < len(self.sessions)

    def means(self, values: Floats) -> Floats:
        """One value per series as one mean per matching group and cell."""
        return group_means(values, self.units, self.cell, len(self.cells))

    def by_session(self, means: Floats) -> Floats:
        """`means` with one row per session."""
        session, cell = np.meshgrid(self.sessions, range(len(self.cells)), indexing="ij")
        return group_means(means.ravel(), session.ravel(), cell.ravel(), len(self.cells))

    def means_with_absent(self, values: Floats, stand_ins: Floats) -> Floats:
        """`means`, in which whoever missed a phase has that cell's entry of `stand_ins`."""
        return group_means(
            np.append(values, stand_ins[self.absent_cells]),
            np.append(self.units, self.absent_units),
            np.append(self.cell, self.absent_cells),
            len(self.cells),
        )

    def mean(self, means: Floats, cell: int) -> Effect:
        """A cell's mean, with its interval."""
        return estimate(means, 1.0 * (np.arange(len(self.cells)) == cell))

    def varies_within(self, factor: str, who: np.ndarray | None = None) -> bool:
        """Whether any matching group, or any of `who`, has several levels of a factor."""
        return not _is_steady(self.factors[factor], self.units if who is None else who)

    def compared_within(self, factor: str, sessions: bool = False) -> bool:
        """Whether any of a factor's effects lies within groups, or within sessions."""
        return not all(self.lie_between(factor, sessions))

    def lie_between(self, factor: str, sessions: bool = False) -> list[bool]:
        """For each of the `effects_of` a factor: is it between groups or sessions?"""
        played = self.means(np.ones(len(self.cell)))
        return [
            self.is_between(in_use(played, term.weights, term.sides), term.sides[0], sessions)
            for term in self.effects_of(factor)
        ]

    def main_effects(self, factor: str) -> list[Term]:
        """Those of the `terms` that compare only this factor."""
        return [each for each in self.terms if [*each.levels] == [factor]]

    def effects_of(self, factor: str) -> list[Term]:
        """A factor's main effects, or else the pairs of cells that stand in for them."""
        stand_ins = (pair for main, pair in self.nearest_pairs() if factor in main)
        return self.main_effects(factor) or [*stand_ins]

    def is_between(self, means: Floats, side: Floats, sessions: bool) -> bool:
        """Whether most groups, or sessions, have one level of a `side` in the `means` in use.

        For sessions, one at a time is enough: a crossover's effect compares those of two orders.
        """
        group, cell = np.nonzero(np.isfinite(means) * side)
        rooms = self.sessions[group] if sessions else group
        if sessions and {*self._period[side < 0]} & {*self._period[side > 0]}:
            rooms = rooms * len(side) + self._period[cell]
        elif sessions and self._named_order:  # any two games may be the ones that swap
            orders = self.cells.groupby(self._named_order, observed=True).ngroup().to_numpy()
            if mostly_have_one(orders[self.cell], self.sessions[self.units]):
                return True
        return mostly_have_one(side[cell], rooms)

    @property
    def reference(self) -> str:
        """The level of each factor that effects are measured from."""
        return ", ".join(f"{name} = {each[0]}" for name, each in _present(self.crossed).items())

    @cached_property
    def terms(self) -> list[Term]:
        """Main effects and then interactions against the reference, unless they need an empty cell."""
        terms, present = [], _present(self.crossed)
        cells = self.crossed.reindex(self.cells.index)  # any other cell has no level, and no weight
        held = "".join(f", {name} = {each[0]}" for name, each in present.items() if len(each) == 1)
        for levels in _comparisons(present):
            sides = [
                1.0 * (cells[name] == to).to_numpy() - (cells[name] == start).to_numpy()
                for name, (start, to) in levels.items()
            ]
            others = [name for name in present if name not in levels and len(present[name]) > 1]
            signs, copies = np.prod(sides, axis=0), np.prod([len(present[n]) for n in others])
            weights, complete = signs / copies, np.count_nonzero(signs) == 2 ** len(levels) * copies
            if complete and estimate(self.means(np.ones(len(self.cell))), weights, sides).groups:
                (name, (start, to)), *_ = levels.items()
                words = f"{name} = {start}{held}", f"{name} = {to}{held}"
                terms.append(Term(levels, weights, sides, *words, others))
        return terms

    @cached_property
    def pairs(self) -> dict[tuple[int, int], Term]:
        """Every pair of cells, the second less the first."""
        rows, pairs = self.cells.to_dict("records"), {}
        for a, b in combinations(range(len(rows)), 2):
            weights = 1.0 * (np.arange(len(rows)) == b) - (np.arange(len(rows)) == a)
            levels = {
                str(name): (rows[a][name], level)
                for name, level in rows[b].items()
                if level != rows[a][name]
            }
            pairs[a, b] = Term(levels, weights, [weights], self.names[a], self.names[b], [])
        return pairs

    def nearest_pairs(self) -> Iterator[tuple[dict[str, tuple[str, str]], Term]]:
        """Each main effect's levels, with each pair of cells that differs in least besides."""
        for levels in takewhile(lambda each: len(each) == 1, _comparisons(_present(self.cells))):
            ((name, step),) = levels.items()
            near = [p for p in self.pairs.values() if set(p.levels.get(name, ())) == set(step)]
            fewest = min((len(pair.levels) for pair in near), default=0)
            yield from ((levels, pair) for pair in near if len(pair.levels) == fewest)


def _is_steady(levels: pd.Categorical, who: np.ndarray) -> bool:
    """Whether each of `who` keeps to one level."""
    return bool(pd.Series(levels.codes).groupby(who).nunique().max() == 1)


def _twins(levels: pd.DataFrame, dispensable: list[str]) -> dict[str, str]:
    """See `Design`. If two factors determine a third, the first `dispensable` of the three goes."""

    @cache
    def count(*names: str) -> int:
        return levels.groupby([*names], observed=True).ngroups

    twins: dict[str, str] = {}
    for first, second in combinations(levels.columns, 2):
        if count(first) == count(second) == count(first, second):
            twins.setdefault(second, first)
    for name, a, b in permutations(levels.columns, 3):
        needs_both = count(name, a) > count(a) and count(name, b) > count(b)
        follows = name in dispensable and needs_both and count(name, a, b) == count(a, b)
        if follows and twins.keys().isdisjoint(three := levels.columns.intersection([name, a, b])):
            goes = next(each for each in dispensable if each in three)
            twins[goes] = " × ".join(three.drop(goes))
    return twins


def _present(cells: pd.DataFrame) -> dict[str, list[str]]:
    """Each factor's levels in these cells, the reference first."""
    return {str(name): list(each.sort_values().unique()) for name, each in cells.items()}


def _comparisons(levels: dict[str, list[str]]) -> Iterator[dict[str, tuple[str, str]]]:
    """Every step from the reference in one factor, then in two, and so on."""
    steps = {name: [(first, each) for each in rest] for name, (first, *rest) in levels.items()}
    for size in range(1, len(steps) + 1):
        for names in combinations(steps, size):
            for chosen in product(*(steps[name] for name in names)):
                yield dict(zip(names, chosen, strict=True))


def _levels(panel: Panel, column: str) -> pd.Categorical:
    """Labels go in the order of their numbers, so that the control usually comes first."""
    labels, behind = _texts(panel, column), _numbers(panel, column)
    numbers = cells.numbers_among(behind).to_numpy()
    order = np.argsort(
        numbers if np.isfinite(numbers).all() else natural_rank(behind), kind="stable"
    )
    return pd.Categorical(labels, labels[order].unique())


def _numbers(panel: Panel, column: str) -> pd.Series:
    """The values behind a column of labels, or else the column itself."""
    behind = column.removesuffix("_label")
    return _texts(panel, behind if behind in panel.columns else column)


def _texts(panel: Panel, column: str) -> pd.Series:
    return cells.as_text(pd.Series(panel.first(column))).astype(str)


def _references(panel: Panel, columns: Mapping[str, str], asked: Sequence[str]) -> dict[str, str]:
    """The level that each factor is to start from. One for each factor are taken in order."""
    known = {}
    for name, column in columns.items():
        labels = _texts(panel, column)
        # The later wins, so 1 means the label 1.0 before it means the code 1.
        spellings = pd.concat([_numbers(panel, column), labels.str.removesuffix(".0"), labels])
        known[name] = dict(zip(spellings.str.normalize("NFC"), [*labels] * 3, strict=True))
    texts = [unicodedata.normalize("NFC", text) for text in asked]
    wanted = separated(texts, lambda text: any(text in each for each in known.values()))
    treatments = [name for name in columns if columns[name] != "phase"]
    in_order = len(wanted) in (len(columns), len(treatments))
    found: dict[str, str] = {}
    for place, level in enumerate(map(str.strip, wanted)):
        having = [name for name in known if level in known[name] and name not in found]
        if in_order and list(known)[place] in having:
            having = [list(known)[place]]
        if len(having) != 1:
            choices = "; ".join(
                f"{name} has {', '.join(dict.fromkeys(each.values()))}"
                for name, each in known.items()
            )
            raise ParameterError(
                f"--reference {level} does not name the control of exactly one factor. Give one "
                f"level for each column of --by, in that order: {choices or 'there is none'}."
            )
        found[having[0]] = known[having[0]][level]
    return found


def _with_games_by_cell(panel: Panel, cell: Ints) -> Panel:
    """Within a cell, a group that stops early has dropped out, unless it goes on to its next game.

    But if hardly any groups of the whole experiment play to the end, and no other length is the
    usual one, the lengths differ by design, as under random stopping.
    """
    start = panel.first("round") - panel.steps[np.diff(panel.owner, prepend=-1) > 0]
    last = pd.Series(panel.rounds).groupby(panel.owner).max()
    last = last.groupby([panel.units, panel.ids.get("phase", start)]).transform("max")
    end = last.groupby([cell, start]).transform("max").to_numpy()
    finishing, commonest = (last == end).mean(), last.value_counts(normalize=True).max()
    by_design = finishing <= _HARDLY_ANY and commonest < 0.5 and panel.group is not None
    end = np.minimum(last.to_numpy() if by_design else end, phases.next_starts(panel) - 1)
    if np.array_equal(end - start + 1, panel.horizons) or not (cell.any() or by_design):
        return panel
    return panel.assign(**dict(zip(WINDOW, (start[panel.owner], end[panel.owner]), strict=True)))
