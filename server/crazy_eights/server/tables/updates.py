"""Sends a hand's events to the clients that are not to move: each once, as each may see it."""

from crazy_eights.engine.game import Game
from crazy_eights.engine.hand import EventCursor
from crazy_eights.engine.view import Undo
from crazy_eights.protocol.replies import UpdateReply
from crazy_eights.server.batch import Batch
from crazy_eights.server.game_record import GameRecord
from crazy_eights.server.session import ClientSession
from crazy_eights.server.tables.seating import Seat, Seating


class UpdateBroadcaster:
    __slots__ = ("_batch", "_game", "_seating", "watcher_cursor")

    def __init__(self, batch: Batch, seating: Seating, game: Game) -> None:
        self._batch, self._seating, self._game = batch, seating, game
        self.watcher_cursor = EventCursor()  # Shared, because all watchers get the same lines.

    def broadcast_update(self, time_ms: int | None, excluded_seat: Seat | None = None) -> None:
        hand = self._game.hand
        for seat in self._seating.seats:
            if seat.session and seat.session.wants_updates and seat is not excluded_seat:
                events = seat.event_cursor.read_events(hand, seat.number)
                seat.session.send_reply(UpdateReply(hand.view(seat.number), events, time_ms))
        if watchers := self._seating.watchers:
            events = self.watcher_cursor.read_events(hand, None)
            self._batch.broadcast_reply(watchers, UpdateReply(hand.view(None), events, time_ms))

    def send_full_update(
        self, session: ClientSession, seat: Seat | None, time_ms: int | None
    ) -> None:
        """Send every event since the deal to a player who resumed, or to a new watcher."""
        hand, number = self._game.hand, seat.number if seat else None
        cursor = seat.event_cursor if seat else self.watcher_cursor
        cursor.reset()
        events = cursor.read_events(hand, number)
        session.send_reply(UpdateReply(hand.view(number), events, time_ms))

    def broadcast_undo(self, undo: Undo, time_ms: int | None) -> None:
        hand, watchers = self._game.hand, self._seating.watchers
        self._batch.broadcast_reply(watchers, UpdateReply(hand.view(None), [undo], time_ms))
        self.watcher_cursor.index = hand.event_count

    def broadcast_hand_end(self, record: GameRecord) -> None:
        game = self._game
        for seat in self._seating.seats:
            if seat.session:
                events = seat.event_cursor.read_events(game.hand, seat.number)
                seat.session.send_reply(record.build_hand_end(game, events))
        if watchers := self._seating.watchers:
            events = self.watcher_cursor.read_events(game.hand, None)
            self._batch.broadcast_reply(watchers, record.build_hand_end(game, events))
