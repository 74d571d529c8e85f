"""A storey's walls, as they would be without what the mapper knows to be furniture."""

from collections.abc import Iterable

import cv2
import numpy as np
import shapely

from scene_graph_ros.fusion.columns import HEADROOM, Columns, levels
from scene_graph_ros.geometry.arrays import Mask, OccupancyCells, Points, Raster
from scene_graph_ros.geometry.occupancy import FREE, OCCUPIED, UNKNOWN
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.mapping.rooms.floor import CELL

THINNEST_FURNITURE = 0.2  # metres; anything thinner may be a misnamed piece of wall
SLENDER = 0.25  # of its length; a thinner thing with no name may be a wall whose top was not seen
SILL = (0.2, 0.7)  # metres; a wall that is there at these heights has a window, and no doorway
LARGEST_SHADOW = 2.0  # square metres of unseen floor, as behind an open door
OPEN_SHADOW = 0.3  # of its rim that is free; with less, it is the inside of a wall or a pillar
_SHIFT = 4  # bits of a cell with which OpenCV draws
_AROUND = np.ones((3, 3), np.uint8)


def unfurnished(
    cells: OccupancyCells,
    columns: Columns,
    nodes: Iterable[Node],
    stairs: Iterable[shapely.Polygon],
) -> OccupancyCells:
    """`cells` are laid out as the `columns`. Open doors go too, since they blur their jambs.

    Stairs are floor, though their sides are as tall as a wall.
    """
    taken, walls, steps = np.zeros((3, *cells.shape), np.uint8)
    for node in nodes:
        box = node.solid
        if box.bottom < columns.floor + HEADROOM and box.top > columns.floor + SILL[0]:
            if node.label == 'wall':
                _draw(walls, box.corners()[:4, :2], columns)
            elif node.is_a('door') or _is_furniture(node):
                _draw(taken, box.corners()[:4, :2], columns)
    bare = cells.copy()
    bare[(taken > 0) | (cv2.dilate(taken, _AROUND) > 0) & (cells == OCCUPIED)] = FREE
    bare[_shadows(bare)] = FREE
    # A wall goes on behind furniture and under windows, but not where rays passed through it.
    has_sill = cv2.dilate((columns.upright & levels(*SILL) > 0).view(np.uint8), _AROUND) > 0
    is_doorway = (cells == FREE) & (columns.free & levels(*SILL) > 0) & ~has_sill
    bare[(walls > 0) & ~is_doorway & ((cells != FREE) | has_sill)] = OCCUPIED
    for outline in stairs:
        if not (inner := outline.buffer(-2 * CELL)).is_empty:
            _draw(steps, shapely.get_coordinates(inner), columns)
    bare[steps > 0] = FREE
    return bare


def _is_furniture(node: Node) -> bool:
    thickness, length = sorted(node.solid.size[:2])
    is_bulky = thickness > max(THINNEST_FURNITURE, SLENDER * length * (node.label == UNNAMED))
    return is_bulky and not (node.kind.structural or node.is_a('fixture'))


def _draw(image: Raster, corners: Points, columns: Columns) -> None:
    corners = ((corners - columns.origin) / CELL - 0.5) * 2**_SHIFT
    cv2.fillConvexPoly(image, np.rint(corners).astype(np.int32), (1,), shift=_SHIFT)


def _shadows(cells: OccupancyCells) -> Mask:
    """The small unseen patches that open onto the floor."""
    unknown = (cells == UNKNOWN).view(np.uint8)
    count, patches, stats, _ = cv2.connectedComponentsWithStats(unknown, connectivity=4)
    rim, free = (
        np.bincount(patches[cv2.dilate(mask.view(np.uint8), _AROUND) > 0], minlength=count)
        for mask in (cells != UNKNOWN, cells == FREE)
    )
    filled = (stats[:, cv2.CC_STAT_AREA] * CELL**2 < LARGEST_SHADOW) & (free > OPEN_SHADOW * rim)
    filled[np.concatenate([[0], patches[0], patches[-1], patches[:, 0], patches[:, -1]])] = False
    return filled[patches]
