"""The LDI file: an .npz of plain arrays, with no pickle."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from scene_graph_ros.files import PathLike, atomic_write, npz_file
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.limits import MAX_DECOMPRESSED_BYTES

if TYPE_CHECKING:
    from scene_graph_ros.rendering.ldi.image import Ldi

FORMAT, VERSION = 'scene_graph_ldi', 1
_ARRAYS = ('disparity', 'texels', 'ids', 'world_T_camera')


def save(ldi: 'Ldi', path: PathLike) -> None:
    state = {'format': FORMAT, 'version': VERSION, 'camera': asdict(ldi.camera)}
    state |= {'margin': ldi.margin, 'stamp': ldi.stamp, 'labels': dict(ldi.labels)}
    state |= {'measured': ldi.measured}
    arrays = {name: getattr(ldi, name) for name in _ARRAYS if getattr(ldi, name) is not None}
    text = json.dumps(state, default=lambda number: number.item())
    arrays['state'] = np.frombuffer(text.encode(), np.uint8)
    # NumPy's own level of compression takes three times as long, to save a sixth of the bytes.
    with atomic_write(path) as file, ZipFile(file, 'w', ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f'{name}.npy', 'w', force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def load(cls: type['Ldi'], path: PathLike) -> 'Ldi':
    with npz_file(path, FORMAT, VERSION, MAX_DECOMPRESSED_BYTES) as (state, arrays):
        ldi = cls(
            camera=Camera(**state['camera']),
            margin=int(state['margin']),
            measured=bool(state['measured']),
            stamp=float(state['stamp']),
            labels={int(i): str(label) for i, label in state['labels'].items()},
            **{name: arrays[name] for name in _ARRAYS if name in arrays},
        )
        if not ((ldi.disparity >= 0) & (ldi.disparity < 1e30)).all():
            raise ValueError('its depths are not all positive numbers')
        return ldi
