"""The window round a thing at the resolution of SAM 2's masks, and measures of masks in it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Fractions,
    Mask,
    Pixels,
    Points,
    Raster,
    Scores,
)
from scene_graph_ros.geometry.box import crossing
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import Window, around
from scene_graph_ros.rendering.removal.parts import inset, sampled
from scene_graph_ros.rendering.removal.seeds import FURNITURE, LOOSE, NEIGHBOUR, OWN, PEER, Seeds

if TYPE_CHECKING:
    from scene_graph_ros.nets.sam import ImageFeatures, Sam

COLOR_EDGE, DEPTH_EDGE = 0.3, 0.06  # logs of the ratios across an edge that is beyond doubt
COLOR_STEP = 0.2  # and between two adjacent cells
CRISP = 0.6  # of a real thing's outline runs along edges
SURE = 0.5  # the least confidence of a mask that is worth a look on its own
CUT_OFF = 0.15  # of the border of its window, which a mask of a wall or a floor covers
IN_BOX = 0.03  # metres outside a box that count as in it


class Prompt(NamedTuple):
    """Points on a thing, and its top left and bottom right corners, as fractions of the window."""

    inside: Pixels
    bounds: Pixels | None = None


class Answers(NamedTuple):
    """The (N, H, W) logits of some masks, the IoU that the network expects of each, and how little
    each changes with the threshold on its logits.
    """

    logits: Scores
    qualities: Scores
    stabilities: Fractions

    @property
    def confidences(self) -> Fractions:
        return np.asarray(self.qualities * self.stabilities)

    @classmethod
    def joined(cls, several: Sequence['Answers']) -> 'Answers':
        return cls(*map(np.concatenate, zip(*several, strict=True)))


class Closeup:
    """`features` are those of the `window`. All images but `full_roles` have the masks' size.

    `claimed` is the seeds, and what else may be in the thing's box: points that no node has, and
    pixels with no depth.
    """

    def __init__(
        self,
        sam: 'Sam',
        features: 'ImageFeatures',
        window: Window,
        color: ColorImage,
        disparity: DisparityImage,
        seeds: Seeds,
    ) -> None:
        self._sam, self._features, self.site = sam, features, seeds.site
        size = tuple(features.fine.shape[:1:-1])
        self.full_roles = seeds.roles[window]
        self.roles = sampled(self.full_roles, size)
        self.own, self.others = self.roles == OWN, np.isin(self.roles, (FURNITURE, NEIGHBOUR))
        self.nearness = np.log(sampled(disparity[window], size).clip(1e-2))
        self.light = np.log(resized(color[window], *size) + np.float32(20))
        self._border = _border(window, disparity.shape, self.own.shape)
        self.points: Points | None = None
        self.claimed, self.unmeasured = self.own, np.zeros_like(self.own)
        if site := seeds.site:
            self.points, known = site.points(disparity, window, size), site.frame.depth > 0
            in_view = known.any(axis=0) & known.any(axis=1, keepdims=True)  # of the depth sensor
            self.unmeasured = sampled((in_view & ~known)[window], size)
            enters, leaves = crossing(site.box.widened(IN_BOX), site.eye, self.points)
            for rival in site.rivals if (self.unmeasured & (enters < leaves)).any() else ():
                near, far = crossing(rival, site.eye, self.points)
                ahead = (near < enters) | (PEER * rival.volume < site.box.volume)
                self.others |= self.unmeasured & (near < far) & ahead
            self.unmeasured = self.unmeasured & ~self.others
            inside = (self.roles == LOOSE) & (enters < 1) & (leaves > 1)
            self.claimed = self.own | inside | self.unmeasured & (enters < leaves)

    def ask(self, prompts: Sequence[Prompt]) -> Answers:
        logits, qualities = self._sam.masks(self._features, prompts)
        least, most = (np.count_nonzero(logits > cut, axis=(1, 2)) for cut in (1, -1))
        return Answers(logits, qualities, least / most.clip(1))

    def edges(self, masks: Mask) -> Fractions:
        """(2, N): the share of each outline that has an edge nearby, in colour and in depth."""
        outlines = np.array([_range(mask.view(np.uint8), 3) > 0 for mask in masks])
        color, depth = _range(self.light, 3).max(axis=2), _range(self.nearness, 5)
        return means(outlines, (color / COLOR_EDGE).clip(max=1), (depth / DEPTH_EDGE).clip(max=1))

    def are_crisp(self, masks: Mask, where: Mask) -> Mask:
        """For each of (N, H, W) masks: whether its outline in `where` runs right along edges."""
        sums, lengths = np.zeros((2, len(masks)))
        for one, other in (np.s_[:, 1:], np.s_[:, :-1]), (np.s_[1:, :], np.s_[:-1, :]):
            color = abs(self.light[one] - self.light[other]).max(axis=2) / COLOR_STEP
            depth = abs(self.nearness[one] - self.nearness[other]) / DEPTH_EDGE
            cuts = (masks[:, one[0], one[1]] ^ masks[:, other[0], other[1]]) & where[one]
            sums += np.tensordot(cuts, np.maximum(color, depth).clip(max=1))
            lengths += np.count_nonzero(cuts, axis=(1, 2))
        return np.asarray(sums > CRISP * lengths)

    def run_out(self, masks: Mask) -> Mask:
        """For each of (N, H, W) masks: whether the window has cut it off."""
        return np.asarray(masks[:, self._border].sum(axis=1) > CUT_OFF * self._border.sum())

    def oversize(self, masks: Mask) -> Fractions:
        """For each of (N, H, W) masks: 1 if its seeds span a tenth more than the class may.

        It falls to 0 at a tenth less. It tells two monitors in one node from a large one.
        """
        if self.site is None or self.points is None or self.site.kind.broad or not self.own.any():
            return np.zeros(len(masks))
        kind, held = self.site.kind, masks[:, None, self.own]
        places = self.site.box.local(self.points[self.own]).T.astype(np.float32)
        spans = np.where(held, places, -1e3).max(axis=2) - np.where(held, places, 1e3).min(axis=2)
        ratios = spans / (kind.length[1], kind.length[1], kind.height[1])
        return np.asarray(np.interp(ratios.max(axis=1), (0.9, 1.1), (0, 1)))


def means(masks: Mask, *images: Raster) -> Scores:
    """(K, N): the mean of each of K images over each of (N, H, W) masks; 0 for an empty mask."""
    weights = masks.reshape(-1, images[0].size).astype(np.float32)
    values = np.array(images, np.float32).reshape(len(images), -1)
    return np.asarray(values @ weights.T / weights.sum(axis=1).clip(1))


def bounds_of(mask: Mask) -> Pixels:
    """The top left and bottom right corners, as fractions of the image."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.asarray(np.array([(x, y), (x + width, y + height)]) / mask.shape[::-1])


def spread(mask: Mask, count: int) -> Pixels:
    """Points that are deep inside a mask and far from each other, as fractions of the image."""
    window = around(mask, 0, 0)
    depth, found = inset(mask[window]), []
    v, u = np.ogrid[: depth.shape[0], : depth.shape[1]]
    apart = np.ones_like(depth)
    for _ in range(count):
        row, column = np.unravel_index((depth * apart).argmax(), depth.shape)
        found.append((column + window[1].start, row + window[0].start))
        distance = np.sqrt((v - row) ** 2 + (u - column) ** 2, dtype=np.float32)
        apart = np.minimum(apart, distance) if len(found) > 1 else distance
    return np.asarray(np.add(found, 0.5) / mask.shape[::-1])


def _border(window: Window, whole: tuple[int, ...], shape: tuple[int, ...]) -> Mask:
    """The outermost cells of a window, on those sides where the image goes on."""
    (rows, columns), border = window, np.zeros(shape, bool)
    border[0], border[-1] = rows.start > 0, rows.stop < whole[0]
    border[:, 0], border[:, -1] = columns.start > 0, columns.stop < whole[1]
    return border


def _range(image: Scores, side: int) -> Scores:
    """The largest value less the smallest, in a square round each pixel."""
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))
