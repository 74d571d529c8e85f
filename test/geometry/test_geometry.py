import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from scene_graph_ros import Box, Camera, Frame, InputError
from scene_graph_ros.geometry.box import box_rows, fit_box, footprint_gap, near_pairs, shared_area
from scene_graph_ros.geometry.grid import clusters, estimate_normals, least_axis, one_per_cell
from scene_graph_ros.geometry.neighbours import components, nearest
from scene_graph_ros.geometry.poses import (
    interpolate,
    invert,
    levelling,
    pose,
    separation,
    transform,
)
from scene_graph_ros.geometry.surface import Surface


def triples(low, high):
    return st.tuples(*[st.floats(low, high)] * 3)


boxes = st.builds(Box, triples(-2, 2), triples(0.05, 3), st.floats(-7, 7))
poses = st.builds(lambda t, q: pose(t, (*q, 0.1)), triples(-9, 9), triples(-1, 1))
seeds = st.integers(0, 999).map(np.random.default_rng)


def outline(box):
    return shapely.Polygon(box.corners()[:4, :2])


@given(boxes, boxes)
def test_footprints_agree_with_shapely(a, b):
    shared = shapely.intersection(outline(a), outline(b), grid_size=1e-9)
    assert shared_area(a.row, b.row) == pytest.approx(shared.area, abs=1e-6)
    assert footprint_gap(a.row, b.row) == pytest.approx(outline(a).distance(outline(b)), abs=1e-6)


@given(boxes, boxes)
def test_iou_is_symmetric_and_one_for_the_same_space(a, b):
    assert a.iou(b) == pytest.approx(b.iou(a), abs=1e-9)
    assert a.iou(a.facing(np.array(b.center))) == pytest.approx(1)


@given(boxes)
def test_a_box_is_fitted_to_its_own_corners(box):
    assert fit_box(box.corners()).iou(box) > 0.99
    assert box.contains(box.corners(), 1e-9).all()
    assert not box.contains(box.corners(), -1e-3).any()


@given(st.lists(boxes, max_size=8), st.floats(0, 1))
def test_near_pairs_miss_none(found, reach):
    pairs = set(zip(*near_pairs(box_rows(found), reach), strict=True))
    for i, a in enumerate(found):
        for j, b in enumerate(found):
            assert (i, j) in pairs or i == j or footprint_gap(a.row, b.row) >= reach - 1e-9


@given(poses, poses, triples(-5, 5))
def test_poses_compose_and_invert(a, b, point):
    moved = transform(a, transform(b, np.array(point)))
    np.testing.assert_allclose(transform(invert(a @ b), moved), point, atol=1e-9)


@given(poses, poses, st.floats(0, 1))
def test_interpolation_goes_its_share_of_the_way(a, b, share):
    part, whole = separation(a, interpolate(a, b, share)), separation(a, b)
    np.testing.assert_allclose(part, np.multiply(whole, share), atol=1e-6)


@given(poses)
def test_levelling_takes_up_to_z(tilt):
    np.testing.assert_allclose(transform(levelling(tilt[:3, 2]), tilt[:3, 2]), (0, 0, 1), atol=1e-7)


@given(st.floats(50, 900), st.floats(-5, 20), st.floats(0.2, 9))
def test_a_camera_projects_what_it_unprojects(focal, middle, depth):
    camera = Camera(width=8, height=6, fx=focal, fy=1.1 * focal, cx=middle, cy=2)
    points = camera.unproject(np.full((6, 8), depth, np.float32))
    pixels = np.dstack(np.meshgrid(range(8), range(6)))
    np.testing.assert_allclose(camera.project(points), pixels, atol=1e-3)
    np.testing.assert_allclose(camera.resized(16, 12).project(points), 2 * pixels + 0.5, atol=1e-3)


@given(seeds)
def test_clusters_are_the_touching_cells(rng):
    points = rng.uniform(-3, 3, (60, 3)).astype(np.float32)
    cells = np.floor(points / 0.5)
    wanted = connected_components(cdist(cells, cells, 'chebyshev') <= 1)[1]
    found = clusters(points, 0.5)
    assert np.array_equal(found[:, None] == found, wanted[:, None] == wanted)
    assert len(one_per_cell(points, 0.5)) == len(np.unique(cells, axis=0))


@given(poses)
def test_normals_are_square_to_a_plane(place):
    sheet = np.mgrid[:0.4:0.02, :0.4:0.02, :1].reshape(3, -1).T
    assert (abs(estimate_normals(transform(place, sheet), 0.05) @ place[:3, 2]) > 0.99).all()


@given(poses, st.sampled_from([(0, 1, 1), (0, 1, 4), (1e-6, 1e-4, 1), (2, 3, 4)]))
def test_the_least_axis_of_a_covariance_is_the_one_that_it_was_built_with(place, spreads):
    covariance = place[:3, :3] @ np.diag(spreads) @ place[:3, :3].T
    middle, *axis = least_axis(tuple(np.diag(covariance)), tuple(covariance[np.triu_indices(3, 1)]))
    assert (middle, abs(axis @ place[:3, 0])) == pytest.approx((spreads[1], 1), abs=1e-6)


def test_a_line_and_a_lone_point_have_no_normal():
    points = np.vstack([np.linspace((0, 0, 0), (1, 2, 0), 99), (5, 5, 5)])
    assert not estimate_normals(points, 0.1).any()


@pytest.mark.parametrize(
    ('change', 'cause'),
    [
        ({'depth': np.ones((6, 8), np.uint16)}, 'divide mm by 1000'),
        ({'depth': np.ones((8, 6))}, r'shape \(8, 6\)'),
        ({'color': np.ones((6, 8, 3))}, 'uint8'),
        ({'world_T_camera': np.diag([2.0, 2, 2, 1])}, 'rigid'),
        ({'world_T_camera': np.full((4, 4), math.nan)}, 'finite'),
    ],
)
def test_a_malformed_frame_names_its_fault(change, cause):
    camera = Camera(width=8, height=6, fx=5, fy=5, cx=4, cy=3)
    with pytest.raises(InputError, match=cause):
        Frame(**{'depth': np.ones((6, 8)), 'camera': camera, **change})


def test_a_camera_that_cannot_exist_is_refused():
    for lens in ({'fx': 0}, {'fx': 0.004}, {'cx': 1e30}, {'cy': math.nan}):
        with pytest.raises(InputError, match='camera'):
            Camera(**{'width': 640, 'height': 480, 'fx': 500, 'fy': 500, 'cx': 0, 'cy': 0, **lens})


@pytest.mark.parametrize(('width', 'height'), [(300, 201), (541, 361), (963, 541), (1280, 723)])
def test_colours_and_ids_are_sampled_at_the_same_pixels(width, height):
    camera = Camera(width=width, height=height, fx=300, fy=300, cx=width / 2, cy=height / 2)
    surface = Surface.of(np.ones((height, width), np.float32), camera)
    color = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    planes = [surface.sample(color[..., channel]) for channel in range(3)]
    np.testing.assert_array_equal(surface.sample(color), np.dstack(planes))


@pytest.mark.parametrize(('size', 'count'), [((200, 3), 1), ((200, 2), 4), ((3, 3), 7)])
def test_the_nearest_points_come_nearest_first(size, count):
    rng = np.random.default_rng(0)
    points, queries = rng.normal(size=size), rng.normal(size=(30, size[1]))
    wanted = cdist(queries, points).argsort(axis=1)[:, :count]
    assert np.array_equal(nearest(points, queries, count), wanted)


@pytest.mark.parametrize('links', [0, 30])
def test_components_are_scipys(links):
    a, b = np.random.default_rng(0).integers(40, size=(2, links))
    linked = np.zeros((40, 40), bool)
    linked[a, b] = True
    assert np.array_equal(components(40, a, b), connected_components(linked, directed=False)[1])
