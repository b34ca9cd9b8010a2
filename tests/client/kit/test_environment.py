import importlib
import random
import sys

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from crazy_eights.client.kit.encoding import ACTIONS
from crazy_eights.client.kit.environment import env
from crazy_eights.engine.rules import PRESETS
from crazy_eights.util.errors import RulesError

# PettingZoo gives these warnings for every third-party environment that has an action mask.
pytestmark = pytest.mark.filterwarnings("ignore:Observation (is not a NumPy array|space for each)")


def play_episode(environment, seed):
    """Play at random. Returns the `(agent, observation)` of each step, and the final rewards."""
    rng, steps, rewards = random.Random(seed), [], {}
    environment.reset(seed=seed)
    for agent in environment.agent_iter():
        observation, rewards[agent], terminated, _, _ = environment.last()
        steps.append((agent, observation))
        legal = np.flatnonzero(observation["action_mask"])
        plays = [action for action in legal if ACTIONS[action] != "draw"]
        environment.step(None if terminated else rng.choice(plays or legal))
    return steps, rewards


@pytest.mark.parametrize(("preset", "players"), [*zip(PRESETS, [2, 3, 4, 4, 6], strict=True)])
def test_env_with_each_preset_passes_pettingzoo_tests(preset, players):
    api_test(env(players, preset=preset, hands=2), num_cycles=100)
    seed_test(lambda: env(players, preset=preset, hands=2), num_cycles=50)


def test_import_without_training_extra_raises_with_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    monkeypatch.delitem(sys.modules, env.__module__)
    with pytest.raises(ModuleNotFoundError, match=r"pip install .*\[training\]"):
        importlib.import_module(env.__module__)


@pytest.mark.parametrize("preset", PRESETS)
def test_episode_with_random_actions_stays_in_spaces_and_rewards_winners(preset):
    environment = env(3, preset=preset)
    steps, rewards = play_episode(environment, 1)
    assert all(environment.observation_space(agent).contains(value) for agent, value in steps)
    expected = [1 if seat in environment._game.winners else -1 for seat in range(3)]
    assert [rewards[agent] for agent in environment.possible_agents] == expected
    assert environment._game.hand_number > 1


def test_observe_with_different_hidden_cards_is_unchanged():
    original, modified = env(3), env(3)
    original.reset(seed=1)
    modified.reset(seed=1)
    hand = modified._game.hand
    opponent_cards = hand.hands[hand.to_move - 1]
    opponent_cards[:], hand.stock[:5] = hand.stock[:5], opponent_cards[:]
    np.testing.assert_equal(modified.last()[0], original.last()[0])
    opponent = original.agents[hand.to_move - 1]
    observation = original.observe(opponent)
    assert (modified.observe(opponent)["observation"] != observation["observation"]).any()
    assert not observation["action_mask"].any()


def test_step_with_masked_action_raises_and_changes_nothing():
    environment = env()
    environment.reset(seed=1)
    expected = environment.last()[0]
    with pytest.raises(ValueError, match=r"action 69 is masked: choose one of .*68: 'draw'"):
        environment.step(ACTIONS.index("pass"))
    np.testing.assert_equal(environment.last()[0], expected)


def test_env_with_misspelled_setting_raises_with_suggestion():
    with pytest.raises(RulesError, match="did you mean draw_limit"):
        env(draw_limt=1)
