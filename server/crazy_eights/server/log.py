"""The structured event log. Never log a card, a secret, a token or a password."""

import json
import logging
import os
import re
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from crazy_eights.server.rate_limit import TokenBucket

_INFO_RATE_LIMIT = 20, 10_000  # For each event: lines a second, and the burst size.
_WARNING_RATE_LIMIT = 0.1, 100  # Errors too.
_WRITE_DELAY_SECONDS = 0.05  # Coalesces a burst of lines into one write.
_DROP_REPORT_INTERVAL_SECONDS = 10.0
_UNQUOTED_VALUE = re.compile(r"[\w.:/-]+", re.ASCII)

logger = logging.getLogger("crazy_eights.server")
logger.addHandler(logging.NullHandler())  # An embedded server must not write to the terminal.
event_counts = Counter[str]()  # Includes the events that were filtered or dropped.


def log_event(event: str, level: int = logging.INFO, /, **fields: object) -> None:
    event_counts[event] += 1
    logger.log(level, event, extra={"fields": fields})


def log_internal_error(error: BaseException, **fields: object) -> None:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    log_event("fault", logging.ERROR, fault=format_error_location(error), **fields)


def format_error_location(error: BaseException) -> str:
    """Return the type and last frames of `error`, without its message, which could name a card."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    stack = " > ".join(f"{frame.name}:{frame.lineno}" for frame in frames)
    return f"{type(error).__name__} in {stack}"


class LogWriter(logging.Handler):
    """Rate-limits each event, and writes from a thread so that a slow reader cannot block play."""

    def __init__(self, descriptor: int, as_json: bool, max_queued_lines: int = 20_000) -> None:
        super().__init__()
        self._descriptor, self._as_json = descriptor, as_json
        self._max_queued_lines = max_queued_lines
        self._queue = deque[str]()
        self._buckets: dict[str, TokenBucket] = {}  # By event.
        self._dropped_counts = Counter[str]()
        self._wakeup, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._write_lines, name="log", daemon=True)

    def start_thread(self) -> None:
        """Begin writing. Until then, lines are queued."""
        self._thread.start()

    def stop_thread(self, timeout: float) -> bool:
        """Write the remaining lines, and return whether that finished within `timeout` seconds."""
        self._stopping.set()
        self._wakeup.set()
        if not self._thread.ident:
            self.start_thread()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def emit(self, record: logging.LogRecord) -> None:
        event, now = record.getMessage(), time.monotonic()
        rate, capacity = _INFO_RATE_LIMIT if record.levelno <= logging.INFO else _WARNING_RATE_LIMIT
        bucket = self._buckets.setdefault(event, TokenBucket(rate, capacity))
        if len(self._queue) < self._max_queued_lines and bucket.try_acquire(1, now):
            fields = getattr(record, "fields", {})
            self._queue.append(self._format_line(record.levelname.lower(), event, fields))
        else:
            self._dropped_counts[event] += 1
        if not self._wakeup.is_set():
            self._wakeup.set()

    def _format_line(self, level: str, event: str, fields: Mapping[str, object]) -> str:
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        if self._as_json:
            return _format_json({"time": now, "level": level, "event": event, **fields}) + "\n"
        pairs = "".join(f" {key}={_format_value(value)}" for key, value in fields.items())
        return f"{now} {level} {event}{pairs}\n"

    def _write_lines(self) -> None:
        report_time, is_last_write = time.monotonic() + _DROP_REPORT_INTERVAL_SECONDS, False
        while not is_last_write:
            self._wakeup.wait(_DROP_REPORT_INTERVAL_SECONDS if self._dropped_counts else None)
            self._stopping.wait(_WRITE_DELAY_SECONDS)
            self._wakeup.clear()
            is_last_write = self._stopping.is_set()
            lines = [self._queue.popleft() for _ in range(len(self._queue))]
            if self._dropped_counts and (is_last_write or time.monotonic() >= report_time):
                report_time = time.monotonic() + _DROP_REPORT_INTERVAL_SECONDS
                dropped_counts, self._dropped_counts = self._dropped_counts, Counter()
                lines.append(self._format_line("warning", "lines_left_out", dict(dropped_counts)))
            data = "".join(lines).encode()
            # Bypass sys.stderr, because the interpreter waits for its lock at exit.
            with suppress(OSError):  # The pipe is closed, or the disk is full.
                while data:
                    data = data[os.write(self._descriptor, data) :]


def _format_value(value: object) -> str:
    if isinstance(value, str) and _UNQUOTED_VALUE.fullmatch(value):
        return value
    return _format_json(value)


def _format_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return text if text.isprintable() else json.dumps(value, separators=(",", ":"), default=str)
