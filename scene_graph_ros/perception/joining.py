"""Putting convex parts back together: a bowl's inside and outside, or halves of a hidden box."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    Areas,
    ColorImage,
    Colors,
    DepthImage,
    Directions,
    Ids,
    Keys,
    Points,
    Raster,
    find_root,
    kernel,
    unite,
)
from scene_graph_ros.geometry.surface import Surface, noise

# Calibrated on real table-top frames (mOSD).
SAME_PAINT = 6.0  # distance in Lab, with lightness at a quarter of its weight because of shading
SIMILAR_PAINT = 32.0
HAND_SIZE = 0.035  # square metres in view; only smaller parts are joined by colour
SCRAP = 0.15  # a part this small beside a neighbour is a handle or a rim of it
MIN_CONTACT = 6  # pixels
MIN_BRIDGES = 5
WIDEST_OCCLUDER = 0.3
INSET = 3  # pixels; normals at the very edge of a part are unreliable


def join_parts(ids: Ids, surface: Surface, color: ColorImage | None) -> Ids:
    """The part ids, with those of one object made equal."""
    count = int(ids.max()) + 1
    lab = (
        np.zeros((*ids.shape, 3), 'u1') if color is None else cv2.cvtColor(color, cv2.COLOR_RGB2Lab)
    )
    area, paint = _describe(ids, count, surface.depth, lab, surface.camera.fx)
    parents = np.arange(count)

    def difference(a: int, b: int) -> float:
        return float(np.linalg.norm(paint[a] - paint[b]))

    contacts, bridges = _encounters(ids, count, surface.points, surface.normals)
    for a, b in _frequent(bridges, count, MIN_BRIDGES):
        if difference(a, b) < SIMILAR_PAINT:
            unite(parents, a, b)
    for a, b in _frequent(contacts, count, MIN_CONTACT):
        small, large = sorted((area[a], area[b]))
        tolerance = SIMILAR_PAINT if small < SCRAP * large else SAME_PAINT
        if color is not None and large < HAND_SIZE and difference(a, b) < tolerance:
            unite(parents, a, b)
    return np.array([find_root(parents, part) for part in range(count)], np.int32)[ids]


def _frequent(pairs: Keys, count: int, least: int) -> list[tuple[int, int]]:
    codes, times = np.unique(pairs, return_counts=True)
    return [divmod(code, count) for code in codes[times >= least].tolist()]


@kernel
def _describe(
    ids: Ids, count: int, depth: DepthImage, lab: Raster, focal: float
) -> tuple[Areas, Colors]:
    area, paint = np.zeros(count), np.zeros((count, 3))
    for v in range(ids.shape[0]):
        for u in range(ids.shape[1]):
            patch = (depth[v, u] / focal) ** 2
            area[ids[v, u]] += patch
            for k in range(3):
                paint[ids[v, u], k] += patch * lab[v, u, k] * (1.0 if k else 0.25)
    return area, paint / np.maximum(area, 1e-12).reshape(-1, 1)


@kernel
def _encounters(ids: Ids, count: int, points: Points, normals: Directions) -> tuple[Keys, Keys]:
    """Coded pairs of parts: where they touch, and where they line up behind something nearer."""
    height, width = ids.shape
    part, xyz, normal = ids.ravel(), points.reshape(-1, 3), normals.reshape(-1, 3)
    contacts, bridges = [0][:0], [0][:0]
    for lines, length, across, step in ((height, width, width, 1), (width, height, 1, width)):
        for line in range(lines):
            first, last = line * across, line * across + (length - 1) * step
            for i in range(first + INSET * step, last - INSET * step, step):
                a, z = part[i], xyz[i, 2]
                if a == 0 or part[i + step] == a:
                    continue
                b = part[i + step]
                if b and abs(xyz[i + step, 2] - z) < 2 * noise(z):
                    contacts.append(min(a, b) * count + max(a, b))
                inner, hidden = i - INSET * step, 0
                for j in range(i + 2 * step, last - INSET * step, step):
                    b, beyond = part[j], j + INSET * step
                    if b == a or part[inner] != a or xyz[j, 2] > z + WIDEST_OCCLUDER:
                        break
                    entered = (
                        b != 0 and part[j - step] != b and part[beyond] == b and hidden > INSET
                    )
                    if entered and _lined_up(xyz, normal, inner, beyond):
                        bridges.append(min(a, b) * count + max(a, b))
                        break
                    if xyz[j, 2] > 0:
                        height_over = 0.0
                        for k in range(3):
                            height_over += (xyz[j, k] - xyz[inner, k]) * normal[inner, k]
                        if height_over < -3 * noise(z):
                            break
                        hidden += height_over > noise(z)
    return np.array(contacts), np.array(bridges)


@kernel
def _lined_up(xyz: Points, normal: Directions, i: int, j: int) -> bool:
    agreement = off = span = 0.0
    for k in range(3):
        agreement += normal[i, k] * normal[j, k]
        off += (xyz[j, k] - xyz[i, k]) * (normal[i, k] + normal[j, k]) / 2
        span += (xyz[j, k] - xyz[i, k]) ** 2
    return agreement > 0.93 and abs(off) < noise(xyz[i, 2]) and span < WIDEST_OCCLUDER**2
