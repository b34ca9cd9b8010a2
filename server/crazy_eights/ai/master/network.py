"""A multilayer perceptron, and the trained weights in the package."""

from functools import cache
from pathlib import Path

import numpy as np

from crazy_eights.ai.master.arrays import Floats

_WEIGHTS_DIRECTORY = Path(__file__).with_name("weights")


class Network:
    """A ReLU MLP with one linear output. Each layer is (inputs + 1, outputs), bias row last."""

    def __init__(self, layers: list[Floats]) -> None:
        self.layers = layers

    @classmethod
    def load_weights(cls, path: Path) -> Network:
        with np.load(path, allow_pickle=False) as arrays:
            return cls([arrays[name].astype(np.float32) for name in arrays.files])

    def compute_activations(self, x: Floats) -> list[Floats]:
        """Run the forward pass. Returns each layer's input, then the (rows, 1) output."""
        activations = [x]
        for layer in self.layers:
            x = x @ layer[:-1]
            x += layer[-1]
            if layer is not self.layers[-1]:
                np.maximum(x, 0, out=x)
            activations.append(x)
        return activations

    def __call__(self, x: Floats) -> Floats:
        """Map (rows, inputs) to (rows,)."""
        return self.compute_activations(x)[-1][:, 0]


_load_cached = cache(Network.load_weights)


def load_policy(seat_count: int) -> Network:
    return _load_cached(_WEIGHTS_DIRECTORY / ("duel.npz" if seat_count == 2 else "table.npz"))


def load_void_predictor(seat_count: int) -> Network | None:
    """Return the network that predicts which suits an opponent lacks, or None at two seats."""
    return None if seat_count == 2 else _load_cached(_WEIGHTS_DIRECTORY / "reader.npz")
