"""Cheapest paths over a grid of cells. A cell is (row, column)."""

import heapq
import math

import numpy as np

from scene_graph_ros.geometry.arrays import Cells, Costs, Indices, Mask, kernel


@kernel
def flood(costs: Costs, row: int, column: int, goals: Mask, slack: float) -> tuple[Costs, Indices]:
    """Dijkstra from one cell: the cost of reaching each cell, and the flat index of its parent.

    `costs` is the cost of crossing each cell, 0 where that is impossible. The search ends once it
    has spent `slack` more than the nearest of the cells marked in `goals` took.
    """
    height, width = costs.shape
    totals = np.full((height, width), np.inf, np.float32)
    parents = np.full((height, width), -1, np.int32)
    totals[row, column], limit = 0, np.inf
    queue = [(0.0, row * width + column)]
    while queue and queue[0][0] <= limit:
        total, cell = heapq.heappop(queue)
        y, x = cell // width, cell % width
        if np.float32(total) > totals[y, x]:
            continue
        if goals[y, x]:
            limit = min(limit, total + slack)
        for v in range(max(y - 1, 0), min(y + 2, height)):
            for u in range(max(x - 1, 0), min(x + 2, width)):
                onward = total + costs[v, u] * (math.sqrt(2) if v != y and u != x else 1.0)
                if costs[v, u] > 0 and np.float32(onward) < totals[v, u]:
                    totals[v, u], parents[v, u] = onward, cell
                    heapq.heappush(queue, (onward, v * width + u))
    return totals, parents


def trace(parents: Indices, row: int, column: int) -> Cells:
    """The (N, 2) cells from where `flood` began to this one."""
    cells = [row * parents.shape[1] + column]
    while (parent := int(parents.flat[cells[-1]])) >= 0:
        cells.append(parent)
    return np.column_stack(np.divmod(cells[::-1], parents.shape[1]))
