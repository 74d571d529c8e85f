"""The planes round a hole, grown from square cells of the disparity image."""

from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Array,
    Costs,
    DisparityImage,
    Ids,
    Indices,
    Mask,
    PlaneRows,
    Points,
    Raster,
    fast_kernel,
)
from scene_graph_ros.rendering.arrays import Moments

NO_PLANE = 0  # the label of clutter, and of pixels without depth
CELLS = 1500  # about how many the image is cut into
FEWEST_CELLS = 4
MOST_PLANES = 30
NOISE_FLOOR, WARP = 0.002, 0.007  # a real plane's RMS error: per metre, and a share of disparity
ONE_SIDED = 0.93  # the share of each plane's cells that must lie on its own side of a crease


class Planes(NamedTuple):
    """Plane `i` has the disparity `equations[i] @ (u, v, 1)`.

    `creases[i, j]` is 1 if two planes meet as a wall and a floor do, so that the nearer one is
    seen; -1 if they meet as two faces of a box do; and 0 if they do not bound each other.
    `bounds[i, j]` says that what is seen of plane `i` is all in front of plane `j`.
    """

    labels: Ids
    equations: PlaneRows
    creases: Array
    bounds: Mask


def find_planes(disparity: DisparityImage) -> Planes:
    """Pixels with a disparity of 0 are left out."""
    side = max(round((disparity.size / CELLS) ** 0.5), 4)
    moments = _moments(disparity, side)
    count = moments[..., 0].clip(1)
    middles, errors = moments[..., 1:4] / count[..., None], _own_errors(moments)
    errors[count < side * side / 2] = np.inf
    noise = np.median(errors[np.isfinite(errors)]) if np.isfinite(errors).any() else 0.0
    slack = np.maximum(NOISE_FLOOR + WARP * middles[..., 2], 2 * noise)
    seeds = np.argsort(errors / slack, axis=None)[: (errors < slack).sum()]
    cells, sums = _merged(*_grow(moments, errors < slack, slack, seeds), slack)
    equations = np.array([_fit(m) for m in sums], np.float32)
    labels = _label(disparity, cells, equations, slack, side)
    return Planes(labels, equations, *_creases(cells, middles, equations, slack))


def _merged(cells: Ids, sums: Moments, slack: Raster) -> tuple[Ids, Moments]:
    """Join regions of one plane, such as the floor on each side of the hole. Drop small ones."""
    sizes = np.bincount(cells.ravel(), minlength=len(sums))
    slacks = np.bincount(cells.ravel(), slack.ravel(), len(sums)) / sizes.clip(1)
    planes, numbers = [sums[NO_PLANE]], np.zeros(len(sums), np.uint8)
    for region in (1 + np.argsort(-sizes[1:]))[:MOST_PLANES]:
        if sizes[region] < FEWEST_CELLS:
            break
        for number, plane in enumerate(planes[1:], start=1):
            if _coplanar(plane, sums[region], slacks[region]):
                planes[number], numbers[region] = plane + sums[region], number
                break
        else:
            numbers[region] = len(planes)
            planes.append(sums[region])
    return numbers[cells], np.array(planes)


def _creases(
    cells: Ids, middles: Points, equations: PlaneRows, slack: Raster
) -> tuple[Array, Mask]:
    levels = middles[..., :2] @ equations[:, :2].T + equations[:, 2]
    ahead = (middles[..., 2:] - levels) / slack[..., None]
    members = (cells[..., None] == np.arange(len(equations))).reshape(-1, len(equations)).T
    before, behind = (
        members.astype('f4') @ (sign * ahead > 1).reshape(-1, len(equations)) for sign in (1, -1)
    )
    concave, convex = (side > ONE_SIDED * (before + behind) for side in (before, behind))
    creases = (concave & concave.T).astype(np.int8) - (convex & convex.T)
    creases[NO_PLANE] = creases[:, NO_PLANE] = 0
    concave[NO_PLANE] = concave[:, NO_PLANE] = False
    np.fill_diagonal(concave, False)
    return creases, concave


@fast_kernel
def _moments(disparity: DisparityImage, side: int) -> Moments:
    """For each cell, the sums that a least-squares plane needs."""
    height, width = disparity.shape
    moments = np.zeros((-(-height // side), -(-width // side), 10))
    for v in range(height):
        for column in range(moments.shape[1]):
            n = su = sd = uu = ud = dd = 0.0
            for u in range(column * side, min(column * side + side, width)):
                d = np.float64(disparity[v, u])
                if d > 0:
                    n, su, sd = n + 1, su + u, sd + d
                    uu, ud, dd = uu + u * u, ud + u * d, dd + d * d
            terms = n, su, n * v, sd, uu, su * v, n * v * v, ud, sd * v, dd
            for k in range(10):
                moments[v // side, column, k] += terms[k]
    return moments


@fast_kernel
def _fit(m: Moments) -> tuple[float, float, float]:
    n = max(m[0], 1.0)
    u, v, d = m[1] / n, m[2] / n, m[3] / n
    uu, uv, vv = m[4] / n - u * u + 1e-3, m[5] / n - u * v, m[6] / n - v * v + 1e-3
    ud, vd, determinant = m[7] / n - u * d, m[8] / n - v * d, uu * vv - uv * uv
    a, b = (ud * vv - vd * uv) / determinant, (vd * uu - ud * uv) / determinant
    return a, b, d - a * u - b * v


@fast_kernel
def _error(m: Moments, plane: tuple[float, float, float]) -> float:
    """The RMS distance in disparity between a plane and the pixels that these moments sum."""
    a, b, c = plane
    squares = a * a * m[4] + b * b * m[6] + c * c * m[0] + m[9]
    mixed = a * b * m[5] + a * c * m[1] + b * c * m[2] - a * m[7] - b * m[8] - c * m[3]
    return float(np.sqrt(max(squares + 2 * mixed, 0.0) / max(m[0], 1.0)))


@fast_kernel
def _own_errors(moments: Moments) -> Costs:
    errors = np.empty(moments.shape[:2])
    for row in range(errors.shape[0]):
        for column in range(errors.shape[1]):
            errors[row, column] = _error(moments[row, column], _fit(moments[row, column]))
    return errors


@fast_kernel
def _coplanar(one: Moments, other: Moments, slack: float) -> bool:
    """Whether one plane fits both sets of pixels nearly as well as their own planes do."""
    joint = _fit(one + other)
    worse = max(
        _error(one, joint) - _error(one, _fit(one)),
        _error(other, joint) - _error(other, _fit(other)),
    )
    return worse < slack / 2


@fast_kernel
def _grow(moments: Moments, flat: Mask, slack: Raster, seeds: Indices) -> tuple[Ids, Moments]:
    """Grow a region from each free seed. Returns each cell's region, and each region's moments."""
    rows, columns = flat.shape
    cells, sums = np.zeros((rows, columns), np.int64), np.zeros((len(seeds) + 1, 10))
    queue, region = np.empty(flat.size, np.int64), 0
    for seed in seeds:
        if cells[seed // columns, seed % columns]:
            continue
        region, queue[0], head, tail = region + 1, seed, 0, 1
        cells[seed // columns, seed % columns] = region
        while head < tail:
            row, column, head = queue[head] // columns, queue[head] % columns, head + 1
            for k in range(10):
                sums[region, k] += moments[row, column, k]
            plane = _fit(sums[region])
            for y, x in (
                (row - 1, column),
                (row + 1, column),
                (row, column - 1),
                (row, column + 1),
            ):
                free = 0 <= y < rows and 0 <= x < columns and flat[y, x] and not cells[y, x]
                if free and _error(moments[y, x], plane) < slack[y, x]:
                    cells[y, x], queue[tail], tail = region, y * columns + x, tail + 1
    return cells, sums[: region + 1]


@fast_kernel
def _label(
    disparity: DisparityImage, cells: Ids, equations: PlaneRows, slack: Raster, side: int
) -> Ids:
    """Each pixel takes the plane that fits it best, of those in the cells round it."""
    labels, (rows, columns) = np.zeros(disparity.shape, np.uint8), cells.shape
    for row in range(rows):
        for column in range(columns):
            nearby = 0
            for y in range(max(row - 2, 0), min(row + 3, rows)):
                for x in range(max(column - 2, 0), min(column + 3, columns)):
                    nearby |= 1 << cells[y, x]
            near = [plane for plane in range(1, len(equations)) if nearby >> plane & 1]
            for v in range(row * side, min(row * side + side, disparity.shape[0])):
                for u in range(column * side, min(column * side + side, disparity.shape[1])):
                    least = 2.5 * slack[row, column] if disparity[v, u] > 0 else 0.0
                    for plane in near:
                        level = equations[plane, 0] * u + equations[plane, 1] * v
                        error = abs(level + equations[plane, 2] - disparity[v, u])
                        error *= 0.5 if plane == cells[row, column] else 1.0
                        if error < least:
                            least, labels[v, u] = error, plane
    return labels
