"""Calibration: the probabilities in the features are compared with the outcomes of real hands."""

import numpy as np
import pytest

from crazy_eights.ai.heuristics import count_suits
from crazy_eights.ai.master.features import (
    AfterstateFeatures,
    PositionFeatures,
    compute_lookahead_features,
)
from crazy_eights.ai.master.network import load_void_predictor
from crazy_eights.ai.master.opponent_model import OpponentModel
from crazy_eights.ai.master.position import encode_position
from crazy_eights.engine.moves import DRAW, PASS
from crazy_eights.engine.rules import PRESETS
from tests.support.self_play import create_shuffled_deck, deal_hand, iter_moves, observe_hand

COLUMNS_PER_OPPONENT = 9


@pytest.fixture(scope="module")
def dataset():
    """For plays among four `sharp`: the positions, the opponents' voids and the later moves."""
    rules, samples = PRESETS["classic"].resolve_rules(4), []
    for seed in range(60):
        hand, plays = deal_hand(rules, 4, create_shuffled_deck(rules, seed)), []
        for move in iter_moves(hand, ["sharp"] * 4):
            if move not in (DRAW, PASS) and len(hand.hands[hand.to_move]) > 1:
                position = encode_position([move], observe_hand(OpponentModel, hand))
                hands = [hand.hands[(hand.to_move + offset) % 4] for offset in (1, 2, 3)]
                voids = [[count == 0 for count in count_suits(cards).values()] for cards in hands]
                plays.append((position, voids, len(hand.moves) + 1))
        samples += [(position, voids, hand.moves[index:]) for position, voids, index in plays]
    return list(zip(*samples, strict=True))


def test_beliefs_with_void_predictor_have_lower_brier_score_than_prior(dataset):
    positions, voids, _ = dataset
    prior = PositionFeatures(positions, None).beliefs
    adjusted = PositionFeatures(positions, load_void_predictor(4)).beliefs
    assert np.mean((adjusted.p_void - voids) ** 2) < 0.93 * np.mean((prior.p_void - voids) ** 2)
    assert adjusted.hands.sum(2) == pytest.approx(prior.hands.sum(2), abs=0.01)
    assert not adjusted.hands[prior.hands == 0].any()


@pytest.mark.parametrize("opponent", range(3))
def test_lookahead_draw_probability_for_each_opponent_is_calibrated(dataset, opponent):
    positions, _, later_moves = dataset
    state = PositionFeatures(positions, load_void_predictor(4))
    afterstate = AfterstateFeatures(state, positions, np.arange(len(positions)))
    p_draw = compute_lookahead_features(afterstate)[:, COLUMNS_PER_OPPONENT * opponent] / 2
    has_drawn = np.array([opponent in find_drawing_turns(moves) for moves in later_moves])
    for bin_mask in (p_draw < 0.2, p_draw > 0.4):
        assert bin_mask.sum() > 100
        assert has_drawn[bin_mask].mean() == pytest.approx(p_draw[bin_mask].mean(), abs=0.07)


def find_drawing_turns(moves):
    """Return the indexes of the turns that began with a draw or a pass."""
    first_moves = [move for i, move in enumerate(moves) if i == 0 or moves[i - 1] != DRAW]
    return [index for index, move in enumerate(first_moves) if move in (DRAW, PASS)]
