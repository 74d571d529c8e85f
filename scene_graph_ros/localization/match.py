"""`Match`: what localization says of one stored place."""

from dataclasses import dataclass, field, replace

from scene_graph_ros.geometry.arrays import Covariance, Pose
from scene_graph_ros.localization.alignment.registration import carried
from scene_graph_ros.localization.changes import Change


@dataclass(frozen=True, eq=False)
class Match:
    """`map_T_query` is None unless the pose is verified, and `reason` then says why it is not.

    `covariance` is 6x6, of x, y, z, roll, pitch and yaw. `pairs` are the ids of the same objects in
    the query and in the place. `room` is the id of the likeliest of the stored map's rooms.
    A match is `recognized` if it has a pose, or if a photo is verified to show this place.
    """

    name: str
    score: float
    frame_id: str
    reason: str = ''
    map_T_query: Pose | None = None
    covariance: Covariance | None = field(default=None, repr=False)
    pairs: tuple[tuple[int, int], ...] = ()
    changes: tuple[Change, ...] = ()
    room: int | None = None
    recognized: bool = False

    def located(self, map_T_query: Pose, covariance: Covariance, room: int | None) -> 'Match':
        """With a pose that has been verified."""
        found = replace(self, map_T_query=map_T_query, covariance=covariance, room=room)
        return replace(found, reason='', recognized=True)

    def after(self, query_T_other: Pose) -> 'Match':
        """With the pose and the covariance of another frame, such as the robot's base."""
        if self.map_T_query is None or self.covariance is None:
            return self
        pose = self.map_T_query @ query_T_other
        covariance = carried(self.covariance, pose[:3, 3] - self.map_T_query[:3, 3])
        return replace(self, map_T_query=pose, covariance=covariance)
