"""Running some or all of the nodes in this process."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial

from rclpy.executors import SingleThreadedExecutor

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.nets.device import cores, load_torch
from scene_graph_ros.nodes.base.runtime import log_through, ros_nodes
from scene_graph_ros.nodes.base.worker import Worker
from scene_graph_ros.nodes.goal import GoalNode
from scene_graph_ros.nodes.hmd_warp import WarpNode
from scene_graph_ros.nodes.ldi import LdiNode
from scene_graph_ros.nodes.mapper import MapperNode
from scene_graph_ros.nodes.retrieval import RetrievalNode

NODES: dict[str, type[Worker]] = {
    'mapper': MapperNode,
    'ldi': LdiNode,
    'hmd_warp': WarpNode,
    'goal': GoalNode,
    'retrieval': RetrievalNode,
}
YIELDING = 5  # the niceness of other work beside the display's


def run(names: Sequence[str], config_of: Callable[[str], Config], ros_args: Sequence[str]) -> None:
    """Spin until SIGINT or SIGTERM, then let each node finish. `config_of` takes its full name."""
    named, names = bool(names), list(dict.fromkeys(names or NODES))
    for name in set(names) - NODES.keys():
        raise InputError(unknown('node', name, NODES))
    stopping, failures = threading.Event(), list[Exception]()
    sys.setswitchinterval(0.0005)  # or the display waits 5 ms whenever another thread runs Python

    def started(task: Callable[[], None], name: str) -> threading.Thread:
        def guarded() -> None:
            if (
                name not in ('executor', 'hmd_warp')
                and 'hmd_warp' in names
                and sys.platform == 'linux'
            ):
                os.nice(YIELDING)  # on Linux, for this thread and those that it starts
            try:
                task()
            except Exception as error:
                failures.append(error)
                stopping.set()

        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread

    with ros_nodes(names, ros_args) as nodes:
        log_through(nodes[0])
        configs = [config_of(node.get_fully_qualified_name()) for node in nodes]
        workers = {
            name: NODES[name](node, config, stopping)
            for name, node, config in zip(names, nodes, configs, strict=True)
        }
        if any(worker.may_run_a_network for worker in workers.values()):
            load_torch(cores() // 2 if 'mapper' in names else cores())  # the mapper fills a core
        for worker in workers.values():
            worker.named = named
        ldi, warp = workers.get('ldi'), workers.get('hmd_warp')
        if isinstance(ldi, LdiNode) and isinstance(warp, WarpNode):
            ldi.neighbour, warp.fed = warp, True
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        spinning = [started(partial(spin, w, stopping), 'executor') for w in workers.values()]
        working = {worker: started(worker.work, name) for name, worker in workers.items()}
        while not stopping.wait(0.2):
            pass
        for thread in spinning:
            thread.join()
        for worker, thread in working.items():
            thread.join(None if worker.unsaved else 1.0)
        busy = any(thread.is_alive() for thread in working.values())
        if busy and not failures:  # loading and compiling cannot be interrupted, and lose nothing
            os._exit(0)
    if failures:
        raise failures[0]


def spin(worker: Worker, stopping: threading.Event) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(worker.node)
    while not stopping.is_set() or worker.serving:
        executor.spin_once(timeout_sec=0.1)
    executor.shutdown()
