import numpy as np
import pytest
import torch
from graphs import node, room, triples

import scene_graph_ros as sg
from scene_graph_ros.nets.graph_gen import CLOSE, HELD, MODEL, SceneGraphGen
from scene_graph_ros.nets.running import trained
from scene_graph_ros.research.tables.synthesis import dreams


@pytest.mark.parametrize(('room_type', 'mark'), [('Bedroom', 'bed'), ('living_room', 'sofa')])
def test_a_dream_suits_its_room_type_and_can_be_built(room_type, mark):
    graphs = [sg.dream(room_type, seed) for seed in range(6)]
    assert graphs[0] == sg.dream(room_type, 0) != graphs[1]
    assert sum(bool(graph.find(mark)) for graph in graphs) >= 4
    assert not any(graph.find('toilet') for graph in graphs)
    for graph in graphs[:1]:
        assert all(n.id in graph.supports() or n.kind.structural for n in graph.nodes)
        assert triples(graph) <= triples(sg.generate(graph))


def test_an_unknown_room_type_lists_the_known_ones():
    with pytest.raises(sg.InputError, match=r"did you mean 'kitchen'.*bathroom, bedroom"):
        sg.dream('kitchn')


def test_a_partial_room_is_completed_with_what_goes_on_its_furniture():
    graph = room(node(2, 'bed', 0, 0, 0, (2, 1.6, 0.6)), node(3, 'desk', 2, 0, 0, (0.6, 1.2, 0.7)))
    places = {one.label: one.holder for one in sg.complete(graph, top=25)}
    assert (places['stuffed animal'], places['chair'], places['laptop']) == (2, 1, 3)
    assert sg.complete(sg.SceneGraph()) == []


def test_surprise_is_at_the_place_and_not_at_the_label():
    things = [
        node(2, 'sofa', -1, 0, 0, (0.9, 2, 0.8)),
        node(3, 'table', 1, 0, 0, (0.8, 1.4, 0.7)),
        node(4, 'pillow', -1, 0, 0.45, (0.4, 0.4, 0.15)),
        node(5, 'pillow', 0, 1.5, 0, (0.4, 0.4, 0.15)),
        node(6, 'astrolabe', 1, 0, 0.7, (0.2, 0.2, 0.2)),
    ]
    scores = sg.surprise(room(*things))
    assert scores.pop(5) > 2
    assert max(scores.values()) < 1
    assert sg.surprise(sg.SceneGraph([sg.Node(1, 'cup')])) == {1: 0}


def test_dreams_are_nearer_to_held_out_rooms_than_independent_draws_are():
    ours, independent, _ = (float(line.split()[-1]) for line in dreams(sg.Config(), repeats=1))
    assert np.isfinite(ours)
    assert ours < independent / 2


@pytest.mark.parametrize('start', [0, 2, 3])
def test_one_pass_over_the_earlier_nodes_equals_the_steps_that_training_takes(start):
    net, seeded = trained(MODEL, SceneGraphGen, '', 'cpu').net, torch.Generator().manual_seed(0)
    nodes, state = torch.randn(6, 32, generator=seeded), torch.randn(1, 48, generator=seeded)
    edges = torch.zeros(6, 6, dtype=torch.long)
    edges[1:, 1], edges[3:, 2], edges[2, 3:] = HELD, CLOSE, CLOSE
    edges[1, 1] = edges[5, start:] = edges[start:, 5] = 0
    for j, row in enumerate(net.scan(state, nodes, edges, start), start):
        so_far = torch.stack([edges[5, :j], edges[:j, 5]])[None]
        state, seen = net.step(state, nodes[5:], nodes[j : j + 1], so_far, edges[j : j + 1, :j])
        np.testing.assert_allclose(row, seen[0], atol=1e-4)
