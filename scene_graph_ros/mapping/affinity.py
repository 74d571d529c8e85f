"""The affinity of two neighbouring regions: the log-odds that they are parts of one thing."""

import math
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import Array, Indices, fast_kernel
from scene_graph_ros.mapping.classifier import Priors, size_bin
from scene_graph_ros.mapping.layout import (
    carries,
    clutter_of,
    coplanar,
    fronts,
    in_top,
    level_with,
    nested,
    plane_of,
    rises_from,
    table_high,
)
from scene_graph_ros.mapping.regions import (
    AREA,
    COLOR_STEP,
    CONCAVE,
    LENGTH,
    LOOKED,
    OFFSET,
    PAINT,
    PAINTED,
    TOUCHING,
    Regions,
    union_size,
)

BARRIER = 10.0
COLOR_UNIT, OTHER_TINT = 5.4, 15.0  # in Lab
SIZEABLE = 0.25  # square metres
SCRAP_AREA = 0.012  # square metres
# What stands for the cosine and for the log of the class overlap where no look has been.
USUAL_COSINE, USUAL_OVERLAP = 0.5, -0.5
# With no looks, these set the order of merges: the affinity of a perfectly smooth contact, and the
# roughness that a step in colour, a concave fold and a short contact each add.
SMOOTHEST, ROUGH_COLOR, ROUGH_CONCAVE, ROUGH_OUTLINE = 2.5, 0.4, 1.08, 0.136


class AffinityParams(NamedTuple):
    """The weight of each cue, in nats. One that is 0 is switched off."""

    bias: float = 1.8
    alike: float = 2.24  # times the cosine of their embeddings, less the map's mean
    overlap: float = 1.11  # times the log of the overlap of their class probabilities
    fit: float = 2.62  # times the log of the share of that whose classes their union still fits
    color: float = 1.73  # times the log of the change across the contact
    concave: float = 2.72
    offset: float = 0.39  # times the log of the step between their surfaces
    resting: float = 2.56  # for one that is on the other's top
    rising: float = 1.5  # for one that rises from the other's level surface, however small that is
    clutter: float = 1.5  # against a union that is shaped like several things on a top
    nested: float = 0.46  # for one that is under the other, within its footprint
    one_top: float = 2.7  # for likely furniture whose tops are at one height
    front: float = 2.5  # or of which one is upright, and ends at the other's top
    gap: float = 1.78  # for neighbours that do not touch
    apart: float = 3.06  # for those that only come near, in place of the cues of a contact
    contact: float = 0.64  # times the log of the contact's length, relative to the smaller region
    scrap: float = 2.99  # for the smallest regions; it halves at SCRAP_AREA
    smaller: float = 0.1  # against, times the log of the smaller area
    larger: float = 0.28  # and of the larger


@fast_kernel
def by_look(
    a: int, b: int, contact: Array, regions: Regions, roots: Indices, priors: Priors,
    params: AffinityParams,
) -> float:  # fmt: skip
    """Affinity where SigLIP 2 has seen the map. `roots` are square roots of class probabilities."""
    one, other, length = regions.sums[a], regions.sums[b], contact[LENGTH]
    first, second = regions.extents[a], regions.extents[b]
    area = min(one[AREA], other[AREA])
    odds = params.bias + params.scrap * SCRAP_AREA / (SCRAP_AREA + area)
    odds -= params.smaller * math.log(area / 0.05 + 0.1)
    odds -= params.larger * math.log(max(one[AREA], other[AREA]) + 0.01)
    odds -= params.resting * _stacked(one, first, other, second)
    odds += params.nested * nested(first, second)
    if length > 0:
        odds -= params.color * _color_step(contact) + params.gap * (contact[TOUCHING] == 0)
        odds -= (params.concave * contact[CONCAVE] + params.offset * contact[OFFSET]) / length
        odds += params.contact * _share_of_outline(length, area)
    else:
        odds -= params.apart
    if one[LOOKED] == 0 or other[LOOKED] == 0:
        if plane_of(one) != plane_of(other):
            return -BARRIER
        return odds + params.alike * USUAL_COSINE + params.overlap * USUAL_OVERLAP

    long, wide, high = union_size(first, second)
    by_length, by_width = priors.fits[0, size_bin(long)], priors.fits[1, size_bin(wide)]
    by_height, overlap, fitting = priors.fits[2, size_bin(high)], np.float32(0), np.float32(0)
    ours, theirs = roots[a], roots[b]
    for c in range(len(ours)):
        overlap += ours[c] * theirs[c]
        fitting += ours[c] * theirs[c] * by_length[c] * by_width[c] * by_height[c]
    if level_with(one, other):
        odds += params.one_top * _both(priors.topped, ours, theirs)
    elif fronts(one, first, other) or fronts(other, second, one):
        odds += params.front * _both(priors.topped, ours, theirs)
    odds -= params.rising * max(rises_from(one, other), rises_from(other, one))
    odds -= params.clutter * clutter_of(one, first, other, second)
    odds += params.alike * _cosine(regions.looks[a], regions.looks[b])
    odds += params.overlap * math.log(overlap + 1e-3)
    return odds + params.fit * math.log((fitting + 1e-5) / (overlap + 1e-5) + 0.01)


@fast_kernel
def by_shape(a: int, b: int, contact: Array, regions: Regions) -> float:
    """Affinity from geometry and colour alone, for a map with no embeddings.

    Regions that touch are one object, unless a table top or a plane of the room separates them. The
    size of a positive result only orders the merges: smooth contacts of one colour go first.
    """
    one, other, length = regions.sums[a], regions.sums[b], contact[LENGTH]
    first, second = regions.extents[a], regions.extents[b]
    if _stacked(one, first, other, second) or plane_of(one) != plane_of(other):
        return -BARRIER
    rim = in_top(one, first, other, second) or in_top(other, second, one, first)
    if length > 0 and (rim or coplanar(one, other)):
        return BARRIER
    firm = contact[TOUCHING] > 0 and not (table_high(one, first) or table_high(other, second))
    if not (firm and _tints_agree(one, other)) and not nested(first, second):
        return -BARRIER
    roughness = 1.0
    if length > 0:
        roughness = ROUGH_COLOR * _color_step(contact)
        roughness += ROUGH_CONCAVE * contact[CONCAVE] / length + (contact[TOUCHING] == 0)
        roughness -= ROUGH_OUTLINE * _share_of_outline(length, min(one[AREA], other[AREA]))
    return SMOOTHEST * math.exp(-max(roughness, 0))


@fast_kernel
def to_mask(loose: Array, masked: Array, contact: Array) -> float:
    """Affinity of a region to a user's own mask, which absorbs only much smaller neighbours."""
    joins = contact[LENGTH] > 0 and loose[AREA] < 0.1 * masked[AREA] and not plane_of(loose)
    return 1.0 if joins else -BARRIER


@fast_kernel
def _both(classes: Array, ours: Array, theirs: Array) -> float:
    """The geometric mean of two regions' probabilities of being among some classes."""
    first = second = 0.0
    for c in classes:
        first += ours[c] ** 2
        second += theirs[c] ** 2
    return math.sqrt(first * second)


@fast_kernel
def _stacked(one: Array, first: Array, other: Array, second: Array) -> bool:
    return carries(one, first, other, second) or carries(other, second, one, first)


@fast_kernel
def _tints_agree(one: Array, other: Array) -> bool:
    """False for two sizeable regions of clearly different colours, such as a sofa and a plant."""
    if min(one[PAINTED], other[PAINTED]) < SIZEABLE:
        return True
    difference = one[PAINT : PAINT + 3] / one[PAINTED] - other[PAINT : PAINT + 3] / other[PAINTED]
    return bool((difference**2).sum() < OTHER_TINT**2)


@fast_kernel
def _color_step(contact: Array) -> float:
    return math.log1p(contact[COLOR_STEP] / contact[LENGTH] / COLOR_UNIT)


@fast_kernel
def _share_of_outline(length: float, area: float) -> float:
    """As a log, which is 0 for a contact along half of a square region's outline."""
    return math.log(min(length / math.sqrt(area), 4.0) / 2)


@fast_kernel
def _cosine(one: Array, other: Array) -> float:
    product = first = second = np.float32(0)
    for k in range(len(one)):
        product += one[k] * other[k]
        first += one[k] * one[k]
        second += other[k] * other[k]
    return float(product) / math.sqrt(float(first) * float(second) + 1e-30)
