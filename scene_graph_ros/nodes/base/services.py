"""Services whose work is done in a thread, so that it never holds up the node's other callbacks."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.task import Future

from scene_graph_ros.errors import InputError, first_line, log

# With ROS's default depth of 10, the requests after the tenth push the earlier ones out unanswered.
QUEUED = QoSProfile(depth=1000)
# A client's queue of responses is as short, so it gets time to read before that would overflow.
BURST, BURST_SECONDS = 8, 0.1
Handler = Callable[[Any, Any], None]


class Services:
    """Services that take turns: one request is worked on, while the others wait in their queues.

    Those that must not wait for each other belong in different instances.
    """

    def __init__(self, node: Node, stopping: threading.Event) -> None:
        self._node, self._group = node, MutuallyExclusiveCallbackGroup()
        self._thread = ThreadPoolExecutor(1, 'service')
        self._stopping, self.busy = stopping, False
        self._answered: deque[float] = deque(maxlen=BURST)

    def serve(self, kind: Any, name: str, handle: Handler) -> None:
        """`handle` fills in the response to a request, or raises InputError to refuse it."""

        async def answer(request: Any, response: Any) -> Any:
            executor = self._node.executor
            handled = Future(executor=executor)

            def work() -> None:
                try:
                    _outcome(_refuse if self._stopping.is_set() else handle, request, response)
                    self._pace()
                finally:
                    handled.set_result(None)
                    executor.wake()

            self.busy = True
            self._thread.submit(work)
            await handled
            self.busy = False
            return response

        self._node.create_service(
            kind, name, answer, qos_profile=QUEUED, callback_group=self._group
        )

    def _pace(self) -> None:
        if len(self._answered) == BURST:
            time.sleep(max(self._answered[0] + BURST_SECONDS - time.monotonic(), 0))
        self._answered.append(time.monotonic())


def _refuse(_request: Any, _response: Any) -> None:
    raise InputError('the node is shutting down')


def _outcome(handle: Handler, request: Any, response: Any) -> None:
    """Run a handler, and say how it went in `success` and `message`, if the response has them."""
    refusal = ''
    try:
        handle(request, response)
    except InputError as error:
        refusal = str(error)
    except Exception as error:
        log.exception('internal error; please report it')
        refusal = f'internal error: {first_line(error)}'
    if hasattr(response, 'success'):
        response.success, response.message = not refusal, refusal or response.message
