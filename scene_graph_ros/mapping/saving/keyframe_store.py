"""A few of a map's RGB-D frames, compressed, by which a camera can later be localized in it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from scene_graph_ros.errors import InputError
from scene_graph_ros.fusion.correction import Moved
from scene_graph_ros.geometry.arrays import Array, ColorImage, Costs, DepthImage, Pose, Raster
from scene_graph_ros.geometry.camera import Camera, resized
from scene_graph_ros.geometry.poses import checked_pose, pose, separations

# A frame is kept if each kept one is this many metres or radians away, or a share of both.
SPACING = 0.5, 0.35
MOST = 1000  # keyframes, of about 50 kB each; past that, the most redundant one gives way
STALE = 3000  # scans, after which a new frame from the same pose replaces a keyframe
COLOR_SIDE, DEPTH_SIDE = 640, 160  # pixels along the longer side
DEPTH_UNIT = 0.002  # metres
_ROW = np.dtype([
    ('scan', '<i8'), ('map_T_camera', '<f8', (4, 4)), ('size', '<i4', 2), ('lens', '<f8', 4),
    ('bytes', '<i8', 2),
])  # fmt: skip


@dataclass(frozen=True, eq=False)
class StoredKeyframe:
    """`camera` is that of the depth image, which is smaller than the colour image."""

    scan: int
    map_T_camera: Pose
    camera: Camera
    jpeg: bytes
    png: bytes

    @classmethod
    def of(
        cls, color: ColorImage, depth: DepthImage, camera: Camera, map_T_camera: Pose, scan: int = 0
    ) -> 'StoredKeyframe':
        """`depth` and `camera` may have another resolution than `color`."""
        small, size = resized(color, *_size(color, COLOR_SIDE)), _size(depth, DEPTH_SIDE)
        units = cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT) / DEPTH_UNIT
        units = np.where(units < 2**16 - 1, units.round(), 0).astype(np.uint16)
        bgr = cv2.cvtColor(small, cv2.COLOR_RGB2BGR)
        jpeg = cv2.imencode('.jpg', bgr, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
        png = cv2.imencode('.png', units)[1]
        return cls(scan, map_T_camera, camera.resized(*size), jpeg.tobytes(), png.tobytes())

    @property
    def color(self) -> ColorImage:
        return cv2.cvtColor(_decoded(self.jpeg, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)

    @property
    def depth(self) -> DepthImage:
        return _decoded(self.png, cv2.IMREAD_ANYDEPTH).astype(np.float32) * np.float32(DEPTH_UNIT)

    def moved(self, new_T_old: Pose) -> 'StoredKeyframe':
        """The keyframe after this move, whose pose is made rigid again after interpolation."""
        matrix = new_T_old @ self.map_T_camera
        rigid = pose(matrix[:3, 3], Rotation.from_matrix(matrix[:3, :3]).as_quat())
        return replace(self, map_T_camera=rigid)


class StoredKeyframes:
    """It grows with the space that was seen, and not with time. The newest keyframe is last."""

    def __init__(self, keyframes: Iterable[StoredKeyframe] = ()) -> None:
        self.keyframes = list(keyframes)

    def offer(
        self, color: ColorImage, depth: DepthImage, camera: Camera, map_T_camera: Pose, scan: int
    ) -> None:
        """Keep this frame if no recent keyframe was taken from about the same pose."""
        near = np.flatnonzero(_spacings(self._poses(), map_T_camera[None])[:, 0] < 1).tolist()
        if not depth.any() or any(scan < self.keyframes[i].scan + STALE for i in near):
            return
        self.keyframes = [one for i, one in enumerate(self.keyframes) if i not in near]
        self.extend([StoredKeyframe.of(color, depth, camera, map_T_camera, scan)])

    def extend(self, keyframes: Iterable[StoredKeyframe]) -> None:
        self.keyframes += keyframes
        if len(self.keyframes) > MOST:  # a tenth go at once, since finding them takes a while
            spacings = _spacings(poses := self._poses(), poses)
            to_newer = np.where(np.tri(len(poses), dtype=bool), np.inf, spacings).min(axis=1)
            kept = np.sort(np.argsort(-to_newer, kind='stable')[: MOST * 9 // 10])
            self.keyframes = [self.keyframes[i] for i in kept]

    def follow(self, moved: Moved) -> None:
        """Move each keyframe with its scan, after a correction of the poses."""
        moves = moved.of_scans(np.array([one.scan for one in self.keyframes], int))
        self.keyframes = [one.moved(m) for one, m in zip(self.keyframes, moves, strict=True)]

    def _poses(self) -> Pose:
        return np.reshape([one.map_T_camera for one in self.keyframes], (-1, 4, 4))


def encode_keyframes(keyframes: Iterable[StoredKeyframe]) -> dict[str, Array]:
    rows, images = [], list[bytes]()
    for one in keyframes:
        size, lengths = (one.camera.width, one.camera.height), (len(one.jpeg), len(one.png))
        rows.append((one.scan, one.map_T_camera, size, one.camera.lens, lengths))
        images += one.jpeg, one.png
    return {
        'keyframes': np.array(rows, _ROW),
        'keyframe_images': np.frombuffer(b''.join(images), np.uint8),
    }


def decode_keyframes(arrays: Mapping[str, Array]) -> list[StoredKeyframe]:
    """The keyframes in a map file. Version 0.1.0 saved none."""
    if 'keyframes' not in arrays:
        return []
    rows, data = arrays['keyframes'].astype(_ROW), arrays['keyframe_images']
    if (rows['bytes'] <= 0).any() or rows['bytes'].sum() != len(data):
        raise ValueError('its keyframes are out of range')
    images, keyframes = iter(np.split(data, np.cumsum(rows['bytes']))), []
    for row in rows:
        (width, height), (fx, fy, cx, cy) = row['size'].tolist(), row['lens'].tolist()
        camera = Camera(width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)
        placed = checked_pose(row['map_T_camera'], "a keyframe's pose")
        jpeg, png = next(images).tobytes(), next(images).tobytes()
        keyframes.append(StoredKeyframe(int(row['scan']), placed, camera, jpeg, png))
    return keyframes


def _spacings(ones: Pose, others: Pose) -> Costs:
    """(N, M): how far apart two lists of poses are, where 1 is the `SPACING`."""
    metres, radians = separations(ones[:, None], others)
    return np.asarray(metres / SPACING[0] + radians / SPACING[1])


def _size(image: Raster, longest: int) -> tuple[int, int]:
    scale = min(1.0, longest / max(image.shape[:2]))
    return max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))


def _decoded(data: bytes, flags: int) -> Raster:
    if (image := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is None:
        raise InputError("a keyframe's image is damaged; map the place again")
    return image
