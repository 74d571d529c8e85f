"""Floor plans that vary by seed: rooms that tile a rectangle, and the gaps in their walls."""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

import networkx
import numpy as np
import shapely
from shapely import LineString, Polygon

from scene_graph_ros.geometry.box import Box

WALL = 0.12
DOOR_HEIGHT = 2.05
JAMB = 0.3  # the least wall between a gap and a corner
BATHROOM = 2.1  # the side of one that is cut from a corner of a larger room
HUBS = {'corridor': 0, 'living room': 1, 'dining room': 2, 'kitchen': 2}  # by how public they are
PRIVATE = 5
_Rng = np.random.Generator


@dataclass(frozen=True)
class BuildingOutline:
    """What the storeys of a building share. The corridor runs along x from x = 0, if it has one."""

    length: float
    depth: float
    corridor: tuple[float, float]  # its least and greatest y

    @classmethod
    def drawn(cls, rng: _Rng, corridor: bool) -> 'BuildingOutline':
        length, south, north, width = rng.uniform((8.5, 3.2, 3, 1.3), (11.5, 4.4, 3.9, 1.8)).round(
            1
        )
        return cls(length, south + width * corridor + north, (south, south + width * corridor))


@dataclass(frozen=True)
class Cell:
    """A room, out to the middle of its walls."""

    label: str
    polygon: Polygon


@dataclass(frozen=True)
class Gap:
    """A way between two cells. Its box's +x points into the second, where a leaf would open."""

    cells: tuple[int, int]
    box: Box
    has_leaf: bool


def cells(outline: BuildingOutline, rng: _Rng, upstairs: bool = False) -> list[Cell]:
    """Two rows of rooms, with a corridor or a large room between and beyond them."""
    (low, high), length = outline.corridor, outline.length
    end = length - round(rng.uniform(3.4, 4.2), 1) * (rng.random() < 0.6)
    south, north = _row(end, 0, low, rng), _row(end, high, outline.depth, rng)
    beyond = shapely.box(end, 0, length, outline.depth)
    if end < length and rng.random() < 0.6:  # an L, round the end of a row
        cut = round(high + rng.uniform(0.2, 0.6), 1)
        north[-1] = _joined(north[-1], shapely.box(end, cut, length, outline.depth))
        beyond = shapely.box(end, 0, length, cut)
    rooms = [*south, *north, *[beyond] * int(end < length)]
    if min(room.area for room in rooms) > 8.5:
        host = max(range(len(south)), key=lambda i: south[i].area)
        left, _, right, _ = south[host].bounds
        if right - left > BATHROOM + 1.5:
            rooms.append(shapely.box(left, low - BATHROOM, left + BATHROOM, low))
            rooms[host] = rooms[host].difference(rooms[-1])
    rooms.sort(key=lambda room: -room.area)
    first = ['bedroom', 'office'] if upstairs else ['living room', *rng.permutation(_NEEDED)]
    labels = [*[*first, *rng.permutation(_OTHERS), *_OTHERS][: len(rooms) - 1], 'bathroom']
    corridor = [Cell('corridor', shapely.box(0, low, end, high))] if high > low else []
    return corridor + [Cell(str(label), room) for label, room in zip(labels, rooms, strict=True)]


_NEEDED, _OTHERS = ['bedroom', 'kitchen'], ['office', 'bedroom', 'dining room']


def _row(length: float, low: float, high: float, rng: _Rng) -> list[Polygon]:
    count = max(round(length / rng.uniform(3.2, 4.4)), 1)
    cuts = np.linspace(0, length, count + 1)
    cuts[1:-1] = (cuts[1:-1] + rng.uniform(-0.5, 0.5, count - 1)).round(1)
    return [shapely.box(left, low, right, high) for left, right in pairwise(cuts)]


def _joined(one: Polygon, other: Polygon) -> Polygon:
    return one.union(other).simplify(1e-6)


def sides(polygon: Polygon) -> list[LineString]:
    """Anticlockwise, so that the inside is to the left of each."""
    ring = shapely.geometry.polygon.orient(polygon.simplify(1e-6)).exterior.coords
    return [LineString(pair) for pair in pairwise(ring)]


def gaps(plan: list[Cell], rng: _Rng) -> list[Gap]:
    """Doors that link every room by the most public way, and open doorways that make loops."""
    walls: networkx.Graph[int] = networkx.Graph()
    for a, b in combinations(sorted(range(len(plan)), key=lambda i: _privacy(plan[i])), 2):
        shared = [side.intersection(plan[a].polygon) for side in sides(plan[b].polygon)]
        wall = max(shared, key=lambda line: line.length)
        if wall.length > 0.9 + JAMB:
            weight = 2 * _privacy(plan[a]) + _privacy(plan[b]) + rng.random()
            walls.add_edge(a, b, weight=weight, wall=wall, cells=(a, b))
    tree, found = networkx.minimum_spanning_tree(walls), []
    for a, b, data in walls.edges(data=True):
        public = plan[a].label in HUBS and plan[b].label in HUBS
        if tree.has_edge(a, b) or (public and rng.random() < 0.7):
            wide = public and rng.random() < 0.6
            found.append(_gap(data['cells'], plan, data['wall'], wide, rng))
    return found


def _privacy(cell: Cell) -> int:
    return HUBS.get(cell.label, PRIVATE + (cell.label == 'bathroom'))


def _gap(pair: tuple[int, int], plan: list[Cell], wall: LineString, wide: bool, rng: _Rng) -> Gap:
    width = min(rng.uniform(1.0, 1.5) if wide else rng.uniform(0.8, 0.95), wall.length - JAMB)
    slack = max(wall.length - width - 2 * JAMB, 0) / 2
    middle = wall.interpolate(wall.length / 2 + slack * np.clip(rng.normal(0, 1.2), -1, 1))
    (x0, y0), (x1, y1) = wall.coords[0], wall.coords[-1]
    yaw = math.atan2(y1 - y0, x1 - x0) + math.pi / 2
    ahead = shapely.Point(middle.x + WALL * math.cos(yaw), middle.y + WALL * math.sin(yaw))
    yaw += math.pi * (not plan[pair[1]].polygon.contains(ahead))
    box = Box((middle.x, middle.y, DOOR_HEIGHT / 2), (WALL, width, DOOR_HEIGHT), yaw)
    return Gap(pair, box, not wide and rng.random() < 0.75)
