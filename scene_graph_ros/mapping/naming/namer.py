"""The evidence that is gathered for a graph, and not for each update: SGPN's and the user's."""

import json
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.mapping.naming.labels import Chances, LabelParams, fuse
from scene_graph_ros.mapping.naming.point_labels import PointClassifier
from scene_graph_ros.mapping.objects.attributes import attributes
from scene_graph_ros.mapping.tracking.tracker import TrackedObject

LIVE_PICTURES = 2  # compared with the user's examples for one graph


class Namer:
    """Adds to each object's evidence, and has its label fused again."""

    def __init__(self, config: Config, params: LabelParams, realtime: bool, embeds: bool) -> None:
        settings, self._params = config.detector, params
        self._points = self._examples = None
        if settings.points and settings.enabled and not config.input.masks:
            self._points = PointClassifier(config, realtime)
        if settings.examples:
            from scene_graph_ros.perception.examples import Examples

            self._examples = Examples(config)
        self._budget, self._embeds = LIVE_PICTURES if realtime else None, embeds
        self._taught: dict[int, tuple[bytes, Chances]] = {}
        self._given: list[Node] = []
        self.behind = False

    def nodes(self, objects: list[TrackedObject], colored: bool) -> list[Node]:
        things = [one for one in objects if not one.node.kind.structural]
        self._compare_pictures(things)
        shapes: dict[int, Chances] = {}
        # Where SigLIP 2 sees the room, SGPN's names are more often wrong than right.
        if self._points and not (self._embeds and colored):
            unnamed = {one.node.id for one in things if not one.evidence.given}
            shapes = self._points.chances(SceneGraph([one.node for one in objects]), unnamed)
        nodes = [self._named(one, shapes.get(one.node.id, {})) for one in objects]
        self._given = [new for new, old in zip(nodes, objects, strict=True) if new is not old.node]
        return nodes

    def snapshot(self) -> dict[str, Array]:
        """The labels that it gave last, so that a saved map can be opened without its networks."""
        text = json.dumps([(node.id, node.label, node.confidence) for node in self._given])
        return {'labels': np.frombuffer(text.encode(), np.uint8)}

    def edges(self, graph: SceneGraph, stated: Collection[Edge] = ()) -> list[Edge]:
        """With SGPN's postures, except in the edges that a user has `stated`."""
        if not self._points:
            return list(graph.edges)
        settled = zip(graph.edges, self._points.edges(graph), strict=True)
        return [old if old in stated else new for old, new in settled]

    def _compare_pictures(self, things: list[TrackedObject]) -> None:
        if self._examples is None:
            return
        self._taught = {one.node.id: self._taught.get(one.node.id, (b'', {})) for one in things}
        fresh = [one for one in things if one.picture != self._taught[one.node.id][0]]
        for one in fresh[: self._budget]:
            self._taught[one.node.id] = one.picture, self._examples(one.picture)
        self.behind = len(fresh) > len(fresh[: self._budget])

    def _named(self, tracked: TrackedObject, shape: Chances) -> Node:
        node, taught = tracked.node, self._taught.get(tracked.node.id, (b'', {}))[1]
        if not shape and not taught:
            return node
        evidence = replace(tracked.evidence, shape=tracked.evidence.shape or shape, taught=taught)
        return relabelled(node, *fuse(evidence, node.solid, self._params))


def relabelled(node: Node, label: str, confidence: float | None) -> Node:
    """With the attributes that follow from its new class."""
    node = replace(node, label=label, confidence=confidence)
    assert node.points is not None
    return replace(node, attributes=attributes(node.solid, node.kind, node.points, node.colors))
