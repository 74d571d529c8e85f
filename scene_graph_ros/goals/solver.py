"""A room that obeys the edits, by the graph's own predicates. Nothing else in it moves."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import Box, wrap
from scene_graph_ros.geometry.poses import transform, yaw_pose
from scene_graph_ros.goals.edits import Edit
from scene_graph_ros.goals.spots import AGAINST, INSIDE, Spots, as_box
from scene_graph_ros.goals.world import Obstacles, World
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.predicates import RULES, SUPPORT, Pairs

# Places drawn, and the gap kept from other things. A roomy place is looked for first.
ROUNDS = ((300, 0.05), (3000, 0.0))
ATTEMPTS = 6
HOLDING = SUPPORT | {'inside'}


class Demand(NamedTuple):
    subject: int
    predicate: str
    object: int
    wanted: bool


def placed(node: Node, row: Array) -> Node:
    """The node at another box, with its points."""
    assert node.box
    box = as_box(np.append(row[:6], wrap(row[6])))
    if node.points is None:
        return replace(node, box=box)
    return replace(
        node, box=box, points=transform(yaw_pose(box.center, box.yaw), node.box.local(node.points))
    )


class Problem:
    """What the edits ask. `loose` has each node that may move, with its possible holders."""

    def __init__(self, before: World, edits: Sequence[Edit], view_yaw: float) -> None:
        self.before, self.world, self._view_yaw = before, before.copy(), view_yaw
        self.demands: list[Demand] = []
        self.loose: dict[int, list[int]] = {}
        self.rests: dict[int, str] = {}  # the support predicate, where an edit gave it
        self.impossible, self._new = False, set[int]()
        for edit in edits:
            self._apply(edit)
        nodes = self.world.nodes
        self.impossible |= any(
            d.subject not in nodes or d.object not in nodes for d in self.demands
        )
        for i in self.loose.keys() & nodes.keys():
            banned = {
                d.object for d in self.demands if d[0] == i and not d.wanted and d[1] in HOLDING
            }
            usual = [self.world.holders[i]] if i in self.world.holders else []
            options = self.loose[i] or [h for h in usual if h not in banned] or self._any_holder(i)
            self.loose[i] = [h for h in options if h not in banned and h in nodes]
        self.loose = {i: options for i, options in self.loose.items() if i in nodes}

    def _any_holder(self, node_id: int) -> list[int]:
        nodes = self.world.nodes
        floors = [i for i, node in nodes.items() if node.is_a('floor')]
        tops = [i for i, node in nodes.items() if node.is_a('table') and i not in self.loose]
        return floors + tops if nodes[node_id].kind.on[:1] == ('floor',) else tops + floors

    def _apply(self, edit: Edit) -> None:
        world, i = self.world, edit.subject
        for named in (edit.object, None if edit.op == 'add' else i):
            if named is not None and named not in world.nodes:
                self.impossible = True  # an edit that has been set aside would have added it
                return
        if edit.op in ('remove', 'replace'):
            for other in world.carried(i):
                self.loose.setdefault(other, [])
                self._new.add(other)
                if edit.op == 'remove' and (under := world.holders.get(i)) is not None:
                    world.holders[other] = under
                elif edit.op == 'remove':
                    del world.holders[other]
        if edit.op == 'remove':
            del world.nodes[i]
            world.holders.pop(i, None)
            return
        self.loose.setdefault(i, [])
        if edit.label:
            old = world.nodes[i].box if i in world.nodes else None
            size = edit.size or _usual_size(Node(i, edit.label))
            center = (*old.center[:2], old.bottom + size[2] / 2) if old else (0.0, 0.0, 0.0)
            world.nodes[i] = Node(i, edit.label, Box(center, size, old.yaw if old else 0.0))
            self._new |= {i} if old is None or size != old.size else set()
        if edit.object is not None:
            self.demands.append(Demand(i, edit.predicate, edit.object, edit.op != 'unrelate'))
            if edit.predicate in HOLDING and edit.op != 'unrelate':
                self.impossible |= self.loose[i] not in ([], [edit.object])
                self.loose[i], self.rests[i] = [edit.object], edit.predicate

    def solve(self, rng: np.random.Generator) -> World | None:
        """None if no attempt finds room for everything."""
        for attempt in range(0 if self.impossible else ATTEMPTS if len(self.loose) > 1 else 1):
            world, waiting = self.world.copy(), list(self.loose)
            if attempt:
                rng.shuffle(waiting)
            groups = {i: self._group(i) for i in waiting}
            for i in (member for group in groups.values() for member in group):
                del world.nodes[i]
            while waiting:
                ready = [i for i in waiting if any(h in world.nodes for h in self.loose[i])]
                free = [
                    i
                    for i in ready
                    if all(d.object in world.nodes for d in self.demands if d[0] == i)
                ]
                if not ready or not self._place(
                    world, groups[i := (free or ready)[0]], rng, attempt < 2
                ):
                    break
                waiting.remove(i)
            else:
                return world
        return None

    def _group(self, node_id: int) -> list[int]:
        """It, and all that rides on it."""
        riders = [i for i in self.world.carried(node_id) if i not in self.loose]
        return [node_id, *(member for rider in riders for member in self._group(rider))]

    def _place(
        self, world: World, group: list[int], rng: np.random.Generator, may_stay: bool
    ) -> bool:
        node, obstacles = self.world.nodes[group[0]], Obstacles(world.nodes.values())
        assert node.box
        was = self.before.holders.get(node.id)
        for holder in (h for h in self.loose[node.id] if h in world.nodes):
            exempt, base = [holder, *world.below(holder)], world.nodes[holder]
            predicate = self.rests.get(node.id) or (
                'hanging on' if base.is_a('wall') or base.is_a('ceiling') else ''
            )
            same = holder == was and base is self.before.nodes.get(holder)
            if same and may_stay and node.id not in self._new:
                rows = self._rows(group, node.box.row[None])
                later = [
                    other
                    for i, other in world.nodes.items()
                    if other is not self.before.nodes.get(i)
                ]
                if self._allowed(world, rows, Obstacles(later), exempt, 0.0, holder)[0]:
                    world.nodes |= {i: self.world.nodes[i] for i in group}
                    return True
            height = node.box.bottom if same and predicate not in INSIDE else None
            if predicate == 'leaning against':
                height = min(
                    (n.box.top for n in world.nodes.values() if n.box and n.is_a('floor')),
                    default=None,
                )
            spots = Spots(node, base, predicate, height)
            for count, margin in ROUNDS:
                drawn = self._likeliest_first(
                    world, node, spots.draw(count, rng, tight=not margin), rng
                )
                if len(drawn) and predicate in AGAINST:
                    drawn = drawn[_over_a_floor(world, drawn)]
                if len(drawn) == 0:
                    continue
                for row in drawn[
                    self._allowed(
                        world, self._rows(group, drawn), obstacles, exempt, margin, holder
                    )
                ]:
                    if (row := spots.settled(row)) is None:
                        continue
                    rows = self._rows(group, row[None])
                    if self._allowed(world, rows, obstacles, exempt, 0.0, holder)[0]:
                        world.nodes |= {i: placed(self.world.nodes[i], rows[i][0]) for i in group}
                        world.holders[node.id] = holder
                        return True
        return False

    def _likeliest_first(
        self, world: World, node: Node, rows: Array, rng: np.random.Generator
    ) -> Array:
        """Near what it is related to, or else near where it was."""
        related = [
            world.nodes.get(d.object)
            for d in self.demands
            if d[0] == node.id and d.wanted and d[1] not in HOLDING
        ]
        marks = [
            other.box.center
            for other in related or [self.before.nodes.get(node.id)]
            if other and other.box
        ]
        if not marks or (node.id in self.rests and not related):
            return rows
        distance = np.linalg.norm(rows[:, :2] - np.mean(marks, axis=0)[:2], axis=1)
        return rows[np.argsort(distance * rng.uniform(1, 1.5, len(rows)))]

    def _rows(self, group: list[int], rows: Array) -> dict[int, Array]:
        """Each member's box, for each box of the first."""
        lead, out = self.world.nodes[group[0]].box, {group[0]: rows}
        for i in group[1:]:
            box = self.world.nodes[i].box
            assert lead and box
            (x, y, z), cos, sin = (
                lead.local(np.array(box.center)),
                np.cos(rows[:, 6]),
                np.sin(rows[:, 6]),
            )
            out[i] = np.tile(box.row, (len(rows), 1))
            out[i][:, :3] = rows[:, :3] + np.column_stack(
                [cos * x - sin * y, sin * x + cos * y, 0 * cos + z]
            )
            out[i][:, 6] += rows[:, 6] - lead.yaw
        return out

    def _allowed(
        self,
        world: World,
        rows: dict[int, Array],
        obstacles: Obstacles,
        exempt: list[int],
        margin: float,
        holder: int,
    ) -> Array:
        lead = next(iter(rows))
        ok = np.ones(len(rows[lead]), bool)

        def boxes(i: int) -> Array:
            box = None if i in rows else world.nodes[i].box
            return np.tile(box.row, (len(ok), 1)) if box else rows[i]

        for a, predicate, b, wanted in self.demands:
            if {a, b} & rows.keys() and all(i in rows or i in world.nodes for i in (a, b)):
                if predicate in HOLDING and not wanted:  # touching it is not resting on it
                    ok &= a != lead or b != holder
                else:
                    ok &= RULES[predicate](Pairs(boxes(a), boxes(b), self._view_yaw)) == wanted
        for i, own in rows.items():
            if ok.any():
                ok[ok] = obstacles.clear_of(self.world.nodes[i], own[ok], exempt, margin)
        return ok


def _over_a_floor(world: World, rows: Array) -> Array:
    """A wall has two faces, and only one of them may be in the room."""
    floors = [n.box.spanning(-1e7, 1e7) for n in world.nodes.values() if n.box and n.is_a('floor')]
    ahead = rows[:, :3] + 0.4 * np.column_stack(
        [np.cos(rows[:, 6]), np.sin(rows[:, 6]), 0 * rows[:, 6]]
    )
    return np.any([floor.contains(ahead) for floor in floors] or [np.ones(len(rows), bool)], axis=0)


def _usual_size(node: Node) -> tuple[float, float, float]:
    (shortest, longest), (lowest, highest) = node.kind.length, node.kind.height
    if longest > 16 * shortest:
        raise InputError(
            f'there is no usual size for {node.label!r}; give the edit a size: [x, y, z]'
        )
    length, height = math.sqrt(shortest * longest), math.sqrt(max(lowest, highest / 12) * highest)
    return (
        0.2 * length if node.kind.flat == 'upright' and node.is_a('tv') else min(length, 0.8),
        length,
        height,
    )
