"""Boolean images."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Ids, Mask

Window = tuple[slice, slice]


def around(mask: Mask, share: float, least: int) -> Window:
    """The mask's bounds, grown by a share of their mean side or by `least` pixels."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    reach = max(round(share * (width + height) / 2), least)
    return np.s_[max(y - reach, 0) : y + height + reach, max(x - reach, 0) : x + width + reach]


def disc(radius: int) -> Mask:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def grown(mask: Mask, radius: int) -> Mask:
    """Shrunk, if the radius is negative."""
    out, window = np.zeros_like(mask), around(mask, 0, abs(radius) + 1)
    operation = cv2.dilate if radius > 0 else cv2.erode
    out[window] = operation(mask[window].view(np.uint8), disc(abs(radius)))
    return out


def islands(mask: Mask, gap: int, most: int) -> list[Mask]:
    """The mask's parts that are more than `gap` pixels apart; the mask itself if they are many."""
    joined = cv2.dilate(mask.view(np.uint8), np.ones((gap, gap), np.uint8))
    count, labels = cv2.connectedComponents(joined)
    return [mask] if count > most + 1 else [mask & (labels == i) for i in range(1, count)]


def differing(one: ColorImage, other: ColorImage) -> Mask:
    """Where two uint8 RGB images differ at all."""
    return cv2.inRange(cv2.absdiff(one, other), np.zeros(3), np.zeros(3)) == 0


def watershed(color: ColorImage, inside: Mask, outside: Mask) -> Ids:
    """Flood from two masks until they meet at a colour edge: 1 inside, -1 outside, and 0 on it."""
    markers = np.pad(np.where(inside, 2, outside).astype(np.int32), 1)  # OpenCV skips the border
    flooded = cv2.watershed(np.pad(color, ((1, 1), (1, 1), (0, 0))), markers)[1:-1, 1:-1]
    return np.asarray((flooded == 2).astype(np.int8) - (flooded == 1))


def hull(mask: Mask) -> Mask:
    corners = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), corners, (1,)) > 0
