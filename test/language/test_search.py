import gc
import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import scene_graph_ros as sg
from scene_graph_ros.cli.main import app
from scene_graph_ros.perception.classes import class_table, embed_phrases
from scene_graph_ros.perception.embedding import MODEL, embed_picture
from scene_graph_ros.planning.edits import resolved

THINGS = [
    (1, 'floor', 'grey', (0, 0, -0.02), (9, 9, 0.02)),
    (2, 'table', 'brown', (0, 0, 0), (2, 1, 0.75)),
    (3, 'table', 'white', (3, 0, 0), (1, 0.6, 0.4)),
    (4, 'armchair', 'blue', (3, 1, 0), (0.8, 0.8, 0.9)),
    (5, 'mug', 'white', (0, 0, 0.75), (0.1, 0.1, 0.1)),
    (6, 'backpack', 'red', (-2, 2, 0), (0.3, 0.25, 0.4)),
    (7, 'backpack', 'black', (0.5, 0, 0.75), (0.3, 0.25, 0.4)),
    (8, 'refrigerator', 'white', (-3, -3, 0), (0.6, 0.6, 1.8)),
    (9, 'bicycle', 'green', (3, -3, 0), (1.7, 0.5, 1)),
    (10, 'Flux Capacitor', 'grey', (0, 3, 0), (0.4, 0.4, 0.4)),
]
ROOM = sg.relate(
    sg.SceneGraph([
        sg.Node(i, label, sg.Box((x, y, z + size[2] / 2), size), attributes={'color': color})
        for i, label, color, (x, y, z), size in THINGS
    ])
)  # fmt: skip


def found(graph, query):
    return [match.node.id for match in sg.search(graph, query)]


def seen_as(*pairs, size=(0.5, 0.4, 0.5)):
    """Nodes with these labels, which look like these classes, with much else mixed in."""
    table, rng, nodes = class_table(), np.random.default_rng(0), []
    for i, (label, look) in enumerate(pairs, start=1):
        known = look in table.labels
        text = table.embeddings[table.labels.index(look)] if known else embed_phrases([look])[0]
        vector = 0.6 * text + rng.normal(size=len(text)) / len(text) ** 0.5 * 0.1
        other = rng.normal(size=len(text))
        other -= np.linalg.lstsq(table.embeddings.T, other)[0] @ table.embeddings
        vector += other / np.linalg.norm(other)
        box = sg.Box((i, 0, size[2] / 2), size)
        nodes.append(sg.Node(i, label, box, embedding=vector / np.linalg.norm(vector)))
    return sg.SceneGraph(nodes, embedding_model=MODEL)


@pytest.mark.parametrize(
    ('query', 'ids'),
    [
        ('Where is the fridge?', [8]),
        ('refridgerator', [8]),
        ('cups', [5]),
        ('chair', [4]),
        ('the coffee table', [3]),
        ('the big table', [2]),
        ('the red backpack', [6]),
        ('the bag on the table', [7]),
        ('the table next to the armchair', [3]),
        ('what is on table 2', [5, 7]),
        ('7', [7]),
        ('the red backpack with a zip', [6]),
        ('flux capacitor', [10]),
        ('something blue', [4]),
        ('something to drink from', [5]),
        ('a place to sit down', [4]),
        ('where can I keep my lunch cold?', [8]),
        ('somewhere to sleep', []),
        ('something to write with', []),
        ('the yellow backpack', []),
        ('the mug on the armchair', []),
        ('a piano', []),
        ('a pool table', []),
        ('a bus', []),
        ('a kayak', []),
        ('a picture of a bicycle', []),
    ],
)
def test_labels_alone_answer_by_name_look_and_purpose(query, ids):
    assert found(ROOM, query) == ids


def test_a_purpose_that_no_affordance_names_is_found_by_its_meaning():
    assert found(ROOM, 'something that stops milk from going off') == [8]


def test_an_embedding_rescues_misnamed_and_unnamed_things():
    graph = seen_as(('object', 'printer'), ('box', 'backpack'), ('box', 'box'), ('object', 'tuba'))
    assert found(graph, 'printer') == found(graph, 'something to print with') == [1]
    assert found(graph, 'rucksack') == [2]
    assert found(graph, 'box') == [3, 2]
    assert found(graph, 'a tuba') == [4]
    assert found(graph, 'toilet') == found(graph, 'giraffe') == []


def test_an_edit_takes_an_unnamed_thing_by_its_look_but_not_one_of_another_name():
    graph = seen_as(('object', 'printer'), ('box', 'backpack'))
    assert resolved(graph, ['remove the printer'])[0].subject == 1
    with pytest.raises(sg.InputError, match='unknown object'):
        resolved(graph, ['remove the backpack'])


def test_a_picture_finds_the_thing_that_it_shows(data):
    frames = [np.array(Image.open(path)) for path in sorted(data.glob('tum-desk/rgb/*'))[:2]]
    other = np.array(Image.open(sorted(data.glob('tum-cabinet/rgb/*'))[0]))
    desk, cabinet = (
        sg.Node(i, 'object', embedding=embed_picture(one))
        for i, one in ((1, frames[0]), (2, other))
    )
    assert found(sg.SceneGraph([cabinet, desk]), frames[1]) == [1]
    assert found(sg.SceneGraph([cabinet]), frames[1]) == []


def test_a_class_name_loads_no_model(tmp_path):
    seen_as(('object', 'printer')).save(tmp_path / 'graph.json')
    code = (
        'import sys, scene_graph_ros as sg; graph = sg.SceneGraph.load("graph.json");'
        'print(len(sg.search(graph, "printer")), "torch" in sys.modules)'
    )
    printed = subprocess.check_output([sys.executable, '-c', code], cwd=tmp_path, text=True)
    assert printed.split() == ['1', 'False']


@pytest.mark.parametrize(
    ('graph', 'query', 'top', 'cause'),
    [
        (ROOM, ' ? ', 5, 'say what to find'),
        (ROOM, 'cup ' * 300, 5, 'over the limit'),
        (ROOM, 'cup', 0, 'top is'),
        (ROOM, np.zeros((4, 4)), 5, 'uint8 RGB'),
        (ROOM, None, 5, 'takes words'),
        (replace(ROOM, nodes=[sg.Node(1, 'a', embedding=np.ones(1))], edges=()), 'cup', 5, 'size'),
    ],
)
def test_a_bad_search_names_its_cause(graph, query, top, cause):
    with pytest.raises(sg.InputError, match=cause):
        sg.search(graph, query, top)


def test_an_empty_graph_has_nothing():
    assert found(sg.SceneGraph(), 'something to sit on') == found(sg.SceneGraph(), 'cup') == []


def test_the_command_says_how_it_read_the_words_and_when_nothing_fits(tmp_path):
    ROOM.save(path := tmp_path / 'graph.json')
    fridge, piano = (CliRunner().invoke(app, ['find', str(path), w]) for w in ('frigde', 'piano'))
    assert fridge.stdout.splitlines() == [
        'Matches for fridge (refrigerator):',
        '0.60  refrigerator 8 (white on floor 1 at -3.0, -3.0)',
    ]
    assert (fridge.exit_code, piano.exit_code, piano.stdout) == (0, 1, 'Nothing here fits piano.\n')


def test_a_searched_graph_is_freed_without_a_garbage_collection():
    graph = sg.SceneGraph([sg.Node(1, 'chair')])
    kept = weakref.ref(graph)
    gc.disable()
    try:
        assert sg.search(graph, 'chair')
        graph = sg.SceneGraph([sg.Node(1, 'table')])
        assert sg.search(graph, 'table')
        assert kept() is None
    finally:
        gc.enable()
