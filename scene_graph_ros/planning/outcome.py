"""Reducing a series of edits to one goal, and to the fewest edits that give that goal again."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.box import Vector
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.planning.edits import Edit, edit_about
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.ids import unused_ids
from scene_graph_ros.planning.moves import plan, same_thing
from scene_graph_ros.planning.solver.world import World

SAME_PLACE = 0.3  # metres


class NodeIdentity(NamedTuple):
    """The object that an id stood for. A new map may give the same id to another object."""

    id: int
    label: str
    center: Vector

    def among(self, nodes: Mapping[int, Node]) -> Node | None:
        """This node in a newer graph, if it is there.

        It is the node with the same id, unless that has both another label and another place. A
        floor or a wall may get a new id as it grows, so for those the nearest of that label is
        accepted.
        """
        if (own := nodes.get(self.id)) and (
            own.label == self.label or math.dist(own.solid.center, self.center) < SAME_PLACE
        ):
            return own
        planes = (n for n in nodes.values() if n.label == self.label and n.kind.structural)
        nearest = min(planes, key=self._gap, default=None)
        return nearest if nearest and self._gap(nearest) < SAME_PLACE else None

    def _gap(self, node: Node) -> float:
        return math.dist(node.solid.nearest(np.array(self.center)), self.center)


def chained(first: Goal, second: Goal, rng: np.random.Generator) -> Goal:
    """`second` starts where `first` ends. A thing that both move is carried once, if it can be."""
    steps = first.steps + second.steps
    if not first.moves:
        return replace(second, before=first.before, steps=steps)
    moves = first.moves + second.moves
    if len({move.id for move in moves}) < len(moves):
        direct = plan(World.of(first.before), World.of(second.graph), rng)
        moves = moves if direct is None else tuple(direct)
    return replace(second, before=first.before, steps=steps, moves=moves)


def outcome_of(goal: Goal) -> tuple[Edit, ...]:
    """One edit for each thing that the goal changes, with its exact place. Holders come first.

    What only rides on a moved thing needs none.
    """
    old, new = ({node.id: node for node in graph.nodes} for graph in (goal.before, goal.graph))
    supports, edits = goal.graph.supports(), dict[int, Edit]()
    held = goal.before.supports()

    def rides(was: Node, node: Node) -> bool:
        holder = supports[node.id].object
        if was.id not in held or held[was.id].object != holder or not same_thing(was, node):
            return False
        carried = new[holder].solid.placed(old[holder].solid.local(was.solid.row[:3]))
        return math.dist(carried, node.solid.center) < 1e-6

    for move in goal.moves:
        was, node = old.get(move.id), new.get(move.id)
        edits.pop(move.id, None)  # its last move sets its turn
        if node is None and was:
            edits[move.id] = edit_about('remove', was)
        elif node and node.id in supports and not (was and rides(was, node)):
            op = 'add' if was is None else 'relate' if same_thing(was, node) else 'replace'
            box, edge, fresh = node.solid, supports[node.id], op != 'relate'
            edit = edit_about(op, was or node, edge.predicate, new[edge.object], node.label * fresh)
            edits[move.id] = edit._replace(
                size=None if was and not fresh and was.solid.size == box.size else box.size,
                at=(*box.center, box.yaw),
            )
    return tuple(edits.values())


def anchors_of(outcome: Sequence[Edit], graph: SceneGraph) -> tuple[NodeIdentity, ...]:
    named = {i for edit in outcome for i in (edit.subject, edit.object)}
    return tuple(NodeIdentity(n.id, n.label, n.solid.center) for n in graph.nodes if n.id in named)


def on_graph(
    outcome: Sequence[Edit], anchors: Sequence[NodeIdentity], graph: SceneGraph
) -> dict[Edit, Edit]:
    """Translate each edit to a newer graph's ids. Edits whose objects are gone are left out."""
    boxed = {node.id: node for node in graph.nodes if node.box}
    nodes = {anchor.id: node for anchor in anchors if (node := anchor.among(boxed))}
    fresh, kept = unused_ids(node.id for node in graph.nodes), {}
    for edit in outcome:
        if edit.object is not None and edit.object not in nodes:
            continue
        if edit.op == 'add':  # the mapper may have given its id to something else meanwhile
            nodes[edit.subject] = Node(next(fresh), edit.label)
        if subject := nodes.get(edit.subject):
            holder = None if edit.object is None else nodes[edit.object]
            renamed = edit_about(edit.op, subject, edit.predicate, holder, edit.label)
            kept[edit] = renamed._replace(size=edit.size, at=edit.at)
            if edit.op == 'replace':
                nodes[edit.subject] = Node(subject.id, edit.label)
    return kept
