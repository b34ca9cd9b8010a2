"""Times a step of the training environment, and of RLCard's UNO if that is installed.

Two players choose at random among the legal actions, and each step builds an observation.
Run it as `python -m benchmarks.pettingzoo`: by its path, this file would shadow the library.
"""

import random
from importlib.util import find_spec
from time import process_time

from crazy_eights.client.kit.environment import env

DURATION_SECONDS = 3


def iter_crazy_eights_steps(preset):
    environment = env(2, preset=preset, hands=1)
    environment.reset(seed=1)
    while True:
        for _ in environment.agent_iter():
            observation, _, terminated, _, _ = environment.last()
            environment.step(
                None if terminated else random.choice(observation["action_mask"].nonzero()[0])
            )
            yield not terminated
        environment.reset()


def iter_uno_steps():
    import rlcard

    environment = rlcard.make("uno", {"seed": 1})
    while True:
        state, _ = environment.reset()
        while not environment.is_over():
            state, _ = environment.step(random.choice(list(state["legal_actions"])))
            yield True


def measure_step_microseconds(steps):
    next(steps)
    step_count, start_time = 0, process_time()
    while (elapsed := process_time() - start_time) < DURATION_SECONDS:
        step_count += sum(next(steps) for _ in range(1000))
    return elapsed / step_count * 1e6


def main():
    random.seed(1)
    for preset in ("classic", "party"):
        microseconds = measure_step_microseconds(iter_crazy_eights_steps(preset))
        print(f"crazy eights, {preset}: {microseconds:.1f} CPU microseconds a step")
    if find_spec("rlcard"):
        print(
            f"RLCard UNO: {measure_step_microseconds(iter_uno_steps()):.1f} CPU microseconds a step"
        )
    else:
        print("RLCard UNO: not measured; `pip install rlcard` adds it")


if __name__ == "__main__":
    main()
