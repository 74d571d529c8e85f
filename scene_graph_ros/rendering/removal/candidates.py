"""Candidate masks from SAM 2 for one thing, and how likely each is to be the whole of it.

A node's pixels often miss a leg or a stem, or take in a piece of a neighbour. So SAM 2 is asked in
several ways, and its masks are judged by their own edges as well as by the seeds.
"""

from typing import TYPE_CHECKING

import cv2
import numpy as np
from scipy.special import expit, softmax

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Ids,
    Mask,
    Pixels,
    Probabilities,
    Scores,
)
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.rendering.removal.parts import bulk, inset, parts_at
from scene_graph_ros.rendering.removal.seeds import BACKGROUND, FURNITURE, LOOSE, NEIGHBOUR, OWN

if TYPE_CHECKING:
    from scene_graph_ros.nets.sam import ImageFeatures, Sam

POINTS = 4  # that are each a prompt of their own
BELOW = 0.7  # of the seeds' height, by which one prompt's box goes on down, for legs and stems
COLOR_EDGE, DEPTH_EDGE = 0.3, 0.06  # logs of the ratios across an edge that is beyond doubt
SAME_RANGE = 0.04  # the log of a ratio of depths, by which a leg may be off the seeds' range
# The log of a candidate's weight is a sum of its cues, each from 0 to 1, times these factors. They
# were fitted to things that people outlined in real frames, and then rounded.
FACTORS = {
    'quality': 5.0,  # the IoU that the network expects
    'stability': 6.5,  # how little the mask changes with the threshold on its logits
    'seeds covered': 9.0,
    'background': -4.0,  # this and the next three are shares of the mask
    'neighbours': -3.5,
    'loose': 2.0,
    'legs': 2.5,  # below the seeds, and at their depth
    'cut off': -3.0,  # the share of the window's border that it covers
    'color edge': 2.5,  # this and the next are shares of its outline
    'depth edge': 4.5,
}


def consensus(
    sam: 'Sam',
    features: 'ImageFeatures',
    color: ColorImage,
    disparity: DisparityImage,
    roles: Ids,
    decisive: float,
) -> Probabilities:
    """The chance that each pixel of a window shows the thing: a weighted vote of the candidates.

    The weights are raised to the power `decisive`, so a high one leaves only the best candidate.
    """
    logits, qualities = _candidates(sam, features, roles)
    cues = _cues(logits, qualities, color, disparity, roles)
    weights = softmax(decisive * sum(factor * cues[name] for name, factor in FACTORS.items()))
    return cv2.resize(np.tensordot(weights, expit(2 * logits), 1), roles.shape[::-1])


def _candidates(sam: 'Sam', features: 'ImageFeatures', roles: Ids) -> tuple[Scores, Scores]:
    """The (N, H, W) logits of the masks, and the IoU that the network expects of each."""
    from scene_graph_ros.nets.sam import Prompt

    own, size = bulk(roles == OWN), roles.shape[::-1]
    points, tight = _spread(own, POINTS) / size, _bounds(own)
    lower = np.minimum(np.add(tight, [(0, 0), (0, BELOW * np.ptp(tight[:, 1]))]), 1)
    # Opening drops the fringe of loose pixels, and keeps those that could be a piece of the thing.
    wider = _bounds(own | parts_at(grown(grown(roles == LOOSE, -4), 4), grown(own, 4)))
    groups = (
        [Prompt(points[:3], bounds) for bounds in (tight, lower, wider)],
        [Prompt(points[:3])],
        [Prompt(point[None]) for point in points],
    )
    logits, qualities = zip(*(sam.masks(features, group) for group in groups), strict=True)
    return np.concatenate(logits), np.concatenate(qualities)


def _cues(
    logits: Scores, qualities: Scores, color: ColorImage, disparity: DisparityImage, roles: Ids
) -> dict[str, Scores]:
    """What speaks for and against each candidate."""
    size, masks = logits.shape[:0:-1], logits > 0
    roles, disparity = (
        cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)
        for image in (roles, disparity)
    )
    own, nearness = roles == OWN, np.log(disparity.clip(1e-2))
    outlines = np.array([_range(mask.view(np.uint8), 3) > 0 for mask in masks])
    contrast = _range(np.log(resized(color, *size) + np.float32(20)), 3).max(axis=2)
    beyond = ~grown(own, 1)
    below = (own.cumsum(axis=0) == own.sum(axis=0)) & own.any(axis=0) & beyond
    far, near = np.quantile(nearness[own], (0.05, 0.95)) if own.any() else (0, 0)
    level = (far - SAME_RANGE < nearness) & (nearness < near + SAME_RANGE)
    return {
        'quality': qualities,
        'stability': _mean(logits > 1, logits > -1),
        'seeds covered': _mean(masks, own[None]),
        'background': _mean(beyond & (roles == BACKGROUND), masks),
        'neighbours': _mean(beyond & np.isin(roles, (FURNITURE, NEIGHBOUR)), masks),
        'loose': _mean(beyond & (roles == LOOSE), masks),
        'legs': _mean(below & level, masks),
        'cut off': masks[:, [0, -1]].mean(axis=(1, 2)) + masks[:, :, [0, -1]].mean(axis=(1, 2)),
        'color edge': _mean((contrast / COLOR_EDGE).clip(max=1), outlines),
        'depth edge': _mean((_range(nearness, 5) / DEPTH_EDGE).clip(max=1), outlines),
    }


def _mean(values: Scores, masks: Mask) -> Scores:
    """Over each of (N, H, W) masks; 0 for an empty one."""
    return np.asarray((masks * values).sum(axis=(1, 2)) / masks.sum(axis=(1, 2)).clip(1))


def _range(image: Scores, side: int) -> Scores:
    """The largest value less the smallest, in a square round each pixel."""
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


def _bounds(mask: Mask) -> Pixels:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.asarray(np.array([(x, y), (x + width, y + height)]) / mask.shape[::-1])


def _spread(mask: Mask, count: int) -> Pixels:
    """The x and y of pixels that are deep inside a mask, and far from each other."""
    window = around(mask, 0, 0)
    depth, found = inset(mask[window]), []
    v, u = np.indices(depth.shape)
    apart = np.ones(depth.shape)
    for _ in range(count):
        row, column = np.unravel_index((depth * apart).argmax(), depth.shape)
        found.append((column + window[1].start, row + window[0].start))
        distance = np.hypot(v - row, u - column)
        apart = np.minimum(apart, distance) if len(found) > 1 else distance
    return np.array(found)
