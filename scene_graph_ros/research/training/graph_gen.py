"""Training SceneGraphGen, with the true graph fed back at each step."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from scene_graph_ros.nets.graph_gen import (
    LONGEST,
    MODEL,
    SceneGraphGen,
    Sequences,
    edges_among,
    in_order,
)
from scene_graph_ros.nets.tables import class_rows
from scene_graph_ros.planning.shapes import Shapes
from scene_graph_ros.research.training import graphs
from scene_graph_ros.research.training.loop import TrainingTask

BATCH, VARIANTS = 16, 1200
UNTYPED = 0.25  # the share of rooms whose type is hidden, since a mapped room has none
_SKIP = -100


class GraphGenTask(TrainingTask):
    model, steps, rate = MODEL, 2500, 3e-3

    def __init__(self, data: Path | None, steps: int | None) -> None:
        super().__init__()
        rooms = graphs.users_rooms(data, boxed=False) if data else graphs.our_rooms()
        self._rooms = [(room, room) for room in rooms]
        if not data:  # a thing that was swapped in teaches only where such things stand
            variants, rng = graphs.Variants(Shapes().examples), np.random.default_rng(0)
            chosen = (rooms[i % len(rooms)] for i in range(min(steps or VARIANTS, VARIANTS)))
            self._rooms += [(variants.of(room, rng), room) for room in chosen]
        self.source = graphs.digest(rooms)
        self.net: SceneGraphGen = SceneGraphGen(
            sorted({room.room_type for room in rooms} - {''}),
            graphs.classes_of(node.label for room, _ in self._rooms for node in room.nodes),
            sorted({node.kind.name for room in rooms for node in room.nodes}),
        )

    def _batch(self, rng: np.random.Generator) -> tuple[Sequences, Tensor, Tensor]:
        """A batch of graphs, the label that follows each state, and which nodes are not padding."""
        net, drawn = self.net, [self._rooms[i] for i in rng.integers(len(self._rooms), size=BATCH)]
        most = min(max(len(room.nodes) for room, _ in drawn), LONGEST)
        classes = np.zeros((BATCH, most, len(net.classes)), np.float32)
        edges, labels = np.zeros((BATCH, most, most), int), np.full((BATCH, most + 1), _SKIP)
        types, real = np.full(BATCH, len(net.room_types)), np.zeros((BATCH, most), bool)
        for b, (room, original) in enumerate(drawn):
            ids = in_order(room, rng)[:most]
            nodes, n = [room.node(i) for i in ids], len(ids)
            classes[b, :n], real[b, :n] = class_rows([node.label for node in nodes], net.classes), 1
            edges[b, :n, :n], labels[b, n] = edges_among(room, ids), len(net.labels)
            for i, node in enumerate(nodes):
                if node.label == original.node(node.id).label:
                    labels[b, i] = net.labels.index(node.kind.name)
            if room.room_type and rng.random() > UNTYPED:
                types[b] = net.room_types.index(room.room_type)
        classes *= rng.random(classes.shape) > 0.05
        tensors = map(torch.from_numpy, (types, classes, edges))
        return Sequences(*tensors), torch.from_numpy(labels), torch.from_numpy(real)

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        batch, labels, real = self._batch(rng)
        batch, net = Sequences(*(tensor.to(device) for tensor in batch)), self.net
        states, logits = net.read(batch)
        named = cross_entropy(logits.flatten(0, 1), labels.flatten().to(device))
        nodes, edges = net.node(batch.classes), batch.edges
        i, b = real.T.to(device).nonzero().T  # by position, so that those still going are a suffix
        state, own, features, truths = net.begin(states[b, i], nodes[b, i]), nodes[b, i], [], []
        for j in range(int(i.max())):
            state, own, i, b = (tensor[int((i <= j).sum()) :] for tensor in (state, own, i, b))
            pairs = torch.stack([edges[b, i, : j + 1], edges.mT[b, i, : j + 1]], dim=1)
            state, seen = net.step(state, own, nodes[b, j], pairs[..., :j], edges[b, j, :j])
            features.append(seen)
            truths.append(pairs[..., j])
        seen, (out, back) = torch.cat(features), torch.cat(truths).T
        related = cross_entropy(net.outgoing(seen), out, reduction='sum')
        related = (
            related + cross_entropy(net.replies(seen, out), back, reduction='sum')
        ) / real.sum()
        return {'loss': named + related, 'labels': named, 'edges': related}
