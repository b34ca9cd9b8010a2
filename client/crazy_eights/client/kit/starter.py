"""A Crazy Eights bot. Run it with `crazy-eights bot`; measure it with `crazy-eights arena`."""

from crazy_eights.client.kit import Move, Turn


def play(turn: Turn) -> Move:
    """Return one of `turn.legal`, such as "7H", "8C:S" (an eight naming spades) or "draw".

    `turn.view` has your `hand`, the `top` card, the `suit` to follow and everyone's `counts`.
    `turn.events` is what happened since your last turn.
    """
    return turn.legal[0]  # Plays come before "draw" and "pass".
