import runpy
from pathlib import Path

import numpy as np
from PIL import Image

from scene_graph_ros import SceneGraph

EXAMPLES = Path(__file__).parents[1] / 'examples'


def test_the_examples_that_need_no_ros_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ('01_map_frames.py', '04_stereo_from_one_frame.py', '06_goal_image.py'):
        monkeypatch.setattr('sys.argv', [name])
        runpy.run_path(str(EXAMPLES / name), run_name='__main__')  # here, to import torch once
    assert SceneGraph.load(tmp_path / 'graph.json').find('sofa', 'standing on', 'floor')
    assert Image.open(tmp_path / 'stereo.png').size == (1280, 480)
    before, after = np.hsplit(np.asarray(Image.open(tmp_path / 'goal.png')), 2)
    assert 0 < (before != after).any(axis=2).mean() < 0.3
