"""Hydra's places: points in free space with their clearance, joined where one can walk straight."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import Points, groups
from scene_graph_ros.graph.building import (
    DOOR_HEIGHT,
    UNTYPED,
    Doorway,
    Room,
    Storey,
    ring,
    storey_levels,
)
from scene_graph_ros.graph.model import SceneGraph

HEIGHT = 1.0  # metres over the floor
STEP_OVER = 0.1
LEAST_CLEARANCE = 0.2
SPACING, MOST_SAMPLES = 0.1, 20_000  # of the points that a room's places are chosen from
NEAREST_APART = 0.6
NEIGHBOURS = 6
SEAM = 0.5  # metres; narrower gaps between a room's places are closed in its outline


@dataclass
class PlaceLayer:
    positions: list[Points] = field(default_factory=list)
    clearances: list[float] = field(default_factory=list)
    rooms: list[int | None] = field(default_factory=list)
    links: set[tuple[int, int]] = field(default_factory=set)

    def add(self, position: Points, clearance: float, room: int | None) -> int:
        self.positions.append(position)
        self.clearances.append(float(clearance))
        self.rooms.append(room)
        return len(self.rooms) - 1


def places_of(graph: SceneGraph) -> PlaceLayer:
    """The widest spots between each room's walls and furniture, and one in each doorway."""
    places = PlaceLayer()
    ends: dict[int, list[int]] = {room.id: [] for room in graph.rooms}
    for doorway in graph.doorways:
        feet = [doorway.center, *filter(None, [doorway.landing])]
        own = [
            places.add(np.add(spot, (0, 0, HEIGHT)), doorway.width / 2, side)
            for spot, side in zip(feet, doorway.rooms, strict=False)
        ]
        places.links.update(combinations(own, 2))
        for side, place in zip(doorway.rooms, (own[0], own[-1]), strict=True):
            ends[side].append(place)
    boxes = [
        node.box
        for node in graph.nodes
        if node.box and not node.kind.structural and not node.is_a('door')
    ]
    footprints = shapely.STRtree([shapely.Polygon(box.corners()[:4, :2]) for box in boxes])
    for room in graph.rooms:
        floor = graph.storey_of(room).elevation
        standing = [
            i
            for i in footprints.query(room.polygon)
            if boxes[i].top > floor + STEP_OVER and boxes[i].bottom < floor + DOOR_HEIGHT
        ]
        free = room.polygon.difference(shapely.union_all(footprints.geometries[standing]))
        spots = _widest(free) or [(np.array(room.center), 0.0)]
        own = [places.add(np.append(xy, floor + HEIGHT), gap, room.id) for xy, gap in spots]
        _link(places, own, ends[room.id], free)
    return places


def _widest(free: shapely.Geometry) -> list[tuple[Points, float]]:
    """Greedily, the largest discs whose centres lie in no larger one."""
    if free.is_empty:
        return []
    x0, y0, x1, y1 = free.bounds
    step = max(SPACING, ((x1 - x0) * (y1 - y0) / MOST_SAMPLES) ** 0.5, (x1 - x0 + y1 - y0) / 2000)
    xy = np.mgrid[x0:x1:step, y0:y1:step].reshape(2, -1).T
    xy = xy[shapely.contains_xy(free, xy)]
    gaps, spots = shapely.distance(shapely.points(xy), free.boundary), []
    while len(gaps) and gaps[best := gaps.argmax()] >= LEAST_CLEARANCE:
        spots.append((xy[best], float(gaps[best])))
        apart = np.hypot(*(xy - xy[best]).T) > max(gaps[best] + LEAST_CLEARANCE, NEAREST_APART)
        xy, gaps = xy[apart], gaps[apart]
    return spots


def _link(places: PlaceLayer, own: list[int], doorways: list[int], free: shapely.Geometry) -> None:
    """Join each place to the nearest ones in sight, and each doorway to the nearest."""
    from scipy.cluster.hierarchy import DisjointSet  # here, since every command loads this module
    from scipy.spatial import KDTree

    xy = np.array([places.positions[i][:2] for i in own])
    tree, joined = KDTree(xy), DisjointSet(range(len(own)))
    apart, others = tree.query(xy, range(1, min(len(own), 3 * NEIGHBOURS) + 1))
    shapely.prepare(free)
    for a, rank in zip(*np.unravel_index(np.argsort(apart, axis=None), apart.shape), strict=True):
        b = others[a, rank]
        wanted = 0 < rank <= NEIGHBOURS or not joined.connected(a, b)
        if wanted and free.covers(shapely.LineString(xy[[a, b]])):
            joined.merge(a, b)
            places.links.add((own[min(a, b)], own[max(a, b)]))
    places.links.update((i, own[tree.query(places.positions[i][:2])[1]]) for i in doorways)


def building_of(
    places: PlaceLayer, labels: dict[int, str]
) -> tuple[list[Room], list[Doorway], list[Storey]]:
    """A room is what its places' discs cover, and a doorway the widest link between two rooms."""
    positions, clearances = np.reshape(places.positions, (-1, 3)), np.array(places.clearances)
    owners = np.array([-1 if room is None else room for room in places.rooms], int)
    members = {room: own for room, own in groups(owners).items() if room in labels}
    # A place's sphere reaches no lower than the floor.
    floors = {room: (positions[own, 2] - clearances[own]).min() for room, own in members.items()}
    levels = storey_levels(list(floors.values()))
    storeys = {room: int(np.searchsorted(levels, z, 'right')) for room, z in floors.items()}
    discs = shapely.buffer(shapely.points(positions[:, :2]), clearances + SEAM, quad_segs=4)
    rooms = []
    for room, own in members.items():
        covered = shapely.union_all(discs[own])
        covered = covered if covered.geom_type == 'Polygon' else covered.convex_hull
        parts = shapely.get_parts(shapely.Polygon(covered.exterior).buffer(0.05 - SEAM))
        shape = max(parts, key=lambda part: part.area).simplify(0.02)
        rooms.append(Room(room, labels[room] or UNTYPED, ring(shape.exterior), storeys[room]))

    crossings = {}
    for link in sorted(places.links, key=lambda link: clearances[list(link)].min()):
        a, b = sorted(link, key=owners.__getitem__)
        if owners[a] != owners[b] and owners[a] in members and owners[b] in members:
            crossings[int(owners[a]), int(owners[b])] = a, b
    doorways = []
    for number, (pair, (a, b)) in enumerate(sorted(crossings.items()), start=1):
        start, end = (
            (float(positions[i, 0]), float(positions[i, 1]), levels[storeys[room] - 1])
            for i, room in zip((a, b), pair, strict=True)
        )
        yaw = float(np.arctan2(end[1] - start[1], end[0] - start[0]))
        width, landing = 2 * float(clearances[[a, b]].min()), end if start[2] != end[2] else None
        center = start if landing or clearances[a] < clearances[b] else end
        doorways.append(Doorway(number, pair, center, width, yaw, landing=landing))
    return rooms, doorways, [Storey(i, z) for i, z in enumerate(levels, start=1)]
