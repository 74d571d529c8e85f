"""A thing that the user has named is an example of that name for the things that look like it."""

import re
from collections.abc import Sequence

import numpy as np

from scene_graph_ros.geometry.arrays import Lengths
from scene_graph_ros.geometry.box import Box, fit_box, footprint_gap
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import UNNAMED, kind_of
from scene_graph_ros.mapping.corrections.anchors import Anchor, points_of
from scene_graph_ros.mapping.corrections.model import Correction
from scene_graph_ros.mapping.naming.labels import Evidence, LabelParams, fuse
from scene_graph_ros.perception.classes import ClassTable

# Calibrated on the marked rooms. An embedding takes in what is round a thing, so neighbours look
# alike, and a cosine is enough by itself only for twins.
TWIN = 0.97  # enough even for a neighbour, and against another name
VERY_LIKE, APART = 0.945, 0.3  # enough if the two are this many metres apart
LIKE, GUESSES = 0.9, 5  # enough if the name is also among this many of the node's best guesses
SIZE_RATIO = 1.9
_OWNER = re.compile(r"^(?:my|our|your|his|her|their|.+['\u2019]s?) (?=\S)", re.IGNORECASE)


class Example:
    """`Anna's mug` teaches `mug`: it says whose this one is, and not whose the others are."""

    def __init__(self, label: str, pieces: Sequence[Anchor]) -> None:
        look = np.sum(
            [len(one.points) * one.look for one in pieces if one.look is not None], axis=0
        )
        self.label, self.look = _OWNER.sub('', label), look / np.linalg.norm(look)
        self.mistaken_for = pieces[0].label
        self.box = fit_box(np.vstack([one.points for one in pieces]))


def examples_of(correction: Correction) -> list[Example]:
    label, anchors = correction.label, correction.anchors
    if not correction.teach or label in ('', UNNAMED) or kind_of(label).structural:
        return []
    things = {'merge': [anchors], 'split': [anchors[1:]]}.get(correction.op, [[a] for a in anchors])
    return [Example(label, pieces) for pieces in things if any(a.look is not None for a in pieces)]


def taught(
    nodes: Sequence[Node], examples: Sequence[Example], table: ClassTable, params: LabelParams
) -> list[tuple[Node, str, float]]:
    """Each node that the examples name anew, with its label and its likeness to the example."""
    nodes = [node for node in nodes if node.embedding is not None and not node.kind.structural]
    if not nodes or not examples:
        return []
    looks = np.array([node.embedding for node in nodes])
    likeness = looks @ np.array([example.look for example in examples]).T
    found = []
    for i in np.flatnonzero(likeness.max(axis=1) > LIKE).tolist():
        node = nodes[i]
        for j in np.argsort(-likeness[i])[: (likeness[i] > LIKE).sum()].tolist():
            example, cosine = examples[j], min(float(likeness[i, j]), 1.0)
            if node.kind.is_a(kind_of(example.label).name):
                break
            label = fuse(Evidence(taught={example.label: cosine}), node.solid, params).name
            if label != UNNAMED and _takes_after(node, example, cosine, table):
                found.append((node, label, cosine))
                break
    return found


def _takes_after(node: Node, example: Example, cosine: float, table: ClassTable) -> bool:
    name, box = kind_of(example.label).name, fit_box(points_of(node))
    if abs(np.log(_size(box) / _size(example.box))).max() > np.log(SIZE_RATIO):
        return False
    doubtful = node.kind.broad or node.label == example.mistaken_for
    if not doubtful or footprint_gap(box.row, example.box.row) < APART:
        return cosine > TWIN
    if cosine > VERY_LIKE or table.embeddings.shape[1:] != example.look.shape:
        return cosine > VERY_LIKE
    guesses = np.argsort(-(table.embeddings @ np.asarray(node.embedding)))[:GUESSES]
    return any(name in table.kinds[guess].hierarchy for guess in guesses)


def _size(box: Box) -> Lengths:
    return np.add([max(box.size[:2]), box.size[2]], 0.05)
