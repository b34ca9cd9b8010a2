"""The main loop of a run: totals, replay files, checkpoints and interruption."""

import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from time import monotonic

from crazy_eights.arena.checkpoint import CheckpointFile
from crazy_eights.arena.config import RunConfig
from crazy_eights.arena.executor import execute_rounds
from crazy_eights.arena.match import RoundResult
from crazy_eights.arena.report import show_progress
from crazy_eights.arena.totals import PlayerTotals, RunTotals
from crazy_eights.loaders.replays import encode_replay
from crazy_eights.util.errors import UserError

CHECKPOINT_INTERVAL_SECONDS = 5
RESUME_ADVICE = "To continue, add --resume to the same command."


class Runner:
    def __init__(self, config: RunConfig, has_random_seed: bool, resume: bool) -> None:
        self.config = config
        self.totals = RunTotals([PlayerTotals() for _ in config.players])
        self.interrupted = False
        self._defer_interrupt = False
        self._checkpoint = CheckpointFile(config, has_random_seed)
        if resume:
            self.config, self.totals = self._checkpoint.load_totals(config)

    def play_rounds(
        self, worker_count: int, scheduler: str | None, replay_directory: Path | None
    ) -> None:
        """Play until the last round, a verdict, SIGINT or SIGTERM. Raises UserError."""
        config, totals = self.config, self.totals
        if totals.verdict:
            return
        checkpoint_time = monotonic()
        results = execute_rounds(config, totals.round_count, worker_count, scheduler)
        with self._handle_signals(), closing(results), show_progress(config, totals) as update:
            try:
                for result in results:
                    self._defer_interrupt = True
                    if replay_directory:
                        _save_replays(result, replay_directory)
                    totals.add_round(config, result)
                    if monotonic() - checkpoint_time > CHECKPOINT_INTERVAL_SECONDS:
                        self._save_checkpoint()
                        checkpoint_time = monotonic()
                    update()
                    self._defer_interrupt = False
                    if totals.verdict or self.interrupted:
                        break
            except KeyboardInterrupt:
                self.interrupted = True
            except UserError as error:
                if not totals.round_count:
                    raise
                self._save_checkpoint()
                raise UserError(f"{error}\n{RESUME_ADVICE}") from None
            self._defer_interrupt = True
        if self.interrupted:
            self._save_checkpoint()
        else:
            self._checkpoint.delete()

    def _save_checkpoint(self) -> None:
        try:
            self._checkpoint.save_totals(self.config, self.totals)
        except UserError as error:
            if self.interrupted:
                print(f"This run cannot be resumed: {error}", file=sys.stderr)

    @contextmanager
    def _handle_signals(self) -> Iterator[None]:
        """Let the first signal interrupt a wait or a game, but never the totals or the cleanup."""

        def handle_signal(*_: object) -> None:
            was_interrupted, self.interrupted = self.interrupted, True
            if not self._defer_interrupt and not was_interrupted:
                raise KeyboardInterrupt

        numbers = signal.SIGINT, signal.SIGTERM
        previous_handlers = {number: signal.signal(number, handle_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous_handlers.items():
                signal.signal(number, handler)


def _save_replays(result: RoundResult, directory: Path) -> None:
    for game, replay in result.replays.items():
        data = encode_replay(replay)
        digest = sha256(data).hexdigest()[:8]  # Keeps another run's game from being replaced.
        try:
            directory.mkdir(parents=True, exist_ok=True)
            # `write_file_atomically` would add up to half of the time that a game takes.
            (directory / f"game-{game + 1:05}-{digest}.json").write_bytes(data)
        except OSError as error:
            raise UserError(f"cannot save games in {directory}: {error.strerror}") from None
