import re
import shlex
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image
from scenes import (
    BOX,
    ROOM,
    clean,
    command,
    frames,
    mapped,
    millimetres,
    node_at,
    pose_at,
    shot,
    visit,
)

from scene_graph_ros import Camera, Config, Ldi, build_ldi, goal_image, relate
from scene_graph_ros.cli.main import main
from scene_graph_ros.report.layers import thinned
from scene_graph_ros.sim.bag import messages, write_bag

EDGES = '--set', 'images.segmenter=none'  # which saves seconds
LENS = '--intrinsics 230,230,159.5,119.5'


@pytest.fixture(scope='module')
def folder(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp('ldi'), frames()[10]
    depth = millimetres(frame)
    images = {
        'color': frame.color[..., ::-1],
        'depth': depth,
        'small': depth[::2],
        'blank': 0 * depth,
    }
    for name, pixels in images.items():
        cv2.imwrite(str(folder / f'{name}.png'), pixels)
    write_bag(folder / 'bag', clean())
    mapped(visit()).graph().save(folder / 'graph.json')
    (folder / 'bad.npz').write_text('not an archive')
    return folder


@pytest.fixture
def run(monkeypatch, capfd, caplog):
    """Run a command in this process. Gives what it printed, or else its one line of refusal."""

    def run(*arguments, cwd, refused=False):
        monkeypatch.chdir(cwd)
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        printed = capfd.readouterr()
        if not refused:
            assert ended.value.code == 0
            return printed.out
        (said,) = ended.value.code.splitlines()
        assert (printed.err, caplog.text) == ('', '')
        return said

    return run


def test_a_pair_gives_the_ldi_its_pictures_a_video_and_a_gltf(folder, tmp_path):
    command(
        'ldi', 'color.png', 'depth.png', *LENS.split(), '--out', tmp_path, cwd=folder, check=True
    )
    ldi, frame = Ldi.load(tmp_path / 'ldi.npz'), frames()[10]
    assert abs(ldi.render(np.eye(4)).color - frame.color.astype(int)).mean() < 0.5
    assert Image.open(tmp_path / 'stereo.png').size == (640, 240)
    assert Image.open(tmp_path / 'parallax.webp').n_frames == 48
    assert np.array(Image.open(tmp_path / 'layers.png')).std() > 20
    front = trimesh.load(tmp_path / 'layers.glb').geometry['layer 1']
    u, v = (
        np.rint(frame.camera.project(front.vertices * (1, -1, -1)))
        .clip(0, (319, 239))
        .astype(int)
        .T
    )
    assert np.median(abs(frame.depth[v, u] + front.vertices[:, 2])) < 0.005
    assert (
        abs(front.visual.to_color().vertex_colors[:, :3] - frame.color[v, u].astype(int)).mean() < 6
    )


def test_a_thinned_ldi_keeps_its_points_where_they_were():
    ldi = build_ldi(frames()[10])
    small = thinned(ldi, 160)
    assert 160 <= small.camera.width < 165
    kept, whole = (one.canvas.unproject(one.layer(0).depth) for one in (small, ldi))
    np.testing.assert_allclose(kept, whole[::2, ::2], atol=1e-5)
    assert np.array_equal(small.texels, ldi.texels[:, ::2, ::2])


def test_hiding_may_leave_fewer_layers_and_may_name_a_thing_twice(run, tmp_path):
    camera, ids = (
        Camera(width=28, height=28, fx=30, fy=30, cx=14, cy=14),
        np.zeros((3, 32, 32), 'i4'),
    )
    ids[0], ids[1] = 1, 2
    disparity = np.ones((3, 32, 32), 'f4') / np.array([1, 2, 4], 'f4')[:, None, None]
    texels, labels = np.zeros((3, 32, 32, 4), 'u1'), {1: 'backpack', 2: 'sofa'}
    Ldi(camera=camera, disparity=disparity, texels=texels, ids=ids, labels=labels, margin=2).save(
        tmp_path / 'in.npz'
    )
    run('ldi', 'in.npz', '--hide', 'backpacks', '--hide', '1', cwd=tmp_path)
    np.testing.assert_array_equal(Ldi.load(tmp_path / 'out/ldi/ldi.npz').disparity, disparity[1:])


@pytest.mark.parametrize('number', [0, -1, 2**63 - 1])
def test_an_object_is_hidden_and_removed_whatever_its_id(number):
    frame, room, config = (
        visit()[10],
        ROOM.graph(),
        Config(goal={'network': False}, images={'segmenter': 'none'}),
    )
    nodes = [replace(node, id=number) if node.id == BOX.id else node for node in room.nodes]
    depths, colors = [], []
    for graph, i in (
        (relate(room), BOX.id),
        (relate(replace(room, nodes=nodes, edges=())), number),
    ):
        depths.append(
            build_ldi(frame, layers='objects', graph=graph).hide(i).render(np.eye(4)).depth
        )
        colors.append(
            goal_image(frame, [{'op': 'remove', 'subject': i}], graph, config=config).color
        )
    assert np.median((depths[1] - frame.depth)[frame.masks.ids == BOX.id]) > 0.2
    assert (depths[0] != depths[1]).mean() < 0.01 > (colors[0] != colors[1]).mean()


def test_a_bags_frame_has_an_object_hidden_by_plain_words(run, folder, tmp_path):
    line = 'ldi bag --graph graph.json --hide "the box on the floor" --out'
    printed = run(*shlex.split(line), tmp_path, *EDGES, cwd=folder)
    assert f'Hid the box on the floor: box {node_at(mapped(visit()).graph(), BOX).id}' in printed
    frame = visit()[int(re.search(r'Shown in frame (\d+)', printed)[1])]
    box, view = frame.masks.ids == BOX.id, Ldi.load(tmp_path / 'ldi.npz').render(np.eye(4))
    assert np.median((view.depth - frame.depth)[box]) > 0.2
    assert view.invented[box].all()


@pytest.mark.parametrize(
    ('line', 'cause'),
    [
        (f'color.png small.png {LENS}', '320x240 and the depth 320x120'),
        (f'color.png blank.png {LENS}', 'no valid pixel'),
        ('color.png depth.png', '--intrinsics'),
        ('color.png --graph graph.json', 'need measured depth'),
        ('bad.npz', 'damaged'),
        ('bag --frame 99', 'from 0 to 19'),
        ('bag --hide sofa', 'names come from --graph'),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(run, folder, line, cause):
    assert cause in run('ldi', *shlex.split(line), '--out', 'out', cwd=folder, refused=True)
    assert not (folder / 'out').exists()


def test_a_saved_ldi_of_two_layers_has_everything_hidden(run, tmp_path):
    build_ldi(frame := frames()[10]).save(tmp_path / 'in.npz')
    run('ldi', 'in.npz', '--hide', 'all', '--out', 'out', cwd=tmp_path)
    depth = Ldi.load(tmp_path / 'out/ldi.npz').render(np.eye(4)).depth
    assert np.median((depth - frame.depth)[visit()[10].masks.ids == BOX.id]) > 0.2


def test_a_photo_alone_gives_an_ldi_that_says_so(run, folder, tmp_path):
    printed = run('ldi', 'color.png', '--hide', 'all', '--out', tmp_path, cwd=folder)
    assert 'predicted' in printed
    assert not Ldi.load(tmp_path / 'ldi.npz').measured


def test_imagine_shows_a_frame_of_a_bag_or_names_one_that_it_could(run, tmp_path):
    away = shot(0, eye=pose_at(0) @ np.diag([-1, 1, -1, 1]))
    write_bag(tmp_path / 'bag', messages([away, *visit()[1:]]))
    ROOM.graph().save(tmp_path / 'room.json')
    line = 'imagine', 'bag', '--graph', 'room.json', '--edit', 'remove box', *EDGES
    refused = run(*line, '--frame', '0', cwd=tmp_path, refused=True)
    (named,) = re.findall(r'box 10 is out of view; frame (\d+) shows it', refused)
    assert f'Shown in frame {named}' in run(*line, '--frame', named, cwd=tmp_path)
    (chosen,) = re.findall(r'Shown in frame (\d+)', run(*line, cwd=tmp_path))
    before, after = (cv2.imread(tmp_path / f'out/goal/{name}.png') for name in ('before', 'after'))
    own = visit()[int(chosen)].masks.ids == BOX.id
    assert (before != after).any(axis=2)[own].mean() > 0.95 > 0.15 > (before != after).mean()
    assert (tmp_path / 'out/goal/report.html').read_text().count('<img') == 2
