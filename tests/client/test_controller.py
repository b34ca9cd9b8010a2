from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from crazy_eights.client import connect
from crazy_eights.client.controller import (
    BELL_IDLE_SECONDS,
    HostingChoice,
    SessionController,
    apply_password,
)
from crazy_eights.client.session import SessionMode
from crazy_eights.client.storage.preferences import Preferences, load_preferences
from crazy_eights.client.storage.saved_sessions import SavedSession, create_session_directory
from crazy_eights.loaders.replays import load_replay
from crazy_eights.protocol import replies, requests
from crazy_eights.util.errors import (
    ReplayError,
    RequestRejectedError,
    ServerPasswordError,
)
from tests.support.games import build_replay, build_table_reply
from tests.support.offline_session import OfflineSession

REPLAY = build_replay(hands=1)
SOLO_TABLE, SHARED_TABLE = build_table_reply(None, "steady"), build_table_reply(None, None)
GAME_START = replies.GameStartReply(1, REPLAY.commitment)
GAME_END = replies.GameEndReply(REPLAY.winners, REPLAY.hands[-1].scores, False, 1)
TURN = replies.TurnReply(["draw"], next(REPLAY.iter_hands())[0].hand.view(0), [], 1, None)


def create_controller(*messages, mode=SessionMode.REMOTE, ring_bell=None, bell=True, **options):
    """Return a controller and its session, after the session has received `messages`."""
    session = OfflineSession(mode)
    controller = SessionController(session, Preferences(bell=bell), ring_bell or Mock(), **options)
    session.receive_replies(*messages)
    return controller, session


def create_controller_after_game(game_start=GAME_START, replay=REPLAY, **options):
    messages = SOLO_TABLE, game_start, replies.ReplayReply(replay), GAME_END
    return create_controller(*messages, replace(SOLO_TABLE, playing=False), **options)


def test_open_replay_after_next_game_started_returns_finished_game():
    controller, session = create_controller_after_game()
    session.receive_replies(SOLO_TABLE, replies.GameStartReply(2, "0" * 64))
    assert controller.open_replay().replay == REPLAY


def test_open_replay_for_game_that_ended_before_controller_existed_returns_it():
    _, session = create_controller_after_game()
    assert SessionController(session, Preferences(), Mock()).open_replay().replay == REPLAY


def test_open_replay_after_failed_fairness_check_raises():
    controller, _ = create_controller_after_game(replace(GAME_START, commitment="0" * 64))
    with pytest.raises(ReplayError, match="changed its commitment"):
        controller.open_replay()


def test_open_replay_without_fairness_check_still_verifies():
    other_game, forged = replace(GAME_START, game=2), replace(REPLAY, secret="0" * 64)
    controller, session = create_controller_after_game(other_game, forged)
    assert session.state.fairness.is_fair is None
    with pytest.raises(ReplayError, match="the secret is not the one"):
        controller.open_replay()


def test_save_replay_writes_file_and_returns_its_command(tmp_path):
    controller, _ = create_controller_after_game()
    command = controller.save_replay(tmp_path / "game.json")
    assert command.startswith("crazy-eights replay ") and "game.json" in command
    assert load_replay(tmp_path / "game.json") == REPLAY


@pytest.mark.parametrize(
    ("table_pace", "owner", "is_interactive", "expected"),
    [
        ("normal", 0, True, [requests.PaceRequest("fast")]),
        ("normal", 0, False, [requests.PaceRequest("fast")]),
        (None, 0, True, [requests.PaceRequest("fast")]),
        (None, 0, False, []),
        ("fast", 0, True, []),
        ("normal", 1, True, []),
    ],
)
def test_set_preference_sends_new_pace_only_as_owner(table_pace, owner, is_interactive, expected):
    table = replace(SHARED_TABLE, pace=table_pace, owner=owner)
    controller, session = create_controller(table, is_interactive=is_interactive)
    controller.set_preference("pace", "fast")
    assert session.pop_requests() == expected
    assert load_preferences().pace == "fast"


def test_set_preference_with_other_key_keeps_table_pace():
    controller, session = create_controller(replace(SHARED_TABLE, pace="relaxed", owner=0))
    controller.set_preference("bell", False)
    assert session.pop_requests() == []


def test_set_hold_sends_only_changes():
    controller, session = create_controller(SOLO_TABLE)
    for on in (False, True, True, False):
        controller.set_hold(on)
    assert session.pop_requests() == [requests.HoldRequest(True), requests.HoldRequest(False)]


@pytest.mark.parametrize("table", [SHARED_TABLE, replace(SOLO_TABLE, playing=False)])
def test_set_hold_outside_solo_game_does_nothing(table):
    controller, session = create_controller(table)
    controller.set_hold(True)
    assert (session.pop_requests(), controller.is_holding) == ([], False)


def test_set_hold_after_reconnection_sends_hold_again():
    controller, session = create_controller(SOLO_TABLE)
    controller.set_hold(True)
    session.drop_connection()
    controller.set_hold(True)
    assert not controller.is_holding
    session.receive_replies(replies.WelcomeReply(1, "Zoë", "token"), SOLO_TABLE)
    controller.set_hold(True)
    assert session.pop_requests() == [requests.HoldRequest(True)] * 2


def test_start_rematch_in_local_session_sends_start_and_keeps_result():
    controller, session = create_controller_after_game(mode=SessionMode.LOCAL)
    controller.start_rematch()
    assert (session.pop_requests(), session.state.phase) == ([requests.StartRequest()], "game_over")


@pytest.mark.parametrize("mode", [SessionMode.HOSTED, SessionMode.REMOTE])
def test_start_rematch_in_shared_session_returns_to_waiting_room(mode):
    controller, session = create_controller_after_game(mode=mode)
    controller.start_rematch()
    assert (session.pop_requests(), session.state.phase) == ([], "waiting_room")


@pytest.mark.parametrize(
    ("options", "expected_count"),
    [
        ({}, 1),
        ({"bell": False}, 0),
        ({"is_interactive": False}, 0),
        ({"mode": SessionMode.LOCAL}, 0),
    ],
)
def test_bell_for_turns_after_idle_time_rings_once_if_enabled(options, expected_count):
    ring_bell, clock = Mock(), Mock(return_value=0)
    _, session = create_controller(SHARED_TABLE, ring_bell=ring_bell, clock=clock, **options)
    clock.return_value = BELL_IDLE_SECONDS + 1
    session.receive_replies(TURN, replace(TURN, turn=2))
    assert ring_bell.call_count == expected_count


def test_bell_for_turn_after_recent_input_does_not_ring():
    ring_bell, clock = Mock(), Mock(return_value=0)
    controller, session = create_controller(SHARED_TABLE, ring_bell=ring_bell, clock=clock)
    clock.return_value = BELL_IDLE_SECONDS + 1
    controller.record_input()
    session.receive_replies(TURN)
    assert ring_bell.call_count == 0


@pytest.mark.parametrize(("away", "expected"), [(True, [requests.BackRequest()]), (False, [])])
def test_record_input_sends_back_only_when_away(away, expected):
    table = build_table_reply(None, None)
    table.players[0].away = away
    controller, session = create_controller(table)
    controller.record_input()
    assert session.pop_requests() == expected


def test_get_quit_warning_only_for_host_with_guests_names_them():
    def get_warning(table, mode):
        return create_controller(table, mode=mode)[0].get_quit_warning()

    table = build_table_reply(None, None, "steady", None)
    table.players[3].connected = False
    assert "stops for Bo and Di. It is saved" in get_warning(table, SessionMode.HOSTED)
    assert get_warning(table, SessionMode.REMOTE) is None
    assert get_warning(SOLO_TABLE, SessionMode.HOSTED) is None


@pytest.mark.parametrize(
    ("mode", "table", "expected"),
    [
        (SessionMode.LOCAL, SOLO_TABLE, "play --continue"),
        (SessionMode.LOCAL, SHARED_TABLE, None),  # The other player is a bot process.
        (SessionMode.HOSTED, SHARED_TABLE, "Host again"),
        (SessionMode.REMOTE, SHARED_TABLE, "Your seat is held"),
        (SessionMode.REMOTE, replace(SHARED_TABLE, seat=None), None),
        (SessionMode.REMOTE, replace(SHARED_TABLE, playing=False), None),
    ],
)
def test_get_resume_advice_depends_on_mode_and_table(mode, table, expected):
    advice = create_controller(table, mode=mode)[0].get_resume_advice()
    assert [expected in line for line in advice] == ([True] if expected else [])


@pytest.mark.parametrize("description", ["classic, 2 players", "", None])
def test_hosting_choice_discards_saved_game_only_if_offered(monkeypatch, description):
    if description is not None:
        directory = create_session_directory(SessionMode.HOSTED)
        directory.save_session(SavedSession("127.0.0.1", "Zoë", "token", "attic", description))
        directory.close()
    monkeypatch.setattr(connect, "host_game", host_game := Mock())
    choice = HostingChoice(Preferences("Zoë"))
    assert (choice.interrupted_game, choice.default_setup.time_ms) == (description, 90_000)
    choice.resume_game()
    host_game.assert_called_with(choice.default_setup)
    choice.create_table(setup := choice.default_setup._replace(hints=True))
    host_game.assert_called_with(setup, discard_saved=bool(description))


@pytest.mark.parametrize(
    ("error_type", "field"),
    [(ServerPasswordError, "server_password"), (RequestRejectedError, "password")],
)
def test_apply_password_replaces_only_password_that_was_rejected(error_type, field):
    options = connect.JoinOptions("Zoë", password="old", server_password="old")
    error = error_type("bad_password", "wrong password")
    assert apply_password(options, error, "new") == options._replace(**{field: "new"})
