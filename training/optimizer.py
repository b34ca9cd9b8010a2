"""Backpropagation and the SOAP optimizer: Adam in the eigenbasis of Shampoo's preconditioner."""

from itertools import pairwise

import numpy as np

from crazy_eights.ai.master.arrays import Floats
from crazy_eights.ai.master.network import Network

BETA_1, BETA_2 = 0.9, 0.99
WEIGHT_DECAY = 0.01
WARMUP_STEPS = 30
PRECONDITION_INTERVAL = 40  # Steps between eigendecompositions.


def initialize_network(input_size: int, hidden_size: int, rng: np.random.Generator) -> Network:
    """Return an MLP with LeCun normal weights, and hidden layers of `hidden_size` and half that."""
    layers = [
        rng.normal(0, (1 / fan_in) ** 0.5, (fan_in + 1, fan_out)).astype(np.float32)
        for fan_in, fan_out in pairwise([input_size, hidden_size, hidden_size // 2, 1])
    ]
    layers[-1] *= 0.05
    return Network(layers)


class SOAP:
    def __init__(self, network: Network) -> None:
        self._layers = [_LayerState(layer) for layer in network.layers]

    def step(
        self, activations: list[Floats], output_gradient: Floats, learning_rate: float
    ) -> None:
        """Backpropagate the loss's (rows,) gradient in the outputs, and update weights in place."""
        delta = output_gradient[:, None]
        for layer, inputs in zip(self._layers[::-1], activations[-2::-1], strict=True):
            gradient = np.vstack([inputs.T @ delta, np.ones(len(delta), np.float32) @ delta])
            if inputs is not activations[0]:
                delta = np.dot(delta, layer.weights[:-1].T)
                delta *= inputs > 0
            layer.apply_gradient(gradient, learning_rate)


class _LayerState:
    def __init__(self, weights: Floats) -> None:
        self.weights = weights
        self._step_count = 0
        self._momentum = np.zeros_like(weights)
        self._variance = np.zeros_like(weights)  # Adam's second moment, in the eigenbasis.
        # The left and right factors: moving averages of G @ G.T and G.T @ G, and eigenvectors.
        self._factors = [np.zeros((size, size), np.float32) for size in weights.shape]
        self._bases = [np.eye(size, dtype=np.float32) for size in weights.shape]

    def apply_gradient(self, gradient: Floats, learning_rate: float) -> None:
        for factor, matrix in zip(self._factors, (gradient, gradient.T), strict=True):
            factor += (1 - BETA_2) * (matrix @ matrix.T - factor)
        if self._step_count % PRECONDITION_INTERVAL == 0 or self._step_count < 8:
            self._update_bases()
        self._step_count += 1
        left, right = self._bases
        self._momentum += (1 - BETA_1) * (gradient - self._momentum)
        self._variance += (1 - BETA_2) * ((left.T @ gradient @ right) ** 2 - self._variance)
        rms = np.sqrt(self._variance / (1 - BETA_2**self._step_count))
        update = left.T @ self._momentum @ right / (rms + 1e-3 * rms.mean() + 1e-12)
        warmup = min(self._step_count / WARMUP_STEPS, 1)
        self.weights *= 1 - learning_rate * WEIGHT_DECAY
        self.weights -= learning_rate * warmup * (left @ update @ right.T)

    def _update_bases(self) -> None:
        """Recompute the eigenvectors, and project the second moment onto them."""
        bases = [np.linalg.eigh(x.astype(float))[1].astype(np.float32) for x in self._factors]
        left, right = ((new.T @ old) ** 2 for new, old in zip(bases, self._bases, strict=True))
        self._variance = left @ self._variance @ right.T + 1e-20
        self._bases = bases
