"""How each graph differs from the one before it."""

from collections import deque
from typing import NamedTuple

from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.mapping.tracking.tracker import ObjectTracker

MOVED = 0.15  # metres
MAX_EVENTS = 10_000  # kept for a caller that never asks
SEEN_GONE = 'seen to be gone'
REVISED = 'part of another node, or noise'


class Event(NamedTuple):
    """`kind` is added, moved, removed or relation changed; the last is a change of support."""

    kind: str
    id: int
    label: str
    stamp: float
    detail: str = ''


class EventLog:
    """Compares each graph that the mapper gives out with the last."""

    def __init__(self) -> None:
        self.events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._known: dict[int, tuple[Node, str]] = {}
        self._moves: dict[int, int] = {}

    def record(self, graph: SceneGraph, tracker: ObjectTracker) -> None:
        supports = {i: f'{edge.predicate} {edge.object}' for i, edge in graph.supports().items()}
        now = {node.id: (node, supports.get(node.id, 'unsupported')) for node in graph.nodes}
        lost = {one.node.id for one in tracker.lost}
        moves = {i: one.moved[0] for i, one in tracker.objects.items() if one.moved[1] > MOVED}

        def log(kind: str, node: Node, detail: str) -> None:
            self.events.append(Event(kind, node.id, node.label, graph.stamp, detail))

        for i in sorted(self._known.keys() - now.keys()):
            log('removed', self._known[i][0], SEEN_GONE if i in lost else REVISED)
        for i, (node, support) in now.items():
            if (move := moves.get(i)) and move != self._moves.get(i):
                log('moved', node, support)
            elif i not in self._known:
                log('added', node, support)
            if i in self._known and (before := self._known[i][1]) != support:
                log('relation changed', node, f'{before}, now {support}')
        self._known, self._moves = now, moves
