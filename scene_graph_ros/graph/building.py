"""The layers above the nodes: rooms, the doorways between them, and storeys.

Each of the three has ids of its own, apart from the nodes'.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import Points, Pose
from scene_graph_ros.geometry.box import Box, wrap
from scene_graph_ros.geometry.poses import transform, yaw_of

Ring = tuple[tuple[float, float], ...]  # (x, y) corners; the first is not repeated
Point = tuple[float, float, float]

UNTYPED = 'room'
ROOM_HEIGHT = 2.5  # metres, where no ceiling was seen
DOOR_HEIGHT = 2.0
ROOM_REACH = 1.0  # metres outside an outline; furniture against a wall hides the floor there
BELOW_FLOOR = 0.25  # metres under a storey's elevation that still belong to it


@dataclass(frozen=True)
class Storey:
    """One level of a building."""

    id: int
    elevation: float = 0.0  # the z of its floor
    height: float | None = None  # from floor to ceiling, if that was seen
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Room:
    """A room, or a corridor. Its label is its type, such as `kitchen`."""

    id: int
    label: str
    outline: Ring
    storey: int | None = None
    holes: tuple[Ring, ...] = ()  # a corridor may run round other rooms
    confidence: float | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """As people are shown it: `kitchen 2`."""
        return f'{self.label} {self.id}'

    @cached_property
    def polygon(self) -> shapely.Polygon:
        return shapely.Polygon(self.outline, self.holes)

    @property
    def center(self) -> tuple[float, float]:
        """A point inside it: the centroid, unless the room bends round that."""
        middle = self.polygon.centroid
        inside = middle if self.polygon.contains(middle) else self.polygon.point_on_surface()
        return inside.x, inside.y

    def rings(self, z: float) -> list[Points]:
        """Its outline and then its holes, as closed (N, 3) lines at this height."""
        lines = (np.array([*corners, corners[0]], float) for corners in (self.outline, *self.holes))
        return [np.column_stack([line, np.full(len(line), z)]) for line in lines]


@dataclass(frozen=True)
class Doorway:
    """A way between two rooms: an opening in a wall, or stairs."""

    id: int
    rooms: tuple[int, int]
    center: Point  # on the floor; of stairs, the end in the first room
    width: float
    yaw: float  # the heading that leads through it, from the first room to the second
    node: int | None = None  # the node of its door, or of its stairs
    landing: Point | None = None  # only stairs have one: their end in the second room
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return 'stairs' if self.landing else 'doorway'

    @property
    def jambs(self) -> Points:
        """(2, 2): the x and y of its two sides."""
        across = np.array([-np.sin(self.yaw), np.cos(self.yaw)]) * self.width / 2
        return np.array([self.center[:2] - across, self.center[:2] + across])

    def frame(self) -> Points:
        """An (N, 3) line to draw it by: up one jamb and down the other, or round the stairs."""
        feet = np.column_stack([self.jambs, [self.center[2]] * 2])
        heads = feet + (
            np.subtract(self.landing, self.center) if self.landing else (0, 0, DOOR_HEIGHT)
        )
        return np.array([feet[0], heads[0], heads[1], feet[1], feet[0]])

    def passage(self, depth: float) -> Box:
        """The space in it, and `depth` metres to each side."""
        x, y, z = self.center
        return Box((x, y, z + DOOR_HEIGHT / 2), (2 * depth, self.width, DOOR_HEIGHT), self.yaw)


def ring(corners: Any) -> Ring:
    """A Shapely ring or an (N, 2) array, to the millimetre."""
    points = np.asarray(getattr(corners, 'coords', corners), float).round(3).tolist()
    return tuple((x, y) for x, y in (points[:-1] if points[0] == points[-1] else points))


def storey_levels(floors: Iterable[float]) -> list[float]:
    """The lowest of each group of floor heights; a platform or a landing starts no storey."""
    levels: list[float] = []
    for height in sorted(map(float, floors)):
        if not levels or height > levels[-1] + DOOR_HEIGHT:
            levels.append(height)
    return levels


def moved_building(
    rooms: Sequence[Room], doorways: Sequence[Doorway], new_T_old: Pose
) -> tuple[list[Room], list[Doorway]]:
    """Rooms and doorways after a turn about z and a level shift."""
    turn = yaw_of(new_T_old)

    def at(point: Point) -> Point:
        return tuple(transform(new_T_old, np.array(point)).tolist())

    rings = [[ring(transform(new_T_old, line)[:, :2]) for line in room.rings(0)] for room in rooms]
    return (
        [
            replace(r, outline=own[0], holes=tuple(own[1:]))
            for r, own in zip(rooms, rings, strict=True)
        ],
        [
            replace(
                d, center=at(d.center), yaw=wrap(d.yaw + turn), landing=d.landing and at(d.landing)
            )
            for d in doorways
        ],
    )


def rooms_at(
    rooms: Sequence[Room], storeys: Sequence[Storey], points: Points, reach: float = ROOM_REACH
) -> list[int | None]:
    """The id of the room that holds each (x, y, z) point, or else of the nearest in reach."""
    found: list[int | None] = [None] * len(points)
    if not (rooms and len(points)):
        return found
    elevations: dict[int | None, float] = {storey.id: storey.elevation for storey in storeys}
    floors = np.array([elevations.get(room.storey, -np.inf) for room in rooms])
    polygons = np.array([room.polygon for room in rooms])
    spots = shapely.points(points[:, :2])
    point, room = shapely.STRtree(polygons).query(spots, 'dwithin', reach)
    above = points[point, 2] > floors[room] - BELOW_FLOOR
    distances = shapely.distance(spots[point], polygons[room])
    # The last one wins: the highest floor under the point, and on that the nearest room.
    for pair in np.lexsort((-distances, np.where(above, floors[room], -floors[room]), above)):
        found[point[pair]] = rooms[room[pair]].id
    return found
