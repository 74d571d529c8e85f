"""Shots of a real room, with what is hidden warped in from its other frames (thesis 3.2.1)."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from rich.progress import track

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import make_folder
from scene_graph_ros.geometry.arrays import Colors, Ids, Points
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.ldi.image import ROOM
from scene_graph_ros.rendering.ldi.instances import find_instances
from scene_graph_ros.rendering.ldi.repair import repaired, shrunk
from scene_graph_ros.rendering.ldi.sheets import Canvas
from scene_graph_ros.research.training.loop import CONSOLE
from scene_graph_ros.research.training.shots import HEIGHT, LAYERS, WIDTH, Shot
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.recording import Recording, fingerprint, recordings_in

MOST, OTHERS = 300, 24  # shots of one recording, and the frames that are warped into each
APART = 1.05  # a hidden surface is this many times as far as the one before it


class _Seen(NamedTuple):
    shot: Shot  # with one layer
    points: Points
    colors: Colors
    ids: Ids


def recorded(path: Path, folder: Path, config: Config) -> list[Path]:
    """The files of the shots of a recording, or of a folder of them. They are kept in `folder`."""
    files = []
    for one in recordings_in(path):
        name = hashlib.sha256(f'{fingerprint(one)}{config.input}'.encode()).hexdigest()[:12]
        if not (folder / f'{name}_0.npz').exists():
            seen = _surfaces(one, config)
            make_folder(folder)
            for i in track(range(len(seen))[::-1], f'Warping {one.name}', console=CONSOLE):
                _peeled(seen, i).save(folder / f'{name}_{i}.npz')
        files += sorted(folder.glob(f'{name}_*.npz'))
    return files


def _surfaces(path: Path, config: Config) -> list[_Seen]:
    with Recording(path, config.input) as recording:
        mapper, frames = Mapper(config), []
        for number, scan in enumerate(recording):
            mapper.add(scan)
            wanted = number % -(-recording.count // MOST) == 0
            if wanted and isinstance(scan, Frame) and scan.color is not None:
                frames.append(_cropped(scan))
    if len(frames) < 2:
        raise InputError(f'{path} needs at least two frames with colour, depth and a pose')
    graph = mapper.graph()
    return [_seen(frame, graph) for frame in frames if frame.depth.any()]


def _cropped(frame: Frame) -> Frame:
    """The frame's centre, at twice the size of a training view."""
    assert frame.color is not None
    scale = max(2 * WIDTH / frame.camera.width, 2 * HEIGHT / frame.camera.height)
    size = round(scale * frame.camera.width), round(scale * frame.camera.height)
    camera, x, y = frame.camera.resized(*size), size[0] // 2 - WIDTH, size[1] // 2 - HEIGHT
    window = np.s_[y : y + 2 * HEIGHT, x : x + 2 * WIDTH]
    return replace(
        frame,
        color=resized(frame.color, *size)[window],
        depth=cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST_EXACT)[window],
        camera=replace(
            camera, width=2 * WIDTH, height=2 * HEIGHT, cx=camera.cx - x, cy=camera.cy - y
        ),
        masks=None,
    )


def _seen(frame: Frame, graph: SceneGraph) -> _Seen:
    assert frame.color is not None and frame.world_T_camera is not None
    canvas = Canvas.of(
        frame.color, repaired(frame.color, frame.depth, frame.camera.fx), frame.camera
    )
    instances, camera = find_instances(frame, canvas, graph), canvas.camera.padded(-canvas.pad)
    color, ids = canvas.color[canvas.inner], instances.ids[canvas.inner]
    depth, known = reciprocal(shrunk(reciprocal(frame.depth))), {node.id for node in graph.nodes}
    nodes = [
        Node(i, label, graph.node(i).box) if i in known else Node(i, UNNAMED)
        for i, label in instances.labels.items()
    ]
    shot = Shot(
        camera, frame.world_T_camera, color[None], depth[None], ids[None], depth, SceneGraph(nodes)
    )
    shared = (depth > 0) & (ids >= 0) & (ids == instances.cores[canvas.inner])
    points = transform(frame.world_T_camera, camera.unproject(depth)[shared])
    return _Seen(shot, points, color[shared], ids[shared])


def _peeled(seen: list[_Seen], number: int) -> Shot:
    """Depth peeling: each layer is the next surface behind that belongs to another instance."""
    shot = seen[number].shot
    others = [seen[i] for i in range(number % 3, len(seen), max(len(seen) // OTHERS, 1))] or seen
    points, colors, ids = (np.concatenate([one[i] for one in others]) for i in (1, 2, 3))
    points = transform(invert(shot.world_T_camera), points)
    u, v = np.rint(shot.camera.project(np.maximum(points, (-1e6, -1e6, 1e-3)))).T
    inside = np.flatnonzero((points[:, 2] > 0.2) & (u >= 0) & (u < WIDTH) & (v >= 0) & (v < HEIGHT))
    left = inside[np.argsort(-points[inside, 2])]  # so that the nearest is written last
    pixels = (v * WIDTH + u)[left].astype(int)
    stack = [
        np.pad(image.reshape(1, WIDTH * HEIGHT, -1), ((0, LAYERS - 1), (0, 0), (0, 0)))
        for image in (shot.colors, shot.depths, shot.ids)
    ]
    for layer in range(1, LAYERS):
        depth, owner = stack[1][layer - 1, pixels, 0], stack[2][layer - 1, pixels, 0]
        behind = (
            (depth > 0) & (owner != ROOM) & (owner != ids[left]) & (points[left, 2] > APART * depth)
        )
        left, pixels = left[behind], pixels[behind]
        for image, values in zip(stack, (colors, points[:, 2:], ids[:, None]), strict=True):
            image[layer, pixels] = values[left]
    shape = LAYERS, HEIGHT, WIDTH
    return replace(
        shot,
        colors=stack[0].reshape(*shape, 3),
        depths=stack[1].reshape(shape),
        ids=stack[2].reshape(shape),
    )
