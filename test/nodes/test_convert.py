from dataclasses import replace

import numpy as np
import pytest
from buildings import house
from rclpy.serialization import deserialize_message, serialize_message

from scene_graph_ros import InputError, msg, srv
from scene_graph_ros.nodes.convert import graph_message, graph_of
from scene_graph_ros.nodes.convert.markers import marker_messages
from scene_graph_ros.nodes.convert.snapshots import fill_snapshot, graph_of_snapshot


def test_rooms_survive_a_message():
    sent = house()
    graph = graph_of(deserialize_message(serialize_message(graph_message(sent)), msg.SceneGraph))
    assert (graph.rooms, graph.storeys) == (sent.rooms, sent.storeys)
    assert [node.room for node in graph.nodes] == [node.room for node in sent.nodes]
    for found, wanted in zip(graph.doorways, sent.doorways, strict=True):
        assert replace(found, yaw=round(found.yaw, 6)) == wanted


@pytest.mark.parametrize('embedding', [None, np.float32([0.6, 0, 0.8])])
def test_a_snapshot_keeps_each_embedding_with_its_node(embedding):
    *rest, last = (sent := house()).nodes
    sent = replace(sent, nodes=[*rest, replace(last, embedding=embedding)], embedding_model='m')
    fill_snapshot(response := srv.Snapshot.Response(), sent)
    graph = graph_of_snapshot(deserialize_message(serialize_message(response), type(response)))
    assert [node.embedding for node in graph.nodes[:-1]] == [None] * len(rest)
    assert np.array_equal(graph.node(last.id).embedding, embedding)
    assert graph.embedding_model == 'm'


def test_a_sent_room_without_an_outline_is_refused():
    message = graph_message(house())
    message.rooms[0].outline.points = []
    with pytest.raises(InputError, match=r'rooms\.0\.outline'):
        graph_of(message)


def test_rooms_are_drawn_on_their_storeys():
    markers = {(one.ns, one.id): one for one in marker_messages(house()).markers}
    assert markers['room labels', 5].text == 'bedroom 5'
    assert [point.z for point in markers['rooms', 5].points] == pytest.approx([2.83] * 16)
    assert max(point.z for point in markers['doorways', 2].points) == 2.8
