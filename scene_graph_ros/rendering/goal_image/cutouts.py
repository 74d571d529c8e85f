"""Objects cut out of pictures."""

from collections.abc import Mapping

import cv2
import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.files import PathLike
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Mask,
    Probabilities,
    Raster,
)
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.rendering.arrays import RgbaImage
from scene_graph_ros.sensors.recordings.photos import read_picture

Sources = Mapping[str, PathLike | ColorImage | RgbaImage]
WORKING, KEPT = 128, 1024  # the longer side at which a picture is cut, and at which it is kept


def cutouts(sources: Sources) -> dict[str, RgbaImage]:
    """Tight RGBA for each label. An opaque picture is taken to show one thing, in its middle."""
    found = {}
    for label, source in sources.items():
        image = source if isinstance(source, np.ndarray) else read_picture(source)[0]
        if (
            image.dtype != np.uint8
            or image.shape[2:] not in ((3,), (4,))
            or min(image.shape[:2]) < 8
        ):
            raise InputError(f'the picture of {label} must be uint8 RGB or RGBA, of 8x8 or more')
        image = _at_most(image, KEPT)
        if image.shape[2] == 3 or image[..., 3].min() == 255:
            v, u = (abs(np.linspace(-1, 1, side)) for side in image.shape[:2])
            chances = np.where(np.maximum(v[:, None], u) < 0.96, 0.6, 0).astype(np.float32)
            image = np.dstack([image[..., :3], grabbed(image[..., :3], chances) * np.uint8(255)])
        if not (solid := image[..., 3] > 127).any():
            raise InputError(f'nothing stands out in the picture of {label}; give one with alpha')
        found[plain(label)] = image[around(solid, 0, 0)]
    return found


def grabbed(color: ColorImage, chances: Probabilities) -> Mask:
    """A mask with its outline on the colour's edges. `chances` is 0 where it surely is not."""
    small = _at_most(np.ascontiguousarray(color), WORKING)
    known = cv2.resize(chances, small.shape[1::-1])
    kinds = np.array([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD], np.uint8)
    marks = kinds[np.digitize(known, (0.02, 0.5, 0.93))]
    if min((known >= 0.5).sum(), (known < 0.5).sum()) < 10:
        return chances >= 0.5
    cv2.setRNGSeed(0)
    cv2.grabCut(
        small, marks, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK
    )
    return cv2.resize((marks & 1).astype(np.float32), chances.shape[::-1]) > 0.5


def _at_most(image: Raster, side: int) -> Raster:
    scale = min(side / max(image.shape[:2]), 1)
    return resized(image, *(max(round(scale * length), 1) for length in image.shape[1::-1]))
