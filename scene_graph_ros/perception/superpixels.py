"""Superpixels: small patches of one colour on one smooth surface.

This is statistical region merging (Nock and Nielsen, 2004) on colour and normals. Patches are
kept small, so that one rarely spans two objects even where nothing visible parts them.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Array, ColorImage, fast_kernel, find_root
from scene_graph_ros.geometry.surface import Surface, step_limit

_BINS = 256
_TRIPLE = 'V12'  # three float32 as one item, which NumPy copies several times faster


@dataclass(frozen=True)
class SuperpixelParams:
    color_step: float = 9.0  # the distance in Lab at which two patches stay apart
    normal_step: float = 0.4  # and between unit normals; about 23 degrees
    span_m: float = 0.3
    span_px: int = 36
    min_px: int = 20


def paint_of(color: ColorImage) -> Array:
    """Lab of (H, W, 3) RGB. Lightness is compressed and counts for less, because of shading."""
    lab = cv2.cvtColor(color, cv2.COLOR_RGB2Lab)
    return cv2.LUT(lab, _PAINT)


_LEVELS = np.arange(256, dtype=np.float32)
_PAINT = np.dstack([6 * np.sqrt(_LEVELS), _LEVELS - 128, _LEVELS - 128])


def superpixels(
    surface: Surface, color: ColorImage | None, masks: Array | None, params: SuperpixelParams
) -> Array:
    """(h, w) int32 patch numbers from 0, and -1 where there is no depth.

    `color` and `masks` are on the surface's grid. No patch crosses a boundary of `masks`.
    """
    shape = surface.depth.shape
    normals = cv2.blur(surface.normals, (3, 3))
    paint = np.zeros_like(normals) if color is None else paint_of(cv2.medianBlur(color, 3))
    normals /= params.normal_step
    paint /= params.color_step
    traits = np.hstack([part.reshape(-1, 3).view(_TRIPLE) for part in (normals, paint)]).view('f4')
    masks = np.zeros(shape, np.int32) if masks is None else masks.astype(np.int32)
    focal = float(surface.camera.fx)
    edges = _sorted_edges(traits, surface.depth, masks, focal)
    spans = np.minimum(params.span_m * focal / surface.depth.clip(0.1), params.span_px)
    return _merge(edges, traits, surface.depth, spans.ravel(), params.min_px)


@fast_kernel
def _sorted_edges(traits: Array, depth: Array, masks: Array, focal: float) -> Array:
    """Pairs of neighbours on one surface, most alike first, as 2 * pixel + (1 if downwards)."""
    height, width = depth.shape
    bins, starts = np.full(2 * depth.size, -1, np.int16), np.zeros(_BINS + 1, np.int64)
    for v in range(height):
        for u in range(width):
            z = depth[v, u]
            for down in range(2):
                y, x = v + down, u + 1 - down
                if z == 0 or y == height or x == width or masks[y, x] != masks[v, u]:
                    continue
                if depth[y, x] == 0 or abs(depth[y, x] - z) > step_limit(z, focal):
                    continue
                a, b, apart = v * width + u, y * width + x, np.float32(0)
                for k in range(6):
                    apart += (traits[a, k] - traits[b, k]) ** 2
                number = min(int(64 * math.sqrt(apart)), _BINS - 1)
                bins[2 * a + down] = number
                starts[number + 1] += 1
    starts = np.cumsum(starts)
    edges = np.empty(starts[-1], np.int32)
    for edge, own in enumerate(bins):
        if own >= 0:
            edges[starts[own]] = edge
            starts[own] += 1
    return edges


@fast_kernel
def _merge(edges: Array, traits: Array, depth: Array, spans: Array, least: int) -> Array:
    """Join patches with like means, then give each that is too small to its likest neighbour."""
    width, count = depth.shape[1], depth.size
    parents, sizes = np.arange(count, dtype=np.int32), np.ones(count, np.float32)
    bounds = np.empty((count, 4), np.int16)  # the least row and column, and minus the greatest
    for i in range(count):
        bounds[i, 0], bounds[i, 1] = i // width, i % width
        bounds[i, 2], bounds[i, 3] = -bounds[i, 0], -bounds[i, 1]
    for absorbing in (False, True):
        refused = 0
        for edge in edges:
            pixel = edge >> 1
            a = find_root(parents, pixel)
            b = find_root(parents, pixel + (width if edge & 1 else 1))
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
        root = find_root(parents, i)
        if 4 * sizes[root] >= least:
            if numbers[root] < 0:
                numbers[root], total = total, total + 1
            patches[i] = numbers[root]
    return patches.reshape(depth.shape)
