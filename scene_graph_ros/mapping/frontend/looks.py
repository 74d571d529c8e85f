"""Looks: passes of the embedding network over a window of a keyframe.

A pass costs as much as fusing thirty frames, so each goes where it adds the most: to surfaces that
are new, or that have only been seen coarsely. Cluttered areas have more fragments, and count more.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from scene_graph_ros.geometry.arrays import (
    Counts,
    Embeddings,
    Fractions,
    Ids,
    Indices,
    Lengths,
    Raster,
    Weights,
    kernel,
)
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.mapping.frontend.fragments import Fragments
from scene_graph_ros.mapping.frontend.keyframes import Crop, Keyframe
from scene_graph_ros.mapping.journal import Journal
from scene_graph_ros.perception.embedding import PATCHES, ImageEmbeddings
from scene_graph_ros.perception.superpixels import paint_of

COLOR_STEP, DEPTH_STEP = 12.0, 0.06  # in Lab and in log depth: what sets two fragments apart
GIST = 0.2  # the share of a view's mean embedding that is taken off each fragment's
STEP = 2  # pixels of the working grid between the samples that stand for a look


@dataclass(frozen=True)
class LookParams:
    per_second: float = 0.8  # what two slow cores can afford beside fusion
    burst: float = 6.0  # looks that may be saved up
    keyframe_s: float = 0.4  # a keyframe earns at least this long, so stamps need not advance
    least_gain: float = 40.0  # below this a look is never worth its time
    choosiness: float = 6.0  # with nothing saved up, the gain must be this many times higher
    zooms: tuple[float, ...] = (1.0, 0.5)  # sides of the windows, as shares of the image's
    coarse_m: float = 0.25  # patches larger than this say little of a surface
    fine_m: float = 0.04  # and smaller than this add nothing


@dataclass(frozen=True, eq=False)
class Coverage:
    """The fragments in a window, the share of each that it shows, and how finely it does."""

    rows: Indices
    shares: Fractions
    per_metre: Weights  # image patches

    @classmethod
    def of(cls, fragments: Fragments, rows: Indices, surface: Surface, window: Crop) -> 'Coverage':
        """`rows` is the fragment at each pixel of the surface."""
        part, focal = window.slices(rows.shape), surface.camera.fx
        found, depth = _sampled(rows[part]).ravel(), _sampled(surface.depth[part]).ravel()
        present, counts, squares = _per_fragment(found, depth, len(fragments.table))
        area = squares * (STEP / focal) ** 2
        patch_px = math.sqrt(rows[part].size / PATCHES)
        return cls(
            present,
            np.minimum(area / fragments.table['area'][present], 1),
            focal / patch_px / np.sqrt(squares / counts),
        )

    def density(self, params: LookParams) -> Weights:
        """Useful image patches per square metre."""
        return np.asarray(self.shares * np.minimum(self.per_metre, 1 / params.fine_m) ** 2)


class ViewSelector:
    """Chooses windows by their gain, within a budget that depends on the stamps alone."""

    def __init__(self, params: LookParams, effort: float) -> None:
        self._params, self._effort = params, effort
        self._credit, self._stamp = params.burst * effort, math.inf
        self._windows = [
            Crop(left, top, side)
            for side in params.zooms
            for left in np.linspace(0, 1 - side, math.ceil(2 / side) - 1).tolist()
            for top in np.linspace(0, 1 - side, math.ceil(2 / side) - 1).tolist()
        ]

    def choose(
        self, fragments: Fragments, seen: Indices, surface: Surface, stamp: float, most: float
    ) -> list[Crop]:
        """The windows of a keyframe to look at. They are counted as looked at from now on."""
        params, full = self._params, self._params.burst * self._effort
        earned = max(stamp - self._stamp, params.keyframe_s) * params.per_second * self._effort
        self._credit, self._stamp = min(self._credit + earned, full), stamp
        if self._credit < 1 or most < 1:
            return []
        rows = fragments.at(seen).reshape(surface.depth.shape)
        planned = fragments.table['planned']
        offers = {w: Coverage.of(fragments, rows, surface, w) for w in self._windows}
        chosen: list[Crop] = []
        while offers and self._credit >= 1 and len(chosen) < most:
            gains = {
                window: np.log1p(c.density(params) / (planned[c.rows] + params.coarse_m**-2)).sum()
                for window, c in offers.items()
            }
            best = max(gains, key=gains.__getitem__)
            bar = params.least_gain / self._effort * params.choosiness ** (1 - self._credit / full)
            if gains[best] < bar:
                break
            coverage = offers.pop(best)
            planned[coverage.rows] += coverage.density(params)
            self._credit -= 1
            chosen.append(best)
        return chosen


def absorb(
    fragments: Fragments,
    rows: Indices,
    keyframe: Keyframe,
    window: Crop,
    look: ImageEmbeddings,
    journal: Journal,
) -> None:
    """Give each fragment in a window a mean of the patch embeddings that lie over it.

    A patch spans several fragments. As in joint bilateral upsampling, it counts for one by how much
    of it shows that fragment's colour and depth.
    """
    surface, color = keyframe.surface, keyframe.color
    coverage, part = Coverage.of(fragments, rows, surface, window), window.slices(rows.shape)
    if color is None or len(coverage.rows) == 0:
        return
    numbers = np.full(len(fragments.table), -1)
    numbers[coverage.rows] = np.arange(len(coverage.rows))
    patches, instance = look.semantic, look.instance
    if instance is not None:
        instance = _mean_cells(numbers[rows[part]], len(coverage.rows), instance)
    numbers = numbers[_sampled(rows[part])]
    overlaps = _bilinear(numbers, len(coverage.rows), *patches.shape[:2])
    paint = paint_of(np.ascontiguousarray(_sampled(surface.sample(color)[part])))
    depth = np.log(_sampled(surface.depth[part]).clip(0.1))
    alike = _likeness(np.dstack([paint / COLOR_STEP, depth / DEPTH_STEP]), numbers)
    weights = overlaps * (alike @ (overlaps / (overlaps.sum(axis=0) + 1e-6)) + np.float32(0.01))
    purity = weights.sum(axis=1) / overlaps.sum(axis=1)
    vectors = _pooled(weights, patches.reshape(-1, patches.shape[2]))
    trust = 2 * purity * coverage.shares * coverage.per_metre
    fragments.blend(coverage.rows, ImageEmbeddings(vectors, instance), trust, journal)


def _pooled(weights: Weights, patches: Embeddings) -> Embeddings:
    """Weighted means of the patches, less the gist of the view, which attention adds to each."""
    return np.asarray(
        weights @ patches / weights.sum(axis=1, keepdims=True) - GIST * patches.mean(axis=0)
    )


def _likeness(traits: Raster, numbers: Ids) -> Fractions:
    """From 0 to 1, how alike the mean traits of each two numbered sets of pixels are."""
    known = numbers >= 0
    sums = np.column_stack([np.bincount(numbers[known], trait) for trait in traits[known].T])
    means = sums / np.bincount(numbers[known])[:, None]
    return np.exp(cdist(means, means, 'sqeuclidean').astype(np.float32).clip(max=40) / -2)


def _sampled(image: Raster) -> Raster:
    return image[::STEP, ::STEP]


@kernel
def _per_fragment(rows: Indices, depth: Lengths, count: int) -> tuple[Indices, Counts, Weights]:
    """The fragments that are present, with their pixels and their sums of squared depth."""
    pixels, squares = np.zeros(count, np.int32), np.zeros(count, np.float32)
    for i, row in enumerate(rows):
        pixels[row] += 1
        squares[row] += depth[i] * depth[i]
    present = np.flatnonzero(pixels[1:]) + 1
    return present, pixels[present], squares[present]


@kernel
def _mean_cells(numbers: Ids, count: int, cells: Embeddings) -> Embeddings:
    """The mean of a grid of vectors under each numbered set of pixels."""
    sums, pixels = np.zeros((count, cells.shape[2]), np.float32), np.zeros((count, 1), np.float32)
    height, width = numbers.shape
    for v in range(height):
        for u in range(width):
            number = numbers[v, u]
            if number >= 0:
                cell = cells[v * cells.shape[0] // height, u * cells.shape[1] // width]
                pixels[number, 0] += 1
                for k in range(len(cell)):
                    sums[number, k] += cell[k]
    return sums / pixels


@kernel
def _bilinear(numbers: Ids, count: int, rows: int, columns: int) -> Weights:
    """(count, rows * columns): how much of each patch lies over each numbered set of pixels."""
    weights = np.zeros((count, rows * columns), np.float32)
    height, width = numbers.shape
    for v in range(height):
        y = min(max((v + 0.5) * rows / height - 0.5, 0), rows - 1.001)
        for u in range(width):
            if numbers[v, u] >= 0:
                x = min(max((u + 0.5) * columns / width - 0.5, 0), columns - 1.001)
                first, down, right = int(y) * columns + int(x), y - int(y), x - int(x)
                weights[numbers[v, u], first] += (1 - down) * (1 - right)
                weights[numbers[v, u], first + 1] += (1 - down) * right
                weights[numbers[v, u], first + columns] += down * (1 - right)
                weights[numbers[v, u], first + columns + 1] += down * right
    return weights
