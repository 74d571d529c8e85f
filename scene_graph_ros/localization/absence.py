"""Whether a visit saw that an object of another visit is not there."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.geometry.arrays import Points, thin
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.graph.model import Node
from scene_graph_ros.localization.surfaces import Surfaces
from scene_graph_ros.mapping.saving.keyframe_store import StoredKeyframe

TOUCHING = 0.06  # metres; a point this near to a surface may be part of it
FEWEST = 10  # points that stand clear of their surroundings; a flat thing has fewer
SEEN_THROUGH = 0.6  # the share of those that must be in free space
STILL_THERE = 0.5  # the share of them that a surface explains, if the thing has not gone
DRIFT = 0.12  # metres by which two maps of one room may disagree locally
BLACK, LIGHT = 70, 90  # the brightest of red, green and blue, out of 255
BARE = 0.5  # the share of a footprint in which the surface under it must have been seen
_DRIFTS = DRIFT * np.array([(x, y, 0) for x, y in product((-1, -0.5, 0, 0.5, 1), repeat=2)])
_GRID = np.array(list(product(np.linspace(-0.4, 0.4, 6), repeat=3)))


class Measurements(NamedTuple):
    """What one visit measured."""

    surfaces: Surfaces
    keyframes: Sequence[StoredKeyframe] = ()


def is_absent(node: Node, holder: Node | None, own: Surfaces, measured: Measurements) -> bool:
    """Whether another visit looked through the space that the node fills in its `own`.

    A graph file has no free space. There, the bare top of the node's `holder` is the evidence.
    """
    points, other = _standing_clear(node, own), measured.surfaces
    if len(points) < FEWEST:
        return False
    drifted = (points + _DRIFTS[:, None]).reshape(-1, 3)
    touching = np.isfinite(other.distances(drifted, TOUCHING)).reshape(len(_DRIFTS), -1)
    if touching.mean(axis=1).max() > STILL_THERE:
        return False
    # A scan with no colour may show a black thing that the other visit's camera read through.
    doubtful = _is_black(node) or (node.colors is None and bool(measured.keyframes))
    if doubtful and not _looks_light(points, measured.keyframes):
        return False
    if other.free:
        empty = other.free.contains(points) & ~touching[len(_DRIFTS) // 2]
        return bool(empty.mean() > SEEN_THROUGH)
    return holder is not None and not _is_fragment(node) and _is_bare(node.solid, holder, other)


def _standing_clear(node: Node, own: Surfaces) -> Points:
    """The node's points, but for those beside a surface that would stay if it were taken away."""
    box = node.solid
    points = box.placed(_GRID * box.size) if node.points is None else thin(node.points, 200)
    around = own.points[box.contains(own.points, 2 * TOUCHING)]
    around = KDTree(around[~box.contains(around, 0.02)])
    return points[np.isinf(around.query(points, distance_upper_bound=TOUCHING)[0])]


def _is_black(node: Node) -> bool:
    """Whether it is black. A depth camera often reads what is behind a black object."""
    return node.colors is not None and bool(np.median(node.colors.max(axis=1)) < BLACK)


def _looks_light(points: Points, keyframes: Sequence[StoredKeyframe]) -> bool:
    """Whether the images that show these points have nothing black at them, or close by."""
    light = [np.zeros(0, bool)]
    for keyframe in keyframes:
        camera, local = keyframe.camera, transform(invert(keyframe.map_T_camera), points)
        local = local[local[:, 2] > 0.2]
        pixels, size = camera.project(local).round().astype(int), (camera.width, camera.height)
        inside = ((pixels >= 0) & (pixels < size)).all(axis=1)
        if 2 * inside.sum() > len(points):
            u, v = pixels[inside].T
            darkest = cv2.erode(resized(keyframe.color, *size).max(axis=2), np.ones((5, 5)))
            light.append(darkest[v, u][keyframe.depth[v, u] > local[inside, 2]] > LIGHT)
    seen = np.concatenate(light)
    return bool(seen.sum() > SEEN_THROUGH * max(len(seen), len(points)))


def _is_fragment(node: Node) -> bool:
    """Whether it is too small for its class. Such pieces come and go with the viewpoint."""
    size, kind = node.solid.size, node.kind
    sliver = kind.backed and min(size[:2]) < 0.8 * kind.length[0]
    return bool(sliver or kind.misfit(max(size[:2]), size[2])[0] > 1)


def _is_bare(box: Box, holder: Node, surfaces: Surfaces) -> bool:
    """Whether these surfaces include the part of the holder that the box covered."""
    local = box.local(surfaces.points[box.contains(surfaces.points, 0.2)])
    axis, sign = 2, 1 if holder.is_a('ceiling') else -1
    if holder.is_a('wall'):
        axis = int(np.argmin(box.size[:2]))
        sign = 1 if box.local(holder.solid.nearest(np.array(box.center)))[axis] > 0 else -1
    least = 0.15 if holder.kind.structural else 0.08  # a floor's points are far apart
    across = np.delete(local / np.maximum(np.divide(box.size, 2), least), axis, 1)
    depth = box.size[axis] / 2 - sign * local[:, axis]  # into the box, from the face that is held
    on_holder = (abs(across) < 1).all(axis=1) & (depth > -0.15) & (depth < 0.04)
    seen = set((np.floor((across[on_holder] + 1) * 1.5) @ (1, 3)).tolist())  # of 3 x 3 cells
    return len(seen) >= 9 * BARE and (4 in seen or min(box.size[:2]) < 3 * least)
