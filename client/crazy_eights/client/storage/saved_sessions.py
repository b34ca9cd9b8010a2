"""Resume tokens. Each is kept in a private directory, which one client locks at a time.

The directory of a local or hosted game also holds the database of its server.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec import field

from crazy_eights.client.rule_labels import format_table_rules
from crazy_eights.client.session import Session, SessionMode
from crazy_eights.client.state import ShuffleCommitment
from crazy_eights.client.storage.statistics import record_game
from crazy_eights.protocol import replies, requests
from crazy_eights.util.errors import UserError
from crazy_eights.util.files import get_data_directory, write_file_atomically
from crazy_eights.util.text import format_count, format_sentence

MAX_SAVED_SESSIONS = 8  # For each mode. The oldest are deleted.
_PARENTS = {SessionMode.LOCAL: "games", SessionMode.HOSTED: "hosted", SessionMode.REMOTE: "seats"}
_SESSION_FILE = "ticket.json"
_MARKER_FILE = "held"  # Created after the lock is taken. Other clients ignore unmarked directories.


class SavedSession(msgspec.Struct):
    """The contents of `ticket.json`. The encoded names are a stored format."""

    server: str = field(name="server")
    name: str = field(name="name")
    token: str = field(name="token")
    table: str = field(name="table")
    description: str = field(name="about")  # Shown in the menu.
    commitment: ShuffleCommitment | None = field(name="promise", default=None)


Predicate = Callable[[SavedSession], bool]


class SessionDirectory:
    def __init__(self, path: Path) -> None:
        """Lock `path` and load its session. Raises sqlite3.Error if another client has the lock."""
        self.path, self.server_path = path, path / "server"
        # SQLite's lock is portable, and ends with the process. Release 1.0 takes the same lock,
        # which a `flock` such as filelock's would not exclude.
        self._lock = sqlite3.connect(path / "lock", timeout=0, isolation_level=None)
        try:
            self._lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error:
            self._lock.close()
            raise
        self.saved: SavedSession | None = None
        with suppress(OSError, msgspec.DecodeError):
            self.saved = msgspec.json.decode((path / _SESSION_FILE).read_bytes(), type=SavedSession)

    def save_session(self, saved: SavedSession | None) -> None:
        """Replace the saved session, or delete it if `saved` is None."""
        if saved != self.saved:
            self.saved = saved
            if saved:
                write_file_atomically(self.path / _SESSION_FILE, msgspec.json.encode(saved))
            else:
                (self.path / _SESSION_FILE).unlink(missing_ok=True)

    def close(self) -> None:
        """Release the lock, and delete the directory if it has no saved session."""
        self._lock.close()
        if not self.saved:
            shutil.rmtree(self.path, ignore_errors=True)


def create_session_directory(mode: SessionMode) -> SessionDirectory:
    """Return a new locked directory, after deleting the oldest ones. Raises UserError."""
    for directory in _lock_directories(mode, start=MAX_SAVED_SESSIONS - 1):
        with closing(directory):
            directory.save_session(None)
    parent = get_data_directory() / _PARENTS[mode]
    try:
        parent.mkdir(parents=True, exist_ok=True)
        directory = SessionDirectory(Path(tempfile.mkdtemp(dir=parent, prefix="seat-")))  # 0700
        (directory.path / _MARKER_FILE).touch()
    except (OSError, sqlite3.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise UserError(
            f"cannot write in {parent} ({reason}): set CRAZY_EIGHTS_HOME to a writable directory"
        ) from None
    return directory


def open_saved_session(mode: SessionMode, predicate: Predicate = bool) -> SessionDirectory | None:
    """Lock and return the newest unlocked directory whose session satisfies `predicate`."""
    for directory in _lock_directories(mode):
        if directory.saved and predicate(directory.saved):
            return directory
        directory.close()
    return None


def find_saved_session(mode: SessionMode, predicate: Predicate = bool) -> SavedSession | None:
    """Return the session that `open_saved_session` would open, without keeping the lock."""
    if directory := open_saved_session(mode, predicate):
        directory.close()
    return directory.saved if directory else None


def _lock_directories(mode: SessionMode, start: int = 0) -> Iterator[SessionDirectory]:
    """Lock and yield each directory that is not in use, newest first, from index `start`."""
    entries = []
    for marker in (get_data_directory() / _PARENTS[mode]).glob(f"*/{_MARKER_FILE}"):
        with suppress(OSError):
            file = marker.with_name(_SESSION_FILE)
            entries.append(((file if file.exists() else marker).stat().st_mtime_ns, marker.parent))
    for _, path in sorted(entries, reverse=True)[start:]:
        with suppress(sqlite3.Error):
            yield SessionDirectory(path)


class SessionRecorder:
    """Listens to a session, keeps its SavedSession current, and records its games' results."""

    def __init__(self, session: Session, directory: SessionDirectory, name: str) -> None:
        self._session, self._directory, self._name = session, directory, name
        self._initial_table: replies.TableReply | None = None  # Before any player was replaced.
        session.state.commitment = directory.saved.commitment if directory.saved else None
        session.listeners.append(self._on_reply)
        session.request_listeners.append(self._on_request)

    def _on_request(self, request: requests.Request) -> None:
        # A player who leaves and quits has disconnected before `left` arrives.
        if isinstance(request, requests.LeaveRequest):
            self._save_progress(is_leaving=True)

    def _on_reply(self, reply: replies.Reply | None) -> None:
        match reply:
            case replies.GameStartReply():
                self._initial_table = self._session.state.game_table
                self._save_progress()
            case replies.GameEndReply():
                self._save_progress(reply)
            case replies.LeftReply():
                self._save_progress(is_leaving=True)
            case replies.TableReply() | replies.HandEndReply():
                self._save_progress()
            case replies.WelcomeReply() if not self._session.protocol.is_resumed:
                self._save_progress()

    def _save_progress(
        self, end: replies.GameEndReply | None = None, is_leaving: bool = False
    ) -> None:
        state = self._session.state
        table, commitment = self._initial_table, state.commitment
        try:
            if (
                commitment
                and table
                and (is_leaving or (end and end.game == commitment.game_number))
            ):
                self._initial_table = None
                if table.seat is not None:
                    record_game(table, commitment.digest, end.winners if end else None)
            self._directory.save_session(self._build_saved(None if is_leaving else state.table))
        except UserError as error:  # A full disk must not end the game.
            self._session.add_notice(format_sentence(str(error)))

    def _build_saved(self, table: replies.TableReply | None) -> SavedSession | None:
        session, state = self._session, self._session.state
        server, token = str(session.address), session.protocol.token or ""
        if not table or table.seat is None:
            # A host's directory also holds other players' tables, so it is kept without a seat.
            is_hosted = session.mode is SessionMode.HOSTED
            return SavedSession(server, self._name, token, "", "") if is_hosted else None
        if session.is_local and (state.game_end or not table.playing):
            return None
        players = format_count(sum(map(bool, table.players)), "player")
        description = f"{format_table_rules(table)}, {players}"
        if state.score_sheet:
            description += f", hand {len(state.score_sheet) + 1}"
        return SavedSession(server, self._name, token, table.table, description, state.commitment)
