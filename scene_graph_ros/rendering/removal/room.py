"""The bare room: every pixel that is in front of the floor, a wall or the ceiling, repainted."""

from collections.abc import Sequence

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Colors,
    DisparityImage,
    Ids,
    Mask,
    PlaneRows,
    Points,
    thin,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.inpainting import FAST, fill_with
from scene_graph_ros.rendering.ldi.image import ROOM
from scene_graph_ros.rendering.removal.parts import part_areas, slack
from scene_graph_ros.rendering.removal.remover import STILL, Removal
from scene_graph_ros.rendering.smoothing import without_specks
from scene_graph_ros.sensors.frame import Frame

PROUD = 0.07  # metres in front of a plane from which a pixel is a thing's
SCRAP = 0.01  # of the image; less of the room than this, seen between things, is repainted too
GLIMPSE = 0.25  # of a plane; if less is left of it, that would only be ragged patches
SPECK = 0.001  # of the image; a smaller object is noise in the depth
TOUCHING = 0.015  # the share of its range by which a thing's edge is still in front of a plane
OPEN = 0.3  # of the image; a plane that the frame sees through for more does not bound the room
OVERRUN = 0.15  # metres by which a wall goes on past its box in the map
UPRIGHT = 0.7  # the largest upward part of a wall's normal
FEWEST_SEEN = 0.01  # of the image, to paint a plane from
UNLIKE = 0.3  # the log ratio to a plane's usual colour at which a pixel is a shadow or a picture


def bare_room(
    frame: Frame,
    disparity: DisparityImage,
    planes: Sequence[PlaneRows],
    ids: Ids,
    fittings: Mask,
    structure: SceneGraph,
    fast: bool,
) -> Removal:
    """`planes` are as `Instances` has them, and so are the objects' `ids`.

    `fittings` masks the doors, windows and pictures. They stay, as they make a room recognisable.
    `structure` has the map's floors and walls, if there is a map.
    """
    color, measured = np.asarray(frame.color), frame.depth > 0
    effort = FAST if fast else STILL
    levels = _levels(frame, disparity, planes, [n.box for n in structure.find('wall') if n.box])
    nearest, room = levels.argmax(axis=0), levels.max(axis=0)
    proud = disparity > room * (1 + PROUD * disparity) + NOISE / 2
    things = _things(ids * ~fittings, proud & measured & ~fittings)
    hole = _tidied(things, (disparity > room * (1 + TOUCHING)) & ~fittings, fittings)
    for own in (~fittings & (nearest == number) for number in range(1, len(levels))):
        if (own & ~hole).sum() < GLIMPSE * own.sum():
            hole |= own
    seen, color, filled = color, color.copy(), np.where(hole, room, disparity)
    bare = ~hole & ~fittings & (disparity > room * (1 - PROUD * disparity) - NOISE)
    usual = np.median(thin(color[bare] if bare.any() else color[:, 0], 2000), axis=0)
    for number in range(1, len(levels)):
        own = hole & (nearest == number)
        if not own.any():
            continue
        source = _plain(color, bare & (nearest == number))
        if source.mean() < FEWEST_SEEN:
            color[own] = _paint(frame, planes[number - 1], usual, structure)
        else:
            level = levels[number] * source
            color = fill_with(effort, color, level, own, ~source)[0]
    if (rest := hole & (room == 0)).any():
        color, filled = fill_with(effort, color, filled, rest, fittings)
    # Shadows are not copied, so a seam would show wherever the hole ends in one.
    share = (2 * cv2.blur(hole.astype(np.float32), (2 * slack(hole) + 1,) * 2) - 1).clip(0) * hole
    return Removal(cv2.blendLinear(color, seen, share, 1 - share), filled, hole)


def _paint(frame: Frame, plane: PlaneRows, usual: Colors, structure: SceneGraph) -> Colors:
    """For a plane that the frame hardly shows: its colour in the map.

    With no map it has the room's `usual` colour, shaded by its slant so that the corners show.
    """
    normal = plane / np.linalg.norm(plane)
    known = [
        n.colors
        for n in structure.nodes
        if n.colors is not None and n.box and _lies_in(frame, plane, n.box)
    ]
    if sum(map(len, known)):
        return np.asarray(np.median(thin(np.vstack(known), 500), axis=0))
    return np.asarray(usual * (0.65 + 0.3 * abs(normal[2])))


def _levels(
    frame: Frame, disparity: DisparityImage, planes: Sequence[PlaneRows], walls: Sequence[Box]
) -> DisparityImage:
    """A layer of zeros, and then the disparity of each plane as this frame measures it.

    A wall goes on past its box in the map only where no other wall's box is in line of sight.
    """
    rays, levels = frame.camera.unproject(np.ones_like(disparity)), [np.zeros_like(disparity)]
    spans: dict[int, Mask] = {}
    for number, plane in enumerate(planes, start=1):
        level = (rays @ plane.astype(np.float32)).clip(0)
        ratios = (level / disparity)[::4, ::4]
        if (on := abs(ratios - 1) < 0.05).mean() > 0.01:  # the pose may have drifted
            level /= np.median(ratios[on])
        # Where the frame sees through a wall, that has ended, and more of the room lies beyond it.
        through = without_specks((level > 1.1 * disparity) & (frame.depth > 0), slack(level))
        if walls and (span := _span(frame, rays, plane, walls)) is not None:
            spans[number] = span
            level *= span if through.mean() > OPEN else 1
        else:
            level *= through.mean() < OPEN
        # Nothing lies under a floor, though its depth is often wrong in a dark corner.
        levels.append(level if walls and number not in spans else level * ~through)
    walled = np.any([span & (levels[number] > 0) for number, span in spans.items()], axis=0)
    for number, span in spans.items():
        levels[number] *= span | ~walled
    return np.stack(levels)


def _span(frame: Frame, rays: Points, plane: PlaneRows, walls: Sequence[Box]) -> Mask | None:
    """The pixels at which a plane is within a wall of the map, at any height; None if level."""
    world_T_camera, length = np.asarray(frame.world_T_camera), np.linalg.norm(plane)
    normal, span = world_T_camera[:3, :3] @ plane / length, np.zeros(rays.shape[:2], bool)
    if abs(normal[2]) > UPRIGHT:
        return None
    along, level = np.array([-normal[1], normal[0], 0]), (rays @ plane).clip(1e-6)
    places = rays @ (along @ world_T_camera[:3, :3]) / level
    for wall in (wall for wall in walls if _lies_in(frame, plane, wall)):
        ends = (wall.corners() - world_T_camera[:3, 3]) @ along
        span |= (ends.min() - OVERRUN < places) & (places < ends.max() + OVERRUN)
    return span & (level > 1e-6)


def _lies_in(frame: Frame, plane: PlaneRows, box: Box) -> bool:
    corners = transform(invert(np.asarray(frame.world_T_camera)), box.corners())
    return bool(abs(corners @ plane - 1).max() < OVERRUN * np.linalg.norm(plane))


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
