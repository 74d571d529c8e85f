"""Ordering picks and places, so that no object is pulled from a stack or put in a taken spot."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node
from scene_graph_ros.planning.approach.results import BasePose
from scene_graph_ros.planning.sizes import FOLDED
from scene_graph_ros.planning.solver.obstacles import Obstacles
from scene_graph_ros.planning.solver.spots import BASE, ROUNDS
from scene_graph_ros.planning.solver.surfaces import Placement, surfaces
from scene_graph_ros.planning.solver.world import World


class Move(NamedTuple):
    """`start` is None for a thing that is brought in, and `end` for one that is taken away.

    `with_stances` sets `pick_from` and `place_from`, which are where the robot's base stands.
    """

    id: int
    label: str
    start: Box | None
    end: Box | None
    support: int | None
    temporary: bool = False
    pick_from: BasePose | None = None
    place_from: BasePose | None = None

    def to_dict(self) -> dict[str, Any]:
        fields = {key: vars(v) if isinstance(v, Box) else v for key, v in self._asdict().items()}
        return {key: v._asdict() if isinstance(v, BasePose) else v for key, v in fields.items()}


def plan(before: World, after: World, rng: np.random.Generator) -> list[Move] | None:
    """The moves from one world to another; None if an object has nowhere to wait meanwhile."""
    now, moves, parked = before.copy(), [], set[int]()
    pending = [
        i for i in {**before.nodes, **after.nodes} if before.nodes.get(i) is not after.nodes.get(i)
    ]
    leaving = {
        i
        for i in pending
        if i in before.nodes
        and (i not in after.nodes or not same_thing(before.nodes[i], after.nodes[i]))
    }

    def move(node: Node, end: Node | None, support: int | None, temporary: bool = False) -> None:
        start = now.nodes.pop(node.id, None)
        now.holders.pop(node.id, None)
        moves.append(
            Move(
                node.id,
                node.label,
                start.box if start else None,
                end.box if end else None,
                support,
                temporary,
            )
        )
        if end and support is not None:
            now.nodes[node.id], now.holders[node.id] = end, support

    while pending:
        liftable = [i for i in pending if not now.carried(i)]
        if gone := [i for i in liftable if i in leaving]:
            move(now.nodes[gone[0]], None, None)
            leaving.remove(gone[0])
            pending = [i for i in pending if i in after.nodes or i != gone[0]]
        elif (i := next((i for i in liftable if _ready(i, now, after, pending)), None)) is not None:
            move(after.nodes[i], after.nodes[i], after.holders[i])
            pending.remove(i)
        elif stuck := [i for i in liftable if i in now.nodes and i not in parked]:
            i = max(stuck, key=lambda i: now.holders.get(i) in pending)  # unload things first
            if not (spot := _parking(now.nodes[i], now, after, pending, rng)):
                return None
            move(now.nodes[i], *spot, temporary=True)
            parked.add(i)
        else:
            return None
    return moves


def same_thing(one: Node, other: Node) -> bool:
    """Whether one is the other, perhaps moved, and not its replacement."""
    if not (one.box and other.box) or one.label != other.label:
        return False
    same_size = one.box.size == other.box.size or FOLDED in other.extra
    return same_size and one.extra.get('shape') == other.extra.get('shape')


def _ready(node_id: int, now: World, after: World, pending: list[int]) -> bool:
    """Whether all that it will rest on is in place, and nothing is still in its way."""
    node, base = after.nodes[node_id], after.below(node_id)
    others = [i for i in pending if i != node_id]
    sole = node.solid.spanning(node.solid.bottom - BASE, node.solid.bottom)
    heap = (i for i in others if i in after.nodes and after.holders[i] == after.holders[node_id])
    if set(base) & set(others) or any(_is_under(after.nodes[i].solid, sole) for i in heap):
        return False
    unmoved = Obstacles(now.nodes[i] for i in others if i in now.nodes)
    return bool(unmoved.clear_of(node, node.solid.row[None], [after.nodes[i] for i in base])[0])


def _is_under(box: Box, sole: Box) -> bool:
    return abs(box.top - sole.top) < BASE and box.bottom < sole.top and box.shared_volume(sole) > 0


def _parking(
    node: Node, now: World, after: World, pending: list[int], rng: np.random.Generator
) -> tuple[Node, int] | None:
    """The nearest place on a floor or a table that is free now, and in the goal."""
    assert node.box
    obstacles = now.obstacles(*(after.nodes[i] for i in pending if i in after.nodes))
    holders = [
        n for i, n in now.nodes.items() if i not in pending and (n.is_a('floor') or n.is_a('table'))
    ]
    holders.sort(key=lambda holder: not holder.is_a('floor'))
    found = [(spots, one) for one in holders for spots in surfaces(Placement(node.box, one))]
    for (count, margin), (spots, holder) in product(ROUNDS, found):
        if len(rows := spots.draw(count, rng, [node.box])):
            exempt = [holder, *(now.nodes[i] for i in now.below(holder.id))]
            rows = rows[obstacles.clear_of(node, rows, exempt, margin)]
        if len(rows):
            nearest = rows[np.linalg.norm(rows[:, :3] - node.box.center, axis=1).argmin()]
            return node.at(Box.from_row(nearest)), holder.id
    return None
