"""Finding which things have moved since a room was remembered, and where each of them was.

A thing has moved only if its surfaces are new here, and a thing that looks like it is missing from
another place.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.planning.ids import unused_ids
from scene_graph_ros.planning.tidying.choices import Choice, distance
from scene_graph_ros.planning.tidying.restoring.assignment import (
    PER_METRE,
    Correspondence,
    assigned,
)
from scene_graph_ros.planning.tidying.restoring.candidates import (
    Candidate,
    lumps,
    remainder,
    side_by_side,
    stands,
    wholes,
    with_pieces,
)
from scene_graph_ros.planning.tidying.restoring.likeness import PER_MISFIT, differences, overlay_of
from scene_graph_ros.planning.tidying.restoring.visits import (
    CLEAR,
    SHIFTED,
    Visit,
    foot_of,
    is_loose,
)

SAME_ROOM = 0.3  # the share of the furniture that must be where they were
MOST_COST = 3.2  # of taking two things for one
UNSEEN = 0.6  # added to it if only one of the two places is in both maps
OTHER_SIDE = 1.0  # added to it if either may be the other side of a thing that has stayed
SHORTLIST = 4  # old things whose shapes are tried, for each new one
WELL_NAMED = 0.7  # the least confidence of a new thing; what a map missed was seen poorly
NEAR_ENOUGH = 0.35  # metres from its old place
ON_THE_FLOOR = 0.1  # metres above it


class OtherRoom(InputError):
    """The remembered room is another one, or is in another frame."""


class Restorer:
    """`graph` is the present map, in which each thing that has moved is one node.

    `moved` has their matches by id. `new` has the ids of the other things that have come, and
    `missing` the nodes that have gone.
    """

    def __init__(self, remembered: SceneGraph, graph: SceneGraph) -> None:
        self._then, self._now = then, now = Visit(remembered), Visit(graph)
        gone, come = then.absent_from(now), now.absent_from(then)
        self._check_room(gone, come)
        self._gone, self._come = ({node.id for node in some} for some in (gone, come))
        sources = [*wholes(then, gone), *lumps(then, gone, now)]
        things = [*wholes(now, come), *self._lumps_of(come)]
        matches = assigned(self._matches(things, sources))
        accounted = {i for match in matches for i in (match.old.node.id, *match.old.whole)}
        self.missing = [
            n for n in gone if is_loose(n) and now.has_seen(n) and n.id not in accounted
        ]
        found = {i for match in matches for i in (match.new.node.id, *match.new.whole)}
        rest, self.moved = [n for n in come if is_loose(n) and n.id not in found], {}
        fresh_ids = unused_ids(node.id for node in graph.nodes)
        for match in (m for m in matches if distance(m.new.node, m.old.node) > SHIFTED):
            whole = with_pieces(match.new, rest)
            rest = [node for node in rest if node.id not in whole.whole]
            if whole.node.id not in whole.whole:  # the rest of that node keeps the id
                whole = whole._replace(node=replace(whole.node, id=next(fresh_ids)))
            self.moved[whole.node.id] = match._replace(new=whole)
        self.new = {node.id for node in rest if then.has_seen(node)}
        self.graph, self._old_supports = self._regrouped(), remembered.supports()

    def is_surely_new(self, node: Node) -> bool:
        """Whether it is new, and not another side of an old thing or a piece of a moved one."""
        if node.id not in self.new or node.points is None:
            return node.id in self.new
        beside = (m.new.node.solid.contains(node.points, CLEAR).any() for m in self.moved.values())
        well_named = (node.confidence or 1) >= WELL_NAMED
        return well_named and self._then.was_clear(node) and not any(beside)

    def choices(self, node: Node) -> list[Choice]:
        """Back where it was, on what held it then. Empty if that holder is not in this map."""
        match = self.moved[node.id]
        old, (x, y, yaw, _) = match.old.node, match.overlay
        edge = self._old_supports.get(old.id)
        if not (holder := self._holder_for(old)):
            return []
        at = x, y, old.solid.bottom + node.solid.size[2] / 2, yaw
        reason = f'it was there when the room was tidy, {distance(node, old):.1f} m from here'
        choice = Choice(holder, reason, edge.predicate if edge else '', at, NEAR_ENOUGH)
        # It had room then, so only what has come since can be in its way.
        return [choice._replace(within=0, obstacles=self.new | self.moved.keys()), choice]

    def _lumps_of(self, come: list[Node]) -> Iterator[Candidate]:
        """The lumps that are most of a new node, or a separate thing that was merged into one."""
        loose = {node.id for node in come if is_loose(node)}
        for one in side_by_side(list(lumps(self._now, come, self._then))):
            if one.node.id in one.whole or (one.node.id in loose and stands(one, self._now)):
                yield one

    def _matches(self, come: list[Candidate], gone: list[Candidate]) -> Iterator[Correspondence]:
        own, old = ([one.node for one in some] for some in (come, gone))
        same_model = self._then.graph.embedding_model == self._now.graph.embedding_model
        was_empty = np.array(list(map(self._then.has_seen, own)), int)
        # What seems gone from a node that is still there may be its far side.
        vacated = np.array([n.id in self._gone and self._now.has_seen(n) for n in old], int)
        # With neither place seen twice, they may as well be two things that look alike.
        costs = np.array([math.inf, UNSEEN, 0])[was_empty[:, None] + vacated]
        for one, row in zip(come, costs + differences(own, old, same_model), strict=True):
            likely = np.flatnonzero(row < MOST_COST)
            ties = PER_METRE * np.array([distance(one.node, old[i]) for i in likely])
            for i in likely[np.argsort(row[likely] + ties)][:SHORTLIST]:
                overlay = overlay_of(one.node, old[i])
                doubt = OTHER_SIDE * self._may_be_a_side(one.node, old[i])
                if (cost := row[i] + PER_MISFIT * overlay.misfit + doubt) < MOST_COST:
                    yield Correspondence(one, gone[i], overlay, cost)

    def _may_be_a_side(self, new: Node, old: Node) -> bool:
        """Whether these may be opposite sides of things that never moved, with no common point."""
        gone, come = self._then.kin_beside(new), self._now.kin_beside(old)
        return bool(gone & self._gone or come & self._come)

    def _regrouped(self) -> SceneGraph:
        graph, nodes = self._now.graph, self._now.nodes
        joined = [m.new for i, m in self.moved.items() if m.new.node is not nodes.get(i)]
        if not joined:
            return graph
        pieces = {i for one in joined for i in one.whole}
        kept: dict[int, Node | None] = {n.id: n for n in graph.nodes if n.id not in pieces}
        taken = np.concatenate([one.rows for one in joined])
        for i in kept.keys() & self._now.owners[taken].tolist():
            kept[i] = remainder(self._now, nodes[i], taken) if is_loose(nodes[i]) else nodes[i]
        rest = [node for node in kept.values() if node]
        among = graph.among({node.id for node in rest})
        return replace(among, nodes=[*rest, *(one.node for one in joined)])

    def _holder_for(self, old: Node) -> Node | None:
        edge, foot = self._old_supports.get(old.id), foot_of(old)
        for i, match in self.moved.items():
            if edge and edge.object in match.old.whole and match.old.node is not old:
                return self.graph.node(i)
        floors = (node for node in self._now.nodes.values() if node.is_a('floor'))
        floor = min(floors, key=lambda n: math.dist(n.solid.nearest(foot), foot), default=None)
        if floor and abs(foot[2] - floor.solid.top) < ON_THE_FLOOR:
            return floor
        base = self._then.nodes.get(edge.object) if edge else None
        holder = self._now.under(old) or (base and self._now.counterpart(base))
        return next((node for node in self.graph.nodes if holder and node.id == holder.id), None)

    def _check_room(self, gone: list[Node], come: list[Node]) -> None:
        shares = []
        for visit, absent in ((self._then, gone), (self._now, come)):
            large = [node for node in visit.nodes.values() if not is_loose(node)]
            # Any two rooms share a corner, so walls count only where there is nothing else.
            fixed = {n.id for n in large if not n.kind.structural} or {n.id for n in large}
            shares.append(1 - len(fixed & {n.id for n in absent}) / max(len(fixed), 1))
        if max(shares) < SAME_ROOM:
            raise OtherRoom(
                'the furniture is not where it was in the remembered room, so this is another room '
                'or another frame; localize the robot in the same map, or remember this room anew'
            )
