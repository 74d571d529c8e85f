"""Restoring a remembered room, end to end: map it, mess it up, map it again, and tidy."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.files import make_folder
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.planning.tidying.choices import REACH
from scene_graph_ros.planning.tidying.tidier import tidy
from scene_graph_ros.sim.render import Renderer
from scene_graph_ros.sim.rooms import Item, SimulatedRoom, make_room
from scene_graph_ros.sim.walk import walk

SEEDS = range(6, 23)  # matching was tuned on rooms up to 19; the last three are held out
KEYS = (
    'displaced',
    'in both maps',
    'put back',
    'swapped with a twin',
    'put elsewhere',
    'others moved',
)
DISPLACED, LEAST_SHIFT = 6, 0.6  # things in each room; metres
TRIES, DROP = 100, 2.4  # places tried for a thing; the height from which it is let down
BACK = 0.25  # metres from its old place within which a thing is back


def messed_up(room: SimulatedRoom) -> SimulatedRoom:
    """Some loose things are left at random on the floor, or small ones on a top, seat or bed."""
    rng, bearing = np.random.default_rng([room.seed, 17]), {item.on for item in room.items}
    loose = [i for i in room.items if i.id not in bearing and max(i.box.size) < 1]
    chosen = [loose[i] for i in rng.permutation(len(loose)) if loose[i].label != 'tv'][:DISPLACED]
    rest = replace(room, items=tuple(item for item in room.items if item not in chosen))
    graph, renderer, items = rest.graph(), Renderer(rest), {item.id: item for item in room.items}
    tops = [n for n in graph.nodes if n.kind.holds in ('top', 'seat') and max(n.solid.size) >= 1]
    for item in chosen:
        holders = graph.find('floor') + tops * (max(item.box.size) < 0.5)
        for holder in (holders[i] for i in rng.integers(len(holders), size=TRIES)):
            box = _dropped(item.box, holder, renderer, rng)
            others = (one.box for one in items.values() if one.id not in (item.id, holder.id))
            far = box and math.dist(box.center, item.box.center) > LEAST_SHIFT
            if box and far and not any(map(box.shared_volume, others)):
                items[item.id] = replace(item, box=box, on=holder.id * (holder.id in items))
                break
    return replace(room, items=tuple(items.values()))


def _dropped(box: Box, holder: Node, renderer: Renderer, rng: np.random.Generator) -> Box | None:
    """At a random spot of the holder's mesh; None unless that is level under all four corners."""
    x, y, _ = holder.solid.placed(rng.uniform(-0.4, 0.4, 3) * holder.solid.size).tolist()
    box, eye = Box((x, y, 0), box.size, rng.uniform(-math.pi, math.pi)), np.array([x, y, DROP])
    rays = box.spanning(holder.solid.top, DROP).corners()[None, :4] - eye
    view = renderer.cast(eye, rays)
    heights = DROP + view.depth * rays[..., 2]
    if (view.ids != holder.id).any() or np.ptp(heights) > 0.03 or heights.max() > REACH:
        return None
    return box.spanning(float(heights.max()), float(heights.max()) + box.size[2])


def mapped(room: SimulatedRoom, visit: int, folder: Path, config: Config) -> SceneGraph:
    """Map a visit with a new mapper, so that no id carries over, and cache it in `folder`."""
    if not (path := folder / f'room_{room.seed}_visit_{visit}.json').exists():
        mapper = Mapper(config)
        for frame in walk(room, visit):
            mapper.add(replace(frame, masks=None))
        make_folder(folder)
        mapper.graph().save(path)
    return SceneGraph.load(path)


def _item_of(node: Node, room: SimulatedRoom) -> Item | None:
    """The thing that most of a node's points are on."""
    points = node.solid.corners() if node.points is None else node.points
    shares = [item.box.contains(points, 0.03).mean() for item in room.items]
    inside = [item for item, share in zip(room.items, shares, strict=True) if share > 0.5]
    return min(inside, key=lambda item: math.prod(item.box.size), default=None)


def score(
    tidy_room: SimulatedRoom,
    messy: SimulatedRoom,
    before: SceneGraph,
    now: SceneGraph,
    config: Config,
) -> Counter[str]:
    """The counts of KEYS. Two things of one model and size are twins, which nothing tells apart."""
    displaced = {item.id: item for item in set(tidy_room.items) - set(messy.items)}
    goal, counts = tidy(now, config=config, remembered=before), Counter[str]()
    outcomes: dict[int, str] = {}
    for node_id, end in {move.id: move.end for move in goal.moves}.items():
        item = _item_of(goal.before.node(node_id), messy)
        if item is None or item.id not in displaced:
            counts['others moved'] += 1
            continue
        assert end
        homes = [one for one in displaced.values() if _are_twins(one, item)]
        reached = {one.id for one in homes if math.dist(end.center, one.box.center) < BACK}
        near = 'swapped with a twin' if reached else 'put elsewhere'
        outcome = 'put back' if item.id in reached else near
        # Of a thing that was moved in pieces, the worst counts.
        outcomes[item.id] = max(outcome, outcomes.get(item.id, outcome), key=KEYS.index)
    counts.update(outcomes.values())
    counts['displaced'] = len(displaced)
    counts['in both maps'] = sum(
        _is_mapped(displaced[item.id], before) and _is_mapped(item, now)
        for item in messy.items
        if item.id in displaced
    )
    return counts


def _are_twins(one: Item, other: Item) -> bool:
    return one.model == other.model and np.allclose(one.box.size, other.box.size, atol=0.01)


def _is_mapped(item: Item, graph: SceneGraph) -> bool:
    """Whether any object of the map has points on it, alone or merged with a neighbour."""
    upper = item.box.spanning(item.box.bottom + 0.04, max(item.box.top, item.box.bottom + 0.05))
    clouds = (n.points for n in graph.nodes if n.points is not None and not n.kind.structural)
    return sum(upper.contains(points, 0.02).sum() for points in clouds) >= 20


def table(folder: Path, config: Config, seeds: Sequence[int] = SEEDS) -> Iterator[str]:
    total = Counter[str]()
    for seed in seeds:
        rooms = (room := make_room(seed)), messed_up(room)
        before, now = (mapped(one, visit, folder, config) for visit, one in enumerate(rooms))
        total.update(counts := score(*rooms, before, now, config))
        yield f'  room {seed}: ' + ', '.join(f'{key} {counts[key]}' for key in KEYS)
    yield 'In all: ' + ', '.join(f'{key} {total[key]}' for key in KEYS)
