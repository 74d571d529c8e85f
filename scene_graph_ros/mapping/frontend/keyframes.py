"""Choosing keyframes, and running the networks on them in the background."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial

from scene_graph_ros.errors import first_line, log
from scene_graph_ros.geometry.arrays import ColorImage, Indices, Pose
from scene_graph_ros.geometry.poses import separation
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.perception.embedding import ImageEmbeddings
from scene_graph_ros.perception.observations import Observation
from scene_graph_ros.perception.sharpness import sharpness_of


@dataclass
class KeyframeSelector:
    """Lets a pose through once it has moved, turned or waited enough since the last one."""

    metres: float
    radians: float
    seconds: float
    frames: int
    _pose: Pose | None = None
    _stamp: float = 0.0
    _refused: int = 0

    def opens(self, pose: Pose, stamp: float) -> bool:
        self._refused += 1
        if self._pose is not None and self._refused < self.frames:
            distance, angle = separation(pose, self._pose)
            waited = not 0 <= stamp - self._stamp < self.seconds
            if distance < self.metres and angle < self.radians and not waited:
                return False
        self._pose, self._stamp, self._refused = pose, stamp, 0
        return True


@dataclass(frozen=True)
class Crop:
    """Part of an image, in shares of its width and height."""

    left: float = 0.0
    top: float = 0.0
    side: float = 1.0

    def slices(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        rows, columns = (
            slice(round(start * size), max(round((start + self.side) * size), 1))
            for start, size in ((self.top, shape[0]), (self.left, shape[1]))
        )
        return rows, columns


@dataclass(frozen=True, eq=False)
class Percept:
    """What perception made of a keyframe: a window's embeddings, or named masks."""

    embeddings: ImageEmbeddings | None = None
    window: Crop = field(default_factory=Crop)
    observations: list[Observation] | None = None
    exact: bool = False  # they are the user's own masks, whose outlines and names are trusted


@dataclass(frozen=True, eq=False)
class Keyframe:
    surface: Surface
    seen: Indices  # the voxel at each pixel, or -1
    scan: int
    color: ColorImage | None
    turns: int  # quarter turns, anticlockwise, that set its image upright

    @cached_property
    def sharpness(self) -> float:
        return 0.0 if self.color is None else sharpness_of(self.color)


def _give_way() -> None:
    """The networks' threads yield to fusion, which the camera and the graph wait for."""
    if sys.platform == 'linux':  # elsewhere, a priority is the whole process's
        os.nice(5)


class PerceptionQueue:
    """The queue between the camera and the networks.

    Offline, a percept is due after a fixed number of later ones, so results do not depend on
    timing. In real time it is due when it is done, and none is asked for while one is running.
    """

    LAG = 4

    def __init__(self, realtime: bool, workers: int) -> None:
        self._realtime = realtime
        self._pool = ThreadPoolExecutor(workers, 'perception', _give_way)
        self._waiting: deque[tuple[Keyframe, Future[Percept]]] = deque()
        self.succeeded, self.last_error = 0, ''

    @property
    def pending(self) -> int:
        """How many percepts have not been taken, done or not."""
        return len(self._waiting)

    @property
    def ready(self) -> bool:
        """Whether the oldest percept is done."""
        return bool(self._waiting) and self._waiting[0][1].done()

    @property
    def room(self) -> float:
        """How many more tasks it would take now."""
        return (
            int(all(future.done() for _, future in self._waiting)) if self._realtime else math.inf
        )

    def submit(self, keyframe: Keyframe, task: Callable[[], Percept]) -> None:
        self._waiting.append((keyframe, self._pool.submit(partial(self._attempt, task))))

    def record(self, keyframe: Keyframe, percept: Percept) -> None:
        """Queue a percept that needs no network."""
        self._waiting.append((keyframe, future := Future[Percept]()))
        future.set_result(percept)

    def _attempt(self, task: Callable[[], Percept]) -> Percept:
        try:
            percept = task()
        except Exception as error:  # a user's detector may raise anything
            self.last_error = f'{type(error).__name__}: {first_line(error)}'
            log.warning(f'a keyframe could not be named ({self.last_error}); mapping goes on')
            return Percept()
        self.succeeded += 1
        return percept

    def clear(self) -> None:
        for _, future in self._waiting:
            future.cancel()
        self._waiting.clear()

    def peek(self) -> list[tuple[Keyframe, Percept]]:
        """Wait for every percept, and leave them in the queue."""
        return [(keyframe, future.result()) for keyframe, future in self._waiting]

    def take(self, everything: bool = False) -> list[tuple[Keyframe, Percept]]:
        """Remove what is due."""
        due, lag = [], 0 if everything else self.LAG
        while self.ready if self._realtime else len(self._waiting) > lag:
            keyframe, future = self._waiting.popleft()
            due.append((keyframe, future.result()))
        return due
