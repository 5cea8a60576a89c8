"""A real HTTP server on loopback, for the services that qualint asks."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NO_PROXY = {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


class Handler(BaseHTTPRequestHandler):
    """`self.server.service` is the object that was given to `serving`."""

    def sent_body(self):
        return self.rfile.read(int(self.headers.get("content-length", 0)))

    def sent_headers(self):
        return {name.lower(): value for name, value in self.headers.items()}

    def reply(self, status, body, headers):
        self.send_response(status)
        for name, value in {"content-length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_arguments):
        """Silent."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_arguments):
        """A client that is killed, or that gives up, breaks the pipe."""


@contextmanager
def serving(handler, service):
    """Yields the server's address."""
    with _Server(("127.0.0.1", 0), handler) as server:
        server.service = service
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
