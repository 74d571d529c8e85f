"""Whether a support edge is borne out by the mapped points.

Supports are inferred from boxes, so a lamp behind a chair may be said to stand on it. That is
harmless until the chair is taken away, and the lamp would be set down on the floor.
"""

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import thin
from scene_graph_ros.geometry.neighbours import nearest
from scene_graph_ros.graph.model import Node, SceneGraph

TOUCH = 0.08  # metres between two clouds that are in contact, with drift and unseen parts
FOOT = 0.25  # of a thing's height, from below, in which it must meet its support
OVER, ASIDE = 0.3, 0.15  # a thing with less of it over its support must be within these metres


def false_loads(graph: SceneGraph, holder: Node) -> set[int]:
    """The ids of what the graph puts on a node, but would stay where it is without it.

    Furniture with a top is believed about all that is smaller, which often hides that top.
    """
    if holder.points is None or not len(holder.points):
        return set()
    top = holder.kind.holds and holder.is_a('furniture') and not holder.is_a('seat')
    loads = [graph.node(i) for i, edge in graph.supports().items() if edge.object == holder.id]
    return {
        load.id
        for load in loads
        if load.points is not None and len(load.points) and load.box
        if not top or load.box.volume > holder.solid.volume
        if _is_beside(load, holder)
        or _towers_over(load, holder)
        or (not holder.is_a('furniture') and _may_hang(graph, load))
    }


def _towers_over(load: Node, holder: Node) -> bool:
    """What is taller than a seat with a back stands behind it, and has its foot hidden by it."""
    return holder.is_a('seat') and holder.kind.backed and load.solid.size[2] > holder.solid.size[2]


def _is_beside(load: Node, holder: Node) -> bool:
    points, below = thin(np.asarray(load.points), 2000), np.asarray(holder.points)
    heights = points[:, 2] - points[:, 2].min()
    foot = points[heights <= FOOT * heights.max()]
    gaps = np.linalg.norm(below[nearest(below, foot)[:, 0]] - foot, axis=1)
    footprint = shapely.MultiPoint(thin(below, 2000)[:, :2]).convex_hull
    over = shapely.contains_xy(footprint, points[:, :2]).mean()
    return bool(gaps.min() > TOUCH or (over < OVER and np.median(gaps) > ASIDE))


def _may_hang(graph: SceneGraph, load: Node) -> bool:
    """Whether it is upright, and its upper half touches a wall or a shelf."""
    points, box = np.asarray(load.points), load.solid
    upper = points[points[:, 2] > box.center[2]]
    fixtures = (n.box for n in graph.nodes if n.box and (n.is_a('wall') or n.is_a('shelf')))
    return box.size[2] > min(box.size[:2]) and any(
        one.contains(upper, TOUCH / 2).any() for one in fixtures
    )
