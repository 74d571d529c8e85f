"""Choosing the saved map that a restarted node carries on from."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.geometry.poses import invert, separation
from scene_graph_ros.mapping.frontend.keyframes import KeyframeSelector
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.mapping.saving.archive import LATEST, Archive, Save, foremost
from scene_graph_ros.mapping.saving.overlap import MapSurfaces, UprightSurfaces, Verdict
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.poses.gravity import Scan, pose_of

# The last map may be a few frames from before localization began, so two more are looked for.
NEWEST, LARGEST = 2, 1
HELD_BYTES = 128 << 20  # of views, which join the saved map once it is recognized
RELOCALIZED = 0.15, 0.1  # metres and radians; a jump of the pose that makes earlier views wrong
FASTEST = 1.0, 2.0  # of the same, in a second
TRUST_AFTER = 3  # views that do not contradict a map that the user asked for


@dataclass(eq=False)
class ResumeCandidate:
    save: Save
    frame_id: str
    scans: int
    surfaces: MapSurfaces
    contradicted_by: set[int] = field(default_factory=set)  # the numbers of those views


class Recognition(NamedTuple):
    """`confirmed` is false for a map that was asked for, and is merely not contradicted."""

    save: Save
    confirmed: bool
    views: list[Scan]  # to add to it
    covers_all: bool  # whether they cover all that this run has mapped


class Resumer:
    """Compares new scans with the saved maps. `requested` is the one that `node.resume` names."""

    def __init__(self, config: Config, archive: Archive) -> None:
        self._saved, node = list[ResumeCandidate](), config.node
        if node.resume == LATEST:
            self._saved = _readable(config, archive.since_reset(named=True))
        elif node.resume:
            self._saved = [_read(config, archive.find(node.resume))]
        elif node.auto_resume and node.autosave_period:
            self._saved = _readable(config, archive.since_reset(named=False))
        self.requested = self._saved[0] if node.resume and self._saved else None
        self._held: deque[tuple[int, Scan]] = deque()
        self._views = self._first_view = 0  # so far, and before the last relocalization
        self._frame_id, self._overflowed, self._covers_all = '', False, True
        self._last: Scan | None = None
        self._selector = _selector()

    @property
    def names(self) -> set[str]:
        """The names of the saves that may yet be resumed."""
        return {saved.save.name for saved in self._saved}

    def forget(self) -> None:
        """Stop looking."""
        self._saved, self.requested = [], None
        self._held.clear()

    def look(self, scan: Scan, frame_id: str, mapped: int) -> Recognition | None:
        """The saved map that this scan is in, if any. The live map has `mapped` scans."""
        if not self._saved:
            return None
        self._follow_localization(scan, frame_id)
        # Once not all views are held, a switch leaves some behind, so it must gain more.
        maps = [
            saved
            for saved in self._saved
            if saved.frame_id == frame_id and (saved.scans > mapped or not self._overflowed)
        ]
        if not maps:
            self._held.clear()
            self._covers_all = False
        if not maps or not self._selector.opens(pose_of(scan), scan.stamp):
            return None
        view, number = UprightSurfaces.of(scan), self._hold(scan)
        verdicts = {saved: saved.surfaces.compare(view) for saved in maps}
        for saved, verdict in verdicts.items():
            if verdict is Verdict.DIFFERENT:
                saved.contradicted_by.add(number)
        for saved, verdict in verdicts.items():
            if verdict is Verdict.SAME or self._trusts(saved):
                return self._recognize(saved, verdict is Verdict.SAME, number)
        return None

    def _trusts(self, saved: ResumeCandidate) -> bool:
        return (
            saved is self.requested
            and max(saved.contradicted_by, default=-1) < self._first_view
            and self._views - self._first_view >= TRUST_AFTER
        )

    def _recognize(self, found: ResumeCandidate, confirmed: bool, view: int) -> Recognition:
        views = [scan for number, scan in self._held if number not in found.contradicted_by]
        covers_all = self._covers_all and len(views) == self._views
        # If the robot is not localized yet, one of these may still turn out to be its real map.
        self._saved = [
            saved
            for saved in self._saved
            if saved.frame_id != found.frame_id or view in saved.contradicted_by
        ]
        self.requested, self._overflowed, self._covers_all = None, True, False
        self._held.clear()
        return Recognition(found.save, confirmed, views, covers_all)

    def _follow_localization(self, scan: Scan, frame_id: str) -> None:
        if frame_id != self._frame_id or (self._last and _relocalized(self._last, scan)):
            self._held.clear()
            self._first_view, self._overflowed, self._selector = self._views, False, _selector()
        self._frame_id, self._last = frame_id, scan

    def _hold(self, scan: Scan) -> int:
        """Keep a view, and return its number."""
        self._held.append((self._views, scan))
        self._views += 1
        size = 2 * (scan.depth if isinstance(scan, Frame) else scan.points).nbytes  # with colour
        while len(self._held) > max(HELD_BYTES // max(size, 1), 1):
            self._held.popleft()
            self._overflowed = True
        return self._views - 1


def _relocalized(before: Scan, now: Scan) -> bool:
    """Whether the pose has jumped: away from odometry, or else faster than a robot moves."""
    expected, seconds = pose_of(before), abs(now.stamp - before.stamp)
    if before.world_T_odom is not None and now.world_T_odom is not None:
        expected, seconds = before.world_T_odom @ invert(now.world_T_odom) @ pose_of(now), 0.0
    allowed = np.add(RELOCALIZED, np.multiply(FASTEST, seconds))
    return bool(np.greater(separation(pose_of(now), expected), allowed).any())


def _selector() -> KeyframeSelector:
    return KeyframeSelector(metres=0.2, radians=math.radians(10), seconds=1.0, frames=30)


def _read(config: Config, save: Save) -> ResumeCandidate:
    mapper = Mapper(config.changed({'detector.model': 'none', 'detector.examples': ''}))
    mapper.resume(save.path)
    return ResumeCandidate(save, mapper.frame_id, mapper.scans, MapSurfaces(mapper))


def _readable(config: Config, saves: list[Save]) -> list[ResumeCandidate]:
    """The newest and the largest saved maps that open and are not empty, newest first."""
    maps: dict[Save, ResumeCandidate] = {}
    while unread := [save for save in foremost(saves, NEWEST, LARGEST) if save not in maps]:
        try:
            if not (saved := _read(config, unread[0])).surfaces.empty:
                maps[unread[0]] = saved
                continue
        except InputError as error:
            log.warning(f'passing over a saved map: {error}')
        saves = [save for save in saves if save != unread[0]]
    return [maps[save] for save in saves if save in maps]
