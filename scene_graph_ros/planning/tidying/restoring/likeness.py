"""Whether two things of two maps are one, by embedding, colour, size, name and shape."""

import cmath
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy  # which loads `spatial` only when it is used
from numpy.typing import ArrayLike, NDArray

from scene_graph_ros.geometry.arrays import Colors, Costs, FeatureRows, thin
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.planning.tidying.choices import yaw_along

# What each difference adds to the cost of taking two things for one.
PER_LOG_SIZE, PER_COSINE, PER_COLOR, PER_MISFIT = 1.0, 4.0, 0.01, 2.0
OTHER_NAME, NO_NAME, SAME_ID, NO_EMBEDDING = 0.4, 0.2, -0.5, 0.75
TURNS, STEPS, SAMPLE = 24, 6, 80  # of the alignment: yaws, shifts at each, and points
METRES_PER_COLOR = 0.0003  # so that a patterned box is turned the right way
FAR = 0.05  # metres at which a point counts as having no partner
BANDS = 3  # of a thing's height, whose colours are compared one by one

Complex = NDArray[np.complex128]


class Overlay(NamedTuple):
    """Where a thing's box would be if it lay on another, and how badly they fit, from 0 to 1."""

    x: float
    y: float
    yaw: float
    misfit: float = 0.0


def differences(come: Sequence[Node], gone: Sequence[Node], same_model: bool) -> Costs:
    """(come, gone) costs: how unlike each two are in all but shape."""

    def gaps(trait: Callable[[Node], ArrayLike | None], metric: str) -> Costs:
        """NaN where either lacks the trait."""
        own, old = ([trait(node) for node in nodes] for nodes in (come, gone))
        found = np.full((len(come), len(gone)), np.nan)
        a, b = ([i for i, one in enumerate(some) if one is not None] for some in (own, old))
        if a and b:
            rows = [own[i] for i in a], [old[i] for i in b]
            found[np.ix_(a, b)] = scipy.spatial.distance.cdist(*rows, metric)
        return found

    looks = PER_COSINE * gaps(lambda node: node.embedding if same_model else None, 'cosine')
    colors = np.mean([gaps(partial(_color, band=i), 'euclidean') for i in range(BANDS)], axis=0)
    names = np.reshape([_name_cost(node, old) for node in come for old in gone], looks.shape)
    # With only boxes to go by, the names have to agree.
    names[np.isnan(looks) & np.isnan(colors) & (names == OTHER_NAME)] = math.inf
    costs = PER_LOG_SIZE * gaps(_log_size, 'cityblock') + names + PER_COLOR * np.nan_to_num(colors)
    return np.asarray(costs + np.nan_to_num(looks, nan=NO_EMBEDDING))


def overlay_of(node: Node, old: Node) -> Overlay:
    """Stand a thing's points on those of an old one, at the yaw and shift that fit best."""
    if node.points is None or old.points is None or min(len(node.points), len(old.points)) < 10:
        return Overlay(*old.solid.center[:2], yaw_along(node, old))
    colored = node.colors is not None and old.colors is not None
    own, target = _features(node, colored), _features(old, colored)
    # One map may have only the back of a chair, which fits onto a whole one but not the reverse.
    if len(own) <= len(target):
        turn, shift, misfit = _aligned(own, target)
    else:
        turn, shift, misfit = _aligned(target, own)
        turn, shift = 1 / turn, -shift / turn
    x, y, _ = old.solid.placed(np.array([shift.real, shift.imag, 0])).tolist()
    return Overlay(x, y, old.solid.yaw + cmath.phase(turn), misfit)


def _aligned(part: FeatureRows, whole: FeatureRows) -> tuple[complex, complex, float]:
    """The turn and shift, in the complex plane, that lay a part on a whole, and their misfit."""
    sample, tree = thin(part, SAMPLE), scipy.spatial.KDTree(whole)
    turns = np.exp(2j * math.pi * np.arange(TURNS) / TURNS)[:, None]
    shifts = _plan(whole).mean() - turns * _plan(part).mean()
    for _ in range(STEPS):
        gaps, partners = tree.query(moved := _moved(sample, turns, shifts))
        shifts += (_plan(whole[partners]) - _plan(moved)).mean(axis=1, keepdims=True)
    best = int(gaps.clip(max=FAR).mean(axis=1).argmin())
    turn, shift = turns[best].item(), shifts[best].item()
    back, _ = scipy.spatial.KDTree(_moved(part, turn, shift)).query(thin(whole, SAMPLE))
    return turn, shift, float(np.append(gaps[best], back).clip(max=FAR).mean() / FAR)


def _plan(features: FeatureRows) -> Complex:
    return features[..., 0] + 1j * features[..., 1]


def _moved(features: FeatureRows, turn: Complex | complex, shift: Complex | complex) -> FeatureRows:
    plan = _plan(features) * turn + shift
    moved = np.broadcast_to(features, (*plan.shape, features.shape[1])).copy()
    moved[..., 0], moved[..., 1] = plan.real, plan.imag
    return moved


def _features(node: Node, colored: bool) -> FeatureRows:
    """Its points from the middle of its box's bottom, with their colours less its mean one."""
    assert node.points is not None
    points = node.solid.local(node.points) + np.array([0, 0, node.solid.size[2] / 2])
    if not colored or node.colors is None:
        return points
    return np.hstack([points, METRES_PER_COLOR * (node.colors - node.colors.mean(axis=0))])


def _color(node: Node, band: int) -> Colors | None:
    """Its mean colour in one band of height. Maps may have seen different parts of it."""
    if node.points is None or node.colors is None:
        return None
    heights = node.points[:, 2]
    gaps = abs(heights - heights.min() - np.ptp(heights) * (band + 0.5) / BANDS)
    within = gaps <= max(np.ptp(heights) / BANDS / 2, gaps.min())
    return np.asarray(node.colors[within].mean(axis=0))


def _log_size(node: Node) -> FeatureRows:
    *sides, height = node.solid.size
    return np.log(np.add([*sorted(sides), height], 0.05))


def _name_cost(node: Node, old: Node) -> float:
    if UNNAMED in (node.kind.name, old.kind.name):
        return NO_NAME
    return SAME_ID * (node.id == old.id) if node.kind.akin(old.kind) else OTHER_NAME
