"""The editor's node: it follows the mapper and the camera, and speaks to the other nodes."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from geometry_msgs.msg import Point
from rclpy.node import Node
from std_srvs.srv import Trigger

from scene_graph_ros import msg, srv
from scene_graph_ros.config import Config
from scene_graph_ros.editor.keyframes import Keyframes
from scene_graph_ros.editor.sources import HITS, Found, Source
from scene_graph_ros.errors import InputError
from scene_graph_ros.mapping.corrections.model import Outcome, Request
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.base.following import Following, answer_of, call
from scene_graph_ros.nodes.base.listener import Listener
from scene_graph_ros.nodes.base.runtime import ros_nodes
from scene_graph_ros.nodes.base.worker import Worker
from scene_graph_ros.nodes.editor_passthrough import LivePassthrough
from scene_graph_ros.nodes.process import spin
from scene_graph_ros.planning.edits import Edit
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.outcome import outcome_of
from scene_graph_ros.planning.tidying.restoring.memory import TidyMemory
from scene_graph_ros.sensors.newest import Newest
from scene_graph_ros.validation import validated

PERIOD = 0.5  # seconds between graphs and between camera frames, at least
LOAD = 0.25  # the share of a core that following a large map may take
PUBLISHING = 2.0  # seconds that the mapper may take to publish a correction


class LiveSource(Source):
    live = True

    def __init__(self, node: Node, config: Config) -> None:
        space = node.get_namespace()
        super().__init__(space.strip('/') or 'live', TidyMemory.of_robot(config, space), config)
        self._node, self._graphs, self._fetched = node, Following(node), b''
        self._fetching = threading.Lock()
        kinds = {'correct': srv.Correct, 'search': srv.Search, 'imagine': srv.Imagine}
        self._clients = {
            n: node.create_client(k, n) for n, k in (kinds | {'cancel': Trigger}).items()
        }

    def fetch(self) -> None:
        """Take the mapper's graph, if it has published another."""
        topic = self._node.resolve_topic_name('graph')
        absent = 'The mapper has stopped' if self._fetched else f'Waiting for a graph on {topic}'
        self.problem = '' if self._graphs.newest and self._node.count_publishers(topic) else absent
        with self._fetching:
            if (newest := self._graphs.newest) != self._fetched:
                graph = self._graphs.with_points()
                if self._clients['correct'].service_is_ready():
                    self._note(answer_of(self._clients['correct'], srv.Correct.Request(op='list')))
                self.graph, self._fetched = graph, newest

    def correct(self, correction: Mapping[str, Any]) -> Outcome:
        given = validated(Request, correction)
        if given.box:
            raise InputError('the editor splits by a plane')
        request = srv.Correct.Request(
            **given.model_dump(include={'op', 'label', 'teach', 'predicate', 'number'}),
            nodes=list(map(str, given.nodes)),
            point=Point(**dict(zip('xyz', given.point or (), strict=False))),
            normal=convert.vector_message(given.normal or ()),
        )
        before, old = self._graphs.newest, {one.number: one.state for one in self.corrections}
        outcomes = self._note(self._graphs.call(self._clients['correct'], request))
        end = time.monotonic() + PUBLISHING
        while self._graphs.newest is before and time.monotonic() < end:
            time.sleep(0.01)
        self.fetch()
        asked = (one for one in outcomes if one.number == given.number)
        changed = (one for one in reversed(outcomes) if one.state != old.get(one.number))
        return next(asked, None) or next(changed, outcomes[-1])

    def search(self, text: str) -> Found:
        """Ask the mapper, which has the nodes' embeddings. Without one, search by label."""
        if not self._clients['search'].service_is_ready():
            return super().search(text)
        answer = self._graphs.call(self._clients['search'], srv.Search.Request(text=text, top=HITS))
        reading = answer.message.removeprefix('matches for ').removeprefix('nothing here fits ')
        return Found(reading, [(n.id, s) for n, s in zip(answer.nodes, answer.scores, strict=True)])

    def send(self, goal: Goal | None) -> None:
        """Have the goal node solve this goal again, with each object pinned where it was shown."""
        if goal is None:
            call(self._clients['cancel'], Trigger.Request(), 'goal')
            return
        edits = outcome_of(goal)
        request = srv.Imagine.Request(edits=list(map(_edit_message, edits)))
        # An added thing's id depends on the graph, so an edit that names one needs this very graph.
        if {edit.object for edit in edits} & {edit.subject for edit in edits if edit.op == 'add'}:
            request.graph = convert.graph_message(goal.before)
            request.cloud = convert.cloud_message(goal.before)
        call(self._clients['imagine'], request, 'goal')

    def _note(self, answer: srv.Correct.Response) -> Sequence[Outcome]:
        listed = answer.corrections
        self.corrections = [Outcome(c.number, c.op, c.text, tuple(c.ids), c.state) for c in listed]
        return self.corrections


def _edit_message(edit: Edit) -> msg.Edit:
    words = {key: str(value) for key, value in edit.to_dict().items() if key not in ('size', 'at')}
    return msg.Edit(**words, size=convert.vector_message(edit.size or ()), at=edit.at or ())


class EditorNode(Worker):
    job = 'editor'

    def __init__(self, node: Node, config: Config, stopping: threading.Event) -> None:
        super().__init__(node, config, stopping)
        self.config = self._config
        self.source, self.keyframes = LiveSource(node, self.config), Keyframes(self.config)
        self.keyframes.problem = ''
        self.passthrough = LivePassthrough(node, self.config.hmd)
        self._listener = Listener(node, self.config.input, lambda: None)
        self._newest = Newest(self.config.input, self._health)

    def work(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            start = time.thread_time()
            with self._surviving():
                self.source.fetch()
            with self._surviving():
                selection = self._listener.selection
                if selection and (found := self._newest.feed(selection, self._listener.drain())):
                    self.keyframes.add(found[0], found[1].frame_id)
            pause = min(max(PERIOD, (time.thread_time() - start) / LOAD), 10 * PERIOD)

    def stream(self) -> None:
        while not self._stopping.is_set():
            with self._surviving():
                self.passthrough.work()

    def _look(self) -> None:
        self.passthrough.look()
        self._listener.look()
        self._listener.subscribe()

    def _diagnose(self) -> None:
        self._report(
            '', self.source.problem, 'serving', '', {'nodes': len(self.source.graph.nodes)}
        )


@contextmanager
def following(config: Config, ros_args: Sequence[str]) -> Iterator[EditorNode]:
    """Run the editor's node on threads of its own while the context is open."""
    stopping = threading.Event()
    with ros_nodes(['editor'], ros_args) as (node,):
        worker = EditorNode(node, config, stopping)
        tasks = worker.work, worker.stream, partial(spin, worker, stopping)
        threads = [threading.Thread(target=task, name='editor', daemon=True) for task in tasks]
        for thread in threads:
            thread.start()
        try:
            yield worker
        finally:
            stopping.set()
            for thread in threads:
                thread.join(2.0)
