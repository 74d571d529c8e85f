"""How well an LDI predicts a later real frame, and what is hidden in a simulated room."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.layers.building import KINDS, build_ldi
from scene_graph_ros.layers.ldi import ROOM, Ldi
from scene_graph_ros.layers.memory import Memory
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sim.render import Renderer
from scene_graph_ros.sim.rooms import Room, make_room
from scene_graph_ros.sim.walk import path, walk

AHEAD = 3  # frames
EVERY = 4


def psnr(errors: Sequence[Array]) -> float:
    """Of all these differences of 8-bit colour together."""
    squares = sum(float(np.square(error, dtype=float).sum()) for error in errors)
    return float(10 * np.log10(255**2 * sum(error.size for error in errors) / squares))


def regions(source: Frame, later: Frame, filled: Ldi, single: Ldi) -> list[Array]:
    """A later frame's pixels within the source's view, the disoccluded ones, and the margin's.

    A pixel is disoccluded if the single layer does not reach it. Every method is scored on these.
    """
    move, camera = _between(source, later), source.camera
    points = transform(move, later.camera.unproject(filled.render(move, later.camera).depth))
    pixels, size = (
        camera.project(np.maximum(points, (-1e9, -1e9, 1e-3))),
        (camera.width, camera.height),
    )
    beyond = np.maximum(-pixels, pixels + 1 - size).max(axis=2)
    holes = single.render(move, later.camera).invented
    return [beyond < 0, (beyond < 0) & holes, (beyond > 0) & (beyond < filled.margin)]


def _between(source: Frame, later: Frame) -> Array:
    assert source.world_T_camera is not None and later.world_T_camera is not None
    return invert(source.world_T_camera) @ later.world_T_camera


def predictions(frames: Sequence[Frame]) -> dict[str, list[float]]:
    """For each kind of LDI: dB in each of the `regions`, then flicker in the disoccluded one.

    Flicker is the mean change of colour when the same view is drawn from the next frame's LDI.
    """
    memory, before = Memory(), dict[str, Ldi]()
    errors: dict[str, list[list[Array]]] = defaultdict(list)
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


def _second_layer(room: Room, frame: Frame, eye: Array) -> tuple[Array, Array]:
    """The true colour and depth behind the nearest object of each pixel; 0 where there is none."""
    assert frame.masks
    color, depth = np.zeros((*frame.depth.shape, 3), np.uint8), np.zeros_like(frame.depth)
    for item in room.items:
        if (own := frame.masks.ids == item.id).any():
            rest = replace(room, items=tuple(other for other in room.items if other != item))
            rays = frame.camera.unproject(np.ones_like(depth))[own] @ eye[:3, :3].T
            view = Renderer(rest).cast(eye[:3, 3], rays[None])
            color[own], depth[own] = view.color[0], view.depth[0]
    return color, depth


def hidden_surfaces(seeds: Sequence[int] = range(6), views: int = 4) -> Iterator[str]:
    """The thesis's second-layer errors (Tables 3.3 and 3.4), and removing every object."""
    errors: dict[str, tuple[list[Array], ...]] = defaultdict(lambda: ([], []))
    for room in map(make_room, seeds):
        empty, eyes = Renderer(replace(room, items=())), path(room, 0, views)
        for frame, eye in zip(walk(room, frames=views), eyes, strict=True):
            color, depth = _second_layer(room, frame, eye)
            bare, covered = empty.view(frame.camera, eye), depth > 0
            for source, given in (
                ('true masks', frame),
                ('own segments', replace(frame, masks=None)),
            ):
                ldi = build_ldi(given, layers='objects')
                for task, ours, truth in (
                    ('second layer', _peeled(ldi), (color, depth)),
                    ('all objects removed', ldi.room(), bare[:2]),
                ):
                    view, rows = ours.render(np.eye(4)), errors[f'{task}, {source}']
                    rows[0].append((view.color.astype(np.int16) - truth[0])[covered])
                    rows[1].append((view.depth - truth[1])[covered])
    yield f'{views * len(seeds)} simulated views, behind objects; mean error and RMSE:'
    for name, parts in sorted(errors.items(), reverse=True):
        rgb, metres = (np.concatenate(part).astype(float) for part in parts)
        figures = [(abs(e).mean(), np.sqrt((e**2).mean())) for e in (metres, rgb)]
        yield '  {}: depth {:.3f} and {:.3f} m, RGB {:.1f} and {:.1f}'.format(
            name, *figures[0], *figures[1]
        )


def _peeled(ldi: Ldi) -> Ldi:
    """Without the nearest object at each pixel."""
    assert ldi.ids is not None
    return replace(ldi, disparity=ldi.disparity * ((ldi.ids != ldi.ids[0]) | (ldi.ids == ROOM)))
