"""Every feature, timed from Python and the command line, at the usual size and ten times it."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import scene_graph_ros as sg
from scene_graph_ros.catalogue.layouts import layouts
from scene_graph_ros.config import Config
from scene_graph_ros.evaluation.processes import command, mebibytes, timed_command
from scene_graph_ros.mapping.replay import replay
from scene_graph_ros.rendering.sight import changes_of, fitness
from scene_graph_ros.research.inputs import hall
from scene_graph_ros.research.training.graphs import Variants
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.pairs import read_pair
from scene_graph_ros.sensors.recordings.recording import Recording
from scene_graph_ros.sim.bag import messages, write_bag
from scene_graph_ros.sim.render import Renderer
from scene_graph_ros.sim.rooms import make_room
from scene_graph_ros.sim.walk import CAMERA, Noise, walk

SEED = 47  # of a held-out room, which nothing was tuned on
TIMES = (1, 10)
FRAMES, PLACES = 60, 100
FURNITURE = {1: 10, 10: 50}  # no class is used more often than in a training room, so 100 never fit
ENOUGH = 1.5  # seconds of repeats


@dataclass(frozen=True)
class Workload:
    """Files in `folder`, with `times` the usual frames, pixels, objects and places."""

    folder: Path
    times: int
    config: Config

    def write(self) -> None:
        self.folder.mkdir()
        room, rng = make_room(SEED), np.random.default_rng(SEED)
        frames = walk(room, frames=FRAMES * self.times, rate=5 * self.times)
        write_bag(self.folder / 'bag', messages(replace(frame, masks=None) for frame in frames))
        room.graph().save(self.folder / 'room.json')
        hall(self.times, SEED).save(self.folder / 'hall.json')
        changes = list(changes_of(self.goal))
        eye = max(walk(room, frames=30), key=lambda frame: fitness(frame, changes)).world_T_camera
        np.save(self.folder / 'eye.npy', np.asarray(eye))
        color, depth = Noise().spoil(Renderer(room).view(self.camera, np.asarray(eye)), rng)
        cv2.imwrite(str(self.folder / 'color.png'), color[..., ::-1])
        cv2.imwrite(str(self.folder / 'depth.png'), np.rint(1000 * depth).astype(np.uint16))
        rooms = [
            Variants([]).of(layouts()[i % len(layouts())].graph(), rng)
            for i in range(PLACES * self.times)
        ]
        with sg.Places(self.folder / 'places.db') as places:
            places.add_all([('hall', self.hall), *((str(i), one) for i, one in enumerate(rooms))])

    @property
    def camera(self) -> sg.Camera:
        return CAMERA.resized(*(2 * round(side * math.sqrt(self.times) / 2) for side in (640, 480)))

    @property
    def lens(self) -> str:
        return ','.join(map(str, self.camera.lens))

    @cached_property
    def frame(self) -> Frame:
        settings = self.config.changed({'input.intrinsics': self.lens}).input
        frame = read_pair(self.folder / 'color.png', self.folder / 'depth.png', settings)
        return replace(frame, world_T_camera=np.load(self.folder / 'eye.npy'))

    @cached_property
    def photo(self) -> Frame:
        return Frame(color=self.frame.color, camera=self.camera)

    @cached_property
    def hall(self) -> sg.SceneGraph:
        return sg.SceneGraph.load(self.folder / 'hall.json')

    @cached_property
    def room(self) -> sg.SceneGraph:
        return sg.SceneGraph.load(self.folder / 'room.json')

    @cached_property
    def edit(self) -> str:
        """The same ids serve the room and the hall, which starts with that room."""
        thing = next(node for node in reversed(self.room.nodes) if node.solid.bottom == 0)
        return f'{thing.id} on {self.room.find("table")[0].id}'

    @cached_property
    def goal(self) -> Any:
        return sg.imagine(self.room, [self.edit], config=self.config)

    @property
    def floor(self) -> tuple[float, float]:
        return 5 * math.sqrt(self.times), 4 * math.sqrt(self.times)

    @cached_property
    def places(self) -> sg.Places:
        return sg.Places(self.folder / 'places.db', self.config)

    def mapped(self) -> None:
        with Recording(self.folder / 'bag', self.config.input) as recording:
            replay(recording, self.config)

    def filled(self) -> None:
        v, u = np.indices(self.frame.depth.shape) / self.camera.height
        sg.inpaint(self.frame, np.hypot(u - 0.6, v - 0.6) < 0.12, self.config)


def _features(w: Workload) -> dict[str, tuple[Callable[[], object] | None, list[object]]]:
    """What Python calls, and the command. Each is empty where there is no such interface."""
    config, pair = w.config, ['color.png', 'depth.png', '--intrinsics', w.lens]
    learned, count = config.changed({'ldi.quality': 'learned'}), FURNITURE[w.times]
    return {
        'map': (w.mapped, ['replay', 'bag', '--out', 'map']),
        'ldi': (lambda: sg.build_ldi(w.frame, config=config), ['ldi', *pair, '--layers', 'two']),
        'learned object layers': (
            lambda: sg.build_ldi(w.frame, layers='objects', config=learned),
            ['ldi', *pair, '--set', 'ldi.quality=learned', '--layers', 'objects'],
        ),
        'ldi of a photo': (
            lambda: sg.build_ldi(w.photo, config=config),
            ['ldi', 'color.png', '--layers', 'two'],
        ),
        'inpaint': (w.filled, []),
        'imagine': (
            lambda: sg.imagine(w.hall, [w.edit], config=config),
            ['imagine', 'hall.json', '--edit', w.edit],
        ),
        'goal image': (
            lambda: sg.goal_image(replace(w.frame), [w.edit], w.room, config=config),
            ['imagine', 'bag', '--graph', 'room.json', '--edit', w.edit, '--out', 'image'],
        ),
        'goal image of a photo': (
            lambda: sg.goal_image(w.photo, ['add backpack on floor'], config=config),
            ['imagine', 'color.png', '--edit', 'add backpack on floor', '--out', 'photo'],
        ),
        'tidy': (lambda: sg.tidy(w.hall, config=config), ['tidy', 'hall.json']),
        'furnish': (
            lambda: sg.furnish('living room', w.floor, count, config=config),
            ['furnish', 'living room', '--size', '{},{}'.format(*w.floor), '--count', count],
        ),
        'dream and generate': (
            lambda: [
                sg.generate(sg.dream('bathroom', i, config), i, config) for i in range(w.times)
            ],
            [],
        ),
        'localize': (
            lambda: w.places.localize(w.hall),
            ['localize', 'hall.json', '--store', 'places.db'],
        ),
        'eval': (None, ['eval', 'bag', '--truth', 'room.json']),
    }


def _in_python(name: str, workload: Workload) -> tuple[float, float]:
    """The median seconds of the calls after the first, and the peak MiB."""
    call, marks = _features(workload)[name][0], list[float]()
    while call and (len(marks) < 2 or (marks[-1] - marks[0] < ENOUGH and len(marks) < 20)):
        call()
        marks.append(time.perf_counter())
    return float(np.median(np.diff(marks))), mebibytes(peak=True)


def cost(seconds: float, peak: float) -> str:
    return f'{f"{seconds:.1f} s" if seconds > 1 else f"{1000 * seconds:.0f} ms"}, {peak:.0f} MiB'


def timings(workloads: Sequence[Workload]) -> Iterator[str]:
    """Each in a process of its own. A command's time includes its start and its report."""
    folder = workloads[0].folder
    line = command(['--help'], None, folder)
    yield f'--help: {min(timed_command(line, folder)[0] for _ in range(5)):.2f} s'
    yield 'At the usual size; at ten times:'
    for name, (call, arguments) in _features(workloads[0]).items():
        if call:
            costs = []
            for workload in workloads:
                with ProcessPoolExecutor(1, get_context('spawn')) as pool:
                    costs.append(pool.submit(_in_python, name, replace(workload)).result())
            yield f'  {name}, Python: ' + '; '.join(cost(*one) for one in costs)
        if arguments:
            lines = (
                (command(_features(w)[name][1], w.config, w.folder), w.folder) for w in workloads
            )
            yield f'  {name}, command: ' + '; '.join(cost(*timed_command(*line)) for line in lines)
