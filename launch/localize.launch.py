"""Find the robot in a stored room: ros2 launch scene_graph_ros localize.launch.py"""

from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import ThisLaunchFileDir

from launch import LaunchDescription


def generate_launch_description():
    return LaunchDescription(
        [
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource([ThisLaunchFileDir(), '/robot.launch.py']),
                launch_arguments=[('nodes', 'mapper,retrieval')],
            ),
        ]
    )
