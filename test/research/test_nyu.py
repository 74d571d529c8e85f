import cv2
import numpy as np
import pytest
from scenes import BLIND, shot

from scene_graph_ros import Config, Node
from scene_graph_ros.geometry.poses import quaternion_xyzw
from scene_graph_ros.research.tables import nyu


def test_a_label_takes_the_narrowest_class_that_nyu_has(data):
    numbers = nyu.class_numbers(data / 'nyu')
    wanted = {'office chair': 5, 'couch': 6, 'fridge': 24, 'tv': 25, 'zorb': 40}
    assert {label: nyu.nyu_class(Node(1, label), numbers) for label in wanted} == wanted


@pytest.mark.parametrize(('labelled', 'score'), [('floor', 1), ('bed', 0)])
def test_a_patch_of_floor_is_right_only_if_it_is_labelled_floor(tmp_path, labelled, score):
    frame, numbers = shot(2), {'wall': 1, 'floor': 2, 'bed': 4}
    eye, truth = frame.world_T_camera, np.zeros((240, 320), np.uint8)
    truth[-30:-10, 150:190] = numbers[labelled]
    for name, pixels in {
        'rgb/a.jpg': frame.color,
        'depth/a.png': (frame.depth * 5000).astype(np.uint16),
        'label40/a.png': truth,
    }.items():
        (tmp_path / name).parent.mkdir()
        cv2.imwrite(str(tmp_path / name), pixels)
    for name, rows in {
        'poses.txt': [['a', *eye[:3, 3], *quaternion_xyzw(eye)]],
        'intrinsics.txt': [frame.camera.lens],
        'classes40.txt': [(number, label) for label, number in numbers.items()],
        'classes894.txt': [(1, 40, 'bottle')],
    }.items():
        (tmp_path / name).write_text('\n'.join(' '.join(map(str, row)) for row in rows))
    lines = nyu.table(tmp_path, Config.load(None, BLIND))
    assert [float(line.split()[-1]) for line in lines] == pytest.approx([score, score], abs=0.02)
