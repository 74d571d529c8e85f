"""Products of 8-bit matrices, for CPUs that have AVX2 but no instruction for them (VNNI).

On these, oneDNN widens each pair of products to 32 bits, which takes a second multiplication. Here
they are summed in 16 bits, and widened once for each block of inputs. If the inputs are centred on
zero, such a sum seldom overflows. A checksum (Freivalds, 1977) finds each row where one did, and
that row is computed again as two rows of 4 bits. The checksum can miss only a row with four or more
overflows, and then about one time in ten thousand.
"""

from functools import cache
from itertools import product as pairs_of
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from scene_graph_ros.geometry.arrays import Mask, kernel

# A tile of the result takes 12 of the 16 registers. Each holds 8 columns, in two lanes each.
ROWS, COLUMNS = 6, 16
STEP = 4  # inputs that one instruction multiplies for a column: two for each lane
BLOCK = 128  # inputs; the most for which those of 4 bits cannot overflow a lane
CACHED = 250_000  # bytes of weights that stay in the second-level cache
PAIRS, WIDEN = 'pmadd.ub.sw', 'pmadd.wd'
Inputs = NDArray[np.uint8]
Coefficients = NDArray[np.int8]
Shorts = NDArray[np.int16]
Integers = NDArray[np.int32]
Floats = NDArray[np.float32]


class PackedMatrix(NamedTuple):
    """A weight matrix, in panels of `COLUMNS` outputs."""

    panels: Coefficients  # (panels, steps, COLUMNS * STEP)
    lane_sums: Shorts  # (panels, blocks, COLUMNS, 2)
    sums: Integers  # of each output's weights
    factors: Integers  # of the outputs in the checksum
    checks: Integers  # the factors of the inputs that give the same checksum


@cache
def cpu_features() -> frozenset[str]:
    """Those that Numba compiles for; none if it was told to compile for another CPU."""
    config: Any = numba.config
    if config.CPU_NAME or config.CPU_FEATURES or not config.ENABLE_AVX:
        return frozenset()
    return frozenset(name for name, has in binding.get_host_cpu_features().items() if has)


def is_fastest(outputs: int, inputs: int) -> bool:
    """Whether `multiply` takes weights of this shape, and this CPU has nothing better than AVX2."""
    fits = outputs % COLUMNS == inputs % BLOCK == 0
    return fits and cpu_features() & {'avx2', 'avxvnni', 'avx512f'} == {'avx2'}


@kernel
def pack(weights: Coefficients) -> PackedMatrix:
    """The (outputs, inputs) weights must be within 63 of zero."""
    outputs, inputs = weights.shape
    quads = np.empty((outputs // COLUMNS, inputs // STEP, COLUMNS), np.int32)
    lane_sums = np.zeros((outputs // COLUMNS, inputs // BLOCK, COLUMNS, 2), np.int16)
    sums, checks = np.zeros(outputs, np.int32), np.zeros(inputs, np.int32)
    factors = np.empty(outputs, np.int32)
    for n in range(outputs):
        row, (panel, column) = weights[n], divmod(n, COLUMNS)
        factors[n] = factor = np.int32(n * (n + 1) % 2**15 + 1)  # odd, and all different
        for step, quad in enumerate(row.view(np.int32)):
            quads[panel, step, column] = quad
        for block in range(inputs // BLOCK):
            part, first, both = row[block * BLOCK :], 0, 0
            for k in range(BLOCK):
                first, both = first + part[k] * (k % STEP < 2), both + part[k]
            lane_sums[panel, block, column, 0] = first
            lane_sums[panel, block, column, 1] = both - first
            sums[n] += both
        for k in range(inputs):
            checks[k] += factor * row[k]
    return PackedMatrix(quads.view(np.int8), lane_sums, sums, factors, checks)


def multiply(inputs: Inputs, zeros: Shorts, weights: PackedMatrix, scales: Floats) -> Floats:
    """The (rows, outputs) product, times each output's scale.

    It is quickest if most of each row's inputs are near its value in `zeros`.
    """
    result, wrong = _checked_product(inputs, zeros, weights)
    if wrong.any():
        halves = np.vstack(np.divmod(inputs[wrong], 16))
        high, low = np.split(_checked_product(halves, np.full(len(halves), 8, 'i2'), weights)[0], 2)
        result[wrong] = 16 * high + low
    return _scaled_in_place(result, scales)


@kernel
def _checked_product(inputs: Inputs, zeros: Shorts, weights: PackedMatrix) -> tuple[Integers, Mask]:
    """The product, and which of its rows fail the checksum."""
    (count, size), (panels, lane_sums, sums, factors, checks) = inputs.shape, weights
    bands, at_once = -(-count // ROWS), max(CACHED // (size * COLUMNS), 1)
    quads, centres = np.zeros((bands, size // STEP, ROWS), np.int32), np.zeros(bands * ROWS, 'i2')
    for i in range(count):
        centres[i] = zeros[i]
        for step, quad in enumerate(inputs[i].view(np.int32)):
            quads[i // ROWS, step, i % ROWS] = quad
    result = np.empty((bands * ROWS, len(sums)), np.int32)
    for first in range(0, len(panels), at_once):
        for band in range(bands):
            for panel in range(first, min(first + at_once, len(panels))):
                _multiply_tile(  # type: ignore[call-arg]  # Numba passes the first
                    quads[band].ctypes.data, centres[band * ROWS :].ctypes.data,
                    panels[panel].ctypes.data, lane_sums[panel].ctypes.data, size // BLOCK,
                    result[band * ROWS, panel * COLUMNS :].ctypes.data, result.strides[0],
                )  # fmt: skip
    wrong = np.empty(count, np.bool_)
    for i in range(count):
        row, centre = result[i], np.int32(zeros[i])
        for n in range(len(row)):
            row[n] += centre * sums[n]
        wrong[i] = _wrapped_dot(row, factors) != _wrapped_dot(inputs[i], checks)
    return result[:count], wrong


@kernel
def _wrapped_dot(one: Inputs | Integers, other: Integers) -> np.int32:
    total = np.int32(0)
    for k in range(len(one)):
        total = np.int32(total + one[k] * other[k])
    return total


@kernel
def _scaled_in_place(values: Integers, scales: Floats) -> Floats:
    scaled = values.view(np.float32)
    for i in range(len(values)):
        row = values[i].copy()  # a loop over two views of one row would not be vectorized
        for n in range(len(row)):
            scaled[i, n] = np.float32(row[n]) * scales[n]
    return scaled


@intrinsic
def _multiply_tile(
    _: Any, quads: Any, zeros: Any, panel: Any, sums: Any, blocks: Any, tile: Any, stride: Any
) -> Any:
    """Write the product of a band of rows, less their zeros, with a panel.

    Arrays are given by their addresses. LLVM does not choose these two instructions by itself.
    """
    bytes_, shorts, integers = (ir.VectorType(ir.IntType(n), 256 // n) for n in (8, 16, 32))
    registers = list(pairs_of(range(ROWS), range(2)))

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        quads, zeros, panel, sums, blocks, tile, stride = values

        def at(address: Any, index: Any, kind: Any) -> Any:
            return cgutils.gep(builder, builder.inttoptr(address, kind.as_pointer()), index)

        def load(address: Any, index: Any, kind: Any) -> Any:
            return builder.load(at(address, index, kind), align=1)

        def broadcast(address: Any, index: Any, kind: Any) -> Any:
            lane_zero = ir.VectorType(integers.element, kind.count)(None)
            value = load(address, index, kind.element)
            vector = builder.insert_element(kind(None), value, integers.element(0))
            return builder.shuffle_vector(vector, vector, lane_zero)

        def instruction(name: str, result: Any, *given: Any) -> Any:
            kind = ir.FunctionType(result, [value.type for value in given])
            function = cgutils.get_or_insert_function(builder.module, kind, f'llvm.x86.avx2.{name}')
            return builder.call(function, given)

        def past(address: Any, count: Any, size: int) -> Any:
            return builder.add(address, builder.mul(count, count.type(size)))

        def add_to(variable: Any, value: Any) -> None:
            builder.store(builder.add(builder.load(variable), value), variable)

        totals = [cgutils.alloca_once_value(builder, integers(None)) for _ in registers]
        with cgutils.for_range(builder, blocks) as block:
            # The lanes wrap round, so starting each below zero is the same as centring the inputs.
            lanes, own = [], past(sums, block.index, COLUMNS * STEP)
            for row, half in registers:
                offset = builder.mul(broadcast(zeros, row, shorts), load(own, half, shorts))
                lanes.append(cgutils.alloca_once_value(builder, builder.sub(shorts(None), offset)))
            with cgutils.for_range(builder, blocks.type(BLOCK // STEP)) as loop:
                step = past(loop.index, block.index, BLOCK // STEP)
                for lane, (row, half) in zip(lanes, registers, strict=True):
                    quad = broadcast(past(quads, step, ROWS * STEP), row, integers)
                    weights = load(past(panel, step, COLUMNS * STEP), half, bytes_)
                    add_to(lane, instruction(PAIRS, shorts, builder.bitcast(quad, bytes_), weights))
            for lane, total in zip(lanes, totals, strict=True):
                add_to(total, instruction(WIDEN, integers, builder.load(lane), shorts([1] * 16)))
        for total, (row, half) in zip(totals, registers, strict=True):
            builder.store(builder.load(total), at(past(tile, stride, row), half, integers), align=1)

    return numba.void(quads, zeros, panel, sums, blocks, tile, stride), generate
