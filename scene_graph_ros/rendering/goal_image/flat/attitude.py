"""How a photo's camera is turned in its room, from the straight edges that it shows."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Directions, Lengths
from scene_graph_ros.geometry.camera import Camera, resized

WORKING, MOST = 480, 150  # pixels across the image that edges are found in; the longest are kept
PITCHES = np.linspace(-0.3, 0.3, 41)  # radians from the guess
HEADINGS = np.linspace(0, np.pi / 2, 45, endpoint=False)
ASIDE = 0.025  # radians by which an edge may miss its vanishing point
DOUBT = 0.5  # radians of the guess's error that cost as much as all of the best fit's edges


def attitude(color: ColorImage, camera: Camera, guess: float) -> tuple[float, float]:
    """The pitch below level, and the heading of the walls from the camera's, in radians.

    Most edges in a room are upright or run along a wall. The camera is taken to have no roll, and
    with no edges its pitch is the `guess`.
    """
    normals, lengths = _edges(color, camera)
    pitches, (right, down, ahead) = guess + PITCHES, normals.T
    cosine, sine = np.cos(pitches)[:, None], np.sin(pitches)[:, None]
    forward, up = ahead * cosine - down * sine, -ahead * sine - down * cosine
    cosine, sine = np.cos(HEADINGS)[:, None, None], np.sin(HEADINGS)[:, None, None]
    along, across = forward * cosine - right * sine, forward * sine + right * cosine
    misses = np.minimum(np.minimum(abs(along), abs(across)), abs(up))
    scores = np.exp(-((misses / ASIDE) ** 2)) @ lengths + 1e-6
    heading, pitch = np.unravel_index(
        (scores * (1 - (PITCHES / DOUBT) ** 2)).argmax(), scores.shape
    )
    return float(pitches[pitch]), float(HEADINGS[heading])


def _edges(color: ColorImage, camera: Camera) -> tuple[Directions, Lengths]:
    """The unit normal of the plane through the camera and each edge, and the edge's length."""
    scale = min(WORKING / max(color.shape[:2]), 1)
    camera = camera.resized(*(max(round(scale * side), 8) for side in color.shape[1::-1]))
    grey = cv2.cvtColor(resized(color, camera.width, camera.height), cv2.COLOR_RGB2GRAY)
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    ends = np.empty((0, 2, 2)) if found is None else found.reshape(-1, 2, 2)
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    longest = np.argsort(-lengths)[:MOST]
    rays = np.dstack([ends[longest], np.ones((len(longest), 2))]) @ np.linalg.inv(camera.matrix).T
    normals = np.cross(rays[:, 0], rays[:, 1])
    return normals / np.linalg.norm(normals, axis=1, keepdims=True), lengths[longest]
