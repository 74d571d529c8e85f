"""Matching a frame's points to the map round one box, though its pose may be a little off."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.geometry.arrays import (
    Directions,
    Indices,
    Lengths,
    Mask,
    Points,
    thin,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node

ON_NODE = 0.05  # metres from a node's points or box, within which a pixel shows that node
DRIFT = 0.12  # metres by which the frame's pose may disagree with the map
SURROUNDINGS = 0.75  # metres round the box, within which the map's points are searched


def owners_of(nodes: list[Node], points: Points, box: Box) -> tuple[Indices, Points]:
    """The index of each point's node or -1, and the points once they are aligned with the map."""
    owners = np.full(len(points), -1)
    clouds = {
        i: n.points[box.contains(n.points, SURROUNDINGS)]
        for i, n in enumerate(nodes)
        if n.points is not None and len(n.points) > 20
    }
    if len(points) and sum(map(len, clouds.values())):
        tree = KDTree(np.vstack(list(clouds.values())), balanced_tree=False)
        points = points + _drift(tree, thin(points[box.contains(points, DRIFT)], 300))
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
    return owners, points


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


def height_over_ground(points: Points, level: Mask, box: Box) -> Lengths | None:
    """Above the plane that a box stands on, fitted to those points that are on `level` surfaces."""
    local = points - (*box.center[:2], box.bottom)
    sample = thin(local[level & (abs(local[:, 2]) < DRIFT)], 500)
    if len(sample) < 20:
        return None
    terms = np.column_stack([sample[:, :2], np.ones(len(sample))])
    plane = np.array([0, 0, np.median(sample[:, 2])])
    for _ in range(3):
        errors = abs(terms @ plane - sample[:, 2])
        close = errors <= 1.5 * np.median(errors)
        plane = np.linalg.lstsq(terms[close], sample[close, 2], rcond=None)[0]
    return np.asarray(local[:, 2] - local[:, :2] @ plane[:2] - plane[2])
