"""Matching a frame's points to the map round one box, though its pose may be a little off."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.geometry.arrays import (
    Array,
    Directions,
    DisparityImage,
    Indices,
    Lengths,
    Mask,
    Points,
    distinct,
    thin,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.masks import Window
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.graph.model import Node
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.holes.planes import find_planes
from scene_graph_ros.rendering.holes.shades import SHADED, Materials, shades_of
from scene_graph_ros.rendering.removal.parts import sampled
from scene_graph_ros.sensors.frame import Frame

ON_NODE = 0.05  # metres from a node's points or box, within which a pixel shows that node
DRIFT = 0.12  # metres by which the frame's pose may disagree with the map
SUNKEN = 0.2  # metres above or below a box's bottom, within which a frame may show its support
LEAN = 0.3  # the sine of the angle by which a wall may seem to lean
USUAL = 0.2  # of a wall; a rarer colour is of something on it
SURROUNDINGS = 0.75  # metres round the box, within which the map's points are searched


def world_points(
    frame: Frame, disparity: DisparityImage, window: Window, size: tuple[int, ...]
) -> Points:
    """The (H, W, 3) world points of a window of a posed frame, at this width and height."""
    camera, level = frame.camera.cropped(window).resized(*size), sampled(disparity[window], size)
    return transform(np.asarray(frame.world_T_camera), camera.unproject(reciprocal(level)))


def owners_of(nodes: list[Node], points: Points, box: Box) -> tuple[Indices, Directions]:
    """The index of each point's node or -1, and the shift that aligns the points with the map."""
    owners, shift = np.full(len(points), -1), np.zeros(3)
    clouds = {
        i: n.points[box.contains(n.points, SURROUNDINGS)]
        for i, n in enumerate(nodes)
        if n.points is not None and len(n.points) > 20
    }
    if len(points) and sum(map(len, clouds.values())):
        tree = KDTree(np.vstack(list(clouds.values())), balanced_tree=False)
        shift = _drift(tree, thin(points[box.contains(points, DRIFT)], 300))
        points = points + shift
        indices = np.repeat([*clouds, -1], [*map(len, clouds.values()), 1])
        owners = indices[tree.query(points, distance_upper_bound=ON_NODE)[1]]
    unclaimed = owners < 0
    for i, node in enumerate(nodes):
        if i not in clouds:
            owners[node.solid.contains(points, ON_NODE / 2)] = i
        elif node.kind.structural:  # its points are sparse
            owners[unclaimed & node.solid.contains(points, ON_NODE / 2)] = i
    for i, node in enumerate(nodes):
        if i in clouds and not node.kind.structural:
            owners[(owners < 0) & node.solid.contains(points)] = i
    return owners, shift


def _drift(tree: KDTree, points: Points) -> Directions:
    """The shift that brings some of the frame's points onto the map's: ICP with no rotation."""
    shift = np.zeros(3)
    for _ in range(6):
        distances, nearest = tree.query(points + shift, distance_upper_bound=DRIFT)
        if (found := np.isfinite(distances)).sum() < 20:
            break
        shift = (tree.data[nearest[found]] - points[found]).mean(axis=0)
    return shift


def facing_up(grid: Points) -> Mask:
    """For each point of an (H, W, 3) grid, flattened: whether its surface is about level."""
    across, down = (cv2.Sobel(grid, -1, *order, ksize=5) for order in ((1, 0), (0, 1)))
    normals = np.cross(across, down).reshape(-1, 3)
    return np.asarray(normals[:, 2] ** 2 > 0.8 * np.einsum('ij,ij->i', normals, normals))


def on_wall(frame: Frame, own: Mask, around: Mask) -> Mask:
    """Those of a thing's pixels that lie in an upright plane `around` it, and have its colour.

    Poses drift, so a node that is near a wall often holds a slab of that wall.
    """
    camera, wall = frame.camera, np.zeros_like(own)
    labels, equations, *_ = find_planes(reciprocal(frame.depth))
    normals = equations @ camera.matrix @ np.asarray(frame.world_T_camera)[:3, :3].T
    upright = abs(normals[:, 2]) < LEAN * np.linalg.norm(normals, axis=1)
    shades = SHADED * shades_of(np.asarray(frame.color))
    for number in distinct(labels[own]):
        flush, rest = own & (labels == number), around & (labels == number)
        if upright[number] and rest.sum() > flush.sum() / 2:
            wall[flush] = Materials.usual(shades[rest], USUAL).least(shades[flush]) < 1
    return wall


def ground_plane(points: Points, level: Mask, box: Box, reach: float = DRIFT) -> Array | None:
    """The plane that a box stands on, fitted to those points that are on `level` surfaces.

    It is looked for up to `reach` metres above and below the box's bottom. Its product with
    (x, y, z, 1) is that point's height over it.
    """
    sample = thin(points[level & (abs(points[:, 2] - box.bottom) < reach)], 500)
    if len(sample) < 20:
        return None
    terms = np.column_stack([sample[:, :2] - box.center[:2], np.ones(len(sample))])
    fit = np.array([0, 0, np.median(sample[:, 2])])
    for _ in range(3):
        errors = abs(terms @ fit - sample[:, 2])
        close = errors <= 1.5 * np.median(errors)
        fit = np.linalg.lstsq(terms[close], sample[close, 2], rcond=None)[0]
    return np.array([-fit[0], -fit[1], 1, fit[:2] @ box.center[:2] - fit[2]])


def height_over_ground(
    points: Points, level: Mask, box: Box, reach: float = DRIFT
) -> Lengths | None:
    """Of each point, over the `ground_plane`."""
    plane = ground_plane(points, level, box, reach)
    return None if plane is None else np.asarray(points @ plane[:3] + plane[3])
