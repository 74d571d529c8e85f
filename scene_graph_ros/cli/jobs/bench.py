"""`scene-graph bench`: the parts, and what they run on."""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from scene_graph_ros.cli.options import needing_ros
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.evaluation.processes import command, timed_command
from scene_graph_ros.research.benchmarks import features, loops, removal, search, speed, warping
from scene_graph_ros.research.inputs import MAX_FRAMES, frames_of
from scene_graph_ros.research.tables import accuracy
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sim.bag import messages, write_bag
from scene_graph_ros.sim.rooms import make_room
from scene_graph_ros.sim.walk import walk

USUAL = ('features', 'stream', 'warp', 'services', 'robot', 'passthrough')
SIMULATED = ('features', 'services', 'building', 'drift', 'store')


def _over_dds() -> ModuleType:
    with needing_ros():
        from scene_graph_ros.research.benchmarks import nodes as bench
    return bench


def measure(
    parts: list[str], recording: Path | None, minutes: float, config: Config
) -> Iterator[str]:
    """Lines of results. Without a `recording`, everything runs on simulated rooms."""
    blind = config.changed({'detector.model': 'none'})

    def frames(count: int, rate: float) -> list[Frame]:
        return frames_of(recording, count, rate, config)

    def store() -> Iterator[str]:
        from scene_graph_ros.research.tables.retrieval import large_store

        return large_store(config)

    def concept_graphs() -> Iterator[str]:
        from scene_graph_ros.research.benchmarks.concept_graphs import side_by_side

        return side_by_side(recording, config)

    def networks() -> Iterator[str]:
        from scene_graph_ros.research.benchmarks.networks import timings

        return timings(frames(20, 5), config)

    def headset() -> Iterator[str]:
        from scene_graph_ros.research.benchmarks.editor import stream

        return stream(frames(60, 1), config)

    with tempfile.TemporaryDirectory() as folder:

        @cache
        def bag() -> Path:
            if recording is None:
                write_bag(Path(folder, 'simulated'), messages(walk(make_room(0))))
            return (recording or Path(folder, 'simulated')).absolute()

        @cache
        def workloads() -> list[features.Workload]:
            own = config.model_copy(update={'input': Config().input})
            made = [
                features.Workload(Path(folder, str(times)), times, own) for times in features.TIMES
            ]
            for workload in made:
                workload.write()
            return made

        @cache
        def saved() -> Path:
            """The input if it is a graph file; or else the graph of its replay."""
            if bag().suffix == '.json':
                return bag()
            out = Path(folder, 'replayed')
            timed_command(command(['replay', bag(), '--out', out], config, out.parent), out.parent)
            return out / 'graph.json'

        def editor() -> Iterator[str]:
            from scene_graph_ros.cli.jobs.editing import recording_of
            from scene_graph_ros.research.benchmarks.editor import page

            return page(saved(), recording_of(saved()), config, Path(folder))

        stream = cache(lambda: frames(MAX_FRAMES, 30))
        known: dict[str, Callable[[], Iterator[str]]] = {
            'features': lambda: features.timings(workloads()),
            'services': lambda: _over_dds().services(workloads()),
            'replay': lambda: speed.whole_replay(bag(), config, Path(folder)),
            'stream': lambda: speed.stream(stream(), blind),
            'start': lambda: speed.cold_starts(saved(), Path(folder)),
            'warp': lambda: warping.timings(frames(60, 30)),
            'removal': lambda: removal.timings(frames(60, 5), config),
            'passthrough': lambda: _over_dds().passthrough(stream()[:180], config),
            'robot': lambda: _over_dds().robot(stream(), config),
            'soak': lambda: _over_dds().soak(stream(), minutes, config),
            'loop': lambda: accuracy.looped(bag(), config),
            'building': lambda: speed.building(blind),
            'drift': lambda: loops.loops(blind),
            'search': lambda: search.timings(recording, config),
            'editor': editor,
            'headset': headset,
            'store': store,
            'networks': networks,
            'conceptgraphs': concept_graphs,
        }
        for part in parts:
            if part not in known:
                raise InputError(unknown('part', part, known))
        for part in parts or USUAL:
            yield f'{part}, on {(part not in SIMULATED and recording) or "simulated rooms"}'
            yield from known[part]()
