from dataclasses import replace

from graphs import study
from scenes import BLIND

from scene_graph_ros import Config
from scene_graph_ros.evaluation.objects import score_objects
from scene_graph_ros.research.tables.accuracy import two_visits
from scene_graph_ros.sim.walk import CAMERA


def test_a_wrong_label_a_wrong_place_and_a_double_each_cost():
    truth = study()
    table, chair, cup = map(truth.node, (3, 4, 5))
    nodes = [table, replace(table, id=9), replace(chair, label='bed'), replace(cup, box=table.box)]
    graph = replace(truth, nodes=nodes, edges=())
    assert score_objects(truth, truth).f1 == 1
    assert score_objects(graph, truth) == (1, 4, 5)
    assert score_objects(graph, truth, labelled=False) == (2, 4, 5)


def test_a_whole_room_and_its_changes_are_mapped_given_true_masks():
    objects, changes = two_visits(0, Config.load(None, BLIND), CAMERA.resized(320, 240))
    assert objects.f1 >= 0.9
    assert changes.f1 >= 0.85
