"""`datahub-freshness ack`: say that someone is looking into an alert."""

from pathlib import Path

import click

from datahub_freshness_action.cli.options import config_option
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.freshness.commands import on_call
from datahub_freshness_action.freshness.commands.without_secrets import pipeline_without_secrets


@click.command()
@config_option
@click.argument("name", metavar="URN_OR_NAME")
def ack(config_path: Path, name: str) -> None:
    """Acknowledge a dataset's open alert, which ends its reminders."""
    with pipeline_without_secrets(config_path, with_history=False) as pipeline:
        for line in on_call.ack(pipeline, name.strip()):
            click.echo(printable(line))
