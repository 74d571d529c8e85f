"""Sampled graphs and furnished rooms, beside the artists' rooms that were held out."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np

from scene_graph_ros.catalogue.layouts import layouts
from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible
from scene_graph_ros.geometry.box import Box, box_rows, footprint_gap
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.nets.graph_gen import EDGES
from scene_graph_ros.planning.synthesis.dreaming import dream
from scene_graph_ros.planning.synthesis.furnish import furnished, room_of
from scene_graph_ros.planning.synthesis.priors import (
    SIDE_BY_SIDE,
    FurnishingPriors,
    priors,
    side_gaps,
)
from scene_graph_ros.research.training.graphs import our_rooms

REPEATS = 6
_Features = Callable[[SceneGraph], Counter[object]]


def _objects(graph: SceneGraph) -> Counter[object]:
    return Counter(node.kind.name for node in graph.nodes if not node.kind.structural)


def _walks(graph: SceneGraph) -> Counter[object]:
    """The walks of one and of two edges, of the predicates that are modelled."""
    name = {node.id: node.kind.name for node in graph.nodes}
    edges = [
        e for e in graph.edges if e.predicate in EDGES and not graph.node(e[0]).kind.structural
    ]
    two = ((a, b) for a in edges for b in edges if a.object == b.subject and b.object != a.subject)
    walks = [(name[e.subject], e.predicate, name[e.object]) for e in edges]
    return Counter(
        [*walks, *((name[a.subject], a.predicate, name[a.object], b.predicate) for a, b in two)]
    )


def mmd(ours: Sequence[SceneGraph], theirs: Sequence[SceneGraph], features: _Features) -> float:
    """The unbiased squared MMD, with the multisets' Jaccard coefficient as the kernel."""
    a, b = ([features(graph) for graph in graphs] for graphs in (ours, theirs))

    def mean(pairs: Iterator[tuple[Counter[object], Counter[object]]]) -> float:
        return float(np.mean([(x & y).total() / max((x | y).total(), 1) for x, y in pairs]))

    return (
        mean(combinations(a, 2)) + mean(combinations(b, 2)) - 2 * mean((x, y) for x in a for y in b)
    )


def by_frequency(rooms: Sequence[SceneGraph], rng: np.random.Generator) -> SceneGraph:
    """Labels drawn one by one as often as these rooms have them, and edges pair by pair."""
    labels = [node.label for room in rooms for node in room.nodes]
    edges = [e.predicate for room in rooms for e in room.edges if e.predicate in EDGES]
    count = len(rooms[int(rng.integers(len(rooms)))].nodes)
    chance = len(edges) / sum(len(room.nodes) ** 2 for room in rooms)
    pairs = np.argwhere((rng.random((count, count)) < chance) & ~np.eye(count, dtype=bool)).tolist()
    nodes = [Node(i, str(label)) for i, label in enumerate(rng.choice(labels, count))]
    return SceneGraph(nodes, [Edge(a, str(rng.choice(edges)), b) for a, b in pairs])


def dreams(config: Config, repeats: int = REPEATS) -> Iterator[str]:
    held_out, training, rng = our_rooms(True), our_rooms(), np.random.default_rng(0)
    types = [room.room_type for room in held_out] * repeats
    own = {name: [room for room in training if room.room_type == name] for name in set(types)}
    samples = {
        'SceneGraphGen': [dream(name, seed, config) for seed, name in enumerate(types)],
        'independent frequencies': [by_frequency(own[name], rng) for name in types],
        'training rooms': [own[name][rng.integers(len(own[name]))] for name in types],
    }
    for name, graphs in samples.items():
        figures = [
            np.mean([
                mmd([g for g, t in zip(graphs, types, strict=True) if t == kind],
                    [room for room in held_out if room.room_type == kind], features)
                for kind in own
            ])
            for features in (_objects, _walks)
        ]  # fmt: skip
        yield f'{name}: MMD² of objects {figures[0]:.3f}, of walks {figures[1]:.3f}'


def without(full: FurnishingPriors, part: str) -> FurnishingPriors:
    """The priors less symmetry, orientation or side-to-side, or as they are."""
    less = full.model_copy(deep=True)
    for room in less.rooms.values():
        room.factors = [factor for factor in room.factors if factor.relation != part]
    for pairing in (pairing for own in less.pairings.values() for pairing in own.values()):
        if part == 'orientation':
            turns = (0.7, 0), (0, 0.7), (-0.7, 0), (0, -0.7)
            pairing.modes = [
                (*m[:2], cos, sin, *m[4:]) for m in pairing.modes for cos, sin in turns
            ]
            pairing.turns = []
        pairing.sides = [share * (part != 'side-to-side') for share in pairing.sides]
    return less.model_copy(update={'walls': {}}) if part == 'side-to-side' else less


def trait_shares(graphs: Sequence[SceneGraph]) -> dict[str, float]:
    """How often each trait of a well-arranged room is met."""
    traits = sorted(trait for graph in graphs for trait in _traits(graph))
    return {key: float(np.mean([met for k, met in traits if k == key])) for key, _ in traits}


def _traits(graph: SceneGraph) -> Iterator[tuple[str, bool]]:
    def boxes(*labels: str) -> list[Box]:
        return [n.box for n in graph.nodes if n.box and any(map(n.is_a, labels))]

    for box in boxes('bed', 'storage', 'desk', 'stand', 'toilet', 'refrigerator'):
        yield 'backs at a wall', side_gaps(box_rows([box]), *boxes('wall'))[0, 2] < SIDE_BY_SIDE
    for seat in (n.box for n in graph.nodes if n.box and n.label == 'chair'):
        near = [t for t in boxes('desk', 'dining table') if footprint_gap(seat.row, t.row) < 0.5]
        if near:
            x, y, _ = seat.local(np.array(near[0].center))
            yield 'chairs facing their table', abs(math.atan2(y, x)) < math.pi / 3
    for i, edge in graph.supports().items():
        node, base = graph.node(i), graph.node(edge.object)
        faced = any(map(base.is_a, ('desk', 'stand', 'storage', 'counter', 'side table')))
        if faced and node.label in ('tv', 'laptop', 'microwave', 'clock') and node.box and base.box:
            yield 'things facing as their tops do', math.cos(node.box.yaw - base.box.yaw) > 0.7
    for label in ('chair', 'armchair', 'side table'):
        for a, b in combinations([n.box for n in graph.nodes if n.box and n.label == label], 2):
            yield 'pairs that are twins', bool(np.allclose(sorted(a.size), sorted(b.size), 0.1))


def ablations(config: Config) -> Iterator[str]:
    """Each held-out room's outline is furnished anew, with as many things as it has furniture."""
    full = priors(config.goal.weights)
    held_out = [one for one in layouts() if one.held_out and one.room_type in full.rooms]
    results = {'held-out rooms': [one.graph() for one in held_out]}
    for part in ('nothing', 'symmetry', 'orientation', 'side-to-side'):
        made, knowledge = results.setdefault(f'without {part}', []), without(full, part)
        for seed, one in enumerate(held_out * REPEATS):
            count = min(
                sum(node.kind.name in full.room(one.room_type).things for node in one.nodes), 20
            )
            with suppress(Infeasible):
                room = room_of(one.size, None, (), None)
                made.append(furnished(one.room_type, room, count, seed, config, knowledge).graph)
    for name, graphs in results.items():
        shares = trait_shares(graphs)
        yield f'{name}, {len(graphs)}: ' + ', '.join(f'{k} {v:.2f}' for k, v in shares.items())
