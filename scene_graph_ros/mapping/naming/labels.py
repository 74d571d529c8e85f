"""Label fusion: the one place where all evidence for an object becomes its label."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.vocabulary import UNNAMED, Kind, kind_of

Chances = Mapping[str, float]


@dataclass(frozen=True)
class Evidence:
    """Each source's probability for each label. A source that has not seen the object is empty."""

    given: str = ''  # by the user's own masks
    taught: Chances = field(default_factory=dict)  # by the user's example pictures
    appearance: Chances = field(default_factory=dict)  # from its embedding, size and place
    detected: Chances = field(default_factory=dict)  # by a detector, or in an earlier map
    shape: Chances = field(default_factory=dict)  # from its points alone


@dataclass(frozen=True)
class LabelParams:
    sure: float = 0.45  # the least probability of a name, with its narrower classes
    narrower: float = 0.55  # the least share of a named class that a narrower one must hold
    shape: float = 0.6  # how far SGPN is believed: it learned from simulated scans alone
    scrap: float = 0.4  # the share of a class's least length that must have been seen
    too_large: float = 1.2  # a source that ignores size is not heard beyond these ratios
    too_small: float = 1.8  # looser, since part of a thing may not have been seen yet


class Label(NamedTuple):
    name: str = UNNAMED
    confidence: float | None = None


def fuse(evidence: Evidence, box: Box, params: LabelParams, ground: float = -math.inf) -> Label:
    """The narrowest class that is likely enough. The user's word comes before any network's.

    `ground` is the height of the floor, for a box that does not yet take in unseen legs.
    """

    def suited(chances: Chances) -> Chances:
        return {
            name: p for name, p in chances.items() if _suits(kind_of(name), box, ground, params)
        }

    if taught := suited(evidence.taught):
        name = max(taught, key=taught.__getitem__)
        return Label(name, round(taught[name], 3))
    if evidence.given:
        return Label(evidence.given, 1.0)
    sources = (
        (_unless_a_scrap(evidence.appearance, box, params), 1.0),
        (suited(evidence.detected), 1.0),
        (suited(evidence.shape), params.shape),
    )
    belief: dict[tuple[str, ...], float] = {}  # by the path from the root of the hierarchy
    for chances, trust in sources:
        for path, chance in _with_broader(chances).items():
            belief[path] = 1 - (1 - belief.get(path, 0)) * (1 - trust * chance)
    return _descend(belief, params)


def _unless_a_scrap(chances: Chances, box: Box, params: LabelParams) -> Chances:
    """Drop the classes whose objects are far larger than this box."""
    seen = max(box.size)
    return {k: p for k, p in chances.items() if seen > params.scrap * kind_of(k).length[0]}


def _with_broader(chances: Chances) -> Counter[tuple[str, ...]]:
    total: Counter[tuple[str, ...]] = Counter()
    for label, chance in chances.items():
        path = kind_of(label).hierarchy[::-1]
        path = path if label == path[-1] else (*path, label)  # a user's own words for a class
        total.update({path[:depth]: chance for depth in range(2, len(path) + 1)})
    return total


def _descend(belief: dict[tuple[str, ...], float], params: LabelParams) -> Label:
    """The likeliest class, narrowed to a subclass while one has most of its probability."""
    likely = {path: chance for path, chance in belief.items() if chance >= params.sure}
    if not likely:
        return Label()
    names = [path for path in likely if not kind_of(path[-1]).broad]
    best = max(names, key=likely.__getitem__) if names else max(likely, key=len)
    while narrower := [
        path
        for path in belief
        if path[:-1] == best and belief[path] > params.narrower * belief[best]
    ]:
        if belief[choice := max(narrower, key=belief.__getitem__)] < params.sure:
            break
        best = choice
    return Label(best[-1], round(min(belief[best], 1.0), 3))


def _suits(kind: Kind, box: Box, ground: float, params: LabelParams) -> bool:
    stands = kind.on == ('floor',) and math.isfinite(ground)
    small, large = kind.misfit(max(box.size[:2]), box.top - ground if stands else box.size[2])
    return small < params.too_small and large < params.too_large
