"""What each of 3DSSG's 26 predicates demands of two boxes. Nothing else defines them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.geometry.arrays import (
    BoxRows,
    FeatureRows,
    Fractions,
    Indices,
    Lengths,
    Mask,
    Volumes,
)
from scene_graph_ros.geometry.box import Box, compare_footprints
from scene_graph_ros.graph.vocabulary import plain

VIEW_YAW = np.pi / 2  # 3DSSG's observer looks along +y, and so does the networks'

# Calibrated on 3DSSG, whose boxes come from partial scans.
CONTACT = 0.2  # scans miss the underside of things, and the strip of wall behind them
UNSCANNED = 0.3  # of a large fixed thing's diagonal: furniture hides where a wall meets the floor
CLOSE = 0.08  # the widest gap, as a fraction of the two boxes' mean diagonal
SIDE_MARGIN = 0.05
HEIGHT_MARGIN = 0.1
VOLUME_RATIO = 1.5
SAME_SHAPE_IOU = 0.6


@dataclass(frozen=True)
class Pairs:
    """Subject boxes `a` and object boxes `b`, as (N, 7) rows, and what is measured between them."""

    a: BoxRows
    b: BoxRows
    view_yaw: float = 0.0

    def take(self, indices: Indices) -> 'Pairs':
        """Some of the pairs, with what has already been measured of them."""
        some = Pairs(self.a.take(indices, 0), self.b.take(indices, 0), self.view_yaw)
        known = vars(self).items()
        vars(some).update({k: v[..., indices] for k, v in known if k not in vars(some)})
        return some

    @cached_property
    def _footprints(self) -> FeatureRows:
        return np.array(compare_footprints(self.a, self.b))

    @cached_property
    def gap(self) -> Lengths:
        """The shortest distance between the boxes."""
        return np.hypot(self.level_gap, np.maximum(-self.shared_height, 0))

    @property
    def level_gap(self) -> Lengths:
        """The distance between the footprints."""
        return self._footprints[0]

    @cached_property
    def cover(self) -> Fractions:
        """The fraction of a's footprint that lies in b's."""
        return self._footprints[1] / np.maximum(self.a[:, 3] * self.a[:, 4], 1e-9)

    @cached_property
    def shared_height(self) -> Lengths:
        return np.minimum(top(self.a), top(self.b)) - np.maximum(bottom(self.a), bottom(self.b))

    @cached_property
    def enclosed(self) -> Fractions:
        """The fraction of a's volume that lies in b."""
        return self.cover * np.maximum(self.shared_height, 0) / np.maximum(self.a[:, 5], 1e-9)

    @cached_property
    def lift(self) -> Lengths:
        """How far a's bottom is above b's top."""
        return bottom(self.a) - top(self.b)

    @cached_property
    def ahead(self) -> Lengths:
        """How much further from the observer a is than b."""
        return (self.a[:, :2] - self.b[:, :2]) @ [np.cos(self.view_yaw), np.sin(self.view_yaw)]

    @cached_property
    def leftward(self) -> Lengths:
        """How much further to the observer's left a is than b."""
        return (self.a[:, :2] - self.b[:, :2]) @ [-np.sin(self.view_yaw), np.cos(self.view_yaw)]

    @cached_property
    def likeness(self) -> Fractions:
        """The IoU of the boxes once their centres and axes are made to agree."""
        shared = np.minimum(self.a[:, 3:6], self.b[:, 3:6]).prod(axis=1)
        return shared / np.maximum(volume(self.a) + volume(self.b) - shared, 1e-12)


def bottom(rows: BoxRows) -> Lengths:
    return rows[:, 2] - rows[:, 5] / 2


def top(rows: BoxRows) -> Lengths:
    return rows[:, 2] + rows[:, 5] / 2


def volume(rows: BoxRows) -> Volumes:
    return rows[:, 3] * rows[:, 4] * rows[:, 5]


def _diagonal(rows: BoxRows) -> Lengths:
    return np.sqrt(rows[:, 3] ** 2 + rows[:, 4] ** 2 + rows[:, 5] ** 2)


def _touches(p: Pairs) -> Mask:
    return p.gap <= CONTACT


def _rests(p: Pairs) -> Mask:
    """Whether a rests on b. It may be below b's top, since a sofa's box includes its back."""
    return _touches(p) & (p.a[:, 2] > bottom(p.b))


def _within(p: Pairs) -> Mask:
    return (p.enclosed >= 0.5) & (volume(p.a) < volume(p.b))


RULES: dict[str, Callable[[Pairs], Mask]] = {
    'supported by': _touches,
    'attached to': lambda p: p.gap <= np.maximum(CONTACT, UNSCANNED * _diagonal(p.a)),
    'standing on': _rests,
    'lying on': _rests,
    'hanging on': _touches,
    'connected to': _touches,
    'leaning against': _touches,
    'part of': _touches,
    'belonging to': _touches,
    'build in': _touches,
    'standing in': _within,
    'lying in': _within,
    'hanging in': _within,
    'cover': lambda p: _touches(p) & (p.cover > 0) & (top(p.a) > p.b[:, 2]),
    'left': lambda p: p.leftward > SIDE_MARGIN,
    'right': lambda p: p.leftward < -SIDE_MARGIN,
    'front': lambda p: p.ahead < -SIDE_MARGIN,
    'behind': lambda p: p.ahead > SIDE_MARGIN,
    'close by': lambda p: p.gap <= CLOSE * (_diagonal(p.a) + _diagonal(p.b)) / 2,
    'inside': lambda p: _within(p) & (p.enclosed >= 0.9),
    'bigger than': lambda p: volume(p.a) > VOLUME_RATIO * volume(p.b),
    'smaller than': lambda p: VOLUME_RATIO * volume(p.a) < volume(p.b),
    'higher than': lambda p: top(p.a) > top(p.b) + HEIGHT_MARGIN,
    'lower than': lambda p: top(p.a) + HEIGHT_MARGIN < top(p.b),
    'same as': lambda p: p.likeness > SAME_SHAPE_IOU,
    'same symmetry as': lambda p: _square(p.a) == _square(p.b),
}
# Each pair orders boxes along one measure, the lesser first.
ORDERS = (
    ('left', 'right'), ('front', 'behind'), ('lower than', 'higher than'),
    ('smaller than', 'bigger than'),
)  # fmt: skip
SUPPORT = frozenset({
    'supported by', 'attached to', 'standing on', 'lying on', 'hanging on', 'connected to',
    'leaning against', 'build in', 'standing in', 'lying in', 'hanging in',
})  # fmt: skip
# Everyday words for predicates.
PREPOSITIONS = {
    word: predicate
    for predicate, words in {
        'standing on': 'on, upon, atop, on top of, sitting on, resting on',
        'standing in': 'in, inside of',
        'close by': 'near, near to, next to, beside, by, close to, alongside',
        'left': 'left of, to the left of, on the left of, on the left side of',
        'right': 'right of, to the right of, on the right of, on the right side of',
        'front': 'in front of',
    }.items()
    for word in words.split(', ')
}
_WITHIN = frozenset({'standing in', 'lying in', 'hanging in', 'build in', 'inside'})


def _square(rows: BoxRows) -> Mask:
    """Whether a quarter turn leaves the footprint as it was."""
    return abs(rows[:, 3] - rows[:, 4]) <= 0.15 * np.maximum(rows[:, 3], rows[:, 4])


def predicate_named(text: str) -> str:
    """The predicate that `text` spells, in any case and with spaces or underscores."""
    name = plain(text)
    if name not in RULES:
        raise InputError(unknown('predicate', name, RULES))
    return name


def predicates_meant(text: str) -> frozenset[str]:
    """The predicates that `text` names. `on` and `in` each stand for several postures."""
    if (usual := PREPOSITIONS.get(plain(text))) is None:
        return frozenset({predicate_named(text)})
    return {'standing on': SUPPORT - _WITHIN, 'standing in': _WITHIN}.get(usual, frozenset({usual}))


def holds(subject: Box, predicate: str, object_: Box, view_yaw: float = 0.0) -> bool:
    """Whether the two boxes allow the relation."""
    pair = Pairs(subject.row[None], object_.row[None], view_yaw)
    return bool(RULES[predicate_named(predicate)](pair)[0])
