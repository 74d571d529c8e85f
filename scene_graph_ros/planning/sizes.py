"""How large things of a class are."""

import math

import numpy as np

from scene_graph_ros.catalogue.models import models_of
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import Vector
from scene_graph_ros.graph.vocabulary import Kind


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


def believable(kind: Kind, size: Array) -> Array:
    """A proposed size, brought into its class's range."""
    length = max(size[:2])
    footprint = size[:2] * np.clip(length, *kind.length) / length
    return np.append(footprint, np.clip(size[2], *kind.height)).clip(0.01)
