"""Furnished rooms that vary by seed, with their true scene graphs."""

import math
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest

import numpy as np

from scene_graph_ros.catalogue.layouts import SHELL_NODES, Layout, layouts, shell
from scene_graph_ros.catalogue.models import closest_model, distortion, models_of
from scene_graph_ros.geometry.box import Box, footprint_gap, half_extents
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.relations import relate

# Clutter for the tops that an artist left bare, or filled with things that we have no model of.
ON_TOP = {
    'table': ['bottle', 'bowl', 'laptop', 'vase', 'cup', 'book'],
    'coffee table': ['bowl', 'cup', 'bottle'],
    'desk': ['monitor', 'laptop', 'table lamp', 'cup', 'bottle'],
    'nightstand': ['table lamp', 'stuffed animal'],
    'stand': ['monitor', 'vase'],
    'cabinet': ['microwave', 'vase', 'bottle'],
}
ON_FLOOR = ['backpack', 'box', 'bag', 'stuffed animal']
HEIGHT = 2.6
SIDES = (3.6, 7.6)  # of the layouts that the camera can walk round, and see across
EYE_LEVEL, TALL_REACH = 1.25, 1.0  # taller things keep this near a wall, out of the camera's way
MIN_FURNITURE = 7
MAX_DISTORTION = 1.2
APART = 0.06
TRIES = 60
_Places = list[tuple[float, float, float]]  # x, y and yaw


@dataclass(frozen=True)
class Item:
    """A model, scaled to its box. `on` is the id of what it stands on, or 0."""

    id: int
    label: str
    model: str
    box: Box
    on: int = 0


@dataclass(frozen=True)
class SimulatedRoom:
    """The floor spans (0, 0) to `size`, at z = 0. `seed` also picks the finishes and the light."""

    size: tuple[float, float]
    items: tuple[Item, ...]
    seed: int

    def shell(self) -> list[Node]:
        return shell(self.size, HEIGHT)

    def graph(self) -> SceneGraph:
        """The true nodes, with the edges that follow from their boxes."""
        return relate(SceneGraph(self.shell() + [Node(i.id, i.label, i.box) for i in self.items]))


def layout_of(seed: int) -> Layout:
    """Living rooms, kitchens and bedrooms take turns."""
    return _walkable()[seed % len(_walkable())]


@cache
def _walkable() -> list[Layout]:
    usable = [one for one in layouts() if SIDES[0] <= min(one.size) and max(one.size) <= SIDES[1]]
    usable = [one for one in usable if sum(map(_is_furniture, one.nodes)) >= MIN_FURNITURE]
    types = ('living room', 'kitchen', 'bedroom')
    turns = zip_longest(*([one for one in usable if one.room_type == name] for name in types))
    return [one for turn in turns for one in turn if one]


def make_room(seed: int) -> SimulatedRoom:
    """An artist's layout, furnished with the catalogue's models, and some clutter."""
    layout, rng = layout_of(seed), np.random.default_rng(seed)
    placer, graph = _Placer(SimulatedRoom(layout.size, (), seed), rng), layout.graph()
    copies: dict[int, Item] = {}
    for node, base in ((n, graph.node(graph.supports()[n.id].object)) for n in layout.nodes):
        holder = copies.get(base.id)
        wanted = base.label == 'floor' or (base.label, node.label) == ('wall', 'tv')
        if (wanted or (holder and _is_top(holder))) and (item := placer.copy(node, base, holder)):
            copies[node.id] = item
    for holder in filter(_is_top, list(placer.items)):
        if all(item.on != holder.id for item in placer.items):
            for label in rng.permutation(ON_TOP[holder.label])[: rng.integers(1, 3)]:
                placer.on_top(placer.pick(str(label)), holder)
    for label in rng.permutation(ON_FLOOR)[: rng.integers(1, 3)]:
        placer.on_floor(placer.pick(str(label)))
    return placer.room()


def change_room(room: SimulatedRoom, seed: int) -> SimulatedRoom:
    """The room on a later day: two things have been moved, one taken away and one brought in."""
    rng = np.random.default_rng([room.seed, seed])
    placer, bearing = _Placer(room, rng), {item.on for item in room.items}
    loose = [
        i for i in room.items if i.id not in bearing and max(i.box.size) < 1 and i.label != 'tv'
    ]
    taken, *moved = (loose[i] for i in rng.permutation(len(loose))[:3])
    tops = list(filter(_is_top, room.items))
    for item in moved:  # old places stay reserved, so that each change can be told from the others
        for top in rng.permutation(len(tops)) if item.on else [0]:
            if placer.on_top(item, tops[top]) if item.on else placer.on_floor(item):
                placer.items.remove(item)
                placer.reserved.append(item)
                break
    absent = [label for label in ON_FLOOR if all(item.label != label for item in room.items)]
    placer.on_floor(placer.pick(str(rng.choice(absent or ON_FLOOR))))
    placer.items.remove(taken)
    return placer.room()


def _is_furniture(node: Node) -> bool:
    return bool(node.box and node.box.bottom < 0.1 and closest_model(node.label, node.box.size))


def _is_top(item: Item) -> bool:
    return item.label in ON_TOP and item.box.top < 1.1


class _Placer:
    """Places items by rejection sampling. Each method returns the item, or None if none fits."""

    def __init__(self, room: SimulatedRoom, rng: np.random.Generator) -> None:
        self._room, self._rng = room, rng
        self.items, self.reserved = list(room.items), list[Item]()

    def room(self) -> SimulatedRoom:
        return replace(self._room, items=tuple(self.items))

    def copy(self, node: Node, base: Node, holder: Item | None) -> Item | None:
        """The closest model to an artist's object, as near to its place as there is room."""
        assert node.box and base.box
        box, hung = node.box, base.label == 'wall'
        model = closest_model(
            'monitor' if node.label == 'tv' and not hung else node.label, box.size
        )
        if model is None:
            return None
        label = model.rpartition('_')[0].replace('_', ' ')
        own = models_of(label)[model]
        if holder and distortion(own, box.size) > MAX_DISTORTION:
            box = replace(box, size=own)
        elif own[2] < EYE_LEVEL:  # the artist's may have a canopy or shelves on top
            box = replace(box, size=(*box.size[:2], min(box.size[2], 1.15 * own[2], EYE_LEVEL)))
        item = Item(self._new_id(), 'tv' if node.label == 'tv' else label, model, box)
        if holder:
            return self.on_top(item, holder, base.box.local(np.array(box.center))[:2].tolist())
        nudges = self._rng.normal(size=(TRIES, 2)) * np.linspace(0, 0.15, TRIES)[:, None]
        reach = half_extents(box.row[None])[0, :2] + (0.002 if hung else 0.03)
        spots = (box.center[:2] + nudges * (not hung)).clip(reach, self._room.size - reach)
        places = [(x, y, box.yaw) for x, y in spots.tolist()]
        return self._first_free(item, places, box.bottom if hung else 0, APART)

    def on_floor(self, item: Item) -> Item | None:
        low, high = np.append(np.multiply(self._room.size, [[0.12], [0.88]]), [[-3], [3]], axis=1)
        return self._first_free(item, self._rng.uniform(low, high, (TRIES, 3)).tolist(), 0, 0.25)

    def on_top(self, item: Item, holder: Item, wanted: list[float] | None = None) -> Item | None:
        slack = (np.array(holder.box.size[:2]) - item.box.size[:2]) / 2 - 0.02
        if slack.min() < 0:
            return None
        offsets = self._rng.uniform(-0.7, 0.7, (TRIES, 2)) * slack  # 0.7 stays on a round top
        if wanted:
            offsets = offsets[np.linalg.norm(offsets - wanted, axis=1).argsort()]
        spots = holder.box.placed(np.column_stack([offsets, np.zeros(TRIES)]))
        spots[:, 2] = holder.box.yaw + self._rng.normal(0, 0.15, TRIES)
        return self._first_free(replace(item, on=holder.id), spots.tolist(), holder.box.top, APART)

    def pick(self, label: str) -> Item:
        models = models_of(label)
        model = str(self._rng.choice(list(models)))
        size = np.multiply(models[model], self._rng.uniform(0.95, 1.05))
        return Item(self._new_id(), label, model, Box((0, 0, 0), tuple(size.tolist())))

    def _new_id(self) -> int:
        return max([SHELL_NODES, *(item.id for item in self.items)]) + 1

    def _first_free(self, item: Item, places: _Places, z: float, gap: float) -> Item | None:
        for x, y, yaw in places:
            box = Box((x, y, z + item.box.size[2] / 2), item.box.size, yaw)
            corners = box.corners()[:, :2]
            sides = np.hstack([corners, self._room.size - corners])
            clear = all(
                footprint_gap(box.row, other.box.row) > (0.6 if other.id == item.id else gap)
                or _tucked(item.label, box, other)
                for other in self.items + self.reserved
                if other.box.top > z + 0.01 and other.box.bottom < box.top + 0.1
            )
            in_the_way = box.top > EYE_LEVEL and sides.max(axis=0).min() > TALL_REACH
            if clear and sides.min() > 0 and not in_the_way:
                self.items.append(replace(item, box=box))
                return self.items[-1]
        return None


def _tucked(label: str, box: Box, table: Item) -> bool:
    """Whether it is a chair that faces a table, with no more than the front of its seat under."""
    ahead = np.array(table.box.center) - box.center
    facing = ahead[0] * math.cos(box.yaw) + ahead[1] * math.sin(box.yaw) > 0
    outside = not table.box.contains(np.array([[*box.center[:2], table.box.center[2]]]), 0.05)[0]
    return label == 'chair' and table.label in ('table', 'desk') and facing and outside
