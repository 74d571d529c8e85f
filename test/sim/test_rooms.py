from itertools import combinations

import numpy as np
import pytest

from scene_graph_ros import Camera
from scene_graph_ros.catalogue.models import FOLDER
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.sim.rooms import change_room, make_room
from scene_graph_ros.sim.walk import walk


@pytest.mark.parametrize('seed', range(8))
def test_rooms_vary_by_seed_and_are_possible(seed):
    assert make_room(seed) == make_room(seed) != make_room(seed + 4)
    for room in (make_room(seed), change_room(make_room(seed), 1)):
        supports = room.graph().supports()
        assert all(item.id in supports for item in room.items)
        assert all(supports[item.id].object == item.on for item in room.items if item.on)
        for a, b in combinations(room.items, 2):
            assert a.box.shared_volume(b.box) < 1e-6 or 'chair' in (a.label, b.label)


def test_masks_depth_and_boxes_agree():
    room, camera = make_room(1), Camera(width=160, height=120, fx=115, fy=115, cx=79.5, cy=59.5)
    inside = []
    for frame in walk(room, frames=6, camera=camera):
        points = transform(frame.world_T_camera, camera.unproject(frame.depth))
        for item in room.items:
            inside += list(
                item.box.contains(points[(frame.masks.ids == item.id) & (frame.depth > 0)], 0.1)
            )
    assert len(inside) > 1000
    assert np.mean(inside) > 0.99


def test_every_model_is_credited():
    credits = (FOLDER / 'CREDITS.md').read_text()
    assert all(f'| {file.stem} |' in credits for file in FOLDER.glob('*_*.npz'))
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 10e6
