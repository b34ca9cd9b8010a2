import numpy as np

from crazy_eights.client.kit import DECK, Turn, encoding
from crazy_eights.client.kit.encoding import Encoder
from tests.support.positions import (
    apply_moves,
    choose_random_move,
    create_random_game,
    deal_stacked_hand,
)


def find_reachable_moves(turn, rules, actions=()):
    """Return the moves that unmasked actions can complete after `actions`."""
    encoder = Encoder(rules)
    encoder.start_turn(turn)
    moves = [encoder.apply_action(action) for action in actions]
    if any(moves):
        return [moves[-1]]
    return [
        move
        for action in np.flatnonzero(encoder.build_observation()["action_mask"])
        for move in find_reachable_moves(turn, rules, (*actions, action))
    ]


def test_build_observation_for_known_position_has_documented_layout():
    hand = apply_moves(deal_stacked_hand("4H KS", seats=3, preset="party"), "draw pass")
    hand.scores = [30, 0, 75]
    encoder = Encoder(hand.rules)
    encoder.start_turn(hand.get_turn())
    features = encoder.build_observation()["observation"]

    held, top, under, unseen = (
        {DECK[index] for index in np.flatnonzero(features[part])}
        for part in (encoding.HAND, encoding.TOP, encoding.UNDER, encoding.UNSEEN)
    )
    assert (held, top, under) == ({*hand.hands[2]}, {"4H"}, set())
    assert unseen == {*hand.stock, *hand.hands[0], *hand.hands[1]}
    assert list(features[encoding.SUIT]) == [0, 0, 1, 0]
    scalar_indexes = [encoding.CLOCKWISE, encoding.DEBT, encoding.DRAWN, encoding.STOCK]
    assert list(features[scalar_indexes]) == [1, 0, 0, 35]
    seat_features = features[encoding.SEATS :].reshape(3, encoding.FEATURES_PER_SEAT)
    expected = [[5, 0.5, 0, 0, 0, 0], [5, 0.2, 0, 0, 0, 0], [6, 0, 0, 0, 1, 0]]
    np.testing.assert_allclose(seat_features, expected)


def test_action_masks_in_random_games_reach_exactly_legal_moves_except_missed_calls():
    turns_with_sets = 0
    for seed in range(20):
        game, rng = create_random_game(seed)
        hand = game.hand
        while hand.legal and len(hand.moves) < 30:
            expected = [move for move in hand.legal if f"{move}!" not in hand.legal]
            turn = Turn(hand.legal, hand.view(hand.to_move), hand.events(hand.to_move))
            assert sorted(find_reachable_moves(turn, game.rules)) == sorted(expected)
            turns_with_sets += any("+" in move for move in expected)
            hand.play(choose_random_move(hand, rng))
    assert turns_with_sets > 20
