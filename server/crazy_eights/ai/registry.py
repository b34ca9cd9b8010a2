"""Maps each level's name to a factory, which creates the player of one seat for one game."""

from collections.abc import Callable
from random import Random

from crazy_eights.ai import heuristics
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import Player

FALLBACK_LEVEL = "steady"  # Replaces a player who has left, is away or forfeits.
VOLUNTARY_DRAW_LEVELS = {"master"}  # The others draw or pass only when they have no play.
WORKER_LEVELS = {"master"}  # Too slow for the network loop, so they run in a worker process.


def _create_master_player(rules: Rules, rng: Random) -> Player:
    from crazy_eights.ai.master import player  # Lazy, so that other levels do not import numpy.

    return player.create_master_player(rules)


# A caller may skip a player's forced move, if it includes those events in the player's next turn.
PLAYER_FACTORIES: dict[str, Callable[[Rules, Random], Player]] = {
    "gentle": lambda rules, rng: lambda turn: heuristics.choose_gentle_move(turn, rng),
    "steady": lambda rules, rng: lambda turn: heuristics.choose_steady_move(turn, rules),
    "sharp": lambda rules, rng: heuristics.create_sharp_player(rules),
    "master": _create_master_player,
    "beginner": lambda rules, rng: heuristics.choose_beginner_move,
    "eager": lambda rules, rng: heuristics.choose_eager_move,
    "random": lambda rules, rng: lambda turn: heuristics.choose_random_play(turn.legal, rng),
}
