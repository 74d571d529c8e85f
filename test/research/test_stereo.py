import json
import re

import cv2
import numpy as np
import pytest

import scene_graph_ros as sg
from scene_graph_ros.research.tables import stereo

RIG = {'f': 200, 'cx_left': 80, 'cx_right': 80, 'cy': 60, 'baseline': 0.1}


def test_a_panel_before_a_wall_is_warped_better_than_by_the_splat(tmp_path, monkeypatch):
    monkeypatch.setattr(stereo, 'HOLES', 2)
    (folder := tmp_path / 'panel').mkdir()
    (folder / 'rig.json').write_text(json.dumps(RIG))
    depth = np.full((120, 160), 4000, np.uint16)
    depth[30:90, 60:110] = 1000
    cv2.imwrite(str(folder / 'left.depth.png'), depth)
    for name, left in (('left', 60), ('right', 40)):
        color = np.full((120, 160, 3), 200, np.uint8)
        color[30:90, left : left + 50] = 40
        cv2.imwrite(str(folder / f'{name}.png'), color)
    text = '\n'.join(stereo.table(tmp_path, sg.Config()))
    assert float(re.search(r'two: \S+, (\S+)', text)[1]) > 3
    assert float(re.search(r'learned: \S+, (\S+),', text)[1]) < 0.3


@pytest.mark.parametrize('rig', [None, [], {**RIG, 'f': 'long'}, {'f': 200}])
def test_a_missing_or_wrong_rig_is_named(tmp_path, rig):
    (tmp_path / 'pair').mkdir()
    if rig is not None:
        (tmp_path / 'pair/rig.json').write_text(json.dumps(rig))
    with pytest.raises(sg.InputError, match=r'rig\.json'):
        stereo.read_pairs(tmp_path, sg.Config())
