"""How well two scans agree where they overlap, under one or many guesses at their poses."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Counts, Fractions, Indices, Lengths, Points, Pose
from scene_graph_ros.sensors.frame import Cloud, Frame

BIN = np.radians(1.5)
ROWS, COLUMNS = round(np.pi / BIN) + 1, round(2 * np.pi / BIN) + 1
PIXELS = 110  # across a depth image: about two to a bin
CLOUD_POINTS = 30_000
RING_GAP = 2  # bins; the rings of a 16-beam lidar are 2 degrees apart
SAMPLE = 300
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, and never repeat
TOLERANCE = 0.02  # of the range, so that a wrong unit does not change it
MIN_OVERLAP = 0.15  # of the points; with less, two scans say nothing about each other


@dataclass(frozen=True, eq=False)
class RangeImage:
    """The nearest and the farthest reading in each direction from a camera or a lidar."""

    sample: Points  # (N, 3) points in the sensor's frame
    near: Lengths
    far: Lengths  # 0 where there is no reading
    axes: tuple[int, int, int]  # the last one is the pole of the grid

    @classmethod
    def of(cls, scan: Frame | Cloud) -> 'RangeImage':
        if isinstance(scan, Frame):
            step = max(1, max(scan.depth.shape) // PIXELS)
            depth = scan.depth[step // 2 :: step, step // 2 :: step]
            points = scan.camera.resized(*depth.shape[::-1]).unproject(depth)[depth > 0]
        else:
            points = _sample(scan.points, CLOUD_POINTS).astype(np.float32)
        axes = (2, 0, 1) if isinstance(scan, Frame) else (0, 1, 2)
        bins, ranges = _binned(points, axes)
        near, far = np.full(ROWS * COLUMNS, np.inf, 'f4'), np.zeros(ROWS * COLUMNS, 'f4')
        np.minimum.at(near, bins, ranges)
        np.maximum.at(far, bins, ranges)
        if isinstance(scan, Cloud):
            near, far = _between_rings(near.reshape(ROWS, -1), far.reshape(ROWS, -1))
        return cls(_sample(points, SAMPLE), near, far, axes)

    @cached_property
    def typical_range(self) -> float:
        return float(np.linalg.norm(self.sample, axis=1).mean())

    def compare(self, points: Points) -> tuple[Counts, Counts]:
        """Count the (..., N, 3) points on this scan's surfaces, and those in its free space."""
        bins, ranges = _binned(points, self.axes)
        near, far = self.near[bins], self.far[bins]
        floating = (far > 0) & (ranges < near * (1 - TOLERANCE))
        return ((ranges < far * (1 + TOLERANCE)) & ~floating).sum(axis=-1), floating.sum(axis=-1)


def _between_rings(near: Lengths, far: Lengths) -> tuple[Lengths, Lengths]:
    """Fill the gaps between a lidar's rings.

    The ground's range changes fast from ring to ring, so a bin spans the rings on both sides.
    """
    both, one = np.ones((2 * RING_GAP + 1, 1), np.uint8), np.ones((RING_GAP, 1), np.uint8)
    padded = np.pad(far, ((RING_GAP, RING_GAP), (0, 0)))
    beside = cv2.dilate(padded, one, anchor=(0, 0)) > 0
    inside = beside[:ROWS] & beside[RING_GAP + 1 :][:ROWS]
    return cv2.erode(near, both).ravel(), (cv2.dilate(far, both) * inside).ravel()


def _sample(points: Points, most: int) -> Points:
    """At most `most` points. A fixed stride could keep only one of a lidar's rings."""
    if len(points) <= most:
        return points.copy()
    return np.asarray(points[np.sort((np.arange(most) * GOLDEN % 1 * len(points)).astype(int))])


def _binned(points: Points, axes: tuple[int, int, int]) -> tuple[Indices, Lengths]:
    x, y, z = (points[..., axis] for axis in axes)
    flat = np.sqrt(x * x + y * y)
    row, column = (np.arctan2(z, flat) + np.pi / 2) / BIN, (np.arctan2(y, x) + np.pi) / BIN
    return row.astype(np.intp) * COLUMNS + column.astype(np.intp), np.sqrt(flat * flat + z * z)


def votes(a: RangeImage, b: RangeImage, a_T_b: Pose) -> Counts:
    """For (..., 4, 4) poses, (..., 3) counts: points that agree, that conflict, and all points.

    A point that is hidden from the other scan counts neither way. Counts of pairs can be added.
    """
    turn, shift = a_T_b[..., :3, :3].astype('f4'), a_T_b[..., None, :3, 3].astype('f4')
    on, off = np.add(
        a.compare(b.sample @ turn.swapaxes(-1, -2) + shift), b.compare((a.sample - shift) @ turn)
    )
    return np.stack([on, off, np.full_like(on, len(a.sample) + len(b.sample))], axis=-1)


def overlapping(counts: Counts) -> bool:
    return bool(counts[0] + counts[1] > MIN_OVERLAP * counts[2])


def disagreement(counts: Counts) -> Fractions:
    """The share of the overlap that does not agree. It goes to 1 as the overlap vanishes."""
    on, off, total = np.moveaxis(counts, -1, 0)
    return 1 - on / np.maximum(on + off, np.maximum(MIN_OVERLAP * total, 1))
