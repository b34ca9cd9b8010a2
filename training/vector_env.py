"""A vectorized environment: many games stepped together, so that inference is batched."""

import gc
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from math import exp
from random import Random
from typing import NamedTuple

import numpy as np

from crazy_eights.ai.master.endgame import is_solvable
from crazy_eights.ai.master.opponent_model import OpponentModel
from crazy_eights.ai.master.player import prune_moves, rank_moves
from crazy_eights.ai.master.position import Position, encode_position
from crazy_eights.ai.registry import PLAYER_FACTORIES
from crazy_eights.engine.cards import EIGHT, Card, value
from crazy_eights.engine.hand import EventCursor, Hand
from crazy_eights.engine.rules import PRESETS, Rules
from crazy_eights.engine.scoring import find_game_winners
from training.curriculum import FROZEN, LEARNER, PLAYER_TYPES, Stage

gc.set_threshold(100_000)  # There are few reference cycles, and scanning every game is slow.


@dataclass(slots=True)
class Episode:
    """One seat's part in one hand. Its only reward is at the end."""

    last_decision: int = -1  # The learner's index of the latest decision, or -1 before the first.
    reward: float = 0.0


class Observation(NamedTuple):
    position: Position
    is_frozen: bool  # Whether the frozen policy is to move.
    privileged_features: bytes  # Only for the critic, which never selects a move.
    episode: Episode
    hand: Hand  # Its hidden cards are the void predictor's labels.


def create_rngs(seed: str) -> tuple[Random, np.random.Generator]:
    """Return the random number generators of an environment and of its learner."""
    env_rng = Random(seed)
    return env_rng, np.random.default_rng(env_rng.getrandbits(64))


class VectorEnv:
    """Each environment is a generator that yields an Observation and receives a move's index."""

    def __init__(self, stage: Stage, rng: Random, use_solver: bool = False) -> None:
        """With `use_solver`, the frozen policy solves endgames, which triples the run time."""
        self._stage, self._rng, self._use_solver = stage, rng, use_solver
        self.finished_episodes: list[Episode] = []  # The learner's. The consumer clears the list.
        self.hand_count = 0
        self._game_counts: Counter[str] = Counter()
        self._win_counts: Counter[str] = Counter()
        self._envs = [self._play_games() for _ in range(stage.env_count)]
        self.observations = [next(env) for env in self._envs]

    @property
    def positions(self) -> list[Position]:
        return [observation.position for observation in self.observations]

    def step(self, actions: Sequence[int]) -> None:
        pairs = zip(self._envs, actions, strict=True)
        self.observations = [env.send(action) for env, action in pairs]

    def pop_win_rates(self) -> str:
        """Format and reset the learner's wins and games at two and four seats, by opponent."""
        game_counts, win_counts = sorted(self._game_counts.items()), self._win_counts
        self._game_counts, self._win_counts = Counter(), Counter()
        return ", ".join(f"{label} {win_counts[label]}/{count}" for label, count in game_counts)

    def _shuffle_cards(self, _: int, cards: Sequence[Card]) -> list[Card]:
        random = self._rng.random
        return sorted(cards, key=lambda _: random())

    def _play_games(self) -> Generator[Observation, int]:
        while True:
            rules, player_types = self._stage.games.sample_game(self._rng)
            seat_count, opponent = len(player_types), player_types[1]
            is_classic = rules == PRESETS["classic"].resolve_rules(seat_count)
            is_heuristic = opponent not in (LEARNER, FROZEN)
            skill = self._stage.skill_log_odds if is_classic and is_heuristic else 0
            scores, dealer = [0] * seat_count, self._rng.randrange(seat_count)
            hand_number, winners = 0, None
            while winners is None:
                hand_number, dealer = hand_number + 1, (dealer + 1) % seat_count
                hand = Hand.deal(rules, self._shuffle_cards, dealer, scores)
                episodes = yield from self._play_hand(hand, player_types)
                assert hand.result
                winners = find_game_winners(rules, hand_number, hand.result)
                for seat, episode in enumerate(episodes):
                    if player_types[seat] == LEARNER:
                        episode.reward = _compute_reward(hand, seat, winners, skill)
                        self.finished_episodes.append(episode)
                scores = hand.result.scores
                self.hand_count += 1
            if opponent != LEARNER and seat_count in (2, 4):
                label = f"{opponent if is_classic else 'other rules'} x{seat_count - 1}"
                self._game_counts[label] += 1
                self._win_counts[label] += 0 in winners

    def _play_hand(
        self, hand: Hand, player_types: list[str]
    ) -> Generator[Observation, int, list[Episode]]:
        models, heuristic_players = {}, {}
        for seat, player_type in enumerate(player_types):
            if player_type in (LEARNER, FROZEN):
                models[seat] = OpponentModel(hand.rules)
            else:
                heuristic_players[seat] = PLAYER_FACTORIES[player_type](hand.rules, self._rng)
        episodes = [Episode() for _ in player_types]
        cursors = [EventCursor() for _ in player_types]
        while legal := hand.legal:
            if len(legal) == 1:
                hand.play(legal[0])
                continue
            seat = hand.to_move
            turn = cursors[seat].read_turn(hand)
            if seat in heuristic_players:
                hand.play(heuristic_players[seat](turn))
                continue
            model, is_frozen = models[seat], player_types[seat] == FROZEN
            model.see(turn)
            if self._use_solver and is_frozen and is_solvable(hand.rules, turn.view):
                hand.play(rank_moves(legal, model)[0])
                continue
            position = encode_position(prune_moves(legal, model), model)
            privileged = _encode_privileged_features(hand, player_types[1])
            action = yield Observation(position, is_frozen, privileged, episodes[seat], hand)
            hand.play(position.moves[action])
        return episodes


def _encode_privileged_features(hand: Hand, opponent_type: str) -> bytes:
    """Return 13 bytes: the opponents' type, and four statistics of each of the next three hands."""
    seat_count = len(hand.hands)
    features = [PLAYER_TYPES.index(opponent_type)]
    for offset in range(1, min(seat_count, 4)):
        cards = hand.hands[(hand.to_move + offset) % seat_count]
        text = "".join(cards)
        features += (
            text.count(EIGHT),
            text.count(hand.suit or "C"),
            ("C" in text) + ("D" in text) + ("H" in text) + ("S" in text),
            value(cards, hand.rules.values) // 8,
        )
    return bytes(features).ljust(13, b"\0")


def _compute_reward(hand: Hand, seat: int, game_winners: list[int] | None, skill: float) -> float:
    """Return the shaped reward: roughly, the change in the probability of winning the game."""
    rules, result, seat_count = hand.rules, hand.result, len(hand.hands)
    assert result
    if rules.hands == 1:
        return ((seat in result.winners) - 1 / seat_count) / 3
    if rules.hands or rules.scoring == "penalty":
        lead = (result.points[seat] * seat_count - sum(result.points)) / (seat_count - 1)
        return float(lead / (250 if rules.scoring == "winner" else -200) * (2 / seat_count) ** 0.5)
    p_before = _estimate_p_win(rules, seat, hand.scores, skill)
    p_after = _estimate_p_win(rules, seat, result.scores, skill)
    return ((p_after if game_winners is None else seat in game_winners) - p_before) * (1 + skill)


def _estimate_p_win(rules: Rules, seat: int, scores: list[int], skill: float) -> float:
    """Model the race to `target` by Bradley-Terry strengths. `seat` leads by `skill` log odds."""
    strengths = [(max(rules.target - score, 0) + rules.target / 2) ** -2.4 for score in scores]
    strengths[seat] *= exp(skill)
    return float(strengths[seat] / sum(strengths))
