"""Training the networks that learn from crowded rooms, on a small library of plain meshes."""

import zipfile

import numpy as np
import pytest
import torch
import trimesh

import scene_graph_ros as sg
from scene_graph_ros.catalogue.models import Mesh
from scene_graph_ros.catalogue.sweethome import pieces
from scene_graph_ros.cli.jobs.train import train_to
from scene_graph_ros.geometry.box import BOX_FACES
from scene_graph_ros.mapping.objects.affinity_network import affinity_network, learned_odds
from scene_graph_ros.mapping.objects.cues import CUES, describe_pair
from scene_graph_ros.mapping.objects.regions import AREA, union_size
from scene_graph_ros.nets import stored
from scene_graph_ros.research.training.affinity import AffinityModule
from scene_graph_ros.research.training.crowd_scans import crowd_scans
from scene_graph_ros.research.training.images import Recipe
from scene_graph_ros.research.training.muon import Muon
from scene_graph_ros.research.training.shadows.pairs import Pair, rendered
from scene_graph_ros.research.training.shadows.rays import GOES, STAYS
from scene_graph_ros.research.training.shadows.stages import Stage
from scene_graph_ros.research.training.shadows.tracer import Views
from scene_graph_ros.research.training.shadows.triangles import Triangles

MODELS = 'instances', 'affinity', 'shadows'
LIBRARY = {  # width, depth, height and elevation in centimetres
    'Table': (140, 80, 75, 0), 'Chair': (45, 45, 90, 0), 'Sofa': (180, 85, 80, 0),
    'Cup': (10, 10, 12, 0), 'Mirror': (50, 3, 70, 110),
}  # fmt: skip


@pytest.fixture(scope='module')
def out(tmp_path_factory):
    """A folder in which each was trained for two steps."""
    folder, lines = tmp_path_factory.mktemp('crowds'), []
    with zipfile.ZipFile(folder / 'plain.sh3f', 'w') as archive:
        archive.writestr('models/box.obj', trimesh.creation.box().export(file_type='obj'))
        for i, (name, sizes) in enumerate(LIBRARY.items()):
            entry = dict(zip(('width', 'depth', 'height', 'elevation'), sizes, strict=True))
            entry |= {'name': name, 'model': '/models/box.obj'}
            lines += [f'{key}#{i}={value}' for key, value in entry.items()]
        archive.writestr('PluginFurnitureCatalog.properties', '\n'.join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr('scene_graph_ros.research.training.props.pieces', lambda: pieces(folder))
        patch.setattr('scene_graph_ros.research.training.crowd_views.PER_ROOM', 1)
        patch.setattr('scene_graph_ros.research.training.shadows.task.KEPT', 2)
        for model in MODELS:
            train_to(model, Recipe(None, folder, sg.Config()), 2, 0)
    return folder


@pytest.mark.parametrize('model', MODELS)
def test_the_recipe_makes_a_network_like_the_shipped_one(out, model):
    (ours, settings), (shipped, wanted) = (
        stored.read(stored.path_of(model, folder), model) for folder in (str(out), '')
    )
    assert settings == wanted
    assert {k: v.shape for k, v in ours.items()} == {k: v.shape for k, v in shipped.items()}


def test_the_shipped_affinity_network_joins_like_with_like_in_numba_as_in_torch(out):
    ((regions, contacts, truth),) = crowd_scans(out / 'crowd_scans', 1, sg.Config())
    regions = regions._replace(**dict.fromkeys(('scores', 'looks'), regions.extents))
    cues, odds = np.empty((len(contacts.a), CUES), np.float32), []
    for row, *pair, contact in zip(cues, contacts.a, contacts.b, contacts.sums, strict=True):
        size = union_size(*regions.extents[pair])
        odds.append(learned_odds(*pair, contact, size, regions, affinity_network('')))
        a, b = sorted(pair, key=lambda i: -regions.sums[i, AREA])
        sums, extents = regions[:2]
        describe_pair(sums[a], extents[a], sums[b], extents[b], contact, size, row)
    module = stored.read_net(stored.path_of('affinity'), 'affinity', AffinityModule)
    assert module(torch.from_numpy(cues)).numpy() == pytest.approx(odds, abs=1e-3)
    owners, odds = truth.argmax(axis=1), np.array(odds)
    same = owners[contacts.a] == owners[contacts.b]
    assert np.median(odds[~same]) < 0 < np.median(odds[same])


def test_they_take_no_data(tmp_path):
    with pytest.raises(sg.InputError, match='simulated rooms only'):
        train_to('affinity', Recipe(tmp_path, tmp_path, sg.Config()), 2, 0)


def test_a_traced_thing_shades_the_floor_under_a_lamp_and_nothing_far_from_it():
    def block(center, size):
        return Mesh.painted(sg.Box(center, size).corners(), BOX_FACES, (200, 200, 200))

    room = Triangles.of([block((0, 0, -0.05), (9, 9, 0.1)), block((0, 0, 0.6), (0.4, 0.4, 0.4))])
    downwards = [(0, 0, 3), (0, 0, -1), (0.35, 0, 0), (0, -0.35, 0)]
    lamp = [(-2, 0, 3), (0.05, 0.05, 0.05), (9, 9, 9)]
    given = downwards, (0.1,) * 3, [lamp], (STAYS, GOES), [(1, 1, 1, 0, 0.1)] * 2
    views = Views(*(np.array([one], 'i4' if i == 3 else 'f4') for i, one in enumerate(given)))
    pair = Pair.of(rendered(Stage(room, views, 1), 48, 1))
    ratio = (pair.shaded / pair.lit)[0, 0, 24]
    assert pair.disparity.median() == pytest.approx(1 / 3, rel=1e-3)
    assert pair.thing_disparity[0, 0, 24, 24] == pytest.approx(1 / 2.2, rel=1e-3)
    # The lamp throws the block's centre to x = 0.5, and the image spans 1.05 m on each side.
    assert ratio[35] < 0.1
    assert ratio[:6].numpy() == pytest.approx(1, abs=0.05)


def test_muon_fits_a_convolution_and_resumes_from_its_state():
    torch.manual_seed(0)
    truth, net = (torch.nn.Conv2d(8, 32, 3) for _ in range(2))
    images, optimizer, losses = torch.randn(4, 8, 12, 12), Muon(net.parameters(), 0.02), []
    for step in range(60):
        if step == 30:
            state, optimizer = optimizer.state_dict(), Muon(net.parameters())
            optimizer.load_state_dict(state)
        optimizer.zero_grad()
        losses.append((net(images) - truth(images).detach()).square().mean())
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < 0.05 * losses[0]
