"""A capture in which every depth image has its own pose, and perhaps its own colour and lens."""

import math
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import BadZipFile

import cv2
import numpy as np

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.geometry.arrays import ColorImage, Mask, Pose, Raster
from scene_graph_ros.geometry.camera import Camera, resized
from scene_graph_ros.geometry.poses import checked_pose, quaternion_xyzw
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages import plain
from scene_graph_ros.sensors.messages.calibration import Lens
from scene_graph_ros.sensors.messages.common import IMAGE, INFO, TF
from scene_graph_ros.sensors.messages.images import decode_color, decompress
from scene_graph_ros.sensors.recordings.source import MessageSource, Timed, Wanted, everything

CAMERA, COLOR, DEPTH = 'camera_optical_frame', '/rgb/image', '/depth/image'
NOMINAL_RATE = 10  # Hz, for a capture with no stamps
NARROWEST_COLOR = 500  # pixels; a phone's small depth is enlarged, to keep things recognizable


@dataclass(frozen=True, kw_only=True, eq=False)
class CapturedView:
    """One view of a capture. Its images are read only when they are needed.

    `pose` is that of the optical frame. `lens` is for the colour image, and the depth has the same
    field of view. Depth whose `confidence` is 0 is dropped.
    """

    stamp: float
    pose: Pose
    lens: Lens
    depth: Callable[[], Raster]
    color: Callable[[], ColorImage] | None
    confidence: Callable[[], Mask] | None = None


class Capture(MessageSource):
    """A list of views as a source of messages.

    `implied` holds settings that follow from the file layout. The user's settings override them.
    """

    def __init__(
        self, shots: Sequence[CapturedView], config: InputConfig, health: Health, **implied: float
    ) -> None:
        implied = {name: getattr(config, name) or value for name, value in implied.items()}
        super().__init__(config.model_copy(update={**implied, 'intrinsics': ''}))
        if not shots:
            raise InputError('it has no depth image with a pose; export the capture with depth')
        self._shots, self._health = shots, health
        self._intrinsics = config.intrinsics  # applied here, before the images are resized
        self.types = {'/tf': TF, '/camera_info': INFO, DEPTH: IMAGE}
        self.types |= {COLOR: IMAGE} if any(shot.color for shot in shots) else {}
        self.counts.update(dict.fromkeys(self.types, len(shots)))

    def encodings(self) -> dict[str, str]:
        return {}

    def messages(self, topics: Collection[str], wanted: Wanted = everything) -> Iterator[Timed]:
        for shot in self._shots:
            try:
                if wanted(DEPTH, shot.stamp):
                    rows = list(self._messages(shot, topics))
                    yield from (row for row in rows if row[0] in topics)
            except (OSError, KeyError) as error:
                self._health.drop('missing file', f'a file cannot be read ({first_line(error)})')
            except (ValueError, EOFError, BadZipFile, zlib.error) as error:
                self._health.drop('damaged frame', first_line(error))

    def _messages(self, shot: CapturedView, topics: Collection[str]) -> Iterator[Timed]:
        stamp, lens, pose = shot.stamp, shot.lens, checked_pose(shot.pose, 'each pose')
        if self._intrinsics:
            given = Lens.given(self._intrinsics, (lens.camera.height, lens.camera.width))
            lens = replace(lens, camera=given.camera)
        yield '/tf', stamp, plain.tf(stamp, 'map', CAMERA, [*pose[:3, 3], *quaternion_xyzw(pose)])
        model = 'equidistant' if lens.fisheye else 'plumb_bob'
        yield '/camera_info', stamp, plain.info(CAMERA, lens.camera, model, lens.distortion)
        if DEPTH not in topics and COLOR not in topics:
            return
        depth = shot.depth()
        if depth.ndim != 2 or depth.size == 0 or depth.dtype.kind not in 'uif':
            raise InputError('a depth image needs one channel of numbers')
        if shot.confidence:
            depth = np.where(shot.confidence().reshape(depth.shape) > 0, depth, 0)
        factor = min(
            math.ceil(NARROWEST_COLOR / max(depth.shape)), lens.camera.width // depth.shape[1]
        )
        depth = depth.repeat(factor, axis=0).repeat(factor, axis=1) if factor > 1 else depth
        if shot.color and COLOR in topics:
            yield (
                COLOR,
                stamp,
                plain.image(stamp, CAMERA, resized(shot.color(), *depth.shape[::-1])),
            )
        yield DEPTH, stamp, plain.image(stamp, CAMERA, depth)


def pinhole(size: Sequence[float], lens: Sequence[float]) -> Camera:
    """From width and height, and fx, fy, cx and cy."""
    (width, height), (fx, fy, cx, cy) = map(round, size), lens
    return Camera(width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)


def pixels_of(file: Path) -> Raster:
    """A depth or a confidence image, with the values that its file has."""
    if file.suffix.lower() == '.npy':
        return np.array(np.load(file, mmap_mode='r')).squeeze()
    return decompress(np.frombuffer(file.read_bytes(), np.uint8))


def color_of(file: Path) -> ColorImage:
    """RGB pixels as stored. EXIF rotation is ignored, since the pose is for the stored pixels."""
    return decode_color(plain.compressed(0, CAMERA, '', file.read_bytes()))


def number_in(name: str) -> int:
    """The last number in a file's name; -1 if it has none."""
    return int([-1, *re.findall(r'\d{1,18}', name.rpartition('.')[0])][-1])


class Video:
    """The frames of a video file, which are quickest to read in order."""

    def __init__(self, path: Path) -> None:
        self._path, self._next = path, 0
        self._reader = cv2.VideoCapture(str(path.resolve()))
        if not self._reader.isOpened():
            raise InputError(f'{path.name} is missing, or is not a video that OpenCV can decode')
        self._reader.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
        self.size = [self._reader.get(side) for side in sides]

    def frame(self, index: int) -> ColorImage:
        if index < self._next:
            self._reader.set(cv2.CAP_PROP_POS_FRAMES, 0)
            self._next = 0
        while self._next <= index and self._reader.grab():
            self._next += 1
        found, bgr = self._reader.retrieve() if self._next > index else (False, np.empty(0))
        if not found:
            raise InputError(f'{self._path.name} ends before frame {index}')
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
