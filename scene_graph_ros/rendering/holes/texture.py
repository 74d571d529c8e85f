"""Real texture for a smoothly filled hole, copied in overlapping patches from its surroundings.

The search is PatchMatch (Barnes et al. 2009), from large patches to small ones. A patch slides
along its plane, as in Huang et al. 2014, so it is scaled and sheared as perspective demands.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy import float32 as f32

from scene_graph_ros.geometry.arrays import Array, fast_kernel
from scene_graph_ros.rendering.holes.surroundings import Surroundings

SAMPLES = 8  # along each side of a patch, at which two patches are compared
GUESSED = f32(0.3)  # the weight of a filled pixel in a comparison, beside a real one
LIGHT = f32(0.7)  # the share of a difference in mean colour that is put down to the light
MOST_LIGHT = 20  # a larger correction would give a patch a colour that nothing here has
OTHER_SURFACE, UNUSABLE = f32(200), f32(1500)  # the cost of such a sample, as a squared difference
ROUGHER = f32(1.5)  # a source that is too rough stands out more than one that is too smooth
COHERENT = f32(0.8)  # the discount for going on with a neighbour's source, which leaves no seam
MOST_ZOOM = f32(1.6)
SHADING = 9  # pixels; what is coarser than this blends gently from patch to patch
SEAM = 7  # pixels over which a step in colour at the hole's outline is spread


def add_texture(
    scene: Surroundings, disparity: Array, labels: Array, sides: Sequence[int], tries: int
) -> Array:
    """(N, 3) RGB for the hole's pixels. `sides` are those of the patches in each pass."""
    hole, look = scene.hole, scene.look.copy()
    weights = np.where(scene.source, f32(1), GUESSED * hole)
    offered = disparity * scene.source
    # Taking the nearest pixel of a doubled image keeps the grain that interpolation would blur.
    fine = cv2.resize(cv2.cvtColor(look, cv2.COLOR_RGBA2RGB), None, None, 2, 2, cv2.INTER_CUBIC)
    shading = cv2.blur(look, (SHADING, SHADING))
    usable = cv2.erode(scene.source.view(np.uint8), np.ones((3, 3), np.uint8))
    painted = cv2.dilate(hole.view(np.uint8), np.ones((5, 5), np.uint8))
    shifts, random = np.zeros((1, 1, 2), f32), np.random.default_rng(0)
    for side in sides:
        centres, active = _grid(hole, side // 2)
        u, v = centres[..., 0], centres[..., 1]
        slopes = scene.planes.equations[labels[v, u], :2] / disparity[v, u, None].clip(1e-3)
        shifts = cv2.resize(shifts, active.shape[::-1], interpolation=cv2.INTER_NEAREST)
        soft = cv2.blur(look, (side // SAMPLES | 1,) * 2)
        jumps = random.uniform(-1, 1, (4096, 2)).astype(f32)
        grid = centres, active, slopes, shifts
        lights = _search(soft, weights, disparity, offered, *grid, side, jumps, tries)
        lights = lights.clip(-MOST_LIGHT, MOST_LIGHT)
        pasted = _mixed(_paste(fine, shading, usable, painted, *grid, lights, side), hole, look)
    return _seamless(look, pasted, scene)


def _grid(hole: Array, stride: int) -> tuple[Array, Array]:
    """The (u, v) of each patch's centre, and which patches touch the hole."""
    x, y, width, height = cv2.boundingRect(hole.view(np.uint8))
    u = np.arange(x, x + width + stride - 1, stride).clip(max=hole.shape[1] - 1)
    v = np.arange(y, y + height + stride - 1, stride).clip(max=hole.shape[0] - 1)
    near = cv2.dilate(hole.view(np.uint8), np.ones((stride + 3,) * 2, np.uint8))
    return np.dstack(np.meshgrid(u, v)), near[np.ix_(v, u)] > 0


def _seamless(look: Array, pasted: Array, scene: Surroundings) -> Array:
    """The patches overlap the hole's outline. What they get wrong there is corrected inside."""
    rim = pasted[..., 3] * scene.source
    wrong = (look - pasted) * rim[..., None]
    wrong[..., 3] = rim
    spread = cv2.blur(cv2.blur(wrong, (SEAM, SEAM)), (SEAM, SEAM))[scene.hole]
    return np.asarray(look[scene.hole][:, :3] + spread[:, :3] / (spread[:, 3:] + 0.05))


@fast_kernel
def _jacobian(slope_u: f32, slope_v: f32, du: f32, dv: f32) -> tuple[f32, f32, f32, f32, f32]:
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
def _search(
    look: Array, weights: Array, disparity: Array, offered: Array, centres: Array, active: Array,
    slopes: Array, shifts: Array, side: int, jumps: Array, tries: int,
) -> Array:  # fmt: skip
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
                a, b, c, d, _ = _jacobian(slopes[y, x, 0], slopes[y, x, 1], du, dv)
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
            a, b, c, d, zoom = _jacobian(slope_u, slope_v, du, dv)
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
    look: Array, weights: Array, disparity: Array, u: int, v: int, side: int, wanted: Array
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
    look: Array, offered: Array, wanted: Array, count: int, warp: tuple[f32, ...], zoom: f32,
    limit: f32,
) -> tuple[f32, f32, f32, f32]:  # fmt: skip
    """How unlike the wanted samples a source is, and the mean difference in RGB."""
    height, width = offered.shape
    squares = red = green = blue = cost = f32(0)
    weight = f32(1e-6)
    for i in range(count):
        u = warp[0] * wanted[i, 6] + warp[1] * wanted[i, 7] + warp[2]
        v = warp[3] * wanted[i, 6] + warp[4] * wanted[i, 7] + warp[5]
        x, y, share = np.uint32(max(u, 0)), np.uint32(max(v, 0)), wanted[i, 4]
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


@fast_kernel
def _paste(
    fine: Array, shading: Array, usable: Array, painted: Array, centres: Array, active: Array,
    slopes: Array, shifts: Array, lights: Array, side: int,
) -> Array:  # fmt: skip
    """Weighted sums of the patches: of their shading and its weight, and the same for the rest."""
    (height, width), half = usable.shape, side // 2
    sums, fade = np.zeros((height, width, 8), f32), np.empty(side + 1, f32)
    for i in range(side + 1):
        fade[i] = np.sin(np.pi * i / side) ** 2
    for row in range(active.shape[0]):
        for column in range(active.shape[1]):
            if not active[row, column]:
                continue
            u, v = centres[row, column, 0], centres[row, column, 1]
            du, dv = shifts[row, column, 0], shifts[row, column, 1]
            a, b, c, d, _ = _jacobian(slopes[row, column, 0], slopes[row, column, 1], du, dv)
            for y in range(max(v - half + 1, 0), min(v + half, height)):
                for x in range(max(u - half + 1, 0), min(u + half, width)):
                    su = a * f32(x - u) + b * f32(y - v) + f32(u) + du + f32(0.5)
                    sv = c * f32(x - u) + d * f32(y - v) + f32(v) + dv + f32(0.5)
                    inside = painted[y, x] and 0 <= su < width and 0 <= sv < height
                    if inside and usable[int(sv), int(su)]:
                        share = fade[x - u + half] * fade[y - v + half]
                        steep = share * share * share
                        for k in range(3):
                            shade = shading[int(sv), int(su), k]
                            sums[y, x, k] += share * (shade + lights[row, column, k])
                            sums[y, x, 4 + k] += steep * (fine[int(2 * sv), int(2 * su), k] - shade)
                        sums[y, x, 3] += share
                        sums[y, x, 7] += steep
    return sums


@fast_kernel
def _mixed(sums: Array, hole: Array, look: Array) -> Array:
    """The pasted RGB, and 1 where there is any. It is also written to the hole's `look`."""
    pasted = np.zeros(look.shape, f32)
    for v in range(hole.shape[0]):
        for u in range(hole.shape[1]):
            if sums[v, u, 3] > 0.01:
                pasted[v, u, 3] = 1
                for k in range(3):
                    value = sums[v, u, k] / sums[v, u, 3] + sums[v, u, 4 + k] / sums[v, u, 7]
                    pasted[v, u, k] = value
                    look[v, u, k] = value if hole[v, u] else look[v, u, k]
    return pasted
