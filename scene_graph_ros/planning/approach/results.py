"""What a request for an approach gives."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Points


class Unreachable(InputError):
    """There is no pose for the base. The message says why."""


class BasePose(NamedTuple):
    """The base's origin on the floor, whose height is `z`, and its heading."""

    x: float
    y: float
    yaw: float
    z: float = 0.0

    def __str__(self) -> str:
        return f'x {self.x:.2f}, y {self.y:.2f}, yaw {self.yaw:.2f}'


@dataclass(frozen=True, eq=False)
class Approach:
    """The base poses, best first, and the route to the first.

    `path` has the route's (N, 2) corners. `rooms` and `doorways` have the ids of those that it
    leads through, in order.
    """

    poses: tuple[BasePose, ...]
    path: Points
    rooms: tuple[int, ...]
    doorways: tuple[int, ...]

    @property
    def length(self) -> float:
        """The length of the path, in metres."""
        return float(np.linalg.norm(np.diff(self.path, axis=0), axis=1).sum())

    def to_dict(self) -> dict[str, Any]:
        return {
            'poses': [pose._asdict() for pose in self.poses],
            'path': self.path.round(3).tolist(),
            'length': round(self.length, 3),
            'rooms': list(self.rooms),
            'doorways': list(self.doorways),
        }
