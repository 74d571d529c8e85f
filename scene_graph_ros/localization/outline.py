"""The part of a graph that matching needs: ids, labels, boxes and rooms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scene_graph_ros.geometry.arrays import Angles, BoxRows, Indices, Lengths, Mask
from scene_graph_ros.geometry.box import box_rows
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.vocabulary import kind_of, plain


@dataclass(frozen=True)
class Outline:
    """The nodes of a graph that have a box, as parallel lists."""

    ids: Sequence[int]
    labels: Sequence[str]
    rows: BoxRows
    frame_id: str
    rooms: Sequence[int | None]

    @classmethod
    def of(cls, graph: SceneGraph) -> 'Outline':
        nodes = [node for node in graph.nodes if node.box]
        rows = box_rows(node.box for node in nodes if node.box)
        ids, labels = [node.id for node in nodes], [plain(node.label) for node in nodes]
        return cls(ids, labels, rows, graph.frame_id, [node.room for node in nodes])

    def rows_in(self, room: int) -> Indices:
        return np.flatnonzero([own == room for own in self.rooms])

    def among(self, rows: Indices) -> 'Outline':
        ids, labels = [self.ids[i] for i in rows], [self.labels[i] for i in rows]
        return Outline(ids, labels, self.rows[rows], self.frame_id, [self.rooms[i] for i in rows])

    @cached_property
    def structural(self) -> Mask:
        return np.array([kind_of(label).structural for label in self.labels], bool)

    @cached_property
    def sides(self) -> Lengths:
        """(N, 3): the shorter and the longer level side, and the height."""
        return np.column_stack([np.sort(self.rows[:, 3:5], axis=1), self.rows[:, 5]])

    @cached_property
    def lengthways(self) -> Angles:
        """The heading of each box's longer side, which does not depend on where it faces."""
        return self.rows[:, 6] + np.pi / 2 * (self.rows[:, 4] > self.rows[:, 3])


def class_of(label: str) -> str:
    """The vocabulary's name for a label, so that synonyms compare equal."""
    return kind_of(plain(label)).name
