"""Plain objects with the attributes of ROS messages, for recordings that hold none."""

from collections.abc import Sequence
from types import SimpleNamespace as Fields

from scene_graph_ros.geometry.arrays import Raster
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.sensors.messages.common import Message, split_stamp

_SCALARS = {'u': 'U', 'i': 'S', 'f': 'F'}


def header(stamp: float, frame: str) -> Message:
    sec, nanosec = split_stamp(stamp)
    return Fields(stamp=Fields(sec=sec, nanosec=nanosec), frame_id=frame)


def tf(stamp: float, parent: str, child: str, xyz_xyzw: Sequence[float]) -> Message:
    move = Fields(
        translation=Fields(**dict(zip('xyz', xyz_xyzw[:3], strict=True))),
        rotation=Fields(**dict(zip('xyzw', xyz_xyzw[3:], strict=True))),
    )
    stamped = Fields(header=header(stamp, parent), child_frame_id=child, transform=move)
    return Fields(transforms=[stamped])


def info(frame: str, camera: Camera, model: str = '', distortion: Sequence[float] = ()) -> Message:
    return Fields(
        header=header(0, frame),
        width=camera.width,
        height=camera.height,
        k=camera.matrix.ravel(),
        p=[0.0] * 12,
        d=distortion,
        distortion_model=model,
        binning_x=0,
        binning_y=0,
        roi=Fields(x_offset=0, y_offset=0, width=0, height=0),
    )


def image(stamp: float, frame: str, pixels: Raster) -> Message:
    """(H, W, 3) uint8 RGB, or (H, W) of any type."""
    single = f'{8 * pixels.itemsize}{_SCALARS[pixels.dtype.kind]}C1'
    return Fields(
        header=header(stamp, frame),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding='rgb8' if pixels.ndim == 3 else single,
        is_bigendian=False,
        step=0,
        data=pixels.tobytes(),
    )


def compressed(stamp: float, frame: str, suffix: str, data: bytes) -> Message:
    """The content of a picture file."""
    return Fields(header=header(stamp, frame), format=suffix.lstrip('.'), data=data)
