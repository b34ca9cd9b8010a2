"""Real worker processes, and their failures."""

import operator
import sys

import trio

from crazy_eights.server.rate_limit import LOOPBACK
from crazy_eights.server.workers import jobs
from crazy_eights.server.workers.supervisor import WorkerSupervisor
from tests.support.sockets import run_server


async def test_supervisor_restarts_killed_worker_and_game_continues(monkeypatch, stack_deck):
    workers, open_process = [], trio.lowlevel.open_process

    async def open_process_and_kill_first(*args, **options):
        workers.append(worker := await open_process(*args, **options))
        if len(workers) == 1:
            worker.kill()
        return worker

    monkeypatch.setattr(trio.lowlevel, "open_process", open_process_and_kill_first)
    async with run_server() as server:
        ada = await server.connect_player()
        rules = stack_deck("7H 2C 3C / 8D 6H KS", "5H", hands=1, draw_limit=1)
        await ada.send_request("create", seats=2, house=["master"], rules=rules)
        turn_id = (await ada.receive_until("turn"))["turn"]
        await ada.send_request("hint", turn=turn_id)
        await ada.send_request("move", turn=turn_id, move=(await ada.receive_until("hint"))["move"])
        await ada.play_until()
        assert "error" not in {message["type"] for message in ada.messages}
    assert [worker.returncode is not None for worker in workers] == [True, True]


async def get_error_location(worker_source):
    """Run one job in a worker with the given Python source, which must fail."""
    queue, (send_channel, receive_channel) = jobs.FairJobQueue(), trio.open_memory_channel(1)
    queue.submit_job(LOOPBACK, jobs.PendingJob("any job", lambda: True, send_channel.send_nowait))
    command = [sys.executable, "-c", worker_source]
    async with trio.open_nursery() as nursery:
        nursery.start_soon(WorkerSupervisor(queue, operator.call, command).serve_forever)
        result = await receive_channel.receive()
        nursery.cancel_scope.cancel()
    return result.error_location


async def test_supervisor_when_worker_hangs_times_out(autojump_clock):
    assert "TooSlowError" in await get_error_location("input(); input()")


async def test_supervisor_when_worker_output_is_invalid_reports_failed_job():
    assert "DecodeError" in await get_error_location("input(); print('hello')")
