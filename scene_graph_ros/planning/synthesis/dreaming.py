"""What SceneGraphGen expects of a room: sampled graphs, what is missing, and what is odd."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.geometry.arrays import Ids, Indices, Mask, Probabilities
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.vocabulary import UNNAMED, Kind, kind_of, plain
from scene_graph_ros.nets.graph_gen import (
    CLOSE,
    EDGES,
    HELD,
    LONGEST,
    MODEL,
    SceneGraphGen,
    Sequences,
    edges_among,
    in_order,
)
from scene_graph_ros.nets.running import Runner, trained
from scene_graph_ros.nets.tables import class_rows
from scene_graph_ros.planning.solver.world import World

TEMPERATURE = 0.85  # below 1, so that the long tail of labels does not stray into every room
ORDERS, CONTEXT = 4, 24
FLOOR_SHARE = 1e-3  # nothing is impossible
# Surprise is mostly at the sort of place (floor, wall, seat, top), and less at the very class.
CLASS_WEIGHT = 0.25
LATER = 0.3  # for each step down the places that the vocabulary lists for a class
# A wardrobe or a hung thing in an odd place was put there on purpose, or is a fault of the map.
FIXED, LARGE, FIXED_WEIGHT = ('fixture', 'furniture', 'curtain'), 1.5, 0.2
MOST_CLOSE = 3  # neighbours that a sampled node may name; more seldom fit round it


class Suggestion(NamedTuple):
    """The chance that the next thing found is a `label`, and its likeliest support."""

    label: str
    probability: float
    predicate: str
    holder: int


def _model(config: Config | None) -> Runner[SceneGraphGen]:
    config = config or Config()
    return trained(MODEL, SceneGraphGen, config.goal.weights, config.compute.device)


def _room(net: SceneGraphGen, room_type: str) -> int:
    if (name := plain(room_type)) and name not in net.room_types:
        known = ', '.join(net.room_types) or 'none; give an empty one'
        raise InputError(f'{unknown("room type", name, net.room_types)} The known ones are {known}')
    return net.room_types.index(name) if name else len(net.room_types)


class _Sampler:
    """Draws a graph one node at a time, each with its edges to the earlier ones."""

    def __init__(self, run: Runner[SceneGraphGen], room: int, rng: np.random.Generator) -> None:
        self._run, self._net, self._room, self._rng = run, run.net, room, rng
        self._vectors = run(self._net.node, _class_rows(self._net))
        self._numbers, self._edges = list[int](), np.zeros((LONGEST, LONGEST), int)
        self._structural = np.array([kind_of(label).structural for label in self._net.labels])

    def graph(self) -> tuple[list[str], Ids]:
        """The labels, and the matrix of edges."""
        net, numbers, edges = self._net, self._numbers, self._edges
        for _ in range(LONGEST):
            n, classes = len(numbers), _class_rows(net)[numbers][None]
            so_far = Sequences(
                torch.tensor([self._room]), classes, torch.tensor(edges[None, :n, :n])
            )
            states, logits = self._run(net.read, so_far)
            allowed = np.arange(len(net.labels) + 1) < len(net.labels) + n  # no graph is empty
            number = int(self._drawn(logits[0, -1] / TEMPERATURE, allowed))
            if number == len(net.labels):  # the end of the graph
                break
            numbers.append(number)
            self._connect(self._run(net.begin, states[0, -1:], self._vectors[[number]]))
            if n and not (self._structural[number] or (edges[n] >= HELD).any()):
                numbers.pop()
                edges[n], edges[:, n] = 0, 0
        return [net.labels[number] for number in numbers], edges

    def _connect(self, state: torch.Tensor) -> None:
        """Draw the newest node's edges. The network is run again only after one is found."""
        net, nodes, start = self._net, self._vectors[self._numbers], 0
        n, edges = len(nodes) - 1, self._edges[: len(nodes), : len(nodes)]
        while start < n:
            seen = self._run(net.scan, state, nodes, torch.from_numpy(edges), start)
            drawn = self._drawn(self._run(net.outgoing, seen), self._allowed(edges)[start:n])
            if not drawn.any():
                return
            k = int(np.flatnonzero(drawn)[0])
            edges[n, start + k] = drawn[k]
            if drawn[k] == CLOSE:
                replies = self._run(net.replies, seen[[k]], torch.tensor([CLOSE]))[0]
                edges[start + k, n] = self._drawn(replies, np.arange(len(EDGES)) <= CLOSE)
            state, start = seen[[k], : state.shape[1]], start + k + 1

    def _allowed(self, edges: Ids) -> Mask:
        """(node, edge): one support each, and `close by` only between things that share one."""
        structural, held = self._structural[self._numbers], edges[-1] >= HELD
        allowed = np.ones((len(edges), len(EDGES)), bool)
        allowed[:, HELD:] = (structural | ~structural[-1])[:, None] & ~held.any()
        siblings = (held & (edges >= HELD)).any(axis=1) & ~structural & ~structural[-1]
        allowed[:, CLOSE] = siblings & ((edges[-1] == CLOSE).sum() < MOST_CLOSE)
        return allowed

    def _drawn(self, logits: torch.Tensor, allowed: Mask) -> Indices:
        noisy = logits.numpy() + self._rng.gumbel(size=logits.shape)
        return np.asarray(np.where(allowed, noisy, -np.inf).argmax(axis=-1))


@lru_cache(4)
def _class_rows(net: SceneGraphGen) -> torch.Tensor:
    return torch.from_numpy(class_rows(net.labels, net.classes))


def dream(room_type: str = '', seed: int = 0, config: Config | None = None) -> SceneGraph:
    """A sampled graph of labels and edges, in which each object has one support."""
    run = _model(config)
    labels, edges = _Sampler(run, _room(run.net, room_type), np.random.default_rng(seed)).graph()
    found = [Edge(a + 1, EDGES[edges[a, b]], b + 1) for a, b in np.argwhere(edges).tolist()]
    named = [Node(i, label) for i, label in enumerate(labels, start=1)]
    return SceneGraph(named, found, extra={'room_type': plain(room_type)} if room_type else {})


class _Outlook:
    """The model's predictions for a room, after it has read the given nodes in that order."""

    def __init__(self, run: Runner[SceneGraphGen], graph: SceneGraph, ids: Sequence[int]) -> None:
        self._run, self.ids, net = run, ids, run.net
        room = _room(net, graph.room_type if graph.room_type in net.room_types else '')
        self._read = net.sequence(room, [graph.node(i).label for i in ids], edges_among(graph, ids))
        states, logits = run(net.read, self._read)
        self._state, self.labels = states[0, -1:], logits[0, -1].softmax(dim=0).numpy()

    def supports(self, labels: Sequence[str]) -> Probabilities:
        """(label, node, support predicate): the chances of where a new thing would be."""
        run, net, count = self._run, self._run.net, len(labels)
        new = run(net.node, torch.from_numpy(class_rows(labels, net.classes)))
        nodes = run(net.node, self._read.classes[0])
        state = run(net.begin, self._state.expand(count, -1), new)
        chances = []
        free = torch.ones(count, 1)
        for j in range(len(self.ids)):
            nothing, own = torch.zeros(count, 2, j, dtype=torch.long), self._read.edges[0, j, :j]
            state, seen = run(net.step, state, new, nodes[j].expand(count, -1), nothing, own[None])
            chances.append(free * run(net.outgoing, seen).softmax(dim=1)[:, HELD:])
            free = free - chances[-1].sum(dim=1, keepdim=True)
        found = torch.stack(chances, dim=1).numpy().clip(0)
        return found / found.sum(axis=(1, 2), keepdims=True).clip(1e-9)


def _outlooks(graph: SceneGraph, run: Runner[SceneGraphGen], holders_only: bool) -> list[_Outlook]:
    bearing, rng = {edge.object for edge in graph.supports().values()}, np.random.default_rng(0)
    nodes = sorted(graph.nodes, key=lambda node: (not node.kind.structural, node.id not in bearing))
    if holders_only:
        useful = [n for n in nodes if n.kind.structural or n.kind.holds or n.id in bearing]
        nodes = list({node.kind.name: node for node in reversed(useful)}.values())
        nodes.sort(key=lambda node: (not node.kind.structural, node.id not in bearing))
    part = graph.among(node.id for node in nodes[: CONTEXT if holders_only else LONGEST - 1])
    return [_Outlook(run, part, in_order(part, rng)) for _ in range(ORDERS * bool(nodes))]


def complete(graph: SceneGraph, top: int = 5, config: Config | None = None) -> list[Suggestion]:
    """What else is probably in a room that was seen in part, and on what. The likeliest first."""
    run = _model(config)
    # The model expects a room's walls before anything else, and a partial map may have none yet.
    real, count = {node.id for node in graph.nodes}, sum(node.is_a('wall') for node in graph.nodes)
    unseen = [Node(min(real, default=0) - 1 - i, 'wall') for i in range((4 - count) * bool(real))]
    whole, labels = replace(graph, nodes=[*graph.nodes, *unseen]), run.net.labels
    outlooks = _outlooks(whole, run, holders_only=False)
    places: dict[int, Probabilities] = defaultdict(
        lambda: np.zeros((len(labels), len(EDGES) - HELD))
    )
    for outlook in outlooks:
        for i, chances in zip(outlook.ids, outlook.supports(labels).swapaxes(0, 1), strict=True):
            places[i] += chances * (i in real)
    likely = sum((outlook.labels[:-1] for outlook in outlooks), np.zeros(len(labels)))
    found = list[Suggestion]()
    likely *= [not kind_of(label).structural and label not in (UNNAMED, 'item') for label in labels]
    for k in np.argsort(-likely) if outlooks else ():
        if len(found) < top and likely[k] > 0:
            holder = max(sorted(places.keys() & real), key=lambda i: places[i][k].sum())
            predicate = EDGES[HELD + places[holder][k].argmax()]
            found.append(Suggestion(labels[k], float(likely[k] / likely.sum()), predicate, holder))
    return found


def _sort_of(kind: Kind) -> str:
    if kind.structural or kind.is_a('carpet'):
        return kind.name if kind.structural else 'floor'
    return 'seat' if kind.holds == 'seat' and kind.is_a('furniture') else 'top'


def surprise(graph: SceneGraph, config: Config | None = None) -> dict[int, float]:
    """For each node, the log of how much likelier its best place in this room is than its own.

    A thing in its best place scores 0 however rare it is, as does one of no known class.
    """
    holders = World.of(graph).holders | {i: edge.object for i, edge in graph.supports().items()}
    known = set((run := _model(config)).net.classes) - {UNNAMED}
    things = [
        node
        for node in graph.nodes
        if node.id in holders and not node.kind.structural and node.kind.among(known)
    ]
    labels, scores = sorted({node.kind.name for node in things}), {n.id: 0.0 for n in graph.nodes}
    by_class, by_sort = (
        defaultdict[str, Probabilities](lambda: np.zeros(len(labels))) for _ in range(2)
    )
    for outlook in _outlooks(graph, run, True) if things else ():
        for i, chances in zip(outlook.ids, outlook.supports(labels).sum(axis=2).T, strict=True):
            by_class[graph.node(i).kind.name] += chances / ORDERS
            by_sort[_sort_of(graph.node(i).kind)] += chances / ORDERS

    # The artists' rooms have few of most classes, so the vocabulary has a say too.
    for sort, chances in by_sort.items():
        place = sort if kind_of(sort).structural else 'surface'
        chances *= [LATER ** (*kind_of(label).on, place).index(place) for label in labels]

    def odd(chances: dict[str, Probabilities], name: str, k: int) -> float:
        best = max((row[k] for row in chances.values()), default=0)
        return float(
            np.log(
                (best + FLOOR_SHARE) / (chances.get(name, [best] * len(labels))[k] + FLOOR_SHARE)
            )
        )

    for node in things:
        base, k = graph.node(holders[node.id]), labels.index(node.kind.name)
        if base.is_a('textile') and base.id in holders:  # on a pillow, it is on the sofa
            base = graph.node(holders[base.id])
        score = (1 - CLASS_WEIGHT) * odd(by_sort, _sort_of(base.kind), k)
        score += CLASS_WEIGHT * odd(by_class, base.kind.name, k)
        scores[node.id] = score * (FIXED_WEIGHT if _is_fixed(node, base) else 1)
    return scores


def _is_fixed(node: Node, holder: Node) -> bool:
    """Whether it is unlikely to have been just left there."""
    hung, large = holder.kind.name in ('wall', 'ceiling'), node.box and max(node.box.size) > LARGE
    return bool(hung or large or any(map(node.is_a, FIXED)))
