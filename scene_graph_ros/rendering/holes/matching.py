"""The search for each patch's source, by PatchMatch (Barnes et al. 2009).

A patch slides along its plane, as in Huang et al. 2014, so it is scaled and sheared as perspective
demands.
"""

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from scene_graph_ros.geometry.arrays import (
    Array,
    Colors,
    DisparityImage,
    FeatureRows,
    Mask,
    Pixels,
    Weights,
    fast_kernel,
)
from scene_graph_ros.rendering.arrays import LookImage

SAMPLES = 8  # along each side of a patch, at which two patches are compared
LIGHT = f32(0.7)  # the share of a difference in mean colour that is put down to the light
OTHER_SURFACE, UNUSABLE = f32(200), f32(1500)  # the cost of such a sample, as a squared difference
ROUGHER = f32(1.5)  # a source that is too rough stands out more than one that is too smooth
COHERENT = f32(0.8)  # the discount for going on with a neighbour's source, which leaves no seam
MOST_ZOOM = f32(1.6)


@fast_kernel
def jacobian(slope_u: f32, slope_v: f32, du: f32, dv: f32) -> tuple[f32, f32, f32, f32, f32]:
    """How a patch's axes change when it slides by (du, dv) pixels along a plane, and its zoom.

    The slopes are the plane's change in disparity for each pixel, over its disparity at the patch.
    """
    one = f32(1)
    zoom = one + slope_u * du + slope_v * dv
    return (
        zoom * (one + du * slope_u), zoom * du * slope_v,
        zoom * dv * slope_u, zoom * (one + dv * slope_v), zoom,
    )  # fmt: skip


@fast_kernel
def search(
    look: LookImage, weights: Weights, disparity: DisparityImage, offered: DisparityImage,
    centres: Pixels, active: Mask, slopes: Array, shifts: Pixels, side: int, jumps: Array,
    tries: int,
) -> Colors:  # fmt: skip
    """Improve each patch's shift to its source, in place. Returns the RGB that it must gain."""
    (height, width), (rows, columns) = weights.shape, active.shape
    lights, drawn = np.zeros((rows, columns, 3), f32), 0
    wanted = np.empty(
        (SAMPLES * SAMPLES, 8), f32
    )  # look, weight, disparity, and offset from the centre
    for turn in range(2 * rows * columns):  # forwards, then backwards
        at = min(turn, 2 * rows * columns - 1 - turn)
        row, column = at // columns, at % columns
        if not active[row, column]:
            continue
        u, v = centres[row, column, 0], centres[row, column, 1]
        count = _sample(look, weights, disparity, u, v, side, wanted)
        slope_u, slope_v, least = slopes[row, column, 0], slopes[row, column, 1], f32(1e30)
        for attempt in range(5 + tries):
            du, dv, discount = shifts[row, column, 0], shifts[row, column, 1], f32(1)
            if 0 < attempt < 5:  # a neighbour's source, continued
                y, x = row + (0, 0, 1, -1)[attempt % 4], column + (1, -1, 0, 0)[attempt % 4]
                if not (0 <= y < rows and 0 <= x < columns and active[y, x]):
                    continue
                du, dv = shifts[y, x, 0], shifts[y, x, 1]
                gap_u, gap_v = f32(u - centres[y, x, 0]), f32(v - centres[y, x, 1])
                a, b, c, d, _ = jacobian(slopes[y, x, 0], slopes[y, x, 1], du, dv)
                du, dv = (
                    du + (a - f32(1)) * gap_u + b * gap_v,
                    dv + c * gap_u + (d - f32(1)) * gap_v,
                )
                discount = COHERENT
            elif attempt:  # anywhere at first, then ever nearer to the best so far
                drawn, late = (drawn + 1) % len(jumps), f32(2 * (attempt - 5) / tries - 1)
                if late < 0:
                    du = f32((jumps[drawn, 0] + 1) * width / 2 - u)
                    dv = f32((jumps[drawn, 1] + 1) * height / 2 - v)
                else:
                    radius = f32(1 + 2 * side * (1 - late) ** 3)
                    du, dv = du + radius * jumps[drawn, 0], dv + radius * jumps[drawn, 1]
            a, b, c, d, zoom = jacobian(slope_u, slope_v, du, dv)
            if not 1 / MOST_ZOOM < zoom < MOST_ZOOM:
                continue
            discount *= f32(1) + (abs(du) + abs(dv)) / f32(width + height)  # near is likelier
            warp = a, b, f32(u + du + 0.5), c, d, f32(v + dv + 0.5)
            cost, red, green, blue = _cost(
                look, offered, wanted, count, warp, zoom, least / discount
            )
            if cost * discount < least:
                least, shifts[row, column, 0], shifts[row, column, 1] = cost * discount, du, dv
                lights[row, column, 0], lights[row, column, 1] = red, green
                lights[row, column, 2] = blue
    return lights


@fast_kernel
def _sample(
    look: LookImage,
    weights: Weights,
    disparity: DisparityImage,
    u: int,
    v: int,
    side: int,
    wanted: FeatureRows,
) -> int:
    """Put the samples of the patch at (u, v) in `wanted`. Returns their count."""
    count = 0
    for i in range(SAMPLES * SAMPLES):
        spot = i * 27 % (SAMPLES * SAMPLES)  # scattered, so that a poor source fails early
        x = u + (2 * (spot % SAMPLES) + 1 - SAMPLES) * side // (2 * SAMPLES)
        y = v + (2 * (spot // SAMPLES) + 1 - SAMPLES) * side // (2 * SAMPLES)
        if 0 <= y < weights.shape[0] and 0 <= x < weights.shape[1] and weights[y, x] > 0:
            for k in range(4):
                wanted[count, k] = look[y, x, k]
            wanted[count, 4], wanted[count, 5] = weights[y, x], disparity[y, x]
            wanted[count, 6], wanted[count, 7] = x - u, y - v
            count += 1
    return count


@fast_kernel
def _cost(
    look: LookImage, offered: DisparityImage, wanted: FeatureRows, count: int,
    warp: tuple[f32, ...], zoom: f32, limit: f32,
) -> tuple[f32, f32, f32, f32]:  # fmt: skip
    """How unlike the wanted samples a source is, and the mean difference in RGB."""
    height, width = offered.shape
    squares = red = green = blue = cost = f32(0)
    weight = f32(1e-6)
    for i in range(count):
        u = warp[0] * wanted[i, 6] + warp[1] * wanted[i, 7] + warp[2]
        v = warp[3] * wanted[i, 6] + warp[4] * wanted[i, 7] + warp[5]
        x, y, share = u32(max(u, 0)), u32(max(v, 0)), wanted[i, 4]
        if not (0 <= u < width and 0 <= v < height) or offered[y, x] == 0:
            squares += UNUSABLE
        else:
            r, g = wanted[i, 0] - look[y, x, 0], wanted[i, 1] - look[y, x, 1]
            b, rough = wanted[i, 2] - look[y, x, 2], wanted[i, 3] - look[y, x, 3]
            level = zoom * wanted[i, 5]
            other = OTHER_SURFACE * min(abs(offered[y, x] - level) / (f32(0.1) * level), f32(1))
            rough *= ROUGHER if rough < 0 else f32(1)
            squares += share * (r * r + g * g + b * b + rough * rough + other)
            red, green, blue = red + share * r, green + share * g, blue + share * b
            weight += share
        if i & 3 == 3 or i == count - 1:
            cost = squares - LIGHT * (red * red + green * green + blue * blue) / weight
            if cost > limit:
                break
    return cost, red / weight, green / weight, blue / weight
