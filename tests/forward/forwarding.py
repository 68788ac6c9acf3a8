"""A collector that forwards, and an HTTP server that can be made to fail on cue."""

import gzip
import http.server
import json
import os
import random
import signal
import socket
import ssl
import threading
import unittest
import warnings
from dataclasses import dataclass, field

import client
from harness import Site, eventually


class ForwardingSite(Site):
    def __init__(self, program):
        super().__init__(program)
        self.journal = self.folder / "journal"
        self.environment["XDG_STATE_HOME"] = str(self.folder / "state")

    def forward(self, backend, *arguments):
        return self.collect("--journal", str(self.journal), "--forward", backend, *arguments)

    def send_json(self, *lines):
        self.run("send", "--input", "json", given="\n".join(map(json.dumps, lines)).encode())

    def resend(self, backend, *arguments, status=0):
        journal = ("--journal", str(self.journal))
        return self.run("resend", *journal, "--forward", backend, *arguments, status=status)

    def forwarders(self):
        return json.load(client.get(self.socket, "/status"))["forwarders"]

    def status(self, condition=lambda status: True, seconds=60):
        """The first forwarder's, once it meets the condition."""
        return eventually(lambda: next(filter(condition, self.forwarders()[:1]), None), seconds)

    def settled(self, seconds=60):
        self.run("flush")
        return self.status(lambda now: now["lag_records"] == 0, seconds)

    def set_aside(self):
        files = self.journal.glob("forward/*.refused.jsonl")
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def stop(collector):
    """Returns what it said."""
    collector.send_signal(signal.SIGINT)
    assert collector.wait(60) == 0, collector.err.read_text()
    return collector.err.read_text()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_listening(process, port):
    def listens():
        assert process.poll() is None, process.err.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(listens)


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes

    def documents(self):
        """Of a bulk request, each with its _id."""
        lines = [json.loads(line) for line in self.body.splitlines()]
        return [{**action["create"], **source} for action, source in zip(lines[::2], lines[1::2])]

    def messages(self):
        return [each["message"] for each in self.documents()]


@dataclass
class Reply:
    status: int = 200
    body: bytes = b'{"errors":false}'
    headers: dict = field(default_factory=dict)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        assert self.headers["Content-Encoding"] == "gzip"
        request = Request(self.path, dict(self.headers), gzip.decompress(body))
        self.server.asked.append(request)
        if (reply := self.server.answer(request)) is None:
            self.close_connection = True
            return
        if reply.status == 200:
            self.server.taken.append(request)
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    """It has its port from the start, and refuses connections until start().

    answer(request) gives a Reply, or None to close the connection without one.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.address = "127.0.0.1:%d" % self.server_port
        self.bulk = f"opensearch=http://{self.address}/logs"
        self.asked, self.taken = [], []
        self.answer = lambda request: Reply()
        self.released = threading.Event()
        self.thread = threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True)

    def start(self, answer=None, identity=None, clients=None):
        self.answer = answer or self.answer
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*identity)
            if clients:
                context.load_verify_locations(clients)
                context.verify_mode = ssl.CERT_REQUIRED
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.server_activate()
        self.thread.start()

    def hang(self, request):
        """An answer that never comes."""
        self.released.wait()

    def in_turn(self, *replies):
        """An answer that gives these, and then success."""
        left = list(replies)
        return lambda request: left.pop(0) if left else Reply()

    def messages(self):
        return [message for request in list(self.taken) for message in request.messages()]

    def handle_error(self, *_):
        pass  # collectors are killed in the middle of requests

    def close(self):
        self.released.set()
        if self.thread.is_alive():
            self.shutdown()
        self.server_close()


class ForwardTest(unittest.TestCase):
    def setUp(self):
        warnings.simplefilter("ignore", ResourceWarning)
        self.server = self.new_server()
        self.site = ForwardingSite(os.environ["LOGCHUTE"])
        self.addCleanup(self.site.close)

    def new_server(self):
        server = Server()
        self.addCleanup(server.close)
        return server


def incompressible(count, size):
    noise = random.Random(1)
    return [b"%d %s" % (n, noise.randbytes(size // 2).hex().encode()) for n in range(count)]


def items(*results):
    """The reply to a bulk request, with one result for each document."""
    return Reply(
        body=json.dumps({"errors": True, "items": [{"create": r} for r in results]}).encode()
    )


def texts(messages):
    return [message.decode() for message in messages]
