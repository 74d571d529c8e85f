"""Boxes for a whole graph at once: a linear program that stays near a proposal.

Boxes are square to the room, so that every predicate but size is linear in their centres and
sides. Which side of each other two boxes keep is decided only when they meet.
"""

import math
from collections import defaultdict
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from scene_graph_ros.catalogue.layouts import SLAB
from scene_graph_ros.geometry.arrays import BoxRows, Lengths, Parameters
from scene_graph_ros.graph import predicates
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.planning.solver.bearing import Bearing
from scene_graph_ros.planning.solver.layout_constraints import (
    LIFTED,
    MOVED,
    RELATION,
    RESIZED,
    IdPair,
    overlapping,
    separation,
    size_constraints,
    sunk_terms,
)
from scene_graph_ros.planning.solver.linear_boxes import (
    GAP,
    SPARE,
    LinearBox,
    relation_terms,
    within_terms,
)
from scene_graph_ros.planning.solver.program import Linear, Program, Reason, SoftConstraint

ELASTIC = (0.25, 5.0)  # the least and the most that a side may be, as factors of the proposed one
ROUNDS = 40
# When trying sides one at a time fails, a small room gets a few exact searches over them.
SEARCHES, MOST_SEARCHED = 1, 16
# These turn their backs to the side of the room that they were proposed nearest to.
BACKED_BY_WALL = (
    'storage', 'bed', 'sofa', 'stand', 'desk', 'fixture', 'refrigerator', 'curtain', 'counter',
    'stove',
)  # fmt: skip


class Proposal(NamedTuple):
    """(N, 7) boxes in the room's axes, and for seats the share of the height that the seat has."""

    rows: BoxRows
    ledges: dict[int, float]


class Arrangement:
    """The linear program for one proposal.

    The observer looks along +y, and the room's axes are turned from the observer's by `turn`.
    """

    def __init__(
        self, graph: SceneGraph, bearing: Bearing, proposal: Proposal, turn: float
    ) -> None:
        self._graph, self._bearing, self._ledges = graph, bearing, proposal.ledges
        self._turn, self._program, self._constraints = turn, Program(), list[SoftConstraint]()
        self._room = [self._program.variable(least) for least in (1.0, 1.0, 2.3)]
        rows = dict(zip((node.id for node in graph.nodes), proposal.rows, strict=True))
        self._blocks = self._structure(rows)
        self._things = [node.id for node in graph.nodes if node.id not in self._blocks]
        for i in self._things:
            self._blocks[i] = self._thing(graph.node(i), rows[i])
        for i in self._things:
            self._keep_in_place(i, rows)
        for edge in {e[:3]: e for e in (*graph.edges, *bearing.assumed, *bearing.wall.values())}:
            self._constraints += self._demands(Edge(*edge))

    def solve(self) -> tuple[BoxRows, list[Reason]]:
        """The boxes, and what they fail: edges that do not hold, and pairs of ids that overlap."""
        nested, sides = self._bearing.nested(), dict[IdPair, SoftConstraint]()
        pairs = [p for p in combinations(self._things, 2) if frozenset(p) not in nested]
        values, tried, missed = None, defaultdict[Reason, list[Linear]](list), list[Reason]()
        sizes = partial(size_constraints, self._graph.edges, self._blocks)
        apart = partial(separation, self._blocks, self._bearing)
        searches = SEARCHES if len(self._things) <= MOST_SEARCHED else 0
        for _ in range(ROUNDS):
            constraints = [*self._constraints, *sizes(values), *sides.values()]
            if (found := self._program.solve(constraints)) is None:
                break
            values, fresh = (
                found,
                [p for p in overlapping(self._blocks, pairs, found) if p not in sides],
            )
            stuck = [one.reason for one in constraints if one.reason and one.missed(found)]
            missed = stuck + fresh + [w.reason for w in sizes(found) if w.missed(found)]
            jammed = [pair for pair in sides if pair in stuck]
            if not missed or (stuck and not jammed):
                break
            for pair in jammed * (not fresh):
                tried[pair] += sides[pair].choices
            sides = {pair: apart(pair, values, tried[pair]) for pair in (*sides, *fresh)}
            if not fresh and any(len(tried[pair]) > 2 for pair in jammed):
                if (searches := searches - 1) < 0:
                    break
                tried.clear()
                free = [pair for pair in sides if any(set(pair) & set(j) for j in jammed)]
                sides |= {pair: apart(pair, None, []) for pair in free[:MOST_SEARCHED]}
        # With no choices to make, every constraint can be missed at a price.
        assert values is not None
        return np.array([self._row(node.id, values) for node in self._graph.nodes]), missed

    def _row(self, node_id: int, values: Parameters) -> list[float]:
        block = self._blocks[node_id]
        terms = *block.center, *map(block.own, range(3))
        return [*(term.at(values) for term in terms), block.quarter * math.pi / 2]

    def _near(self, term: Linear, target: float, price: float) -> None:
        self._constraints.append(SoftConstraint([term - target], price, exact=True))

    def _structure(self, rows: dict[int, BoxRows]) -> dict[int, LinearBox]:
        """Floors and ceilings span the room. Walls on one side share it between them."""
        (x, y, height), zero, blocks = self._room, Linear(), {}
        walls: list[list[int]] = [[], [], [], []]
        size = np.ptp(np.array(list(rows.values()))[:, :2], axis=0) + 1.0
        floors = {node.id for node in self._graph.nodes if node.is_a('floor')}
        held = (edge for edge in self._graph.edges if edge.predicate in predicates.SUPPORT)
        sloping = {edge.subject for edge in held if edge.object in floors}  # as in an attic
        for node in self._graph.nodes:
            if node.is_a('wall'):
                walls[_quarter(rows[node.id])].append(node.id)
            elif node.kind.structural:
                low, high = (height, height + SLAB) if node.is_a('ceiling') else (zero - SLAB, zero)
                low = zero if node.is_a('ceiling') and node.id in sloping else low
                size, middle = _along_axes(rows[node.id])[:2], (low + high) * 0.5
                blocks[node.id] = LinearBox([zero, zero, middle], [x, y, high - low], np.ones(3), 0)
        for side, wanted in zip(self._room, [*size, 2.6], strict=True):
            self._near(side, wanted, 0.6 * MOVED)
            self._constraints.append(
                SoftConstraint([side - max(0.6 * wanted, min(wanted, 2.4))], 8 * MOVED)
            )
        for quarter, ids in enumerate(walls):
            across, along = quarter % 2, 1 - quarter % 2
            half = self._room[along] * 0.5
            end = half * -1
            for i in sorted(ids, key=lambda i: rows[i][along]):
                center, sides = [zero, zero, height * 0.5], [zero + SLAB, zero + SLAB, height]
                center[across] = (self._room[across] + SLAB) * (0.5 if quarter > 1 else -0.5)
                center[along], sides[along] = self._program.variable(), self._program.variable(0.5)
                blocks[i] = wall = LinearBox(center, sides, np.array([SLAB, 2, 2.6]), quarter)
                self._near(wall.low(along) - end, 0, 2 * MOVED)
                end = wall.high(along)
                self._constraints += [
                    SoftConstraint([g], 10 * RELATION) for g in (wall.low(along) + half, half - end)
                ]
            if ids:
                self._near(end - half, 0, 2 * MOVED)
        return blocks

    def _thing(self, node: Node, row: BoxRows) -> LinearBox:
        if wall := self._bearing.wall.get(node.id):
            row = np.append(row[:6], self._blocks[wall.object].quarter * math.pi / 2)
        elif self._backs_on_a_wall(node):
            row = np.append(row[:6], np.argmax([-row[0], -row[1], row[0], row[1]]) * math.pi / 2)
        wanted = _along_axes(row)
        sides = [
            self._program.variable(max(ELASTIC[0] * s, 0.01), max(ELASTIC[1] * s, 1.5))
            for s in wanted.tolist()
        ]
        block = LinearBox(
            [self._program.variable() for _ in range(3)], sides, row[3:6], _quarter(row)
        )
        for axis in range(3):
            self._near(sides[axis], wanted[axis], RESIZED / max(wanted[axis], 0.05))
            # Shrinking to under half is a last resort.
            self._constraints.append(
                SoftConstraint([sides[axis] - 0.6 * wanted[axis]], 6 * RESIZED / wanted[axis])
            )
            floor = self._room[axis] * (-0.5 if axis < 2 else 0)
            inside = block.low(axis) - floor, floor + self._room[axis] - block.high(axis)
            self._constraints += [SoftConstraint([gap], 10 * RELATION) for gap in inside]
        if self._backs_on_a_wall(node):
            axis, sign = block.quarter % 2, 1 if block.quarter < 2 else -1
            back = block.low(axis) if sign > 0 else block.high(axis)
            self._near(back + self._room[axis] * (sign / 2), 0, 3 * MOVED)
        if wall and node.id not in self._bearing.base and wall.predicate != 'leaning against':
            bottom = row[2] - row[5] / 2
            self._near(block.low(2), bottom * (bottom > 0.25), LIFTED)
        elif node.id not in self._bearing.base:
            self._constraints.append(
                SoftConstraint([block.low(2)], RELATION, (node.id,), exact=True)
            )
        return block

    def _carrier(self, node_id: int) -> int | None:
        """The object that it rests on, if that is not the room itself."""
        edge = self._bearing.base.get(node_id)
        return edge.object if edge and edge.object in self._things else None

    def _backs_on_a_wall(self, node: Node) -> bool:
        return self._carrier(node.id) is None and any(map(node.is_a, BACKED_BY_WALL))

    def _keep_in_place(self, node_id: int, rows: dict[int, BoxRows]) -> None:
        """Pull a box towards its proposed place, which is relative to its carrier if it has one."""
        carrier = self._carrier(node_id)
        for axis, center in enumerate(self._blocks[node_id].center[:2]):
            if carrier is None:
                self._near(center, rows[node_id][axis], MOVED)
            else:
                offset = rows[node_id][axis] - rows[carrier][axis]
                self._near(center - self._blocks[carrier].center[axis], offset, MOVED / 20)

    def _demands(self, edge: Edge) -> list[SoftConstraint]:
        a, b = self._blocks[edge.subject], self._blocks[edge.object]
        gaps, flush = list[Linear](), list[Linear]()
        if self._bearing.base.get(edge.subject) == edge:
            gaps, flush = self._resting(edge, a, b)
        elif self._bearing.wall.get(edge.subject) == edge:
            axis, far = b.quarter % 2, b.quarter > 1
            flush = [b.low(axis) - a.high(axis) if far else a.low(axis) - b.high(axis)]
            gaps = within_terms(a, b, [1 - axis])
            if edge.predicate == 'leaning against' or edge.subject in self._bearing.base:
                self._near(flush[0], 0, 20 * MOVED)  # the wall does not carry it
                gaps.append(Linear() + predicates.CONTACT - SPARE - flush.pop())
        elif edge.predicate == 'same as':
            for axis in range(3):
                self._near(a.own(axis) - b.own(axis), 0, 3 * RESIZED / a.wanted.mean())
        else:
            gaps = list(relation_terms(edge.predicate, a, b, self._turn))
        return [SoftConstraint([term], RELATION, edge, term in flush) for term in gaps + flush]

    def _resting(self, edge: Edge, a: LinearBox, b: LinearBox) -> tuple[list[Linear], list[Linear]]:
        """The terms that must not be negative, and those that must be 0, for `a` to rest on `b`."""
        holder = self._graph.node(edge.object)
        over = [gap - GAP for gap in within_terms(a, b, [0, 1])]
        if holder.is_a('ceiling'):
            return over, [a.high(2) - self._room[2]]
        if holder.kind.structural or not self._bearing.is_sunk(edge):
            return over, [a.low(2) - b.high(2)]
        return sunk_terms(edge.predicate, a, b, over, self._ledges.get(holder.id, 1.0))


def _quarter(row: BoxRows) -> int:
    return int(round(row[6] / (math.pi / 2)) % 4)


def _along_axes(row: BoxRows) -> Lengths:
    return row[[4, 3, 5]] if _quarter(row) % 2 else row[3:6]
