"""Training Graph-to-3D (thesis 4.6.6)."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, relu, softplus

from scene_graph_ros.geometry.arrays import Embeddings, Ids, Indices
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.predicates import ORDERS, RULES, SUPPORT, Pairs
from scene_graph_ros.nets.gcn import mlp
from scene_graph_ros.nets.graph_to_3d import MODEL, Batch, Decoded, GraphTo3d, bins_of, extents_of
from scene_graph_ros.nets.tables import PREDICATES, Table
from scene_graph_ros.planning.shapes import Shapes
from scene_graph_ros.research.training import graphs
from scene_graph_ros.research.training.loop import CONSOLE, TrainingTask

VARIANTS, SCENES = 3000, 48
KL, ADVERSARIAL = 0.1, 0.1  # the thesis's weights
BROKEN = 3.0  # the weight of a relation that the boxes break, which the thesis leaves to the critic
_LESS, _MORE = (list(map(PREDICATES.index, side)) for side in zip(*ORDERS, strict=True))
_HELD = [PREDICATES.index(name) for name in sorted(SUPPORT)]
# What is asked of each node.
REBUILT, GENERATED, ADDED, CHANGED = range(4)


class LayoutTask(TrainingTask):
    model, steps, rate = MODEL, 12_000, 2e-3

    def __init__(self, data: Path | None, weights: str, steps: int | None) -> None:
        super().__init__()
        shapes, rng = Shapes(weights), np.random.default_rng(0)
        rooms = graphs.users_rooms(data, boxed=True) if data else graphs.our_rooms()
        self.source = graphs.digest(rooms) + shapes.name
        if not data:
            variants = graphs.Variants(shapes.examples)
            numbers = track(range(min(steps or VARIANTS, VARIANTS)), 'Varying', console=CONSOLE)
            rooms = [variants.of(rooms[number % len(rooms)], rng) for number in numbers]
        classes = graphs.classes_of(node.label for room in rooms for node in room.nodes)
        self._rooms = [(room, Table.of(room, classes), shapes.like(room, rng)) for room in rooms]
        code = self._rooms[0][2].shape[1]
        self.net: GraphTo3d = GraphTo3d(classes, shapes.name, code)
        self.shape_critic = mlp(code, 128, 128, 1 + len(classes))

    def groups(self) -> list[Iterable[nn.Parameter]]:
        critics = [*self.net.critic.parameters(), *self.shape_critic.parameters()]
        return [[p for p in self.parameters() if all(p is not c for c in critics)], critics]

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        drawn = [self._scene(rng) for _ in range(SCENES)]
        real = Batch.of(Table.joined([scene[0] for scene in drawn]), device)
        asked = Batch.of(Table.joined([scene[1] for scene in drawn]), device)
        codes, tasks = (
            torch.from_numpy(np.concatenate([d[i] for d in drawn])).to(device) for i in (2, 3)
        )
        redrawn, known = tasks >= ADDED, (tasks == REBUILT) | (tasks == ADDED)
        mean, log_variance = self.net.encode(real.without(redrawn), codes)
        noise = torch.randn_like(mean)
        latents = noise.where(tasks[:, None] == GENERATED, mean + noise * (log_variance / 2).exp())
        made = self.net.decode(asked, self.net.manipulate(asked, latents, redrawn, noise))

        errors = (made.extents - extents_of(real.rows)).abs() * mean.new_tensor([2, 2, 2, 1, 1, 1])
        headings = cross_entropy(made.headings, bins_of(real.rows), reduction='none')
        shape = (made.codes - codes).abs().mean(dim=1) / codes.std()
        rebuilt = ((errors.sum(dim=1) + 0.4 * headings + shape) * known).mean()
        # A changed node should still be the same thing, at about the same height.
        rebuilt += 0.3 * ((errors[:, 2:].sum(dim=1) + shape) * (tasks == CHANGED)).mean()
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(dim=1) / 2
        divergence = (divergence * (tasks == REBUILT)).mean()
        broken = _broken(made.rows, asked)
        fooled = self._judged(asked._replace(rows=made.rows), made.codes, True)
        loss = rebuilt + KL * divergence + BROKEN * broken + ADVERSARIAL * fooled
        critic = self._critic_loss(real, codes, asked, made)
        figures = {'rebuilt': rebuilt, 'KL': divergence, 'broken': broken}
        return {'loss': loss, 'critic': critic, **figures}

    def _judged(self, batch: Batch, codes: Tensor, real: bool) -> Tensor:
        """The critics' loss for calling these real or not, and for naming each shape's class."""
        verdicts, sign = self.shape_critic(codes), -1 if real else 1
        naming = binary_cross_entropy_with_logits(verdicts[:, 1:], batch.classes)
        boxes = softplus(sign * self.net.critic(batch)[:, 0]).mean()
        return boxes + softplus(sign * verdicts[:, 0]).mean() + 20 * real * naming

    def _critic_loss(self, real: Batch, codes: Tensor, asked: Batch, made: Decoded) -> Tensor:
        fake = asked._replace(rows=made.rows.detach())
        blurred = real._replace(rows=real.rows + 0.01 * torch.randn_like(real.rows))
        loss = self._judged(blurred, codes + 0.1 * torch.randn_like(codes), True)
        loss += self._judged(fake, made.codes.detach(), False)
        # Each edge gets a displaced copy of its subject, such as the solver might have drawn.
        (a, b), chance = real.ends, torch.rand(real.ends.shape[1], 4, device=codes.device)
        rows = blurred.rows[a]
        reach = (real.rows[b, 3:5].amax(dim=1, keepdim=True) / 2 + 0.1) * chance[:, :1]
        rows[:, :2] += reach * torch.randn_like(rows[:, :2])
        rows[:, 6] += math.pi / 2 * (4 * chance[:, 1]).floor() + chance[:, 2] * (chance[:, 3] < 0.2)
        copies = torch.stack([len(codes) + torch.arange(len(a), device=a.device), b])
        both = Batch(
            torch.cat([real.classes, real.classes[a]]),
            torch.cat([blurred.rows, rows]),
            torch.cat([real.ends, copies], dim=1),
            real.predicates.repeat(2, 1),
        )
        found, displaced = self.net.critic(both)[:, 1].chunk(2)
        return loss + 3 * (softplus(-found) + softplus(displaced)).mean()

    def _scene(self, rng: np.random.Generator) -> tuple[Table, Table, Embeddings, Ids]:
        """A part of a room, the graph to decode it with, its shapes, and each node's task."""
        room, whole, codes = self._rooms[rng.integers(len(self._rooms))]
        chosen = _indices(room, graphs.neighbourhood(room, int(rng.triangular(3, 8, 18)), rng))
        real = _reworded(whole.among(chosen), rng)
        task, tasks = rng.choice(4, p=(0.3, 0.3, 0.2, 0.2)), np.full(len(chosen), REBUILT)
        asked, (a, b) = real.predicates.copy(), real.ends
        ordered = np.flatnonzero(asked[:, _LESS + _MORE].any(axis=1))
        if task == GENERATED:
            tasks[:] = task
        elif task == ADDED and len(a):
            tasks[rng.choice(a)] = task
        elif task == CHANGED and len(ordered):
            edge = rng.choice(ordered)
            tasks[a[edge]], was = task, real.predicates[edge]
            own = (a == a[edge]) | (b == a[edge])
            asked[own] = np.where(np.isin(np.arange(len(was)), _HELD), asked[own], 0)
            flipped = rng.choice(np.flatnonzero(was[_LESS + _MORE]))
            asked[edge, (_MORE + _LESS)[flipped]] = 1
        kept = asked.any(axis=1)
        changed = real._replace(ends=real.ends[:, kept], predicates=asked[kept])
        return real, changed, codes[chosen], tasks


def _indices(room: SceneGraph, ids: list[int]) -> Indices:
    return np.flatnonzero(np.isin([node.id for node in room.nodes], ids))


def _reworded(table: Table, rng: np.random.Generator) -> Table:
    """As a person might describe it: with fewer directions, more comparisons, vaguer classes."""
    pairs, told = Pairs(*table.rows[table.ends]), table.predicates.copy()
    told[:, _LESS + _MORE] *= rng.random((len(told), 1)) < rng.uniform(0.6, 1.3)
    for name in ('lower than', 'higher than', 'smaller than', 'bigger than'):
        stated = RULES[name](pairs) & (rng.random(len(told)) < 0.05) & ~told[:, _HELD].any(axis=1)
        told[stated, PREDICATES.index(name)] = 1
    vague = told[:, _HELD].any(axis=1) & (rng.random(len(told)) < 0.07)
    told[np.flatnonzero(vague)[:, None], _HELD], told[vague, PREDICATES.index('supported by')] = (
        0,
        1,
    )
    classes = table.classes * (rng.random(table.classes.shape) > 0.04).astype(np.float32)
    kept = told.any(axis=1)
    return Table(classes, table.rows, table.ends[:, kept], told[kept])


def _broken(rows: Tensor, batch: Batch) -> Tensor:
    """By how much the boxes miss the ordering relations and `same as`, in the mean of each kind."""
    sides = rows[:, 3:6].log()
    keys = torch.stack([*rows[:, :2].T, 2 * rows[:, 2] + rows[:, 5], sides.sum(dim=1) / 2], dim=1)
    (a, b), signs = batch.ends, batch.predicates[:, _MORE] - batch.predicates[:, _LESS]
    short = relu(0.2 - signs * (keys[a] - keys[b])) * signs.abs()
    same = batch.predicates[:, PREDICATES.index('same as')]
    unlike = relu((sides[a] - sides[b]).abs().sum(dim=1) - 0.3) * same
    return (short.sum(dim=0) / (signs.abs().sum(dim=0) + 10)).sum() + unlike.sum() / (
        same.sum() + 10
    )
