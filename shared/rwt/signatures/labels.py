"""The shares of many graphs' labels, as the rows of a sparse matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rwt.arrays import Floats, Ints, Ints32
from rwt.score import label_score, metric_of
from rwt.signatures.signature import Signature
from rwt.signatures.tables import blocks_of, label_counts
from rwt.walk.record import HASH_BITS

_GRID = 2.0**46  # shares are whole multiples of its inverse, so their sums are exact


class LabelShares(NamedTuple):
    """Row `i` has the entries from `starts[i]` up to `starts[i + 1]`."""

    keys: Ints
    """Of each column, ascending."""
    starts: Ints
    columns: Ints32
    shares: Floats
    totals: Floats
    """Of each row. It is NaN for a graph that lacks these labels."""

    def scores(self, other: "LabelShares", row: int) -> Floats:
        """Of one row of `other` against each of these. It is NaN where either lacks labels."""
        own = slice(other.starts[row], other.starts[row + 1])
        keys, spread = other.keys[other.columns[own]], np.zeros(len(self.keys))
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        is_known = self.keys[places] == keys if len(self.keys) else places > 0
        spread[places[is_known]] = other.shares[own][is_known]
        lesser = np.zeros(len(self.shares) + 1)
        np.minimum(spread[self.columns], self.shares, out=lesser[:-1])
        overlaps = np.add.reduceat(lesser, self.starts[:-1]) * (np.diff(self.starts) > 0)
        return label_score(self.totals, other.totals[row], overlaps)

    def folded(self, width: int) -> Floats:
        """As a dense array of at most that many columns, whose scores are no higher.

        The commonest labels get a column each, and if there are more, the rest share a quarter.
        """
        order = np.argsort(-np.bincount(self.columns, self.shares, len(self.keys)), kind="stable")
        ranks, own = order.argsort(), width - width // 4 * (len(order) > width)
        places = np.where(ranks < own, ranks, own + ranks % max(width - own, 1))
        dense = np.zeros((max(min(len(order), width), 1), len(self.totals))).T
        rows = np.arange(len(dense)).repeat(np.diff(self.starts))
        np.add.at(dense, (rows, places[self.columns]), self.shares)
        dense[np.isnan(self.totals)] = np.nan
        return dense


def label_shares(signatures: Sequence[Signature], part: str, iterations: int) -> LabelShares:
    """`part` names the labels or the labelled arcs."""
    options, totals = signatures[0].options, np.full(len(signatures), np.nan)
    # Room for as many entries as the records could hold. Pages that stay untouched take no memory.
    room = sum(len(each.record) for each in signatures) // (16 if options.flow_version > 1 else 4)
    columns, shares, end = np.empty(room, np.int32), np.empty(room), 0
    sizes, blocks = np.zeros(len(signatures) + 1, np.int64), []
    for rows, plain, parts in blocks_of(signatures):
        if part not in parts:
            continue
        places, data = parts[part]
        weights = metric_of(options).label_weights(plain["n_edges"][places].astype(float))
        if options.flow_version == 1:
            weights[:, 1 + iterations :] = 0
        found = label_counts(data, options.flow_version)
        cells = found.owners * weights.shape[1] + found.rounds
        sums = np.bincount(cells, found.counts, weights.size)
        # A round with nothing to count has all its weight on the hash 0.
        empty = np.flatnonzero(sums == 0)
        own = np.append(found.counts * weights.ravel()[cells] / sums[cells], weights.ravel()[empty])
        owners, rounds = np.divmod(np.append(cells, empty), weights.shape[1])
        order = np.argsort(owners, kind="stable")
        own_keys = np.append(found.keys, rounds[len(cells) :] << HASH_BITS)[order]
        entries, end = slice(end, end + len(own)), end + len(own)
        distinct, columns[entries] = np.unique(own_keys, return_inverse=True)
        blocks.append((distinct, entries))
        shares[entries] = np.rint(own[order] * _GRID) / _GRID
        sizes[1:][rows][places] = np.bincount(owners)
        totals[rows][places] = np.bincount(owners[order], shares[entries])
    keys = np.unique(np.concatenate([sizes[:0], *(distinct for distinct, _ in blocks)]))
    for distinct, entries in blocks:
        columns[entries] = keys.searchsorted(distinct)[columns[entries]]
    return LabelShares(keys, sizes.cumsum(), columns[:end], shares[:end], totals)
