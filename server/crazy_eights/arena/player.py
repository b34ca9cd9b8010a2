"""The interface between a match and its players, and its implementation for house players."""

import os
from itertools import groupby
from random import Random
from time import perf_counter
from typing import Literal

from msgspec import Struct

from crazy_eights.ai.heuristics import choose_random_play
from crazy_eights.ai.registry import PLAYER_FACTORIES, VOLUNTARY_DRAW_LEVELS
from crazy_eights.engine.hand import EventCursor, Hand
from crazy_eights.engine.moves import DRAW, PASS, Move
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.validation import resolve_move
from crazy_eights.util.errors import IllegalMoveError, UserError
from crazy_eights.util.text import sanitize_text

ForfeitKind = Literal["crash", "hang", "flood", "illegal"]
MAX_OUTPUT_BYTES = 4 << 20  # During one move.
FLOOD_REASON = f"the bot printed over {MAX_OUTPUT_BYTES >> 20} MiB without answering"
_MAX_TAIL_LINES, _MAX_TAIL_WIDTH = 12, 300


class ForfeitError(Exception):
    """A bot failed, and loses the current game."""

    def __init__(self, kind: ForfeitKind, reason: str, output: str = "") -> None:
        super().__init__(kind, reason, output)  # Unpickling calls the constructor with these.
        self.kind = kind
        self.reason = sanitize_text(reason)
        lines = [line for line, _ in groupby(output.splitlines()) if line.strip()]
        self.output = [_sanitize_output_line(line) for line in lines[-_MAX_TAIL_LINES:]]

    def build_start_error(self, name: str) -> UserError:
        """Return the error that stops the run if this failure is in the first start of `name`."""
        message = f"{sanitize_text(name)} did not start: {self.reason}."
        if self.output:
            message += "\n  ".join(["\nIts last output:", *self.output])
        return UserError(message)


class GameSetup(Struct, gc=False):
    table: int
    game: int
    rules: Rules
    players: list[ArenaPlayer]  # By seat.
    house_rng: Random
    bot_seed: int  # Separate, so that house players move alike against `py:` and `cmd:` bots.


class ArenaPlayer:
    """A player for a whole run. `start`, `start_game` and `choose_move` may raise ForfeitError."""

    level: str | None = None  # Only for a house player.

    def __init__(self, name: str) -> None:
        self.name = name
        self.needs_updates = False  # Call `send_update` before each move of another seat.
        # If `legal[1:]` is one of these, the move is `legal[0]` and `choose_move` is skipped.
        self.ignored_alternatives: tuple[list[Move], ...] = ()
        self.event_cursor = EventCursor()
        self.timed_move_count = 0
        self.move_seconds = 0.0

    def start(self) -> None:
        """Load or connect. Raises UserError if the bot's file is invalid."""

    def start_game(self, setup: GameSetup) -> None:
        raise NotImplementedError

    def choose_move(self, hand: Hand) -> Move:
        """Return an item of `hand.legal`."""
        raise NotImplementedError

    def send_update(self, hand: Hand) -> None: ...
    def end_hand(self, hand: Hand) -> None: ...
    def end_game(self, winners: list[int], scores: list[int]) -> None: ...
    def close(self) -> None: ...


class HousePlayer(ArenaPlayer):
    def __init__(self, level: str) -> None:
        super().__init__(level)
        self.level = level
        draws_voluntarily = level in VOLUNTARY_DRAW_LEVELS
        self.ignored_alternatives = ([],) if draws_voluntarily else ([], [DRAW], [PASS])

    def start_game(self, setup: GameSetup) -> None:
        self._strategy = PLAYER_FACTORIES[self.name](setup.rules, setup.house_rng)

    def choose_move(self, hand: Hand) -> Move:
        turn = self.event_cursor.read_turn(hand)
        start_time = perf_counter()
        move = self._strategy(turn)
        self.move_seconds += perf_counter() - start_time
        self.timed_move_count += 1
        return move


class RandomPlayer(HousePlayer):
    """The level `random` reads only `legal`. Building a Turn would slow its runs by a quarter."""

    def start_game(self, setup: GameSetup) -> None:
        self._rng = setup.house_rng

    def choose_move(self, hand: Hand) -> Move:
        return choose_random_play(hand.legal, self._rng)


def validate_move(move: object, hand: Hand) -> Move:
    """Return the item of `hand.legal` that a bot's answer denotes. Raises IllegalMoveError."""
    if not isinstance(move, str):
        raise IllegalMoveError(f"a move is one of the strings in `legal`, not {move!r:.60}")
    if move in hand.legal:
        return str(move)  # Converts a subclass, such as `numpy.random.choice` returns.
    return resolve_move(move, hand.legal, hand.view(hand.to_move), hand.rules)


def describe_timeout(expected: str, timeout_seconds: float) -> str:
    return f"timed out after {timeout_seconds * 1000:g} ms waiting for {expected}"


def write_trace(name: str, line: str) -> None:
    """Write to descriptor 2 in one call: `sys.stderr` may be capturing a `py:` bot's output."""
    os.write(2, f"[{sanitize_text(name)}] {sanitize_text(line)}\n".encode())


def _sanitize_output_line(line: str) -> str:
    indent = " " * (len(line) - len(line.lstrip(" ")))  # Keeps a traceback readable.
    return (indent + sanitize_text(line))[:_MAX_TAIL_WIDTH]
