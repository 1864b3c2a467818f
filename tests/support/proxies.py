"""Loopback proxies that put a fault in front of a server which a test has started."""

import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests


class Line:
    """Passes TCP on to a port. While frozen, it takes connections and passes nothing."""

    def __init__(self, port):
        self._port = port
        self._flowing = threading.Event()
        self._flowing.set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.connections = 0
        self.delay = lambda data: 0
        """The seconds for which these bytes are held up."""
        _start(self._accept)

    @contextmanager
    def frozen(self):
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                _start(self._serve, self._listener.accept()[0])
                self.connections += 1

    def _serve(self, near):
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", self._port)) as far:
            _start(self._pump, near, far)
            self._pump(far, near)

    def _pump(self, source, sink):
        with suppress(OSError):
            while (data := source.recv(65536)) and self._flowing.wait():
                time.sleep(self.delay(data))
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Gateway:
    """Passes HTTP on to a URL, unless `refuse(request)` gives a status, headers and a body."""

    def __init__(self, url):
        self.refuse = lambda request: None
        self.arrivals = []
        """The monotonic time of each request, and whether it was refused."""
        gateway = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                answer = gateway.refuse(self)
                gateway.arrivals.append((time.monotonic(), bool(answer)))
                if not answer:
                    real = requests.request(
                        self.command, url + self.path, data=body, headers=self.headers, timeout=60
                    )
                    answer = real.status_code, {"Content-Type": "application/json"}, real.text
                status, headers, text = answer
                self.send_response(status)
                for header in (headers | {"Content-Length": len(text.encode())}).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(text.encode())

            def do_POST(self):
                self.do_GET()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        _start(self._server.serve_forever, 0.05)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _start(target, *arguments):
    threading.Thread(target=target, args=arguments, daemon=True).start()
