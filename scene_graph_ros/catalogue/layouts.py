"""The artist-made rooms of AI2-THOR, as labels and boxes."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from scene_graph_ros.catalogue.models import FOLDER
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.relations import relate

FILE = FOLDER / 'layouts.npz'
SLAB = 0.02  # the thickness of a floor, wall or ceiling
SHELL_NODES = 6
FAMILY = 5  # the apartments come in runs of this many, which share their walls


@dataclass(frozen=True)
class Layout:
    """An artist's room, whose floor spans (0, 0) to `size`. No model learns a `held_out` one."""

    room_type: str
    size: tuple[float, float]
    height: float
    nodes: tuple[Node, ...]  # the largest first
    held_out: bool

    def graph(self) -> SceneGraph:
        nodes = [*shell(self.size, self.height), *self.nodes]
        return relate(SceneGraph(nodes, extra={'room_type': self.room_type}))


@cache
def layouts() -> tuple[Layout, ...]:
    with np.load(FILE) as file:
        types, sizes, labels = (file[name].tolist() for name in ('types', 'sizes', 'labels'))
        boxes, counts = file['boxes'] / 1000, file['counts'].tolist()
    found: list[Layout] = []
    for number, (room_type, (x, y, height)) in enumerate(zip(types, sizes, strict=True)):
        rows = enumerate(range(start := sum(counts[:number]), start + counts[number]))
        nodes = tuple(Node(SHELL_NODES + 1 + i, labels[k], Box.from_row(boxes[k])) for i, k in rows)
        held_out = number // (FAMILY if room_type == 'apartment' else 1) % 6 == 5
        found.append(Layout(room_type, (x, y), height, nodes, held_out))
    return tuple(found)


def shell(size: tuple[float, float], height: float) -> list[Node]:
    """The floor, the ceiling and four walls of a room that spans (0, 0) to `size`."""
    (x, y), off = size, SLAB / 2
    level = [('floor', -off), ('ceiling', height + off)]
    boxes = [(label, Box((x / 2, y / 2, z), (x, y, SLAB))) for label, z in level]
    middles = (-off, y / 2), (x / 2, -off), (x + off, y / 2), (x / 2, y + off)
    boxes += [
        ('wall', Box((*xy, height / 2), (SLAB, size[1 - side % 2], height), side * math.pi / 2))
        for side, xy in enumerate(middles)
    ]
    return [Node(i + 1, label, box) for i, (label, box) in enumerate(boxes)]
