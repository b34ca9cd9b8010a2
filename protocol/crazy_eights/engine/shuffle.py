"""Derives all of a game's randomness from its secret.

Stored games and third-party verifiers depend on this algorithm byte for byte. It uses only SHA-256
and SHAKE-256, and nothing that a Python release may change.
"""

from collections.abc import Sequence
from hashlib import sha256, shake_256
from struct import unpack

from crazy_eights.engine.cards import Card

SECRET_BYTES = 32


def compute_commitment(secret: bytes) -> str:
    return sha256(secret).hexdigest()


def choose_first_dealer(secret: bytes, seat_count: int) -> int:
    return _derive_integers(secret, b"dealer", 1)[0] % seat_count


def shuffle_cards(
    secret: bytes, hand_number: int, reshuffle_number: int, cards: Sequence[Card]
) -> list[Card]:
    """Sort `cards` by derived keys. Hands count from 1, and the deal is reshuffle 0."""
    keys = _derive_integers(secret, b"shuffle %d %d" % (hand_number, reshuffle_number), len(cards))
    return [cards[index] for index in sorted(range(len(cards)), key=keys.__getitem__)]


def _derive_integers(secret: bytes, label: bytes, count: int) -> tuple[int, ...]:
    return unpack(f">{count}Q", shake_256(secret + label).digest(8 * count))
