"""Growing one tree on binned features, best leaf first.

A row's statistics (its hessian, then its gradients) are rounded to 32-bit integers and packed in
pairs. One addition then tallies two of them, and a sibling's tally is an exact subtraction.
"""

from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.core.compiling import njit
from automl.runtime.binned import at

_ROOM = 2.0**30  # for the sum of one statistic over all rows
compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@compiled
def _uniform(seed: int, turn: int) -> np.float32:
    """A number in [0, 1) that depends on nothing else, so that loops need no state."""
    key = np.uint32(np.uint32(seed + turn) * np.uint32(0x9E3779B1))
    key = np.uint32(np.uint32(key ^ (key >> np.uint32(15))) * np.uint32(0x85EBCA6B))
    key = np.uint32(np.uint32(key ^ (key >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.float32(np.int32(key >> np.uint32(8))) * np.float32(2.0**-24)


@compiled
def draw_rows(
    gradients: Array,
    hessians: Array,
    share: float,
    seed: int,
    sizes: Array,
    rows: Array,
    pairs: Array,
) -> tuple[int, np.float32, np.float32]:
    """Sample rows into `rows`, the badly fitted more often, and pack them into `pairs`.

    Returns their number, and the factors by which hessians and gradients were multiplied.
    """
    n_rows, total = len(hessians), np.float32(1e-30)
    for row in range(n_rows):
        sizes[row] = 0
    for direction in range(len(gradients)):
        for row in range(n_rows):
            sizes[row] += abs(gradients[direction, row])
    for row in range(n_rows):
        total += sizes[row]
    base = np.float32(1 if share >= 1 else share / 2)
    lift = np.float32(base * n_rows / total)
    gradient_sum, hessian_sum = total * 0, total * 0
    for row in range(n_rows):
        chance = min(np.float32(1), base + lift * sizes[row])
        weight = np.float32(_uniform(seed, row) < chance) / chance
        gradient_sum += weight * sizes[row]
        hessian_sum += weight * hessians[row]
        sizes[row] = weight
    per_gradient = np.float32(_ROOM / (gradient_sum + 1e-20))
    per_hessian = np.float32(_ROOM / (hessian_sum + 1e-20))
    for pair in range(len(pairs)):
        for row in range(n_rows):
            if pair:
                low = per_gradient * gradients[2 * pair - 1, row]
            else:
                low = per_hessian * hessians[row]
            high = per_gradient * gradients[2 * pair, row]
            low_half, high_half = np.int32(sizes[row] * low), np.int32(sizes[row] * high)
            pairs[pair, row] = (np.int64(high_half) << 32) + low_half
    count = 0
    for row in range(n_rows):
        rows[at(count)] = row
        count += sizes[row] > 0
    return count, per_hessian, per_gradient


@compiled
def _tally(
    bins: Array, widths: Array, columns: Array, rows: Array, pairs: Array, cells: Array, sums: Array
) -> None:
    """Fill `sums` with each statistic's running total over the bins of one column after another.

    A negative width means that the column has missing values. It then gets a second run, without
    them, for the splits that send them the other way.
    """
    last = len(columns) - 1
    for pair in range(len(pairs)):
        place = 0
        for first in range(0, len(columns), 4):  # four at once share the reads of rows and pairs
            a, b = at(columns[first]), at(columns[min(first + 1, last)])
            c, d = at(columns[min(first + 2, last)]), at(columns[min(first + 3, last)])
            n_lanes = min(4, len(columns) - first)
            # A lane with no column of its own spills into a spare one, which nobody reads.
            to_b = at(1 if n_lanes > 1 else 4)
            to_c = at(2 if n_lanes > 2 else 5)
            to_d = at(3 if n_lanes > 3 else 6)
            for position in range(len(rows)):
                row = rows[position]
                packed = pairs[pair, row]
                bin_a, bin_b, bin_c, bin_d = bins[a, row], bins[b, row], bins[c, row], bins[d, row]
                cells[0, bin_a] += packed
                cells[to_b, bin_b] += packed
                cells[to_c, bin_c] += packed
                cells[to_d, bin_d] += packed
            for lane in range(n_lanes):
                width, total = abs(widths[columns[first + lane]]), 0
                for cell in range(width):
                    total += cells[lane, cell]
                    cells[lane, cell] = 0
                    sums[at(2 * pair), at(place + cell)] = total
                    sums[at(2 * pair + 1), at(place + cell)] = (total + 2**31) >> 32
                place += width
                if widths[columns[first + lane]] < 0:
                    for stat in range(2 * pair, 2 * pair + 2):
                        missing = sums[stat, place - width]
                        for cell in range(place, place + width):
                            sums[at(stat), at(cell)] = sums[at(stat), at(cell - width)] - missing
                    place += width


@compiled
def _rate_splits(sums: Array, last: int, least_share: float, ridge: float, work: Array) -> None:
    """Put each split's gain in `work[0]`, or 0. `last` is the place of the leaf's totals."""
    n_places, unsplit = work.shape[1], np.float32(0)
    for place in range(n_places):
        work[0, place] = work[1, place] = 0
    for stat in range(1, len(sums)):
        total = np.float32(sums[stat, last])
        unsplit += total * total
        for place in range(n_places):
            left = np.float32(sums[at(stat), place])
            work[0, place] += left * left
            work[1, place] += (total - left) * (total - left)
    total, pull = np.float32(sums[0, last]), np.float32(ridge + 1)
    least, unsplit = np.float32(least_share * total + 1), unsplit / (total + pull)
    for place in range(n_places):
        left = np.float32(sums[0, place])
        gain = work[0, place] / (left + pull) + work[1, place] / (total - left + pull) - unsplit
        work[0, place] = max(gain, np.float32(0)) * np.float32(min(left, total - left) >= least)


@compiled
def _choose_split(gains: Array, ranks: Array, runs: Array, n_cuts: int, seed: int) -> int:
    """The place of the best split, or of the best among `n_cuts` random ones in each run.

    `ranks` is `gains` seen as integers, which keep their order and whose maximum vectorises.
    """
    if not n_cuts:
        key: Any = 0
        for place in range(len(ranks)):
            key = max(key, (np.int64(ranks[place]) << 32) | place)
        return key & 0xFFFFFFFF
    best = 0
    for run in range(len(runs) - 1):
        low, high = runs[run], runs[run + 1] - 1
        while low < high and gains[at(low)] == 0:
            low += 1
        while low < high and gains[at(high)] == 0:
            high -= 1
        for turn in range(run * n_cuts, (run + 1) * n_cuts):
            place = low + int(_uniform(seed, turn) * (high - low + 1))
            if turn == 0 or gains[at(place)] > gains[at(best)]:
                best = place
    return best


@compiled
def grow_tree(
    bins: Array,
    widths: Array,
    columns: Array,
    rows: Array,
    pairs: Array,
    least_rows: float,
    ridge: float,
    n_cuts: int,
    seed: int,
    spare_rows: Array,
    sums: Array,
    features: Array,
    splits: Array,
    gains: Array,
) -> int:
    """Write a tree's splits to the last three arrays, as `BinnedTrees` has them; return how many.

    `sums` is room for every leaf's tally, and `rows` is reordered.
    """
    runs, owners = np.empty(2 * len(columns) + 1, np.int64), np.empty(2 * len(columns), np.int64)
    n_runs = runs[0] = 0
    for column in columns:
        for shift in range(1 + (widths[column] < 0)):
            owners[n_runs] = 2 * column + shift
            runs[n_runs + 1] = runs[n_runs] + abs(widths[column])
            n_runs += 1
    n_places, most_leaves = runs[n_runs], len(sums)
    cells, work = np.zeros((7, 256), np.int64), np.empty((2, n_places), np.float32)
    ranks = work[0].view(np.int32)
    # By leaf: its stretch of `rows`, where its tally is kept, and its best split.
    leaves, best_gains = np.zeros((4, most_leaves), np.int64), np.empty(most_leaves, np.float32)
    starts, stops, slots, best_places = leaves[0], leaves[1], leaves[2], leaves[3]
    stops[0] = len(rows)
    n_splits: Any = np.int64(0)  # as a literal, it would have every callee compiled twice
    smaller = larger = n_splits
    while True:
        own, other = sums[n_splits], sums[slots[larger]]
        _tally(bins, widths, columns, rows[starts[smaller] : stops[smaller]], pairs, cells, own)
        for stat in range(len(own) if n_splits else 0):
            for place in range(n_places):
                other[stat, place] -= own[stat, place]
        for turn in range(2 if n_splits else 1):
            leaf = larger if turn else smaller
            best_gains[leaf], tally = 0, sums[slots[leaf]]
            count = stops[leaf] - starts[leaf]
            if count >= 2 * least_rows:
                _rate_splits(tally, runs[1] - 1, (least_rows - 0.5) / count, ridge, work)
                draw = seed + (2 * n_splits + turn) * n_runs * n_cuts
                best_places[leaf] = _choose_split(work[0], ranks, runs[: n_runs + 1], n_cuts, draw)
                best_gains[leaf] = work[0, best_places[leaf]]

        leaf = 0
        for rival in range(n_splits + 1):
            leaf = rival if best_gains[rival] > best_gains[leaf] else leaf
        if best_gains[leaf] <= 0:
            return n_splits
        run = 0
        while runs[run + 1] <= best_places[leaf]:
            run += 1
        column, shift = at(owners[run] // 2), owners[run] % 2
        tally, low = sums[slots[leaf]], best_places[leaf]
        # Bins that hold none of the leaf's rows tie, and their middle is the safest cut.
        while not n_cuts and low > runs[run] and tally[0, low - 1] == tally[0, low]:
            low -= 1
        best_places[leaf] = (low + best_places[leaf]) // 2
        if widths[column] > 0:  # training saw no missing values, so they go with the majority
            shift = int(tally[0, best_places[leaf]] < tally[0, runs[1] - 1] // 2)
        cut = best_places[leaf] - runs[run] - shift
        features[n_splits], gains[n_splits] = column, best_gains[leaf]
        splits[0, n_splits], splits[1, n_splits], splits[2, n_splits] = leaf, cut, shift
        n_splits += 1
        if n_splits + 1 == most_leaves:
            return n_splits

        middle, n_moved = starts[leaf], 0
        for position in range(starts[leaf], stops[leaf]):
            row = rows[at(position)]
            moves = np.uint8(bins[column, row] - shift) > cut
            rows[at(middle)] = spare_rows[at(n_moved)] = row
            middle, n_moved = middle + 1 - moves, n_moved + moves
        for position in range(n_moved):
            rows[at(middle + position)] = spare_rows[position]
        starts[n_splits], stops[n_splits], stops[leaf] = middle, stops[leaf], middle
        smaller, larger = (n_splits, leaf) if n_moved < middle - starts[leaf] else (leaf, n_splits)
        slots[larger], slots[smaller] = slots[leaf], n_splits


@compiled
def sum_by_leaf(leaves: Array, gradients: Array, hessians: Array, sums: Array) -> None:
    for output in range(len(gradients)):
        for row in range(gradients.shape[1]):
            sums[0, output, leaves[row]] += gradients[output, row]
            sums[1, output, leaves[row]] += hessians[output, row]


@compiled
def add_by_leaf(leaves: Array, values: Array, scores: Array) -> None:
    for output in range(len(scores)):
        for row in range(len(leaves)):
            scores[output, row] += values[output, leaves[row]]
