"""Reads and writes replay files."""

from datetime import datetime
from pathlib import Path

import msgspec

from crazy_eights.engine.replay import REPLAY_VERSION, Replay
from crazy_eights.util.errors import ReplayError
from crazy_eights.util.files import get_data_directory, write_file_atomically
from crazy_eights.util.text import sanitize_text


class _ReplayHeader(msgspec.Struct):
    version: int


def encode_replay(replay: Replay) -> bytes:
    """Return the contents of a replay file."""
    return msgspec.json.format(msgspec.json.encode(replay)) + b"\n"


def save_replay(replay: Replay, path: Path | None = None) -> Path:
    """Write `replay` to a new file, and return its path.

    If `path` is a directory, or None for the user's replay directory, the file is named for the
    date and the commitment. Raises UserError if `path` is an existing file or cannot be written.
    """
    default_name = f"{datetime.now():%Y-%m-%d}-{replay.commitment[:8]}.json"
    try:
        path = path and path.expanduser()
        if path and path.is_dir():
            path = path / default_name
        elif path and path.exists():
            raise ReplayError(f"{path} exists already: choose another name")
    except (OSError, RuntimeError, UnicodeError) as error:
        raise ReplayError(f"that name cannot be used for a file: {error}") from None
    path = path or get_data_directory() / "replays" / default_name
    write_file_atomically(path, encode_replay(replay))
    return path


def load_replay(path: Path) -> Replay:
    """Read a replay file, and return it verified and sanitized. Raises ReplayError."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_ReplayHeader).version
        if version != REPLAY_VERSION:
            reason = f"it is in format {version}, and this release reads format {REPLAY_VERSION}"
            raise ReplayError(
                f"{reason}: upgrade crazy-eights" if version > REPLAY_VERSION else reason
            )
        return prepare_replay(msgspec.json.decode(text, type=Replay))
    except OSError as error:
        raise ReplayError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ReplayError(f"{path} is not UTF-8 text, as a saved game is") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise ReplayError(f"{path} is not a saved game: {sanitize_text(str(error))}") from None
    except ReplayError as error:
        raise ReplayError(f"{path} does not verify: {sanitize_text(str(error))}") from None


def prepare_replay(replay: Replay) -> Replay:
    """Verify an untrusted replay, sanitize its names, and return it. Raises ReplayError."""
    replay.verify()
    for number, player in enumerate(replay.players, 1):
        player.name = sanitize_text(player.name) or f"Seat {number}"
        player.house = player.house and sanitize_text(player.house)
    return replay
