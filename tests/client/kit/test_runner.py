"""BotRunner without a socket, for replies that a real server sends only after a delay."""

import pytest

from crazy_eights.client.kit.runner import BotOptions, BotRunner
from crazy_eights.engine.rules import build_settings
from crazy_eights.protocol import replies
from crazy_eights.protocol.codec import encode_message
from crazy_eights.util.errors import UserError


def receive_replies(runner, *messages):
    """Return whether `runner` continues after `messages`."""
    data = b"".join(map(encode_message, messages))
    return all(map(runner.handle_reply, runner.protocol.receive_data(data, 0)))


def create_seated_runner(games=None):
    """Return a runner that has a seat, and the list that receives its further log lines."""
    options = dict.fromkeys(BotOptions._fields) | {"name": "ada", "house": (), "games": games}
    log_lines = []
    runner = BotRunner(None, BotOptions(**options), log_lines.append)
    players = [replies.PlayerInfo(name, True, None) for name in ("ada", "\x1b[2Jeve")]
    table = replies.TableReply("den", 0, players, build_settings({}).resolve_rules(2), 0, 100)
    assert receive_replies(runner, replies.WelcomeReply(1, "ada", "token"), table)
    log_lines.clear()
    return runner, log_lines


def test_handle_reply_with_timeout_and_stale_turn_logs_once_and_continues():
    runner, log_lines = create_seated_runner()
    errors = replies.ErrorReply("timeout", "too slow"), replies.ErrorReply("stale_turn", "too late")
    assert receive_replies(runner, *errors)
    assert log_lines == ["The server says: too slow"]


def test_handle_reply_with_expired_seat_raises():
    runner, _ = create_seated_runner()
    runner.protocol.handle_disconnect()
    runner.protocol.start_handshake(0)
    with pytest.raises(UserError, match="no longer held"):
        receive_replies(runner, replies.ErrorReply("bad_token", "unknown"))


def test_handle_reply_after_requested_games_stops():
    runner, log_lines = create_seated_runner(games=2)
    assert receive_replies(runner, replies.GameEndReply([0], [100, 3], False, 1))
    assert not receive_replies(runner, replies.GameEndReply([1], [3, 100], False, 2))
    assert log_lines == ["Game 1: won (ada 100, [2Jeve 3)", "Game 2: lost (ada 3, [2Jeve 100)"]
