"""Executes a run's rounds in this process, in local workers or on a Dask cluster."""

import logging
import secrets
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from math import ceil
from pathlib import Path
from time import monotonic
from typing import Any

from crazy_eights.arena.config import RunConfig
from crazy_eights.arena.match import MatchRunner, RoundResult
from crazy_eights.arena.worker import Worker
from crazy_eights.loaders.players import PYTHON_PREFIX
from crazy_eights.util.errors import UserError

TARGET_BATCH_SECONDS = 0.1  # Long enough to amortize IPC, and short enough to balance the load.
MAX_BATCH_ROUNDS = 200
MAX_PENDING_BATCHES_PER_WORKER = 3  # Bounds the memory.
CONNECT_TIMEOUT_SECONDS = 10
IDLE_TIMEOUT_SECONDS = 60  # A Dask worker then stops the bots of a run that sends no batches.

BatchResult = tuple[list[RoundResult], float]  # With the elapsed seconds.


class WorkerPool:
    """Keeps one worker for each thread that calls `play_batch`."""

    def __init__(self, config: RunConfig, working_directory: Path) -> None:
        self._config = config
        self._working_directory = working_directory
        self._workers: dict[int, Worker] = {}  # By thread ID.
        self._lock = threading.Lock()
        self._closed = False

    def play_batch(self, rounds: range) -> BatchResult:
        with self._lock:
            if self._closed:
                return [], 0
            if (thread_id := threading.get_ident()) not in self._workers:
                self._workers[thread_id] = Worker(self._config, self._working_directory)
            worker = self._workers[thread_id]
        start_time = monotonic()
        return worker.play_rounds(rounds), monotonic() - start_time

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers, self._workers = self._workers, {}
        with ThreadPoolExecutor(len(workers) or 1) as threads:
            list(threads.map(Worker.close, workers.values()))


def execute_rounds(
    config: RunConfig, start: int = 0, worker_count: int = 1, scheduler: str | None = None
) -> Generator[RoundResult]:
    """Yield the rounds from index `start`, in order. Closing the generator stops its processes."""
    # Only another process can time a `py:` bot out. With no timeout, a debugger may be in use.
    has_python_bot = any(name.startswith(PYTHON_PREFIX) for name in config.players)
    rounds = range(start, config.round_count)
    if scheduler:
        yield from _execute_on_cluster(config, rounds, scheduler)
    elif worker_count > 1 or (has_python_bot and config.limits.move_timeout_ms):
        pool = WorkerPool(config, Path.cwd())
        with ThreadPoolExecutor(worker_count) as threads, closing(pool):
            yield from _execute_batches(
                rounds, lambda batch: threads.submit(pool.play_batch, batch), lambda: worker_count
            )
    else:
        with closing(MatchRunner(config)) as runner:
            for round_index in rounds:
                with redirect_stdout(sys.stderr):
                    result = runner.play_round(round_index)
                yield result


def _execute_batches(
    rounds: range, submit: Callable[[range], Future[BatchResult]], count_workers: Callable[[], int]
) -> Iterator[RoundResult]:
    futures: deque[Future[BatchResult]] = deque()
    batch_size = 1
    while futures or rounds:
        worker_count = count_workers() or 1
        while rounds and len(futures) < MAX_PENDING_BATCHES_PER_WORKER * worker_count:
            # Batches shrink toward the end, so that the workers finish together.
            size = min(batch_size, ceil(len(rounds) / (2 * worker_count)))
            futures.append(submit(rounds[:size]))
            rounds = rounds[size:]
        results, elapsed = _wait_for_result(futures.popleft())
        target_size = int(TARGET_BATCH_SECONDS * len(results) / max(elapsed, 1e-4))
        batch_size = max(1, min(target_size, 2 * batch_size, MAX_BATCH_ROUNDS))
        yield from results


def _wait_for_result(future: Future[BatchResult]) -> BatchResult:
    while True:
        with suppress(TimeoutError):  # On Windows, Ctrl-C cannot interrupt a wait.
            return future.result(0.2)


def _execute_on_cluster(config: RunConfig, rounds: range, address: str) -> Iterator[RoundResult]:
    """Execute `rounds` with Dask, whose scheduler reassigns the batches of a lost worker."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise UserError("--scheduler needs the `cluster` extra of crazy-eights") from None
    logging.getLogger("distributed.client").disabled = True  # Its failures are also raised.
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot connect to a Dask scheduler at {address}: {error}") from None
    run_id = secrets.token_hex()
    # Dask searches arguments for nested tasks, but not the arguments bound by `partial`.
    task = partial(_play_cluster_batch, run_id, config, Path.cwd())

    def submit_batch(batch: range) -> Any:
        return client.submit(task, batch, key=f"{run_id}-{batch.start}")

    try:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        yield from _execute_batches(rounds, submit_batch, lambda: sum(client.nthreads().values()))
    except (OSError, CancelledError, distributed.KilledWorker) as error:
        raise UserError(f"the cluster at {address} failed: {error}") from None
    finally:
        with suppress(OSError):
            client.run(_close_cluster_run, run_id, on_error="ignore")
        client.close()


# The rest runs on the Dask workers, which keep a run's bots alive between its batches.


@dataclass
class _ClusterRun:
    pool: WorkerPool
    active_batch_count: int = 0
    idle_timer: threading.Timer | None = None


_cluster_runs: dict[str, _ClusterRun] = {}
_cluster_runs_lock = threading.Lock()


def _play_cluster_batch(run_id: str, config: RunConfig, cwd: Path, rounds: range) -> BatchResult:
    with _cluster_runs_lock:
        if run_id not in _cluster_runs:
            _cluster_runs[run_id] = _ClusterRun(WorkerPool(config, cwd if cwd.is_dir() else Path()))
        run = _cluster_runs[run_id]
        run.active_batch_count += 1
        if run.idle_timer:
            run.idle_timer.cancel()
    try:
        return run.pool.play_batch(rounds)
    finally:
        with _cluster_runs_lock:
            run.active_batch_count -= 1
            if not run.active_batch_count:
                run.idle_timer = threading.Timer(IDLE_TIMEOUT_SECONDS, _evict_idle_run, [run_id])
                run.idle_timer.daemon = True
                run.idle_timer.start()


def _close_cluster_run(run_id: str) -> None:
    """Stop the run's bots. The closed pool stays until it is evicted, to reject late batches."""
    if run := _cluster_runs.get(run_id):
        run.pool.close()


def _evict_idle_run(run_id: str) -> None:
    with _cluster_runs_lock:
        run = _cluster_runs.get(run_id)
        if not run or run.active_batch_count:
            return
        del _cluster_runs[run_id]
    run.pool.close()
