"""Linear layers in 8-bit integers, which a CPU runs two to four times as fast as floats."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from scene_graph_ros.geometry.arrays import fast_kernel
from scene_graph_ros.nets import avx2
from scene_graph_ros.nets.avx2 import Coefficients, Floats, Inputs, Shorts

# Without VNNI, pairs of products are summed in 16 bits, and wider weights would saturate them.
WEIGHT_LIMIT, INPUT_LIMIT = 63, 255


class EightBitLinear:
    """Each row of the input has a range of its own, since a few tokens have huge activations.

    `rows` is about how many an input will have, which oneDNN lays the weights out for.
    """

    def __init__(self, weight: Tensor, bias: Tensor, rows: int) -> None:
        rounded, scales, self._sums = _rounded_weights(weight.numpy())
        self._bias = bias.numpy()
        self._multiply = (
            partial(avx2.multiply, weights=avx2.pack(rounded), scales=scales)
            if avx2.is_fastest(*rounded.shape)
            else _in_onednn(rounded, scales, rows)
        )

    def __call__(self, states: Tensor) -> Tensor:
        """(..., C) to (..., D)."""
        rounded, lows, steps = _rounded_inputs(states.flatten(0, -2).contiguous().numpy())
        product = self._multiply(rounded, np.rint(-lows / steps).astype(np.int16))
        _rescale(product, lows, steps, self._sums, self._bias)
        return torch.from_numpy(product).unflatten(0, states.shape[:-1])


def _in_onednn(
    weights: Coefficients, scales: Floats, rows: int
) -> Callable[[Inputs, Shorts], Floats]:
    """What `avx2.multiply` does, for any x86 CPU."""
    packed = torch.ops.onednn.qlinear_prepack(torch.from_numpy(weights), [rows, weights.shape[1]])
    given = packed, torch.from_numpy(scales), torch.zeros(len(weights), dtype=torch.long)

    def multiply(inputs: Inputs, _zeros: Shorts) -> Floats:
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(inputs), 1.0, 0, *given, None, 1.0, 0, torch.float32, 'none', [], ''
        )
        return product.numpy()

    return multiply


@fast_kernel
def _rounded_weights(weight: Floats) -> tuple[Coefficients, Floats, Floats]:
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
def _rounded_inputs(rows: Floats) -> tuple[Inputs, Floats, Floats]:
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
    """Whether there are 8-bit kernels for this CPU, and they give the right answer."""
    if torch.backends.cpu.get_cpu_capability() not in ('AVX2', 'AVX512'):
        return False
    try:
        layer = EightBitLinear(torch.ones(16, avx2.BLOCK), torch.zeros(16), 2)
        result = layer(values := torch.arange(float(avx2.BLOCK)).repeat(2, 1))
    except (AttributeError, RuntimeError):
        return False
    return bool((result / values[0].sum() - 1).abs().max() < 0.01)
