"""The parts of a chair that neither the map nor its outline has, since they are thin or shiny."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, DisparityImage, Ids, Mask
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.rendering.holes.shades import SHADED, Materials, logs_of, shades_of
from scene_graph_ros.rendering.removal.parts import part_areas, parts_at, slack
from scene_graph_ros.rendering.removal.seeds import FURNITURE, LOOSE, NEIGHBOUR, UNSURE, Seeds

LENGTH, AREA = 0.55, 0.15  # of the chair's size and area, which an armrest does not exceed
CLEAR, ARM = 0.15, 0.4  # metres before its backdrop, at least; and from the chair's range, at most
USUAL, ALIKE = 0.15, 2  # the least share of a material; the largest squared distance from it
LEG = 0.15  # the log of the least ratio between a leg's colour and the floor's
PLAIN = 0.2  # if more of a floor than this is lines, they are its pattern


def with_limbs(mask: Mask, seeds: Seeds, color: ColorImage, disparity: DisparityImage) -> Mask:
    """A chair's outline with its armrests and legs. That of any other thing stays as it is."""
    if seeds.under is None or not mask.any():
        return mask
    length, reach = round(LENGTH * mask.sum() ** 0.5), slack(mask)
    window, whole = around(mask, 0, length + reach), mask | _legs(mask, seeds.under, color)
    images = mask[window], seeds.roles[window], color[window], disparity[window]
    whole[window] |= _arms(*images, length, reach)
    return whole


def _arms(
    own: Mask, roles: Ids, color: ColorImage, level: DisparityImage, length: int, reach: int
) -> Mask:
    """What has the chair's colours, touches it, ends near it, and would float without it."""
    shades, arms = SHADED * shades_of(cv2.blur(color, (3, 3))), np.zeros_like(own)
    apart = cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L2, 3)
    free = ~own & (roles != NEIGHBOUR) & ((roles >= UNSURE) | grown(roles == LOOSE, 2 * reach))
    inside, outside = (
        Materials.usual(shades[one], USUAL).least(shades[free]) for one in (own, apart > reach)
    )
    free[free] = inside < outside.clip(max=ALIKE)
    count, found = cv2.connectedComponents(grown(free, 2).view(np.uint8))
    numbers = np.asarray(found, np.int32)
    areas, touching, going_on = (
        np.bincount(numbers[one], minlength=count) for one in (free, apart < 3, apart > length)
    )
    sized = (areas > 2 * reach**2) & (areas < AREA * own.sum())
    for number in np.flatnonzero(sized & (touching > 0) & (going_on == 0)):
        behind = grown(arm := numbers == number, 3 * reach) & ~arm & (apart > reach)
        if behind.any() and (roles[arm] == FURNITURE).mean() < 0.1:
            near, far = 1 / np.quantile(level[arm], 0.7), 1 / np.median(level[behind])
            arms |= arm & (far - near > CLEAR and abs(near - 1 / np.median(level[own])) < ARM)
    return arms


def _legs(mask: Mask, under: Mask, color: ColorImage) -> Mask:
    """Thin legs give no depth, but they show as lines on the floor `under` a chair."""
    legs, reach = np.zeros_like(mask), slack(mask)
    if not (bare := under & ~grown(mask, reach)).any():
        return legs
    window = around(under | mask, 0, 2 * reach)
    seen = cv2.GaussianBlur(color[window], (3, 3), 0)
    floor = cv2.medianBlur(color[window], 4 * reach + 1)
    lines = abs(logs_of(seen) - logs_of(floor)).max(axis=2) > LEG
    lines &= grown(grown(under, 2 * reach), -reach)[window]
    if lines[bare[window]].mean() < PLAIN:
        lines &= ~grown(mask, 2)[window]
        legs[window] = parts_at(part_areas(lines) > reach**2, grown(mask, 2 * reach)[window])
    return legs
