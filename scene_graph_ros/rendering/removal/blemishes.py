"""How much a filled hole catches the eye, so that the neatest of several frames can be shown."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Mask
from scene_graph_ros.geometry.masks import around, grown

DARK = np.float32(40)  # added to each value, since a ratio of dark values is mostly noise
HUE = 0.5  # the weight of a change of hue, beside one of brightness
FAINT, BOLD = 0.012, 0.05  # slopes of log light, between which an edge comes to count in full
MISSED = 30.0  # the blemishes that it counts for when a thing is not found in the frame
STRAIGHT = 5  # pixels over which an edge's direction is compared


def blemishes(color: ColorImage, filled: Mask, things: Mask) -> float:
    """The edges in and round the `filled` pixels that bend or end, for each pixel across `things`.

    A bite out of a neighbour, a blob and a broken skirting board all have such edges. A bare wall
    and a straight edge have none.
    """
    if not filled.any():
        return 0.0
    window = around(filled, 0, 3 * STRAIGHT)
    light = np.log(cv2.GaussianBlur(color[window].astype(np.float32), (0, 0), 1.2) + DARK)
    light = HUE * light + (1 - HUE) * light[..., 1:2]
    x, y = (cv2.Sobel(light, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, xy, yy = ((one * other).sum(axis=2) for one, other in ((x, x), (x, y), (y, y)))
    edges = np.interp(np.sqrt(xx + yy), (FAINT, BOLD), (0, 1))
    # The structure tensor, in which all edges that count weigh alike.
    xx, xy, yy = (
        cv2.GaussianBlur(one * edges / (xx + yy).clip(1e-9), (0, 0), STRAIGHT)
        for one in (xx, xy, yy)
    )
    bent = 1 - np.hypot(xx - yy, 2 * xy) / (xx + yy).clip(1e-6)
    return float((edges * bent)[grown(filled[window], 1)].sum() / max(things.sum(), 1) ** 0.5)
