"""The learned shape space: a code for each shape, and the points and the surface of a code."""

import hashlib
from functools import cache

import numpy as np
import torch

from scene_graph_ros.catalogue.models import distortion
from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Costs, Embeddings, Faces, Indices, Points
from scene_graph_ros.geometry.box import Vector
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.nets import stored
from scene_graph_ros.nets.running import trained
from scene_graph_ros.nets.shapes import MODEL, ShapeSpace

# How far a code may stray from a learned one of its class, as a share of a code's usual length.
# Much further, and legs and handles dissolve.
STRAY = 0.18
PATCH_SIDE = 9
GRID, REACH = 44, 0.55
SWELL = 0.006  # keeps thin legs whole between the cells


class Shapes:
    """The shape space, by class."""

    def __init__(self, weights: str = '', device: str = 'cpu') -> None:
        path = stored.path_of(MODEL, weights)
        self._run = trained(MODEL, ShapeSpace, weights, device)
        self._net = self._run.net
        self.name = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
        self._codes, self._sizes = self._net.codes.cpu().numpy(), np.array(self._net.sizes)
        self.examples: list[tuple[str, Vector]] = [
            (label, tuple(size))
            for label, size in zip(self._net.labels, self._sizes.tolist(), strict=True)
        ]
        self.of_class = cache(self._of_class)

    def _of_class(self, label: str) -> Indices:
        """The learned shapes of a class, or of the next broader one if that is not too broad."""
        known = kind_of(label).among(self._net.labels, broad=False)[:1]
        return np.flatnonzero(np.isin(self._net.labels, known))

    def _misfits(self, node: Node) -> Costs:
        assert node.box
        size = node.box.size
        return np.array([distortion(self.examples[i][1], size) for i in self.of_class(node.label)])

    def like(self, graph: SceneGraph, rng: np.random.Generator | None = None) -> Embeddings:
        """For each node, the code of a shape of its class and proportions; zeros if none is."""
        codes = np.zeros((len(graph.nodes), self._codes.shape[1]), np.float32)
        for code, node in zip(codes, graph.nodes, strict=True):
            if node.box and len(found := self.of_class(node.label)):
                luck = 0.15 * rng.gumbel(size=len(found)) if rng else 0
                code[:] = self._codes[found[np.argmin(self._misfits(node) - luck)]]
        return codes

    def kept_to_class(self, node: Node, code: Embeddings) -> Embeddings | None:
        """The nearest code that is surely of the node's class. None if no such shape is known."""
        if len(found := self.of_class(node.label)) == 0:
            return None
        usual = np.linalg.norm(self._codes, axis=1).mean()
        distances = np.linalg.norm(self._codes[found] - code, axis=1) / usual
        best = np.argmin(distances + 0.5 * self._misfits(node))
        anchor = self._codes[found[best]]
        return anchor + (code - anchor) * min(1, STRAY / max(distances[best], 1e-6))

    def points(self, code: Embeddings) -> Points:
        """AtlasNet's points, in the unit cube."""
        steps = (torch.arange(PATCH_SIDE) + 0.5) / PATCH_SIDE
        codes = torch.from_numpy(code).float()[None]
        points = self._run(self._net.atlas, codes, torch.cartesian_prod(steps, steps))[0]
        return points.numpy().clip(-0.5, 0.5).astype(float)

    def mesh(self, node: Node) -> tuple[Points, Faces] | None:
        """The vertices and faces of a node's generated `shape`, which is DeepSDF's surface."""
        import open3d

        shape = node.extra.get('shape')
        if node.box is None or not isinstance(shape, dict):
            return None
        if (
            shape.get('space') != self.name
            or np.shape(shape.get('code', ())) != self._codes[0].shape
        ):
            return None
        axis = torch.linspace(-REACH, REACH, GRID)
        cells = torch.cartesian_prod(axis, axis, axis).flip(1)  # Open3D's volumes are z, y, x
        code = torch.tensor([shape['code']]).float()
        field = np.hstack(
            [self._run(self._net.sdf, code, some[None]).numpy() for some in cells.split(2048)]
        )
        volume = np.pad(field.reshape(GRID, GRID, GRID) - SWELL, 1, constant_values=0.1)
        surface = open3d.t.geometry.TriangleMesh.create_isosurfaces(open3d.core.Tensor(volume))
        if surface.is_empty():
            return None
        vertices = surface.vertex.positions.numpy()
        unit = (vertices - vertices.min(axis=0)) / np.ptp(vertices, axis=0) - 0.5
        return node.box.placed(unit * node.box.size), surface.triangle.indices.numpy()


_shapes = cache(Shapes)


def shapes(config: Config) -> Shapes:
    return _shapes(config.goal.weights, config.compute.device)
