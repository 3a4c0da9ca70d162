"""The warping recurrence, written once, and the loops that drive it.

Games are short and pairs are many, so the vector lanes hold different pairs: one query series
against a block of `LANES` series. A pair with missed rounds keeps rounds of its own, and so takes
a block to itself.

There is no `fastmath`. Contributions lie on a grid, so paths often tie, and fused arithmetic
would break those ties differently from one processor to the next.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from pggirl.compiled.cache import kernel
from pggirl.compiled.lanes import LANES, buffer, load, minimum, repeat, store
from pggirl.core import Flags, Floats, Ints


class Blocks(NamedTuple):
    """Series in order of length, interleaved in blocks of at most `LANES`."""

    values: Floats  # (block * longest + round, channel, lane)
    starts: Ints  # (block + 1,) position in `order` of each block's first series
    order: Ints  # original index at each position
    lengths: Ints  # length at each position


@kernel(inline="always")
def _accumulate(
    query: Floats,
    blocks: Blocks,
    b: int,
    radius: int,
    channels: tuple[int, ...],
    table: Floats,
    keep_rows: bool,
) -> None:
    """Cumulative costs of `query` against block b. Row 0 and column 0 of `table` are its edges.

    Without `keep_rows`, each row overwrites row 0, which is all that a distance needs.
    """
    values, origin = blocks.values, b * blocks.lengths[-1]
    height, width = len(query), blocks.lengths[blocks.starts[b + 1] - 1]
    store(table, 0, 0, 0.0)
    for j in range(width):
        store(table, 0, j + 1, np.inf)
    for i in range(height):
        above, row = (i, i + 1) if keep_rows else (0, 0)
        first = max(0, i - radius - max(0, height - width))
        last = min(width, i + 1 + radius + max(0, width - height))
        diagonal, left = load(table, above, first), repeat(np.inf)
        store(table, row, first, left)
        for j in range(first, last):
            # In this order the load is part of the subtraction, which saves a fifth of the time.
            gap = query[i, 0] - load(values, origin + j, 0)
            cost = gap * gap
            for channel in range(1, len(channels)):
                gap = query[i, channel] - load(values, origin + j, channel)
                cost += gap * gap
            up = load(table, above, j + 1)
            left = cost + minimum(minimum(diagonal, up), left)
            store(table, row, j + 1, left)
            diagonal = up
        if last < width:
            store(table, row, last + 1, np.inf)


@kernel(inline="always")
def _trace_back(table: Floats, height: int, width: int, lane: int, path: Ints) -> int:
    """Write the path from its end, and return its length. Ties: diagonal, then up, then left."""
    i, j, length = height - 1, width - 1, 0
    while i >= 0:
        path[length, 0], path[length, 1] = i, j
        length += 1
        diagonal, up, left = table[i, j, lane], table[i, j + 1, lane], table[i + 1, j, lane]
        if j == 0 or (i > 0 and up < diagonal and up <= left):
            i -= 1
        elif i == 0 or left < diagonal:
            j -= 1
        else:
            i, j = i - 1, j - 1
    return length


@kernel
def fill_distances(
    values: Floats,
    lengths: Ints,
    blocks: Blocks,
    chosen: Ints,
    radius: int,
    channels: tuple[int, ...],
    symmetric: bool,
    out: Floats,
) -> None:
    """Distances from every query to the `chosen` blocks; each pair once if `symmetric`."""
    table, costs = buffer(1, blocks.lengths[-1] + 1), buffer(len(lengths), 1)
    for b in chosen:
        start, stop = blocks.starts[b], blocks.starts[b + 1]
        widths = blocks.lengths[start:stop]
        queries = blocks.order[:stop] if symmetric else np.arange(len(lengths))
        for q in range(len(queries)):
            query = values[queries[q], : lengths[queries[q]]]
            _accumulate(query, blocks, b, radius, channels, table, False)
            store(costs, q, 0, load(table, 0, widths[-1]))
            for lane in range(len(widths) if widths[0] < widths[-1] else 0):
                costs[q, 0, lane] = table[0, widths[lane], lane]
        _write_roots(costs, queries, blocks.order[start:stop], symmetric, out)


@kernel
def _write_roots(costs: Floats, rows: Ints, columns: Ints, mirror: bool, out: Floats) -> None:
    """In loops of their own the roots vectorise, and the writes overlap their cache misses."""
    flat = costs.reshape(-1)
    for cell in range(len(rows) * LANES):
        flat[cell] = np.sqrt(flat[cell])
    for q in range(len(rows)):
        row = out[rows[q]]
        for lane in range(len(columns)):
            row[uint64(columns[lane])] = costs[q, 0, lane]
    for lane in range(len(columns) if mirror else 0):
        row = out[columns[lane]]
        for q in range(len(rows)):
            row[uint64(rows[q])] = costs[q, 0, lane]


@kernel
def best_path(
    query: Floats, blocks: Blocks, radius: int, channels: tuple[int, ...]
) -> tuple[Ints, float]:
    """The path and its cost, between `query` and the one series in `blocks`."""
    height, width = len(query), blocks.lengths[0]
    table = buffer(height + 1, width + 1)
    path = np.empty((height + width, 2), dtype=np.int64)
    _accumulate(query, blocks, 0, radius, channels, table, True)
    length = _trace_back(table, height, width, 0, path)
    return path[:length][::-1], table[height, width, 0]


@kernel
def sum_aligned(
    centres: Floats, heights: Ints, blocks: Blocks, radius: int, channels: tuple[int, ...]
) -> tuple[Floats, Floats, Ints, Floats]:
    """Align each series with its nearest centre: one step of DBA, and of DBA k-means.

    Returns the sum and number of the points aligned with each round of each centre, and each
    series' centre and squared distance.
    """
    k, height, longest = len(centres), centres.shape[1], blocks.lengths[-1]
    tables = buffer(k * (height + 1), longest + 1)
    path = np.empty((height + longest, 2), dtype=np.int64)
    sums, counts = np.zeros(centres.shape), np.zeros((k, height, 1))
    nearest, costs = np.empty(len(blocks.order), dtype=np.int64), np.empty(len(blocks.order))
    for b in range(len(blocks.starts) - 1):
        for c in range(k):
            table = tables[c * (height + 1) :]
            _accumulate(centres[c, : heights[c]], blocks, b, radius, channels, table, True)
        for lane in range(blocks.starts[b + 1] - blocks.starts[b]):
            position = blocks.starts[b] + lane
            width, series = blocks.lengths[position], blocks.order[position]
            best, least = 0, np.inf
            for c in range(k):
                cost = tables[c * (height + 1) + heights[c], width, lane]
                best, least = (c, cost) if cost < least else (best, least)
            nearest[series], costs[series] = best, least
            table = tables[best * (height + 1) :]
            for step in range(_trace_back(table, heights[best], width, lane, path)):
                i, j = path[step, 0], path[step, 1]
                counts[best, i, 0] += 1
                for channel in range(len(channels)):
                    sums[best, i, channel] += blocks.values[b * longest + j, channel, lane]
    return sums, counts, nearest, costs


@kernel
def _room_for_pairs(longest: int, n_channels: int) -> tuple[Floats, Blocks, Ints]:
    """A query, a block of one series, and the rounds that each of the two keeps."""
    values = buffer(longest, n_channels)
    values[:] = 0
    block = Blocks(values, np.arange(2), np.arange(1), np.arange(1))
    return np.empty((longest, n_channels)), block, np.empty((2, longest), dtype=np.int64)


@kernel(inline="always")
def _keep(x: Floats, y: Floats, shared: bool, kept: Ints) -> int:
    """List the rounds seen in x, if `shared` without those that y missed, and count them."""
    count = 0
    for t in range(len(x)):
        kept[count] = t
        count += not (np.isnan(x[t, 0]) or (shared and t < len(y) and np.isnan(y[t, 0])))
    return count


@kernel(inline="always")
def _gather_pair(x: Floats, y: Floats, query: Floats, block: Blocks, kept: Ints) -> tuple[int, int]:
    """Copy the rounds that neither missed, or failing that each one's own, and count them."""
    height = width = 0
    for shared in (True, False):
        height, width = _keep(x, y, shared, kept[0]), _keep(y, x, shared, kept[1])
        if height and width:
            break
    for channel in range(x.shape[1]):
        for i in range(height):
            query[i, channel] = x[kept[0, i], channel]
        for j in range(width):
            block.values[j, channel, 0] = y[kept[1, j], channel]
    block.lengths[0] = width
    return height, width


@kernel
def fill_shared_distances(
    rows: tuple[Floats, Ints, Flags],
    columns: tuple[Floats, Ints, Flags],
    chosen: Ints,
    radius: int,
    channels: tuple[int, ...],
    symmetric: bool,
    out: Floats,
) -> None:
    """Distances in the `chosen` rows where either series missed a round, scaled to whole games.

    `rows` and `columns` hold values, lengths and which series are complete.
    """
    (xs, heights, x_complete), (ys, widths, y_complete) = rows, columns
    longest = max(xs.shape[1], ys.shape[1])
    query, block, kept = _room_for_pairs(longest, len(channels))
    table = buffer(1, longest + 1)
    for r in chosen:
        for c in range(r + 1 if symmetric else len(ys)):
            if x_complete[r] and y_complete[c]:
                continue
            x, y = xs[r, : heights[r]], ys[c, : widths[c]]
            height, width = _gather_pair(x, y, query, block, kept)
            _accumulate(query[:height], block, 0, radius, channels, table, False)
            out[r, c] = np.sqrt(table[0, width, 0] * max(len(x), len(y)) / max(height, width))
            if symmetric:
                out[c, r] = out[r, c]


@kernel
def add_shared_aligned(
    centre: Floats,
    values: Floats,
    lengths: Ints,
    radius: int,
    channels: tuple[int, ...],
    sums: Floats,
    counts: Floats,
) -> float:
    """Add series with missed rounds to the sums and counts of one centre. Returns their cost."""
    longest = max(len(centre), values.shape[1])
    query, block, kept = _room_for_pairs(longest, len(channels))
    table, path = buffer(longest + 1, longest + 1), np.empty((2 * longest, 2), dtype=np.int64)
    cost = 0.0
    for s in range(len(values)):
        height, width = _gather_pair(centre, values[s, : lengths[s]], query, block, kept)
        _accumulate(query[:height], block, 0, radius, channels, table, True)
        cost += table[height, width, 0]
        for step in range(_trace_back(table, height, width, 0, path)):
            i, j = kept[0, path[step, 0]], kept[1, path[step, 1]]
            counts[i, 0] += 1
            for channel in range(len(channels)):
                sums[i, channel] += values[s, j, channel]
    return cost
