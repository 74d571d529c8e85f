"""The legs of a chair that neither the map nor its outline has, since they are thin and shiny."""

import cv2

from scene_graph_ros.geometry.arrays import ColorImage, Mask
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.rendering.holes.shades import logs_of
from scene_graph_ros.rendering.removal.parts import part_areas, parts_at, slack
from scene_graph_ros.rendering.removal.seeds import Seeds

LEG = 0.15  # the log of the least ratio between a leg's colour and the floor's
PLAIN = 0.2  # if more of a floor than this is lines, they are its pattern


def with_limbs(mask: Mask, seeds: Seeds, color: ColorImage) -> Mask:
    """A chair's outline with the legs that show as lines on the floor under it."""
    whole, reach = mask.copy(), slack(mask)
    if seeds.under is None or not (bare := seeds.under & ~grown(mask, reach)).any():
        return whole
    window = around(seeds.under | mask, 0, 2 * reach)
    seen = cv2.GaussianBlur(color[window], (3, 3), 0)
    floor = cv2.medianBlur(color[window], 4 * reach + 1)
    lines = abs(logs_of(seen) - logs_of(floor)).max(axis=2) > LEG
    lines &= grown(grown(seeds.under, 2 * reach), -reach)[window]
    if lines[bare[window]].mean() < PLAIN:
        lines &= ~grown(mask, 2)[window]
        whole[window] |= parts_at(part_areas(lines) > reach**2, grown(mask, 2 * reach)[window])
    return whole
