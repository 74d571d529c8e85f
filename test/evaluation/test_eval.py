import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from distributed import Client, LocalCluster
from scenes import BOX, ROOM, VASE, clean, frames

import scene_graph_ros as sg
from scene_graph_ros.cli.main import main
from scene_graph_ros.evaluation import truth
from scene_graph_ros.evaluation.metrics import differences, tolerances
from scene_graph_ros.evaluation.runs import Run
from scene_graph_ros.sim.bag import messages, write_bag


def evaluate(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(['eval', '--detector', 'none', *map(str, arguments)])
    return ended.value.code or 0


@pytest.fixture(scope='module')
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp('bags')
    write_bag(folder / '<b>one', messages(frames()[:2]))
    write_bag(folder / 'two', clean())
    ROOM.graph().save(folder / 'two.truth.json')
    (folder / 'broken.mcap').write_bytes(b'\x89MCAP0\r\nnot a bag')
    return folder


def test_a_folder_is_scored_past_a_bad_bag_and_not_twice(bags, tmp_path, capsys):
    assert evaluate(bags, '--out', tmp_path, '--workers', 1) == 1
    one, broken, two = Run.load(tmp_path).recordings
    assert 'broken.mcap' in broken.error
    assert 'object recall' not in one.figures
    assert one.figures['unusable frames'] == 0
    assert two.figures['view gain'] > 3
    assert (two.figures['halves agreement'], two.figures['unusable frames']) == (1, 0)
    assert two.figures['latency'] > 0
    wanted = {'recall of any label': 1, 'object recall': 0.25, 'false pose': 0}
    assert wanted.items() <= two.figures.items()
    assert two.figures['id stability'] > 0.9
    assert two.predicates['standing on'].recall == 1
    page = (tmp_path / 'report.html').read_text()
    assert ('&lt;b&gt;one' in page, '<b>one' in page, page.count('<img')) == (True, False, 4)

    capsys.readouterr()
    assert evaluate(bags, '--out', tmp_path) == 1
    assert capsys.readouterr().out.count('(done before)') == 2

    worse = '--set', 'map.max_depth=2', '--end', 0.2, '--out', tmp_path / 'worse'
    assert evaluate(bags / 'two', *worse, '--against', tmp_path) == 3
    assert 'Regression: two: recall of any label is' in capsys.readouterr().out


def test_recordings_are_scored_in_local_workers_by_default(tmp_path, monkeypatch):
    pools = []
    monkeypatch.setattr(
        'distributed.LocalCluster', lambda **given: pools.append(given) or LocalCluster(**given)
    )
    for name in 'ab':
        (tmp_path / f'{name}.mcap').write_text('not a bag')
    assert evaluate(tmp_path, '--out', tmp_path / 'out') == 1
    assert [(pool['n_workers'], pool['host']) for pool in pools] == [(2, '127.0.0.1')]
    assert [one.name in one.error for one in Run.load(tmp_path / 'out').recordings] == [True, True]


def test_a_cluster_outlives_a_killed_worker(bags, tmp_path):
    options = {'host': '127.0.0.1', 'dashboard_address': '127.0.0.1:0', 'memory_limit': None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        line = [
            sys.executable,
            '-m',
            'scene_graph_ros',
            'eval',
            bags / '<b>one',
            '--detector',
            'none',
        ]
        pids = client.run(os.getpid)
        with subprocess.Popen(
            [*line, '--out', tmp_path, '--scheduler', cluster.scheduler_address]
        ) as run:
            while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
                assert run.poll() is None
                time.sleep(0.02)
            os.kill(pids[busy[0]], signal.SIGKILL)
    assert run.returncode == 0
    assert Run.load(tmp_path).figures['<b>one']['unusable frames'] == 0


def test_only_a_loss_past_the_tolerance_regresses():
    before = {
        'a': {'box iou': 0.8, 'view psnr': 20, 'position error': 0.1, 'latency': 10, 'localized': 1}
    }
    after = {'a': {'box iou': 0.75, 'view psnr': 19.4, 'position error': 0.0, 'latency': 99}}

    def regressed(*texts):
        return {
            one.metric for one in differences(before, after, tolerances(texts)) if one.regressed
        }

    assert regressed() == {'view psnr', 'localized'}
    assert regressed('0.01', 'View_PSNR=1', 'latency=50') == {'box iou', 'latency', 'localized'}
    before['a']['box iou'] = float('nan')
    assert 'box iou' in regressed()
    with pytest.raises(sg.InputError, match="did you mean 'latency'"):
        tolerances(['latncy=3'])


def test_figures_against_a_truth_are_those_worked_by_hand():
    true = ROOM.graph()
    half = replace(BOX.box, size=(0.2, 0.5, 0.4))
    nodes = [replace(n, box=half) if n.id == BOX.id else n for n in true.nodes if n.id != VASE.id]
    ours = sg.relate(sg.SceneGraph(nodes, view_yaw=2))
    figures = truth.object_figures(ours, true)
    assert list(figures.values()) == pytest.approx([1, 0.75, 2.5 / 3, 0.75])
    scores = truth.predicate_scores(ours, true)
    assert scores['standing on'] == (3, 3, 3)
    assert scores['left'].f1 == 1
    renamed = replace(
        true, edges=(), nodes=[replace(n, id=99) if n.id == BOX.id else n for n in true.nodes]
    )
    assert truth.id_stability([true, true, renamed], true) == 7 / 8


def test_a_run_of_a_newer_version_is_refused(tmp_path):
    (tmp_path / 'results.json').write_text(json.dumps({'version': 2, 'recordings': []}))
    with pytest.raises(sg.InputError, match='version'):
        Run.load(tmp_path)
