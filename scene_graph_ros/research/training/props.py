"""Meshes for crowded rooms: the furniture library by role, and simple things made at random."""

import string
from collections import defaultdict, deque
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import trimesh

from scene_graph_ros.catalogue.models import TEXTURE_SIDE, Mesh
from scene_graph_ros.catalogue.sweethome import Piece, pieces
from scene_graph_ros.geometry.arrays import ColorImage, Colors, Faces, Lengths, Points
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.research.training.shots import finish
from scene_graph_ros.sim.carpentry import made

OUTDOOR_CATEGORIES = ('Exterior', 'Vehicles', 'Staircases', 'Characters')
LARGEST_MODEL = 600_000  # bytes; the few that are larger would take most of the time
PLAIN = {  # what `carpentry` makes, with usual sizes in metres
    'desk': (0.7, 1.4, 0.75), 'table': (0.8, 1.4, 0.75), 'shelf': (0.35, 0.9, 1.8),
    'dresser': (0.5, 1.0, 0.9), 'stand': (0.45, 1.2, 0.55),
}  # fmt: skip


class Prop(NamedTuple):
    """A mesh, the size in metres to stretch it to, and its usual height over the floor."""

    mesh: Mesh
    size: Lengths
    elevation: float = 0.0


class Props:
    """Draws props at random. Pictures show the `photographs`, to which a caller may add."""

    def __init__(self) -> None:
        self._roles: dict[str, list[Piece]] = defaultdict(list)
        for piece in pieces():
            for role in _roles(piece):
                self._roles[role].append(piece)
        self._loaded: dict[tuple[str, int], Mesh] = {}
        self.textures: list[ColorImage] = []
        self.photographs = deque[ColorImage](maxlen=50)

    def piece(self, role: str, rng: np.random.Generator) -> Prop:
        """A model of the library, in other colours half of the time."""
        piece = self._roles[role][rng.integers(len(self._roles[role]))]
        if (key := (piece.library, piece.number)) not in self._loaded:
            self._loaded[key] = piece.load()
            self.textures += [one for one in self._loaded[key].textures if one.size > 3]
        mesh = self._loaded[key]
        if rng.random() < 0.5:
            tint = paint(rng) / 170
            mesh = replace(mesh, textures=[(one * tint).clip(0, 255) for one in mesh.textures])
        size = piece.size * rng.lognormal(0, 0.08, 3)
        return Prop(mesh, size, float(piece['elevation'] or 0) / 100)

    def plain(self, label: str, rng: np.random.Generator) -> Prop:
        mesh = _wrapped(*made(label, int(rng.integers(1000))), self.material(rng))
        return Prop(mesh, PLAIN[label] * rng.lognormal(0, (0.15, 0.25, 0.05)))

    def block(self, size: Lengths, rng: np.random.Generator) -> Prop:
        """A book, a box, a sheet or a picture."""
        cube = trimesh.creation.box()
        cube.unmerge_vertices()
        texture = self._print(rng) if rng.random() < 0.75 else self.material(rng)
        return Prop(_wrapped(cube.vertices + np.array([0, 0, 0.5]), cube.faces, texture), size)

    def soft(self, size: Lengths, rng: np.random.Generator) -> Prop:
        """A pillow, a bag or a heap of clothes."""
        ball = _ball()
        points = np.sign(ball.vertices) * abs(ball.vertices) ** rng.uniform(0.35, 0.9)
        folds = np.sin(ball.vertices @ rng.normal(0, 5, (3, 6))).mean(axis=1, keepdims=True)
        points = points * (1 + rng.uniform(0.03, 0.4) * folds)
        unit = (points - points.min(axis=0)) / np.ptp(points, axis=0) - (0.5, 0.5, 0)
        texture = self._print(rng) if rng.random() < 0.2 else self.material(rng)
        return Prop(_wrapped(unit, ball.faces, texture), size)

    def material(self, rng: np.random.Generator) -> ColorImage:
        """Wood, cloth or paint."""
        if self.textures and rng.random() < 0.4:
            return self.textures[rng.integers(len(self.textures))]
        texture = finish(self.textures, rng)
        if rng.random() < 0.15:
            texture[np.arange(TEXTURE_SIDE) // rng.integers(4, 30) % 2 == 0] *= paint(rng) / 200
        return np.asarray((texture / texture.mean() * paint(rng)).clip(0, 255))

    def _print(self, rng: np.random.Generator) -> ColorImage:
        """A page or a poster: photographs, patches of colour and text, perhaps in a frame."""
        side = TEXTURE_SIDE
        page = np.full((side, side, 3), paint(rng) if rng.random() < 0.5 else 235, np.uint8)
        photos = [*self.photographs, *self.textures[:20]]
        for _ in range(rng.integers(0, 4)):
            width, height = rng.integers(side // 5, side, 2).tolist()
            left, top = rng.integers(side - width), rng.integers(side - height)
            patch = paint(rng)
            if photos and rng.random() < 0.7:
                patch = resized(photos[rng.integers(len(photos))], width, height)
            page[top : top + height, left : left + width] = patch
        ink, scale = (paint(rng) * rng.random()).tolist(), rng.uniform(0.3, 1.3)
        for line in range(rng.integers(0, 9)):
            text = ''.join(rng.choice([*string.ascii_letters, *'      '], rng.integers(5, 30)))
            cv2.putText(page, text, (20, round(30 + 35 * scale * line)), 0, scale, ink, 2)
        if rng.random() < 0.5:
            cv2.rectangle(page, (0, 0), (side, side), paint(rng).tolist(), int(rng.integers(6, 40)))
        return page


def _roles(piece: Piece) -> list[str]:
    """Where a piece may go: `wall`, `small`, `furniture`, and `chair`, `table` or `couch`."""
    heavy = piece.archive.getinfo(piece['model'].lstrip('/')).file_size > LARGEST_MODEL
    size, kind = piece.size, kind_of(piece.label or 'object')
    if heavy or piece['category'] in OUTDOOR_CATEGORIES or not 0.07 < size.max() < 2.6:
        return []
    if float(piece['elevation'] or 0) > 0 or piece['category'] == 'Doors and windows':
        return ['wall'] * bool(size[0] < 0.7)
    if size.max() < 0.6:
        return ['small']
    uses = {'chair': ['chair'], 'table': ['table', 'desk'], 'couch': ['sofa', 'bed', 'armchair']}
    return ['furniture', *(role for role, names in uses.items() if kind.among(names))]


def paint(rng: np.random.Generator) -> Colors:
    """An RGB colour. Most things indoors are nearly grey, or a little warm."""
    hue = rng.lognormal((0.06, 0, -0.08), 0.45 if rng.random() < 0.35 else 0.05)
    return np.asarray(hue / hue.max() * rng.uniform(25, 245))


def _wrapped(vertices: Points, faces: Faces, texture: ColorImage) -> Mesh:
    """A unit mesh with a texture, which is projected along the axis that each vertex faces."""
    normals = trimesh.Trimesh(vertices, faces, process=False).vertex_normals
    across = np.array([[1, 2], [0, 2], [0, 1]])[abs(normals).argmax(axis=1)]
    uv = np.take_along_axis(vertices + np.array([0.5, 0.5, 0]), across, axis=1).clip(0.001, 0.999)
    return Mesh(vertices, faces, uv, np.zeros(len(faces), int), [texture])


@cache
def _ball() -> trimesh.Trimesh:
    return trimesh.creation.icosphere(3)
