"""A cursor over the moves of a replay."""

import asyncio
import threading
from concurrent.futures import Future

from crazy_eights.client.formatting import CardFormatter, GameFormatter, format_spoken_card
from crazy_eights.client.rule_labels import format_rules_label
from crazy_eights.engine.game import Game
from crazy_eights.engine.replay import Replay
from crazy_eights.engine.view import Draw, Event
from crazy_eights.loaders.replays import prepare_replay
from crazy_eights.protocol.replies import ReviewReply


class ReplayViewer:
    """A position in a verified replay. Undone plays are skipped."""

    game: Game  # The current hand, after `move_index` of its `move_count` moves.
    move_index: int

    def __init__(self, replay: Replay) -> None:
        """Verify `replay` and go to its first deal. Raises ReplayError."""
        self.replay = prepare_replay(replay)
        self.format_card: CardFormatter = format_spoken_card  # A front end may replace it.
        self.rules_label = format_rules_label(replay.rules, len(replay.players))
        self._load_hand(1)
        self.seek_move(1, 0)

    @property
    def first_human_seat(self) -> int:
        """The default seat for a review."""
        return next((i for i, player in enumerate(self.replay.players) if not player.house), 0)

    @property
    def move_count(self) -> int:
        return len(self._moves)

    @property
    def formatter(self) -> GameFormatter:
        names = [player.name for player in self.replay.players]
        return GameFormatter(names, None, self.replay.rules, self.format_card)

    def get_events(self) -> list[Event]:
        """Return this hand's events so far, with the cards of every draw revealed."""
        hand = self.game.hand
        events_by_seat = [hand.events(seat) for seat in range(len(hand.hands))]
        return [
            events_by_seat[event.seat][index] if isinstance(event, Draw) else event
            for index, event in enumerate(hand.events(None))
        ]

    def seek_move(self, hand_number: int, move_index: int) -> None:
        """Go to the position after `move_index` moves of a hand. Both arguments are clamped."""
        hand_number = max(1, min(hand_number, len(self.replay.hands)))
        if hand_number != self._hand_number:
            self._load_hand(hand_number)
        self.move_index = max(0, min(move_index, self.move_count))
        self.game = self._deal_hand()
        self.game.apply_log(self._moves[: self.move_index])

    def step_forward(self) -> bool:
        """Go to the next move or the next deal. Returns False at the end of the game."""
        if self.move_index < self.move_count:
            self.game.hand.play(self._moves[self.move_index])
            self.move_index += 1
        elif self._hand_number < len(self.replay.hands):
            self.seek_move(self._hand_number + 1, 0)
        else:
            return False
        return True

    def step_back(self) -> bool:
        """Go to the previous move or the end of the previous hand. Returns False at the start."""
        if self.move_index:
            self.seek_move(self._hand_number, self.move_index - 1)
        elif self._hand_number > 1:
            self._load_hand(self._hand_number - 1)
            self.seek_move(self._hand_number, self.move_count)
        else:
            return False
        return True

    async def review_hand(self, seat: int) -> ReviewReply:
        """Return the coach's review of the moves of `seat` in this hand, computed in a thread."""
        hand, moves, future = self._deal_hand().hand, self._moves, Future[ReviewReply]()

        def run_review() -> None:
            try:
                from crazy_eights.ai.coach import analysis

                future.set_result(ReviewReply(analysis.review_hand(hand, moves, seat)))
            except Exception as error:
                future.set_exception(error)

        future.set_running_or_notify_cancel()
        # Unlike `asyncio.to_thread`, a daemon thread does not delay quitting during a review.
        threading.Thread(target=run_review, daemon=True).start()
        return await asyncio.wrap_future(future)

    def _load_hand(self, hand_number: int) -> None:
        self._hand_number = hand_number
        game, hand = self._deal_hand(), self._deal_hand().hand
        game.apply_log(self.replay.hands[hand_number - 1].moves.split())
        self._moves = game.hand.moves
        sizes = [*map(len, hand.hands)]
        for move in self._moves:
            hand.play(move)
            sizes = [*map(max, sizes, map(len, hand.hands), strict=True)]
        self.max_hand_sizes = sizes  # For each seat, over the whole hand.

    def _deal_hand(self) -> Game:
        replay, number = self.replay, self._hand_number
        scores = replay.hands[number - 2].scores if number > 1 else None
        return Game(replay.rules, len(replay.players), bytes.fromhex(replay.secret), number, scores)
