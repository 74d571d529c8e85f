"""A live map publishes a graph first, and regroups its objects afterwards."""

from dataclasses import replace
from itertools import chain, groupby

import pytest
from scenes import BLIND, BOX, ROOM, SOFA, TABLE, VASE, mapped, node_at, visit

import scene_graph_ros as sg
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.mapping import live, schedule
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.topics import Selection
from scene_graph_ros.sim.bag import CAMERA_INFO, COLOR, DEPTH, messages

WITHOUT_BOX = replace(ROOM, items=(SOFA, TABLE, VASE))


def later(room):
    return [replace(frame, stamp=frame.stamp + 10) for frame in visit(room)]


def test_a_quick_graph_says_what_the_newest_frame_saw_and_new_objects_follow():
    mapper = mapped(visit(WITHOUT_BOX), realtime=True)
    before = mapper.graph()
    mapped(frames := later(ROOM)[:8], mapper)
    quick = mapper.graph(quick=True)
    assert [node.id for node in quick.nodes] == [node.id for node in before.nodes]
    assert node_at(quick, TABLE).last_seen == quick.stamp == frames[-1].stamp
    assert mapper.ungrouped
    mapper.regroup()
    assert node_at(mapper.graph(quick=True), BOX).label == 'box'


def test_a_quick_graph_lacks_what_was_seen_to_be_gone():
    mapper = mapped(visit(), realtime=True)
    box = node_at(mapper.graph(), BOX)
    mapped(later(WITHOUT_BOX), mapper)
    assert box.id not in {node.id for node in mapper.graph(quick=True).nodes}
    assert ('removed', box.id) in {(event.kind, event.id) for event in mapper.events()}


@pytest.fixture
def streamed(tmp_path, monkeypatch):
    """A live map that has been sent a visit, and its clock, which only the test advances."""
    clock = [0.0]
    for module in (live, schedule):
        monkeypatch.setattr(module, 'monotonic', lambda: clock[0])

    def stream(at_once=4, **settings):
        config = sg.Config.load(None, {**BLIND, 'node.data_dir': str(tmp_path), **settings})
        running = live.LiveMap(config, Health())
        selection = Selection(DEPTH, COLOR, infos=(CAMERA_INFO,), tfs=('/tf', '/tf_static'))
        moments = [list(rows) for _, rows in groupby(messages(visit()), key=lambda row: row[1])]
        for first in range(0, len(moments), at_once):
            running.feed(selection, chain(*moments[first : first + at_once]))
        return running, clock

    return stream


def test_the_graph_is_complete_once_a_stream_has_stopped(streamed):
    running, clock = streamed()
    assert objects_of(running.update()[0]) == []
    clock[0] += 1
    assert len(objects_of(running.update()[0])) == len(ROOM.items)


@pytest.mark.parametrize('how', [{'node.publish_rate': 1}, {'at_once': 1}])
def test_a_graph_is_complete_if_it_is_seldom_published_or_no_frames_queue_up(streamed, how):
    running, _ = streamed(**how)
    assert len(objects_of(running.update()[0])) == len(ROOM.items)


def test_a_quick_graph_does_not_hide_that_regrouping_fails(streamed, monkeypatch):
    running, _ = streamed()
    monkeypatch.setattr(running.mapper.scene, 'commit', lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        running.regroup()
    assert running.update()
    assert running.failure.startswith('cannot regroup the objects')
