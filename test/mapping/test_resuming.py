"""A mapper that is started again and again on one data folder."""

import os
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from scenes import BLIND, BOX, ROOM, SOFA, TABLE, frames, item, mapped, node_at

from scene_graph_ros import Cloud, Config, InputError, Mapper, SceneGraph
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, invert, yaw_pose
from scene_graph_ros.mapping.live import LiveMap
from scene_graph_ros.mapping.saving.archive import KEEP_LARGEST, KEEP_NEWEST, Archive
from scene_graph_ros.mapping.saving.overlap import MapSurfaces, UprightSurfaces, Verdict
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.topics import Selection
from scene_graph_ros.sim.bag import CAMERA_INFO, COLOR, DEPTH, messages, tf_message

SELECTION = Selection(DEPTH, COLOR, infos=(CAMERA_INFO,), tfs=('/tf', '/tf_static'))
SAME_WALLS = replace(
    ROOM,
    items=(
        item(7, 'wardrobe_0', 0.4, 1.0, size=(0.6, 1.2, 1.9)),
        item(8, 'armchair_0', 1.6, 2.3, size=(0.8, 0.8, 0.9)),
    ),
)
ASTRAY = yaw_pose((0.7, -0.5, 0), 0.4)
RELEASED = 'autosave-20260101-120000-1a2b'  # as version 0.1 named them


class Run:
    """One life of the node."""

    def __init__(self, folder, owner='mapper', **settings):
        settings = {f'node.{name}': value for name, value in settings.items()}
        config = Config.load(None, {**BLIND, 'node.data_dir': str(folder), **settings})
        self.health = Health()
        self.live = LiveMap(config, self.health, owner)

    def see(self, seen, later=0, odom_T_map=None, map_T_odom=None):
        """With `odom_T_map`, TF's poses are in odom; with `map_T_odom` too, it is localized."""
        seen = [replace(frame, stamp=frame.stamp + later) for frame in seen]
        moments = groupby(messages(seen), key=lambda row: row[1])
        for frame, (stamp, rows) in zip(seen, moments, strict=True):
            if odom_T_map is not None:
                base = odom_T_map @ frame.world_T_camera @ invert(BODY_T_OPTICAL)
                links = [('odom', 'base_link', base), ('map', 'odom', map_T_odom)]
                rows = [row for row in rows if row[0] != '/tf'] + [
                    ('/tf', stamp, tf_message(stamp, *one)) for one in links if one[2] is not None
                ]
            self.live.feed(SELECTION, rows)
        return self

    def stop(self):
        self.live.autosave(final=True)
        return self.graph

    @property
    def graph(self):
        return self.live.mapper.graph()


def has_first_visit(graph):
    return any(node.first_seen == frames()[0].stamp for node in graph.nodes)


def names(folder):
    return {path.stem for path in folder.glob('*.npz')}


def moved(seen, new_T_old):
    return [replace(frame, world_T_camera=new_T_old @ frame.world_T_camera) for frame in seen]


@pytest.fixture(scope='module')
def mapper():
    return mapped(frames()[::2])


@pytest.fixture
def folder(tmp_path, mapper):
    """With the autosave of an earlier run."""
    archive = Archive(tmp_path)
    archive.write(archive.fresh_name(), mapper.graph(), mapper.snapshot())
    return tmp_path


def test_a_restart_in_the_same_place_carries_on_and_adds_no_copy(folder, mapper):
    for later in (100, 200):
        graph = Run(folder).see(frames()[11:14], later).stop()
        assert node_at(graph, SOFA).id == node_at(mapper.graph(), SOFA).id
        (name,) = names(folder)
        assert SceneGraph.load(folder / f'{name}.json') == graph
        assert has_first_visit(graph)


@pytest.mark.parametrize(
    'seen',
    [
        lambda: frames(SAME_WALLS),
        lambda: moved(frames(), ASTRAY),
        lambda: moved(frames(), yaw_pose((0, 0.3, 0), 0)),
    ],
    ids=['other furniture in the same walls', 'another origin', 'a slide along the sofa'],
)
def test_another_place_starts_anew_and_keeps_the_old_map(folder, seen):
    (old,) = names(folder)
    assert not has_first_visit(Run(folder).see(seen()[::2], 100).stop())
    assert names(folder) > {old}
    assert has_first_visit(Run(folder).see(frames()[:3], 200).graph)


def test_a_place_is_recognized_although_something_has_moved(mapper):
    changed = replace(ROOM, items=(SOFA, TABLE, item(10, 'box_0', 1.4, 3.3, size=BOX.box.size)))
    surfaces = MapSurfaces(mapper)
    verdicts = [surfaces.compare(UprightSurfaces.of(frame)) for frame in frames(changed)[::5]]
    assert Verdict.SAME in verdicts
    assert Verdict.DIFFERENT not in verdicts


def test_clouds_are_compared_too(mapper):
    frame, surfaces = frames()[5], MapSurfaces(mapper)
    points = frame.camera.unproject(frame.depth)[frame.depth > 0]
    for shift, verdict in ((np.eye(4), Verdict.SAME), (ASTRAY, Verdict.DIFFERENT)):
        cloud = Cloud(points=points, world_T_sensor=shift @ frame.world_T_camera)
        assert surfaces.compare(UprightSurfaces.of(cloud)) is verdict


@pytest.mark.parametrize('resume', ['', 'latest'])
@pytest.mark.parametrize('at_first', [None, np.eye(4)], ids=['no map frame', 'a wrong pose'])
def test_localization_may_start_late(folder, mapper, resume, at_first):
    run = Run(folder, resume=resume).see(frames()[:8], 100, ASTRAY, at_first)
    assert has_first_visit(run.graph) == bool(resume)
    assert ('waiting for localization' in run.health.main_problem()) == bool(resume)
    graph = run.see(frames()[8:14], 100, ASTRAY, invert(ASTRAY)).stop()
    assert (graph.frame_id, graph.stamp) == ('map', pytest.approx(frames()[13].stamp + 100))
    for thing in ROOM.items:
        assert node_at(graph, thing).id == node_at(mapper.graph(), thing).id
    assert len(graph.nodes) == len(mapper.graph().nodes)
    assert has_first_visit(Run(folder, resume='latest').graph)


def test_views_from_before_a_jump_of_the_pose_stay_out_even_without_odometry(folder):
    run = Run(folder).see(moved(frames()[:6], yaw_pose((20, 0, 0), 0)), 100).see(frames()[6:9], 100)
    assert has_first_visit(run.graph)
    assert run.live.mapper.cloud()[0][:, 0].max() < 10


def test_what_was_mapped_on_the_way_to_a_known_place_joins_its_map(folder):
    (old,), next_door = names(folder), moved(frames()[:6], yaw_pose((20, 0, 0), 0))
    graph = Run(folder).see(next_door, 100).see(frames()[6:9], 200).stop()
    assert has_first_visit(graph)
    assert max(node.box.center[0] for node in graph.nodes) > 20
    assert len(names(folder) - {old}) == len(names(folder)) == 1


def test_a_map_that_was_asked_for_is_still_resumed_after_the_wait_has_ended(folder):
    run = (
        Run(folder, resume='latest').see(frames()[:2], 100, ASTRAY).see(frames()[2:5], 200, ASTRAY)
    )
    assert run.graph.frame_id == 'odom'
    assert has_first_visit(run.see(frames()[5:9], 200, ASTRAY, invert(ASTRAY)).graph)


def test_a_map_that_was_asked_for_grows_into_a_room_that_it_has_not_seen(folder):
    (old,), next_door = names(folder), moved(frames(), yaw_pose((20, 0, 0), 0))
    graph = Run(folder, resume=old).see(next_door[:12], 100).stop()
    assert has_first_visit(graph)
    assert max(node.box.center[0] for node in graph.nodes) > 20
    assert old in names(folder)


@pytest.mark.parametrize('settings', [{'auto_resume': False}, {'owner': '/other/mapper'}])
def test_a_map_is_not_resumed_if_it_is_unwanted_or_another_nodes(folder, settings):
    assert not has_first_visit(Run(folder, **settings).see(frames()[:4], 100).stop())
    assert len(names(folder)) == 2


def test_a_map_that_was_reset_is_kept_but_comes_back_only_by_name(folder):
    run = Run(folder).see(frames()[:3], 100)
    run.live.save('den', False)
    run.live.reset()
    assert not run.stop().nodes
    (kept,) = names(folder) - {'den'}
    assert not Run(folder, resume='latest').graph.nodes
    assert has_first_visit(Run(folder, resume=kept).graph)

    run = Run(folder, autosave_period=0).see(frames()[:4], 200)
    run.live.save('den', True)
    assert Run(folder, resume='latest').graph.nodes == run.graph.nodes != ()
    assert not has_first_visit(Run(folder).see(frames()[:3], 300).graph)


def test_latest_passes_over_empty_and_damaged_maps(folder):
    for name in ('empty', 'bare'):
        Run(folder).live.save(name, False)
    (folder / 'cut.npz').write_bytes(b'PK')
    assert has_first_visit(Run(folder, resume='latest').graph)


def test_reset_erases_nothing_that_it_could_not_save(tmp_path):
    run = Run(tmp_path / 'maps').see(frames()[:4])
    (tmp_path / 'maps').write_text('in the way')
    with pytest.raises(InputError, match=r'nothing was reset.*node\.data_dir'):
        run.live.reset()
    before = run.graph
    assert has_first_visit(before)

    (tmp_path / 'maps').unlink()
    run.live.reset()
    (kept,) = tmp_path.glob('maps/*.json')
    assert (SceneGraph.load(kept), run.live.save_error, run.live.mapper.scans) == (before, '', 0)


def test_only_our_own_autosaves_are_deleted_and_never_the_largest(folder, mapper):
    (largest,), archive, small = names(folder), Archive(folder), mapped(frames()[:1])
    others = {RELEASED, Archive(folder, '/other/mapper').fresh_name(), 'den', 'autosave-kitchen'}
    for name in others | {archive.fresh_name() for _ in range(12)}:
        archive.write(name, small.graph(), small.snapshot())
    Run(folder, auto_resume=False).see(frames()[:2], 100).stop()
    assert names(folder) >= others | {largest}
    assert KEEP_NEWEST < len(names(folder) - others) <= KEEP_NEWEST + KEEP_LARGEST
    assert {path.stem for path in folder.glob('*.json')} == names(folder)
    with pytest.raises(InputError, match='reserved'):
        archive.save(archive.fresh_name(), False, small.graph(), small.snapshot())


def test_an_autosave_of_the_first_release_is_resumed_and_left_alone(tmp_path, mapper):
    Archive(tmp_path).write(RELEASED, mapper.graph(), mapper.snapshot())
    os.utime(path := tmp_path / f'{RELEASED}.npz', (1, 1))
    assert has_first_visit(Run(tmp_path).see(frames()[:3], 100).stop())
    assert path.stat().st_mtime == 1


@pytest.mark.parametrize('step', ['add', 'graph'])
def test_a_mapper_that_fails_says_so_until_it_works_again(tmp_path, monkeypatch, step):
    def fail(*_, **__):
        raise MemoryError('no room')

    run = Run(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Mapper, step, fail)
        for frame in frames()[:2]:
            with pytest.raises(MemoryError):
                run.see([frame]).live.update()
        assert run.live.failure.endswith('no room')
        assert run.live.mapped == (0 if step == 'add' else 2)
    assert run.see(frames()[2:4]).live.update()
    assert run.live.failure == ''
