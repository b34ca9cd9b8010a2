"""The job queue, and the jobs of house players that a worker computes."""

import msgspec
import pytest

from crazy_eights.server.workers import jobs
from tests.support.server_harness import run_stub_job


@pytest.fixture
def ada(harness):
    return harness.connect_player(updates=True)


@pytest.fixture
def master_opponent(harness, stack_deck, ada):
    harness.create_table(ada, house=["master"], rules=stack_deck("7H 2C 3C / 8D 6H KS", "5H"))
    return ada


def test_job_queue_serves_addresses_round_robin():
    queue = jobs.FairJobQueue()
    for job in ("a1", "a2", "a3", "b1", "c1"):
        queue.submit_job(job[0], jobs.PendingJob(job, lambda: True, print))
    assert [pending.job for pending in iter(queue.take_job, None)] == ["a1", "b1", "c1", "a2", "a3"]


def test_move_job_contains_only_own_seats_turn(harness, master_opponent):
    (job,) = harness.run_jobs()
    assert job.turn.view.hand == ["8D", "6H", "KS"]
    assert b"7H" not in msgspec.json.encode(job)
    assert master_opponent.get_last("turn")["events"][-1]["move"] == "8D:C"


def test_move_job_is_submitted_for_forced_move_too(harness, stack_deck, ada):
    harness.create_table(
        ada, house=["master"], rules=stack_deck("7H 2C / 6H KS", "5H", must_play=True)
    )
    assert [job.turn.legal for job in harness.run_jobs()] == [["6H"]]
    assert ada.get_last("turn")["events"][-1]["move"] == "6H"


@pytest.mark.parametrize("result", [jobs.FailedJob("a location"), jobs.MoveResult("AS")])
def test_move_job_when_worker_fails_uses_fallback_level(harness, master_opponent, result):
    harness.run_jobs(lambda job: result)
    assert master_opponent.get_last("turn")["events"][-1]["move"] == "6H"


def test_move_job_result_after_disconnect_waits_for_resume(harness, master_opponent):
    harness.run_jobs(lambda job: master_opponent.disconnect_client() or run_stub_job(job))
    resumed = harness.resume_session(master_opponent, updates=True)
    assert resumed.get_last("update")["view"]["top"] == "5H"
    harness.run_jobs()
    assert resumed.has_open_turn


def test_move_job_result_after_undo_is_discarded(harness, master_opponent):
    harness.run_jobs()
    master_opponent.send_move("2C")
    harness.run_jobs(lambda job: master_opponent.send_request("undo") and run_stub_job(job))
    assert master_opponent.has_open_turn


def test_move_job_of_closed_table_is_skipped(harness, master_opponent):
    master_opponent.send_request("leave")
    assert harness.run_jobs() == []
