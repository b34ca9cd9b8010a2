"""Supervised worker processes, which keep a `py:` bot's hang or exit from ending the run.

A worker reads pickled batches of rounds from standard input, and writes their results to standard
output. A watchdog thread in the parent kills it when a call to a bot times out.
"""

import mmap
import os
import pickle
import sys
import tempfile
import threading
from contextlib import ExitStack, closing, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from subprocess import PIPE
from time import monotonic

from crazy_eights.arena.config import RunConfig
from crazy_eights.arena.match import MatchRunner, RoundResult
from crazy_eights.arena.player import ForfeitError, describe_timeout
from crazy_eights.arena.python_player import LOAD_CALL, BotCall, FatalForfeits, WatchdogState
from crazy_eights.util.errors import UserError
from crazy_eights.util.process import ProcessTree

WATCHDOG_INTERVAL_SECONDS = 0.02
SHUTDOWN_TIMEOUT_SECONDS = 10  # For an idle worker to stop its bots and exit.


class Worker:
    """Supervises one process. One thread at a time may call `play_rounds`; any may `close`."""

    def __init__(self, config: RunConfig, working_directory: Path) -> None:
        self._config = config
        self._working_directory = working_directory
        self._tree: ProcessTree | None = None
        self._timed_out_call: BotCall | None = None
        self._busy = False
        self._closed = threading.Event()
        self._lock = threading.Lock()
        descriptor, self._state_path = tempfile.mkstemp(prefix="crazy-eights-")
        with os.fdopen(descriptor, "r+b") as file:
            file.truncate(WatchdogState.compute_size(len(config.players)))
            self._memory = mmap.mmap(file.fileno(), 0)
        self._state = WatchdogState(self._memory)
        threading.Thread(target=self._run_watchdog, daemon=True).start()

    def play_rounds(self, rounds: range) -> list[RoundResult]:
        """Play `rounds`. If a bot terminates the process, retry them with that game forfeited."""
        fatal_forfeits: FatalForfeits = {}
        while True:
            tree = self._acquire_process()
            assert tree.process.stdin and tree.process.stdout
            try:
                pickle.dump((self._config, rounds, fatal_forfeits), tree.process.stdin)
                tree.process.stdin.flush()
                response: list[RoundResult] | UserError = pickle.load(tree.process.stdout)
            except EOFError, OSError, pickle.UnpicklingError:
                call, forfeit = self._diagnose_exit(tree)
                fatal_forfeits[call.player, call.table, call.game] = forfeit
                continue
            self._busy = False
            if isinstance(response, UserError):
                raise response
            return response

    def close(self) -> None:
        with self._lock:
            self._closed.set()
        if (tree := self._tree) and self._busy:
            tree.kill()
        elif tree:
            _stop_process(tree, SHUTDOWN_TIMEOUT_SECONDS)
        self._state.release()
        self._memory.close()
        with suppress(PermissionError):  # On Windows, a killed worker may still have it open.
            Path(self._state_path).unlink()

    def _acquire_process(self) -> ProcessTree:
        with self._lock:
            if self._closed.is_set():
                raise UserError("the run was stopped")
            self._busy = True
            if not self._tree:
                self._state.end_call()
                self._timed_out_call = None
                args = [sys.executable, "-P", "-m", __name__, self._state_path]
                env = {"OMP_NUM_THREADS": "1", **os.environ}  # Each core already has a worker.
                cwd = self._working_directory
                self._tree = ProcessTree(args, stdin=PIPE, stdout=PIPE, cwd=cwd, env=env)
            return self._tree

    def _diagnose_exit(self, tree: ProcessTree) -> tuple[BotCall, ForfeitError]:
        """Reap the process, and return the call that ended it. Raises UserError outside a game."""
        _stop_process(tree, 1)
        self._tree = None
        reason = f"worker process exited with status {tree.process.returncode}"
        with self._lock:
            if self._closed.is_set() or not (call := self._timed_out_call or self._state.call):
                raise UserError(f"an arena {reason}")
            output = self._state.get_output(call.player)
        if self._timed_out_call:
            timeout = self._config.limits.get_timeout_seconds(call.is_starting)
            reason = describe_timeout("the bot to start" if call.is_starting else "a move", timeout)
            forfeit = ForfeitError("hang", reason, output)
        else:
            forfeit = ForfeitError("crash", f"the bot's {reason}", output)
        if call.number == LOAD_CALL:
            raise forfeit.build_start_error(self._config.players[call.player])
        return call, forfeit

    def _run_watchdog(self) -> None:
        limits, last_call, start_time = self._config.limits, None, 0.0
        while not self._closed.wait(WATCHDOG_INTERVAL_SECONDS):
            with self._lock:
                tree = self._tree
                call = self._state.call if tree and not self._closed.is_set() else None
                if call != last_call or not call or not tree:
                    last_call, start_time = call, monotonic()
                elif monotonic() - start_time > limits.get_timeout_seconds(call.is_starting):
                    self._timed_out_call, last_call = call, None
                    tree.kill()


def _stop_process(tree: ProcessTree, timeout: float) -> None:
    assert tree.process.stdin and tree.process.stdout
    with suppress(OSError):
        tree.process.stdin.close()
    tree.kill(timeout)
    tree.process.stdout.close()


def _serve_batches(state_path: str) -> None:
    # Move the pipes to private descriptors, so that a bot reads EOF and writes to standard error.
    input_pipe, output_pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    os.dup2(null_descriptor, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="replace")
    state = WatchdogState(mmap.mmap(os.open(state_path, os.O_RDWR), 0))
    runner = None
    with ExitStack() as stack:
        while input_pipe.peek(1):
            config, rounds, state.fatal_forfeits = pickle.load(input_pipe)
            if not runner:
                runner = stack.enter_context(closing(MatchRunner(config, state)))
                if not config.limits.is_debugging:
                    stream = stack.enter_context(redirect_stdout(state.open_output_stream()))
                    stack.enter_context(redirect_stderr(stream))
                    for descriptor in (1, 2):  # Discard the output of C libraries and children.
                        os.dup2(null_descriptor, descriptor)
            try:
                pickle.dump([runner.play_round(index) for index in rounds], output_pipe)
            except UserError as error:
                pickle.dump(UserError(str(error)), output_pipe)
            output_pipe.flush()


if __name__ == "__main__":
    _serve_batches(sys.argv[1])
    os._exit(0)  # Do not wait for threads that a bot left running.
