"""A camera that is carried through every room of a building, on odometry that may drift."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import networkx
import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from scene_graph_ros.geometry.arrays import Points, Pose
from scene_graph_ros.geometry.box import wrap
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.paths import flood, trace
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, invert, pose, yaw_pose
from scene_graph_ros.sensors.frame import Frame, Masks
from scene_graph_ros.sim.buildings import STOREY, Building, TrueRoom
from scene_graph_ros.sim.carpentry import model
from scene_graph_ros.sim.render import Renderer
from scene_graph_ros.sim.walk import RATE, START, Noise

CAMERA = Camera(width=240, height=180, fx=150.0, fy=150.0, cx=119.5, cy=89.5)
EYE = 1.3
CELL = 0.08
CLEARANCE = 0.22
STRIDE, TURN = 0.3, math.radians(22)  # the most between two frames
STOPS_APART = 2.2  # a room gets a full turn at each of a few places, this far apart
PITCHES = (0.62, 0.1, 0.38)  # in turn, to see the floor nearby, the walls, and what is between
RECOGNITION = 6  # frames in the first room again, before the loop closes


@dataclass(frozen=True)
class Drift:
    """Odometry that ends the tour `metres` and `radians` out, and how SLAM corrects it.

    It is exact until the first `steady_rooms` have been seen. There is a correction `every` so
    many metres, as from AMCL, and always a loop closure on the return to the first room.
    """

    metres: float = 0.5
    radians: float = 0.02
    steady_rooms: int = 2
    every: float | None = None


class _Step(NamedTuple):
    position: Points  # on the floor
    yaw: float
    seen: int  # rooms so far


class _Floor:
    """Where the camera can be carried on one storey."""

    def __init__(self, building: Building, storey: int) -> None:
        floor, self._level = building.floor(storey), storey * STOREY
        self._corner = np.array(floor.bounds[:2]) - CELL
        columns, rows = ((floor.bounds[2:] - self._corner) / CELL + 2).astype(int)
        self._xy = np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) * CELL + self._corner
        free = shapely.contains_xy(floor, *self._xy.T).T.astype(np.uint8, order='C')
        for shape in shapely.get_parts(building.obstacles(storey, EYE + 0.3)):
            corners = np.rint((shapely.get_coordinates(shape) - self._corner) / CELL)
            cv2.fillConvexPoly(free, corners.astype(np.int32), (0,))
        self._room = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * CELL
        parts = cv2.connectedComponents((self._room > CLEARANCE).view(np.uint8))[1]
        self._open = parts == np.bincount(parts[parts > 0]).argmax()

    def stops(self, room: TrueRoom) -> list[Points]:
        """The roomiest places in a room."""
        inside = self._open & shapely.contains_xy(room.outline, *self._xy.T).T
        places, space, found = self._xy[inside], self._room[inside], list[Points]()
        while len(places) and len(found) < 3 and (not found or space.max() > 0.4):
            found.append(np.append(best := places[space.argmax()], self._level))
            far = np.linalg.norm(places - best, axis=1) > STOPS_APART
            places, space = places[far], space[far]
        return found

    def way(self, start: Points, end: Points) -> Points:
        """(N, 3) points between two places, along the middle of the free space."""
        (x0, y0), (x1, y1) = np.rint((np.array([start, end])[:, :2] - self._corner) / CELL).astype(
            int
        )
        costs = np.where(self._open, 1 + 0.3 / self._room.clip(CELL) ** 2, 0).astype(np.float32)
        cells = trace(flood(costs, y0, x0, np.zeros_like(self._open), 0.0)[1], y1, x1)
        points = gaussian_filter1d(self._xy[tuple(cells.T)], 1.5, axis=0, mode='nearest')
        return np.column_stack([points, np.full(len(points), self._level)])


def _order(building: Building) -> list[TrueRoom]:
    """Depth first from the largest room of the ground floor, a storey at a time."""
    links = networkx.Graph([doorway.rooms for doorway in building.doorways])
    links.add_edges_from(
        networkx.utils.pairwise(r.id for r in building.rooms if r.label == 'stairwell')
    )
    rooms = {room.id: room for room in building.rooms}
    first = max(building.rooms, key=lambda room: (-room.storey, room.outline.area))
    visits = [rooms[i] for i in networkx.dfs_preorder_nodes(links, first.id)]
    return sorted(visits, key=lambda room: room.storey)


def _steps(building: Building, rooms: int | None) -> list[_Step]:
    visits = _order(building)[:rooms]
    floors = {storey: _Floor(building, storey) for storey in {room.storey for room in visits}}
    steps = [_Step(home := floors[0].stops(visits[0])[0], 0.0, 0)]

    def go(end: Points, seen: int) -> None:
        start = steps[-1].position
        here, there = (floors[round(place[2] / STOREY)] for place in (start, end))
        stairs = np.array(building.stairs)[:: 1 if end[2] > start[2] else -1]
        if here is there:
            way = here.way(start, end)
        else:
            way = np.vstack([here.way(start, stairs[0]), stairs, there.way(stairs[-1], end)])
        way = np.vstack([start, way, end])
        along = np.append(0, np.linalg.norm(np.diff(way, axis=0), axis=1).cumsum())
        marks = np.linspace(0, along[-1], math.ceil(along[-1] / STRIDE) + 1)[1:]
        for position in np.column_stack([np.interp(marks, along, axis) for axis in way.T]):
            ahead, yaw = position - steps[-1].position, steps[-1].yaw
            turn = wrap(math.atan2(ahead[1], ahead[0]) - yaw)
            steps.append(_Step(position, yaw + min(max(turn, -2 * TURN), 2 * TURN), seen))
        for _ in range(round(2 * math.pi / TURN)):
            steps.append(_Step(end, steps[-1].yaw + TURN, seen))

    for seen, room in enumerate(visits):
        stops = floors[room.storey].stops(room)
        while stops:
            gaps = np.linalg.norm(np.array(stops) - steps[-1].position, axis=1)
            go(stops.pop(gaps.argmin()), seen)
    go(home, len(visits))
    return steps


def _poses(steps: list[_Step]) -> list[Pose]:
    turns = [(step.yaw, PITCHES[i % len(PITCHES)]) for i, step in enumerate(steps)]
    quaternions = Rotation.from_euler('ZY', turns).as_quat()
    return [
        pose(np.add(step.position, (0, 0, EYE)), xyzw) @ BODY_T_OPTICAL
        for step, xyzw in zip(steps, quaternions, strict=True)
    ]


def true_poses(building: Building, rooms: int | None = None) -> list[Pose]:
    """The true world_T_camera of each frame of `tour`."""
    return _poses(_steps(building, rooms))


def _odometry(steps: list[_Step], drift: Drift, heading: float) -> Iterator[tuple[Pose, Pose]]:
    """For each step, odom_T_true, and the map_T_odom that SLAM reports."""
    positions = np.array([step.position for step in steps])
    strides = np.linalg.norm(np.diff(positions, axis=0, prepend=positions[:1]), axis=1)
    travelled = (strides * [step.seen >= drift.steady_rooms for step in steps]).cumsum()
    closure = len(steps) - round(2 * math.pi / TURN) + RECOGNITION
    error = drift.metres * np.array([math.cos(heading), math.sin(heading), 0])
    map_T_odom, corrected = np.eye(4), 0.0
    for i, (position, metres) in enumerate(zip(positions, travelled, strict=True)):
        share = metres / max(travelled[-1], STRIDE)
        odom_T_true = yaw_pose(position + share * error, share * drift.radians) @ pose(-position)
        if i == closure or metres - corrected >= (drift.every or math.inf):
            map_T_odom, corrected = invert(odom_T_true), metres
        yield odom_T_true, map_T_odom


def tour(
    building: Building,
    seed: int = 0,
    *,
    drift: Drift | None = None,
    rooms: int | None = None,
    masks: bool = True,
    camera: Camera = CAMERA,
) -> Iterator[Frame]:
    """The frames of a walk through the first `rooms` rooms, or all, and back to where it began."""
    rng = np.random.default_rng([building.seed, seed, 6])
    renderer, noise, steps = Renderer(building, model), Noise.drawn(rng), _steps(building, rooms)
    names = {item.id: item.label for item in building.items}
    odometry = _odometry(steps, drift or Drift(0, 0), rng.uniform(0, 2 * math.pi))
    for i, (true, (odom_T_true, map_T_odom)) in enumerate(
        zip(_poses(steps), odometry, strict=True)
    ):
        view = renderer.view(camera, true)
        color, depth = noise.spoil(view, rng)
        yield Frame(
            color=color,
            depth=depth,
            camera=camera,
            world_T_camera=map_T_odom @ odom_T_true @ true @ noise.jitter(rng),
            stamp=START + i / RATE,
            masks=Masks(ids=view.ids, names=names) if masks else None,
            world_T_odom=map_T_odom if drift else None,
        )
