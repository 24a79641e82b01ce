"""What `changes` answers."""

from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass, field, fields
from operator import attrgetter
from typing import Literal

from msgspec import Struct, to_builtins

from rwt.analysis.differences.results import EdgeChange, NodeChange
from rwt.analysis.series.detection import MIN_SNAPSHOTS
from rwt.analysis.series.explaining import Explainer
from rwt.arrays import Floats
from rwt.display import Result, Row, Table
from rwt.options import MethodName
from rwt.signatures import Signature

Kind = Literal["steady", "spike", "shift", "thin", "empty", "partial"]
_Named = tuple["Snapshot", list[NodeChange], list[EdgeChange]]
ASPECTS = "structure", "volume", "turnover"
_NAMED = 1_000  # tables and JSON name the nodes of so many snapshots, besides the events


@dataclass(frozen=True)
class Snapshot:
    """One graph of a series, and how it stands to its neighbours in time."""

    index: int
    name: str
    kind: Kind
    """A shift is the first of a new stretch. Thin and empty snapshots are judged by volume."""
    changed: str | None
    """For an event, the aspects that are past their limits: "structure and volume"."""
    score: float | None
    """The score against the neighbours' median; for a shift, between its two sides' medians."""
    limit: float | None
    """The highest score that the series' own variation explains."""
    size_ratio: float | None
    """The lowest ratio of nodes, edges or volume to that same baseline, smaller over larger."""
    nodes: int
    edges: int
    surprise: float
    """Each aspect's gap as a share of its limit, summed. An event has more than 1."""
    volume: float
    """The summed weight of its edges: for a log, its rows."""
    turnover: float | None
    """The share of its edges that differ from the baseline's, if ids carry over."""
    explain: InitVar[Explainer]

    def __post_init__(self, explain: Explainer) -> None:
        vars(self)["_explain"] = explain  # no field, so that `asdict` copies no graphs

    @property
    def top_nodes(self) -> list[NodeChange]:
        """The nodes that differ most from the usual, as in `diff`. Empty without the graphs."""
        return list(vars(self)["_explain"](self.index)[0])

    @property
    def top_edges(self) -> list[EdgeChange]:
        return list(vars(self)["_explain"](self.index)[1])


class Drift(Struct, frozen=True):
    """A stretch with no shift in it, which yet ends far from where it began."""

    first: int
    last: int
    changed: str


@dataclass(frozen=True, slots=True, repr=False)
class Changes(Result):
    """Every snapshot of a series in order, with the spikes and shifts among them."""

    snapshots: list[Snapshot]
    drifts: list[Drift]
    every: str | None
    """A snapshot's length, if they were cut from one edge list."""
    method: MethodName
    signatures: dict[int, Signature] = field(compare=False)
    """By index, for the snapshots that are whole and have edges."""
    rhythm: int | None
    """The snapshots after which the series repeats itself, if it does."""
    skipped_rows: int
    """The rows that `skip_bad_times` left out."""
    shares: dict[str, Floats] = field(compare=False)
    """Each aspect's part of every snapshot's surprise."""
    lost_layers: list[str]
    """The layers that the newest snapshot lacks, though the previous snapshot has them."""

    header = *(each.name for each in fields(Snapshot)), "top_nodes", "top_edges"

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

    @property
    def problems(self) -> list[str]:
        """Why the newest snapshot fails as a new build. Empty if it passes."""
        previous, newest = self.snapshots[-2:]
        found = [f"{newest.name} has lost its {layer}" for layer in self.lost_layers]
        if newest.kind == "partial":
            found.append(f"the rows end part of the way through {newest.name}")
        elif newest.changed:
            now, before = (f"{s.edges:,} edges, volume {s.volume:,.6g}" for s in (newest, previous))
            found.append(f"{newest.name} is a spike in {newest.changed}: {now}, after {before}")
        elif self._is_too_short():
            found.append(f"it takes {MIN_SNAPSHOTS} whole snapshots to judge {newest.name}")
        return found

    def most_surprising(self, top: int = 10) -> list[Snapshot]:
        """The snapshots with the most surprise, highest first, whether or not they are events."""
        unusual = (each for each in self.snapshots if each.surprise)
        return sorted(unusual, key=lambda each: -each.surprise)[:top]

    def highlights(self) -> list[Snapshot]:
        """The events; or if there are none, the three snapshots that came closest, in order."""
        return self.events or sorted(self.most_surprising(3), key=lambda each: each.index)

    def summary(self) -> str:
        found = [_counted(len(self.spikes), "spike"), _counted(len(self.shifts), "shift")]
        found += [_counted(len(self.drifts), "drift")] if self.drifts else []
        if self._is_too_short():
            found = ["too few to tell a change from the series' own variation"]
        counts = {kind: len(self._of_kind(kind)) for kind in ("thin", "empty", "partial")}
        notes = [f"{count:,} {kind}" for kind, count in counts.items() if count]
        notes += [f"a rhythm of {self.rhythm:,}"] if self.rhythm else []
        notes += [f"{_counted(self.skipped_rows, 'bad time')} skipped"] * bool(self.skipped_rows)
        about = f" of {self.every}" * bool(self.every) + f" ({', '.join(notes)})" * bool(notes)
        return f"{len(self.snapshots):,} snapshots{about}: {', '.join(found)}"

    def rows(self) -> Iterator[Row]:
        for each, nodes, edges in self._named(self.snapshots):
            yield *attrgetter(*self.header[:-2])(each), node_names(nodes), edge_names(edges)

    def tables(self, snapshots: Sequence[Snapshot] | None = None) -> list[Table]:
        """A table of these snapshots, or else of the highlights and drifts."""
        header, rows = ["index", "name", "kind", "changed", "surprise", "nodes", "edges"], []
        for each, nodes, edges in self._named(snapshots or self.highlights()):
            volume = round(each.volume) if each.volume.is_integer() else each.volume
            where = node_names(nodes[:3]), edge_names(edges[:1])
            rows.append([*attrgetter(*header)(each), volume, *where])
        for drift in [] if snapshots else self.drifts:
            name = f"{self.snapshots[drift.first].name} to {self.snapshots[drift.last].name}"
            rows.append([drift.first, name, "drift", drift.changed, *[None] * 6])
        return [([*header, "volume", "top nodes", "top edge"], rows)] if rows else []

    def to_dict(self) -> dict[str, object]:
        snapshots = [
            to_builtins(each) | to_builtins({"top_nodes": nodes, "top_edges": edges})
            for each, nodes, edges in self._named(self.snapshots)
        ]
        names = "method", "every", "rhythm", "skipped_rows", "problems", "drifts"
        about = {name: to_builtins(getattr(self, name)) for name in names}
        return about | {"events": [snapshots[e.index] for e in self.events], "snapshots": snapshots}

    def _named(self, snapshots: Sequence[Snapshot]) -> Iterator[_Named]:
        named = {each.index for each in (*self.events, *self.most_surprising(_NAMED))}
        for each in snapshots:
            yield (each, each.top_nodes, each.top_edges) if each.index in named else (each, [], [])

    def _is_too_short(self) -> bool:
        return sum(each.kind != "partial" for each in self.snapshots) < MIN_SNAPSHOTS

    def _of_kind(self, *kinds: str) -> list[Snapshot]:
        return [snapshot for snapshot in self.snapshots if snapshot.kind in kinds]


def node_names(nodes: Sequence[NodeChange]) -> str | None:
    return ", ".join(str(node.id) for node in nodes) or None


def edge_names(edges: Sequence[EdgeChange]) -> str | None:
    """Each edge with its usual weight and its weight in the snapshot."""
    texts = (f"{e.source} - {e.target} ({_brief(e.before)} to {_brief(e.after)})" for e in edges)
    return ", ".join(texts) or None


def _brief(weight: float) -> str:
    return f"{weight:.0f}" if 10 <= abs(weight) < 1e9 else f"{weight:.2g}"


def _counted(count: int, noun: str) -> str:
    return f"{f'{count:,}' if count else 'no'} {noun}{'s' * (count != 1)}"
