"""How two regions lie, by their geometry alone: in one top, one on the other, or in a plane."""

import numpy as np

from scene_graph_ros.geometry.arrays import Mask, fast_kernel
from scene_graph_ros.mapping.objects.regions import (
    AREA,
    GROUND,
    GROUNDED,
    LENGTH,
    LOOKED,
    ON_PLANE,
    POINT,
    TOP,
    TOP_HEIGHT,
    Contacts,
    Extents,
    Regions,
    RegionSums,
    union_size,
)

MIN_TOP_AREA = 0.1  # square metres of level surface that things may be put on
SEAT_HEIGHT = 0.62  # what rises from a lower surface and is as long as it is its back or an arm
ON_TOP = 0.025  # metres by which a thing's middle is above the top that it is on
IN_PLANE = 0.3  # the share of a region; most of a far wall's noise lies outside its plane
NO_TOP = 1e9
CLEAR_RISE = 0.03  # metres
HALF_LEVEL = 0.02  # square metres of level surface that count half as much as a large one
PROUD = 0.05  # metres; a lump that rises less than this from a surface may be depth noise
ALONE = 0.85  # the share of its contacts that a thing has with what it stands on
SLIVER = 3.0  # times its width; what is longer or taller is more often a leg or a rim


def standing_alone(regions: Regions, contacts: Contacts) -> Mask:
    """Whether each region is compact, rises from a floor or a top, and touches little else.

    Such a region is a whole thing, however small it is, and even if nothing names it.
    """
    upper, lower = np.append(contacts.a, contacts.b), np.append(contacts.b, contacts.a)
    sums, count, length = regions.sums, len(regions.sums), np.tile(contacts.sums[:, LENGTH], 2)
    level = sums[lower, TOP_HEIGHT] / sums[lower, TOP].clip(1e-9)
    top, bottom = regions.extents[upper, -2], -regions.extents[upper, -1]
    stands = (sums[lower, TOP] > MIN_TOP_AREA) & (abs(bottom - level) < PROUD)
    stands &= top - np.maximum(level, bottom) > PROUD
    alone = np.bincount(upper, length * stands, count) > ALONE * np.bincount(upper, length, count)
    for i in np.flatnonzero(alone):
        long, wide, high = union_size(regions.extents[i], regions.extents[i])
        alone[i] = max(long, high) < SLIVER * wide
    return np.asarray(alone)


@fast_kernel
def plane_of(sums: RegionSums) -> int:
    """1, 2 or 3 if it lies in a floor, a wall or a ceiling; else 0."""
    floor, wall, ceiling = sums[ON_PLANE], sums[ON_PLANE + 1], sums[ON_PLANE + 2]
    if floor + wall + ceiling < IN_PLANE * sums[AREA]:
        return 0
    return 1 if floor > max(wall, ceiling) else 2 if wall > ceiling else 3


@fast_kernel
def coplanar(one: RegionSums, other: RegionSums) -> bool:
    """Whether two regions are mostly level and at one height, as parts of one table top are."""
    if one[TOP] < one[AREA] / 2 or other[TOP] < other[AREA] / 2:
        return False
    return abs(one[TOP_HEIGHT] / one[TOP] - other[TOP_HEIGHT] / other[TOP]) < ON_TOP / 2


@fast_kernel
def rises_from(upper: RegionSums, lower: RegionSums) -> float:
    """From 0 to 1, how clearly a region's middle is above another that is mostly level."""
    if lower[TOP] < lower[AREA] / 2:
        return 0.0
    rise = upper[POINT + 2] / upper[AREA] - lower[TOP_HEIGHT] / lower[TOP]
    return min(max(rise / CLEAR_RISE, 0.0), 1.0) * lower[TOP] / (lower[TOP] + HALF_LEVEL)


@fast_kernel
def in_top(
    top: RegionSums, top_extents: Extents, other: RegionSums, other_extents: Extents
) -> bool:
    """Whether the other region is only a ripple of depth noise in a top."""
    rise = other[POINT + 2] / other[AREA] - _top(top, top_extents)
    return abs(rise) < ON_TOP and _within(other_extents, top_extents)


@fast_kernel
def nested(one: Extents, other: Extents) -> bool:
    """Whether the higher of two regions lies within the lower one's footprint."""
    return _within(other, one) if one[-2] > other[-2] else _within(one, other)


@fast_kernel
def _within(inner: Extents, outer: Extents) -> bool:
    """Whether one footprint lies within another. A loop, since array arithmetic would allocate."""
    beyond = inner[0] - outer[0]
    for k in range(1, len(inner) - 2):
        beyond = max(beyond, inner[k] - outer[k])
    return beyond < ON_TOP / 2


@fast_kernel
def _top(sums: RegionSums, extents: Extents) -> float:
    """The height of the level top that a region ends in; a huge number if it has none."""
    if sums[TOP] < MIN_TOP_AREA or extents[-2] > sums[TOP_HEIGHT] / sums[TOP] + 4 * ON_TOP:
        return NO_TOP
    return sums[TOP_HEIGHT] / sums[TOP]


@fast_kernel
def table_high(sums: RegionSums, extents: Extents) -> bool:
    top = _top(sums, extents)
    # The top of a sofa's back is as high, but a small part of its region. Where no look can
    # tell, it is also known by being narrow.
    wide = sums[LOOKED] > 0 or union_size(extents, extents)[1] > 0.25
    mostly = top < NO_TOP and sums[TOP] > sums[AREA] / 4 and wide
    return mostly and sums[GROUNDED] > 0 and top - sums[GROUND] / sums[GROUNDED] > SEAT_HEIGHT


@fast_kernel
def stacked(one: RegionSums, first: Extents, other: RegionSums, second: Extents) -> bool:
    """Whether either of two regions stands on the other."""
    return _carries(one, first, other, second) or _carries(other, second, one, first)


@fast_kernel
def _carries(
    lower: RegionSums, lower_extents: Extents, upper: RegionSums, upper_extents: Extents
) -> bool:
    """Whether one region ends in a level top, and the other rises above it but is not its back."""
    top = _top(lower, lower_extents)
    if max(upper[POINT + 2] / upper[AREA] - top, (upper_extents[-2] - top) / 3) < ON_TOP:
        return False
    length = union_size(upper_extents, upper_extents)[0]
    return (
        table_high(lower, lower_extents)
        or length < 0.7 * union_size(lower_extents, lower_extents)[0]
    )
