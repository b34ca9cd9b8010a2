"""Hints, reviews and replays."""

from hashlib import sha256

import msgspec
import pytest

from crazy_eights.engine.replay import Replay
from crazy_eights.server.workers import jobs
from crazy_eights.server.workers.worker import run_job
from tests.support.server_harness import get_message_types, run_stub_job


@pytest.fixture
def ada(harness):
    return harness.connect_player(updates=True)


def test_hint_returns_legal_move_with_reason_and_changes_nothing(harness, ada):
    harness.create_table(ada, house=["steady"])
    turn = ada.get_last("turn")
    assert ada.get_error_code("hint", turn=turn["turn"] + 1) == "stale_turn"
    for _ in range(3):
        assert ada.send_request("hint", turn=turn["turn"]) == []
    assert len(harness.run_jobs(run_job)) == 1
    (hint,) = ada.read_new_messages()
    assert (hint["turn"], hint["move"] in turn["legal"]) == (turn["turn"], True)
    assert hint["reason"]
    assert ada.has_open_turn


def test_hint_after_leave_is_not_sent(harness, stack_deck, ada):
    rules = stack_deck("3C 4C / 6H 7C", "5H")
    harness.create_table(
        ada, bo := harness.connect_player("bo"), rules=rules, hints=True, pace="fast"
    )
    bo.send_request("hint", turn=bo.get_last("turn")["turn"])
    bo.send_request("leave")
    assert harness.run_jobs() == bo.read_new_messages() == []


def test_hint_after_turn_ended_is_not_sent(harness, ada):
    harness.create_table(ada, house=["steady"])
    ada.send_request("hint", turn=ada.get_last("turn")["turn"])
    harness.run_jobs(lambda job: ada.send_move() and run_stub_job(job))
    assert not ada.get_messages("hint")


@pytest.mark.parametrize(("hints", "expected"), [(None, "not_allowed"), (True, "hint")])
def test_hint_with_several_players_depends_on_table_option(harness, ada, hints, expected):
    harness.create_table(
        ada, bo := harness.connect_player("bo"), hints=hints, rules={"dealer": "fixed"}
    )
    bo.send_request("hint", turn=1)
    harness.run_jobs()
    assert get_message_types(bo.messages[-1:]) == [expected]


def test_review_uses_last_finished_hand_during_and_after_game(harness, ada):
    harness.create_table(ada, house=["steady"], rules={"hands": 2})
    assert ada.get_error_code("review") == "not_allowed"
    for number in (1, 2):
        harness.play_until(ada, message_type="hand_end")
        ada.send_request("review")
        (job,) = harness.run_jobs()
        assert (job.hand_number, job.seat) == (number, 0)
        assert get_message_types(ada.read_new_messages()) == ["review"]


@pytest.fixture
def saved_hand(harness, ada):
    harness.create_table(ada, house=["steady"], rules={"hands": 1, "hand_size": 2})
    harness.play_until(ada)
    replay = ada.send_request("replay")[0]["replay"]
    hand = {"moves": replay["hands"][0]["moves"], "number": 1, "scores": [0, 0], "seat": 0}
    return {"rules": replay["rules"], "secret": replay["secret"], **hand}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "review"),
        ({"moves": ""}, "review"),
        ({"moves": "pass"}, "bad_message"),
        ({"moves": "undo"}, "bad_message"),
        ({"seat": 2}, "bad_message"),
        ({"secret": "0" * 63 + "\n"}, "bad_message"),
        ({"rules": {"skip": "8"}}, "bad_rules"),
    ],
    ids=str,
)
def test_review_of_saved_hand_is_validated(harness, saved_hand, change, expected):
    reviewer = harness.connect_player()
    reviewer.send_request("review", hand=saved_hand | change)
    harness.run_jobs(run_job)
    assert get_message_types(reviewer.messages) == ["welcome", expected]


def test_review_when_worker_fails_returns_server_fault(harness, ada, saved_hand):
    ada.send_request("review")
    harness.run_jobs(lambda job: jobs.FailedJob("a location"))
    assert get_message_types(ada.read_new_messages()) == ["server_fault"]


def test_replay_is_available_only_after_game_and_matches_commitment(harness, ada):
    harness.create_table(ada, house=["steady"], rules={"hands": 2}, games=2)
    ada.send_request("hold", on=True)
    while ada.get_last("turn")["legal"] == ["draw"]:
        ada.send_move()
    ada.send_move()
    ada.send_request("undo")
    ada.send_request("hold", on=False)
    harness.play_until(ada, message_type="hand_end")
    assert ada.get_error_code("replay") == "not_allowed"
    end = harness.play_until(ada)
    replay = msgspec.convert(ada.send_request("replay")[0]["replay"], Replay)
    replay.verify()
    assert " undo " in replay.hands[0].moves
    assert (replay.secret, replay.winners) == (end["secret"], end["winners"])
    assert sha256(bytes.fromhex(end["secret"])).hexdigest() == ada.messages[2]["commitment"]


def test_replay_of_game_above_size_limit_is_rejected(create_harness):
    harness = create_harness(limits={"max_game_record_bytes": 1000})
    ada = harness.connect_player(updates=True)
    harness.create_table(ada, house=["steady"], rules={"hands": 12})
    assert harness.play_until(ada)["last"]
    assert ada.get_error_code("replay") == "over_limit"
