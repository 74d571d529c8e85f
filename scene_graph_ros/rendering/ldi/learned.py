"""The learned quality: PBO's inpainting, and OMLD's layout, objects and re-composition."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import (
    Mask,
    Raster,
)
from scene_graph_ros.geometry.masks import Window
from scene_graph_ros.nets.completion import OBJECTS, Omld
from scene_graph_ros.nets.running import Runner, planes, trained
from scene_graph_ros.nets.tables import class_rows
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.holes.correction import images, refine_fill
from scene_graph_ros.rendering.inpainting import SMOOTH, fill_with
from scene_graph_ros.rendering.ldi.image import ROOM
from scene_graph_ros.rendering.ldi.patches import object_patch, room_patch
from scene_graph_ros.rendering.ldi.sheets import Canvas, Instances, Sheet

SLACK = 0.04  # the share by which a hidden part may come before what hides it, and be pushed back


class Completer:
    """Improves on the geometric completion of `sheets`."""

    def __init__(self, config: Config) -> None:
        self._config = config

    @property
    def _run(self) -> Runner[Omld]:
        return trained(OBJECTS, Omld, self._config.images.weights, self._config.compute.device)

    def background(self, canvas: Canvas, covered: Mask, edges: Sheet) -> Sheet:
        """PBO's second layer: the room behind every object, where `edges` has nothing nearer."""
        inner, hole = canvas.inner, covered[canvas.inner]
        if not hole.any():
            return edges
        front = canvas.disparity[inner]
        color, level = fill_with(SMOOTH, canvas.color[inner], front, hole)
        refine_fill(color, level, hole, self._config)
        disparity, texels = edges.disparity.copy(), edges.texels.copy()
        guessed = (disparity[inner] == 0) | (texels[inner][..., 3] > 0)
        wanted = hole & guessed & (disparity[inner] < (1 + 2 * SLACK) * level)
        disparity[inner][wanted], texels[inner][wanted, :3] = level[wanted], color[wanted]
        return Sheet(disparity, texels)

    def room(self, canvas: Canvas, covered: Mask, prior: Sheet) -> Sheet:
        inner, net = canvas.inner, self._run.net
        seen, own = (canvas.color[inner], canvas.disparity[inner]), covered[inner]
        bare = prior.texels[inner][..., :3].copy(), np.where(own, prior.disparity[inner], seen[1])
        patch, given = room_patch(seen, bare, own, net.room_size)
        color, level = patch.restored(images(self._run(net.empty, planes([given])))[0], *bare)
        disparity, texels = prior.disparity.copy(), prior.texels.copy()
        disparity[inner][own] = np.minimum(level, np.maximum(seen[1] - NOISE / 2, seen[1] / 2))[own]
        texels[inner][own, :3] = color[own]
        return Sheet(disparity, texels)

    def objects(self, canvas: Canvas, instances: Instances) -> Iterator[tuple[int, Window, Sheet]]:
        """The id, the window and the hidden part of each object."""
        inner, net, found = canvas.inner, self._run.net, {}
        color, front = canvas.color[inner], canvas.disparity[inner]
        ids, cores = instances.ids[inner], instances.cores[inner]
        for i in instances.labels:
            own = cores == i
            if own.any() and (
                made := object_patch(color, front, own, ids, canvas.camera.fx, net.side)
            ):
                found[i] = made
        if not found:
            return
        classes = torch.from_numpy(class_rows([instances.labels[i] for i in found], net.classes))
        given = planes([image for _, image in found.values()])
        layers = images(torch.cat(self._run(net.complete, given, classes), dim=1))
        for (i, (patch, _)), layer in zip(found.items(), layers, strict=True):
            window, seen = patch.window, front[patch.window]
            rgbd = cv2.resize(layer[..., :4].copy(), seen.shape[::-1])
            covers = cv2.resize(layer[..., 4].copy(), seen.shape[::-1]) > 0
            others = (ids[window] != ROOM) & (ids[window] != i)
            level = recomposed(patch.usual * np.exp(rgbd[..., 3]), seen, cores[window] == i)
            rgb = (127.5 * rgbd[..., :3] + 128).clip(0, 255).astype(np.uint8)
            rows, columns = (slice(s.start + canvas.pad, None) for s in window)
            part = Sheet(level * (covers & others), cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA))
            yield i, (rows, columns), part


def recomposed(layer: Raster, seen: Raster, own: Mask) -> Raster:
    """A layer's disparity, such that minimum depth pooling gives back what was seen (3.3.4).

    It is shifted to fit where it is in view, and is 0 where it would hide something else.
    """
    layer = layer + (seen[own] - layer[own]).mean()
    behind = np.minimum(layer, seen - NOISE / 2).clip(0)
    return np.where(layer < seen * (1 + SLACK), behind, 0).astype(np.float32)
