"""`datahub-freshness trust navigate`: from a task in plain words to a table to trust."""

import json
from importlib.util import find_spec
from pathlib import Path

import click

from datahub_freshness_action.cli.options import config_option, format_option, not_blank
from datahub_freshness_action.common.errors import ConfigError, ExplainedError, install_advice
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.trust.navigator.prompts import INSTRUCTIONS
from datahub_freshness_action.trust.navigator.reports import conclusion_text, step_text
from datahub_freshness_action.trust.pipeline import TrustPipeline

_LONGEST_TASK = 2_000
_NONE_FOUND = 1


def _task(ctx: click.Context, param: click.Parameter, text: str) -> str:
    task = printable(" ".join(text.split()))
    if not 0 < len(task) <= _LONGEST_TASK:
        raise click.BadParameter(f"say what the data is for, in 1 to {_LONGEST_TASK:,} characters.")
    return task


@click.command()
@config_option
@click.argument("task", callback=_task)
@format_option("text", "json")
@click.option(
    "--max-requests",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    help="How often the model may be asked.",
)
@click.option(
    "--gate",
    "gate_url",
    metavar="URL",
    callback=not_blank,
    help="Ask this gate over HTTP, with `datahub.token`, and start none.",
)
def navigate(
    config_path: Path, task: str, output_format: str, max_requests: int, gate_url: str | None
) -> None:
    """Find a table for TASK, such as "a report on yesterday's orders by region".

    The file's `model` searches the catalog and proposes a table. The gate decides.

    \b
    Exit codes:
      0  a table was found, and the gate allows it
      1  no table was found
      2  the search did not complete
    """
    with TrustPipeline.from_file(config_path) as pipeline:
        config, token = pipeline.config, pipeline.datahub.token
    if config.model is None:
        raise ConfigError(
            f"{config_path} names no language model. Under `action.config`, add for example: "
            'model: {name: "openai:MODEL", base_url: "http://localhost:11434/v1"}'
        )
    if gate_url and not token:
        raise ConfigError(f"--gate needs your DataHub token. Set `datahub.token` in {config_path}.")
    if not (find_spec("mcp") and find_spec("pydantic_ai")):
        raise ExplainedError(f"The Navigator needs two extras. {install_advice('mcp,model')}")
    from anyio.from_thread import start_blocking_portal

    from datahub_freshness_action.trust.navigator.chat import Chat
    from datahub_freshness_action.trust.navigator.gate_client import own_gate, shared_gate
    from datahub_freshness_action.trust.navigator.navigator import Navigator

    as_text = output_format == "text"
    with start_blocking_portal() as portal:
        chat = Chat(portal, config.model, INSTRUCTIONS)
        with (
            shared_gate(portal, gate_url, token or "")
            if gate_url
            else own_gate(portal, config_path)
        ) as gate:
            navigation = Navigator(
                task,
                chat.ask,
                gate,
                record_refusals=config.record_refusals,
                on_step=lambda step: click.echo(step_text(step)) if as_text else None,
            ).run(max_requests)
    click.echo(conclusion_text(navigation) if as_text else json.dumps(navigation.model_dump()))
    raise SystemExit(0 if navigation.urn else _NONE_FOUND)
