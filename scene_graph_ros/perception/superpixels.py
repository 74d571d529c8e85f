"""Superpixels: small patches of one colour on one smooth surface.

This is statistical region merging (Nock and Nielsen, 2004) on colour and normals. Patches are
kept small, so that one rarely spans two objects even where nothing visible parts them.
"""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Counts,
    DepthImage,
    Directions,
    FeatureRows,
    Ids,
    Indices,
    Raster,
    fast_kernel,
    find_root,
)
from scene_graph_ros.geometry.surface import Surface, step_limit

_BINS = 256
_unsigned: Any = np.uint32  # which kernels take as an int
_TRIPLE = 'V12'  # three float32 as one item, which NumPy copies several times faster


@dataclass(frozen=True)
class SuperpixelParams:
    color_step: float = 9.0  # the distance in Lab at which two patches stay apart
    normal_step: float = 0.4  # and between unit normals; about 23 degrees
    span_m: float = 0.3
    span_px: int = 36
    min_px: int = 20


def paint_of(color: ColorImage) -> Raster:
    """Lab of (H, W, 3) RGB. Lightness is compressed and counts for less, because of shading."""
    lab = cv2.cvtColor(color, cv2.COLOR_RGB2Lab)
    return cv2.LUT(lab, _PAINT)


_LEVELS = np.arange(256, dtype=np.float32)
_PAINT = np.dstack([6 * np.sqrt(_LEVELS), _LEVELS - 128, _LEVELS - 128])


def superpixels(
    surface: Surface, color: ColorImage | None, masks: Ids | None, params: SuperpixelParams
) -> Ids:
    """(h, w) int32 patch numbers from 0, and -1 where there is no depth.

    `color` and `masks` are on the surface's grid. No patch crosses a boundary of `masks`.
    """
    shape = surface.depth.shape
    normals: Directions = cv2.blur(surface.normals, (3, 3))
    paint = np.zeros_like(normals) if color is None else paint_of(cv2.medianBlur(color, 3))
    normals /= params.normal_step
    paint /= params.color_step
    traits = np.hstack([part.reshape(-1, 3).view(_TRIPLE) for part in (normals, paint)]).view('f4')
    masks = np.zeros(shape, np.int32) if masks is None else masks.astype(np.int32)
    focal = float(surface.camera.fx)
    edges = _sorted_edges(traits, surface.depth, masks, focal)
    spans = np.minimum(params.span_m * focal / surface.depth.clip(0.1), params.span_px)
    return _merge(edges, traits, surface.depth, spans.ravel(), params.min_px)


# Indices below are unsigned, since Numba would otherwise test each for being negative.


@fast_kernel
def _sorted_edges(traits: FeatureRows, depth: DepthImage, masks: Ids, focal: float) -> Indices:
    """Pairs of neighbours on one surface, most alike first, as 2 * pixel + (1 if downwards)."""
    (height, width), depths, ids = depth.shape, depth.ravel(), masks.ravel()
    bins = np.full((depth.size, 2), _BINS, np.uint16)  # that last bin is for what is not a pair
    for down in range(2):
        for v in range(height - down):
            for a in range(np.uint64(v * width), np.uint64((v + 1) * width - 1 + down)):
                b, z, apart = a + np.uint64(width if down else 1), depths[a], np.float32(0)
                for k in range(6):
                    apart += (traits[a, k] - traits[b, k]) ** 2
                joined = (z != 0) & (depths[b] != 0) & (abs(depths[b] - z) <= step_limit(z, focal))
                number = min(int(64 * math.sqrt(apart)), _BINS - 1)
                bins[a, down] = number if joined & (ids[a] == ids[b]) else _BINS
    counts = np.zeros(_BINS + 1, np.uint64)
    for own in bins.ravel():
        counts[own] += 1
    starts, edges = np.cumsum(counts) - counts, np.empty(bins.size, np.uint32)
    for edge, own in enumerate(bins.ravel()):
        edges[starts[own]] = edge
        starts[own] += 1
    return edges[: starts[_BINS - 1]]


@fast_kernel
def _merge(
    edges: Indices, traits: FeatureRows, depth: DepthImage, spans: Counts, least: int
) -> Ids:
    """Join patches with like means, then give each that is too small to its likest neighbour."""
    width, count = depth.shape[1], depth.size
    parents, sizes = np.arange(count, dtype=np.uint32), np.ones(count, np.float32)
    bounds = np.empty((count, 4), np.int16)  # the least row and column, and minus the greatest
    for v in range(len(depth)):
        for u in range(width):
            i = v * width + u
            bounds[i, 0], bounds[i, 1], bounds[i, 2], bounds[i, 3] = v, u, -v, -u
    for absorbing in (False, True):
        refused = 0
        for edge in edges:
            pixel = _unsigned(edge >> 1)
            a = find_root(parents, pixel)
            b = find_root(parents, _unsigned(pixel + (width if edge & 1 else 1)))
            if a == b:
                continue
            if sizes[a] < sizes[b]:
                a, b = b, a
            if absorbing:
                joins = sizes[b] < least
            else:
                apart = np.float32(0)
                for k in range(6):
                    apart += (traits[a, k] - traits[b, k]) ** 2
                tall = -min(bounds[a, 2], bounds[b, 2]) - min(bounds[a, 0], bounds[b, 0])
                wide = -min(bounds[a, 3], bounds[b, 3]) - min(bounds[a, 1], bounds[b, 1])
                joins = apart < 1 and max(tall, wide) <= spans[pixel]
            if not joins:
                edges[refused] = edge
                refused += 1
                continue
            parents[b] = a
            sizes[a] += sizes[b]
            for k in range(6):
                traits[a, k] += (traits[b, k] - traits[a, k]) * (sizes[b] / sizes[a])
            for k in range(4):
                bounds[a, k] = min(bounds[a, k], bounds[b, k])
        edges = edges[:refused]
    numbers, patches, total = np.full(count, -1, np.int32), np.full(count, -1, np.int32), 0
    for i in range(count):
        root = find_root(parents, _unsigned(i))
        if 4 * sizes[root] >= least:
            if numbers[root] < 0:
                numbers[root], total = total, total + 1
            patches[i] = numbers[root]
    return patches.reshape(depth.shape)
