import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scenes import (
    ROOM,
    SOFA,
    TABLE,
    TIMES,
    VASE,
    assert_same,
    clean,
    cloud,
    frames,
    holder,
    node_at,
    notes,
    pose_at,
    renderer,
    replayed,
    without,
)

from scene_graph_ros import Frame, InputError
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, invert, pose, transform
from scene_graph_ros.report.outputs import labelled_ply
from scene_graph_ros.sensors.messages.clouds import as_scan, decode_cloud
from scene_graph_ros.sim.bag import CAMERA_INFO, COLOR, DEPTH, OPTICAL, tf_message
from scene_graph_ros.sim.walk import START

TOPIC = '/camera/depth/color/points'


def layout(scalar='<f4', rgb=None, step=None):
    size = np.dtype(scalar).itemsize
    fields = {axis: (scalar, i * size) for i, axis in enumerate('xyz')}
    fields |= {} if rgb is None else {'rgb': (f'{scalar[0]}f4', rgb)}
    formats, offsets = zip(*fields.values(), strict=True)
    spec = {'names': list(fields), 'formats': formats, 'offsets': offsets}
    return np.dtype({**spec, 'itemsize': step or 3 * size})


LAYOUTS = {
    'trailing padding': layout(rgb=16, step=32),
    '22-byte step': layout(rgb=18, step=22),
    'float64': layout('<f8', rgb=24, step=28),
    'big-endian': layout('>f4', rgb=12, step=16),
    'no colour': layout(),
}


def records(points, colors, dtype):
    """Alpha is 255, so the bits of many colours read as NaN."""
    rows = np.zeros(points.shape[:2], dtype)
    rows['x'], rows['y'], rows['z'] = np.moveaxis(points, 2, 0)
    if 'rgb' in dtype.names:
        bits = rows['rgb'].view(dtype['rgb'].str.replace('f', 'u'))
        bits[:] = colors @ [1 << 16, 1 << 8, 1] + (255 << 24)
    return rows


def recording(dtype, organized, frame_id=OPTICAL):
    rows = []
    for frame in frames():
        points = np.where(frame.depth[..., None] > 0, frame.camera.unproject(frame.depth), np.inf)
        if frame_id != OPTICAL:
            points = points[..., [2, 0, 1]] * [1, -1, -1]
        packed = records(points, frame.color, dtype).reshape(240 if organized else 1, -1)
        rows.append((TOPIC, frame.stamp, cloud(frame.stamp, frame_id, packed)))
    return sorted(without(clean(), COLOR, DEPTH, CAMERA_INFO) + rows, key=lambda row: row[1])


@given(
    arrays('f4', (3, 4, 3), elements=st.floats(width=32)),
    arrays('u1', (3, 4, 3)),
    st.sampled_from(list(LAYOUTS.values())),
    st.integers(0, 9),
)
def test_any_layout_decodes_to_its_values(points, colors, dtype, padding):
    found, rgb = decode_cloud(cloud(0, 'lidar', records(points, colors, dtype), padding))
    np.testing.assert_array_equal(found, points)
    assert np.array_equal(rgb, colors) if 'rgb' in dtype.names else rgb is None


@pytest.mark.parametrize(
    ('kind', 'organized'),
    [('22-byte step', True), ('float64', False), ('no colour', True)],
)
def test_a_cameras_clouds_give_the_same_graph(kind, organized):
    assert_same(replayed(recording(LAYOUTS[kind], organized)).graph, colors=kind != 'no colour')


def test_an_organized_cloud_in_body_axes_gives_the_same_graph():
    assert_same(replayed(recording(LAYOUTS['trailing padding'], True, 'base_link')).graph)


def test_an_organized_coloured_cloud_becomes_a_frame_for_the_detector():
    frame = frames()[0]
    scan, _ = as_scan(frame.camera.unproject(frame.depth), frame.color)
    assert isinstance(scan, Frame)
    assert scan.camera.lens == pytest.approx(frame.camera.lens, abs=0.01)
    assert np.array_equal(scan.color, frame.color)


def test_empty_clouds_are_skipped_and_counted():
    timed = recording(layout(), False)  # so unorganized clouds without colour are mapped too
    messages = [message for topic, _, message in timed if topic == TOPIC]
    messages[0].width, messages[0].data = 0, messages[0].data[:0]
    messages[3].data = np.full_like(messages[3].data, 255)
    result = replayed(timed)
    assert result.recording.health.dropped == {'no readings': 2}
    assert_same(result.graph, colors=False)


def test_a_lidar_gives_structure_and_furniture():
    rings, bearings = np.meshgrid(np.radians(np.linspace(-45, 45, 64)), np.arange(1024) / 163)
    rays = np.dstack([np.cos(bearings), np.sin(bearings), np.tan(rings)]).transpose(1, 0, 2)
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    rows, rng = [], np.random.default_rng(0)
    for time in TIMES:
        place, stamp = pose_at(time)[:3, 3] - (0.4, 0, 0.2), START + time
        ranges = renderer(ROOM).cast(place, rays).depth + rng.normal(0, 0.008, rays.shape[:2])
        sweep = records(rays * ranges[..., None], None, layout(step=48))
        rows.append(('/tf', stamp, tf_message(stamp, 'map', 'os_lidar', pose(place))))
        rows.append(('/ouster/points', stamp, cloud(stamp, 'os_lidar', sweep)))
    result = replayed(rows)
    graph = result.graph
    assert notes(result) == ''
    assert [len(graph.find(label)) for label in ('floor', 'wall', 'ceiling')] == [1, 4, 1]
    assert len({node_at(graph, item).id for item in ROOM.items}) == len(ROOM.items)
    rest = [n for n in objects_of(graph) if n not in [node_at(graph, i) for i in ROOM.items]]
    assert all(holder(graph, cushion) == node_at(graph, SOFA) for cushion in rest)
    assert holder(graph, node_at(graph, VASE)) == node_at(graph, TABLE)


@pytest.fixture(scope='module')
def scan():
    return replayed(clean()).mapper.cloud()


def test_our_own_labelled_cloud_replays_to_the_same_graph(scan, tmp_path):
    (tmp_path / 'pièce 1.PLY').write_bytes(labelled_ply(*scan))
    assert_same(replayed(tmp_path / 'pièce 1.PLY').graph)


@pytest.mark.parametrize('options', [{'write_ascii': True}, {}, {'compressed': True}], ids=str)
def test_a_pcd_file_gives_the_same_graph(scan, tmp_path, options):
    import open3d

    points = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(scan[0]))
    points.colors = open3d.utility.Vector3dVector(scan[1] / 255)
    open3d.io.write_point_cloud(str(tmp_path / 'room.pcd'), points, **options)
    assert_same(replayed(tmp_path / 'room.pcd').graph)


def test_a_scan_with_y_down_is_turned_upright(scan, tmp_path):
    trimesh.PointCloud(transform(invert(BODY_T_OPTICAL), scan[0])).export(tmp_path / 'room.ply')
    result = replayed(tmp_path / 'room.ply')
    assert 'turned to have z up' in notes(result)
    tops = sorted(node.box.top for node in objects_of(result.graph))
    assert tops == pytest.approx(sorted(item.box.top for item in ROOM.items), abs=0.05)


def test_a_scan_in_millimetres_names_the_option_that_then_works(scan, tmp_path):
    trimesh.PointCloud(1000 * scan[0], scan[1]).export(tmp_path / 'room.ply')
    with pytest.raises(InputError, match=r'input\.depth_scale'):
        replayed(tmp_path / 'room.ply')
    assert_same(replayed(tmp_path / 'room.ply', {'input.depth_scale': 1000}).graph)


def test_a_cut_or_oversized_file_is_refused(scan, tmp_path):
    whole = labelled_ply(*scan)
    claimed = whole.replace(f'vertex {len(scan[0])}'.encode(), b'vertex 999999999999')
    for content, cause in ((whole[:5000], 'export it again'), (claimed, 'over the limit')):
        (tmp_path / 'room.ply').write_bytes(content)
        with pytest.raises(InputError, match=cause):
            replayed(tmp_path / 'room.ply')


@pytest.mark.parametrize(
    ('old', 'new', 'cause'),
    [
        ('DATA ascii', '', 'not that of a PCD'),
        ('WIDTH 2', 'WIDTH 2000000', 'WIDTH times'),
        (' 2\n', ' 90000000\n', 'does not hold'),
    ],
)
def test_a_pcd_header_cannot_claim_more_than_the_file_holds(tmp_path, old, new, cause):
    text = 'FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA ascii\n'
    (tmp_path / 'a.pcd').write_text(text.replace(old, new) + '0 0 1\n0 1 1\n')
    with pytest.raises(InputError, match=cause):
        replayed(tmp_path / 'a.pcd')
