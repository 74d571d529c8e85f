import re

from scenes import BLIND

from scene_graph_ros import Config, Node
from scene_graph_ros.research.tables import nyu


def test_a_label_takes_the_narrowest_class_that_nyu_has(data):
    numbers = nyu.class_numbers(data / 'nyu')
    wanted = {'office chair': 5, 'couch': 6, 'fridge': 24, 'tv': 25, 'zorb': 40}
    assert {label: nyu.nyu_class(Node(1, label), numbers) for label in wanted} == wanted


def test_geometry_alone_gets_the_walls_and_floor_of_a_real_view_right(data, tmp_path):
    for path in (data / 'nyu').iterdir():
        if path.name != 'poses.txt':
            (tmp_path / path.name).symlink_to(path)
    (tmp_path / 'poses.txt').write_text((data / 'nyu/poses.txt').read_text().splitlines()[2])
    first, second = nyu.table(tmp_path, Config.load(None, BLIND))
    assert first.startswith('1 frames')
    assert 0.2 < float(re.findall(r'[\d.]+', second)[0]) < 0.9
