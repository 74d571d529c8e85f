"""Boxes that a planner can trust, from the part of an object that was seen and from its class."""

import math
from dataclasses import dataclass

import numpy as np

from scene_graph_ros.geometry.arrays import Costs, Directions, Points, thin
from scene_graph_ros.geometry.box import Box, box_rows, fit_box, near_pairs, wrap
from scene_graph_ros.geometry.grid import cell_numbers, clusters
from scene_graph_ros.graph.vocabulary import Kind

CELL = 0.08  # metres, of the plan in which stray points are told from parts
SPECK, SPECK_GAP = 12, 0.025  # points, and the cell in which they are apart from a small object
TRIM = 0.004  # the share of points that a box may leave out at each face
WALL_REACH = 1.5  # metres within which a fitted thing is square to a wall
SQUARE = math.radians(15)  # and any other, if it is nearly so


@dataclass(frozen=True)
class BoxParams:
    unseen_feet_m: float = 0.2  # a thing that ends this near the floor stands on it
    unseen_legs_m: float = 0.9  # and so does furniture that ends this near: thin legs give no depth
    usual: float = 0.35  # where in its class's range of sizes an unseen side is put; 0 is off
    split: float = 0.7  # two boxes replace one if they cover at most this share of it; 0 is off


def measured_box(points: Points, ground: float, params: BoxParams) -> Box:
    """The box of the points, without stray specks, reaching the floor if it nearly does."""
    lump = clusters(points, SPECK_GAP)
    sizes = np.bincount(lump)
    points = points[(sizes > min(SPECK, sizes.max() / 10))[lump]] if len(points) < 1500 else points
    box = fit_box(points, TRIM)
    near = -params.unseen_feet_m < box.bottom - ground < min(params.unseen_feet_m, 2 * box.size[2])
    return box.spanning(ground, max(box.top, ground + 0.01)) if near else box


def object_box(
    measured: Box,
    kind: Kind,
    points: Points,
    normals: Directions,
    ground: float,
    walls: list[Box],
    params: BoxParams,
) -> Box:
    """The measured box, squared to the room, stood on the floor, and grown to its class's size."""
    if kind.is_a('table'):  # its top, without the chairs that are pushed against it
        top = points[(abs(normals[:, 2]) > 0.95) & (points[:, 2] > measured.top - 0.1)]
        if len(top) > len(points) / 4:
            points, measured = top, fit_box(top, TRIM).spanning(measured.bottom, measured.top)
    box = _squared(measured, kind, points, walls)
    if kind.broad:  # clutter on a desk is often `furniture`, and must not reach the floor
        return box
    gap, low_enough = box.bottom - ground, box.top - ground < kind.height[1]
    if kind.on == ('floor',) and gap > 0 and (gap < params.unseen_legs_m or low_enough):
        box = box.spanning(ground, box.top)
    if params.usual and kind.on[:1] == ('floor',) and kind.flat != 'level':
        box = _completed(box, kind, normals, params.usual)
    return box


def walls_near(boxes: list[Box], walls: list[Box]) -> list[list[Box]]:
    """For each box, the walls that could turn it. Trying every wall of a building is quadratic."""
    near: list[list[Box]] = [[] for _ in boxes]
    rows = box_rows([*boxes, *walls])
    pairs = near_pairs(rows, 2 * WALL_REACH, involving=np.arange(len(rows)) >= len(boxes))
    for box, wall in zip(*pairs, strict=True):
        if box < len(boxes):
            near[box].append(walls[wall - len(boxes)])
    return near


def _squared(box: Box, kind: Kind, points: Points, walls: list[Box]) -> Box:
    if not walls:
        return box
    center = np.array(box.center)
    distance, wall = min(
        ((math.dist(wall.nearest(center), center), wall) for wall in walls), key=lambda w: w[0]
    )
    reach, turn = distance - max(box.size[:2]) / 2, abs(wrap(4 * (wall.yaw - box.yaw))) / 4
    built_in = kind.fitted or kind.rests == 'build in'
    if (built_in and reach < WALL_REACH) or (reach < 0.2 and turn < SQUARE):
        return Box.around(thin(points, 3000), wall.yaw, TRIM).spanning(box.bottom, box.top)
    return box


def _completed(box: Box, kind: Kind, normals: Directions, usual: float) -> Box:
    """Grow each side that is too short for the class, away from where it was seen from."""
    facing = box.local(box.center + normals.mean(axis=0))
    size, shift = list(box.size), np.zeros(3)
    for axis, (low, high) in zip(np.argsort(size[:2]), (kind.width, kind.length), strict=True):
        wanted = _usual(low, high, usual)
        if size[axis] < low:
            away = -np.clip(4 * facing[axis], -1, 1)
            size[axis], shift[axis] = wanted, away * (wanted - size[axis]) / 2
    if kind.backed and size[2] < kind.height[0]:  # a thin or dark back gives no depth
        wanted = _usual(*kind.height, usual)
        size[2], shift[2] = wanted, (wanted - size[2]) / 2
    return Box(tuple(box.placed(shift).tolist()), (size[0], size[1], size[2]), box.yaw)


def _usual(low: float, high: float, share: float) -> float:
    return float(low * min(high / max(low, 1e-3), 3) ** share)


def box_parts(box: Box, points: Points, params: BoxParams) -> tuple[Box, ...]:
    """Tighter boxes for an L- or U-shaped thing; none if its one box fits it well."""
    if min(box.size[:2]) < 1.0:
        return ()
    cells = cell_numbers(points * (1, 1, 0), CELL)
    plan = box.local(points[np.bincount(cells)[cells] > 2])  # without stray points
    pieces = [piece for half in _halves(plan, 1.0) for piece in _halves(half, params.split)]
    if len(pieces) < 2 or sum(map(_footprint, pieces)) > params.split * box.size[0] * box.size[1]:
        return ()
    fitted = (Box.around(box.placed(piece), box.yaw) for piece in pieces)
    return tuple(part.spanning(box.bottom, box.top) for part in fitted)


def _halves(points: Points, gain: float) -> list[Points]:
    """The points, cut across x or y if that leaves at most `gain` of their rectangle's area."""
    if len(points) < 2:
        return [points] * len(points)
    best, least = [points], gain * _footprint(points)
    for axis in (0, 1):
        ordered = points[np.argsort(points[:, axis])]
        areas = _growing_areas(ordered)[:-1] + _growing_areas(ordered[::-1])[-2::-1]
        if areas.min() < least:
            best, least = np.split(ordered, [areas.argmin() + 1]), areas.min()
    return best


def _growing_areas(points: Points) -> Costs:
    """The area of the rectangle round the first point, the first two, and so on."""
    sides = np.maximum.accumulate(points[:, :2]) - np.minimum.accumulate(points[:, :2])
    return np.asarray(sides.prod(axis=1))


def _footprint(points: Points) -> float:
    return float(np.ptp(points[:, :2], axis=0).prod())
