"""A room that obeys the edits, by the graph's own predicates. Nothing else in it moves."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import RULES, Pairs
from scene_graph_ros.planning.solver.problem import HOLDING, Problem
from scene_graph_ros.planning.solver.ranking import Judge
from scene_graph_ros.planning.solver.spots import AGAINST, INSIDE, ROUNDS, Spots, balanced
from scene_graph_ros.planning.solver.world import Obstacles, World

ATTEMPTS = 6
RANKED = 200  # of the valid places
SHARPNESS = 3.0  # times the log odds, so that a place is likely and not just possible
EFFORT = 1.0  # log odds that a metre of carrying costs
TURNING = 0.5  # and a radian of turning, where a relation may be a reason for it
SAME_TURN = 0.1  # radians


def solve(
    problem: Problem, view_yaw: float, judge: Judge | None, rng: np.random.Generator
) -> World | None:
    """None if no attempt finds room for everything."""
    for attempt in range(0 if problem.impossible else ATTEMPTS if len(problem.loose) > 1 else 1):
        order = rng.permutation(list(problem.loose)).tolist() if attempt else list(problem.loose)
        if world := _Attempt(problem, view_yaw, judge, rng).run(order, may_stay=attempt < 2):
            return world
    return None


class _Attempt:
    """Takes out all that may move, and puts it back a group at a time."""

    def __init__(
        self, problem: Problem, view_yaw: float, judge: Judge | None, rng: np.random.Generator
    ) -> None:
        self._problem, self._view_yaw, self._judge, self._rng = problem, view_yaw, judge, rng
        self._world, self._start = problem.world.copy(), problem.world.nodes

    def run(self, waiting: list[int], may_stay: bool) -> World | None:
        problem, nodes = self._problem, self._world.nodes
        groups = {i: problem.group(i) for i in waiting}
        for i in (member for group in groups.values() for member in group):
            del nodes[i]
        while waiting:
            ready = [i for i in waiting if any(holder in nodes for holder in problem.loose[i])]
            early = {d.subject for d in problem.demands if d.object not in nodes}
            if not ready:
                return None
            waiting.remove(i := min(ready, key=lambda i: i in early))
            holders = (holder for holder in problem.loose[i] if holder in nodes)
            if not any(self._put(groups[i], holder, may_stay) for holder in holders):
                return None
        return self._world

    def _put(self, group: list[int], holder: int, may_stay: bool) -> bool:
        world, before, node = self._world, self._problem.before, self._start[group[0]]
        assert node.box
        same = holder == before.holders.get(node.id) and world.nodes[holder] is before.nodes[holder]
        if same and may_stay and node.id not in self._problem.unsettled:
            later = Obstacles(n for i, n in world.nodes.items() if n is not before.nodes.get(i))
            if self._allowed(group, node.box.row[None], holder, later, 0.0)[0]:
                world.nodes.update({i: self._start[i] for i in group})
                return True
        if (row := next(self._places(group, holder, same), None)) is None:
            return False
        for i, rows in self._rows(group, row[None]).items():
            world.nodes[i] = self._start[i].at(Box.from_row(rows[0]))
        world.holders[node.id] = holder
        return True

    def _places(self, group: list[int], holder: int, same: bool) -> Iterator[Array]:
        """Valid boxes for the group's first node, the best first."""
        world, node = self._world, self._start[group[0]]
        base, obstacles = world.nodes[holder], world.obstacles()
        assert node.box
        hung = base.is_a('wall') or base.is_a('ceiling')
        predicate = self._problem.rests.get(node.id, 'hanging on' if hung else 'standing on')
        predicate = 'standing in' if node.id in self._problem.protruding else predicate
        height = node.box.bottom if same and predicate not in INSIDE else None
        if predicate == 'leaning against':
            height = min((floor.top for floor in world.floors()), default=None)
        edges = [
            Edge(*demand[:3])
            for demand in self._problem.demands
            if demand.wanted and demand.subject == node.id and demand.object in world.nodes
            if demand.predicate not in HOLDING
        ]
        if hung and any(edge.predicate in ('higher than', 'lower than') for edge in edges):
            height = None
        near = [box for edge in edges if (box := world.nodes[edge.object].box)]
        if (
            not near
            and node.id in self._problem.before.nodes
            and node.id not in self._problem.rests
        ):
            near = [node.box]
        if (room := self._problem.rooms.get(node.id)) and near in ([], [node.box]):
            side = room.polygon.area**0.5 / 2
            near = [Box((*room.center, 0), (side, side, 0), base.solid.yaw)]
        if (aim := self._problem.aims.get(node.id)) and base.is_a('floor'):
            base = replace(base, points=None)  # the user vouches for floor that no camera saw
        spots, edges = (
            Spots(node, base, predicate, height),
            [*edges, Edge(node.id, predicate, holder)],
        )
        for count, margin in ROUNDS if base.kind.structural else ROUNDS[:-1]:
            margin *= aim is None
            rows = spots.draw(count, self._rng, near, not margin, aim)
            if predicate in AGAINST and not base.is_a('ceiling'):
                rows = rows[world.faces_the_room(rows)]
            rows = rows[self._allowed(group, rows, holder, obstacles, margin)]
            if aim:
                rows = np.unique(rows, axis=0)
                rows = rows[np.argsort(np.linalg.norm(rows[:, :3] - aim[:3], axis=1))]
            for row in rows if aim else self._likeliest_first(node, rows, edges, near):
                row = spots.settled(row)
                if row is not None and self._allowed(group, row[None], holder, obstacles, 0.0)[0]:
                    yield row
        if predicate in ('standing on', 'lying on') and len(rows := balanced(node, base)):
            yield from rows[self._allowed(group, rows, holder, obstacles, 0.0)]

    def _likeliest_first(
        self, node: Node, rows: Array, edges: list[Edge], near: list[Box]
    ) -> Array:
        """Near what it is related to, or else near where it was, and as real rooms have it.

        A thing that is only given a holder is turned no more than it must be to fit.
        """
        costs, turns = np.zeros(len(rows)), np.zeros(len(rows))
        if (old := self._problem.before.nodes.get(node.id)) and old.label == node.label:
            turns = abs(np.angle(np.exp(1j * (rows[:, 6] - old.solid.yaw))))
        ranks = turns // SAME_TURN * (len(edges) == 1)
        if near:
            middle = np.mean([box.center[:2] for box in near], axis=0)
            costs = np.linalg.norm(rows[:, :2] - middle, axis=1)
        order = np.lexsort((costs * self._rng.uniform(1, 1.5, len(rows)), ranks))
        if self._judge and len(rows) > 1:
            others = {edge.object: self._world.nodes[edge.object] for edge in edges}
            scene, best = (
                SceneGraph([node, *others.values()], view_yaw=self._view_yaw),
                order[:RANKED],
            )
            odds = self._judge(scene, edges, node.id, rows[best]) - EFFORT * costs[best] * (
                len(edges) == 1
            )
            luck = self._rng.gumbel(size=len(best))
            odds = SHARPNESS * (odds - TURNING * turns[best]) + luck
            order[:RANKED] = best[np.lexsort((-odds, ranks[best]))]
        return rows[order]

    def _rows(self, group: list[int], rows: Array) -> dict[int, Array]:
        """Each member's box, for each box of the first."""
        lead, out = self._start[group[0]].box, {group[0]: rows}
        cos, sin = np.cos(rows[:, 6]), np.sin(rows[:, 6])
        for i in group[1:]:
            box = self._start[i].box
            assert lead and box
            x, y, z = lead.local(np.array(box.center))
            out[i] = np.tile(box.row, (len(rows), 1))
            out[i][:, :3] = rows[:, :3] + np.transpose(
                [cos * x - sin * y, sin * x + cos * y, 0 * cos + z]
            )
            out[i][:, 6] += rows[:, 6] - lead.yaw
        return out

    def _allowed(
        self, group: list[int], leads: Array, holder: int, obstacles: Obstacles, margin: float
    ) -> Array:
        """Which boxes for the group's first node meet the demands, and leave every member clear."""
        nodes, rows, ok = self._world.nodes, self._rows(group, leads), np.ones(len(leads), bool)

        def boxes(i: int) -> Array:
            box = None if i in rows else nodes[i].box
            return np.tile(box.row, (len(ok), 1)) if box else rows[i]

        for a, predicate, b, wanted in self._problem.demands:
            if {a, b} & rows.keys() and all(i in rows or i in nodes for i in (a, b)):
                if predicate in HOLDING and not wanted:  # touching it is not resting on it
                    ok &= a != group[0] or b != holder
                else:
                    ok &= RULES[predicate](Pairs(boxes(a), boxes(b), self._view_yaw)) == wanted
        for i in rows.keys() & self._problem.rooms.keys():
            ok &= shapely.contains_xy(self._problem.rooms[i].polygon, rows[i][:, :2])
        under = [nodes[i] for i in (holder, *self._world.below(holder)) if i in nodes]
        for i, own in rows.items():
            if ok.any():
                ok[ok] = obstacles.clear_of(self._start[i], own[ok], under, margin)
        return ok
