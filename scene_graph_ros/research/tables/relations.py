"""`relate` against annotated edges, with its thresholds cross-validated by room."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Counts, Scores
from scene_graph_ros.graph.model import Edge, SceneGraph
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.graph.relations import Relations
from scene_graph_ros.graph.thresholds import CALIBRATED, Thresholds

# Each measure's predicates, and whether the predicate itself has to be right.
MEASURES = {
    'support': (SUPPORT, False),
    'support with its predicate': (SUPPORT, True),
    'close by': ({'close by'}, True),
    'directions': ({'left', 'right', 'front', 'behind'}, True),
}
FACTORS = (1.0, 0.6, 1.6)  # of each shipped threshold, that calibration chooses between
FOLDS, RESAMPLES = 5, 2000


def tally(scans: Iterable[SceneGraph], thresholds: Thresholds) -> Counts:
    """(measure, 2): twice the number of right edges, and those found plus those annotated."""
    counts = np.zeros((len(MEASURES), 2))
    for scan in scans:
        found = _by_measure(Relations(thresholds).edges(replace(scan, edges=())))
        pairs = zip(found, _by_measure(scan.edges), strict=True)
        counts += [(2 * len(ours & true), len(ours) + len(true)) for ours, true in pairs]
    return counts


def _by_measure(edges: Sequence[Edge]) -> list[set[tuple[int, str, int]]]:
    return [
        {(a, name * exact, b) for a, name, b, _ in edges if name in predicates}
        for predicates, exact in MEASURES.values()
    ]


def f1_scores(counts: Counts) -> Scores:
    return np.asarray(counts[..., 0] / counts[..., 1].clip(1))


def cross_validated(scans: Sequence[SceneGraph]) -> Iterator[str]:
    """Each fold of rooms is scored with thresholds that were chosen on the other folds.

    Scans of one room share a `room` key, and so a fold. The interval is where the shipped
    thresholds' score falls for 90% of sets of as many rooms, drawn from these with replacement.
    """
    rooms = defaultdict[object, list[SceneGraph]](list)
    for number, scan in enumerate(scans):
        rooms[scan.extra.get('room', number)].append(scan)
    if len(rooms) < 2 or not all(node.box for scan in scans for node in scan.nodes):
        raise InputError('this table needs graphs of two rooms or more, with boxes and edges')
    groups, shipped = list(rooms.values()), np.array([tally(r, CALIBRATED) for r in rooms.values()])
    trials = {
        field.name: [shipped, *(_varied(groups, field.name, factor) for factor in FACTORS[1:])]
        for field in fields(Thresholds)
    }
    held_out, folds = np.zeros_like(shipped), np.arange(len(groups)) % FOLDS
    for fold in np.unique(folds):
        chosen = {}
        for name, counts in trials.items():
            scores = f1_scores(np.array(counts)[:, folds != fold].sum(axis=1)).sum(axis=1)
            chosen[name] = getattr(CALIBRATED, name) * FACTORS[scores.argmax()]
        for room in np.flatnonzero(folds == fold):
            held_out[room] = tally(groups[room], Thresholds(**chosen))
    draws = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    low, high = np.quantile(f1_scores(shipped[draws].sum(axis=1)), (0.05, 0.95), axis=0)
    ours, unseen = f1_scores(shipped.sum(axis=0)), f1_scores(held_out.sum(axis=0))
    yield f'{len(scans)} scans of {len(groups)} rooms'
    for i, name in enumerate(MEASURES):
        yield (
            f'{name}: F1 {ours[i]:.3f}, 90% interval {low[i]:.3f} to {high[i]:.3f}, '
            f'on held-out rooms {unseen[i]:.3f}'
        )


def _varied(rooms: Sequence[Sequence[SceneGraph]], name: str, factor: float) -> Counts:
    thresholds = replace(CALIBRATED, **{name: getattr(CALIBRATED, name) * factor})
    return np.array([tally(room, thresholds) for room in rooms])
