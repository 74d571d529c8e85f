"""Remembering a room as tidy, and putting it back."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import node, replay, room
from scenes import BOX, ROOM, SOFA, TABLE, VASE, mapped, visit

import scene_graph_ros as sg
from scene_graph_ros.cli.jobs import tidy as command
from scene_graph_ros.cli.output import Output
from scene_graph_ros.geometry.box import fit_box
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.localization.changes import in_frame
from scene_graph_ros.planning.tidying.restoring.likeness import NO_EMBEDDING, differences
from scene_graph_ros.planning.tidying.restoring.memory import TidyMemory
from scene_graph_ros.sim.rooms import make_room

PLAIN = sg.Config.load(None, {'goal.embedder': 'none'})
FURNITURE = (
    node(2, 'shelf', -2, -1, 0, (0.4, 1.4, 1.0)),
    node(3, 'table', 1, 1, 0, (0.8, 1.4, 0.74)),
)
SPOTS = {'shelf': (-2, -1, 1.0), 'table': (1, 1, 0.74), 'floor': (0, -1, 0), 'far': (1, -1.5, 0)}


def cup(node_id, spot, look):
    thing = node(node_id, 'cup', *SPOTS[spot], (0.1, 0.1, 0.1))
    return replace(thing, embedding=np.eye(4, dtype=np.float32)[look] * 0.3 + 0.4)


def restored(now, then, household=None):
    goal = sg.tidy(now, household, config=PLAIN, remembered=then)
    replay(goal)
    return goal


def ends(goal):
    return {move.id: tuple(np.round(move.end.center[:2], 2)) for move in goal.moves}


def test_each_thing_goes_to_its_own_place_and_not_to_one_of_its_class():
    then = room(*FURNITURE, cup(10, 'shelf', 0), cup(11, 'table', 1))
    now = room(*FURNITURE, cup(20, 'floor', 1), cup(21, 'far', 0))
    assert ends(restored(now, then)) == {20: (1, 1), 21: (-2, -1)}
    assert ends(restored(now, then, {'leave': 'cup 21'})) == {20: (1, 1)}


def test_a_place_is_cleared_before_its_own_thing_comes_back():
    vase = (0.12, 0.12, 0.3)
    then = room(*FURNITURE, cup(10, 'table', 0), node(11, 'vase', *SPOTS['shelf'], vase))
    now = room(*FURNITURE, cup(10, 'floor', 0), node(11, 'vase', *SPOTS['table'], vase))
    assert list(ends(restored(now, then)).items()) == [(11, (-2, -1)), (10, (1, 1))]


def test_what_was_remembered_stays_however_odd_and_what_is_new_is_put_away():
    book = (0.2, 0.25, 0.04)
    then = room(*FURNITURE, node(10, 'book', *SPOTS['floor'], book), cup(11, 'table', 0))
    now = room(*FURNITURE, then.node(10), node(12, 'book', *SPOTS['far'], book))
    goal = restored(now, then)
    assert [(move.id, move.support) for move in goal.moves] == [(12, 2)]
    assert goal.notes == ('the cup that was at 1.0, 1.0 is missing',)


def scanned(node_id, label, *parts):
    """A mapped node with points all through these boxes, each of which has one grey."""
    rng = np.random.default_rng(node_id)
    points = np.vstack(
        [box.placed(rng.uniform(-0.5, 0.5, (400, 3)) * box.size) for box, _ in parts]
    )
    colors = np.repeat([[grey] * 3 for _, grey in parts], 400, axis=0).astype(np.uint8)
    return sg.Node(node_id, label, fit_box(points), 0.7, points=points, colors=colors)


def lamp_at(x, y, z):
    foot, shade = (0.1, 0.1, 0.2), (0.2, 0.2, 0.15)
    return (sg.Box((x, y, z + 0.1), foot), 60), (sg.Box((x, y, z + 0.33), shade), 220)


def measured_room(*things):
    table = FURNITURE[1]
    top = scanned(3, 'table', (table.box.spanning(0.73, 0.74), 120))
    floor = scanned(1, 'floor', (sg.Box((0, 0, -0.01), (5, 4, 0.02)), 90))
    return sg.relate(sg.SceneGraph([floor, replace(top, box=table.box), *things]))


def test_a_lamp_in_two_pieces_goes_back_as_one_and_so_does_the_cup_that_it_was_merged_with():
    def cup_at(x, y, z):
        return sg.Box((x, y, z + 0.07), (0.08, 0.08, 0.14)), 160

    then = measured_room(scanned(10, 'lamp', *lamp_at(1, 1, 0.74), cup_at(1, 1.2, 0.74)))
    foot, shade = lamp_at(-1, -1, 0)
    things = scanned(20, 'vase', foot), scanned(21, 'lamp', shade)
    now = measured_room(*things, scanned(22, 'cup', cup_at(0, -1, 0)))
    lamp, cup = sorted(sg.tidy(now, config=PLAIN, remembered=then).moves, key=lambda m: m.id)
    assert lamp.end.center == pytest.approx((1, 1, 0.94), abs=0.06)
    assert cup.end.center == pytest.approx((1, 1.2, 0.81), abs=0.03)


def block(x, y, z, size, grey):
    return sg.Box((x, y, z + size[2] / 2), size), grey


def chair_at(x, y):
    """Its back, and the rear and the front of its seat."""
    back, seat = block(x - 0.2, y, 0.4, (0.02, 0.4, 0.5), 50), (0.14, 0.4, 0.02)
    return back, block(x - 0.12, y, 0.4, seat, 50), block(x + 0.12, y, 0.4, seat, 50)


def ends_of(now, then):
    moves = sg.tidy(now, config=PLAIN, remembered=then).moves
    return np.array([move.end.center[:2] for move in sorted(moves, key=lambda m: m.start.center)])


def test_two_things_that_the_new_map_merged_go_back_separately():
    tall, low = (0.15, 0.15, 0.3), (0.2, 0.2, 0.2)
    vase, box = block(1, 1, 0.74, tall, 220), block(-2, 1, 0, low, 40)
    then = measured_room(scanned(10, 'vase', vase), scanned(11, 'box', box))
    now = measured_room(scanned(20, 'box', block(0, -1, 0, tall, 220), block(0.3, -1, 0, low, 40)))
    assert ends_of(now, then) == pytest.approx(np.array([[1, 1], [-2, 1]]), abs=0.03)
    before = sg.tidy(now, config=PLAIN, remembered=then).before
    assert sum(len(n.points) for n in before.nodes if n.id >= 20) == 800


def test_a_lamp_is_not_taken_apart_because_the_remembered_map_has_it_in_pieces():
    def lamp(x, y, z):
        return block(x, y, z, (0.1, 0.1, 0.2), 60), block(x, y, z + 0.4, (0.2, 0.2, 0.15), 220)

    foot, shade = lamp(1, 1, 0.74)
    then = measured_room(scanned(10, 'vase', foot), scanned(11, 'lamp', shade))
    now = measured_room(scanned(20, 'lamp', *lamp(-1, -1, 0)))
    before = sg.tidy(now, config=PLAIN, remembered=then).before
    assert [len(n.points) for n in before.nodes if n.id >= 20] == [800]


def test_a_cup_goes_back_beside_the_bottle_that_it_was_merged_with():
    bottle, size = block(1, 1, 0.74, (0.08, 0.08, 0.3), 30), (0.1, 0.1, 0.12)
    then = measured_room(scanned(10, 'bottle', bottle, bottle, block(1, 1.2, 0.74, size, 200)))
    cup = scanned(21, 'cup', block(0, -1, 0, size, 200))
    now = measured_room(scanned(20, 'bottle', bottle), cup)
    assert ends_of(now, then) == pytest.approx(np.array([[1, 1.2]]), abs=0.03)


def test_a_low_bowl_is_not_taken_for_the_table_that_it_has_left():
    size, top = (0.18, 0.18, 0.075), scanned(4, 'table', block(1, 1, 0.73, (0.3, 0.3, 0.01), 120))
    then = measured_room(top, scanned(10, 'bowl', block(1, 1, 0.72, size, 200)))
    now = measured_room(top, scanned(20, 'bowl', block(0, -1, 0, size, 200)))
    assert ends_of(now, then) == pytest.approx(np.array([[1, 1]]), abs=0.03)


def test_a_lamp_is_alike_whether_most_of_its_points_are_on_its_foot_or_its_shade():
    foot, shade = lamp_at(0, 0, 0)
    one, other = scanned(1, 'lamp', foot, foot, shade), scanned(2, 'lamp', foot, shade, shade)
    assert differences([one], [other], True) < NO_EMBEDDING + 0.3


def test_a_chair_goes_to_the_empty_place_and_not_to_one_whose_chair_shows_its_other_side():
    def chair(node_id, x, y, seen):
        part = scanned(node_id, 'chair', *chair_at(x, y)[seen])
        return replace(part, box=part.box.spanning(0, part.box.top))

    behind, front, whole = slice(2), slice(2, 3), slice(3)
    then = measured_room(chair(10, -1, -1, behind), chair(11, -1, 1.5, behind))
    now = measured_room(chair(20, -1, -1, front), chair(21, 0.5, -1.2, whole))
    assert ends_of(now, then) == pytest.approx(np.array([[-1, 1.5]]), abs=0.05)


def test_identical_things_are_paired_so_that_they_travel_least_in_all():
    then = room(*(node(10 + i, 'cup', x, 0, 0, (0.1,) * 3) for i, x in enumerate((0, 1))))
    now = room(*(node(20 + i, 'cup', x, 0, 0, (0.1,) * 3) for i, x in enumerate((0.6, 1.8))))
    assert ends(restored(now, then)) == {20: (0, 0), 21: (1, 0)}


def test_legs_and_patches_that_only_one_map_kept_are_not_taken_for_moved_things():
    sofa = scanned(4, 'sofa', (sg.Box((-1.5, 0, 0.5), (0.9, 1.8, 0.6)), 70))
    sofa = replace(sofa, box=sofa.box.spanning(0, 0.8))

    def with_scraps(y):
        leg = scanned(10, 'object', (sg.Box((-1.15, 2 * y, 0.08), (0.06, 0.06, 0.16)), 40))
        patch = scanned(11, 'tray', (sg.Box((1, 1 + y, 0.74), (0.4, 0.4, 0.01)), 120))
        return measured_room(sofa, leg, patch)

    assert sg.tidy(with_scraps(0.4), config=PLAIN, remembered=with_scraps(-0.4)).moves == ()


def test_a_thing_is_turned_back_by_its_shape_and_colours():
    def radio(x, y, z, yaw):
        box = sg.Box((x, y, z + 0.1), (0.3, 0.15, 0.2), yaw)
        ends = [box.placed(np.array([side * 0.075, 0, 0])) for side in (-1, 1)]
        return [
            (sg.Box(tuple(end), (0.15, 0.15, 0.2), yaw), grey)
            for end, grey in zip(ends, (30, 230), strict=True)
        ]

    then = measured_room(scanned(10, 'radio', *radio(1, 1, 0.74, 0.3)))
    now = measured_room(scanned(20, 'radio', *radio(-1, -1, 0, 2.9)))
    back = sg.tidy(now, config=PLAIN, remembered=then).graph.node(20)
    assert back.points[400:].mean(axis=0) == pytest.approx(
        then.node(10).points[400:].mean(axis=0), abs=0.03
    )


def test_another_room_is_refused():
    with pytest.raises(sg.InputError, match='another room or another frame'):
        restored(make_room(0).graph(), make_room(1).graph())


def test_two_maps_of_one_room_are_compared_by_their_surfaces():
    shifted = replace(BOX, box=BOX.box.moved(np.array([0.7, -0.5, 0])))
    messy = replace(ROOM, items=(SOFA, TABLE, VASE, shifted))
    then, now = (mapped(visit(one)[::2]).graph() for one in (ROOM, messy))
    renamed = [replace(n, label='jug') if n.label == 'vase' else n for n in now.nodes]
    (move,) = restored(replace(now, nodes=renamed), then).moves
    assert move.label == 'box'
    assert move.end.center == pytest.approx(BOX.box.center, abs=0.04)


def test_the_command_remembers_once_and_restores_a_map_in_another_frame(tmp_path, capsys):
    then, path = make_room(0).graph(), tmp_path / 'graph.json'
    then.save(path)
    command.remember(path, overwrite=False)
    thing = then.find('stuffed animal')[0]
    edit = {'op': 'relate', 'subject': thing.id, 'predicate': 'lying on', 'object': 'floor'}
    now_T_then = yaw_pose((7, -3, 0), 1.0)
    in_frame(sg.imagine(then, [edit], config=PLAIN).graph, now_T_then).save(path)
    with pytest.raises(sg.InputError, match='--overwrite'):
        command.remember(path, overwrite=False)
    command.tidy_to(path, None, None, 0, Output(tmp_path / 'out'), PLAIN)
    assert '1 move\n' in capsys.readouterr().out
    back = sg.SceneGraph.load(tmp_path / 'out/goal.json').node(thing.id)
    assert back.box.center == pytest.approx(
        in_frame(then, now_T_then).node(thing.id).box.center, abs=0.05
    )


def test_a_room_that_is_forgotten_is_set_aside(tmp_path):
    memory = TidyMemory.of_robot(sg.Config(node={'data_dir': str(tmp_path)}), '/left/arm')
    with pytest.raises(sg.InputError, match='nothing in the map'):
        memory.remember(room())
    memory.remember(room(*FURNITURE))
    assert memory.recall().node(3) == FURNITURE[1]
    memory.forget()
    assert memory.recall() is None
    assert [file.name for file in memory.path.parent.iterdir()] == ['tidy-left-arm.forgotten.json']
