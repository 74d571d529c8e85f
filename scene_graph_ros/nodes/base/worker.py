"""What our nodes share: the executor only queues messages, and a thread does the work."""

import logging
import math
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, first_line, log
from scene_graph_ros.nets.device import IN_USE
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.base.middleware import with_remedy
from scene_graph_ros.nodes.base.runtime import configured
from scene_graph_ros.nodes.base.services import Services
from scene_graph_ros.sensors.health import Health

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
TICK = 0.25  # seconds
FAILING = 10.0  # seconds for which an internal error shows in the diagnostics


class Worker(ABC):
    """A node, its settings, and its report on /diagnostics."""

    job: str  # what its diagnostics are called

    def __init__(self, node: Node, config: Config, stopping: threading.Event) -> None:
        self.node, self._config, self._stopping = node, configured(node, config), stopping
        self._health, self._logged = Health(), ''
        self.unsaved = False  # whether `work` must be left to finish
        self.named = False  # whether the user asked for it by name; it then loads its models early
        self.may_run_a_network = True  # if none in a process may, it starts without torch
        self._queues: list[Services] = []
        self._failed_at = -math.inf
        self._diagnostics = node.create_publisher(DiagnosticArray, '/diagnostics', 10)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # ticks even when /clock does not
        node.create_timer(TICK, self._look, clock=steady)
        node.create_timer(1.0, self._diagnose, clock=steady)

    @abstractmethod
    def work(self) -> None:
        """Work until told to stop. An error that this raises ends the process."""

    @abstractmethod
    def _look(self) -> None:
        """Follow who is publishing and subscribing."""

    @abstractmethod
    def _diagnose(self) -> None:
        """Call `_report`."""

    def _services(self) -> Services:
        """A new queue of services, with a thread of its own."""
        self._queues.append(Services(self.node, self._stopping))
        return self._queues[-1]

    @property
    def serving(self) -> bool:
        """Whether a request is being worked on."""
        return any(services.busy for services in self._queues)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """One bad message must never stop a node."""
        try:
            yield
        except InputError as error:
            self._health.drop('refused', first_line(error))
        except Exception as error:
            if 'internal error' not in self._health.dropped:
                log.exception('internal error; please report it')
            self._health.drop('internal error', f'internal error: {first_line(error)}')
            self._failed_at = time.monotonic()

    def _report(
        self, problem: str, notes: str, state: str, source: str, values: dict[str, object]
    ) -> None:
        problem = with_remedy(problem)
        if (gist := re.sub(r'[\d.]+', '', problem)) != self._logged:  # not again for a new figure
            self._logged = gist
            text = f'{self.job}: {problem or "the input is back"}'
            log.log(logging.WARNING if problem else logging.INFO, text)
        values |= {f'dropped: {reason}': n for reason, n in self._health.dropped.copy().items()}
        values |= {f'device of {name}': device for name, device in IN_USE.copy().items()}
        if time.monotonic() - self._failed_at < FAILING:
            notes = '; '.join(filter(None, (self._health.advice['internal error'], notes)))
        mild = DiagnosticStatus.WARN if notes else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if problem else mild,
            name=f'{self.node.get_fully_qualified_name()}: {self.job}',
            message=problem or notes or state,
            hardware_id=source or 'none',
            values=convert.key_values(values),
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.node.get_clock().now().to_msg()
        self._diagnostics.publish(report)
