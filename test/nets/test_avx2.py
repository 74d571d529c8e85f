import numpy as np
import pytest
import torch

from scene_graph_ros.nets import avx2
from scene_graph_ros.nets.eight_bit import EightBitLinear

pytestmark = pytest.mark.skipif('avx2' not in avx2.cpu_features(), reason='no AVX2')


@pytest.mark.parametrize('shape', [(1, 128, 16), (7, 384, 48), (13, 3072, 176)])
@pytest.mark.parametrize('kind', ['usual', 'anything', 'extreme'])
def test_products_are_exact_even_where_sums_overflow(shape, kind):
    (rows, size, outputs), rng = shape, np.random.default_rng(0)
    inputs, weights = rng.integers(0, 256, (rows, size)), rng.integers(-63, 64, (outputs, size))
    zeros = rng.integers(0, 256, rows)
    if kind == 'usual':
        inputs, zeros = inputs // 8 + 100, np.full(rows, 116)
    elif kind == 'extreme':  # as many sums overflow upwards as downwards
        inputs[:], zeros[:], weights[::2], weights[1::2] = 255, 0, 63, -63
    scales = rng.random(outputs, np.float32)
    packed = avx2.pack(weights.astype(np.int8))
    found = avx2.multiply(inputs.astype(np.uint8), zeros.astype(np.int16), packed, scales)
    assert np.array_equal(found, (inputs @ weights.T).astype(np.float32) * scales)


def test_a_layer_gives_what_it_does_in_onednn(monkeypatch):
    torch.manual_seed(0)
    weight, bias, rows = torch.randn(48, 256), torch.randn(48), torch.randn(2, 5, 256)
    results = []
    for ours in (True, False):
        monkeypatch.setattr(avx2, 'is_fastest', lambda *_, ours=ours: ours)
        results.append(EightBitLinear(weight, bias, 10)(rows))
    torch.testing.assert_close(*results)
