"""The shadows that a drawn thing casts round it and on itself."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Fractions, Points, Raster
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.rendering.goal_image.shadow_map import shadow_of
from scene_graph_ros.rendering.smoothing import interpolated

SOFT, UNDER = 0.3, 0.07  # the light that an object takes from all lamps, and from right under it
CONTACT, CONTACT_WIDTH = 0.5, 0.015  # the light that is lost where it rests, over these metres
THIN = 0.75  # a power under 1, so that a thin leg's shadow still shows
OWN, CLEAR = 0.2, 0.12  # the light that it takes from itself; a share of its diagonal
FAINT = 0.025  # a fainter shadow cannot be seen, so its pixels are left as they were
GAP = 0.04  # metres above its support, within which an object makes a contact shadow
CEILING, LAMP_REACH = 2.5, 2.5  # metres
_SPREAD = np.column_stack([np.arange(0.5, 12) / 12, np.arange(0.5, 12) * 0.618 % 1])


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


def cast_shadow(box: Box, surface: Points, lamps: Points, grid: Points) -> Raster:
    """The share of its light that an object takes from an (H, W, 3) grid of points round it."""
    lost = _occlusion(box, surface, lamps, grid.reshape(-1, 3)) @ (SOFT, UNDER) - FAINT
    return np.asarray(lost.clip(0).reshape(grid.shape[:2]), np.float32)


def contact_shadow(alpha: Raster, heights: Raster, spread: float) -> Raster:
    """The share of the light that is lost within `spread` pixels of an object's lowest parts.

    It is found in the image, so it meets each foot exactly, however thin that is.
    """
    if not (own := alpha > 0.5).any():
        return np.zeros_like(alpha)
    low = (1 - (heights - np.quantile(heights[own], 0.005)) / GAP).clip(0, 1)
    near = cv2.GaussianBlur((alpha * low).astype(np.float32), (0, 0), spread)
    return np.asarray((CONTACT * near**THIN - FAINT).clip(0))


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
        OWN * _occlusion(box.spanning(box.bottom, box.top + GAP), surface, lamps, lifted)[:, 0]
    )
    return interpolated(lost, own)


def _occlusion(box: Box, surface: Points, lamps: Points, points: Points) -> Fractions:
    """(N, 2), from 0 to 1: the share of the lamps that an object hides, and how much is under it.

    `surface` is points on the object, and `points` those that it may shade.
    """
    reach, out = reach_of(box), np.zeros((len(points), 2), np.float32)
    near = np.flatnonzero(reach.contains(points))
    own, places = (
        np.ascontiguousarray(p - box.center, np.float64) for p in (surface, points[near])
    )
    span = float(np.linalg.norm(box.size))
    for lamp in lamps - box.center:
        out[near, 0] += shadow_of(own, lamp[:2] / lamp[2], places, span) / len(lamps)
    border = (1 - 2 * abs(reach.local(points[near])[:, :2]) / reach.size[:2]).min(axis=1)
    out[near, 0] *= (4 * border).clip(0, 1)
    low = np.exp(-abs(places[:, 2] + box.size[2] / 2) / GAP)
    out[near, 1] = low * shadow_of(own, np.zeros(2), places - (0, 0, 1), span)
    return out
