"""The SQLite file: its schema, opening it safely, and translating its errors for operators."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crazy_eights.util.errors import DirectoryInUseError, StorageError, UserError

DATABASE_NAME = "crazy-eights.sqlite3"
FORMAT_VERSION = 1
# Also used as a no-op write, which detects a read-only or full disk before the first move does.
WRITE_VERSION = f"PRAGMA user_version = {FORMAT_VERSION}"
# A checkpoint blocks every table until the disk has synced, so checkpoints are rare.
ENABLE_CHECKPOINTS = "PRAGMA wal_autocheckpoint = 16000"
_APPLICATION_ID = 0x43_38_38_38

_SCHEMA = f"""
BEGIN;
CREATE TABLE tables (id INTEGER PRIMARY KEY, saved BLOB NOT NULL);
CREATE TABLE journal (id INTEGER PRIMARY KEY, moves BLOB NOT NULL);
CREATE TABLE set_aside (id INTEGER PRIMARY KEY, saved BLOB NOT NULL, moves BLOB NOT NULL);
-- A game's id is the count of bytes stored up to its end, so that a span of ids is a size.
CREATE TABLE games (id INTEGER PRIMARY KEY, ended REAL NOT NULL, name TEXT NOT NULL, replay BLOB);
CREATE TABLE bans (address TEXT PRIMARY KEY, since REAL NOT NULL, reason TEXT NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
{WRITE_VERSION};
COMMIT;
"""

# A commit writes whole pages, so small pages make it faster.
_PRAGMAS = f"""
PRAGMA page_size = 1024;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA fullfsync = ON;
PRAGMA temp_store = MEMORY;
{ENABLE_CHECKPOINTS};
PRAGMA journal_size_limit = 20000000;
"""


def open_database(path: Path | None) -> sqlite3.Connection:
    """Open or create the database, in memory if `path` is None. Raises UserError."""
    with translate_errors(path):
        if path:
            _restrict_permissions(path)
            if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
                raise _build_read_only_error(path)
        database = sqlite3.connect(path or ":memory:", timeout=0, isolation_level=None)
        try:
            _initialize_database(database, path)
        except BaseException:
            database.close()
            raise
    return database


def sync_file(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync does not flush the drive's cache.
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


@contextmanager
def translate_errors(path: Path | None) -> Iterator[None]:
    """Re-raise SQLite and file errors as a UserError that names `path` and the remedy."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise translate_error(error, path) from None
    except UnicodeDecodeError:  # sqlite3 quotes the schema in its errors.
        raise build_corruption_error(path, "its schema cannot be read") from None


def translate_error(error: sqlite3.Error | OSError, path: Path | None) -> UserError:
    if isinstance(error, FileExistsError):
        return StorageError(f"{error.filename} is a file, so it cannot be the data directory")
    if isinstance(error, OSError):
        return StorageError(f"cannot use {error.filename or path}: {error.strerror}")
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            advice = "stop it, or use another data directory"
            return DirectoryInUseError(f"another server is using {path}: {advice}")
        case sqlite3.SQLITE_FULL:
            return StorageError(f"the disk that holds {path} is full: free space, and restart")
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return _build_read_only_error(path)
        case sqlite3.SQLITE_IOERR:
            return StorageError(f"cannot write to {path}: its disk is full or failing ({error})")
    return build_corruption_error(path, error)


def build_corruption_error(path: Path | None, cause: object) -> UserError:
    advice = "move its directory away, then restore a backup or start empty"
    return StorageError(f"{path} is damaged ({cause}): {advice}")


def _build_read_only_error(path: Path | None) -> UserError:
    return StorageError(f"{path} or its directory is read-only: let this user write to both")


def _restrict_permissions(path: Path) -> None:
    """Make the database private to this user, because it holds every live game's secret."""
    directory = path.parent
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Closing a descriptor of an existing file would release this process's locks on it.
    if not path.exists():
        path.touch(mode=0o600)
    own_paths = list(directory.glob(f"{DATABASE_NAME}*"))
    if len(own_paths) == len(list(directory.iterdir())):  # A shared directory keeps its mode.
        own_paths.append(directory)
    for own_path in own_paths:
        if (mode := own_path.stat().st_mode) & 0o077:
            with suppress(PermissionError):  # Another user owns it, as with a container's volume.
                own_path.chmod(mode & 0o700)


def _initialize_database(database: sqlite3.Connection, path: Path | None) -> None:
    database.execute("PRAGMA locking_mode = EXCLUSIVE")  # Locks out a second server.
    [(object_count,)] = database.execute("SELECT count(*) FROM sqlite_master")
    [(application_id,)] = database.execute("PRAGMA application_id")
    [(version,)] = database.execute("PRAGMA user_version")
    if version > FORMAT_VERSION and application_id in (_APPLICATION_ID, 0):
        raise StorageError(
            f"{path} is from a newer release (format {version}, and this one reads "
            f"{FORMAT_VERSION}): upgrade crazy-eights, or use another data directory"
        )
    if object_count and application_id != _APPLICATION_ID:
        raise StorageError(f"{path} is another program's database: use another data directory")
    database.executescript(_PRAGMAS)
    if not object_count:
        database.executescript(_SCHEMA)
