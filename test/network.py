"""A robot in this process and the product in another, over real DDS on loopback."""

import os
import signal
import subprocess
import sys
import time
from itertools import groupby

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from tf2_msgs.msg import TFMessage

from scene_graph_ros import msg
from scene_graph_ros.nodes.convert import graph_of as as_graph
from scene_graph_ros.sensors.messages.common import stamp_of
from scene_graph_ros.sensors.recordings.bags import typestore

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PATIENCE = 400  # seconds. It only ends a test that hangs, so it allows for a very slow machine.
TYPES = {
    kind.__name__: kind
    for kind in (CameraInfo, CompressedImage, Image, Odometry, PointCloud2, TFMessage)
}


class Robot:
    """Publishes recordings, starts the product, and collects what that says."""

    def __init__(self, folder):
        self.folder, self.node = folder, rclpy.create_node('robot')
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.publishers, self.job = {}, 'mapping'
        self.product, self.running = None, []  # the process that was started last, and all
        self.graphs = self.listen(msg.SceneGraph, '/scene_graph/graph', LATCHED)
        self.reports = self.listen(DiagnosticArray, '/diagnostics')

    def listen(self, kind, topic, qos=100):
        heard = []
        self.node.create_subscription(kind, topic, heard.append, qos)
        return heard

    def offer(self, timed, reliable=True):
        """Make the publishers, and send static TF at once, as a robot that was on first has."""
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        for topic, _, message in timed:
            if topic not in self.publishers:
                qos = LATCHED if topic == '/tf_static' else QoSProfile(depth=20, reliability=policy)
                kind = TYPES[message.__msgtype__.rpartition('/')[2]]
                self.publishers[topic] = self.node.create_publisher(kind, topic, qos)
                if topic == '/tf_static':
                    self.send(topic, message)

    def send(self, topic, message):
        data = typestore(ros1=False).serialize_cdr(message, message.__msgtype__)
        self.publishers[topic].publish(bytes(data))

    def _connected(self, timed):
        rows = [row for row in timed if row[0] != '/tf_static']
        self.wait(lambda: all(self.publishers[row[0]].get_subscription_count() for row in rows))
        self.spin(0.3)
        return rows

    def play(self, timed, speed=2):
        rows, start = self._connected(timed), time.monotonic()
        for topic, stamp, message in rows:
            self.spin(start + (stamp - rows[0][1]) / speed - time.monotonic())
            self.send(topic, message)

    def step_through(self, timed):
        """Wait for each frame to be mapped, so that a busy machine drops none."""
        rows, expected = self._connected(timed), self._taken_in()
        for stamp, moment in groupby(rows, key=lambda row: row[1]):
            for topic, _, message in (messages := list(moment)):
                self.send(topic, message)
            start, expected = time.monotonic(), expected + 1
            while not self._has_mapped(stamp):
                # A frame may be damaged or held until up is known, or even lost on the way.
                if time.monotonic() - start > (1.5 if self._taken_in() >= expected else 20):
                    expected = min(expected, self._taken_in())
                    break
                self.spin(0.02)
                # A robot's TF never pauses, so a message that is lost or late holds no frame up.
                for topic, _, message in messages:
                    if topic == '/tf':
                        self.send(topic, message)

    def _taken_in(self):
        """How many depth images or clouds the mapper has read, as of its last report."""
        status = self._newest_status('mapping')
        counts = {pair.key: pair.value for pair in status.values}
        return int(counts.get(f'received on {status.hardware_id}', 0))

    def _newest_status(self, job):
        statuses = (report.status[0] for report in reversed(self.reports))
        return next((one for one in statuses if one.name.endswith(job)), DiagnosticStatus())

    def _has_mapped(self, stamp):
        return self.graphs and stamp_of(self.graphs[-1]) > stamp - 1e-3

    def start(self, *arguments, command='run', **variables):
        settings = ['--set', f'node.data_dir={self.folder}/maps', '--set', 'detector.model=none']
        settings += ['--set', 'node.publish_rate=30']
        line = [sys.executable, '-m', 'scene_graph_ros', command, *settings, *arguments]
        with (self.folder / 'log').open('a') as log:
            self.product = subprocess.Popen(
                line, stdout=log, stderr=log, env=os.environ | variables
            )
        self.running.append(self.product)
        return self.product

    def stop(self, number=signal.SIGINT, process=None):
        self.running.remove(process := process or self.product)
        process.send_signal(number)
        code = process.wait(PATIENCE)
        self.reports.clear()
        return code

    @property
    def log(self):
        return (self.folder / 'log').read_text()

    @property
    def status(self):
        """The newest diagnostics of `job`: the message, and the values by key."""
        status = self._newest_status(self.job)
        return {'message': status.message, **{pair.key: pair.value for pair in status.values}}

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def wait(self, condition):
        end = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < end, f'timed out; {self.status}\n{self.log}'
            assert not any(process.poll() for process in self.running), self.log
            self.spin(0.05)
        return result

    def graph_at(self, stamp):
        """The published graph, once it has reached this frame."""
        self.wait(lambda: self._has_mapped(stamp))
        return as_graph(self.graphs[-1])

    def client(self, kind, name):
        client = self.node.create_client(
            kind, f'/scene_graph/{name}', qos_profile=QoSProfile(depth=200)
        )
        self.wait(client.service_is_ready)
        return client

    def call(self, kind, name, /, **request):
        client = self.client(kind, name)
        future = client.call_async(kind.Request(**request))
        self.wait(future.done)
        self.node.destroy_client(client)
        return future.result()

    def close(self):
        try:
            for process in self.running:
                process.send_signal(signal.SIGINT)
            for process in self.running:
                process.wait(PATIENCE)
        finally:
            for process in self.running:
                process.kill()
        self._executor.shutdown()
        self.node.destroy_node()
