"""How much free surface lies round a valid place, and how open the room is in front of it."""

from collections.abc import Iterable, Sequence

import numpy as np

from scene_graph_ros.geometry.arrays import BoxRows, Mask, Points, Scores
from scene_graph_ros.geometry.box import Box, placed_in
from scene_graph_ros.planning.solver.spots import Spots

MARGINS = -0.02, 0.05, 0.12, 0.22  # metres outside a footprint, at which the surface is probed
ABOVE = 0.08  # metres over the surface at which a neighbour's box is in the way
BOXED = 0.5  # what a probe in such a box still counts for; most of a mapped box is empty
AHEAD = np.array([0.3, 0.6, 0.9, 1.2])  # metres in front of a thing, where its user would be
_ANGLES = np.arange(12) * np.pi / 6
_RING = np.cos(_ANGLES) + 1j * np.sin(_ANGLES)
_SQUARE = _RING / np.maximum(abs(_RING.real), abs(_RING.imag))


def roominess(rows: BoxRows, surface: Spots, neighbours: Iterable[Box]) -> Scores:
    """From 0 to 1 for each box. It is 1 well inside the surface's edge and away from clutter."""
    outline = (rows[:, 3:4] * _SQUARE.real + 1j * rows[:, 4:5] * _SQUARE.imag) / 2
    probes = _placed(rows, np.hstack([outline + margin * _RING for margin in MARGINS]))
    free = np.where(_within(neighbours, np.add(probes, (0, 0, ABOVE))), BOXED, 1)
    return np.asarray((surface.reaches(probes) * free).reshape(len(rows), -1).mean(axis=1))


def openness(rows: BoxRows, walls: Sequence[Box], things: Sequence[Box]) -> Scores:
    """From 0 to 1: how much of the space that each box faces is clear of `things` and `walls`."""
    steps = np.linspace(0, AHEAD[-1], 25)  # finer than a wall is thick
    line = _placed(rows, rows[:, 3:4] / 2 + steps)
    walled = _within(walls, line, steps[1]).reshape(len(rows), -1).cumsum(axis=1) > 0
    taken = _within(things, _placed(rows, rows[:, 3:4] / 2 + AHEAD), ABOVE).reshape(len(rows), -1)
    return np.asarray((~(taken | walled[:, np.searchsorted(steps, AHEAD - 1e-6)])).mean(axis=1))


def _placed(rows: BoxRows, offsets: Points) -> Points:
    """World points, level with each box's bottom, from (N, P) offsets x + iy in its own axes."""
    local = np.broadcast_arrays(offsets.real, offsets.imag, -rows[:, 5:6] / 2)
    return placed_in(rows, np.dstack(local)).reshape(-1, 3)


def _within(boxes: Iterable[Box], points: Points, margin: float = 0.0) -> Mask:
    inside = np.zeros(len(points), bool)
    for box in boxes:
        inside |= box.contains(points, margin)
    return inside
