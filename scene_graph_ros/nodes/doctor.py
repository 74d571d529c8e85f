"""Listening to the live topics for `scene-graph doctor`."""

import time
from collections.abc import Sequence

import rclpy

from scene_graph_ros.config import Config
from scene_graph_ros.nodes.base.listener import Listener
from scene_graph_ros.nodes.base.middleware import with_remedy
from scene_graph_ros.nodes.base.runtime import configured, ros_nodes
from scene_graph_ros.sensors.doctor import Findings, examine
from scene_graph_ros.sensors.messages.common import Message

DISCOVERY = 10.0  # seconds; a DDS peer that missed our first greeting answers only every 3


def examine_network(config: Config, seconds: float, ros_args: Sequence[str]) -> Findings:
    """Find the sensor as the mapper would, and record it for a while."""
    messages: list[tuple[str, float, Message]] = []
    with ros_nodes(['doctor'], ros_args) as (node,):
        settings = configured(node, config).input
        listener = Listener(node, settings, lambda: None)
        end, look = time.monotonic() + DISCOVERY, 0.0
        while (now := time.monotonic()) < end or not (listener.selection or listener.problem):
            if now > look:
                known, look = listener.selection, now + 0.3
                listener.look()
                listener.subscribe()
                end = now + seconds if listener.selection and not known else end
            rclpy.spin_once(node, timeout_sec=0.02)
            messages += listener.drain()
    findings = examine(
        listener.types, listener.qos, listener.selection or listener.problem, messages, settings
    )
    findings.problems = list(map(with_remedy, findings.problems))
    return findings
