"""Hints and reviews. Both use only the seat's own information, never the hidden cards."""

from collections.abc import Iterator, Sequence
from math import inf
from random import Random
from statistics import fmean, stdev
from typing import NamedTuple

from crazy_eights.ai.coach.explanations import explain_hint, explain_mistake
from crazy_eights.ai.heuristics import choose_steady_move
from crazy_eights.ai.master.endgame import find_winning_moves, has_perfect_information
from crazy_eights.ai.master.opponent_model import OpponentModel
from crazy_eights.ai.master.player import rank_moves, score_moves
from crazy_eights.engine.hand import EventCursor, Hand
from crazy_eights.engine.moves import DRAW, Move
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import Turn
from crazy_eights.protocol.replies import ReviewItem

MAX_DECISIONS = 150  # A review ignores the seat's later decisions.
MAX_CANDIDATES = 10
MAX_REVIEW_ITEMS = 3
MIN_LOGIT_GAP = 0.5  # Below this, the policy is nearly indifferent between two moves.
MIN_Z_SCORE = 2.0  # A reported cost is at least this many standard errors.
MIN_SAMPLE_COUNT = 8  # With fewer rollouts, the standard error is unreliable.
# Counted in moves applied and cards dealt, not in time, so that a review is reproducible.
SCREENING_BUDGET, CONFIRMATION_BUDGET = 50_000, 90_000
ROLLOUT_REASON = "it scored better when the hand was played out from what you could see"


class CandidateMistake(NamedTuple):
    logit_gap: float
    move_number: int
    played: Move
    better: Move
    turn: Turn  # With every event since the deal.


def generate_hint(rules: Rules, turn: Turn) -> tuple[Move, str]:
    """Return `master`'s move and a reason for it. `turn` must have every event since the deal."""
    model = _build_model(rules, turn)
    best_move, *alternatives = rank_moves(turn.legal, model)
    return best_move, explain_hint(best_move, alternatives, turn.legal, model)


def review_hand(hand: Hand, moves: Sequence[Move], seat: int) -> list[ReviewItem]:
    """Apply `moves` to the newly dealt `hand`, and return the mistakes of `seat`, costliest first.

    `master` proposes candidates, and rollouts screen them. The shortlist is then confirmed by
    independent rollouts, because the screening estimates have selection bias.
    """
    rng = Random(0)
    candidates = sorted(_find_candidates(hand, moves, seat), key=lambda item: -item.logit_gap)
    del candidates[MAX_CANDIDATES:]
    screened = []
    for candidate in candidates:
        model = _build_model(hand.rules, candidate.turn)
        cost, _ = _estimate_cost(candidate, model, SCREENING_BUDGET // len(candidates), rng)
        screened.append((cost, candidate, model))
    # Keyed by a turn's first move number, so that a run of draws yields one item.
    shortlist: dict[int, tuple[CandidateMistake, OpponentModel]] = {}
    for cost, candidate, model in sorted(screened, key=lambda item: -item[0]):
        if cost > 0 and len(shortlist) < MAX_REVIEW_ITEMS:
            shortlist.setdefault(candidate.move_number - model.view.drawn, (candidate, model))
    items = []
    for candidate, model in shortlist.values():
        budget = CONFIRMATION_BUDGET // len(shortlist)
        cost, standard_error = _estimate_cost(candidate, model, budget, rng)
        if cost >= max(1, MIN_Z_SCORE * standard_error):
            _, move_number, played, better, turn = candidate
            reason = explain_mistake(better, played, turn.legal, model) or ROLLOUT_REASON
            items.append(ReviewItem(move_number, played, better, round(cost, 1), reason))
    return sorted(items, key=lambda item: -item.cost)


def _build_model(rules: Rules, turn: Turn) -> OpponentModel:
    model = OpponentModel(rules)
    model.see(turn)
    return model


def _find_candidates(hand: Hand, moves: Sequence[Move], seat: int) -> Iterator[CandidateMistake]:
    model, cursor, decision_count = OpponentModel(hand.rules), EventCursor(), 0
    for move_number, played in enumerate(moves, 1):
        if hand.to_move == seat and len(hand.legal) > 1 and decision_count < MAX_DECISIONS:
            decision_count += 1
            model.see(cursor.read_turn(hand))
            for better, logit_gap in _find_better_moves(played, hand.legal, model).items():
                yield CandidateMistake(logit_gap, move_number, played, better, hand.get_turn())
        hand.play(played)


def _find_better_moves(played: Move, legal: list[Move], model: OpponentModel) -> dict[Move, float]:
    """Return the moves that `master` clearly prefers to `played`, with their logit gaps."""
    if f"{played}!" in legal:
        return {f"{played}!": inf}
    best_move, *alternatives = rank_moves(legal, model)
    if any(find_winning_moves([best_move], model)) and not any(find_winning_moves([played], model)):
        return {best_move: inf}
    # If `master` would draw, its best play is a candidate too.
    moves = [best_move, *alternatives[:1]] if best_move == DRAW else [best_move]
    logits = score_moves([*moves, played], model)
    return {move: gap for move in moves if (gap := logits[move] - logits[played]) > MIN_LOGIT_GAP}


def _estimate_cost(
    candidate: CandidateMistake, model: OpponentModel, budget: int, rng: Random
) -> tuple[float, float]:
    """Return the mean points lost, and the standard error, by paired Monte Carlo rollouts.

    Both moves are rolled out from each determinization, which reduces the variance.
    """
    is_exact = has_perfect_information(model.rules, model.view)
    costs = []
    while budget > 0:
        better_hand = model.deal(rng)
        played_hand = better_hand.copy()
        better_lead = _run_rollout(better_hand, candidate.better, model, is_exact)
        costs.append(better_lead - _run_rollout(played_hand, candidate.played, model, is_exact))
        if is_exact:  # There is only one determinization, so `master` is affordable.
            return costs[0], 0
        budget -= len(model.unseen) + len(better_hand.moves) + len(played_hand.moves)
    standard_error = stdev(costs) / len(costs) ** 0.5 if len(costs) >= MIN_SAMPLE_COUNT else inf
    return fmean(costs), standard_error


def _run_rollout(hand: Hand, first_move: Move, model: OpponentModel, use_master: bool) -> float:
    """Finish `hand`, and return the points that the seat to move gains on the mean opponent.

    The rollout policy is `steady`. With `use_master`, that one seat uses `master` instead.
    """
    seat, rules = hand.to_move, hand.rules
    hand.play(first_move)
    while legal := hand.legal:
        if len(legal) == 1:
            hand.play(legal[0])
        elif use_master and hand.to_move == seat:
            turn = Turn(legal, hand.view(seat), model.events + hand.events(seat))
            hand.play(rank_moves(legal, _build_model(rules, turn))[0])
        else:
            hand.play(choose_steady_move(hand.get_turn(hand.event_count), rules))
    assert hand.result
    points = hand.result.points
    lead = (points[seat] * len(points) - sum(points)) / (len(points) - 1)
    return lead if rules.scoring == "winner" else -lead
