"""Furnished rooms that vary by seed, with their true scene graphs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import Box, footprint_gap
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.relations import relate
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.sim.catalogue import models_of

# What stands along the walls in each type of room, the first ones always.
ALONG_WALLS = {
    'living room': ['sofa', 'stand', 'plant', 'armchair', 'bookshelf', 'plant', 'cabinet'],
    'kitchen': ['refrigerator', 'cabinet', 'plant', 'sofa', 'trash can', 'cabinet'],
    'bedroom': ['bed', 'desk', 'nightstand', 'plant', 'wardrobe', 'armchair'],
    'office': ['desk', 'desk', 'plant', 'sofa', 'bookshelf', 'trash can'],
}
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
SHELL_NODES = 6
TRIES = 60


@dataclass(frozen=True)
class Item:
    """A model, scaled to its box. `on` is the id of what it stands on, or 0."""

    id: int
    label: str
    model: str
    box: Box
    on: int = 0


@dataclass(frozen=True)
class Room:
    """The floor spans (0, 0) to `size`, at z = 0. `seed` also picks the finishes and the light."""

    size: tuple[float, float]
    items: tuple[Item, ...]
    seed: int

    def shell(self) -> list[Node]:
        """The floor, the ceiling and four walls."""
        x, y = self.size
        level = [('floor', -0.01), ('ceiling', HEIGHT + 0.01)]
        boxes = [(label, Box((x / 2, y / 2, z), (x, y, 0.02))) for label, z in level]
        for side in range(4):
            (cx, cy), yaw = _along_wall(self.size, side, 0.5, -0.01)
            boxes.append(
                ('wall', Box((cx, cy, HEIGHT / 2), (0.02, self.size[1 - side % 2], HEIGHT), yaw))
            )
        return [Node(i + 1, label, box) for i, (label, box) in enumerate(boxes)]

    def graph(self) -> SceneGraph:
        """The true nodes, with the edges that follow from their boxes."""
        return relate(SceneGraph(self.shell() + [Node(i.id, i.label, i.box) for i in self.items]))


def make_room(seed: int) -> Room:
    """A room of one of four types, with furniture and clutter."""
    rng = np.random.default_rng(seed)
    layout = _Layout(Room((rng.uniform(5.2, 6.5), rng.uniform(4.6, 5.6)), (), seed), rng)
    wanted = list(ALONG_WALLS.values())[seed % len(ALONG_WALLS)]
    for label in wanted[: rng.integers(4, len(wanted) + 1)]:
        layout.against_wall(label)
    if table := layout.in_middle('table') or layout.in_middle('coffee table'):
        for _ in range(rng.integers(2, 5) * (table.label == 'table')):
            layout.seat_at(table)
    for holder in list(layout.items):
        if holder.label == 'desk':
            layout.seat_at(holder, side=0)
        choices = ON_TOP.get(holder.label, []) if holder.box.top < 1.0 else []
        for label in rng.permutation(choices)[: rng.integers(2, 4)]:
            layout.on_top(str(label), holder)
    for label in rng.permutation(ON_FLOOR)[: rng.integers(1, 3)]:
        layout.on_floor(str(label))
    if rng.random() < 0.6:
        layout.against_wall('tv', lift=rng.uniform(1.0, 1.3))
    return layout.room()


def change_room(room: Room, seed: int) -> Room:
    """The room on a later day: two things have been moved, one taken away and one brought in."""
    rng = np.random.default_rng([room.seed, seed])
    layout = _Layout(room, rng)
    bearing = {item.on for item in room.items}
    loose = [
        i for i in room.items if i.id not in bearing and max(i.box.size) < 1 and i.label != 'tv'
    ]
    taken, *moved = (loose[i] for i in rng.permutation(len(loose))[:3])
    tops = [item for item in room.items if item.label in ON_TOP and item.box.top < 1.0]
    for item in moved:  # old places stay reserved, so that each change can be told from the others
        for top in rng.permutation(len(tops)) if item.on else [0]:
            fresh = (
                layout.on_top(item.label, tops[top], item)
                if item.on
                else layout.on_floor(item.label, item)
            )
            if fresh:
                layout.items.remove(item)
                layout.reserved.append(item)
                break
    absent = [label for label in ON_FLOOR if all(item.label != label for item in room.items)]
    layout.on_floor(str(rng.choice(absent)))
    layout.items.remove(taken)
    return layout.room()


def _along_wall(
    size: tuple[float, float], side: int, part: float, off: float
) -> tuple[tuple[float, float], float]:
    """The point `off` metres into the room, `part` of the way along a wall, and the yaw inward."""
    x, y = size
    points = [(off, y * part), (x * part, off), (x - off, y * part), (x * part, y - off)]
    return points[side], side * math.pi / 2


class _Layout:
    """Places items by rejection sampling. Each method returns the item, or None if none fits."""

    def __init__(self, room: Room, rng: np.random.Generator) -> None:
        self._room, self._rng = room, rng
        self.items, self.reserved = list(room.items), list[Item]()

    def room(self) -> Room:
        return replace(self._room, items=tuple(self.items))

    def against_wall(self, label: str, lift: float = 0.0) -> Item | None:
        item = self._pick(label)
        off = item.box.size[0] / 2 + (0.005 if lift else self._rng.uniform(0.03, 0.12))
        places = [
            _along_wall(self._room.size, int(self._rng.integers(4)), self._rng.random(), off)
            for _ in range(TRIES)
        ]
        return self._first_free(item, places, lift, 0.2)

    def in_middle(self, label: str) -> Item | None:
        spots = np.multiply(self._room.size, self._rng.uniform(0.35, 0.65, (TRIES, 2)))
        return self._first_free(self._pick(label), self._turned(spots), 0, 0.55)

    def on_floor(self, label: str, item: Item | None = None) -> Item | None:
        spots = np.multiply(self._room.size, self._rng.uniform(0.12, 0.88, (TRIES, 2)))
        return self._first_free(item or self._pick(label), self._turned(spots), 0, 0.25)

    def seat_at(self, table: Item, side: int | None = None) -> Item | None:
        """A chair that faces the table, pushed part of the way under it or drawn back."""
        places = []
        for _ in range(TRIES):
            turn = int(self._rng.integers(4)) if side is None else side
            out = table.box.size[turn % 2] / 2 + self._rng.uniform(0.08, 0.4)
            along = self._rng.uniform(-1, 1) * max(table.box.size[1 - turn % 2] / 2 - 0.42, 0)
            yaw = table.box.yaw + turn * math.pi / 2
            places.append(
                (_offset(table.box, yaw, out, along), yaw + math.pi + self._rng.normal(0, 0.12))
            )
        return self._first_free(self._pick('chair'), places, 0, 0.12, table.id)

    def on_top(self, label: str, holder: Item, item: Item | None = None) -> Item | None:
        item = replace(item or self._pick(label), on=holder.id)
        slack = (np.array(holder.box.size[:2]) - item.box.size[:2]) / 2 - 0.03
        if slack.min() < 0:
            return None
        offsets = self._rng.uniform(-0.7, 0.7, (TRIES, 2)) * slack  # 0.7 stays on a round top
        yaws = holder.box.yaw + self._rng.normal(0, 0.15, TRIES)
        places = [
            (_offset(holder.box, holder.box.yaw, *xy), yaw)
            for xy, yaw in zip(offsets, yaws, strict=True)
        ]
        return self._first_free(item, places, holder.box.top, 0.06, holder.id)

    def _pick(self, label: str) -> Item:
        models = models_of(label)
        model = str(self._rng.choice(list(models)))
        scale = self._rng.uniform(0.95, 1.05)
        if label == 'plant':
            scale = self._rng.uniform(0.6, 1.0) / max(models[model])
        elif kind_of(label).is_a('cup'):
            scale *= 1.15
        item_id = max([SHELL_NODES, *(item.id for item in self.items)]) + 1
        return Item(
            item_id, label, model, Box((0, 0, 0), tuple(np.multiply(models[model], scale).tolist()))
        )

    def _turned(self, spots: Array) -> list[tuple[tuple[float, float], float]]:
        return [((x, y), self._rng.uniform(-math.pi, math.pi)) for x, y in spots.tolist()]

    def _first_free(
        self,
        item: Item,
        places: list[tuple[tuple[float, float], float]],
        z: float,
        gap: float,
        but: int = 0,
    ) -> Item | None:
        for (x, y), yaw in places:
            box = Box((float(x), float(y), z + item.box.size[2] / 2), item.box.size, float(yaw))
            corners = box.corners()[:, :2]
            clear = all(
                footprint_gap(box.row, other.box.row) > (0.6 if other.id == item.id else gap)
                for other in self.items + self.reserved
                if other.id != but
                and other.box.top > z + 0.01
                and other.box.bottom < box.top + 0.3 * (not but)
            )
            if clear and (corners > 0).all() and (corners < self._room.size).all():
                self.items.append(replace(item, box=box))
                return self.items[-1]
        return None


def _offset(box: Box, yaw: float, ahead: float, left: float) -> tuple[float, float]:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return box.center[0] + cos * ahead - sin * left, box.center[1] + sin * ahead + cos * left
