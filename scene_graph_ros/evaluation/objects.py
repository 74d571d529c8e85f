"""Scoring a graph's objects, and the changes between two graphs, against the truth."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.mapping.tracking.events import MOVED, SEEN_GONE, Event

MIN_IOU = 0.25


class Score(NamedTuple):
    """Counts for precision and recall: how many are right, were found, and truly exist."""

    right: int
    found: int
    wanted: int

    @classmethod
    def total(cls, scores: Iterable['Score']) -> 'Score':
        return cls(*map(sum, zip(*scores, strict=True)))

    @property
    def precision(self) -> float:
        return self.right / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.wanted, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.found + self.wanted, 1)

    def __str__(self) -> str:
        return f'F1 {self.f1:.2f} ({self.right} right of {self.found} found, {self.wanted} there)'


def objects_of(graph: SceneGraph) -> list[Node]:
    """The nodes that have a box and are not floor, wall or ceiling."""
    return [node for node in graph.nodes if node.box and not node.kind.structural]


def pair_up(found: Sequence[Node], truth: Sequence[Node], labelled: bool = True) -> dict[int, int]:
    """Found id to true id, one to one, at a 3D IoU of 0.25 or more.

    A label is right if it is the true class, or broader or narrower in the hierarchy (chair for
    armchair). `object` is never right.
    """
    iou = np.zeros((len(found), len(truth)))
    for i, a in enumerate(found):
        for j, b in enumerate(truth):
            if a.box and b.box and (not labelled or a.kind.akin(b.kind)):
                iou[i, j] = a.box.iou(b.box)
    pairs = zip(*linear_sum_assignment((iou >= MIN_IOU) * (1 + iou), maximize=True), strict=True)
    return {found[i].id: truth[j].id for i, j in pairs if iou[i, j] >= MIN_IOU}


def score_objects(graph: SceneGraph, truth: SceneGraph, labelled: bool = True) -> Score:
    """Every object node counts as found, so an unnamed or a spare one costs precision."""
    found, wanted = objects_of(graph), objects_of(truth)
    return Score(len(pair_up(found, wanted, labelled)), len(found), len(wanted))


def score_changes(
    graphs: tuple[SceneGraph, SceneGraph],
    truths: tuple[SceneGraph, SceneGraph],
    events: list[Event],
) -> Score:
    """Score the added, moved and removed events of a second visit.

    An id that appeared and vanished within the visit is ignored. An event is right if it is of the
    right kind and its node matches the true object. A move must match both before and after.
    """
    before, after = ({node.id: node for node in objects_of(graph)} for graph in graphs)
    was, now = (pair_up(objects_of(g), objects_of(t)) for g, t in zip(graphs, truths, strict=True))
    last = {e.id: e for e in events if e.kind != 'relation changed'}
    claims = []
    for i, event in last.items():
        if i in after and i not in before:
            claims.append(('added', now.get(i)))
        elif i in before and i not in after and event.detail == SEEN_GONE:
            claims.append(('removed', was.get(i)))
        elif i in before and i in after and event.kind == 'moved':
            claims.append(('moved', now.get(i) if now.get(i) == was.get(i) else None))
    old, new = ({node.id: node.box.center for node in truth.nodes if node.box} for truth in truths)
    wanted = {('added', i) for i in new.keys() - old.keys()}
    wanted |= {('removed', i) for i in old.keys() - new.keys()}
    wanted |= {('moved', i) for i in old.keys() & new.keys() if math.dist(old[i], new[i]) > MOVED}
    return Score(len(wanted.intersection(claims)), len(claims), len(wanted))
