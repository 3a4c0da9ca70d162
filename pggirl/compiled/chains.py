"""Sequences of unequal length, packed so that each vector lane follows one of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pggirl.compiled.lanes import LANES, buffer
from pggirl.core import Floats, Ints


@dataclass(frozen=True)
class Chains:
    """Where each step of consecutive sequences goes in a packed (rows, columns, LANES) array.

    Sequences are taken longest first, `LANES` to a block, and a block has one row per step of its
    longest. A lane is idle after its sequence has ended.
    """

    lengths: Ints  # per sequence
    block_starts: Ints  # first row of each block, then the number of rows
    row: Ints  # per observed step
    lane: Ints  # per observed step
    live: Floats  # (rows, 1, LANES): 1 where a lane holds a step, observed or not, and 0 if idle

    @classmethod
    def of(cls, lengths: ArrayLike, observed: Ints | slice = slice(None)) -> "Chains":
        """The layout for sequences of these lengths. Empty ones take no room.

        Only the `observed` steps are packed and unpacked. A chain runs on through the others.
        """
        sizes = np.asarray(lengths, dtype=np.int64)
        order = np.argsort(-sizes, kind="stable")
        heights = sizes[order][: np.count_nonzero(sizes) : LANES]
        block_starts = np.append(0, np.cumsum(heights))
        block, lane = np.divmod(np.repeat(np.argsort(order), sizes), LANES)
        step = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        row, live = block_starts[block] + step, buffer(block_starts[-1], 1)
        live[:] = 0.0
        live[row, 0, lane] = 1.0
        return cls(sizes, block_starts, row[observed], lane[observed], live)

    def pack(self, values: Floats, idle: float) -> Floats:
        """From shape (steps, columns) to (rows, columns, LANES)."""
        packed = buffer(self.block_starts[-1], values.shape[1])
        packed[:] = idle
        packed[self.row, :, self.lane] = values
        return packed

    def pack_codes(self, codes: Ints, idle: int) -> Ints:
        """From shape (steps,) to (rows, LANES)."""
        packed = np.full((self.block_starts[-1], LANES), idle, dtype=np.int64)
        packed[self.row, self.lane] = codes
        return packed

    @cached_property
    def cells(self) -> Ints:
        """Each step's position in a flattened array of shape (rows, 1, LANES)."""
        return self.row * LANES + self.lane

    def unpack(self, packed: Floats) -> Floats:
        """From shape (rows, columns, LANES) to (steps, columns)."""
        return packed[self.row, :, self.lane]
