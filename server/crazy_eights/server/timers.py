"""The server's clock and its timers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush
from itertools import count
from math import inf

from crazy_eights.server.log import log_internal_error

_MAX_TIMERS_PER_BATCH = 24  # Lets requests interleave with a burst of expiries.
_MIN_COMPACTION_SIZE = 64


@dataclass(slots=True, eq=False)
class TimerTarget(ABC):
    """An object with one timer.

    `on_timer` may be called before the object's real deadline and must then reschedule, so
    extending a deadline, as every move does, needs no heap operation.
    """

    timer_deadline: float = field(default=inf, init=False)  # Written only by TimerQueue.

    @abstractmethod
    def on_timer(self) -> None: ...

    def on_timer_error(self) -> None:  # noqa: B027 (optional)
        """Shut this object down after `on_timer` raised, so that the server can continue."""


class TimerQueue:
    """A heap of timers with lazy deletion. The caller advances `now`."""

    def __init__(self, now: float) -> None:
        self.now = now
        self.next_deadline = inf
        self._heap: list[tuple[float, int, TimerTarget]] = []
        self._sequence = count()
        self._compaction_size = _MIN_COMPACTION_SIZE

    def schedule_timer(self, target: TimerTarget, deadline: float) -> None:
        """Call `target.on_timer` no later than `deadline`."""
        if deadline >= target.timer_deadline:
            return
        target.timer_deadline = deadline
        heappush(self._heap, (deadline, next(self._sequence), target))
        if len(self._heap) > self._compaction_size:
            self._heap = [entry for entry in self._heap if entry[0] == entry[2].timer_deadline]
            heapify(self._heap)
            self._compaction_size = 2 * len(self._heap) + _MIN_COMPACTION_SIZE
        self.next_deadline = self._heap[0][0]

    def schedule_after(self, target: TimerTarget, seconds: float) -> None:
        self.schedule_timer(target, self.now + seconds)

    def cancel_timer(self, target: TimerTarget) -> None:
        target.timer_deadline = inf

    def run_due_timers(self) -> None:
        heap, targets = self._heap, list[TimerTarget]()
        while heap and heap[0][0] <= self.now and len(targets) < _MAX_TIMERS_PER_BATCH:
            deadline, _, target = heappop(heap)
            if deadline == target.timer_deadline:
                target.timer_deadline = inf
                targets.append(target)
        self.next_deadline = heap[0][0] if heap else inf
        for target in targets:
            try:
                target.on_timer()
            except Exception as error:
                log_internal_error(error)
                target.on_timer_error()
