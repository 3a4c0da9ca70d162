"""A panel as binned states and actions."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pggirl.compiled.chains import Chains
from pggirl.core import DataError, Flags, Floats, Ints, Panel, require
from pggirl.core.bins import normalised, to_bins


@dataclass(frozen=True)
class Decisions:
    """Each round that follows an observed one: the state seen, the action, the state reached.

    A series' chain of intentions has a step for every round of the game from the second, up to its
    last decision. Where rounds are missing, the chain moves on unseen.
    """

    state: Ints
    action: Ints
    next_state: Ints
    step: Ints  # place in the series' chain
    lengths: Ints  # decisions per series
    rows: Flags  # which rows of the panel are decisions
    n_states: int
    n_actions: int

    @classmethod
    def of(
        cls, panel: Panel, edges: Floats, own_lag: bool = False, first_round: bool = False
    ) -> "Decisions":
        """The state is the others' last bin; with `own_lag`, `own bin * bins + others' bin`.

        With `first_round`, that round is a decision too, in a last state of its own.
        """
        require.panel(panel)
        if not (later := panel.streak > 0).any():
            raise DataError(
                "Intentions need games of at least two rounds, because a decision responds to the "
                "round before. Nobody here has two rounds in a row."
            )
        n_bins, steps = len(edges) - 1, panel.steps
        action, others = to_bins(panel.own, edges), to_bins(panel.others, edges)
        reached, n_states = (action * n_bins + others, n_bins**2) if own_lag else (others, n_bins)
        state = np.where(later, np.roll(reached, 1), n_states)
        rows = later | (first_round & (steps == 0))
        step = steps[rows] - (not first_round)
        lengths = np.bincount(panel.owner[rows], minlength=len(panel))
        n_states += first_round
        return cls(state[rows], action[rows], reached[rows], step, lengths, rows, n_states, n_bins)

    def __len__(self) -> int:
        return len(self.action)

    @cached_property
    def codes(self) -> Ints:
        """Index of each decision in a flattened (state, action) table, packed in lanes."""
        flat = self.state * self.n_actions + self.action
        return self.chains.pack_codes(flat, idle=self.n_states * self.n_actions)

    @cached_property
    def chains(self) -> Chains:
        """The layout that forward–backward reads."""
        return Chains.of(self.spans, self.positions)

    @cached_property
    def spans(self) -> Ints:
        """Steps in each series' chain."""
        return np.where(self.lengths > 0, self.step[np.cumsum(self.lengths) - 1] + 1, 0)

    @cached_property
    def positions(self) -> Ints:
        """Each decision's place when the chains are laid end to end."""
        return np.repeat(np.cumsum(self.spans) - self.spans, self.lengths) + self.step

    @cached_property
    def follows(self) -> Flags:
        """Which decisions come directly after another of the same series."""
        return (np.diff(self.positions, prepend=-2) == 1) & (self.step > 0)

    def dynamics(self) -> Floats:
        """P(next state | state, action), shape (S, A, S): frequencies, uniform where unseen."""
        shape = (self.n_states, self.n_actions, self.n_states)
        cells = np.ravel_multi_index((self.state, self.action, self.next_state), shape)
        counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
        # Nothing leads to a first round's state, which follows the whole sets of bins.
        reachable = np.arange(self.n_states) < self.n_states - self.n_states % self.n_actions
        return normalised(np.where(counts.any(axis=2, keepdims=True), counts, 1.0 * reachable))
