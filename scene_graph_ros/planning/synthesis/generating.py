"""`generate`: a room for a graph that has only labels and edges."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scene_graph_ros.catalogue.models import closest_model, surface_points
from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible
from scene_graph_ros.geometry.arrays import BoxRows, Embeddings, Points
from scene_graph_ros.geometry.box import Box, footprint_gap, near_pairs, wrap
from scene_graph_ros.graph.model import Edge, SceneGraph
from scene_graph_ros.graph.predicates import ORDERS, RULES, VIEW_YAW, Pairs
from scene_graph_ros.limits import MAX_GENERATED, check_limit
from scene_graph_ros.planning.meshes import with_shape
from scene_graph_ros.planning.sizes import believable, usual_size
from scene_graph_ros.planning.solver.arranging import BACKED_BY_WALL, Arrangement, Proposal
from scene_graph_ros.planning.solver.bearing import Bearing
from scene_graph_ros.planning.solver.program import Reason
from scene_graph_ros.planning.solver.ranking import facing, network_of

if TYPE_CHECKING:
    from scene_graph_ros.planning.solver.proposals import Proposer

ATTEMPTS = 40
SPREAD = 1.3  # where the graph leaves a place open, an L1 loss hedges towards the middle


class _Draft(NamedTuple):
    """Boxes for an observer who looks along +y."""

    rows: BoxRows
    codes: dict[int, Embeddings]
    bearing: Bearing


def generate(graph: SceneGraph, seed: int = 0, config: Config | None = None) -> SceneGraph:
    """The graph with a box for each node and a shape for each object, so that every edge holds.

    Any boxes that it had are replaced. Raises `Infeasible` rather than return a wrong scene.
    """
    config = config or Config()
    check_limit(len(graph.nodes), MAX_GENERATED, 'nodes to generate')
    if not graph.nodes:
        return graph
    nodes = [replace(node, box=None, points=None, colors=None) for node in graph.nodes]
    bare, rng = replace(graph, nodes=nodes, view_yaw=VIEW_YAW), np.random.default_rng(seed)
    _refuse_cycles(bare)
    network = network_of(config)
    draft = _arranged(bare, network, rng)
    rows = _best_headings(bare, draft, network)
    frame = Box((0, 0, 0), (1, 1, 1), graph.view_yaw - VIEW_YAW)
    nodes = [
        node if node.kind.structural else with_shape(node, config, draft.codes.get(node.id))
        for node in _boxed(bare, _moved(rows, frame)).nodes
    ]
    return replace(graph, nodes=nodes, edges=[*graph.edges, *draft.bearing.assumed])


def _boxed(graph: SceneGraph, rows: BoxRows) -> SceneGraph:
    pairs = zip(graph.nodes, rows, strict=True)
    return replace(graph, nodes=[replace(node, box=Box.from_row(row)) for node, row in pairs])


def _moved(rows: BoxRows, frame: Box) -> BoxRows:
    yaws = [wrap(yaw + frame.yaw) for yaw in rows[:, 6]]
    return np.column_stack([frame.placed(rows[:, :3]), rows[:, 3:6], yaws])


def _refuse_cycles(graph: SceneGraph) -> None:
    import networkx

    for less, more in ORDERS:
        order: networkx.DiGraph[int] = networkx.DiGraph()
        for edge in graph.edges:
            if edge.predicate in (less, more):
                order.add_edge(
                    *(edge.subject, edge.object)[:: -1 if edge[1] == more else 1], it=edge
                )
        if not networkx.is_directed_acyclic_graph(order):
            texts = [_text(graph, order.edges[step]['it']) for step in networkx.find_cycle(order)]
            raise Infeasible(f'these cannot all hold: {"; ".join(texts)}', texts)


def _text(graph: SceneGraph, reason: Reason) -> str:
    names = [f'{graph.node(i).label} {i}' for i in reason[:3] if isinstance(i, int)]
    return f' {reason[1] if isinstance(reason, Edge) else "clear of"} '.join(names)


def _arranged(graph: SceneGraph, network: 'Proposer | None', rng: np.random.Generator) -> _Draft:
    """Try proposals until one can be solved. Later attempts turn the room and shuffle walls."""
    fewest: list[Reason] = []
    for attempt in range(max(4, min(ATTEMPTS, 1000 // len(graph.nodes)))):
        bearing = Bearing(graph, rng, lenient=attempt % 8 > 3)
        proposal, codes = _proposed(graph, network, rng)
        _deal_walls(graph, proposal.rows, rng, shuffle=attempt % 3 == 2 or not network)
        turn = rng.uniform(-1, 1) * math.pi / 4 * (attempt > 2 and attempt % 2)
        rows, missed = Arrangement(graph, bearing, proposal, turn).solve()
        rows = _moved(rows, Box((0, 0, 0), (1, 1, 1), turn))
        if not (faults := list(_faults(graph, bearing, rows))) and not missed:
            return _Draft(rows, codes, bearing)
        fewest = min(fewest or faults or missed, faults or missed, key=len)
    texts = list(dict.fromkeys(_text(graph, reason) for reason in fewest))
    raise Infeasible(f'no room was found in which these hold as well: {"; ".join(texts)}', texts)


def _proposed(
    graph: SceneGraph, network: 'Proposer | None', rng: np.random.Generator
) -> tuple[Proposal, dict[int, Embeddings]]:
    count, codes, ledges = len(graph.nodes), {}, {}
    if network is None:
        reach = 0.6 * math.sqrt(count)
        sizes = [(2 * reach,) * 3 if n.kind.structural else usual_size(n.kind) for n in graph.nodes]
        centers = rng.uniform((-reach, -reach, 0.5), (reach, reach, 2), (count, 3))
        rows = np.column_stack([centers, sizes, rng.integers(4, size=count) * math.pi / 2])
        for node, size in zip(graph.nodes, sizes, strict=True):
            if node.kind.holds == 'seat' and (model := closest_model(node.label, size)):
                ledges[node.id] = _seat_height(surface_points(model))
        return Proposal(rows, ledges), {}
    rows, made = network.generate(graph, rng)
    rows[:, :2] *= SPREAD
    for node, row, code in zip(graph.nodes, rows, made, strict=True):
        if not node.kind.structural:
            row[3:6] = believable(node.kind, row[3:6])
            kept = network.shapes.kept_to_class(replace(node, box=Box.from_row(row)), code)
            if kept is not None:
                codes[node.id] = kept
            if kept is not None and node.kind.holds == 'seat':
                ledges[node.id] = _seat_height(network.shapes.points(kept))
    return Proposal(rows, ledges), codes


def _seat_height(points: Points) -> float:
    """Where one sits on a shape in the unit cube, as a share of its height."""
    under = points[(abs(points[:, 0] - 0.1) < 0.2) & (abs(points[:, 1]) < 0.3), 2]
    return float(np.quantile(under, 0.9) + 0.5) if len(under) else 1.0


def _deal_walls(graph: SceneGraph, rows: BoxRows, rng: np.random.Generator, shuffle: bool) -> None:
    """Turn each wall to face in from a side of its own, as near as may be to where it was."""
    from scipy.optimize import linear_sum_assignment

    walls = [i for i, node in enumerate(graph.nodes) if node.is_a('wall')]
    slots = np.arange(len(walls) + 3) % 4
    yaws = slots * math.pi / 2
    costs = rows[walls, :1] * np.cos(yaws) + rows[walls, 1:2] * np.sin(yaws)
    costs += 100 * (np.arange(len(slots)) // 4) + shuffle * rng.normal(0, 10, costs.shape)
    rows[walls, 6] = yaws[linear_sum_assignment(costs)[1]]


def _faults(graph: SceneGraph, bearing: Bearing, rows: BoxRows) -> Iterator[Reason]:
    """The edges that the boxes break, by the graph's own rules, and the pairs that collide."""
    index, edges = {n.id: i for i, n in enumerate(graph.nodes)}, [*graph.edges, *bearing.assumed]
    for name in {edge.predicate for edge in edges}:
        some = [edge for edge in edges if edge.predicate == name]
        a, b = (rows[[index[edge[end]] for edge in some]] for end in (0, 2))  # type: ignore[index]
        yield from (some[i] for i in np.flatnonzero(~RULES[name](Pairs(a, b, graph.view_yaw))))
    a, b = near_pairs(rows, 0.0, np.array([not node.kind.structural for node in graph.nodes]))
    nested, ids = bearing.nested(), list(index)
    for k in np.flatnonzero((a < b) & (Pairs(rows[a], rows[b]).enclosed > 1e-4)):
        if frozenset(pair := (ids[a[k]], ids[b[k]])) not in nested:
            yield pair


def _best_headings(graph: SceneGraph, draft: _Draft, network: 'Proposer | None') -> BoxRows:
    """Turn each seat to its table, or with the network anything to its likeliest heading."""
    rows, bearing = draft.rows.copy(), draft.bearing
    scene, edges = _boxed(graph, rows), [*graph.edges, *bearing.assumed]
    carrying = {edge.object for edge in bearing.base.values() if bearing.is_sunk(edge)}
    tables = [node.solid for node in scene.nodes if node.is_a('table')]
    for i, node in enumerate(graph.nodes):
        own = [edge for edge in edges if edge.subject == node.id]
        backed = node.kind.structural or any(map(node.is_a, BACKED_BY_WALL))
        if not own or backed or node.id in carrying | bearing.wall.keys():
            continue
        turns = np.tile(rows[i], (4, 1))
        turns[:, 6] += np.arange(4) * math.pi / 2
        turns[1::2, 3:5] = rows[i, [4, 3]]  # the same space
        unlike = abs(math.log(rows[i, 3] / rows[i, 4])) > 0.2
        if network:
            scores = network.scores(scene, own, node.id, turns)
        elif node.is_a('seat') and tables:
            scores = facing(turns, min(tables, key=lambda table: footprint_gap(table.row, rows[i])))
        else:
            continue
        for k in np.argsort(-scores):
            trial = np.vstack([rows[:i], turns[k], rows[i + 1 :]])
            if k % 2 == 0 or not (unlike or any(_faults(graph, bearing, trial))):
                rows = trial
                break
    return rows
