from dataclasses import replace

import numpy as np
import pytest
from scenes import ROOM, SOFA, VASE, mapped, node_at, visit
from two_visits import AFTER, BEFORE, BIN, ODOM_T_MAP, PLANT, in_odom

import scene_graph_ros as sg
from scene_graph_ros.geometry.poses import separation
from scene_graph_ros.localization.merging import merge_maps
from scene_graph_ros.localization.place_map import PlaceMap


def test_a_second_visit_keeps_ids_and_corrections_and_brings_what_changed(tmp_path):
    first, second = mapped(visit(BEFORE)[:12]), mapped(in_odom(visit(AFTER)[4:]))
    ids = {one.id: node_at(first.graph(), one).id for one in BEFORE.items}
    first.correct({'op': 'rename', 'nodes': [ids[SOFA.id]], 'label': 'daybed'})
    second.correct({'op': 'rename', 'nodes': [second.graph().find('plant')[0].id], 'label': 'fern'})
    before = PlaceMap.of(first)

    match = merge_maps(first, second)
    assert max(separation(match.map_T_query @ ODOM_T_MAP, np.eye(4))) < 0.01
    first.save(tmp_path / 'map.npz')
    (reopened := mapped([])).resume(tmp_path / 'map.npz')
    for graph in (first.graph(), reopened.graph()):
        found = {one.id: node_at(graph, one) for one in AFTER.items}
        assert sum(not node.kind.structural for node in graph.nodes) == len(AFTER.items)
        assert found.pop(BIN.id).id not in ids.values()
        assert {i: node.id for i, node in found.items()} == {i: ids[i] for i in ids if i != VASE.id}
        assert (found[SOFA.id].label, found[PLANT.id].label) == ('daybed', 'fern')
    spots = np.random.default_rng(0).uniform(0, (5, 4, 2), (20_000, 3))
    fresh = PlaceMap.of(second).moved(match.map_T_query).free.contains(spots)
    fresh &= ~before.free.contains(spots)
    assert PlaceMap.of(reopened).free.contains(spots[fresh]).mean() > 0.7
    added = reopened.scene.keyframe_store.keyframes[len(before.keyframes)]
    assert max(separation(added.map_T_camera, visit(AFTER)[4].world_T_camera)) < 0.02


def test_a_visit_to_another_room_is_refused_and_changes_nothing():
    first = mapped(visit(BEFORE)[:12])
    before = first.graph()
    with pytest.raises(sg.InputError, match='nothing was merged'):
        merge_maps(first, mapped(visit(replace(ROOM, items=(BIN,)))[:3]))
    assert first.graph() == before
