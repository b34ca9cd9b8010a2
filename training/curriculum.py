"""The training stages: their hyperparameters, and the opponents and rules that they sample."""

from contextlib import suppress
from random import Random
from typing import NamedTuple

import numpy as np

from crazy_eights.engine.rules import PRESETS, RuleOverrides, Rules, build_settings
from crazy_eights.util.errors import RulesError

LEARNER, FROZEN = "learner", "master"  # The policy in training, and a policy with fixed weights.
PLAYER_TYPES = [LEARNER, FROZEN, "sharp", "beginner", "steady", "gentle", "random"]


class GameDistribution(NamedTuple):
    seat_counts: dict[int, float]  # Sampling weights.
    opponents: dict[str, float]  # Sampling weights. One player type fills all the other seats.
    classic_probability: float = 1.0  # Other games have another preset or random settings.

    def sample_game(self, rng: Random) -> tuple[Rules, list[str]]:
        """Return the rules and each seat's player type. Seat 0 is the learner."""
        [seat_count] = rng.choices(list(self.seat_counts), list(self.seat_counts.values()))
        [opponent] = rng.choices(list(self.opponents), list(self.opponents.values()))
        if rng.random() < self.classic_probability:
            rules = PRESETS["classic"].resolve_rules(seat_count)
        elif rng.random() < 0.6:
            rules = rng.choice(list(PRESETS.values())[1:]).resolve_rules(seat_count)
        else:
            rules = _sample_rules(rng, seat_count)
        return rules, [LEARNER] + [opponent] * (seat_count - 1)


def _sample_rules(rng: Random, seat_count: int) -> Rules:
    """Return random valid rules for `seat_count` seats, by rejection sampling."""
    while True:
        overrides: RuleOverrides = {
            "hand_size": rng.choice([None, None, rng.randint(2, 13)]),
            "decks": rng.choice([None, None, 2]),
            "starter_eight": rng.choice(["bury", "own_suit", "any_card"]),
            "eight_suit": rng.choice(["named", "named", "own"]),
            "draw_limit": rng.choice([0, 0, 1, 1, 2, 3, 5]),
            "empty_stock": rng.choice(["play_on", "reshuffle", "reshuffle_all"]),
            "skip": rng.choice([None, None, "J", "Q"]),
            "reverse": rng.choice([None, None, "A", "Q"]),
            "draw_two": rng.choice(["off", "off", "on", "stack"]),
            "values": rng.choice(["standard", "simple"]),
            "scoring": rng.choice(["winner", "penalty"]),
            "blocked_tie": rng.choice(["each", "nobody"]),
            "hands": rng.choice([None, None, None, 1, 5]),
        }
        for key in ("must_play", "sets", "queen_of_spades", "last_card_call"):
            overrides[key] = rng.random() < 0.35
        with suppress(RulesError):
            return build_settings(overrides).resolve_rules(seat_count)


class Stage(NamedTuple):
    parent: str | None  # The stage that supplies the initial weights. None: random weights.
    games: GameDistribution
    iteration_count: int
    learning_rate: tuple[float, float]  # Annealed linearly from the first to the second.
    entropy_coefficient: tuple[float, float]  # Likewise.
    skill_log_odds: float = 0.0  # The learner's assumed lead over a heuristic level in `classic`.
    gae_lambda: float = 0.85  # Of generalized advantage estimation. The discount factor is 1.
    frozen_opponent: str | None = None  # The stage whose policy is FROZEN. None: the released one.
    hidden_size: int = 128  # Of the first hidden layer, if there is no `parent`.
    env_count: int = 256
    is_parallel: bool = False  # Whether a second learner runs in another process.

    def build_schedule(self) -> list[list[float]]:
        """Return the learning rate and the entropy coefficient of each iteration."""
        start, end = zip(self.learning_rate, self.entropy_coefficient, strict=True)
        return np.linspace(start, end, self.iteration_count).tolist()


_MINOR_OPPONENTS = {"steady": 0.04, "gentle": 0.05, "random": 0.03}
_WARMUP = GameDistribution({2: 1}, {"beginner": 0.35, "sharp": 0.35, LEARNER: 0.3}, 0.9)
_DUEL_OPPONENTS = {"beginner": 0.3, "sharp": 0.38, LEARNER: 0.2, **_MINOR_OPPONENTS}
_DUEL = GameDistribution({2: 1}, _DUEL_OPPONENTS, 0.7)
_LEAGUE_OPPONENTS = {"beginner": 0.32, "sharp": 0.3, LEARNER: 0.22, FROZEN: 0.04}
_LEAGUE = GameDistribution({2: 1}, _LEAGUE_OPPONENTS | _MINOR_OPPONENTS, 0.7)
_FROZEN_ONLY = GameDistribution({2: 1}, {FROZEN: 1})
_EXPLOITER = Stage(None, _FROZEN_ONLY, 720, (2e-3, 2e-5), (0.03, 0.002), gae_lambda=0.8)
_HEURISTIC_TABLE = GameDistribution(
    {3: 0.8, 4: 8, 5: 0.4, 6: 0.3, 8: 0.15, 10: 0.15},
    {"sharp": 0.86, "beginner": 0.05, "steady": 0.03, "gentle": 0.02},
    0.8,
)
# A self-play game yields about four times the decisions, so a small weight suffices.
_TABLE = _HEURISTIC_TABLE._replace(opponents=_HEURISTIC_TABLE.opponents | {LEARNER: 0.04})

# Supervised learning. An iteration is one decision in each environment.
VOID_PREDICTOR_STAGE = Stage(None, _HEURISTIC_TABLE, 4000, (5e-3, 0), (0, 0), hidden_size=64)
RELEASED_STAGES = ("league", "table")
EVALUATION_STAGE = "exploiter-2"  # Measures exploitability: a best response to released `master`.
STAGES = {
    "duel-1": Stage(None, _WARMUP, 160, (3e-3, 1e-3), (0.04, 0.02), 1.0),
    "duel-2": Stage("duel-1", _DUEL, 240, (1.2e-3, 3e-4), (0.02, 0.01), 2.0, 0.8),
    "duel": Stage("duel-2", _DUEL, 320, (5e-4, 2e-5), (0.008, 0.002), 2.0, 0.7),
    # A best response to `duel` is stronger than `duel`, so training continues from it.
    "exploiter": _EXPLOITER._replace(frozen_opponent="duel"),
    "league": Stage("exploiter", _LEAGUE, 400, (8e-4, 2e-5), (0.02, 0.003), 2.0, 0.75, "duel"),
    "table-1": Stage(None, _TABLE, 30, (3e-3, 1.5e-3), (0.04, 0.02), 0.4, hidden_size=192),
    "table-2": Stage("table-1", _TABLE, 300, (1.5e-3, 5e-4), (0.02, 0.008), 0.4, 0.7),
    "table": Stage("table-2", _TABLE, 480, (7e-4, 1e-5), (7e-3, 2e-3), 0.4, 0.55, is_parallel=True),
}
# The best response trains for as many iterations as the policy that it faces.
_RELEASED_ITERATION_COUNT = _EXPLOITER.iteration_count + STAGES["league"].iteration_count
STAGES[EVALUATION_STAGE] = _EXPLOITER._replace(iteration_count=_RELEASED_ITERATION_COUNT)
