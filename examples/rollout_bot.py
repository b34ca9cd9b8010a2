"""A Monte Carlo bot: it plays each move out on random deals that fit the evidence."""

import random

from crazy_eights.client.kit import DRAW, PASS, Card, Hand, Inference, Move, Rules, Turn

SAMPLE_COUNT = 40  # Deals for each decision. More is stronger and slower.
CANDIDATE_COUNT = 6  # The number of top-ranked moves that are tried.


class Bot:
    def __init__(self, rules: Rules) -> None:
        self.inference = Inference(rules)
        self.rng = random.Random(random.random())  # The arena's --seed seeds `random`.

    def play(self, turn: Turn) -> Move:
        self.inference.see(turn)
        cards, seat = turn.view.hand, turn.view.to_move
        wins = dict.fromkeys(rank_moves(turn.legal, cards)[:CANDIDATE_COUNT], 0)
        for _ in range(SAMPLE_COUNT if len(wins) > 1 else 0):
            deal = self.inference.deal(self.rng)  # Shared by all moves, which reduces variance.
            for move in wins:
                wins[move] += seat in run_rollout(deal.copy(), move)
        return max(wins, key=wins.__getitem__)


def run_rollout(hand: Hand, move: Move) -> list[int]:
    """Make `move`, finish the hand with the heuristic, and return the winning seats."""
    hand.play(move)
    while not hand.result:
        hand.play(rank_moves(hand.legal, hand.hands[hand.to_move])[0])
    return hand.result.winners


def rank_moves(legal: list[Move], cards: list[Card]) -> list[Move]:
    """Return the plays, best first (no eight, many cards, a long suit), or the forced move."""
    if len(legal) == 1:
        return legal
    suits = [card[1] for card in cards if card[0] != "8"]
    plays = [move for move in legal if move not in (DRAW, PASS)]
    return sorted(
        plays,
        key=lambda play: (play[0] == "8", -play.count("+"), -suits.count(play.rstrip("!")[-1])),
    )
