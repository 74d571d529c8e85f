"""The colour that each class is drawn in, the same in RViz, the report and exports."""

import colorsys
import zlib

from scene_graph_ros.geometry.arrays import Colors, Directions
from scene_graph_ros.graph.building import Room
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import UNNAMED

_HUES = {'table': 0.1, 'chair': 0.55, 'sofa': 0.92, 'plant': 0.33, 'bed': 0.75, 'bag': 0.01}
_SUN = 0.35, 0.55, 0.76
DOORWAY = 255, 196, 64
_GOLDEN = 0.618  # of the hue circle between rooms, so that those with near ids differ most


def color_of(node: Node | Room) -> tuple[int, int, int]:
    """8-bit RGB. Structure and unnamed objects are grey, and each room has a colour of its own."""
    if isinstance(node, Room):
        return _rgb((node.id % 1000 * _GOLDEN) % 1, 0.45)
    if node.kind.structural or node.label == UNNAMED:
        return (110, 120, 138) if node.kind.structural else (170, 178, 190)
    hashed = zlib.crc32(node.kind.name.encode(errors='replace')) % 1000 / 1000
    return _rgb(next((_HUES[name] for name in node.hierarchy if name in _HUES), hashed), 0.62)


def shaded(node: Node, normals: Directions) -> Colors:
    """A node's colour at each of its points, lit so that its shape shows. Structure is dimmer."""
    light = (0.4 + 0.6 * abs(normals @ _SUN)) * (0.6 if node.kind.structural else 1)
    return (light[:, None] * color_of(node)).astype('u1')


def _rgb(hue: float, saturation: float) -> tuple[int, int, int]:
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, saturation, 1.0))
    return red, green, blue
