"""What one map of a room shows that another does not.

Two maps never split a room into the same nodes: a lamp is one node in this one, and in the other
is two, or is merged with a cup. So a thing that has moved may be a node, several nodes that touch,
or a lump of points within some.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import networkx
import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.geometry.arrays import Array, Points, groups, thin
from scene_graph_ros.geometry.box import box_rows, fit_box, near_pairs
from scene_graph_ros.geometry.grid import clusters
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.planning.solver.bounds import Bounds
from scene_graph_ros.planning.tidying.choices import distance

SHIFTED = 0.15  # metres; a box that was fitted twice differs by less
SAME_SURFACE, STILL_THERE = 0.05, 0.5  # metres; the share of a thing's points
RAISED = 0.05  # metres; lower points may as well be those of its holder
LARGEST = 1.3  # metres; anything longer is not carried back
# Metres between the boxes of two pieces of one thing. A thin stem or leg may give no depth.
BESIDE, ABOVE = 0.03, 0.12
LUMP_CELL, THINNEST = 0.03, 0.05  # metres: between the points of a lump, and across one
LUMP_POINTS = 40
MOST_OF = 0.5  # the share of a node's points with which a lump takes all of it


class Candidate(NamedTuple):
    """A thing that may have moved. Its node has the id of the one that most of it is from."""

    node: Node
    rows: Array  # of its points, in the visit's cloud
    whole: frozenset[int]  # the ids of the nodes that it takes in entirely

    def overlaps(self, other: 'Candidate') -> bool:
        """A cup that was merged with a lamp does not count as overlapping it."""
        shared = len(np.intersect1d(self.rows, other.rows))
        return bool(self.whole & other.whole) or 3 * shared > max(len(self.rows), len(other.rows))


class Visit:
    """One map's nodes with boxes, and all their points."""

    def __init__(self, graph: SceneGraph) -> None:
        self.graph, self.nodes = graph, {node.id: node for node in graph.nodes if node.box}
        self._bounds = Bounds({i: node.solid for i, node in self.nodes.items()})
        clouds = {i: node.points for i, node in self.nodes.items() if node.points is not None}
        self.points = np.vstack([np.empty((0, 3)), *clouds.values()])
        self.owners = np.repeat(list(clouds), list(map(len, clouds.values()))).astype(np.int64)
        colors = [c for i in clouds if (c := self.nodes[i].colors) is not None]
        self._colors = np.vstack(colors) if colors and len(colors) == len(clouds) else None
        self._tree = KDTree(self.points, balanced_tree=False) if len(self.points) else None

    def counterpart(self, node: Node) -> Node | None:
        """Its node that is most nearly the same box as one of the other map, if any is close."""
        near = [self.nodes[i] for i in self._bounds.near(node.solid)]
        near = [other for other in near if other.kind.structural == node.kind.structural]
        shares = [_overlap(node, other) for other in near]
        return near[int(np.argmax(shares))] if shares and max(shares) > 0.1 else None

    def shows(self, node: Node) -> bool:
        """Whether a thing of the other map is in the same place in this one."""
        twin = self.counterpart(node)
        if twin and distance(node, twin) < SHIFTED and twin.kind.akin(node.kind):
            return True
        if self._tree is None or node.points is None:
            return twin is not None and node.kind.structural
        raised = node.points[node.points[:, 2] > node.solid.bottom + RAISED]
        if len(raised) < len(node.points) / 4:
            return twin is not None
        return bool(self._has(thin(raised, 200)).mean() > STILL_THERE)

    def has_seen(self, node: Node) -> bool:
        """Whether it has anything near the foot of a thing of the other map."""
        if self._tree is None:
            return True
        return bool(self._tree.query(foot_of(node))[0] < max(*node.solid.size[:2], 0.3))

    def under(self, node: Node) -> Node | None:
        """Its node that has the most points at the foot of a thing of the other map."""
        if self._tree is None:
            return None
        rows = self._tree.query_ball_point(foot_of(node), max(*node.solid.size[:2], 0.3))
        level = np.array(rows, int)[abs(self.points[rows, 2] - node.solid.bottom) < 2 * RAISED]
        ids, counts = np.unique(self.owners[level], return_counts=True)
        return self.nodes[int(ids[counts.argmax()])] if len(ids) else None

    def absent_from(self, other: 'Visit') -> list[Node]:
        return [node for node in self.nodes.values() if not other.shows(node)]

    def wholes(self, absent: list[Node]) -> list[Candidate]:
        """Each loose one of the `absent` nodes, each two that touch, and each larger such group."""
        loose = list(filter(is_loose, absent))
        touching = networkx.Graph()
        for a, b in zip(*near_pairs(box_rows(node.solid for node in loose), BESIDE), strict=True):
            if a < b and _touch(loose[a], loose[b]):
                touching.add_edge(loose[a].id, loose[b].id)
        found = [
            Candidate(n, np.flatnonzero(self.owners == n.id), frozenset({n.id})) for n in loose
        ]
        for ids in dict.fromkeys(
            map(frozenset, [*touching.edges, *networkx.connected_components(touching)])
        ):
            found.append(self._joined(np.flatnonzero(np.isin(self.owners, list(ids))), ids))
        return [one for one in found if is_loose(one.node)]

    def lumps(self, absent: list[Node], other: 'Visit') -> Iterator[Candidate]:
        """The connected sets of points that the other map lacks, and that an absent node is in.

        Elsewhere they are mostly the sides of furniture that the other visit did not see.
        """
        if self._tree is None or other._tree is None:
            return
        things = [i for i, node in self.nodes.items() if not node.kind.structural]
        rows, gone = np.flatnonzero(np.isin(self.owners, things)), {node.id for node in absent}
        rows = rows[~other._has(self.points[rows])]
        for members in groups(clusters(self.points[rows], LUMP_CELL)).values():
            if len(members) >= LUMP_POINTS and gone.intersection(
                self.owners[rows[members]].tolist()
            ):
                one = self._lump(rows[members], gone)
                if is_loose(one.node) and min(one.node.solid.size) > THINNEST:
                    yield one

    def _has(self, points: Points) -> Array:
        assert self._tree
        return np.isfinite(self._tree.query(points, distance_upper_bound=SAME_SURFACE)[0])

    def _lump(self, rows: Array, absent: set[int]) -> Candidate:
        """With its lowest points again, which were too near its holder to count as gone."""
        box, ids = fit_box(self.points[rows]), set(self.owners[rows].tolist())
        near = np.flatnonzero(np.isin(self.owners, list(ids)))
        inside = box.spanning(box.bottom - SAME_SURFACE, box.top).contains(self.points[near], 0.01)
        whole = (i for i in ids & absent if inside[self.owners[near] == i].mean() > MOST_OF)
        return self._joined(near[inside], frozenset(whole))

    def _joined(self, rows: Array, whole: frozenset[int]) -> Candidate:
        """It is named after its largest node, unless it is only a part of that."""
        ids, counts = np.unique(self.owners[rows], return_counts=True)
        main = self.nodes[int(ids[counts.argmax()])]
        points, colors = self.points[rows], None if self._colors is None else self._colors[rows]
        looks = [
            count * embedding
            for i, count in zip(ids.tolist(), counts.tolist(), strict=True)
            if i in whole and (embedding := self.nodes[i].embedding) is not None
        ]
        embedding = np.sum(looks, axis=0) / np.linalg.norm(np.sum(looks, axis=0)) if looks else None
        node = main if main.id in whole else Node(main.id, UNNAMED, room=main.room)
        node = replace(node, box=fit_box(points), points=points, colors=colors, parts=())
        return Candidate(replace(node, embedding=embedding), rows, whole)


def is_loose(node: Node) -> bool:
    fixed = node.kind.structural or node.kind.fitted or node.is_a('fixture')
    return not fixed and max(node.solid.size) < LARGEST


def foot_of(node: Node) -> Array:
    return np.array([*node.solid.center[:2], node.solid.bottom])


def _touch(one: Node, other: Node) -> bool:
    measured = one.points is not None and other.points is not None
    grown = replace(
        one.solid, size=tuple(np.add(one.solid.size, [2 * BESIDE, 2 * BESIDE, 2 * ABOVE]).tolist())
    )
    return measured and grown.shared_volume(other.solid) > 0


def _overlap(one: Node, other: Node) -> float:
    """Intersection over union, of boxes that are thick enough to meet."""
    a, b = (n.solid.spanning(n.solid.bottom - 0.03, n.solid.top + 0.03) for n in (one, other))
    return a.iou(b)
