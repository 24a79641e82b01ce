"""The collection file: an SQLite database, whose transactions outlast a crash or a rival writer."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, partial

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
_APPLICATION_ID = int.from_bytes(b"RWTC")
_LOCK_WAIT_SECONDS = 60
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    "PRAGMA user_version = 1",
    "CREATE TABLE parameters (options TEXT NOT NULL, method_version INTEGER NOT NULL)",
    """CREATE TABLE graphs (
        position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, origin BLOB NOT NULL,
        fingerprint BLOB NOT NULL, read_options TEXT NOT NULL, record BLOB NOT NULL,
        checksum INTEGER NOT NULL)""",
)
# Version 2 adds this column, and lets a record have further layers.
_UPGRADE = "ALTER TABLE graphs ADD COLUMN activity BLOB NOT NULL DEFAULT x''"
_COLUMNS = "name, origin, fingerprint, read_options, record, checksum, activity"
# A row gives way only if it is as this writer last saw it (?8), or already what it would write.
_UPSERT = f"""INSERT INTO graphs ({_COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (name)
    DO UPDATE SET ({_COLUMNS}) = (?1, ?2, ?3, ?4, ?5, ?6, ?7) WHERE fingerprint IN (?3, ?8)"""
_Replaced = dict[str, bytes | None]
"""By name, the fingerprint of any graph that a new one replaces."""


def is_collection_file(path: StrPath) -> bool:
    """Whether `path` names a saved collection, whatever its suffix."""
    with suppress(OSError, ValueError):
        place = expanded(path)
        return place.is_file() and place.stat().st_size > 0 and COLLECTION.may_replace(place)
    return False


def read_collection(path: StrPath) -> Table:
    """Check a whole file, and give its graphs in order."""
    if not expanded(path).exists():
        raise InputError(f"Can't read {path}: No such file or directory.")
    table = _read(path)
    if table is None or not table.identities:
        raise InputError(f"{path} is empty.")
    return table


def open_collection(path: StrPath) -> Table | None:
    """What a build will add to; None if the file is missing or empty."""
    place = expanded(path)
    if not (place.parent.is_dir() and os.access(place.parent, os.W_OK)):
        raise OutputError(f"Can't write {path}: its folder is missing or read-only.")
    return _read(path) if place.exists() else None


def _read(path: StrPath) -> Table | None:
    folder = expanded(path).resolve().parent
    absolute = cache(lambda file: os.path.normpath(os.path.join(folder, file)))  # noqa: PTH118
    try:
        with _transaction(path, "DEFERRED") as database:
            options = _stored_options(database, path)
            if options is None:
                return None
            table, layout = Table(options), layout_of(options)
            is_first_version = _pragma(database, "user_version") == 1
            columns = _COLUMNS.replace("activity", "x''") if is_first_version else _COLUMNS
            rows = database.execute(f"SELECT {columns} FROM graphs ORDER BY position")
            for name, place, fingerprint, read, record, checksum, activity in rows:
                if checksum != _checksum(name + read, record + activity):
                    raise InputError(f"{path} is damaged: {name!r} fails its checksum.")
                if len(record) != layout.plain.itemsize:
                    layout.split(record)  # which checks the size
                origin = _respelled(os.fsdecode(place), absolute)
                table.identities[name] = Identity(origin, fingerprint, read, activity)
                table.signatures[name] = Signature(options, record)
            return table
    except sqlite3.Error as error:
        raise InputError(f"Can't read {path} as an rwt collection: {error}.") from None
    except InputError:
        raise
    except (TypeError, AttributeError, ValueError):
        raise InputError(f"{path} is damaged: a value has the wrong type or size.") from None


def write_collection(path: StrPath, table: Table) -> None:
    """Make `path` hold just these graphs. Only a collection is ever overwritten."""
    with _writing(path, table.options) as database:
        database.execute("DELETE FROM graphs")
        _write_parameters(database, table.options)
        database.executemany(_UPSERT, _rows(path, table, dict.fromkeys(table.identities)))


def update_collection(path: StrPath, table: Table, new: _Replaced, gone: Iterable[str]) -> None:
    """Write the table's `new` graphs and drop others, all or none."""
    with _writing(path, table.options) as database:
        if _stored_options(database, path) != table.options:
            raise MismatchError(f"Another process has written {path} with other options.")
        if database.executemany(_UPSERT, _rows(path, table, new)).rowcount < len(new):
            raise OutputError(f"Another process gave {path} graphs of the same names; run again.")
        database.executemany("DELETE FROM graphs WHERE name = ?", zip(gone))


@contextmanager
def _writing(path: StrPath, options: WalkOptions) -> Iterator[sqlite3.Connection]:
    try:
        with _transaction(path, "IMMEDIATE") as database:
            if _stored_options(database, path) is None:
                for statement in _SCHEMA:
                    database.execute(statement)
                _write_parameters(database, options)
                # SQLite writes the header last, and a crash must leave a file that is known by it.
                database.commit()
                database.execute("BEGIN IMMEDIATE")
            if _pragma(database, "user_version") < FORMAT_VERSION:
                database.execute(_UPGRADE)
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield database
    except sqlite3.Error as error:
        raise OutputError(f"Can't write {path}: {error}.") from None


@contextmanager
def _transaction(path: StrPath, locking: str) -> Iterator[sqlite3.Connection]:
    place = expanded(path).absolute()
    # SQLite would take a one-byte file for an empty database, and overwrite it.
    if place.exists() and (not place.is_file() or place.stat().st_size == 1):
        raise InputError(f"{path} is not an rwt collection.")
    connection = sqlite3.connect(place, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
    with closing(connection) as database, database:
        # For a new file. A row is over half of the usual page, and would have one to itself.
        database.execute("PRAGMA page_size = 16384")
        database.execute(f"BEGIN {locking}")
        yield database


def _stored_options(database: sqlite3.Connection, path: StrPath) -> WalkOptions | None:
    """None if nothing was ever written."""
    application, version = _pragma(database, "application_id"), _pragma(database, "user_version")
    if not (application or _pragma(database, "schema_version")):
        return None
    if application != _APPLICATION_ID:
        raise InputError(f"{path} is not an rwt collection.")
    require_version(str(path), "format version", version, FORMAT_VERSION)
    try:
        [(text, method_version)] = database.execute("SELECT * FROM parameters")
        options = msgspec.json.decode(text, type=WalkOptions)
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"{path} has damaged parameters: {error}.") from None
    return stored_options(options, method_version, str(path))


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def _write_parameters(database: sqlite3.Connection, options: WalkOptions) -> None:
    row = msgspec.json.encode(options_form(options)).decode(), options.method_version
    database.execute("DELETE FROM parameters")
    database.execute("INSERT INTO parameters VALUES (?, ?)", row)


def _rows(path: StrPath, table: Table, names: _Replaced) -> Iterator[tuple[object, ...]]:
    """Origins are relative, so that a file that is passed on tells little of its machine."""
    relative = cache(partial(_relative, start=str(expanded(path).resolve().parent)))
    for name, replaced in names.items():
        origin, fingerprint, read, activity = msgspec.structs.astuple(table.identities[name])
        place, record = os.fsencode(_respelled(origin, relative)), table.signatures[name].record
        checksum = _checksum(name + read, record + activity)
        yield name, place, fingerprint, read, record, checksum, activity, replaced


def _relative(path: str, start: str) -> str:
    try:
        return os.path.relpath(path, start)
    except ValueError:  # on Windows, no way leads from one drive to another
        return path


def _respelled(origin: str, spell: Callable[[str], str]) -> str:
    file, *member = origin.partition(MEMBER)
    return origin and "".join([spell(file), *member])


def _checksum(text: str, record: bytes) -> int:
    return zlib.crc32(record, zlib.crc32(text.encode()))
