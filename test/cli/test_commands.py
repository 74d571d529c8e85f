import json
import shlex

import numpy as np
import pytest
import trimesh
from scenes import RAW_DEPTH, assert_same, clean, command, frames, image, swapped, without

from scene_graph_ros import Config, SceneGraph
from scene_graph_ros.cli.jobs.demo import WAKING
from scene_graph_ros.cli.main import app, main
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.sim.bag import COLOR, DEPTH, write_bag


@pytest.fixture(scope='module')
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp('mes données')
    millimetres = [(RAW_DEPTH, f.stamp, image(f.stamp, '32FC1', f.depth * 1000)) for f in frames()]
    write_bag(folder / 'good', clean())
    write_bag(folder / 'flat', without(clean(), DEPTH))
    write_bag(folder / 'scaled', swapped(DEPTH, millimetres))
    (folder / 'bad.json').write_text('{"nodes": [{"id": 1}]}')
    (folder / 'no model').mkdir()
    return folder


def test_replay_writes_the_graph_its_settings_a_labelled_cloud_and_a_report(folder, tmp_path):
    done = command('replay', folder / 'good', '--out', tmp_path, '--detector', 'none')
    assert done.returncode == 0
    assert DEPTH in done.stderr
    assert str(tmp_path / 'report.html') in done.stdout
    graph = SceneGraph.load(tmp_path / 'graph.json')
    assert_same(graph)
    assert Config.load(tmp_path / 'settings.yaml') == Config.load(None, {'detector.model': 'none'})
    cloud = trimesh.load(tmp_path / 'cloud.ply')
    ids, (table,) = cloud.metadata['_ply_raw']['vertex']['data']['node'], graph.find('table')
    assert set(np.unique(ids)) - {0} == {node.id for node in graph.nodes}
    assert table.box.contains(cloud.vertices[ids == table.id], 0.05).mean() > 0.95


@pytest.mark.parametrize(
    ('line', 'cause'),
    [
        ('replay missing --out out', 'missing: No such file'),
        ('replay flat --out out', 'no depth image'),
        ('replay scaled --out out', 'input.depth_scale to 1000'),
        ('replay good --out out --detector "no model"', 'cannot load the model'),
        ('replay good --out out --set map.voxel=1', "did you mean 'map.voxel_size'"),
        ('replay good --out bad.json/out', 'cannot write'),
        ('export bad.json --out out.dot', 'nodes.0.label'),
        ('export bad.json --out bad.json', 'would replace'),
        ('places list --store none.db', 'there is no store'),
        ('localize bad.json --store bad.json', 'not a store of places'),
        ('tidy bad.json --out out', 'nodes.0.label'),
        ('furnish bedrom --size 4x3 --out out', 'The known ones are bathroom, bedroom'),
        ('train tidy --out out', 'with --data'),
        ('eval --table edit', "did you mean 'edits'"),
        ('bench streem', "did you mean 'stream'"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(
    folder, line, cause, monkeypatch, capfd, caplog, recwarn
):
    before = sorted(folder.iterdir())
    monkeypatch.chdir(folder)
    with pytest.raises(SystemExit) as ended:
        main(shlex.split(line))
    (said,) = ended.value.code.splitlines()
    assert cause in said
    assert (*capfd.readouterr(), caplog.text) == ('', '', '')
    assert not [one for one in recwarn if issubclass(one.category, (UserWarning, RuntimeWarning))]
    assert sorted(folder.iterdir()) == before


def test_the_program_prints_that_line_alone_and_exits_with_1(folder):
    done = command('replay', 'scaled', '--out', 'out', cwd=folder)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, '', 1)
    assert done.stderr.startswith('error: ')


def test_the_doctor_describes_a_good_bag(folder):
    done = command('doctor', folder / 'good')
    assert done.returncode == 0
    (row,) = (line for line in done.stdout.splitlines() if line.startswith(COLOR))
    assert row.split()[1:6] == ['CompressedImage', 'colour', '5.0', 'Hz', 'rgb8;']
    assert 'TF chain: map > base_link > camera_color_optical_frame' in done.stdout
    assert 'Colour stamps: +0.0 ms' in done.stdout
    assert "Up: z in 'map'" in done.stdout


def test_the_doctors_command_fixes_the_problem(folder, tmp_path):
    done = command('doctor', folder / 'scaled')
    assert done.returncode == 1
    fix = shlex.split(done.stdout.rpartition('Try: scene-graph ')[2])
    app([*fix, '--detector', 'none', '--out', str(tmp_path)], standalone_mode=False)
    assert_same(SceneGraph.load(tmp_path / 'graph.json'))


def test_the_doctor_offers_no_command_for_a_real_bag_without_depth(data):
    done = command('doctor', data / 'bags/colour-only.bag')
    assert done.returncode == 1
    assert 'Problem: no depth image' in done.stdout
    assert 'Try:' not in done.stdout


def test_the_demo_maps_a_simulated_room_with_the_detector(tmp_path):
    from scene_graph_ros.evaluation.objects import score_objects

    done = command('demo', '--out', tmp_path)
    score = score_objects(
        *(SceneGraph.load(tmp_path / f'{name}.json') for name in ('graph', 'bag.truth'))
    )
    assert score.f1 > 0.5
    assert str(score) in done.stdout
    assert str(tmp_path / 'report.html') in done.stdout
    assert done.stdout.splitlines()[-1].endswith(f'scene-graph editor {tmp_path}')
    assert list(tmp_path.glob('bag/*.mcap'))
    assert (tmp_path / 'tidy/report.html').exists()
    found = json.loads((tmp_path / 'second_visit/matches.json').read_text())['matches'][0]
    assert found['name'] == 'the first visit'
    np.testing.assert_allclose(found['map_T_query'] @ yaw_pose(*WAKING), np.eye(4), atol=0.05)
