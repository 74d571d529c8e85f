"""Collision shapes in real rooms, against the things that are marked on their tops."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Mask, Points
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.vocabulary import STRUCTURE
from scene_graph_ros.planning.collision import collision_shapes
from scene_graph_ros.research.marked_rooms import REACH, Marked, marked_rooms
from scene_graph_ros.research.tables.rooms import mapped

NEAR = 0.01  # metres from a shape within which a point counts as covered


def _held(boxes: Sequence[Box], points: Points, margin: float = 0.0) -> Mask:
    return np.any([box.contains(points, margin) for box in boxes], axis=0)


def score(graph: SceneGraph, things: Sequence[Marked]) -> Counter[str]:
    """A thing is inside a node if half of its marks are.

    It has a node of its own if one has half of its marks, and no larger marked thing's. The others
    were mapped as part of something else, whose shapes must then hold them.
    """
    began, shapes = time.process_time(), collision_shapes(graph)
    counts = Counter({'ms': round(1000 * (time.process_time() - began)), 'nodes': len(shapes)})
    points = {node.id: node.points for node in graph.nodes if node.points is not None}
    tree = KDTree(np.vstack(list(points.values())))
    ids = np.append(np.repeat(list(points), list(map(len, points.values()))), 0)
    wholes: Mapping[int, Sequence[Box]] = {i: [graph.node(i).solid] for i in shapes}
    taken = {0} | {node.id for node in graph.nodes if node.kind.structural}
    for thing in sorted(things, key=lambda one: -np.linalg.norm(np.ptp(one.points, axis=0))):
        marks = np.array(thing.points)
        owners = Counter(ids[tree.query(marks, distance_upper_bound=REACH)[1]].tolist())
        own = {i for i, count in owners.items() if 2 * count >= len(marks)} - taken
        taken |= own
        if thing.on and thing.on not in STRUCTURE:
            counts['own' if own else 'merged'] += 1
            for name, boxes in ('shapes', shapes), ('boxes', wholes):
                inside = any(_held(boxes[i], marks).mean() >= 0.5 for i in boxes.keys() - own)
                counts[f'{"own" if own else "merged"} in {name}'] += inside
    for i in shapes.keys() & points.keys():
        counts['points'] += len(points[i])
        counts['covered'] += int(_held(shapes[i], points[i], NEAR).sum())
        counts['shapes'] += len(shapes[i])
    return counts


def intrusions(path: Path | None, config: Config) -> Iterator[str]:
    total = Counter[str]()
    for room in marked_rooms(path):
        total += (counts := score(mapped(room, config).graph(), room.reference.objects))
        yield f'{room.name}: {summary(counts)}'
    yield f'All: {summary(total)}'


def summary(counts: Counter[str]) -> str:
    return (
        f'of {counts["own"]} things on tops that have a node, {counts["own in shapes"]} lie in '
        f"another's shapes ({counts['own in boxes']} in another's box); of {counts['merged']} "
        f'that have none, {counts["merged in shapes"]}; '
        f'{counts["shapes"] / counts["nodes"]:.1f} shapes and {counts["ms"] / counts["nodes"]:.0f} '
        f'ms a node; {counts["covered"] / counts["points"]:.1%} of points are covered'
    )
