"""`datahub-freshness mute`: hold back messages for a time, with no restart."""

from datetime import datetime, timedelta
from pathlib import Path

import click

from datahub_freshness_action.cli.options import config_option, parsed_by
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.common.times import parse_instant, parse_positive_duration
from datahub_freshness_action.freshness.commands import on_call
from datahub_freshness_action.freshness.commands.without_secrets import pipeline_without_secrets


@click.command()
@config_option
@click.argument("match", metavar="URN_OR_GLOB")
@click.option(
    "--for",
    "length",
    required=True,
    metavar="DURATION",
    callback=parsed_by(parse_positive_duration),
    help="Such as 2h.",
)
@click.option(
    "--from",
    "start",
    metavar="TIME",
    callback=parsed_by(parse_instant),
    help="When it starts, such as 2027-01-04T22:00+01:00. By default now.",
)
@click.option("--reason", default="", metavar="TEXT", help="Shown in the console.")
def mute(
    config_path: Path, match: str, length: timedelta, start: datetime | None, reason: str
) -> None:
    """Send no message about these datasets for a time. No verdict changes, and no gate opens."""
    with pipeline_without_secrets(config_path, with_history=False) as pipeline:
        for line in on_call.mute(pipeline, match.strip(), start, length, reason.strip()):
            click.echo(printable(line))
