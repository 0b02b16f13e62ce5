import numpy as np
import pytest

from sim.decisions.dense import dense, padded


@pytest.mark.parametrize(("inputs", "outputs"), [(1, 1), (7, 16), (20, 37)])
@pytest.mark.parametrize("floor", [0, -np.inf])
def test_it_is_a_matrix_product_with_a_bias_and_a_floor(inputs, outputs, floor):
    rng = np.random.default_rng(0)
    layer, row = rng.normal(size=(inputs + 1, outputs)), rng.random(inputs + 3, np.float32)
    wide = padded(layer)
    out = np.ones(wide.shape[1], np.float32)
    dense(row, wide, wide[-1], float(floor), out)
    expected = np.maximum(floor, row[:inputs] @ layer[:-1] + layer[-1])
    np.testing.assert_allclose(out[:outputs], expected, atol=1e-5)
    assert not out[outputs:].any()
