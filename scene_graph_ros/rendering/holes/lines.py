"""Straight edges that run into a hole are drawn on through it, before anything else is filled."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    Array,
    Directions,
    FeatureRows,
    Mask,
    Pixels,
    Points,
    Raster,
    fast_kernel,
)
from scene_graph_ros.geometry.masks import Window, around
from scene_graph_ros.rendering.arrays import LookImage
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.holes.surroundings import Surroundings

SHORTEST = 12  # pixels; all lengths here are
LONG = 30  # an edge with no other end is drawn only if more than this is in view
GAP = 8  # by which an edge may stop short of the hole
HALF_WIDTH = 3  # of the band that is drawn along an edge
SAMPLE = 12  # the length over which an edge's profile is averaged
ALIKE = 0.6  # two profiles of one edge differ by less than this share of its contrast
RELIEF = 300.0  # scales the log of disparity to compare with RGB: a step of 5% counts as 15
_COMPARED = [0, 1, 2, 4]  # of a profile's channels
FARTHEST = 5  # times its length in view, across which an edge is looked for again


@dataclass(eq=False)
class Line:
    """An edge from where it enters the hole. Profiles are cross-sections of `look` and relief."""

    start: Pixels
    direction: Directions
    seen: float  # the length that is in view
    crossing: float  # the length to the far side of the hole
    profile: FeatureRows
    far_profile: FeatureRows | None = None  # if it comes out again
    reach: float = 0.0  # the length that is drawn


def continue_lines(scene: Surroundings, most: int) -> None:
    """Draw each edge to where it comes out again, goes out of sight, or meets another at a corner.

    Any other edge ends somewhere in the hole, so it is drawn part of the way, and only if long.
    `most` edges are taken from colour, and as many from depth.
    """
    relief = RELIEF * cv2.log(scene.nearest)
    window = around(scene.hole, 0, 5 * SHORTEST)
    grey = cv2.cvtColor(scene.look[window], cv2.COLOR_RGBA2GRAY)
    steps = cv2.normalize(
        relief[window], None, 0, min(np.ptp(relief[window]), 255), cv2.NORM_MINMAX
    )
    ends = [end for image in (grey, steps) for end in _ends(scene, image, window)[:most]]
    image = cv2.merge([scene.look, relief])
    lines = [line for end in ends if (line := _followed(scene, image, *end))]
    _end_at_corners([line for line in lines if not line.reach])
    for line in (line for line in lines if not line.reach and line.seen > LONG):
        line.reach = min(line.crossing, line.seen) / 2
    drawn: list[Line] = []
    # The surest come first, as a line stops at an earlier one.
    for line in sorted(lines, key=lambda line: (line.far_profile is None, -line.seen)):
        if not _in_front(scene, line):
            for other in drawn if line.far_profile is None else ():
                way, other_way = meeting(line, other, 0.05)
                if way > 0 and 0 < other_way < other.reach:
                    line.reach = min(line.reach, way)
            draw(scene, line)
            drawn.append(line)


def draw(scene: Surroundings, line: Line) -> None:
    far = line.profile if line.far_profile is None else line.far_profile
    course = line.start, line.direction, line.reach, line.profile, far
    _draw(scene.look, scene.known, scene.origin, *course, origins_of(scene, line))


def at(image: Raster, points: Points) -> Array:
    """The pixels at (..., 2) positions. The border's pixels go on beyond it."""
    pixels = np.maximum(np.rint(points).astype(int), 0)
    u, v = pixels[..., 0], pixels[..., 1]
    return np.asarray(image[np.minimum(v, image.shape[0] - 1), np.minimum(u, image.shape[1] - 1)])


def normal_of(direction: Directions) -> Directions:
    return np.asarray(direction[..., ::-1] * (-1, 1))


def _ends(
    scene: Surroundings, grey: Raster, window: Window
) -> list[tuple[Pixels, Directions, float]]:
    """The end, direction and length of the straight edges that point at the hole, longest first."""
    grey = grey * scene.source[window]
    detector = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE, 0.6, quant=1.5)
    if (found := detector.detect(grey.astype(np.uint8))[0]) is None:
        return []
    segments = found.reshape(-1, 2, 2) + np.array([window[1].start, window[0].start])
    tails, ends = np.concatenate([segments, segments[:, ::-1]]).swapaxes(0, 1)
    lengths = np.linalg.norm(ends - tails, axis=1)
    directions = (ends - tails) / lengths[:, None]
    beside = HALF_WIDTH * normal_of(directions)
    real = at(scene.source, (tails + ends) / 2 + [beside, -beside]).all(axis=0)  # not an outline
    wanted = real & (lengths >= SHORTEST) & ~at(scene.source, ends + GAP * directions)
    order = np.flatnonzero(wanted)[np.argsort(-lengths[wanted])]
    return [(ends[i], directions[i], float(lengths[i])) for i in order]


def _followed(
    scene: Surroundings, image: Raster, end: Pixels, direction: Directions, seen: float
) -> Line | None:
    """The edge with its profile, aimed at its own continuation if the far side has one."""
    height, width = scene.hole.shape
    path = end + np.arange(GAP, height + width)[:, None] * direction
    inside = ((path >= 0) & (path <= (width - 1, height - 1))).all(axis=1)
    steps = int(np.argmax(at(scene.source, path) | ~inside))
    profile = profile_of(image, scene.source, end - SAMPLE * direction, direction, HALF_WIDTH)
    if not at(scene.hole, path[:steps]).any() or np.isnan(profile).any():
        return None
    line = Line(end, direction, seen, float(GAP + steps), profile)
    beyond = at(scene.nearest, path[steps] + HALF_WIDTH * direction)
    # What is nearer than the thing that covered the hole cannot reach into it, and hides the edge.
    hidden = beyond > at(scene.disparity, path[steps // 2]) > 0
    if (hidden or not inside[steps]) and line.crossing < 2 * seen:
        line.reach = line.crossing
    if not inside[steps] or line.crossing > FARTHEST * seen:
        return line
    play = min(round(1.5 + 1.5 * line.crossing / seen), 8)  # a short edge's direction is less sure
    wide = profile_of(image, scene.source, path[steps] + direction, direction, HALF_WIDTH + play)
    options = np.lib.stride_tricks.sliding_window_view(wide, len(profile), 0).swapaxes(1, 2)
    change = (options - profile)[..., _COMPARED]
    errors = np.nan_to_num(change.var(axis=1) + 0.03 * change.mean(axis=1) ** 2, nan=np.inf)
    best = int(errors.sum(axis=1).argmin())
    if errors[best].sum() < ALIKE**2 * profile[:, _COMPARED].var(axis=0).sum():
        span = path[steps] + (best - play) * normal_of(direction) - end
        line.direction, line.far_profile = span / np.linalg.norm(span), options[best].copy()
        line.reach = float(line.crossing + HALF_WIDTH)
    return line


def profile_of(
    image: Raster, source: Mask, start: Pixels, direction: Directions, half_width: int
) -> FeatureRows:
    """The mean cross-section of a band. It is NaN where the band has no source pixels."""
    normal = normal_of(direction)
    warp, size = np.c_[direction, normal, start - half_width * normal], (SAMPLE, 2 * half_width + 1)
    band, share = (
        cv2.warpAffine(one, warp, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
        for one in (image, source.view(np.uint8))
    )
    counts = (whole := share > 0).sum(axis=1)
    total = (band * whole[..., None]).sum(axis=1)
    return np.asarray(total / np.where(counts > 2, counts, np.nan)[:, None], np.float32)


def _end_at_corners(lines: list[Line]) -> None:
    """Two edges that would meet in the hole, as a table's do, stop where they meet."""
    meetings = []
    for a, b in combinations(lines, 2):
        ways = dict(zip((a, b), meeting(a, b, 0.3), strict=True))
        if all(0 < way < min(line.crossing, line.seen) for line, way in ways.items()):
            meetings.append(ways)
    ended = set[Line]()
    for ways in sorted(meetings, key=lambda ways: sum(ways.values())):
        if ended.isdisjoint(ways):
            for line, way in ways.items():
                line.reach = float(way)
            ended.update(ways)


def meeting(a: Line, b: Line, least_sine: float) -> tuple[float, float]:
    """How far each line goes until they cross; negative if they are about parallel."""
    (ax, ay), (bx, by), (x, y) = (
        one.tolist() for one in (a.direction, b.direction, b.start - a.start)
    )
    if abs(sine := bx * ay - by * ax) < least_sine:
        return -1.0, -1.0
    return (bx * y - by * x) / sine, (ax * y - ay * x) / sine


def origins_of(scene: Surroundings, line: Line) -> Pixels:
    """A pixel of the surface on each side. An edge in depth may miss the colour's a little."""
    beside = (HALF_WIDTH + 1) * normal_of(line.direction)
    return at(scene.origin, line.start - SAMPLE / 2 * line.direction + [-beside, beside])


def _in_front(scene: Surroundings, line: Line) -> bool:
    """Whether the edge is of something nearer than what covered the hole."""
    cover = at(scene.disparity * scene.hole, line.start + GAP * line.direction)
    return bool(0 < cover < 0.95 * at(scene.disparity, origins_of(scene, line)).max() - NOISE)


@fast_kernel
def _draw(
    look: LookImage, known: Mask, origin: Pixels, start: Pixels, direction: Directions,
    reach: float, near: FeatureRows, far: FeatureRows, origins: Pixels,
) -> None:  # fmt: skip
    """Paint a band whose profile changes from `near` to `far`, over unknown pixels only."""
    (x, y), (dx, dy) = (start[0], start[1]), (direction[0], direction[1])
    for step in range(int(2 * reach)):
        for side in range(-2 * HALF_WIDTH + 1, 2 * HALF_WIDTH):
            u, v = round(x + (step * dx - side * dy) / 2), round(y + (step * dy + side * dx) / 2)
            inside = 0 <= v < known.shape[0] and 0 <= u < known.shape[1]
            if not inside or known[v, u]:
                continue
            across = min(max((v - y) * dx - (u - x) * dy + HALF_WIDTH, 0), 2 * HALF_WIDTH - 1e-3)
            i, part, share = int(across), across % 1, step / (2 * reach)
            for k in range(4):
                first = near[i, k] + part * (near[i + 1, k] - near[i, k])
                last = far[i, k] + part * (far[i + 1, k] - far[i, k])
                look[v, u, k] = first + share * (last - first)
            known[v, u] = True
            for k in range(2):
                origin[v, u, k] = origins[int(across > HALF_WIDTH), k]
