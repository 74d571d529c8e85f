"""What a list of edits asks of a room."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.building import BELOW_FLOOR, DOOR_HEIGHT, Room
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.planning.edits import Aim, Edit
from scene_graph_ros.planning.sizes import folded, has_usual_size
from scene_graph_ros.planning.solver.spots import BASE
from scene_graph_ros.planning.solver.surfaces import OPEN_TOPPED
from scene_graph_ros.planning.solver.world import World, footprint_of

HOLDING = SUPPORT | {'inside'}
WALL_REACH = 0.15  # metres from a room's outline to its walls
TALL = 0.5  # metres; a taller thing that stands on the floor stays on a floor
ELONGATED = 1.2  # a footprint with this ratio of its sides has a long one
SETTLING = 0.1  # metres by which a load may rise or sink onto a replacement
STABLE = 1.5  # a thing topples out if it is this many times taller than its holder is wide


class Demand(NamedTuple):
    subject: int
    predicate: str
    object: int
    wanted: bool


class Problem:
    """The edits as constraints. `loose` has each node that may move, with its possible holders."""

    def __init__(
        self,
        before: World,
        edits: Sequence[Edit],
        fresh: Mapping[Edit, Node],
        building: SceneGraph | None = None,
    ) -> None:
        """`fresh` has the node that each `add` or `replace` brings, in any place.

        `building` has the rooms that edits name.
        """
        self._building = building or SceneGraph()
        self.rooms: dict[int, Room] = {}  # the room, where an edit gave it
        self.protruding = set[int]()  # put in a thing that is too shallow to enclose them
        self.before, self.world, self._fresh = before, before.copy(), fresh
        self.demands: list[Demand] = []
        self.loose: dict[int, list[int]] = {}
        self.rests: dict[int, str] = {}  # the support predicate, where an edit gave it
        self.aims: dict[int, Aim] = {}  # the place to be nearest to, where there is one
        self._stays: dict[int, Aim] = {}  # the same, unless an edit sends the node elsewhere
        self.replaced: dict[int, Node] = {}  # the old thing, where a new one is to take its place
        self._beneath: dict[int, int] = {}  # for what stood on a replaced thing, that one's holder
        self.impossible = False
        self.unsettled = set[int]()  # those that cannot just stay where they are
        for edit in edits:
            self._apply(edit)
        nodes, sent = self.world.nodes, {d.subject for d in self.demands} | self.rooms.keys()
        sent -= self.aims.keys()
        self.aims = {i: aim for i, aim in self._stays.items() if i not in sent} | self.aims
        self.replaced = {i: old for i, old in self.replaced.items() if i not in sent}
        self.impossible |= any(
            d.subject not in nodes or d.object not in nodes for d in self.demands
        )
        for i in self.loose.keys() & nodes.keys():
            banned = {
                d.object for d in self.demands if d[0] == i and not d.wanted and d[1] in HOLDING
            }
            usual = list({at[i]: 0 for at in (self.world.holders, self._beneath) if i in at})
            usual = self._holders_in(self.rooms[i], i) if i in self.rooms else usual
            self.impossible |= not (usual or self.loose[i]) and i in self.rooms
            options = self.loose[i] or [h for h in usual if h not in banned] or self._any_holder(i)
            self.loose[i] = [h for h in options if h not in banned and h in nodes]
        self.loose = {i: options for i, options in self.loose.items() if i in nodes}

    def _any_holder(self, node_id: int) -> list[int]:
        nodes = self.world.nodes
        floors = [i for i, node in nodes.items() if node.is_a('floor')]
        tops = [i for i, node in nodes.items() if node.is_a('table') and i not in self.loose]
        return floors + tops if nodes[node_id].kind.on[:1] == ('floor',) else tops + floors

    def _holders_in(self, room: Room, node_id: int) -> list[int]:
        """What could hold the node in a room: its present holder, then the largest usual ones."""
        nodes, level = self.world.nodes, self._building.storey_of(room).elevation
        node, reach = nodes[node_id], room.polygon.buffer(WALL_REACH)
        there = [
            other
            for other in nodes.values()
            if other.id not in self.loose and other.solid.top - level > -BELOW_FLOOR
            if other.solid.bottom - level < DOOR_HEIGHT and footprint_of(other).intersects(reach)
        ]
        there.sort(key=lambda other: -footprint_of(other).intersection(reach).area)
        classes = {
            'floor': ('floor',),
            'wall': ('wall',),
            'surface': ('table', 'counter', 'cabinet'),
        }
        below = self.before.holder(node_id)
        tall = ('floor',) * bool(below and below.is_a('floor') and node.solid.size[2] > TALL)
        wanted = [classes.get(place, ()) for place in (*tall, *node.kind.on, 'surface', 'floor')]
        found = [other.id for names in wanted for other in there if any(map(other.is_a, names))]
        own = [other.id for other in there if other.id == self.world.holders.get(node_id)]
        return list(dict.fromkeys(own * (node.room == room.id) + found))

    def _apply(self, edit: Edit) -> None:
        world, i = self.world, edit.subject
        for named in (edit.object, None if edit.op == 'add' else i):
            if named is not None and named not in world.nodes:
                self.impossible = True  # an edit that has been set aside would have added it
                return
        if edit.op in ('remove', 'replace'):
            self._unload(i, self._fresh.get(edit))
        if edit.op == 'remove':
            del world.nodes[i]
            world.holders.pop(i, None)
            return
        self.loose.setdefault(i, [])
        if edit.at:
            self.aims[i] = edit.at
            self.unsettled.add(i)
        if edit.room is not None:
            self.rooms[i] = self._building.room(edit.room)
        if edit.label:
            new = self._fresh[edit]
            if i in world.nodes:
                self.replaced[i] = world.nodes[i]
                new = new.at(_in_place_of(world.nodes[i], new))
                self._stays[i] = *new.solid.center, new.solid.yaw
            world.nodes[i] = new
            self.unsettled.add(i)
        elif edit.size:
            world.nodes[i] = folded(world.nodes[i], edit.size)
            self.unsettled.add(i)
        if edit.object is not None:
            other, predicate, wanted = edit.object, edit.predicate, edit.op != 'unrelate'
            if wanted and _protrudes(world.nodes[i], predicate, world.nodes[other]):
                self.protruding.add(i)  # its edge must agree with the boxes
                predicate = 'standing on'
            self.demands.append(Demand(i, predicate, other, wanted))
            if predicate in HOLDING and wanted:
                self.impossible |= self.loose[i] not in ([], [other])
                self.loose[i], self.rests[i] = [other], predicate

    def _unload(self, node_id: int, replacement: Node | None) -> None:
        """Move a node's load onto its replacement if that can hold things, or else down."""
        world, under = self.world, self.world.holders.get(node_id)
        for i in world.carried(node_id):
            self.loose.setdefault(i, [])
            self.unsettled.add(i)
            self._stays[i] = *world.nodes[i].solid.center, world.nodes[i].solid.yaw
            if under is not None:
                self._beneath[i] = under
            if replacement is None or _holds_nothing(replacement):
                del world.holders[i]
                world.holders |= {} if under is None else {i: under}

    def excused(self, node_id: int) -> dict[int, float]:
        """The volume that each neighbour's box shared with that of the thing which it replaces.

        Mapped boxes overlap, and a replacement may overlap as much. The space under a table is
        another matter: it is free only for a chair, and only while there is a table.
        """
        old, new = self.replaced.get(node_id), self.world.nodes[node_id]
        if node_id in self._beneath and self.world.holders.get(node_id) in self.replaced:
            return self._overlaps_of_load(node_id)
        if old is None or (old.is_a('table') and not new.is_a('table')):
            return {}
        return {
            i: shared
            for i, other in self.world.nodes.items()
            if i not in self.loose and (shared := old.solid.shared_volume(other.solid))
            if new.is_a('chair') or not other.is_a('table')
        }

    def _overlaps_of_load(self, node_id: int) -> dict[int, float]:
        """What stays on a replacement may overlap as it did, even if it is a little higher now."""
        box = self.before.nodes[node_id].solid
        column = box.spanning(box.bottom - SETTLING, box.top + SETTLING)
        return {
            i: column.shared_volume(other.solid)
            for i, other in self.before.nodes.items()
            if i != node_id and i not in self.replaced and box.shared_volume(other.solid)
        }

    def group(self, node_id: int) -> list[int]:
        """The node, and everything that moves with it because it stands on it."""
        riders = [i for i in self.world.carried(node_id) if i not in self.loose]
        return [node_id, *(member for rider in riders for member in self.group(rider))]


def _holds_nothing(node: Node) -> bool:
    """False for a class that the vocabulary does not know, since that may have a top."""
    return not node.kind.holds and has_usual_size(node.kind)


def _in_place_of(old: Node, new: Node) -> Box:
    """The new node's box in the old one's place and heading.

    If neither has a front, it is turned so that their long sides are parallel.
    """
    was, size = old.solid, new.solid.size
    crossed = was.size[0] > ELONGATED * was.size[1] and size[1] > ELONGATED * size[0]
    yaw = was.yaw + math.pi / 2 * (crossed and not (old.kind.backed or new.kind.backed))
    return Box((*was.center[:2], was.bottom + size[2] / 2), size, yaw)


def _protrudes(node: Node, predicate: str, holder: Node) -> bool:
    """Whether most of it would stick out of an open container, as a bottle does from a sink."""
    if predicate not in ('standing in', 'lying in') or not any(map(holder.is_a, OPEN_TOPPED)):
        return False
    box, other = node.solid, holder.solid
    return 2 * (other.size[2] - BASE) < box.size[2] < STABLE * max(other.size)
