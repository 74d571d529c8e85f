"""Map a room and offer goals for it: ros2 launch scene_graph_ros tidy.launch.py rviz:=true"""

from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import ThisLaunchFileDir

from launch import LaunchDescription


def generate_launch_description():
    return LaunchDescription(
        [
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource([ThisLaunchFileDir(), '/robot.launch.py']),
                launch_arguments=[('nodes', 'mapper,goal')],
            ),
        ]
    )
