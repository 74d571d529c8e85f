"""The colour that each class is drawn in, the same in RViz, the report and exports."""

import colorsys
import zlib

from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import UNNAMED

_HUES = {'table': 0.1, 'chair': 0.55, 'sofa': 0.92, 'plant': 0.33, 'bed': 0.75, 'bag': 0.01}


def color_of(node: Node) -> tuple[int, int, int]:
    """8-bit RGB. Structure and unnamed objects are grey."""
    if node.kind.structural or node.label == UNNAMED:
        return (110, 120, 138) if node.kind.structural else (170, 178, 190)
    hashed = zlib.crc32(node.kind.name.encode(errors='replace')) % 1000 / 1000
    hue = next((_HUES[name] for name in node.hierarchy if name in _HUES), hashed)
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.62, 1.0))
    return red, green, blue
