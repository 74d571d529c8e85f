"""`launch` is not on PyPI, so the files are checked by reading them."""

import ast
import os
import re
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from network import LATCHED
from rclpy.qos import QoSProfile
from scenes import clean
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from scene_graph_ros import __version__
from scene_graph_ros.nodes.base.runtime import INPUTS

OPTIONAL = ('moveit_msgs', 'vision_msgs')  # used only where they are installed
ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize('path', sorted(ROOT.glob('launch/*.py')), ids=lambda path: path.name)
def test_what_a_launch_file_names_exists(path):
    text = ast.unparse(ast.parse(path.read_text()))
    for name in re.findall(r"package='scene_graph_ros', executable='(.+?)'", text):
        assert os.access(ROOT / 'scripts' / name, os.X_OK)
    files = re.findall(r"'/?([\w.]+\.(?:yaml|rviz|launch\.py))'", text)
    assert files
    assert all(any(ROOT.glob(f'[cl][oa]*/{name}')) for name in files)


def test_the_robot_launch_file_remaps_exactly_the_nodes_inputs():
    body = ast.parse((ROOT / 'launch/robot.launch.py').read_text()).body
    (inputs,) = (ast.literal_eval(line.value) for line in body if isinstance(line, ast.Assign))
    assert {topic: f'input.{name}' for name, topic in inputs.items()} == INPUTS


def test_rviz_shows_topics_that_are_published_in_a_frame_that_tf_reaches(robot):
    displays = yaml.safe_load((ROOT / 'config/scene_graph.rviz').read_text())
    topics = [
        d['Topic']['Value'] for d in displays['Visualization Manager']['Displays'] if 'Topic' in d
    ]
    static, timed = (
        robot.listen(TFMessage, '/tf_static', QoSProfile(depth=10, durability=LATCHED.durability)),
        clean()[:9],
    )
    for topic, _, message in timed:
        if topic == '/tf':
            message.transforms[0].header.frame_id = 'odom'
    robot.offer(timed)
    robot.start()
    assert len(topics) >= 2
    robot.wait(lambda: all(map(robot.node.count_publishers, topics)))
    robot.step_through(timed)
    link = 'odom', displays['Visualization Manager']['Global Options']['Fixed Frame']
    robot.wait(
        lambda: (
            link in {(t.header.frame_id, t.child_frame_id) for m in static for t in m.transforms}
        )
    )


def test_the_manifest_names_every_ros_package_that_the_nodes_and_launch_files_use():
    manifest = ElementTree.parse(ROOT / 'package.xml').getroot()
    listed = {entry.text for entry in manifest if entry.tag in ('depend', 'exec_depend')}
    sources = [*ROOT.glob('scene_graph_ros/nodes/**/*.py'), *ROOT.glob('launch/*.py')]
    text = ''.join(path.read_text() for path in sources)
    used = {*re.findall(r'^from (\w+)\.(?:msg|srv) ', text, re.M)}
    used |= {*re.findall(r"package='(\w+)'", text)}
    used |= {f'ros2{verb}' for verb in re.findall(r"ros2(?: |', ')(launch|bag)", text)}
    assert {'rviz2', 'ros2launch'} < used - {'scene_graph_ros', *OPTIONAL} <= listed


def test_the_workflow_installs_as_the_manual_says():
    (recipe,) = re.findall(
        r'## On a robot\n+```sh\n(.*?)```', (ROOT / 'docs/install.md').read_text(), re.S
    )
    jobs = yaml.safe_load((ROOT / '.github/workflows/ci.yml').read_text())['jobs']
    (script,) = (step['run'] for step in jobs['ros']['steps'] if step.get('name') == 'Install')
    _clone, *steps, _launch = recipe.replace('jazzy', '${{ matrix.distro }}').splitlines()
    assert script.splitlines() == steps


def test_the_manifest_has_our_version():
    assert ElementTree.parse(ROOT / 'package.xml').findtext('version') == __version__


def test_the_reference_lists_every_topic_and_service(robot):
    text = (ROOT / 'docs/reference.md').read_text()
    rows = re.findall(r'^\| `([\w/]+)` \| (\w+) \| `([\w/]+)` \|', text, re.M)
    listed = {(name, kind if '/' in kind else f'scene_graph_ros/{kind}') for name, _, kind in rows}
    absent = tuple(package for package in OPTIONAL if not find_spec(package))
    listed = {(name, kind) for name, kind in listed if not kind.startswith(absent)}

    def offered():
        names = robot.node.get_topic_names_and_types() + robot.node.get_service_names_and_types()
        return {
            (name.removeprefix('/scene_graph/'), re.sub('/(msg|srv)', '', kinds[0]))
            for name, kinds in names
            if name.startswith('/scene_graph/')
            if not re.search('parameter|type_description', name)
        }

    robot.listen(Image, '/scene_graph/left/image', 1)  # or the headset's nodes would rest
    robot.start()
    robot.wait(lambda: offered() >= listed)
    assert offered() == listed
