"""Generated and edited rooms, scored as in the thesis's Tables 4.5, 4.6 and 4.8."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible
from scene_graph_ros.geometry.arrays import BoxRows, Embeddings, Lengths
from scene_graph_ros.geometry.box import Box, box_rows, wrap
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import ORDERS, Pairs
from scene_graph_ros.planning.goal import imagine
from scene_graph_ros.planning.sizes import has_usual_size, usual_size
from scene_graph_ros.planning.solver.proposals import proposer
from scene_graph_ros.planning.synthesis.generating import generate
from scene_graph_ros.research.training.graphs import neighbourhood, our_rooms

METHODS = ('network', 'solver', 'both')
COLUMNS = ('left/right', 'front/behind', 'lower/higher', 'smaller/bigger', 'same')
PARTS, SAMPLES, VARIED = 10, 10, 25
_ALONE = {'goal.network': False, 'goal.shapes': 'catalogue'}
_LEARNED = {'goal.network': True, 'goal.shapes': 'generated'}
_OPPOSITE = {a: b for pair in ORDERS for a, b in (pair, pair[::-1])}
_COLUMN = {name: COLUMNS[i] for i, pair in enumerate(ORDERS) for name in pair} | {'same as': 'same'}


def held_out_parts() -> list[SceneGraph]:
    """Subgraphs of about nine nodes, as 3DSSG's are, of the rooms that nothing was trained on."""
    rng, rooms = np.random.default_rng(0), our_rooms(held_out=True)
    return [room.among(neighbourhood(room, 9, rng)) for room in rooms for _ in range(PARTS)]


def obeys(scene: SceneGraph, edge: Edge) -> bool:
    """Whether an edge holds by the thesis's rules (D.2), which have no margins."""
    a, b = scene.node(edge.subject).solid, scene.node(edge.object).solid
    pair = Pairs(a.row[None], b.row[None], scene.view_yaw)
    if edge.predicate == 'same as':
        return bool(pair.likeness[0] > 0.5)
    leads = -pair.leftward[0], pair.ahead[0], a.top - b.top, a.volume - b.volume
    column, side = next((i, o.index(edge[1])) for i, o in enumerate(ORDERS) if edge[1] in o)
    return bool(leads[column] * (2 * side - 1) > 0 and (column > 1 or a.iou(b) < 0.5))


class _Maker:
    """One of the methods. It returns None where it refuses."""

    def __init__(self, method: str, config: Config) -> None:
        self._alone, self._network = method == 'network', proposer(config)
        self._config = config.changed(_ALONE if method == 'solver' else _LEARNED)

    def _boxed(
        self, scene: SceneGraph, ids: set[int], made: tuple[BoxRows, Embeddings]
    ) -> SceneGraph:
        nodes = [
            replace(node, box=Box.from_row(row), extra={'shape': {'code': code}})
            if node.id in ids
            else node
            for node, row, code in zip(scene.nodes, *made, strict=True)
        ]
        return replace(scene, nodes=nodes)

    def generated(self, graph: SceneGraph, seed: int) -> SceneGraph | None:
        bare = replace(graph, nodes=[Node(node.id, node.label) for node in graph.nodes])
        if self._alone:
            made = self._network.generate(bare, np.random.default_rng(seed))
            return self._boxed(bare, {node.id for node in bare.nodes}, made)
        with suppress(Infeasible):
            return generate(bare, seed, self._config)
        return None

    def edited(
        self, graph: SceneGraph, node: Node, edges: list[Edge], add: bool, seed: int
    ) -> SceneGraph | None:
        """With the node moved, or taken out and added again, so as to have these edges."""
        rest = graph.among(other.id for other in graph.nodes if other is not node)
        if self._alone:
            held = [e for i, e in graph.supports().items() if node.id in (i, e.object)]
            asked = replace(graph, edges=[*rest.edges, *held, *edges])
            made = self._network.manipulate(asked, [node.id], np.random.default_rng(seed))
            return self._boxed(asked, {node.id}, made)
        own = max(other.id for other in rest.nodes) + 1 if add else node.id
        size = None if has_usual_size(node.kind) else usual_size(node.kind)
        edits = [{'op': 'add', 'label': node.label, 'size': size}] * add + [
            {'op': 'relate', 'subject': own, 'predicate': e.predicate, 'object': e.object}
            for e in edges
        ]
        with suppress(Infeasible):
            made_node = imagine(rest if add else graph, edits, seed, self._config).graph.node(own)
            return replace(rest, nodes=[*rest.nodes, replace(made_node, id=node.id)])
        return None


class _Tally:
    """The scores of one method. A refusal counts as missing every constraint."""

    def __init__(self) -> None:
        self._met = defaultdict[str, list[bool]](list)
        self.errors = defaultdict[str, list[float]](list)
        self._refused: list[bool] = []

    def add(self, scene: SceneGraph | None, edges: Sequence[Edge]) -> None:
        self._refused.append(scene is None)
        for edge in (edge for edge in edges if edge.predicate in _COLUMN):
            self._met[_COLUMN[edge.predicate]].append(scene is not None and obeys(scene, edge))

    def compare(self, scene: SceneGraph, truth: SceneGraph, ids: set[int]) -> None:
        """How like the true room it is: in sizes, in distances, and in what things face."""
        for i in (i for i in ids if not truth.node(i).kind.structural):
            one, other = (np.log(_sides(g.node(i).solid)) for g in (scene, truth))
            self.errors['size, log'].append(float(abs(one - other).mean()))
        for a, b in {(e.subject, e.object) for e in truth.edges if e.subject in ids}:
            if truth.node(a).kind.structural or truth.node(b).kind.structural:
                continue
            ours, true = (
                g.node(a).solid.local(np.array(g.node(b).solid.center)) for g in (scene, truth)
            )
            self.errors['distance, m'].append(abs(math.hypot(*ours[:2]) - math.hypot(*true[:2])))
            if truth.node(a).is_a('seat') and truth.node(b).is_a('table'):
                turn = math.atan2(ours[1], ours[0]) - math.atan2(true[1], true[0])
                self.errors['seat to table, degrees'].append(math.degrees(abs(wrap(turn))))

    def __str__(self) -> str:
        means = {name: np.mean(self._met[name]) for name in COLUMNS if self._met[name]}
        figures = means | {
            'total': np.mean(list(means.values())),
            'refused': np.mean(self._refused),
        }
        errors = {
            f'error in {name}': np.mean(values) for name, values in sorted(self.errors.items())
        }
        return ', '.join(f'{name} {value:.2f}' for name, value in (figures | errors).items())


def _sides(box: Box) -> Lengths:
    return np.array([*sorted(box.size[:2]), box.size[2]]) + 0.01


def _trial(
    graph: SceneGraph, add: bool, rng: np.random.Generator
) -> tuple[Node, list[Edge]] | None:
    """A node that carries nothing, and its edges: all of them, or one turned round."""
    supports = graph.supports()
    free = supports.keys() - {edge.object for edge in supports.values()}
    edges = [e for e in graph.edges if e.predicate in _OPPOSITE and e.subject in free]
    if not edges:
        return None
    edge = edges[rng.integers(len(edges))]
    own = [other for other in graph.edges if other.subject == edge.subject]
    return graph.node(edge.subject), own if add else [edge._replace(predicate=_OPPOSITE[edge[1]])]


def _spread(samples: list[list[Node]], config: Config) -> Iterator[list[float]]:
    """For each object, the deviation of its size, place and heading, and how its shape varies."""
    shapes = proposer(config).shapes
    for versions in zip(*samples, strict=True):
        if len(versions) < 2 or versions[0].kind.structural:
            continue
        rows = box_rows(node.solid for node in versions)
        turns = np.exp(1j * rows[:, 6])
        made = (node.extra.get('shape', {}) for node in versions)
        codes = [np.array(shape['code']) for shape in made if 'code' in shape]
        gaps = [KDTree(a).query(b)[0].mean() for a, b in pairwise(map(shapes.points, codes))]
        yield [
            rows[:, 3:6].std(axis=0).mean(),
            rows[:, :3].std(axis=0).mean(),
            np.degrees(np.angle(turns / (turns.sum() + 1e-9))).std(),
            np.mean(gaps) if gaps else np.nan,
        ]


def tables(graphs: Sequence[SceneGraph], config: Config) -> Iterator[str]:
    graphs = [graph for graph in graphs if all(node.box for node in graph.nodes)]
    yield f'{len(graphs)} graphs'
    for method in METHODS:
        maker, tallies = _Maker(method, config), defaultdict[str, _Tally](_Tally)
        spreads, rng = defaultdict[str, list[list[float]]](list), np.random.default_rng(0)
        for number, graph in enumerate(graphs):
            seeds = range(number, number + (1 if number % (len(graphs) // VARIED + 1) else SAMPLES))
            scenes = [maker.generated(graph, seed) for seed in seeds]
            tallies['generation'].add(scenes[0], graph.edges)
            if scenes[0]:
                tallies['generation'].compare(scenes[0], graph, {node.id for node in graph.nodes})
            spreads['generation'] += _spread([list(s.nodes) for s in scenes if s], config)
            for mode in ('change', 'addition'):
                if trial := _trial(graph, mode == 'addition', rng):
                    scenes = [maker.edited(graph, *trial, mode == 'addition', s) for s in seeds]
                    tallies[mode].add(scenes[0], trial[1])
                    if scenes[0] and mode == 'addition':
                        tallies[mode].compare(scenes[0], graph, {trial[0].id})
                    spreads['manipulation'] += _spread(
                        [[s.node(trial[0].id)] for s in scenes if s], config
                    )
        yield from (f'{method}, {mode}: {tally}' for mode, tally in tallies.items())
        for mode, rows in spreads.items():
            size, place, turn, shape = np.ma.masked_invalid(rows).mean(axis=0).filled(0)
            yield (
                f'{method}, diversity of {mode}: size {size:.3f} m, place {place:.3f} m, '
                f'{turn:.1f} degrees, shape {shape:.3f}'
            )
