"""The renderer's kernels. Cells are splatted forwards for depth; colour is then sampled backwards.

A matrix here is 3x4. It takes (column, row, 1, disparity) in one camera to another camera's
homogeneous pixel. A key is the bits of a disparity, with the layer's number in the lowest ones,
so the largest key is the nearest surface.
"""

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint32 as u32

from scene_graph_ros.geometry.arrays import (
    Array,
    ColorImage,
    DepthImage,
    DisparityImage,
    Mask,
    fast_kernel,
)
from scene_graph_ros.rendering.arrays import Texels
from scene_graph_ros.rendering.disparity import step

MAX_LAYERS = 16
SPAN = 128
_BEHIND = f32(0.02)  # a point is dropped if it is this much nearer than it was
_OVERLAP = f32(0.01)  # pixels; rounding must not open a crack between two cells
_LANES = u32(0x00FF00FF)


@fast_kernel
def find_spans(disparity: DisparityImage) -> tuple[Array, Array]:
    """Runs of filled pixels, as (layer, row, start, count), and each one's range of disparity."""
    layers, height, width = disparity.shape
    pieces = (width + SPAN - 2) // SPAN * 4
    spans, count = np.empty((layers * height * pieces, 4), i32), 0
    ranges = np.empty((len(spans), 2), f32)
    for layer in range(layers):
        for row in range(height - 1):  # the last row and column are only neighbours
            joined = False
            for start in range(0, width - 1, SPAN // 4):
                values = disparity[layer, row, start : min(start + SPAN // 4, width - 1)].view(u32)
                low, high = u32(-1), u32(0)
                for i in range(len(values)):
                    low, high = min(low, u32(values[i] - u32(1))), max(high, values[i])
                if high and not (joined and spans[count - 1, 3] < SPAN):
                    spans[count], count = (layer, row, start, 0), count + 1
                    ranges[count - 1] = (1e9, 0.0)
                joined = bool(high > 0)
                if joined:
                    spans[count - 1, 3] += len(values)
                    ranges[count - 1, 0] = min(ranges[count - 1, 0], u32(low).view(f32))
                    ranges[count - 1, 1] = max(ranges[count - 1, 1], u32(high).view(f32))
    return spans[:count].copy(), ranges[:count].copy()


@fast_kernel
def _project(m: tuple[f32, ...], u: f32, v: f32, d: f32) -> tuple[f32, f32, f32]:
    """The pixel in the other camera, and how many times nearer the point is to that one."""
    scale = f32(1) / max(m[8] * u + m[9] * v + m[10] + m[11] * d, _BEHIND / f32(2))
    x = (m[0] * u + m[1] * v + m[2] + m[3] * d) * scale
    return x, (m[4] * u + m[5] * v + m[6] + m[7] * d) * scale, scale


@fast_kernel
def _misses(
    m: tuple[f32, ...], span: Array, extent: Array, width: int, rows: tuple[int, int]
) -> bool:
    left, right, above, below = True, True, True, True
    for corner in range(8):
        u, v = f32(span[2] - 1 + (corner & 1) * (span[3] + 1)), f32(span[1] - 1 + (corner & 2))
        x, y, scale = _project(m, u, v, extent[corner >> 2])
        if scale * _BEHIND > 1:
            return False
        left, right = left & bool(x < -8), right & bool(x > width + 8)
        above, below = above & bool(y < rows[0] - 8), below & bool(y > rows[1] + 8)
    return left or right or above or below


@fast_kernel
def _cells(
    m: tuple[f32, ...], row: Array, below: Array, span: Array, focal: f32,
    width: int, rows: tuple[int, int], boxes: Array, keys: Array,
) -> None:  # fmt: skip
    """The pixels that each cell covers. It reaches to its neighbours unless an edge parts them."""
    start, v, zero, one = f32(span[2] - 0.5), f32(span[1] - 0.5), f32(0), f32(1)
    last, top, bottom, layer = f32(width), f32(rows[0]), f32(rows[1]), u32(span[0])
    first, wide, tall = boxes[0], boxes[1], boxes[2]
    right, diagonal = row[1:], below[1:]
    for i in range(len(right)):
        u, d = start + f32(i32(i)), row[i]
        limit = step(d, focal)
        x, y, scale = _project(m, u, v, d)
        ax, ay, _ = _project(m, u + one, v, right[i] if abs(right[i] - d) < limit else d)
        bx, by, _ = _project(m, u, v + one, below[i] if abs(below[i] - d) < limit else d)
        far = diagonal[i] if abs(diagonal[i] - d) < limit + limit else d
        cx, cy, _ = _project(m, u + one, v + one, far)
        x0 = max(np.ceil(min(min(x, ax), min(bx, cx)) - _OVERLAP), zero)
        x1 = min(np.ceil(max(max(x, ax), max(bx, cx))), last)
        y0 = max(np.ceil(min(min(y, ay), min(by, cy)) - _OVERLAP), top)
        y1 = min(np.ceil(max(max(y, ay), max(by, cy))), bottom)
        seen = (d > 0) & (scale * _BEHIND < one) & (x1 > x0) & (y1 > y0)
        key = u32(f32(d * scale).view(u32) & u32(-MAX_LAYERS)) | layer
        keys[i] = key if seen else u32(0)
        first[i] = i32(y0 - top) * width + i32(x0) if seen else 0
        wide[i], tall[i] = (
            i32(x1 - x0 - one if seen else zero),
            i32(y1 - y0 - one if seen else zero),
        )


@fast_kernel
def _splat(
    disparity: DisparityImage, spans: Array, ranges: Array, focal: f32, m: tuple[f32, ...],
    width: int, rows: tuple[int, int], buffer: Array,
) -> None:  # fmt: skip
    boxes, keys, stride = np.empty((3, SPAN), u32), np.empty(SPAN, u32), u32(width)
    first, wide, tall = boxes[0], boxes[1], boxes[2]
    for number in range(len(spans)):
        span = spans[number]
        if _misses(m, span, ranges[number], width, rows):
            continue
        layer, start, end = disparity[span[0]], span[2], span[2] + span[3]
        own, below = layer[span[1], start : end + 1], layer[span[1] + 1, start : end + 1]
        _cells(m, own, below, span, focal, width, rows, boxes, keys)
        for i in range(end - start):
            key, at, across, down = keys[i], first[i], wide[i], tall[i]
            buffer[at] = max(buffer[at], key)
            if (across | down) == 0:
                continue
            if (across | down) == 1:
                under = at + down * stride
                buffer[at + across] = max(buffer[at + across], key)
                buffer[under] = max(buffer[under], key)
                buffer[under + across] = max(buffer[under + across], key)
                continue
            for row in range(down + u32(1)):
                left = at + np.uint64(row) * stride
                for place in range(left, left + across + u32(1)):
                    buffer[place] = max(buffer[place], key)


@fast_kernel
def _lerp(a: u32, b: u32, share: u32) -> u32:
    """Two channels at once, with `share` in 256ths."""
    return (
        u32(u32(u32(a * u32(u32(256) - share)) + u32(b * share) + u32(0x800080)) >> u32(8)) & _LANES
    )


@fast_kernel
def _mix(a: u32, b: u32, share: u32) -> u32:
    odd = _lerp(u32(a >> u32(8)) & _LANES, u32(b >> u32(8)) & _LANES, share)
    return u32(_lerp(a & _LANES, b & _LANES, share) | u32(odd << u32(8)))


@fast_kernel
def _sample(
    texels: Texels, m: tuple[f32, ...], keys: Array, row: int, work: Array, out: Array
) -> None:
    """One row's colours, bilinearly from the layer and the place that each pixel came from."""
    _, height, width = texels.shape
    flat, stride, plane = texels.reshape(-1), u32(width), u32(width * height)
    at, across, down, a, b, c, d = work[0], work[1], work[2], work[3], work[4], work[5], work[6]
    last_u, last_v = f32(width - 1.01), f32(height - 1.01)
    for x in range(len(keys)):
        column, line, _ = _project(m, f32(i32(x)), f32(row), u32(keys[x]).view(f32))
        u = u32(i32(min(max(column, f32(0)), last_u) * f32(256) + f32(0.5)))
        v = u32(i32(min(max(line, f32(0)), last_v) * f32(256) + f32(0.5)))
        at[x] = (keys[x] & u32(MAX_LAYERS - 1)) * plane + (v >> u32(8)) * stride + (u >> u32(8))
        across[x], down[x] = u & u32(255), v & u32(255)
    for x in range(len(keys)):
        a[x], b[x] = flat[at[x]], flat[at[x] + u32(1)]
        c[x], d[x] = flat[at[x] + stride], flat[at[x] + stride + u32(1)]
    for x in range(len(keys)):
        out[x] = _mix(_mix(a[x], b[x], across[x]), _mix(c[x], d[x], across[x]), down[x])


@fast_kernel
def _close_gaps(keys: Array, texels: Texels) -> bool:
    """Give what no layer reaches the farther of its two ends. False if the row is empty."""
    least = u32(-1)
    for x in range(len(keys)):
        least = min(least, keys[x])
    x = len(keys) if least else 0
    while x < len(keys):
        start = x
        while x < len(keys) and keys[x] == 0:
            x += 1
        if x - start == len(keys):
            return False
        if x > start:
            end = start - 1 if x == len(keys) or (start and keys[start - 1] < keys[x]) else x
            clean = min(max(end + (1 if end == x else -1), 0), len(keys) - 1)  # off the outline
            clean = clean if keys[clean] else end
            keys[start:x], texels[start:x] = keys[end], texels[clean] | u32(0xFF000000)
        x += 1
    return True


@fast_kernel
def _smooth_outlines(
    levels: tuple[Array, Array, Array], texels: tuple[Array, Array, Array], focal: f32,
    column: Array, out: Array,
) -> None:  # fmt: skip
    """Antialias the middle one of three rows, along outlines and round what is invented.

    An outline falls between pixels, and would crawl from one to the next if it were sharp.
    """
    for x in range(len(out)):
        column[x] = _blurred(texels[0][x], texels[1][x], texels[2][x])
    left, middle, right = levels[1], levels[1][1:], levels[1][2:]
    above, below, over, under = levels[0][1:], levels[2][1:], texels[0][1:], texels[2][1:]
    before, own, after, inner = texels[1], texels[1][1:], texels[1][2:], out[1:]
    first, second, third = column, column[1:], column[2:]
    out[0], out[-1] = before[0], before[-1]
    for x in range(len(right)):
        twice = middle[x] + middle[x]
        bend = max(abs(left[x] + right[x] - twice), abs(above[x] + below[x] - twice))
        seam = u32((before[x] ^ after[x]) | (over[x] ^ under[x])) >= u32(1 << 31)
        soft = _blurred(first[x], second[x], third[x])
        soft = _blurred(own[x], soft, soft)  # a quarter of it stays sharp
        soft = u32(soft & u32(0xFFFFFF)) | u32(own[x] & u32(0xFF000000))
        inner[x] = soft if (bend > step(middle[x], focal)) | seam else own[x]


@fast_kernel
def _blurred(a: u32, b: u32, c: u32) -> u32:
    """(a + 2 b + c) / 4 in each byte. One mean is rounded down and the other up."""
    ends = u32(u32(a & c) + u32(u32(u32(a ^ c) & u32(0xFEFEFEFE)) >> u32(1)))
    return u32(u32(ends | b) - u32(u32(u32(ends ^ b) & u32(0xFEFEFEFE)) >> u32(1)))


@fast_kernel
def render_rows(
    disparity: DisparityImage, texels: Texels, spans: Array, ranges: Array, focal: f32,
    forward: tuple[f32, ...], backward: tuple[f32, ...], rows: tuple[int, int],
    color: ColorImage, depth: DepthImage, invented: Mask, reached: Mask,
) -> None:  # fmt: skip
    """Render a band of a view. `reached` says which of its rows the LDI has any part in."""
    height, width = depth.shape
    top, bottom = max(rows[0] - 1, 0), min(rows[1] + 1, height)  # smoothing needs a row more
    keys, filled = np.zeros((bottom - top, width), u32), np.empty(bottom - top, np.bool_)
    _splat(disparity, spans, ranges, focal, forward, width, (top, bottom), keys.reshape(-1))
    work, sharp, line = np.empty((7, width), u32), np.empty((3, width), u32), np.empty(width, u32)
    levels, sampled = keys.view(f32), 0
    for row in range(rows[0], rows[1]):
        i = row - top
        while sampled < min(i + 2, len(keys)):
            _sample(texels, backward, keys[sampled], top + sampled, work, sharp[sampled % 3])
            filled[sampled] = _close_gaps(keys[sampled], sharp[sampled % 3])
            sampled += 1
        up = i - 1 if i > 0 and filled[i - 1] else i
        down = i + 1 if i + 1 < len(keys) and filled[i + 1] else i
        three = sharp[up % 3], sharp[i % 3], sharp[down % 3]
        _smooth_outlines((levels[up], levels[i], levels[down]), three, focal, work[0], line)
        rgb, metres, guessed, level = color[row].reshape(-1), depth[row], invented[row], levels[i]
        reached[row] = filled[i]
        for x in range(width):
            rgb[3 * x], rgb[3 * x + 1], rgb[3 * x + 2] = (
                line[x],
                line[x] >> u32(8),
                line[x] >> u32(16),
            )
        for x in range(width):
            guessed[x] = line[x] >> u32(31)
        for x in range(width):
            metres[x] = f32(1) / max(level[x], f32(1e-3))
