"""Networks learned from upright pictures, so the images of a camera on its side are turned."""

import math

import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Pose, Raster
from scene_graph_ros.perception.detection import Detect, Detection
from scene_graph_ros.perception.embedding import Embed, ImageEmbeddings

STEEP = 0.2  # less of "up" than this lies in the image plane: the camera looks straight down or up


def quarter_turns(world_T_camera: Pose) -> int:
    """How many anticlockwise quarter turns bring the world's up nearest to the image's top."""
    right, down = world_T_camera[2, :2]
    if math.hypot(right, down) < STEEP:
        return 0
    return round(math.atan2(right, -down) / (math.pi / 2)) % 4


def turned(image: Raster, turns: int) -> Raster:
    return np.ascontiguousarray(np.rot90(image, turns))


def embed_upright(embed: Embed, color: ColorImage, turns: int) -> ImageEmbeddings:
    """Embeddings, laid out as the image is."""
    semantic, instance = embed(turned(color, turns))
    return ImageEmbeddings(
        turned(semantic, -turns), None if instance is None else turned(instance, -turns)
    )


def detect_upright(detect: Detect, color: ColorImage, turns: int) -> list[Detection]:
    """Detections, with boxes in the image as it is."""
    found = list(detect(turned(color, turns)))
    for _ in range(turns):
        found = [
            Detection(label, score, (1 - bottom, left, 1 - top, right))
            for label, score, (left, top, right, bottom) in found
        ]
    return found
