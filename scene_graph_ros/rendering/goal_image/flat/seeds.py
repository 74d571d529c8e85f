"""What SIMSG's masks say about the pixels round a thing, for the masking that removes it."""

from collections.abc import Mapping

import cv2
import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Ids,
    Mask,
    Probabilities,
    thin,
)
from scene_graph_ros.geometry.masks import around
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.rendering.goal_image.cutouts import grabbed
from scene_graph_ros.rendering.removal.seeds import (
    BACKGROUND,
    FURNITURE,
    GROUND,
    LIT,
    LOOSE,
    NEIGHBOUR,
    OWN,
    Seeds,
)

SHADOW = 0.6  # of a thing's size in the image, to which its shadow is looked for
LEAST_SHADOW = 10  # pixels
SURFACES, SAME_HUE = 3, 0.08  # the latter is a log of a ratio of two channels
UNSURE = 0.05  # the least chance that a pixel in a thing's box is of that thing


def seeds_in_image(
    node: Node, graph: SceneGraph, chances: Mapping[int, Probabilities], color: ColorImage
) -> Seeds:
    """`chances` says for each object how likely each pixel is to show it; 0 outside its box."""
    inside, holder = chances[node.id] > 0, graph.supports()[node.id].object
    if not inside.any():
        raise InputError(f'{node.label} {node.id} is too small in this image to be cut out')
    roles, own = np.where(inside, LOOSE, BACKGROUND).astype(np.uint8), chances[node.id].copy()
    for i, other in chances.items():
        if i != node.id and i != holder:
            carried, seen = graph.supports()[i].object == node.id, other > 0.5
            own[seen & inside] = UNSURE if carried else own[seen & inside]
            roles[seen] = NEIGHBOUR if np.count_nonzero(other) < 4 * inside.sum() else FURNITURE
    mask = _cut_out(color, own)
    roles[mask] = OWN
    apart = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
    gap = apart / max(SHADOW * inside.sum() ** 0.5, LEAST_SHADOW)
    free = np.isin(roles, (BACKGROUND, LOOSE)) & (gap < LIT)
    return Seeds(roles, _surfaces(color, free), gap, even=free)


def _surfaces(color: ColorImage, free: Mask) -> Ids:
    """Predicted depth is too rough to part a table from a wall, but a shadow keeps their hues."""
    light = np.log(cv2.blur(color, (5, 5))[free] + np.float32(12))
    hues, numbers = light[:, ::2] - light[:, 1:2], np.zeros(len(light), np.uint8)
    for number in range(GROUND, GROUND + SURFACES):
        if len(rest := thin(hues[numbers == 0], 200)):
            alike = abs(rest[:, None] - rest).max(axis=2) < SAME_HUE
            commonest = np.median(rest[alike[alike.sum(axis=1).argmax()]], axis=0)
            numbers[(numbers == 0) & (abs(hues - commonest).max(axis=1) < SAME_HUE)] = number
    surfaces = np.zeros(free.shape, np.uint8)
    surfaces[free] = numbers
    return surfaces


def _cut_out(color: ColorImage, chances: Probabilities) -> Mask:
    """SIMSG's mask is only 30 cells wide, so it is moved to the colour's edges."""
    inside, mask = chances > 0, np.zeros(chances.shape, bool)
    window, near = around(inside, 0.2, 4), around(inside, 0.08, 2)
    chances[near] = chances[near].clip(UNSURE)
    mask[window] = grabbed(color[window], chances[window])
    return mask if mask.any() else inside
