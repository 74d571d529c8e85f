"""Occupancy grids with a graph's things drawn in, and from a graph alone."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import Indices
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from scene_graph_ros.graph.building import BELOW_FLOOR
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.limits import MAX_PIXELS, check_limit
from scene_graph_ros.planning.solver.world import footprint_of, is_underfoot

CELL = 0.05
SAME_STOREY = 1.0  # metres between the floors of one storey, and less than between two
STEP = 0.04  # metres that a base drives over
SILL = 0.3  # metres to each side of a doorway's middle in which no wall is


def levels(graph: SceneGraph) -> list[float]:
    """The height of each storey's floor, the largest first."""
    floors = [node.solid for node in graph.nodes if node.box and node.is_a('floor')]
    floors.sort(key=lambda box: -box.size[0] * box.size[1])
    found: list[float] = []
    for z in [*(box.top for box in floors), *(storey.elevation for storey in graph.storeys)]:
        found += [z] * all(abs(z - other) > SAME_STOREY for other in found)
    return found


def level_under(floors: Sequence[float], z: float) -> float:
    """The highest of some floors that is under a height, or else the lowest."""
    return max((floor for floor in floors if floor < z + BELOW_FLOOR), default=min(floors))


def paint(grid: OccupancyGrid, box: Box, value: int, margin: float = 0.0) -> None:
    """Set the cells that a box's footprint touches."""
    margin += grid.resolution / 2
    rows, columns = cells_round(grid, box, 2 * margin)
    centres = np.column_stack([grid.centers(rows, columns), np.full(len(rows), box.center[2])])
    inside = box.contains(centres, margin)
    grid.cells[rows[inside], columns[inside]] = value


def cells_round(
    grid: OccupancyGrid, box: Box, margin: float, stride: int = 1
) -> tuple[Indices, Indices]:
    """The rows and columns of a window that holds all within `margin` of a box."""
    corners = box.corners()
    ends = grid.indices([corners.min(axis=0) - margin, corners.max(axis=0) + margin])
    spans = (
        np.arange(max(low, 0), min(high + 1, size), stride)
        for (low, high), size in zip(ends, grid.cells.shape, strict=True)
    )
    rows, columns = np.meshgrid(*spans, indexing='ij')
    return rows.ravel(), columns.ravel()


def is_in_the_way(box: Box, floor: float, height: float) -> bool:
    return box.top > floor + STEP and box.bottom < floor + height


def with_things(grid: OccupancyGrid, nodes: Iterable[Node], height: float) -> OccupancyGrid:
    """A copy of the grid with the objects drawn in, since a laser's map misses table tops."""
    grid = replace(grid, cells=grid.cells.copy())
    for node in nodes:
        if node.kind.structural or is_underfoot(node) or not node.box:
            continue
        if node.points is None or 'shape' in node.extra:
            _draw(grid, node, height)
        else:  # its box may hold free space
            paint_points(grid, node, height)
    return grid


def paint_points(grid: OccupancyGrid, node: Node, height: float) -> None:
    """Occupy the free cells that have points of a node in the base's way."""
    if node.points is not None:
        rise = node.points[:, 2] - grid.floor
        points = node.points[(rise > STEP) & (rise < height)]
        grid.cells[grid.indices(points[grid.at(points) == FREE])] = OCCUPIED


def _draw(grid: OccupancyGrid, node: Node, height: float) -> None:
    for box in node.parts or [node.solid]:
        if is_in_the_way(box, grid.floor, height):
            paint(grid, box, OCCUPIED)


def grid_of(graph: SceneGraph, floor: float, height: float) -> OccupancyGrid:
    """A grid drawn from a graph alone: its rooms or floors are free, and its boxes are not."""
    rooms = [
        room.polygon
        for room in graph.rooms
        if not (storey := graph.storey_of(room)) or abs(storey.elevation - floor) < SAME_STOREY
    ]
    solids = [node for node in graph.nodes if node.box]
    floors = [n for n in solids if n.is_a('floor') and abs(n.solid.top - floor) < SAME_STOREY]
    area = shapely.union_all(shapely.make_valid(rooms or [footprint_of(node) for node in floors]))
    x0, y0, x1, y1 = np.nan_to_num(area.bounds).tolist()
    shape = math.ceil((y1 - y0) / CELL) + 2, math.ceil((x1 - x0) / CELL) + 2
    check_limit(math.prod(shape), MAX_PIXELS, f'cells of {CELL} m on the floor')
    grid = OccupancyGrid(np.full(shape, UNKNOWN, np.int8), CELL, (x0 - CELL, y0 - CELL), floor)
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    x, y = grid.origin[0] + (columns + 0.5) * CELL, grid.origin[1] + (rows + 0.5) * CELL
    grid.cells[shapely.contains_xy(area, x, y)] = FREE
    doors = doors_of(graph)
    for node in solids:
        if node.id in doors or (node.is_a('wall') and not rooms):
            _draw(grid, node, height)
    for doorway in graph.doorways:  # a door that is shut may be opened
        if not doorway.landing and abs(doorway.center[2] - floor) < SAME_STOREY:
            paint(grid, doorway.passage(SILL), FREE, -CELL / 2)
    return with_things(grid, (replace(n, points=None) for n in solids if n.id not in doors), height)


def doors_of(graph: SceneGraph) -> set[int | None]:
    return {doorway.node for doorway in graph.doorways if not doorway.landing}
