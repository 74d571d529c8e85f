"""Anchors: a corrected thing is remembered by its surface, since ids do not outlive a replay."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.fusion.submaps import Submap
from scene_graph_ros.geometry.arrays import Embeddings, Indices, Mask, Points, thin
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.poses import invert, pose, transform
from scene_graph_ros.graph.model import Node
from scene_graph_ros.mapping.scene import Scene
from scene_graph_ros.mapping.structure.nodes import COARSE
from scene_graph_ros.mapping.tracking.tracker import ALIKE

REACH = 3  # voxel sides within which two points are one surface
SURROUNDINGS, MOST_SURROUNDINGS = 0.4, 2000  # metres, and points
FOUND = 0.3  # the share of an anchor that its node must hold
SWALLOWED = 0.5  # a node with this much of the surroundings, for each point of the thing, is both
WITHIN = 0.6  # the share of a node that lies on an anchor, for it to be a piece of that thing
UNLIKE = 0.8  # the cosine of embeddings under which another thing has taken the place


@dataclass(eq=False)
class Anchor:
    """`points` are the thing's and `others` its neighbours', both in the world's frame.

    If the mapper later joins the thing to a neighbour, the two are parted again, and have `id` and
    `spare` for ids. `follows` is the node of this map that it was last found in, or 0.
    """

    points: Points
    others: Points
    label: str
    look: Embeddings | None
    id: int
    spare: int
    follows: int = 0
    move: int = 0  # that node's last move that has been followed

    @classmethod
    def of(cls, node: Node, nodes: Iterable[Node], spare: int) -> 'Anchor':
        points = points_of(node)
        around = Box.around(points, 0.0)
        others = [
            points_of(other)[around.contains(points_of(other), SURROUNDINGS)]
            for other in nodes
            if other.id != node.id and other.kind.structural == node.kind.structural
        ]
        near = thin(np.vstack([points[:0], *others]), MOST_SURROUNDINGS)
        return cls(points, near, node.label, node.embedding, node.id, spare, node.id)


class AnchorMatch(NamedTuple):
    """`own` marks the thing's points in a `node` that has swallowed its neighbours too."""

    node: Node
    own: Mask | None
    pieces: list[Node]  # the other nodes that lie on the anchor


def points_of(node: Node) -> Points:
    assert node.points is not None
    return node.points


def locate(
    anchor: Anchor, nodes: Sequence[Node], voxel: float, gone: bool = False
) -> AnchorMatch | None:
    """Find the anchor's object among nearby nodes.

    If it was seen to be `gone`, only a nearly identical node is accepted.
    """
    if not nodes:
        return None
    reach = voxel * (2 * COARSE if nodes[0].kind.structural else REACH)
    points = np.vstack([points_of(node) for node in nodes])
    owner = np.repeat(np.arange(len(nodes)), [len(points_of(node)) for node in nodes])
    nearest = _nearest(points, thin(anchor.points, 1000), reach)
    votes = np.bincount(owner[nearest[nearest < len(points)]], minlength=len(nodes)) / len(nearest)
    if votes.max() < FOUND and votes.sum() < WITHIN:
        return None
    nearest = _nearest(np.vstack([anchor.points, anchor.others]), points, reach)
    own = nearest < len(anchor.points)
    foreign = ~own & (nearest < len(anchor.points) + len(anchor.others))
    within = np.bincount(owner, own) / np.bincount(owner)
    best = int(votes.argmax())
    node, rows = nodes[best], owner == best
    pieces = [nodes[i] for i in np.flatnonzero(within > WITHIN).tolist() if i != best]
    if foreign[rows].sum() > SWALLOWED * own[rows].sum():
        return None if gone or not own[rows].any() else AnchorMatch(node, own[rows], pieces)
    if node.id != anchor.follows:
        known = anchor.look is not None and node.embedding is not None
        likeness = float(np.dot(anchor.look, node.embedding)) if known else 1.0  # type: ignore[arg-type]
        if gone and (likeness < ALIKE or min(within[best], votes[best]) < WITHIN):
            return None
        if likeness < UNLIKE and not pieces:
            return None
    return AnchorMatch(node, None, pieces)


def nearer_to(anchor: Anchor, other: Anchor, points: Points) -> Mask:
    """Which of the points are nearer to the first anchor than to the other."""
    return _nearest(np.vstack([anchor.points, other.points]), points) < len(anchor.points)


def _nearest(among: Points, points: Points, reach: float = np.inf) -> Indices:
    """The row of each point's nearest; one past the last row if none is in reach."""
    tree = KDTree(among, balanced_tree=False, compact_nodes=False)
    return np.asarray(tree.query(points, distance_upper_bound=reach)[1])


@contextmanager
def following(anchors: Sequence[Anchor], scene: Scene) -> Iterator[None]:
    """Move each anchor as its submap moves meanwhile, at a correction of the poses."""
    held = [(a, own, own.map_T_sensor) for a in anchors if (own := _submap_of(a, scene))]
    yield
    for anchor, submap, before in held:
        if not np.array_equal(submap.map_T_sensor, before):
            move = pose(scene.origin) @ submap.map_T_sensor @ invert(pose(scene.origin) @ before)
            anchor.points = transform(move, anchor.points)
            anchor.others = transform(move, anchor.others)


def _submap_of(anchor: Anchor, scene: Scene) -> Submap | None:
    """The submap of most of its voxels, or of those round its place if the object has gone."""
    grid, points = scene.grid, (thin(anchor.points, 200) - scene.origin).astype(np.float32)
    found = grid.find(points)
    if len(voxels := found[found >= 0]) == 0:
        low, high = points.min(axis=0) - SURROUNDINGS, points.max(axis=0) + SURROUNDINGS
        voxels = grid.within(grid.blocks_between(low, high), 1, COARSE)
    scans = np.sort(grid.voxels['born'][voxels])
    return grid.submaps.of_scan(int(scans[len(scans) // 2])) if len(scans) else None
