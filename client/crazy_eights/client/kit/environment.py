"""A PettingZoo environment that runs the engine. It needs the `training` extra."""

from random import Random
from typing import Any, ClassVar

import numpy as np

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv  # type: ignore[import-untyped]
except ModuleNotFoundError as error:
    advice = 'the environment needs the training extra: pip install ".[training]" in the checkout'
    raise ModuleNotFoundError(f"{error}: {advice}", name=error.name) from None

from crazy_eights.client.kit import encoding
from crazy_eights.engine.game import Game
from crazy_eights.engine.hand import EventCursor
from crazy_eights.engine.rules import build_settings
from crazy_eights.engine.shuffle import SECRET_BYTES
from crazy_eights.engine.view import Turn


class env(AECEnv):  # type: ignore[misc]  # PettingZoo's tools look for this lower-case name.
    """An episode is one game. At its end, the reward is 1 for each winner and -1 for the rest."""

    metadata: ClassVar = {
        "name": "crazy_eights_v0",
        "render_modes": ["ansi"],
        "is_parallelizable": False,
    }

    def __init__(self, players: int = 2, render_mode: str | None = None, **rules: object) -> None:
        """`rules` are a `preset` and any settings, such as `hands=1`."""
        super().__init__()
        self.rules, self.render_mode = build_settings(rules).resolve_rules(players), render_mode
        self.possible_agents = agents = [f"player_{seat}" for seat in range(players)]
        shape = (encoding.SEATS + encoding.FEATURES_PER_SEAT * players,)
        self.action_spaces = {agent: spaces.Discrete(len(encoding.ACTIONS)) for agent in agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, encoding.MAX_FEATURE_VALUE, shape, np.float32),
                action_mask=spaces.Box(0, 1, (len(encoding.ACTIONS),), np.int8),
            )
            for agent in agents
        }
        self._rng = Random()
        self.reset()

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng = Random(int(seed))
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._game = Game(self.rules, len(self.agents), self._rng.randbytes(SECRET_BYTES))
        self._encoders = [encoding.Encoder(self.rules) for _ in self.agents]
        self._event_cursors = [EventCursor() for _ in self.agents]
        self.agent_selection = self.agents[self._game.hand.to_move]

    def observe(self, agent: str) -> encoding.Observation:
        return self._update_encoder(self.possible_agents.index(agent)).build_observation()

    def step(self, action: int | None) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if action is None:
            raise ValueError(f"action is None, but {self.agent_selection} has not terminated")
        game = self._game
        if move := self._update_encoder(game.hand.to_move).apply_action(int(action)):
            game.hand.play(move)
            if result := game.hand.result:
                self._finish_hand(result.scores)
            self.agent_selection = self.agents[game.hand.to_move]

    def render(self) -> str:
        """Return the public state as one line of text."""
        view = self._game.hand.view(None)
        return (
            f"top {view.top}, suit {view.suit or 'any'}, {self.agent_selection} to move, "
            f"cards {view.counts}, stock {view.stock}, scores {view.scores}"
        )

    def close(self) -> None:
        """Do nothing. PettingZoo requires this method wherever `render` is defined."""

    def _update_encoder(self, seat: int) -> encoding.Encoder:
        """Return the encoder of `seat`, updated with only what that seat may see."""
        hand, encoder, cursor = self._game.hand, self._encoders[seat], self._event_cursors[seat]
        if cursor.has_unread_events(hand):
            legal = hand.legal if seat == hand.to_move else []
            encoder.start_turn(Turn(legal, hand.view(seat), cursor.read_events(hand, seat)))
        return encoder

    def _finish_hand(self, scores: list[int]) -> None:
        """Deal the next hand or, if the game is over, terminate and reward every agent."""
        if (winners := self._game.winners) is None:
            self._game.deal_next_hand()
            self._event_cursors = [EventCursor() for _ in self.agents]
            return
        for seat, agent in enumerate(self.agents):
            self.rewards[agent] = 1.0 if seat in winners else -1.0
            self.terminations[agent] = True
            self.infos[agent] = {"score": scores[seat]}
        self._accumulate_rewards()
