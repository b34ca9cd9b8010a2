"""Calls a `py:` bot in the process that plays the match, and exposes each call to a watchdog."""

import io
import random
import traceback
from collections.abc import Callable
from mmap import mmap
from time import perf_counter
from typing import Any, NamedTuple

import msgspec

from crazy_eights.arena.config import BotLimits
from crazy_eights.arena.player import (
    FLOOD_REASON,
    MAX_OUTPUT_BYTES,
    ArenaPlayer,
    ForfeitError,
    GameSetup,
    describe_timeout,
    validate_move,
    write_trace,
)
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.moves import Move
from crazy_eights.loaders.bots import format_bot_traceback, load_bot
from crazy_eights.loaders.players import OUTPUT_TAIL_BYTES, PYTHON_PREFIX
from crazy_eights.util.errors import IllegalMoveError

LOAD_CALL, CONSTRUCTOR_CALL = -1, 0  # Call numbers. A game's first move is call 1.
_NO_PLAYER = -1
_PLAYER, _CALL_NUMBER, _TABLE, _GAME = range(4)  # The header is a BotCall, as 64-bit integers.
_HEADER_BYTES = 4 * 8

# The forfeits that terminated a worker process, by player, table and game.
FatalForfeits = dict[tuple[int, int, int], ForfeitError]


class BotCall(NamedTuple):
    player: int
    number: int
    table: int
    game: int

    @property
    def is_starting(self) -> bool:
        return self.number <= CONSTRUCTOR_CALL


class OutputLimitError(BaseException):
    """Raised in a bot that exceeds MAX_OUTPUT_BYTES. `except Exception` does not catch it."""


class WatchdogState:
    """The current call and each bot's output tail, in memory that can outlive a killed worker."""

    def __init__(self, memory: mmap | bytearray) -> None:
        self._memory = memory
        self._header = memoryview(memory)[:_HEADER_BYTES].cast("q")
        self._output_byte_count = 0  # During the current call.
        self.fatal_forfeits: FatalForfeits = {}  # Sent to the worker with each batch.

    @staticmethod
    def compute_size(player_count: int) -> int:
        return _HEADER_BYTES + player_count * OUTPUT_TAIL_BYTES

    @property
    def call(self) -> BotCall | None:
        call = BotCall(*self._header)
        return None if call.player == _NO_PLAYER else call

    def begin_game(self, player: int, table: int, game: int) -> None:
        """Clear the player's output. Raises its ForfeitError if this game terminated a worker."""
        self._header[_TABLE], self._header[_GAME] = table, game
        self._memory[self._get_output_slice(player)] = bytes(OUTPUT_TAIL_BYTES)
        if forfeit := self.fatal_forfeits.get((player, table, game)):
            raise forfeit

    def begin_call(self, player: int, call_number: int) -> None:
        self._output_byte_count = 0
        self._header[_CALL_NUMBER] = call_number
        self._header[_PLAYER] = player

    def end_call(self) -> None:
        self._header[_PLAYER] = _NO_PLAYER

    def get_output(self, player: int) -> str:
        return self._memory[self._get_output_slice(player)].lstrip(b"\0").decode(errors="replace")

    def append_output(self, data: bytes) -> None:
        """Attribute `data` to the bot being called, if any. Raises OutputLimitError."""
        if (player := self._header[_PLAYER]) != _NO_PLAYER:
            region = self._get_output_slice(player)
            self._memory[region] = (self._memory[region] + data)[-OUTPUT_TAIL_BYTES:]
            self._output_byte_count += len(data)
            if self._output_byte_count > MAX_OUTPUT_BYTES:
                raise OutputLimitError

    def open_output_stream(self) -> io.TextIOWrapper:
        """Return a replacement for a bot's standard streams, which calls `append_output`."""
        return io.TextIOWrapper(_OutputSink(self), "utf-8", "replace", write_through=True)

    def release(self) -> None:
        """Release the view of the memory, so that it can be closed."""
        self._header.release()

    def _get_output_slice(self, player: int) -> slice:
        return slice(self.compute_size(player), self.compute_size(player + 1))


class _OutputSink(io.RawIOBase):
    name = "<arena>"

    def __init__(self, state: WatchdogState) -> None:
        self._state = state

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def write(self, data: Any) -> int:
        self._state.append_output(bytes(data))
        return len(data)


class PythonPlayer(ArenaPlayer):
    def __init__(
        self, name: str, limits: BotLimits, index: int, state: WatchdogState | None
    ) -> None:
        """`state` is None in the main process, which has the terminal and no watchdog."""
        super().__init__(name)
        self._trace = limits.trace
        self._timeout_seconds = limits.get_timeout_seconds()
        self._index = index
        self._has_terminal = state is None
        self._state = state or WatchdogState(bytearray(WatchdogState.compute_size(index + 1)))

    def start(self) -> None:
        self._state.begin_call(self._index, LOAD_CALL)
        try:
            self._factory = load_bot(self.name.removeprefix(PYTHON_PREFIX))
        except OutputLimitError:
            raise ForfeitError("flood", FLOOD_REASON, self._output) from None
        finally:
            self._state.end_call()

    def start_game(self, setup: GameSetup) -> None:
        self._state.begin_game(self._index, setup.table, setup.game)
        self._call_number = CONSTRUCTOR_CALL
        random.seed(setup.bot_seed)  # Makes a bot that uses the `random` module reproducible.
        self._strategy = self._call_bot(self._factory, setup.rules)

    def choose_move(self, hand: Hand) -> Move:
        turn = self.event_cursor.read_turn(hand)
        if self._trace:
            write_trace(self.name, f"< {msgspec.json.encode(turn).decode()}")
        start_time = perf_counter()
        move = self._call_bot(self._strategy, turn)
        elapsed = perf_counter() - start_time
        self.move_seconds += elapsed
        self.timed_move_count += 1
        if self._trace:
            write_trace(self.name, f"> {move!r}")
        if elapsed > self._timeout_seconds:
            reason = describe_timeout("a move", self._timeout_seconds)
            raise ForfeitError("hang", reason, self._output)
        try:
            return validate_move(move, hand)
        except IllegalMoveError as error:
            raise ForfeitError("illegal", str(error), self._output) from None

    @property
    def _output(self) -> str:
        return self._state.get_output(self._index)

    def _call_bot[In, Out](self, function: Callable[[In], Out], argument: In) -> Out:
        self._state.begin_call(self._index, self._call_number)
        self._call_number += 1
        try:
            return function(argument)
        except OutputLimitError:
            raise ForfeitError("flood", FLOOD_REASON, self._output) from None
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            # In a worker, a stray `breakpoint()` reads EOF and quits. That is the bot's crash.
            if self._has_terminal and _is_debugger_quit(error):
                raise KeyboardInterrupt from None
            reason = f"the bot raised {traceback.format_exception_only(error)[-1]:.200}"
            output = f"{self._output}\n{format_bot_traceback(error)}"
            raise ForfeitError("crash", reason, output) from None
        finally:
            self._state.end_call()


def _is_debugger_quit(error: BaseException) -> bool:
    """pdb's `quit` calls `sys.exit` at a `breakpoint()`. Other debuggers raise `bdb.BdbQuit`."""
    *_, (last_frame, _) = traceback.walk_tb(error.__traceback__)
    return last_frame.f_globals.get("__name__") == "pdb" or type(error).__module__ == "bdb"
