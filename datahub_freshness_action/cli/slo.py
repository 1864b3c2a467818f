"""`datahub-freshness slo`: how much of the time the data was fresh."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import click

from datahub_freshness_action.cli.options import config_option, format_option, parsed_by
from datahub_freshness_action.cli.progress import visible_progress
from datahub_freshness_action.common.times import parse_positive_duration
from datahub_freshness_action.freshness.commands import slo as objectives
from datahub_freshness_action.freshness.commands.slo_formats import (
    slo_as_csv,
    slo_as_json,
    slo_as_text,
)
from datahub_freshness_action.freshness.commands.without_secrets import pipeline_without_secrets
from datahub_freshness_action.freshness.config import parse_objective

_RENDERERS = {"text": slo_as_text, "json": slo_as_json, "csv": slo_as_csv}


@click.command()
@config_option
@click.argument("selectors", nargs=-1, metavar="[URN or GLOB]...")
@click.option(
    "--since",
    default="30d",
    show_default=True,
    metavar="DURATION",
    callback=parsed_by(parse_positive_duration),
    help="How far back to look.",
)
@click.option("--by", type=click.Choice(["team", "owner"], case_sensitive=False))
@click.option(
    "--objective",
    metavar="PERCENT",
    callback=parsed_by(parse_objective),
    help="The share of time that should be fresh, in place of the file's `objective`.",
)
@format_option(*_RENDERERS)
def slo(
    config_path: Path,
    selectors: tuple[str, ...],
    since: timedelta,
    by: objectives.Grouping | None,
    objective: float | None,
    output_format: str,
) -> None:
    """Report the time fresh, the outages and the time to recover, from the history.

    Time for which no monitor vouched is unknown, and never fresh. No table is read.
    """
    with pipeline_without_secrets(config_path) as pipeline, visible_progress() as progress:
        names = [each.strip() for each in selectors]
        report = objectives.slo(pipeline, names, progress, since=since, by=by)
    click.echo(_RENDERERS[output_format](replace(report, objective=objective or report.objective)))
