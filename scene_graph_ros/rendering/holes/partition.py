"""Cutting a hole into cells along the straight edges that run into it.

`lines` hedges, and draws a doubtful edge half way. That gives the least error, but an edge that
stops in the open looks wrong. Here each edge is drawn to where it comes out again, or meets another
edge or a crease, or else it is not drawn at all.
"""

from itertools import combinations, permutations
from math import cos, inf
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import Mask
from scene_graph_ros.rendering.holes.lines import (
    HALF_WIDTH,
    Line,
    at,
    draw,
    meeting,
    normal_of,
    origins_of,
)
from scene_graph_ros.rendering.holes.segments import ASIDE, BEND, entering_lines
from scene_graph_ros.rendering.holes.shades import logs_of
from scene_graph_ros.rendering.holes.surroundings import Surroundings

SURE = 22  # pixels in view, of an edge that does not come out again; all lengths here are pixels
# An edge is drawn once its length in view for each USUAL pixels of that, up to LONGEST times.
USUAL, LONGEST = 30, 4
BRIDGE = 2.5  # times the length of two ends, across which they may be of one edge
SAME = 0.2  # the log of the ratio of two colours that are of one surface
LARGE_PLANE = 0.08  # its share of all planes in the window; a smaller one's creases are noise
PARALLEL, BESIDE = 0.2, 25  # the sine, and the distance, up to which an edge runs along a crease
BAND = 25  # the width of a rail, a frame or a skirting board, at most
OVERRUN = 15  # by which an edge is drawn on where it goes out of sight
UPRIGHT = 0.1  # the sine of the lean of a corner or a door's frame
ALONG = 2  # a long upright edge, or one along a crease, counts as this many times as long


class Course(NamedTuple):
    """Of an edge with one end: where it stops if it meets no other, and where it meets a crease.

    Either may be infinite. `weight` is its length in view, or more if depth bears it out.
    """

    end: float
    crease: float
    weight: float


def partition(scene: Surroundings, most: int) -> None:
    """Draw up to `most` edges into `look`."""
    crossing, single = _paired(entering_lines(scene, most))
    areas = np.bincount(scene.planes.labels[::4, ::4].ravel(), minlength=len(scene.planes.bounds))
    large = areas > LARGE_PLANE * areas[1:].sum()
    courses = {line: _course(scene, line, large) for line in single if line.seen > SURE}
    while failed := _grow(crossing, courses):
        # Depth places a crease only roughly, so an edge stops there only if nothing else will do.
        course = courses.pop(line := min(failed, key=lambda line: courses[line].weight))
        if course.crease < course.end:
            courses[line] = course._replace(end=course.crease)
    hidden = [line for line in courses if line.reach >= line.crossing]
    for line in (*crossing, *sorted(courses, key=lambda line: -line.seen)):
        # A material must not get round an edge's end, behind whatever hides that.
        if line in courses and any(_of_one_band(line, other) for other in hidden):
            line.reach = line.crossing + OVERRUN
        draw(scene, line)


def _of_one_band(line: Line, other: Line) -> bool:
    """Whether two edges run side by side, as those of a door's frame do, or are the same."""
    aside = abs(normal_of(other.direction) @ (line.start - other.start))
    return bool(line.direction @ other.direction > cos(2 * BEND) and aside < BAND)


def _paired(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """The edges that come out on the far side, each aimed at its other end; and the rest."""
    facing = ((a, b) for a, b in combinations(lines, 2) if a.direction @ b.direction < -0.9)
    misfits = {pair: misfit for pair in facing if (misfit := _misfit(*pair)) < inf}
    crossing, single = [], list(lines)
    for a, b in sorted(misfits, key=misfits.__getitem__):
        if a in single and b in single:
            single = [line for line in single if line not in (a, b)]
            a.reach, a.far_profile = (
                float(np.linalg.norm(b.start - a.start)),
                b.profile[::-1].copy(),
            )
            a.direction = (b.start - a.start) / a.reach
            crossing.append(a)
    return crossing, single


def _misfit(a: Line, b: Line) -> float:
    """How far two lines must bend to be the ends of one edge; infinity if they are not."""
    length = float(np.linalg.norm(span := b.start - a.start))
    if not 0 < length < BRIDGE * (a.seen + b.seen):
        return inf
    bends = [
        np.linalg.norm(sign * span / length - line.direction) / (BEND / 2 + 2 * ASIDE / line.seen)
        for sign, line in ((1, a), (-1, b))
    ]
    near, far = logs_of(a.profile[[0, -1], :3]), logs_of(b.profile[[-1, 0], :3])
    same_step = (near[1] - near[0]) @ (far[1] - far[0]) > 0
    same_side = abs(near - far).max(axis=1).min() < SAME
    sure = length < LONGEST * min(a.seen, b.seen) * (2 if same_side else 1)
    return float(sum(bends)) if same_step and sure and max(bends) < 1 else inf


def _course(scene: Surroundings, line: Line, large: Mask) -> Course:
    """An edge may go out of sight, or follow a crease. It cannot end at a bare surface."""
    labels, equations, _, bounds = scene.planes
    sides, beside, meets = np.unique(at(labels, origins_of(scene, line))), False, inf
    for own, other in np.argwhere(bounds[sides] & large):
        # This is 0 on the crease, and otherwise the pixels from it, towards the edge's own plane.
        crease = equations[sides[own]] - equations[other]
        crease = crease / np.hypot(*crease[:2]).clip(1e-9)
        apart, closing = crease @ (*line.start, 1), -crease[:2] @ line.direction
        if abs(closing) < PARALLEL and abs(apart) < BESIDE:
            beside = True
        elif HALF_WIDTH < apart < closing * line.crossing:
            meets = min(meets, float(apart / closing))
    upright = abs(line.direction[0]) < UPRIGHT and line.seen > 2 * USUAL
    weight = line.seen * (ALONG if beside or upright else 1)
    if beside:
        return Course(min(line.crossing, meets), meets, weight)
    beyond = line.start + (line.crossing + HALF_WIDTH) * line.direction
    hidden = ((beyond < 0) | (beyond >= labels.shape[::-1])).any() or not at(scene.source, beyond)
    return Course(line.crossing if hidden and line.crossing < 2 * weight else inf, meets, weight)


def _grow(crossing: list[Line], courses: dict[Line, Course]) -> list[Line]:
    """Set each edge's reach as if all grew at once, the surer the faster, until they meet.

    Returns those that then go too far.
    """
    meetings = []
    for line, course in courses.items():
        line.reach = course.end
    for line, other in permutations([*crossing, *courses], 2):
        way, other_way = meeting(line, other, 0.15) if line in courses else (0, 0)
        if 0 < way < line.crossing and other_way > -HALF_WIDTH:
            arrives = way / courses[line].weight
            other_arrives = other_way / courses[other].weight if other in courses else 0
            order = max(arrives, other_arrives), arrives < other_arrives
            meetings.append((order, line, way, other, other_way))
    for (_, first), line, way, other, other_way in sorted(meetings, key=lambda one: one[0]):
        # The first to pass goes on, unless it has nowhere else to end: then they form a corner.
        if (
            way < line.reach
            and other_way <= other.reach + 1e-3
            and (not first or line.reach == inf)
        ):
            line.reach = way
    return [
        line
        for line, course in courses.items()
        if line.reach > course.weight * min(line.seen / USUAL, LONGEST)
    ]
