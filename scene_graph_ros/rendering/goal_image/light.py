"""A frame's light, and the shadows of objects in it."""

from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Colors,
    Fractions,
    Mask,
    Points,
    Raster,
    Scores,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.rendering.arrays import RgbaImage
from scene_graph_ros.rendering.shadow_map import shadow_of
from scene_graph_ros.rendering.smoothing import interpolated

WHITE = 205  # the 90th percentile of a well-lit room's pixels
SOFT, CONTACT = 0.3, 0.09  # the light that an object takes from all lamps, and where it rests
OWN, CLEAR = 0.2, 0.12  # the light that it takes from itself; a share of its diagonal
FAINT = 0.025  # a fainter shadow cannot be seen, so its pixels are left as they were
GAP = 0.04  # metres above its support, within which an object makes a contact shadow
CEILING, LAMP_REACH = 2.5, 2.5  # metres
FEWEST, SAME_HUE = 10, 0.12  # pixels of a support; the log of a ratio of two channels
DIMMEST, BRIGHTEST = 0.7, 1.07  # a thing's gain in deep shade, and in full light
_SPREAD = np.column_stack([np.arange(0.5, 12) / 12, np.arange(0.5, 12) * 0.618 % 1])


class Light(NamedTuple):
    """The RGB gain of a room's light, which is taken to come mostly from above."""

    gain: Colors

    @classmethod
    def of(cls, color: ColorImage) -> 'Light':
        """From the brighter pixels of an image, some of whose tint is taken to be their own."""
        pixels = color[::8, ::8].reshape(-1, 3).astype(np.float32) + 1
        grey = pixels.mean(axis=1)
        tint = pixels[grey >= np.quantile(grey, 0.7)].mean(axis=0)
        level = np.clip(np.quantile(grey, 0.9) / WHITE, 0.1, 1.2) ** 0.55
        return cls(level * ((tint / tint.mean()) ** 0.3).clip(0.85, 1.15))

    def lit(self, paint: Colors, upward: Scores, facing: Scores) -> Colors:
        """`upward` and `facing` are each normal's cosines with the vertical and the ray."""
        shade = 0.63 + 0.2 * facing + 0.2 * upward.clip(0)
        return np.asarray((paint * shade[:, None] + 8) * self.gain)

    def matched(self, rgba: RgbaImage) -> RgbaImage:
        """A cut-out from an ordinary photo, as it would look here."""
        return np.dstack(
            [(rgba[..., :3] * np.minimum(self.gain, 1)).astype(np.uint8), rgba[..., 3]]
        )


def lit_share(colors: Colors, under: Mask) -> float:
    """The gain for a thing on a surface of these colours, of which some are `under` the thing."""
    if under.sum() < FEWEST:
        return 1.0
    logs = np.log(colors + 12)
    ratios = logs - np.median(logs[under], axis=0)
    alike = np.ptp(ratios, axis=1) < SAME_HUE  # another material says nothing of the light
    if alike.sum() < FEWEST:
        return 1.0
    return float(
        np.clip(
            BRIGHTEST / np.exp(np.quantile(ratios[alike].mean(axis=1), 0.75)), DIMMEST, BRIGHTEST
        )
    )


def lamps_over(box: Box, floor: Box | None) -> Points:
    """Where the light on an object is taken to come from: the ceiling near it, within the room."""
    room = floor or Box((*box.center[:2], box.bottom), (20, 20, 0))
    half = np.array(room.size[:2]) / 2
    here, inner = room.local(np.array(box.center))[:2], half * 0.7
    low, high = (np.clip(here + reach, -inner, inner) for reach in (-LAMP_REACH, LAMP_REACH))
    places = low + (high - low) * _SPREAD
    height = max(room.top + CEILING, box.top + 0.5) - room.center[2]
    return room.placed(np.column_stack([places, np.full(len(places), height)]))


def reach_of(box: Box) -> Box:
    """What its shadow may fall on."""
    wide = 2 * min(box.size[2], 0.7) + 0.1
    grown = Box(box.center, (box.size[0] + wide, box.size[1] + wide, box.size[2]), box.yaw)
    return grown.spanning(box.bottom - 0.1, box.top + 0.02)


def self_shadow(box: Box, surface: Points, lamps: Points, grid: Points, eye: Points) -> Raster:
    """The share of its light that an object takes from an (H, W, 3) grid of its own points.

    Points that are not on it take their neighbours' share.
    """
    if not (own := box.contains(grid.reshape(-1, 3), GAP).reshape(grid.shape[:2])).any():
        return np.zeros(own.shape, np.float32)
    # The shadow map is coarse, so each point is first lifted clear of its own surface.
    towards = (eye - box.center) / np.linalg.norm(eye - box.center).clip(1e-6)
    lifted = grid[own] + CLEAR * towards * np.linalg.norm(box.size)
    lost = np.zeros(own.shape, np.float32)
    lost[own] = (
        OWN * occlusion(box.spanning(box.bottom, box.top + GAP), surface, lamps, lifted)[:, 0]
    )
    return interpolated(lost, own)


def occlusion(box: Box, surface: Points, lamps: Points, points: Points) -> Fractions:
    """(N, 2), from 0 to 1: the share of the lamps that an object hides, and its contact shadow.

    `surface` is points on the object, and `points` those that it may shade.
    """
    reach, out = reach_of(box), np.zeros((len(points), 2), np.float32)
    near = np.flatnonzero(reach.contains(points))
    own, places = (
        np.ascontiguousarray(p - box.center, np.float64) for p in (surface, points[near])
    )
    span, below = float(np.linalg.norm(box.size)), own[:, 2] < GAP - box.size[2] / 2
    for lamp in lamps - box.center:
        out[near, 0] += shadow_of(own, lamp[:2] / lamp[2], places, span) / len(lamps)
    border = (1 - 2 * abs(reach.local(points[near])[:, :2]) / reach.size[:2]).min(axis=1)
    out[near, 0] *= (4 * border).clip(0, 1)
    low = np.exp(-abs(places[:, 2] + box.size[2] / 2) / GAP)
    out[near, 1] = low * shadow_of(own[below], np.zeros(2), places - (0, 0, 1), span)
    return out
