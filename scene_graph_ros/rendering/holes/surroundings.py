"""What is known round a hole, in the form that every stage of the filling reads."""

from dataclasses import dataclass

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Mask,
    Pixels,
    Raster,
)
from scene_graph_ros.rendering.arrays import LookImage
from scene_graph_ros.rendering.holes.planes import Planes, find_planes
from scene_graph_ros.rendering.smoothing import nearest_numbers

ROUGHNESS = 20.0  # scales the roughness channel so that it compares with RGB from 0 to 255
_UNKNOWN = np.float32(99)


@dataclass(frozen=True, eq=False)
class Surroundings:
    """A window of an RGB-D image. The stages paint into `look`, `known` and `origin`."""

    hole: Mask
    source: Mask  # the pixels that may be copied or continued
    disparity: DisparityImage  # under the hole, that of whatever covered it, or 0
    nearest: DisparityImage  # the disparity of the nearest source pixel that has one
    planes: Planes
    look: LookImage  # (H, W, 4) float32: RGB, and how rough the texture is
    known: Mask  # where `look` has a value
    origin: Pixels  # (H, W, 2): the (u, v) of a source pixel with depth that shows the same surface

    @classmethod
    def of(
        cls, color: ColorImage, disparity: DisparityImage, hole: Mask, source: Mask
    ) -> 'Surroundings':
        """At least one source pixel must have depth."""
        measured = source & (disparity > 0)
        numbers = nearest_numbers(measured, cv2.DIST_L1)[0]
        places = cv2.findNonZero(measured.view(np.uint8)).reshape(-1, 2)
        origin, roughness = places.take(numbers, axis=0), _roughness(color, source)
        # So that a blur brings in no colour from a pixel that is not a source.
        beside = cv2.remap(color, origin.astype(np.float32), None, cv2.INTER_NEAREST)
        color = cv2.copyTo(color, source.view(np.uint8), beside)
        return cls(
            hole=hole,
            source=source,
            disparity=np.ascontiguousarray(disparity),
            nearest=disparity[measured].take(numbers),
            planes=find_planes(disparity * measured),
            look=cv2.merge([color.astype(np.float32), roughness]),
            known=source.copy(),
            origin=origin,
        )


def _roughness(color: ColorImage, source: Mask) -> Raster:
    """The local mean of the fine contrast. Its logarithm keeps an edge from counting as texture.

    Matching on it stops smooth patches from winning everywhere (Newson et al. 2014).
    """
    grey = cv2.GaussianBlur(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY).astype('f4'), (3, 3), 0)
    clear = cv2.erode(source.view(np.uint8), np.ones((5, 5), np.uint8)).astype(np.float32)
    contrast = cv2.log(abs(cv2.Laplacian(grey, -1)) + 0.5) * clear
    share = cv2.blur(clear, (7, 7))
    mean = np.where(share > 0.2, cv2.blur(contrast, (7, 7)) / (share + 1e-6), _UNKNOWN)
    least = cv2.erode(mean, np.ones((9, 9), np.uint8))  # an edge is a thin band, so it vanishes
    return np.where(least < _UNKNOWN, ROUGHNESS * least, np.float32(0))
