"""The goal image of a recording: a goal that it shows well, in the frame that does so best."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.solver.ranking import Preference
from scene_graph_ros.rendering.frame_choice import choose_frame
from scene_graph_ros.rendering.goal_image.cutouts import Sources
from scene_graph_ros.rendering.goal_image.drawing import GoalImage, goal_image
from scene_graph_ros.rendering.goal_image.optics import focus
from scene_graph_ros.rendering.sight import (
    OutOfView,
    changes_of,
    fitness,
    in_view,
    unseen,
)
from scene_graph_ros.sensors.frame import Frame

BETTER = 1.4  # times the worth, for which a goal is placed anew and the recording is read again
POOR = 0.03  # a frame of less worth is a reason only if no frame shows the first goal at all
Solver = Callable[[Preference | None], Goal]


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
    first = choice.shortlist[0]
    frames = [one.frame for one in choice.keyframes.kept] if number is None else [first.frame]
    if other := better_shown(goal, first.worth, solve, frames, recalled):
        goal = other
        if number is None:
            choice = choose_frame(path, goal.before, worth_for(goal, recalled), None, config)
    changes = list(changes_of(goal))
    if missed := unseen(choice.shortlist[0].frame, changes, recalled):
        several = choice.best is None and len(changes) > 1
        raise OutOfView(missed, 'no frame shows all that is edited' if several else choice.advice)
    return choice.neatest(
        partial(goal_image, edits=goal, sources=sources, memory=choice.keyframes, config=config)
    )
