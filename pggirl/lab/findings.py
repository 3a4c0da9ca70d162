"""What `analyze` finds about everybody, whatever the length of their games."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core import Floats
from pggirl.core.rounds import game_means
from pggirl.data.reading.options import GAME
from pggirl.lab import comparisons, outcomes, strategies
from pggirl.lab.request import Request
from pggirl.report.wording import only_if


class Findings:
    """Estimates are made when first asked for, and the sections leave what they found here."""

    def __init__(self, request: Request) -> None:
        self.request, self.settings, self.design = request, request.settings, request.design
        self.panel = panel = request.design.panel
        self.answers: list[tuple[str, str]] = []  # for the first screen, by topic
        self.methods: list[str] = []  # a sentence for each thing that was computed
        self.notes: list[str] = []
        self.models: dict[str, Any] = {}
        self.people: dict[str, Any] = {}  # columns with one entry per series
        self.unit = outcomes.TOKENS if outcomes.in_tokens(panel) else outcomes.SHARE
        self.in_unit = "tokens" if self.unit == outcomes.TOKENS else "shares of the endowment"
        self.units = "participants" if panel.matching_group is None else "matching groups"
        self.counting = only_if(panel.phase is not None, " A person counts once in each phase.")

    def amounts(self, shares: Floats) -> Floats:
        """One share per row, in tokens if the endowment is known."""
        return shares * self.panel.column("endowment") if self.unit == outcomes.TOKENS else shares

    @property
    def most(self) -> float:
        """The most that anybody could give, in the same unit."""
        return self.amounts(np.ones(self.panel.n_observations)).max()

    @property
    def others_amounts(self) -> Floats:
        """The others' mean in the same unit."""
        known = "others_tokens" in self.panel.columns
        return self.panel.column("others_tokens") if known else self.amounts(self.panel.others)

    @cached_property
    def stated(self) -> strategies.Stated:
        """The strategy method's types. Without tables, nobody has one."""
        asked = "strategy" in self.request.recorded
        return strategies.stated(self.design, self.request.title_of) if asked else strategies.NONE

    @cached_property
    def outcomes(self) -> list[outcomes.Outcome]:
        """All that is compared, the mean contribution first."""
        found = outcomes.contributions(self.design)
        found += outcomes.recorded(self.design, self.request.recorded)
        found += outcomes.shares_of(self.stated.kinds, "Strategy type: ")
        taken = {each.measure for each in found}
        theirs = {
            f"{name} (your column)" if name in taken else name: values
            for name, values in self.request.outcomes.items()
        }
        return found + outcomes.own(self.design, theirs)

    @property
    def has_two_units(self) -> bool:
        """Whether shares add anything to tokens, which they do if endowments differ."""
        return self.unit == outcomes.TOKENS and bool(np.ptp(self.panel.column("endowment")))

    def to_show(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table's rows in the units that are worth showing."""
        if self.unit == outcomes.SHARE or self.has_two_units:
            return table
        return table[table["unit"] != outcomes.SHARE]

    @cached_property
    def means(self) -> pd.DataFrame:
        """Each outcome in each cell."""
        return comparisons.cell_means(self.design, self.outcomes)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Main effects and interactions."""
        terms = [({"factor": each.factor, "level": each.level}, each) for each in self.design.terms]
        return comparisons.compare(self.design, self.outcomes, terms)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair of cells."""
        labels = self.design.labels
        terms = [
            ({"a": labels[a], "b": labels[b]}, each) for (a, b), each in self.design.pairs.items()
        ]
        return comparisons.compare(self.design, self.outcomes, terms)

    @cached_property
    def _carried(self) -> list[str]:
        """The user's columns besides the keys. A parameter of the game is one if it was named."""
        named = [name for name in GAME if name in self.request.kept_as.values()]
        return list(pd.Index([*self.panel.kept, *named]).difference(self.panel.keys.columns, False))

    def participants(self, fitted: pd.DataFrame) -> pd.DataFrame:
        """One row per series, with the columns that are `fitted` by length of game."""
        panel, cell = self.panel, self.design.cell
        table = panel.ids.assign(
            rounds_played=panel.lengths,
            mean_own=game_means(panel, panel.own, cell),
            mean_others=game_means(panel, panel.others, cell),
            **self.people,
        ).join(fitted)
        if "cluster" in table:
            table.insert(1, "cluster", table.pop("cluster"))
        frame, keys = panel.to_frame(), panel.keys
        steady = [name for name in self._carried if not len(panel.changes(name))]
        theirs = keys.iloc[:, :-1].join(frame.filter(["matching_group", "simulated", *steady]))
        return _beside(table, theirs[np.diff(panel.owner, prepend=-1) > 0].reset_index(drop=True))

    def rounds(self, fitted: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
        """One row per series and round."""
        panel, frame = self.panel, self.panel.to_frame()
        each = people.filter(["phase", "cluster", "horizon"]).iloc[panel.owner]
        table = frame[["participant", "round", "own", "others"]].join(fitted)
        theirs = panel.keys.join(frame[self._carried])
        return _beside(
            table.join(each.reset_index(drop=True)),
            theirs.join(frame.filter(["group", "matching_group", "simulated"])),
        )


def _beside(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Add the user's columns. Ids that we have already are skipped, and other clashes renamed."""
    theirs = theirs.drop(columns=["participant", "phase", "round"], errors="ignore")
    return ours.join(theirs.rename(columns={name: f"{name}_original" for name in ours}))
