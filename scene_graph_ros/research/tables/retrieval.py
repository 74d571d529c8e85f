"""Finding rooms again: the thesis's Tables A.1 and A.2, and the speed of a large store."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

from scene_graph_ros.catalogue.layouts import layouts
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.consistency import RIGHT_POSE
from scene_graph_ros.geometry.arrays import Pose
from scene_graph_ros.geometry.poses import invert, pose, yaw_pose
from scene_graph_ros.graph.building import UNTYPED, Room, ring
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.relations import relate
from scene_graph_ros.localization.changes import in_frame
from scene_graph_ros.localization.places import Places
from scene_graph_ros.research.tables.relocalization import pose_error
from scene_graph_ros.research.training.graphs import Variants

METHODS = ('simpson-labels', 'simpson', 'jaccard-labels', 'jaccard', 'default')
VIEWS, HALF_ANGLE, RANGE, FEWEST = 5, math.radians(35), 4.0, 4
PITCH = 15.0  # metres between the rooms of a building that is made of scans
_Queries = list[tuple[str, SceneGraph]]


def random_pose(rng: np.random.Generator) -> Pose:
    return yaw_pose(rng.uniform(-5, 5, 3), rng.uniform(-math.pi, math.pi))


def turned(graph: SceneGraph, rng: np.random.Generator) -> SceneGraph:
    """As a robot that woke up anywhere would map it, facing its own way."""
    moved = in_frame(graph, random_pose(rng))
    return relate(replace(moved, view_yaw=graph.view_yaw))


def flat_views(graph: SceneGraph, rng: np.random.Generator) -> Iterator[SceneGraph]:
    """What a camera at a random place has in its field of view, as labels and edges alone."""
    things = [node for node in graph.nodes if node.box and not node.kind.structural]
    centers = np.array([complex(*node.box.center[:2]) for node in things if node.box])
    supports, found = graph.supports(), 0
    for _ in range(20 * VIEWS * (len(things) >= FEWEST)):
        eye = rng.choice(centers, 3).mean()
        offsets = (centers - eye) * np.exp(-1j * rng.uniform(0, math.tau))
        seen = np.flatnonzero((abs(np.angle(offsets)) < HALF_ANGLE) & (abs(offsets) < RANGE))
        if len(seen) >= FEWEST and (found := found + 1) <= VIEWS:
            ids = [things[i].id for i in seen]
            part = graph.among(ids + [supports[i].object for i in ids if i in supports])
            yield replace(part, nodes=[Node(node.id, node.label) for node in part.nodes])


def recall(path: Path, queries: _Queries, config: Config) -> list[float]:
    """The share of the queries whose room is first, in the first three, and in the first five."""
    with Places(path, config) as places:
        names = [
            [match.name for match in places.localize(graph, compare=False)] for _, graph in queries
        ]
    hits = [
        [room in found[:k] for k in (1, 3, 5)]
        for (room, _), found in zip(queries, names, strict=True)
    ]
    return list(np.mean(hits, axis=0))


def tables(scans: Sequence[SceneGraph], config: Config) -> Iterator[str]:
    """The retrieval tables. The scan whose `scan` equals its `room` is stored; the rest query."""
    if not all({'scan', 'room'} <= scan.extra.keys() for scan in scans):
        raise InputError("each graph needs a 'scan' and a 'room' key")
    stored = [(s.extra['room'], s) for s in scans if s.extra['scan'] == s.extra['room']]
    later = [(s.extra['room'], s) for s in scans if s.extra['scan'] != s.extra['room']]
    rng = np.random.default_rng(0)
    trials: dict[str, tuple[Callable[[SceneGraph], SceneGraph], _Queries]] = {
        'rescans, with their own edges': (lambda graph: graph, later),
        'rescans, turned, with computed edges': (relate, [(r, turned(g, rng)) for r, g in later]),
        'views with no boxes': (
            lambda g: g,
            [(r, v) for r, g in later for v in flat_views(g, rng)],
        ),
    }
    for name, (prepared, queries) in trials.items():
        yield f'{len(queries)} {name}, among {len(stored)} rooms; top 1, 3 and 5:'
        with TemporaryDirectory() as folder:
            with Places(path := Path(folder, 'places.db'), config) as places:
                places.add_all((room, prepared(graph)) for room, graph in stored)
            for method in METHODS:
                shares = recall(path, queries, config.changed({'places.method': method}))
                yield f'  {method}: ' + ', '.join(f'{share:.2f}' for share in shares)
    yield from poses(stored, later, config)


def side_by_side(rooms: Sequence[SceneGraph]) -> tuple[SceneGraph, list[Pose]]:
    """One building of these rooms, numbered from 1, and the building_T_room of each."""
    nodes, outlines, placements = list[Node](), [], []
    for number, room in enumerate(rooms, start=1):
        middle = np.mean([node.solid.center for node in room.nodes], axis=0)
        x, y = (number % 5 * PITCH, number // 5 * PITCH)
        placements.append(pose(np.subtract((x, y, 0), middle)))
        for node in in_frame(room, placements[-1]).nodes:
            nodes.append(replace(node, id=len(nodes) + 1, room=number))
        square = shapely.box(x - PITCH / 2, y - PITCH / 2, x + PITCH / 2, y + PITCH / 2)
        outlines.append(Room(number, UNTYPED, ring(square.exterior.coords)))
    return SceneGraph(nodes, rooms=outlines), placements


def poses(stored: _Queries, later: _Queries, config: Config) -> Iterator[str]:
    """Score the poses of rescans. They share their room's frame, so the true poses are known."""
    rng, names = np.random.default_rng(0), [name for name, _ in stored]
    building, placements = side_by_side([graph for _, graph in stored])
    counts = Counter[str]()
    with (
        TemporaryDirectory() as folder,
        Places(Path(folder, 'rooms.db'), config) as rooms,
        Places(Path(folder, 'building.db'), config) as whole,
    ):
        rooms.add_all((name, relate(graph)) for name, graph in stored)
        whole.add('building', building)
        for name, graph in later:
            query_T_room, row = random_pose(rng), names.index(name)
            query, truth = relate(in_frame(graph, query_T_room)), invert(query_T_room)
            middle = np.mean([node.solid.center for node in query.nodes], axis=0)
            alone, within = (store.localize(query, compare=False)[0] for store in (rooms, whole))
            errors = pose_error(within, 'building', placements[row] @ truth, middle)
            counts['posed'] += all(np.less(pose_error(alone, name, truth, middle), RIGHT_POSE))
            counts['posed within'] += (right := all(np.less(errors, RIGHT_POSE)))
            counts['wrong within'] += within.recognized and not right
            counts['room'] += within.room == row + 1
        for name in names[1::2]:
            rooms.remove(name)
        strangers = [relate(graph) for name, graph in (*stored, *later) if name in names[1::2]]
        claimed = sum(rooms.localize(graph, compare=False)[0].recognized for graph in strangers)
    yield f'{counts["posed"]} of {len(later)} rescans get a pose within 0.3 m and 10 degrees'
    yield f'{claimed} of {len(strangers)} scans of rooms that are not stored get a pose'
    yield (
        'With the rooms side by side in one stored map, {room} find their room, {posed within} '
        'get a right pose and {wrong within} a wrong one'
    ).format_map(counts)


def large_store(config: Config, count: int = 10_000) -> Iterator[str]:
    """Variants of the artists' rooms, about fifty of each, so that every query has near misses."""
    rooms = [one.graph() for one in layouts()]
    rng = np.random.default_rng(0)
    variants = Variants([])

    def room(number: int) -> SceneGraph:
        graph, own = rooms[number % len(rooms)], np.random.default_rng(number)
        kept = graph.among(n.id for n in graph.nodes if n.kind.structural or own.random() < 0.8)
        return variants.of(kept, own)

    with TemporaryDirectory() as folder:
        with Places(path := Path(folder, 'places.db'), config) as places:
            places.add_all((str(number), room(number)) for number in range(count))
            places.localize(room(0))
        start = time.perf_counter()
        with Places(path, config) as places:
            opening, times, right = time.perf_counter() - start, [], []
            for number in rng.integers(count, size=200).tolist():
                query, start = turned(room(number), rng), time.perf_counter()
                right.append(places.localize(query)[0].name == str(number))
                times.append(1000 * (time.perf_counter() - start))
        yield (
            f'{count} places, {path.stat().st_size / 1e6:.0f} MB: opening {opening:.2f} s; a query '
            f'{np.median(times):.0f} ms, 95% in {np.quantile(times, 0.95):.0f}; '
            f'top 1 {np.mean(right):.2f}'
        )
