import cv2
import numpy as np
import pytest
import torch

from scene_graph_ros.nets.eight_bit import EightBitLinear, has_eight_bits
from scene_graph_ros.perception.embedding import MODEL, ImageEmbedder

pytestmark = pytest.mark.skipif(not has_eight_bits(), reason='no 8-bit kernels for this CPU')


def test_each_row_is_as_precise_as_its_own_range_allows():
    torch.manual_seed(0)
    weight, bias, rows = torch.randn(48, 256), torch.randn(48), torch.randn(1, 5, 256)
    rows *= torch.tensor([1e-3, 1, 1e3, 1, 0])[:, None]
    rows[0, 3] = rows[0, 3].abs() + 1
    wanted = rows @ weight.T
    errors = (EightBitLinear(weight, bias, 5)(rows) - bias - wanted).norm(dim=2)
    assert (errors <= 0.03 * wanted.norm(dim=2)).all()


def test_zeros_add_nothing():
    weight, row = torch.ones(16, 3072), torch.zeros(1, 3072)
    row[0, :2] = torch.tensor([-0.17, 20.0])
    assert EightBitLinear(weight, torch.zeros(16), 1)(row) == pytest.approx(19.83, abs=0.1)


def test_eight_bits_change_a_real_image_s_embeddings_less_than_a_camera_s_noise(data, monkeypatch):
    monkeypatch.setattr('scene_graph_ros.nets.device.has_bfloat16', lambda _: False)
    color = cv2.imread(str(min((data / 'nyu/rgb').iterdir())))[..., ::-1]
    color = cv2.resize(color, (256, 192), interpolation=cv2.INTER_AREA)
    noisy = (color + np.random.default_rng(0).normal(0, 2, color.shape)).clip(0, 255).round()
    exact = ImageEmbedder(MODEL, 'cpu', reduced=False)
    wanted = exact(color).semantic
    rounded, shaken = (
        (wanted * found.semantic).sum(axis=2).mean()
        for found in (ImageEmbedder(MODEL, 'cpu')(color), exact(noisy.astype(np.uint8)))
    )
    assert max(shaken, 0.975) < rounded < 0.9999
