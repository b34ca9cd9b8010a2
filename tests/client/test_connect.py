"""A table that cannot be created costs no saved game."""

import asyncio

import pytest

from crazy_eights.client import connect
from crazy_eights.client.embedded_server import start_embedded_server
from crazy_eights.client.session import SessionMode
from crazy_eights.client.storage.saved_sessions import (
    MAX_SAVED_SESSIONS,
    SavedSession,
    create_session_directory,
)
from crazy_eights.util.errors import RequestRejectedError, RulesError

VALID_SETUP = connect.TableSetup("Zoë", {})
UNDEALABLE_SETUP = connect.TableSetup("Zoë", {"hand_size": 13}, seats=10)


@pytest.fixture(autouse=True)
def loopback_server(monkeypatch):
    """Make `host_game` listen on a free loopback port, without discovery."""
    monkeypatch.setattr(
        connect, "start_embedded_server", lambda path, **_: start_embedded_server(path)
    )


def create_saved_games(mode, count):
    """Return the directories of `count` new saved games on the default port."""
    paths = set()
    for _ in range(count):
        directory = create_session_directory(mode)
        directory.save_session(SavedSession("127.0.0.1", "Zoë", "token", "attic", "saved game"))
        directory.close()
        paths.add(directory.path)
    return paths


def open_and_close(context):
    async def enter_context():
        async with context:
            pass

    asyncio.run(enter_context())


def test_open_local_game_with_undealable_rules_keeps_oldest_saved_game(home_directory):
    paths = create_saved_games(SessionMode.LOCAL, MAX_SAVED_SESSIONS)
    with pytest.raises(RulesError, match="must leave at least ten"):
        open_and_close(connect.open_local_game(UNDEALABLE_SETUP))
    assert set((home_directory / "data" / "games").iterdir()) == paths


@pytest.mark.parametrize(
    ("setup", "error_type", "saved_count"),
    [
        (UNDEALABLE_SETUP, RulesError, MAX_SAVED_SESSIONS),
        (VALID_SETUP._replace(house=["no such level"]), RequestRejectedError, 1),
    ],
    ids=["invalid rules", "rejected by server"],
)
def test_host_game_with_invalid_setup_keeps_saved_games(
    home_directory, setup, error_type, saved_count
):
    paths = create_saved_games(SessionMode.HOSTED, saved_count)
    with pytest.raises(error_type):
        open_and_close(connect.host_game(setup, discard_saved=True))
    assert set((home_directory / "data" / "hosted").iterdir()) == paths
    assert connect.describe_interrupted_game() == "saved game"


def test_host_game_with_valid_setup_discards_saved_game():
    create_saved_games(SessionMode.HOSTED, 1)
    open_and_close(connect.host_game(VALID_SETUP, discard_saved=True))
    assert connect.describe_interrupted_game() is None
