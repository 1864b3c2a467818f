"""`datahub-freshness ack`: say that someone is looking into an alert."""

from pathlib import Path

import click

from datahub_freshness_action.cli.options import config_option
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.freshness.commands import on_call
from datahub_freshness_action.freshness.commands.without_secrets import pipeline_without_secrets


@click.command()
@config_option
@click.argument("match", metavar="URN_OR_GLOB")
def ack(config_path: Path, match: str) -> None:
    """Acknowledge the open alerts of these datasets, which ends their reminders."""
    with pipeline_without_secrets(config_path, with_history=False) as pipeline:
        for line in on_call.ack(pipeline, match.strip()):
            click.echo(printable(line))
