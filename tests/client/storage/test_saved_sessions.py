import os
import sqlite3
from contextlib import closing

import pytest

from crazy_eights.client.session import SessionMode
from crazy_eights.client.storage.saved_sessions import (
    MAX_SAVED_SESSIONS,
    SavedSession,
    create_session_directory,
    find_saved_session,
    open_saved_session,
)


def create_saved_session(token):
    directory = create_session_directory(SessionMode.LOCAL)
    directory.save_session(SavedSession("server", "Zoë", token, "attic", "classic"))
    return directory


def test_open_saved_session_skips_locked_directory():
    with closing(create_saved_session("one")):
        assert open_saved_session(SessionMode.LOCAL) is None
    with closing(open_saved_session(SessionMode.LOCAL)) as directory:
        assert directory.saved.token == "one"


def test_find_saved_session_skips_directory_locked_by_release_1_0():
    directory = create_saved_session("one")
    directory.close()
    with closing(sqlite3.connect(directory.path / "lock", isolation_level=None)) as released_lock:
        released_lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        assert find_saved_session(SessionMode.LOCAL) is None
    assert find_saved_session(SessionMode.LOCAL).token == "one"


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps the whole profile private")
def test_create_session_directory_is_accessible_only_to_user():
    with closing(create_saved_session("one")) as directory:
        assert directory.path.stat().st_mode & 0o077 == 0


def test_create_session_directory_deletes_oldest_unlocked_directories(home_directory):
    with closing(create_saved_session("in use")) as oldest:
        for number in range(3 * MAX_SAVED_SESSIONS):
            create_saved_session(str(number)).close()
        assert (oldest.path / "ticket.json").exists()
    assert len([*(home_directory / "data" / "games").iterdir()]) <= MAX_SAVED_SESSIONS + 1


def test_close_without_saved_session_deletes_directory():
    with closing(create_saved_session("one")) as directory:
        directory.save_session(None)
    assert not directory.path.exists()
