from dataclasses import replace

import numpy as np
import pytest
from graphs import node, room
from scenes import BOX, SOFA, TABLE, VASE, clean_graph, node_at

import scene_graph_ros as sg


def scanned(node_id, label, *slabs):
    """A node with points 2 cm apart in each slab, which is given by two opposite corners."""
    grids = (
        np.meshgrid(*(np.arange(a, b + 0.01, 0.02) for a, b in zip(*slab, strict=True)))
        for slab in slabs
    )
    points = np.vstack([np.reshape(grid, (3, -1)).T for grid in grids])
    return sg.Node(node_id, label, sg.Box.around(points, 0), points=points)


def put(graph, size, predicate, holder, seed=0, count=1):
    edit = {'op': 'add', 'label': 'thing', 'size': size, 'predicate': predicate, 'object': holder}
    return [move.end for move in sg.imagine(graph, [edit] * count, seed).moves]


def test_a_mapped_sofa_carries_things_on_its_seat_and_an_oval_table_within_its_edge():
    graph = clean_graph()
    vase, sofa, table, box = (node_at(graph, item) for item in (VASE, SOFA, TABLE, BOX))
    graph = replace(
        graph, nodes=[replace(n, label='sofa') if n is sofa else n for n in graph.nodes]
    )
    for seed in range(4):
        edits = [f'{vase.id} on {sofa.id}', f'{box.id} on {table.id}']
        goal = sg.imagine(graph, edits, seed).graph
        assert 0.3 < goal.node(vase.id).box.bottom < sofa.box.top - 0.2
        assert goal.node(box.id).box.bottom == pytest.approx(table.box.top, abs=0.02)
        offset = TABLE.box.local(np.array(goal.node(box.id).box.center))[:2]
        assert np.linalg.norm(offset / np.divide(TABLE.box.size[:2], 2)) < 0.8


def test_a_thing_goes_well_inside_a_tops_edge_and_away_from_what_stands_on_it():
    table = scanned(2, 'table', ((0, 0, 0.7), (0.8, 1.4, 0.7)), ((0, 0, 0), (0, 0, 0.7)))
    graph = room(table, node(3, 'box', 0.4, 0.3, 0.7, (0.6, 0.4, 0.3)))
    for seed in range(3):
        x, y, _ = put(graph, (0.1,) * 3, 'on', 2, seed)[0].center
        assert 0.15 < x < 0.65
        assert 0.65 < y < 1.25


BED = ((0, 0, 0), (0, 0, 0.5)), ((0.5, 0, 0.5), (1.1, 0.8, 0.5)), ((0, 0, 0.62), (0.48, 0.8, 0.62))


def test_a_thing_goes_on_a_beds_mattress_rather_than_on_its_pillow():
    for seed in range(3):
        (end,) = put(room(scanned(2, 'bed', *BED)), (0.2,) * 3, 'on', 2, seed)
        assert end.bottom == pytest.approx(0.5, abs=0.02)


def test_only_a_soft_thing_lies_across_the_lumps_of_a_bed():
    graph, size = room(scanned(2, 'bed', *BED)), (1.0, 1.0, 0.2)
    edit = {'op': 'add', 'label': 'blanket', 'size': size, 'predicate': 'on', 'object': 2}
    assert 0.5 < sg.imagine(graph, [edit]).moves[0].end.bottom < 0.63
    with pytest.raises(sg.Infeasible):
        put(graph, size, 'on', 2)


def test_a_load_stays_in_place_on_a_replacement_even_if_its_boxes_overlap():
    loads = [node(i, 'book', x, 0, 0.86, (0.2, 0.2, 0.1)) for i, x in ((3, 0), (4, 0.15))]
    graph = room(node(2, 'cabinet', 0, 0, 0, (0.6, 1.2, 0.86)), *loads)
    goal = sg.imagine(graph, ['replace cabinet with desk']).graph
    for load in loads:
        assert goal.node(load.id).box.row == pytest.approx(load.box.row)
    assert goal.node(2).box.top == pytest.approx(0.86)


def test_a_new_chair_by_a_wall_does_not_face_that_wall():
    wall, door = (
        node(2, 'wall', 2, 0, 0, (0.1, 4, 2.4)),
        node(3, 'door', 1.93, 0, 0, (0.04, 0.9, 2)),
    )
    for seed in range(3):
        (move,) = sg.imagine(room(wall, door), ['add chair close by door'], seed).moves
        assert np.cos(move.end.yaw) < 0.5


@pytest.mark.parametrize('predicate', ['on', 'in'])
def test_a_thing_goes_on_the_measured_board_that_has_headroom_for_it(predicate):
    boards = [((0, 0, z), (0.3, 0.8, z)) for z in (0.3, 0.5, 1.0, 1.2)]
    graph = room(scanned(2, 'bookshelf', ((0, 0, 0), (0, 0.8, 1.4)), *boards))
    for seed in range(3):
        (end,) = put(graph, (0.15, 0.15, 0.35), predicate, 2, seed)
        assert end.bottom == pytest.approx(0.5 if end.bottom < 1 else 1.2, abs=0.02)
        assert end.bottom < 1 or predicate == 'on'


def test_a_shelf_that_is_only_a_box_has_boards_where_things_stand_in_it():
    books = [node(i, 'book', 0, 0, z, (0.2, 0.05, 0.2)) for i, z in ((3, 0.5), (4, 1.0), (5, 1.3))]
    graph = room(node(2, 'bookshelf', 0, 0, 0, (0.35, 0.9, 1.6)), *books)
    assert put(graph, (0.1, 0.1, 0.2), 'on', 2)[0].bottom == pytest.approx(1.3)
    assert put(graph, (0.1, 0.1, 0.4), 'on', 2)[0].bottom == pytest.approx(0.5)


def test_a_basket_fills_from_below_until_it_is_full():
    graph, size = room(node(2, 'basket', 0, 0, 0, (0.4, 0.4, 0.35))), (0.3, 0.3, 0.1)
    assert [end.bottom for end in put(graph, size, 'in', 2, count=3)] == pytest.approx(
        [0.02, 0.12, 0.22]
    )
    with pytest.raises(sg.Infeasible):
        put(graph, size, 'in', 2, count=4)


def test_a_thing_in_a_sink_lands_in_its_measured_basin():
    rims = [((0, y, 0.9), (0.5, y + 0.2, 0.9)) for y in (0, 0.6)]
    basin, front = ((0, 0.2, 0.7), (0.5, 0.6, 0.7)), ((0.5, 0, 0), (0.5, 0.8, 0.9))
    for seed in range(3):
        (end,) = put(room(scanned(2, 'sink', basin, front, *rims)), (0.1,) * 3, 'in', 2, seed)
        assert end.bottom == pytest.approx(0.7)
        assert 0.22 < end.center[1] < 0.58


def test_a_top_that_was_seen_is_free_even_under_a_neighbours_box():
    table = scanned(2, 'table', ((0, 0, 0.7), (0.6, 0.6, 0.7)), ((0, 0, 0), (0, 0, 0.7)))
    lamp = scanned(3, 'lamp', ((0, 0, 0.72), (0.1, 0.6, 1.2)), ((0, 0, 1.2), (0.6, 0.6, 1.2)))
    (end,) = put(room(table, lamp), (0.1,) * 3, 'on', 2)
    assert not end.contains(lamp.points).any()
    with pytest.raises(sg.Infeasible):
        put(room(table, replace(lamp, points=None)), (0.1,) * 3, 'on', 2)


def test_a_seat_that_was_not_seen_carries_nothing_and_a_cupboards_top_does():
    front = (0, 0, 0), (0, 0.5, 0.9)
    side = (0, 0, 0), (0.5, 0, 0.9)
    (end,) = put(room(scanned(2, 'cabinet', front, side)), (0.1,) * 3, 'on', 2)
    assert end.bottom == pytest.approx(0.9)
    with pytest.raises(sg.Infeasible):
        put(room(scanned(2, 'chair', front, side)), (0.1,) * 3, 'on', 2)


def test_a_thick_wall_is_solid_unless_furniture_shows_that_its_box_is_loose():
    wall, crate = node(2, 'wall', 2.5, 0, 0, (0.8, 4, 2.4)), node(3, 'box', 0, 0, 0, (0.4,) * 3)
    mark = node(4, 'stool', 2.0, 0, 0, (0.1, 0.1, 0.4))
    with pytest.raises(sg.Infeasible):
        sg.imagine(room(wall, crate, mark), ['box behind stool'])
    sunk = node(5, 'cabinet', 1.9, 1.5, 0, (0.5, 0.5, 1))
    (move,) = sg.imagine(room(wall, crate, mark, sunk), ['box behind stool']).moves
    assert move.end.corners()[:, 0].max() < 2.5
