"""Move notation (`7H`, `8C:H`, `QC+QS!`, `draw`, `pass`) and play generation."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from crazy_eights.engine.cards import DECK, EIGHT, SUITS, Card, Suit

Move = str
DRAW: Move = "draw"
PASS: Move = "pass"


class PlayParts(NamedTuple):
    cards: tuple[Card, ...]  # The last one is the new top card.
    named: Suit | None  # The suit that an eight names.
    called: bool  # Whether the play calls "last card".


@lru_cache(maxsize=8192)
def parts(play: Move) -> PlayParts:
    """Parse a play in canonical notation, as found in `legal`."""
    cards, _, named_suit = play.removesuffix("!").partition(":")
    return PlayParts(tuple(cards.split("+")), named_suit or None, play.endswith("!"))


def format_move(
    cards: Sequence[Card], named_suit: Suit | None = None, called: bool = False
) -> Move:
    """Return a play in canonical notation. The last of `cards` is the new top card."""
    text = "+".join([*sorted(cards[:-1]), cards[-1]])
    return text + (f":{named_suit}" if named_suit else "") + ("!" if called else "")


class PlayGenerator:
    """Generates plays from tables that are precomputed for one combination of settings."""

    def __init__(self, names_suits: bool, sets: bool, last_card_call: bool, decks: int) -> None:
        self._names_suits = names_suits
        self._sets = sets
        self._last_card_call = last_card_call
        self._has_duplicates = decks > 1
        # Single-card plays, by the number of cards that remain after the play and then by card.
        self._singles = [
            {card: self._format_variants((card,), remaining_count) for card in DECK}
            for remaining_count in (0, 1, 2)
        ]
        self._get_rank_sets = lru_cache(maxsize=2048)(self._generate_rank_sets)

    def generate_plays(self, hand: list[Card], playable: frozenset[Card]) -> list[Move]:
        """Return the plays that include a `playable` card: singles in hand order, then sets."""
        size = len(hand)
        singles = self._singles[size - 1 if size < 3 else 2]  # Faster than `min`.
        plays: list[Move] = []
        for card in hand:
            if card in playable:
                plays += singles[card]
        if self._has_duplicates:
            plays = list(dict.fromkeys(plays))
        if self._sets and plays:
            plays += self._generate_sets(hand, playable)
        return plays

    def _generate_sets(self, hand: list[Card], playable: frozenset[Card]) -> list[Move]:
        cards_by_rank: dict[str, list[Card]] = {}
        for card in hand:
            cards_by_rank.setdefault(card[0], []).append(card)
        plays: list[Move] = []
        for cards in cards_by_rank.values():
            if len(cards) > 1 and (playable_subset := playable.intersection(cards)):
                # The result is the same for two or more other cards, so they share a cache key.
                other_count = min(len(hand) - len(cards), 2)
                plays += self._get_rank_sets(tuple(sorted(cards)), playable_subset, other_count)
        return plays

    def _generate_rank_sets(
        self, rank_cards: tuple[Card, ...], playable: frozenset[Card], other_count: int
    ) -> list[Move]:
        plays: list[Move] = []
        for size in range(2, len(rank_cards) + 1):
            remaining_count = other_count + len(rank_cards) - size
            for cards in dict.fromkeys(combinations(rank_cards, size)):
                if playable.isdisjoint(cards):
                    continue
                for top in dict.fromkeys(cards):
                    lower_cards = list(cards)
                    lower_cards.remove(top)
                    plays += self._format_variants((*lower_cards, top), remaining_count)
        return plays

    def _format_variants(self, cards: tuple[Card, ...], remaining_count: int) -> tuple[Move, ...]:
        """Return the plays of `cards`, one for each possible named suit and last-card call."""
        names_suit = self._names_suits and cards[0][0] == EIGHT and remaining_count > 0
        suits: Sequence[Suit | None] = SUITS if names_suit else (None,)
        calls = (True, False) if self._last_card_call and remaining_count == 1 else (False,)
        return tuple(format_move(cards, suit, called) for suit in suits for called in calls)


get_play_generator = cache(PlayGenerator)
