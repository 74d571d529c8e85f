"""The layered depth image, and views of it."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scene_graph_ros.errors import InputError
from scene_graph_ros.files import PathLike
from scene_graph_ros.geometry.arrays import (
    Array,
    ColorImage,
    DepthImage,
    DisparityImage,
    Ids,
    Mask,
    Pose,
    fast_kernel,
)
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.poses import checked_pose
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.language.references import Resolver
from scene_graph_ros.nets.device import cores
from scene_graph_ros.rendering.arrays import RgbaImage, Texels
from scene_graph_ros.rendering.disparity import FARTHEST, reciprocal
from scene_graph_ros.rendering.ldi import storage
from scene_graph_ros.rendering.ldi.warping import MAX_LAYERS, find_spans, render_rows

ROOM = 0  # the id of the floor, the walls and the ceiling
_SPARE_IDS = 2**29 - 3  # a prime, so that ids which differ only in their high bits stay apart


def layer_id(node_id: int) -> int:
    """A node's id in an LDI. One that is not a positive int32 goes to the top of that range."""
    return node_id if ROOM < node_id < 2**31 else 2**31 - 1 - node_id % _SPARE_IDS


class View(NamedTuple):
    """(H, W, 3) uint8 RGB, (H, W) float32 metres, and which pixels no camera really saw."""

    color: ColorImage
    depth: DepthImage
    invented: Mask


class Layer(NamedTuple):
    """(H, W, 4) uint8 RGBA, and (H, W) metres. Alpha and depth are 0 where it has nothing."""

    rgba: RgbaImage
    depth: DepthImage


@dataclass(frozen=True, kw_only=True, eq=False)
class Ldi:
    """Several surfaces for each pixel, nearest first, on a canvas `margin` wider than the image.

    `disparity` is (L, H, W) float32, 0 where a layer has nothing. `texels` is (L, H, W, 4) uint8:
    RGB, then 255 where the colour is invented. Object layers also have (L, H, W) int32 `ids`.
    """

    camera: Camera  # of the image
    margin: int
    disparity: DisparityImage
    texels: Texels
    ids: Ids | None = None
    labels: Mapping[int, str] = field(default_factory=dict)
    world_T_camera: Pose | None = None
    stamp: float = 0.0
    measured: bool = True  # false if its depth was predicted from colour

    def __post_init__(self) -> None:
        shape = (*self.disparity.shape[:1], self.canvas.height, self.canvas.width)
        for name, wanted, dtype in (
            ('disparity', shape, 'f4'),
            ('texels', (*shape, 4), 'u1'),
            ('ids', shape, 'i4'),
        ):
            array = getattr(self, name)
            if array is not None and (array.shape != wanted or array.dtype != dtype):
                raise InputError(
                    f'{name} must be {dtype} {wanted}, not {array.dtype} {array.shape}'
                )
            object.__setattr__(self, name, None if array is None else np.ascontiguousarray(array))
        if not 0 < shape[0] <= MAX_LAYERS or self.margin < 1:
            raise InputError(f'an LDI has a margin and 1 to {MAX_LAYERS} layers, not {shape[0]}')
        if self.world_T_camera is not None:
            checked_pose(self.world_T_camera, 'world_T_camera')

    @cached_property
    def canvas(self) -> Camera:
        """The camera of the layers."""
        return self.camera.padded(self.margin)

    @cached_property
    def spans(self) -> tuple[Array, Array]:
        return find_spans(self.disparity)

    def render(self, source_T_view: ArrayLike, camera: Camera | None = None) -> View:
        """The view of any pinhole camera, from its 4x4 pose in this one's frame."""
        return self.render_all([(source_T_view, camera or self.camera)])[0]

    def render_all(self, eyes: Sequence[tuple[ArrayLike, Camera]]) -> list[View]:
        """Several views, shared among the cores. For two eyes it beats two calls of `render`."""
        source = self.disparity, self.texels.view(np.uint32)[..., 0], *self.spans
        views, jobs = [], list[Any]()
        for source_T_view, camera in eyes:
            matrices = _matrices(self.canvas, checked_pose(source_T_view, 'the pose'), camera)
            shape = camera.height, camera.width
            view = View(np.empty((*shape, 3), 'u1'), np.empty(shape, 'f4'), np.empty(shape, '?'))
            views.append((view, reached := np.empty(camera.height, '?')))
            bands = max(1, min(cores() // len(eyes), camera.height // 32))
            for rows in pairwise(camera.height * i // bands for i in range(bands + 1)):
                jobs.append((*source, np.float32(self.camera.fx), *matrices, rows, *view, reached))
        others = [_pool().submit(render_rows, *job) for job in jobs[1:]]
        for job, other in zip(jobs, [None, *others], strict=False):
            if other is None or other.cancel():  # no core was free for it
                render_rows(*job)
            else:
                other.result()
        return [_extended(view, reached) for view, reached in views]

    def layer(self, number: int) -> Layer:
        """The nearest surface of each pixel is layer 0."""
        return _layer(self.texels[number], self.disparity[number])

    def object_layer(self, object_id: int) -> Layer:
        """One instance, with its hidden parts; 0 is the empty room."""
        own = np.where(self._ids() == object_id, self.disparity, 0)
        nearest = own.argmax(axis=0)[None]
        return _layer(np.take_along_axis(self.texels, nearest[..., None], 0)[0], own.max(axis=0))

    def hide(
        self, *objects: int | str, strict: bool = True, graph: SceneGraph | None = None
    ) -> 'Ldi':
        """Without these objects, each an id or words. One that is not in view changes nothing.

        Words hide all that they fit: `chair`; or with its `graph`, `the red chair by the door`.
        With `strict`, words that fit nothing and are not a class are a misspelling.
        """
        numbers = [which for which in objects if not isinstance(which, str)]
        for name in (which for which in objects if isinstance(which, str)):
            seen = [Node(i, label) for i, label in self.labels.items()]
            numbers += [node.id for node in seen if node.is_a(name)]
            with nullcontext() if strict else suppress(InputError):
                numbers += [node.id for node in Resolver(graph or SceneGraph(seen)).every(name)]
        hidden = [i if i in self.labels else layer_id(i) for i in numbers]
        return self._without(np.isin(self._ids(), hidden))

    def room(self) -> 'Ldi':
        """Without any object."""
        return self._without(np.True_)

    def _ids(self) -> Ids:
        if self.ids is None:
            raise InputError("this LDI does not know its objects; build it with layers='objects'")
        return self.ids

    def _without(self, gone: ArrayLike) -> 'Ldi':
        ids, texels = self._ids().copy(), self.texels.copy()
        disparity = np.where(gone & (ids != ROOM), np.float32(0), self.disparity)
        count = _close_up(disparity, texels.view(np.uint32)[..., 0], ids, self.disparity[0])
        return replace(self, disparity=disparity[:count], texels=texels[:count], ids=ids[:count])

    def save(self, path: PathLike) -> None:
        """Write an .npz file, without loss."""
        storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> 'Ldi':
        return storage.load(cls, path)


@fast_kernel
def _close_up(disparity: DisparityImage, texels: Texels, ids: Ids, front: DisparityImage) -> int:
    """Move surfaces forward into emptied layers, and return how many layers are still needed."""
    needed = 1
    for v in range(disparity.shape[1]):
        for u in range(disparity.shape[2]):
            count = 0 if front[v, u] > 0 else 1
            for layer in range(count, len(disparity)):
                if disparity[layer, v, u] > 0:
                    level, disparity[layer, v, u] = disparity[layer, v, u], 0
                    disparity[count, v, u] = level
                    texels[count, v, u], ids[count, v, u] = texels[layer, v, u], ids[layer, v, u]
                    count += 1
            needed = max(needed, count)
    return needed


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(cores() - 1, 1), 'render')


def _layer(texels: Texels, disparity: DisparityImage) -> Layer:
    return Layer(
        np.dstack([texels[..., :3], (disparity > 0) * np.uint8(255)]), reciprocal(disparity)
    )


def _matrices(source: Camera, source_T_view: Pose, view: Camera) -> list[tuple[np.float32, ...]]:
    """From the source to the view, and back."""
    lenses = np.tile(np.eye(4), (2, 1, 1))
    lenses[:, :3, :3] = source.matrix, view.matrix
    backward = lenses[0] @ source_T_view @ np.linalg.inv(lenses[1])
    return [tuple(m[:3].astype(np.float32).ravel()) for m in (np.linalg.inv(backward), backward)]


def _extended(view: View, reached: Mask) -> View:
    """Rows that the LDI has no part in repeat the nearest one that it has."""
    if reached.all():
        return view
    rows, empty = np.flatnonzero(reached), np.flatnonzero(~reached)
    nearest = rows[np.searchsorted(rows, empty).clip(max=len(rows) - 1)] if len(rows) else None
    view.color[empty] = 0 if nearest is None else view.color[nearest]
    view.depth[empty] = FARTHEST if nearest is None else view.depth[nearest]
    view.invented[empty] = True
    return view
