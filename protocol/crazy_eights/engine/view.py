"""The events and the position as one seat sees them. Tags and field names are the wire format."""

from collections.abc import Callable

from msgspec import Struct

from crazy_eights.engine.cards import Card, Suit
from crazy_eights.engine.moves import Move


class _Event(Struct, tag_field="event", frozen=True, omit_defaults=True, gc=False):
    pass


class Deal(_Event, tag="deal", frozen=True):
    dealer: int
    starter: Card
    cards: tuple[Card, ...] | None = None  # The observing seat's own; None for a watcher.


class Play(_Event, tag="play", frozen=True):
    seat: int
    move: Move


class Draw(_Event, tag="draw", frozen=True):
    seat: int
    count: int
    cards: tuple[Card, ...] | None = None  # Only for the seat that drew.


class Pass(_Event, tag="pass", frozen=True):
    seat: int


class Reshuffle(_Event, tag="reshuffle", frozen=True):
    starter: Card | None = None  # Only under `reshuffle_all`.


class Undo(_Event, tag="undo", frozen=True):
    """The preceding play was undone. Sent once: a hand's history omits both events."""

    seat: int
    move: Move


Event = Deal | Play | Draw | Pass | Reshuffle | Undo


class View(Struct, gc=False):
    """The position as one seat sees it. It is sufficient for a stateless player."""

    seat: int | None  # None for a watcher.
    hand: list[Card]  # In the order received.
    top: Card
    suit: Suit | None  # None: any card is playable.
    to_move: int
    direction: int
    debt: int
    drawn: int
    counts: list[int]
    stock: int
    scores: list[int]
    dealer: int


class Turn(Struct, gc=False):
    """The input from which a player chooses a move."""

    legal: list[Move]
    view: View
    events: list[Event]  # Since this player's previous turn. A Deal starts a new hand.


Player = Callable[[Turn], Move]
