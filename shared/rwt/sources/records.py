"""Many named signatures as one structured array, a record each."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from rwt.errors import MismatchError
from rwt.methods import METHODS
from rwt.options import WalkOptions
from rwt.signatures import TABLES, Curves, Signature

Records = NDArray[np.void]
MEMBER = "\0"  # in an origin, between a file and the name of one of its many graphs
_CACHED_RECORDS = 256


class Identity(NamedTuple):
    """How a later build recognises a graph."""

    name: str
    origin: str
    """Where the graph was read; empty if it came from memory."""
    fingerprint: bytes
    """A digest of its content."""
    read_options: str = "{}"
    """Those that were given, as JSON."""
    activity: bytes = b""
    """See `rwt.sources.activity`. Empty if the graph came as a signature."""


def record_type(options: WalkOptions) -> np.dtype[np.void]:
    """The fields are `Signature`'s. This is also the layout in a collection file."""
    curves = METHODS[options.method].curves
    counts = [(name, "<i8") for name in ("n_nodes", "n_edges", "runs")]
    tables = [(name, "<f8", (curves, options.iterations)) for name in TABLES]
    return np.dtype([*counts, ("thresholds", "<f8", (curves,)), *tables])


def to_records(signatures: Sequence[Signature], options: WalkOptions) -> Records:
    records = np.empty(len(signatures), record_type(options))
    for field in (records.dtype.names or ()) if signatures else ():
        records[field] = [getattr(signature, field) for signature in signatures]
    return records


def require_same_options(found: WalkOptions, wanted: WalkOptions, what: str) -> None:
    """A collection's graphs are all walked alike."""
    for name, value in msgspec.structs.asdict(found).items():
        if value != (other := getattr(wanted, name)):
            raise MismatchError(f"{what} was made with {name} {value!r}, not {other!r}.")


class Table:
    """What a collection holds."""

    def __init__(self, options: WalkOptions) -> None:
        self.options = options
        self.identities: list[Identity] = []
        self.positions: dict[str, int] = {}
        self._parts = [to_records([], options)]  # joined when read, so that adding copies nothing
        self._columns: Curves | None = None

    @property
    def records(self) -> Records:
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        return self._parts[0]

    @property
    def rates(self) -> Curves:
        """Graphs x curves x iterations."""
        return self.records["rates"]

    def rate_columns(self) -> Curves:
        """Curves x iterations x graphs, for searches. It is made once, and kept."""
        if self._columns is None:
            columns = np.empty((*self.rates.shape[1:], len(self.rates)))
            for start in range(0, len(self.rates), _CACHED_RECORDS):
                rows = slice(start, start + _CACHED_RECORDS)
                columns[..., rows] = self.rates[rows].transpose(1, 2, 0)
            self._columns = columns
        return self._columns

    def signature(self, position: int) -> Signature:
        n_nodes, n_edges, runs, *arrays = self.records[position].item()
        thresholds, rates, spread, sinks, degree, crowding = map(np.array, arrays)
        return Signature(
            rates, spread, sinks, degree, crowding, thresholds, runs, n_nodes, n_edges, self.options
        )

    def put(self, identities: Sequence[Identity], records: Records) -> None:
        """A graph takes the place of its namesake, or else goes last."""
        places = np.array([self.positions.get(identity.name, -1) for identity in identities])
        for index in np.flatnonzero(places >= 0).tolist():
            self.identities[places[index]] = identities[index]
            holder = self._parts[0] if places[index] < len(self._parts[0]) else self.records
            holder[places[index]] = records[index]
        for identity in compress(identities, (places < 0).tolist()):
            self.positions[identity.name] = len(self.identities)
            self.identities.append(identity)
        new = records[places < 0] if (places >= 0).any() else records
        self._parts = [*filter(len, self._parts), new]
        self._columns = None
