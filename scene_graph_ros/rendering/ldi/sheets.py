"""Hidden layers: one background (PBO), or one for each object (OMLD); thesis chapter 3."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from scene_graph_ros.geometry.arrays import (
    Array,
    ColorImage,
    DisparityImage,
    Ids,
    Mask,
    PlaneRows,
    Raster,
    fast_kernel,
)
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.masks import Window, hull
from scene_graph_ros.rendering.arrays import Texels
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.filling import COVER, HOLE, KNOWN, OTHER, Filled, fill, fill_all
from scene_graph_ros.rendering.inpainting import FAST, fill_with
from scene_graph_ros.rendering.ldi.image import ROOM
from scene_graph_ros.rendering.ldi.repair import halved, shrunk
from scene_graph_ros.rendering.ldi.warping import MAX_LAYERS

if TYPE_CHECKING:
    from scene_graph_ros.rendering.ldi.learned import Completer

MARGIN = 0.1  # of the image's longer side: a quick turn of the head during one camera frame
BEYOND = 0.8  # a remembered surface that is much further than the edge shows lies behind that one
DEEPEST = 1.3  # what is hidden is at most this many times as far as anything seen
FEWEST_SEEN = 100  # pixels
THICKNESS = 0.2  # metres behind a surface, within which a remembered one may be the same

# From the nearest disparity that is wanted at each pixel, to what was really seen behind that.
Recall = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True, eq=False)
class Canvas:
    """The repaired frame at half size, with an empty margin of `pad` pixels."""

    camera: Camera
    pad: int
    color: ColorImage
    disparity: DisparityImage

    @classmethod
    def of(cls, color: ColorImage, disparity: DisparityImage, camera: Camera) -> 'Canvas':
        pad = max(1, round(MARGIN * max(disparity.shape) / 2))
        even = replace(
            camera, width=camera.width + camera.width % 2, height=camera.height + camera.height % 2
        )
        images = (
            cv2.copyMakeBorder(image, pad, pad, pad, pad, cv2.BORDER_CONSTANT)
            for image in (halved(color), shrunk(disparity))
        )
        return cls(even.resized(even.width // 2, even.height // 2).padded(pad), pad, *images)

    @property
    def inner(self) -> Window:
        """The part that the frame covers."""
        return np.s_[self.pad : -self.pad, self.pad : -self.pad]

    def bounded(self, disparity: DisparityImage) -> DisparityImage:
        """A slope that is continued far enough reaches infinity, but a room does not."""
        least = cv2.minMaxLoc(self.disparity[self.inner])[0] / DEEPEST
        return np.maximum(disparity, np.float32(least)) * (disparity > 0)

    def placed(self, image: Raster) -> Raster:
        """A half-size image with the canvas's margin."""
        return cv2.copyMakeBorder(
            image, self.pad, self.pad, self.pad, self.pad, cv2.BORDER_CONSTANT
        )


class Sheet(NamedTuple):
    """One hidden layer on the canvas, as `Ldi` has them."""

    disparity: DisparityImage
    texels: Texels
    ids: Ids | None = None


class Instances(NamedTuple):
    """What a canvas shows. The dot product of a plane with a ray (x, y, 1) is its disparity."""

    ids: Ids
    cores: Ids  # the ids without the rim round each object
    labels: dict[int, str]
    planes: list[PlaneRows]


def background(canvas: Canvas, recall: Recall | None) -> Sheet:
    """What lies behind each depth edge, and beyond the image."""
    return _background(canvas, recall)[0]


def _background(canvas: Canvas, recall: Recall | None) -> tuple[Sheet, Filled]:
    front = canvas.disparity
    filled = fill(
        canvas.color, front, np.where(front > 0, np.uint8(COVER), np.uint8(HOLE)), canvas.camera.fx
    )
    filled = filled._replace(disparity=canvas.bounded(filled.disparity))
    sheet = _sheet(filled)
    if recall:
        clear = np.where(
            filled.disparity > 0, (front + filled.disparity) / 2, front / (1 + THICKNESS * front)
        )
        ceiling = np.where(front > 0, np.minimum(clear, front - NOISE), np.float32(1e3))
        sheet = _with(sheet, *recall(ceiling), least=BEYOND * filled.disparity * (front > 0))
    return sheet, filled


def _sheet(filled: Filled) -> Sheet:
    return Sheet(filled.disparity, cv2.cvtColor(filled.color, cv2.COLOR_RGB2RGBA))


def _with(
    sheet: Sheet, disparity: DisparityImage, texels: Texels, least: DisparityImage | float = 0
) -> Sheet:
    seen = (disparity > least).view(np.uint8)
    return Sheet(
        cv2.copyTo(disparity, seen, sheet.disparity.copy()), cv2.copyTo(texels, seen, sheet.texels)
    )


def object_sheets(
    canvas: Canvas, instances: Instances, recall: Recall | None, learned: 'Completer | None' = None
) -> list[Sheet]:
    """Each instance completed behind the others, and the empty room, sorted at each pixel."""
    front, outside = canvas.disparity, canvas.disparity == 0
    ids, cores, _, planes = instances
    shape = MAX_LAYERS - 1, *ids.shape
    stack = np.zeros(shape, np.float32), np.zeros((*shape, 4), np.uint8), np.zeros(shape, np.int32)

    room = empty_room(canvas, (ids != ROOM) | outside, planes)
    room = learned.room(canvas, ids != ROOM, room) if learned else room
    if recall:
        near = room.disparity / np.maximum(1 - THICKNESS / 5 * room.disparity, 0.5)
        room = _with(room, *recall(np.where(outside, near, np.minimum(near, front - NOISE))))
    _insert(*stack, 0, 0, room.disparity, room.texels, np.full_like(ids, ROOM))

    # Along every edge, the surface behind goes on, also where both sides are one object.
    back, filled = _background(canvas, recall)
    owners = cores.take(filled.origin)
    kept = (filled.disparity > 0) & ((owners != ROOM) | (room.disparity == 0))
    same = abs(back.disparity - filled.disparity) < (1 - BEYOND) / 2 * filled.disparity
    back = _with(_sheet(filled), back.disparity * same, back.texels)  # or it has another owner
    _insert(*stack, 0, 0, back.disparity * kept, back.texels, owners)

    for value, (rows, columns), part in (learned.objects if learned else _hulls)(canvas, instances):
        owner = np.full(part.disparity.shape, value, np.int32)
        _insert(*stack, rows.start, columns.start, part.disparity, part.texels, owner)
    for disparity, texels in zip(*stack[:2], strict=True):
        if disparity.any():  # so that sampling at its rim blends with a like colour
            cv2.copyTo(back.texels, (disparity == 0).view(np.uint8), texels)
    return [Sheet(*layer) for layer in zip(*stack, strict=True) if layer[0].any()]


def empty_room(canvas: Canvas, covered: Mask, planes: list[PlaneRows]) -> Sheet:
    """Each plane goes on until it meets the next. Where there is none, the filler decides."""
    front, focal, color = canvas.disparity, canvas.camera.fx, canvas.color.copy()
    rays = canvas.camera.unproject(np.ones_like(front))
    slack = NOISE + np.float32(0.05) * front
    levels = [canvas.bounded(np.full_like(front, 1e-9))]
    for level in (rays @ plane.astype(np.float32) for plane in planes):
        through = (front > 0) & (level > front + slack)
        if through.mean() < 0.05:  # or it is a wall that ends, and more of the room lies beyond
            levels.append(level * ~through)
    nearest, disparity = np.argmax(levels, axis=0), front.copy()
    roles = np.where(covered, HOLE, KNOWN)
    for number, level in enumerate(levels[1:], start=1):
        hole, seen = covered & (nearest == number), ~covered & (abs(level - front) < slack)
        if hole.any() and (seen & (level > 0)).sum() > FEWEST_SEEN:
            color = fill_with(FAST, color, level * seen, hole, ~seen)[0]
            disparity[hole], roles[hole] = level[hole], KNOWN
    filled = fill_all(color, disparity, roles, focal)
    return _sheet(filled._replace(disparity=canvas.bounded(filled.disparity) * covered))


def _hulls(canvas: Canvas, instances: Instances) -> Iterator[tuple[int, Window, Sheet]]:
    """Each object continued behind the others, as far as its convex hull."""
    (ids, cores, *_), front = instances, canvas.disparity
    values, numbers = np.unique(np.where(front == 0, ROOM, ids), return_inverse=True)
    windows = ndimage.find_objects(numbers.reshape(ids.shape) + 1)
    for value, window in zip(values, windows, strict=True):
        own = (cores[window] == value) & (front[window] > 0)
        others = (ids[window] != ROOM) & (ids[window] != value)
        if value != ROOM and own.any() and (hidden := hull(own) & others).any():
            roles = np.where(own, KNOWN, np.where(hidden, HOLE, OTHER))
            filled = fill(canvas.color[window], front[window], roles, canvas.camera.fx)
            yield value, window, _sheet(filled)


@fast_kernel
def _insert(
    disparities: DisparityImage, texels: Texels, ids: Ids, top: int, left: int,
    disparity: DisparityImage, texel: Texels, new_ids: Ids,
) -> None:  # fmt: skip
    """Sort a sheet into the stack, except where its instance already has that surface."""
    for y in range(disparity.shape[0]):
        for x in range(disparity.shape[1]):
            d, v, u, count = disparity[y, x], top + y, left + x, 0
            while d > 0 and count < len(ids) and disparities[count, v, u] > 0:
                if (
                    ids[count, v, u] == new_ids[y, x]
                    and abs(disparities[count, v, u] - d) < 2 * NOISE
                ):
                    d = np.float32(0)
                count += 1
            if d == 0 or count == len(ids):
                continue
            while count and disparities[count - 1, v, u] < d:
                disparities[count, v, u], ids[count, v, u] = (
                    disparities[count - 1, v, u],
                    ids[count - 1, v, u],
                )
                for k in range(4):
                    texels[count, v, u, k] = texels[count - 1, v, u, k]
                count -= 1
            disparities[count, v, u], ids[count, v, u] = d, new_ids[y, x]
            for k in range(4):
                texels[count, v, u, k] = texel[y, x, k]
