"""From a thing's seeds to its outline in the colour image."""

import zlib
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.geometry.arrays import Array, ColorImage, Mask
from scene_graph_ros.geometry.masks import Window, around, grown
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.rendering.removal.seeds import (
    BACKGROUND,
    FURNITURE,
    LOOSE,
    NEIGHBOUR,
    OWN,
    UNSURE,
)

if TYPE_CHECKING:
    from scene_graph_ros.nets.sam import Embedding, Sam

# From the colour image and the roles of `Seeds` to a mask.
Outliner = Callable[[Array, Array], Array]
MISALIGNED = 0.008  # the share of the image's width by which depth may miss colour
FRAME_TILES, CROP_TILES = 6, 1  # SAM's input size; each tile takes 0.2 s on one core
# What a pixel of each role adds to a candidate mask's score.
WORTH = {BACKGROUND: -1.0, FURNITURE: -0.7, NEIGHBOUR: -0.7, UNSURE: 0.05, LOOSE: 0.4, OWN: 1.0}
# The weight of the network's own estimate of a mask's quality. What is removed had better be whole,
# and what is drawn had better be clean.
CONFIDENCE, CROP_CONFIDENCE = 0.15, 1.0


def slack(image: Array) -> int:
    """Pixels by which depth and colour may disagree."""
    return max(round(MISALIGNED * max(image.shape[:2])), 2)


def outliner(config: Config, crop: bool = False) -> Outliner:
    """SAM 2 if it is to be had. With `crop` it looks closely at one thing, to cut it out."""
    sam = _segmenter(config.images.segmenter, config.compute.device)
    return partial(_sam_outline, sam, crop) if sam else watershed_outline


@lru_cache(1)
def _segmenter(name: str, device: str) -> 'Sam | None':
    if plain(name) in ('', 'none'):
        return None
    from scene_graph_ros.nets.sam import Sam

    try:
        return Sam(name, device)
    except InputError as error:
        log.warning(f'{error}. Until then, things are outlined by colour edges, which is rougher')
        return None


def watershed_outline(color: ColorImage, roles: Array) -> Array:
    """Flood from the seeds and from the background until they meet at a colour edge."""
    own, reach, mask = roles == OWN, slack(color), np.zeros(roles.shape, bool)
    window = around(own, 0.2, 4 * reach)
    own, roles = own[window].copy(), roles[window]
    unsure = grown(own, reach) | (np.isin(roles, (LOOSE, UNSURE)) & grown(own, 3 * reach))
    markers = np.where(unsure, 0, 1).astype(np.int32)
    markers[_core(own, reach)] = 2
    flooded = cv2.watershed(np.pad(color[window], ((1, 1), (1, 1), (0, 0))), np.pad(markers, 1))
    mask[window] = (flooded[1:-1, 1:-1] == 2) | own
    return mask


def _core(mask: Mask, reach: int) -> Array:
    depth = _inside(mask)
    return np.asarray(depth > min(reach, 0.6 * depth.max()))


def _inside(mask: Mask) -> Array:
    """Each pixel's distance from the mask's outline."""
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]


class _Image:
    """An image that compares by its pixels, as the key of a cache."""

    def __init__(self, pixels: Array) -> None:
        self.pixels = pixels.copy()

    def __hash__(self) -> int:
        return zlib.crc32(self.pixels.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Image) and np.array_equal(self.pixels, other.pixels)


@lru_cache(6)
def _embedding(sam: 'Sam', image: _Image, tiles: int) -> 'Embedding':
    return sam.embed(image.pixels, tiles)


def _sam_outline(sam: 'Sam', crop: bool, color: ColorImage, roles: Array) -> Array:
    """Of the network's candidates, the one that covers the most seeds and the least else."""
    reach, whole = slack(color), np.zeros(roles.shape, bool)
    window: Window = around(roles == OWN, 0.3, 4 * reach) if crop else np.s_[:, :]
    tiles, roles = CROP_TILES if crop else FRAME_TILES, roles[window]
    prompt = partial(sam.masks, _embedding(sam, _Image(color[window]), tiles))
    own, size = roles == OWN, np.array(roles.shape[::-1])
    bulk = _bulk(own)
    x, y, width, height = cv2.boundingRect(bulk.view(np.uint8))
    inside, bounds = (
        _spread(_core(bulk, 3 * reach) if crop else bulk, 3) / size,
        np.array([(x, y), (x + width, y + height)]) / size,
    )
    # The bounds keep a mask to the seeds. Without them, it may find parts that the map left out.
    logits, qualities = map(
        np.concatenate, zip(prompt(inside, bounds), prompt(inside, None), strict=True)
    )
    worth = np.array([WORTH[role] for role in sorted(WORTH)], np.float32)[roles]
    worth[(worth < 0) & grown(own, reach)] *= 0.3
    masks = [cv2.resize(one, tuple(size)) > 0 for one in logits]
    gains = np.array([worth[one].sum() for one in masks]) / bulk.sum()
    best = np.argmax(gains + (CROP_CONFIDENCE if crop else CONFIDENCE) * qualities)
    mask = masks[best]
    if gains[best] < 0.2 or not (mask & own).any():  # it sees no thing here
        mask = watershed_outline(color[window], roles)
    mask = parts_at(mask, _bulk(own & mask))
    if crop:  # the floor that shows between a chair's legs must not move with it
        mask = mask & ~grown(grown(mask & (roles == BACKGROUND), -reach), reach)
        whole[window] = parts_at(mask, _core(mask, 3 * reach)) if mask.any() else mask
    else:
        whole[window] = mask | _thin_parts(own, mask, reach)
    return whole


def _thin_parts(own: Array, mask: Mask, reach: int) -> Array:
    """Legs and straps that depth has found, and that are too thin for the network."""
    rest = own & ~grown(mask, 2 * reach)
    thin = rest & ~grown(grown(rest, -reach), 2 * reach)
    return parts_at(own & grown(thin, 2 * reach), grown(mask, 2))


def _spread(mask: Mask, count: int) -> Array:
    """The x and y of pixels that are deep inside a mask, and far from each other."""
    window = around(mask, 0, 0)
    depth, found = _inside(mask[window]), []
    v, u = np.indices(depth.shape)
    apart = np.ones(depth.shape)
    for _ in range(count):
        row, column = np.unravel_index((depth * apart).argmax(), depth.shape)
        found.append((column + window[1].start, row + window[0].start))
        distance = np.hypot(v - row, u - column)
        apart = np.minimum(apart, distance) if len(found) > 1 else distance
    return np.array(found)


def _bulk(mask: Mask) -> Mask:
    """Without stray specks, which would stretch its bounds."""
    areas = part_areas(mask)
    return np.asarray(mask & (areas >= 0.05 * areas.max()))


def part_areas(mask: Mask) -> Array:
    """At each pixel of a mask, the area of its connected part; elsewhere 0."""
    labels = np.asarray(cv2.connectedComponents(mask.view(np.uint8))[1], np.int32)
    return np.asarray(np.bincount(labels.ravel())[labels] * mask)


def parts_at(mask: Mask, seeds: Mask) -> Mask:
    """The connected parts of a mask that hold a seed."""
    count, found = cv2.connectedComponents(grown(mask, 2).view(np.uint8))
    labels = np.asarray(found, np.int32)
    return np.asarray(mask & (np.bincount(labels[seeds & mask], minlength=count) > 0)[labels])
