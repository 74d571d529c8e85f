"""Training the instance head and the affinity network, on a small library of plain meshes."""

import zipfile

import numpy as np
import pytest
import torch
import trimesh

import scene_graph_ros as sg
from scene_graph_ros.catalogue.sweethome import pieces
from scene_graph_ros.cli.jobs.train import train_to
from scene_graph_ros.mapping.objects.affinity_network import affinity_network, learned_odds
from scene_graph_ros.mapping.objects.cues import CUES, describe_pair
from scene_graph_ros.mapping.objects.regions import AREA, union_size
from scene_graph_ros.nets import stored
from scene_graph_ros.research.training.affinity import AffinityModule
from scene_graph_ros.research.training.crowd_scans import crowd_scans
from scene_graph_ros.research.training.images import Recipe

LIBRARY = {  # width, depth, height and elevation in centimetres
    'Table': (140, 80, 75, 0), 'Chair': (45, 45, 90, 0), 'Sofa': (180, 85, 80, 0),
    'Cup': (10, 10, 12, 0), 'Mirror': (50, 3, 70, 110),
}  # fmt: skip


@pytest.fixture(scope='module')
def out(tmp_path_factory):
    """A folder in which both were trained for two steps."""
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
        for model in ('instances', 'affinity'):
            train_to(model, Recipe(None, folder, sg.Config()), 2, 0)
    return folder


@pytest.mark.parametrize('model', ['instances', 'affinity'])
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
