"""`scene-graph bench`: the parts, and the frames that they run on."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.evaluation import accuracy, speed, views, warping
from scene_graph_ros.graph.formats import read_graphs
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings import Recording
from scene_graph_ros.sim.bag import messages, write_bag
from scene_graph_ros.sim.rooms import make_room
from scene_graph_ros.sim.walk import walk

MAX_FRAMES = 720
OF_GRAPHS = (
    'layouts',
    'goals',
    'tidy',
    'retrieval',
    'store',
    'naming',
    'cycle',
    'dreams',
    'furnish',
)


def measure(
    parts: list[str],
    recording: Path | None,
    config: Config,
    over_dds: Callable[[list[Frame], Config], Iterator[str]],
) -> Iterator[str]:
    """Lines of results. Without a `recording`, everything runs on simulated rooms."""
    blind = config.changed({'detector.model': 'none'})

    def frames(count: int, rate: float) -> list[Frame]:
        if recording is None:
            return [
                replace(frame, masks=None) for frame in walk(make_room(0), frames=count, rate=rate)
            ]
        with Recording(recording, config.input) as scans:
            found = [
                s for s in islice(scans, MAX_FRAMES) if isinstance(s, Frame) and s.color is not None
            ]
        if len(found) < 2:
            raise InputError(f'{recording} has too few RGB-D frames to time')
        return found[:: max(1, len(found) // count)]

    with tempfile.TemporaryDirectory() as folder:

        @cache
        def bag() -> Path:
            if recording is None:
                write_bag(Path(folder, 'simulated'), messages(walk(make_room(0))))
            return recording or Path(folder, 'simulated')

        known: dict[str, Callable[[], Iterator[str]]] = {
            'replay': lambda: speed.whole_replay(bag(), config),
            'stream': lambda: speed.stream(frames(MAX_FRAMES, 30), blind),
            'detector': lambda: speed.detector(
                [f.color for f in frames(20, 1) if f.color is not None], config
            ),
            'masks': lambda: accuracy.with_masks(blind),
            'objects': lambda: accuracy.with_detector(config),
            'loop': lambda: accuracy.looped(bag(), config),
            'warp': lambda: warping.timings(frames(60, 30)),
            'passthrough': lambda: over_dds(frames(MAX_FRAMES, 30)[:180], config),
            'views': lambda: views.later_frames(frames(MAX_FRAMES if recording else 240, 10)),
            'hidden': views.hidden_surfaces,
            'building': lambda: speed.building(blind),
            **{name: partial(_of_graphs, name, recording, config) for name in OF_GRAPHS},
        }
        for part in parts:
            if part not in known:
                raise InputError(unknown('part', part, known))
        yield f'Input: {recording or "simulated"}'
        for part in parts or list(known)[:4]:
            yield from known[part]()


def _of_graphs(part: str, path: Path | None, config: Config) -> Iterator[str]:
    """The parts that need no frames. They load torch, which the timings above must not."""
    from scene_graph_ros.evaluation import layouts, naming, retrieval, synthesis, tidying
    from scene_graph_ros.training.scans import scans

    if part in ('tidy', 'retrieval') and path is None:
        raise InputError(f'{part} needs real data; give it with --input, as the benchmarks say')

    def given(ours: Callable[[], list[SceneGraph]]) -> list[SceneGraph]:
        return read_graphs(path) if path else ours()

    def named() -> Iterator[str]:
        found = given(lambda: scans(Path('out/weights/scans'), held_out=True))
        return chain(naming.recall(found, config), naming.in_the_mapper(found, config))

    parts: dict[str, Callable[[], Iterator[str]]] = {
        'layouts': lambda: layouts.tables(given(layouts.held_out_parts), config),
        'goals': lambda: tidying.timings(config),
        'tidy': lambda: tidying.agreement(path or Path(), config),
        'retrieval': lambda: retrieval.tables(given(list), config),
        'store': lambda: retrieval.large_store(config),
        'naming': named,
        'cycle': lambda: naming.cycle(given(layouts.held_out_parts), config),
        'dreams': lambda: synthesis.dreams(config),
        'furnish': lambda: synthesis.ablations(config),
    }
    return parts[part]()
