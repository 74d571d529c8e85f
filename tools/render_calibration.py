"""Render the picture from which the 8-bit detector takes the ranges of its activations."""

from pathlib import Path

import cv2
import numpy as np

from scene_graph_ros.nets import eight_bit
from scene_graph_ros.sim.rooms import make_room
from scene_graph_ros.sim.walk import walk

views = [
    list(walk(make_room(200 + seed), frames=9))[1 + seed % 3].color
    for seed in range(eight_bit.VIEWS)
]
strip = np.hstack([cv2.resize(view, (512, 384), interpolation=cv2.INTER_AREA) for view in views])
Path(eight_bit.CALIBRATION).write_bytes(
    cv2.imencode('.jpg', strip[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
)
