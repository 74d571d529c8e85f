"""Choosing the frame of a recording that shows a change best."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.rendering.goal_image.cutouts import Sources
from scene_graph_ros.rendering.goal_image.drawing import GoalImage, goal_image
from scene_graph_ros.rendering.goal_image.sight import OutOfView, changes_of, fitness, unseen
from scene_graph_ros.rendering.keyframes import SourceFrames, sharpness
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.recording import Recording


class FrameChoice(NamedTuple):
    """A frame, its number, and the recording's keyframes. `best` is None if no frame would do."""

    frame: Frame
    number: int
    best: int | None
    keyframes: SourceFrames

    @property
    def advice(self) -> str:
        """For a frame that does not show what was asked."""
        return 'no frame shows it' if self.best is None else f'frame {self.best} shows it'


def choose_frame(
    path: Path,
    graph: SceneGraph | None,
    worth: Callable[[Frame], float] | None,
    number: int | None,
    config: Config,
) -> FrameChoice:
    """Frame `number`, or the one of most `worth` allowing for blur, or else the middle one."""
    scores: list[float] = []
    chosen, keyframes = None, SourceFrames()
    with Recording(path, config.input, depthless=graph is None) as recording:
        number = recording.count // 2 if number is None and worth is None else number
        for frame in recording.frames():
            if graph:
                graph.check_frame(recording.frame_id)
            score = worth(frame) if worth and frame.color is not None else 0
            score *= sharpness(np.asarray(frame.color)) if score else 0
            if len(scores) == number or (number is None and score > max(scores, default=-1)):
                chosen = frame, len(scores)
            scores.append(score)
            if graph and config.ldi.memory:
                keyframes.keep(frame)
    if chosen is None:
        raise InputError(
            f'{path} has {len(scores)} usable frames; give --frame from 0 to {len(scores) - 1}'
        )
    return FrameChoice(*chosen, int(np.argmax(scores)) if max(scores) else None, keyframes)


def worth_for(goal: Goal, recalled: bool) -> Callable[[Frame], float]:
    """How well a frame shows a goal's changes, and the furniture that its edits name."""
    changes, named = list(changes_of(goal)), {step.edit.get('object') for step in goal.steps}
    beside = [n.box for n in goal.before.nodes if n.box and n.id in named and not n.kind.structural]
    return lambda frame: fitness(frame, changes, beside, recalled)


def from_recording(
    path: Path, goal: Goal, number: int | None, sources: Sources, config: Config
) -> tuple[int, GoalImage]:
    """In frame `number`, or else in the one that shows the changes best. Also says which."""
    changes, recalled = list(changes_of(goal)), config.ldi.memory
    choice = choose_frame(path, goal.before, worth_for(goal, recalled), number, config)
    if missed := unseen(choice.frame, changes, recalled):
        several = choice.best is None and len(changes) > 1
        raise OutOfView(missed, 'no frame shows all that is edited' if several else choice.advice)
    image = goal_image(choice.frame, goal, sources=sources, memory=choice.keyframes, config=config)
    return choice.number, image
