"""Feeds a job queue to a worker process, which starts on demand and restarts after a failure."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from logging import ERROR
from typing import Any

import msgspec
import trio

from crazy_eights.protocol.codec import DECODE_ERRORS, MAX_REPLY_BYTES, LineBuffer
from crazy_eights.server.log import format_error_location, log_event
from crazy_eights.server.workers.jobs import FailedJob, FairJobQueue, Job, JobResult

# -P keeps a file in the working directory from shadowing a module.
_WORKER_COMMAND = (sys.executable, "-P", "-m", "crazy_eights.server.workers.worker")
_JOB_TIMEOUT_SECONDS = 60.0
_WORKER_ERRORS = (OSError, EOFError, trio.BrokenResourceError, trio.TooSlowError, *DECODE_ERRORS)
_decode_result: Callable[[bytes], JobResult] = msgspec.json.Decoder(JobResult).decode

# A separate process group keeps Ctrl-C from the worker. On POSIX, it lowers its own priority.
_PROCESS_OPTIONS: dict[str, Any]
if sys.platform == "win32":
    _FLAGS = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS
    _PROCESS_OPTIONS = {"creationflags": _FLAGS}
else:
    _PROCESS_OPTIONS = {"process_group": 0}  # In a new session, Linux would ignore its niceness.


class WorkerSupervisor:
    def __init__(
        self,
        queue: FairJobQueue,
        run_in_batch: Callable[[Callable[[], None]], None],
        command: Sequence[str] = _WORKER_COMMAND,
    ) -> None:
        self._queue, self._run_in_batch, self._command = queue, run_in_batch, command
        self._process: trio.Process | None = None

    async def serve_forever(self) -> None:
        idle_tasks = trio.lowlevel.ParkingLot()
        self._queue.on_submit = idle_tasks.unpark_all
        try:
            while True:
                if pending_job := self._queue.take_job():
                    result = await self._run_job(pending_job.job)
                    self._run_in_batch(partial(pending_job.deliver_result, result))
                else:
                    await idle_tasks.park()
        finally:
            await self._kill_worker()

    async def _run_job(self, job: Job) -> JobResult:
        try:
            with trio.fail_after(_JOB_TIMEOUT_SECONDS):
                result = await self._call_worker(job)
        except _WORKER_ERRORS as error:
            await self._kill_worker()
            result = FailedJob(format_error_location(error))
        if isinstance(result, FailedJob):
            log_event("worker_fault", ERROR, fault=result.error_location)
        return result

    async def _call_worker(self, job: Job) -> JobResult:
        if not self._process or self._process.returncode is not None:
            await self._kill_worker()
            self._process = await trio.lowlevel.open_process(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                **_PROCESS_OPTIONS,
            )
        stdio, buffer = self._process.stdio, LineBuffer(MAX_REPLY_BYTES)
        assert stdio
        await stdio.send_all(msgspec.json.encode(job) + b"\n")
        while not buffer.overflowed and (data := await stdio.receive_some()):
            if lines := buffer.feed(bytes(data)):
                return _decode_result(lines[0])
        raise EOFError

    async def _kill_worker(self) -> None:
        process, self._process = self._process, None
        if process and process.stdio:
            process.kill()
            with trio.CancelScope(shield=True):
                await process.stdio.aclose()
                await process.wait()
