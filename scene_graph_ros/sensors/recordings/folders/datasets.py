"""Reading nerfstudio and Replica folders. Neither has stamps, and z may not be up."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import read_json, reading
from scene_graph_ros.sensors.axes import OPENGL_T_OPTICAL
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.calibration import Lens
from scene_graph_ros.sensors.recordings.folders import tables
from scene_graph_ros.sensors.recordings.folders.capture import (
    NOMINAL_RATE,
    Capture,
    CapturedView,
    color_of,
    number_in,
    pinhole,
    pixels_of,
)
from scene_graph_ros.validation import Record, validated

REPLICA_SCALE = 6553.5
_Row = tuple[float, float, float, float]


class _Transforms(Record):
    frames: list[dict[str, Any]]
    integer_depth_scale: PositiveFloat | None = None  # metres to a unit, as Instant NGP has it


class _Frame(Record):
    """One frame's keys. Those that it lacks come from the top level of the file."""

    file_path: str
    depth_file_path: str = ''
    depth_path: str = ''
    transform_matrix: Annotated[list[_Row], Field(min_length=3, max_length=4)]
    w: float
    h: float
    fl_x: float
    fl_y: float
    cx: float
    cy: float
    camera_model: str = 'OPENCV'
    k1: float = 0
    k2: float = 0
    k3: float = 0
    k4: float = 0
    p1: float = 0
    p2: float = 0

    @property
    def lens(self) -> Lens:
        camera = pinhole((self.w, self.h), (self.fl_x, self.fl_y, self.cx, self.cy))
        if self.camera_model.upper() == 'OPENCV_FISHEYE':
            return Lens(camera, (self.k1, self.k2, self.k3, self.k4), fisheye=True)
        if self.camera_model.upper() not in ('OPENCV', 'PINHOLE', 'SIMPLE_PINHOLE'):
            raise InputError(f'cannot undo the camera_model {self.camera_model!r}; use OPENCV')
        return Lens(camera, (self.k1, self.k2, self.p1, self.p2, self.k3))


class _ReplicaCamera(Record):
    w: float
    h: float
    fx: float
    fy: float
    cx: float
    cy: float
    scale: PositiveFloat = REPLICA_SCALE


class _ReplicaParameters(Record):
    camera: _ReplicaCamera


def nerfstudio(folder: Path, config: InputConfig, health: Health) -> Capture:
    """`transforms.json`, whose frames are put in the order of their pictures' numbers."""
    with reading(folder / 'transforms.json'):
        data = read_json(folder / 'transforms.json')
        top = validated(_Transforms, data)
        shared = {key: value for key, value in data.items() if key.lower() != 'frames'}
        frames = [validated(_Frame, {**shared, **frame}) for frame in top.frames]
        frames = [frame for frame in frames if frame.depth_file_path or frame.depth_path]
        shots = []
        for i, frame in enumerate(sorted(frames, key=lambda f: number_in(f'{f.file_path}.'))):
            color, depth = (
                folder / name.replace('\\', '/')
                for name in (frame.file_path, frame.depth_file_path or frame.depth_path)
            )
            shot = CapturedView(
                stamp=i / NOMINAL_RATE,
                pose=np.array([*frame.transform_matrix[:3], (0, 0, 0, 1)]) @ OPENGL_T_OPTICAL,
                lens=frame.lens,
                depth=partial(pixels_of, depth),
                color=partial(color_of, color if color.suffix else color.with_suffix('.png')),
            )
            shots.append(shot)
    scale = 1 / top.integer_depth_scale if top.integer_depth_scale else 0
    return Capture(shots, config, health, depth_scale=scale)


def replica(folder: Path, config: InputConfig, health: Health) -> Capture:
    """`results/` and `traj.txt`, with `cam_params.json` in the folder or beside it."""
    with reading(folder / 'traj.txt'):
        poses = tables.read_table(folder / 'traj.txt', [f'm{i}{j}' for i, j in np.ndindex(4, 4)])
    files = sorted(folder.glob('results/*'))
    depths, colors = (
        {number_in(file.name): file for file in files if file.name.startswith(kind)}
        for kind in ('depth', 'frame')
    )
    places = [place / 'cam_params.json' for place in (folder, folder.resolve().parent)]
    if file := next((place for place in places if place.exists()), None):
        with reading(file):
            given = validated(_ReplicaParameters, read_json(file)).camera
            camera = pinhole((given.w, given.h), (given.fx, given.fy, given.cx, given.cy))
        lens, scale = Lens(camera), given.scale
    elif config.intrinsics and depths:
        shape = pixels_of(min(depths.values())).shape
        lens, scale = Lens.given(config.intrinsics, shape), REPLICA_SCALE
    else:
        raise InputError('it has no cam_params.json, in it or beside it; give --intrinsics')
    shots = [
        CapturedView(
            stamp=i / NOMINAL_RATE,
            pose=np.reshape(row, (4, 4)),
            lens=lens,
            depth=partial(pixels_of, depths[i]),
            color=partial(color_of, colors[i]) if i in colors else None,
        )
        for i, row in enumerate(poses)
        if i in depths
    ]
    return Capture(shots, config, health, depth_scale=scale)
