import math
from dataclasses import replace

import pytest
from scenes import (
    BOX,
    ROOM,
    SOFA,
    TABLE,
    TIMES,
    VASE,
    assert_same,
    frames,
    item,
    mapped,
    node_at,
    pose_at,
    shot,
    visit,
)

from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.mapping.tracking.events import SEEN_GONE


def revisit(*items, shots=visit):
    """The graphs of the room and of a later one with these items, and the events between."""
    mapper = mapped(shots())
    before, _ = mapper.graph(), mapper.events()
    later = [replace(f, stamp=f.stamp + 100) for f in shots(replace(ROOM, items=items))]
    after = mapped(later, mapper).graph()
    assert len(objects_of(after)) == len(items)
    events = [e for e in mapper.events() if e.label not in ('floor', 'wall')]
    return before, after, {(event.kind, event.id): event.detail for event in events}


@pytest.mark.parametrize('shots', [visit, frames], ids=['masks', 'geometry'])
def test_a_moved_object_keeps_its_id(shots):
    moved = item(10, 'box_0', 1.5, 2.35, size=BOX.box.size)
    before, after, events = revisit(SOFA, TABLE, VASE, moved, shots=shots)
    assert node_at(after, moved).id == node_at(before, BOX).id
    assert list(events) == [('moved', node_at(before, BOX).id)]


def test_a_new_support_is_a_changed_relation():
    moved = item(9, 'vase_0', 1.7, 2.3, size=VASE.box.size)
    before, _, events = revisit(SOFA, TABLE, BOX, moved)
    vase, table, floor = (before.find(label)[0].id for label in ('vase', 'table', 'floor'))
    assert events == {
        ('moved', vase): f'standing on {floor}',
        ('relation changed', vase): f'standing on {table}, now standing on {floor}',
    }


@pytest.mark.parametrize('shots', [visit, frames], ids=['masks', 'geometry'])
def test_what_is_seen_to_be_gone_is_removed(shots):
    before, _, events = revisit(SOFA, TABLE, VASE, shots=shots)
    assert events == {('removed', node_at(before, BOX).id): SEEN_GONE}


def test_a_different_object_does_not_inherit_an_id():
    plant = item(11, 'plant_0', 1.5, 2.35, size=(0.4, 0.4, 0.7))
    before, after, events = revisit(SOFA, TABLE, VASE, plant)
    assert set(events) == {
        ('removed', node_at(before, BOX).id),
        ('added', node_at(after, plant).id),
    }


def test_an_unchanged_room_has_no_events():
    assert revisit(*ROOM.items)[2] == {}


def test_what_is_out_of_view_stays():
    mapper = mapped(frames())
    before, bare = mapper.graph(), replace(ROOM, items=())
    eyes = [yaw_pose((*2 * pose_at(t)[:2, 3], 0), math.pi) @ pose_at(t) for t in TIMES]
    away = [replace(shot(9 + i, bare, eye=eye), masks=None) for i, eye in enumerate(eyes)]
    after = mapped(away, mapper).graph()
    assert {node.id for node in objects_of(after)} == {node.id for node in objects_of(before)}
    assert_same(after)


@pytest.fixture(scope='module')
def passing():
    """The rest of the visit from its fifth frame, in twelve of which a person crosses the room."""
    shots = []
    for i, time in enumerate(TIMES[4:16]):
        body = item(11, 'wardrobe_0', 2.8, 0.4 + 0.24 * i, size=(0.3, 0.45, 1.75))
        shots.append(shot(time, replace(ROOM, items=(*ROOM.items, replace(body, label='person')))))
    return shots + visit()[16:]


@pytest.mark.parametrize('named', [True, False], ids=['named', 'unnamed'])
def test_a_person_walking_through_leaves_no_trail(named, passing):
    mapper = mapped(frames()[:4])
    for frame in passing:
        mapper.add(frame if named else replace(frame, masks=None))
        assert len([n for n in objects_of(mapper.graph()) if n.box.center[0] > 2.55]) <= 1 - named
    graph = mapper.graph()
    assert {node_at(graph, i).id for i in ROOM.items} == {n.id for n in objects_of(graph)}


def test_going_round_again_adds_nothing():
    mapper = mapped(frames() * 2)
    before, voxels = mapper.graph(), len(mapper.cloud()[0])
    after = mapped(frames() * 6, mapper).graph()
    assert [node.id for node in objects_of(after)] == [node.id for node in objects_of(before)]
    assert len(mapper.cloud()[0]) < 1.1 * voxels


@pytest.mark.parametrize('shots', [visit, frames], ids=['masks', 'geometry'])
def test_an_object_that_is_moved_twice_keeps_its_id(shots):
    mapper = mapped(shots())
    first = node_at(mapper.graph(), BOX).id
    for later, box in enumerate([item(10, 'box_0', 1.5, 2.35, size=BOX.box.size), BOX], start=1):
        room = replace(ROOM, items=(SOFA, TABLE, VASE, box))
        mapped([replace(f, stamp=f.stamp + 100 * later) for f in shots(room)], mapper)
        assert node_at(mapper.graph(), box).id == first
        assert ('moved', first) in {(event.kind, event.id) for event in mapper.events()}
