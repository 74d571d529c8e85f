"""The quick, smooth filling that runs on every camera frame: of depth holes, and behind edges.

Rays in eight directions find the surfaces round each pixel, and those are continued. `inpainting`
is the slower filling, with texture, of the hole that a whole object leaves.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32

from scene_graph_ros.geometry.arrays import (
    Array,
    ColorImage,
    Colors,
    DisparityImage,
    Ids,
    Indices,
    Mask,
    Raster,
    fast_kernel,
)
from scene_graph_ros.rendering.disparity import NOISE, step

# What each pixel is to the filler.
KNOWN, HOLE, OTHER, COVER = range(4)  # OTHER is looked past; COVER is known, and may hide something
_RAYS = ((0, 1), (1, 0), (1, 1), (1, -1), (0, -1), (-1, 0), (-1, -1), (-1, 1))  # i + 4 opposes i
_DOWN, _ACROSS = np.array(_RAYS).T.copy()
_LENGTH = np.hypot(_DOWN, _ACROSS).astype(f32)
_LOWEST_BIT = np.array([(bits & -bits).bit_length() - 1 for bits in range(256)])
BASE, LONG_BASE = 6, 16  # pixels over which a surface's slope is measured
DOUBT = f32(0.5)  # the weight of the colour of a farther surface that lost the vote
BRIDGED = f32(4)  # the extra weight of a surface that is found on both sides
NARROW = f32(3)  # and of a narrow one beside a COVER, which few rays find; tuned on Middlebury
FAR_BIAS = f32(1.2)  # in doubt, it is the farthest surface that goes on
SHADOW = f32(3)  # the more so behind a near thing, and in its shadow, as a sensor's holes are
LIKENESS = f32(16)  # the difference of colour that halves a surface's weight
PARALLAX = f32(0.3)  # metres of head movement for which what a COVER hides is filled in
BEHIND = f32(0.995)  # the most that a filled disparity is of the one that covered it


class Filled(NamedTuple):
    """Disparity is 0, and the colour is what it was, wherever nothing was filled in."""

    disparity: DisparityImage
    color: ColorImage
    origin: Indices  # the flat index of a pixel of the surface that was continued


def fill(
    color: ColorImage, disparity: DisparityImage, roles: Ids, focal: float, guided: bool = False
) -> Filled:
    """Continue known surfaces into each HOLE and behind each COVER, where a ray finds one.

    What is filled in lies behind the pixel's own disparity, if it has one. With `guided`, holes
    have their true colour, which helps to choose the surface.
    """
    color, disparity = np.ascontiguousarray(color), np.ascontiguousarray(disparity)
    roles = np.ascontiguousarray(roles, np.uint8)
    rays = _cast(disparity, roles, f32(focal))
    filled, painted, origin, distance = _resolve(color, disparity, roles, *rays, f32(focal), guided)
    for share in () if guided else (0.45, 0.2):
        painted = _soften(painted, filled, distance, f32(share))
    return Filled(filled, painted, origin)


def fill_all(
    color: ColorImage, disparity: DisparityImage, roles: Ids, focal: float, guided: bool = False
) -> Filled:
    """As `fill`, but no HOLE is left, given one known pixel. Other pixels keep their disparity."""
    roles, disparity = roles.astype(np.uint8), disparity.copy()
    front, origin = disparity * (roles == HOLE), np.zeros(roles.shape, np.int32)
    for attempt in range(5):
        if not (holes := roles == HOLE).any():
            break
        if attempt == 2:  # nothing is behind these, so take what there is and push it back
            disparity[holes] = 0
        if attempt == 3:  # rays from the rest of the image will have to do
            roles[roles == OTHER], holes = HOLE, holes | (roles == OTHER)
        filled, color, origin = fill(color, disparity, roles, focal, guided)
        done = holes & (filled > 0)
        disparity[done], roles[done] = filled[done], KNOWN
    return Filled(
        np.where(front > 0, np.minimum(disparity, BEHIND * front), disparity), color, origin
    )


@fast_kernel
def _cast(disparity: DisparityImage, roles: Ids, focal: f32) -> tuple[Array, Array]:
    """For each ray and pixel, how many steps back the surface is that could go on to it, or 0.

    Also, for each pixel, a bit for each ray that has one.
    """
    height, width = roles.shape
    steps, found = np.zeros((8, height, width), np.int16), np.zeros((height, width), np.uint8)
    for ray in range(8):
        dv, du = _RAYS[ray]
        first, last = max(du, 0), width + min(du, 0)
        reaches, pace = (
            np.zeros((2, width), np.int16),
            PARALLAX * focal / f32(1.41 if dv * du else 1),
        )
        for row in range(abs(dv), height):
            v = height - 1 - row if dv < 0 else row
            out, earlier = steps[ray, v, first:last], steps[ray, v - dv, first - du : last - du]
            role, was = roles[v, first:last], roles[v - dv, first - du : last - du]
            own, back = disparity[v, first:last], disparity[v - dv, first - du : last - du]
            reach, had = (
                reaches[row & 1, first:last],
                reaches[1 - (row & 1), first - du : last - du],
            )
            if dv:
                for u in range(len(out)):
                    out[u], reach[u] = _carried(
                        earlier[u], had[u], role[u], was[u], own[u], back[u], focal, pace
                    )
            else:
                count = most = np.int16(0)
                for i in range(len(out)):
                    at = np.uint64(i if du > 0 else len(out) - 1 - i)
                    count, most = _carried(
                        count, most, role[at], was[at], own[at], back[at], focal, pace
                    )
                    out[at] = count
            bits = found[v, first:last]
            for u in range(len(out)):
                bits[u] |= np.uint8(1 << ray) if out[u] > 0 else np.uint8(0)
    return steps, found


@fast_kernel
def _carried(
    count: Any, reach: Any, role: int, was: int, own: f32, back: f32, focal: f32, pace: f32
) -> Any:
    """A ray's steps at a pixel, and how many it may take under a COVER, from those before."""
    limit, seen = step(own, focal), (was == KNOWN) | (was == COVER)
    starts = seen & ((role != COVER) | (own - back > limit))
    under = (was == COVER) & (back - own < limit) & (count < reach)
    goes_on = (count > 0) & ((role != COVER) | under)
    count = np.int16(1) if starts else np.int16(count + 1) if goes_on else np.int16(0)
    reach = np.int16(min(f32(2) + pace * (own - back), f32(9999))) if starts else reach
    return np.int16(0) if role == KNOWN else count, reach


@fast_kernel
def _resolve(
    color: ColorImage,
    disparity: DisparityImage,
    roles: Ids,
    steps: Array,
    found: Array,
    focal: f32,
    guided: bool,
) -> tuple[Array, Array, Array, Array]:
    """Each ray's surface is continued along its slope, and those that agree vote together."""
    height, width = roles.shape
    filled, painted, distance = np.zeros_like(disparity), color.copy(), np.zeros_like(disparity)
    origin = np.zeros((height, width), np.int32)
    levels, role_of, rgb = disparity.reshape(-1), roles.reshape(-1), color.reshape(-1, 3)
    guess, weight, source = np.zeros(8, f32), np.zeros(8, f32), np.zeros(8, np.uint32)
    slot, flush = np.zeros(8, np.int64), np.zeros(8, np.bool_)
    for v in range(height):
        for u in range(width):
            bits, role = found[v, u], roles[v, u]
            if bits == 0 or role == OTHER:
                continue
            own, nearest, farthest, n, kept = disparity[v, u], f32(1e9), f32(1e9), 0, 0
            ceiling = (
                f32(1e9) if own == 0 else own - NOISE if role == COVER else own + NOISE / f32(2)
            )
            while bits:
                ray, bits = _LOWEST_BIT[bits], bits & (bits - np.uint8(1))
                count, dv, du = steps[ray, v, u], _DOWN[ray], _ACROSS[ray]
                y, x, stride = v - count * dv, u - count * du, dv * width + du
                at, length = y * width + x, f32(count) * _LENGTH[ray]
                level = edge = levels[np.uint32(at)]
                narrow = False
                base = LONG_BASE if count > 2 * LONG_BASE else BASE
                y, x, end = y - base * dv, x - base * du, np.uint32(at - base * stride)
                if 0 <= y < height and 0 <= x < width and role_of[end] == role_of[np.uint32(at)]:
                    change, half = (
                        edge - levels[end],
                        edge - levels[np.uint32(at - base // 2 * stride)],
                    )
                    plane = abs(half + half - change) < f32(0.3) * abs(change)
                    if plane & (abs(change) < f32(base // 2) * step(edge, focal)):
                        level = max(edge + change * f32(count) / f32(base), edge / f32(4))
                    narrow = role == COVER and abs(change) > f32(3) * NOISE
                if level > ceiling:
                    continue
                guess[n], source[n], share = level, at, (NARROW if narrow else f32(1)) / length
                flush[n] = own > 0 and level > own - NOISE / f32(2)
                if guided:
                    unlike = f32(unlikeness(rgb, at, rgb, v * width + u)) / LIKENESS
                    share /= f32(1) + unlike * unlike
                if ray >= 4 and kept >> ray - 4 & 1 and _agree(level, guess[slot[ray - 4]]):
                    share, weight[slot[ray - 4]] = share * BRIDGED, weight[slot[ray - 4]] * BRIDGED
                    flush[n] = flush[slot[ray - 4]] = False
                weight[n], slot[ray], kept, n = share, n, kept | 1 << ray, n + 1
                nearest, farthest = min(nearest, length), min(farthest, level)
            if n == 0:
                continue
            for i in range(n):  # on one side only, that is the rest of the thing in front
                weight[i] *= f32(1e-4) if flush[i] else f32(1)
            best, most = 0, f32(0)
            for i in range(n):
                support = f32(0)
                for j in range(n):
                    support += weight[j] if _agree(guess[i], guess[j]) else f32(0)
                support *= (
                    (SHADOW if guided or own > 0 else FAR_BIAS)
                    if _agree(guess[i], farthest)
                    else f32(1)
                )
                if support > most:
                    best, most = i, support
            total = mean = paint = red = green = blue = f32(0)
            for i in range(n):
                share = weight[i] if _agree(guess[i], guess[best]) else f32(0)
                total, mean = total + share, mean + share * guess[i]
                if not guided:  # where it is a guess which surface goes on, colours blend
                    share = max(share, DOUBT * weight[i]) if guess[i] < guess[best] else share
                    paint, red = paint + share, red + share * f32(rgb[source[i], 0])
                    green, blue = (
                        green + share * f32(rgb[source[i], 1]),
                        blue + share * f32(rgb[source[i], 2]),
                    )
            filled[v, u], distance[v, u], origin[v, u] = mean / total, nearest, source[best]
            if not guided:
                _put(painted, v, u, red, green, blue, paint)
    return filled, painted, origin, distance


@fast_kernel
def _agree(a: f32, b: f32) -> bool:
    return abs(a - b) < NOISE + NOISE + f32(0.04) * min(a, b)  # type: ignore[return-value]


@fast_kernel
def unlikeness(a: Colors, i: int, b: Colors, j: int) -> int:
    """How much two rows of RGB differ."""
    total = 0
    for k in range(3):
        total += int(abs(np.int32(a[np.uint32(i), k]) - np.int32(b[np.uint32(j), k])))
    return total


@fast_kernel
def _put(color: ColorImage, v: int, u: int, red: f32, green: f32, blue: f32, total: f32) -> None:
    scale, half = f32(1) / total, f32(0.5)
    color[v, u, 0], color[v, u, 1] = np.int32(red * scale + half), np.int32(green * scale + half)
    color[v, u, 2] = np.int32(blue * scale + half)


@fast_kernel
def _soften(color: ColorImage, filled: Mask, distance: Raster, share: f32) -> ColorImage:
    """Blur the rays' streaks, more widely the further a pixel is from what was seen."""
    height, width = filled.shape
    soft, rgb, levels = color.copy(), color.reshape(-1, 3), filled.reshape(-1)
    for v in range(height):
        for u in range(width):
            own = filled[v, u]
            if own == 0:
                continue
            reach, sums = 1 + int(share * distance[v, u]), 0
            above, below = max(v - reach, 0) * width, min(v + reach, height - 1) * width
            left, right = max(u - reach, 0), min(u + reach, width - 1)
            for place in (v * width + u, above + left, above + right, below + left, below + right):
                at = np.uint32(place)
                packed = int(rgb[at, 0]) | int(rgb[at, 1]) << 16 | int(rgb[at, 2]) << 32 | 1 << 48
                sums += packed if abs(levels[at] - own) < f32(0.25) * own else 0
            _put(
                soft,
                v,
                u,
                f32(sums & 0xFFFF),
                f32(sums >> 16 & 0xFFFF),
                f32(sums >> 32 & 0xFFFF),
                f32(sums >> 48),
            )
    return soft
