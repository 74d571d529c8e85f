"""Pushing chairs in."""

import math
from collections.abc import Sequence

import numpy as np

from scene_graph_ros.geometry.box import box_rows, compare_footprints
from scene_graph_ros.graph.model import Node
from scene_graph_ros.planning.solver.bounds import Bounds
from scene_graph_ros.planning.solver.obstacles import KNEE_ROOM
from scene_graph_ros.planning.tidying.beliefs import is_well_seen
from scene_graph_ros.planning.tidying.choices import Choice

STRAYED = 0.4, 1.5  # metres from a table
AGAINST = 0.3  # metres from a wall
NARROWEST, LOWEST = 0.35, 0.7  # metres; a smaller chair is a piece of one, or shows no back
TUCK = 0.05  # metres of a chair that go under the table's edge


class Seating:
    """The tables that chairs belong at, and the walls that they may have been placed against."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._marks = {n.id: n for n in nodes if _is_sat_at(n) or n.is_a('wall')}
        self._bounds = Bounds({i: node.solid for i, node in self._marks.items()})

    def pushed_in(self, chair: Node) -> list[Choice]:
        """A chair that was left out in the room goes to the nearest table, and faces it."""
        box = chair.solid
        marks = [self._marks[i] for i in self._bounds.near(box, STRAYED[1])]
        marks = [m for m in marks if m.is_a('wall') or abs(m.solid.bottom - box.bottom) < 0.5]
        tables = np.array([_is_sat_at(mark) for mark in marks], bool)
        if not tables.any():
            return []
        rows = box_rows(mark.solid for mark in marks)
        gaps = compare_footprints(np.tile(box.row, (len(rows), 1)), rows)[0]
        gap, table = gaps[tables].min(), marks[np.where(tables, gaps, math.inf).argmin()]
        placed = chair.is_a('armchair') or (gaps[~tables] < AGAINST).any()
        whole = min(box.size[:2]) > NARROWEST and box.size[2] > LOWEST and is_well_seen(chair)
        whole &= chair.kind.misfit(max(box.size[:2]), box.size[2])[1] == 1
        if placed or not whole or not STRAYED[0] < gap < STRAYED[1]:
            return []
        reason = f'it stands {gap:.1f} m from the {table.label}'
        return [Choice(table, reason, 'close by', at, 0.5) for at in _seats(chair, table)]


def _is_sat_at(node: Node) -> bool:
    return node.is_a('table') and node.solid.size[2] > KNEE_ROOM and max(node.solid.size) > 0.8


def _seats(chair: Node, table: Node) -> list[tuple[float, float, float, float]]:
    """A place at each of the table's two nearest sides."""
    top, (depth, width, _) = table.solid, chair.solid.size
    own, half, seats = top.local(np.array(chair.solid.center)), np.divide(top.size, 2), []
    for axis in np.argsort(half[:2] - abs(own[:2])):
        side, room = math.copysign(1, own[axis]), (half - width / 2).clip(0)
        spot = own.clip(-room, room)
        spot[axis], spot[2] = side * (half[axis] + depth / 2 - TUCK), own[2]
        x, y, z = top.placed(spot).tolist()
        seats.append((x, y, z, top.yaw + int(axis) * math.pi / 2 + (side > 0) * math.pi))
    return seats
