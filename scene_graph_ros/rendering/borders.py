"""The white frame that some cameras leave round a rectified image."""

import numpy as np

from scene_graph_ros.geometry.arrays import Mask
from scene_graph_ros.sensors.frame import Frame

BLANK, BORDER = 200, 8  # a value that allows for JPEG ringing, and pixels


def blank_border(frame: Frame) -> Mask:
    """Empty if the image has none."""
    border = (frame.depth == 0) & (np.asarray(frame.color)[..., 1] > BLANK)
    border[BORDER:-BORDER, BORDER:-BORDER] = False
    return np.asarray(border & (min(border[[0, -1]].mean(), border[:, [0, -1]].mean()) > 0.9))
