"""`datahub-freshness suggest`: rules for the datasets that lack a cadence or a column."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from datahub_freshness_action.cli.options import config_option, now_option
from datahub_freshness_action.cli.progress import visible_progress
from datahub_freshness_action.common.clock import stopped_at
from datahub_freshness_action.freshness.commands.suggest import suggestions
from datahub_freshness_action.freshness.commands.suggest.as_yaml import render_yaml
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline


@click.command()
@config_option
@click.argument("selectors", nargs=-1, metavar="[URN or GLOB]...")
@click.option(
    "--dbt-manifest",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Use this in place of the file's `dbt_manifest`.",
)
@now_option
def suggest(
    config_path: Path, selectors: tuple[str, ...], dbt_manifest: Path | None, now: datetime | None
) -> None:
    """Print what `learn` finds for undeclared datasets, as rules to paste.

    The output is YAML, with the evidence in comments. Nothing is written.
    """
    changes: dict[str, Any] = {"dbt_manifest": dbt_manifest.absolute()} if dbt_manifest else {}
    with (
        FreshnessPipeline.from_file(
            config_path, stopped_at(now), learn=True, **changes
        ) as pipeline,
        visible_progress() as progress,
    ):
        pipeline.planner.manifest.current()
        found = suggestions.suggest(pipeline, [each.strip() for each in selectors], progress)
    click.echo(render_yaml(found))
