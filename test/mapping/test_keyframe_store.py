import numpy as np
import pytest
from scenes import visit

from scene_graph_ros.fusion.correction import Moved
from scene_graph_ros.geometry.poses import pose, yaw_pose
from scene_graph_ros.mapping.saving import keyframe_store
from scene_graph_ros.mapping.saving.keyframe_store import (
    StoredKeyframes,
    decode_keyframes,
    encode_keyframes,
)


def filled(xs, scans=None):
    store, frame = StoredKeyframes(), visit()[0]
    for scan, x in zip(scans or range(len(xs)), xs, strict=True):
        store.offer(frame.color, frame.depth, frame.camera, pose((x, 0, 0)), scan)
    return store


def xs_of(store):
    return [round(one.map_T_camera[0, 3], 3) for one in store.keyframes]


def test_keyframes_grow_with_the_space_seen_and_old_ones_are_renewed():
    assert xs_of(filled([0, 0.2, 1, 0.1, 1.1])) == [0, 1]
    assert xs_of(filled([0, 1, 0.1], [0, 1, keyframe_store.STALE])) == [1, 0.1]


def test_past_the_limit_the_most_redundant_keyframes_go(monkeypatch):
    monkeypatch.setattr(keyframe_store, 'MOST', 4)
    assert xs_of(filled([0, 0.6, 5, 5.6, 10])) == [0.6, 5.6, 10]


def test_keyframes_follow_a_correction_of_their_scans():
    store = filled([0, 1, 2])
    store.follow(Moved(np.zeros(0), np.zeros(0), np.array([yaw_pose((0.3, 0, 0), 0)] * 2), 1))
    assert xs_of(store) == [0, 1.3, 2.3]


def test_keyframes_come_back_from_their_arrays_unless_those_are_cut_short():
    arrays, frame = encode_keyframes(filled([0, 1]).keyframes), visit()[0]
    last = decode_keyframes(arrays)[-1]
    assert (last.scan, last.camera) == (1, frame.camera.resized(160, 120))
    assert abs(last.color - frame.color.astype(int)).mean() < 5
    assert np.median(abs(last.depth - frame.depth[1::2, 1::2])) < 0.01
    with pytest.raises(ValueError, match='out of range'):
        decode_keyframes(arrays | {'keyframe_images': arrays['keyframe_images'][:-1]})
