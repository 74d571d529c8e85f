from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from graphs import graphs, study, triples
from hypothesis import given, settings

import scene_graph_ros as sg
from scene_graph_ros.graph.formats import read_graphs
from scene_graph_ros.graph.predicates import holds
from scene_graph_ros.planning.meshes import meshes_of
from scene_graph_ros.planning.solver.proposals import proposer
from scene_graph_ros.research.tables.layouts import held_out_parts, obeys, tables

ALONE = sg.Config(goal={'network': False})
BOTH = sg.Config(goal={'network': True, 'shapes': 'generated'})
LOOSE = {'left', 'right', 'front', 'behind', 'close by', 'bigger than', 'smaller than', 'same as'}


def bare(labels, *edges):
    return sg.SceneGraph([sg.Node(*n) for n in enumerate(labels)], [sg.Edge(*e) for e in edges])


def assert_sound(graph, scene):
    assert triples(graph) <= triples(scene)
    assert [node.id for node in scene.nodes] == [node.id for node in graph.nodes]
    for a, predicate, b in triples(scene):
        assert holds(scene.node(a).box, predicate, scene.node(b).box, graph.view_yaw)
    joined = scene.to_networkx().to_undirected()
    joined.remove_edges_from([e for e in list(joined.edges) if e[2] in LOOSE])
    for a, b in combinations([node for node in scene.nodes if not node.kind.structural], 2):
        related = {a.id, *joined[a.id]} & {b.id, *joined[b.id]}
        nested = (
            any(not scene.node(i).kind.structural for i in related)
            or max(map(len, (joined[a.id], joined[b.id]))) > 1
        )
        assert nested or a.box.shared_volume(b.box) < 1e-5


@pytest.mark.parametrize(('config', 'first'), [(BOTH, 1), (ALONE, 7)], ids=['both', 'solver'])
def test_real_graphs_become_rooms_in_which_every_edge_holds(data, config, first):
    for graph in read_graphs(data / '3dssg/subgraphs.jsonl')[first::12]:
        assert_sound(graph, sg.generate(graph, 0, config))


@settings(max_examples=30)
@given(graphs())
def test_any_graph_gets_a_sound_room_or_the_reason_why_not(graph):
    try:
        scene = sg.generate(graph, config=ALONE)
    except sg.Infeasible as error:
        scene, named = None, error.edits
    if scene is None:
        assert named
        free = replace(graph, edges=())  # only edges can conflict
        assert_sound(free, room := sg.generate(free, config=ALONE))
        # That room proves that these can all hold, so a solver that refuses too much fails here.
        met = [edge for edge in sg.relate(room).edges if edge.predicate in LOOSE][:3]
        assert_sound(proven := replace(graph, edges=met), sg.generate(proven, config=ALONE))
    else:
        assert_sound(graph, scene)


@pytest.mark.parametrize('config', [BOTH, ALONE], ids=['both', 'solver'])
def test_things_rest_on_their_real_surfaces_inside_the_room(config):
    held = [(1, 'standing on', 0), (2, 'standing on', 0), (3, 'lying on', 1), (4, 'standing on', 2)]
    graph = bare(['floor', 'sofa', 'table', 'pillow', 'cup', 'chair'], *held)
    floor, sofa, table, pillow, cup, chair = (
        node.box for node in sg.generate(graph, 0, config).nodes
    )
    assert (sofa.bottom, chair.bottom, cup.bottom) == pytest.approx((0, 0, table.top), abs=1e-5)
    assert 0.3 * sofa.top < pillow.bottom < 0.8 * sofa.top
    for box in (sofa, table, chair):
        assert floor.spanning(0, 3).contains(box.corners(), 1e-5).all()


@pytest.mark.parametrize('config', [BOTH, ALONE], ids=['both', 'solver'])
def test_a_seed_repeats_and_others_differ_and_shapes_are_saved(config, tmp_path):
    graph = replace(study(), view_yaw=0.6)
    first = sg.generate(graph, 1, config)
    assert first == sg.generate(graph, 1, config) != sg.generate(graph, 2, config)
    first.save(tmp_path / 'room.json')
    table = (saved := sg.SceneGraph.load(tmp_path / 'room.json').among([3])).node(3)
    assert table.box.contains(table.points, 1e-4).all()
    assert meshes_of(saved, config)[3][0][:, 2].max() == pytest.approx(table.box.top)


def test_a_contradiction_is_named():
    ring = [(0, 'left', 1), (2, 'right', 1), (2, 'left', 0), (0, 'close by', 1)]
    with pytest.raises(sg.Infeasible, match='cannot all hold') as raised:
        sg.generate(bare(['cup', 'bowl', 'vase'], *ring))
    assert set(raised.value.edits) == {
        'cup 0 left bowl 1',
        'vase 2 right bowl 1',
        'vase 2 left cup 0',
    }
    with pytest.raises(sg.InputError, match='over the limit'):
        sg.generate(bare(['cup'] * 201))


def test_the_network_alone_obeys_held_out_graphs():
    met, rng = [], np.random.default_rng(0)
    for graph in held_out_parts()[::5]:
        asked = replace(graph, nodes=[sg.Node(node.id, node.label) for node in graph.nodes])
        boxes = map(sg.Box.from_row, proposer(sg.Config()).generate(asked, rng)[0])
        made = replace(asked, nodes=[n.at(box) for n, box in zip(asked.nodes, boxes, strict=True)])
        met += [obeys(made, edge) for edge in graph.edges if edge.predicate in LOOSE - {'close by'}]
    assert len(met) > 300
    assert np.mean(met) > 0.95


def test_the_tables_have_a_row_for_each_method_and_mode(monkeypatch):
    monkeypatch.setattr('scene_graph_ros.research.tables.layouts.SAMPLES', 2)
    rows = dict(line.split(': ', 1) for line in list(tables(held_out_parts()[:3], sg.Config()))[1:])
    assert len(rows) == 15
    assert 'total 1.00, refused 0.00' in rows['both, generation']
