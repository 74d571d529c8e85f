"""How long a goal image takes, and how many LDIs a second are built while things are hidden."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.geometry.arrays import Directions
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.rendering.goal_image.drawing import goal_image
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.removal.hiding import hide_live
from scene_graph_ros.rendering.sight import Alteration, fitness
from scene_graph_ros.sensors.frame import Frame

THINGS, LIVE_FRAMES = 6, 10
STEP = np.array([0.1, 0.1, 0])  # metres
STEPS = (
    'goal image of a new frame, with one thing removed',
    'then with another removed',
    'then with the first moved',
    'then with that moved elsewhere',
    'live LDI with one thing hidden',
    'with all hidden',
)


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
        frame = unused.pop()
        other = max((one for one in loose if one is not node), key=partial(_worth, frame=frame))
        edits = (node, None), (other, None), (node, STEP), (node, -STEP)
        drawn = [
            _ms(partial(goal_image, frame, _goal(graph, *edit), memory=memory, config=config))
            if _worth(edit[0], frame)
            else np.nan
            for edit in edits
        ]
        live = [
            [
                _ms(partial(hide_live, one, boxes, names, memory, config))
                for one in unused[-LIVE_FRAMES:]
            ]
            for names in ([node.id], None)
        ]
        rows.append([*drawn, *np.median(live, axis=1)])
    camera = frames[0].camera
    yield f'{len(things) - 1} things, at {camera.width}x{camera.height}; median and largest ms:'
    for name, times in zip(STEPS, np.transpose(rows[1:]), strict=True):
        if len(times := times[np.isfinite(times)]):
            yield f'  {name}: {np.median(times):.0f}, {times.max():.0f}'


def _goal(graph: SceneGraph, node: Node, step: Directions | None) -> Goal:
    """With a node gone, or a step away. Only its picture is wanted, so it need not be feasible."""
    nodes = [one for one in graph.nodes if one is not node]
    if step is not None:
        return Goal(replace(graph, nodes=[*nodes, node.at(node.solid.moved(step))]), (), graph)
    return Goal(graph.among([one.id for one in nodes]), (), graph)


def _worth(node: Node, frame: Frame) -> float:
    return fitness(frame, [Alteration(node, None)])


def _ms(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)
