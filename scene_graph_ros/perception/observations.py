"""Named masks of a keyframe, from the user's label image or from a detector's boxes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scene_graph_ros.geometry.arrays import DepthImage, Indices, groups
from scene_graph_ros.geometry.grid import clusters
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.graph.vocabulary import kind_of, plain, spelling
from scene_graph_ros.perception.detection import Detection
from scene_graph_ros.perception.segmentation import convex_parts
from scene_graph_ros.sensors.frame import Masks

MIN_PIXELS = 12
INSIDE = 0.75  # the share of a part that must lie in a box to belong to it
BOX_MARGIN = 0.04  # of its sides
DETECTOR_NAMES = {'dining table': 'table', 'diningtable': 'table'}  # COCO's name for every table


@dataclass(frozen=True, eq=False)
class Observation:
    """One object in one keyframe. `pixels` index the flattened working grid."""

    label: str
    score: float
    pixels: Indices
    apart: bool = True  # known to be another object than the others of its class in the frame


def from_masks(masks: Masks, depth: DepthImage, surface: Surface) -> list[Observation]:
    """The user's own segments. Things of one class that do not touch are separate objects."""
    # At an edge, the grid may have taken its depth from the other side.
    agrees = abs(surface.sample(depth) - surface.depth) < 0.02 * surface.depth
    ids = np.where(agrees, surface.sample(masks.ids).astype(np.int64), -1)
    points, found = surface.points.reshape(-1, 3), []
    for value, pixels in groups(ids.ravel()).items():
        if value not in masks.names or kind_of(masks.names[value]).structural:
            continue
        pieces = [pixels]
        if not masks.instances:
            pieces = [pixels[piece] for piece in groups(clusters(points[pixels], 0.05)).values()]
        label, apart = spelling(masks.names[value]), masks.instances
        found += [Observation(label, 1.0, p, apart) for p in pieces if len(p) >= MIN_PIXELS]
    return found


def from_boxes(detections: Iterable[Detection], surface: Surface) -> list[Observation]:
    """Give each box the convex parts that lie inside it, smallest box first.

    A wall or a screen reaches beyond the box of what is printed on it, so that box gets nothing.
    """
    parts = convex_parts(surface)
    sizes, free = np.bincount(parts.ravel()), np.arange(parts.max() + 1) > 0
    found = []
    for detection in sorted(detections, key=_area):
        window = _window(detection, parts.shape)
        inside = np.bincount(parts[window].ravel(), minlength=len(sizes)) > INSIDE * sizes
        pixels = _foreground(np.flatnonzero((inside & free)[parts]), surface)
        if len(pixels) >= MIN_PIXELS:
            free[parts.flat[pixels]] = False
            label = DETECTOR_NAMES.get(plain(detection.label)) or kind_of(detection.label).name
            found.append(Observation(label, detection.score, pixels))
    return found


def _area(detection: Detection) -> float:
    left, top, right, bottom = detection.box
    return (right - left) * (bottom - top)


def _window(detection: Detection, shape: tuple[int, ...]) -> tuple[slice, slice]:
    left, top, right, bottom = detection.box
    x, y = BOX_MARGIN * (right - left), BOX_MARGIN * (bottom - top)
    rows = slice(max(int((top - y) * shape[0]), 0), int((bottom + y) * shape[0]) + 1)
    return rows, slice(max(int((left - x) * shape[1]), 0), int((right + x) * shape[1]) + 1)


def _foreground(pixels: Indices, surface: Surface) -> Indices:
    """The largest connected lump, without what shows through or beside it."""
    if len(pixels) == 0:
        return pixels
    lump = clusters(surface.points.reshape(-1, 3)[pixels], 0.06)
    return np.asarray(pixels[lump == np.bincount(lump).argmax()])
