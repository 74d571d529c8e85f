"""What differs between two aligned visits, and what only one of them saw."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from scene_graph_ros.geometry.arrays import Pose
from scene_graph_ros.geometry.box import box_rows, near_pairs
from scene_graph_ros.geometry.poses import transform, yaw_of
from scene_graph_ros.graph.building import moved_building
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import Pairs
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.localization.absence import Measurements, is_absent

CHANGED = ('moved', 'added', 'removed')
SHIFTED = 0.3  # metres; a box that was fitted twice differs by less
SAME_SIZE = 0.45  # the most that the log of a side may differ, for a moved thing
NEIGHBOURHOOD, RECOGNISED = 1.5, 0.6


class Change(NamedTuple):
    """`kind` is moved, added or removed; or `not seen` or `first seen`, which are no change."""

    kind: str
    label: str
    query_id: int | None
    place_id: int | None
    distance: float = 0.0


def in_frame(graph: SceneGraph, new_T_old: Pose) -> SceneGraph:
    """The graph in a frame that is moved, and turned about z."""
    yaw = yaw_of(new_T_old)

    def moved(node: Node) -> Node:
        if node.box is None:
            return node
        center = tuple(transform(new_T_old, np.array(node.box.center)).tolist())
        return node.at(replace(node.box, center=center, yaw=node.box.yaw + yaw))

    rooms, doorways = moved_building(graph.rooms, graph.doorways, new_T_old)
    rise = float(new_T_old[2, 3])
    return replace(
        graph,
        nodes=list(map(moved, graph.nodes)),
        view_yaw=graph.view_yaw + yaw,
        rooms=rooms,
        doorways=doorways,
        storeys=[replace(one, elevation=one.elevation + rise) for one in graph.storeys],
    )


class _Inventory:
    """One visit's objects. `kept` has the ids of those that the other visit also has."""

    def __init__(self, graph: SceneGraph, measured: Measurements, matched: set[int]) -> None:
        self.graph, self.measured, self.supports = graph, measured, graph.supports()
        self.things = [node for node in graph.nodes if node.box and not node.kind.structural]
        self.rows, self.kept = box_rows(node.solid for node in self.things), set(matched)

    @property
    def odd(self) -> list[Node]:
        return [node for node in self.things if node.id not in self.kept]

    def saw_without(self, node: Node, other: '_Inventory') -> bool:
        """Whether this visit looked at where the `other` one has the node, and it was not there."""
        if self.measured.surfaces:
            edge = other.supports.get(node.id)
            holder = other.graph.node(edge.object) if edge else None
            return is_absent(node, holder, other.measured.surfaces, self.measured)
        # With boxes alone, it must have found most of what stood round the spot.
        near = np.linalg.norm(other.rows[:, :2] - node.solid.center[:2], axis=1) < NEIGHBOURHOOD
        around = [n.id in other.kept for n, close in zip(other.things, near, strict=True) if close]
        return sum(around) >= max(2, RECOGNISED * (len(around) - 1))


def changes(
    query: SceneGraph,
    place: SceneGraph,
    pairs: Iterable[tuple[int, int]],
    measured: tuple[Measurements, Measurements],
) -> list[Change]:
    """What has changed between two visits, which must both be in the place's frame.

    `pairs` has the ids, in each graph, of the objects that are known to be the same.
    """
    pairs = [
        (a, b)
        for a, b in pairs
        if math.dist(query.node(a).solid.center, place.node(b).solid.center) < SHIFTED
    ]
    now = _Inventory(query, measured[0], {a for a, _ in pairs})
    then = _Inventory(place, measured[1], {b for _, b in pairs})
    _keep_overlapping(now, then)
    gone = {node.id: now.saw_without(node, then) for node in then.odd}
    found, fresh = list[Change](), {node.id: node for node in now.odd}
    candidates = [(_unlikeness(a, b), a.id, b) for a in now.odd for b in then.odd if gone[b.id]]
    for _, i, old in sorted((c for c in candidates if c[0] < math.inf), key=lambda c: c[0]):
        if i in fresh and gone.pop(old.id, False):
            distance = math.dist(fresh.pop(i).solid.center, old.solid.center)
            found.append(Change('moved', old.label, i, old.id, distance))
    for node in fresh.values():
        kind = 'added' if then.saw_without(node, now) else 'first seen'
        found.append(Change(kind, node.label, node.id, None))
    for i, seen in gone.items():
        found.append(Change('removed' if seen else 'not seen', place.node(i).label, None, i))
    return found


def same_objects(query: SceneGraph, place: SceneGraph) -> tuple[tuple[int, int], ...]:
    """The ids of like objects that are in the same spot, in two graphs with one frame."""
    ours, theirs = (
        [node for node in graph.nodes if node.box and not node.kind.structural]
        for graph in (query, place)
    )
    if not (ours and theirs):
        return ()
    centers = (box_rows(node.solid for node in nodes)[:, :3] for nodes in (ours, theirs))
    distances = cdist(*centers)
    return tuple(
        (ours[i].id, theirs[j].id)
        for i, j in enumerate(distances.argmin(axis=1).tolist())
        if distances[i, j] < SHIFTED
        and distances[:, j].argmin() == i
        and _alike(ours[i], theirs[j])
    )


def _alike(one: Node, other: Node) -> bool:
    return one.kind.akin(other.kind) or UNNAMED in (one.kind.name, other.kind.name)


def _keep_overlapping(now: _Inventory, then: _Inventory) -> None:
    """Mark overlapping objects as kept: one may be seen in part, in pieces or misnamed."""
    rows, count = np.vstack([now.rows, then.rows]), len(now.things)
    a, b = near_pairs(rows, 0.0)
    a, b = a[(a < count) & (b >= count)], b[(a < count) & (b >= count)]
    shares = Pairs(rows[a], rows[b]).enclosed, Pairs(rows[b], rows[a]).enclosed
    for i, j, ours, theirs in zip(a.tolist(), (b - count).tolist(), *shares, strict=True):
        one, other = now.things[i], then.things[j]
        if min(ours, theirs) > 0.4 or (_alike(one, other) and max(ours, theirs) > 0.6):
            # A small thing inside a large one's box says nothing of the large one.
            now.kept |= {one.id} if ours > 0.02 else set()
            then.kept |= {other.id} if theirs > 0.02 else set()


def _unlikeness(a: Node, b: Node) -> float:
    """How much two objects differ; infinite if they cannot be the same one."""
    one, other = (
        np.array([*sorted(box.size[:2]), box.size[2]]) + 0.05 for box in (a.solid, b.solid)
    )
    sizes, colors = abs(np.log(one / other)), {node.attributes.get('color') for node in (a, b)}
    if not a.kind.akin(b.kind) or sizes.max() > SAME_SIZE:
        return math.inf
    recolored = len(colors - {None}) > 1
    if a.kind.name == UNNAMED and (recolored or sizes.max() > SAME_SIZE / 2):
        return math.inf
    return float(sizes.sum() + recolored + 0.05 * math.dist(a.solid.center, b.solid.center))
