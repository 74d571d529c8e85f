"""Compiling the kernels of this package ahead of the first real frame."""

import numpy as np

from scene_graph_ros.mapping.warmup import small_room
from scene_graph_ros.rendering.holes.warmup import warm_up_filling
from scene_graph_ros.rendering.ldi.building import build_ldi
from scene_graph_ros.rendering.ldi.image import Ldi
from scene_graph_ros.rendering.ldi.memory import Memory


def warm_up_building() -> Ldi:
    warm_up_filling()
    return build_ldi(small_room(), layers='objects', memory=Memory()).room()


def warm_up() -> None:
    warm_up_building().render(np.eye(4))
