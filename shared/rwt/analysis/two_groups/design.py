"""A study's design: the two groups, their pairs or strata, and the splits that these allow."""

import logging
import math
import os
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, product

import numpy as np

from rwt import readers
from rwt.analysis.two_groups.results import DesignOptions
from rwt.arrays import Floats, Ints, Mask
from rwt.errors import InputError, OptionError
from rwt.options import is_missing, take
from rwt.readers.problems import listed
from rwt.sources.listing import NamedSources, named_sources
from rwt.sources.paths import as_text
from rwt.sources.records import file_of

Group = tuple[str, NamedSources]
# Many graphs take long to permute, and leave little doubt.
PERMUTATIONS, MANY, PERMUTATIONS_OF_MANY = 9_999, 1_000, 999
_log = logging.getLogger("rwt")


class Design:
    def __init__(self, options: dict[str, object]) -> None:
        """Remove the `DesignOptions` from `options`."""
        # In Python, `strata` may be the labels themselves.
        is_column = isinstance(options.get("strata"), str)
        self._labels = None if is_column else options.pop("strata", None)
        if isinstance(path := options.get("participants"), os.PathLike):
            options["participants"] = os.fsdecode(path)
        self.options = asked = take(DesignOptions, options)
        if (asked.participants is None) == bool(asked.group or asked.pair or asked.strata):
            raise OptionError("--participants goes with --group, --pair or --strata, its columns.")
        if asked.paired and asked.group and not asked.pair:
            raise OptionError("With --group, name the column that pairs the graphs: --pair COLUMN.")

    def groups(self, a: object, b: object) -> list[Group]:
        """The two groups. A table's `group` column parts the graphs of `a`."""
        if (b is None) != bool(self.options.group):
            raise OptionError("Give either a second group, or --participants with --group.")
        if not self.options.group:
            return [group_of(a, "the first group"), group_of(b, "the second group")]
        column, _, chosen = self.options.group.partition("=")
        table = os.path.realpath(str(self.options.participants))
        sources = (s for s in named_sources(a) if os.path.realpath(file_of(s.origin)) != table)
        graphs = {source.name: source.item for source in sources}
        values = self._column(column, graphs)
        found = sorted(set(values.values()))
        names = chosen.split(",") if chosen else found
        if len(names) != 2 or len(set(names) & set(found)) != 2:
            hint = f"a test takes two of them, as in --group {column}=FIRST,SECOND"
            raise InputError(f"The graphs' values of {column!r} are {listed(found)}, and {hint}.")
        if unlisted := [name for name in graphs if values.get(name) not in names]:
            _log.warning("Left out, as they are in neither group: %s.", listed(unlisted))
        _log.info("The first group is %s, and the second is %s.", *names)
        return [group_of({g: graphs[g] for g in values if values[g] == n}, n) for n in names]

    def splits(self, first: Sequence[str], second: Sequence[str], seed: int) -> "Splits":
        """The permutations of two groups whose graphs have these names."""
        sizes, labels = (len(first), len(second)), self._strata(first, second)
        if sizes == (1, 1):
            hint = "Use compare or diff, or give a group as a folder or a glob in quotes"
            raise InputError(f"The groups hold one graph each. {hint}.")
        shared = set(labels[: sizes[0]]) & set(labels[sizes[0] :])
        if not shared:
            raise InputError("No pair or stratum has graphs of both groups, so there is no test.")
        named = zip([*first, *second], labels, strict=True)
        if alone := [name for name, label in named if label not in shared]:
            _log.warning("The other group has no graph to hold against %s.", listed(alone))
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        strata = np.array([numbers[label] for label in labels])
        return Splits(sizes, strata, self.options.permutations, seed)

    def _strata(self, first: Sequence[str], second: Sequence[str]) -> Sequence[Hashable]:
        """A label for each graph. A pair is a stratum of two."""
        asked, names = self.options, [*first, *second]
        columns = [*filter(None, [asked.pair, *(asked.strata or "").split(",")])]
        if asked.paired and not asked.pair:
            return _pairs(first, second)
        if columns:
            by_column = (_in_order(self._column(each, names), names, each) for each in columns)
            return list(zip(*by_column, strict=True))
        labels = [0] * len(names) if self._labels is None else self._labels
        return _in_order(labels, names, "stratum")

    def _column(self, column: str, names: Iterable[str]) -> dict[str, str]:
        """By a graph's name, the column's value in the row whose id is a part of that name."""
        path = str(self.options.participants)
        try:
            table = readers.read_labels(path, path, column.strip())
        except InputError as error:
            raise InputError(str(error).replace("--labels", "an option")) from None
        rows = list(table.items())[1:] if isinstance(table, dict) else []  # less the header
        cells = {_words(id_): str(cell or "").strip() for id_, cell in rows}
        values = {}
        for name in names:
            words = _words(name)
            parts = {words[at:stop] for stop in range(len(words) + 1) for at in range(stop)}
            ids = sorted(parts & cells.keys(), key=len, reverse=True)
            if len(ids) > 1 and len(ids[0]) == len(ids[1]):
                raise InputError(f"Several rows of {path} fit {name}; give whole names as ids.")
            if ids and cells[ids[0]].casefold() not in ("", "n/a", "na", "nan"):
                values[name] = cells[ids[0]]
        if not values:
            fault = f"is part of a graph's name, such as {next(iter(names), '')}"
            raise InputError(f"No id in the first column of {path} that has a {column!r} {fault}.")
        return values


def group_of(graphs: object, name: str) -> Group:
    """A group goes by its path if it has one, and else by `name`."""
    name = as_text(os.fsdecode(graphs) if isinstance(graphs, str | os.PathLike) else name)
    if (sources := named_sources(graphs)).peek() is None:
        raise InputError(f"Found no graphs in {name}.")
    return name, sources


def _words(name: str) -> tuple[str, ...]:
    """Runs of letters and of digits, without the leading zeros that a spreadsheet drops.

    >>> _words("Sub-007_rest.csv")
    ('sub', '7', 'rest', 'csv')
    """
    return tuple(word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", name.casefold()))


def _pairs(first: Sequence[str], second: Sequence[str]) -> Sequence[Hashable]:
    lone = sorted(set(first) ^ set(second))
    if not lone:
        return [*first, *second]
    if len(first) != len(second) or set(first) & set(second):
        have = f"These have {len(first)} and {len(second)}, and only one has {listed(lone)}"
        raise InputError(f"Paired groups need the same names, or else as many graphs. {have}.")
    _log.info("Paired in order, from %s with %s.", first[0], second[0])
    return [*range(len(first))] * 2


def _in_order(labels: object, names: Sequence[str], what: str) -> Sequence[Hashable]:
    """Each graph's label, from a mapping by name or from a sequence."""
    if isinstance(labels, Mapping):
        labels = map({str(name): label for name, label in labels.items()}.get, names)
    ordered = list(labels) if isinstance(labels, Iterable) else []
    if len(ordered) != len(names) or not all(isinstance(each, Hashable) for each in ordered):
        wanted = f"a label for each of the {len(names)} graphs that were read"
        raise OptionError(f"strata needs {wanted}, as a list or a mapping from their names.")
    if missing := [name for name, label in zip(names, ordered, strict=True) if is_missing(label)]:
        raise InputError(f"No {what} is given for {listed(missing)}.")
    return ordered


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
