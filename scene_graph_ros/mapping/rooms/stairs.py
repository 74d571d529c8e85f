"""Stairs: a way from one storey to the next over level surfaces, a step at a time."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from scene_graph_ros.geometry.arrays import Directions, Points, groups
from scene_graph_ros.geometry.grid import one_per_cell
from scene_graph_ros.geometry.neighbours import components
from scene_graph_ros.graph.building import Point, Ring, ring

SPACING = 0.12  # metres between the points of a tread
RISE, GOING = 0.42, 0.6  # the most between two treads that were seen; one may have been missed
OFF_FLOOR = 0.1
HEADROOM = 1.0  # metres over a tread that are clear, as they are not over a shelf
BESIDE = 1.2  # metres from the shortest way up; other level surfaces are furniture
STEP_OFF = 0.4  # metres from the last tread to where one stands


class Stairs(NamedTuple):
    foot: Point
    head: Point
    width: float
    yaw: float  # the way up, at the foot
    outline: Ring

    @property
    def polygon(self) -> shapely.Polygon:
        return shapely.Polygon(self.outline)


def find_stairs(points: Points, normals: Directions, lower: float, upper: float) -> list[Stairs]:
    """Those between the floors at two heights, in a sample of the surfaces."""
    between = (points[:, 2] > lower + OFF_FLOOR) & (points[:, 2] < upper - OFF_FLOOR)
    treads = points[between & (normals[:, 2] > 0.8)]
    if not (treads[:, 2] > upper - RISE).any():
        return []
    treads = treads[one_per_cell(treads, SPACING)]
    squash = np.array([1, 1, SPACING / HEADROOM])
    overhead = (treads + np.array([0, 0, 0.25 + HEADROOM / 2])) * squash
    roofs = KDTree(points[abs(normals[:, 2]) > 0.8] * squash, balanced_tree=False)
    treads = treads[np.isinf(roofs.query(overhead, p=np.inf, distance_upper_bound=SPACING / 2)[0])]
    a, b = KDTree(treads / (GOING, GOING, RISE)).query_pairs(1, np.inf, output_type='ndarray').T
    lengths = np.linalg.norm(treads[a] - treads[b], axis=1) ** 2  # so that short steps are taken
    steps = sparse.csr_array((lengths + 1e-6, (a, b)), (len(treads),) * 2)
    found = []
    for own in groups(components(len(treads), a, b)).values():
        low, high = own[treads[own, 2] < lower + RISE], own[treads[own, 2] > upper - RISE]
        if len(low) and len(high):
            costs, before, _ = csgraph.dijkstra(steps, False, high, True, min_only=True)
            way = [low[costs[low].argmin()]]
            while before[way[-1]] >= 0:
                way.append(before[way[-1]])
            flight = treads[own]
            flight = flight[KDTree(treads[way] * (1, 1, 4)).query(flight * (1, 1, 4))[0] < BESIDE]
            foot, yaw, width = _end(flight, treads[way], lower)
            head = _end(flight, treads[way[::-1]], upper)[0]
            hull = shapely.multipoints(flight[:, :2]).convex_hull.buffer(0.01).simplify(0.05)
            found.append(Stairs(foot, head, width, yaw, ring(hull.exterior)))
    return found


def _end(treads: Points, way: Points, floor: float) -> tuple[Point, float, float]:
    """Where one steps onto a `way` from a floor, the heading there, and the stairs' width."""
    near = treads[(np.hypot(*(treads - way[0]).T[:2]) < 1.5) & (abs(treads[:, 2] - floor) < 0.8)]
    offsets = near - near.mean(axis=0)
    slope = np.linalg.lstsq(offsets[:, :2], offsets[:, 2] * np.sign(way[-1, 2] - floor))[0]
    yaw = math.atan2(slope[1], slope[0])
    axes = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
    ahead, across = axes @ offsets[:, :2].T
    left, right = np.quantile(across, (0.02, 0.98)).tolist()
    x, y = near.mean(axis=0)[:2] + [ahead.min() - STEP_OFF, (left + right) / 2] @ axes
    return (round(float(x), 3), round(float(y), 3), floor), yaw, round(right - left + SPACING, 2)
