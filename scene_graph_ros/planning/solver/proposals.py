"""What Graph-to-3D suggests to the solvers: layouts, sizes, shapes, and how likely a place is."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
import torch

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import BoxRows, Embeddings, Scores
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.nets import stored
from scene_graph_ros.nets.graph_to_3d import LATENT, MODEL, Batch, Decoded, GraphTo3d
from scene_graph_ros.nets.running import trained
from scene_graph_ros.nets.tables import Table, origin_of
from scene_graph_ros.planning.shapes import shapes


class Proposer:
    """Runs Graph-to-3D. Its boxes are in the graph's frame, in the order of the graph's nodes."""

    def __init__(self, config: Config) -> None:
        self.shapes, weights = shapes(config), config.goal.weights
        self._run = trained(MODEL, GraphTo3d, weights, config.compute.device)
        self._net, path = self._run.net, stored.path_of(MODEL, weights)
        if self._net.space != self.shapes.name:
            raise InputError(
                f'{path} was trained with other shapes; train layout again into {weights}'
            )

    def knows(self, node: Node) -> bool:
        return any(kind_of(name) == node.kind for name in self._net.classes)

    def generate(self, graph: SceneGraph, rng: np.random.Generator) -> tuple[BoxRows, Embeddings]:
        """Boxes and shape codes for a graph's labels and edges."""
        batch = Batch.of(Table.of(graph, self._net.classes))
        return _in_frame(self._run(self._net.decode, batch, _noise(graph, rng)), graph)

    def manipulate(
        self, graph: SceneGraph, changed: Collection[int], rng: np.random.Generator
    ) -> tuple[BoxRows, Embeddings]:
        """As `generate`, but only the `changed` nodes are drawn; the others' boxes are given."""
        batch = Batch.of(Table.of(graph, self._net.classes))
        mask = torch.tensor([node.id in changed for node in graph.nodes])
        seen = self._run(
            self._net.encode, batch.without(mask), torch.from_numpy(self.shapes.like(graph))
        )[0]
        latents = self._run(self._net.manipulate, batch, seen, mask, _noise(graph, rng))
        return _in_frame(self._run(self._net.decode, batch, latents), graph)

    def scores(
        self, graph: SceneGraph, edges: Sequence[Edge], node_id: int, rows: BoxRows
    ) -> Scores:
        """For each box that a node might have, the log odds of these edges of it in a real room."""
        near = graph.among(i for edge in edges for i in (edge.subject, edge.object))
        near = SceneGraph(near.nodes, edges, view_yaw=graph.view_yaw)
        table, origin = Table.of(near, self._net.classes), origin_of(near)
        own = [node.id for node in near.nodes].index(node_id)
        turned = np.column_stack([origin.local(rows[:, :3]), rows[:, 3:6], rows[:, 6] - origin.yaw])
        copies = len(table.rows) + np.arange(len(rows))[:, None]
        ends = np.where(table.ends[:, None] == own, copies, table.ends[:, None]).reshape(2, -1)
        many = Table(
            np.vstack([table.classes, table.classes[[own] * len(rows)]]),
            np.vstack([table.rows, turned]),
            ends,
            np.tile(table.predicates, (len(rows), 1)),
        )
        return (
            self._run(self._net.critic, Batch.of(many))[:, 1]
            .numpy()
            .reshape(len(rows), -1)
            .sum(axis=1)
        )


proposer = lru_cache(8)(Proposer)


def _noise(graph: SceneGraph, rng: np.random.Generator) -> torch.Tensor:
    return torch.from_numpy(rng.standard_normal((len(graph.nodes), LATENT), np.float32))


def _in_frame(made: Decoded, graph: SceneGraph) -> tuple[BoxRows, Embeddings]:
    rows, origin = made.rows.numpy().astype(float), origin_of(graph)
    rows[:, :3] = origin.placed(rows[:, :3])
    rows[:, 6] = (rows[:, 6] + origin.yaw + math.pi) % math.tau - math.pi
    return rows, made.codes.numpy()
