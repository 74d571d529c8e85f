"""Candidate masks from SAM 2 for one thing, and how likely each is to be the whole of it.

A node's pixels often miss a leg or a stem, or take in a piece of a neighbour. So SAM 2 is asked in
several ways, and its masks are judged by their own edges as well as by the seeds.
"""

import numpy as np
from scipy.special import expit, softmax

from scene_graph_ros.geometry.arrays import Probabilities, Scores
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.rendering.removal.outlines.closeup import (
    SURE,
    Answers,
    Closeup,
    Prompt,
    bounds_of,
    means,
    spread,
)
from scene_graph_ros.rendering.removal.parts import bulk, parts_at
from scene_graph_ros.rendering.removal.seeds import BACKGROUND, LOOSE, OWN

FEWEST_SEEDS = 0.2  # a mask that holds a smaller share of the seeds is of something else
POINTS = 4  # that are each a prompt of their own
BELOW = 0.7  # of the seeds' height, by which one prompt's box goes on down, for legs and stems
SAME_RANGE = 0.04  # the log of a ratio of depths, by which a leg may be off the seeds' range
# The log of a candidate's weight is a sum of its cues, each from 0 to 1, times these factors. They
# were fitted to things that people outlined in real frames, and then rounded.
FACTORS = {
    'quality': 5.0,  # the IoU that the network expects
    'stability': 6.5,
    'seeds covered': 9.0,
    'oversize': -3.5,
    'background': -4.0,  # this and the next three are shares of the mask
    'neighbours': -3.5,
    'loose': 2.0,
    'legs': 2.5,  # below the seeds, and at their depth
    'cut off': -3.0,  # the share of the window's border that it covers
    'color edge': 2.5,  # this and the next are shares of its outline
    'depth edge': 4.5,
}


def candidates(closeup: Closeup) -> Answers:
    """The masks for boxes round the seeds, and for points on them."""
    roles = closeup.full_roles
    own = bulk(roles == OWN)
    points, tight = spread(own, POINTS), bounds_of(own)
    lower = np.minimum(np.add(tight, [(0, 0), (0, BELOW * np.ptp(tight[:, 1]))]), 1)
    # Opening drops the fringe of loose pixels, and keeps those that could be a piece of the thing.
    wider = bounds_of(own | parts_at(grown(grown(roles == LOOSE, -4), 4), grown(own, 4)))
    groups = (
        [Prompt(points[:3], bounds) for bounds in (tight, lower, wider, None)],
        [Prompt(point[None]) for point in points],
    )
    return Answers.joined([closeup.ask(group) for group in groups])


def consensus(closeup: Closeup, answers: Answers, decisive: float) -> Probabilities:
    """The chance that each pixel shows the thing: a weighted vote of the candidates.

    The weights are raised to the power `decisive`, so a high one leaves only the best candidate.
    """
    cues = _cues(closeup, answers)
    scores = sum(factor * cues[name] for name, factor in FACTORS.items())
    # A node may hold more of a wall than of the picture on it, but a wall runs out of the window.
    masks = answers.logits > 0
    ending = ~closeup.run_out(masks)
    sound = ending & (answers.confidences > SURE) & (cues['seeds covered'] > FEWEST_SEEDS)
    if not ending.all() and closeup.are_crisp(masks[sound], np.ones_like(masks[0])).any():
        scores = np.where(ending, scores, -np.inf)
    weights = softmax(decisive * scores)
    return np.tensordot(weights.astype(np.float32), expit(2 * answers.logits), 1)


def _cues(closeup: Closeup, answers: Answers) -> dict[str, Scores]:
    """What speaks for and against each candidate."""
    masks, roles, own, nearness = answers.logits > 0, closeup.roles, closeup.own, closeup.nearness
    beyond = ~grown(own, 1)
    below = (own.cumsum(axis=0) == own.sum(axis=0)) & own.any(axis=0)
    far, near = np.quantile(nearness[own], (0.05, 0.95)) if own.any() else (0, 0)
    regions = {
        'background': roles == BACKGROUND,
        'neighbours': closeup.others,
        'loose': roles == LOOSE,
        'legs': below & (far - SAME_RANGE < nearness) & (nearness < near + SAME_RANGE),
    }
    color, depth = closeup.edges(masks)
    shares = means(masks, *(beyond & region for region in regions.values()))
    return {
        'quality': answers.qualities,
        'stability': answers.stabilities,
        'seeds covered': masks[:, own].sum(axis=1) / max(own.sum(), 1),
        'oversize': closeup.oversize(masks),
        'cut off': masks[:, [0, -1]].mean(axis=(1, 2)) + masks[:, :, [0, -1]].mean(axis=(1, 2)),
        'color edge': color,
        'depth edge': depth,
        **dict(zip(regions, shares, strict=True)),
    }
