"""Both eyes' pictures for the moment of display, whatever the camera is doing."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from scene_graph_ros.config import HmdConfig, numbers
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Pose,
)
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, interpolate, invert, pose
from scene_graph_ros.rendering.ldi.image import Ldi

VELOCITY_SPAN = 0.015  # seconds; over less, a tracker's jitter would swamp the velocity
HORIZON = 0.1  # the furthest that a pose is predicted, in seconds
SAME_CLOCK = 30.0  # seconds between the stamps of a pose and an LDI
FADE = 0.5  # seconds in which a stale picture dims
BLANK = Camera(width=640, height=480, fx=460, fy=460, cx=319.5, cy=239.5)


class HeadPose(NamedTuple):
    """`measured` is the moment of `stamp` on the clock that `Headset.draw` is given."""

    stamp: float
    measured: float
    world_T_head: Pose


class Stereo(NamedTuple):
    """RGB for each eye, and the time and pose that it shows. `problem` is empty if it is live."""

    images: list[ColorImage]
    cameras: list[Camera]
    stamp: float
    world_T_head: Pose
    problem: str
    measured: float  # when that pose was last measured; NaN if the head is not tracked


class Headset:
    """`show` and `track` may be called from other threads than `draw`. The head has body axes."""

    def __init__(self, config: HmdConfig) -> None:
        self._config = config
        self._latest: tuple[Ldi, float] | None = None
        self._poses: deque[HeadPose] = deque(maxlen=64)
        self.head_T_eyes = []
        for eye in (config.left_eye, config.right_eye):
            x, y, z, *angles = numbers(eye)
            turn = Rotation.from_euler('xyz', angles or (0, 0, 0))
            self.head_T_eyes.append(pose((x, y, z), turn.as_quat()) @ BODY_T_OPTICAL)

    def show(self, ldi: Ldi, now: float) -> None:
        _ = ldi.spans  # here, rather than in the display's time
        self._latest = ldi, now

    def track(self, head: HeadPose) -> None:
        self._poses.append(head)

    def cameras(self, source: Camera) -> list[Camera]:
        """Each eye's own, or else one with the source's focal length for the display's width."""
        config = self._config
        width, height = config.width or source.width, config.height or source.height
        scale = max(width / source.width, height / source.height)
        usual = source.fx * scale, source.fy * scale, (width - 1) / 2, (height - 1) / 2
        lenses = (numbers(text) or usual for text in (config.left_lens, config.right_lens))
        return [Camera(width=width, height=height, fx=a, fy=b, cx=x, cy=y) for a, b, x, y in lenses]

    def views(self, ldi: Ldi, camera_T_head: Pose | None = None) -> list[ColorImage]:
        """Both eyes. Without a pose, the head is where the camera is."""
        head = invert(BODY_T_OPTICAL) if camera_T_head is None else camera_T_head
        eyes = zip((head @ eye for eye in self.head_T_eyes), self.cameras(ldi.camera), strict=True)
        return [view.color for view in ldi.render_all(list(eyes))]

    def draw(self, now: float) -> Stereo:
        if self._latest is None:
            cameras = self.cameras(BLANK)
            images = [
                _marked(np.zeros((c.height, c.width, 3), 'u1'), 'NO CAMERA', 1) for c in cameras
            ]
            return Stereo(images, cameras, 0.0, np.eye(4), 'no LDI has arrived', math.nan)
        (ldi, arrived), poses = self._latest, list(self._poses)
        world_T_camera = np.eye(4) if ldi.world_T_camera is None else ldi.world_T_camera
        stamp, measured, head = (
            ldi.stamp + now - arrived,
            math.nan,
            world_T_camera @ invert(BODY_T_OPTICAL),
        )
        if poses and ldi.world_T_camera is not None:
            stamp, measured, head = predicted(poses, now + self._config.display_delay)
            if 0 < stamp - ldi.stamp < SAME_CLOCK:  # it may have been old when it came
                arrived = min(arrived, now - (stamp - ldi.stamp))
        images, problem = self.views(ldi, invert(world_T_camera) @ head), ''
        for since, title, cause in (
            (arrived, 'CAMERA STALLED', 'the camera has stalled: no LDI'),
            (measured, 'TRACKING LOST', 'no head pose'),
        ):
            if (late := now - since - self._config.stale_after) > 0 and not problem:
                problem = f'{cause} for {now - since:.1f} s'
                images = [
                    _marked(image, f'{title} {now - since:.1f} s', late / FADE) for image in images
                ]
        return Stereo(images, self.cameras(ldi.camera), stamp, head, problem, measured)


def predicted(poses: list[HeadPose], time: float) -> HeadPose:
    """The pose at a time, with the newest velocity kept up. `measured` stays the newest pose's."""
    last = poses[-1]
    ahead = min(max(time - last.measured, 0), HORIZON)
    earlier = next((p for p in reversed(poses) if abs(last.stamp - p.stamp) >= VELOCITY_SPAN), last)
    span = last.stamp - earlier.stamp
    if not 0 < span < 3 * HORIZON:
        return last._replace(stamp=last.stamp + ahead)
    moved = interpolate(earlier.world_T_head, last.world_T_head, 1 + ahead / span)
    return HeadPose(last.stamp + ahead, last.measured, moved)


def _marked(image: ColorImage, text: str, faded: float) -> ColorImage:
    """Grey and dim, in a red frame, so that the wearer does not walk by it."""
    grey = cv2.convertScaleAbs(
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), alpha=0.7 - 0.45 * min(faded, 1)
    )
    out, (height, width), font = (
        cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB),
        image.shape[:2],
        cv2.FONT_HERSHEY_SIMPLEX,
    )
    cv2.rectangle(out, (0, 0), (width - 1, height - 1), (220, 30, 30), max(height // 20, 1))
    left = (width - cv2.getTextSize(text, font, width / 640, 2)[0][0]) // 2
    return cv2.putText(out, text, (left, height // 2), font, width / 640, (255, 70, 70), 2)
