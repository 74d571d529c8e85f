"""Real texture for a smoothly filled hole, copied in overlapping patches from its surroundings."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from scene_graph_ros.geometry.arrays import (
    Array,
    Colors,
    DisparityImage,
    Ids,
    Mask,
    Pixels,
    Points,
    Raster,
    fast_kernel,
)
from scene_graph_ros.rendering.arrays import LookImage
from scene_graph_ros.rendering.holes.matching import SAMPLES, jacobian, search
from scene_graph_ros.rendering.holes.surroundings import ROUGHNESS, Surroundings

GUESSED = f32(0.3)  # the weight of a filled pixel in a comparison, beside a real one
MOST_LIGHT = 20  # a larger correction would give a patch a colour that nothing here has
USUAL_AREA = 16_000  # pixels
GRAIN = 6.0  # the largest contrast of a surface's texture, over the mean of its finest
SHADING = 9  # pixels; what is coarser than this blends gently from patch to patch
SEAM = 7  # pixels over which a step in colour at the hole's outline is spread


def add_texture(
    scene: Surroundings,
    disparity: DisparityImage,
    labels: Ids,
    sides: Sequence[int],
    tries: int,
    grain_only: bool,
) -> None:
    """Repaint the hole's `look`. `sides` are those of the patches in each pass.

    With `grain_only`, the patches add no more contrast than the surface has, and so no stray edges.
    """
    hole, look = scene.hole, scene.look
    source, guess = scene.source & scene.known, look.copy()
    # Larger patches carry larger patterns across a large hole, and bound the time that it takes.
    enlarged = max(np.sqrt(np.count_nonzero(hole) / USUAL_AREA), 1)
    weights = np.where(source, f32(1), GUESSED * hole)
    offered = disparity * source
    # Taking the nearest pixel of a doubled image keeps the grain that interpolation would blur.
    fine = cv2.resize(cv2.cvtColor(look, cv2.COLOR_RGBA2RGB), None, None, 2, 2, cv2.INTER_CUBIC)
    shading = cv2.blur(look, (SHADING, SHADING))
    usable = cv2.erode(scene.source.view(np.uint8), np.ones((3, 3), np.uint8))
    painted = cv2.dilate(hole.view(np.uint8), np.ones((5, 5), np.uint8))
    shifts: Pixels = np.zeros((1, 1, 2), f32)  # from each patch to its source
    random = np.random.default_rng(0)
    for side in (2 * round(enlarged * side / 2) for side in sides):
        centres, active = _grid(hole, side // 2)
        u, v = centres[..., 0], centres[..., 1]
        slopes = scene.planes.equations[labels[v, u], :2] / disparity[v, u, None].clip(1e-3)
        shifts = cv2.resize(shifts, active.shape[::-1], interpolation=cv2.INTER_NEAREST)
        soft = cv2.blur(look, (side // SAMPLES | 1,) * 2)
        jumps = random.uniform(-1, 1, (4096, 2)).astype(f32)
        grid = centres, active, slopes, shifts
        lights = search(soft, weights, disparity, offered, *grid, side, jumps, tries)
        lights = lights.clip(-MOST_LIGHT, MOST_LIGHT)
        sums = _paste(fine, shading, usable, painted, *grid, lights, side)
        wrong = _mixed(sums, source, hole, look)
    _correct(look, hole, cv2.blur(cv2.blur(wrong, (SEAM, SEAM)), (SEAM, SEAM)))
    if grain_only:
        _keep_structure(look, guess)


def _keep_structure(look: LookImage, guess: LookImage) -> None:
    """Limit the texture to the surface's usual contrast, and drop it where it is far above that."""
    change, limit = look - guess, GRAIN * np.exp(guess[..., 3:] / ROUGHNESS)
    excess = cv2.blur(abs(change[..., 1:2]) / limit, (5, 5))[..., None]
    look[:] = guess + change.clip(-limit, limit) / (1 + excess**2)


def _grid(hole: Mask, stride: int) -> tuple[Pixels, Mask]:
    """The (u, v) of each patch's centre, and which patches touch the hole."""
    x, y, width, height = cv2.boundingRect(hole.view(np.uint8))
    u = np.arange(x, x + width + stride - 1, stride).clip(max=hole.shape[1] - 1)
    v = np.arange(y, y + height + stride - 1, stride).clip(max=hole.shape[0] - 1)
    near = cv2.dilate(hole.view(np.uint8), np.ones((stride + 3,) * 2, np.uint8))
    return np.dstack(np.meshgrid(u, v)), near[np.ix_(v, u)] > 0


@fast_kernel
def _paste(
    fine: Raster, shading: Raster, usable: Mask, painted: Mask, centres: Points, active: Mask,
    slopes: Array, shifts: Pixels, lights: Colors, side: int,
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
            a, b, c, d, _ = jacobian(slopes[row, column, 0], slopes[row, column, 1], du, dv)
            for y in range(max(v - half + 1, 0), min(v + half, height)):
                for x in range(max(u - half + 1, 0), min(u + half, width)):
                    share = fade[x - u + half] * fade[y - v + half]
                    if share < f32(0.02) or not painted[y, x]:
                        continue
                    su = a * f32(x - u) + b * f32(y - v) + f32(u) + du + f32(0.5)
                    sv = c * f32(x - u) + d * f32(y - v) + f32(v) + dv + f32(0.5)
                    if 0 <= su < width and 0 <= sv < height and usable[u32(sv), u32(su)]:
                        steep = share * share * share  # a mean of patches has less grain than each
                        fv, fu, to_v, to_u = u32(sv + sv), u32(su + su), u32(y), u32(x)
                        for k in range(3):
                            shade = shading[u32(sv), u32(su), k]
                            sums[to_v, to_u, k] += share * (shade + lights[row, column, k])
                            sums[to_v, to_u, 4 + k] += steep * (fine[fv, fu, k] - shade)
                        sums[to_v, to_u, 3] += share
                        sums[to_v, to_u, 7] += steep
    return sums


@fast_kernel
def _mixed(sums: Array, source: Mask, hole: Mask, look: LookImage) -> LookImage:
    """Write the patches to the hole. Returns their RGB error where they overlap its rim, and 1."""
    wrong = np.zeros(look.shape, f32)
    for v in range(hole.shape[0]):
        for u in range(hole.shape[1]):
            for k in range(3 if sums[v, u, 3] > 0 else 0):
                value = sums[v, u, k] / sums[v, u, 3] + sums[v, u, 4 + k] / sums[v, u, 7]
                if hole[v, u]:
                    look[v, u, k] = value
                elif source[v, u]:
                    wrong[v, u, k], wrong[v, u, 3] = look[v, u, k] - value, 1
    return wrong


@fast_kernel
def _correct(look: LookImage, hole: Mask, wrong: Raster) -> None:
    """Add the rim's blurred error to the hole, so that no seam shows."""
    for v in range(hole.shape[0]):
        for u in range(hole.shape[1]):
            for k in range(3 if hole[v, u] else 0):
                look[v, u, k] += wrong[v, u, k] / (wrong[v, u, 3] + f32(0.05))
