"""Pictures of crowded rooms as the mapper would look at them, with each pixel's true object."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.catalogue.layouts import shell
from scene_graph_ros.geometry.arrays import ColorImage, Ids, Points
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.mapping.frontend.keyframes import Crop
from scene_graph_ros.research.training.crowds import crowded_room
from scene_graph_ros.research.training.props import Props
from scene_graph_ros.research.training.shots import exposed, viewpoint
from scene_graph_ros.sim.render import SimulatedView

WIDTH, HEIGHT = 512, 384
NOMINAL = Camera(width=WIDTH, height=HEIGHT, fx=420, fy=420, cx=255.5, cy=191.5)
WALLS = [node.id for node in shell((1, 1), 1) if node.label == 'wall']
PER_ROOM = 4  # viewpoints


class CrowdView(NamedTuple):
    """`zoom` is a window for a second, closer look."""

    color: ColorImage
    points: Points  # (H, W, 3), near enough to tell which pixels are neighbours
    ids: Ids
    zoom: Crop


def crowd_views(number: int, props: Props) -> Iterator[CrowdView]:
    rng, (room, renderer) = np.random.default_rng([number, 13]), crowded_room(number, props)
    for _ in range(PER_ROOM):
        focal = WIDTH / 2 / math.tan(math.radians(rng.uniform(50, 75)) / 2)
        camera = replace(NOMINAL, fx=focal, fy=focal)
        views = (renderer.view(camera, viewpoint(room, renderer, rng)) for _ in range(2))
        view = max(views, key=lambda one: len(np.unique(one.ids[::32, ::32])))
        props.photographs.append(view.color)
        left, top = rng.uniform(0, 0.5, 2).tolist()
        zoom = Crop(left, top, 0.5)
        points = NOMINAL.unproject(view.depth)
        yield CrowdView(photographed(view, rng), points, true_ids(view), zoom)


def true_ids(view: SimulatedView) -> Ids:
    """Each pixel's object. All walls have the first one's id, since geometry tells them apart."""
    return np.where(np.isin(view.ids, WALLS), WALLS[0], view.ids)


def photographed(view: SimulatedView, rng: np.random.Generator) -> ColorImage:
    """With shade in corners, glare, blur and compression, none of which parts two objects."""
    behind = (view.depth - cv2.blur(view.depth, (41, 41))).clip(0, 0.15) / 0.15
    lit = view.color * (1 - rng.uniform(0, 0.45) * behind)[..., None]
    glare = cv2.resize(rng.random((9, 12), np.float32) ** 8, (WIDTH, HEIGHT))
    lit += (rng.uniform(0, 130) * glare * view.slant**2)[..., None]
    color = exposed(lit[None].astype(np.float32), rng)[0]
    across, down = rng.lognormal(-0.1, 0.55, 2).tolist()
    color = cv2.GaussianBlur(color, (0, 0), across, sigmaY=down)
    _, data = cv2.imencode('.jpg', color, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
