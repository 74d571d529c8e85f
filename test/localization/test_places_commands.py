import json

import cv2
import numpy as np
import pytest
from scenes import mapped, visit
from two_visits import AFTER, BEFORE, ODOM_T_MAP, in_odom

import scene_graph_ros as sg
from scene_graph_ros.cli.main import main
from scene_graph_ros.localization.changes import in_frame
from scene_graph_ros.sim.rooms import change_room, make_room


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main([*line.split(), '--set', 'places.store=places.db', '--set', 'detector.model=none'])
        printed = capsys.readouterr()
        assert not stopped.value.code, printed.err
        return printed.out

    monkeypatch.chdir(tmp_path)
    return run


def test_a_graph_is_stored_found_and_removed(run, tmp_path):
    make_room(0).graph().save('den.json')
    in_frame(change_room(make_room(0), 1).graph(), ODOM_T_MAP).save('now.json')
    run('places add den den.json')
    assert run('places list').startswith('den\t31 nodes')
    assert 'verified' in run('localize now.json')
    (match,) = json.loads((tmp_path / 'out/localize/matches.json').read_text())['matches']
    np.testing.assert_allclose(match['map_T_query'] @ ODOM_T_MAP, np.eye(4), atol=0.03)
    assert cv2.imread('out/localize/alignment.png').std() > 10
    assert run('places remove den') == "Removed 'den'\n"


def test_a_graph_brings_the_map_beside_it_and_two_maps_are_merged(run, tmp_path):
    for name, frames in (('first', visit(BEFORE)[::2]), ('second', in_odom(visit(AFTER)[::2]))):
        (mapper := mapped(frames)).save(f'{name}.npz')
        mapper.graph().save(f'{name}.json')
    run('places add den first.json')
    in_frame(sg.SceneGraph.load('second.json'), ODOM_T_MAP).save('second.json')
    run('places add elsewhere second.json')
    with sg.Places('places.db') as places:
        assert places.place_map('den').free
        assert not places.place_map('elsewhere').free

    before = (tmp_path / 'first.npz').read_bytes()
    assert 'was removed' in run('merge first.npz second.npz')
    merged, first = sg.SceneGraph.load('out/merged/graph.json'), sg.SceneGraph.load('first.json')
    assert merged.find('sofa')[0].id == first.find('sofa')[0].id
    assert (len(merged.find('trash can')), merged.find('vase')) == (1, [])
    assert (tmp_path / 'first.npz').read_bytes() == before
