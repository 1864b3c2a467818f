"""`datahub-freshness serve`: the console, for whichever features it is given."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from datahub_freshness_action.cli.features import feature_of
from datahub_freshness_action.common.errors import ExplainedError, install_advice
from datahub_freshness_action.common.redaction import register_secret
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.runtime.serving.listening import (
    is_loopback,
    listen,
    url_of,
    web_server,
)

if TYPE_CHECKING:
    from datahub_freshness_action.console.sign_in import SignIn

logger = logging.getLogger(__name__)

SECRET_VARIABLE = "DATAHUB_FRESHNESS_CONSOLE_SECRET"
_SHORTEST_SECRET = 16
_OPTIONS = (
    click.option(
        "--host",
        default="127.0.0.1",
        show_default=True,
        help="The address to listen on. Off loopback, every page needs sign-in.",
    ),
    click.option(
        "--port",
        type=click.IntRange(0, 65_535),
        default=8765,
        show_default=True,
        help="With 0, any that is free.",
    ),
    click.option(
        "--allow-host",
        "allowed",
        metavar="NAME",
        multiple=True,
        help="Answer only to this name in the Host header, and to localhost. It can be repeated.",
    ),
    click.option("--require-sign-in", is_flag=True, help="For every page, even on loopback."),
    click.option(
        "--trusted-proxy",
        "proxies",
        metavar="ADDRESS",
        multiple=True,
        help="Believe --user-header from this address or network. It can be repeated.",
    ),
    click.option(
        "--user-header",
        metavar="NAME",
        help="The header in which that proxy names the DataHub user, such as X-Forwarded-User.",
    ),
)


def console_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.option(
    "-c",
    "--config",
    "paths",
    required=True,
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A freshness, trust or claims pipeline's file. It can be repeated.",
)
@console_options
def serve(paths: tuple[Path, ...], **options: Any) -> None:
    """Serve the console: what to fix now, each dataset's history, the teams and the claims.

    It reads DataHub and the history, and never a warehouse. A change needs sign-in, with a DataHub
    token or through a trusted proxy. If DataHub has no authentication, set a secret in
    DATAHUB_FRESHNESS_CONSOLE_SECRET instead.
    """
    by_type = defaultdict(list)
    for path in paths:
        by_type[feature_of(path).pipeline.action_type].append(path)
    run_console(by_type, "console", **options)


def require_web_extra() -> None:
    try:
        import fastapi  # noqa: F401
        import uvicorn  # noqa: F401
    except ModuleNotFoundError as error:
        raise ExplainedError(
            f"The console needs an extra ({error}). {install_advice('web')}"
        ) from None


def run_console(
    paths: Mapping[str, Sequence[Path]],
    name: str,
    *,
    host: str,
    port: int,
    allowed: Sequence[str] = (),
    require_sign_in: bool = False,
    proxies: Sequence[str] = (),
    user_header: str | None = None,
) -> None:
    """Until it is interrupted. The files are by `action.type`."""
    require_web_extra()
    from datahub_freshness_action.console.app import create_app
    from datahub_freshness_action.console.sign_in import SignIn, SignInRules
    from datahub_freshness_action.console.sources import open_sources

    if bool(proxies) != bool(user_header):
        raise click.UsageError("A proxy takes both --trusted-proxy and --user-header.")
    names, networks, secret = (
        set(map(_host_name, allowed)),
        tuple(map(_network, proxies)),
        _secret(),
    )
    with open_sources(paths) as sources, listen(host, port) as listener:
        is_shared = not is_loopback(listener)
        is_required = is_shared or require_sign_in or bool(proxies)
        sign_in = SignIn(sources.datahub, SignInRules(is_required, secret, user_header, networks))
        if (is_shared or (require_sign_in and not proxies)) and not secret:
            _require_authentication(sign_in)
        app = create_app(sources, sign_in, hosts=None if is_shared and not names else names)
        click.echo(f"The {name} is at {url_of(listener)}/ (Ctrl-C stops it).")
        with suppress(KeyboardInterrupt):
            web_server(app, access_log=True).run([listener])


def _require_authentication(sign_in: "SignIn") -> None:
    try:
        is_open = sign_in.logins.is_datahub_open()
    except ExplainedError as error:
        # Starting is safe: a DataHub without authentication signs nobody in.
        logger.warning("Nobody can sign in with a token until DataHub answers. %s", error)
        return
    if is_open:
        raise ExplainedError(
            "DataHub has no authentication, so its tokens prove nothing. Set a secret of "
            f"{_SHORTEST_SECRET} characters or more in {SECRET_VARIABLE}, or stay on loopback."
        )


def _secret() -> str | None:
    secret = os.environ.get(SECRET_VARIABLE, "").strip()
    register_secret(secret)
    if secret and len(secret) < _SHORTEST_SECRET:
        raise ExplainedError(
            f"{SECRET_VARIABLE} needs {_SHORTEST_SECRET} characters or more. "
            "`openssl rand -hex 16` makes a secret."
        )
    return secret or None


def _network(text: str) -> IPv4Network | IPv6Network:
    with suppress(ValueError):
        if (network := ip_network(text.strip())).prefixlen:
            return network
    raise click.BadParameter(
        f"{quoted(text)} is not a proxy's address, such as 10.0.0.5, or a network such as "
        "10.0.0.0/28.",
        param_hint="--trusted-proxy",
    )


def _host_name(text: str) -> str:
    """The name in lower case and without a port, as it is compared with a Host header."""
    with suppress(ValueError):
        if "/" not in text and (name := urlsplit(f"//{text.strip()}").hostname):
            return name
    raise click.BadParameter(
        f"{quoted(text)} is not a name such as trust.example.com.", param_hint="--allow-host"
    )
