"""Every command that the doctor suggests works."""

import shlex
from dataclasses import replace

import pytest
import trimesh
from recordings import on_disk, write_tum
from scenes import TIMES, clean, frames, shot, swapped, without

from scene_graph_ros import Config
from scene_graph_ros.cli.jobs.doctor import show
from scene_graph_ros.cli.options import Settings
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.sensors.doctor import examine_recording
from scene_graph_ros.sensors.recordings.recording import Recording
from scene_graph_ros.sim.bag import CAMERA_INFO, COLOR, header, messages


def settings_of(changes):
    return Settings(changes=changes).load()


def copied(timed, old, new):
    return [(topic.replace(old, new), *rest) for topic, *rest in timed if old in topic]


def other_clock():
    timed = clean()
    for topic, time, message in timed:
        if topic == '/tf':
            message.transforms[0].header = header(time - 3600, 'map')
    return timed


def colour_in_an_unknown_frame():
    rows = [
        (t, time, replace(m, header=header(time, 'rgb'))) for t, time, m in clean() if t == COLOR
    ]
    return swapped(COLOR, rows)


def cloud_in_millimetres(folder):
    frame = shot(2)
    points = transform(frame.world_T_camera, frame.camera.unproject(frame.depth)[frame.depth > 0])
    trimesh.PointCloud(1000 * points).export(folder / 'my room.ply')
    return folder / 'my room.ply'


CURABLE = {
    'nothing wrong': lambda _: clean(),
    'two cameras': lambda _: clean() + copied(clean(), '/camera', '/rear/camera'),
    'another clock': lambda _: other_clock(),
    'two cameras on another clock': lambda _: other_clock() + copied(clean(), '/camera', '/rear'),
    'colour with no transform': lambda _: colour_in_an_unknown_frame(),
    'depth in millimetres': lambda folder: write_tum(folder, per_metre=1000),
    'a cloud in millimetres': cloud_in_millimetres,
}


def last_line(path, capsys, config=None):
    config = config or Config()
    show(examine_recording(path, config.input), path, config)
    return capsys.readouterr().out.splitlines()[-1]


@pytest.mark.parametrize('case', CURABLE)
def test_the_suggested_command_reads_every_scan(case, tmp_path, capsys):
    with on_disk(CURABLE[case](tmp_path)) as path:
        verdict, _, line = last_line(path, capsys).partition(': ')
        assert verdict == ('This can be mapped' if case == 'nothing wrong' else 'Try')
        program, command, given, *options = shlex.split(line)
        assert (program, command, *set(options[::2]) - {'--set'}) == ('scene-graph', 'replay')
        with Recording(given, settings_of(options[1::2]).input) as recording:
            assert len(list(recording)) == (1 if 'cloud' in case else len(TIMES))


def test_the_suggested_command_keeps_the_users_settings(capsys):
    changes = ['input.start=1', 'detector.model=none', 'input.intrinsics=230 230 159.5 119.5']
    with on_disk(clean()) as path:
        line = last_line(path, capsys, settings_of(changes))
    assert settings_of(shlex.split(line.partition(': ')[2])[4::2]) == settings_of(changes)


def inverted():
    return list(messages(replace(f, world_T_camera=invert(f.world_T_camera)) for f in frames()))


@pytest.mark.parametrize(
    ('timed', 'cause'),
    [
        (lambda: without(clean(), CAMERA_INFO), '--intrinsics'),
        (inverted, 'inverted'),
        (lambda: inverted() + copied(clean(), '/camera', '/rear'), 'inverted'),
    ],
    ids=['no calibration', 'bad poses', 'bad poses behind two cameras'],
)
def test_no_command_is_offered_where_settings_cannot_help(timed, cause, capsys):
    with on_disk(timed()) as path:
        line = last_line(path, capsys)
    assert line.startswith('Problem: ')
    assert cause in line
