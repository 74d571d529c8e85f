"""From CameraInfo to ideal pinhole images, and depth into the colour camera's view."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from scene_graph_ros.errors import SetupError
from scene_graph_ros.geometry.arrays import DepthImage, Points, Pose, Raster, kernel
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.sensors.messages.common import Message

GIVE_INTRINSICS = 'publish a calibrated one, or give fx,fy,cx,cy as input.intrinsics (--intrinsics)'
_FISHEYE = ('equidistant', 'fisheye', 'kannala_brandt')


@dataclass(frozen=True)
class Lens:
    """A pinhole camera, and the distortion that its images still have."""

    camera: Camera
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def given(cls, intrinsics: str, shape: tuple[int, ...]) -> 'Lens':
        fx, fy, cx, cy = map(float, intrinsics.split(','))
        return cls(Camera(width=shape[1], height=shape[0], fx=fx, fy=fy, cx=cx, cy=cy))

    @classmethod
    def of(cls, info: Message, topic: str, shape: tuple[int, ...], rectified: bool) -> 'Lens':
        """The lens for an image of this shape. A `rectified` image follows P; others, K and D."""
        k, p, d = (
            np.array(getattr(info, n if hasattr(info, n) else n.upper()), float) for n in 'kpd'
        )
        if rectified and p[0] > 0:
            k = p.reshape(3, 4)[:, :3].ravel()
        if not (k[0] > 0 and k[4] > 0 and np.isfinite([*k, *d]).all()):
            raise SetupError(f'the CameraInfo on {topic} is not calibrated; {GIVE_INTRINSICS}')
        roi, binning = info.roi, (max(info.binning_x, 1), max(info.binning_y, 1))
        width = roi.width or info.width or shape[1] * binning[0]
        height = roi.height or info.height or shape[0] * binning[1]
        if abs(width / binning[0] / shape[1] / (height / binning[1] / shape[0]) - 1) > 0.02:
            raise SetupError(
                f'the CameraInfo on {topic} is for {width}x{height}, but the image is '
                f'{shape[1]}x{shape[0]}; {GIVE_INTRINSICS}'
            )
        cx, cy = k[2] - roi.x_offset, k[5] - roi.y_offset
        window = Camera(width=width, height=height, fx=k[0], fy=k[4], cx=cx, cy=cy)
        camera, fisheye = window.resized(shape[1], shape[0]), info.distortion_model in _FISHEYE
        if fisheye and len(d) == 8:  # Orbbec keeps the rational model's order, and zeros for none
            d, fisheye = d[[0, 1, 4, 5]], bool(d.any())
        if rectified or not (d.any() or fisheye):
            return cls(camera)
        known = fisheye or info.distortion_model in (
            '',
            'plumb_bob',
            'rational_polynomial',
            'radtan',
        )
        if not known or len(d) not in ((4, 5) if fisheye else (4, 5, 8, 12, 14)):
            raise SetupError(
                f'cannot undo {info.distortion_model!r} with {len(d)} coefficients on {topic}; '
                'use a rectified image topic'
            )
        return cls(camera, tuple(d.tolist()), fisheye)

    def rectify(self, image: Raster, blend: bool) -> Raster:
        """The image as `camera` would see it. Depth and ids must not be blended."""
        if not self.distortion:
            return image
        method = cv2.INTER_LINEAR if blend else cv2.INTER_NEAREST
        return cv2.remap(image, *_maps(self), method)


@lru_cache(maxsize=8)
def _maps(lens: Lens) -> tuple[Raster, Raster]:
    k, size = lens.camera.matrix, (lens.camera.width, lens.camera.height)
    if lens.fisheye:
        d = np.array(lens.distortion[:4])
        return cv2.fisheye.initUndistortRectifyMap(k, d, np.eye(3), k, size, cv2.CV_32FC1)
    return cv2.initUndistortRectifyMap(
        k, np.array(lens.distortion), np.eye(3), k, size, cv2.CV_32FC1
    )


def register(
    depth: DepthImage, source: Camera, target: Camera, target_T_source: Pose
) -> DepthImage:
    """The depth image as another camera would see it."""
    out = np.zeros((target.height, target.width), np.float32)
    _splat(source.unproject(depth), target_T_source, target.lens, (source.fx, source.fy), out)
    return out


@kernel
def _splat(
    points: Points, m: Pose, lens: tuple[float, ...], focal: tuple[float, float], out: DepthImage
) -> None:
    """Draw each reading as a square of its own size, nearest first."""
    for v in range(points.shape[0]):
        for u in range(points.shape[1]):
            x, y, z = points[v, u, 0], points[v, u, 1], points[v, u, 2]
            depth = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
            if z == 0 or depth < 0.05:
                continue
            column = lens[0] * (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) / depth + lens[2]
            row = lens[1] * (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / depth + lens[3]
            wide = min(0.55 * lens[0] / focal[0] * z / depth, 16)
            tall = min(0.55 * lens[1] / focal[1] * z / depth, 16)
            if not (-wide < column < out.shape[1] + wide and -tall < row < out.shape[0] + tall):
                continue
            for i in range(max(math.ceil(row - tall), 0), min(int(row + tall) + 1, out.shape[0])):
                for j in range(
                    max(math.ceil(column - wide), 0), min(int(column + wide) + 1, out.shape[1])
                ):
                    if out[i, j] == 0 or depth < out[i, j]:
                        out[i, j] = depth
