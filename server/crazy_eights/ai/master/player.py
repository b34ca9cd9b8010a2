"""Move selection for `master`. It is deterministic: the same turn always gets the same move."""

from crazy_eights.ai.master.endgame import deduplicate_moves, find_winning_moves
from crazy_eights.ai.master.features import extract_features
from crazy_eights.ai.master.network import load_policy, load_void_predictor
from crazy_eights.ai.master.opponent_model import OpponentModel
from crazy_eights.ai.master.position import encode_position
from crazy_eights.engine.moves import DRAW, PASS, Move
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import Player, Turn

VOLUNTARY_DRAW_CUTOFF = 150  # In plays. Later voluntary draws are pruned, so that the hand ends.


def create_master_player(rules: Rules) -> Player:
    model = OpponentModel(rules)

    def choose_move(turn: Turn) -> Move:
        model.see(turn)
        return rank_moves(turn.legal, model)[0]

    return choose_move


def rank_moves(legal: list[Move], model: OpponentModel) -> list[Move]:
    """Return the pruned moves by descending logit, except that a proven win comes first."""
    moves = prune_moves(legal, model)
    if len(moves) == 1:
        return moves
    moves.sort(key=score_moves(moves, model).__getitem__, reverse=True)
    best_move = next(find_winning_moves(moves, model), moves[0])
    return sorted(moves, key=best_move.__ne__)


def prune_moves(legal: list[Move], model: OpponentModel) -> list[Move]:
    """Remove equivalent moves, plays that omit a last-card call, and late voluntary draws."""
    moves = deduplicate_moves(legal)
    if model.rules.last_card_call:
        missed_calls = {move[:-1] for move in moves if move[-1] == "!"}
        moves = [move for move in moves if move not in missed_calls]
    if model.play_count > VOLUNTARY_DRAW_CUTOFF:
        moves = [move for move in moves if move not in (DRAW, PASS)] or moves
    return moves


def score_moves(moves: list[Move], model: OpponentModel) -> dict[Move, float]:
    """Return the policy's logit for each move. Only their differences are meaningful."""
    seat_count = len(model.view.counts)
    batch = extract_features([encode_position(moves, model)], load_void_predictor(seat_count))
    return dict(zip(moves, load_policy(seat_count)(batch.features).tolist(), strict=True))
