"""From one RGB-D frame to an LDI. What is hidden is worked out at half size."""

import math
from dataclasses import replace

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.geometry.arrays import (
    DisparityImage,
    fast_kernel,
)
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.limits import MAX_LDI_PIXELS, check_limit
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.ldi.image import ROOM, Ldi
from scene_graph_ros.rendering.ldi.instances import find_instances
from scene_graph_ros.rendering.ldi.memory import Memory
from scene_graph_ros.rendering.ldi.repair import repaired
from scene_graph_ros.rendering.ldi.sheets import Canvas, Sheet, background, object_sheets
from scene_graph_ros.rendering.prediction import predict
from scene_graph_ros.sensors.frame import Frame

KINDS = ('one', 'two', 'objects')
SMALLEST, LARGEST = 16, 4096


def build_ldi(
    frame: Frame,
    *,
    layers: str = 'two',
    graph: SceneGraph | None = None,
    memory: Memory | None = None,
    config: Config | None = None,
) -> Ldi:
    """Repair a frame's depth, and add what is hidden.

    `layers` is `one`, `two` (a foreground and a background), or `objects` (a layer for each
    instance, and the empty room). With a `graph`, instances carry its node ids. A `memory` gives
    what earlier frames saw, and takes in this one. Both of those need `world_T_camera`.
    A frame without depth has it predicted. `ldi.quality` says how hidden layers are completed.
    """
    if layers not in KINDS:
        raise InputError(unknown('kind of layers', layers, KINDS))
    if frame.color is None:
        raise InputError('an LDI needs a colour image; give the frame one, or set input.color')
    check_size(frame)
    config, foreground = config or Config(), None
    if not frame.measured and (graph or memory):
        raise InputError('a graph and a memory are metric, so they need measured depth')
    if frame.color_only:
        depth, foreground, _ = predict(frame, config)
        frame = replace(frame, depth=depth)
    if not frame.depth.any():
        raise InputError('the depth image has no valid pixel, so there is nothing to build on')
    if frame.world_T_camera is None and (graph or memory):
        raise InputError('a graph or a memory needs the pose: give the Frame a world_T_camera')
    assert frame.color is not None
    front = repaired(frame.color, frame.depth, frame.camera.fx)
    canvas = Canvas.of(frame.color, front, frame.camera)
    recall = memory.recall(frame, canvas) if memory else None
    ids, labels, sheets = None, dict[int, str](), []
    learned = None
    if config.ldi.quality == 'learned':
        from scene_graph_ros.rendering.ldi.learned import Completer

        learned = Completer(config)
    if layers == 'objects':
        instances = find_instances(frame, canvas, graph, foreground)
        ids, labels, sheets = (
            instances.ids,
            instances.labels,
            object_sheets(canvas, instances, recall, learned),
        )
    elif layers == 'two':
        sheets = [background(canvas, recall)]
        if learned:
            covered = find_instances(frame, canvas, graph, foreground).ids != ROOM
            sheets = [learned.background(canvas, covered, sheets[0])]
    seen = cv2.cvtColor(frame.color, cv2.COLOR_RGB2RGBA)
    seen.view(np.uint32)[:] &= 0xFFFFFF
    ldi = stacked(frame.camera, 2 * canvas.pad, Sheet(front, seen, ids), sheets)
    where = {name: getattr(frame, name) for name in ('world_T_camera', 'stamp', 'measured')}
    return replace(ldi, labels=labels, **where)


def check_size(frame: Frame) -> None:
    if not SMALLEST <= min(frame.depth.shape) <= max(frame.depth.shape) <= LARGEST:
        size = f'{frame.camera.width}x{frame.camera.height}'
        raise InputError(f'layers need sides of {SMALLEST} to {LARGEST} pixels, not {size}')


def stacked(camera: Camera, margin: int, front: Sheet, sheets: list[Sheet]) -> Ldi:
    """From a front layer of the image's size, and hidden layers and ids of half the canvas's."""
    shape = 1 + len(sheets), camera.height + 2 * margin, camera.width + 2 * margin
    check_limit(math.prod(shape), MAX_LDI_PIXELS, 'pixels of layers')
    disparity, texels = np.empty(shape, np.float32), np.empty((*shape, 4), np.uint8)
    border = margin, margin, margin, margin
    cv2.copyMakeBorder(front.disparity, *border, cv2.BORDER_CONSTANT, disparity[0])
    cv2.copyMakeBorder(front.texels, *border, cv2.BORDER_REPLICATE, texels[0])
    for number, sheet in enumerate(sheets, start=1):
        # Neighbours in a sorted layer may be different objects, whose colours must not blend.
        method = cv2.INTER_LINEAR if sheet.ids is None else cv2.INTER_NEAREST
        cv2.resize(sheet.texels, shape[:0:-1], texels[number], interpolation=method)
        _behind(sheet.disparity, disparity[0], disparity[number])
    small = [sheet.ids for sheet in (front, *sheets) if sheet.ids is not None]
    ids = np.stack(small).repeat(2, 1).repeat(2, 2)[:, : shape[1], : shape[2]] if small else None
    return Ldi(camera=camera, margin=margin, disparity=disparity, texels=texels, ids=ids)


@fast_kernel
def _behind(small: DisparityImage, front: DisparityImage, out: DisparityImage) -> None:
    """Enlarge a hidden layer, and keep it clear of the front one, or it would show through."""
    row = np.empty(2 * small.shape[1], np.float32)
    for v in range(out.shape[0]):
        coarse, seen, result = small[v // 2], front[v], out[v]
        for u in range(len(coarse)):
            row[2 * u] = row[2 * u + 1] = coarse[u]
        for u in range(len(result)):
            limit = max(seen[u] - NOISE / np.float32(2), seen[u] / np.float32(2))
            result[u] = min(row[u], limit) if seen[u] > 0 else row[u]
