import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from graphs import node, replay, room

from scene_graph_ros import Config, Infeasible, InputError, relate, tidy
from scene_graph_ros.planning.history import DEPTH, History
from scene_graph_ros.planning.history_file import HistoryFile

PLAIN = Config(goal={'network': False})
TABLE = node(2, 'table', 1, 0, 0, (0.8, 1.2, 0.7))
CUP = node(3, 'cup', 1, 0, 0.7, (0.1, 0.1, 0.1))
BOX = node(4, 'box', -1, -1, 0, (0.4, 0.4, 0.4))
DEN = room(TABLE, CUP, BOX)


def dragged(subject, holder, x, y, yaw=0.0):
    edit = {'op': 'relate', 'subject': subject, 'predicate': 'on', 'object': holder}
    return [edit | {'at': [x, y, 0, yaw]}]


def rows(goal):
    return np.array([n.box.row for n in goal.graph.nodes])


def test_a_thing_goes_where_it_is_aimed_or_to_the_nearest_free_place():
    history = History(PLAIN)
    box = history.apply(DEN, dragged(4, 1, -0.5, 1.2, 0.4)).graph.node(4).box
    assert (*box.center, box.yaw) == pytest.approx((-0.5, 1.2, 0.2, 0.4))
    goal = history.apply(DEN, dragged(4, 1, 0.55, 0))
    assert goal.graph.node(4).box.center[:2] == pytest.approx((0.4, 0), abs=0.1)
    assert len(goal.moves) == 1
    replay(goal)


def test_edits_build_on_each_other_and_each_can_be_undone():
    history = History(PLAIN)
    history.apply(DEN, ['add bowl on table'])
    goal = history.apply(DEN, ['bowl on box'])
    assert [(m.label, m.start, m.support) for m in goal.moves] == [('bowl', None, 4)]
    assert len(goal.steps) == 2
    history.cancel()
    assert history.goal(DEN).moves == ()
    history.undo()
    assert history.goal(DEN) is goal
    history.undo()
    assert history.goal(DEN).moves[0].support == 2
    history.apply(DEN, ['remove cup'])
    with pytest.raises(InputError, match='nothing to redo'):
        history.redo()


def test_a_refused_edit_changes_nothing():
    history = History(PLAIN)
    with pytest.raises(Infeasible):
        history.apply(DEN, ['table on cup'])
    with pytest.raises(InputError, match='no goal'):
        history.cancel()
    assert not history.can_undo


def test_the_drafts_alone_give_the_same_goal_again():
    history = History(PLAIN)
    for edit in (dragged(2, 1, 0, 1, 1.0), 'add vase on table', 'replace box with stool'):
        goal = history.apply(DEN, edit)
    again = History(PLAIN, history.drafts, history.position).goal(DEN)
    np.testing.assert_allclose(rows(again), rows(goal), atol=1e-9)
    assert (again.steps, again.notes) == (goal.steps, ())
    replay(again)


def test_a_goal_follows_the_map_as_it_grows_and_says_what_it_lost():
    history = History(PLAIN)
    history.apply(DEN, ['add stool on floor', 'cup on stool', 'remove box'])
    place = history.goal(DEN).graph.node(5).box
    newer = room(TABLE, CUP, replace(BOX, id=5, label='bag'))
    goal = history.goal(newer)
    assert (goal.graph.node(6).box, goal.graph.supports()[3].object) == (place, 6)
    assert goal.notes == ('the room no longer allows: remove box 4',)
    assert history.goal(DEN).notes == ()


def test_an_edit_with_no_room_left_is_set_aside():
    history = History(PLAIN)
    history.apply(DEN, ['box on table', 'add bowl on floor'])
    small = replace(TABLE, box=replace(TABLE.box, size=(0.15, 0.15, 0.7)))
    goal = history.goal(relate(room(small, CUP, BOX)))
    assert [move.label for move in goal.moves] == ['bowl']
    assert 'box 4' in goal.notes[0]


def test_undo_reaches_only_so_far():
    history, goal = History(PLAIN), History(PLAIN).apply(DEN, ['remove box'])
    for _ in range(DEPTH + 5):
        history.start(goal)
    assert (len(history.drafts), history.position) == (DEPTH + 1, DEPTH)


def test_an_id_that_has_gone_to_another_thing_is_not_edited():
    history = History(PLAIN)
    history.apply(DEN, ['remove box'])
    assert history.goal(room(replace(BOX, label='crate'))).moves
    assert not history.goal(room(replace(TABLE, id=BOX.id))).moves


def test_a_goal_outlives_its_floors_id_but_not_its_things():
    history = History(PLAIN)
    place = history.apply(DEN, ['cup on floor', 'remove box']).graph.node(3).box
    floor = node(9, 'floor', 1, 0, -0.02, (9, 9, 0.02))
    goal = history.goal(
        relate(replace(DEN, nodes=[floor, TABLE, CUP, replace(BOX, id=8)], edges=()))
    )
    assert [(move.id, move.support) for move in goal.moves] == [(3, 9)]
    assert goal.graph.node(3).box.center == pytest.approx(place.center)
    assert goal.notes == ('the room no longer allows: remove box 4',)


def test_two_programs_share_a_history_through_its_file(tmp_path):
    one, other = (HistoryFile.beside(tmp_path / 'graph.json', PLAIN) for _ in range(2))
    with one.changing() as history:
        history.apply(DEN, ['add stool on floor'])
    with other.changing() as history:
        goal = history.apply(DEN, ['cup on stool'])
    assert (one.refresh(), one.refresh(), one.history.drafts) == (True, False, history.drafts)
    np.testing.assert_allclose(rows(one.history.goal(DEN)), rows(goal), atol=1e-9)


@pytest.mark.parametrize(
    ('text', 'cause'),
    [
        ('{"my": "notes"}', 'not an edit history'),
        ('{"format": "scene_graph_edits", "version": 2}', 'upgrade'),
        ('{"format": "scene_graph_edits", "version": 1, "position": 1, "drafts": [{}]}', 'past'),
    ],
)
def test_another_file_in_its_place_is_refused_and_kept(tmp_path, text, cause):
    file = HistoryFile(tmp_path / 'edits.json', PLAIN)
    file.path.write_text(text)
    with pytest.raises(InputError, match=cause), file.changing() as history:
        history.apply(DEN, ['remove cup'])
    assert file.path.read_text() == text


def test_an_old_goal_lets_go_of_its_graph_without_a_garbage_collection():
    """A node gets a new copy of the map, with all its points, for each request."""
    history, graph = History(PLAIN), replace(DEN)
    kept = weakref.ref(graph)
    gc.disable()
    try:
        history.apply(graph, ['cup on box'])
        tidy(graph, {'rules': {'cup': 'box'}}, config=PLAIN)
        history.apply(graph := replace(DEN), ['remove cup'])
        assert kept() is None
    finally:
        gc.enable()
