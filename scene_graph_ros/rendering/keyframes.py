"""Some of the camera's frames, kept for what they saw that another frame does not."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Costs
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.poses import separations
from scene_graph_ros.sensors.frame import Frame

MOST_PIXELS = 100 * 640 * 480  # of all kept frames: 215 MB
WIDEST = 1280  # pixels; a larger frame is kept at this size
APART = 0.2  # metres plus radians between two kept frames, until there are too many
SHARPER = 1.08  # or a slow sweep would drag one kept frame along with it
STALE = 2.0  # seconds after which a live frame replaces one from the same place


class KeptFrame(NamedTuple):
    frame: Frame
    sharpness: float


class SourceFrames:
    """One frame from each place. One thread may add frames while others read `kept`."""

    def __init__(self) -> None:
        self.kept: list[KeptFrame] = []
        self._apart = APART

    def keep(self, frame: Frame, live: bool = False) -> bool:
        """Take a posed RGB-D frame if its place is new, and say whether it was.

        A frame also replaces those from its place if it is sharper. In a `live` stream, where the
        room may change, it replaces them if they are stale instead.
        """
        if frame.color is None or frame.world_T_camera is None or not frame.measured:
            return False
        same = (_distances(self.kept, frame) <= self._apart).tolist()
        rivals = [one for one, near in zip(self.kept, same, strict=True) if near]
        if live and any(0 <= frame.stamp - one.frame.stamp < STALE for one in rivals):
            return False
        sharp = sharpness(frame.color)
        if live or all(sharp > SHARPER * one.sharpness for one in rivals):
            kept = [one for one, near in zip(self.kept, same, strict=True) if not near]
            kept.append(KeptFrame(at_most(replace(frame, masks=None), WIDEST), sharp))
            while sum(one.frame.depth.size for one in kept) > MOST_PIXELS:
                self._apart *= 1.15
                kept = _spread(kept, self._apart)
            self.kept = kept
        return not rivals

    def nearest(self, frame: Frame, count: int) -> list[KeptFrame]:
        kept = self.kept
        return [kept[i] for i in np.argsort(_distances(kept, frame))[:count]]


def sharpness(color: ColorImage) -> float:
    """Lower for a frame that motion has blurred."""
    spread = cv2.meanStdDev(cv2.Laplacian(color[..., 1], cv2.CV_16S))[1]
    return float((1 + spread.item()) ** 0.4)


def _distances(kept: list[KeptFrame], frame: Frame) -> Costs:
    """Metres plus radians."""
    poses = np.reshape([one.frame.world_T_camera for one in kept], (-1, 4, 4))
    return np.add(*separations(poses, np.asarray(frame.world_T_camera)))


def _spread(kept: list[KeptFrame], apart: float) -> list[KeptFrame]:
    """The newest of those that are near each other."""
    spread: list[KeptFrame] = []
    for one in reversed(kept):
        if (_distances(spread, one.frame) > apart).all():
            spread.append(one)
    return spread[::-1]


def at_most(frame: Frame, side: int) -> Frame:
    """The frame, shrunk if it has a longer side than this."""
    scale = min(side / max(frame.depth.shape), 1)
    size = max(round(scale * frame.camera.width), 1), max(round(scale * frame.camera.height), 1)
    nearest = partial(cv2.resize, dsize=size, interpolation=cv2.INTER_NEAREST_EXACT)
    return replace(
        frame,
        color=resized(np.asarray(frame.color), *size),
        depth=nearest(frame.depth),
        camera=frame.camera.resized(*size),
        masks=frame.masks and replace(frame.masks, ids=nearest(frame.masks.ids)),
    )
