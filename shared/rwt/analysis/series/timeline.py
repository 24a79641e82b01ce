"""What `changes` answers."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal

from rwt.analysis.collections.results import Row, html_preview
from rwt.options import Method
from rwt.signatures import Signature

Kind = Literal["steady", "spike", "shift", "empty", "partial"]
_CLOSEST = 3
Changed = Literal["structure", "size", "structure and size"]


@dataclass(frozen=True, slots=True)
class Snapshot:
    """One graph of a series, and how it stands to its neighbours in time."""

    index: int
    name: str
    kind: Kind
    """Empty and partial snapshots are not judged. A shift is the first of a new stretch."""
    nodes: int
    edges: int
    changed: Changed | None = None
    score: float | None = None
    """Against the median of its neighbours; for a shift, between the medians of its two sides."""
    limit: float | None = None
    """The highest score that the series' own variation explains."""
    size_ratio: float | None = None
    """The lower of the node ratio and the edge ratio, to that same baseline."""


@dataclass(frozen=True, slots=True)
class Drift:
    """A stretch with no shift in it, which yet ends far from where it began."""

    first: int
    last: int
    changed: Changed
    score: float
    limit: float
    size_ratio: float


@dataclass(frozen=True, slots=True, repr=False)
class Changes:
    """Every snapshot of a series in order, with the spikes and shifts among them."""

    snapshots: list[Snapshot]
    drifts: list[Drift]
    every: str | None
    """A snapshot's length, if they were cut from one edge list."""
    method: Method
    signatures: dict[int, Signature] = field(compare=False)
    """Of the snapshots that were judged, by index."""

    header: ClassVar = (
        *("index", "name", "kind", "changed", "score", "limit", "size_ratio", "nodes", "edges"),
    )

    @property
    def events(self) -> list[Snapshot]:
        """The spikes and shifts, in order."""
        return self._of_kind("spike", "shift")

    @property
    def spikes(self) -> list[Snapshot]:
        return self._of_kind("spike")

    @property
    def shifts(self) -> list[Snapshot]:
        return self._of_kind("shift")

    def highlights(self) -> list[Snapshot]:
        """The events; or if there are none, the few snapshots that came closest, in order."""
        unusual = [each for each in self.snapshots if (each.score or 0) > 0 and each.limit]
        unusual.sort(key=lambda each: -(each.score or 0) / (each.limit or 1))
        return self.events or sorted(unusual[:_CLOSEST], key=lambda each: each.index)

    def summary(self) -> str:
        """The counts, in one line."""
        found = [_counted(len(self.spikes), "spike"), _counted(len(self.shifts), "shift")]
        found += [_counted(len(self.drifts), "drift")] if self.drifts else []
        unjudged = {kind: len(self._of_kind(kind)) for kind in ("empty", "partial")}
        aside = ", ".join(f"{count:,} {kind}" for kind, count in unjudged.items() if count)
        if all(snapshot.limit is None for snapshot in self.snapshots):
            found = ["too few to tell a change from the series' own variation"]
        about = (f" of {self.every}" if self.every else "") + (f" ({aside})" if aside else "")
        return f"{len(self.snapshots):,} snapshots{about}: {', '.join(found)}"

    def rows(self, everything: bool = False) -> Iterator[Row]:
        """Under `header`: the highlights and drifts, or else every snapshot."""
        for snapshot in self.snapshots if everything else self.highlights():
            yield tuple(getattr(snapshot, column) for column in self.header)
        for drift in [] if everything else self.drifts:
            first, last = self.snapshots[drift.first], self.snapshots[drift.last]
            figures = drift.score, drift.limit, drift.size_ratio, last.nodes, last.edges
            yield drift.first, f"{first.name} to {last.name}", "drift", drift.changed, *figures

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return {
            "method": self.method,
            "every": self.every,
            "events": [asdict(event) for event in self.events],
            "drifts": [asdict(drift) for drift in self.drifts],
            "snapshots": [asdict(snapshot) for snapshot in self.snapshots],
        }

    def _of_kind(self, *kinds: str) -> list[Snapshot]:
        return [snapshot for snapshot in self.snapshots if snapshot.kind in kinds]

    def __repr__(self) -> str:
        return f"Changes({self.summary()})"

    def _repr_html_(self) -> str:
        return html_preview(self.header, self.rows(), self.summary())


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'s' * (count != 1)}"
