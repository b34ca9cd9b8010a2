"""Invariants of the engine, over seeded random settings and seat counts."""

from collections import Counter
from itertools import permutations

import pytest

from crazy_eights.engine.cards import DECK
from crazy_eights.engine.game import Game
from crazy_eights.engine.rules import Settings
from crazy_eights.util.errors import IllegalMoveError
from tests.support.positions import (
    SETTING_VALUES,
    choose_random_move,
    count_all_cards,
    create_random_game,
    serialize_state,
)


def test_setting_values_cover_every_setting():
    assert set(SETTING_VALUES) == set(Settings.__struct_fields__)


def test_game_terminates_conserves_cards_and_replays_identically():
    for seed in range(80):
        game, rng = create_random_game(seed)
        seat_count, deck = len(game.hand.hands), Counter(DECK * game.rules.decks)
        replayed = Game(game.rules, seat_count, game.secret)
        while True:
            while not game.hand.result:
                assert count_all_cards(game.hand) == deck, seed
                game.hand.play(choose_random_move(game.hand, rng))
            replayed.apply_log(game.log)
            assert serialize_state(replayed.hand) == serialize_state(game.hand), seed
            if game.winners is not None:
                break
            assert game.hand_number < 200, seed
            game.deal_next_hand()
            replayed.deal_next_hand()


def find_reference_moves(hand):
    """Return the legal moves by brute force, independently of PlayGenerator."""
    rules, view = hand.rules, hand.view(hand.to_move)

    def is_playable(card):
        return card[0] in ("8", view.top[0]) or view.suit in (None, card[1])

    can_draw = view.stock or (rules.empty_stock != "play_on" and len(hand.pile) > 1)
    if view.debt:
        can_stack = rules.draw_two == "stack" and view.top[0] == "2" and view.debt % 2 == 0
        playable, fallback = [card for card in view.hand if can_stack and card[0] == "2"], "draw"
    elif rules.draw_limit and view.drawn == rules.draw_limit:
        playable, fallback = list(filter(is_playable, view.hand[-1:])), "pass"
    else:
        playable = list(filter(is_playable, view.hand))
        fallback = "draw" if can_draw else None if playable else "pass"
    moves = {fallback} if fallback and not (playable and rules.must_play) else set()
    for rank in {card[0] for card in playable}:
        rank_cards = [card for card in view.hand if card[0] == rank]
        for size in range(1, len(rank_cards) + 1 if rules.sets else 2):
            for *lower, top in set(permutations(rank_cards, size)):
                if lower == sorted(lower) and {*lower, top} & set(playable):
                    remaining_count = len(view.hand) - size
                    names_suit = rank == "8" and remaining_count and rules.eight_suit == "named"
                    moves |= {
                        "+".join([*lower, top]) + suit + call
                        for suit in ([":C", ":D", ":H", ":S"] if names_suit else [""])
                        for call in (
                            ["!", ""] if rules.last_card_call and remaining_count == 1 else [""]
                        )
                    }
    return moves


def test_legal_matches_reference_in_documented_order():
    for seed in range(150):
        game, rng = create_random_game(seed)
        while legal := game.hand.legal:
            assert sorted(legal) == sorted(find_reference_moves(game.hand)), seed
            assert not {"draw", "pass"} & set(legal[:-1]), seed
            for index, move in enumerate(legal):
                assert not move.endswith("!") or move[:-1] in legal[index:], seed
            game.hand.play(choose_random_move(game.hand, rng))


def build_candidate_moves(own_cards, rng):
    """Return legal and illegal moves in canonical notation, with a suit on each eight."""
    plays = [[card] for card in (*own_cards, *rng.sample(DECK, 3))]
    plays += [[low, top] for low, top in permutations(own_cards[:8], 2) if low[0] == top[0]]
    plays += [rng.choices(own_cards, k=2)]
    return ["draw", "pass", *("+".join(cards) + ":H" * (cards[-1][0] == "8") for cards in plays)]


def test_play_accepts_legal_moves_and_rejects_others_without_change():
    rejected_count = 0
    for seed in range(25):
        game, rng = create_random_game(seed)
        hand = game.hand
        while hand.legal and len(hand.moves) < 60:
            for move in hand.legal:
                assert hand.copy().play(move) == move, seed
            before = serialize_state(hand)
            for move in build_candidate_moves(hand.hands[hand.to_move], rng):
                if move not in hand.legal and move.removesuffix(":H") not in hand.legal:
                    with pytest.raises(IllegalMoveError):
                        hand.play(move)
                    rejected_count += 1
            assert serialize_state(hand) == before, seed
            hand.play(choose_random_move(hand, rng))
    assert rejected_count > 5000


def collect_observations(hand, seat):
    """Return every output of the engine for `seat`, error messages included."""
    observations = [hand.view(seat), hand.events(seat)]
    if seat == hand.to_move:
        observations.append(hand.legal)
        for move in ("draw", "pass", *DECK):
            try:
                observations.append(hand.copy().play(move))
            except IllegalMoveError as error:
                observations.append(str(error))
    return observations


def test_observations_do_not_depend_on_hidden_cards():
    compared_count = 0
    for seed in range(40):
        game, rng = create_random_game(seed)
        hand, seat_count = game.hand, len(game.hand.hands)
        seat = rng.choice([*range(seat_count), None])
        while hand.legal and len(hand.moves) < 40 and not hand.reshuffle_count:
            hand.play(choose_random_move(hand, rng))
        moves = hand.moves[:-1]
        played = {move[index : index + 2] for move in moves for index in range(0, len(move), 3)}
        permuted = permute_hidden_cards(game, seat, played, hand, rng)
        hand = Game(game.rules, seat_count, game.secret).hand
        for move in moves:
            if permuted.result or move not in permuted.legal:
                break  # Under must_play, a draw reveals information about the hand.
            assert collect_observations(permuted, seat) == collect_observations(hand, seat), seed
            compared_count += permuted.hands != hand.hands
            hand.play(move)
            permuted.play(move)
    assert compared_count > 400


def permute_hidden_cards(game, seat, played, source_hand, rng):
    # Eights are fixed too, because a starter eight is buried.
    seen = played | {source_hand.events(None)[0].starter, "8C", "8D", "8H", "8S"}
    for event in source_hand.events(seat):
        seen.update(getattr(event, "cards", None) or ())
    hidden = [card for card in DECK if card not in seen]
    swap = dict(zip(hidden, rng.sample(hidden, len(hidden)), strict=True))

    def shuffle(number, cards):
        return [swap.get(card, card) for card in source_hand.shuffle(number, cards)]

    return type(source_hand).deal(game.rules, shuffle, source_hand.dealer, source_hand.scores)


def test_turn_mutation_does_not_change_hand():
    hand = create_random_game(0)[0].hand
    before, turn = serialize_state(hand), hand.get_turn()
    for sequence in (turn.legal, turn.events, turn.view.hand, turn.view.counts, turn.view.scores):
        sequence.clear()
    assert serialize_state(hand) == before
