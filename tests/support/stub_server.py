"""A scripted server that puts a client in a chosen position. The engine applies the moves."""

import json
import select
import socket
from time import monotonic

from crazy_eights.engine.cards import DECK
from crazy_eights.engine.hand import EventCursor, Hand
from crazy_eights.engine.rules import build_settings
from crazy_eights.protocol import replies
from crazy_eights.protocol.codec import encode_message
from tests.support.terminal import TIMEOUT_SECONDS

NAMES = ("Me", "Ada", "Bartholomew", "Cleo", "Dmitri", "Eve", "Finn", "Greta", "Hugo", "Iris")


def build_hand(cards, top, *, seat_count=4, stock="KD QD JD", rules=None, suit=None, **options):
    """Return a Hand in which seat 0 holds `cards` and, unless `to_move` is given, is to move."""
    opponents = [list(DECK[4 * i : 4 * i + 1 + i % 5 * 2]) for i in range(1, seat_count)]
    return Hand(
        build_settings(rules or {}).resolve_rules(seat_count),
        lambda _, unshuffled: list(unshuffled),
        [cards.split(), *opponents],
        stock.split(),
        [top],
        suit or top[1],
        **{"to_move": 0} | options,
    )


class StubServer:
    """Serves one client at a time, which has seat 0."""

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(TIMEOUT_SECONDS)
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._turn_id, self._event_cursor = 0, EventCursor()

    def accept_client(self):
        """Accept a connection, complete the handshake, and consume a new client's `join`."""
        self._socket, _ = self._listener.accept()
        self._socket.settimeout(TIMEOUT_SECONDS)
        self._reader = self._socket.makefile("rb", buffering=0)
        is_resuming = self.receive_request("hello").get("resume")
        self.send_replies(replies.WelcomeReply(1, "Me", "token"))
        if not is_resuming:
            self.receive_request("join")

    def close(self):
        self.drop_connection()
        self._listener.close()

    def drop_connection(self):
        self._reader.close()
        self._socket.close()

    def send_replies(self, *messages):
        self._socket.sendall(b"".join(map(encode_message, messages)))

    def receive_request(self, expected_type):
        """Return the next request, which must have `expected_type`. Skips `ping` and `hold`."""
        deadline = monotonic() + TIMEOUT_SECONDS
        while True:
            assert monotonic() < deadline, f"timed out waiting for a {expected_type} request"
            request = json.loads(self._reader.readline())
            if request["type"] == expected_type:
                return request
            assert request["type"] in ("ping", "hold"), request
            self.send_replies(replies.PongReply())

    def has_pending_request(self):
        return bool(select.select([self._socket], [], [], 0)[0])

    def send_position(self, hand, players=None, time_ms=None, **table_fields):
        """Make `hand` the current hand, and send a `table` and the position."""
        players = players or [
            replies.PlayerInfo(NAMES[seat], True, "steady" if seat else None)
            for seat in range(len(hand.hands))
        ]
        self.hand, self._event_cursor.index = hand, hand.event_count
        self.send_replies(
            replies.TableReply("t", 0, players, hand.rules, 0, 0, True, **table_fields)
        )
        self._send_update(time_ms)

    def receive_move(self):
        """Receive a legal move, apply it, send the new position, and return the move."""
        move = self.receive_request("move")["move"]
        assert move in self.hand.legal
        self.hand.play(move)
        self._send_update()
        return move

    def _send_update(self, time_ms=None):
        hand, events = self.hand, self._event_cursor.read_events(self.hand, 0)
        self._turn_id += 1
        if result := hand.result:
            fields = (result.winners, result.blocked, result.hands, result.points, result.scores)
            reply = replies.HandEndReply(*fields, events, 1, 1)
        elif hand.to_move == 0:
            reply = replies.TurnReply(hand.legal, hand.view(0), events, self._turn_id, time_ms)
        else:
            reply = replies.UpdateReply(hand.view(0), events, time_ms)
        self.send_replies(reply)
