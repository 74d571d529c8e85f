"""SGPN's say on a map's labels and supports. Geometry has the veto."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import Box, box_rows, near_pairs
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import holds
from scene_graph_ros.graph.vocabulary import UNNAMED, Kind, kind_of
from scene_graph_ros.nets import stored
from scene_graph_ros.nets.tables import PREDICATES

if TYPE_CHECKING:
    from scene_graph_ros.nets.running import Runner
    from scene_graph_ros.nets.sgpn import Sgpn

# A wrong label is worse than none. A name that was given is kept while it stays likely.
SURE, STILL = 0.8, 0.6
# Real furniture of these classes often scores under SURE. Of the held-out names that the lower
# threshold adds, about four in five are right.
COMMON, SURE_OF_COMMON = ('table', 'sofa', 'chair'), 0.65
TOP = 0.15  # the least share of a table's points that are at one height, in its upper part
OVERRULING, DOUBTFUL = 0.9, 0.6  # ours, against the detector's confidence in another class
MISFIT = 1.2
SHIFT, CONTEXT = 0.03, 1.5  # metres that a box changes before it is looked at again; and round it
POSTURES = ({'standing on', 'lying on'}, {'hanging on', 'attached to', 'leaning against'})


class _Opinion(NamedTuple):
    box: Box
    chances: dict[str, float]  # of each class, its narrower ones included
    predicates: dict[int, Array]  # by the other node
    name: str


class Namer:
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

    def nodes(self, graph: SceneGraph) -> list[Node]:
        """The graph's nodes, with names for those that had none."""
        things = [node for node in graph.nodes if node.box and not node.kind.structural]
        self._opinions = {n.id: self._opinions[n.id] for n in things if n.id in self._opinions}
        if stale := {node.id for node in things if self._is_stale(node)}:
            self._consider(graph, stale)
        return list(map(self._named, graph.nodes))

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
        logits, related = self.run(net, scanned)[0], defaultdict[int, dict[int, Array]](dict)
        for (a, b), chances in zip(
            scanned.ends.T, logits.predicates.sigmoid().numpy(), strict=True
        ):
            related[ids[a]][ids[b]] = chances
        for i, row in zip(ids, logits.labels.softmax(dim=1).tolist(), strict=True):
            if i in stale and (box := graph.node(i).box):
                chances = _with_broader(dict(zip(net.labels, row, strict=True)))
                was = self._opinions[i].name if i in self._opinions else ''
                self._opinions[i] = _Opinion(
                    box, chances, related[i], _name(graph.node(i), chances, was)
                )

    def _named(self, node: Node) -> Node:
        opinion = self._opinions.get(node.id)
        if not opinion or not opinion.name:
            return node
        chance, theirs = opinion.chances[opinion.name], node.confidence or 0
        if node.label == UNNAMED:
            return replace(node, label=opinion.name, confidence=round(chance, 3))
        if node.kind.akin(kind_of(opinion.name)):
            return replace(node, confidence=round(1 - (1 - theirs) * (1 - chance / 2), 3))
        if chance > OVERRULING and theirs < DOUBTFUL and node.kind.name in opinion.chances:
            return replace(node, label=opinion.name, confidence=round(chance * (1 - theirs), 3))
        return node

    def edges(self, graph: SceneGraph) -> list[Edge]:
        """With the posture of each unnamed thing, which no class settles, as its points suggest."""

        def settled(edge: Edge) -> Edge:
            opinion, other = self._opinions.get(edge.subject), graph.node(edge.object).box
            choices = next((one for one in POSTURES if edge.predicate in one), None)
            if not (choices and opinion and other) or graph.node(edge.subject).label != UNNAMED:
                return edge
            chances = opinion.predicates.get(edge.object, np.zeros(len(PREDICATES)))
            chance, best = max((chances[PREDICATES.index(name)], name) for name in choices)
            return (
                edge._replace(predicate=best)
                if chance > STILL and holds(opinion.box, best, other)
                else edge
            )

        return list(map(settled, graph.edges))


def _with_broader(chances: dict[str, float]) -> dict[str, float]:
    total = dict.fromkeys(chances, 0.0)
    for label, chance in chances.items():
        for name in kind_of(label).hierarchy[:-1]:
            if name in total:
                total[name] += chance
    return total


def _name(node: Node, chances: dict[str, float], was: str) -> str:
    """The narrowest class that is likely enough, and that geometry allows."""
    likely = [
        kind_of(name)
        for name, chance in chances.items()
        if chance > (STILL if name == was else SURE_OF_COMMON if name in COMMON else SURE)
    ]
    allowed = [kind for kind in likely if _allows(node, kind)]
    return max(allowed, key=lambda kind: len(kind.hierarchy)).name if allowed else ''


def _allows(node: Node, kind: Kind) -> bool:
    assert node.box and node.points is not None
    if kind.structural or max(kind.misfit(max(node.box.size[:2]), node.box.size[2])) > MISFIT:
        return False
    counts = np.histogram(
        node.points[:, 2], np.arange(node.box.center[2], node.box.top + 0.06, 0.02)
    )[0]
    return not kind.is_a('table') or np.convolve(counts, [1, 1]).max() > TOP * len(node.points)
