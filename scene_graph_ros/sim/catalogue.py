"""The textured models that rooms are furnished with. See `models/CREDITS.md`."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import Vector

FOLDER = Path(__file__).with_name('models')
TEXTURE_SIDE = 256


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles, each with a material: an RGB texture, or a single pixel of paint."""

    vertices: Array
    faces: Array
    uv: Array
    materials: Array
    textures: list[Array]


@cache
def _index() -> dict[str, dict[str, object]]:
    return dict(json.loads((FOLDER / 'index.json').read_bytes()))


def models_of(label: str) -> dict[str, Vector]:
    """The size of each model of a class, by name."""
    return {name: tuple(e['size']) for name, e in _index().items() if e['label'] == label}  # type: ignore[arg-type, misc]


@cache
def load_mesh(name: str) -> Mesh:
    """A model in metres, facing +x, centred in plan and standing on z = 0."""
    with np.load(FOLDER / f'{name}.npz') as data:
        textures = [
            np.asarray(cv2.imdecode(data[f'texture{i}'], cv2.IMREAD_COLOR))[..., ::-1]
            if f'texture{i}' in data
            else paint.reshape(1, 1, 3)
            for i, paint in enumerate(data['paints'])
        ]
        uv = data['uv'].astype(np.float32)
        return Mesh(data['vertices'] / 10_000, data['faces'], uv, data['materials'], textures)
