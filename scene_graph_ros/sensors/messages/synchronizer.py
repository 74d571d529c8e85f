"""Messages in, posed scans out. A bag and a live robot go through the same code."""

from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError, SetupError
from scene_graph_ros.geometry.arrays import Colors, Points, Pose
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.sensors.frame import Frame, Masks
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.calibration import Lens
from scene_graph_ros.sensors.messages.clouds import as_scan, decode_cloud
from scene_graph_ros.sensors.messages.common import Message, frame_of, stamp_of
from scene_graph_ros.sensors.messages.rgbd import EmptyScan, FrameBuilder
from scene_graph_ros.sensors.messages.stamps import Restamper
from scene_graph_ros.sensors.poses.gravity import Scan, posed
from scene_graph_ros.sensors.poses.registered import viewpoint
from scene_graph_ros.sensors.poses.sources import PoseTopic
from scene_graph_ros.sensors.poses.tf import TIME_JUMP, TfError
from scene_graph_ros.sensors.poses.world import WorldFrame
from scene_graph_ros.sensors.topics import Selection
from scene_graph_ros.sensors.units import float32_damage

PATIENCE = 2.5  # seconds of later scans that one may wait for its TF, colour and CameraInfo
MAX_WAITING = 90
MAX_SKEW = 0.12  # seconds between a depth image and its colour
SAME_MOMENT = 0.02  # beyond this, the camera's motion between the two is made up for
UNUSABLE, SUPERSEDED = 'unusable input', 'a newer frame was ready'


@dataclass
class _Stream:
    """The recent messages of a topic that accompanies the depth."""

    messages: deque[Message] = field(default_factory=lambda: deque(maxlen=MAX_WAITING))

    def add(self, message: Message) -> None:
        if self.messages and stamp_of(message) < stamp_of(self.messages[-1]) - TIME_JUMP:
            self.messages.clear()
        self.messages.append(message)

    def has_reached(self, stamp: float) -> bool:
        return bool(self.messages) and stamp_of(self.messages[-1]) >= stamp - 1e-3

    def nearest(self, stamp: float, within: float) -> Message | None:
        best = min(self.messages, key=lambda m: abs(stamp_of(m) - stamp), default=None)
        return best if best is not None and abs(stamp_of(best) - stamp) <= within else None

    def forget_before(self, stamp: float) -> None:
        while len(self.messages) > 1 and stamp_of(self.messages[0]) < stamp - TIME_JUMP:
            self.messages.popleft()


class FrameSynchronizer:
    """Pairs depth with colour, looks up its pose, decodes it and levels it.

    A bad message raises no error. It is skipped, and counted in `health`.
    """

    def __init__(
        self,
        selection: Selection,
        config: InputConfig,
        health: Health | None = None,
        roaming: bool = False,
    ) -> None:
        self.health = health or Health()
        self.world = WorldFrame(config, self.health, roaming)
        self._builder = FrameBuilder(selection, config)
        self._poses = PoseTopic(self.world.tree, bool(config.pose), self.health)
        self._restamper = Restamper(self.health)
        self._waiting: deque[Message] = deque()
        self._streams: dict[str, _Stream] = {}
        self._slivers = 0
        self.view_frame = ''  # of the camera whose view the last scan is
        self.follow(selection)

    def follow(self, selection: Selection) -> None:
        """Take in topics that have appeared since the start."""
        if selection.main != self._builder.selection.main:  # its depth came after its colour
            self.forget()
        self.selection = self._builder.selection = selection
        partners = {selection.color, selection.masks, selection.detections}
        for topic in partners - {'', selection.main}:
            self._streams.setdefault(topic, _Stream())

    def forget(self) -> None:
        """Drop the scans that are waiting."""
        self._waiting.clear()

    def feed(self, topic: str, message: Message, received: float | None = None) -> None:
        """Take in a message, and when it was `received`. This is cheap: nothing is decoded yet."""
        self.health.received[topic] += 1
        if received is None or topic in self.selection.infos or topic.endswith('tf_static'):
            self._route(topic, message)
            return
        for stamped in self._restamper.feed(topic, message, received):
            self._route(topic, stamped)

    def _route(self, topic: str, message: Message) -> None:
        if topic == self.selection.main:
            self._waiting.append(message)
            self._poses.sensor = frame_of(message)
        elif topic in self._streams:
            self._streams[topic].add(message)
        elif topic in self.selection.infos:
            self._builder.infos[topic] = message
        elif topic in self.selection.poses:
            self._poses.add(topic, message)
        elif topic in self.selection.tfs:
            try:
                self.world.tree.add(message, static=topic.endswith('tf_static'))
            except InputError as error:
                self.health.drop('bad transform', str(error))

    def take(self, *, most: int = 0, flush: bool = False) -> list[Scan]:
        """The scans whose colour and pose have arrived, or whose wait has timed out.

        `flush` ends every wait. With `most`, only that many of the newest scans are kept.
        """
        for topic, message in self._restamper.flush() if flush else ():
            self._route(topic, message)
        self._poses.lend(now=flush)
        ready = []
        while self._waiting and (flush or self._overdue() or self._complete(self._waiting[0])):
            ready.append(self._waiting.popleft())
        if 0 < most < len(ready):
            self.health.dropped[SUPERSEDED] += len(ready) - most
            ready = ready[-most:]
        scans = [scan for message in ready for scan in self._convert(message)]
        scans += self.world.flush() if flush else []
        self.health.scans += len(scans)
        return scans

    def _overdue(self) -> bool:
        age = stamp_of(self._waiting[-1]) - stamp_of(self._waiting[0])
        return not -TIME_JUMP < age < PATIENCE or len(self._waiting) > MAX_WAITING

    def _complete(self, message: Message) -> bool:
        stamp = stamp_of(message)
        expected = [
            s for topic, s in self._streams.items() if f'silent {topic}' not in self.health.notes
        ]
        if not all(stream.has_reached(stamp) for stream in expected):
            return False
        color = self._partner(self.selection.color, stamp, MAX_SKEW)
        if not self.selection.cloud and not self._builder.calibrated(message, color):
            return False
        views = [message] if color is None else [message, color]
        return all(self.world.can_place(self._seen_from(view), stamp_of(view)) for view in views)

    def _seen_from(self, message: Message) -> str:
        frame = frame_of(message)
        return viewpoint(self.world.tree, frame) if self.selection.cloud else frame

    def _partner(self, topic: str, stamp: float, within: float) -> Message | None:
        return self._streams[topic].nearest(stamp, within) if topic in self._streams else None

    def _convert(self, message: Message) -> list[Scan]:
        try:
            scan, sensor = self._scan(message)
            guessed = isinstance(scan, Frame) and not scan.measured  # nothing to level it by
            return [scan] if guessed else self.world.admit(scan, sensor, self._builder.depth_scale)
        except InputError as error:
            reasons = {TfError: 'no pose', EmptyScan: 'no readings', SetupError: UNUSABLE}
            self.health.drop(reasons.get(type(error), 'damaged message'), str(error))
            return []

    def _scan(self, message: Message) -> tuple[Scan, str]:
        stamp, sensor, mount = stamp_of(message), self._seen_from(message), np.eye(4)
        self._check_streams(stamp)
        color = self._partner(self.selection.color, stamp, MAX_SKEW)
        self.view_frame = sensor if color is None else frame_of(color) or sensor
        newest = stamp_of(self._waiting[-1]) if self._waiting else stamp
        world_T_sensor, world_T_odom = self.world.place(
            sensor, stamp, newest, bool(self.selection.cloud)
        )
        scan: Scan
        if self.selection.cloud:
            scan, mount = as_scan(*self._cloud(message, sensor))
            if not (scan.depth.any() if isinstance(scan, Frame) else len(scan.points)):
                raise EmptyScan(f'the clouds on {self.selection.cloud} have no valid point')
            lens = Lens(scan.camera) if isinstance(scan, Frame) else None
        elif not self.selection.depth:
            scan, lens = self._builder.build_plain(message)
        else:
            move = np.eye(4) if color is None else self._color_T_depth(message, color)
            scan, lens = self._builder.build(message, color, move)
            mount = invert(move)
        labels, boxes = (
            self._partner(topic, stamp if color is None else stamp_of(color), SAME_MOMENT)
            for topic in (self.selection.masks, self.selection.detections)
        )
        pictured = color is not None or not self.selection.color  # boxes are in that image's pixels
        if boxes is not None and pictured and isinstance(scan, Frame) and scan.measured:
            scan = replace(scan, detections=self._builder.detections(boxes))
        if labels is not None and lens and isinstance(scan, Frame) and scan.measured:
            scan = replace(scan, masks=self._without_slivers(self._builder.masks(labels, lens)))
        return posed(scan, world_T_sensor @ mount, world_T_odom, stamp), sensor

    def _without_slivers(self, masks: Masks) -> Masks:
        if not (slivers := masks.slivers()):
            return masks
        self._slivers += len(slivers)
        self.health.note('slivers', f'segments with no volume are skipped: {self._slivers} so far')
        return replace(masks, names={i: n for i, n in masks.names.items() if i not in slivers})

    def _cloud(self, message: Message, sensor: str) -> tuple[Points, Colors | None]:
        """Its points in the sensor's frame, and their colours."""
        points, colors = decode_cloud(message)
        if damage := float32_damage(points.reshape(-1, 3)):
            raise SetupError(f'{self.selection.cloud}: {damage}')
        if sensor != frame_of(message):
            stamp = stamp_of(message)
            points[~(points.any(axis=-1) & np.isfinite(points).all(axis=-1))] = np.nan
            points = transform(self.world.between(sensor, stamp, frame_of(message), stamp), points)
        return points, colors

    def _color_T_depth(self, depth: Message, color: Message) -> Pose:
        stamp = stamp_of(depth)
        later = stamp_of(color) if abs(stamp_of(color) - stamp) > SAME_MOMENT else stamp
        try:
            return self.world.between(
                frame_of(color) or frame_of(depth), later, frame_of(depth), stamp
            )
        except TfError as error:
            raise TfError(f'{error}, or set input.color to none') from error

    def _check_streams(self, stamp: float) -> None:
        """Stop waiting for a stream that is silent or on another clock, until it is back."""
        for topic, stream in self._streams.items():
            if stream.nearest(stamp, PATIENCE) is not None:
                self.health.notes.pop(f'silent {topic}', None)
                stream.forget_before(stamp)
                continue
            why = 'has no messages'
            if stream.messages:
                why = f'is stamped {stamp_of(stream.messages[-1]) - stamp:+.1f} s from the depth'
            self.health.note(
                f'silent {topic}', f'{topic} {why}; mapping without it, so nothing new gets a name'
            )
