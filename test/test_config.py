import subprocess
import sys

import pytest

from scene_graph_ros import Config, InputError


@pytest.mark.parametrize(
    'text',
    [
        'map: {max_depth: 3}\ninput: {mask_kind: instance}',
        '\ufeffMap:\r\n  MAX-DEPTH: "3.0"\r\nInput:\r\n  Mask_Kind: Instance\r\nnode:\r\n',
        'map.max_depth: 3\ninput.mask_kind: instance',
        'scene_graph: {mapper: {ros__parameters: {use_sim_time: true, map.max_depth: 3, '
        'input: {mask_kind: instance}}}}',
    ],
)
def test_a_file_as_people_write_it_gives_the_same_settings(tmp_path, text):
    (tmp_path / 'mes réglages.yaml').write_bytes(text.encode())
    wanted = Config.load(None, {'map.max_depth': 3.0, 'input.mask_kind': 'instance'})
    assert Config.load(tmp_path / 'mes réglages.yaml') == wanted != Config()


@pytest.mark.parametrize(
    ('text', 'cause'),
    [
        ('map: {max_dept: 3}', "did you mean 'map.max_depth'"),
        ('map: {max_depth: 300}', 'map.max_depth: .* 30, not 300'),
        ('input: {intrinsics: [1, 2]}', 'four numbers'),
        ('- map', 'YAML mapping'),
        ('map: {', 'settings.yaml'),
        ('map: !!python/object/apply:os.getcwd []', 'constructor'),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / 'settings.yaml').write_text(text)
    with pytest.raises(InputError, match=cause):
        Config.load(tmp_path / 'settings.yaml')


def test_importing_the_package_loads_nothing_heavy():
    code = 'import sys, scene_graph_ros as sg; sg.Mapper, sg.SceneGraph; print(*sys.modules)'
    loaded = subprocess.check_output([sys.executable, '-c', code], text=True).split()
    assert 'scene_graph_ros.mapping.mapper' in loaded
    assert not {'torch', 'open3d', 'rclpy'} & set(loaded)
