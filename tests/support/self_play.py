"""Deals hands from given decks, plays them with house players, and solves them by brute force."""

from random import Random

from crazy_eights.ai.registry import PLAYER_FACTORIES
from crazy_eights.engine.cards import DECK
from crazy_eights.engine.hand import EventCursor, Hand
from crazy_eights.engine.rules import PRESETS
from crazy_eights.util.errors import IllegalMoveError
from tests.support.positions import apply_moves


def create_shuffled_deck(rules, seed):
    deck = list(DECK * rules.decks)
    Random(seed).shuffle(deck)
    return deck


def stack_deck(hands, top_cards):
    """`hands` is like "7H 3C / 4D 9S". `top_cards` are the starter and the top of the stock."""
    cards_by_seat = [cards.split() for cards in hands.split("/")]
    deck = [card for cards in zip(*cards_by_seat, strict=True) for card in cards]
    deck += top_cards.split()
    return deck + [card for card in DECK if card not in deck]


def deal_hand(rules, seat_count, deck, moves=()):
    """Deal `deck` so that seat 0 gets the first card and moves first, and apply `moves`."""

    def shuffle_cards(reshuffle_number, cards):
        return Random(reshuffle_number).sample(cards, len(cards)) if reshuffle_number else deck[:]

    hand = Hand.deal(rules, shuffle_cards, seat_count - 1, [0] * seat_count)
    for move in moves:
        hand.play(move)
    return hand


def observe_hand(model_class, hand):
    """Return an Inference of `model_class` for the seat to move."""
    model = model_class(hand.rules)
    model.see(hand.get_turn())
    return model


def iter_moves(hand, levels, seed=0):
    """Play `hand` with one level for each seat, and yield each move before it is applied."""
    players = [PLAYER_FACTORIES[level](hand.rules, Random(seed)) for level in levels]
    cursors = [EventCursor() for _ in levels]
    while hand.legal:
        move = players[hand.to_move](cursors[hand.to_move].read_turn(hand))
        yield move
        hand.play(move)


def permute_hidden_cards(hand, deck, seed):
    """Return a permutation of `deck` that gives seat 0 the same view and events as `hand`."""
    rng = Random(seed)
    hidden_indexes = [deck.index(card) for card in sum(hand.hands[1:], hand.stock)]
    for _ in range(30):
        candidate, (first, second) = deck[:], rng.sample(hidden_indexes, 2)
        candidate[first], candidate[second] = candidate[second], candidate[first]
        try:
            permuted = deal_hand(hand.rules, len(hand.hands), candidate, hand.moves)
        except IllegalMoveError:
            continue
        if (permuted.view(0), permuted.events(0)) == (hand.view(0), hand.events(0)):
            deck = candidate
    return deck


def create_endgame(seed):
    """Return a two-seat hand with no stock and at most 9 cards, in which seat 0 has a choice."""
    rules, rng = PRESETS["classic"].resolve_rules(2), Random(seed)
    while True:
        hand = deal_hand(rules, 2, create_shuffled_deck(rules, rng.random()))
        for _ in iter_moves(hand, ["random", "random"]):
            is_endgame = not hand.stock and sum(map(len, hand.hands)) <= 9
            if is_endgame and hand.to_move == 0 and len(hand.legal) > 1:
                return hand


def has_forced_win(hand, seat):
    """Return whether `seat` wins against every reply, by exhaustive search."""
    if hand.result:
        return hand.result.winners == [seat]
    wins = (has_forced_win(apply_moves(hand.copy(), move), seat) for move in hand.legal)
    return any(wins) if hand.to_move == seat else all(wins)
