"""The region adjacency graph that objects are cut from.

What is known of a region, or of the contact between two, is held as sums and extremes, so that
merging two costs the same however large they are.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import (
    Colors,
    Directions,
    Embeddings,
    FeatureRows,
    Ids,
    Indices,
    Points,
    Records,
    Scores,
    fast_kernel,
    kernel,
)
from scene_graph_ros.geometry.box import near_pairs
from scene_graph_ros.geometry.grid import touching
from scene_graph_ros.perception.embedding import INSTANCE_SIZE
from scene_graph_ros.perception.superpixels import paint_of

# Columns of `Regions.sums`. Each is a sum over the region's voxels, weighted by their area.
AREA, POINT, NORMAL, PAINT, PAINTED = 0, 1, 4, 7, 10
ON_PLANE = 11  # three columns: on a floor, a wall and a ceiling
LEVEL = 14  # facing up
SIDED = 15  # 1 where the normals' sign is known
GROUND, GROUNDED = 16, 17  # the height of the floor below it, where there is one
LOOKED = 18  # the weight of its embedding
RANGE = 19  # the shortest that it was seen from
TOP, TOP_HEIGHT = 20, 21  # the largest plane of what faces up, and that plane's height
INSTANCE = 22  # the rest: its instance embedding, weighted by LOOKED too
COLUMNS = INSTANCE + INSTANCE_SIZE
# Columns of `Contacts.sums`. All after the second are weighted by the first.
LENGTH, TOUCHING, COLOR_STEP, CONCAVE, OFFSET, SEAM = range(CONTACT_COLUMNS := 6)
DIRECTIONS = 8  # `Regions.extents` reach along these and their opposites, then up and down
LEVEL_STEP = 0.02  # metres; the unit of OFFSET
USUAL_DISTANCE = 0.5  # between neighbours' instance embeddings; it stands for an unknown one
NEAR = 2.5  # voxel sides; regions in touching cells of this size are neighbours
_ANGLES = np.arange(DIRECTIONS) * math.pi / DIRECTIONS
_AXES = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
# Each of these is one row, or a table of rows.
RegionSums = FeatureRows
Extents = FeatureRows
ContactSums = FeatureRows
Size = tuple[float, float, float]  # length, width and height


class Regions(NamedTuple):
    """One row for each region.

    `scores` sums the cosine with each class, and `looks` the direction in which each embedding
    differs from the map's mean. Both are weighted as LOOKED is, and have no columns before a look.
    """

    sums: RegionSums
    extents: Extents
    scores: Scores
    looks: Embeddings
    tracks: Ids

    def mean(self, column: int, count: int = 1) -> FeatureRows:
        return self.sums[:, column : column + count] / self.sums[:, [AREA]]


@dataclass(frozen=True, eq=False)
class Contacts:
    """One row for each pair of neighbours, with a < b."""

    a: Indices
    b: Indices
    sums: ContactSums

    def without(self, others: 'Contacts') -> 'Contacts':
        kept = ~np.isin(self.a << 32 | self.b, others.a << 32 | others.b)
        return Contacts(self.a[kept], self.b[kept], self.sums[kept])


def summarize(
    region: Ids, voxels: Records, normals: Directions, planes: Ids, size: float
) -> tuple[RegionSums, Extents]:
    """Sums and extents from each voxel's region, record, unit normal and kind of plane (or -1)."""
    paint = paint_of(np.ascontiguousarray(voxels['color'])[None])[0]
    return _summarize(region, int(region.max()) + 1, voxels, normals, paint, planes, size**2, _AXES)


@kernel
def _summarize(
    region: Ids, count: int, voxels: Records, normals: Directions, paint: Colors, planes: Ids,
    area: float, axes: Directions,
) -> tuple[RegionSums, Extents]:  # fmt: skip
    sums, signed = np.zeros((count, COLUMNS)), np.zeros((count, 3))
    extents = np.full((count, 2 * DIRECTIONS + 2), -1e30, np.float32)
    for i, r in enumerate(region):
        point, row, reach = voxels[i]['point'], sums[r], extents[r]
        agreement = 0.0
        for k in range(3):
            agreement += row[NORMAL + k] * normals[i, k]
        for k in range(3):
            row[POINT + k] += point[k]
            row[NORMAL + k] += normals[i, k] if agreement >= 0 else -normals[i, k]
            signed[r, k] += normals[i, k]
            row[PAINT + k] += paint[i, k] * voxels[i]['painted']
        row[AREA] += 1
        row[RANGE] += voxels[i]['nearest']
        row[PAINTED] += voxels[i]['painted']
        if planes[i] >= 0:
            row[ON_PLANE + planes[i]] += 1
        for k in range(DIRECTIONS):
            along = point[0] * axes[0, k] + point[1] * axes[1, k]
            reach[k], reach[DIRECTIONS + k] = (
                max(reach[k], along),
                max(reach[DIRECTIONS + k], -along),
            )
        reach[-2], reach[-1] = max(reach[-2], point[2]), max(reach[-1], -point[2])
    for r in range(count):
        row, agreement, square = sums[r], 0.0, 1e-9
        for k in range(3):
            agreement += signed[r, k] * row[NORMAL + k]
            square += row[NORMAL + k] ** 2
        sided = abs(agreement) > 0.7 * square and row[AREA] > 2
        row[SIDED] = row[AREA] * sided
        row[NORMAL : NORMAL + 3] *= -1 if (agreement if sided else row[NORMAL + 2]) < 0 else 1
        row[LEVEL] = row[AREA] * (row[NORMAL + 2] > 0.9 * math.sqrt(square))
        row[TOP], row[TOP_HEIGHT] = row[LEVEL], row[POINT + 2] * (row[LEVEL] > 0)
    return sums * area, extents


@fast_kernel
def union_size(one: Extents, other: Extents) -> Size:
    """The length, width and height of the tightest box round two rows of extents."""
    least, length, width = 1e30, 0.0, 0.0
    for k in range(DIRECTIONS // 2):
        j = k + DIRECTIONS // 2
        x = max(one[k], other[k]) + max(one[DIRECTIONS + k], other[DIRECTIONS + k])
        y = max(one[j], other[j]) + max(one[DIRECTIONS + j], other[DIRECTIONS + j])
        if x * y < least:
            least, length, width = x * y, max(x, y), min(x, y)
    # A long, thin thing that lies between two of the directions seems wider than it is.
    width = max(width - 0.2 * length * (length > 3 * width), 0.0)
    return length, width, max(one[-2], other[-2]) + max(one[-1], other[-1])


def find_contacts(
    grid: VoxelMap, indices: Indices, region: Ids, points: Points, regions: Regions
) -> Contacts:
    """The neighbours among the regions of these voxels, whose `indices` are sorted."""
    faces = _face_pairs(grid.neighbours(indices), indices, region)
    near = touching(points[::2], region[::2], NEAR * grid.size)
    pairs = np.vstack([faces, near])
    lengths = np.zeros((len(pairs), CONTACT_COLUMNS), np.float32)
    lengths[:, LENGTH], lengths[: len(faces), TOUCHING] = grid.size, grid.size
    contacts = Contacts(pairs[:, 0], pairs[:, 1], lengths)
    contacts = merged_contacts(contacts, np.arange(len(regions.sums)))
    _describe(contacts.a, contacts.b, contacts.sums, regions.sums, grid.size)
    return contacts


@kernel
def _face_pairs(beside: Indices, indices: Indices, region: Ids) -> Ids:
    of_voxel, pairs = np.full(indices[-1] - indices[0] + 1, -1), [0][:0]
    for i, index in enumerate(indices):
        of_voxel[index - indices[0]] = region[i]
    for i in range(len(indices)):
        for index in beside[i]:
            if indices[0] <= index <= indices[-1]:
                other = of_voxel[index - indices[0]]
                if other >= 0 and other != region[i]:
                    pairs.extend((region[i], other))
    return np.array(pairs).reshape(-1, 2)


@kernel
def _describe(
    first: Indices, second: Indices, contacts: ContactSums, sums: RegionSums, size: float
) -> None:
    """Fill in how the colour and the surface change across each contact."""
    for i, contact in enumerate(contacts):
        a, b = sums[first[i]], sums[second[i]]
        norm_a = math.sqrt(a[NORMAL] ** 2 + a[NORMAL + 1] ** 2 + a[NORMAL + 2] ** 2) + 1e-9
        norm_b = math.sqrt(b[NORMAL] ** 2 + b[NORMAL + 1] ** 2 + b[NORMAL + 2] ** 2) + 1e-9
        step = over_a = over_b = span = aligned = 0.0
        for k in range(3):
            offset = b[POINT + k] / b[AREA] - a[POINT + k] / a[AREA]
            over_a += a[NORMAL + k] / norm_a * offset
            over_b -= b[NORMAL + k] / norm_b * offset
            span += offset**2
            aligned += a[NORMAL + k] / norm_a * b[NORMAL + k] / norm_b
            if a[PAINTED] > 0 and b[PAINTED] > 0:
                step += (a[PAINT + k] / a[PAINTED] - b[PAINT + k] / b[PAINTED]) ** 2
        contact[COLOR_STEP] = contact[LENGTH] * math.sqrt(step)
        contact[SEAM] = contact[LENGTH] * instance_distance(a, b)
        contact[OFFSET] = contact[LENGTH] * math.log1p(min(abs(over_a), abs(over_b)) / LEVEL_STEP)
        if a[SIDED] > 0 and b[SIDED] > 0:
            turn = max(over_a + over_b, 0) / (math.sqrt(span) + size / 2)
            contact[CONCAVE] = contact[LENGTH] * turn
        else:  # either way, as far as normals with no sign can tell
            contact[CONCAVE] = contact[LENGTH] * math.sqrt(max(1 - aligned**2, 0)) / 3


@fast_kernel
def instance_distance(one: RegionSums, other: RegionSums) -> float:
    """From 0 to 2: the distance between two regions' instance embeddings, as unit vectors."""
    alike = cosine(one[INSTANCE:], other[INSTANCE:])
    return math.sqrt(max(2 - 2 * alike, 0.0)) if alike else USUAL_DISTANCE


@fast_kernel
def cosine(one: Embeddings, other: Embeddings) -> float:
    """It is 0 if either vector is."""
    product = first = second = np.float32(0)
    for k in range(len(one)):
        product += one[k] * other[k]
        first += one[k] * one[k]
        second += other[k] * other[k]
    return float(product) / math.sqrt(float(first) * float(second) + 1e-30)


def near_misses(regions: Regions, among: Indices, reach: float) -> Contacts:
    """Contacts of no length between those of the regions whose bounds come within `reach`."""
    axes = np.array([0, DIRECTIONS // 2])
    high = regions.extents[among][:, [*axes, -2]].astype(float)
    low = -regions.extents[among][:, [*(axes + DIRECTIONS), -1]]
    a, b = near_pairs(np.column_stack([(low + high) / 2, high - low, 0 * among]), reach)
    near = (a < b) & (np.maximum(low[a, 2] - high[b, 2], low[b, 2] - high[a, 2]) < reach)
    lengths = np.zeros((near.sum(), CONTACT_COLUMNS), np.float32)
    return Contacts(among[a[near]], among[b[near]], lengths)


def merged_contacts(contacts: Contacts, roots: Indices) -> Contacts:
    """The contacts between the regions that `roots` maps each region to."""
    a, b = roots[contacts.a], roots[contacts.b]
    codes = np.minimum(a, b) * len(roots) + np.maximum(a, b)
    return Contacts(*_pool(a, b, contacts.sums, np.argsort(codes)))


@kernel
def _pool(
    a: Indices, b: Indices, sums: ContactSums, order: Indices
) -> tuple[Indices, Indices, ContactSums]:
    low, high, pooled, count = np.empty_like(a), np.empty_like(b), np.zeros_like(sums), 0
    for i in order:
        if a[i] == b[i]:
            continue
        first, second = min(a[i], b[i]), max(a[i], b[i])
        if count == 0 or low[count - 1] != first or high[count - 1] != second:
            low[count], high[count], count = first, second, count + 1
        for k in range(sums.shape[1]):
            pooled[count - 1, k] += sums[i, k]
    return low[:count], high[:count], pooled[:count]
