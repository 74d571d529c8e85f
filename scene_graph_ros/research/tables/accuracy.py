"""Accuracy on simulated rooms, and steadiness over a long run."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from scene_graph_ros.config import Config
from scene_graph_ros.evaluation.objects import Score, objects_of, score_changes, score_objects
from scene_graph_ros.evaluation.processes import mebibytes
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.recording import Recording
from scene_graph_ros.sim.rooms import change_room, make_room
from scene_graph_ros.sim.walk import CAMERA, START, walk

ROOMS = range(10)
PASSES = 10


def mapped(mapper: Mapper, frames: Iterable[Frame]) -> SceneGraph:
    for frame in frames:
        mapper.add(frame)
    return mapper.graph()


def two_visits(seed: int, config: Config, camera: Camera = CAMERA) -> tuple[Score, Score]:
    """With the true masks: the objects of the first visit, and the changes seen on the second."""
    room, mapper = make_room(seed), Mapper(config)
    later = change_room(room, 1)
    before = mapped(mapper, walk(room, camera=camera))
    mapper.events()
    after = mapped(mapper, walk(later, 1, camera=camera, start=START + 100))
    truths = room.graph(), later.graph()
    return score_objects(before, truths[0]), score_changes((before, after), truths, mapper.events())


def with_masks(config: Config) -> Iterator[str]:
    objects, changes = map(
        Score.total, zip(*(two_visits(seed, config) for seed in ROOMS), strict=True)
    )
    yield f'{len(ROOMS)} simulated rooms, given the true masks:'
    yield f'  objects: {objects}'
    yield f'  changes between two visits: {changes}'


def with_detector(config: Config) -> Iterator[str]:
    mapper, scores = Mapper(config), []
    for room in map(make_room, ROOMS):
        mapper.reset()
        graph = mapped(mapper, (replace(frame, masks=None) for frame in walk(room)))
        scores.append([score_objects(graph, room.graph(), labelled) for labelled in (True, False)])
    named, any_name = map(Score.total, zip(*scores, strict=True))
    yield f'{len(ROOMS)} simulated rooms, with the detector {config.detector.model}:'
    yield f'  objects: {named}'
    yield f'  whatever the label: {any_name}'


def looped(bag: Path, config: Config) -> Iterator[str]:
    mapper, rows = Mapper(config), []
    for _ in range(PASSES):
        with Recording(bag, config.input) as recording:
            for scan in recording:
                mapper.add(scan)
        rows.append((len(objects_of(mapper.graph())), round(mebibytes())))
    yield f'{bag.name} {PASSES} times over, after each pass:'
    yield f'  objects: {" ".join(str(row[0]) for row in rows)}'
    yield f'  resident MiB: {" ".join(str(row[1]) for row in rows)}'
