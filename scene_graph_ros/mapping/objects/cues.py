"""What the affinity network is told of two neighbouring regions."""

import math

import numpy as np

from scene_graph_ros.geometry.arrays import FeatureRows, fast_kernel
from scene_graph_ros.mapping.objects.layout import rises_from, stacked
from scene_graph_ros.mapping.objects.regions import (
    AREA,
    COLOR_STEP,
    COLUMNS,
    CONCAVE,
    GROUND,
    GROUNDED,
    INSTANCE,
    LENGTH,
    LEVEL,
    LOOKED,
    NORMAL,
    OFFSET,
    ON_PLANE,
    PAINT,
    PAINTED,
    POINT,
    RANGE,
    SEAM,
    TOP,
    TOP_HEIGHT,
    TOUCHING,
    ContactSums,
    Extents,
    RegionSums,
    Size,
    instance_distance,
    union_size,
)

OF_EACH, OF_CONTACT, OF_PAIR = 14, 7, 17
CUES = 2 * OF_EACH + OF_CONTACT + OF_PAIR


@fast_kernel
def describe_pair(
    one: RegionSums,
    first: Extents,
    other: RegionSums,
    second: Extents,
    contact: ContactSums,
    size: Size,
    cues: FeatureRows,
) -> None:
    """Write the cues for two regions' sums and extents. The `one` has the larger area.

    `size` is that of their union.
    """
    _of_region(one, first, cues[:OF_EACH])
    _of_region(other, second, cues[OF_EACH : 2 * OF_EACH])
    _of_contact(contact, other[AREA], cues[2 * OF_EACH : -OF_PAIR])
    _of_pair(one, first, other, second, size, cues[-OF_PAIR:])


@fast_kernel
def _of_region(sums: RegionSums, extents: Extents, cues: FeatureRows) -> None:
    area, (length, width, height) = sums[AREA], union_size(extents, extents)
    cues[0] = math.log(area + 0.002)
    cues[1], cues[2], cues[3] = _size(length), _size(width), _size(height)
    cues[4] = (sums[ON_PLANE] + sums[ON_PLANE + 2]) / area
    cues[5] = sums[ON_PLANE + 1] / area
    cues[6] = sums[LEVEL] / area
    cues[7] = math.sqrt(_dot(sums, sums, NORMAL, NORMAL + 3)) / area  # how flat it is
    cues[8] = abs(sums[NORMAL + 2]) / area
    ground = sums[GROUND] / max(sums[GROUNDED], 1e-9)
    cues[9] = min(max(-extents[-1] - ground, 0.0), 1.5) if sums[GROUNDED] > 0 else 0.7
    cues[10] = min(max(extents[-2] - ground, 0.0), 2.0) if sums[GROUNDED] > 0 else 1.1
    cues[11] = math.log(min(sums[LOOKED] / area, 40.0) + 1)
    # How well its instance embeddings agree.
    cues[12] = math.sqrt(_dot(sums, sums, INSTANCE, COLUMNS)) / max(sums[LOOKED], 1e-12)
    cues[13] = sums[RANGE] / area


@fast_kernel
def _of_contact(contact: ContactSums, smaller_area: float, cues: FeatureRows) -> None:
    length = max(contact[LENGTH], 1e-9)
    cues[0] = contact[LENGTH] > 0
    cues[1] = math.log(min(length / math.sqrt(smaller_area), 6.0) + 0.1)
    cues[2] = math.sqrt(contact[TOUCHING] / length)
    cues[3] = math.log1p(contact[COLOR_STEP] / length / 3)
    cues[4] = contact[CONCAVE] / length
    cues[5] = contact[OFFSET] / length
    cues[6] = contact[SEAM] / length


@fast_kernel
def _of_pair(
    one: RegionSums,
    first: Extents,
    other: RegionSums,
    second: Extents,
    size: Size,
    cues: FeatureRows,
) -> None:
    length, width, height = size
    cues[0], cues[1], cues[2] = _size(length), _size(width), _size(height)
    cues[3] = instance_distance(one, other)
    tint = along = 0.0
    norm = math.sqrt(_dot(one, one, NORMAL, NORMAL + 3)) + 1e-9
    for k in range(3):
        ours, theirs = one[PAINT + k], other[PAINT + k]
        tint += (ours / max(one[PAINTED], 1e-9) - theirs / max(other[PAINTED], 1e-9)) ** 2
        offset = other[POINT + k] / other[AREA] - one[POINT + k] / one[AREA]
        along += offset * one[NORMAL + k] / norm
    cues[4] = math.log1p(math.sqrt(tint) / 3)
    cues[5] = abs(_dot(one, other, NORMAL, NORMAL + 3)) / (one[AREA] * other[AREA])
    cues[6] = _offset(abs(along))
    cues[7] = _offset(second[-2] - first[-2])  # between their tops
    cues[8] = _offset(first[-1] - second[-1])  # their bottoms
    cues[9] = _offset(-second[-1] - first[-2])  # and from the top of each to the other's bottom
    cues[10] = _offset(-first[-1] - second[-2])
    beyond, inside = second[0] - first[0], second[0] - first[0]
    for k in range(1, len(first) - 2):
        beyond, inside = max(beyond, second[k] - first[k]), min(inside, second[k] - first[k])
    cues[11], cues[12] = _offset(beyond), _offset(inside)  # of its footprint
    level = one[TOP_HEIGHT] / max(one[TOP], 1e-9)
    cues[13] = _offset(other[POINT + 2] / other[AREA] - level) if one[TOP] > 0.02 else 0.0
    step = abs(other[TOP_HEIGHT] / max(other[TOP], 1e-9) - level)
    cues[14] = math.exp(-step / 0.02) * (min(one[TOP], other[TOP]) > 0.01)
    cues[15] = max(rises_from(one, other), rises_from(other, one))
    cues[16] = stacked(one, first, other, second)


@fast_kernel
def _dot(one: RegionSums, other: RegionSums, start: int, end: int) -> float:
    total = 0.0
    for k in range(start, end):
        total += one[k] * other[k]
    return total


@fast_kernel
def _size(metres: float) -> float:
    return math.log(min(metres, 4.0) + 0.03)


@fast_kernel
def _offset(metres: float) -> float:
    """Signed, and in finer steps near 0."""
    return float(np.sign(metres)) * math.log1p(min(abs(metres), 1.5) / 0.03)
