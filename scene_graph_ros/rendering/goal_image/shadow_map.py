"""The shadow that a thing, given as points on its surface, casts in parallel light."""

import numpy as np

from scene_graph_ros.geometry.arrays import Directions, Fractions, Points, fast_kernel

CELLS = 20  # across the thing
BORDER = 4  # cells


@fast_kernel
def shadow_of(body: Points, slant: Directions, places: Points, span: float) -> Fractions:
    """How much of the light each place loses, with a soft edge.

    `body` and `places` are about the thing's centre, and `span` is its diagonal. The light's rays
    go `slant` metres in x and y for each metre up.
    """
    side, cell, middle = CELLS + 2 * BORDER, 1.3 * span / CELLS, CELLS / 2 + BORDER
    tops, shade = np.full((side, side), -1e3), np.zeros(len(places))
    for i in range(len(body)):
        x, y, z = body[i, 0], body[i, 1], body[i, 2]
        u, v = (x - slant[0] * z) / cell + middle, (y - slant[1] * z) / cell + middle
        if min(u, v) >= 0 and max(u, v) < side - 1:
            tops[int(v + 0.5), int(u + 0.5)] = max(tops[int(v + 0.5), int(u + 0.5)], z)
    for i in range(len(places)):
        x, y, z = places[i, 0], places[i, 1], places[i, 2]
        u, v = (x - slant[0] * z) / cell + middle, (y - slant[1] * z) / cell + middle
        if min(u, v) >= 1 and max(u, v) < side - 2:
            for row in range(int(v) - 1, int(v) + 3):
                for column in range(int(u) - 1, int(u) + 3):
                    if tops[row, column] > z:
                        shade[i] += (2 - abs(row - v)) * (2 - abs(column - u)) / 16
    return shade
