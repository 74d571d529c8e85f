"""SceneGraphGen: an autoregressive model of scene graphs (thesis 5 and 7).

A graph is a sequence of nodes, each with its edges to and from all earlier ones. Only edges that
need no observer are modelled, and an ordered pair has one of them at most.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scene_graph_ros.geometry.arrays import Ids
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.nets.gcn import mlp
from scene_graph_ros.nets.tables import class_rows

MODEL = 'graphs'
EDGES = ('', 'close by', *sorted(SUPPORT))
CLOSE, HELD = 1, 2  # 0 is no edge; from HELD on, an edge is a support
LONGEST = 48
_NODE, _EDGE, _HISTORY, _LOCAL = 32, 8, 96, 48


class Sequences(NamedTuple):
    """Graphs padded to one length. `edges[b, i, j]` is from node i to node j."""

    rooms: Tensor  # (B,)
    classes: Tensor  # (B, N, C)
    edges: Tensor  # (B, N, N)


def in_order(graph: SceneGraph, rng: np.random.Generator) -> list[int]:
    """The structure, and then the objects in a random order, but each after what holds it."""
    supports, order = graph.supports(), dict[int, None]()
    ranks = {'floor': 0, 'wall': 1, 'ceiling': 2}
    nodes = [graph.nodes[i] for i in rng.permutation(len(graph.nodes))]
    for node in sorted(nodes, key=lambda node: ranks.get(node.kind.name, 3)):
        chain = [node.id]
        while (edge := supports.get(chain[-1])) and edge.object not in chain:
            chain.append(edge.object)
        order.update(dict.fromkeys(reversed(chain)))
    return list(order)


def edges_among(graph: SceneGraph, ids: Sequence[int]) -> Ids:
    index, edges = {node_id: i for i, node_id in enumerate(ids)}, np.zeros((len(ids),) * 2, int)
    for a, name, b, _ in graph.edges:
        if name in EDGES and a in index and b in index:
            edges[index[a], index[b]] = max(edges[index[a], index[b]], EDGES.index(name))
    return edges


class SceneGraphGen(nn.Module):
    """The generator. Its inputs are marked by `classes`; its logits are `labels`, then the end."""

    def __init__(
        self, room_types: Sequence[str], classes: Sequence[str], labels: Sequence[str]
    ) -> None:
        super().__init__()
        self.settings = {'room_types': room_types, 'classes': classes, 'labels': labels}
        self.room_types, self.classes, self.labels = room_types, classes, labels
        self.room = nn.Embedding(len(room_types) + 1, _NODE)  # the last is for any type
        self.node = nn.Linear(len(classes), _NODE, False)
        self.edge = nn.Embedding(len(EDGES), _EDGE)
        nn.init.normal_(self.node.weight, std=0.5)
        self.history, self.drop = nn.GRU(3 * _NODE, _HISTORY, batch_first=True), nn.Dropout(0.25)
        self.next_label = mlp(_HISTORY + 2 * _NODE, 128, len(labels) + 1)
        self.start = nn.Linear(_HISTORY + _NODE, _LOCAL)
        self.pair = mlp(3 * _NODE + 2 * _EDGE + 3, 96, _LOCAL)
        self.local = nn.GRUCell(_LOCAL, _LOCAL)
        self.outgoing = mlp(2 * _LOCAL, 64, len(EDGES))
        self.incoming = mlp(2 * _LOCAL + _EDGE, 32, len(EDGES))

    def sequence(self, room: int, labels: Sequence[str], edges: Ids) -> Sequences:
        classes = torch.from_numpy(class_rows(labels, self.classes))
        return Sequences(torch.tensor([room]), classes[None], torch.from_numpy(edges)[None])

    def read(self, graphs: Sequences) -> tuple[Tensor, Tensor]:
        """The state before each node and after the last, and there the logits of what comes."""
        nodes, room = self.node(graphs.classes), self.room(graphs.rooms)[:, None]
        holders = (graphs.edges.tril() >= HELD).float() @ nodes
        steps = nn.functional.pad(torch.cat([nodes, holders], dim=2), (0, 0, 1, 0))
        room = room.expand(-1, steps.shape[1], -1)
        states = self.drop(self.history(self.drop(torch.cat([steps, room], dim=2)))[0])
        so_far = (steps[..., :_NODE].cumsum(dim=1) / 4).tanh()
        return states, self.next_label(torch.cat([states, room, self.drop(so_far)], dim=2))

    def begin(self, states: Tensor, nodes: Tensor) -> Tensor:
        return self.start(torch.cat([states, nodes], dim=-1)).tanh()

    def step(
        self, state: Tensor, nodes: Tensor, other: Tensor, so_far: Tensor, own: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The next state, and the features of an edge from each of M new nodes to an earlier one.

        `so_far` is (M, 2, j): their edges to and from the nodes before that one. `own` is (M, j):
        its edges to the same nodes.
        """
        pair = self._pair(nodes, other, so_far, own, nn.functional.pad(so_far, (1, 0))[..., -1])
        state = self.local(pair, state)
        return state, torch.cat([state, pair], dim=1)

    def scan(self, state: Tensor, nodes: Tensor, edges: Tensor, start: int) -> Tensor:
        """`step` for the last of the nodes, over each earlier one from `start` on, in one pass.

        It assumes that the last node has no edges from there on, which is true of most pairs. Each
        row is the features of one edge, and begins with the state after that step.
        """
        so_far = torch.stack([edges[-1], edges[:, -1]]).expand(len(nodes) - 1 - start, -1, -1)
        last = torch.zeros(len(so_far), 2, dtype=torch.long, device=edges.device)
        last[0] = so_far[0, :, start - 1]
        new = nodes[-1].expand(len(so_far), -1)
        pairs = self._pair(new, nodes[start:-1], so_far, edges.tril()[start:-1], last)
        weights = tuple(self.local.parameters())  # a cell's are those of a GRU of one layer
        states = torch.gru(pairs[:, None], state[None], weights, True, 1, 0, False, False, False)[0]
        return torch.cat([states[:, 0], pairs], dim=1)

    def _pair(
        self, nodes: Tensor, other: Tensor, so_far: Tensor, own: Tensor, last: Tensor
    ) -> Tensor:
        held = so_far[:, 0] >= HELD
        facts = held, held & (own >= HELD), (so_far[:, 0] == CLOSE) & (own == CLOSE)
        inputs = nodes, other, nodes * other / 2, self.edge(last).flatten(1)
        return self.pair(torch.cat([*inputs, torch.stack(facts, 1).any(dim=2)], dim=1))

    def replies(self, features: Tensor, outgoing: Tensor) -> Tensor:
        """The logits of the edge the other way, once this one is known."""
        return self.incoming(torch.cat([features, self.edge(outgoing)], dim=1))
