"""A sensor's depth made whole: no holes, no flying pixels, and its edges on the colour's."""

import cv2
import numpy as np
from numpy import float32 as f32

from scene_graph_ros.geometry.arrays import (
    Array,
    ColorImage,
    Colors,
    DepthImage,
    DisparityImage,
    Raster,
    fast_kernel,
)
from scene_graph_ros.rendering.disparity import NOISE, reciprocal, step
from scene_graph_ros.rendering.filling import HOLE, KNOWN, fill_all, unlikeness

SNAP = 3  # pixels by which a depth edge may miss the colour edge
EDGE = 2  # steps; a smaller jump is left where it is
CONTRAST = 40  # the least difference of colour that can place an edge
CLEAR = 4  # how many times better the front's colour must fit, for a pixel to join it
MIXED = 0.25  # a pixel with this share of the front's colour moves with it; tuned on Middlebury


def halved(image: Raster) -> Raster:
    """A colour image at half size. An odd side is rounded up."""
    height, width = image.shape[:2]
    even = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def repaired(color: ColorImage, depth: DepthImage, focal: float) -> DisparityImage:
    """The disparity of every pixel."""
    disparity = reciprocal(depth)
    grounded = _without_flying(disparity, f32(focal))
    disparity = grounded if grounded.any() else disparity
    small, small_color = shrunk(disparity), halved(color)
    _keep_farthest(color, disparity, small_color, small)
    roles = np.where(small > 0, np.uint8(KNOWN), np.uint8(HOLE))
    small = fill_all(small_color, small, roles, focal / 2, guided=True).disparity
    _enlarge(small, small_color, color, disparity)
    return _snapped(disparity, color, f32(focal))


@fast_kernel
def shrunk(disparity: DisparityImage) -> DisparityImage:
    """At half size, with the nearest of each four pixels."""
    height, width = disparity.shape
    small = np.zeros(((height + 1) // 2, (width + 1) // 2), f32)
    for v in range(height):
        out, row = small[v // 2], disparity[v]
        for u in range(width // 2):
            out[u] = max(out[u], row[2 * u], row[2 * u + 1])
        out[-1] = max(out[-1], row[-1])
    return small


@fast_kernel
def _keep_farthest(
    color: ColorImage, disparity: DisparityImage, small_color: ColorImage, small: DisparityImage
) -> None:
    """Give a half-size pixel on an outline the farthest surface that it covers, in its own colour.

    Holes are matched to surfaces by colour, and a blend across an outline matches neither side.
    """
    apart = NOISE + NOISE
    for y in range(len(disparity) // 2):
        upper, lower = disparity[2 * y], disparity[2 * y + 1]
        for x in range(len(upper) // 2):
            four = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            if small[y, x] - min(four) <= apart:
                continue
            far, count, red, green, blue = small[y, x], 0, 0, 0, 0
            for level in four:
                far = min(far, level) if level > 0 else far
            for i in range(4):
                if far <= four[i] <= far + apart:
                    v, u, count = 2 * y + i // 2, 2 * x + i % 2, count + 1
                    red, green = red + color[v, u, 0], green + color[v, u, 1]
                    blue += color[v, u, 2]
            small[y, x] = far
            for k, total in enumerate((red, green, blue)):
                small_color[y, x, k] = (total + count // 2) // count


@fast_kernel
def _without_flying(disparity: DisparityImage, focal: f32) -> DisparityImage:
    """Drop pixels that hang between two surfaces. On a steep slope, the steps go on beyond them."""
    kept, width = disparity.copy(), disparity.shape[1]
    flat, out = disparity.reshape(-1), kept.reshape(-1)
    for stride in (1, width):
        count = max(len(flat) - 6 * stride, 0)
        own, result = flat[3 * stride :][:count], out[3 * stride :][:count]
        before, after = flat[2 * stride :][:count], flat[4 * stride :][:count]
        early, earlier, late, later = flat[stride:], flat, flat[5 * stride :], flat[6 * stride :]
        for i in range(count):
            a, b, limit = own[i] - before[i], after[i] - own[i], step(own[i], focal)
            between = (a * b > 0) & (min(abs(a), abs(b)) > limit) & (min(before[i], after[i]) > 0)
            beyond = max(abs(early[i] - earlier[i]), abs(late[i] - later[i]))
            result[i] = f32(0) if between & (beyond < min(abs(a), abs(b)) / 2) else result[i]
    return kept


@fast_kernel
def _enlarge(
    small: DisparityImage, small_color: ColorImage, color: ColorImage, disparity: DisparityImage
) -> None:
    """Give each hole the disparity of the coarse pixel round it that looks most like it."""
    (height, width), rgb, small_rgb = small.shape, color.reshape(-1, 3), small_color.reshape(-1, 3)
    for v in range(disparity.shape[0]):
        y0 = v // 2
        y1 = min(max(y0 - 1 + 2 * (v & 1), 0), height - 1)
        for u in range(disparity.shape[1]):
            if disparity[v, u] > 0:
                continue
            x0 = u // 2
            x1 = min(max(x0 - 1 + 2 * (u & 1), 0), width - 1)
            least = 9999
            disparity[v, u] = small[y0, x0]
            if abs(small[y1, x1] - small[y0, x0]) + abs(small[y0, x1] - small[y1, x0]) < 0.01:
                continue
            for y, x in ((y0, x0), (y0, x1), (y1, x0), (y1, x1)):
                unlike = unlikeness(rgb, v * disparity.shape[1] + u, small_rgb, y * width + x)
                if unlike < least:
                    least, disparity[v, u] = unlike, small[y, x]


@fast_kernel
def _snapped(disparity: DisparityImage, color: ColorImage, focal: f32) -> DisparityImage:
    """Move each edge to where the colour changes. A pixel of mixed colour goes with the front."""
    height, width = disparity.shape
    snapped = disparity.copy()
    levels, out, rgb = disparity.reshape(-1), snapped.reshape(-1), color.reshape(-1, 3)
    for dv, du in ((0, 1), (1, 0)):
        for v in range(dv * (SNAP + 1), height - dv * (SNAP + 2)):
            row, beside, stride = disparity[v], disparity[v + dv, du:], dv * width + du
            for u in range(du * (SNAP + 1), width - du * (SNAP + 2)):
                jump = beside[np.uint64(u)] - row[np.uint64(u)]
                if abs(jump) > EDGE * step(row[np.uint64(u)], focal):
                    at = v * width + u
                    _snap(
                        levels,
                        rgb,
                        out,
                        at if jump < 0 else at + stride,
                        stride if jump < 0 else -stride,
                    )
    return snapped


@fast_kernel
def _snap(levels: Array, rgb: Colors, out: Array, at: int, stride: int) -> None:
    """`at` is the last pixel in front, and `stride` leads from it to those behind."""
    front, back, last = levels[at], levels[at + stride], 0
    inner, outer = at - SNAP * stride, at + (SNAP + 1) * stride
    wide = abs(levels[inner] - front) + abs(levels[outer] - back) < (front - back) / 3
    if wide and unlikeness(rgb, inner, rgb, outer) > CONTRAST:
        while last < SNAP and _belongs(rgb, at + (last + 1) * stride, inner, outer, CLEAR):
            last += 1
        while -SNAP < last <= 0 and _belongs(rgb, at + last * stride, outer, inner, 2 * CLEAR):
            out[at + last * stride], last = back, last - 1
    rim = at + (last + 1) * stride
    near, far = rim - stride, rim + stride
    if abs(levels[near - stride] - front) < (front - back) / 3 and (
        unlikeness(rgb, near - stride, rgb, far) > unlikeness(rgb, near, rgb, far)
    ):
        near -= stride  # the front's last pixel is a blend too
    slit = last == 0 and abs(levels[far + stride] - back) > (front - back) / 3  # it must stay open
    clear = unlikeness(rgb, near, rgb, far) > CONTRAST
    mixed = clear and not slit and _opacity(rgb, rim, near, far) >= MIXED
    for i in range(min(last, 0) + 1, last + 1 + mixed):
        out[at + i * stride] = max(out[at + i * stride], front)


@fast_kernel
def _opacity(rgb: Colors, at: int, near: int, far: int) -> float:
    """The share of the near colour in a pixel, if that is a blend of the near and the far one."""
    along = length = f32(0)
    for k in range(3):
        span = f32(rgb[near, k]) - f32(rgb[far, k])
        along, length = along + span * (f32(rgb[at, k]) - f32(rgb[far, k])), length + span * span
    return float(along / length)


@fast_kernel
def _belongs(rgb: Colors, at: int, side: int, other: int, clear: float) -> bool:
    return clear * unlikeness(rgb, at, rgb, side) < unlikeness(rgb, at, rgb, other)
