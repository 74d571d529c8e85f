"""Which frame the map is in, and where the sensor is in it."""

import numpy as np

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import SetupError, unknown
from scene_graph_ros.geometry.arrays import Pose
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.sensors.agreement.check import DISAGREE, ViewCheck
from scene_graph_ros.sensors.frame import Cloud
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.poses.gravity import GravityAligner, Preview, Scan, pose_of
from scene_graph_ros.sensors.poses.registered import is_world
from scene_graph_ros.sensors.poses.stillness import FirstView
from scene_graph_ros.sensors.poses.tf import TfError, TfTree, is_odometry

OTHER_CLOCK = 2.0  # seconds
_PUBLISH_TF = (
    "publish its pose on /tf: RTAB-Map's rgbd_odometry gives one for a depth camera, and KISS-ICP "
    'for a lidar; or name its topic with input.pose'
)


class WorldFrame:
    """Looks up each scan's pose in TF, levels it, and checks it against the other scans.

    If TF has no moving link, the sensor is taken to be fixed. If such a sensor then moves, its
    scans are refused, unless `roaming` is set.
    """

    def __init__(self, config: InputConfig, health: Health, roaming: bool) -> None:
        self.tree = TfTree()
        self.frame = ''  # in the TF tree
        self._earlier = ''  # the odom frame that `frame` grew out of
        self._config, self._health = config, health
        self.fixed, self._roaming = False, roaming
        self.preview: Preview | None = None  # of a recording, in the frame that is current
        self.raw = False  # whether scans are passed on as TF poses them
        self._aligner: GravityAligner | None = None
        self._first_view: FirstView | None = None
        self.check = ViewCheck(health)
        self._mount, self._depth_scale = np.eye(4), 0.0  # of the newest scan, for the check

    @property
    def level_T_world(self) -> Pose | None:
        """From `frame` to the frame of the scans, if they differ."""
        return self._aligner.level_T_world if self._aligner else None

    @property
    def frame_id(self) -> str:
        """The name of the scans' frame."""
        if self._aligner is None or self.level_T_world is None:
            return self.frame or 'map'
        return f'{self.frame}_level{self._aligner.revisions or ""}'

    def continues(self, frame_id: str) -> bool:
        """Whether scans can be added to a map that was made in this frame."""
        return frame_id in (self.frame_id, self._earlier)

    def _choose(self, sensor: str) -> str:
        chain = self.tree.chain(sensor)
        if self._config.world_frame:
            return self._config.world_frame.lstrip('/')
        return next((f for f in chain if f.rpartition('/')[2] == 'map'), chain[-1]) or 'map'

    def can_place(self, sensor: str, stamp: float) -> bool:
        """Whether to look the pose up now, because waiting for more of TF would not help."""
        try:
            newest = self.tree.newest(self._choose(sensor), sensor) if sensor else None
        except TfError:
            return False
        if newest is None:  # its moving links may not have arrived yet
            return self.fixed or bool(self._config.world_frame)
        return newest >= stamp + self._config.tf_offset - 1e-6

    def place(
        self, sensor: str, stamp: float, now: float, cloud: bool = False
    ) -> tuple[Pose, Pose | None]:
        """world_T_sensor at this stamp, and world_T_odom if the sensor is below an odom frame."""
        world, stamp = self._choose(sensor), stamp + self._config.tf_offset
        sensor = sensor or world
        if world != sensor and world not in self.tree.frames():
            raise SetupError(unknown('input.world_frame', world, self.tree.frames() | {sensor}))
        newest = self.tree.newest(world, sensor)
        try:
            world_T_sensor = self.tree.lookup(world, sensor, stamp)
        except TfError as error:
            offset = (newest or 0) - now
            if abs(offset - self._config.tf_offset) > OTHER_CLOCK:
                raise TfError(
                    f'TF is stamped {offset:+.2f} s from the images; if it is still being '
                    'published, put both on one clock (use_sim_time), or set input.tf_offset to '
                    f'{offset:.2f}'
                ) from error
            raise
        self._enter(world, sensor, newest is None, registered=cloud and is_world(sensor))
        chain = self.tree.chain(sensor)
        odom = next((f for f in chain if is_odometry(f) and world in chain[chain.index(f) :]), None)
        return world_T_sensor, self.tree.lookup(world, odom, stamp) if odom else None

    def between(self, target: str, target_stamp: float, source: str, source_stamp: float) -> Pose:
        """target_T_source, with each frame taken at its own stamp."""
        times = [stamp + self._config.tf_offset for stamp in (target_stamp, source_stamp)]
        if target_stamp == source_stamp or self.fixed:
            return self.tree.lookup(target, source, times[1])
        steady = next((f for f in self.tree.chain(source) if is_odometry(f)), self.frame)
        world_T_target = self.tree.lookup(steady, target, times[0])
        return np.asarray(invert(world_T_target) @ self.tree.lookup(steady, source, times[1]))

    def _enter(self, world: str, sensor: str, fixed: bool, registered: bool) -> None:
        if (world, fixed) == (self.frame, self.fixed):
            return
        for subject in ('world', 'moving'):
            self._health.notes.pop(subject, None)
        grown = is_odometry(self.frame) and self.frame in self.tree.chain(sensor)
        self._earlier = self.frame_id if grown else ''
        if not grown:
            named = world.rpartition('/')[2] in ('map', 'odom', 'world') and world != sensor
            claimed = not fixed or named or registered
            self._aligner = GravityAligner(
                sensor, claimed, self._config, self._health, self.preview
            )
            self.check = ViewCheck(self._health)
        self.frame, self.fixed, self._first_view = world, fixed, None
        if fixed:
            self._health.note(
                'world',
                f'TF has no moving link for {sensor!r}, so it is taken as fixed, with gravity from '
                f'the floor; if it moves, {_PUBLISH_TF}',
            )
        elif world.rpartition('/')[2] != 'map' and not self._config.world_frame:
            self._health.note('world', f'TF has no map frame, so the map is in its root, {world!r}')

    def admit(self, scan: Scan, sensor: str, depth_scale: float = 0) -> list[Scan]:
        """The scans that are ready to map, in `frame_id`."""
        assert self._aligner
        if self.raw:
            return [scan]
        if not self.fixed:
            stamp = scan.stamp + self._config.tf_offset
            link = self.tree.lookup(self.frame, self.tree.moved_link(sensor), stamp)
            self._mount, self._depth_scale = invert(link) @ pose_of(scan), depth_scale
        elif not self._roaming:
            self._first_view = self._first_view or FirstView(scan)
        if self._first_view is None or self._first_view.matches(scan):
            return self._agreeing(self._aligner.push(scan))
        if isinstance(scan, Cloud) and is_world(sensor):
            return self._as_finished(scan, sensor)
        self._health.note(
            'moving',
            f'{sensor!r} has moved, but TF does not say where; views that differ from its '
            f'first are skipped; {_PUBLISH_TF}',
        )
        raise TfError(self._health.notes['moving'])

    def flush(self) -> list[Scan]:
        return self._agreeing(self._aligner.flush()) if self._aligner else []

    def _as_finished(self, cloud: Cloud, frame: str) -> list[Scan]:
        """The held scans, and then a registered cloud as a finished scan with no viewpoint."""
        self._health.note(
            'registered',
            f'the clouds are in {frame!r}, and TF does not say where they were seen from, so '
            'things that move are not removed',
        )
        held = self.flush()
        level = np.eye(4) if self.level_T_world is None else self.level_T_world
        points = transform(level @ pose_of(cloud), cloud.points)
        return [*held, Cloud(points=points, colors=cloud.colors, stamp=cloud.stamp)]

    def _agreeing(self, scans: list[Scan]) -> list[Scan]:
        """The scans that arrive while views agree. Levelling is undone for the check."""
        if self.fixed or self._roaming or not self._config.check_views:
            return scans
        assert self._aligner
        level = np.eye(4) if self.level_T_world is None else self.level_T_world
        kept, mount = [], self._mount @ self._aligner.mount
        for scan in scans:
            link = invert(level) @ pose_of(scan) @ invert(mount)
            self.check.add(scan, link, mount, self._depth_scale)
            if problem := self.check.problem:
                self._health.drop(DISAGREE, problem)
            else:
                kept.append(scan)
        return kept
