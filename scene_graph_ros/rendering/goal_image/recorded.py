"""Choosing the frame of a recording that shows a change best."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible, InputError
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.solver.ranking import Preference
from scene_graph_ros.rendering.goal_image.cutouts import Sources
from scene_graph_ros.rendering.goal_image.drawing import GoalImage, goal_image
from scene_graph_ros.rendering.goal_image.optics import focus
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.sight import (
    OutOfView,
    changes_of,
    fitness,
    in_view,
    unseen,
)
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.recording import Recording

BETTER = 1.4  # times the worth, for which a goal is placed anew and the recording is read again
POOR = 0.03  # a frame of less worth is a reason only if no frame shows the first goal at all
Solver = Callable[[Preference | None], Goal]


class FrameChoice(NamedTuple):
    """A frame, its number, and the recording's keyframes. `best` is None if no frame would do.

    `worth` is that of the frame.
    """

    frame: Frame
    number: int
    worth: float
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
            score *= focus(np.asarray(frame.color)) if score else 0
            if len(scores) == number or (number is None and score > max(scores, default=-1)):
                chosen = frame, len(scores), score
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


def better_shown(
    goal: Goal, worth: float, solve: Solver, frames: Sequence[Frame], recalled: bool
) -> Goal | None:
    """Another goal for the same edits, if one of these frames shows it much better than `worth`.

    An edit such as 'add vase on table' allows many places, and the camera may have missed some.
    """
    if not frames or not any(change.new for change in changes_of(goal)):
        return None
    focuses = {frame: focus(frame.color) for frame in frames if frame.color is not None}
    try:
        other = solve(partial(in_view, focuses))
    except Infeasible:  # one edit's place may leave none for the next
        return None
    worth_of, least = worth_for(other, recalled), max(BETTER * worth, POOR) if worth else 0
    return other if any(worth_of(f) * one > least for f, one in focuses.items()) else None


def from_recording(
    path: Path, solve: Solver, number: int | None, sources: Sources, config: Config
) -> tuple[int, GoalImage]:
    """In frame `number`, or else in the one that shows the changes best. Also says which.

    `solve` gives the goal, for a preference between the places that its edits allow.
    """
    goal, recalled = solve(None), config.ldi.memory
    choice = choose_frame(path, goal.before, worth_for(goal, recalled), number, config)
    frames = [one.frame for one in choice.keyframes.kept] if number is None else [choice.frame]
    if other := better_shown(goal, choice.worth, solve, frames, recalled):
        goal = other
        if number is None:
            choice = choose_frame(path, goal.before, worth_for(goal, recalled), None, config)
    changes = list(changes_of(goal))
    if missed := unseen(choice.frame, changes, recalled):
        several = choice.best is None and len(changes) > 1
        raise OutOfView(missed, 'no frame shows all that is edited' if several else choice.advice)
    image = goal_image(choice.frame, goal, sources=sources, memory=choice.keyframes, config=config)
    return choice.number, image
