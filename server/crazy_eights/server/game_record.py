"""The finished hands of one game. The encoded field names are part of the snapshot format."""

from msgspec import Struct, field

from crazy_eights.engine.game import Game
from crazy_eights.engine.replay import Replay, ReplayHand, ReplayPlayer
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.shuffle import compute_commitment
from crazy_eights.engine.view import Event
from crazy_eights.protocol.replies import GameEndReply, GameStartReply, HandEndReply

_MAX_SHEET_HANDS = 100
_MAX_RESENT_BYTES = 16 * 1024  # About a hundred hands, which replay in a few milliseconds.


class HandRecord(Struct, gc=False):
    number: int
    scores_before: list[int] = field(name="before")
    scores_after: list[int] = field(name="after")
    log: str
    end_turn: int = field(name="ended")  # The table's turn ID after the last move.

    @property
    def byte_count(self) -> int:
        """An estimate of the encoded size."""
        return len(self.log) + 24 + 11 * len(self.scores_after)


class GameRecord(Struct, gc=False):
    number: int  # The game number at its table, from 1.
    rules: Rules
    secret: bytes
    hands: list[HandRecord] = field(name="pages", default_factory=list)
    byte_count: int = field(name="size", default=0)
    players: list[ReplayPlayer] = []  # Set when the game ends, as is `winners`.
    winners: list[int] | None = None

    def add_hand(self, game: Game, turn: int, max_bytes: int) -> None:
        """Append the finished hand of `game`, and evict the oldest hands above `max_bytes`."""
        hand, log = game.hand, " ".join(game.log)
        assert hand.result
        self.hands.append(HandRecord(game.hand_number, hand.scores, hand.result.scores, log, turn))
        self.byte_count += self.hands[-1].byte_count
        while self.byte_count > max_bytes:
            self.byte_count -= self.hands.pop(0).byte_count

    def build_game_start(self) -> GameStartReply:
        sheet = [hand.scores_after for hand in self.hands[-_MAX_SHEET_HANDS:]]
        return GameStartReply(self.number, compute_commitment(self.secret), sheet)

    def build_hand_end(self, game: Game, events: list[Event]) -> HandEndReply:
        result = game.hand.result
        assert result
        outcome = result.winners, result.blocked, result.hands, result.points, result.scores
        return HandEndReply(*outcome, events, self.number, game.hand_number)

    def rebuild_hand_ends(self, after_turn: int, seat: int | None) -> list[HandEndReply]:
        """Replay the latest hands that ended after `after_turn`, with all events for `seat`."""
        replies, remaining_bytes = list[HandEndReply](), _MAX_RESENT_BYTES
        for hand in reversed(self.hands):
            if hand.end_turn <= after_turn or remaining_bytes <= 0:
                break
            remaining_bytes -= hand.byte_count
            scores = hand.scores_before
            game = Game(self.rules, len(scores), self.secret, hand.number, scores)
            game.apply_log(hand.log.split())
            replies.append(self.build_hand_end(game, game.hand.events(seat)))
        return replies[::-1]

    def build_game_end(self, is_last: bool) -> GameEndReply:
        assert self.winners is not None, "the secret must not be revealed before the game ends"
        scores = self.hands[-1].scores_after
        return GameEndReply(self.winners, scores, is_last, self.number, self.secret.hex())

    def build_replay(self) -> Replay | None:
        """Return None if the game is in progress, or if its first hands were evicted."""
        if self.winners is None or self.hands[0].number > 1:
            return None
        return Replay(
            players=self.players,
            rules=self.rules,
            commitment=compute_commitment(self.secret),
            secret=self.secret.hex(),
            hands=[ReplayHand(hand.log, hand.scores_after) for hand in self.hands],
            winners=self.winners,
        )
