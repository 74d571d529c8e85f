import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import CAMERA

import scene_graph_ros as sg
from scene_graph_ros.evaluation.views import psnr
from scene_graph_ros.geometry.poses import pose, transform
from scene_graph_ros.rendering.ldi.packing import pack, unpack
from scene_graph_ros.rendering.ldi.repair import repaired
from scene_graph_ros.research.tables.stereo import read_pairs

RED, BLUE = (200, 30, 30), (30, 30, 200)
PANEL = np.s_[80:160, 120:200]


def panel(depth_edge=PANEL):
    """A red square at 1 m before a blue wall at 3 m."""
    color, depth = np.full((240, 320, 3), BLUE, np.uint8), np.full((240, 320), 3, np.float32)
    color[PANEL], depth[depth_edge] = RED, 1
    return sg.Frame(color=color, depth=depth, camera=CAMERA)


def shade(points):
    return 128 + 100 * np.sin(points * (9, 7, 5))


def slanted(camera, source_T_view):
    """The points of the plane z = 2 + 0.6 x + 0.3 y that a camera sees, and their depth."""
    rays, normal = (
        camera.unproject(np.ones((camera.height, camera.width))),
        np.array([-0.6, -0.3, 1]),
    )
    depth = (2 - source_T_view[:3, 3] @ normal) / (rays @ source_T_view[:3, :3].T @ normal)
    return transform(source_T_view, rays * depth[..., None]), depth


def plane(noise=0.0):
    points, depth = slanted(CAMERA, np.eye(4))
    depth += np.random.default_rng(0).normal(0, noise, depth.shape)
    return sg.Frame(color=shade(points).round().astype(np.uint8), depth=depth, camera=CAMERA)


@cache
def plane_ldi(noise=0.0, layers='two'):
    return sg.build_ldi(plane(noise), layers=layers)


def triples(most):
    return st.tuples(*[st.floats(-most, most)] * 3)


poses = st.builds(lambda t, q: pose(t, (*q, 1)), triples(0.5), triples(0.1))
cameras = st.builds(
    sg.Camera,
    width=st.integers(40, 300),
    height=st.integers(40, 200),
    fx=st.floats(150, 900),
    fy=st.floats(150, 900),
    cx=st.floats(0, 150),
    cy=st.floats(0, 100),
)


@given(poses, cameras)
def test_any_view_of_a_plane_is_right_to_a_fraction_of_a_pixel(source_T_view, camera):
    view, (points, depth) = (
        plane_ldi().render(source_T_view, camera),
        slanted(camera, source_T_view),
    )
    pixels = CAMERA.project(points)
    seen = ((pixels > 2) & (pixels < (317, 237))).all(axis=2) & (depth > 0)
    assert not view.invented[seen].any()
    assert abs(view.color - shade(points))[seen].max(initial=0) < 7  # a pixel spans up to 20
    assert abs(view.depth / depth - 1)[seen].max(initial=0) < 0.012
    assert np.isfinite(view.depth).all()
    assert view.depth.min() > 0


@given(poses)
def test_a_noisy_surface_has_no_cracks(source_T_view):
    view = plane_ldi(0.004, 'one').render(source_T_view)
    pixels = CAMERA.project(slanted(CAMERA, source_T_view)[0])
    assert not view.invented[((pixels > 4) & (pixels < (315, 235))).all(axis=2)].any()


def test_the_cameras_own_view_is_its_image():
    view = plane_ldi().render(np.eye(4))
    assert np.array_equal(view.color[1:-1, 1:-1], plane().color[1:-1, 1:-1])


@pytest.mark.parametrize('layers', ['one', 'two', 'objects'])
def test_what_is_uncovered_is_the_wall_and_not_a_smear(layers):
    view = sg.build_ldi(panel(), layers=layers).render(pose((0.1, 0, 0)))
    uncovered, front = np.s_[82:158, 179:190], np.s_[82:158, 99:175]
    assert (view.color[uncovered] == BLUE).all()
    assert (view.color[front] == RED).all()
    assert view.invented[uncovered].all()
    assert not view.invented[front].any()
    assert not ((view.depth > 1.01) & (view.depth < 2.9)).any()


def test_the_margin_is_filled_and_looking_away_is_blank():
    ldi = sg.build_ldi(panel())
    turned, away = ldi.render(pose(xyzw=(0.03, 0.03, 0, 1))), ldi.render(pose(xyzw=(0, 1, 0, 0)))
    assert (turned.color[:8] == BLUE).all()
    assert turned.invented[:8].all()
    assert away.invented.all()
    assert not away.color.any()


def test_two_eyes_at_once_equal_each_alone():
    ldi, eyes = sg.build_ldi(panel()), [(pose((x, 0.1, 0.2)), CAMERA) for x in (-0.03, 0.03)]
    for together, eye in zip(ldi.render_all(eyes), eyes, strict=True):
        assert all(map(np.array_equal, together, ldi.render(*eye)))


@pytest.mark.parametrize('fault', ['holes', 'flying pixels', 'thin', 'fat'])
def test_a_sensors_faults_are_repaired(fault):
    frame = panel({'thin': np.s_[82:158, 122:198], 'fat': np.s_[78:162, 118:202]}.get(fault, PANEL))
    if fault == 'holes':
        frame.depth[70:170, 110:126] = frame.depth[100:130, 150:170] = frame.depth[:30] = 0
    if fault == 'flying pixels':
        frame.depth[80:160, 200] = frame.depth[79, 120:200] = 1.6
    ldi = sg.build_ldi(frame)
    depth = ldi.layer(0).depth[ldi.margin : -ldi.margin, ldi.margin : -ldi.margin]
    assert (abs(depth - panel().depth) > 0.05).sum() < 40


@pytest.mark.parametrize(('rim', 'depth'), [((128, 0, 127), 1), ((0, 200, 255), 3)])
def test_a_pixel_beside_an_outline_joins_the_front_only_if_it_has_that_colour_in_it(rim, depth):
    frame = panel()
    frame.color[80:160, 200] = rim
    assert repaired(frame.color, frame.depth, CAMERA.fx)[120, 200] == pytest.approx(1 / depth)


def test_a_file_holds_it_all_and_a_corrupt_one_is_refused(tmp_path):
    ldi = sg.build_ldi(
        replace(panel(), world_T_camera=pose((1, 2, 3)), stamp=7.5), layers='objects'
    )
    ldi.save(path := tmp_path / 'ldi.npz')
    again = sg.Ldi.load(path)
    for name in sg.Ldi.__dataclass_fields__:
        assert np.array_equal(getattr(again, name), getattr(ldi, name))
    arrays = dict(np.load(path))
    newer = np.frombuffer(json.dumps({'format': 'scene_graph_ldi', 'version': 2}).encode(), 'u1')
    for change, cause in (
        ({'texels': ldi.texels[:, :9]}, 'texels must be'),
        ({'disparity': ldi.disparity * np.nan}, 'damaged'),
        ({'state': newer}, 'upgrade'),
    ):
        np.savez(path, **{**arrays, **change})
        with pytest.raises(sg.InputError, match=cause):
            sg.Ldi.load(path)
    path.write_bytes(path.read_bytes()[:999])
    with pytest.raises(sg.InputError, match='damaged'):
        sg.Ldi.load(path)


@pytest.mark.parametrize('size', [(320, 240), (37, 19)])
def test_packed_layers_render_the_same_and_damaged_ones_are_refused(size):
    whole, camera = plane(), replace(CAMERA, width=size[0], height=size[1])
    window = np.s_[: size[1], : size[0]]
    ldi = sg.build_ldi(
        sg.Frame(color=whole.color[window], depth=whole.depth[window], camera=camera),
        layers='objects',
    )
    layers = pack(ldi)
    again = unpack(layers, camera, ldi.margin)
    one, other = (x.render(pose((0.03, 0, 0))) for x in (ldi, again))
    assert psnr([one.color - other.color.astype(int)]) > 33
    assert np.array_equal(again.ids, ldi.ids)
    assert (one.invented == other.invented).mean() > 0.97
    for part in ('color', 'geometry'):
        with pytest.raises(sg.InputError, match='damaged'):
            unpack(
                [layers[0]._replace(**{part: getattr(layers[0], part)[:30]})], camera, ldi.margin
            )


@pytest.mark.parametrize(
    ('call', 'cause'),
    [
        (
            lambda: sg.build_ldi(replace(panel(), depth=np.full((240, 320), np.nan))),
            'no valid pixel',
        ),
        (lambda: sg.build_ldi(replace(panel(), color=None)), 'needs a colour image'),
        (lambda: sg.build_ldi(panel(), layers='object'), "did you mean 'objects'"),
        (lambda: sg.build_ldi(panel(), memory=sg.Memory()), 'world_T_camera'),
        (lambda: sg.build_ldi(panel()).render(np.full((4, 4), np.inf)), 'finite'),
        (lambda: sg.build_ldi(panel()).render(np.diag([1, 2, 1, 1])), 'rigid'),
        (lambda: sg.build_ldi(panel()).hide(1), "layers='objects'"),
        (lambda: sg.inpaint(panel(), np.ones((2, 2), bool)), 'mask must be'),
        (lambda: sg.inpaint(panel(), np.ones((240, 320), bool)), 'no valid depth outside'),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(sg.InputError, match=cause):
        call()


@given(st.integers(0, 999), st.sampled_from([0.0, 0.5, 0.999]), st.sampled_from(['two', 'objects']))
def test_any_depth_gives_a_whole_view(seed, missing, layers):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(16, 50, 2)
    depth = 10 ** rng.uniform(-2, 3, (height, width)) * (rng.random((height, width)) > missing)
    depth[rng.integers(height), rng.integers(width)] = 2
    camera = sg.Camera(width=width, height=height, fx=30, fy=30, cx=width / 2, cy=height / 2)
    frame = sg.Frame(
        color=rng.integers(1, 255, (height, width, 3), 'u1'), depth=depth, camera=camera
    )
    ldi = sg.build_ldi(frame, layers=layers)
    assert not ldi.render(np.eye(4)).invented[1:-1, 1:-1].any()
    view = ldi.render(pose(rng.normal(0, 0.5, 3), rng.normal(0, 1, 4)))
    assert np.isfinite(view.depth).all()
    assert view.depth.min() > 0


def test_inpainting_continues_the_surface_behind_and_leaves_the_rest():
    frame, mask = plane(), np.zeros((240, 320), bool)
    frame.depth[60:180, 100:160], frame.color[60:180, 100:160] = 1, RED
    mask[60:180, 130:160] = True  # half of the thing in front
    filled = sg.inpaint(frame, mask)
    assert abs(filled.depth / plane().depth - 1)[mask].mean() < 0.005
    assert abs(filled.color - plane().color.astype(int))[mask].mean() < 45
    assert np.array_equal(filled.color[~mask], frame.color[~mask])
    assert np.array_equal(filled.depth[~mask], frame.depth[~mask])


def test_real_left_views_are_warped_to_the_right_ones(data):
    scores = []
    for left, right, left_T_right in read_pairs(data / 'stereo', sg.Config()):
        view = sg.build_ldi(left).render(left_T_right, right.camera)
        scores.append(psnr([(view.color - right.color.astype(int))[:, :-100]]))
    assert np.mean(scores) > 28.5
