"""The affinity of two neighbouring regions: the log-odds that they are parts of one thing."""

import math
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import Probabilities, fast_kernel
from scene_graph_ros.mapping.naming.classifier import Priors, size_bin
from scene_graph_ros.mapping.objects.affinity_network import AffinityNetwork, learned_odds
from scene_graph_ros.mapping.objects.layout import (
    coplanar,
    in_top,
    nested,
    plane_of,
    stacked,
    table_high,
)
from scene_graph_ros.mapping.objects.regions import (
    AREA,
    COLOR_STEP,
    CONCAVE,
    LENGTH,
    LOOKED,
    PAINT,
    PAINTED,
    TOUCHING,
    ContactSums,
    Regions,
    RegionSums,
    cosine,
    union_size,
)

BARRIER = 10.0
COLOR_UNIT, OTHER_TINT = 5.4, 15.0  # in Lab
SIZEABLE = 0.25  # square metres
# What stands for the cosine and for the log of the class overlap where no look has been.
USUAL_COSINE, USUAL_OVERLAP = 0.5, -0.5
# With no looks, these set the order of merges: the affinity of a perfectly smooth contact, and the
# roughness that a step in colour, a concave fold and a short contact each add.
SMOOTHEST, ROUGH_COLOR, ROUGH_CONCAVE, ROUGH_OUTLINE = 2.5, 0.4, 1.08, 0.136


class AffinityParams(NamedTuple):
    """What is added to the network's log-odds, in nats. A term that is 0 is switched off.

    The network learned from simulated rooms, and is told nothing of classes. These were
    calibrated on real rooms.
    """

    bias: float = 0.15
    alike: float = 3.1  # times the cosine of their embeddings, less the map's mean
    overlap: float = 1.3  # times the log of the overlap of their class probabilities
    fit: float = 3.7  # times the log of the share of that whose classes their union still fits
    smaller: float = 1.0  # against, times the log of the smaller area
    larger: float = 0.68  # and of the larger


@fast_kernel
def by_look(
    a: int, b: int, contact: ContactSums, regions: Regions, roots: Probabilities, priors: Priors,
    params: AffinityParams, network: AffinityNetwork,
) -> float:  # fmt: skip
    """Affinity where SigLIP 2 has seen the map. `roots` are square roots of class probabilities."""
    one, other = regions.sums[a], regions.sums[b]
    size = union_size(regions.extents[a], regions.extents[b])
    odds = params.bias + learned_odds(a, b, contact, size, regions, network)
    odds -= params.smaller * math.log(min(one[AREA], other[AREA]) / 0.05 + 0.1)
    odds -= params.larger * math.log(max(one[AREA], other[AREA]) + 0.01)
    if one[LOOKED] == 0 or other[LOOKED] == 0:
        if plane_of(one) != plane_of(other):
            return -BARRIER
        return odds + params.alike * USUAL_COSINE + params.overlap * USUAL_OVERLAP

    long, wide, high = size
    by_length, by_width = priors.fits[0, size_bin(long)], priors.fits[1, size_bin(wide)]
    by_height, overlap, fitting = priors.fits[2, size_bin(high)], np.float32(0), np.float32(0)
    ours, theirs = roots[a], roots[b]
    for c in range(len(ours)):
        overlap += ours[c] * theirs[c]
        fitting += ours[c] * theirs[c] * by_length[c] * by_width[c] * by_height[c]
    odds += params.alike * cosine(regions.looks[a], regions.looks[b])
    odds += params.overlap * math.log(overlap + 1e-3)
    return odds + params.fit * math.log((fitting + 1e-5) / (overlap + 1e-5) + 0.01)


@fast_kernel
def by_shape(a: int, b: int, contact: ContactSums, regions: Regions) -> float:
    """Affinity from geometry and colour alone, for a map with no embeddings.

    Regions that touch are one object, unless a table top or a plane of the room separates them. The
    size of a positive result only orders the merges: smooth contacts of one colour go first.
    """
    one, other, length = regions.sums[a], regions.sums[b], contact[LENGTH]
    first, second = regions.extents[a], regions.extents[b]
    if stacked(one, first, other, second) or plane_of(one) != plane_of(other):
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
def to_mask(loose: RegionSums, masked: RegionSums, contact: ContactSums) -> float:
    """Affinity of a region to a user's own mask, which absorbs only much smaller neighbours."""
    joins = contact[LENGTH] > 0 and loose[AREA] < 0.1 * masked[AREA] and not plane_of(loose)
    return 1.0 if joins else -BARRIER


@fast_kernel
def _tints_agree(one: RegionSums, other: RegionSums) -> bool:
    """False for two sizeable regions of clearly different colours, such as a sofa and a plant."""
    if min(one[PAINTED], other[PAINTED]) < SIZEABLE:
        return True
    difference = one[PAINT : PAINT + 3] / one[PAINTED] - other[PAINT : PAINT + 3] / other[PAINTED]
    return bool((difference**2).sum() < OTHER_TINT**2)


@fast_kernel
def _color_step(contact: ContactSums) -> float:
    return math.log1p(contact[COLOR_STEP] / contact[LENGTH] / COLOR_UNIT)


@fast_kernel
def _share_of_outline(length: float, area: float) -> float:
    """As a log, which is 0 for a contact along half of a square region's outline."""
    return math.log(min(length / math.sqrt(area), 4.0) / 2)
