import json
import zipfile

import numpy as np
import pytest
import trimesh
from devices import DEVICES
from graphs import study

import scene_graph_ros as sg
from scene_graph_ros.catalogue.sweethome import indoor_pieces
from scene_graph_ros.cli.jobs.train import MODELS, train_to
from scene_graph_ros.evaluation.recall import ranks
from scene_graph_ros.graph.formats import read_graphs, write_graph
from scene_graph_ros.nets import stored
from scene_graph_ros.planning.shapes import Shapes
from scene_graph_ros.planning.synthesis.priors import priors
from scene_graph_ros.research.training import loop, mining, scans
from scene_graph_ros.research.training.graph_gen import GraphGenTask
from scene_graph_ros.research.training.images import Recipe
from scene_graph_ros.research.training.rooms import Furniture
from scene_graph_ros.sim.rooms import make_room


def train(model, data, out, steps=3, device='cpu'):
    train_to(model, Recipe(data, out, sg.Config(compute={'device': device})), steps, 0)
    return sg.Config.load(
        None, {'goal.weights': str(out), 'goal.network': True, 'goal.shapes': 'generated'}
    )


@pytest.fixture(scope='module')
def library(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp('library'), []
    with zipfile.ZipFile(folder / 'plain.sh3f', 'w') as archive:
        for i, (name, height) in enumerate([('Table', 70), ('Round table', 75), ('Big sofa', 80)]):
            mesh = trimesh.creation.icosphere() if i == 1 else trimesh.creation.box()
            archive.writestr(f'models/{i}.obj', mesh.export(file_type='obj'))
            entry = {'name': name, 'model': f'/models/{i}.obj', 'height': height}
            lines += [f'{k}#{i}={v}' for k, v in (entry | {'width': 150, 'depth': 80}).items()]
        archive.writestr('PluginFurnitureCatalog.properties', '\n'.join(lines))
    return folder


@pytest.fixture(scope='module')
def rooms(tmp_path_factory):
    folder = tmp_path_factory.mktemp('rooms')
    for seed in (0, 3, 6, 9):
        make_room(seed).graph().save(folder / f'{seed}.json')
    return folder


def test_every_model_ships_small_and_with_a_card():
    cards = (stored.SHIPPED / 'README.md').read_text()
    for model in MODELS:
        assert stored.path_of(model).stat().st_size < 8e6
        assert f'## {model}\n' in cards


def test_shapes_are_learned_and_a_layout_must_then_be_trained_on_them(library, rooms, tmp_path):
    config = train('shapes', library, tmp_path)
    assert [label for label, _ in Shapes(str(tmp_path)).examples] == ['table', 'table', 'sofa']
    with pytest.raises(sg.InputError, match='trained with other shapes'):
        sg.generate(study(), config=config)
    train('layout', rooms, tmp_path)
    assert (
        sg.generate(study(), config=config).node(3).extra['shape']['space']
        == Shapes(str(tmp_path)).name
    )


@pytest.mark.parametrize('model', ['layout', 'graphs'])
@pytest.mark.parametrize('device', DEVICES)
def test_the_shipped_recipes_run(model, device, tmp_path):
    train(model, None, tmp_path, 2, device)
    ours, shipped = (stored.read(stored.path_of(model, f), model)[0] for f in (str(tmp_path), ''))
    assert ours.keys() == shipped.keys()


def test_an_interrupted_run_resumes_to_the_same_weights(rooms, tmp_path, monkeypatch):
    train('graphs', rooms, tmp_path / 'whole', 6)
    losses, calls = GraphGenTask.losses, []

    def interrupted(self, *arguments):
        if len(calls) == 3 and not calls.append('stop'):
            raise KeyboardInterrupt
        calls.append('step')
        return losses(self, *arguments)

    monkeypatch.setattr(loop, 'CHECKPOINT_PERIOD', 0)
    monkeypatch.setattr(GraphGenTask, 'losses', interrupted)
    with pytest.raises(KeyboardInterrupt):
        train('graphs', rooms, tmp_path / 'parts', 6)
    with pytest.raises(sg.InputError, match='other data, steps or seed'):
        train('graphs', rooms, tmp_path / 'parts', 7)
    train('graphs', rooms, tmp_path / 'parts', 6)
    assert calls.count('step') == 6
    whole, parts = (
        stored.read(tmp_path / f / 'graphs.safetensors', 'graphs')[0] for f in ('whole', 'parts')
    )
    assert all(np.allclose(whole[name], parts[name], atol=2e-3) for name in whole)


def test_graphs_are_learned_from_a_real_3dssg_file_which_has_no_boxes(data, tmp_path):
    config = train('graphs', data / '3dssg/relationships_train.json', tmp_path, 20)
    labels = {node.label for seed in range(10) for node in sg.dream('', seed, config).nodes}
    assert labels - set(stored.read(stored.path_of('graphs'), 'graphs')[1]['labels'])
    with pytest.raises(sg.InputError, match="3RScan's scan folders"):
        train('layout', data / '3dssg/relationships_train.json', tmp_path)


def test_priors_are_learned_from_real_sun_rgbd_boxes(data, tmp_path):
    views = (data / 'layouts/sunrgbd.jsonl').read_text().splitlines()
    (tmp_path / 'sun.jsonl').write_text('\n'.join([v for v in views if '"bedroom"' in v][:200]))
    config = train('priors', tmp_path / 'sun.jsonl', tmp_path)
    assert priors(str(tmp_path)).pairing('nightstand', 'bed').salience > 0.3
    assert sg.furnish('bedroom', (5, 4.5), 3, config=config).find('bed', 'standing on', 'floor')


def test_tidy_weights_are_reproduced(data, tmp_path):
    train('tidy', data / 'tidy', tmp_path)
    files = [stored.read(stored.path_of('tidy', folder), 'tidy') for folder in (str(tmp_path), '')]
    (ours, shipped), labels = (file[0] for file in files), [file[1]['labels'] for file in files]
    rows = [labels[0].index(label) for label in labels[1]]  # the vocabulary has since grown
    np.testing.assert_allclose(ours['votes'][rows], shipped['votes'], atol=0.01)


def test_scans_share_no_mesh_and_train_sgpn(library, tmp_path, monkeypatch):
    monkeypatch.setattr(
        'scene_graph_ros.research.training.rooms.indoor_pieces', lambda: indoor_pieces(library)
    )
    meshes = [
        {p.number for own in Furniture(side).pieces.values() for p in own} for side in (False, True)
    ]
    assert meshes == [{0, 2}, {1}]
    (scan,) = scans.scans(tmp_path / 'scans', held_out=False, count=1)
    assert scan.find('sofa', 'standing on', 'floor')
    train('sgpn', tmp_path / 'scans', tmp_path)
    assert 'sofa' in stored.read(tmp_path / 'sgpn.safetensors', 'sgpn')[1]['labels']


def test_a_3rscan_copy_gives_boxes_and_points(tmp_path):
    write_graph(study(), tmp_path / 'whole.json', '3dssg')
    (scan,) = json.loads((tmp_path / 'whole.json').read_text())['scans']
    (folder := tmp_path / '3RScan' / scan['scan']).mkdir(parents=True)
    (folder / 'semseg.v2.json').write_text(json.dumps({'segGroups': scan.pop('segGroups')}))
    (tmp_path / 'relationships.json').write_text(json.dumps({'scans': [scan]}))
    header = 'ply\nformat ascii 1.0\nelement vertex 3\n' + ''.join(
        f'property float {a}\n' for a in 'xyz'
    )
    header += 'property ushort objectId\nelement face 1\nproperty list uchar uint vertex_indices\n'
    body = 'end_header\n0 0 0 3\n1 0 0 5\n0 1 0 3\n3 0 1 2\n'
    (folder / 'labels.instances.annotated.v2.ply').write_text(header + body)
    (graph,) = read_graphs(tmp_path)
    assert graph.node(3).points.tolist() == [[0, 0, 0], [0, 1, 0]]
    assert graph.node(3).box.size == pytest.approx(study().node(3).box.size)


@pytest.mark.parametrize('model', MODELS)
def test_an_empty_or_malformed_training_set_is_named_first(model, tmp_path):
    (data := tmp_path / 'my data').mkdir()
    for _ in range(2):
        with pytest.raises(sg.InputError, match='my data'):
            train(model, data, tmp_path / 'out')
        (data / 'room.json').write_text('{"nodes": [{"id": 1}]}')
    assert not (tmp_path / 'out').exists()


def test_damaged_or_newer_weights_are_refused(tmp_path, monkeypatch):
    (tmp_path / 'a').write_bytes(b'not weights')
    monkeypatch.setattr(stored, 'VERSION', 2)
    stored.write(tmp_path / 'b', 'layout', {}, {})
    monkeypatch.undo()
    for name, cause in (('a', 'cannot use'), ('b', 'newer than this program')):
        with pytest.raises(sg.InputError, match=cause):
            stored.read(tmp_path / name, 'layout')


def test_mining_finds_each_connected_group_once_whatever_the_order():
    found = mining.subtrees(['stand', 'bed', 'stand', 'desk', 'chair'], [1, 0, 1, 4, 3])
    assert found == mining.subtrees(['chair', 'desk', 'bed', 'stand', 'stand'], [1, 0, 3, 2, 2])
    groups = sorted(sorted(mining.members(tree)) for tree in found)
    assert groups == [['bed', 'stand'], ['bed', 'stand', 'stand'], ['chair', 'desk']]


def test_the_silhouette_finds_the_number_of_modes():
    centers = np.array([[0, 0], [3, 0], [0, 3]])
    found = mining.modes(
        np.repeat(centers, 30, 0) + np.random.default_rng(0).normal(0, 0.2, (90, 2))
    )
    assert sorted(found[:, :2].round().tolist()) == sorted(centers.tolist())


def test_a_rank_counts_only_the_wrong_answers_above():
    assert ranks(np.array([[0.9, 0.8, 0.7, 0.1]]), np.array([[1, 0, 1, 0]])).tolist() == [0, 1]
