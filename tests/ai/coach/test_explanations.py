from crazy_eights.ai.coach.explanations import explain_hint, explain_mistake
from crazy_eights.engine.inference import Inference
from crazy_eights.engine.rules import PRESETS, build_settings
from tests.support.coach_claims import CLAIMS, verify_claims
from tests.support.positions import choose_random_move, create_random_game
from tests.support.self_play import (
    create_endgame,
    create_shuffled_deck,
    deal_hand,
    observe_hand,
    stack_deck,
)


def test_explanations_in_random_games_are_true_and_cover_every_claim():
    patterns, rules = set(), PRESETS["classic"].resolve_rules(2)
    low_stock_hand = deal_hand(rules, 2, create_shuffled_deck(rules, 0), ["draw"] * 20)
    late_hands = [create_endgame(0), low_stock_hand]
    for seed in range(40):
        game, rng = create_random_game(seed)
        hand = late_hands[seed] if seed < len(late_hands) else game.hand
        while hand.legal and len(hand.moves) < 120:
            inference, move = observe_hand(Inference, hand), choose_random_move(hand, rng)
            alternatives = [other for other in hand.legal if other != move]
            reason = explain_hint(move, alternatives, hand.legal, inference)
            patterns.update(verify_claims(reason, hand, move))
            better = rng.choice(alternatives or [None])
            if better and (reason := explain_mistake(better, move, hand.legal, inference)):
                patterns.update(verify_claims(reason, hand, better))
            hand.play(move)
    assert patterns == set(CLAIMS)


def build_first_turn(cards):
    """Return the legal moves and the Inference of a seat that holds `cards`, on 5H."""
    rules = build_settings({"hand_size": 4}).resolve_rules(2)
    hand = deal_hand(rules, 2, stack_deck(f"{cards} / 2C 3C 4C 5D", "5H"))
    return hand.legal, observe_hand(Inference, hand)


def test_explain_hint_with_draw_and_equivalent_card_ranked_next_compares_with_later_move():
    reason = explain_hint("KH", ["draw", "QH", "8C:H"], *build_first_turn("KH QH 8C 4S"))
    assert "saves an eight" in reason


def test_explain_mistake_for_needless_draw_mentions_draw():
    assert "no need to draw" in explain_mistake("KH", "draw", *build_first_turn("KH QS 9S 4S"))
