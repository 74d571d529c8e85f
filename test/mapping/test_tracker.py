"""The object tracker by itself: segments in, ids out."""

import numpy as np
import pytest

import scene_graph_ros as sg
from scene_graph_ros.mapping.naming.labels import Evidence
from scene_graph_ros.mapping.tracking.tracker import ObjectTracker

RED, BLUE = (200, 20, 20), (20, 20, 200)


def put(tracker, node_id, voxels=100, label='box', x=0.0, side=0.3, color=RED, scan=0):
    box = sg.Box((x, 0, side / 2), (side,) * 3, 0)
    colors = np.tile(np.uint8(color), (5, 1))
    node = sg.Node(node_id, label, box, points=np.zeros((5, 3)), colors=colors, first_seen=scan)
    tracker.put(node, np.arange(voxels), scan, scan, Evidence())


def tracking(**voxels):
    tracker = ObjectTracker()
    for name, count in voxels.items():
        put(tracker, int(name[1:]), count)
    return tracker


def owned(**counts):
    return np.repeat([int(name[1:]) for name in counts], list(counts.values()))


def test_the_larger_part_of_a_split_object_keeps_its_id():
    parts = [owned(n3=30), owned(n3=70)]
    assert tracking(n3=100).match(parts, {3}, [[3, 8], [5]]) == [8, 3]


@pytest.mark.parametrize(('older', 'kept'), [(60, 3), (10, 9)])
def test_the_older_of_two_joined_objects_keeps_its_id_unless_it_is_a_scrap(older, kept):
    tracker = tracking(n3=older, n9=100)
    assert tracker.match([owned(n3=older, n9=100)], {3, 9}, [[3, 9]]) == [kept]


def test_a_new_object_never_takes_the_id_of_a_lost_one():
    tracker = tracking(n3=100)
    tracker.drop(3, gone=True)
    assert tracker.match([owned(n0=50)], set(), [[3, 4]]) == [4]


@pytest.mark.parametrize(('each_update', 'gone'), [(3, False), (20, True)])
def test_an_object_goes_if_it_is_seen_through_but_not_from_steady_noise(each_update, gone):
    tracker = tracking(n3=100)
    for _ in range(50):
        tracker.note_carved(owned(n3=each_update))
        tracker.take_gone(tracker.objects_among([]))
    assert (3 not in tracker.objects, len(tracker.lost)) == (gone, gone)


@pytest.mark.parametrize(
    ('change', 'same'),
    [({}, True), ({'color': BLUE}, False), ({'side': 0.9}, False), ({'label': 'plant'}, False)],
    ids=['alike', 'another colour', 'another size', 'another class'],
)
def test_a_lost_object_is_found_again_only_in_a_like_one(change, same):
    tracker = tracking(n3=100)
    tracker.drop(3, gone=True)
    put(tracker, 7, x=2.0, scan=5, **change)
    assert tracker.reidentify() == [(7, 3)] * same
    assert list(tracker.objects) == [3 if same else 7]
    assert tracker.objects[3 if same else 7].moved == ((1, 2.0) if same else (0, 0))


def test_a_twin_that_was_there_all_along_does_not_take_the_id():
    tracker = tracking(n3=100, n7=100)
    tracker.drop(3, gone=True)
    assert tracker.reidentify() == []


def test_a_copy_is_not_changed_with_its_original():
    tracker = tracking(n3=100)
    copy = tracker.copy()
    tracker.drop(3, gone=True)
    assert (list(copy.objects), copy.lost) == ([3], [])
