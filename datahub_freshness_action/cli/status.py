"""`datahub-freshness status`: report the stored findings, as a gate for a scheduler or CI."""

from datetime import timedelta
from pathlib import Path

import click

from datahub_freshness_action.cli.options import (
    config_option,
    format_option,
    ignore_upstream_option,
    parsed_by,
)
from datahub_freshness_action.cli.progress import visible_progress
from datahub_freshness_action.cli.reports import rendered
from datahub_freshness_action.common.times import parse_duration
from datahub_freshness_action.freshness.commands.waiting import status_within
from datahub_freshness_action.freshness.commands.without_secrets import pipeline_without_secrets


@click.command()
@config_option
@click.argument("selectors", nargs=-1, metavar="[URN or GLOB]...")
@click.option(
    "--wait",
    default="0s",
    metavar="DURATION",
    callback=parsed_by(parse_duration),
    help="Ask again until all are fresh, for at most this long, such as 30m.",
)
@format_option("text", "json", "html")
@ignore_upstream_option
def status(
    config_path: Path,
    selectors: tuple[str, ...],
    wait: timedelta,
    output_format: str,
    ignore_upstream: bool,
) -> None:
    """Report the findings that DataHub holds, without touching a database.

    Selectors, the report and the exit codes are those of `scan`. A record that is missing, expired,
    damaged or typed by hand counts as unmeasured, so only a running monitor opens the gate.
    """
    with (
        pipeline_without_secrets(config_path, with_history=False) as pipeline,
        visible_progress() as progress,
    ):
        report = status_within(
            pipeline,
            [each.strip() for each in selectors],
            progress,
            wait,
            ignore_upstream=ignore_upstream,
            keep_lineage=output_format == "html",
        )
    click.echo(rendered(report, output_format, pipeline.web_address))
    raise SystemExit(report.conclusion.exit_code)
