"""Tests a bot's conformance to the protocol, by playing one game for each case."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from hashlib import sha256
from itertools import count
from random import Random
from time import sleep
from typing import Any, Literal, NamedTuple

import msgspec

from crazy_eights.arena.config import BotLimits
from crazy_eights.arena.match import play_game
from crazy_eights.arena.player import ArenaPlayer, ForfeitError, GameSetup, HousePlayer
from crazy_eights.arena.subprocess_player import BotConnection, SubprocessPlayer
from crazy_eights.engine.cards import EIGHT, PLAYABLE_CARDS
from crazy_eights.engine.game import Game
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.moves import DRAW
from crazy_eights.engine.rules import PRESETS, RuleOverrides, build_settings
from crazy_eights.protocol.replies import DEFAULT_LEVEL, ErrorReply, Reply
from crazy_eights.util.text import sanitize_text

Fault = Literal["coalesced", "fragmented", "unknown_messages", "unknown_fields", "unknown_events"]

WRITE_DELAY_SECONDS = 0.004  # Between writes, so that the bot reads each one separately.
_MAX_TRANSCRIPT_LINES, _MAX_LINE_WIDTH = 6, 1000
# Inside a multi-byte character, after each line's first colon, and before its newline.
_FRAGMENT_BOUNDARY = re.compile(rb'(?=[\x80-\xbf\n])|(?<="type":)')
_ONE_HAND: RuleOverrides = {"hands": 1}
_HANDSHAKE_TITLE = "hello and join"
_HANDSHAKE_ADVICE = (
    'Connect to EIGHTS_HOST and EIGHTS_PORT, and send {"type":"hello","protocol":1,"name":"ada"} '
    'and {"type":"join"}. End each with a newline, and flush.'
)
_CRASH_ADVICE = "Check that the command runs in this directory, and fix any error in its output."
_CASCADE_ADVICE = "An earlier failure may have caused this one, so fix that first."
_MOVE_ADVICE = "Answer each `turn` with its id and one of the strings in its `legal`, unchanged."


class ConformanceCase(NamedTuple):
    """A game whose deal produces one situation, whichever moves the bot chooses."""

    title: str  # Also seeds the deal, so changing it changes the game.
    advice: str  # Shown if the bot fails.
    overrides: RuleOverrides = _ONE_HAND
    accepts_deal: Callable[[Hand], bool] = lambda _: True  # Given the first hand, as dealt.
    bot_moves_first: bool = True  # Otherwise it moves last.
    seat_count: int = 2
    fault: Fault | None = None

    def play_game(self, bot: ArenaPlayer) -> ForfeitError | None:
        """Play `bot` against house players, and return its forfeit, if any."""
        seats = range(self.seat_count)
        rules = build_settings(self.overrides).resolve_rules(self.seat_count)
        secrets = (sha256(f"{self.title} {index}".encode()).digest() for index in count())
        games = (Game(rules, self.seat_count, secret) for secret in secrets)
        game = next(game for game in games if self.accepts_deal(game.hand))
        bot_seat = game.hand.to_move if self.bot_moves_first else seats[game.hand.to_move - 1]
        players = [bot if seat == bot_seat else HousePlayer(DEFAULT_LEVEL) for seat in seats]
        setup = GameSetup(0, 0, rules, players, Random(0), 0)
        return play_game(setup, game.secret).forfeits.get(bot_seat)


def _is_draw_unplayable(hand: Hand) -> bool:
    return hand.legal == [DRAW] and hand.stock[0] not in PLAYABLE_CARDS[hand.pile[-1][0]][hand.suit]


def _can_play_set(hand: Hand) -> bool:
    return any("+" in move and move[0] != EIGHT for move in hand.legal)


CASES = [
    ConformanceCase("a hand", _MOVE_ADVICE),
    ConformanceCase(
        "a second game, from another seat",
        "Continue after `game_end`, until the connection closes. Take the seat and the rules "
        "from each new `table`, and send no second `join`.",
        accepts_deal=lambda hand: hand.to_move == 2,
        seat_count=3,
    ),
    ConformanceCase(
        "a pass",
        "`pass` may be the only legal move, and is not a card.",
        {"hands": 1, "draw_limit": 1},
        _is_draw_unplayable,
    ),
    ConformanceCase(
        "a debt",
        "With `view.debt` above 0 a card that fits may still be illegal: choose from `legal`.",
        {"hands": 1, "draw_two": "stack"},
        lambda hand: hand.pending_draws > 0 and hand.legal != [DRAW],
    ),
    ConformanceCase(
        "a set to play",
        "A move in `legal` may hold several cards, such as QC+QS. The last ends on top.",
        {"hands": 1, "sets": True},
        _can_play_set,
    ),
    ConformanceCase(
        "a rival's set",
        "The `move` of a `play` event may hold several cards, such as QC+QS.",
        {"hands": 1, "sets": True},
        _can_play_set,
        bot_moves_first=False,
    ),
    ConformanceCase(
        "a last card to call",
        "A move may end in `!`, such as 7H!, both in `legal` and in a `play` event.",
        {"hands": 1, "hand_size": 2, "last_card_call": True},
        lambda hand: hand.legal != [DRAW],
    ),
    ConformanceCase(
        "a final eight",
        "An eight that empties the hand names no suit: `legal` has 8C, not 8C:H.",
        {"hands": 1, "hand_size": 2, "must_play": True},
        lambda hand: all(card[0] == EIGHT for card in hand.hands[hand.to_move]),
    ),
    ConformanceCase(
        "no suit to follow",
        "`view.suit` is null while any card fits.",
        {"hands": 1, "starter_eight": "any_card"},
        lambda hand: hand.suit is None,
    ),
    *(
        ConformanceCase(
            f"the {preset} rules",
            f"{_MOVE_ADVICE} `crazy-eights rules {preset}` prints these rules.",
            {"preset": preset},
            seat_count=seat_count,
        )
        for seat_count, preset in enumerate(PRESETS, 2)
    ),
    ConformanceCase(
        "ten seats and two decks",
        "`view.counts` may have ten entries, and a hand may hold the same card twice.",
        {"hands": 1, "preset": "party", "hand_size": 9},
        lambda hand: len(set(hand.hands[hand.to_move])) < 9,
        seat_count=10,
    ),
    ConformanceCase(
        "unknown messages",
        "Ignore a message with an unknown `type`, and do not answer it.",
        fault="unknown_messages",
    ),
    ConformanceCase(
        "unknown fields",
        "Ignore unknown fields, in a message and in its nested objects.",
        fault="unknown_fields",
    ),
    ConformanceCase(
        "unknown events",
        "Ignore an item of `events` with an unknown `event`.",
        fault="unknown_events",
    ),
    ConformanceCase(
        "two messages in one read",
        "One read may return several lines: split at each newline, and handle them all.",
        {"hands": 2},
        fault="coalesced",
    ),
    ConformanceCase(
        "one message in several reads",
        "A read may end anywhere, even inside a character: buffer the bytes until a newline.",
        fault="fragmented",
    ),
]


class FaultInjectingConnection(BotConnection):
    """Varies its output as far as the protocol allows, and treats any invalid request as fatal."""

    fault: Fault | None = None

    def open(self) -> None:
        self._transcript: deque[str] = deque(maxlen=_MAX_TRANSCRIPT_LINES)
        super().open()

    def describe_failure(self, forfeit: ForfeitError, advice: str) -> list[str]:
        lines = [f"What happened: {forfeit.reason}"]
        if self._transcript:
            lines.append("The last lines (< to the bot, > from it):")
            lines += [f"  {sanitize_text(line)[:_MAX_LINE_WIDTH]}" for line in self._transcript]
        if forfeit.output:
            lines += ["Its last output:", *(f"  | {line}" for line in forfeit.output)]
        return [*lines, f"What to change: {advice}"]

    def queue_reply(self, reply: Reply) -> None:
        fields = msgspec.to_builtins(reply)
        if self.fault == "unknown_messages":
            self._queue_line(b'{"type":"weather","outlook":["fair",null]}\n')
        elif self.fault == "unknown_fields":
            fields = _add_unknown_fields(fields)
        elif self.fault == "unknown_events" and "events" in fields:
            fields["events"] = [*fields["events"], {"event": "sneeze"}]
        elif self.fault == "fragmented" and "players" in fields:
            fields["players"][fields["seat"] - 1]["name"] = "Zoë"
        self._queue_line(msgspec.json.encode(fields) + b"\n")

    def reject_request(self, error: ErrorReply) -> None:
        raise self.close_with_error("illegal", error)

    def _write_bytes(self, data: bytes) -> None:
        if self.fault == "fragmented":
            chunks = _FRAGMENT_BOUNDARY.split(data)
        else:
            chunks = [data] if self.fault == "coalesced" else data.splitlines(True)
        for index, chunk in enumerate(chunks):
            if index:
                sleep(WRITE_DELAY_SECONDS)
            super()._write_bytes(chunk)

    def _log_line(self, direction: str, line: bytes) -> None:
        super()._log_line(direction, line)
        self._transcript.append(f"{direction} {line.decode(errors='replace')}")


def _add_unknown_fields(value: Any) -> Any:
    if isinstance(value, dict):
        fields = {key: _add_unknown_fields(item) for key, item in value.items()}
        return {"novelty": {"since": 2}} | fields
    return [*map(_add_unknown_fields, value)] if isinstance(value, list | tuple) else value


def run_conformance_checks(player: str, limits: BotLimits) -> Iterator[tuple[str, list[str]]]:
    """Yield the title of the handshake and of each case, with lines that describe any failure.

    Stops after a failure of the handshake or the first two cases, which all others would repeat.
    """
    connection = FaultInjectingConnection(player, limits)
    bot, has_failed = SubprocessPlayer(connection), False
    try:
        bot.start()
    except ForfeitError as error:
        prefix = f"{_CRASH_ADVICE} Otherwise: " if error.kind == "crash" else ""
        yield _HANDSHAKE_TITLE, connection.describe_failure(error, prefix + _HANDSHAKE_ADVICE)
        return
    with closing(bot):
        yield _HANDSHAKE_TITLE, []
        for index, case in enumerate(CASES):
            sleep(WRITE_DELAY_SECONDS)
            connection.fault = case.fault
            if not (forfeit := case.play_game(bot)):
                yield case.title, []
                continue
            advice = f"{_CASCADE_ADVICE} Otherwise: {case.advice}" if has_failed else case.advice
            yield case.title, connection.describe_failure(forfeit, advice)
            has_failed = True
            if index < 2:
                return
