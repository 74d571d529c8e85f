"""Searching for a room in which every edit holds, without moving anything else."""

from collections.abc import Iterator

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import BoxRows, Mask
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import RULES, Pairs
from scene_graph_ros.planning.edits import Aim
from scene_graph_ros.planning.solver.obstacles import ObstacleModel, Obstacles
from scene_graph_ros.planning.solver.problem import HOLDING, Problem
from scene_graph_ros.planning.solver.ranking import Judge, likeliest, nearest, preference_for
from scene_graph_ros.planning.solver.spots import (
    AGAINST,
    BASE,
    CARRIED,
    INSIDE,
    ROUNDS,
    Round,
    Spots,
    balanced,
)
from scene_graph_ros.planning.solver.surfaces import Placement, surfaces
from scene_graph_ros.planning.solver.world import World

ATTEMPTS = 6
UPON = 'standing on', 'lying on'


def solve(
    problem: Problem, view_yaw: float, judge: Judge | None, rng: np.random.Generator
) -> World | None:
    """The room after the edits; None if no attempt finds a place for everything."""
    for attempt in range(0 if problem.impossible else ATTEMPTS if len(problem.loose) > 1 else 1):
        order = rng.permutation(list(problem.loose)).tolist() if attempt else list(problem.loose)
        if world := _Attempt(problem, view_yaw, judge, rng).run(order, may_stay=attempt < 2):
            return world
    return None


def _searches(
    placement: Placement, judged: bool
) -> Iterator[tuple[Round, list[tuple[Spots, ObstacleModel]]]]:
    """Each round, with its surfaces and what neighbours take up there, in the order to try them.

    A surface is used up before a less trusted one. An aim takes the nearest place on any of them.
    Where places will be `judged` by their room, those in a neighbour's box compete from the start.
    """
    structural, found = placement.holder.kind.structural, surfaces(placement)
    rounds = ROUNDS if structural else ROUNDS[:-1]
    # Where a camera saw the surface, no neighbour stands, whatever that one's box covers. A floor's
    # points are too sparse to show that.
    least: list[tuple[Spots, ObstacleModel]] = [
        (spots, 'points' if spots.seen and not structural else 'box') for spots in found
    ]
    if placement.aim:
        yield from ((Round(one.draws, 0.0), least) for one in rounds)
    for spots, extent in () if placement.aim else least:
        if judged and extent == 'points':
            yield Round(2 * rounds[0].draws, 0.0), [(spots, extent)]
        for one in rounds:
            yield one, [(spots, 'box')]
        if extent == 'points':
            yield rounds[-1], [(spots, extent)]
    for spots in found if placement.rough else ():
        yield rounds[-1], [(spots, 'loose box')]


def _stands_in(node: Node, old: Box, aim: Aim | None) -> bool:
    """Whether a replacement is aimed at the old object's place, and lies over its footprint."""
    box = node.solid
    over = Pairs(box.row[None], old.row[None]).cover[0] > CARRIED
    return bool(over and aim and np.allclose(aim, (*box.center, box.yaw)))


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
            late = {i for i in ready if problem.loose[i][0] not in nodes}  # its first choice is out
            i = min(ready, key=lambda i: (i in late, i not in problem.replaced, i in early))
            waiting.remove(i)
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
        if (row := self._place(group, holder, same)) is None:
            return False
        for i, rows in self._rows(group, row[None]).items():
            world.nodes[i] = self._start[i].at(Box.from_row(rows[0]))
        world.holders[node.id] = holder
        return True

    def _place(self, group: list[int], holder: int, same: bool) -> BoxRows | None:
        """The best valid box for the group's first node."""
        problem, world, node = self._problem, self._world, self._start[group[0]]
        edges = [
            Edge(*demand[:3])
            for demand in problem.demands
            if demand.wanted and demand.subject == node.id and demand.object in world.nodes
            if demand.predicate not in HOLDING
        ]
        placement = self._placement(node, world.nodes[holder], same, edges)
        near, excused = self._landmarks(node, placement.holder, edges), problem.excused(node.id)

        def valid(rows: BoxRows, extent: ObstacleModel, margin: float = 0.0) -> BoxRows:
            obstacles = world.obstacles(extent=extent, excused=excused)
            return rows[self._allowed(group, rows, holder, obstacles, margin)]

        old = problem.replaced.get(node.id)
        in_place = old and same and _stands_in(node, old.solid, placement.aim)
        if in_place and len(valid(node.solid.row[None], 'points')):
            return node.solid.row
        for search, sources in _searches(placement, self._judge is not None):
            found = [
                valid(self._drawn(placement, spots, search, near, extent), extent, search.margin)
                for spots, extent in sources
            ]
            if sum(map(len, found)):
                return self._best(node, placement, sources[0][0], np.vstack(found), edges, near)
        if placement.predicate not in UPON:
            return None
        return next(iter(valid(balanced(node, placement.holder), 'box')), None)

    def _drawn(
        self,
        placement: Placement,
        spots: Spots,
        search: Round,
        near: list[Box],
        extent: ObstacleModel,
    ) -> BoxRows:
        holder = placement.holder
        tight = not search.margin and (extent == 'loose box' or not holder.is_a('floor'))
        rows = spots.draw(search.draws, self._rng, near, tight, placement.aim)
        on_a_wall = placement.predicate in AGAINST and not holder.is_a('ceiling')
        return rows[self._world.faces_the_room(rows)] if on_a_wall else rows

    def _best(
        self,
        node: Node,
        placement: Placement,
        surface: Spots,
        rows: BoxRows,
        edges: list[Edge],
        near: list[Box],
    ) -> BoxRows:
        if placement.aim:
            return nearest(rows, placement.aim)
        if placement.predicate in INSIDE and not placement.holder.is_a('furniture'):
            rows = rows[rows[:, 2] < rows[:, 2].min() + BASE]  # a container fills from below
        edges = [*edges, Edge(node.id, placement.predicate, placement.holder.id)]
        others = {edge.object: self._world.nodes[edge.object] for edge in edges}
        scene = SceneGraph([node, *others.values()], edges, view_yaw=self._view_yaw)
        old = self._problem.before.nodes.get(node.id)
        yaw = old.solid.yaw if old and old.label == node.label else None
        # A seat that is put by a table belongs right up to it.
        free = placement.predicate in UPON and not (
            node.is_a('seat') and any(other.is_a('table') for other in others.values())
        )
        prefer = preference_for(node, placement.holder, surface, self._world, yaw is None)
        return likeliest(rows, scene, near, yaw, self._judge, prefer if free else None, self._rng)

    def _placement(self, node: Node, base: Node, same: bool, edges: list[Edge]) -> Placement:
        """What to search for on one holder. `same` says that the node is on that holder already."""
        problem, world, before = self._problem, self._world, self._problem.before
        hung = base.is_a('wall') or base.is_a('ceiling')
        predicate = problem.rests.get(node.id, 'hanging on' if hung else 'standing on')
        predicate = 'standing in' if node.id in problem.protruding else predicate
        height = node.solid.bottom if same and predicate not in INSIDE else None
        if predicate == 'leaning against':
            height = min((floor.top for floor in world.floors()), default=None)
        if hung and any(edge.predicate in ('higher than', 'lower than') for edge in edges):
            height = None
        contents = [world.nodes[i].solid for i in world.carried(base.id)]
        carried = before.carried(base.id) if base is before.nodes.get(base.id) else []
        vacated = [before.nodes[i].solid for i in carried if i not in world.nodes]
        aim = problem.aims.get(node.id)
        soft = node.is_a('textile')
        return Placement(
            node.solid, base, predicate, height, contents, vacated, aim, world.rough, soft
        )

    def _landmarks(self, node: Node, base: Node, edges: list[Edge]) -> list[Box]:
        """The boxes to search around first: its related objects, its new room, or its old place."""
        problem = self._problem
        if edges:
            return [self._world.nodes[edge.object].solid for edge in edges]
        if room := problem.rooms.get(node.id):
            side = room.polygon.area**0.5 / 2
            return [Box((*room.center, 0), (side, side, 0), base.solid.yaw)]
        return [node.solid] * (node.id in problem.before.nodes and node.id not in problem.rests)

    def _rows(self, group: list[int], rows: BoxRows) -> dict[int, BoxRows]:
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
        self, group: list[int], leads: BoxRows, holder: int, obstacles: Obstacles, margin: float
    ) -> Mask:
        """Which boxes for the group's first node meet the demands, and leave every member clear."""
        nodes, rows, ok = self._world.nodes, self._rows(group, leads), np.ones(len(leads), bool)

        def boxes(i: int) -> BoxRows:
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
