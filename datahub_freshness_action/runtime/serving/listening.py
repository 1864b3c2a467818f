"""Opens a port, and serves an ASGI app on it."""

import socket
from ipaddress import ip_address
from typing import TYPE_CHECKING

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import quoted

if TYPE_CHECKING:
    import uvicorn
    from starlette.types import ASGIApp


def listen(host: str, port: int) -> socket.socket:
    if not host.strip():  # As from a variable that is not set. It would mean every address.
        raise ExplainedError("--host is empty. Give an address, or leave it out.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise ExplainedError(
            f"Cannot listen on {quoted(host)}, port {port}: {error}. "
            "Choose another --host or --port."
        ) from None


def host_of(listener: socket.socket) -> str:
    """As it is written in a URL."""
    address = listener.getsockname()[0]
    return f"[{address}]" if ":" in address else str(address)


def url_of(listener: socket.socket) -> str:
    return f"http://{host_of(listener)}:{listener.getsockname()[1]}"


def is_loopback(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback


def web_server(app: "ASGIApp", *, access_log: bool) -> "uvicorn.Server":
    # Imported here, since it comes with an extra.
    import uvicorn

    # Without `proxy_headers` a request's address is that of its connection, whatever it claims.
    return uvicorn.Server(
        uvicorn.Config(app, log_config=None, access_log=access_log, ws="none", proxy_headers=False)
    )
