"""What a detector reports."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from scene_graph_ros.geometry.arrays import ColorImage


class Detection(NamedTuple):
    """A named box: left, top, right and bottom as fractions of the image."""

    label: str
    score: float
    box: tuple[float, float, float, float]


Detect = Callable[[ColorImage], Iterable[Detection]]  # of an upright (H, W, 3) RGB image
