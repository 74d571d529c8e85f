"""Hiding the outline of what was changed. Even a faint step there shows as the thing's ghost."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Mask
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around
from scene_graph_ros.rendering.removal.shadows import DARK, brighten

STRIDE = 3  # pixels between samples; light is smooth
MARK = 24  # pixels within which a faint mark is evened out
FAINTEST_EDGE = 0.05  # the log of a ratio; a stronger step is an edge, and no mark
PLAIN = 0.005  # the median fine contrast, as the log of a ratio, up to which a surface is plain


def even_out(color: ColorImage, changed: Mask) -> None:
    """Smooth away faint marks on plain surfaces, in place, such as the rim of a lifted shadow.

    They are a few levels deep, but they trace the thing's outline, and so the eye finds them.
    """
    window = around(changed, 0, MARK)
    full = changed[window].shape[::-1]
    size = tuple(max(side // STRIDE, 1) for side in full)
    light = np.log(resized(color[window], *size) + np.float32(DARK))
    even = cv2.bilateralFilter(light, 2 * MARK // STRIDE + 1, 3 * FAINTEST_EDGE, MARK / STRIDE)
    grain = cv2.medianBlur(abs(light[..., 1] - cv2.blur(light[..., 1], (3, 3))), 5)
    grain = cv2.medianBlur(cv2.convertScaleAbs(grain, alpha=100 / PLAIN), 11) / np.float32(100)
    evened = color[window].copy()
    brighten(evened, (even - light) * (2 - grain).clip(0, 1)[..., None], 0)
    np.copyto(color[window], evened, where=changed[window][..., None])
