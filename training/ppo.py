"""Proximal policy optimization (PPO), with an asymmetric critic that sees the hidden cards."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection
from typing import NamedTuple

import numpy as np

from crazy_eights.ai.master.arrays import Floats, Indexes, stack_bytes, to_floats
from crazy_eights.ai.master.features import FeatureBatch, extract_features
from crazy_eights.ai.master.network import Network
from training.curriculum import PLAYER_TYPES, Stage
from training.optimizer import SOAP
from training.vector_env import VectorEnv, create_rngs

ROLLOUT_STEPS = 96  # Decisions in each environment for one iteration.
MINIBATCH_STEPS = 4
EPOCH_COUNT = 2
CLIP_RANGE = 0.2
REWARD_SCALE = 4
_PLAYER_TYPE_ONE_HOT = np.eye(len(PLAYER_TYPES), dtype=np.float32)
_PRIVILEGED_SCALES = to_floats([0.7, 0.4, 0.3, 0.1] * 3)
PRIVILEGED_FEATURE_COUNT = len(PLAYER_TYPES) + len(_PRIVILEGED_SCALES)


class Networks(NamedTuple):
    policy: Network
    critic: Network
    frozen_policy: Network
    void_predictor: Network | None

    @property
    def trainable_layers(self) -> list[Floats]:
        return self.policy.layers + self.critic.layers


class Batch(NamedTuple):
    """A FeatureBatch, followed by fields whose first axis is the decision."""

    features: Floats
    segment_starts: Indexes
    segment_ids: Indexes
    action_rows: Indexes  # Of the chosen moves, in `features`.
    old_log_probs: Floats  # Of the chosen moves, under the policy that chose them.
    critic_inputs: Floats
    learner_mask: Floats  # 0 where the frozen policy decided.


class PPOLearner:
    def __init__(self, networks: Networks, gae_lambda: float, rng: np.random.Generator) -> None:
        self._policy, self._critic, self._frozen_policy, self._void_predictor = networks
        self._gae_lambda, self._rng = gae_lambda, rng
        self._policy_optimizer, self._critic_optimizer = SOAP(self._policy), SOAP(self._critic)
        self._decision_count = 0
        self._predecessors: list[int] = []  # For each decision, the previous one in its episode.
        self.mean_entropy = 0.0  # An exponential moving average, for the log.

    def run_iteration(
        self, env: VectorEnv, learning_rate: float, entropy_coefficient: float
    ) -> None:
        """Collect ROLLOUT_STEPS steps from `env`, then update both networks in minibatches."""
        first_decision, self._predecessors = self._decision_count, []
        steps = [self._collect_step(env) for _ in range(ROLLOUT_STEPS)]
        values = np.stack([self._critic(step.critic_inputs) for step in steps])
        advantages, mask = self._estimate_advantages(env, first_decision, values)
        mask *= np.stack([step.learner_mask for step in steps])
        advantage_rms = np.sqrt((advantages**2 * mask).sum() / mask.sum())
        order = np.concatenate([self._rng.permutation(ROLLOUT_STEPS) for _ in range(EPOCH_COUNT)])
        for indexes in order.reshape(-1, MINIBATCH_STEPS):
            batch = _concatenate_batches([steps[index] for index in indexes])
            advantage = advantages[indexes].ravel()
            weights = mask[indexes].ravel() / np.float32(len(advantage))
            normalized = advantage / advantage_rms
            self._update_policy(batch, normalized, weights, learning_rate, entropy_coefficient)
            # The critic minimizes its squared error against the lambda-return.
            activations = self._critic.compute_activations(batch.critic_inputs)
            error = activations[-1][:, 0] - values[indexes].ravel() - advantage
            self._critic_optimizer.step(activations, error * weights, learning_rate)

    def evaluate_policy(self, env: VectorEnv, hand_count: int) -> None:
        """Play greedily, with no updates, until `env` has finished `hand_count` hands."""
        while env.hand_count < hand_count:
            self._collect_step(env, noise_scale=0)

    def _collect_step(self, env: VectorEnv, noise_scale: float = 1) -> Batch:
        """Sample one move per environment by the Gumbel-max trick. The frozen policy is greedy."""
        observations = env.observations
        batch = extract_features(env.positions, self._void_predictor)
        is_frozen = np.array([observation.is_frozen for observation in observations])
        logits = self._policy(batch.features)
        noise = self._rng.gumbel(size=len(logits)).astype(np.float32)
        if is_frozen.any():
            frozen_rows = is_frozen[batch.segment_ids]
            logits[frozen_rows] = self._frozen_policy(batch.features[frozen_rows])
            noise[frozen_rows] = 0
        log_probs = _segment_log_softmax(logits, batch)
        rows = _segment_argmax(log_probs + noise_scale * noise, batch)
        privileged = stack_bytes([observation.privileged_features for observation in observations])
        # The critic sees the greedy move's afterstate, so it is independent of the sampled move.
        critic_blocks = [
            batch.features[_segment_argmax(log_probs, batch)],
            _PLAYER_TYPE_ONE_HOT[privileged[:, 0]],
            privileged[:, 1:] * _PRIVILEGED_SCALES,
        ]
        for decision, observation in enumerate(observations, self._decision_count):
            self._predecessors.append(observation.episode.last_decision)
            observation.episode.last_decision = decision
        self._decision_count += len(observations)
        env.step((rows - batch.segment_starts).tolist())
        mask = 1 - is_frozen.astype(np.float32)
        return Batch(*batch, rows, log_probs[rows], np.hstack(critic_blocks), mask)

    def _estimate_advantages(
        self, env: VectorEnv, first_decision: int, values: Floats
    ) -> tuple[Floats, Floats]:
        """Run generalized advantage estimation (GAE) with no discount, within each episode.

        Returns the advantages, and a mask that is 0 for a decision that has no successor or reward
        yet. Both have the shape of `values`, (steps, environments).
        """
        flat_values = values.ravel()
        predecessors = np.array(self._predecessors) - first_decision
        successors = np.full(values.size, -1)
        successors[predecessors[predecessors >= 0]] = np.flatnonzero(predecessors >= 0)
        mask = (successors >= 0).astype(np.float32)
        # Start from the TD errors. A successor of -1 selects the appended zero.
        advantages = np.append((flat_values[successors] - flat_values) * mask, np.float32(0))
        for episode in env.finished_episodes:
            if (index := episode.last_decision - first_decision) >= 0:
                advantages[index] = REWARD_SCALE * episode.reward - flat_values[index]
                mask[index] = 1
        env.finished_episodes.clear()
        for indexes in np.arange(values.size).reshape(values.shape)[::-1]:
            advantages[indexes] += self._gae_lambda * advantages[successors[indexes]]
        return advantages[:-1].reshape(values.shape), mask.reshape(values.shape)

    def _update_policy(
        self,
        batch: Batch,
        advantage: Floats,
        weights: Floats,
        learning_rate: float,
        entropy_coefficient: float,
    ) -> None:
        """Take one step on the clipped surrogate objective, with an entropy bonus."""
        activations = self._policy.compute_activations(batch.features)
        log_probs = _segment_log_softmax(activations[-1][:, 0], batch)
        probs = np.exp(log_probs)
        ratio = np.exp(np.minimum(log_probs[batch.action_rows] - batch.old_log_probs, 1))
        is_unclipped = np.where(advantage > 0, ratio < 1 + CLIP_RANGE, ratio > 1 - CLIP_RANGE)
        surrogate = advantage * ratio * is_unclipped
        entropy = -np.add.reduceat(probs * log_probs, batch.segment_starts)
        # The gradient of the loss with respect to the logits.
        entropy_term = entropy_coefficient * (log_probs + entropy[batch.segment_ids])
        gradient = probs * (surrogate[batch.segment_ids] + entropy_term)
        gradient[batch.action_rows] -= surrogate
        self._policy_optimizer.step(
            activations, gradient * weights[batch.segment_ids], learning_rate
        )
        self.mean_entropy += 0.01 * (float(entropy @ weights / weights.sum()) - self.mean_entropy)


@contextmanager
def run_parallel_learner(
    stage: Stage, networks: Networks, seed: str
) -> Iterator[Callable[[], None]]:
    """Run a second learner, with its own environments, in another process (local SGD).

    Yields a function to call after each iteration. It averages the two learners' parameters, which
    halves the variance of the update.
    """
    connection, child_connection = Pipe()

    def average_parameters() -> None:
        for layer, child_layer in zip(networks.trainable_layers, connection.recv(), strict=True):
            layer[:] = (layer + child_layer) / 2
        connection.send(networks.trainable_layers)

    process = Process(
        target=_run_child, args=(child_connection, stage, networks, seed), daemon=True
    )
    with child_connection:  # Close this copy, so that `recv` fails if the child dies.
        process.start()
    with connection:
        yield average_parameters
    process.join()


def _run_child(connection: Connection, stage: Stage, networks: Networks, seed: str) -> None:
    env_rng, rng = create_rngs(seed)
    env, learner = VectorEnv(stage, env_rng), PPOLearner(networks, stage.gae_lambda, rng)
    for learning_rate, entropy_coefficient in stage.build_schedule():
        learner.run_iteration(env, learning_rate, entropy_coefficient)
        connection.send(networks.trainable_layers)
        for layer, mean_layer in zip(networks.trainable_layers, connection.recv(), strict=True):
            layer[:] = mean_layer


def _segment_log_softmax(logits: Floats, batch: FeatureBatch | Batch) -> Floats:
    logits = np.maximum(
        logits - np.maximum.reduceat(logits, batch.segment_starts)[batch.segment_ids], -30
    )
    return logits - np.log(np.add.reduceat(np.exp(logits), batch.segment_starts))[batch.segment_ids]


def _segment_argmax(values: Floats, batch: FeatureBatch) -> Indexes:
    """Return the index in `values` of each segment's first maximum."""
    is_maximum = values == np.maximum.reduceat(values, batch.segment_starts)[batch.segment_ids]
    indexes = np.where(is_maximum, np.arange(len(values)), len(values))
    return np.minimum.reduceat(indexes, batch.segment_starts)


def _concatenate_batches(batches: list[Batch]) -> Batch:
    shifted, row_count, position_count = [], 0, 0
    for features, segment_starts, segment_ids, action_rows, *other_fields in batches:
        indexes = segment_starts + row_count, segment_ids + position_count, action_rows + row_count
        shifted.append((features, *indexes, *other_fields))
        row_count, position_count = row_count + len(features), position_count + len(action_rows)
    return Batch(*map(np.concatenate, zip(*shifted, strict=True)))
