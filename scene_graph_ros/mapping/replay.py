"""Mapping a whole recording."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from scene_graph_ros.config import Config
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.sensors.levelling import Scan, pose_of
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings import Recording
from scene_graph_ros.sensors.world import World


@dataclass(frozen=True)
class Replay:
    """What came of a recording. `seconds` says where the time went."""

    recording: Recording
    config: Config
    mapper: Mapper
    graph: SceneGraph
    path: list[list[float]]
    duration: float
    seconds: dict[str, float]


class Feeder:
    """Adds scans to a mapper, and starts the map again if they come to be in another world."""

    def __init__(self, mapper: Mapper) -> None:
        self._mapper, self._restarts = mapper, 0

    def add(self, scan: Scan, world: World | None) -> None:
        if world and world.restarts != self._restarts:
            self._restarts = world.restarts
            self._mapper.reset()
        self._mapper.frame_id = world.frame_id if world else 'map'
        self._mapper.add(scan)


def replay(recording: Recording, config: Config, progress: Callable[[], None] = lambda: None) -> Replay:
    """Map every scan of an open recording, calling `progress` after each."""
    seconds, mark = dict.fromkeys(('loading the detector', 'reading', 'mapping and naming'), 0.0), time.perf_counter()

    def lap(stage: str) -> None:
        nonlocal mark
        seconds[stage] += -mark + (mark := time.perf_counter())

    mapper = feeder = None
    path, stamps = [], []
    for scan in recording:
        lap('reading')
        if mapper is None or feeder is None:  # only now, so that a bad recording is refused at once
            needed = recording.has_color and isinstance(scan, Frame)
            mapper = Mapper(config if needed else config.changed({'detector.model': 'none'}))
            feeder = Feeder(mapper)
            lap('loading the detector')
        feeder.add(scan, recording.assembler.world if recording.assembler else None)
        if recording.assembler:
            path.append(pose_of(scan)[:3, 3].tolist())
        stamps.append(scan.stamp)
        progress()
        lap('mapping and naming')
    assert mapper
    graph = mapper.graph()
    lap('mapping and naming')
    return Replay(recording, config, mapper, graph, path, max(stamps) - min(stamps), seconds)
