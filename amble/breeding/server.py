"""HTTP, on the loopback interface only."""

import logging
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from amble.breeding.guards import (
    LOOPBACK,
    RESPONSE_HEADERS,
    RefusedError,
    body_length,
    check_sender,
)
from amble.breeding.routes import Reply, Routes, error_page
from amble.errors import InputError

_PORTS = range(1024, 2**16)
_log = logging.getLogger("amble")


class Server(ThreadingTCPServer):
    """Not an HTTPServer, which would look up this machine's name as it starts."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 64
    routes: Routes

    def __init__(self, port: int) -> None:
        if not isinstance(port, int) or (port and port not in _PORTS):
            raise InputError(f"port must be from {_PORTS[0]} to {_PORTS[-1]}, got {port!r}")
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
        self.port = self.server_address[1]


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30  # Seconds that a silent connection may hold its thread.

    def handle(self) -> None:
        with suppress(ConnectionError):  # The person has gone on to another litter.
            super().handle()

    def _reply(self) -> Reply:
        check_sender(self.command, self.headers, self.server.port)
        form = dict(parse_qsl(self.rfile.read(body_length(self.headers)).decode("latin-1")))
        return self.server.routes.reply(self.command, self.path.partition("?")[0], form)

    def _failure(self, status: HTTPStatus, error: Exception) -> Reply:
        if self.headers.get_all("Sec-Fetch-Mode") == ["navigate"]:
            return error_page(status, str(error))
        return Reply(str(error), status=status)

    def _answer(self) -> None:
        try:
            reply = self._reply()
        except RefusedError as error:
            reply = self._failure(error.status, error)
        except InputError as error:
            reply = self._failure(HTTPStatus.BAD_REQUEST, error)
        except (ConnectionError, TimeoutError):
            raise
        except Exception as error:  # A full disk, or a fault in a user's encoding.
            _log.exception("amble breed could not answer %r", self.path)
            reply = self._failure(HTTPStatus.INTERNAL_SERVER_ERROR, error)
        body = reply.body.encode(errors="replace") if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.media_type)
        self.send_header("Content-Length", str(len(body)))
        if reply.location:
            self.send_header("Location", reply.location)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = _answer

    def end_headers(self) -> None:
        for header in RESPONSE_HEADERS.items():
            self.send_header(*header)
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """A litter is a hundred requests, which would bury the address in the terminal."""
