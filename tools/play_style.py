"""Statistics of how `master` plays `classic` against `sharp`: `python -m tools.play_style`."""

from collections import defaultdict
from statistics import fmean

from crazy_eights.ai.heuristics import LOW_CARD_COUNT, count_suits, get_plays
from crazy_eights.engine.cards import EIGHT, VALUES
from crazy_eights.engine.game import Game
from crazy_eights.engine.moves import DRAW, parts
from crazy_eights.engine.rules import PRESETS
from tests.support.self_play import iter_moves

GAME_COUNT = 200
LARGE_HAND_SIZE = 15


def iter_move_samples(hand, move):
    """Yield (metric, value) for each metric that applies to the next `move` of seat 0."""
    cards, playable = hand.hands[0], {play[:2] for play in get_plays(hand.legal)}
    plain_cards = [card for card in playable if card[0] != EIGHT]
    if DRAW in hand.legal and len(cards) > 1 and not hand.drawn:
        if not plain_cards:
            yield "draws when only an eight fits", move == DRAW
        else:
            subject = "someone" if min(map(len, hand.hands[1:])) <= LOW_CARD_COUNT else "nobody"
            yield f"draws though a plain card fits, with {subject} nearly out", move == DRAW
    if move != DRAW:
        (card,), named_suit, _ = parts(move)
        if 0 < len(plain_cards) < len(playable):
            yield "plays an eight rather than a plain card", card[0] == EIGHT
        points = VALUES[hand.rules.values]
        suit_points = {points[other] for other in plain_cards if other[1] == card[1]}
        if card in plain_cards and len(suit_points) > 1:
            yield "plays the highest-valued card of the suit", points[card] == max(suit_points)
        if named_suit:
            suit_counts = count_suits(cards)
            yield "names a longest suit", suit_counts[named_suit] == max(suit_counts.values())


def iter_hand_samples(hand, max_hand_size):
    """Yield (metric, value) for each metric that applies to the finished `hand`."""
    has_won = 0 in hand.result.winners
    yield f"holds {LARGE_HAND_SIZE} cards or more", max_hand_size >= LARGE_HAND_SIZE
    if max_hand_size >= LARGE_HAND_SIZE:
        yield f"wins the hand after holding {LARGE_HAND_SIZE}", has_won
    yield "the stock runs out", not hand.stock
    yield "wins the hand", has_won
    if has_won:
        yield "points for a hand won", hand.result.points[0]
    else:
        yield "points for an opponent's hand won", max(hand.result.points)


def iter_samples(seat_count):
    rules = PRESETS["classic"].resolve_rules(seat_count)
    for seed in range(GAME_COUNT):
        game = Game(rules, seat_count, b"%d" % seed)
        while True:
            hand, max_hand_size = game.hand, 0
            for move in iter_moves(hand, ["master", *["sharp"] * (seat_count - 1)]):
                max_hand_size = max(max_hand_size, len(hand.hands[0]))
                if hand.to_move == 0 and len(hand.legal) > 1:
                    yield from iter_move_samples(hand, move)
            yield from iter_hand_samples(hand, max_hand_size)
            if game.winners is not None:
                break
            game.deal_next_hand()


def main():
    for seat_count in (2, 4):
        values_by_metric = defaultdict(list)
        for metric, value in iter_samples(seat_count):
            values_by_metric[metric].append(value)
        for metric, values in sorted(values_by_metric.items()):
            print(f"{seat_count} seats, {metric}: {fmean(values):.2f} of {len(values):,}")


if __name__ == "__main__":
    main()
