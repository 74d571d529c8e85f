"""One frame from a colour file and a depth file."""

from pathlib import Path

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import reading
from scene_graph_ros.limits import MAX_DECOMPRESSED_BYTES, check_limit
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.messages import plain
from scene_graph_ros.sensors.messages.calibration import Lens
from scene_graph_ros.sensors.messages.common import Message
from scene_graph_ros.sensors.messages.images import check_scale, decode_depth
from scene_graph_ros.sensors.recordings.photos import read_color


def read_pair(color_file: Path, depth_file: Path, config: InputConfig) -> Frame:
    """A frame from two files. By default, PNG depth is in millimetres and float TIFF in metres."""
    if not config.intrinsics:
        raise InputError('image files have no calibration; give --intrinsics fx,fy,cx,cy')
    color = read_color(color_file)
    with reading(depth_file):
        depth = decode_depth(_message(depth_file), config.depth_scale)
        if depth.any() and not config.depth_scale:
            check_scale(depth, 1000 if depth_file.suffix.lower() == '.png' else 1)
    if depth.shape != color.shape[:2]:
        sizes = ['{1}x{0}'.format(*image.shape) for image in (color, depth)]
        raise InputError(
            f'the colour is {sizes[0]} and the depth {sizes[1]}; register one to the other'
        )
    return Frame(color=color, depth=depth, camera=Lens.given(config.intrinsics, depth.shape).camera)


def _message(path: Path) -> Message:
    check_limit(path.stat().st_size, MAX_DECOMPRESSED_BYTES, 'bytes of image')
    return plain.compressed(0, '', path.suffix, path.read_bytes())
