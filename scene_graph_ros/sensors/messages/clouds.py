"""PointCloud2 messages to scans. An organized cloud from a camera becomes an RGB-D frame."""

import numpy as np

from scene_graph_ros.errors import InputError, SetupError
from scene_graph_ros.geometry.arrays import Array, Colors, Indices, Points, Pose, thin
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL
from scene_graph_ros.limits import MAX_COORDINATE, MAX_POINTS, check_limit
from scene_graph_ros.sensors.axes import OPENGL_T_OPTICAL
from scene_graph_ros.sensors.frame import Cloud, Frame
from scene_graph_ros.sensors.messages.common import Message, bytes_of

_SCALARS = dict(enumerate(('i1', 'u1', 'i2', 'u2', 'i4', 'u4', 'f4', 'f8'), start=1))  # PointField
MIN_IMAGE_SIDE = 48
PINHOLE_ERROR = 1.0  # pixels


def decode_cloud(message: Message) -> tuple[Points, Colors | None]:
    """(H, W, 3) points, which may not be finite, and their (H, W, 3) uint8 RGB if there is any."""
    height, width, data = message.height, message.width, bytes_of(message)
    check_limit(height * width, MAX_POINTS, 'points')
    if height * width == 0:
        return np.empty((0, 0, 3)), None
    row_step = max(message.row_step, width * message.point_step)
    if len(data) < row_step * height:  # some drivers give a row_step that is not the data's
        row_step = width * message.point_step
    if len(data) < row_step * height:
        raise InputError(
            f'{len(data)} bytes do not make {width}x{height} points of {message.point_step}'
        )
    fields = {field.name.lower(): field for field in message.fields}

    def column(name: str, scalar: str = '') -> Array:
        field = fields[name]
        dtype = np.dtype(scalar or _SCALARS.get(field.datatype, 'V'))
        if not 0 < dtype.itemsize <= message.point_step - field.offset:
            raise InputError(
                f'the field {name!r} does not fit in a point of {message.point_step} bytes'
            )
        dtype = dtype.newbyteorder('>' if message.is_bigendian else '<')
        return np.ndarray(
            (height, width), dtype, data, field.offset, (row_step, message.point_step)
        )

    if not fields.keys() >= set('xyz'):
        raise SetupError(f'the cloud has the fields {sorted(fields)}, but needs x, y and z')
    with np.errstate(invalid='ignore'):  # signalling NaNs
        points = np.stack([column(axis).astype(np.float64) for axis in 'xyz'], axis=-1)
    if packed := fields.keys() & {'rgb', 'rgba'}:  # read as bits: as a float it may be NaN
        bits = column(min(packed), 'u4')
        return points, np.stack([bits >> 16, bits >> 8, bits], axis=-1).astype(np.uint8)
    if fields.keys() >= set('rgb') and all(column(c).itemsize == 1 for c in 'rgb'):
        return points, np.stack([column(c) for c in 'rgb'], axis=-1).astype(np.uint8)
    return points, None


def as_scan(points: Points, colors: Colors | None) -> tuple[Frame | Cloud, Pose]:
    """An unposed scan from (H, W, 3) points, and cloud_T_scan, since a frame has optical axes."""
    known = (abs(points) < MAX_COORDINATE).all(axis=-1) & points.any(axis=-1)
    if min(points.shape[:2]) >= MIN_IMAGE_SIDE and known.sum() > MIN_IMAGE_SIDE:
        for cloud_T_scan in (np.eye(4), BODY_T_OPTICAL, OPENGL_T_OPTICAL):
            rows, columns = thin(np.argwhere(known), 2000).T
            sample = points[rows, columns] @ cloud_T_scan[:3, :3]
            if camera := _pinhole(sample, rows, columns, known.shape):
                axis = abs(cloud_T_scan[:3, 2]).argmax()
                depth = np.where(known, points[..., axis] * cloud_T_scan[axis, 2], 0)
                return Frame(color=colors, depth=depth, camera=camera), cloud_T_scan
    return Cloud(points=points[known], colors=None if colors is None else colors[known]), np.eye(4)


def _pinhole(
    points: Points, rows: Indices, columns: Indices, shape: tuple[int, ...]
) -> Camera | None:
    """The camera that puts each point on its own pixel, if there is one."""
    if points[:, 2].min() <= 0:
        return None
    lens = []
    for axis, pixels in enumerate((columns, rows)):
        terms = np.column_stack([points[:, axis] / points[:, 2], np.ones(len(points))])
        fit = np.linalg.lstsq(terms, pixels, rcond=None)[0]
        if fit[0] < 1 or np.std(terms @ fit - pixels) > PINHOLE_ERROR or np.ptp(pixels) < 8:
            return None
        lens.append(fit.tolist())
    (fx, cx), (fy, cy) = lens
    return Camera(width=shape[1], height=shape[0], fx=fx, fy=fy, cx=cx, cy=cy)
