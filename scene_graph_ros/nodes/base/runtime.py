"""What every node needs: a ROS context, parameters from the one config model, and logging."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import rclpy
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from scene_graph_ros.config import Config
from scene_graph_ros.config.parameter_files import ours_among
from scene_graph_ros.errors import InputError, first_line, log
from scene_graph_ros.files import read_yaml, reading
from scene_graph_ros.nodes.base.middleware import fast_dds_settings

NAMESPACE = 'scene_graph'
# The names to remap, and the settings that they stand for.
INPUTS = {
    'color/image': 'input.color',
    'depth/image': 'input.depth',
    'depth/camera_info': 'input.camera_info',
    'color/camera_info': 'input.color_info',
    'points': 'input.cloud',
    'masks': 'input.masks',
}


@contextmanager
def ros_nodes(names: Sequence[str], ros_args: Sequence[str]) -> Iterator[list[Node]]:
    """Nodes in a context of their own. The caller handles signals, so it can finish its work."""
    for option, path in pairwise(ros_args):
        if option == '--params-file':
            _refuse_repeated_keys(path)
    arguments = ['scene-graph', *ros_args]
    with fast_dds_settings():
        try:
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f'cannot use the ROS arguments: {first_line(error)}') from error
        nodes = [
            Node(name, namespace=NAMESPACE, automatically_declare_parameters_from_overrides=True)
            for name in names
        ]
    try:
        yield nodes
    finally:
        for node in nodes:
            node.destroy_node()
        rclpy.try_shutdown()


def _refuse_repeated_keys(path: str) -> None:
    """ROS would silently keep the last. The rest is for it to judge, such as launch's YAML tags."""
    try:
        with reading(path):
            read_yaml(path)
    except InputError as error:
        if 'is given twice' in str(error):
            raise


def configured(node: Node, config: Config) -> Config:
    """`config` with the node's parameters and remappings applied, declared for `ros2 param`."""
    given = {name: parameter.value for name, parameter in node.get_parameters_by_prefix('').items()}
    changes = ours_among(given, config.settings())
    for topic, setting in INPUTS.items():
        if (remapped := node.resolve_topic_name(topic)) != node.resolve_topic_name(
            topic, only_expand=True
        ):
            changes[setting] = remapped
    config = config.changed(changes)
    for name, (value, field) in config.settings().items():
        if node.has_parameter(name):
            node.undeclare_parameter(name)
        descriptor = ParameterDescriptor(description=field.description, read_only=True)
        if type(value) in (int, float):
            low, high = (
                type(value)(getattr(m, key))
                for key in ('ge', 'le')
                for m in field.metadata
                if hasattr(m, key)
            )
            if isinstance(value, float):
                descriptor.floating_point_range = [
                    FloatingPointRange(from_value=low, to_value=high)
                ]
            else:
                descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        node.declare_parameter(name, value, descriptor, ignore_override=True)
    return config


def log_through(node: Node) -> None:
    """Send the core's messages to the node's logger, and so to /rosout."""

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            # rclpy ties a severity to each line of code, so each needs its own.
            if record.levelno >= logging.ERROR:
                node.get_logger().error(self.format(record))
            elif record.levelno >= logging.WARNING:
                node.get_logger().warning(self.format(record))
            else:
                node.get_logger().info(self.format(record))

    log.handlers, log.propagate = [Forward()], False
    log.setLevel(logging.INFO)
