"""Loopback proxies that put a fault in front of a server which a test has started."""

import socket
import threading
import time
from contextlib import contextmanager, suppress

import requests

from datahub_freshness_action.sandbox.server import LoopbackServer, Response


class Line:
    """Passes TCP on to a port. While frozen, it takes connections and passes nothing."""

    def __init__(self, port):
        self.leads_to = port
        """Connections that are open already stay where they are."""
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
        address = ("127.0.0.1", self.leads_to)
        with suppress(OSError), near, socket.create_connection(address) as far:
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
        """The `path` of the request that it is given includes the query."""
        self.arrivals = []
        """The monotonic time of each request, and whether it was refused."""
        self._behind = url
        self._server = LoopbackServer(0, self._respond)
        self.url = self._server.url

    def close(self):
        self._server.close()

    def _respond(self, request):
        refusal = self.refuse(request._replace(path=request.target))
        self.arrivals.append((time.monotonic(), bool(refusal)))
        if refusal:
            status, headers, text = refusal
            return Response(status, text.encode(), headers)
        url, headers = self._behind + request.target, request.headers
        real = requests.request(request.method, url, data=request.body, headers=headers, timeout=60)
        return Response(real.status_code, real.content)


def _start(target, *arguments):
    threading.Thread(target=target, args=arguments, daemon=True).start()
