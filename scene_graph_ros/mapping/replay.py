"""Mapping a whole recording."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from scene_graph_ros.config import Config
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.nets.blas import one_blas_thread
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.poses.gravity import pose_of
from scene_graph_ros.sensors.recordings.recording import Recording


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


@one_blas_thread()
def replay(
    recording: Recording, config: Config, progress: Callable[[], None] = lambda: None
) -> Replay:
    """Map every scan of an open recording, calling `progress` after each."""
    seconds, mark = (
        dict.fromkeys(('loading the detector', 'reading', 'mapping and naming'), 0.0),
        time.perf_counter(),
    )

    def lap(stage: str) -> None:
        nonlocal mark
        seconds[stage] += -mark + (mark := time.perf_counter())

    mapper = None
    path, stamps = list[list[float]](), []
    for scan in recording:
        lap('reading')
        if mapper is None:  # only now, so that a bad recording is refused at once
            needed = recording.has_color and isinstance(scan, Frame)
            mapper = Mapper(config, colored=needed)
            lap('loading the detector')
        if synchronizer := recording.synchronizer:
            if path and not synchronizer.world.continues(mapper.frame_id):
                recording.health.note(
                    'restart',
                    f'the first {len(path)} frames came before TF reached {recording.frame_id!r}, '
                    'and are left out',
                )
                mapper.reset()
                path = []
            if isinstance(scan, Frame) or scan.world_T_sensor is not None:
                path.append(pose_of(scan)[:3, 3].tolist())
        mapper.frame_id = recording.frame_id
        mapper.add(scan)
        stamps.append(scan.stamp)
        progress()
        lap('mapping and naming')
    assert mapper
    graph = mapper.graph()
    lap('mapping and naming')
    return Replay(recording, config, mapper, graph, path, max(stamps) - min(stamps), seconds)
