"""The textured models that rooms are furnished with."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scene_graph_ros.geometry.arrays import ColorImage, Faces, Indices, Pixels, Points
from scene_graph_ros.geometry.box import Box, Vector
from scene_graph_ros.geometry.triangles import sample_faces
from scene_graph_ros.graph.vocabulary import kind_of

FOLDER = Path(__file__).with_name('data')
TEXTURE_SIDE = 256
STRETCH = 1.35
SURFACE_POINTS = 2000
STANDS_IN = {'counter': 'cabinet', 'shelf': 'bookshelf', 'side table': 'nightstand'}


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles, each with a material: an RGB texture, or a single pixel of paint."""

    vertices: Points
    faces: Faces
    uv: Pixels
    materials: Indices
    textures: list[ColorImage]

    @classmethod
    def painted(cls, vertices: Points, faces: Faces, rgb: ArrayLike) -> 'Mesh':
        """All of one colour."""
        blank = np.zeros((len(vertices), 2)), np.zeros(len(faces), int)
        return cls(vertices, faces, *blank, [np.reshape(rgb, (1, 1, 3))])

    def filling(self, box: Box) -> 'Mesh':
        """A model that stands at the origin, stretched and moved to fill a box."""
        unit = self.vertices / np.ptp(self.vertices, axis=0).clip(1e-6) - (0, 0, 0.5)
        return replace(self, vertices=box.placed(unit * box.size))


@cache
def all_models() -> dict[str, dict[str, Any]]:
    return dict(json.loads((FOLDER / 'index.json').read_bytes()))


@cache
def models_of(label: str) -> dict[str, Vector]:
    """The size of each model of a class, by name."""
    entries = (item for item in all_models().items() if kind_of(item[1]['label']) == kind_of(label))
    return {name: tuple(entry['size']) for name, entry in entries}


def closest_model(label: str, size: Vector) -> str | None:
    """The model of this class, or else of the nearest broader one, with the most like shape."""
    known = {entry['label'] for entry in all_models().values()} | STANDS_IN.keys()
    for name in kind_of(label).among(known, broad=False):
        if models := models_of(STANDS_IN.get(name, name)):
            return min(models, key=lambda model: distortion(models[model], size))
    return None


def snug(model: str, box: Box) -> Box:
    """The largest box in another, and on its floor, that does not stretch a model by much."""
    scales = np.divide(box.size, np.array(all_models()[model]['size']))
    size = np.array(box.size) * np.minimum(STRETCH * scales.min() / scales, 1)
    return Box((*box.center[:2], box.bottom + size[2] / 2), tuple(size.tolist()), box.yaw)


def distortion(one: Vector, other: Vector) -> float:
    """How unlike two sizes are in their proportions: the log of the most that a ratio changes."""
    return float(np.ptp(np.log(np.maximum(one, 1e-3) / np.maximum(other, 1e-3))))


@cache
def surface_points(name: str) -> Points:
    """Points that are spread evenly over a model, once it fills the unit cube about the origin."""
    mesh, size = load_mesh(name), np.ptp(load_mesh(name).vertices, axis=0).clip(1e-6)
    return np.asarray(
        sample_faces(mesh.vertices, mesh.faces, SURFACE_POINTS)[0] / size - (0, 0, 0.5)
    )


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
