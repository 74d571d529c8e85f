"""How well an LDI predicts a later real frame."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from scene_graph_ros.evaluation.pixels import psnr
from scene_graph_ros.geometry.arrays import Mask, Pose, Residuals
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.rendering.ldi.building import KINDS, build_ldi
from scene_graph_ros.rendering.ldi.image import Ldi
from scene_graph_ros.rendering.ldi.memory import Memory
from scene_graph_ros.sensors.frame import Frame

AHEAD = 3  # frames
EVERY = 4


def regions(source: Frame, later: Frame, filled: Ldi, single: Ldi) -> list[Mask]:
    """A later frame's pixels within the source's view, the disoccluded ones, and the margin's.

    A pixel is disoccluded if the single layer does not reach it. Every method is scored on these.
    """
    move, camera = _between(source, later), source.camera
    points = transform(move, later.camera.unproject(filled.render(move, later.camera).depth))
    pixels = camera.project(np.maximum(points, (-1e9, -1e9, 1e-3)))
    size = (camera.width, camera.height)
    beyond = np.maximum(-pixels, pixels + 1 - size).max(axis=2)
    holes = single.render(move, later.camera).invented
    return [beyond < 0, (beyond < 0) & holes, (beyond > 0) & (beyond < filled.margin)]


def _between(source: Frame, later: Frame) -> Pose:
    assert source.world_T_camera is not None and later.world_T_camera is not None
    return invert(source.world_T_camera) @ later.world_T_camera


def predictions(frames: Sequence[Frame]) -> dict[str, list[float]]:
    """For each kind of LDI: dB in each of the `regions`, then flicker in the disoccluded one.

    Flicker is the mean change of colour when the same view is drawn from the next frame's LDI.
    """
    memory, before = Memory(), dict[str, Ldi]()
    errors: dict[str, list[list[Residuals]]] = defaultdict(list)
    for i, frame in enumerate(frames[:-AHEAD]):
        remembered = build_ldi(frame, memory=memory)
        if i % EVERY > 1:
            continue
        ldis = {kind: build_ldi(frame, layers=kind) for kind in KINDS}
        ldis['two, with memory'], later = remembered, frames[i + AHEAD]
        masks = regions(frame, later, ldis['two'], ldis['one'])
        for kind, ldi in ldis.items() if i % EVERY and later.color is not None else ():
            color = ldi.render(_between(frame, later), later.camera).color.astype(np.int16)
            earlier = before[kind].render(_between(frames[i - 1], later), later.camera).color
            wrong, change = np.subtract(color, np.asarray(later.color)), color - earlier
            errors[kind].append([*(wrong[mask] for mask in masks), change[masks[1]]])
        before = ldis
    columns = {kind: list(zip(*rows, strict=True)) for kind, rows in errors.items()}
    return {k: [*map(psnr, c[:3]), float(abs(np.vstack(c[3])).mean())] for k, c in columns.items()}


def later_frames(frames: Sequence[Frame]) -> Iterator[str]:
    yield f'Predicting {AHEAD} frames ahead; dB in view, disoccluded and in the margin; flicker:'
    for kind, figures in predictions(frames).items():
        yield '  {}: {:.2f}, {:.2f}, {:.2f}; {:.1f}'.format(kind, *figures)
