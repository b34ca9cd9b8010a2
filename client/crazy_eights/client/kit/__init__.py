"""The public API for Python bots, which `docs/kit-reference.md` describes."""

from crazy_eights.engine.cards import DECK, RANKS, SUITS, Card, Suit, value
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.inference import Inference
from crazy_eights.engine.moves import DRAW, PASS, Move, parts
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import Deal, Draw, Event, Pass, Play, Reshuffle, Turn, View

__all__ = [
    "DECK", "DRAW", "PASS", "RANKS", "SUITS", "Card", "Deal", "Draw", "Event", "Hand", "Inference",
    "Move", "Pass", "Play", "Reshuffle", "Rules", "Suit", "Turn", "View", "parts", "value",
]  # fmt: skip
