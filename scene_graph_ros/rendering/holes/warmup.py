"""Compiling the filling's kernels ahead of the first real hole."""

import numpy as np

from scene_graph_ros.rendering.inpainting import THOROUGH, fill_with


def warm_up_filling() -> None:
    """Two planes that meet in an edge, which crosses a hole, reach every kernel."""
    color, disparity = np.zeros((96, 96, 3), np.uint8), np.ones((96, 96), np.float32)
    color[48:], disparity[48:], hole = 200, 2, np.zeros((96, 96), bool)
    hole[38:58, 38:58] = True
    fill_with(THOROUGH, color, disparity * ~hole, hole)
