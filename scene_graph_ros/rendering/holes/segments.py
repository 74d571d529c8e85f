"""The straight edges in colour that point into a hole."""

from collections.abc import Iterator

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Directions, Lengths, Mask, Pixels
from scene_graph_ros.geometry.masks import around
from scene_graph_ros.rendering.holes.lines import (
    HALF_WIDTH,
    SAMPLE,
    Line,
    at,
    normal_of,
    profile_of,
)
from scene_graph_ros.rendering.holes.shades import logs_of
from scene_graph_ros.rendering.holes.surroundings import Surroundings

REACH = 64  # pixels round the hole in which edges are looked for; all lengths here are pixels
SHORTEST = 9
GAP = 14  # by which an edge may stop short of the hole, or of its next piece
ASIDE, BEND = 1.5, 0.05  # by which a piece may be off an edge's course, and more for each pixel
BOLD = 0.13  # the log of the least ratio across an edge; a fainter one would make a seam
FADED = 0.35  # of its contrast, below which it has ended
GAIN = 105  # from logs to the detector's bytes
MOST_PIECES = 80  # the longest are kept


def entering_lines(scene: Surroundings, most: int) -> list[Line]:
    """Those that are plain to see, the longest first."""
    chains = np.reshape([*_chains(scene, _pieces(scene))], (-1, 2, 2))
    chains = np.concatenate([chains, chains[:, ::-1]])
    lengths, directions = _measured(chains)
    wanted = np.flatnonzero(_hits(scene.hole, chains[:, 1], directions, np.arange(GAP)))
    lines = [
        _line(scene, chains[i], directions[i], float(lengths[i]))
        for i in wanted[np.argsort(-lengths[wanted])][:most]
    ]
    bold = (line for line in lines if np.ptp(logs_of(line.profile[:, :3]), axis=0).max() > BOLD)
    return [line for line in bold if not _has_ended(scene, line)]


def _has_ended(scene: Surroundings, line: Line) -> bool:
    """Whether it fades before it reaches the hole, as a picture's side does at its corner."""
    across = np.arange(-HALF_WIDTH, HALF_WIDTH + 1)[:, None] * normal_of(line.direction)
    sections = line.start + np.arange(GAP)[:, None, None] * line.direction + across
    if not len(sections := sections[at(scene.source, sections).all(axis=1).cumprod() > 0][1:]):
        return False
    last, usual = logs_of(at(scene.look, sections[-1])[:, :3]), logs_of(line.profile[:, :3])
    return bool(np.ptp(last, axis=0).max() < FADED * np.ptp(usual, axis=0).max())


def _pieces(scene: Surroundings) -> Pixels:
    """(N, 2, 2) ends of line segments. Each runs with its brighter side on the same hand."""
    window = around(scene.hole, 0, REACH)
    red, green, blue, _ = cv2.split(logs_of(scene.look[window]) - logs_of(np.zeros(1, 'f4')))
    detector = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, 0.7, quant=1.0)
    found = (
        detector.detect(cv2.convertScaleAbs(image * scene.source[window]))[0]
        # A wooden top may differ from the wall behind it in hue alone.
        for image in (GAIN * green, 128 + GAIN * (red - blue))
    )
    pieces = [np.empty((0, 2, 2)), *(one.reshape(-1, 2, 2) for one in found if one is not None)]
    return np.concatenate(pieces) + np.array([window[1].start, window[0].start])


def _measured(pieces: Pixels) -> tuple[Lengths, Directions]:
    lengths = np.linalg.norm(spans := pieces[:, 1] - pieces[:, 0], axis=1)
    return lengths, spans / lengths[:, None].clip(1e-6)


def _hits(hole: Mask, starts: Pixels, directions: Directions, ways: Lengths) -> Mask:
    """Whether each ray is in the hole at any of these distances."""
    return np.asarray(at(hole, starts + ways[:, None, None] * directions).any(axis=0))


def _chains(scene: Surroundings, pieces: Pixels) -> Iterator[Pixels]:
    """The two ends of each run of pieces along one line through the hole."""
    (lengths, directions), middles = _measured(pieces), pieces.mean(axis=1)
    beside = HALF_WIDTH * normal_of(directions)
    free = at(scene.source, middles + np.array([beside, -beside])).all(axis=0)  # not an outline
    aimed = _hits(scene.hole, middles, directions, np.arange(-REACH, REACH + 1, 4))
    seeds = np.flatnonzero(free & aimed & (lengths > SHORTEST))
    for i in seeds[np.argsort(-lengths[seeds])][:MOST_PIECES]:
        if not free[i]:
            continue
        others = np.flatnonzero(free & (directions @ directions[i] > 0.98))
        offsets = pieces[others] - middles[i]
        along, aside = offsets @ directions[i], abs(offsets @ beside[i]) / HALF_WIDTH
        alike = (aside < ASIDE + BEND * (abs(along) - lengths[i] / 2).clip(0)).all(axis=1)
        own = others == i
        for _ in range(alike.sum() - 1):
            own = (
                alike
                & (along[:, 0] < along[own].max() + GAP)
                & (along[:, 1] > along[own].min() - GAP)
            )
        free[others[own]] = False
        yield pieces[others[own]].reshape(-1, 2)[[along[own].argmin(), along[own].argmax()]]


def _line(scene: Surroundings, ends: Pixels, direction: Directions, seen: float) -> Line:
    (tail, head), size = ends, np.array(scene.hole.shape[::-1])
    path = head + np.arange(size.sum())[:, None] * direction
    crossed = at(scene.hole, path) & ((path >= 0) & (path < size)).all(axis=1)
    # The median keeps the shadow that lies next to the hole out of the profile.
    backs = np.linspace(SAMPLE + 2, np.clip(seen, SAMPLE + 2, 2 * SAMPLE), 3)
    profiles = [
        profile_of(scene.look, scene.source, head - back * direction, direction, HALF_WIDTH)
        for back in backs
    ]
    # An edge that leaves the window is longer than it seems.
    cut_off = ((tail < HALF_WIDTH) | (tail > size - HALF_WIDTH - 1)).any()
    crossing = float(np.flatnonzero(crossed).max(initial=0))
    return Line(head, direction, seen * (1 + cut_off), crossing, np.median(profiles, axis=0))
