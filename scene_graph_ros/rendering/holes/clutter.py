"""What lies beside a removed thing but is unlikely to go on behind it.

Continuing every pixel round a hole gives the least error, but it smears sockets, cables and clutter
across a bare wall, and the eye finds that at once.
"""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Mask, distinct, thin
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.rendering.holes.planes import NO_PLANE
from scene_graph_ros.rendering.holes.surroundings import Surroundings

RING = 24  # pixels round the hole, in which a plane's usual colour is measured
SMALLEST = 0.04  # of that ring; a smaller plane is a face of some clutter
DARK = 20  # added to each value, since a ratio of dark values means little
# A pixel is odd if the log of its ratio to the usual colour is above this, plus so many times the
# plane's own median.
ODD, SPREAD = 0.08, 2.5
MOST = 0.9  # of the ring; with more clutter than this, there is clutter behind the thing too


def find_clutter(scene: Surroundings) -> Mask:
    """The source pixels that are on no large plane, or that differ in colour from theirs."""
    labels, clutter = scene.planes.labels, scene.source.copy()
    apart = cv2.distanceTransform((~scene.hole).view(np.uint8), cv2.DIST_L2, 3)
    ring = scene.source & (apart < RING)
    light = cv2.log(cv2.blur(scene.look[..., :3], (3, 3)) + DARK)
    for plane in distinct(labels[ring & (labels != NO_PLANE)]):
        own = labels == plane
        if len(sample := light[own & ring]) > SMALLEST * ring.sum():
            usual = np.median(sample := thin(sample, 500), axis=0)
            spread = np.median(abs(sample - usual).max(axis=1))
            clutter[own] = abs(light[own] - usual).max(axis=1) > ODD + SPREAD * spread
    clutter = grown(clutter & scene.source, 1) & scene.source
    return clutter if clutter[ring].sum() < MOST * ring.sum() else np.zeros_like(clutter)
