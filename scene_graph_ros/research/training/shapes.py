"""Learning the shape space from furniture models."""

import hashlib
from pathlib import Path

import numpy as np
import open3d
import torch
import trimesh
from rich.progress import track
from scipy import ndimage
from torch import Tensor

from scene_graph_ros.catalogue.sweethome import LIBRARIES, Piece, indoor_pieces
from scene_graph_ros.geometry.arrays import FeatureRows, Lengths, Points
from scene_graph_ros.nets.shapes import MODEL, ShapeSpace
from scene_graph_ros.research.training.loop import CONSOLE, TrainingTask

SKIN = 0.018  # the models are not watertight, so each surface is thickened by this much
GRID, REACH = 48, 0.56
SAMPLES, SURFACE = 20_000, 4000  # kept for each model
BATCH, QUERIES, TARGETS, FOLDED = 32, 448, 448, 16
CLAMP = 0.06
CODE_NOISE = 0.1  # so that a code between two learned ones is a shape too


class ShapeTask(TrainingTask):
    model, steps, rate = MODEL, 12_000, 3e-3

    def __init__(self, data: Path | None) -> None:
        super().__init__()
        found = indoor_pieces(data or LIBRARIES)
        sampled = [_sampled(piece) for piece in track(found, 'Sampling models', console=CONSOLE)]
        self._surfaces, self._fields = map(np.stack, zip(*sampled, strict=True))
        self.source = hashlib.sha256(self._surfaces.tobytes()).hexdigest()
        self.net: ShapeSpace = ShapeSpace(
            [piece.label for piece in found], [piece.size.round(3).tolist() for piece in found]
        )

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        chosen = rng.choice(len(self._fields), (BATCH, 1))
        field, surface = (
            torch.from_numpy(rows[chosen, rng.integers(rows.shape[1], size=count)]).to(device)
            for rows, count in ((self._fields, QUERIES), (self._surfaces, TARGETS))
        )
        codes = self.net.codes[chosen[:, 0]]
        noisy = codes + CODE_NOISE * torch.randn_like(codes)
        truth, guess = field[..., 3], self.net.sdf(noisy, field[..., :3])
        beyond = (truth.abs() > CLAMP) & (guess * truth.sign() > CLAMP)
        distance = ((guess - truth.clamp(-CLAMP, CLAMP)).abs() * ~beyond).mean()
        folded = self.net.atlas(noisy, torch.rand(FOLDED, 2, device=device))
        chamfer = _nearest(folded, surface) + _nearest(surface, folded)
        loss = 30 * distance + 3 * chamfer + 0.05 * codes.square().mean()
        return {'loss': loss, 'distance': distance, 'chamfer': chamfer}


def _nearest(points: Tensor, others: Tensor) -> Tensor:
    """The mean distance from each point to the nearest of the others."""
    with torch.no_grad():
        scores = torch.baddbmm(others.square().sum(-1)[:, None], points, others.mT, alpha=-2)
    nearest = others.take_along_dim(scores.min(dim=2).indices[..., None], dim=1)
    return (points - nearest).norm(dim=-1).mean()


def _sampled(piece: Piece) -> tuple[Points, FeatureRows]:
    """Points on a model's outside, and points near it with their signed distances."""
    model = piece.load()
    faces = model.faces
    mesh = trimesh.Trimesh(model.vertices / piece.size - (0, 0, 0.5), faces, process=False)
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(mesh.vertices.astype(np.float32), faces.astype(np.uint32))

    def distances(points: Points) -> Lengths:
        return scene.compute_distance(points.astype(np.float32)).numpy()

    axis, rng = np.linspace(-REACH, REACH, GRID), np.random.default_rng(piece.number)
    shell = distances(np.stack(np.meshgrid(axis, axis, axis, indexing='ij'), axis=-1)) < SKIN
    depth = ndimage.distance_transform_edt(ndimage.binary_fill_holes(shell)) * 2 * REACH / GRID

    def buried(points: Points) -> Lengths:
        cells = (points.T / REACH + 1) * (GRID - 1) / 2
        return ndimage.map_coordinates(depth, cells, order=1)

    surface = trimesh.sample.sample_surface(mesh, 3 * SURFACE, seed=piece.number)[0]
    surface = rng.choice(surface[buried(surface) < 2.5 * SKIN], SURFACE)
    spread = rng.choice([0.025, 0.07], (SAMPLES, 1))
    near = rng.choice(surface, SAMPLES) + spread * rng.normal(size=(SAMPLES, 3))
    near[: SAMPLES // 4] = rng.uniform(-REACH, REACH, (SAMPLES // 4, 3))
    inside = buried(near)
    signed = np.where(inside > 2 * SKIN, SKIN - inside, distances(near) - SKIN)
    return surface.astype(np.float32), np.column_stack([near, signed]).astype(np.float32)
