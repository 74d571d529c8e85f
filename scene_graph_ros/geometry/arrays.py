"""The array types and the compiler settings that the whole package shares."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from scene_graph_ros.errors import log
from scene_graph_ros.geometry.compiling import PROGRESS, keep_on_disk

# These names say what an array holds. They fix no dtype, since OpenCV's stubs give none.
Array = NDArray[Any]  # any array, in code that works on every kind

Points = Array  # (..., 3) positions in metres, or (..., 2) on a floor plan
Directions = Array  # (..., 3) vectors with no position, such as normals and offsets
Lengths = Array  # metres: distances, heights or sizes
Areas = Array  # square metres
Volumes = Array  # cubic metres
Slopes = Array  # of camera rays: x or y over z
Angles = Array  # radians
Stamps = Array  # seconds
Pose = Array  # (..., 4, 4) rigid transforms; `a_T_b` takes points from frame b to frame a
RotationMatrix = Array  # (..., 3, 3), or (..., 2, 2) on a floor plan
Covariance = Array  # (..., N, N)
Jacobians = Array  # (..., M, N) derivatives of M outputs by N unknowns
BoxRows = Array  # (..., 7) boxes: centre x, y, z, size x, y, z, and yaw
PlaneRows = Array  # (..., K) the coefficients of each plane
Faces = Array  # (F, 3) the indices of each triangle's vertices
Polygons = Array  # Shapely polygons

Raster = Array  # (H, W) or (H, W, C): an image or a floor plan that no name below fits
ColorImage = Array  # (H, W, 3) RGB, uint8 unless its function says otherwise
DepthImage = Array  # (H, W) metres along the optical axis, 0 where unknown
DisparityImage = Array  # (H, W) inverse metres, or (L, H, W) in layers; 0 where unknown
OccupancyCells = Array  # (H, W) as in nav_msgs: -1 unknown, 0 free, 100 occupied
Pixels = Array  # (..., 2) image coordinates u, v
Cells = Array  # (..., 2) or (..., 3) integer coordinates in a grid
Keys = Array  # int64, each the coordinates of a cell packed into one number
Records = Array  # a structured array, whose dtype names its fields
Bytes = Array  # uint8 that is encoded or packed

Colors = Array  # (N, 3) RGB, one for each point
Mask = Array  # booleans, one for each pixel, cell or point
Indices = Array  # integer positions in another array
Ids = Array  # integers that name the node, segment, class or room of each pixel or point
Counts = Array  # how many of something each item has
Weights = Array  # how much each item counts in a sum or a fit
Scores = Array  # how good or alike each item is; higher is better
Costs = Array  # how bad each item is; lower is better
Residuals = Array  # signed differences between an estimate and the truth
Fractions = Array  # shares of a whole, from 0 to 1
Probabilities = Array  # from 0 to 1
FeatureRows = Array  # (N, K): a row for each item, and a different quantity in each column
Embeddings = Array  # (..., D) feature vectors of images, text or shapes
Parameters = Array  # the coefficients of a model, or the unknowns of an optimization

_Function = TypeVar('_Function', bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile with Numba, once for each machine, and run without the GIL."""
    return _compiled(function, fastmath=False)


def fast_kernel(function: _Function) -> _Function:
    """A kernel whose loops may be vectorized. It must not depend on NaN or infinity."""
    return _compiled(function, fastmath=True)


def _compiled(function: _Function, fastmath: bool) -> _Function:
    PROGRESS.declared += 1
    compiled: Any = numba.njit(nogil=True, error_model='numpy', fastmath=fastmath)(function)
    try:
        keep_on_disk(compiled)
    except RuntimeError:  # Numba can write neither beside the source nor in the user's cache
        _warn_of_no_cache()
    return cast(_Function, compiled)


@cache
def _warn_of_no_cache() -> None:
    log.warning(
        'neither the install nor the home folder can be written to, so the kernels are compiled '
        'at each start; set NUMBA_CACHE_DIR to a writable folder to keep them'
    )


def groups(labels: Ids) -> dict[int, Indices]:
    """The indices that hold each non-negative label, in ascending order of both."""
    kept = np.flatnonzero(labels >= 0)
    order = kept[np.argsort(labels[kept], kind='stable')]
    parts = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return {int(labels[part[0]]): part for part in parts if len(part)}


def softmax(scores: Scores) -> Probabilities:
    """Along the last axis. SciPy's takes a tenth of a second to import."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def distinct(values: Array) -> Array:
    """The different values, sorted. NumPy 2's `unique` hashes, which is slower for integers."""
    ordered = np.sort(values)
    return np.asarray(ordered[np.diff(ordered, prepend=ordered[:1] - 1) != 0])


def tally(values: Array) -> dict[int, int]:
    """How often each integer occurs."""
    found, counts = np.unique(values, return_counts=True)
    return dict(zip(found.tolist(), counts.tolist(), strict=True))


def thin(rows: Array, most: int) -> Array:
    """At most `most` evenly spaced rows."""
    return rows[:: max(1, -(-len(rows) // most))]


@kernel
def find_root(parents: Indices, item: int) -> int:
    """The representative of `item` in a union-find forest."""
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@kernel
def unite(parents: Indices, a: int, b: int) -> None:
    """Join two sets of a union-find forest under the lower of their roots."""
    a, b = find_root(parents, a), find_root(parents, b)
    parents[max(a, b)] = min(a, b)
