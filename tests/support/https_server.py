"""A real HTTPS server on loopback, under an authority made for the test run."""

import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme


@dataclass
class Response:
    body: bytes = b"{}"
    status: int = 200
    headers: dict = field(default_factory=dict)
    drip: str = ""  # "headers" or "body": that part never ends
    flood: bool = False  # the body repeats until the caller hangs up


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes


class HttpsServer:
    def __init__(self, authority_file):
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1", "localhost").configure_cert(context)
        authority.cert_pem.write_to_path(authority_file)
        self.authority = authority_file
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self._server.owner = self
        self.url = f"https://127.0.0.1:{self._server.server_port}"
        self.reset()

    def reset(self):
        self.response, self.received = Response(), []

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exc):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.owner.received.append(Received(self.path, headers, body))
        with suppress(OSError):  # the caller has hung up
            self._answer(self.server.owner.response)

    def do_POST(self):
        self.do_GET()

    def _answer(self, response):
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.flush_headers()
        if response.drip != "headers":
            self.end_headers()
            self.wfile.write(response.body)
        while response.flood:
            self.wfile.write(response.body)
        while response.drip:
            self.wfile.write(b"x")
            time.sleep(0.02)
