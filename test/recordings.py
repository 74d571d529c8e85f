"""Reading recordings without mapping them, which is quicker where the scans say it all."""

import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scenes import clean, frames

from scene_graph_ros import Config
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, invert, quaternion_xyzw
from scene_graph_ros.sensors.messages.common import ODOMETRY, POSE
from scene_graph_ros.sensors.recordings.recording import Recording
from scene_graph_ros.sim.bag import header, make, write_bag


def settings(**given):
    return Config.load(None, {f'input.{name}': value for name, value in given.items()}).input


@contextmanager
def on_disk(source):
    """A path as it is; messages as a bag."""
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(source, list):
            write_bag(Path(folder, 'bag'), sorted(source, key=lambda row: row[1]))
        yield Path(folder, 'bag') if isinstance(source, list) else source


def read(source, **given):
    """The scans of a recording, and what was noted about it."""
    with on_disk(source) as path, Recording(path, settings(**given)) as recording:
        return list(recording), '\n'.join(recording.health.notes.values())


def decoded(source, **given):
    """As `read`, without the costly checks of gravity and of the views' agreement."""
    return read(source, trust_up=True, check_views=False, **given)


@cache
def clean_scans():
    return decoded(clean())[0]


def assert_clean(found, count=None, depth_error=1e-6, color_error=0):
    """The clean recording's first frames, pixel by pixel. The same frames give the same graph."""
    for one, other in zip(found, clean_scans()[:count], strict=True):
        assert one.stamp == other.stamp
        np.testing.assert_allclose(one.camera.lens, other.camera.lens, atol=1e-6)
        np.testing.assert_allclose(one.world_T_camera, other.world_T_camera, atol=1e-6)
        assert abs(one.depth - other.depth).max() <= depth_error
        assert cv2.absdiff(one.color, other.color).mean() <= color_error


def assert_frames(found, wanted=None, poses=True):
    """The frames of the clean recording: their lens, pose, depth and colour."""
    wanted = frames() if wanted is None else wanted
    assert len(found) == len(wanted)
    for one, other in zip(found, wanted, strict=True):
        size = one.camera.width, one.camera.height
        np.testing.assert_allclose(one.camera.lens, other.camera.resized(*size).lens, atol=0.6)
        if poses:
            np.testing.assert_allclose(one.world_T_camera, other.world_T_camera, atol=1e-4)
        depth = cv2.resize(other.depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
        assert np.quantile(abs(one.depth - depth), 0.9) < 0.003
        assert abs(one.color - cv2.resize(other.color, size).astype(float)).mean() < 6


def write_tum(folder, views=None, per_metre=5000, row=lambda xyz, xyzw: [*xyz, *xyzw]):
    lists = {name: [] for name in ('rgb', 'depth', 'groundtruth')}
    for i, frame in enumerate(views or frames()):
        eye = row(frame.world_T_camera[:3, 3], quaternion_xyzw(frame.world_T_camera))
        lists['groundtruth'].append(' '.join(map(str, [frame.stamp, *eye])))
        depth = np.rint(frame.depth * per_metre).astype(np.uint16)
        for name, pixels in (('rgb', frame.color[..., ::-1]), ('depth', depth)):
            file = f'{name}{i}.{"jpg" if name == "rgb" else "tiff"}'
            cv2.imwrite(str(folder / file), pixels)
            lists[name].append(f'{frame.stamp} {file}')
    for name, lines in lists.items():
        (folder / f'{name}.txt').write_text('\n'.join(lines))
    (folder / 'intrinsics.txt').write_text(' '.join(map(str, frame.camera.lens)))
    return folder


def pose_rows(topic, kind, child='base_link', base_T_child=None, shift=0):
    rows = []
    for frame in frames():
        place = frame.world_T_camera @ invert(BODY_T_OPTICAL)
        place = place if base_T_child is None else place @ base_T_child
        point = make('geometry_msgs/msg/Point', *(place[:3, 3] + shift))
        turn = make('geometry_msgs/msg/Quaternion', *quaternion_xyzw(place))
        fields = [make('geometry_msgs/msg/Pose', point, turn)]
        if kind != POSE:
            fields = [make('geometry_msgs/msg/PoseWithCovariance', *fields, np.zeros(36))]
        if kind == ODOMETRY:
            zero = make('geometry_msgs/msg/Vector3', 0, 0, 0)
            still = make('geometry_msgs/msg/Twist', zero, zero)
            twist = make('geometry_msgs/msg/TwistWithCovariance', still, np.zeros(36))
            fields = [child, *fields, twist]
        rows.append((topic, frame.stamp, make(kind, header(frame.stamp, 'odom'), *fields)))
    return rows
