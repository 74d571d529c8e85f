"""How long a goal image takes, and how many LDIs a second are built while things are hidden."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.graph.model import Node
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.planning.goal import imagine
from scene_graph_ros.rendering.goal_image.drawing import goal_image
from scene_graph_ros.rendering.goal_image.sight import Alteration, fitness
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.removal.hiding import hide_live
from scene_graph_ros.sensors.frame import Frame

THINGS, LIVE_FRAMES = 6, 10


def timings(frames: Sequence[Frame], config: Config) -> Iterator[str]:
    """On the largest loose things of the frames' own map. The first only warms things up."""
    mapper, memory = Mapper(config.changed({'detector.model': 'none'})), SourceFrames()
    for frame in frames:
        mapper.add(frame)
        memory.keep(frame)
    graph = mapper.graph()
    bearing = {edge.object for edge in graph.supports().values()}
    loose = [n for n in objects_of(graph) if n.id not in bearing and max(n.solid.size) < 0.8]
    if len(things := sorted(loose, key=lambda n: -n.solid.volume)[:THINGS]) < 2:
        raise InputError('these frames show too few things to remove')
    # The graph's message has no points.
    boxes = replace(graph, nodes=[replace(n, points=None, colors=None) for n in graph.nodes])
    rows, unused = [], list(frames)
    for node in things:
        unused.sort(key=partial(_worth, node))
        edits, frame = imagine(graph, [f'remove {node.id}'], config=config), unused.pop()
        draw = partial(goal_image, frame, edits, memory=memory, config=config)
        live = [
            [
                _ms(partial(hide_live, one, boxes, names, memory, config))
                for one in unused[-LIVE_FRAMES:]
            ]
            for names in ([node.id], None)
        ]
        rows.append([_ms(draw), _ms(draw), *np.median(live, axis=1)])
    camera = frames[0].camera
    yield f'{len(things) - 1} things, at {camera.width}x{camera.height}; median and largest ms:'
    names = (
        'goal image of a new frame',
        'again',
        'live LDI with one thing hidden',
        'with all hidden',
    )
    for name, times in zip(names, np.transpose(rows[1:]), strict=True):
        yield f'  {name}: {np.median(times):.0f}, {times.max():.0f}'


def _worth(node: Node, frame: Frame) -> float:
    return fitness(frame, [Alteration(node, None)])


def _ms(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)
