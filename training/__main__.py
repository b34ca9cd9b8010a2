"""The training command and its training loops. Each finished stage is saved as a checkpoint."""

import io
import time
from contextlib import nullcontext
from pathlib import Path

import click
import numpy as np

from crazy_eights.ai.heuristics import count_suits
from crazy_eights.ai.master.arrays import to_floats
from crazy_eights.ai.master.features import PositionFeatures, extract_features
from crazy_eights.ai.master.network import Network, load_policy
from crazy_eights.ai.master.opponent_model import VOID_FEATURE_COUNT
from crazy_eights.ai.master.position import get_tracked_opponents
from crazy_eights.util.files import write_file_atomically
from training.curriculum import EVALUATION_STAGE, RELEASED_STAGES, STAGES, VOID_PREDICTOR_STAGE
from training.optimizer import SOAP, initialize_network
from training.ppo import PRIVILEGED_FEATURE_COUNT, Networks, PPOLearner, run_parallel_learner
from training.vector_env import VectorEnv, create_rngs

LOG_INTERVAL = 20  # Iterations.
EVALUATION_HAND_COUNT = 8_000


@click.command()
@click.argument("output_directory", type=click.Path(file_okay=False, path_type=Path))
@click.argument("stage_names", metavar="[STAGE]...", nargs=-1, type=click.Choice(list(STAGES)))
@click.option("--seed", default=8, show_default=True)
def main(output_directory: Path, stage_names: tuple[str, ...], seed: int) -> None:
    """Train master's networks. Each stage is saved in OUTPUT_DIRECTORY, or skipped if it is there.

    With no STAGE, train all that the package ships: league.npz, reader.npz and table.npz.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    for name in stage_names or RELEASED_STAGES:
        train_stage(name, output_directory, seed)


def train_stage(name: str, directory: Path, seed: int) -> None:
    """Train the stage `name` after its prerequisites, unless `directory` has its checkpoint."""
    stage = STAGES[name]
    if (directory / f"{name}.npz").exists():
        return
    for prerequisite in filter(None, (stage.parent, stage.frozen_opponent)):
        train_stage(prerequisite, directory, seed)
    void_predictor = None
    if 2 not in stage.games.seat_counts:
        if not (path := directory / "reader.npz").exists():
            train_void_predictor(path, seed)
        void_predictor = Network.load_weights(path)
    env_rng, rng = create_rngs(f"{seed} {name}")
    env = VectorEnv(stage, env_rng)
    if stage.parent:
        policy = Network.load_weights(directory / f"{stage.parent}.npz")
        critic = Network.load_weights(directory / f"{stage.parent}.critic.npz")
    else:
        input_size = extract_features(env.positions, void_predictor).features.shape[1]
        policy = initialize_network(input_size, stage.hidden_size, rng)
        critic_input_size = input_size + PRIVILEGED_FEATURE_COUNT
        critic = initialize_network(critic_input_size, stage.hidden_size * 3 // 4, rng)
    if stage.frozen_opponent:
        frozen_policy = Network.load_weights(directory / f"{stage.frozen_opponent}.npz")
    else:
        frozen_policy = load_policy(seat_count=2)
    networks = Networks(policy, critic, frozen_policy, void_predictor)
    learner, start_time = PPOLearner(networks, stage.gae_lambda, rng), time.monotonic()
    # The text of each seed determines its random stream, and so the trained weights.
    parallel_learner = run_parallel_learner(stage, networks, f"{seed} {name} twin")
    with parallel_learner if stage.is_parallel else nullcontext() as average_parameters:
        for iteration, (learning_rate, entropy_coefficient) in enumerate(stage.build_schedule(), 1):
            learner.run_iteration(env, learning_rate, entropy_coefficient)
            if average_parameters:
                average_parameters()
            if iteration % LOG_INTERVAL == 0:
                click.echo(
                    f"{name} {iteration}/{stage.iteration_count}: "
                    f"{time.monotonic() - start_time:.0f} s, {env.hand_count:,} hands, "
                    f"entropy {learner.mean_entropy:.2f}; {env.pop_win_rates()}"
                )
    save_weights(critic, directory / f"{name}.critic.npz")
    save_weights(policy, directory / f"{name}.npz")  # Last, because it marks the stage finished.
    if name == EVALUATION_STAGE:
        env = VectorEnv(stage, env_rng, use_solver=True)
        learner.evaluate_policy(env, EVALUATION_HAND_COUNT)
        click.echo(f"{name} greedy evaluation: {env.pop_win_rates()}")


def train_void_predictor(path: Path, seed: int) -> None:
    """Minimize the binary cross-entropy of `Beliefs.p_void`, with labels from the actual hands."""
    stage = VOID_PREDICTOR_STAGE
    env_rng, rng = create_rngs(f"{seed} reader")
    env = VectorEnv(stage, env_rng)
    network = initialize_network(VOID_FEATURE_COUNT, stage.hidden_size, rng)
    optimizer = SOAP(network)
    for learning_rate, _ in stage.build_schedule():
        state = PositionFeatures(env.positions, network)
        labels = [
            card_count == 0
            for observation in env.observations
            for seat in get_tracked_opponents(observation.hand.view(None))
            for card_count in count_suits(observation.hand.hands[seat]).values()
        ]
        gradient = (state.beliefs.p_void.ravel() - to_floats(labels)) / len(labels)
        optimizer.step(network.compute_activations(state.void_features), gradient, learning_rate)
        env.step([0] * stage.env_count)  # Any policy will do for the learner's seat.
        env.finished_episodes.clear()
    save_weights(network, path)


def save_weights(network: Network, path: Path) -> None:
    """Write `path` atomically, because a stage is skipped if its file exists."""
    buffer = io.BytesIO()
    np.savez(buffer, *(layer.astype(np.float16) for layer in network.layers))
    write_file_atomically(path, buffer.getvalue())


if __name__ == "__main__":
    main()
