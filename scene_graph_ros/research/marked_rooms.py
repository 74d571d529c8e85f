"""Real rooms in which a few points are marked on each thing, and a map's score against them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import read_json, reading
from scene_graph_ros.geometry.arrays import Ids, Points
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.sensors.recordings.recording import Recording
from scene_graph_ros.validation import Record, validated

REACH = 0.1  # metres from a mark to the point of the map that it belongs to
LARGE = 0.5  # metres across a thing's marks
# Each figure, as the ratio of two counts.
FIGURES = {
    'found': ('found', 'things'),
    'named': ('named', 'things'),
    'large named': ('large named', 'large'),
    'names right': ('right', 'names'),
    'nodes per thing': ('nodes', 'things'),
}


class Marked(Record):
    labels: list[str]
    points: list[tuple[float, float, float]]
    on: str | None = None  # the name of what it stands or hangs on

    def accepts(self, label: str) -> bool:
        """`coffee mug` passes for `mug`."""
        return any(f' {label.lower()}'.endswith(f' {name}') for name in self.labels)


class _Reference(Record):
    recording: str
    intrinsics: str = ''
    objects: list[Marked]
    structure: list[Marked] = []


@dataclass(frozen=True)
class MarkedRoom:
    name: str
    recording: Path
    reference: _Reference

    def open(self, config: Config) -> Recording:
        changed = config.changed({'input.intrinsics': self.reference.intrinsics})
        return Recording(self.recording, changed.input)

    def score(self, labels: Mapping[int, str], points: Points, ids: Ids) -> Counter[str]:
        """The counts behind FIGURES, for a map's labels and its points with their node ids.

        A thing is found if one node, which no other thing has, holds half of its marks.
        """
        things, marked = self.reference.objects, self.reference.objects + self.reference.structure
        tree, ids = KDTree(points[ids > 0]), np.append(ids[ids > 0], 0)
        owners = [ids[tree.query(one.points, distance_upper_bound=REACH)[1]] for one in marked]
        objects = {i for i, label in labels.items() if not kind_of(label).structural}
        nodes = sorted(objects.intersection(np.concatenate(owners).tolist()))
        share = np.array([(own[:, None] == nodes).mean(axis=0) for own in owners[: len(things)]])
        fits = np.array([[thing.accepts(labels[i]) for i in nodes] for thing in things])
        rows, columns = linear_sum_assignment((share >= 0.5) * (1 + 0.1 * fits), maximize=True)
        found = share[rows, columns] >= 0.5
        named = rows[found & (fits[rows, columns] > 0)]
        large = np.array([np.linalg.norm(np.ptp(one.points, axis=0)) >= LARGE for one in things])
        names = [i for i in nodes if not kind_of(labels[i]).broad]
        pairs = list(zip(marked, owners, strict=True))
        right = [any(i in own and one.accepts(labels[i]) for one, own in pairs) for i in names]
        counts = {
            'things': len(things),
            'found': found.sum(),
            'named': len(named),
            'large': large.sum(),
            'large named': large[named].sum(),
            'names': len(names),
            'right': sum(right),
            'nodes': len(objects),
        }
        return Counter({name: int(count) for name, count in counts.items()})


def marked_rooms(path: Path | None) -> Iterator[MarkedRoom]:
    """One reference file, or a folder of them. Each names its recording, from the folder above."""
    files = [] if path is None else sorted(path.glob('*.json')) if path.is_dir() else [path]
    if not files:
        raise InputError('give the reference of a marked room, or a folder of them')
    for file in files:
        with reading(file):
            reference = validated(_Reference, read_json(file))
        yield MarkedRoom(file.stem, file.absolute().parent.parent / reference.recording, reference)


def figures(counts: Counter[str]) -> dict[str, float]:
    return {name: counts[a] / max(counts[b], 1) for name, (a, b) in FIGURES.items()}


def summary(counts: Counter[str]) -> str:
    return ', '.join(f'{name} {value:.2f}' for name, value in figures(counts).items())
