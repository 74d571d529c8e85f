"""The stage of mapping that lays the user's corrections over the mapper's own nodes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.geometry.arrays import Colors, Ids, Mask, Points, thin
from scene_graph_ros.geometry.box import box_rows, half_extents
from scene_graph_ros.graph.model import Edge, Node
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.mapping.corrections.anchors import Anchor, points_of
from scene_graph_ros.mapping.corrections.model import Correction
from scene_graph_ros.mapping.corrections.operations import Operation
from scene_graph_ros.mapping.corrections.reshaping import Reshaper
from scene_graph_ros.mapping.corrections.teaching import Example, examples_of, taught
from scene_graph_ros.mapping.naming.namer import relabelled
from scene_graph_ros.mapping.scene import Scene

MARGIN = 0.2  # metres by which a node's points may lie outside its box


class _Done(NamedTuple):
    given: list[Node]
    lost: set[int]
    operation: Operation


class CorrectionStage:
    """The map underneath never changes, so any correction can be undone.

    A correction is carried out again only when a node near it has changed.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._done: dict[Correction, _Done] = {}
        self._examples: dict[Correction, list[Example]] = {}
        self._replaced, self._made, self._deleted = set[int](), list[Node](), list[Node]()
        self.supports: list[Edge] = []  # that the user has stated

    def operation(self, correction: Correction) -> Operation:
        """The result of this correction in the last `apply`."""
        return self._done[correction].operation

    def forget(self) -> None:
        """Drop the cached results, because the anchors have moved."""
        self._done, self._examples = {}, {}

    def apply(self, corrections: Sequence[Correction], nodes: list[Node]) -> list[Node]:
        before, self._done = self._done, {}
        self._replaced, self._made, self._deleted, self.supports = set(), [], [], []
        if not corrections:
            return nodes
        scene, current, named = self._scene, {node.id: node for node in nodes}, set[int]()
        reshaper = Reshaper(scene, [node for node in nodes if node.kind.structural])
        ids, bounds = np.array(list(current), np.int64), _bounds(nodes)
        lost, changed = {one.node.id for one in scene.tracker.lost}, dict[int, Node]()
        # Supports come last, so that they join the nodes that the other corrections leave.
        for correction in sorted(corrections, key=lambda one: one.op == 'support'):
            self._follow_moves(correction, current)
            near = set(ids[_near(correction, bounds)].tolist())
            kinds = {kind_of(anchor.label).structural for anchor in correction.anchors}
            given = [
                current[i]
                for i in sorted(near & current.keys())
                if current[i].kind.structural in kinds
            ]
            gone = lost & {anchor.follows for anchor in correction.anchors}
            done = before.get(correction)
            if not (done and done.lost == gone and _same(done.given, given)):
                operation = Operation(
                    correction, given, reshaper, scene.grid.size, {*current}, gone
                )
                done = _Done(given, gone, operation)
            self._done[correction], operation = done, done.operation
            for old in done.given:
                if operation.nodes.get(old.id) is not old:
                    del current[old.id]
                    self._replaced.add(old.id)
            made = {i: node for i, node in operation.nodes.items() if i not in current}
            current |= made
            changed |= made
            ids = np.append(ids, np.array(list(made), np.int64))
            bounds = np.vstack([bounds, _bounds(list(made.values()))])
            named.update(operation.named)
            self._deleted += operation.deleted
        self._made = [node for node in changed.values() if node.id in current]
        self._teach(corrections, current, named)
        stated = (done.operation.edge for done in self._done.values())
        self.supports = list({edge.subject: edge for edge in stated if edge}.values())
        return [node for _, node in sorted(current.items())]

    def _follow_moves(self, correction: Correction, nodes: dict[int, Node]) -> None:
        """A name or a deletion goes with a thing that the tracker has seen moved."""
        for i, anchor in enumerate(
            correction.anchors if correction.op in ('rename', 'delete') else ()
        ):
            tracked = self._scene.tracker.objects.get(anchor.follows)
            if tracked and tracked.moved[0] not in (0, anchor.move) and anchor.follows in nodes:
                moved = Anchor.of(nodes[anchor.follows], nodes.values(), anchor.spare)
                correction.anchors[i] = replace(moved, label=anchor.label, move=tracked.moved[0])

    def _teach(
        self, corrections: Sequence[Correction], nodes: dict[int, Node], named: set[int]
    ) -> None:
        known = self._examples
        self._examples = {one: known.get(one) or examples_of(one) for one in corrections}
        examples = [example for some in self._examples.values() for example in some]
        others = [node for node in nodes.values() if node.id not in named]
        table, params = self._scene.classifier.table, self._scene.params.label
        for node, label, chance in taught(others, examples, table, params):
            nodes[node.id] = relabelled(node, label, round(chance, 3))

    def cloud(self, points: Points, colors: Colors, ids: Ids) -> tuple[Points, Colors, Ids]:
        """The map's cloud, with the ids of the corrected nodes. A deleted one's points have 0."""
        rows = np.flatnonzero(np.isin(ids, list(self._replaced)))
        if len(rows):
            heirs = [(node.id, node) for node in self._made] + [(0, node) for node in self._deleted]
            owners = np.concatenate([np.full(len(points_of(node)), i) for i, node in heirs])
            tree = KDTree(np.vstack([points_of(node) for _, node in heirs]))
            ids = ids.copy()
            ids[rows] = owners[tree.query(points[rows])[1]]
        return points, colors, ids


def _bounds(nodes: Sequence[Node]) -> Points:
    """(N, 2, 3): the lowest and the highest corner that each node may reach."""
    rows = box_rows(node.solid for node in nodes)
    reach = half_extents(rows) + MARGIN
    return np.stack([rows[:, :3] - reach, rows[:, :3] + reach], axis=1)


def _near(correction: Correction, bounds: Points) -> Mask:
    near = np.zeros(len(bounds), bool)
    for anchor in correction.anchors:
        points = thin(anchor.points, 100)
        low, high = points.min(axis=0), points.max(axis=0)
        near |= ((bounds[:, 0] < high) & (bounds[:, 1] > low)).all(axis=1)
    return near


def _same(these: Sequence[Node], those: Sequence[Node]) -> bool:
    return len(these) == len(those) and all(
        a.points is b.points and a == b for a, b in zip(these, those, strict=True)
    )
