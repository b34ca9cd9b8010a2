"""Array types, and constant matrices whose card axes are in DECK order."""

import numpy as np
from numpy.typing import NDArray

from crazy_eights.engine.cards import DECK, EIGHT, PLAYABLE_CARDS, RANKS, SUITS

Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]
Bytes = NDArray[np.uint8]
EPSILON = 1e-6


def to_floats(values: object) -> Floats:
    return np.array(values, np.float32)


def stack_bytes(rows: list[bytes]) -> Bytes:
    """Return byte strings of equal length as the rows of a matrix."""
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)


# (52,). `x @ ONES` sums over cards. A "plain" card is any card except an eight.
ONES = np.ones(len(DECK), np.float32)
IS_EIGHT = to_floats([card[0] == EIGHT for card in DECK])
IS_PLAIN = 1 - IS_EIGHT

# One-hot rows: (52, 4) for suits, and (52, 14) for ranks, whose last column stands for no rank.
PRINTED_SUIT = to_floats([[card[1] == suit for suit in SUITS] for card in DECK])
CARD_SUIT = PRINTED_SUIT * IS_PLAIN[:, None]  # Eights are wild, so they have no suit.
CARD_RANK = to_floats([[card[0] == rank for rank in (*RANKS, None)] for card in DECK])
SAME_RANK = CARD_RANK @ CARD_RANK.T - np.eye(len(DECK), dtype=np.float32)

# (52, 52), indexed by [card, top card]. An eight on top stands for the suit that was named.
PLAYABLE = to_floats([[card in PLAYABLE_CARDS[top[0]][top[1]] for top in DECK] for card in DECK])
MATCHES = PLAYABLE * IS_PLAIN[:, None]  # A "match" is a playable plain card.
MATCHES_BY_TOP = MATCHES.T.copy()

SUIT_ONE_HOT = np.eye(len(SUITS) + 1, len(SUITS), dtype=np.float32)  # The last row is for no suit.
# (105, 5): encodes a number of cards by its magnitude, and by the small values that matter most.
COUNT_ENCODING = to_floats(
    [[np.log1p(x) / 2, x == 0, x == 1, x == 2, 0.8**x] for x in range(2 * len(DECK) + 1)]
)
