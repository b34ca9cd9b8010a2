"""Learn to play by self-play in the PettingZoo environment, then play that policy.

`python train.py` writes weights.json in the current directory, and `Bot` reads it from there.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crazy_eights.client.kit import DECK, DRAW, PASS, Move, Rules, Turn, value
from crazy_eights.client.kit.encoding import ACTIONS, HAND, Encoder, Observation

WEIGHTS_PATH = Path("weights.json")
EPISODE_COUNT, LEARNING_RATE = 1000, 0.03

PLAYS = [None if action in (DRAW, PASS) else action.rstrip("+") for action in ACTIONS]


def encode_play(play: str | None) -> tuple[float, float, float]:
    """Return three features: is a draw or pass, is an eight, and any other card's value."""
    if not play:
        return 1, 0, 0
    return (0, 1, 0) if play[0] == "8" else (0, 0, value([play], "standard") / 5)


ACTION_FEATURES = np.array([encode_play(play) for play in PLAYS])
# For each action and card: whether the card has the suit to follow after that action.
SUIT_MATCHES = np.array([[bool(play and card[1] == play[-1]) for card in DECK] for play in PLAYS])


def extract_features(observation: Observation) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return the legal actions, and a row of four features for each."""
    legal = np.flatnonzero(observation["action_mask"])
    suit_lengths = SUIT_MATCHES[legal] @ observation["observation"][HAND]
    return legal, np.column_stack([ACTION_FEATURES[legal], suit_lengths])


def train_weights() -> NDArray[np.float64]:
    """Train a linear softmax policy with REINFORCE, and return its weights."""
    from crazy_eights.client.kit.environment import env

    environment = env(players=2, preset="classic", hands=1)
    rng, weights = np.random.default_rng(1), np.zeros(4)
    for episode in range(EPISODE_COUNT):
        environment.reset(seed=episode)
        gradients = {agent: np.zeros(4) for agent in environment.agents}
        for agent in environment.agent_iter():
            observation, reward, terminated, _, _ = environment.last()
            if terminated:
                learning_rate = LEARNING_RATE * (1 - episode / EPISODE_COUNT)
                weights += learning_rate * reward * gradients[agent]
                environment.step(None)
                continue
            legal, features = extract_features(observation)
            probabilities = np.exp((logits := features @ weights) - logits.max())
            probabilities /= probabilities.sum()
            choice = rng.choice(len(legal), p=probabilities)
            gradients[agent] += features[choice] - probabilities @ features
            environment.step(legal[choice])
    return weights


class Bot:
    def __init__(self, rules: Rules) -> None:
        self.encoder = Encoder(rules)
        self.weights = np.array(json.loads(WEIGHTS_PATH.read_text()))

    def play(self, turn: Turn) -> Move:
        return self.encoder.choose(turn, self.choose_action)

    def choose_action(self, observation: Observation) -> int:
        legal, features = extract_features(observation)
        return int(legal[np.argmax(features @ self.weights)])


if __name__ == "__main__":
    WEIGHTS_PATH.write_text(json.dumps(train_weights().round(3).tolist()))
    print(f"Wrote {WEIGHTS_PATH}: {WEIGHTS_PATH.read_text()}")
