"""What one map of a room shows that another does not."""

from collections.abc import Collection

import numpy as np
import scipy  # which loads `spatial` only when it is used

from scene_graph_ros.geometry.arrays import Indices, Mask, Points, thin
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.planning.solver.bounds import Bounds
from scene_graph_ros.planning.tidying.choices import distance

SHIFTED = 0.15  # metres; a box that was fitted twice differs by less
SAME_SURFACE, STILL_THERE = 0.05, 0.5  # metres; the share of a thing's points
RAISED = 0.05  # metres; lower points may as well be those of its holder
LARGEST = 1.3  # metres; anything longer is not carried back
# For a flat thing: metres to the other map's sparse points, and a step in height and in RGB.
FLAT_REACH, SAME_LEVEL, SAME_COLOR = 0.12, 0.025, 50
CLEAR = 0.1  # metres round a thing that is surely new
LEGS = 50  # furniture has at least this many times the volume of a leg
AROUND = 0.3  # metres from a thing's foot within which its holder is looked for


class Visit:
    """One map's nodes with boxes, and all their points, each with the id of its owner."""

    def __init__(self, graph: SceneGraph) -> None:
        self.graph, self.nodes = graph, {node.id: node for node in graph.nodes if node.box}
        self._bounds = Bounds({i: node.solid for i, node in self.nodes.items()})
        clouds = {i: node.points for i, node in self.nodes.items() if node.points is not None}
        self.points = np.vstack([np.empty((0, 3)), *clouds.values()])
        self.owners = np.repeat(list(clouds), list(map(len, clouds.values()))).astype(np.int64)
        colors = [c for i in clouds if (c := self.nodes[i].colors) is not None]
        self.colors = np.vstack(colors) if colors and len(colors) == len(clouds) else None
        self._tree = (
            scipy.spatial.KDTree(self.points, balanced_tree=False) if len(self.points) else None
        )

    @property
    def measured(self) -> bool:
        return self._tree is not None

    def counterpart(self, node: Node) -> Node | None:
        """This map's node that best overlaps a node of the other map; None if none does."""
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
            return twin is not None if node.kind.structural else self._shows_flat(node)
        gaps, rows = self._tree.query(thin(raised, 200))
        # The rim of a low bowl is close to the table that it has left, too.
        above_holder = self.points[rows, 2] > node.solid.bottom + SAME_LEVEL
        return bool(((gaps < SAME_SURFACE) & above_holder).mean() > STILL_THERE)

    def _shows_flat(self, node: Node) -> bool:
        """As `shows`, for a flat thing such as a book, which only colour tells from its table."""
        assert self._tree and node.points is not None
        gaps, rows = self._tree.query(node.points, distance_upper_bound=FLAT_REACH)
        near = np.isfinite(gaps)
        same = abs(self.points[rows[near], 2] - node.points[near, 2]) < SAME_LEVEL
        if self.colors is not None and node.colors is not None:
            unlike = self.colors[rows[near]] - node.colors[near].astype(float)
            same &= np.linalg.norm(unlike, axis=1) < SAME_COLOR
        return bool(same.sum() > STILL_THERE * near.sum())

    def was_clear(self, node: Node) -> bool:
        """Whether it has no object at all near a thing of the other map, but for its holder."""
        around = node.solid.spanning(node.solid.bottom + RAISED + CLEAR, node.solid.top + CLEAR)
        owners = set(self.owners[around.contains(self.points, CLEAR)].tolist())
        return all(self.nodes[i].kind.structural for i in owners)

    def kin_beside(self, node: Node) -> set[int]:
        """The ids of its things of one kind with a thing of the other map, and right next to it."""
        near = (self.nodes[i] for i in self._bounds.near(node.solid, SHIFTED))
        return {
            other.id
            for other in near
            if other.points is not None and other.kind.akin(node.kind) and not other.kind.broad
            if node.solid.contains(other.points, SHIFTED).any()
        }

    def _is_a_leg(self, node: Node) -> bool:
        """Whether it is a leg of furniture, which one map may have as a node and the next not."""
        near = (self.nodes[i] for i in self._bounds.near(node.solid, RAISED) if i != node.id)
        return node.kind.broad and any(
            other.is_a('furniture')
            and other.solid.volume > LEGS * node.solid.volume
            and abs(other.solid.bottom - node.solid.bottom) < 2 * RAISED
            and other.solid.contains(np.array([node.solid.center]), RAISED)[0]
            for other in near
        )

    def has_seen(self, node: Node) -> bool:
        """Whether it has anything near the foot of a thing of the other map."""
        if self._tree is None:
            return True
        return bool(self._tree.query(foot_of(node))[0] < max(*node.solid.size[:2], AROUND))

    def under(self, node: Node) -> Node | None:
        """Its node that has the most points at the foot of a thing of the other map."""
        if self._tree is None:
            return None
        rows = self._tree.query_ball_point(foot_of(node), max(*node.solid.size[:2], AROUND))
        level = np.array(rows, int)[abs(self.points[rows, 2] - node.solid.bottom) < 2 * RAISED]
        ids, counts = np.unique(self.owners[level], return_counts=True)
        return self.nodes[int(ids[counts.argmax()])] if len(ids) else None

    def absent_from(self, other: 'Visit') -> list[Node]:
        return [
            node for node in self.nodes.values() if not (other.shows(node) or self._is_a_leg(node))
        ]

    def has(self, points: Points) -> Mask:
        """Which points of the other map lie on a surface of this one."""
        assert self._tree
        return np.isfinite(self._tree.query(points, distance_upper_bound=SAME_SURFACE)[0])

    def rows_of(self, ids: Collection[int]) -> Indices:
        return np.flatnonzero(np.isin(self.owners, list(ids)))


def is_loose(node: Node) -> bool:
    fixed = node.kind.structural or node.kind.fitted or node.is_a('fixture')
    return not fixed and max(node.solid.size) < LARGEST


def foot_of(node: Node) -> Points:
    return np.array([*node.solid.center[:2], node.solid.bottom])


def _overlap(one: Node, other: Node) -> float:
    """Intersection over union, of boxes that are thick enough to meet."""
    a, b = (n.solid.spanning(n.solid.bottom - 0.03, n.solid.top + 0.03) for n in (one, other))
    return a.iou(b)
