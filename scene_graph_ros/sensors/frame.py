"""What the mapper takes: a posed RGB-D frame, or a posed point cloud."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import ColorImage, Colors, DepthImage, Ids, Points, Pose
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.poses import checked_pose
from scene_graph_ros.limits import MAX_COORDINATE, MAX_POINTS, check_limit

NamedBox = tuple[str, float, tuple[float, float, float, float]]  # as `Detection`


@dataclass(frozen=True, kw_only=True, eq=False)
class Masks:
    """The output of the user's own segmenter, which replaces the detector.

    `ids` is an (H, W) integer image and `names` gives each id's class; other ids are background.
    With `instances`, each id is one object. Without, it is a class, which geometry splits up.
    """

    ids: Ids
    names: Mapping[int, str]
    instances: bool = True

    def slivers(self) -> set[int]:
        """The named ids that are nowhere two pixels thick, and so cannot form an object."""
        ids, corner = self.ids, self.ids[1:, 1:]
        solid = (corner == ids[:-1, :-1]) & (corner == ids[1:, :-1]) & (corner == ids[:-1, 1:])
        return (_present(ids) - _present(np.where(solid, corner, -1))) & self.names.keys()


@dataclass(frozen=True, kw_only=True, eq=False)
class Frame:
    """One RGB-D image in optical axes.

    `color` is (H, W, 3) uint8 RGB, or None. `depth` is (H, W) float metres, 0 where unknown.
    Depth may be left out. `measured` is false then, and also once it has been predicted.
    `world_T_camera` is 4x4, in a world with z up. `world_T_odom`, if given, is the correction that
    SLAM now applies to odometry; when it jumps, the mapper moves what it has already mapped.
    """

    depth: DepthImage = None  # type: ignore[assignment]
    camera: Camera
    color: ColorImage | None = None
    world_T_camera: Pose | None = None
    stamp: float = 0.0
    masks: Masks | None = None
    world_T_odom: Pose | None = None
    measured: bool = True
    detections: Sequence[NamedBox] | None = None  # the user's own detector's, if it saw this frame

    @property
    def color_only(self) -> bool:
        """Whether it came without depth, and none has been predicted yet."""
        return not self.measured and not self.depth.any()

    def __post_init__(self) -> None:
        shape, given = (self.camera.height, self.camera.width), self.depth is not None
        if not given and self.color is None:
            raise InputError('a frame needs colour, depth or both')
        object.__setattr__(self, 'measured', self.measured and given)
        depth = np.asarray(self.depth) if given else np.zeros(shape, np.float32)
        if depth.dtype.kind != 'f':
            raise InputError(f'depth must be float metres, not {depth.dtype}; divide mm by 1000')
        if depth.shape != shape:
            raise InputError(f'depth has shape {depth.shape}, but the camera is {shape}')
        if not 0 <= depth.min() <= depth.max() < MAX_COORDINATE:
            depth = np.where((depth > 0) & (depth < MAX_COORDINATE), depth, 0)
        object.__setattr__(self, 'depth', depth.astype('f4', 'C'))
        _settle(self, 'color', (*shape, 3))
        if self.masks and (self.masks.ids.shape != shape or self.masks.ids.dtype.kind not in 'iu'):
            raise InputError(f'masks must be integers of shape {shape}, as the camera is')
        if self.detections is not None:
            object.__setattr__(self, 'detections', tuple(map(_checked_box, self.detections)))
        _check_poses(self, 'world_T_camera')


@dataclass(frozen=True, kw_only=True, eq=False)
class Cloud:
    """Points in no order: one lidar sweep, or a scan of a whole room.

    `points` is (N, 3) metres and `colors` (N, 3) uint8 RGB, or None; points that are not finite
    are dropped. With `world_T_sensor` they are in the sensor's frame and were seen from its origin.
    Without, they are a finished scan in a world with z up.
    """

    points: Points
    colors: Colors | None = None
    world_T_sensor: Pose | None = None
    stamp: float = 0.0
    world_T_odom: Pose | None = None

    def __post_init__(self) -> None:
        points = np.asarray(self.points)
        if points.ndim != 2 or points.shape[1] != 3:
            raise InputError(f'points must have shape (N, 3), not {points.shape}')
        check_limit(len(points), MAX_POINTS, 'points')
        _settle(self, 'colors', points.shape)
        finite = (abs(points) < MAX_COORDINATE).all(axis=1)
        object.__setattr__(self, 'points', points[finite].astype(np.float64))
        if self.colors is not None:
            object.__setattr__(self, 'colors', self.colors[finite])
        _check_poses(self, 'world_T_sensor')


def _present(ids: Ids) -> set[int]:
    """The ids in an image. Only the pixels where a row changes its value need to be read."""
    return {*ids[:, 1:][ids[:, 1:] != ids[:, :-1]].tolist(), *ids[:, :1].ravel().tolist()}


def _checked_box(detection: NamedBox) -> NamedBox:
    label, score, (left, top, right, bottom) = detection
    if not (0 <= left <= right <= 1 and 0 <= top <= bottom <= 1 and 0 <= score <= 1):
        raise InputError(
            f'the detection {label!r} needs a score from 0 to 1, and a box of left, top, right '
            f'and bottom as fractions of the image, not {score} and {detection[2]}'
        )
    return detection


def _settle(scan: Frame | Cloud, name: str, shape: tuple[int, ...]) -> None:
    if getattr(scan, name) is not None:
        rgb = np.ascontiguousarray(getattr(scan, name))
        if rgb.shape != shape or rgb.dtype != np.uint8:
            raise InputError(f'{name} must be uint8 of shape {shape}, not {rgb.dtype} {rgb.shape}')
        object.__setattr__(scan, name, rgb)


def _check_poses(scan: Frame | Cloud, sensor: str) -> None:
    if not np.isfinite(scan.stamp):
        raise InputError(f'stamp must be a number of seconds, not {scan.stamp}')
    for name in (sensor, 'world_T_odom'):
        if getattr(scan, name) is not None:
            object.__setattr__(scan, name, checked_pose(getattr(scan, name), name))
