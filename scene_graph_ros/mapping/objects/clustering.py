"""Agglomerative clustering of regions into objects and pieces of structure.

Two neighbours are merged while their affinity is positive, the surest first.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Ids,
    Indices,
    Mask,
    Probabilities,
    fast_kernel,
    find_root,
)
from scene_graph_ros.mapping.naming.classifier import (
    Classifier,
    ClassifierParams,
    Priors,
    log_odds,
    sureness,
)
from scene_graph_ros.mapping.objects.affinity import AffinityParams, by_look, by_shape, to_mask
from scene_graph_ros.mapping.objects.affinity_network import AffinityNetwork
from scene_graph_ros.mapping.objects.layout import IN_PLANE, ON_TOP
from scene_graph_ros.mapping.objects.regions import (
    AREA,
    LOOKED,
    ON_PLANE,
    TOP,
    TOP_HEIGHT,
    Contacts,
    ContactSums,
    Regions,
    merged_contacts,
    near_misses,
)

SCRAP_AREA = 0.012  # square metres
# The least affinity of a merge, round by round.
LEVELS = (3.5, 2.8, 2.2, 1.7, 1.3, 1.0, 0.75, 0.55, 0.4, 0.25, 0.12, 0.0, 0.0, 0.0)


class ClusterParams(NamedTuple):
    affinity: AffinityParams = AffinityParams()
    sharpness: float = 1.05  # of a region's class probabilities
    half_sure: float = 0.12  # the LOOKED sum at which they are half as sharp
    reach_m: float = 0.2  # clusters this near are neighbours in the last rounds


class _Model(NamedTuple):
    priors: Priors
    classifier: ClassifierParams
    params: ClusterParams
    exact: bool
    network: AffinityNetwork


def cluster(
    regions: Regions,
    contacts: Contacts,
    classifier: Classifier,
    network: AffinityNetwork,
    params: ClusterParams,
    may_join: Callable[[int, int], bool] = operator.eq,
    exact: bool = False,
    levels: Sequence[float] = LEVELS,
) -> tuple[Ids, Regions, Contacts]:
    """The number of each region's cluster, and the clusters. `regions` is used up.

    Regions of one track are one cluster, and those of two only if the tracks `may_join`. If the
    tracks are `exact`, nothing but scraps is added to them.
    """
    parents = np.arange(len(regions.sums))
    _join_tracks(parents, regions)
    model = _Model(classifier.priors, classifier.params, params, exact, network)
    roots = np.zeros_like(regions.scores)  # the square roots of each region's class probabilities
    _believe(np.flatnonzero(parents == np.arange(len(parents))), roots, regions, model)

    def merge(contacts: Contacts, least: float) -> None:
        pairs = regions.tracks[contacts.a], regions.tracks[contacts.b]
        barred = np.zeros(len(contacts.a), bool)
        for i in np.flatnonzero((pairs[0] > 0) & (pairs[1] > 0)):
            barred[i] = not may_join(int(pairs[0][i]), int(pairs[1][i]))
        edges = contacts.a[~barred], contacts.b[~barred], contacts.sums[~barred]
        _merge_round(parents, *edges, roots, regions, model, least)

    for least in levels:
        merge(contacts := merged_contacts(contacts, _flattened(parents)), least)
    for _ in range(2 if params.reach_m else 0):  # legs and backs often lack depth in between
        near = near_things(regions, params.reach_m, _flattened(parents) == np.arange(len(parents)))
        merge(near.without(merged_contacts(contacts, parents)) if roots.size else near, 0.0)
    kept, numbers = np.unique(_flattened(parents), return_inverse=True)
    return numbers, Regions(*(array[kept] for array in regions)), merged_contacts(contacts, numbers)


def near_things(regions: Regions, reach: float, among: Mask | bool = True) -> Contacts:
    """Contacts of no length between nearby regions that are neither structure nor scraps."""
    area, in_planes = regions.sums[:, AREA], regions.mean(ON_PLANE, 3).sum(axis=1)
    things = (in_planes < IN_PLANE) & (area > SCRAP_AREA) & among
    return near_misses(regions, np.flatnonzero(things), reach)


@fast_kernel
def _flattened(parents: Indices) -> Indices:
    for i in range(len(parents)):
        parents[i] = find_root(parents, i)
    return parents


@fast_kernel
def _join_tracks(parents: Indices, regions: Regions) -> None:
    first = np.full(regions.tracks.max() + 1, -1)
    for i, track in enumerate(regions.tracks):
        if track and first[track] >= 0:
            _absorb(parents, first[track], i, regions)
        elif track:
            first[track] = i


@fast_kernel
def _absorb(parents: Indices, a: int, b: int, regions: Regions) -> None:
    parents[b], (sums, extents, scores, looks, _) = a, regions
    areas = sums[a, TOP], sums[b, TOP]
    if (
        min(areas) > 0
        and abs(sums[a, TOP_HEIGHT] / areas[0] - sums[b, TOP_HEIGHT] / areas[1]) > 3 * ON_TOP
    ):
        sums[a if areas[0] < areas[1] else b, TOP : TOP_HEIGHT + 1] = 0
    for k in range(sums.shape[1]):
        sums[a, k] += sums[b, k]
    for k in range(extents.shape[1]):
        extents[a, k] = max(extents[a, k], extents[b, k])
    for k in range(scores.shape[1]):
        scores[a, k] += scores[b, k]
    for k in range(looks.shape[1]):
        looks[a, k] += looks[b, k]


@fast_kernel
def _believe(which: Indices, roots: Probabilities, regions: Regions, model: _Model) -> None:
    (sums, extents, scores, _, _), params = regions, model.params
    for i in which:
        if sums[i, LOOKED] == 0:
            continue
        out, looked = roots[i], sums[i, LOOKED]
        sharpness = params.sharpness * sureness(looked, params.half_sure)
        log_odds(sums[i], extents[i], scores[i], sharpness, model.priors, model.classifier, out)
        most, total = out.max(), np.float32(0)
        for c in range(len(out)):
            # exp((x - most) / 2) as a 64th power, which vectorizes where exp does not.
            value = max(np.float32(1) + (out[c] - most) * np.float32(1 / 128), np.float32(0.75))
            for _step in range(6):
                value *= value
            out[c] = value
            total += value * value
        out *= np.float32(1 / math.sqrt(total))


@fast_kernel
def _merge_round(
    parents: Indices, first: Indices, second: Indices, contacts: ContactSums,
    roots: Probabilities, regions: Regions, model: _Model, least: float,
) -> None:  # fmt: skip
    """Merge in order of affinity. A pair that has grown meanwhile is judged again as it is now."""
    affinities, tracks = np.empty(len(first)), regions.tracks
    for i in range(len(first)):
        affinities[i] = _affinity(first[i], second[i], contacts[i], roots, regions, model)
    offered, grown = np.flatnonzero(affinities > least), np.zeros(len(parents), np.bool_)
    checked = tracks.copy()
    for i in offered[np.argsort(-affinities[offered], kind='mergesort')]:
        a, b = find_root(parents, first[i]), find_root(parents, second[i])
        if a == b or tracks[a] != checked[first[i]] or tracks[b] != checked[second[i]]:
            continue
        if (grown[a] or grown[b]) and least >= _affinity(a, b, contacts[i], roots, regions, model):
            continue
        if regions.sums[a, AREA] < regions.sums[b, AREA]:
            a, b = b, a
        _absorb(parents, a, b, regions)
        grown[a], tracks[a] = True, tracks[a] or tracks[b]
        _believe(np.array([a]), roots, regions, model)


@fast_kernel
def _affinity(
    a: int, b: int, contact: ContactSums, roots: Probabilities, regions: Regions, model: _Model
) -> float:
    if model.exact and (regions.tracks[a] == 0) != (regions.tracks[b] == 0):
        loose, masked = (a, b) if regions.tracks[a] == 0 else (b, a)
        return to_mask(regions.sums[loose], regions.sums[masked], contact)
    if roots.size == 0:
        return by_shape(a, b, contact, regions)
    return by_look(
        a, b, contact, regions, roots, model.priors, model.params.affinity, model.network
    )
