"""The server's routes. Every one is behind `Guarded.prepare`."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tornado.web import Finish, HTTPError, RequestHandler, StaticFileHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from scene_graph_ros.editor.access import Access
from scene_graph_ros.editor.commands import PageCommand
from scene_graph_ros.editor.editor import Editor, explained
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.poses import checked_pose
from scene_graph_ros.graph.predicates import RULES
from scene_graph_ros.graph.records import Id
from scene_graph_ros.graph.vocabulary import classes
from scene_graph_ros.parsing import parse_json
from scene_graph_ros.validation import Record, validated

PAGE = Path(__file__).with_name('page')
HEADERS = {
    # The page can load nothing from elsewhere and run no inline script, whatever a label says.
    'Content-Security-Policy': "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'",
    'Cross-Origin-Resource-Policy': 'same-origin',
    'X-Content-Type-Options': 'nosniff',
    'Referrer-Policy': 'same-origin',
    'Cache-Control': 'no-store',
}


class Guarded(RequestHandler):
    @property
    def editor(self) -> Editor:
        return self.settings['editor']

    def set_default_headers(self) -> None:
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        """A token in the address moves to a cookie, so that it stays out of the history."""
        access: Access = self.settings['access']
        request, cookie = self.request, f'scene_graph_token_{self.settings["port"]}'
        given = self.get_query_argument('token', '')
        token = given or self.get_cookie(cookie) or ''
        if refusal := access.refusal(request.protocol, request.headers, token):
            self.set_status(403)
            self.set_header('Content-Type', 'text/plain; charset=utf-8')
            raise Finish(refusal)
        if given and access.token and isinstance(self, Page):
            secure = request.protocol == 'https'
            self.set_cookie(cookie, given, httponly=True, samesite='Lax', secure=secure)
            self.redirect('/' + request.path.lstrip('/\\'))

    def log_exception(self, *_: Any) -> None:
        """Log nothing here, since `write_error` logs what is not the user's error."""

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details.get('exc_info', (None, None))[1]
        self.set_status(400 if isinstance(error, InputError) else status_code)
        plain = error is None or isinstance(error, HTTPError)
        self.finish({'error': self._reason if plain else explained(error)})


class Page(Guarded, StaticFileHandler):
    def parse_url_path(self, url_path: str) -> str:
        return url_path if '.' in url_path else f'{url_path or "editor"}.html'

    def get_content_type(self) -> str:
        """A system's own table may be wrong about modules, and a browser then refuses them."""
        script = str(self.absolute_path).endswith('.js')
        return 'text/javascript' if script else super().get_content_type()


class ReadHandler(Guarded):
    async def get(self, name: str) -> None:
        editor = self.editor
        match name.split('/'):
            case ['scene']:
                self._send('application/octet-stream', await editor.scene())
            case ['things']:
                self.write(editor.things())
            case ['search']:
                self.write(await editor.search(self.get_query_argument('text')))
            case ['words']:
                labels = sorted(kind.name for kind in classes())
                self.write({'labels': labels, 'predicates': list(RULES)})
            case ['things', number] if number.removeprefix('-').isdecimal():
                self.write(await editor.details(int(number)))
            case ['pictures', number] if number.removeprefix('-').isdecimal():
                self.write({'pictures': await editor.pictures(int(number))})
            case ['image', side] if side in editor.jpegs:
                self._send('image/jpeg', editor.jpegs[side])
            case ['goal.json' | 'edits.yaml']:
                self.set_header('Content-Disposition', f'attachment; filename={name}')
                self._send('text/plain; charset=utf-8', await editor.file(name))
            case _:
                raise HTTPError(404)

    def compute_etag(self) -> None:
        """Nothing is cached, so megabytes need not be hashed."""

    def _send(self, kind: str, data: bytes | str) -> None:
        self.set_header('Content-Type', kind)
        self.write(data)


class _Hiding(Record):
    ids: list[Id]


class Commands(Guarded):
    async def post(self, name: str) -> None:
        # A form or a plain request from another site cannot have this type.
        if self.request.headers.get('Content-Type') != 'application/json':
            raise HTTPError(415)
        try:
            given = parse_json(self.request.body)
        except (ValueError, RecursionError) as error:
            raise InputError(f'a command is JSON ({error})') from error
        if name == 'hide':
            await self.editor.hide(validated(_Hiding, given).ids)
            self.write({})
        else:
            self.write({'told': await self.editor.command(validated(PageCommand, given))})


class Latest(Guarded, WebSocketHandler):
    """Sends the newest of something whenever it changes. What a slow link misses is dropped.

    The page answers each message when it has dealt with it, so none waits in a buffer.
    """

    window = 1  # messages on their way at once

    def listeners(self) -> set[Any]:
        return self.editor.listeners

    def newest(self) -> str | bytes:
        return self.editor.state

    def open(self, *_: str, **__: str) -> None:
        self._sent: str | bytes = ''
        self._unanswered = 0
        self.set_nodelay(True)
        self._listener = partial(asyncio.get_running_loop().call_soon_threadsafe, self._offer)
        self.listeners().add(self._listener)
        self.settings['links'].add(self)
        self._offer()

    def on_message(self, message: str | bytes) -> None:
        if not message:
            self._unanswered = max(self._unanswered - 1, 0)
            self._offer()

    def on_close(self) -> None:
        self.listeners().discard(self._listener)
        self.settings['links'].discard(self)

    def _offer(self) -> None:
        if self._unanswered < self.window and (data := self.newest()) and data is not self._sent:
            self._sent, self._unanswered = data, self._unanswered + 1
            try:
                sending = self.write_message(data, binary=isinstance(data, bytes))
            except WebSocketClosedError:
                return
            asyncio.ensure_future(sending).add_done_callback(
                lambda f: f.cancelled() or f.exception()
            )


class Layers(Latest):
    """LDIs go out, and the head's pose comes back as 16 float64, by columns."""

    window = 2  # so that the link is busy while the page decodes

    def listeners(self) -> set[Any]:
        return self.editor.passthrough.listeners

    def newest(self) -> bytes:
        return self.editor.passthrough.newest

    def on_message(self, message: str | bytes) -> None:
        super().on_message(message)
        if isinstance(message, bytes):
            with suppress(ValueError):  # another follows in a moment
                matrix = np.frombuffer(message, '<f8').reshape(4, 4).T
                self.editor.passthrough.track(checked_pose(matrix, 'the head pose'))


ROUTES: list[Any] = [
    ('/api/state', Latest),
    ('/api/ldi', Layers),
    ('/api/(command|hide)', Commands),
    ('/api/(.+)', ReadHandler),
    ('/(.*)', Page, {'path': PAGE}),
]
