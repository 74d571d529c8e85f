"""Play a bag to the mapper: ros2 launch scene_graph_ros bag.launch.py bag:=my_bag rviz:=true"""

from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, ThisLaunchFileDir

from launch import LaunchDescription


def generate_launch_description():
    bag, rate, delay = map(LaunchConfiguration, ('bag', 'rate', 'delay'))
    return LaunchDescription(
        [
            DeclareLaunchArgument('bag', description='The ROS 2 bag to play'),
            DeclareLaunchArgument('rate', default_value='1.0', description='Times real time'),
            DeclareLaunchArgument(
                'delay', default_value='10', description='Seconds for the detector to load'
            ),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource([ThisLaunchFileDir(), '/robot.launch.py']),
                launch_arguments=[('use_sim_time', 'true')],
            ),
            ExecuteProcess(
                cmd=['ros2', 'bag', 'play', bag, '--rate', rate, '--delay', delay, '--clock'],
                output='screen',
            ),
        ]
    )
