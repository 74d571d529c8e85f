"""Scene graphs as the arrays that the graph networks read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import BoxRows, Indices, Mask
from scene_graph_ros.geometry.box import Box, box_rows
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.predicates import RULES, VIEW_YAW
from scene_graph_ros.graph.vocabulary import kind_of

PREDICATES = list(RULES)
_NO_BOX = Box((0, 0, 0), (1, 1, 1))


class Table(NamedTuple):
    """One graph, or several side by side. An ordered pair has one edge, with all its predicates."""

    classes: Mask  # (N, C): 1 for the node's class and for each broader one
    rows: BoxRows  # (N, 7) boxes
    ends: Indices  # (2, E)
    predicates: Mask  # (E, 26)

    @classmethod
    def of(cls, graph: SceneGraph, classes: Sequence[str]) -> 'Table':
        """A graph's table. Its boxes are centred on the floor, and turned to the networks' view."""
        index = {node.id: i for i, node in enumerate(graph.nodes)}
        pairs = {pair: i for i, pair in enumerate({(e.subject, e.object): 0 for e in graph.edges})}
        predicates = np.zeros((len(pairs), len(PREDICATES)), np.float32)
        for edge in graph.edges:
            predicates[pairs[edge.subject, edge.object], PREDICATES.index(edge.predicate)] = 1
        ends = np.array([(index[a], index[b]) for a, b in pairs], np.int64).reshape(-1, 2).T
        origin, rows = origin_of(graph), box_rows(node.box or _NO_BOX for node in graph.nodes)
        rows[:, :3], rows[:, 6] = origin.local(rows[:, :3]), rows[:, 6] - origin.yaw
        return cls(
            class_rows([node.label for node in graph.nodes], classes), rows, ends, predicates
        )

    @classmethod
    def joined(cls, tables: Sequence['Table']) -> 'Table':
        starts = np.cumsum([0, *(len(table.rows) for table in tables)])
        ends = np.hstack([table.ends + starts[i] for i, table in enumerate(tables)])
        classes, rows, predicates = (np.vstack([t[i] for t in tables]) for i in (0, 1, 3))
        return cls(classes, rows, ends, predicates)

    def among(self, chosen: Indices) -> 'Table':
        """The subgraph of these nodes."""
        index = np.full(len(self.rows), -1)
        index[chosen] = np.arange(len(chosen))
        kept = (index[self.ends] >= 0).all(axis=0)
        ends = index[self.ends[:, kept]]
        return Table(self.classes[chosen], self.rows[chosen], ends, self.predicates[kept])


def origin_of(graph: SceneGraph) -> Box:
    """The axes of a table's boxes, in the graph's frame."""
    boxes = [node.box for node in graph.nodes if node.box] or [_NO_BOX.spanning(0, 1)]
    floors = [node.box for node in graph.nodes if node.box and node.is_a('floor')]
    x, y, _ = np.mean([box.center for box in floors[:1] or boxes], axis=0).tolist()
    ground = floors[0].top if floors else min(box.bottom for box in boxes)
    return Box((x, y, ground), (1, 1, 1), graph.view_yaw - VIEW_YAW)


def class_rows(labels: Sequence[str], classes: Sequence[str]) -> Mask:
    """One row of class marks for each label. An unknown label marks its broader classes."""
    rows = np.zeros((len(labels), len(classes)), np.float32)
    columns = {name: column for column, name in enumerate(classes)}
    found = {label: kind_of(label).among(classes) for label in set(labels)}
    for row, label in zip(rows, labels, strict=True):
        row[[columns[name] for name in found[label]]] = 1
    return rows
