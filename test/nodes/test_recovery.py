import re
import signal
import threading

import rclpy
from rclpy.executors import SingleThreadedExecutor
from scenes import clean
from std_msgs.msg import Empty
from std_srvs.srv import Trigger

from scene_graph_ros import srv
from scene_graph_ros.nodes.base.services import Services

SERVICES = {
    'mapper': (srv.Query, 'query'),
    'goal': (srv.Tidy, 'tidy'),
    'retrieval': (srv.Localize, 'localize'),
    'ldi,hmd_warp': (srv.Hide, 'hide'),
}


def succeeds(robot, kind, name):
    """Ask until it works: DDS may yet send a request only to a server that has died."""
    client, asked = robot.client(kind, name), []

    def answered():
        asked.append(client.call_async(kind.Request()))
        robot.spin(1)
        return any(future.done() and future.result().success for future in asked)

    return robot.wait(answered)


def test_each_node_is_killed_during_a_request_and_all_answer_afterwards(robot):
    robot.offer(timed := clean()[:25])
    quick = '--set', 'goal.network=false', '--set', 'node.resume=latest'
    running = {n: robot.start(n, *quick) for n in SERVICES}
    robot.step_through(timed)
    assert robot.call(srv.Save, 'save', name='den').success

    for node in SERVICES:
        clients = {n: robot.client(*SERVICES[n]) for n in SERVICES}
        running[node].send_signal(signal.SIGSTOP)  # so that the requests are sure to be open
        asked = {n: clients[n].call_async(SERVICES[n][0].Request()) for n in SERVICES}
        robot.spin(0.3)
        robot.stop(signal.SIGKILL, running[node])
        others = [future for n, future in asked.items() if n != node]
        robot.wait(lambda others=others: all(future.done() for future in others))
        for answer in (future.result() for future in others):
            assert answer.success or re.search('mapper did not answer|no graph', answer.message)
        running[node] = robot.start(node, *quick)
        assert succeeds(robot, *SERVICES[node])
        robot.wait(lambda: robot.log.count('mapper]: ready') == 2)  # it answers queries before that
    assert all(succeeds(robot, *service) for service in SERVICES.values())
    assert 'Traceback' not in robot.log


def test_a_slow_request_holds_up_neither_messages_nor_other_services(robot):
    node, stopping = rclpy.create_node('slow', namespace='scene_graph'), threading.Event()
    started, finish, heard = threading.Event(), threading.Event(), threading.Event()
    Services(node, stopping).serve(Trigger, 'slow', lambda *_: (started.set(), finish.wait()))
    Services(node, stopping).serve(Trigger, 'broken', lambda *_: 1 / 0)
    node.create_subscription(Empty, '/camera', lambda _: heard.set(), 1)
    (executor := SingleThreadedExecutor()).add_node(node)
    (spinning := threading.Thread(target=executor.spin)).start()
    try:
        slow = robot.client(Trigger, 'slow').call_async(Trigger.Request())
        robot.wait(started.is_set)
        camera = robot.node.create_publisher(Empty, '/camera', 1)
        robot.wait(lambda: camera.publish(Empty()) or heard.is_set())
        assert robot.call(Trigger, 'broken').message == 'internal error: division by zero'
        assert not slow.done()
        finish.set()
        robot.wait(slow.done)
        assert slow.result().success
    finally:
        finish.set()
        executor.shutdown()
        spinning.join()
        node.destroy_node()
