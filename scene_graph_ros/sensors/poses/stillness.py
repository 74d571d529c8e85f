"""Whether a sensor that is taken to be fixed still has the view that it started with."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Points, Raster, thin
from scene_graph_ros.geometry.grid import one_per_cell
from scene_graph_ros.sensors.frame import Cloud, Frame

CELL = 0.06
STILL = 0.6  # the share of a scan that must fall in cells that the first one filled
SHIFT = 0.012  # radians; a vibrating mount stays below this
MIN_CORNERS = 12


class FirstView:
    """The first scan, to compare later ones with.

    Geometry alone misses a slide along a floor or a wall, so image corners are tracked as well.
    """

    def __init__(self, scan: Frame | Cloud) -> None:
        points = _points(scan)
        self._cells = points[one_per_cell(points, CELL)]
        self._grey = grey = _grey(scan)
        self._corners = (
            None if grey is None else cv2.goodFeaturesToTrack(grey, 150, 0.02, grey.shape[1] / 30)
        )

    def matches(self, scan: Frame | Cloud) -> bool:
        sample = thin(_points(scan), 3000)
        sample = sample[one_per_cell(sample, CELL)]
        new = len(one_per_cell(np.vstack([self._cells, sample]), CELL)) - len(self._cells)
        return new <= (1 - STILL) * len(sample) and not self._shifted(scan)

    def _shifted(self, scan: Frame | Cloud) -> bool:
        grey, first, corners = _grey(scan), self._grey, self._corners
        if grey is None or first is None or corners is None or grey.shape != first.shape:
            return False
        assert isinstance(scan, Frame)
        moved, found, error = cv2.calcOpticalFlowPyrLK(first, grey, corners, corners.copy())
        shifts = np.linalg.norm(moved - corners, axis=2)[(found == 1) & (error < 25)]
        return len(shifts) >= MIN_CORNERS and np.quantile(shifts, 0.35) > SHIFT * scan.camera.fx


def _points(scan: Frame | Cloud) -> Points:
    return (
        scan.points
        if isinstance(scan, Cloud)
        else scan.camera.unproject(scan.depth)[scan.depth > 0]
    )


def _grey(scan: Frame | Cloud) -> Raster | None:
    if isinstance(scan, Cloud) or scan.color is None:
        return None
    return cv2.cvtColor(scan.color, cv2.COLOR_RGB2GRAY)
