import asyncio
import threading

import pytest
from msgspec.structs import replace

from crazy_eights.ai.coach import analysis
from crazy_eights.client.replay_viewer import ReplayViewer
from crazy_eights.engine.view import Draw
from crazy_eights.loaders.replays import load_replay
from crazy_eights.util.errors import ReplayError
from tests.support.games import SAMPLE_REPLAY_PATH, build_replay


def test_viewer_with_format_1_sample_reaches_stored_result():
    viewer = ReplayViewer(load_replay(SAMPLE_REPLAY_PATH))
    assert viewer.game.hand.hands[0] == ["6H", "4H", "9C", "6S", "8H"]
    while viewer.step_forward():
        pass
    assert (viewer.game.hand_number, viewer.game.hand.result.scores) == (2, [37, 28, 0])


def test_step_back_revisits_every_position():
    viewer = ReplayViewer(build_replay(hands=2))
    views = [viewer.game.hand.view(0)]
    while viewer.step_forward():
        views.append(viewer.game.hand.view(0))
    assert views.pop() == viewer.game.hand.view(0)
    while viewer.step_back():
        assert views.pop() == viewer.game.hand.view(0)
    assert not views


def test_get_events_reveals_every_drawn_card():
    viewer = ReplayViewer(build_replay(hands=1))
    viewer.seek_move(1, viewer.move_count)
    draws = [event for event in viewer.get_events() if isinstance(event, Draw)]
    assert {draw.seat for draw in draws} == {0, 1}
    assert all(draw.cards for draw in draws)


def test_viewer_with_wrong_secret_raises():
    with pytest.raises(ReplayError, match="the secret is not the one"):
        ReplayViewer(replace(build_replay(hands=1), secret="0" * 64))


def test_review_hand_passes_dealt_hand_to_coach_in_daemon_thread(monkeypatch):
    replay, calls = build_replay(hands=2), []

    def record_call(hand, moves, seat):
        calls.append((hand.hands, moves, seat, threading.current_thread().daemon))
        return []

    monkeypatch.setattr(analysis, "review_hand", record_call)
    viewer = ReplayViewer(replay)
    viewer.seek_move(2, 3)
    assert asyncio.run(viewer.review_hand(1)).remarks == []
    _, (game, moves) = replay.iter_hands()
    assert calls == [(game.hand.hands, moves, 1, True)]
    assert len(viewer.game.hand.moves) == 3
