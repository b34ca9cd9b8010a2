"""The self-contained jobs that a worker runs, their results, and the queue that holds them."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from crazy_eights.engine.moves import Move
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import Turn
from crazy_eights.protocol.replies import ReviewItem


class MoveJob(Struct, tag=True):
    level: str
    rules: Rules
    turn: Turn  # With every event since the deal.


class HintJob(Struct, tag=True):
    rules: Rules
    turn: Turn


class ReviewJob(Struct, tag=True):
    rules: Rules
    secret: bytes
    hand_number: int
    scores: list[int]
    log: str
    seat: int


class MoveResult(Struct, tag=True):
    move: Move
    reason: str = ""


class ReviewResult(Struct, tag=True):
    items: list[ReviewItem]


class InvalidJob(Struct, tag=True):
    """The log of a ReviewJob contains an illegal move."""

    reason: str


class FailedJob(Struct, tag=True):
    error_location: str


Job = MoveJob | HintJob | ReviewJob
JobResult = MoveResult | ReviewResult | InvalidJob | FailedJob


class PendingJob(NamedTuple):
    job: Job
    is_current: Callable[[], bool]  # False once the result is no longer needed.
    on_result: Callable[[JobResult], object]

    def deliver_result(self, result: JobResult) -> None:
        if self.is_current():
            self.on_result(result)


class FairJobQueue:
    """Serves client addresses round-robin, so that none can starve another."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[PendingJob]] = {}
        self.on_submit: Callable[[], object] = lambda: None
        self.is_busy = False  # A job is queued or running.

    def submit_job(self, address: str, pending_job: PendingJob) -> None:
        self._queues.setdefault(address, deque()).append(pending_job)
        self.is_busy = True
        self.on_submit()

    def take_job(self) -> PendingJob | None:
        """Remove and return the next job that is still current, if there is one."""
        while self._queues:
            address = next(iter(self._queues))
            queue = self._queues.pop(address)
            pending_job = queue.popleft()
            if queue:
                self._queues[address] = queue
            if pending_job.is_current():
                return pending_job
        self.is_busy = False
        return None
