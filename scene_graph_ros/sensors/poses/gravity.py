"""Holding back the first scans until up is known, then giving every scan a world with z up."""

from collections.abc import Callable, Iterable
from copy import copy

import numpy as np

from scene_graph_ros.config import InputConfig
from scene_graph_ros.geometry.arrays import Directions, Pose, thin
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, UP, checked_pose, levelling
from scene_graph_ros.sensors.axes import UP_AXES
from scene_graph_ros.sensors.frame import Cloud, Frame
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.poses.up_estimator import (
    SAME_SIDE,
    UpEstimator,
    UpVerdict,
    starts_at_origin,
)
from scene_graph_ros.sensors.poses.upright import (
    body_frame_fits,
    find_floor,
    held_upright,
    scan_normals,
)

Scan = Frame | Cloud
Preview = Callable[[], Iterable[Scan]]  # a recording's scans once more, as TF poses them
WINDOW, LONGEST_WAIT = 2.0, 8.0  # seconds of scans to judge by, if the first one leaves a doubt
MAX_HELD = 60  # scans for one window, and twice that in all
WATCHED_VIEWS = 60  # after so many distinct views, up is settled
REVIEW_GROWTH = 1.4  # up is judged again each time that the views have grown by this factor
BODY_ODDS = 2.0  # log odds by which a still camera must fit better with body axes


def pose_of(scan: Scan) -> Pose:
    pose = scan.world_T_camera if isinstance(scan, Frame) else scan.world_T_sensor
    assert pose is not None
    return pose


def posed(scan: Scan, pose: Pose, world_T_odom: Pose | None, stamp: float) -> Scan:
    """The scan at another pose and time. Its readings are not checked and copied again."""
    moved, name = copy(scan), 'world_T_camera' if isinstance(scan, Frame) else 'world_T_sensor'
    vars(moved).update({name: checked_pose(pose, name)}, world_T_odom=world_T_odom, stamp=stamp)
    return moved


class GravityAligner:
    """Rotates one sensor's scans into a world with z up.

    `claimed` says that TF's world is meant to be level. If it is not, up comes from the floor. If
    it is, that is checked against the scans, unless `input.trust_up` is set. While up is in doubt,
    a recording is read ahead through `preview` and live scans are held back. A choice that later
    views disprove is corrected, and `revisions` counts those corrections.

    Images that are stamped with a body frame are always corrected to its optical frame.
    """

    def __init__(
        self,
        sensor: str,
        claimed: bool,
        config: InputConfig,
        health: Health,
        preview: Preview | None = None,
    ) -> None:
        self._sensor, self._claimed, self._health, self._preview = sensor, claimed, health, preview
        self._trusted, self._axis = config.trust_up and claimed, config.up if claimed else 'z'
        self._claimed_T_world = levelling(UP_AXES[self._axis])
        self._held: list[Scan] = []
        self._estimator, self._judged_views = UpEstimator(), 0
        self._verdict, self._up = UpVerdict(UP, 0, 0), UP  # both in the claimed axes
        self._scan_T_optical = np.eye(4)
        self._decided = self._mounted = False
        self.mount = np.eye(4)  # from the scans' axes to those of the frame that they name
        self.revisions = 0

    @property
    def level_T_world(self) -> Pose | None:
        """The rotation that levels the world, or None if it is already level."""
        if self._up is UP:
            return None if self._axis == 'z' else self._claimed_T_world
        return np.asarray(levelling(self._up) @ self._claimed_T_world)

    def push(self, scan: Scan) -> list[Scan]:
        """Take in a scan, and return those that are ready: none, this one, or earlier ones too."""
        self._held.append(scan)
        if self._decided:
            if self._claimed and not self._trusted and self._take_in(scan):
                self._revise()
        elif self._is_plain(scan):
            self._decided = True
        elif not self._waited():
            return []
        return self.flush()

    def flush(self) -> list[Scan]:
        if not self._decided and self._held:
            self._decide()
        self._note_leaning()
        ready, self._held, level_T_world = self._held, [], self.level_T_world
        if level_T_world is None and self.mount is not BODY_T_OPTICAL:
            return ready
        turn = np.eye(4) if level_T_world is None else level_T_world
        return [
            posed(
                s,
                turn @ pose_of(s) @ self.mount,
                None if s.world_T_odom is None else turn @ s.world_T_odom,
                s.stamp,
            )
            for s in ready
        ]

    def _is_plain(self, scan: Scan) -> bool:
        """Take in a scan. Return whether it is the first and already confirms that z is up."""
        optical = 'optical' in self._sensor
        if isinstance(scan, Cloud) and not optical:
            self._scan_T_optical = BODY_T_OPTICAL
        if self._trusted and (optical or isinstance(scan, Cloud)):
            return True
        if not self._claimed or not self._take_in(scan) or len(self._held) > 1:
            return False
        eye = self._claimed_T_world @ pose_of(scan) @ self._scan_T_optical
        enough = self._verdict.sure or not (self._preview or starts_at_origin(eye))
        return held_upright(UP, [eye]) and self._verdict.up is UP and enough

    def _take_in(self, scan: Scan) -> bool:
        """Give a scan to the estimator, and return whether up was estimated again."""
        views = self._estimator.poses
        if len(views) >= WATCHED_VIEWS:
            return False
        self._estimator.add(scan, self._claimed_T_world @ pose_of(scan))
        if len(views) <= REVIEW_GROWTH * self._judged_views and len(views) < WATCHED_VIEWS:
            return False
        self._verdict, self._judged_views = self._judge(self.mount), len(views)
        return True

    def _judge(self, mount: Pose) -> UpVerdict:
        return self._estimator.verdict(mount, self._scan_T_optical)

    def _waited(self) -> bool:
        age, count = self._held[-1].stamp - self._held[0].stamp, len(self._held)
        if 0 <= age < WINDOW and count < MAX_HELD:
            return False
        self._find_mount()
        if not self._claimed or self._trusted or self._preview or self._verdict.sure:
            return True
        return not 0 <= age < LONGEST_WAIT or count >= 2 * MAX_HELD

    def _decide(self) -> None:
        self._decided = True
        if not self._claimed:
            self._up = self._floor()
            return
        self._find_mount()
        if self._trusted:
            return
        self._verdict = self._judge(self.mount)
        if self._preview and len(self._estimator.poses) < WATCHED_VIEWS:
            self._read_ahead(self._preview())
        self._adopt()

    def _read_ahead(self, scans: Iterable[Scan]) -> None:
        for scan in scans:
            if scan.stamp > self._held[-1].stamp:
                self._take_in(scan)
            if len(self._estimator.poses) >= WATCHED_VIEWS:
                break
        self._verdict = self._judge(self.mount)

    def _revise(self) -> None:
        if not self._verdict.sure:
            return
        if self._verdict.up @ self._up < SAME_SIDE:
            self.revisions += self._up is not UP
            self._adopt()
        else:
            self._health.notes.pop('doubtful up', None)

    def _adopt(self) -> None:
        self._up = self._verdict.up
        for subject in ('up', 'doubtful up'):
            self._health.notes.pop(subject, None)
        if self._up is not UP:
            self._health.note(
                'up',
                f'up is {np.degrees(np.arccos(self._up[2].clip(-1, 1))):.0f} degrees off the '
                f"world's {self._axis} axis, so the map is levelled by the floor and the walls; "
                'set input.trust_up to true if TF is right',
            )
        if not self._verdict.sure and self._estimator.poses:
            found = np.round(self._up @ self._claimed_T_world[:3, :3], 2) + 0
            self._health.note(
                'doubtful up',
                f'the views do not prove that up is {found}; if the map is on its side or upside '
                "down, set input.up to the world's upward axis, and input.trust_up to true",
            )

    def _note_leaning(self) -> None:
        if self._verdict.may_lean and self._up is UP and not self._trusted:
            self._health.note(
                'leaning',
                "the world starts at the sensor's first pose, and no floor has been in view, so "
                'the map may be tilted as the sensor was; start with the floor in view, or set '
                'input.trust_up to true if TF is level',
            )
        else:
            self._health.notes.pop('leaning', None)

    def _floor(self) -> Directions:
        """Up for a sensor with no pose, which is taken to be roughly upright."""
        scans = [self._held[i] for i in thin(np.arange(len(self._held)), 8)]
        normals = np.vstack([scan_normals(s) @ pose_of(s)[:3, :3].T for s in scans])
        poses = [pose_of(scan) @ self._scan_T_optical for scan in scans]
        if (up := find_floor(normals, poses)) is not None:
            return up
        self._health.note('up', 'no floor is in view, so the sensor is taken to be level')
        return np.asarray(-poses[0][:3, 1])

    def _find_mount(self) -> None:
        frames = [scan for scan in self._held if isinstance(scan, Frame)]
        if self._claimed and not self._mounted and frames and self._is_body_frame(frames):
            self.mount, self._verdict = BODY_T_OPTICAL, self._judge(BODY_T_OPTICAL)
            self._health.note(
                'body frame',
                f'the images are stamped with {self._sensor!r}, which has body axes (x forward); '
                'treating them as seen from its optical frame',
            )
        self._mounted = True

    def _is_body_frame(self, frames: list[Frame]) -> bool:
        fits = (body_frame_fits(frames[0], frame) for frame in frames[1 :: 1 + len(frames) // 6])
        if known := [fit for fit in fits if fit is not None]:
            return 2 * sum(known) > len(known)
        optical, body = self._judge(np.eye(4)), self._judge(BODY_T_OPTICAL)
        return 'optical' not in self._sensor and body.odds > optical.odds + BODY_ODDS
