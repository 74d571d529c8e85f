"""SGPN: labels and predicates from the points of a graph's nodes (thesis 4.5)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scene_graph_ros.geometry.arrays import BoxRows, FeatureRows, Indices, Mask, Points
from scene_graph_ros.geometry.box import box_rows, near_pairs
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.predicates import Pairs, bottom, top
from scene_graph_ros.graph.vocabulary import STRUCTURE
from scene_graph_ros.nets.gcn import Gcn, mlp
from scene_graph_ros.nets.tables import PREDICATES, origin_of

MODEL = 'sgpn'
POINTS, PAIR_POINTS = 160, 16  # of each node
NEIGHBOURS, REACH = 6, 1.5  # only near pairs are looked at, so that cost grows in step with nodes
WIDTH = 96


class Scanned(NamedTuple):
    """The nodes that have a box and points, and their near pairs. Several may be side by side."""

    points: Points  # (N, P, 3), in each box's own axes
    rows: BoxRows  # (N, 7), as `Table` has them
    structure: Mask  # (N, 3): whether it is a floor, a wall or a ceiling
    ends: Indices  # (2, E)
    measures: FeatureRows  # (E, 8), of each pair of boxes

    @classmethod
    def of(cls, graph: SceneGraph, count: int = POINTS) -> tuple[list[int], 'Scanned']:
        """The ids of the nodes that have a box and points, and their arrays."""
        ids, clouds, boxes, structure = [], [], [], []
        for node in graph.nodes:
            if node.box and node.points is not None and len(node.points):
                chosen = np.random.default_rng(0).integers(len(node.points), size=count)
                ids.append(node.id)
                boxes.append(node.box)
                clouds.append(node.box.local(node.points[chosen]))
                structure.append([node.kind.name == name for name in STRUCTURE])
        origin, rows = origin_of(graph), box_rows(boxes)
        rows[:, :3], rows[:, 6] = origin.local(rows[:, :3]), rows[:, 6] - origin.yaw
        marks = np.array(structure, np.float32).reshape(-1, 3)
        ends = _near(rows, marks.sum(axis=1) > 0)
        p = Pairs(*rows[ends])
        lengths = np.tanh(np.multiply([p.gap, p.lift, top(p.a) - top(p.b), p.level_gap], 4))
        measures = np.transpose([*lengths, p.cover, p.enclosed, p.likeness, np.tanh(p.gap)])
        points = np.array(clouds, np.float32).reshape(-1, count, 3)
        return ids, cls(points, rows.astype(np.float32), marks, ends, measures.astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence['Scanned']) -> 'Scanned':
        starts = np.cumsum([0, *(len(part.rows) for part in parts)])
        ends = np.hstack([part.ends + starts[i] for i, part in enumerate(parts)])
        points, rows, structure, measures = (
            np.concatenate([p[i] for p in parts]) for i in (0, 1, 2, 4)
        )
        return cls(points, rows, structure, ends, measures)


def _near(rows: BoxRows, structure: Mask) -> Indices:
    """Each object with its nearest objects and with the structure that it touches, both ways."""
    a, b = near_pairs(rows, REACH, involving=~structure)
    gaps = Pairs(rows[a], rows[b]).gap
    order = np.lexsort([gaps, a])
    order = order[~structure[a[order]] & (gaps[order] < np.where(structure[b[order]], 0.3, REACH))]
    a, b = a[order], b[order]
    kept = np.arange(len(a)) - np.searchsorted(a, a) <= NEIGHBOURS
    a, b = a[kept], b[kept]
    return np.array(np.divmod(np.union1d(a * len(rows) + b, b * len(rows) + a), max(len(rows), 1)))


class _PointNet(nn.Module):
    def __init__(self, *sizes: int) -> None:
        super().__init__()
        self.each, self.norm = mlp(*sizes), nn.LayerNorm(sizes[-1])

    def forward(self, points: Tensor) -> Tensor:
        return self.norm(self.each(points).amax(dim=1))


class Logits(NamedTuple):
    labels: Tensor
    predicates: Tensor


class Sgpn(nn.Module):
    """The network. A second pair of heads, before the GCN, gives the thesis's baseline."""

    def __init__(self, labels: Sequence[str]) -> None:
        super().__init__()
        self.settings, self.labels = {'labels': labels}, labels
        self.objects, self.pairs = _PointNet(6, 48, 96, 192), _PointNet(4, 32, 64)
        self.node, self.edge = mlp(192 + 8, 256, 128), mlp(64 + 8 + 8, 128, 64)
        self.gcn, self.drop = Gcn(128, 64, WIDTH, layers=3), nn.Dropout(0.2)
        self.label = mlp(WIDTH + 128, 128, len(labels))
        self.predicate = mlp(WIDTH, 96, len(PREDICATES))
        self.lone_label = mlp(128, 128, len(labels))
        self.lone_predicate = mlp(64, 96, len(PREDICATES))

    def forward(self, scanned: Scanned) -> tuple[Logits, Logits]:
        """The logits with the GCN, and those without it."""
        device, heights = self.gcn.node.weight.device, [bottom(scanned.rows), top(scanned.rows)]
        points, rows, structure, ends, measures = (torch.from_numpy(a).to(device) for a in scanned)
        sizes, (a, b) = rows[:, 3:6] + 0.02, ends
        own = self.objects(torch.cat([2 * points, 3 * points / sizes[:, None]], dim=2))
        level = sizes[:, :2].sort(dim=1).values
        box = torch.cat(
            [level.log(), sizes[:, 2:].log(), rows.new_tensor(np.transpose(heights))], 1
        )
        nodes = self.node(torch.cat([self.drop(own), 2 * box, 2 * structure], dim=1))

        (x, y, z), turn = points[:, :PAIR_POINTS].unbind(2), rows[:, 6:]
        world = torch.stack(
            [turn.cos() * x - turn.sin() * y, turn.sin() * x + turn.cos() * y, z], 2
        )
        offsets = rows[b, :3] - rows[a, :3]
        both = torch.cat([world[a], world[b] + offsets[:, None]], dim=1).tanh()
        whose = (torch.arange(2 * PAIR_POINTS, device=device) < PAIR_POINTS).expand(len(a), -1)
        union = self.pairs(torch.cat([2 * both, whose[..., None].float()], dim=2))
        between = torch.cat(
            [(4 * offsets[:, :2]).tanh(), offsets / 2, box[a, :3] - box[b, :3]], dim=1
        )
        edges = self.edge(torch.cat([union, 2 * measures, 2 * between], dim=1))

        context, related = self.gcn(self.drop(nodes), edges, ends)
        full = Logits(
            self.label(self.drop(torch.cat([context, nodes], 1))), self.predicate(related)
        )
        return full, Logits(self.lone_label(self.drop(nodes)), self.lone_predicate(edges))
