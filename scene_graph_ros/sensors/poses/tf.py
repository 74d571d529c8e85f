"""The TF tree, without tf2_ros, so that a replay needs no ROS install."""

from bisect import bisect_left
from dataclasses import dataclass, field

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Pose
from scene_graph_ros.geometry.poses import interpolate, invert, pose, quaternion_xyzw, separation
from scene_graph_ros.limits import MAX_COORDINATE, check_limit
from scene_graph_ros.sensors.messages.common import Message, frame_of, stamp_of

HISTORY = 30.0  # seconds
MAX_SAMPLES = 20_000
MAX_FRAMES = 10_000
TIME_JUMP = 1.0  # a stamp this far before the newest means that time has started again
SAME_STAMP = 1e-6
CORRECTION_STEP = 0.03  # metres or radians


class TfError(InputError):
    """No transform for that time, at least not yet."""


@dataclass
class _Link:
    parent: str
    static: bool
    borrowed: bool = False  # from a pose topic, until TF has a link of its own
    stamps: list[float] = field(default_factory=list)
    samples: list[tuple[float, ...]] = field(default_factory=list)  # x, y, z, then xyzw

    def pose(self, index: int) -> Pose:
        return pose(self.samples[index][:3], self.samples[index][3:])


def _sample(parent: str, child: str, t: Message, q: Message) -> tuple[float, ...]:
    sound = all(abs(value) < MAX_COORDINATE for value in (t.x, t.y, t.z))
    sound &= abs(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w - 1) < 0.1
    if not (sound and child and parent and child != parent):
        raise InputError(f'the transform from {parent!r} to {child!r} is not a valid pose')
    return t.x, t.y, t.z, q.x, q.y, q.z, q.w


def is_odometry(frame: str) -> bool:
    """Whether this is REP 105's odom frame, the one that localization corrects in steps."""
    return 'odom' in frame.rpartition('/')[2]


class TfTree:
    """The recent transforms of each frame to its parent."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(self, message: Message, static: bool) -> None:
        """Take in a TFMessage. Its good transforms are kept even if it has a bad one."""
        faulty = ''
        for stamped in message.transforms:
            move, child = stamped.transform, stamped.child_frame_id.lstrip('/')
            link = _Link(frame_of(stamped), static)
            try:
                sample = _sample(link.parent, child, move.translation, move.rotation)
            except InputError as error:
                faulty = str(error)
            else:
                self._insert(child, link, stamp_of(stamped), sample)
        if faulty:
            raise InputError(faulty)

    def borrow(self, parent: str, child: str, stamp: float, placed: Message) -> bool:
        """Link the child's tree to `parent` with a Pose message, unless TF already moves it."""
        root = self.own_root(child)
        if self.own_root(parent) == root or self.newest(root, child) is not None:
            return False
        sample = _sample(parent, child, placed.position, placed.orientation)
        if root != child:
            parent_T_root = pose(sample[:3], sample[3:]) @ self.lookup(child, root, stamp)
            sample = (*parent_T_root[:3, 3], *quaternion_xyzw(parent_T_root))
        self._insert(root, _Link(parent, static=False, borrowed=True), stamp, sample)
        return True

    def own_root(self, frame: str) -> str:
        """The root above a frame, ignoring the links that were borrowed from a pose topic."""
        chain = self.chain(frame)
        return next((f for f in chain[:-1] if self._links[f].borrowed), chain[-1])

    def moved_link(self, frame: str) -> str:
        """The nearest frame, from this one up, that moves in its parent."""
        return next((f for f in self.chain(frame)[:-1] if not self._links[f].static), frame)

    def _insert(self, child: str, new: _Link, stamp: float, sample: tuple[float, ...]) -> None:
        link = self._links.get(child)
        if link is None:
            check_limit(len(self._links) + 1, MAX_FRAMES, 'TF frames')
        if (
            link is None
            or new.static
            or (link.parent, link.static, link.borrowed) != (new.parent, False, new.borrowed)
            or stamp < link.stamps[-1] - TIME_JUMP
        ):
            link = self._links[child] = new
        at = bisect_left(link.stamps, stamp)
        link.stamps.insert(at, stamp)
        link.samples.insert(at, sample)
        old = max(
            bisect_left(link.stamps, link.stamps[-1] - HISTORY) - 1,
            len(link.stamps) - MAX_SAMPLES,
            0,
        )
        del link.stamps[:old], link.samples[:old]

    def chain(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        chain = [frame]
        while (link := self._links.get(chain[-1])) and link.parent not in chain:
            chain.append(link.parent)
        return chain

    def frames(self) -> set[str]:
        return {*self._links, *(link.parent for link in self._links.values())}

    def newest(self, target: str, source: str) -> float | None:
        """The last time for which the transform is known; None if it never changes."""
        up, down = self._path(target, source)
        links = [self._links[frame] for frame in up + down]
        return min((link.stamps[-1] for link in links if not link.static), default=None)

    def lookup(self, target: str, source: str, stamp: float) -> Pose:
        """target_T_source at that time. It is never extrapolated."""
        ends = []
        for frames in self._path(target, source):
            ends.append(np.eye(4))
            for frame in frames:
                ends[-1] = self._at(frame, stamp) @ ends[-1]
        return np.asarray(invert(ends[1]) @ ends[0])

    def _path(self, target: str, source: str) -> tuple[list[str], list[str]]:
        """The frames below the common ancestor, on the source's side and on the target's."""
        up, down = self.chain(source), self.chain(target)
        meeting = next((frame for frame in up if frame in down), None)
        if meeting is None:
            raise TfError(f'TF does not connect {source!r} to {target!r}; publish that transform')
        return up[: up.index(meeting)], down[: down.index(meeting)]

    def _at(self, frame: str, stamp: float) -> Pose:
        link = self._links[frame]
        after = 0 if link.static else bisect_left(link.stamps, stamp - SAME_STAMP)
        if link.static or (after < len(link.stamps) and link.stamps[after] <= stamp + SAME_STAMP):
            return link.pose(after)
        if after in (0, len(link.stamps)):
            side = 'starts after' if after == 0 else 'ends before'
            raise TfError(f'TF from {link.parent!r} to {frame!r} {side} the stamp of the image')
        start, end = link.pose(after - 1), link.pose(after)
        if is_odometry(frame) and max(separation(start, end)) > CORRECTION_STEP:
            return start  # a loop closure is a step; the poses between were never believed
        t0, t1 = link.stamps[after - 1], link.stamps[after]
        return interpolate(start, end, (stamp - t0) / (t1 - t0))
