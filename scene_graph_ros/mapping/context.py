"""Turning the map's nodes into a graph: edges, and box changes that depend on neighbours.

Objects hide the floor that they stand on and the wall that they hang on, so those are extended
behind them. Thin legs and dark pots give no depth, so furniture is extended down to the floor.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.arrays import BoxRows
from scene_graph_ros.geometry.box import Box, box_rows
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import CONTACT, bottom
from scene_graph_ros.graph.relations import Relations

ON_THE_FLOOR, SUNK = 0.1, 0.3  # metres over and under it; the camera's height drifts
FLOOR_REACH, WALL_REACH = 3.0, 1.5  # metres by which each may grow
UNSEEN_LEGS = 0.9
LOWEST_HUNG = 0.5  # metres; furniture that ends lower than this is not hung on its wall
SMALLEST_ON_LEGS = 0.4  # metres


def in_context(graph: SceneGraph, relations: Relations) -> SceneGraph:
    """The graph with its edges, and with the boxes that these call for."""
    graph = replace(graph, nodes=_with_wider_floors(graph.nodes))
    supports = relations.supports(graph)
    held = replace(graph, edges=supports).supports()
    holders = {i: graph.node(edge.object).label for i, edge in held.items()}
    floors = [node.solid for node in graph.nodes if node.label == 'floor']
    loose = [n for n in graph.nodes if n.kind.on[:1] == ('wall',) and holders.get(n.id) != 'wall']
    nodes = [_grounded(node, holders.get(node.id), floors) for node in graph.nodes]
    nodes = _with_wider_walls(nodes, loose)
    if all(new is old for new, old in zip(nodes, graph.nodes, strict=True)):
        return replace(graph, edges=relations.edges(graph, supports))
    graph = replace(graph, nodes=_with_wider_floors(nodes))
    return replace(graph, edges=relations.edges(graph))


def _grounded(node: Node, holder: str | None, floors: list[Box]) -> Node:
    """Extend furniture to the floor if it has no support, or only a wall that it stands beside."""
    places = node.kind.on
    if not ('floor' in places if holder is None else holder == 'wall' and places[:1] == ('floor',)):
        return node
    box, most = node.solid, LOWEST_HUNG if holder else UNSEEN_LEGS
    under = [floor.top for floor in floors if 0 < box.bottom - floor.top < most]
    if under and max(box.size) > SMALLEST_ON_LEGS and min(box.size[:2]) > SMALLEST_ON_LEGS / 2:
        return replace(node, box=box.spanning(max(under), box.top))
    return node


def _with_wider_floors(nodes: Sequence[Node]) -> list[Node]:
    rows = box_rows(node.box for node in nodes if node.box)
    feet = np.column_stack([rows[:, :2], bottom(rows)])
    for floor in (node.solid for node in nodes if node.label == 'floor'):
        hidden = ~floor.contains(feet, ON_THE_FLOOR)
        rows, feet = rows[hidden], feet[hidden]

    def widened(floor: Node) -> Node:
        rise = feet[:, 2] - floor.solid.top
        standing = (rise > -SUNK) & (rise < ON_THE_FLOOR) & floor.solid.contains(feet, FLOOR_REACH)
        return _stretched(floor, rows[standing], across=2)

    return [widened(node) if node.label == 'floor' else node for node in nodes]


def _with_wider_walls(nodes: Sequence[Node], hung: list[Node]) -> list[Node]:
    """Extend walls to cover the `hung` objects that touch their planes."""
    walls, rows = [node for node in nodes if node.label == 'wall'], box_rows(n.solid for n in hung)
    if not (walls and hung):
        return list(nodes)
    planes = box_rows(wall.solid for wall in walls)[:, None]
    x, y, z = (rows[:, :3] - planes[..., :3]).transpose(2, 0, 1)
    cos, sin, turn = np.cos(planes[..., 6]), np.sin(planes[..., 6]), rows[:, 6] - planes[..., 6]
    depth = abs(np.cos(turn)) * rows[:, 3] + abs(np.sin(turn)) * rows[:, 4]
    beyond = np.maximum(abs(cos * y - sin * x) - planes[..., 4] / 2, abs(z) - planes[..., 5] / 2)
    beyond[abs(cos * x + sin * y) - depth / 2 > CONTACT] = np.inf
    nearest = np.where(beyond.min(axis=0) < WALL_REACH, beyond.argmin(axis=0), -1)
    wider = {
        walls[i].id: _stretched(walls[i], rows[nearest == i], across=0)
        for i in set(nearest.tolist()) - {-1}
    }
    return [wider.get(node.id, node) for node in nodes]


def _stretched(sheet: Node, rows: BoxRows, across: int) -> Node:
    """A floor or a wall, grown in its plane to cover some boxes. `across` is its thin axis."""
    if len(rows) == 0:
        return sheet
    box = sheet.solid
    covered = box.local(np.vstack([Box.from_row(row).corners() for row in rows]))
    covered[:, across] = 0
    return replace(sheet, box=Box.around(np.vstack([box.corners(), box.placed(covered)]), box.yaw))
