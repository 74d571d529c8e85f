"""The instance head, on real frames. It learned from simulated rooms alone."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import visit
from sklearn.metrics import roc_auc_score

import scene_graph_ros as sg
from scene_graph_ros.nets import stored
from scene_graph_ros.perception.embedding import MODEL, image_embedder, wall_odds

WALL, STEP = 1, 3  # NYU's class, and cells between the two of a pair


@pytest.fixture(scope='module')
def views(data):
    """Embeddings and people's classes, all on the instance grid."""
    found = []
    for path in sorted((data / 'nyu/rgb').iterdir())[::25]:
        semantic, instance = image_embedder(MODEL, 'cpu')(cv2.imread(str(path))[..., ::-1].copy())
        classes = cv2.imread(str(data / f'nyu/label40/{path.stem}.png'), cv2.IMREAD_UNCHANGED)
        classes = cv2.resize(classes, instance.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        found.append((semantic.repeat(4, axis=0).repeat(4, axis=1), instance, classes))
    return [np.stack(part) for part in zip(*found, strict=True)]


def test_it_tells_neighbours_apart_better_than_the_text_aligned_embeddings(views):
    semantic, instance, classes = ((one[:, :, STEP:], one[:, :, :-STEP]) for one in views)
    labelled, same = np.minimum(*classes) > 0, np.equal(*classes)
    theirs, ours = (
        roc_auc_score(same[labelled], np.multiply(*pair).sum(axis=3)[labelled])
        for pair in (semantic, instance)
    )
    assert ours > max(0.88, theirs + 0.1)


def test_its_first_component_finds_bare_walls(views):
    _, instance, classes = views
    odds = wall_odds(instance[..., 0])
    assert roc_auc_score(classes[classes > 0] == WALL, odds[classes > 0]) > 0.88
    assert np.median(odds[classes > WALL]) < 0 < np.median(odds[classes == WALL])


def test_a_head_for_another_model_is_left_out_and_mapping_goes_on(tmp_path, caplog):
    arrays, settings = stored.read(stored.path_of('instances'), 'instances')
    stored.write(tmp_path / 'instances.safetensors', 'instances', arrays, settings | {'tower': '0'})
    frame = replace(visit()[10], masks=None)
    view = sg.describe(frame, sg.Config(detector={'weights': str(tmp_path)}))
    assert 'scene-graph train instances' in caplog.text
    assert view.graph.find('floor')
    assert any(not node.kind.structural for node in view.graph.nodes)
