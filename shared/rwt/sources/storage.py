"""The collection file: an SQLite database, whose transactions outlast a crash or a rival writer."""

import os
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path, PurePath

import msgspec

from rwt.errors import InputError, MismatchError, OutputError
from rwt.files import COLLECTION, StrPath, expanded
from rwt.options import WalkOptions
from rwt.signatures import Signature
from rwt.signatures.json_form import options_form, require_version, stored_options
from rwt.sources.records import MEMBER, Identity, Table
from rwt.walk.record import layout_of

SUFFIX = ".rwtc"
FORMAT_VERSION = 2
_APPLICATION_ID = b"RWTC"
_LOCK_WAIT_SECONDS = 60
_SCHEMA = (
    f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}",
    "CREATE TABLE parameters (options TEXT NOT NULL, method_version INTEGER NOT NULL)",
    """CREATE TABLE graphs (
        position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, origin BLOB NOT NULL,
        fingerprint BLOB NOT NULL, read_options TEXT NOT NULL, record BLOB NOT NULL,
        checksum INTEGER NOT NULL)""",
)
# Version 2 adds this column, and lets a record have further layers.
_UPGRADE = "ALTER TABLE graphs ADD COLUMN activity BLOB NOT NULL DEFAULT x''"
_COLUMNS = "name, origin, fingerprint, read_options, record, checksum, activity"
_INSERT = f"INSERT INTO graphs ({_COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
# A row gives way only if it is as this writer last saw it (?8), or already what it would write.
_UPSERT = f"""{_INSERT} ON CONFLICT (name) DO UPDATE
    SET ({_COLUMNS}) = (?1, ?2, ?3, ?4, ?5, ?6, ?7) WHERE fingerprint IN (?3, ?8)"""


def is_collection_file(source: object) -> bool:
    """Whether `source` names a saved collection, whatever its suffix."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = expanded(source)
    try:
        if not path.is_file():  # a look would consume a pipe
            return False
        with path.open("rb") as file:
            head = file.read(100)  # SQLite's header
    except (OSError, ValueError):
        return False
    return bool(re.match(COLLECTION.start, head, re.DOTALL))


def read_collection(path: StrPath) -> Table:
    """Check a whole file, and give its graphs in order."""
    if not _place(path).exists():
        raise InputError(f"Can't read {path}: No such file or directory.")
    table = _read(path)
    if table is None or not table.identities:
        raise InputError(f"{path} is empty.")
    return table


def open_collection(path: StrPath) -> Table | None:
    """What a build will add to; None if the file is missing or empty."""
    place = _place(path)
    if not (place.parent.is_dir() and os.access(place.parent, os.W_OK)):
        raise OutputError(f"Can't write {path}: its folder is missing or read-only.")
    return _read(path) if place.exists() else None


def _read(path: StrPath) -> Table | None:
    try:
        with _transaction(path, "rw", "DEFERRED") as database:
            options = _stored_options(database, path)
            if options is None:
                return None
            identities, signatures = [], []
            layout = layout_of(options)
            folder = _folder(path)
            absolute = cache(lambda file: os.path.normpath(os.path.join(folder, file)))  # noqa: PTH118
            columns = _COLUMNS if _version(database) > 1 else _COLUMNS.replace("activity", "x''")
            for name, origin, fingerprint, read, record, checksum, activity in database.execute(
                f"SELECT {columns} FROM graphs ORDER BY position"
            ):
                if checksum != _checksum(name + read, record + activity):
                    raise InputError(f"{path} is damaged: {name!r} fails its checksum.")
                whole = _respelled(os.fsdecode(origin), absolute)
                identities.append(Identity(name, whole, fingerprint, read, activity))
                if len(record) != layout.plain.itemsize:
                    layout.split(record)
                signatures.append(Signature(options, record))
    except sqlite3.Error as error:
        raise InputError(f"Can't read {path} as an rwt collection: {error}.") from None
    except InputError:
        raise
    except (TypeError, AttributeError, ValueError):
        raise InputError(f"{path} is damaged: a value has the wrong type or size.") from None
    table = Table(options)
    table.put(identities, signatures)
    return table


def write_collection(path: StrPath, table: Table) -> None:
    """Make `path` hold just these graphs. Only a collection is ever overwritten."""
    with _writing(path, table.options) as database:
        database.execute("DELETE FROM graphs")
        database.execute("DELETE FROM parameters")
        _write_parameters(database, table.options)
        database.executemany(_INSERT, _rows(path, table.identities, table.signatures))


def update_collection(
    path: StrPath, table: Table, identities: Sequence[Identity], signatures: Sequence[Signature]
) -> None:
    """Write, all or none, graphs that are about to be put in `table`."""
    places = (table.positions.get(identity.name) for identity in identities)
    replaced = (None if at is None else table.identities[at].fingerprint for at in places)
    with _writing(path, table.options) as database:
        if _stored_options(database, path) != table.options:
            raise MismatchError(f"Another process has written {path} with other options.")
        new = _rows(path, identities, signatures)
        rows = ((*row, old) for row, old in zip(new, replaced, strict=True))
        if database.executemany(_UPSERT, rows).rowcount != len(identities):
            raise OutputError(f"Another process gave {path} graphs of the same names; run again.")


def remove_graphs(path: StrPath, options: WalkOptions, names: Sequence[str]) -> None:
    with _writing(path, options) as database:
        database.executemany("DELETE FROM graphs WHERE name = ?", zip(names))


@contextmanager
def _writing(path: StrPath, options: WalkOptions) -> Iterator[sqlite3.Connection]:
    try:
        with _transaction(path, "rwc", "IMMEDIATE") as database:
            if _stored_options(database, path) is None:
                for statement in _SCHEMA:
                    database.execute(statement)
                _write_parameters(database, options)
            if _version(database) < FORMAT_VERSION:
                database.execute(_UPGRADE)
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield database
    except sqlite3.Error as error:
        raise OutputError(f"Can't write {path}: {error}.") from None


@contextmanager
def _transaction(path: StrPath, mode: str, locking: str) -> Iterator[sqlite3.Connection]:
    place = _place(path)
    # SQLite would take a one-byte file for an empty database, and overwrite it.
    if place.exists() and (not place.is_file() or place.stat().st_size == 1):
        raise InputError(f"{path} is not an rwt collection.")
    uri = f"{_uri(place)}?mode={mode}"
    connection = sqlite3.connect(uri, uri=True, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
    with closing(connection) as database, database:
        # For a new file. A row is over half of the usual page, and would have one to itself.
        database.execute("PRAGMA page_size = 16384")
        database.execute(f"BEGIN {locking}")
        yield database


def _stored_options(database: sqlite3.Connection, path: StrPath) -> WalkOptions | None:
    """None if nothing was ever written."""
    application, version, changes = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "schema_version")
    )
    if not (application or changes):
        return None
    if application != int.from_bytes(_APPLICATION_ID):
        raise InputError(f"{path} is not an rwt collection.")
    require_version(str(path), "format version", version, FORMAT_VERSION)
    try:
        [(text, method_version)] = database.execute("SELECT * FROM parameters")
        options = msgspec.json.decode(text, type=WalkOptions)
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"{path} has damaged parameters: {error}.") from None
    return stored_options(options, method_version, str(path))


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _write_parameters(database: sqlite3.Connection, options: WalkOptions) -> None:
    row = msgspec.json.encode(options_form(options)).decode(), options.method_version
    database.execute("INSERT INTO parameters VALUES (?, ?)", row)


def _rows(
    path: StrPath, identities: Sequence[Identity], signatures: Sequence[Signature]
) -> Iterator[tuple[object, ...]]:
    """Origins are relative, so that a file that is passed on tells little of its machine."""
    relative = cache(partial(_relative, start=_folder(path)))
    for identity, signature in zip(identities, signatures, strict=True):
        name, origin, fingerprint, read, activity = identity
        place, data = os.fsencode(_respelled(origin, relative)), signature.record
        yield (
            name,
            place,
            fingerprint,
            read,
            data,
            _checksum(name + read, data + activity),
            activity,
        )


def _relative(path: str, start: str) -> str:
    try:
        return os.path.relpath(path, start)
    except ValueError:  # on Windows, no way leads from one drive to another
        return path


def _uri(place: PurePath) -> str:
    """SQLite refuses a URI that names a host, so a Windows share's server goes in the path."""
    return re.sub("^file://(?!/)", "file:////", place.as_uri())


def _respelled(origin: str, spell: Callable[[str], str]) -> str:
    file, *member = origin.partition(MEMBER)
    return origin and "".join([spell(file), *member])


def _checksum(text: str, record: bytes) -> int:
    return zlib.crc32(record, zlib.crc32(text.encode()))


def _folder(path: StrPath) -> str:
    return str(_place(path).resolve().parent)


def _place(path: StrPath) -> Path:
    return expanded(path).absolute()
