"""What corrections of the pose do to simulated flats."""

import math
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from scene_graph_ros.config import Config
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.geometry.arrays import Lengths
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.mapping.warmup import warm_up
from scene_graph_ros.research.tables.flats import FLATS
from scene_graph_ros.sensors.poses.gravity import pose_of
from scene_graph_ros.sim.buildings import Building, make_flat
from scene_graph_ros.sim.tours import Drift, tour, true_poses

NEAR = 0.7  # metres; more than the drift, so that a stray copy counts against its object
FAULTS = ('duplicates', 'stray nodes', 'ids lost')


class Walked(NamedTuple):
    graph: SceneGraph
    steady: SceneGraph  # when the drift began
    shifts: Lengths  # metres by which the closure moved each voxel that was mapped by then
    seconds: float  # of CPU, for the frame that closed the loop


def walked(flat: Building, drift: Drift, config: Config) -> Walked:
    mapper, steady, shifts, seconds = Mapper(config), SceneGraph(()), np.zeros(1), 0.0
    # The drift has begun by the time that the tour parts from one through the steady rooms alone.
    paths = zip(true_poses(flat), true_poses(flat, drift.steady_rooms), strict=False)
    onset, last = next(i for i, (a, b) in enumerate(paths) if not np.allclose(a, b)), np.eye(4)
    for i, frame in enumerate(tour(flat, drift=drift)):
        assert frame.world_T_odom is not None
        if i == onset:
            steady, scans = mapper.graph(), mapper.scans
        if np.allclose(frame.world_T_odom, last):
            mapper.add(frame)
            continue
        grid, last = mapper.scene.grid, frame.world_T_odom
        old = grid.alive()
        old = old[grid.voxels['born'][old] < scans]
        before, start = grid.read(old), time.process_time()
        mapper.add(frame)
        seconds, after = time.process_time() - start, grid.read(old)
        same = (after['hits'] > 0) & (after['born'] == before['born'])
        shifts = np.linalg.norm(after['point'] - before['point'], axis=1)[same]
    return Walked(mapper.graph(), steady, shifts, seconds)


def nodes_by_item(graph: SceneGraph, building: Building) -> dict[int, int]:
    """For each object node, the nearest true item of its label, if there is one near."""
    found = {}
    for node in objects_of(graph):
        alike = [item for item in building.items if item.label == node.label]
        gaps = [np.linalg.norm(np.subtract(item.box.center, node.solid.center)) for item in alike]
        if gaps and min(gaps) < NEAR + max(alike[np.argmin(gaps)].box.size) / 2:
            found[node.id] = alike[np.argmin(gaps)].id
    return found


def counted(one: Walked, flat: Building) -> dict[str, int]:
    """A duplicate is a second node of a true item. A stray node is of no item."""
    was, now = nodes_by_item(one.steady, flat), nodes_by_item(one.graph, flat)
    items, kept = set(now.values()), {item for _, item in was.items() & now.items()}
    faults = (
        len(now) - len(items),
        len(objects_of(one.graph)) - len(now),
        len({*was.values()} - kept),
    )
    return {'objects': len(items), **dict(zip(FAULTS, faults, strict=True))}


def room_overlap(graph: SceneGraph, flat: Building) -> float:
    """The mean IoU of each true room with the graph's room that fits it best."""
    ours = np.array([room.polygon for room in graph.rooms])[:, None]
    true = [room.outline for room in flat.rooms]
    shared = shapely.area(shapely.intersection(ours, true))
    ious = shared / (shapely.area(ours) + shapely.area(true) - shared)
    return float(ious.max(axis=0, initial=0).mean())


def routine(config: Config) -> str:
    """Four corrections of 8 cm, as a localizer makes them, 20 m from a saved room."""
    frames, mapper = list(tour(make_flat(0), drift=Drift(0, 0), rooms=1)), Mapper(config)
    for frame in frames:
        mapper.add(frame)
    with tempfile.TemporaryDirectory() as folder:
        mapper.save(path := Path(folder, 'map.npz'))
        mapper.resume(path)
    before = mapper.graph().nodes
    for i, frame in enumerate(frames[:20]):
        world_T_odom = pose((0.08 * (i // 4), 0, 0))
        world_T_camera = world_T_odom @ pose((20, 0, 0)) @ pose_of(frame)
        mapper.add(replace(frame, world_T_camera=world_T_camera, world_T_odom=world_T_odom))
    after = mapper.graph()
    most = max(math.dist(n.solid.center, after.node(n.id).solid.center) for n in before)
    return f'Four 8 cm corrections 20 m from a saved room moved its nodes {100 * most:.1f} cm'


def loops(config: Config, seeds: Iterable[int] = FLATS) -> Iterator[str]:
    """Half a metre of drift after the first two rooms, and a loop closure on the return."""
    warm_up()
    yield routine(config)
    totals, worst = Counter[str](), 0.0
    for seed in seeds:
        one = walked(flat := make_flat(seed), Drift(), config)
        totals.update(counts := counted(one, flat))
        worst = max(worst, moved := 100 * float(one.shifts.mean()))
        yield (
            f'  flat {seed}: {_listed(counts)}; the steady rooms moved {moved:.2f} cm, and no '
            f'voxel of them over {100 * one.shifts.max():.1f}; room IoU '
            f'{room_overlap(one.graph, flat):.2f}; closing took {one.seconds:.1f} s of CPU'
        )
        if counts['duplicates']:  # a thing may also come in pieces without any drift
            yield f'    with no drift: {_listed(counted(walked(flat, Drift(0, 0), config), flat))}'
    yield f'In all: {_listed(totals)}; the steady rooms of a flat moved {worst:.2f} cm at worst'


def _listed(counts: dict[str, int]) -> str:
    return ', '.join(f'{count} {name}' for name, count in counts.items())
