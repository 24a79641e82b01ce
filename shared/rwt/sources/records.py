"""Named signatures, with what a later build needs to recognise their graphs."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from rwt.errors import MismatchError
from rwt.options import WalkOptions
from rwt.signatures import Signature
from rwt.signatures.comparison import UPGRADE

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
    for name, value in () if found is wanted else msgspec.structs.asdict(found).items():
        if value != (other := getattr(wanted, name)):
            advice = f" {UPGRADE}" * (name == "method_version")
            raise MismatchError(f"{what} was made with {name} {value!r}, not {other!r}.{advice}")


class Table:
    """What a collection holds."""

    def __init__(self, options: WalkOptions) -> None:
        self.options = options
        self.identities: list[Identity] = []
        self.positions: dict[str, int] = {}
        self.signatures: list[Signature] = []

    def remove(self, names: Sequence[str]) -> None:
        gone = set(names)
        kept = [at for name, at in self.positions.items() if name not in gone]
        self.identities = [self.identities[at] for at in kept]
        self.signatures = [self.signatures[at] for at in kept]
        self.positions = {identity.name: at for at, identity in enumerate(self.identities)}

    def put(self, identities: Sequence[Identity], signatures: Sequence[Signature]) -> None:
        """A graph takes the place of its namesake, or else goes last."""
        for identity, signature in zip(identities, signatures, strict=True):
            at = self.positions.setdefault(identity.name, len(self.identities))
            if at < len(self.identities):
                self.identities[at], self.signatures[at] = identity, signature
            else:
                self.identities.append(identity)
                self.signatures.append(signature)
