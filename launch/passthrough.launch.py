"""Passthrough for a headset: ros2 launch scene_graph_ros passthrough.launch.py head_pose:=/head"""

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, ThisLaunchFileDir

from launch import LaunchDescription


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                'nodes',
                default_value='ldi,hmd_warp',
                description='Add mapper to hide objects by name',
            ),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource([ThisLaunchFileDir(), '/robot.launch.py']),
                launch_arguments=[('nodes', LaunchConfiguration('nodes'))],
            ),
        ]
    )
