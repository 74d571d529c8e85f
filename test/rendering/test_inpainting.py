from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import CAMERA

import scene_graph_ros as sg
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.rendering.inpainting import FAST, THOROUGH, fill_with
from scene_graph_ros.rendering.removal.remover import STILL as TIDY
from scene_graph_ros.research.tables.stereo import read_pairs

V, U = np.mgrid[:240, :320]
HOLE = np.hypot(U - 160, V - 150) < 40
WALL = np.full(HOLE.shape, 0.3, np.float32)
FLOOR = ((V + 0.2 * U - 150) / 200 + 0.2).astype(np.float32)  # it meets the wall in the hole
EFFORTS = pytest.mark.parametrize('effort', [THOROUGH, FAST], ids=['thorough', 'fast'])


def grey(values):
    return np.dstack([values] * 3).clip(0, 255).astype(np.uint8)


def filled(color, disparity, hole=HOLE, effort=THOROUGH, avoid=None):
    return fill_with(effort, color * ~hole[..., None], disparity * ~hole, hole, avoid)


def detail(color, where):
    return abs(cv2.Laplacian(cv2.GaussianBlur(color.astype('f4'), (0, 0), 1), -1))[where].mean()


@EFFORTS
def test_a_wall_and_a_floor_meet_in_a_straight_corner(effort):
    color, disparity = grey(np.where(FLOOR > WALL, 60, 200)), np.maximum(WALL, FLOOR)
    painted, level = filled(color, disparity, effort=effort)
    assert abs(level / disparity - 1)[HOLE].mean() < 0.004
    assert (abs(painted - color.astype(int))[HOLE] > 40).mean() < 0.06


def test_a_thin_line_goes_on_through_the_hole():
    line = abs(V - 0.3 * U - 100) < 2
    painted = filled(grey(np.where(line, 40, 200)), WALL)[0][..., 0]
    assert (painted[HOLE & line] < 120).mean() > 0.8
    assert (painted[HOLE & ~line] > 120).mean() > 0.98


def test_a_tidy_fill_does_not_smear_clutter_across_a_wall():
    clutter = (abs(U - 206) < 18) & (abs(V - 150) < 25)
    color = grey(np.where(clutter, np.random.default_rng(0).uniform(0, 90, HOLE.shape), 200))
    wall = HOLE & ~grown(clutter, 3)
    plain, tidy = (filled(color, WALL, effort=one)[0][wall] for one in (THOROUGH, TIDY))
    assert (tidy < 170).mean() < 0.3 * (plain < 170).mean()


def test_a_tidy_fill_joins_the_two_ends_of_an_edge_that_shows_only_in_hue():
    upper = V + 0.15 * U < 170
    color = np.where(upper[..., None], (170, 150, 110), (130, 150, 170)).astype(np.uint8)
    assert (cv2.absdiff(filled(color, WALL, effort=TIDY)[0], color)[HOLE] > 20).mean() < 0.02


def test_a_tidy_fill_ends_two_edges_at_their_corner():
    color = grey(np.where((U < 170) & (V < 165), 60, 200))
    assert (cv2.absdiff(filled(color, WALL, effort=TIDY)[0], color)[HOLE] > 40).mean() < 0.03


def test_a_tidy_fill_draws_a_skirting_board_right_along_the_crease():
    disparity, hole = np.maximum(WALL, FLOOR), (abs(U - 130) < 60) & (abs(V - 140) < 45)
    board = (FLOOR < WALL) & (FLOOR > WALL - 0.04)
    color = grey(np.where(board & (U < 190), 20, np.where(FLOOR > WALL, 120, 200)))
    painted = filled(color, disparity, hole, TIDY)[0]
    assert (painted[hole & board & (U < 175)] < 70).mean() > 0.85


def test_boards_on_a_floor_converge_as_perspective_demands():
    disparity = ((V + 60) / 300).astype(np.float32)
    color = grey(128 + 50 * np.sin((U - 160) / disparity / 4) + 25 * np.sin(45 / disparity))
    painted = filled(color, disparity, hole := np.hypot(U - 160, V - 150) < 25)[0]
    assert np.corrcoef(painted[hole, 0], color[hole, 0])[0, 1] > 0.8


@EFFORTS
def test_each_surface_gets_its_own_grain(effort):
    grain = np.random.default_rng(0).normal(0, 12, HOLE.shape)
    color = grey(128 + grain * (FLOOR > WALL))
    painted = filled(color, np.maximum(WALL, FLOOR), effort=effort)[0]
    floor, wall = HOLE & (FLOOR > WALL + 0.05), HOLE & (FLOOR < WALL - 0.05)
    assert detail(painted, floor) == pytest.approx(detail(color, floor), rel=0.3)
    assert detail(painted, wall) < 0.2 * detail(color, floor)


def test_what_is_avoided_is_neither_copied_nor_continued():
    other = (U > 170) & (V > 100)
    color, disparity = grey(np.where(other, 20, 200)), np.where(other, np.float32(1), WALL)
    painted, level = filled(color, disparity, avoid=other)
    assert (abs(painted[HOLE] - 200.0) < 3).all()
    assert level[HOLE] == pytest.approx(0.3, rel=0.01)
    assert np.array_equal(painted[~HOLE], color[~HOLE])


@pytest.mark.parametrize('effort', [THOROUGH, FAST, TIDY], ids=['thorough', 'fast', 'tidy'])
@given(st.integers(0, 999), st.sampled_from([0.0, 0.02, 0.5, 0.999]), st.sampled_from([0, 0.99]))
def test_any_hole_in_any_depth_is_filled(effort, seed, share, missing):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 50, 2))
    disparity = (10 ** rng.uniform(-3, 2, shape) * (rng.random(shape) > missing)).astype('f4')
    hole, color = rng.random(shape) < share, rng.integers(0, 255, (*shape, 3), 'u1')
    hole[0, 0], disparity[0, 0] = False, 0.5
    painted, level = fill_with(effort, color, disparity, hole, rng.random(shape) < 0.5)
    assert np.isfinite(level).all()
    assert (level[hole] > 0).all()
    assert (level < disparity)[hole & (disparity > 0)].all()
    assert np.array_equal(painted[~hole], color[~hole])


def test_inpainting_needs_no_colour():
    frame = sg.Frame(color=None, depth=~HOLE / WALL, camera=CAMERA)
    assert sg.inpaint(frame, HOLE).depth == pytest.approx(1 / WALL, rel=1e-3)


def test_real_holes_get_true_detail_and_the_networks_lower_the_error(data):
    rng, errors, details = np.random.default_rng(0), [], []
    for frame, *_ in read_pairs(data / 'stereo', sg.Config()):
        for middle in rng.integers(80, 330, (3, 2)).tolist():
            hole = cv2.circle(np.zeros(frame.depth.shape, np.uint8), middle, 25, 1, -1) > 0
            blank = replace(frame, color=frame.color * ~hole[..., None], depth=frame.depth * ~hole)
            fills = (
                sg.inpaint(blank, hole, sg.Config(images={'inpaint': 'learned'})).color,
                sg.inpaint(blank, hole).color,
                cv2.inpaint(blank.color, hole.view(np.uint8), 3, cv2.INPAINT_TELEA),
            )
            errors.append(
                [np.square(x[hole] - frame.color[hole].astype('f4')).mean() for x in fills]
            )
            details.append(detail(fills[1], hole) / detail(frame.color, hole))
    learned, fast, telea = 10 * np.log10(errors).mean(axis=0)
    assert learned < fast < telea - 1
    assert 0.7 < np.median(details) < 1.3
