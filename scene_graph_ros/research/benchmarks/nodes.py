"""The nodes, timed by a stand-in robot that shares their cores."""

import shutil
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from scene_graph_ros import msg, srv
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.processes import mebibytes
from scene_graph_ros.localization.places import store_of
from scene_graph_ros.nodes.base.worker import LATCHED
from scene_graph_ros.nodes.convert import graph_message
from scene_graph_ros.nodes.fake_robot import FakeRobot, fake_robot
from scene_graph_ros.nodes.hmd_warp import EYES, NEWEST
from scene_graph_ros.nodes.mapper import REGROUPED
from scene_graph_ros.nodes.process import NODES
from scene_graph_ros.research.benchmarks.features import FURNITURE, Workload, cost
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.messages.synchronizer import SUPERSEDED

SECONDS, SETTLING, REPEATS = 20, 4, 5
WISH = [msg.Edit(phrase='add box on floor')]
_Heard = list[tuple[float, float]]


def _counted(robot: FakeRobot, key: str, start: float) -> float:
    """How fast one of the diagnostics' counts has risen."""
    rows = [
        (moment, int(values[key]))
        for moment, values in robot.reports
        if moment > start and key in values
    ]
    return (rows[-1][1] - rows[0][1]) / (rows[-1][0] - rows[0][0]) if rows[1:] else 0.0


def _since(heard: _Heard, start: float) -> Any:
    return np.array([row for row in heard if row[0] > start]).T


def passthrough(frames: list[Frame], config: Config) -> Iterator[str]:
    with fake_robot(config) as robot:
        eyes = [robot.listen(Image, f'{eye}/image', NEWEST) for eye in EYES]
        robot.start('ldi,hmd_warp')
        robot.play(frames, head=True)
        robot.wait(lambda: robot.reports and int(robot.reports[-1][1].get('LDIs built', 0)))
        robot.spin(SETTLING + SECONDS)
        start, camera, key = time.time() - SECONDS, frames[0].camera, 'ms from pose to image'
    (left, _), (arrived, stamps) = (_since(heard, start) for heard in eyes)
    ages = [
        float(values[key]) for moment, values in robot.reports if moment > start and key in values
    ]
    gaps, drawing = (
        '{:.1f}, {:.1f}'.format(*1000 * np.quantile(seconds, (0.5, 0.99)))
        for seconds in (np.diff(arrived), arrived - stamps + config.hmd.display_delay)
    )
    yield f'Over DDS for {SECONDS} s, at {camera.width}x{camera.height}:'
    yield f'  camera frames a second: {sum(t > start for t in robot.sent) / SECONDS:.1f}'
    yield f'  LDIs a second: {_counted(robot, "LDIs built", start):.1f}'
    yield f'  stereo pairs received a second: {min(len(left), len(arrived)) / SECONDS:.1f}'
    yield f'  ms between them: {gaps}'
    yield f"  ms from a pose's stamp until its pair is published: {np.median(ages):.1f}"
    yield f'  ms from the start of a warp until it is received: {drawing}'


def _remembered(robot: FakeRobot, graphs: _Heard) -> None:
    """Wait for a map, and store it, so that the retrieval node has work."""
    robot.wait(lambda: graphs and graphs[-1][1])
    robot.spin(SETTLING)
    robot.call(srv.Remember, 'remember', name='here')
    robot.call(srv.Imagine, 'imagine', edits=WISH)


def robot(frames: list[Frame], config: Config) -> Iterator[str]:
    """The mapper, goal and retrieval nodes, with a 30 Hz camera and a goal every five seconds."""
    with fake_robot(config) as robot:
        graphs = robot.listen(msg.SceneGraph, 'graph', LATCHED)
        robot.start(nodes := 'mapper,goal,retrieval')
        robot.play(frames, head=False)
        _remembered(robot, graphs)
        start, goals = time.time(), []
        while (asked := time.time()) < start + 2 * SECONDS:
            robot.call(srv.Imagine, 'imagine', edits=WISH)
            goals.append(1000 * (time.time() - asked))
            robot.spin(5)
        peak, seconds = mebibytes(robot.processes[nodes].pid, peak=True), time.time() - start
    arrived, stamps = _since(graphs, start)
    moments = np.arange(arrived[0], arrived[-1], 0.005)
    held = moments - stamps[np.searchsorted(arrived, moments, 'right') - 1]
    rates = [_counted(robot, key, start) for key in ('frames mapped', f'dropped: {SUPERSEDED}')]
    camera = frames[0].camera
    yield f'Over DDS for {seconds:.0f} s, at {camera.width}x{camera.height}; peak {peak:.0f} MiB:'
    yield '  frames a second: {:.1f} sent, {:.1f} mapped, {:.1f} passed over'.format(
        sum(t > start for t in robot.sent) / seconds, *rates
    )
    yield f'  graphs a second: {len(arrived) / seconds:.1f}'
    for name, ages in (('as it arrives', arrived - stamps), ('at any moment', held)):
        yield "  ms of the graph's age {}: median {:.0f}, 95% {:.0f}".format(
            name, *1000 * np.quantile(ages, (0.5, 0.95))
        )
    delays = [float(row[REGROUPED]) for t, row in robot.reports if t > start and REGROUPED in row]
    yield '  {}: median {:.0f}, 95% {:.0f}'.format(REGROUPED, *np.quantile(delays, (0.5, 0.95)))
    yield f'  ms for a goal: median {np.median(goals):.0f}'


def soak(frames: list[Frame], minutes: float, config: Config) -> Iterator[str]:
    """Every node in a process of its own. After the run, the camera and then each is restarted."""
    with fake_robot(config.changed({'node.autosave_period': min(60, 10 * minutes)})) as robot:
        heard = {
            'mapper': robot.listen(msg.SceneGraph, 'graph', LATCHED),
            'ldi': robot.listen(msg.LayeredDepthImage, 'ldi', 1),
            'hmd_warp': robot.listen(Image, 'left/image', NEWEST),
            'goal': robot.listen(Image, 'goal/image', LATCHED),
            'retrieval': robot.listen(msg.Matches, 'matches', LATCHED),
        }
        for name in NODES:
            robot.start(name)
        robot.play(frames, head=True)
        _remembered(robot, heard['mapper'])
        start, sizes = time.time(), defaultdict(list)
        for tenth in range(1, 11):
            while time.time() < start + 6 * minutes * tenth:
                robot.call(srv.Imagine, 'imagine', edits=WISH, seed=tenth)
                robot.spin(min(10, minutes))
            for name, process in robot.processes.items():
                sizes[name].append(f'{mebibytes(process.pid):.0f}')
        yield f'Resident MiB after each tenth of {minutes:g} minutes, and messages a second:'
        for name, row in sizes.items():
            yield f'  {name}: {" ".join(row)}; {len(heard[name]) / (time.time() - start):.2f}'
        robot.config = robot.config.changed({'node.resume': 'latest'})
        yield 'Seconds from a restart until every node has published from new frames:'
        for name in ('the camera', *NODES):
            robot.stop(name, signal.SIGKILL) if name in NODES else robot.unplug()
            robot.spin(3)
            robot.start(name) if name in NODES else robot.plug_in()
            yield f'  {name}: {_recovery(robot, heard):.1f}'


def _recovery(robot: FakeRobot, heard: dict[str, _Heard]) -> float:
    start = time.time()
    fresh = {name: lambda own=own: own and own[-1][1] > start for name, own in heard.items()}
    robot.wait(lambda: all(test() for name, test in fresh.items() if name != 'goal'))
    while not getattr(robot.call(srv.Imagine, 'imagine', edits=WISH), 'success', False):
        if time.time() > start + 200:
            raise InputError('the goal node did not recover')
        robot.spin(0.5)
    robot.wait(fresh['goal'])
    return time.time() - start


def services(workloads: Sequence[Workload]) -> Iterator[str]:
    """From a request, or from one camera frame, to its answer."""
    costs = defaultdict(list)
    for workload in workloads:
        with fake_robot(workload.config.changed({'node.publish_rate': 30})) as robot:
            shutil.copy(workload.folder / 'places.db', store_of(robot.config))
            for name, (node, task) in _requests(robot, workload).items():
                for other in set(robot.processes) - {node}:
                    robot.stop(other)
                if node not in robot.processes:
                    robot.start(node)
                seconds = np.median([task() for _ in range(1 + REPEATS)][1:])
                costs[name].append(
                    cost(float(seconds), mebibytes(robot.processes[node].pid, peak=True))
                )
    yield 'At the usual size; at ten times:'
    yield from (f'  {name}, ROS: {"; ".join(both)}' for name, both in costs.items())


def _requests(robot: FakeRobot, w: Workload) -> dict[str, tuple[str, Callable[[], float]]]:
    """The node of each feature, and a task that says how long it took."""

    def served(kind: Any, name: str, **fields: Any) -> float:
        start, response = time.time(), robot.call(kind, name, **fields)
        if not (response and response.success):
            raise InputError(f'{name} failed: {response.message if response else "no answer"}')
        return time.time() - start

    def after_a_frame(heard: _Heard, before: Callable[[], object] = lambda: None) -> float:
        before()
        start = time.time()
        while not (heard and heard[-1][1] >= start - 1e-6):
            robot.send(w.frame, sent := time.time())
            robot.wait(lambda: (heard and heard[-1][1] >= start - 1e-6) or time.time() > sent + 2)
            if sent > start + 120:
                raise InputError('the node did not answer the camera')
        robot.spin(0.4)
        return heard[-1][0] - heard[-1][1]

    hall, edits, (length, width) = graph_message(w.hall), [msg.Edit(phrase=w.edit)], w.floor
    imagined = partial(served, srv.Imagine, 'imagine', graph=graph_message(w.room), edits=edits)
    return {
        'map a frame': (
            'mapper',
            partial(after_a_frame, robot.listen(msg.SceneGraph, 'graph', LATCHED)),
        ),
        'ldi': ('ldi', partial(after_a_frame, robot.listen(msg.LayeredDepthImage, 'ldi', 1))),
        'goal image': (
            'goal',
            partial(after_a_frame, robot.listen(Image, 'goal/image', LATCHED), imagined),
        ),
        'imagine': ('goal', partial(served, srv.Imagine, 'imagine', graph=hall, edits=edits)),
        'tidy': ('goal', partial(served, srv.Tidy, 'tidy', graph=hall)),
        'furnish': (
            'goal',
            partial(
                served,
                srv.Furnish,
                'furnish',
                room_type='living room',
                length=length,
                width=width,
                count=FURNITURE[w.times],
            ),
        ),
        'localize': ('retrieval', partial(served, srv.Localize, 'localize', graph=hall)),
    }
