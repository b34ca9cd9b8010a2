"""A finished game and its verification. Field names are part of the replay format."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from crazy_eights.engine.game import Game
from crazy_eights.engine.rules import MAX_SEATS, MIN_SEATS, Rules, build_settings
from crazy_eights.engine.shuffle import compute_commitment
from crazy_eights.util.errors import IllegalMoveError, ReplayError, RulesError

REPLAY_VERSION = 1

Hex256 = Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$", max_length=64)]


class ReplayPlayer(Struct, gc=False):
    name: str
    house: str | None = None


class ReplayHand(Struct, gc=False):
    moves: str  # The hand's log, space-separated.
    scores: list[int]  # Totals after the hand.


class Replay(Struct, kw_only=True):
    version: int = REPLAY_VERSION
    players: Annotated[list[ReplayPlayer], Meta(min_length=MIN_SEATS, max_length=MAX_SEATS)]
    rules: Rules
    commitment: Hex256
    secret: Hex256
    hands: Annotated[list[ReplayHand], Meta(min_length=1)]
    winners: list[int]

    def iter_hands(self) -> Iterator[tuple[Game, list[str]]]:
        """Yield, for each hand, a Game at its deal and the log to pass to `apply_log`."""
        secret, scores = bytes.fromhex(self.secret), None
        for hand_number, hand in enumerate(self.hands, 1):
            game = Game(self.rules, len(self.players), secret, hand_number, scores)
            yield game, hand.moves.split()
            scores = hand.scores

    def verify(self) -> None:
        """Replay the game from its secret. Raises ReplayError at the first mismatch."""
        try:
            build_settings(asdict(self.rules))
            self.rules.resolve_rules(len(self.players))
        except RulesError as error:
            raise ReplayError(f"its rules are invalid: {error}") from None
        if compute_commitment(bytes.fromhex(self.secret)) != self.commitment.lower():
            raise ReplayError("the secret is not the one that the server committed to")
        for number, (game, log) in enumerate(self.iter_hands(), 1):
            try:
                game.apply_log(log)
            except IllegalMoveError as error:
                location = f"hand {number}, move {len(game.log) + 1}"
                raise ReplayError(f"{location} is not legal: {error}") from None
            if not game.hand.result:
                raise ReplayError(f"the moves of hand {number} stop before it ends")
            if game.hand.result.scores != self.hands[number - 1].scores:
                raise ReplayError(f"hand {number} leaves the scores {game.hand.result.scores}")
            if game.winners != (self.winners if number == len(self.hands) else None):
                raise ReplayError(f"the game does not end as stated after hand {number}")
