"""The pip build: the Python package, and its messages where the rclpy wheels exist."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).parent.resolve()
# With a ROS install sourced, the wheels would shadow it, so colcon builds the messages instead.
WITH_ROS = (
    (sys.platform, platform.machine()) == ('linux', 'x86_64')
    and sys.version_info < (3, 15)
    and 'ROS_DISTRO' not in os.environ
)
CMAKE_OPTIONS = (
    '-GNinja',
    '-DBUILD_TESTING=OFF',
    '-DPYTHON_ONLY=ON',
    '-DCMAKE_UNITY_BUILD=ON',
    '-DCMAKE_UNITY_BUILD_BATCH_SIZE=0',
)


def requirements(name):
    lines = (ROOT / name).read_text().splitlines()
    return [line for line in lines if line and not line.startswith('#')]


class BuildMessages(build_ext):
    """Runs CMake, then files its Python modules with ours and its libraries under `lib/`."""

    def run(self):
        import ament_package

        wheels = next(p for p in Path(ament_package.__file__).parents if (p / 'share').is_dir())
        prefix = Path(self.build_temp).resolve() / 'install'
        folders = [wheels / 'lib', *wheels.glob('lib/*/site-packages/ros_*.libs')]
        environment = {
            **os.environ,
            'AMENT_PREFIX_PATH': str(wheels),
            'CMAKE_PREFIX_PATH': str(wheels),
            'LD_LIBRARY_PATH': os.pathsep.join(map(str, folders)),
        }
        shutil.rmtree(prefix.parent, ignore_errors=True)  # it names an earlier build's prefix
        for source in (ROOT, ROOT / 'cmake' / 'tf2_msgs'):
            build = prefix.with_name(f'build-{source.name}')
            options = [f'-DCMAKE_INSTALL_PREFIX={prefix}', f'-DPython3_EXECUTABLE={sys.executable}']
            for command in (
                ['-S', source, '-B', build, *CMAKE_OPTIONS, *options],
                ['--build', build, '--target', 'install'],
            ):
                subprocess.run(['cmake', *command], env=environment, check=True)

        built, out = next(prefix.glob('**/*-packages')), Path(self.build_lib)
        out, site = (ROOT, sysconfig.get_path('platlib')) if self.editable_mode else (out, out)
        shutil.copytree(built / 'tf2_msgs', Path(site, 'tf2_msgs'), dirs_exist_ok=True)
        for folder in ('scene_graph_ros/msg', 'scene_graph_ros/srv'):
            shutil.copytree(built / folder, out / folder, dirs_exist_ok=True)
        for module in built.glob('scene_graph_ros/*.so'):
            shutil.copy(module, out / 'scene_graph_ros')
        libraries = list(map(str, prefix.glob('lib/*.so')))
        self.distribution.data_files.append(('lib', libraries))
        for library in libraries if self.editable_mode else ():  # its data files are packed by now
            shutil.copy(library, Path(sys.prefix, 'lib'))

    def get_outputs(self):
        return []

    def get_output_mapping(self):
        return {}


def shared(folder):
    files = [f'{folder}/{file.name}' for file in (ROOT / folder).iterdir() if file.is_file()]
    return f'share/scene_graph_ros/{folder}', files


setup(
    install_requires=requirements('requirements.txt') + WITH_ROS * requirements('cmake/wheels.txt'),
    setup_requires=WITH_ROS * requirements('cmake/build-wheels.txt'),
    ext_modules=WITH_ROS * [Extension('messages', [])],
    cmdclass={'build_ext': BuildMessages},
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/scene_graph_ros']),
        ('share/scene_graph_ros', ['package.xml']),
        ('lib/scene_graph_ros', shared('scripts')[1]),
        shared('config'),
        shared('launch'),
    ],
)
