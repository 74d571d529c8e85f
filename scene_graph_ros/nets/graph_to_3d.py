"""Graph-to-3D: a variational network from a scene graph to boxes and shapes (thesis 4.6)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from scene_graph_ros.nets.gcn import Gcn, mlp
from scene_graph_ros.nets.tables import PREDICATES, Table

MODEL = 'layout'
BINS = 24  # of the heading
LATENT = 16
_EMBEDDING = 32
_SPREAD = 2.0  # metres; positions are divided by this


class Batch(NamedTuple):
    """A `Table` on a device."""

    classes: Tensor
    rows: Tensor
    ends: Tensor
    predicates: Tensor

    @classmethod
    def of(cls, table: Table, device: torch.device | None = None) -> 'Batch':
        tensors = (torch.from_numpy(array).to(device) for array in table)
        return cls(*(t.float() if t.is_floating_point() else t for t in tensors))

    def without(self, nodes: Tensor) -> 'Batch':
        """The batch without the edges of these nodes."""
        kept = ~nodes[self.ends].any(dim=0)
        return self._replace(ends=self.ends[:, kept], predicates=self.predicates[kept])


class Decoded(NamedTuple):
    extents: Tensor  # (N, 6), as `extents_of` gives them
    headings: Tensor  # (N, BINS) logits
    codes: Tensor

    @property
    def rows(self) -> Tensor:
        sizes = self.extents[:, 3:].clamp(-5, 3).exp()
        middle = self.extents[:, 2:3] + sizes[:, 2:] / 2
        yaw = self.headings.argmax(dim=1, keepdim=True) * (2 * math.pi / BINS)
        return torch.cat([self.extents[:, :2] * _SPREAD, middle, sizes, yaw], dim=1)


def extents_of(rows: Tensor) -> Tensor:
    """x and y, the height of the bottom, and the log of each side."""
    bottom = rows[:, 2:3] - rows[:, 5:6] / 2
    return torch.cat([rows[:, :2] / _SPREAD, bottom, rows[:, 3:6].clamp(min=0.01).log()], dim=1)


def bins_of(rows: Tensor) -> Tensor:
    return (rows[:, 6] * BINS / (2 * math.pi)).round().long() % BINS


class BoxCritic(nn.Module):
    """The thesis's box discriminator, with a second head for scoring places.

    For each edge it gives two logits: that the boxes are real rather than generated, and that the
    subject is where it was found rather than displaced at random.
    """

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.embedding = nn.Linear(classes, 16, bias=False)
        self.net = mlp(2 * 16 + len(PREDICATES) + 29, 128, 128, 2)

    def forward(self, batch: Batch) -> Tensor:
        names, (a, b) = self.embedding(batch.classes), batch.ends
        geometry = _between(batch.rows[a], batch.rows[b])
        return self.net(torch.cat([names[a], names[b], batch.predicates, geometry], dim=1))


def _between(a: Tensor, b: Tensor) -> Tensor:
    """How two boxes stand to each other: as the observer sees it, and as each of them does."""

    def seen_by(box: Tensor, offsets: Tensor) -> Tensor:
        cos, sin, (x, y) = box[..., 6].cos(), box[..., 6].sin(), offsets.unbind(-1)
        return torch.stack([cos * x + sin * y, cos * y - sin * x], dim=-1)

    offset, turn = a[:, :2] - b[:, :2], a[:, 6:] - b[:, 6:]
    towards, within = seen_by(a, -offset), seen_by(b, offset)
    sides = a[:, None, 3:5] / 2 * a.new_tensor([[1, 0], [-1, 0], [0, 1], [0, -1]])
    faces = within[:, None] + seen_by((b - a)[:, None], sides)
    outside = (faces.abs() - b[:, None, 3:5] / 2).amax(dim=2)  # of the middle of each of a's faces
    rise, halves = a[:, 2:3] - b[:, 2:3], (a[:, 5:6] / 2, b[:, 5:6] / 2)
    return torch.cat([
        offset.tanh(), towards / (towards.norm(dim=1, keepdim=True) + 0.05),
        (within / b[:, 3:5].clamp(min=0.05)).tanh(), (within / 2).tanh(),
        turn.cos(), turn.sin(), (2 * turn).cos(), (4 * turn).cos(),
        (outside / 0.1).tanh(), (outside / 0.7).tanh(),
        (3 * (rise - halves[0] - halves[1])).tanh(), (3 * (rise + halves[0] - halves[1])).tanh(),
        a[:, 2:3].tanh(), a[:, 3:6].clamp(min=0.02).log() / 2, b[:, 3:6].clamp(min=0.02).log() / 2,
    ], dim=1)  # fmt: skip


class GraphTo3d(nn.Module):
    """`space` names the shape space whose codes, of size `code`, it reads and writes."""

    def __init__(self, classes: Sequence[str], space: str, code: int) -> None:
        super().__init__()
        self.settings = {'classes': classes, 'space': space, 'code': code}
        self.classes, self.space = classes, space
        self.embedding = nn.Linear(len(classes), _EMBEDDING, bias=False)
        nn.init.normal_(self.embedding.weight, std=0.5)
        edge, node = len(PREDICATES), _EMBEDDING + LATENT
        self.layout_encoder = Gcn(_EMBEDDING + 6 + BINS, edge, 48)
        self.shape_encoder = Gcn(_EMBEDDING + code, edge, 32)
        self.shared_encoder, self.posterior = Gcn(48 + 32, edge, 48), mlp(48, 64, 2 * LATENT)
        self.manipulator, self.manipulated = Gcn(node + 1, edge, 48), mlp(48, 64, LATENT)
        self.layout_decoder = Gcn(node, edge, 96)
        self.extents, self.headings = mlp(96, 96, 6), mlp(96, 96, BINS)
        self.shape_decoder, self.codes = Gcn(node, edge, 32), mlp(32 + node, 192, code)
        self.critic = BoxCritic(len(classes))

    def _run(self, gcn: Gcn, batch: Batch, *features: Tensor) -> Tensor:
        nodes = torch.cat([self.embedding(batch.classes), *features], dim=1)
        return gcn(nodes, batch.predicates, batch.ends)[0]

    def encode(self, batch: Batch, codes: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log variance of each node's latent."""
        headings = one_hot(bins_of(batch.rows), BINS).float()
        layout = self._run(self.layout_encoder, batch, extents_of(batch.rows), headings)
        both = torch.cat([layout, self._run(self.shape_encoder, batch, codes)], dim=1)
        shared = self.shared_encoder(both, batch.predicates, batch.ends)[0]
        mean, log_variance = self.posterior(shared).chunk(2, dim=1)
        return mean, log_variance.clamp(-10, 4)

    def manipulate(self, batch: Batch, latents: Tensor, changed: Tensor, noise: Tensor) -> Tensor:
        """The latents, with those of the `changed` nodes redrawn to suit the others."""
        mask = changed[:, None]
        features = self._run(self.manipulator, batch, noise.where(mask, latents), mask.float())
        return (0.5 * noise + self.manipulated(features)).where(mask, latents)

    def decode(self, batch: Batch, latents: Tensor) -> Decoded:
        layout = self._run(self.layout_decoder, batch, latents)
        shape = self._run(self.shape_decoder, batch, latents)
        codes = self.codes(torch.cat([shape, self.embedding(batch.classes), latents], dim=1))
        return Decoded(self.extents(layout), self.headings(layout), codes)
