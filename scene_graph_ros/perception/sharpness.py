"""How much motion blur an image has."""

import math

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Raster

WIDTH = 256  # pixels, at which blur is measured
REBLUR, SHARP = 1.5, 0.5  # standard deviations in those pixels; a still camera's edges are SHARP


def sharpness_of(color: ColorImage) -> float:
    """From 0 to 1: the share of a still camera's resolution that motion blur has left.

    Blurring an edge again weakens it less, the more blurred it already is (Crete et al., 2007).
    """
    # Registration and rectification leave bands with sharp edges round the rim.
    rows, columns = (slice(side // 10, side - side // 10) for side in color.shape[:2])
    middle = color[rows, columns, 1]
    size = WIDTH, max(round(WIDTH * middle.shape[0] / middle.shape[1]), 2)
    grey = cv2.resize(middle, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    ratio = (_edge_strengths(grey) / _edge_strengths(cv2.GaussianBlur(grey, (0, 0), REBLUR))).min()
    blur = REBLUR / math.sqrt(max(ratio ** (2 / 3) - 1, 0.05))
    return min(SHARP / blur, 1.0)


def _edge_strengths(grey: Raster) -> Raster:
    """Along four directions. Fourth powers leave out noise, and fall with the cube of the blur."""
    steps = (
        grey[:, 1:] - grey[:, :-1],
        grey[1:] - grey[:-1],
        grey[1:, 1:] - grey[:-1, :-1],
        grey[1:, :-1] - grey[:-1, 1:],
    )
    return np.array([np.square(np.square(step)).sum() + 1e-3 for step in steps])
