import numpy as np
import pytest

from crazy_eights.ai.master.network import Network


def test_load_weights_with_pickled_array_raises(tmp_path):
    np.savez(tmp_path / "pickled.npz", np.array([{}], object))
    with pytest.raises(ValueError, match="pickle"):
        Network.load_weights(tmp_path / "pickled.npz")
