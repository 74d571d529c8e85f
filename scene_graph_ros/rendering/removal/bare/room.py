"""The bare room: every pixel that is in front of the floor, a wall or the ceiling, repainted."""

from collections.abc import Sequence

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Colors, DisparityImage, Mask, thin
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.rendering.inpainting import FAST, fill_with
from scene_graph_ros.rendering.removal.bare.contents import Contents
from scene_graph_ros.rendering.removal.bare.shell import PROUD, Face, Shell
from scene_graph_ros.rendering.removal.bare.swatch import tiled_floor
from scene_graph_ros.rendering.removal.parts import part_areas, parts_at, slack
from scene_graph_ros.rendering.removal.remover import STILL, Removal
from scene_graph_ros.rendering.smoothing import interpolated
from scene_graph_ros.sensors.frame import Frame

SCRAP = 0.01  # of the image; less of the room than this, seen between things, is repainted too
GLIMPSE, VIEW = 0.25, 0.03  # of a face, and of the image; less than both is only ragged patches
TOUCHING = 0.015  # the share of its range by which a thing's edge is still in front of a plane
FEWEST_SEEN = 0.01  # of the image, to paint a plane from
UNLIKE = 0.3  # the log ratio to a plane's usual colour at which a pixel is a shadow or a picture
SHADE, FADE = 0.9, 14  # the largest log ratio that light explains; slacks over which it fades
BLOT = 0.003  # of the image; a larger patch of another colour on a wall may be a picture
NEAR, LEFT_OVER = 6, 0.7  # times the slack round the hole, in which this share of a blot lies


def bare_room(
    frame: Frame,
    disparity: DisparityImage,
    shell: Shell,
    contents: Contents,
    views: Sequence[Frame],
    fast: bool,
) -> Removal:
    """Other `views` give the texture of a floor that the frame hardly shows."""
    seen, effort, room = np.asarray(frame.color), FAST if fast else STILL, shell.disparity
    fittings, faces = contents.fittings, [shell.numbers == i for i in range(len(shell.faces))]
    bare = ~fittings & shell.standing_out(disparity, -PROUD)
    hole = _tidied(contents, (disparity > room * (1 + TOUCHING)) & ~fittings)
    plain = np.any([_plain(seen, bare & ~hole & face) for face in faces], axis=0)
    floor = np.isin(shell.numbers, [i for i, face in enumerate(shell.faces) if face.is_a('floor')])
    unlike = bare & ~plain & ~hole
    hole = _with_blots(hole, unlike & (floor | (part_areas(unlike & ~floor) < BLOT * hole.size)))
    for own in (face & ~fittings for face in faces):
        if (own & ~hole).sum() < min(GLIMPSE * own.sum(), VIEW * own.size):
            hole |= own
    color, filled = seen.copy(), np.where(hole, room, disparity)
    paint = thin(seen[plain & ~floor], 2000)
    for face, level, where in zip(shell.faces, shell.levels, faces, strict=True):
        if not (own := hole & where).any():
            continue
        if (source := plain & where & ~hole).mean() >= FEWEST_SEEN:
            color = fill_with(effort, color, level * source, own, ~source)[0]
        elif face.is_a('floor') and (tiles := tiled_floor(frame, level, own, views)) is not None:
            color[own] = tiles[own]
        else:
            color[own] = _paint(face, paint if len(paint) else thin(seen[:, 0], 2000))
        if not fast:
            _match_light(color, own, bare & where & ~hole)
    if (rest := hole & (room == 0)).any():
        color, filled = fill_with(effort, color, filled, rest, fittings)
    # Shadows are not copied, so a seam would show wherever the hole ends in one.
    share = (2 * cv2.blur(hole.astype(np.float32), (2 * slack(hole) + 1,) * 2) - 1).clip(0) * hole
    return Removal(cv2.blendLinear(color, seen, share, 1 - share), filled, hole)


def _match_light(color: ColorImage, painted: Mask, real: Mask) -> None:
    """Shade a face's paint, in place, to meet the light on the `real` pixels beside it.

    The paint has the face's usual colour, and would show as a patch beside a lamp or a shadow.
    """
    reach, light = slack(color), np.log(color + np.float32(12))
    steps = light - interpolated(light, painted, blur=3)
    rim = real & grown(painted, 3 * reach)
    rim &= (np.ptp(steps, axis=2) < UNLIKE) & (abs(steps).max(axis=2) < SHADE)
    if rim.any():
        settled = painted & ~grown(rim, FADE * reach)
        shade = interpolated(steps * rim[..., None], rim | settled, blur=3)
        color[painted] = (np.exp(light + shade)[painted] - 12).clip(0, 255)


def _paint(face: Face, walls: Colors) -> Colors:
    """For a face that the frame hardly shows. A floor has its colour in the map.

    Others are like the `walls` in this light, shaded by their slant so that the corners show.
    """
    known = [node.colors for node in face.nodes if node.colors is not None]
    if face.is_a('floor') and any(len(one) for one in known):
        return np.asarray(np.median(thin(np.vstack(known), 500), axis=0))
    facing = abs(face.plane[2]) / np.linalg.norm(face.plane)
    return np.asarray(np.median(walls, axis=0) * (0.75 + 0.2 * facing))


def _tidied(contents: Contents, raised: Mask) -> Mask:
    """With the parts of things that touch the room, their rims, and the gaps between them."""
    hole, reach = contents.things, slack(raised)
    hole = hole | parts_at(raised & grown(hole, 2 * reach), hole)
    hole = grown(hole, 2) | grown(grown(hole, 4 * reach), -3 * reach) & ~contents.fittings
    hole = hole | (part_areas(~hole) < SCRAP * hole.size)
    return hole if not hole.all() else np.zeros_like(hole)


def _with_blots(hole: Mask, unlike: Mask) -> Mask:
    """With what differs from its face, touches the hole and ends near it: shadows, feet, cables."""
    reach, rest = slack(hole), unlike & ~hole
    labels = np.asarray(cv2.connectedComponents(rest.view(np.uint8))[1], np.int32)
    apart = cv2.distanceTransform((~hole).view(np.uint8), cv2.DIST_L2, 3)[rest]
    areas, near, touching = (
        np.bincount(labels[rest], weights, minlength=1)
        for weights in (None, apart < NEAR * reach, apart < 2)
    )
    return hole | grown(((near > LEFT_OVER * areas) & (touching > 0))[labels], reach)


def _plain(color: ColorImage, surface: Mask) -> Mask:
    """The pixels of a surface that have its usual colour."""
    if surface.any():
        light = np.log(cv2.blur(color, (5, 5))[surface] + np.float32(12))
        surface[surface] = abs(light - np.median(thin(light, 2000), axis=0)).max(axis=1) < UNLIKE
    return surface
