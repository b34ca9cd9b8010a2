"""Cards in wire notation: a rank and a suit, such as `7H` or `TS`."""

from collections.abc import Iterable

Card = str
Rank = str
Suit = str

RANKS = "A23456789TJQK"
SUITS = "CDHS"
EIGHT = "8"
DECK: tuple[Card, ...] = tuple(rank + suit for suit in SUITS for rank in RANKS)
CARD_INDEX = {card: index for index, card in enumerate(DECK)}

SUIT_NAMES = dict(zip(SUITS, ("clubs", "diamonds", "hearts", "spades"), strict=True))
_RANK_NAMES = "ace two three four five six seven eight nine ten jack queen king"
RANK_NAMES = dict(zip(RANKS, _RANK_NAMES.split(), strict=True))

_RANK_VALUES = {
    "standard": (1, 2, 3, 4, 5, 6, 7, 50, 9, 10, 10, 10, 10),
    "simple": (10, 5, 5, 5, 5, 5, 5, 50, 5, 5, 10, 10, 10),
}
# VALUES[the `values` setting][card] is the card's value in points.
VALUES: dict[str, dict[Card, int]] = {
    name: {card: rank_values[RANKS.index(card[0])] for card in DECK}
    for name, rank_values in _RANK_VALUES.items()
}

# PLAYABLE_CARDS[top card's rank][suit to follow]. A suit of None allows any card.
PLAYABLE_CARDS: dict[Rank, dict[Suit | None, frozenset[Card]]] = {
    rank: {
        suit: frozenset(
            card for card in DECK if suit in (None, card[1]) or card[0] in (EIGHT, rank)
        )
        for suit in (*SUITS, None)
    }
    for rank in RANKS
}


def value(cards: Iterable[Card], values: str) -> int:
    """Return the total points of `cards` under the `values` setting, "standard" or "simple"."""
    return sum(map(VALUES[values].__getitem__, cards))


def format_card_name(card: Card) -> str:
    """Return, for example, "seven of hearts"."""
    return f"{RANK_NAMES[card[0]]} of {SUIT_NAMES[card[1]]}"
