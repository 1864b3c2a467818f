"""`datahub-freshness claims proxy`: stands between an agent and DataHub's MCP server."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import click

from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.cli.options import (
    config_option,
    mcp_host_option,
    mcp_port_option,
    not_blank,
)
from datahub_freshness_action.common.errors import ExplainedError, install_advice
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.urns import entity_id, entity_type
from datahub_freshness_action.runtime.serving.listening import listen, url_of


@click.command()
@config_option
@click.option(
    "--agent", metavar="URN", callback=not_blank, help="Who writes, such as urn:li:corpuser:docbot."
)
@mcp_port_option
@mcp_host_option
def proxy(config_path: Path, agent: str | None, port: int | None, host: str) -> None:
    """Stand between an agent and DataHub's MCP server, and put each write on trial.

    An MCP client starts this command, and talks to it on standard input and output. With --port it
    serves many agents over HTTP instead, and each one's DataHub token says who it is.
    """
    if port is None and not (agent and entity_type(agent) and entity_id(agent)):
        raise click.UsageError(
            "Give --agent a URN, such as urn:li:corpuser:docbot, or give --port."
        )
    if find_spec("mcp") is None:
        raise ExplainedError(f"The proxy needs an extra. {install_advice('mcp')}")
    import anyio

    with ClaimsPipeline.from_file(config_path) as pipeline:
        if (upstream := pipeline.config.upstream) is None:
            raise ExplainedError(
                f"{config_path}: the proxy needs `action.config.upstream`, such as "
                "{command: [uvx, mcp-server-datahub]}."
            )
        if upstream.command and not shutil.which(
            upstream.command[0], path=upstream.env.get("PATH")
        ):
            raise ExplainedError(
                f"{config_path}: upstream.command: there is no program "
                f"{quoted(upstream.command[0])}. Install it, or give its full path."
            )
        if port is None:
            from datahub_freshness_action.claims.proxy.server import serve_stdio

            anyio.run(serve_stdio, pipeline, upstream, str(agent))
            return
        from datahub_freshness_action.claims.proxy.http import serve_http

        if agent:
            click.echo("--agent is not used with --port: each token names its agent.", err=True)
        with listen(host, port) as listener:
            click.echo(f"Serving {url_of(listener)}/mcp", err=True)
            anyio.run(serve_http, pipeline, upstream, listener)
