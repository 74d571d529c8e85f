"""Where a correction of the pose is put, by the pose graph alone."""

import numpy as np
import pytest

from scene_graph_ros.fusion.pose_graph import Patches, PoseGraph
from scene_graph_ros.geometry.poses import pose

COUNT, STEP, DRIFT = 30, 0.4, 0.3
EYES = np.column_stack([STEP * np.arange(COUNT), np.zeros(COUNT), np.ones(COUNT)])


def corridor(drifts):
    """Its two walls as each submap saw them, from a pose that was this far out sideways."""
    rng, parts = np.random.default_rng(0), []
    for row, (eye, drift) in enumerate(zip(EYES, drifts, strict=True)):
        sides = np.repeat([-1.0, 1.0], 150)
        along, up = eye[0] + rng.uniform(-3, 3, 300), rng.uniform(0, 2, 300)
        points = np.column_stack([along, sides + drift, up])
        parts.append((points, np.outer(sides, (0, -1, 0)), np.full(300, row)))
    return Patches(*map(np.concatenate, zip(*parts, strict=True)))


def sideways(patches, unless_drifted=None):
    graph = PoseGraph(EYES, np.full(COUNT, STEP), patches, pose((0, -DRIFT, 0)))
    moves = graph.solve(np.eye(4) if unless_drifted is None else unless_drifted)
    return np.einsum('nj,nj->n', moves[:, 1], np.column_stack([EYES, np.ones(COUNT)]))


def test_with_no_surfaces_a_correction_is_spread_along_the_path():
    nothing = Patches(np.zeros((0, 3)), np.zeros((0, 3)), np.zeros(0, int))
    assert sideways(nothing) == pytest.approx(-DRIFT * np.arange(1, COUNT + 1) / COUNT, abs=0.02)


def test_what_was_mapped_before_the_drift_began_stays():
    drifts = DRIFT * np.linspace(-1.5, 1, COUNT).clip(0)
    assert sideways(corridor(drifts)) == pytest.approx(-drifts, abs=0.04)


def test_a_map_that_agrees_with_itself_moves_as_a_whole():
    moves = sideways(corridor(np.zeros(COUNT)), pose((0, -DRIFT, 0)))
    assert moves == pytest.approx(np.full(COUNT, -DRIFT))
