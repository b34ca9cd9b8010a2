import numpy as np

from training.optimizer import SOAP, initialize_network


def test_soap_on_nonlinear_regression_converges():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2)).astype(np.float32)
    y, network = np.abs(x[:, 0] - x[:, 1]), initialize_network(2, 16, rng)
    optimizer = SOAP(network)
    for _ in range(300):
        activations = network.compute_activations(x)
        optimizer.step(activations, (activations[-1][:, 0] - y) / len(x), 0.01)
    assert np.mean((network(x) - y) ** 2) < y.var() / 50
