import json
import math
from dataclasses import replace

import networkx
import numpy as np
from graphs import graphs, study, triples
from hypothesis import given

from scene_graph_ros import Box, SceneGraph, relate
from scene_graph_ros.graph.predicates import RULES, SUPPORT, holds
from scene_graph_ros.graph.relations import Relations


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


def test_real_scans_get_most_of_their_labelled_supports(data):
    right = total = 0
    for line in (data / '3dssg/scans.jsonl').read_text().splitlines():
        truth = SceneGraph.from_dict(json.loads(line)['graph'])
        found = {(a, b) for a, p, b in triples(relate(truth)) if p in SUPPORT}
        wanted = {(a, b) for a, p, b in triples(truth) if p in SUPPORT}
        right, total = right + len(found & wanted), total + len(wanted)
    assert right / total > 0.8


@given(graphs(), graphs())
def test_edges_that_are_kept_up_to_date_equal_fresh_ones(one, other):
    relations, nodes = Relations(), {node.id: node for node in study().nodes}
    for news in (one, other, study()):
        nodes |= {i: replace(node, id=i) for i, node in enumerate(news.nodes[:3], len(news.edges))}
        graph = SceneGraph(list(nodes.values())[len(news.edges) % 2 :])
        assert tuple(relations.edges(graph)) == relate(graph).edges
