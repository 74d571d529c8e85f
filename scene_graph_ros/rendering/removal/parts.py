"""The connected parts of masks, and the margin by which a mask from depth may miss colour."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    Counts,
    Lengths,
    Mask,
    Raster,
)
from scene_graph_ros.geometry.masks import grown

MISALIGNED = 0.008  # the share of the image's width by which depth may miss colour


def slack(image: Raster) -> int:
    """Pixels by which depth and colour may disagree."""
    return max(round(MISALIGNED * max(image.shape[:2])), 2)


def sampled(image: Raster, size: tuple[int, ...]) -> Raster:
    """At another width and height, with no value blended with its neighbours'."""
    values = image.view(np.uint8) if image.dtype == bool else image
    return cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT).view(image.dtype)


def inset(mask: Mask) -> Lengths:
    """Each pixel's distance from the mask's outline, in pixels; 0 outside it."""
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]


def core(mask: Mask, reach: int) -> Mask:
    """The mask without a rim of `reach` pixels, or of fewer if it is thin."""
    depth = inset(mask)
    return np.asarray(depth > min(reach, 0.6 * depth.max()))


def bulk(mask: Mask) -> Mask:
    """Without stray specks, which would stretch its bounds."""
    areas = part_areas(mask)
    return np.asarray(mask & (areas >= 0.05 * areas.max()))


def part_areas(mask: Mask) -> Counts:
    """At each pixel of a mask, the area of its connected part; elsewhere 0."""
    labels = np.asarray(cv2.connectedComponents(mask.view(np.uint8))[1], np.int32)
    return np.asarray(np.bincount(labels.ravel())[labels] * mask)


def parts_at(mask: Mask, seeds: Mask) -> Mask:
    """The connected parts of a mask that hold a seed."""
    count, found = cv2.connectedComponents(grown(mask, 2).view(np.uint8))
    labels = np.asarray(found, np.int32)
    return np.asarray(mask & (np.bincount(labels[seeds & mask], minlength=count) > 0)[labels])
