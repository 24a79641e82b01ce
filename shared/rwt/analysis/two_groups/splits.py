"""The permutation test: the ways to split the graphs into two groups, and p-values from them."""

import math
from collections.abc import Iterator
from itertools import chain, combinations, islice, product

import numpy as np

from rwt.arrays import Floats, Ints, Mask

LEVEL = 0.05  # a higher p-value is put down to chance
# Many graphs take long to permute, and leave little doubt.
PERMUTATIONS, MANY, PERMUTATIONS_OF_MANY = 9_999, 1_000, 999


class Splits:
    """The given split and its permutations. Graphs trade places only within their stratum."""

    def __init__(self, sizes: tuple[int, int], strata: Ints, drawn: int | None, seed: int) -> None:
        """`strata` has a number from 0 for each graph, with the first group's graphs first."""
        total, self.strata, self._seed = sum(sizes), strata, seed
        # No statistic tells the sides apart, and the smaller side is the quicker to enumerate.
        self._given = (np.arange(total) < sizes[0]) == (sizes[0] <= sizes[1])
        order = np.lexsort((~self._given, self.strata))
        members = np.split(order, np.bincount(self.strata).cumsum()[:-1])
        self._members = [(each, int(self._given[each].sum())) for each in members]

        drawn = drawn or (PERMUTATIONS if total <= MANY else PERMUTATIONS_OF_MANY)
        possible = math.prod(math.comb(len(each), chosen) for each, chosen in self._members)
        self.exact = possible <= drawn + 1
        self.count = min(possible, drawn + 1)
        mirrored = self.exact and all(len(each) == 2 * chosen for each, chosen in self._members)
        self.smallest_p = (1 + mirrored) / self.count

    def blocks(self, rows: int) -> Iterator[Mask]:
        """A row for each split, true for the graphs on one side. The given split comes first."""
        random = np.random.default_rng(self._seed)
        ways = (combinations(each.tolist(), chosen) for each, chosen in self._members)
        choices = product(*ways) if self.exact else iter(())
        for start in range(0, self.count, rows):
            block = np.zeros((min(rows, self.count - start), len(self._given)), bool)
            if self.exact:
                chosen = [[*chain(*choice)] for choice in islice(choices, rows)]
                np.put_along_axis(block, np.array(chosen), True, axis=1)
            else:
                block[:] = self._given
                drawn = block[start == 0 :]
                for each, _ in self._members:
                    drawn[:, each] = random.permuted(drawn[:, each], axis=1)
            yield block

    def balanced(self) -> Ints:
        """The places of as many graphs from each side of a stratum as its smaller side has."""
        kept = []
        for each, chosen in self._members:
            fewer = min(chosen, len(each) - chosen)
            kept += [*each[:fewer], *each[chosen : chosen + fewer]]
        return np.array(kept)

    def centred(self, values: Floats) -> Floats:
        """Each graph's row less the mean of its stratum. Rows of NaN stay so, and don't count."""
        centred = values.astype(float)
        for each, _ in self._members:
            if len(known := each[~np.isnan(values[each, 0])]):
                centred[each] -= centred[known].mean(axis=0)
        return centred


def p_values(observed: Floats, null: Floats, rounding: float) -> Floats:
    """The share of the splits' statistics, `null`, that reach each observed value.

    >>> p_values(np.array([3.0, 1.0]), np.array([3.0, 1.0, 2.0, 0.0]), 1e-9).tolist()
    [0.25, 0.75]
    """
    return (len(null) - np.searchsorted(np.sort(null), observed - rounding)) / len(null)
