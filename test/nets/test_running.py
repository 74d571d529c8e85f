"""The tests for `cuda` run wherever there is one. Half precision is also tried on the CPU."""

import numpy as np
import pytest
import torch
from devices import DEVICES, GPU
from graphs import study
from scenes import BOX, ROOM, clean_graph, visit

import scene_graph_ros as sg
from scene_graph_ros.nets.device import IN_USE
from scene_graph_ros.nets.running import Runner
from scene_graph_ros.research.tables.naming import named_by_points


def on(device):
    return sg.Config(
        compute={'device': device},
        ldi={'quality': 'learned'},
        images={'inpaint': 'learned'},
        goal={'network': True},
    )


def photo():
    return sg.Frame(color=visit()[0].color, camera=visit()[0].camera)


JOBS = {
    'inpaint': lambda c: sg.inpaint(visit()[0], visit()[0].masks.ids == BOX.id, c).depth,
    'objects': lambda c: sg.build_ldi(visit()[0], layers='objects', config=c).object_layer(0).depth,
    'depth': lambda c: sg.predict_depth(photo(), c).depth,
    'simsg': lambda c: (
        sg.goal_image(photo(), ['add vase'], sg.SceneGraph(FLAT, frame_id=''), config=c).color
    ),
    'shadows': lambda c: (
        sg.goal_image(
            visit()[0], [f'remove {BOX.id}'], sg.relate(ROOM.graph()), config=c.changed(EDGES)
        ).color
    ),
    'layout': lambda c: sg.imagine(study(), ['add chair on floor'], config=c).moves[0].end.size,
    'graphs': lambda c: np.add(list(sg.surprise(study(), c).values()), 1),
    'sgpn': lambda c: [n.confidence or 1 for n in named_by_points(clean_graph(), c)],
}
EDGES = {'images.segmenter': 'none'}
FLAT = sg.Node(1, 'floor'), sg.Node(2, 'wall')


@pytest.mark.parametrize('model', JOBS)
@pytest.mark.parametrize('device', DEVICES)
def test_half_precision_gives_the_same_results(model, device, monkeypatch):
    wanted = np.asarray(JOBS[model](on('cpu')), float)
    monkeypatch.setattr('scene_graph_ros.nets.running.HALVED', ('cpu', 'cuda'))
    assert abs(JOBS[model](on(device)) - wanted).mean() < 0.04 * wanted.mean()
    assert IN_USE[model].startswith(device)


@pytest.mark.parametrize('model', JOBS)
def test_a_gpu_that_is_not_there_is_an_error(model):
    with pytest.raises(sg.InputError, match=r'compute\.device'):
        JOBS[model](on('cuda:99'))


class Hungry(torch.nn.Linear):
    """Asks for more than any GPU has."""

    def forward(self, values):
        if values.is_cuda:
            torch.empty(1 << 42, device=values.device)
        return super().forward(values)


@GPU
def test_a_full_gpu_is_left_for_the_cpu():
    run = Runner(net := Hungry(2, 2), 'hungry', torch.device('cuda'))
    assert torch.equal(run(net, torch.zeros(2)), net.bias)
    assert IN_USE['hungry'] == 'cpu, since cuda was full'
