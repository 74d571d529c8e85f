"""Simulated scans for the point network: artists' rooms, as our own mapper finds them.

Rooms and meshes are both split, so a held-out scan shares neither with a training scan.
"""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import track

from scene_graph_ros.config import Config
from scene_graph_ros.evaluation.matching import labelled
from scene_graph_ros.files import make_folder
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.grid import one_per_cell
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.relations import relate
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.research.training.loop import CONSOLE
from scene_graph_ros.research.training.rooms import furnished_room, furniture_of
from scene_graph_ros.sensors.frame import Cloud
from scene_graph_ros.sim.render import Renderer
from scene_graph_ros.sim.walk import walk

SCANS, HELD_OUT_SCANS = 900, 60
CAMERA = Camera(width=320, height=240, fx=230.0, fy=230.0, cx=159.5, cy=119.5)
FRAMES = (20, 44)


def scans(folder: Path, held_out: bool, count: int | None = None) -> list[SceneGraph]:
    """Simulated scans with their true labels. Each is cached in `folder`."""
    make_folder(folder)
    names = range(count or (HELD_OUT_SCANS if held_out else SCANS))
    files = [folder / f'{"held_out" if held_out else "training"}_{number}.json' for number in names]
    for number in track([n for n in names if not files[n].exists()], 'Scanning', console=CONSOLE):
        _scan(number, held_out).save(files[number])
    return list(map(SceneGraph.load, files))


def _scan(number: int, held_out: bool) -> SceneGraph:
    """The mapper's nodes with the true labels and edges. Every other scan goes in as one cloud."""
    rng = np.random.default_rng([number, held_out])
    room, mapper = furnished_room(number, held_out, rng), Mapper(Config(detector={'model': 'none'}))
    renderer = Renderer(room, furniture_of(held_out).mesh)
    frames = walk(room, frames=int(rng.integers(*FRAMES)), camera=CAMERA, renderer=renderer)
    seen = []
    for frame in frames:
        assert frame.world_T_camera is not None
        if number % 2:
            mapper.add(replace(frame, color=None, masks=None))
        else:
            points = CAMERA.unproject(frame.depth)[(frame.depth > 0) & (frame.depth < 4.5)]
            seen.append(transform(frame.world_T_camera, points[::2]))
    if seen:
        cloud = np.vstack(seen)
        mapper.add(Cloud(points=cloud[one_per_cell(cloud, rng.uniform(0.02, 0.03))]))
    truth = relate(replace(room.graph(), view_yaw=rng.uniform(-math.pi, math.pi)))
    return labelled(mapper.graph(), truth)
