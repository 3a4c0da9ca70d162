"""Checked collections of series, and their layout for the kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pggirl.compiled.lanes import LANES, buffer
from pggirl.core import DataError, Flags, Floats, Ints, Panel, require
from pggirl.warping.kernels import Blocks

SeriesLike = Panel | ArrayLike | Sequence[ArrayLike]
# Toy series can form a symmetric table by chance, but only a small one of few values.
_TOY_SERIES, _TOY_VALUES = 6, 3


@dataclass(frozen=True)
class SeriesSet:
    """Series with the same channels, padded with zeros to one array.

    A panel's series are as long as their games, with NaN in the rounds that were missed.
    """

    values: Floats  # (series, round, channel)
    lengths: Ints

    @classmethod
    def of(cls, series: "SeriesLike | SeriesSet") -> "SeriesSet":
        """Check a panel, an (n, T, d) or (n, T) array, or a list of (T, d) or (T,) arrays."""
        if isinstance(series, SeriesSet):
            return series
        if isinstance(series, Panel):
            return cls.from_panel(series)
        if {"round", "period", "own"} & {str(c).lower() for c in getattr(series, "columns", ())}:
            require.panel(series)  # its rows are rounds, and would pass for series
        floats = series if isinstance(series, np.ndarray) and series.dtype.kind == "f" else None
        if floats is not None and floats.ndim == 3 and floats.size:
            values = np.array(floats, np.float64, order="C")
            lengths = np.full(len(floats), floats.shape[1])
        else:
            items = _as_matrices(series)
            lengths = np.array([len(item) for item in items])
            values = _padded(np.concatenate(items), lengths)
        if not np.isfinite(values).all():
            index, step, _ = np.argwhere(~np.isfinite(values))[0]
            raise DataError(
                f"Series {index} has NaN or an infinite value in round {step + 1}. Remove the "
                "series or cut it short; pass series of unequal length as a list, without padding."
            )
        return cls(values, lengths)

    @classmethod
    def from_panel(cls, panel: Panel, channels: Sequence[str] = ("own", "others")) -> "SeriesSet":
        """These columns of a panel."""
        channels = [channels] if isinstance(channels, str) else channels
        rows = np.column_stack([panel.column(name) for name in channels]).astype(float)
        if not np.isfinite(rows).all():
            raise DataError(
                f"The columns {', '.join(channels)} have missing values. Choose complete ones."
            )
        lengths = panel.horizons
        values = _padded(np.full((lengths.sum(), len(channels)), np.nan), lengths)
        values[panel.owner, panel.steps] = rows
        return cls(values, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> Floats:
        return self.values[index, : self.lengths[index]]

    def take(self, which: Any) -> Self:
        """The series picked by a mask or by positions."""
        return type(self)(self.values[which], self.lengths[which])

    @property
    def channels(self) -> tuple[int, ...]:
        """Channel numbers. A tuple's length is part of its type, so numba unrolls loops over it."""
        return tuple(range(self.values.shape[2]))

    @property
    def n_observed(self) -> Ints:
        """Rounds that were not missed."""
        return self.lengths - np.isnan(self.values[:, :, 0]).sum(axis=1)

    @property
    def coverage(self) -> Floats:
        """The share of the game that was observed."""
        return self.n_observed / self.lengths

    @property
    def complete(self) -> Flags:
        """Which series missed no round."""
        return self.n_observed == self.lengths

    @property
    def means(self) -> Floats:
        """The first channel's mean, rounded so that means equal in tokens tie exactly."""
        return (np.nansum(self.values[:, :, 0], axis=1) / self.n_observed).round(12)

    def require_channels_of(self, other: "SeriesSet") -> None:
        """Refuse a comparison between different numbers of channels."""
        if self.channels != other.channels:
            raise DataError(
                f"Cannot compare series of {len(self.channels)} and {len(other.channels)} "
                "channels. Give each series the shape (rounds, channels)."
            )

    def require_equal_lengths(self, remedy: str) -> None:
        """Refuse series that cannot be compared round by round."""
        if np.ptp(self.lengths):
            raise DataError(
                f"Series of {self.lengths.min()} to {self.lengths.max()} rounds cannot be compared "
                f"round by round. {remedy}"
            )

    def blocks(self, band: int | None) -> Blocks:
        """The layout that the kernels read."""
        order = np.argsort(self.lengths, kind="stable")
        lengths = self.lengths[order]
        position = np.arange(len(self))
        # A band depends on both lengths, so under a band no block mixes lengths.
        lane = (position if band is None else position - np.searchsorted(lengths, lengths)) % LANES
        block = np.cumsum(lane == 0) - 1
        longest, n_channels = lengths[-1], len(self.channels)
        values = buffer((block[-1] + 1) * longest, n_channels)
        values[:] = 0
        by_block = values.reshape(-1, longest, n_channels, LANES)
        by_block[block, :, :, lane] = self.values[order, :longest]
        starts = np.append(np.flatnonzero(lane == 0), len(self))
        return Blocks(values, starts, order, lengths)

    def radius(self, band: int | None, *others: "SeriesSet") -> int:
        """The band as the kernels take it: without one, a radius that excludes nothing."""
        if band is None:
            return max(each.values.shape[1] for each in (self, *others))
        require.integer("band", band, 0)
        return int(band)


def _padded(rows: Floats, lengths: Ints) -> Floats:
    values = np.zeros((len(lengths), lengths.max(), rows.shape[1]))
    values[np.arange(lengths.max()) < lengths[:, None]] = rows
    return values


def _as_matrices(series: Any) -> list[Floats]:
    try:
        listed = series if isinstance(series, list | tuple) else np.asarray(series)
        items = [np.asarray(item, dtype=np.float64) for item in listed]
    except (TypeError, ValueError) as error:
        raise DataError(f"Series must be arrays of numbers ({error}).") from None
    if not items:
        raise DataError("There are no series. Give at least one.")
    if all(item.shape == (len(items),) for item in items):
        _refuse_distances(np.array(items))
    for index, item in enumerate(items):
        if item.size == 0:
            raise DataError(f"Series {index} is empty: it has no round 1. Remove it.")
        if item.ndim not in (1, 2):
            raise DataError(
                f"Series {index} has shape {item.shape}, not (rounds,) or (rounds, channels). "
                "Pass a list of series, or an array of shape (series, rounds, channels)."
            )
        items[index] = item.reshape(len(item), -1)
        if items[index].shape[1] != items[0].shape[1]:
            raise DataError(
                f"Series {index} has {items[index].shape[1]} channels and series 0 has "
                f"{items[0].shape[1]}. Give every series the same channels."
            )
    return items


def _refuse_distances(square: Floats) -> None:
    hollow = square.max() > 0 and square.min() >= 0 and np.allclose(square.diagonal(), 0)
    is_toy = len(square) <= _TOY_SERIES and len(np.unique(square)) <= _TOY_VALUES
    if hollow and np.allclose(square, square.T) and not is_toy:
        raise DataError(
            "This is a matrix of distances, not series: it is symmetric, with a zero diagonal. "
            "Pass the panel or the series; DTWClustering.fit(series, distances=matrix) reuses "
            "a matrix. If these are series, give them the shape (series, rounds, 1)."
        )
