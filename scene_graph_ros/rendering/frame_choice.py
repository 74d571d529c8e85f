"""Choosing the frame of a recording that shows a change best, and most neatly."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.poses import separation
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.rendering.goal_image.optics import focus
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.sight import OutOfView
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.recording import Recording

SHORTLIST = 4  # frames that are drawn, at most
APART = 0.03  # metres plus radians between them
RUNNER_UP = 0.5  # of the best frame's worth, which each has at least
NEAT = 3.0  # with fewer blemishes than this, no other frame is tried


class Candidate(NamedTuple):
    frame: Frame
    number: int
    worth: float


class Drawn(Protocol):
    @property
    def blemishes(self) -> float: ...


_Drawn = TypeVar('_Drawn', bound=Drawn)


class FrameChoice(NamedTuple):
    """The `shortlist` has the worthiest frames first, or only the one that was asked for.

    `best` is the number of the worthiest of all, or None if no frame would do.
    """

    shortlist: Sequence[Candidate]
    best: int | None
    keyframes: SourceFrames

    @property
    def advice(self) -> str:
        """For a frame that does not show what was asked."""
        return 'no frame shows it' if self.best is None else f'frame {self.best} shows it'

    def neatest(self, draw: Callable[[Frame], _Drawn]) -> tuple[int, _Drawn]:
        """The number of the frame whose picture is neatest for its worth, and that picture.

        An outline or a filling that goes wrong in one frame is often right in the next.
        """
        drawn, errors = list[tuple[Candidate, _Drawn]](), list[OutOfView]()
        for one in self.shortlist:
            try:
                drawn.append((one, draw(one.frame)))
            except OutOfView as error:
                errors.append(error)
            if drawn and drawn[-1][1].blemishes < NEAT:
                break
        if not drawn:
            raise errors[0]
        chosen, picture = max(drawn, key=lambda one: one[0].worth ** 0.5 / (1 + one[1].blemishes))
        return chosen.number, picture


def choose_frame(
    path: Path,
    graph: SceneGraph | None,
    worth: Callable[[Frame], float] | None,
    number: int | None,
    config: Config,
) -> FrameChoice:
    """Frame `number`, or those of most `worth` allowing for blur, or else the middle one."""
    scores, shortlist, keyframes = list[float](), list[Candidate](), SourceFrames()
    with Recording(path, config.input, depthless=graph is None) as recording:
        number = recording.count // 2 if number is None and worth is None else number
        for frame in recording.frames():
            if graph:
                graph.check_frame(recording.frame_id)
            score = worth(frame) if worth and frame.color is not None else 0
            score *= focus(np.asarray(frame.color)) if score else 0
            if number in (None, len(scores)):
                shortlist = shortlisted(shortlist, Candidate(frame, len(scores), score))
            scores.append(score)
            if graph and config.ldi.memory:
                keyframes.keep(frame)
    if not shortlist:
        raise InputError(
            f'{path} has {len(scores)} usable frames; give --frame from 0 to {len(scores) - 1}'
        )
    return FrameChoice(shortlist, int(np.argmax(scores)) if max(scores) else None, keyframes)


def shortlisted(shortlist: list[Candidate], new: Candidate) -> list[Candidate]:
    """With a new frame, if it is among the best and is better than any from its own place."""
    if shortlist and new.worth <= RUNNER_UP * shortlist[0].worth:
        return shortlist
    if any(one.worth >= new.worth for one in shortlist if _alike(one, new)):
        return shortlist
    ranked = [one for one in shortlist if not _alike(one, new)]
    ranked = sorted([*ranked, new], key=lambda one: -one.worth)[:SHORTLIST]
    return [one for one in ranked if one.worth >= RUNNER_UP * ranked[0].worth]


def _alike(one: Candidate, other: Candidate) -> bool:
    poses = one.frame.world_T_camera, other.frame.world_T_camera
    return poses[0] is None or poses[1] is None or sum(separation(poses[0], poses[1])) < APART
