"""Smoothing masks, and interpolating an image that is known only in places."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    Indices,
    Mask,
    Raster,
)
from scene_graph_ros.geometry.masks import grown


def without_specks(mask: Mask, radius: int) -> Mask:
    """Without whatever is too thin to hold a disc of this radius."""
    return grown(grown(mask, -radius), radius)


def nearest_known(values: Raster, known: Mask) -> tuple[Raster, Raster]:
    """The value of the nearest known pixel, and how far that is. There must be one."""
    numbers, distance = nearest_numbers(known, cv2.DIST_L2)
    return values[known].take(numbers, axis=0), distance


def nearest_numbers(known: Mask, metric: int) -> tuple[Indices, Raster]:
    """Which of the known pixels, in raster order, is nearest to each pixel, and how far it is."""
    distance, numbers = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), metric, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return numbers.astype(np.intp) - 1, distance


def roughly(values: Raster, known: Mask) -> Raster:
    """As `interpolated`, but from every fourth pixel, which is quicker."""
    return cv2.resize(interpolated(values[::4, ::4], known[::4, ::4]), known.shape[::-1])


def interpolated(values: Raster, known: Mask, blur: int = 0) -> Raster:
    """Float32 values everywhere, by push-pull. Detail under `2 ** blur` pixels is averaged away."""
    weights = known.astype(np.float32)
    planes = np.atleast_3d(values).astype(np.float32) * weights[..., None]
    levels: list[Raster] = [np.dstack([planes, weights])]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    result = levels[-1] / levels[-1][..., -1:].clip(1e-12)
    for number in reversed(range(len(levels) - 1)):
        level = levels[number]
        result = cv2.pyrUp(result, dstsize=level.shape[1::-1])
        if number >= blur:
            share = level[..., -1:]
            trust = np.minimum(3 * share, 1)
            result += trust * (level / share.clip(1e-12) - result)
    return np.asarray(result[..., :-1].reshape(values.shape))
