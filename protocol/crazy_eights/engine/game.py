"""A game of several hands, fully determined by its rules, its secret and its move log."""

from collections.abc import Iterable
from functools import partial

from crazy_eights.engine.hand import Hand
from crazy_eights.engine.moves import DRAW, PASS, Move
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.scoring import find_game_winners
from crazy_eights.engine.shuffle import choose_first_dealer, shuffle_cards
from crazy_eights.util.errors import IllegalMoveError

UNDO = "undo"  # The log entry that undoes the preceding play.


class Game:
    """Apply moves to `hand`. Once it has a result, read `winners` or call `deal_next_hand`."""

    __slots__ = ("_first_dealer", "_undone_plays", "hand", "hand_number", "rules", "secret")

    _undone_plays: tuple[tuple[int, Move], ...]  # Each with the index that it had in `hand.moves`.

    def __init__(
        self,
        rules: Rules,
        seat_count: int,
        secret: bytes,
        hand_number: int = 1,
        scores: list[int] | None = None,
    ) -> None:
        """Deal hand `hand_number`, counting from 1. `scores` are the totals before that hand."""
        self.rules = rules
        self.secret = secret
        self._first_dealer = choose_first_dealer(secret, seat_count)
        self._deal_hand(hand_number, scores or [0] * seat_count)

    @property
    def winners(self) -> list[int] | None:
        """The winning seats, or None until the game is over."""
        result = self.hand.result
        return find_game_winners(self.rules, self.hand_number, result) if result else None

    @property
    def log(self) -> list[str]:
        """The current hand's moves, including each undone play and its UNDO entry."""
        log = self.hand.moves[:]
        for index, move in reversed(self._undone_plays):
            log[index:index] = move, UNDO
        return log

    @property
    def undo_count(self) -> int:
        return len(self._undone_plays)

    def deal_next_hand(self) -> None:
        assert self.hand.result
        self._deal_hand(self.hand_number + 1, self.hand.result.scores)

    def apply_log(self, log: Iterable[str]) -> None:
        """Apply moves and UNDO entries to the current hand. Raises IllegalMoveError."""
        for entry in log:
            if entry == UNDO:
                self.undo_play()
            else:
                self.hand.play(entry)

    def undo_play(self) -> Move:
        """Undo the last move by replaying the hand without it, and return that move.

        Raises IllegalMoveError if it was not a play, if it ended the hand, or after another undo.
        """
        moves, undone_plays = self.hand.moves, self._undone_plays
        follows_undo = bool(undone_plays) and undone_plays[-1][0] == len(moves)
        if self.hand.result or not moves or moves[-1] in (DRAW, PASS) or follows_undo:
            raise IllegalMoveError(
                "only a card just played can be taken back, while the hand goes on"
            )
        self._deal_hand(self.hand_number, self.hand.scores)
        self.apply_log(moves[:-1])
        self._undone_plays = (*undone_plays, (len(moves) - 1, moves[-1]))
        return moves[-1]

    def _deal_hand(self, hand_number: int, scores: list[int]) -> None:
        rotates = self.rules.dealer == "rotate"
        dealer = (self._first_dealer + hand_number - 1) % len(scores) if rotates else 0
        shuffle = partial(shuffle_cards, self.secret, hand_number)
        self.hand_number = hand_number
        self.hand = Hand.deal(self.rules, shuffle, dealer, scores)
        self._undone_plays = ()
