from random import Random

import pytest

from crazy_eights.engine.cards import DECK, PLAYABLE_CARDS
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.inference import Inference
from crazy_eights.engine.moves import DRAW, PASS
from crazy_eights.engine.rules import PRESETS
from crazy_eights.engine.view import Deal, Draw, Play, Turn, Undo, View
from tests.support.positions import create_random_game


def deal_random_hand(rules, seat_count, rng):
    return Hand.deal(rules, lambda _, cards: rng.sample(cards, len(cards)), 0, [0] * seat_count)


def satisfies_counts(cards, candidate_counts):
    """Return whether `cards` have an order, newest first, that satisfies `candidate_counts`."""
    limits = sorted(candidate_counts[DECK.index(card)] for card in cards)
    return all(age <= limit for age, limit in enumerate(limits, 1))


@pytest.mark.parametrize("seed", range(40))
def test_certain_evidence_matches_actual_and_sampled_hands(seed):
    game, rng = create_random_game(seed)
    hand, seat_count = game.hand, len(game.hand.hands)
    inference, start = Inference(game.rules), 0
    while hand.legal and len(hand.moves) < 250:
        inference.see(Turn([], hand.view(0), hand.events(0, start)))
        start = hand.event_count
        assert sorted(inference.unseen) == sorted(sum(hand.hands[1:], hand.stock))
        assert (inference.pile, inference.missed_call_seats) == (hand.pile, hand.missed_call_seats)
        if len(hand.moves) % 8 == 0:
            sample = inference.deal(rng)
            assert sample.view(0) == hand.view(0)
            assert sorted(sum(sample.hands[1:], sample.stock)) == sorted(inference.unseen)
            assert hand.to_move != 0 or sample.legal == hand.legal
            for seat in range(1, seat_count):
                candidate_counts = inference.get_candidate_counts(seat, certain=True)
                assert satisfies_counts(hand.hands[seat], candidate_counts)
                assert satisfies_counts(sample.hands[seat], candidate_counts)
        hand.play(DRAW if DRAW in hand.legal and rng.random() < 0.4 else rng.choice(hand.legal))


@pytest.mark.parametrize("preset", PRESETS)
def test_presumed_evidence_holds_when_players_draw_only_if_forced(preset):
    rng, rules = Random(1), PRESETS[preset].resolve_rules(3)
    for _ in range(10):
        hand = deal_random_hand(rules, 3, rng)
        while hand.legal:
            hand.play(min(hand.legal, key=lambda move: (move in (DRAW, PASS), move[0] == "8")))
        inference = Inference(rules)
        inference.see(Turn([], hand.view(None), hand.events(None)))
        assert inference.voluntary_draw_counts == [0, 0, 0]
        assert all(
            satisfies_counts(hand.hands[seat], inference.get_candidate_counts(seat))
            for seat in range(3)
        )


def build_inference(*events, opponent_card_count):
    own_cards = ("2C", "3C", "4C", "5C", "6C", "7C", "9H")
    inference = Inference(PRESETS["classic"].resolve_rules(2))
    view = View(0, list(own_cards), "KH", "H", 0, 1, 0, 0, [7, opponent_card_count], 36, [0, 0], 0)
    inference.see(Turn([], view, [Deal(0, "QH", own_cards), *events]))
    return inference


def test_draw_excludes_playable_cards():
    inference = build_inference(Draw(1, 1), Play(1, "KH"), opponent_card_count=7)
    assert inference.drew_on[1] == inference.lacks(1) == ["H"]
    assert inference.lacks(1, certain=True) == []
    assert list(inference.get_candidate_counts(1)) == [
        0 if card in PLAYABLE_CARDS["Q"]["H"] else 7 for card in DECK
    ]
    assert PLAYABLE_CARDS["Q"]["H"].isdisjoint(inference.deal(Random(1)).hands[1])


def test_play_of_excluded_card_counts_voluntary_draw():
    inference = build_inference(
        Draw(1, 1), Play(1, "KH"), Play(0, "9H"), Play(1, "2H"), opponent_card_count=6
    )
    assert inference.voluntary_draw_counts[1] == 1
    assert inference.lacks(1) == []


def test_undo_event_restores_state():
    undone = build_inference(
        Draw(1, 1), Play(1, "8H:S"), Undo(1, "8H:S"), Play(1, "KH"), opponent_card_count=7
    )
    assert vars(undone) == vars(build_inference(Draw(1, 1), Play(1, "KH"), opponent_card_count=7))
