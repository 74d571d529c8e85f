"""Training SGPN (thesis 4.5), with its focal losses."""

from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.recall import truth_of
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.nets.sgpn import MODEL, POINTS, Logits, Scanned, Sgpn
from scene_graph_ros.research.training import graphs
from scene_graph_ros.research.training.loop import TrainingTask

ROOMS, POOL = 5, 512
RAREST = 12  # a class with fewer examples is taught as `object`
UNLINKED = 0.25  # of the pairs, or the GCN learns each room by heart
FOCUS = 2.0


class SgpnTask(TrainingTask):
    model, steps, rate = MODEL, 9000, 2e-3

    def __init__(self, data: Path | None, out: Path) -> None:
        super().__init__()
        if data:
            rooms = graphs.users_rooms(data, boxed=True)
        else:
            from scene_graph_ros.research.training.scans import scans

            rooms = scans(out / 'scans', held_out=False)
        found = [(room, *Scanned.of(room, POOL)) for room in rooms]
        if not (found := [one for one in found if one[2].ends.size]):
            raise InputError(f'no graph in {data} has neighbouring nodes with points')
        counts = Counter(room.node(i).kind.name for room, ids, _ in found for i in ids)
        least = min(RAREST, len(found) // 20)
        labels = [UNNAMED, *sorted(k for k, n in counts.items() if n >= least and k != UNNAMED)]
        number = {label: i for i, label in enumerate(labels)}
        self._rooms = [
            (
                scanned,
                np.array([number.get(room.node(i).kind.name, 0) for i in ids]),
                truth_of(room, ids, scanned.ends),
            )
            for room, ids, scanned in found
        ]
        self.source = graphs.digest(rooms)
        self.net: Sgpn = Sgpn(labels)

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        drawn = [self._rooms[i] for i in rng.integers(len(self._rooms), size=ROOMS)]
        scanned = _varied(Scanned.joined([one[0] for one in drawn]), rng)
        labels, predicates = (
            torch.from_numpy(np.concatenate([one[i] for one in drawn])).to(device) for i in (1, 2)
        )
        kept = rng.random(len(predicates)) > UNLINKED
        scanned = scanned._replace(ends=scanned.ends[:, kept], measures=scanned.measures[kept])
        predicates = predicates[torch.from_numpy(kept)]
        full, lone = (_focal(logits, labels, predicates) for logits in self.net(scanned))
        return {'loss': full + lone, 'with the GCN': full, 'without': lone}


def _focal(logits: Logits, labels: Tensor, predicates: Tensor) -> Tensor:
    named = cross_entropy(logits.labels, labels, reduction='none')
    related = binary_cross_entropy_with_logits(logits.predicates, predicates, reduction='none')
    named, related = ((1 - (-loss).exp()) ** FOCUS * loss for loss in (named, related))
    return named.mean() + 3 * related.sum(dim=1).mean()


def _varied(scanned: Scanned, rng: np.random.Generator) -> Scanned:
    """Augment a scan: resample it, add noise and outliers, and mirror, stretch and turn boxes."""
    count, rows = len(scanned.rows), scanned.rows.copy()
    points = scanned.points[:, rng.integers(POOL, size=POINTS)]
    # One side is often out of sight. What is cut off repeats a point that is not.
    depths = np.einsum(
        'npk,nk->np', points / rows[:, None, 3:6].clip(0.01), rng.normal(size=(count, 3))
    )
    hidden = depths.argsort(axis=1).argsort(axis=1) > POINTS * rng.uniform(0.65, 1.3, (count, 1))
    points = np.where(
        hidden[..., None], points[np.arange(count), depths.argmin(axis=1)][:, None], points
    )
    strays = rng.random((count, POINTS, 1)) < 0.06 * rng.random((count, 1, 1)) ** 2
    points = np.where(strays, rng.uniform(-0.5, 0.5, points.shape) * rows[:, None, 3:6], points)
    points += rng.normal(size=points.shape) * rng.uniform(0, 0.012, (count, 1, 1))
    stretch = rng.lognormal(0, (0.15, 0.15, 0.08), (count, 3))
    points *= (stretch * np.append(rng.choice([-1, 1], (count, 2)), np.ones((count, 1)), 1))[
        :, None
    ]
    rows[:, 3:6] *= stretch
    turned = rng.random(count) < 0.5
    points[turned], rows[turned, 3:5] = points[turned][..., [1, 0, 2]], rows[turned][:, [4, 3]]
    rows[turned, 6] += np.pi / 2
    return scanned._replace(points=points.astype(np.float32), rows=rows)
