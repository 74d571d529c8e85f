"""What SGPN makes of the points of a map's objects: their classes, and their postures."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Scores
from scene_graph_ros.geometry.box import Box, box_rows, near_pairs
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import holds
from scene_graph_ros.graph.vocabulary import UNNAMED, kind_of
from scene_graph_ros.nets import stored
from scene_graph_ros.nets.tables import PREDICATES

if TYPE_CHECKING:
    from scene_graph_ros.nets.running import Runner
    from scene_graph_ros.nets.sgpn import Sgpn

SURE_POSTURE = 0.6
SHIFT, CONTEXT = 0.03, 1.5  # metres that a box changes before it is looked at again; and round it
POSTURES = ({'standing on', 'lying on'}, {'hanging on', 'attached to', 'leaning against'})


class _Opinion(NamedTuple):
    box: Box
    chances: dict[str, float]
    predicates: dict[int, Scores]  # by the other node


class PointClassifier:
    """Looks only at what has changed; with `realtime`, only at what has changed noticeably."""

    def __init__(self, config: Config, realtime: bool) -> None:
        self._config, self._realtime, self._opinions = config, realtime, dict[int, _Opinion]()
        stored.read(
            stored.path_of('sgpn', config.detector.weights), 'sgpn'
        )  # refuse a bad file now
        if realtime:  # or the first graph would wait for it
            _ = self.run

    @cached_property
    def run(self) -> 'Runner[Sgpn]':
        from scene_graph_ros.nets.running import trained
        from scene_graph_ros.nets.sgpn import MODEL, Sgpn

        return trained(MODEL, Sgpn, self._config.detector.weights, self._config.compute.device)

    def chances(self, graph: SceneGraph, wanted: set[int]) -> dict[int, Mapping[str, float]]:
        """The probability of each class for the `wanted` nodes. The others are their context."""
        self._opinions = {i: opinion for i, opinion in self._opinions.items() if i in wanted}
        if stale := {i for i in wanted if self._is_stale(graph.node(i))}:
            self._consider(graph, stale)
        return {i: opinion.chances for i, opinion in self._opinions.items()}

    def _is_stale(self, node: Node) -> bool:
        old = self._opinions.get(node.id)
        if old is None or node.box is None or not self._realtime:
            return old is None or old.box != node.box
        return bool(abs(old.box.row - node.box.row).max() > SHIFT)

    def _consider(self, graph: SceneGraph, stale: set[int]) -> None:
        from scene_graph_ros.nets.sgpn import Scanned

        nodes = [node for node in graph.nodes if node.box]
        marked, rows = (
            np.array([n.id in stale for n in nodes]),
            box_rows(n.box for n in nodes if n.box),
        )
        near = {nodes[i].id for i in near_pairs(rows, CONTEXT, involving=marked)[0]}
        ids, scanned = Scanned.of(graph.among(near | stale))
        net = self.run.net
        logits, related = self.run(net, scanned)[0], defaultdict[int, dict[int, Scores]](dict)
        for (a, b), chances in zip(
            scanned.ends.T, logits.predicates.sigmoid().numpy(), strict=True
        ):
            related[ids[a]][ids[b]] = chances
        for i, row in zip(ids, logits.labels.softmax(dim=1).tolist(), strict=True):
            if i in stale and (box := graph.node(i).box):
                things = zip(net.labels, row, strict=True)
                chances = {k: p for k, p in things if k != UNNAMED and not kind_of(k).structural}
                self._opinions[i] = _Opinion(box, chances, related[i])

    def edges(self, graph: SceneGraph) -> list[Edge]:
        """The edges, with SGPN's choice of standing or lying for each unnamed object."""

        def settled(edge: Edge) -> Edge:
            opinion, other = self._opinions.get(edge.subject), graph.node(edge.object).box
            choices = next((one for one in POSTURES if edge.predicate in one), None)
            if not (choices and opinion and other) or graph.node(edge.subject).label != UNNAMED:
                return edge
            chances = opinion.predicates.get(edge.object, np.zeros(len(PREDICATES)))
            chance, best = max((chances[PREDICATES.index(name)], name) for name in choices)
            return (
                edge._replace(predicate=best)
                if chance > SURE_POSTURE and holds(opinion.box, best, other)
                else edge
            )

        return list(map(settled, graph.edges))
