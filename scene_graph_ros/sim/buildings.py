"""Furnished flats and houses that vary by seed, with their true rooms, doorways and geometry."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count, pairwise

import cv2
import numpy as np
import shapely
from shapely import Polygon

from scene_graph_ros.catalogue.models import Mesh
from scene_graph_ros.geometry.arrays import Points
from scene_graph_ros.geometry.box import Box, wrap
from scene_graph_ros.geometry.poses import transform, yaw_pose
from scene_graph_ros.graph.model import Node
from scene_graph_ros.sim import plans
from scene_graph_ros.sim.carpentry import model
from scene_graph_ros.sim.furnishing import Furnisher, footprint
from scene_graph_ros.sim.plans import DOOR_HEIGHT, WALL, BuildingOutline, Cell, Gap
from scene_graph_ros.sim.rooms import HEIGHT, Item

SLAB = 0.2
STOREY = HEIGHT + SLAB
STEPS, TREAD, LANDING, STAIRWELL = 8, 0.27, 1.3, 2.4  # two flights, with a half landing between
LEAF = 0.04


@dataclass(frozen=True)
class TrueRoom:
    """`outline` follows the inner faces of its walls, and `level` is the height of its floor."""

    id: int
    label: str
    outline: Polygon
    storey: int
    level: float


@dataclass(frozen=True)
class TrueDoorway:
    """`box` fills the gap, with +x through it. `door` is the id of its open leaf, or 0."""

    box: Box
    rooms: tuple[int, int]
    door: int


@dataclass(frozen=True)
class Building:
    """`stairs` is a line of points up the middle of the stairs, from landing to landing."""

    rooms: tuple[TrueRoom, ...]
    doorways: tuple[TrueDoorway, ...]
    items: tuple[Item, ...]
    room_of: Mapping[int, int]
    solids: tuple[Node, ...]
    stairs: tuple[tuple[float, float, float], ...]
    seed: int

    def shell(self) -> list[Node]:
        """Floors, ceilings, walls and steps, as solid boxes."""
        return list(self.solids)

    def mesh(self, item: Item) -> Mesh:
        return model(item.model).filling(item.box)

    def obstacles(self, storey: int, height: float, exact: bool = False) -> shapely.Geometry:
        """In plan, all that a base of this height would hit: boxes, or if `exact`, meshes."""
        low, high = storey * STOREY + 0.02, storey * STOREY + height
        items = [item for item in self.items if item.box.bottom < high and item.box.top > low]
        boxes = [n.solid for n in self.solids if n.solid.bottom < high and n.solid.top > low]
        shapes = [_plan(self.mesh(i), high) if exact else footprint(i.box) for i in items]
        return shapely.GeometryCollection([*map(footprint, boxes), *shapes])

    def floor(self, storey: int) -> shapely.Geometry:
        """In plan, what can be stood on."""
        slabs = [node.solid for node in self.solids if node.label == 'floor']
        level = [footprint(box) for box in slabs if abs(box.top - storey * STOREY) < 0.01]
        return shapely.union_all(shapely.buffer(level, 1e-3, join_style='mitre'))


def _plan(mesh: Mesh, below: float) -> shapely.Geometry:
    """The convex hull of the triangles that reach below a height."""
    low = mesh.faces[mesh.vertices[mesh.faces, 2].min(axis=1) < below]
    corners = mesh.vertices[np.bincount(low.ravel(), minlength=len(mesh.vertices)) > 0, :2]
    return shapely.MultiPoint(cv2.convexHull(corners.astype(np.float32))[:, 0]).convex_hull


def make_flat(seed: int) -> Building:
    """One storey of four to eight rooms, most often along a corridor."""
    rng = np.random.default_rng([seed, 4])
    builder, plan = _Builder(rng), plans.cells(BuildingOutline.drawn(rng, rng.random() < 0.8), rng)
    builder.storey(0, plan, plans.gaps(plan, rng))
    return builder.finished(seed)


def make_house(seed: int) -> Building:
    """Two storeys, with a stairwell at the end of their corridors."""
    rng = np.random.default_rng([seed, 5])
    builder, outline = _Builder(rng), BuildingOutline.drawn(rng, corridor=True)
    y, length = sum(outline.corridor) / 2, 2 * LANDING + (STEPS - 1) * TREAD
    well = Cell('stairwell', shapely.box(-length, y - STAIRWELL / 2, 0, y + STAIRWELL / 2))
    way = Box((0, y, DOOR_HEIGHT / 2), (WALL, 1.0, DOOR_HEIGHT), math.pi)
    for storey in range(2):
        plan = plans.cells(outline, rng, upstairs=storey > 0)
        builder.storey(
            storey, [*plan, well], [*plans.gaps(plan, rng), Gap((0, len(plan)), way, False)]
        )
    builder.stairs(y)
    return builder.finished(seed)


class _Builder:
    """Builds square to the axes, and turns the whole building at the end."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._ids = rng, count(1)
        self._rooms, self._doorways = list[TrueRoom](), list[TrueDoorway]()
        self._items, self._room_of = list[Item](), dict[int, int]()
        self._solids, self._climb = list[Node](), np.zeros((0, 3))

    def storey(self, number: int, plan: list[Cell], gaps: list[Gap]) -> None:
        first, up = len(self._rooms) + 1, np.array([0, 0, number * STOREY])
        leaves = {gap: self._leaf(gap.box) for gap in gaps if gap.has_leaf}
        for gap in gaps:
            rooms, door = (first + gap.cells[0], first + gap.cells[1]), leaves.get(gap)
            self._doorways.append(TrueDoorway(gap.box.moved(up), rooms, door.id if door else 0))
        for i, cell in enumerate(plan):
            inside = cell.polygon.buffer(-WALL / 2, join_style='mitre')
            self._rooms.append(TrueRoom(first + i, cell.label, inside, number, number * STOREY))
            own = [gap.box for gap in gaps if i in gap.cells]
            for label, box in [*_slabs(cell, number), *_walls(cell.polygon, own)]:
                self._solids.append(Node(next(self._ids), label, box.moved(up)))
            furnisher = Furnisher(inside, own, self._ids, self._rng)
            furnisher.items += [leaf for gap, leaf in leaves.items() if gap.cells[1] == i]
            for item in furnisher.furnish(cell.label):
                self._items.append(replace(item, box=item.box.moved(up)))
                self._room_of[item.id] = first + i

    def _leaf(self, gap: Box) -> Item:
        """A door that stands open, square to its wall."""
        width, side = gap.size[1], int(self._rng.choice([-1, 1]))
        centre = gap.placed(np.array([(WALL + width) / 2, side * (width + LEAF) / 2, 0]))
        box = Box(tuple(centre.tolist()), (LEAF, width, DOOR_HEIGHT), gap.yaw - side * math.pi / 2)
        return Item(next(self._ids), 'door', f'door:{self._rng.integers(1000)}', box)

    def stairs(self, y: float) -> None:
        rise, run, side = STOREY / STEPS / 2, (STEPS - 1) * TREAD, STAIRWELL / 4
        turn = -1.5 * LANDING - run
        steps = [Box((turn, y, STOREY / 4), (LANDING, STAIRWELL, STOREY / 2))]
        for step in range(1, STEPS):
            along = (step - 0.5) * TREAD
            for x, across, top in (along, -side, step), (run - along, side, STEPS + step):
                tread = Box((-LANDING - x, y + across, 0), (TREAD, 2 * side, 0))
                steps.append(tread.spanning(0, top * rise))
        self._solids += [Node(next(self._ids), 'stairs', box) for box in steps]
        up = np.array(
            [(-LANDING / 2, -side, 0), (-LANDING, -side, 0), (-LANDING - run, -side, 0.5)]
        )
        up = np.vstack([(-LANDING / 2, 0, 0), up, (turn, -side, 0.5)])
        self._climb = np.vstack([up, up[::-1] * (1, -1, -1) + (0, 0, 1)]) * (1, 1, STOREY) + (
            0,
            y,
            0,
        )

    def finished(self, seed: int) -> Building:
        yaw = self._rng.uniform(-math.pi, math.pi)
        turn = yaw_pose((0, 0, 0), yaw)

        def turned(box: Box) -> Box:
            centre = transform(turn, np.array(box.center))
            return Box(tuple(centre.tolist()), box.size, wrap(box.yaw + yaw))

        def spun(outline: Polygon) -> Polygon:
            return shapely.affinity.rotate(outline, yaw, (0, 0), use_radians=True)

        return Building(
            tuple(replace(room, outline=spun(room.outline)) for room in self._rooms),
            tuple(replace(doorway, box=turned(doorway.box)) for doorway in self._doorways),
            tuple(replace(item, box=turned(item.box)) for item in self._items),
            self._room_of,
            tuple(replace(node, box=turned(node.solid)) for node in self._solids),
            tuple(map(tuple, transform(turn, self._climb).tolist())),
            seed,
        )


def _slabs(cell: Cell, storey: int) -> Iterator[tuple[str, Box]]:
    """A floor and a ceiling for each rectangle of a room. Over stairs, only the landing has any."""
    _, low, _, high = cell.polygon.bounds
    cuts = sorted({x for x, _ in cell.polygon.exterior.coords})
    for label, z in ('floor', -SLAB / 4), ('ceiling', HEIGHT + SLAB / 4):
        is_open = cell.label == 'stairwell' and (label == 'floor') == (storey > 0)
        for left, right in pairwise([-LANDING, 0] if is_open else cuts):
            strip = shapely.clip_by_rect(cell.polygon, left, low, right, high)
            _, south, _, north = strip.bounds
            size = (right - left, north - south, SLAB / 2)
            yield label, Box(((left + right) / 2, (south + north) / 2, z), size)


def _walls(polygon: Polygon, gaps: list[Box]) -> Iterator[tuple[str, Box]]:
    """The room's own half of each of its walls, with a lintel over each gap."""
    for side in plans.sides(polygon.buffer(-WALL / 4, join_style='mitre')):
        (x0, y0), (x1, y1) = side.coords
        yaw, cuts = math.atan2(y1 - y0, x1 - x0), [-WALL / 4, side.length + WALL / 4]
        for gap in gaps:
            if side.distance(middle := shapely.Point(gap.center[:2])) < WALL:
                cuts += [side.project(middle) + way * gap.size[1] / 2 for way in (-1, 1)]
        for i, (start, end) in enumerate(pairwise(sorted(cuts))):
            x, y = _along((x0, y0), yaw, (start + end) / 2).tolist()
            piece = Box((x, y, 0), (WALL / 2, end - start, 0), yaw + math.pi / 2)
            yield 'wall', piece.spanning(DOOR_HEIGHT if i % 2 else -SLAB / 2, HEIGHT + SLAB / 2)


def _along(start: tuple[float, float], yaw: float, distance: float) -> Points:
    return np.add(start, (distance * math.cos(yaw), distance * math.sin(yaw)))
