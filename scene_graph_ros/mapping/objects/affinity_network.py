"""A small perceptron that judges whether two neighbouring regions are parts of one thing.

It runs inside the clustering kernel, once for each pair, so it is written out in Numba.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import FeatureRows, Parameters, fast_kernel
from scene_graph_ros.mapping.objects.cues import CUES, describe_pair
from scene_graph_ros.mapping.objects.regions import AREA, ContactSums, Regions, Size
from scene_graph_ros.nets import stored

MODEL = 'affinity'


class AffinityNetwork(NamedTuple):
    """Each layer's matrix has a row for each input, and then one for its bias."""

    first: Parameters
    second: Parameters
    last: Parameters

    @classmethod
    def of(cls, arrays: Mapping[str, Parameters]) -> 'AffinityNetwork':
        """From the trained module's arrays. The scaling of the cues goes into the first layer."""
        first, second, last = (
            np.vstack([arrays[f'{name}.weight'].T, arrays[f'{name}.bias']]) for name in cls._fields
        )
        first[:-1] /= arrays['spread'][:, None]
        first[-1] -= arrays['mean'] @ first[:-1]
        return cls(*(np.ascontiguousarray(one, np.float32) for one in (first, second, last)))


@cache
def affinity_network(weights: str) -> AffinityNetwork:
    """From a user's folder of weights, or else as shipped."""
    arrays, settings = stored.read(path := stored.path_of(MODEL, weights), MODEL)
    if settings.get('cues') != CUES:  # the kernel does not check its bounds
        raise InputError(f'{path} is for another version; run scene-graph train {MODEL}')
    return AffinityNetwork.of(arrays)


@fast_kernel
def learned_odds(
    a: int, b: int, contact: ContactSums, size: Size, regions: Regions, net: AffinityNetwork
) -> float:
    sums, extents, width = regions.sums, regions.extents, net.first.shape[1]
    if sums[a, AREA] < sums[b, AREA]:
        a, b = b, a
    work = np.empty(CUES + width + net.second.shape[1], np.float32)
    cues, first, second = work[:CUES], work[CUES : CUES + width], work[CUES + width :]
    describe_pair(sums[a], extents[a], sums[b], extents[b], contact, size, cues)
    _layer(cues, net.first, first)
    _layer(first, net.second, second)
    odds = net.last[-1, 0]
    for k in range(len(second)):
        odds += second[k] * net.last[k, 0]
    return float(odds)


@fast_kernel
def _layer(values: FeatureRows, weights: Parameters, out: FeatureRows) -> None:
    """A linear layer and a ReLU."""
    for j in range(len(out)):
        out[j] = weights[-1, j]
    for i in range(len(values)):
        value, row = values[i], weights[i]
        for j in range(len(out)):
            out[j] += value * row[j]
    for j in range(len(out)):
        out[j] = max(out[j], np.float32(0))
