"""`datahub-freshness scan`: measure now, report, and optionally write."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import click

from datahub_freshness_action.cli.options import (
    config_option,
    format_option,
    ignore_upstream_option,
    now_option,
)
from datahub_freshness_action.cli.progress import visible_progress
from datahub_freshness_action.cli.reports import rendered
from datahub_freshness_action.common.clock import stopped_at
from datahub_freshness_action.freshness.commands import scan as scanning
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outputs.log import unwritten_line


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """A scan makes millions of objects and few cycles. Collecting would be a fifth of its time."""
    gc.disable()
    try:
        yield
    finally:
        # This makes them all count as old. Otherwise the next allocation would start a collection.
        gc.freeze()
        gc.unfreeze()
        gc.enable()


@click.command()
@config_option
@click.argument("selectors", nargs=-1, metavar="[URN or GLOB]...")
@click.option("--write", is_flag=True, help="Record the findings in DataHub, and read them back.")
@now_option
@format_option("text", "json", "html")
@ignore_upstream_option
@_without_garbage_collection()
def scan(
    config_path: Path,
    selectors: tuple[str, ...],
    write: bool,
    now: datetime | None,
    output_format: str,
    ignore_upstream: bool,
) -> None:
    """Measure datasets now and report what is stale.

    With no URN or glob, every dataset in scope is measured. A glob is matched against the name in
    the URN, such as 'shop.public.*'.

    \b
    Exit codes:
      0  everything was measured, and is fresh
      1  something is stale or broken, here or upstream
      2  the run did not complete
      3  there is nothing to fix, but not everything was measured
    """
    if write and now:
        raise click.UsageError("--now cannot be used with --write: only the present is recorded.")
    with (
        FreshnessPipeline.from_file(config_path, stopped_at(now)) as monitor,
        visible_progress() as progress,
    ):
        report = scanning.scan(
            monitor,
            [each.strip() for each in selectors],
            progress,
            write=write,
            keep_lineage=output_format == "html",
        )
    if ignore_upstream:
        report = report.ignoring_upstream()
    for urn, record in report.unwritten.items():
        click.echo(unwritten_line(urn, record), err=True)
    click.echo(rendered(report, output_format, monitor.web_address))
    raise SystemExit(report.conclusion.exit_code)
