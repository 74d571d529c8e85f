"""Whether two things of two maps are one, by embedding, colour, size, name and shape."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from scene_graph_ros.geometry.arrays import Array, thin
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.planning.tidying.choices import yaw_along

# What each difference adds to the cost of taking two things for one.
PER_LOG_SIZE, PER_COSINE, PER_COLOR, PER_MISFIT = 1.0, 4.0, 0.01, 2.0
OTHER_NAME, NO_NAME, SAME_ID, NO_EMBEDDING = 0.4, 0.2, -0.5, 0.75
TURNS, STEPS, SAMPLE = 24, 3, 80  # of the alignment: yaws, shifts at each, and points
METRES_PER_COLOR = 0.0003  # so that a patterned box is turned the right way
FAR = 0.05  # metres at which a point counts as having no partner


class Overlay(NamedTuple):
    """Where a thing's box would be if it lay on another, and how badly they fit, from 0 to 1."""

    x: float
    y: float
    yaw: float
    misfit: float = 0.0


def differences(come: Sequence[Node], gone: Sequence[Node], same_model: bool) -> Array:
    """(come, gone) costs: how unlike each two are in all but shape."""

    def gaps(trait: Callable[[Node], ArrayLike | None], metric: str) -> Array:
        """NaN where either lacks the trait."""
        own, old = ([trait(node) for node in nodes] for nodes in (come, gone))
        found = np.full((len(come), len(gone)), np.nan)
        a, b = ([i for i, one in enumerate(some) if one is not None] for some in (own, old))
        if a and b:
            found[np.ix_(a, b)] = cdist([own[i] for i in a], [old[i] for i in b], metric)
        return found

    looks = PER_COSINE * gaps(lambda node: node.embedding if same_model else None, 'cosine')
    colors = gaps(lambda n: None if n.colors is None else np.median(n.colors, axis=0), 'euclidean')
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
    own, target = thin(_features(node, colored), SAMPLE), _features(old, colored)
    tree, turns = KDTree(target), np.linspace(0, 2 * math.pi, TURNS, endpoint=False)
    moved = np.tile(own, (TURNS, 1, 1))
    plan = (own[:, 0] + 1j * own[:, 1]) * np.exp(1j * turns)[:, None]
    moved[..., 0], moved[..., 1], shifts = plan.real, plan.imag, np.zeros((TURNS, 2))
    for _ in range(STEPS):
        gaps, partners = tree.query(moved)
        step = (target[partners, :2] - moved[..., :2]).mean(axis=1)
        moved[..., :2] += step[:, None]
        shifts += step
    best = int((misfits := gaps.clip(max=FAR).mean(axis=1) / FAR).argmin())
    x, y, _ = old.solid.placed(np.append(shifts[best], 0)).tolist()
    return Overlay(x, y, old.solid.yaw + float(turns[best]), float(misfits[best]))


def _features(node: Node, colored: bool) -> Array:
    """Its points from the middle of its box's bottom, with their colours less its mean one."""
    assert node.points is not None
    points = node.solid.local(node.points) + np.array([0, 0, node.solid.size[2] / 2])
    if not colored or node.colors is None:
        return points
    return np.hstack([points, METRES_PER_COLOR * (node.colors - node.colors.mean(axis=0))])


def _log_size(node: Node) -> Array:
    *sides, height = node.solid.size
    return np.log(np.add([*sorted(sides), height], 0.05))


def _name_cost(node: Node, old: Node) -> float:
    if UNNAMED in (node.kind.name, old.kind.name):
        return NO_NAME
    return SAME_ID * (node.id == old.id) if node.kind.akin(old.kind) else OTHER_NAME
