"""What is known of a named graph: before it is read, and once a collection holds it."""

from dataclasses import dataclass, field

import msgspec

from rwt import readers
from rwt.api import stored_or_source
from rwt.errors import InputError, MismatchError
from rwt.graph import Graph
from rwt.options import WalkOptions
from rwt.signatures import Signature
from rwt.signatures.comparison import UPGRADE

MEMBER = "\0"  # in an origin, between a file and the name of one of its many graphs


class Identity(msgspec.Struct, frozen=True, gc=False):
    """How a later build recognises a graph."""

    origin: str
    """Where the graph was read; empty if it came from memory."""
    fingerprint: bytes
    """A digest of the graph's content."""
    read_options: str
    """Those that were given, as JSON."""
    activity: bytes
    """See `rwt.sources.activity`. Empty if the graph came as a signature."""


class NamedSource(msgspec.Struct):
    """One graph that hasn't been read yet."""

    name: str
    item: object
    """A signature, what `load_graph` takes, or the error that kept the graph from being listed."""
    origin: str = ""
    """The full path, with the member's name if the file holds many graphs."""
    numbered: bool = False
    """The graph came with no name, and so is called by its position."""
    known: Identity | None = None
    """If the graph comes from a collection, its identity there."""
    is_table: bool = False
    """The item is plainly one table of edges, which spares each tiny file several more looks."""

    def load(self, **options: object) -> Graph | Signature:
        """Read the graph with these read options, or raise `InputError`."""
        if type(self.item) is Graph and not options:  # they come by the thousand
            return self.item
        item = self.item if self.is_table else stored_or_source(self.item, options)
        if isinstance(item, InputError):
            raise item
        if isinstance(item, Signature):
            return item
        return readers.load_graph(item, threads=None, **options)


@dataclass
class Table:
    """What a collection holds. Both mappings have the same names, in the same order."""

    options: WalkOptions
    identities: dict[str, Identity] = field(default_factory=dict)
    signatures: dict[str, Signature] = field(default_factory=dict)


def file_of(origin: str) -> str:
    return origin.partition(MEMBER)[0]


def require_same_options(found: WalkOptions, wanted: WalkOptions, what: str) -> None:
    """A collection's graphs are all walked alike."""
    for name, value in () if found is wanted else msgspec.structs.asdict(found).items():
        if value != (other := getattr(wanted, name)):
            advice = f" {UPGRADE}" * (name == "method_version")
            raise MismatchError(f"{what} was made with {name} {value!r}, not {other!r}.{advice}")
