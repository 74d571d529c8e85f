import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from devices import DEVICES
from scenes import BLIND, BOX, CAMERA, ROOM, SOFA, TABLE, frames, pose_at, renderer

import scene_graph_ros as sg
from scene_graph_ros.cli.jobs.train import OF_IMAGES, train_to
from scene_graph_ros.nets import stored
from scene_graph_ros.research.training.images import Recipe
from scene_graph_ros.research.training.recorded import recorded
from scene_graph_ros.research.training.shots import Shot
from scene_graph_ros.sim.bag import messages, write_bag

CONFIG = sg.Config.load(None, BLIND)


@pytest.fixture(scope='module')
def folder(tmp_path_factory):
    write_bag((folder := tmp_path_factory.mktemp('tuning')) / 'bag', messages(frames()[::2]))
    return folder


def test_simulated_layers_are_the_room_with_things_peeled_away():
    view, eye = renderer(ROOM).layers(CAMERA, pose_at(2), 4), pose_at(2)
    for layer, room in ((0, ROOM), (1, replace(ROOM, items=(SOFA, TABLE)))):
        wanted, own = renderer(room).view(CAMERA, eye), view.ids[0] == BOX.id
        assert np.median(abs(view.depth[layer] - wanted.depth)[own]) < 1e-4
        assert (view.ids[layer] == wanted.ids)[own].mean() > 0.99


def test_what_is_hidden_is_warped_in_from_other_frames(folder):
    shot = Shot.load(recorded(folder / 'bag', folder / 'shots', CONFIG)[1])
    true = renderer(ROOM).layers(shot.camera, shot.world_T_camera, 4)
    found = (shot.depths[1] > 0) & (true.depth[1] > 0)
    assert found.sum() > 0.2 * (true.depth[1] > 0).sum()
    assert np.median(abs(shot.depths[1] - true.depth[1])[found]) < 0.04
    assert np.median(abs(shot.colors[1] - true.color[1].astype(int))[found]) < 10


@pytest.mark.parametrize('model', OF_IMAGES)
@pytest.mark.parametrize('device', DEVICES)
def test_our_weights_are_fine_tuned_on_a_bag(folder, model, device):
    train_to(
        model, Recipe(folder / 'bag', folder, CONFIG.changed({'compute.device': device})), 2, 0
    )
    ours, shipped = (stored.read(stored.path_of(model, one), model)[0] for one in (str(folder), ''))
    assert 0 < max(abs(ours[name] - shipped[name]).max() for name in shipped) < 0.01


def test_two_processes_train_one_model_under_torchrun(tmp_path):
    ROOM.graph().save(tmp_path / 'room.json')
    line = ['-m', 'scene_graph_ros', 'train', 'graphs', '--steps', '3', '--device', 'cpu']
    run = [
        sys.executable,
        '-m',
        'torch.distributed.run',
        '--nproc-per-node',
        '2',
        '--local-addr',
        '127.0.0.1',
    ]
    meeting = ['--rdzv-backend', 'c10d', '--rdzv-endpoint', '127.0.0.1:0']
    data = ['--data', tmp_path / 'room.json', '--out', tmp_path / 'two']
    subprocess.run(
        [*run, *meeting, *line, *data], check=True, env=os.environ | {'GLOO_SOCKET_IFNAME': 'lo'}
    )
    train_to(
        'graphs',
        Recipe(tmp_path / 'room.json', tmp_path / 'one', sg.Config(compute={'device': 'cpu'})),
        3,
        0,
    )
    one, two = (
        stored.read(tmp_path / name / 'graphs.safetensors', 'graphs')[0] for name in ('one', 'two')
    )
    assert 0 < max(abs(one[name] - two[name]).max() for name in one) < 0.05
