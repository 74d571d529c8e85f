"""How large things of a class are."""

import math
from dataclasses import replace

import numpy as np

from scene_graph_ros.catalogue.models import models_of
from scene_graph_ros.geometry.arrays import Lengths
from scene_graph_ros.geometry.box import Box, Vector
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import Kind

FOLDED = 'folded'  # the key in a node's `extra` that says that only its size has changed


def has_usual_size(kind: Kind) -> bool:
    return kind.length[1] <= 16 * kind.length[0] or (kind.width[0] > 0 and not kind.broad)


def usual_size(kind: Kind) -> Vector:
    """That of a catalogue model, the middle of the class's range, or a box for two hands."""
    if sizes := sorted(models_of(kind.name).values(), key=math.prod):
        return sizes[(len(sizes) - 1) // 2]
    if not has_usual_size(kind):
        return 0.05 if kind.flat == 'upright' else 0.4, 0.4, 0.4
    (shortest, longest), (lowest, highest) = kind.length, kind.height
    length, height = math.sqrt(shortest * longest), math.sqrt(max(lowest, highest / 12) * highest)
    width = math.sqrt(math.prod(kind.width)) if kind.width[0] else min(length, 0.8)
    return width, length, height


def believable(kind: Kind, size: Lengths) -> Lengths:
    """A proposed size, brought into its class's range."""
    length = max(size[:2])
    footprint = size[:2] * np.clip(length, *kind.length) / length
    return np.append(footprint, np.clip(size[2], *kind.height)).clip(0.01)


def folded(node: Node, size: Vector) -> Node:
    """The same thing at another size, as a shirt is once it is folded. Its points are scaled."""
    old = node.solid
    box = Box((*old.center[:2], old.bottom + size[2] / 2), size, old.yaw)
    scale = np.divide(size, old.size)
    points = None if node.points is None else box.placed(old.local(node.points) * scale)
    return replace(node, box=box, points=points, parts=(), extra={**node.extra, FOLDED: True})
