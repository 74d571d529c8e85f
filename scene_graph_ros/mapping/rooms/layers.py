"""Putting the building into a graph: typed rooms, doorways with their doors, and nodes' rooms."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import Directions
from scene_graph_ros.geometry.box import wrap
from scene_graph_ros.graph.building import UNTYPED, Doorway, Room, Storey, ring, rooms_at
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.mapping.rooms.division import NARROWEST_DOORWAY
from scene_graph_ros.mapping.rooms.floor import CELL
from scene_graph_ros.mapping.rooms.room_types import classify
from scene_graph_ros.mapping.rooms.storey_plan import StoreyPlan, cuts_of
from scene_graph_ros.mapping.rooms.tracker import BuildingState

PROBE = 0.35  # metres before a wall or a doorway at which its room is looked for
DOOR_REACH = 0.4  # metres between a door and its doorway
SHUT = 1 << 20  # the doorway of a shut door has that door's id, plus this
DOOR_SIZE = 0.6, 1.5  # the least width and height of one
FLOOR_SEAM = 0.3  # metres; half the thickest wall that a floor's outline runs under


def with_building(graph: SceneGraph, building: BuildingState) -> SceneGraph:
    storeys = [plan.storey for plan in building.plans]
    regions = {one.id: one for plan in building.plans for one in plan.regions}
    rooms = [
        Room(
            one.id,
            UNTYPED,
            ring(one.outline.exterior),
            plan.storey.id,
            tuple(map(ring, one.outline.interiors)),
        )
        for plan in building.plans
        for one in plan.regions
    ]
    ways = [doorway for plan in building.plans for doorway in _openings(plan)]
    ways += [
        Doorway(i, (0, 0), s.foot, s.width, s.yaw, landing=s.head)
        for i, s in building.stairs.items()
    ]
    doorways = _between_rooms(_with_doors(ways, graph, storeys), rooms, storeys)
    # What was only seen, and by no open doorway, lies behind a mirror or glass.
    real = {i for doorway in doorways if doorway.id < SHUT for i in doorway.rooms}
    real |= {i for i, one in regions.items() if one.entered}
    rooms = [room for room in rooms if room.id in real] or sorted(
        rooms, key=lambda room: room.polygon.area
    )[-1:]
    doorways = [doorway for doorway in doorways if real.issuperset(doorway.rooms)]
    storeys = [storey for storey in storeys if any(room.storey == storey.id for room in rooms)]

    nodes, members = _located(graph, rooms, storeys), defaultdict(list)
    for node in nodes:
        members[node.room].append(node)
    steps = np.array([one.polygon for one in building.stairs.values()], object)
    landings = {i for doorway in doorways if doorway.landing for i in doorway.rooms}
    for i, room in enumerate(rooms):
        covered = shapely.area(shapely.intersection(steps, room.polygon)).sum() / room.polygon.area
        label, confidence = classify(
            regions[room.id].views, members[room.id], room.polygon, covered * (room.id in landings)
        )
        rooms[i] = replace(room, label=label, confidence=confidence)
    rooms.sort(key=lambda room: room.id)
    return replace(graph, nodes=nodes, rooms=rooms, doorways=doorways, storeys=storeys)


def _openings(plan: StoreyPlan) -> list[Doorway]:
    return [
        Doorway(
            number,
            (0, 0),
            tuple(np.append((cut.center + 0.5) * CELL, plan.storey.elevation).round(3).tolist()),
            round(cut.width, 2),
            float(np.arctan2(*cut.normal[::-1])),
        )
        for number, cut in zip(plan.cuts[:, 5].tolist(), cuts_of(plan.cuts), strict=True)
        if cut.width > NARROWEST_DOORWAY
    ]


def _with_doors(ways: list[Doorway], graph: SceneGraph, storeys: list[Storey]) -> list[Doorway]:
    """Give each way the nearest door, or stairs. A door that is at none may be a shut one."""
    ways, doors = list(ways), [n for n in graph.nodes if n.is_a('door') or n.is_a('stairs')]
    if not (doors and storeys):
        return ways
    shapes = np.array([shapely.Polygon(door.solid.corners()[:4, :2]) for door in doors])
    lines = np.array(
        [shapely.convex_hull(shapely.multipoints(way.frame())) for way in ways], object
    )
    rows, columns = shapely.STRtree(shapes).query(lines, 'dwithin', DOOR_REACH)
    gaps = shapely.distance(lines[rows], shapely.centroid(shapes[columns]))
    tied, near = set[int](), set[int]()
    for pair in np.argsort(gaps, kind='stable'):
        way, door = ways[rows[pair]], doors[columns[pair]]
        if (
            door.is_a('stairs') == bool(way.landing)
            and 0 < door.solid.center[2] - way.center[2] < 2.5
        ):
            near.add(door.id)
            if way.node is None and door.id not in tied:
                ways[rows[pair]] = replace(way, node=door.id)
                tied.add(door.id)
    for door in doors:
        box = door.solid
        box = (
            box
            if box.size[0] < box.size[1]
            else box.facing(np.array([-np.sin(box.yaw), np.cos(box.yaw)]))
        )
        is_whole = box.size[1] > DOOR_SIZE[0] and box.size[2] > DOOR_SIZE[1]
        center = (
            *box.center[:2],
            min((s.elevation for s in storeys), key=lambda z: abs(z - box.bottom)),
        )
        is_new = all(
            np.linalg.norm(np.subtract(w.center, center)) > 0.5 for w in ways if w.id > SHUT
        )
        if door.id not in near and door.is_a('door') and is_whole and is_new:
            ways.append(
                Doorway(SHUT + door.id, (0, 0), center, round(box.size[1], 2), box.yaw, door.id)
            )
    return ways


def _between_rooms(ways: list[Doorway], rooms: list[Room], storeys: list[Storey]) -> list[Doorway]:
    """The ways that have a different room on each side."""
    ends = np.reshape([(way.center, way.landing or way.center) for way in ways], (-1, 2, 3))
    steps = np.reshape([_ahead(way.yaw) * (way.landing is None) for way in ways], (-1, 1, 3))
    probes = (ends + steps * [[-1], [1]]).reshape(-1, 3)
    found, doorways = rooms_at(rooms, storeys, probes, PROBE), []
    for way, a, b in zip(ways, found[::2], found[1::2], strict=True):
        if a is not None and b is not None and a != b:
            turned = a > b and way.landing is None
            yaw = round(wrap(way.yaw + np.pi * turned), 3)
            doorways.append(replace(way, rooms=(b, a) if turned else (a, b), yaw=yaw))
    return sorted(doorways, key=lambda doorway: doorway.id)


def _ahead(yaw: float) -> Directions:
    return PROBE * np.array([np.cos(yaw), np.sin(yaw), 0])


def _located(graph: SceneGraph, rooms: list[Room], storeys: list[Storey]) -> list[Node]:
    """A wall is in the room that it faces, and a floor or a ceiling in one only if in no other."""
    spots = [n.solid.center + _ahead(n.solid.yaw) * (n.label == 'wall') for n in graph.nodes]
    found, nodes = rooms_at(rooms, storeys, np.reshape(spots, (-1, 3))), []
    for node, room_id in zip(graph.nodes, found, strict=True):
        if node.label in ('floor', 'ceiling'):
            below = [
                s for s in storeys if s.elevation < node.solid.top + 0.1 * (node.label == 'floor')
            ]
            own = [room for room in rooms if below and room.storey == below[-1].id]
            node, room_id = _over_rooms(node, own)
        nodes.append(node if room_id is None else replace(node, room=room_id))
    return nodes


def _over_rooms(node: Node, rooms: list[Room]) -> tuple[Node, int | None]:
    """A floor's box runs on behind the walls, so it is given the outline of its rooms."""
    footprint = shapely.Polygon(node.solid.corners()[:4, :2])
    parts = shapely.intersection([room.polygon for room in rooms], footprint)
    over = [room.id for room, part in zip(rooms, parts, strict=True) if part.area > 0.5]
    if node.label == 'floor' and over:
        grown = shapely.union_all(shapely.buffer(parts, FLOOR_SEAM, join_style='mitre'))
        whole = grown.buffer(-FLOOR_SEAM, join_style='mitre')
        whole = (
            whole
            if whole.geom_type == 'Polygon' and whole.area
            else shapely.union_all(parts).convex_hull
        )
        outline = [list(corner) for corner in ring(whole.simplify(CELL).exterior)]
        node = replace(node, extra={**node.extra, 'outline': outline})
    return node, over[0] if len(over) == 1 else None
