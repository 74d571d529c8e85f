"""Runs a session on several threads, so that no slow job holds up an edit.

Commands take turns on one thread. Goal images have another, and requests that only read have two
more.
"""

import asyncio
import base64
import json
import uuid
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import yaml

from scene_graph_ros.editor.commands import PageCommand
from scene_graph_ros.editor.descriptions import details_of
from scene_graph_ros.editor.keyframes import Keyframes
from scene_graph_ros.editor.passthrough import Passthrough
from scene_graph_ros.editor.scene import scene_bytes, thing_of
from scene_graph_ros.editor.session import Session
from scene_graph_ros.errors import InputError, first_line, log
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.history import Draft
from scene_graph_ros.planning.outcome import outcome_of

POLL = 0.2  # seconds between looks at the map and the history's file
REMEMBERED = 200  # answers, for commands that are sent again
_Result = TypeVar('_Result')


class Shown(NamedTuple):
    """A session at one moment, which any thread may read."""

    goal: Goal
    draft: Draft
    view: dict[str, Any]


class Editor:
    """What the request handlers call, on the event loop. `state` is the JSON that pages show."""

    def __init__(self, session: Session, keyframes: Keyframes, passthrough: Passthrough) -> None:
        self._session, self._keyframes, self.passthrough = session, keyframes, passthrough
        self._commands, self._drawing = ThreadPoolExecutor(1, 'edit'), ThreadPoolExecutor(1, 'draw')
        self._reading = ThreadPoolExecutor(2, 'read')
        self._answers = OrderedDict[str, asyncio.Task[str]]()
        self._shown, self._problem = Shown(session.goal, session.draft, session.view()), ''
        self._graph, self._scene_name = session.goal.before, uuid.uuid4().hex
        self._scene: asyncio.Future[bytes] | None = None
        self._image: dict[str, Any] = {}
        self._drawn: tuple[Draft, int] | None = None  # and the keyframes' revision then
        self._published: tuple[object, ...] = ()
        self._changed = asyncio.Event()
        self.jpegs: dict[str, bytes] = {}  # the goal image, `before` and `after`
        self.listeners: set[Callable[[], None]] = set()
        self.state = ''
        self._publish()

    @property
    def goal(self) -> Goal:
        return self._shown.goal

    async def run(self) -> None:
        """Follow the map and draw its goals, until cancelled."""
        try:
            await asyncio.gather(self._follow(), self._draw())
        finally:
            for pool in (self._drawing, self._reading):
                pool.shutdown(wait=False, cancel_futures=True)
            self._commands.shutdown()  # a correction may be half saved

    async def command(self, command: PageCommand) -> str:
        if command.key not in self._answers:
            work = self._change(command)
            self._answers[command.key] = asyncio.create_task(work)
            if len(self._answers) > REMEMBERED:
                self._answers.popitem(last=False)
        return await asyncio.shield(self._answers[command.key])

    async def scene(self) -> bytes:
        cloud = self._session.source.cloud()
        self._scene = self._scene or _on(self._reading, scene_bytes, self._graph, cloud)
        return await asyncio.shield(self._scene)

    def things(self) -> dict[str, Any]:
        """The scene without its points."""
        return {
            'frame': self._graph.frame_id,
            'things': [thing_of(n, None) for n in self._graph.nodes],
        }

    async def hide(self, ids: list[int]) -> None:
        await _on(self._reading, self.passthrough.hide, ids)
        self._publish()

    async def search(self, text: str) -> dict[str, Any]:
        reading, hits = await _on(self._reading, self._session.source.search, text)
        return {'reading': reading, 'hits': [{'id': str(i), 'score': score} for i, score in hits]}

    async def details(self, node_id: int) -> dict[str, Any]:
        """A node's details, with the edges that it has in the goal."""
        goal = self.goal
        kept = any(node.id == node_id for node in goal.graph.nodes)
        return await _on(self._reading, details_of, goal.graph if kept else goal.before, node_id)

    async def pictures(self, node_id: int) -> list[str]:
        graph, own = self.goal.before, self._session.source.picture(node_id)
        box = next((node.box for node in graph.nodes if node.id == node_id), None)
        seen: list[bytes] = []
        if box:
            seen = await _on(self._reading, self._keyframes.pictures, box, graph.frame_id)
        return [base64.b64encode(jpeg).decode() for jpeg in seen or filter(None, [own])]

    async def file(self, name: str) -> str:
        """goal.json, or the edits.yaml that makes that goal."""
        if name == 'goal.json':
            return await _on(self._reading, self.goal.graph.to_json)
        edits = json.loads(json.dumps([edit.to_dict() for edit in outcome_of(self.goal)]))
        return yaml.safe_dump(edits, sort_keys=False, allow_unicode=True)

    async def _change(self, command: PageCommand) -> str:
        try:
            return await _on(self._commands, self._work, command)
        finally:
            self._publish()

    def _work(self, command: PageCommand | None) -> str:
        """Run a command on the commands' thread. Even a refused one may have changed something."""
        session = self._session
        session.refresh()
        try:
            return command.run(session) if command else ''
        finally:
            if command:
                session.refresh()
            if command or session.goal is not self.goal:
                self._shown = Shown(session.goal, session.draft, session.view())

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(POLL)
            try:
                await _on(self._commands, self._work, None)
                self._problem = ''
            except Exception as error:
                self._problem = explained(error, logged=not self._problem)
            self._publish()

    async def _draw(self) -> None:
        """Draw each goal, and again when new frames come. Live, stop once all changes are shown."""
        while True:
            await self._changed.wait()
            self._changed.clear()
            (goal, draft, _), revision = self._shown, self._keyframes.revision
            whole = self._session.source.live and self._image.get('notes') == []
            if self._drawn and self._drawn[0] is draft and (whole or self._drawn[1] == revision):
                continue
            try:
                image = {}
                if goal.moves:
                    *jpegs, notes = await _on(self._drawing, self._keyframes.before_and_after, goal)
                    self.jpegs = dict(zip(('before', 'after'), jpegs, strict=True))
                    image = {'name': uuid.uuid4().hex, 'notes': notes}
            except Exception as error:
                image = {'problem': explained(error)}
            self._image, self._drawn = image, (draft, revision)
            self._publish()

    def _publish(self) -> None:
        (goal, draft, view), source = self._shown, self._session.source
        if goal.before is not self._graph:
            self._graph, self._scene_name, self._scene = goal.before, uuid.uuid4().hex, None
        state = {
            'title': source.title,
            'live': source.live,
            'problem': self._problem or source.problem,
            'scene': self._scene_name,
            'hidden': list(map(str, self.passthrough.hidden)),
            'frames': self._keyframes.revision,
            'image': self._image if self._drawn and self._drawn[0] is draft else None,
        }
        if (state, view) != self._published:
            self._published, self.state = (state, view), json.dumps(state | view)
            self._changed.set()
            for listener in self.listeners:
                listener()


def explained(error: BaseException, logged: bool = True) -> str:
    """An error as text for the page. One that is not the user's also goes to the log."""
    if isinstance(error, InputError):
        return str(error)
    if logged:
        log.error('internal error; please report it', exc_info=error)
    return f'internal error: {first_line(error)}'


def _on(
    pool: ThreadPoolExecutor, work: Callable[..., _Result], *arguments: Any
) -> 'asyncio.Future[_Result]':
    return asyncio.wrap_future(pool.submit(work, *arguments))
