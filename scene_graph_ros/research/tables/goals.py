"""Random edits of real rooms: how many the solver meets, and whether any of its goals is wrong."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible
from scene_graph_ros.geometry.box import box_rows
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import ORDERS, RULES, Pairs, holds, volume
from scene_graph_ros.planning.goal import imagine
from scene_graph_ros.planning.solver.world import World

TRIALS = 400  # about so many edits of each kind, shared between the rooms
SMALL, PORTABLE = 0.35, 1.1  # metres; the longest side of what goes on furniture, and of the rest
OVERLAP = 0.05  # the share of the smaller box at which two boxes collide
TOUCH, NOISE = 0.03, 0.02  # metres between a bottom and a top that meet; metres of a map's noise
DRAWS = 2000
_OPPOSITE = {a: b for pair in ORDERS[:2] for a, b in (pair, pair[::-1])}


def edits_of(graph: SceneGraph) -> dict[str, list[Edge]]:
    """Each way to move a thing that carries nothing, by its kind."""
    supports = graph.supports()
    loaded = {edge.object for edge in supports.values()}
    free = [
        graph.node(i)
        for i, edge in supports.items()
        if i not in loaded and edge.predicate in ('standing on', 'lying on')
    ]

    def onto(predicate: str, *labels: str) -> list[Edge]:
        return [
            Edge(node.id, predicate, holder.id)
            for node in free
            if max(node.solid.size) < SMALL
            for holder in graph.nodes
            if any(map(holder.is_a, labels))
            and holder.id not in (node.id, supports[node.id].object)
        ]

    floored = {
        node.id
        for node in free
        if graph.node(supports[node.id].object).is_a('floor') and max(node.solid.size) < PORTABLE
    }
    return {
        'onto a table': onto('standing on', 'table', 'counter'),
        'onto a shelf': onto('standing on', 'shelf'),
        'into a container': onto('standing in', 'trash can', 'basket', 'sink'),
        'to the other side': [
            Edge(a, _OPPOSITE[predicate], b)
            for a, predicate, b, _ in graph.edges
            if predicate in _OPPOSITE and a in floored
        ],
    }


def is_sound(before: SceneGraph, after: SceneGraph, edit: Edge) -> bool:
    """Whether the edit holds, only its subject moved, and that is carried and in nothing."""
    node = after.node(edit.subject)
    below = World.of(after).below(edit.subject)
    was = World.of(before)
    # Something may stand on it by the boxes, though no edge says so.
    moved = {node.id, *(i for i in was.nodes if node.id in was.below(i))}
    box, holder, exempt = node.solid, after.node(below[0]), {*moved, *below}
    # A bottle that stands in a sink is said to stand on it, since most of it is outside.
    met = holds(box, edit.predicate, after.node(edit.object).solid, after.view_yaw)
    met |= (
        edit.predicate == 'standing in'
        and holder.id == edit.object
        and box.bottom < holder.solid.top
    )
    carried = Pairs(box.row[None], holder.solid.row[None]).cover[0] > 0.6
    carried &= holder.kind.structural or box.bottom < holder.solid.top + TOUCH + NOISE
    kept = all(after.node(n.id).box == n.box for n in before.nodes if n.id not in moved)
    clear = not any(
        _collides(node, other)
        for other in after.nodes
        if other.box and other.id not in exempt and not other.kind.structural
    )
    return bool(met and carried and kept and clear and box.size == before.node(node.id).solid.size)


def _collides(node: Node, other: Node) -> bool:
    """Whether it collides. A mapped box may hold free space, so its points must be hit too."""
    box, tucked = node.solid, node.is_a('chair') and other.is_a('table')
    if tucked or other.is_a('carpet'):
        return False
    overlaps = box.shared_volume(other.solid) > OVERLAP * min(box.volume, other.solid.volume)
    return overlaps and (other.points is None or box.contains(other.points, -NOISE).sum() > 2)


def sampling_finds(graph: SceneGraph, edit: Edge, rng: np.random.Generator) -> bool:
    """The simple method: random boxes on the holder's box, which ignore walls."""
    node, moved = graph.node(edit.subject), edit.predicate in _OPPOSITE
    base = graph.node(graph.supports()[node.id].object if moved else edit.object)
    rows, top = np.tile(node.solid.row, (DRAWS, 1)), base.solid
    rows[:, :2] = top.placed(rng.uniform(-0.5, 0.5, (DRAWS, 3)) * top.size)[:, :2]
    rows[:, 6] = top.yaw + rng.integers(2, size=DRAWS) * np.pi / 2
    if not moved:
        rows[:, 2] = (top.bottom if edit.predicate == 'standing in' else top.top) + rows[0, 5] / 2

    def beside(other: Node) -> Pairs:
        return Pairs(rows, box_rows([other.solid]).repeat(len(rows), axis=0), graph.view_yaw)

    rows = rows[(beside(base).cover > 0.6) & RULES[edit.predicate](beside(graph.node(edit.object)))]
    for other in graph.nodes:
        if other.box and other.id not in (node.id, base.id) and not other.kind.structural:
            pairs = beside(other)
            shared = pairs.enclosed * volume(rows)
            rows = rows[shared <= OVERLAP * np.minimum(volume(rows), other.box.volume)]
    return len(rows) > 0


def table(graphs: Sequence[SceneGraph], config: Config) -> Iterator[str]:
    rng, each = np.random.default_rng(0), -(-TRIALS // len(graphs))
    counts, times = defaultdict[str, Counter[str]](Counter), []
    for graph in (graph.among(node.id for node in graph.nodes if node.box) for graph in graphs):
        for kind, edits in edits_of(graph).items():
            for edit in (edits[i] for i in rng.permutation(len(edits))[:each]):
                asked = dict(zip(('subject', 'predicate', 'object'), edit[:3], strict=True))
                began = time.process_time()
                try:
                    goal = imagine(graph, [{'op': 'relate', **asked}], 0, config).graph
                except Infeasible:
                    goal = None
                times.append(time.process_time() - began)
                sound = goal is not None and is_sound(graph, goal, edit)
                counts[kind].update(
                    edits=1,
                    solved=sound,
                    wrong=goal is not None and not sound,
                    sampled=sampling_finds(graph, edit, rng),
                )
    for kind, count in counts.items():
        yield (
            f'{kind}: {count["edits"]} edits, solved {count["solved"] / count["edits"]:.3f}, wrong '
            f'{count["wrong"]:d}, by sampling {count["sampled"] / count["edits"]:.3f}'
        )
    yield f'{len(graphs)} rooms, median {1000 * np.median(times or 0):.0f} ms an edit'
