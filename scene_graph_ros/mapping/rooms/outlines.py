"""A room's outline as people would draw it: straight along its walls, and square where they are."""

import math

import numpy as np
import shapely
from scipy import ndimage
from shapely import Polygon, affinity

from scene_graph_ros.geometry.arrays import Lengths, Mask
from scene_graph_ros.mapping.rooms.floor import CELL

NOTCH, SPUR = 0.25, 0.2  # metres; half the width of what is filled in, and of what is cut off
STRAIGHT = 0.08  # metres by which a side may stray from the cells
SHORTEST_SIDE, SIDES_APART = 0.3, 0.18
SMALLEST_HOLE = 4.0  # square metres; less is a pillar or furniture, and not other rooms
MOST_SIDES = 40  # along each axis


def regular(cells: Polygon) -> Polygon:
    """From the edge of a room's cells, which stop a little short of its walls."""
    holes = [hole for hole in cells.interiors if Polygon(hole).area > SMALLEST_HOLE]
    origin = np.array(cells.bounds[:2])
    shape = affinity.translate(Polygon(cells.exterior, holes), *-origin)
    for metres in (NOTCH, -NOTCH - SPUR, SPUR + CELL / 2):
        changed = _largest(shape.buffer(metres, join_style='mitre', mitre_limit=2))
        shape = shape if changed.is_empty else changed
    squared = _squared(shape)
    fits = shape.symmetric_difference(squared).area < STRAIGHT * shape.length
    best = squared if fits and not squared.is_empty else shape.simplify(STRAIGHT)
    return shapely.geometry.polygon.orient(affinity.translate(best, *origin))


def _largest(shape: shapely.Geometry) -> Polygon:
    return max(shapely.get_parts(shape), key=lambda part: part.area, default=Polygon())


def _squared(shape: Polygon) -> Polygon:
    """The rectangles between the shape's longest sides that it mostly covers."""
    rings = [shape.exterior, *shape.interiors]
    samples = [shapely.line_interpolate_point(r, np.arange(0, r.length, CELL)) for r in rings]
    lines = [shapely.get_coordinates(sample) @ [1, 1j] for sample in samples]
    tangents = np.concatenate([np.roll(line, -6) - np.roll(line, 6) for line in lines])
    angles = np.angle(tangents)
    votes = np.bincount(np.degrees(angles).round().astype(int) % 90, minlength=90)
    yaw = math.radians(ndimage.gaussian_filter1d(votes * 1.0, 3, mode='wrap').argmax())
    offsets = (angles - yaw + math.pi / 4) % (math.pi / 2) - math.pi / 4
    yaw += offsets[abs(offsets) < 0.2].mean()
    points, angles = np.concatenate(lines) * np.exp(-1j * yaw), angles - yaw
    xs = _sides(points.real, abs(np.sin(angles)) > 0.9)
    ys = _sides(points.imag, abs(np.cos(angles)) > 0.9)
    boxes = shapely.box(xs[:-1, None], ys[:-1], xs[1:, None], ys[1:]).ravel()
    turned = affinity.rotate(shape, -yaw, (0, 0), use_radians=True)
    covered = shapely.area(shapely.intersection(boxes, turned)) > shapely.area(boxes) / 2
    square = _largest(shapely.union_all(boxes[covered])).simplify(1e-6)
    return affinity.rotate(square, yaw, (0, 0), use_radians=True)


def _sides(places: Lengths, is_across: Mask) -> Lengths:
    """Where along an axis the boundary runs across it, and the two ends."""
    rest, sides = np.sort(places[is_across]), list[float]()
    while len(rest) and len(sides) < MOST_SIDES:
        counts = np.searchsorted(rest, rest + 2 * CELL) - np.arange(len(rest))
        if counts[first := counts.argmax()] * CELL < SHORTEST_SIDE:
            break
        sides.append(rest[first + counts[first] // 2])
        rest = rest[abs(rest - sides[-1]) > SIDES_APART]
    ends = places.min(), places.max()
    return np.sort(sides + [e for e in ends if all(abs(e - s) > SIDES_APART for s in sides)])
