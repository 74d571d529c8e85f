import math
from dataclasses import replace

import networkx
import numpy as np
from graphs import graphs, node, room, study, triples
from hypothesis import given

from scene_graph_ros import Box, SceneGraph, relate
from scene_graph_ros.graph.formats import read_graphs
from scene_graph_ros.graph.predicates import RULES, SUPPORT, holds
from scene_graph_ros.graph.relations import Relations
from scene_graph_ros.graph.thresholds import CALIBRATED
from scene_graph_ros.research.tables.relations import MEASURES, cross_validated, f1_scores, tally


def test_each_thing_gets_its_support():
    assert {edge[:3] for edge in study().supports().values()} == {
        (2, 'attached to', 1),
        (3, 'standing on', 1),
        (4, 'standing on', 1),
        (5, 'standing on', 3),
        (6, 'hanging on', 2),
        (7, 'standing on', 1),
    }


def test_directions_follow_the_observer():
    assert {(4, 'left', 3), (3, 'right', 4), (7, 'behind', 3)} <= triples(study())
    turned = relate(replace(study(), view_yaw=math.pi / 2))
    assert {(4, 'behind', 3), (3, 'front', 4), (7, 'right', 3)} <= triples(turned)


@given(graphs())
def test_no_edge_contradicts_the_boxes_and_nothing_holds_itself_up(graph):
    related = relate(replace(graph, edges=()))
    assert related.nodes == graph.nodes
    for a, predicate, b in triples(related):
        assert holds(graph.node(a).box, predicate, graph.node(b).box, graph.view_yaw)
    tree = networkx.DiGraph([(a, b) for a, p, b in triples(related) if p in SUPPORT])
    assert networkx.is_directed_acyclic_graph(tree)


def test_edges_do_not_depend_on_where_the_room_is():
    graph, far = study(), np.array([500_000.0, 5_400_000, 300])
    nodes = [replace(node, box=node.box.moved(far)) for node in graph.nodes]
    assert triples(relate(replace(graph, nodes=nodes))) == triples(graph)


def test_a_floating_cup_does_not_stand_on_the_table():
    assert not holds(Box((0, 0, 1.3), (0.1, 0.1, 0.1)), 'standing on', study().node(3).box)


def test_the_predicates_are_3dssgs(data):
    assert set(RULES) == set((data / '3dssg/relationships.txt').read_text().splitlines()) - {'none'}


def test_real_scans_get_most_of_their_labelled_edges(data):
    counts = tally(read_graphs(data / '3dssg/scans.jsonl'), CALIBRATED)
    assert (f1_scores(counts) > [0.85, 0.75, 0.72, 0.69]).all()


def test_cross_validation_scores_each_room_with_thresholds_from_the_others():
    rooms = [study(), replace(study(), edges=study().edges[::2])]
    count, *rows = cross_validated(rooms)
    assert (count, [row.split(':')[0] for row in rows]) == ('2 scans of 2 rooms', list(MEASURES))
    assert 0.5 < float(rows[0].split()[-1]) < 1


def test_a_top_that_is_level_with_a_thing_holds_it_rather_than_a_box_that_contains_it():
    counter = node(2, 'counter', 0, 0, 0, (0.6, 2, 0.9))
    cupboard = node(3, 'cabinet', 0, 1.45, 0, (0.6, 1.3, 2.1))
    bowl = node(4, 'bowl', 0, 0.97, 0.9, (0.2, 0.2, 0.1))
    assert room(counter, cupboard, bowl).supports()[4].object == 2


def test_a_coat_hangs_on_its_door_and_an_unknown_thing_lies_or_stands_by_its_shape():
    wall, door = node(2, 'wall', -2.5, 0, 0, (0.02, 4, 2.4)), (0.05, 0.9, 2)
    things = [
        node(3, 'door', -2.45, 0, 0, door),
        node(4, 'jacket', -2.37, 0, 0.9, (0.1, 0.5, 0.8)),
        node(5, 'astrolabe', 0, 0, 0, (0.3, 0.3, 0.03)),
        node(6, 'astrolabe', 1, 0, 0, (0.3, 0.3, 0.4)),
    ]
    wanted = {(4, 'hanging on', 3), (5, 'lying on', 1), (6, 'standing on', 1)}
    assert wanted <= triples(room(wall, *things))


def test_a_thing_before_the_middle_of_a_long_one_is_to_neither_side_of_it():
    sofa, bag = node(2, 'sofa', 0, 0, 0, (0.9, 2, 0.8)), node(3, 'bag', -0.7, 0.4, 0, (0.3,) * 3)
    found = {predicate for a, predicate, b in triples(room(sofa, bag)) if (a, b) == (3, 2)}
    assert found == {'front', 'close by'}


@given(graphs(), graphs())
def test_edges_that_are_kept_up_to_date_equal_fresh_ones(one, other):
    relations, nodes = Relations(), {node.id: node for node in study().nodes}
    for news in (one, other, study()):
        nodes |= {i: replace(node, id=i) for i, node in enumerate(news.nodes[:3], len(news.edges))}
        graph = SceneGraph(list(nodes.values())[len(news.edges) % 2 :])
        assert tuple(relations.edges(graph)) == relate(graph).edges
