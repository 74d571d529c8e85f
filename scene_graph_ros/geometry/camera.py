"""The pinhole camera."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import DepthImage, Parameters, Pixels, Points, Raster
from scene_graph_ros.limits import MAX_PIXELS, check_limit

WIDEST_VIEW = 100  # image sides to a focal length; a right angle takes 2


@dataclass(frozen=True, kw_only=True)
class Camera:
    """Intrinsics in pixels, with pixel centres at whole numbers. x right, y down, z forward."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        positive = (self.width, self.height, self.fx, self.fy)
        if not all(map(math.isfinite, (*positive, self.cx, self.cy))) or min(positive) <= 0:
            raise InputError(f'a camera needs a positive size and focal length, not {self}')
        reach = (abs(self.cx) + self.width) / self.fx, (abs(self.cy) + self.height) / self.fy
        if max(reach) > WIDEST_VIEW:
            raise InputError(f'no pinhole camera sees as wide as {self}; give fx and fy in pixels')
        check_limit(self.width * self.height, MAX_PIXELS, 'pixels')

    @property
    def matrix(self) -> Parameters:
        """The 3x3 intrinsic matrix."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1.0]])

    @property
    def lens(self) -> tuple[float, float, float, float]:
        """(fx, fy, cx, cy), as kernels take it."""
        return float(self.fx), float(self.fy), float(self.cx), float(self.cy)

    def resized(self, width: int, height: int) -> 'Camera':
        """The same field of view at another resolution."""
        x, y = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        return Camera(width=width, height=height, fx=self.fx * x, fy=self.fy * y, cx=cx, cy=cy)

    def padded(self, margin: int) -> 'Camera':
        """The same pixels, with more of them on every side."""
        width, height = self.width + 2 * margin, self.height + 2 * margin
        return replace(self, width=width, height=height, cx=self.cx + margin, cy=self.cy + margin)

    def cropped(self, window: tuple[slice, slice]) -> 'Camera':
        """The camera that sees only these rows and columns."""
        rows, columns = range(self.height)[window[0]], range(self.width)[window[1]]
        cx, cy = self.cx - columns.start, self.cy - rows.start
        return replace(self, width=len(columns), height=len(rows), cx=cx, cy=cy)

    def unproject(self, depth: DepthImage) -> Points:
        """(H, W) depth to (H, W, 3) points in the camera's frame."""
        points = np.empty((*depth.shape, 3), np.float32)
        points[..., 0] = depth * ((np.arange(self.width) - self.cx) / self.fx).astype('f4')
        points[..., 1] = (
            depth * ((np.arange(self.height) - self.cy) / self.fy).astype('f4')[:, None]
        )
        points[..., 2] = depth
        return points

    def project(self, points: Points) -> Pixels:
        """(..., 3) points in front of the camera to (..., 2) pixel positions (u, v)."""
        return points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)


def resized(image: Raster, width: int, height: int) -> Raster:
    """A colour image as `Camera.resized` would see it."""
    method = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=method)
