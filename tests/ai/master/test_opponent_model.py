from itertools import batched
from random import Random

import numpy as np
import pytest

from crazy_eights.ai.master.opponent_model import (
    CHANGED_SUIT,
    FOLLOWED_SUIT,
    NO_PLAY,
    SUIT_INDEX,
    OpponentModel,
    PlayRecord,
    compute_beliefs,
)
from crazy_eights.engine.cards import CARD_INDEX, DECK
from crazy_eights.engine.inference import Inference
from crazy_eights.engine.rules import PRESETS, build_settings
from tests.support.self_play import (
    create_shuffled_deck,
    deal_hand,
    iter_moves,
    observe_hand,
    stack_deck,
)


def build_model(moves):
    rules = build_settings({"hand_size": 4}).resolve_rules(2)
    deck = stack_deck("2H 3H 4H 5C / 7H KH 2S 9D", "5H 9C")
    return observe_hand(OpponentModel, deal_hand(rules, 2, deck, moves.split()))


def get_excluded_cards(model):
    return {card for card in DECK if not model.get_likely_counts(1)[CARD_INDEX[card]]}


def test_likely_counts_after_low_play_exclude_higher_cards_of_suit():
    assert get_excluded_cards(build_model("2H 7H")) == {"9H", "TH", "JH", "QH", "KH"}


def test_likely_counts_after_deviation_exclude_nothing():
    model = build_model("2H 7H 3H KH")
    assert (model.has_deviated[1], get_excluded_cards(model)) == (True, set())


def test_play_history_after_two_plays_lists_newest_first():
    hearts, spades, no_suit = (SUIT_INDEX[suit] for suit in ("H", "S", None))
    history = build_model("3H 7H 2H draw 2S").play_histories[1]
    records = [PlayRecord(*row) for row in batched(history, len(PlayRecord._fields), strict=True)]
    common = {"suit_before": hearts, "blocking_suit": no_suit, "remaining_count": 3}
    assert records[0] == PlayRecord(
        CHANGED_SUIT, drawn_count=1, suit_after=spades, is_anyone_nearly_out=1, **common
    )
    assert records[1] == PlayRecord(
        FOLLOWED_SUIT, drawn_count=0, suit_after=hearts, is_anyone_nearly_out=0, **common
    )
    assert records[2].kind == NO_PLAY


@pytest.mark.parametrize("preset", ["classic", "family"])
def test_likely_counts_against_sharp_admit_actual_hand(preset):
    rules, narrowed_count = PRESETS[preset].resolve_rules(4), 0
    for seed in range(3):
        hand = deal_hand(rules, 4, create_shuffled_deck(rules, seed))
        for _ in iter_moves(hand, ["sharp"] * 4):
            model, opponent = observe_hand(OpponentModel, hand), (hand.to_move + 1) % 4
            counts = model.get_likely_counts(opponent)
            ages = sorted(counts[CARD_INDEX[card]] for card in hand.hands[opponent])
            assert all(age >= minimum for minimum, age in enumerate(ages, 1))
            assert not model.has_deviated[opponent]
            narrowed_count += counts != model.get_candidate_counts(opponent)
    assert narrowed_count > 20


def test_compute_beliefs_after_draws_matches_determinization_frequencies():
    rules = PRESETS["classic"].resolve_rules(2)
    deck = stack_deck("2H 3C 4C 5C 6C 7C 9H / AS 3S 4S 5S 6S 7S TS", "QH KD JD KH")
    hand = deal_hand(rules, 2, deck, ["9H", "draw", "draw", "draw", "KH"])
    inference, rng = observe_hand(Inference, hand), Random(1)
    frequencies = np.zeros(len(DECK))
    for _ in range(1000):
        frequencies[[CARD_INDEX[card] for card in inference.deal(rng).hands[1]]] += 1 / 1000
    unseen = np.array([list(inference.unseen_counts)], np.float32)
    candidate_counts = np.array([[list(inference.get_candidate_counts(1))]], np.uint8)
    marginals = compute_beliefs(unseen, candidate_counts, np.array([[9]], np.uint8)).hands[0, 0]
    assert marginals[CARD_INDEX["3H"]] == 0
    assert marginals.sum() == pytest.approx(9, abs=0.01)
    assert marginals == pytest.approx(frequencies, abs=0.06)
