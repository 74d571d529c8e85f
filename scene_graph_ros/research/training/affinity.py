"""Training the affinity network on the merges that it meets itself, as in GALA.

That is Nunez-Iglesias et al. (2013). The network clusters simulated scans, the pairs that arise in
each round are labelled from the truth, and it learns from those; and so on several times.
"""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Array, Indices, Mask, Probabilities, Weights, kernel
from scene_graph_ros.mapping.naming.classifier import Classifier, ClassifierParams
from scene_graph_ros.mapping.objects.affinity import AffinityParams
from scene_graph_ros.mapping.objects.affinity_network import MODEL, AffinityNetwork
from scene_graph_ros.mapping.objects.clustering import ClusterParams, cluster, near_things
from scene_graph_ros.mapping.objects.cues import CUES, describe_pair
from scene_graph_ros.mapping.objects.regions import (
    AREA,
    INSTANCE,
    LENGTH,
    POINT,
    SEAM,
    USUAL_DISTANCE,
    Contacts,
    Regions,
    union_size,
)
from scene_graph_ros.perception.classes import class_table
from scene_graph_ros.research.training.crowd_scans import CrowdScan, crowd_scans
from scene_graph_ros.research.training.loop import TrainingTask

SCANS, STEPS_PER_SCAN = 60, 50  # a short run makes no more scans than it can use
LEVELS = (4.0, 3.2, 2.6, 2.0, 1.5, 1.1, 0.8, 0.5, 0.25, 0.0, 0.0, -0.5)
NEAR_FROM = 8  # the round from which regions that do not touch are paired too
REFRESH, BATCH = 800, 512  # steps between new pairs, and pairs in a step
KEPT_WEIGHT = 0.15  # lighter pairs are kept only by chance
# The instance head does better on simulated rooms than on real ones, so its vectors are blurred.
BLUR, JITTER = 0.5, 0.15  # JITTER is added to every cue, in its standard deviations


class TrainingPairs(NamedTuple):
    cues: Array  # (N, CUES)
    same: Probabilities
    weights: Weights


class AffinityModule(nn.Module):
    """`AffinityNetwork` in torch."""

    def __init__(self, cues: int = CUES) -> None:
        super().__init__()
        self.settings = {'cues': cues}
        self.mean: Tensor
        self.spread: Tensor
        self.register_buffer('mean', torch.zeros(cues))
        self.register_buffer('spread', torch.ones(cues))
        self.first, self.second, self.last = (
            nn.Linear(cues, 32),
            nn.Linear(32, 16),
            nn.Linear(16, 1),
        )

    def forward(self, cues: Tensor) -> Tensor:
        hidden = self.first((cues - self.mean) / self.spread).relu()
        return torch.as_tensor(self.last(self.second(hidden).relu())[:, 0])

    def compiled(self) -> AffinityNetwork:
        return AffinityNetwork.of({k: v.cpu().numpy() for k, v in self.state_dict().items()})


class AffinityTask(TrainingTask):
    model, steps, rate = MODEL, 4800, 6e-3

    def __init__(self, out: Path, config: Config, steps: int | None) -> None:
        super().__init__()
        count = min(SCANS, 1 + (steps or self.steps) // STEPS_PER_SCAN)
        self._scans, self.source = crowd_scans(out / 'crowd_scans', count, config), str(count)
        self._classifier = Classifier(class_table(), ClassifierParams())
        self.net: AffinityModule = AffinityModule()
        # An untrained network merges nothing sensible, so the first pairs are those of fragments.
        self._recent = deque([self._gathered(LEVELS[:1], np.random.default_rng(0))], maxlen=3)
        self._pool, self._step = self._recent[0], 0
        self.net.mean[:] = torch.from_numpy(self._pool.cues.mean(axis=0))
        self.net.spread[:] = torch.from_numpy(self._pool.cues.std(axis=0) + 0.2)

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        self._step += 1
        if self._step % REFRESH == REFRESH // 2:
            self._recent.append(self._gathered(LEVELS, rng))
            self._pool = _joined(list(self._recent))
        drawn = rng.integers(len(self._pool.same), size=BATCH)
        cues, same, weights = (torch.tensor(a[drawn], dtype=torch.float32) for a in self._pool)
        cues = cues.to(device) + JITTER * self.net.spread * torch.randn(cues.shape, device=device)
        odds = self.net(cues)
        return {'loss': binary_cross_entropy_with_logits(odds, same.to(device), weights.to(device))}

    def _gathered(self, levels: tuple[float, ...], rng: np.random.Generator) -> TrainingPairs:
        return _joined([one for scan in self._scans for one in self._met(scan, levels, rng)])

    def _met(
        self, scan: CrowdScan, levels: tuple[float, ...], rng: np.random.Generator
    ) -> Iterator[TrainingPairs]:
        """The pairs that are new in each round, as the network alone clusters one scan."""
        scan, network = _blurred(scan, len(self._classifier.table.labels), rng), self.net.compiled()
        alone = AffinityParams(*[0.0] * len(AffinityParams._fields))
        grown = np.ones(len(scan.truth), bool)
        for number, level in enumerate(levels):
            regions, contacts, truth = scan
            yield _labelled(scan, contacts, grown, rng)
            if number >= NEAR_FROM:
                near = near_things(regions, ClusterParams().reach_m).without(contacts)
                yield _labelled(scan, near, grown | (number == NEAR_FROM), rng)
            params = ClusterParams(alone, reach_m=0.0)
            numbers, regions, contacts = cluster(
                regions, contacts, self._classifier, network, params, levels=(level,)
            )
            members = sparse.csr_array((np.ones(len(numbers)), (numbers, np.arange(len(numbers)))))
            scan, grown = CrowdScan(regions, contacts, members @ truth), np.bincount(numbers) > 1


def _blurred(scan: CrowdScan, classes: int, rng: np.random.Generator) -> CrowdScan:
    """A copy with smooth noise on its instance embeddings. One in twenty has none at all."""
    sums, extents, *_, tracks = (array.copy() for array in scan.regions)
    vectors, contacts = sums[:, INSTANCE:], scan.contacts
    norms, waves = np.linalg.norm(vectors, axis=1, keepdims=True), vectors.shape[1]
    phases = scan.regions.mean(POINT, 3) @ rng.normal(0, 5, (3, waves)) + rng.uniform(0, 7, waves)
    vectors += rng.uniform(0, BLUR) / 4 * np.sin(phases) * norms
    vectors *= norms / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
    if rng.random() < 0.05:
        vectors[:], contacts = 0, Contacts(contacts.a, contacts.b, contacts.sums.copy())
        contacts.sums[:, SEAM] = USUAL_DISTANCE * contacts.sums[:, LENGTH]
    blank = np.zeros((len(sums), classes), np.float32)
    return CrowdScan(Regions(sums, extents, blank, blank[:, :1] + 1, tracks), contacts, scan.truth)


def _labelled(
    scan: CrowdScan, contacts: Contacts, grown: Mask, rng: np.random.Generator
) -> TrainingPairs:
    """A pair weighs more the more of its object the smaller region holds."""
    area, truth = scan.regions.sums[:, AREA], scan.truth
    swapped = area[contacts.a] < area[contacts.b]
    a, b = np.where(swapped, contacts.b, contacts.a), np.where(swapped, contacts.a, contacts.b)
    held = (truth.sum(axis=1) / truth.sum(axis=0)[truth.argmax(axis=1)]).clip(max=1)
    weights = (np.sqrt(held) * area / (area + 0.004))[b] * np.where(grown[b], 1, 0.3 * grown[a])
    kept = rng.random(len(weights)) * KEPT_WEIGHT < weights
    a, b, shares = a[kept], b[kept], truth**2 / (truth**2).sum(axis=1, keepdims=True)
    cues = _cues(a, b, contacts.sums[kept], scan.regions)
    return TrainingPairs(cues, (shares[a] * shares[b]).sum(axis=1), weights[kept].clip(KEPT_WEIGHT))


def _joined(parts: list[TrainingPairs]) -> TrainingPairs:
    return TrainingPairs(*map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _cues(first: Indices, second: Indices, contacts: Array, regions: Regions) -> Array:
    cues, sums, extents = np.empty((len(first), CUES), np.float32), regions.sums, regions.extents
    for i, (a, b) in enumerate(zip(first, second)):  # noqa: B905  (Numba's zip has no `strict`)
        size = union_size(extents[a], extents[b])
        describe_pair(sums[a], extents[a], sums[b], extents[b], contacts[i], size, cues[i])
    return cues
