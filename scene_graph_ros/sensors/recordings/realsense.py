"""The bags of the RealSense SDK and Viewer, as the ROS driver would have published them.

They have no TF and no frame ids. Each stream has a topic for its calibration and one for its
extrinsics: messages in a ROS 1 `.bag`, and text of the form `name=value;...` in a `.db3`.
"""

import re
from collections.abc import Collection, Iterator

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Pose
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.poses import invert, pose, quaternion_xyzw
from scene_graph_ros.sensors.messages import plain
from scene_graph_ros.sensors.messages.common import IMAGE, INFO, TF, Message
from scene_graph_ros.sensors.recordings.source import MessageSource, Timed, Wanted, everything

_IMAGE = re.compile(r'(/device_\d+/sensor_\d+/(?:Depth|Color)_\d+)/image/data')
_UNITS = re.compile(r'/device_\d+/sensor_\d+/option/Depth[ _]Units/value')
_ENCODINGS = {'Z16': 'mono16', 'YUYV': 'yuv422_yuy2', 'UYVY': 'yuv422'}


def is_sdk_bag(bag: MessageSource) -> bool:
    return any(map(_IMAGE.fullmatch, bag.types))


class SdkBag(MessageSource):
    """A RealSense SDK bag. Each stream has its own clock, so times of recording are the stamps."""

    def __init__(self, bag: MessageSource) -> None:
        super().__init__(bag.settings)
        self._bag, self._fixed = bag, list[Timed]()
        self._frames = {t: found[1][1:] for t in bag.types if (found := _IMAGE.fullmatch(t))}
        try:
            for topic, frame in self._frames.items():
                self.types[topic], self.counts[topic] = IMAGE, bag.counts[topic]
                self._describe(frame, topic.replace('/data', '/camera_info'))
            self._read_depth_units()
        except (KeyError, ValueError) as error:
            raise InputError(f"the RealSense bag's calibration is damaged ({error})") from error

    def _describe(self, frame: str, info_topic: str) -> None:
        if info := self._first(re.compile(f'/{frame}/.*camera_info')):
            self._add(info_topic, INFO, _info(frame, info))
        if extrinsics := self._first(re.compile(f'/{frame}/tf/.*')):
            device, place = f'{frame.partition("/")[0]}_optical', invert(_matrix(extrinsics))
            row = [*place[:3, 3], *quaternion_xyzw(place)]
            self._add('/tf_static', TF, plain.tf(0, device, frame, row))

    def _add(self, topic: str, kind: str, message: Message) -> None:
        self.types[topic] = kind
        self.counts[topic] += 1
        self._fixed.append((topic, 0.0, message))

    def _first(self, pattern: re.Pattern[str]) -> Message | None:
        topics = list(filter(pattern.fullmatch, self._bag.types))
        return next((message for _, _, message in self._bag.messages(topics)), None)

    def _read_depth_units(self) -> None:
        image, option = self._first(re.compile(r'.*/Depth_\d+/image/data')), self._first(_UNITS)
        metres = getattr(image, 'depth_units', 0) or (float(option.data) if option else 0)
        if not self.settings.depth_scale and 1e-6 <= metres <= 1:
            self.settings = self.settings.model_copy(update={'depth_scale': round(1 / metres, 1)})

    def messages(self, topics: Collection[str], wanted: Wanted = everything) -> Iterator[Timed]:
        yield from (row for row in self._fixed if row[0] in topics)
        for topic, time, message in self._bag.messages(self._frames.keys() & topics, wanted):
            message.header = plain.header(time, self._frames[topic])
            message.encoding = _ENCODINGS.get(message.encoding, message.encoding)
            yield topic, time, message


def _fields(text: Message) -> dict[str, str]:
    return dict(part.split('=', 1) for part in text.data.split(';') if '=' in part)


def _info(frame: str, message: Message) -> Message:
    if hasattr(message, 'K'):
        (fx, _, cx, _, fy, cy), d = message.K[:6], message.D
        width, height, model = message.width, message.height, message.distortion_model
    else:
        fields = _fields(message)
        fx, fy, cx, cy = (float(fields[name]) for name in ('fx', 'fy', 'ppx', 'ppy'))
        width, height, model = int(fields['width']), int(fields['height']), fields['model']
        d = np.array(fields['coeffs'].split(','), float)
    camera = Camera(width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)
    # The SDK's variants of Brown-Conrady are all plumb_bob to its ROS driver too.
    return plain.info(frame, camera, 'equidistant' if 'Kannala' in model else 'plumb_bob', d)


def _matrix(message: Message) -> Pose:
    """stream_T_device."""
    if hasattr(message, 'rotation'):
        t, q = message.translation, message.rotation
        return pose((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
    fields, matrix = _fields(message), np.eye(4)
    columns = f'{fields["rotation"]},{fields["translation"]}'.split(',')
    matrix[:3] = np.array(columns, float).reshape(4, 3).T
    return matrix
