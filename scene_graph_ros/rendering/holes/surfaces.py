"""Which surface goes on at each pixel of a hole, with its depth and its smooth colour.

From a grid of points in the hole, rays find the surfaces round it. Each surface is continued along
its plane, and the rays then vote.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32 as f32

from scene_graph_ros.geometry.arrays import (
    Array,
    DisparityImage,
    FeatureRows,
    Ids,
    Indices,
    Mask,
    Pixels,
    PlaneRows,
    Raster,
    Weights,
    fast_kernel,
)
from scene_graph_ros.rendering.arrays import LookImage
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.holes.surroundings import Surroundings

# The logarithm of a ray's weight is a sum of these cues, each with a factor for depth and one for
# colour. The factors were fitted to holes cut from real frames, and then rounded.
LENGTH, BRIDGED, UNLIKE, ENDED, NEAR, NO_DEPTH, ON_LINE, CHANGE, IN_FRONT, STEEP, STEP = range(11)
CUES = {
    LENGTH: (-1.7, -1.0),  # its log
    BRIDGED: (0.5, 0.5),  # the opposite ray finds the same surface
    UNLIKE: (-0.1, -0.8),  # the log of its difference in colour from the opposite ray
    ENDED: (-2.5, -2.5),  # its plane has ended at a crease
    NEAR: (0.5, -0.7),  # how much nearer it is than the farthest surface
    NO_DEPTH: (-1.3, -1.0),  # it stops at a pixel without depth
    ON_LINE: (-3.5, -2.0),  # it stops at a continued edge
    CHANGE: (-2.0, -2.0),  # how much its plane's disparity changes on the way
    IN_FRONT: (-9.0, -9.0),  # it is not behind what covered the hole
    STEEP: (-0.3, -1.0),  # how far it is from horizontal in the image
    STEP: (-0.3, -0.1),  # the log of its difference in disparity from the opposite ray
}
_FACTORS = np.array([CUES[cue] for cue in sorted(CUES)], f32)
DOUBT = f32(0.15)  # the weight of the colour of a surface that lost the vote
DEEPEST = 1.3  # what is hidden is at most this many times as far as anything seen


class Rays(NamedTuple):
    """For each point and ray, what it found. The disparity is 0 if it found nothing."""

    disparity: DisparityImage
    label: Ids
    look: LookImage
    cues: FeatureRows


def continue_surfaces(scene: Surroundings, points: int, rays: int) -> tuple[DisparityImage, Ids]:
    """Fill the rest of the hole's `look`. Returns the window's disparity and plane labels."""
    step = max(int(np.ceil((scene.hole.sum() / points) ** 0.5)), 1)
    wide = cv2.dilate(scene.hole.view(np.uint8), np.ones((2 * step - 1,) * 2, np.uint8))
    near = cv2.copyMakeBorder(wide, 0, step, 0, step, cv2.BORDER_REPLICATE)[::step, ::step] > 0
    index = np.cumsum(near).reshape(near.shape) - 1
    places = np.minimum(step * np.argwhere(near)[:, ::-1], np.array(scene.hole.shape[::-1]) - 1)
    found = _cast(scene, places, rays)
    scores = found.cues.reshape(-1, len(CUES)) @ _FACTORS
    weights = np.exp(scores).reshape(len(places), rays, 2)
    votes = _vote(found.disparity, found.label, found.look, weights)
    disparity, labels = scene.nearest.copy(), scene.planes.labels.copy()
    _spread(
        *votes, index, step, scene.planes.equations, scene.hole, scene.known,
        disparity, labels, scene.look,
    )  # fmt: skip
    for _ in range(2):  # the rays are few, so the outline between two surfaces is ragged
        cv2.copyTo(cv2.medianBlur(disparity, 5), scene.hole.view(np.uint8), disparity)
    return disparity, labels


def _cast(scene: Surroundings, places: Pixels, count: int) -> Rays:
    """`count` rays from each (u, v)."""
    clearance = cv2.distanceTransform((~scene.known).view(np.uint8), cv2.DIST_L2, 3)
    hits = _trace(clearance, places, count)
    bounds = f32(scene.nearest.min() / DEEPEST), f32(scene.nearest.max() * DEEPEST)
    labels, equations, creases, _ = scene.planes
    return Rays(
        *_read(
            hits, places, scene.look, scene.origin, scene.source, scene.disparity, scene.hole,
            labels, equations, creases, bounds,
        )
    )  # fmt: skip


@fast_kernel
def _agree(a: f32, b: f32) -> bool:
    return bool(abs(a - b) < NOISE + f32(0.03) * min(a, b))


@fast_kernel
def _trace(clearance: Raster, places: Pixels, count: int) -> Pixels:
    """The first known (u, v) along each ray; -1 for a ray that leaves the window."""
    height, width = clearance.shape
    hits = np.full((len(places), count, 2), -1, np.int32)
    for ray in range(count):
        du, dv = f32(np.cos(2 * np.pi * ray / count)), f32(np.sin(2 * np.pi * ray / count))
        for i in range(len(places)):
            u, v = f32(places[i, 0] + 0.5), f32(places[i, 1] + 0.5)
            while 0 <= u < width and 0 <= v < height:
                free = clearance[np.uint32(v), np.uint32(u)]
                if free == 0:
                    hits[i, ray, 0], hits[i, ray, 1] = int(u), int(v)
                    break
                u, v = u + du * (free + f32(0.5)), v + dv * (free + f32(0.5))
    return hits


@fast_kernel
def _read(
    hits: Pixels, places: Pixels, look: LookImage, origin: Pixels, source: Mask,
    disparity: DisparityImage, hole: Mask, labels: Ids, equations: PlaneRows, creases: Array,
    bounds: tuple[f32, f32],
) -> tuple[DisparityImage, Ids, LookImage, FeatureRows]:  # fmt: skip
    points, count, _ = hits.shape
    levels, planes = np.zeros((points, count), f32), np.zeros((points, count), np.uint8)
    looks, cues = np.zeros((points, count, 4), f32), np.zeros((points, count, len(_FACTORS)), f32)
    here = np.empty(len(equations), f32)
    for i in range(points):
        u, v, farthest, present = places[i, 0], places[i, 1], bounds[1], 0
        for ray in range(count):
            x, y = hits[i, ray, 0], hits[i, ray, 1]
            if x < 0:
                if ray < count - 1 or present:
                    continue
                x, y = origin[v, u, 0], origin[v, u, 1]  # no ray found anything
            ox, oy = origin[y, x, 0], origin[y, x, 1]
            plane, start = labels[oy, ox], disparity[oy, ox]
            level = start + equations[plane, 0] * f32(u - ox) + equations[plane, 1] * f32(v - oy)
            level = min(max(level, bounds[0]), bounds[1])
            levels[i, ray], planes[i, ray], present = level, plane, present | 1 << plane
            farthest = min(farthest, level)
            for k in range(4):
                looks[i, ray, k] = look[y, x, k]
            cues[i, ray, LENGTH] = np.log(f32((x - u) ** 2 + (y - v) ** 2 + 1)) / f32(2)
            cues[i, ray, NO_DEPTH] = disparity[y, x] == 0 and source[y, x]
            cues[i, ray, ON_LINE] = not source[y, x]
            cues[i, ray, STEEP] = abs(y - v) / f32(abs(x - u) + abs(y - v) + 1)
            cues[i, ray, CHANGE] = abs(level - start) / max(level, start)
        ended = _ended(equations, creases, present, u, v, here)
        cover = disparity[v, u] if hole[v, u] else f32(0)
        for ray in range(count):
            level, opposite, unlike = levels[i, ray], (ray + count // 2) % count, f32(0)
            if level == 0:
                continue
            for k in range(3):
                unlike += abs(looks[i, ray, k] - looks[i, opposite, k])
            bridged = _agree(level, levels[i, opposite])
            cues[i, ray, BRIDGED], cues[i, ray, ENDED] = bridged, ended >> planes[i, ray] & 1
            cues[i, ray, UNLIKE] = np.log(f32(1) + unlike / f32(16)) if levels[i, opposite] else 1
            cues[i, ray, STEP] = np.log(min(abs(level - levels[i, opposite]) / level, 0.3) + 0.01)
            cues[i, ray, NEAR] = min(f32(1) - farthest / level, f32(0.3))
            # A surface that is flush with the cover on one side only is the rest of that cover.
            nearest = cover + (NOISE if bridged else -NOISE) / 2
            cues[i, ray, IN_FRONT] = cover > 0 and level > nearest
    return levels, planes, looks, cues


@fast_kernel
def _ended(equations: PlaneRows, creases: Array, present: int, u: int, v: int, here: Array) -> int:
    """A bit for each plane that has passed its crease with another one, of those `present`."""
    for plane in range(len(here)):
        here[plane] = equations[plane, 0] * u + equations[plane, 1] * v + equations[plane, 2]
    ended = 0
    for plane in range(len(here)):
        for other in range(len(here) if present >> plane & 1 else 0):
            if present >> other & 1 and creases[plane, other] * (here[plane] - here[other]) < 0:
                ended |= 1 << plane
    return ended


@fast_kernel
def _vote(
    levels: DisparityImage, planes: Ids, looks: LookImage, weights: Weights
) -> tuple[DisparityImage, Ids, LookImage]:
    """The weighted median of each point's disparities wins. Returns it, its plane and its look."""
    points, count = levels.shape
    disparity, label = np.zeros(points, f32), np.zeros(points, np.uint8)
    look, weight = np.zeros((points, 4), f32), np.empty(count, f32)
    for i in range(points):
        level, best, least = levels[i], 0, f32(1e30)
        for ray in range(count):
            weight[ray] = weights[i, ray, 0] * level[ray]  # so that the relative error is least
        for ray in range(count):
            spread = f32(0)
            for other in range(count):
                spread += weight[other] * abs(level[ray] - level[other])
            if level[ray] > 0 and spread < least:
                best, least = ray, spread
        total = paint = f32(0)
        for ray in range(count):
            if level[ray] > 0:
                won = _agree(level[ray], level[best])
                share, tint = weight[ray] * won, weights[i, ray, 1] * (f32(1) if won else DOUBT)
                total, paint = total + share, paint + tint
                disparity[i] += share * level[ray]
                for k in range(4):
                    look[i, k] += tint * looks[i, ray, k]
        disparity[i], label[i] = disparity[i] / total, planes[i, best]
        for k in range(4):
            look[i, k] /= paint
    return disparity, label, look


@fast_kernel
def _spread(
    levels: DisparityImage, planes: Ids, looks: LookImage, index: Indices, step: int,
    equations: PlaneRows, hole: Mask, known: Mask, disparity: DisparityImage, labels: Ids,
    look: LookImage,
) -> None:  # fmt: skip
    """From the grid to every pixel. Depth is interpolated within a surface, never between two."""
    points, shares, reached = np.empty(4, np.int64), np.empty(4, f32), np.empty(4, f32)
    for v in range(hole.shape[0]):
        for u in range(hole.shape[1]):
            if not hole[v, u]:
                continue
            for corner in range(4):
                row, column = v // step + corner // 2, u // step + corner % 2
                du, dv, i = u - column * step, v - row * step, index[row, column]
                points[corner], shares[corner] = i, (step - abs(du)) * (step - abs(dv)) / step**2
                reached[corner] = (
                    levels[i] + equations[planes[i], 0] * du + equations[planes[i], 1] * dv
                )
            most = f32(0)
            for corner in range(4):
                total = mean = f32(0)
                for other in range(4):
                    share = shares[other] * _agree(reached[corner], reached[other])
                    total, mean = total + share, mean + share * levels[points[other]]
                if shares[corner] > 0 and total > most:
                    most, disparity[v, u] = total, mean / total
                    labels[v, u] = planes[points[corner]]
            for k in range(0 if known[v, u] else 4):
                value = f32(0)
                for corner in range(4):
                    value += shares[corner] * looks[points[corner], k]
                look[v, u, k] = value
