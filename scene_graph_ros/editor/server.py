"""The editor's server, on Tornado, which makes no request of its own."""

import asyncio
import errno
import ipaddress
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application

from scene_graph_ros.editor.access import Access, is_loopback
from scene_graph_ros.editor.editor import Editor
from scene_graph_ros.editor.handlers import ROUTES
from scene_graph_ros.errors import InputError

PORT, SPARE_PORTS = 8470, 20
LARGEST_REQUEST = 1 << 16  # bytes
PING = 10  # seconds; a link that answers none for as long is closed


@dataclass(frozen=True)
class Address:
    """Where to listen. With no `port`, the first free one from `PORT` up is taken."""

    host: str = '127.0.0.1'
    port: int | None = None
    certificate: Path | None = None  # PEM, with its key


class Server:
    """The HTTP server. It binds its port at once, so that a fault shows before a map loads."""

    def __init__(self, address: Address, access: Access | None = None) -> None:
        if not address.host.strip():
            raise InputError('--host takes an address, such as 127.0.0.1, or 0.0.0.0 for all')
        self._host, self._tls = address.host, address.certificate and _tls(address.certificate)
        self._access, self._sockets = access or Access.listening_on(address.host), _bound(address)
        self.port: int = self._sockets[0].getsockname()[1]

    @property
    def private(self) -> bool:
        """Whether others on the network cannot read what is sent."""
        return bool(self._tls) or is_loopback(self._host)

    def url(self, page: str = '') -> str:
        host, token = self._host, self._access.token
        with suppress(ValueError):
            if (address := ipaddress.ip_address(host)).is_unspecified:
                host = socket.gethostname()
            elif address.version == 6:
                host = f'[{host}]'
        return (
            f'http{"s" * bool(self._tls)}://{host}:{self.port}/{page}'
            + f'?token={token}' * bool(token)
        )

    @contextmanager
    def serving(self, editor: Editor) -> Iterator[None]:
        """Serve the editor on a thread of its own while the context is open."""
        loop = asyncio.new_event_loop()
        task = loop.create_task(self._serve(editor))
        thread = threading.Thread(target=loop.run_until_complete, args=[task], name='server')
        thread.start()
        try:
            yield
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            loop.close()

    async def _serve(self, editor: Editor) -> None:
        application = Application(
            ROUTES,
            editor=editor,
            access=self._access,
            port=self.port,
            links=set(),  # the open WebSockets
            log_function=lambda _: None,  # an address may hold the token
            websocket_ping_interval=PING,
            websocket_max_message_size=LARGEST_REQUEST,
        )
        server = HTTPServer(application, ssl_options=self._tls, max_body_size=LARGEST_REQUEST)
        server.add_sockets(self._sockets)
        with suppress(asyncio.CancelledError):
            await editor.run()
        server.stop()
        for link in list(application.settings['links']):
            link.close()
        await server.close_all_connections()


def _bound(address: Address) -> list[socket.socket]:
    ports = range(PORT, PORT + SPARE_PORTS) if address.port is None else [address.port]
    for port in ports:
        try:
            return bind_sockets(port, address.host)
        except (OSError, UnicodeError) as error:
            if getattr(error, 'errno', 0) != errno.EADDRINUSE:
                raise InputError(f'cannot listen on {address.host}: {error}') from error
    raise InputError(f'port {ports[0]} is in use; give another --port')


def _tls(certificate: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, password='')
    except OSError as error:
        raise InputError(
            f'cannot use {certificate}: it must be a PEM file with a certificate and its key, '
            f'with no password ({error.strerror})'
        ) from error
    return context
