"""The bare room: every pixel that is in front of the floor, a wall or the ceiling, repainted."""

from collections.abc import Sequence

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Ids,
    Mask,
    PlaneRows,
    thin,
)
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.inpainting import FAST, fill_with
from scene_graph_ros.rendering.ldi.image import ROOM
from scene_graph_ros.rendering.removal.parts import part_areas, slack
from scene_graph_ros.rendering.removal.remover import STILL, Removal
from scene_graph_ros.sensors.frame import Frame

PROUD = 0.07  # metres in front of a plane from which a pixel is a thing's
SCRAP = 0.01  # of the image; less of the room than this, seen between things, is repainted too
SPECK = 0.001  # of the image; a smaller object is noise in the depth
TOUCHING = 0.015  # the share of its range by which a thing's edge is still in front of a plane
FEWEST_SEEN = 0.01  # of the image, to paint a plane from
UNLIKE = 0.3  # the log ratio to a plane's usual colour at which a pixel is a shadow or a picture


def bare_room(
    frame: Frame,
    disparity: DisparityImage,
    planes: Sequence[PlaneRows],
    ids: Ids,
    fittings: Mask,
    fast: bool,
) -> Removal:
    """`planes` are as `Instances` has them, and so are the objects' `ids`.

    `fittings` masks the doors, windows and pictures. They stay, as they make a room recognisable.
    """
    color, camera, measured = np.asarray(frame.color), frame.camera, frame.depth > 0
    effort = FAST if fast else STILL
    levels = _levels(disparity, camera, planes)
    nearest, room = levels.argmax(axis=0), levels.max(axis=0)
    proud = disparity > room * (1 + PROUD * disparity) + NOISE / 2
    things = _things(ids * ~fittings, proud & measured & ~fittings)
    hole = _tidied(things, (disparity > room * (1 + TOUCHING)) & ~fittings, fittings)
    seen, color, filled = color, color.copy(), np.where(hole, room, disparity)
    bare = ~hole & ~fittings & (disparity > room * (1 - PROUD * disparity) - NOISE)
    usual = np.median(thin(color[bare] if bare.any() else color[:, 0], 2000), axis=0)
    for number in range(1, len(levels)):
        own = hole & (nearest == number)
        if not own.any():
            continue
        source = _plain(color, bare & (nearest == number))
        if source.mean() < FEWEST_SEEN:  # shaded by its slant, so that the corners show
            normal = planes[number - 1] / np.linalg.norm(planes[number - 1])
            color[own] = usual * (0.65 + 0.3 * abs(normal[2]))
        else:
            level = levels[number] * source
            color = fill_with(effort, color, level, own, ~source)[0]
    if (rest := hole & (room == 0)).any():
        color, filled = fill_with(effort, color, filled, rest, fittings)
    # Shadows are not copied, so a seam would show wherever the hole ends in one.
    share = (2 * cv2.blur(hole.astype(np.float32), (2 * slack(hole) + 1,) * 2) - 1).clip(0) * hole
    return Removal(cv2.blendLinear(color, seen, share, 1 - share), filled, hole)


def _levels(
    disparity: DisparityImage, camera: Camera, planes: Sequence[PlaneRows]
) -> DisparityImage:
    """A layer of zeros, and then the disparity of each plane as this frame measures it."""
    rays, levels = camera.unproject(np.ones_like(disparity)), [np.zeros_like(disparity)]
    for plane in planes:
        level = (rays @ plane.astype(np.float32)).clip(0)
        ratios = (level / disparity)[::4, ::4]
        if (on := abs(ratios - 1) < 0.05).mean() > 0.01:  # the pose may have drifted
            level /= np.median(ratios[on])
        # Where the frame sees through a wall, that has ended, and more of the room lies beyond it.
        through = grown(grown(level > 1.1 * disparity, -slack(level)), slack(level))
        levels.append(level * ~through * (through.mean() < 0.3))
    return np.stack(levels)


def _things(ids: Ids, proud: Mask) -> Mask:
    """The objects that stand out from the room, each taken whole."""
    values, numbers = np.unique(ids[::4, ::4], return_inverse=True)
    counts, out = (np.bincount(numbers.ravel(), w) for w in (None, proud[::4, ::4].ravel()))
    return np.isin(
        ids, values[(out > 0.3 * counts) & (out > SPECK * numbers.size) & (values != ROOM)]
    )


def _tidied(hole: Mask, raised: Mask, fittings: Mask) -> Mask:
    """With the parts of things that touch the room, their rims, and the gaps between them."""
    reach = slack(hole)
    hole = hole | raised & grown(hole, 4 * reach)
    hole = grown(hole, reach) | grown(hole, 2 * reach) & ~fittings
    hole = hole | (part_areas(~hole) < SCRAP * hole.size)
    return hole if not hole.all() else np.zeros_like(hole)


def _plain(color: ColorImage, surface: Mask) -> Mask:
    """The pixels of a surface that have its usual colour."""
    if surface.any():
        light = np.log(cv2.blur(color, (5, 5))[surface] + np.float32(12))
        surface[surface] = abs(light - np.median(thin(light, 2000), axis=0)).max(axis=1) < UNLIKE
    return surface
