"""Timings, each beside its peer on the same frames."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.evaluation.processes import command, timed_command
from scene_graph_ros.fusion.integration import VOXEL_SIZE, fuse_view
from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.poses import invert, pose
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.mapping.warmup import warm_up
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.poses.gravity import pose_of
from scene_graph_ros.sim.rooms import make_room
from scene_graph_ros.sim.tours import CAMERA
from scene_graph_ros.sim.walk import walk

WARM_UP = 50  # frames; enough to reach a commit of the rooms
STARTS = 5
ROOM_PITCH = (5.3, 7.2)  # metres; the largest of the rooms, and a wall
VISIT, CORRECT_EVERY, GRAPH_EVERY = 170, 40, 28  # frames; graphs fall all along a commit's span


class Stopwatch:
    """Adds up the time inside its `with` blocks: on the clock, and of CPU over all threads."""

    def __init__(self) -> None:
        self.seconds = np.zeros(2)

    def __enter__(self) -> None:
        self.seconds -= time.perf_counter(), time.process_time()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.perf_counter(), time.process_time()


def stream(frames: list[Frame], config: Config) -> Iterator[str]:
    """The mapper beside Open3D. Each first runs on a few frames, which loads its code."""
    camera, rate = frames[0].camera, (len(frames) - 1) / (frames[-1].stamp - frames[0].stamp)
    yield f'{len(frames)} frames of {camera.width}x{camera.height} at {rate:.0f} Hz; ms a frame:'
    contenders: dict[str, Callable[[list[Frame], Config, Stopwatch], str]] = {
        'ours, depth and colour into voxels, no objects': _fusion,
        'ours, no detector, one graph at the end': _mapping,
        'ours, no detector, two graphs a second': partial(_mapping, period=0.5),
        'Open3D VoxelBlockGrid, depth and colour': _open3d,
    }
    for name, run in contenders.items():
        run(frames[:WARM_UP], config, Stopwatch())
        result = run(frames, config, watch := Stopwatch())
        clock, cpu = 1000 * watch.seconds / len(frames)
        yield f'  {name}: {clock:.1f}, and {cpu:.1f} of CPU ({result})'


def _mapping(
    frames: list[Frame], config: Config, watch: Stopwatch, period: float = math.inf
) -> str:
    """With a graph every `period` seconds of the recording, and one at the end."""
    mapper, due = Mapper(config), frames[0].stamp + period
    with watch:
        for frame in frames:
            mapper.add(frame)
            if frame.stamp >= due:
                mapper.graph()
                due = frame.stamp + period
        mapper.graph()
    return f'{mapper.scans} frames needed fusing'


def _fusion(frames: list[Frame], config: Config, watch: Stopwatch) -> str:
    """The mapper's first stage alone, on every frame."""
    grid = VoxelMap(VOXEL_SIZE)
    with watch:
        for scan, frame in enumerate(frames):
            view = Surface.of(frame.depth, frame.camera), frame.color, pose_of(frame)
            grid.erase(fuse_view(grid, scan, *view, config.map.max_depth)[1])
    return f'{len(grid):,} voxels'


def _open3d(frames: list[Frame], config: Config, watch: Stopwatch) -> str:
    """Its fastest TSDF, at our voxel size."""
    import open3d as o3d

    kinds, max_depth = (o3d.core.float32, o3d.core.uint16, o3d.core.uint16), config.map.max_depth
    grid = o3d.t.geometry.VoxelBlockGrid(
        ('tsdf', 'weight', 'color'), kinds, (1, 1, 3), VOXEL_SIZE, 8, 50_000
    )
    for frame in frames:
        color, depth = map(o3d.t.geometry.Image, (frame.color, (1000 * frame.depth).astype('u2')))
        view = o3d.core.Tensor(frame.camera.matrix), o3d.core.Tensor(invert(pose_of(frame)))
        with watch:
            blocks = grid.compute_unique_block_coordinates(depth, *view, 1000.0, max_depth, 4.0)
            grid.integrate(blocks, depth, color, *view, 1000.0, max_depth, 4.0)
    return f'{len(grid.extract_point_cloud().point.positions):,} surface points'


def whole_replay(bag: Path, config: Config, folder: Path) -> Iterator[str]:
    seconds, peak = timed_command(command(['replay', bag], config, folder), folder)
    yield f'Replay of {bag.name}, start to finish: {seconds:.1f} s, peak {peak / 1024:.2f} GiB'


def cold_starts(graph: Path, folder: Path) -> Iterator[str]:
    """The commands that answer from a saved graph, each in a new process."""
    yield f'Seconds from start to finish, the median of {STARTS}:'
    for name, *rest in (
        ('find', 'floor'),
        ('tidy', '--out', 'tidied'),
        ('imagine', '--edit', 'add box on floor', '--out', 'imagined'),
        ('export', '--out', 'exported.glb'),
    ):
        line = command([name, graph, *rest], None, folder)
        yield f'  {name}: {np.median([timed_command(line, folder)[0] for _ in range(STARTS)]):.2f}'


def in_room(frames: Iterable[Frame], number: int) -> Iterator[Frame]:
    """A walk, moved to one room of a floor whose rooms stand in rows of ten."""
    place = pose((number % 10 * ROOM_PITCH[0], number // 10 * ROOM_PITCH[1], 0))
    for frame in frames:
        yield replace(
            frame, world_T_camera=place @ pose_of(frame), stamp=frame.stamp + 100 * number
        )


def localized(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A walk on odometry that slips by 8 cm between a localizer's corrections."""
    for i, frame in enumerate(frames):
        corrections, slip = divmod(0.08 * i / CORRECT_EVERY + 1e-9, 0.08)
        world_T_camera = pose((slip, 0, 0)) @ pose_of(frame)
        world_T_odom = pose((-0.08 * corrections, 0, 0))
        yield replace(frame, world_T_camera=world_T_camera, world_T_odom=world_T_odom)


def mapped_floor(config: Config, rooms: int) -> Mapper:
    tours = [list(walk(make_room(seed), frames=32, camera=CAMERA)) for seed in range(4)]
    mapper = Mapper(config)
    for number in range(rooms):
        for frame in in_room(tours[number % len(tours)], number):
            mapper.add(frame)
    return mapper


def building(config: Config, rooms: int = 100) -> Iterator[str]:
    """The same walk in an empty map, and as the last room of a floor that is already mapped."""
    warm_up()
    yield from one_more_room(mapped_floor(config, rooms - 1), rooms - 1)


def one_more_room(floor: Mapper, rooms: int) -> Iterator[str]:
    """With corrections of the pose, and from the first graph on with one of the user's."""
    mappers, visit = (Mapper(floor.config), floor), list(walk(make_room(0), frames=VISIT))
    walks = localized(visit), localized(in_room(visit, rooms))
    adding, asking = np.zeros(2), np.zeros((VISIT // GRAPH_EVERY, 2))
    for i, frames in enumerate(zip(*walks, strict=True), start=1):
        # In turn, so that the machine's load weighs on both alike.
        for side, (mapper, frame) in enumerate(zip(mappers, frames, strict=True)):
            adding[side] += _cpu_ms(partial(mapper.add, frame)) / VISIT
            if i == GRAPH_EVERY:
                newest = max(node.id for node in objects_of(mapper.graph()))
                mapper.correct({'op': 'rename', 'nodes': [newest], 'label': 'parcel'})
            elif i % GRAPH_EVERY == 0:
                asking[i // GRAPH_EVERY - 1, side] = _cpu_ms(mapper.graph)
    graph = floor.graph()
    yield (
        f'{len(graph.rooms)} rooms with {len(graph.nodes)} nodes and '
        f'{len(floor.scene.grid) / 1e6:.0f} million voxels; mean ms of CPU:'
    )
    for name, (alone, large) in (('add', adding), ('graph', asking[1:].mean(axis=0))):
        yield f'  {name}: {alone:.1f} in the first, {large:.1f} in the last ({large / alone:.2f}x)'


def _cpu_ms(task: Callable[[], object]) -> float:
    watch = Stopwatch()
    with watch:
        task()
    return 1000 * float(watch.seconds[1])
