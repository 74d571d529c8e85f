"""A room's outline, and the ways through it that furniture has to leave open."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from scene_graph_ros.catalogue.layouts import SLAB
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.box import Box, fit_box
from scene_graph_ros.graph.building import Room
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.relations import relate
from scene_graph_ros.planning.solver.world import World, footprint_of

HEIGHT, LONGEST_SIDE, MOST_CORNERS = 2.6, 50.0, 100
DOOR = 0.04, 0.85, 2.05
WALKWAY, ARM = 0.5, 0.25  # the width of a way, and how far from it a thing is still in reach
STEP_OVER = 0.15
OPENED_FROM_THE_FRONT = ('storage', 'sofa', 'armchair', 'toilet', 'sink', 'refrigerator', 'stove')
PlanPoint = tuple[float, float]


def empty_room(outline: Sequence[PlanPoint], doors: Sequence[PlanPoint]) -> SceneGraph:
    """A floor, a ceiling, a wall along each side, and a door in the wall nearest to each point."""
    corners = np.array(outline, float)
    if corners.ndim != 2 or corners.shape[1] != 2 or not 3 <= len(corners) <= MOST_CORNERS:
        raise InputError(f'an outline is 3 to {MOST_CORNERS} points, each of x and y')
    if not np.isfinite(corners).all() or np.ptp(corners, axis=0).max() > LONGEST_SIDE:
        raise InputError(f'a room is at most {LONGEST_SIDE:g} m across; give its size in metres')
    if not (shape := shapely.Polygon(corners)).is_valid or shape.area < 0.25:
        raise InputError('the outline must enclose some floor, and not cross itself')
    ring = np.array(shapely.geometry.polygon.orient(shape.simplify(0)).exterior.coords)
    bounds = Box.around(np.column_stack([corners, np.zeros(len(corners))]), 0.0)
    floor, ceiling, walls = bounds.spanning(-SLAB, 0), bounds.spanning(HEIGHT, HEIGHT + SLAB), []
    for start, end in pairwise(ring):
        inward = math.atan2(*(end - start) * (1, -1))
        x, y = (start + end - SLAB * np.array([math.cos(inward), math.sin(inward)])) / 2
        row = x, y, HEIGHT / 2, SLAB, math.dist(start, end), HEIGHT, inward
        walls.append(Box.from_row(np.array(row)))
    parts = [
        ('ceiling', ceiling),
        *(('wall', wall) for wall in walls),
        *(('door', _door(p, walls)) for p in doors),
    ]
    nodes = [Node(i, label, box) for i, (label, box) in enumerate(parts, start=2)]
    return relate(
        SceneGraph([Node(1, 'floor', floor, extra={'outline': ring[:-1].tolist()}), *nodes])
    )


def _door(point: PlanPoint, walls: Sequence[Box]) -> Box:
    at = np.array([*point, HEIGHT / 2], float)
    wall = min(walls, key=lambda wall: math.dist(wall.nearest(at), at))
    if not math.dist(wall.nearest(at), at) < 0.5 or (slack := (wall.size[1] - DOOR[1]) / 2) < 0:
        raise InputError(f'there is no wall at {point} that is long enough for a door')
    local = (SLAB + DOOR[0]) / 2, np.clip(wall.local(at)[1], -slack, slack), (DOOR[2] - HEIGHT) / 2
    return Box(tuple(wall.placed(np.array(local)).tolist()), DOOR, wall.yaw)


def mapped_room(graph: SceneGraph, room: Room) -> SceneGraph:
    """What is in and round one room of a graph. Its floor has that room's outline."""
    storey = graph.storey_of(room)
    low, high = storey.elevation, storey.elevation + (storey.height or HEIGHT)
    near = [
        node
        for node in graph.nodes
        if node.box and node.box.top > low - STEP_OVER and node.box.bottom < high
        if room.polygon.dwithin(footprint_of(node), ARM)
    ]
    floors = [node for node in near if node.is_a('floor') and node.solid.top < low + HEIGHT / 2]
    if not floors:
        raise InputError(f'no floor of {room.title} has been mapped; look at it, or pick another')
    floor = max(floors, key=lambda node: (footprint_of(node) & room.polygon).area)
    box = Box.around(room.rings(0)[0], floor.solid.yaw).spanning(
        floor.solid.bottom, floor.solid.top
    )
    floor = replace(floor, box=box, points=None, extra={**floor.extra, 'outline': room.outline})
    others = [
        node
        for node in near
        if not node.is_a('floor')
        if node.room in (room.id, None) or node.kind.structural or node.is_a('door')
    ]
    part = graph.among(node.id for node in (floor, *others))
    doorways = [doorway for doorway in part.doorways if room.id in doorway.rooms]
    return replace(part, nodes=[floor, *others], rooms=[room], doorways=doorways)


def keep_out(graph: SceneGraph) -> list[Node]:
    """The space on both sides of each door and doorway, and the rooms within a room."""
    ground = min(node.solid.top for node in graph.nodes if node.box and node.is_a('floor'))
    zones = [
        doorway.passage(DOOR[1]).moved(np.subtract(end, doorway.center))
        for doorway in graph.doorways
        for end in filter(None, [doorway.center, doorway.landing])
        if abs(end[2] - ground) < HEIGHT / 2
    ]
    for node in graph.nodes:
        if node.box and (node.is_a('door') or node.is_a('doorframe')):
            # A camera may have seen only a strip of it, and not which strip.
            seen = max(node.box.size[:2])
            width = max(seen, 2 * DOOR[1] - seen)
            sides = [
                width if side == seen else 2 * max(seen, DOOR[1]) for side in node.box.size[:2]
            ]
            zones.append(replace(node.box, size=(sides[0], sides[1], HEIGHT)))
    zones += [fit_box(hole) for room in graph.rooms for hole in room.rings(0)[1:]]
    return [Node(-1, 'door', zone.spanning(ground, ground + HEIGHT)) for zone in zones]


class Ways:
    """Whether a person could still get to everything that they could before."""

    def __init__(self, world: World) -> None:
        floors = [node for node in world.nodes.values() if node.is_a('floor')]
        self._floor = shapely.union_all([footprint_of(floor) for floor in floors])
        self._ground = max(floor.top for floor in world.floors())
        self._excused = set[int]()
        self._excused = self._cut_off(world.nodes.values())

    def stay_open(self, nodes: Iterable[Node]) -> bool:
        return not self._cut_off(nodes)

    def _cut_off(self, nodes: Iterable[Node]) -> set[int]:
        standing = [
            (node, node.box)
            for node in nodes
            if node.box and node.box.bottom < self._ground + 0.3 < node.box.top + STEP_OVER
            if not node.is_a('floor')
        ]
        taken = shapely.union_all([footprint_of(node) for node, _ in standing])
        free = self._floor.difference(taken).buffer(-WALKWAY / 2, join_style='mitre')
        way = max(shapely.get_parts(free), key=lambda part: part.area, default=shapely.Point())
        goals = {
            node.id: shapely.Point(box.placed(np.array([box.size[0] / 2, 0, 0]))[:2])
            if any(map(node.is_a, OPENED_FROM_THE_FRONT)) and not node.is_a('nightstand')
            else footprint_of(node)
            for node, box in standing
            if node.is_a('furniture')
            or node.is_a('door')
            or any(map(node.is_a, OPENED_FROM_THE_FRONT))
        }
        reach = WALKWAY / 2 + ARM
        return {i for i, goal in goals.items() if not way.distance(goal) <= reach} - self._excused
