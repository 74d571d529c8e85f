"""Things that take less room once they are tidied: clothes fold, and loose papers are gathered."""

from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.box import Box, Vector
from scene_graph_ros.graph.model import Node
from scene_graph_ros.planning.tidying.beliefs import SLACK
from scene_graph_ros.planning.tidying.choices import Choice, encloses

FOLDED = 0.36, 0.28, 0.1  # metres
SHEET = 0.3, 0.22, 0.02  # metres; A4 and letter paper both fit
SPREAD = 2.0  # a mapped paper with this many times a sheet's area is several sheets


def is_foldable(node: Node) -> bool:
    soft = node.kind.name == 'textile' or any(map(node.is_a, ('clothes', 'towel', 'blanket')))
    return soft and not node.is_a('hat')


def packed_size(node: Node) -> Vector:
    """Its size once it is folded or gathered; its own size if it can be neither."""
    x, y, z = size = node.solid.size
    sheets = node.kind.name == 'paper' and node.points is not None
    if is_foldable(node):
        length, width, height = FOLDED
    elif sheets and (x - SLACK) * (y - SLACK) > SPREAD * SHEET[0] * SHEET[1]:
        length, width, height = SHEET
    else:
        return size
    most = (length, width) if x > y else (width, length)
    return min(x, most[0]), min(y, most[1]), min(z, height)


def put_away(node: Node, holder: Node, reason: str) -> Choice:
    """Clothes are folded to go into something."""
    if is_foldable(node) and encloses(holder):
        return Choice(holder, reason, size=packed_size(node))
    return Choice(holder, reason)


def resized(node: Node, size: Vector) -> Node:
    """With its points scaled to match."""
    old = node.solid
    box = Box((*old.center[:2], old.bottom + size[2] / 2), size, old.yaw)
    scale = np.divide(size, old.size)
    points = None if node.points is None else box.placed(old.local(node.points) * scale)
    return replace(node, box=box, points=points, parts=())
