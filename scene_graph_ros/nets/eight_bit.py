"""Linear layers in 8-bit integers, which a CPU runs two to four times as fast as floats."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scene_graph_ros.geometry.arrays import fast_kernel

# Without VNNI, pairs of products are summed in 16 bits, and wider weights would saturate them.
WEIGHT_LIMIT, INPUT_LIMIT = 63, 255
Floats = NDArray[np.float32]


class EightBitLinear:
    """Each row of the input has a range of its own, since a few tokens have huge activations.

    `rows` is about how many an input will have, which oneDNN lays the weights out for.
    """

    def __init__(self, weight: Tensor, bias: Tensor, rows: int) -> None:
        rounded, scales, self._sums = _rounded_weights(weight.numpy())
        packed = torch.ops.onednn.qlinear_prepack(
            torch.from_numpy(rounded), [rows, weight.shape[1]]
        )
        self._weight = packed, torch.from_numpy(scales), torch.zeros(len(weight), dtype=torch.long)
        self._bias = bias.numpy()

    def __call__(self, states: Tensor) -> Tensor:
        """(..., C) to (..., D)."""
        rounded, lows, steps = _rounded_inputs(states.flatten(0, -2).contiguous().numpy())
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(rounded), 1.0, 0, *self._weight, None, 1.0, 0, torch.float32,
            'none', [], '',
        )  # fmt: skip
        _rescale(product.numpy(), lows, steps, self._sums, self._bias)
        return product.unflatten(0, states.shape[:-1])


@fast_kernel
def _rounded_weights(weight: Floats) -> tuple[NDArray[np.int8], Floats, Floats]:
    """The integers, and for each row the size of their unit and the sum of its weights."""
    rounded = np.empty(weight.shape, np.int8)
    scales, sums = np.empty(len(weight), np.float32), np.empty(len(weight), np.float32)
    for i in range(len(weight)):
        row, out, (low, high) = weight[i], rounded[i], _bounds(weight[i])
        scales[i] = scale = np.float32(max(-low, high, 1e-12) / WEIGHT_LIMIT)
        total = np.float32(0)
        for k in range(len(row)):
            value = np.rint(row[k] / scale)
            out[k] = np.int32(value)
            total += value
        sums[i] = total * scale
    return rounded, scales, sums


@fast_kernel
def _rounded_inputs(rows: Floats) -> tuple[NDArray[np.uint8], Floats, Floats]:
    """Each row as a low value plus counts of a step. Returns the counts, lows and steps."""
    rounded = np.empty(rows.shape, np.uint8)
    lows, steps = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        row, out, (low, high) = rows[i], rounded[i], _bounds(rows[i])
        steps[i] = max(max(high, 0) - min(low, 0), 1e-12) / (INPUT_LIMIT - 1)
        per_step = np.float32(1) / steps[i]
        # Zero must be exact: most values are near it after a GELU, and their errors would add up.
        lows[i] = low = np.floor(np.minimum(low, np.float32(0)) * per_step) * steps[i]
        for k in range(len(row)):
            out[k] = np.int32((row[k] - low) * per_step + np.float32(0.5))
    return rounded, lows, steps


@fast_kernel
def _bounds(row: Floats) -> tuple[float, float]:
    low = high = row[0]
    for k in range(len(row)):
        low, high = row[k] if row[k] < low else low, row[k] if row[k] > high else high
    return low, high


@fast_kernel
def _rescale(product: Floats, lows: Floats, steps: Floats, sums: Floats, bias: Floats) -> None:
    for i in range(len(product)):
        row, low, step = product[i], lows[i], steps[i]
        for k in range(len(row)):
            row[k] = row[k] * step + low * sums[k] + bias[k]


@cache
def has_eight_bits() -> bool:
    """Whether this torch has oneDNN's kernels for this CPU, and they give the right answer."""
    if torch.backends.cpu.get_cpu_capability() not in ('AVX2', 'AVX512'):
        return False
    try:
        layer = EightBitLinear(torch.ones(16, 64), torch.zeros(16), 2)
        result = layer(torch.arange(64.0).repeat(2, 1))
    except (AttributeError, RuntimeError):
        return False
    return bool((result / sum(range(64)) - 1).abs().max() < 0.01)
