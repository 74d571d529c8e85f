"""The residual triplet GCN that every graph network is made of (thesis 4.2)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import relu


class _Layer(nn.Module):
    """Each triplet writes to its subject, its edge and its object. A node averages its messages."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.edge_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        # The first layer over a triplet is a sum of three, so nodes are projected only once each.
        self.ends, self.edge = nn.Linear(width, 2 * width, bias=False), nn.Linear(width, width)
        self.messages = nn.Linear(width, 3 * width)
        self.update = nn.Sequential(
            nn.Linear(2 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(
        self, nodes: Tensor, edges: Tensor, ends: Tensor, degrees: Tensor
    ) -> tuple[Tensor, Tensor]:
        normal, (a, b) = self.norm(nodes), ends
        subjects, objects = self.ends(normal).chunk(2, dim=1)
        hidden = subjects.index_select(0, a) + objects.index_select(0, b)
        hidden = relu(hidden + self.edge(self.edge_norm(edges)))
        to_subject, to_edge, to_object = self.messages(hidden).chunk(3, dim=1)
        heard = torch.zeros_like(nodes).index_add(0, a, to_subject).index_add(0, b, to_object)
        return nodes + self.update(torch.cat([normal, heard / degrees], dim=1)), edges + to_edge


class Gcn(nn.Module):
    """Features for nodes and edges, from inputs of the given sizes."""

    def __init__(self, node_size: int, edge_size: int, width: int, layers: int = 5) -> None:
        super().__init__()
        self.node, self.edge = nn.Linear(node_size, width), nn.Linear(edge_size, width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(layers))

    def forward(self, nodes: Tensor, edges: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        """`ends` is (2, E): the index of each edge's subject, and of its object."""
        degrees = torch.bincount(ends.flatten(), minlength=len(nodes)).clamp(min=1)[:, None]
        nodes, edges = self.node(nodes), self.edge(edges)
        for layer in self.layers:
            nodes, edges = layer(nodes, edges, ends, degrees)
        return nodes, edges


def mlp(*sizes: int) -> nn.Sequential:
    layers = [(nn.LeakyReLU(0.1), nn.Linear(a, b)) for a, b in pairwise(sizes)]
    return nn.Sequential(*[part for pair in layers for part in pair][1:])
