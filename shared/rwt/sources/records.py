"""Named signatures, with what a later build needs to recognise their graphs."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from rwt.errors import MismatchError
from rwt.options import WalkOptions
from rwt.signatures import Signature

MEMBER = "\0"  # in an origin, between a file and the name of one of its many graphs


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
        self.signatures: list[Signature] = []

    def put(self, identities: Sequence[Identity], signatures: Sequence[Signature]) -> None:
        """A graph takes the place of its namesake, or else goes last."""
        for identity, signature in zip(identities, signatures, strict=True):
            at = self.positions.setdefault(identity.name, len(self.identities))
            if at < len(self.identities):
                self.identities[at], self.signatures[at] = identity, signature
            else:
                self.identities.append(identity)
                self.signatures.append(signature)
