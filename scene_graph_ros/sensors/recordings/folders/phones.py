"""What the iPhone's lidar apps export. Their poses are ARKit's, whose world has y up."""

import io
import zipfile
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.files import read_json, reading
from scene_graph_ros.geometry.arrays import Bytes, DepthImage
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.limits import MAX_DECOMPRESSED_BYTES, MAX_PIXELS, check_limit
from scene_graph_ros.parsing import parse_json
from scene_graph_ros.sensors.axes import OPENGL_T_OPTICAL, Z_UP_T_Y_UP
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.calibration import Lens
from scene_graph_ros.sensors.recordings.folders import tables
from scene_graph_ros.sensors.recordings.folders.capture import (
    NOMINAL_RATE,
    Capture,
    CapturedView,
    Video,
    color_of,
    number_in,
    pinhole,
    pixels_of,
)
from scene_graph_ros.validation import Record, validated

_Matrix3 = Annotated[list[float], Field(min_length=9, max_length=9)]
_Matrix4 = Annotated[list[float], Field(min_length=16, max_length=16)]
_STRAY_COLUMNS = ('timestamp', 'frame', 'x', 'y', 'z', 'qx', 'qy', 'qz', 'qw')
_SCANNER_IMAGE = 1920, 1440  # what its intrinsics are for, if no picture says otherwise


class _ScannerFrame(Record):
    cameraPoseARFrame: _Matrix4  # by rows
    intrinsics: _Matrix3
    time: float | None = None


class _Record3d(Record):
    w: PositiveInt
    h: PositiveInt
    dw: PositiveInt | None = None
    dh: PositiveInt | None = None
    K: _Matrix3  # by columns
    fps: PositiveFloat = NOMINAL_RATE
    poses: list[Annotated[list[float], Field(min_length=7, max_length=7)]]  # xyzw, then xyz
    frameTimestamps: list[float] = []
    perFrameIntrinsicCoeffs: list[tuple[float, float, float, float]] = []


def _by_number(folder: Path, pattern: str) -> dict[int, Path]:
    return dict(sorted((number_in(file.name), file) for file in folder.glob(pattern)))


def _lazily(reader: Any, file: Any) -> Any:
    return partial(reader, file) if file else None


def scanner_app(folder: Path, config: InputConfig, health: Health) -> Capture:
    """3D Scanner App's "All Data". Only some of its frames have a picture."""
    depths, confidences, colors = (
        _by_number(folder, pattern) for pattern in ('depth_*.png', 'conf_*.png', 'frame_*.jpg')
    )
    size = color_of(min(colors.values())).shape[1::-1] if colors else _SCANNER_IMAGE
    shots = []
    for number, file in _by_number(folder, 'frame_*.json').items():
        if number not in depths:
            continue
        with reading(file):
            frame = validated(_ScannerFrame, read_json(file))
            lens = Lens(pinhole(size, [frame.intrinsics[i] for i in (0, 4, 2, 5)]))
        shot = CapturedView(
            stamp=number / NOMINAL_RATE if frame.time is None else frame.time,
            pose=Z_UP_T_Y_UP @ np.reshape(frame.cameraPoseARFrame, (4, 4)) @ OPENGL_T_OPTICAL,
            lens=lens,
            depth=partial(pixels_of, depths[number]),
            color=_lazily(color_of, colors.get(number)),
            confidence=_lazily(pixels_of, confidences.get(number)),
        )
        shots.append(shot)
    return Capture(shots, config, health, trust_up=True)


def stray_scanner(folder: Path, config: InputConfig, health: Health) -> Capture:
    """Stray Scanner, which has already turned its poses to optical axes."""
    depths = _by_number(folder, 'depth/[0-9]*')
    confidences = _by_number(folder, 'confidence/[0-9]*')
    video = Video(folder / 'rgb.mp4')
    with reading(folder / 'camera_matrix.csv'):
        lens = Lens(pinhole(video.size, tables.read_lens(folder / 'camera_matrix.csv')))
    with reading(folder / 'odometry.csv'):
        shots = [
            CapturedView(
                stamp=stamp,
                pose=Z_UP_T_Y_UP @ pose(place[:3], place[3:]),
                lens=lens,
                depth=partial(pixels_of, depths[int(number)]),
                color=partial(video.frame, int(number)),
                confidence=_lazily(pixels_of, confidences.get(int(number))),
            )
            for stamp, number, *place in sorted(
                tables.read_table(folder / 'odometry.csv', _STRAY_COLUMNS)
            )
            if number in depths
        ]
    return Capture(shots, config, health, trust_up=True)


def record3d(folder: Path | zipfile.Path, config: InputConfig, health: Health) -> Capture:
    """Record3D's `.r3d`, packed or not, and its "EXR + JPG sequence"."""
    native = (folder / 'rgbd').exists()
    file = next((f for f in (folder / 'metadata', folder / 'metadata.json') if f.exists()), None)
    if file is None:
        raise InputError('it has no "metadata" file; export it from Record3D again')
    with reading(str(file)):
        data = validated(_Record3d, parse_json(_content(file)))
        shots, (fx, _, _, _, fy, _, cx, cy, _) = [], data.K
        for i, place in enumerate(data.poses):
            lens = data.perFrameIntrinsicCoeffs[i : i + 1] or [(fx, fy, cx, cy)]
            depth = folder / (f'rgbd/{i}.depth' if native else f'depth/{i}.exr')
            color, confidence = folder / f'rgb{"d" * native}/{i}.jpg', folder / f'rgbd/{i}.conf'
            shot = CapturedView(
                stamp=data.frameTimestamps[i] if i < len(data.frameTimestamps) else i / data.fps,
                pose=Z_UP_T_Y_UP @ pose(place[4:], place[:4]) @ OPENGL_T_OPTICAL,
                lens=Lens(pinhole((data.w, data.h), lens[0])),
                depth=partial(_lzfse_depth, depth, data) if native else partial(_exr_depth, depth),
                color=_lazily(color_of, color.exists() and color),
                confidence=_lazily(_lzfse, confidence.exists() and confidence),
            )
            shots.append(shot)
    return Capture(shots, config, health, trust_up=True)


def _content(file: Path | zipfile.Path) -> bytes:
    with file.open('rb') as stream:
        content = stream.read(MAX_DECOMPRESSED_BYTES + 1)
    check_limit(len(content), MAX_DECOMPRESSED_BYTES, 'decompressed bytes, or more,')
    return content


def _lzfse(file: Path | zipfile.Path) -> Bytes:
    import lzfse

    try:
        return np.frombuffer(lzfse.decompress(_content(file)), np.uint8)
    except lzfse.error as error:
        raise InputError(f'{file.name} is damaged') from error


def _lzfse_depth(file: Path | zipfile.Path, data: _Record3d) -> DepthImage:
    """A depth image. Older files do not state its size, but it has the colour's aspect ratio."""
    metres = _lzfse(file).view('<f4')
    return metres.reshape(data.dh or round(np.sqrt(metres.size * data.h / data.w)), -1)


def _exr_depth(file: Path | zipfile.Path) -> DepthImage:
    import OpenEXR

    content = _content(file)
    try:
        low, high = OpenEXR.File(io.BytesIO(content), header_only=True).header()['dataWindow']
        check_limit(int(np.prod(high - low + 1, dtype=np.int64)), MAX_PIXELS, 'pixels')
        channels = OpenEXR.File(io.BytesIO(content), separate_channels=True).channels()
        return np.asarray(channels['R' if 'R' in channels else min(channels)].pixels, np.float32)
    except (RuntimeError, IndexError) as error:
        raise InputError(f'{file.name} is damaged ({first_line(error)})') from error
