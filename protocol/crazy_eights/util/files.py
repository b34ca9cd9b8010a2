"""Locates, reads and writes the user's files."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import platformdirs

from crazy_eights.util.errors import UserError

_APP_NAME = "crazy-eights"


def get_config_directory() -> Path:
    """Return `$CRAZY_EIGHTS_HOME/config`, or the platform's default if the variable is unset."""
    return _get_home_path("config") or platformdirs.user_config_path(_APP_NAME, appauthor=False)


def get_data_directory() -> Path:
    """Return `$CRAZY_EIGHTS_HOME/data`, or the platform's default if the variable is unset."""
    return _get_home_path("data") or platformdirs.user_data_path(_APP_NAME, appauthor=False)


def _get_home_path(name: str) -> Path | None:
    home = os.environ.get("CRAZY_EIGHTS_HOME")
    return Path(home, name) if home else None


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a UTF-8 TOML file, with or without a byte-order mark.

    Raises FileNotFoundError if `path` does not exist, and UserError for any other failure.
    """
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError, NotADirectoryError, UnicodeEncodeError:  # not encodable in the locale
        raise FileNotFoundError(path) from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        advice = 'write key = "value", with plain spaces and quotes'
        raise UserError(f"{path} is not valid TOML: {error}: {advice}") from None
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None


def write_file_atomically(path: Path, data: bytes) -> None:
    """Create or replace `path` and its parents, never leaving a partial file. Raises UserError."""
    try:
        path = path.resolve()  # Replace a symbolic link's target, not the link.
        path.parent.mkdir(parents=True, exist_ok=True)
        with _stage_replacement(path) as temporary_path:
            temporary_path.write_bytes(data)
    except OSError as error:
        raise UserError(f"cannot save {path}: {error.strerror}") from None
    except UnicodeEncodeError:
        raise UserError(f"cannot save {path}: your locale cannot encode that name") from None


@contextmanager
def create_private_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path with mode 0600, which is synced and renamed to `path` on success.

    Raises UserError if `path` exists or cannot be written.
    """
    try:
        if os.path.lexists(path):
            raise FileExistsError
        with _stage_replacement(path) as temporary_path:
            temporary_path.touch(mode=0o600)
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            path.touch(mode=0o600, exist_ok=False)  # Fails if it was created in the meantime.
    except FileExistsError:
        raise UserError(f"{path} exists already: choose another name") from None
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def _stage_replacement(path: Path) -> Iterator[Path]:
    """Yield a temporary path on the same file system, and rename it to `path` on success."""
    with TemporaryDirectory(prefix=".tmp-", dir=path.parent) as directory:
        temporary_path = Path(directory, "file")
        yield temporary_path
        temporary_path.replace(path)
