"""`datahub-freshness doctor`: check a set-up, and say how to fix it."""

from collections import Counter
from pathlib import Path

import click

from datahub_freshness_action.cli.features import feature_of
from datahub_freshness_action.cli.options import config_option
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.common.text import counted, printable
from datahub_freshness_action.runtime.doctor.feature_checks import FeatureChecks
from datahub_freshness_action.runtime.doctor.runner import examine

_COLORS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@config_option
@click.option("--send-test", is_flag=True, help="Send a test message to each route under `notify`.")
@click.option(
    "--reader",
    is_flag=True,
    help="The token is for `status` or the gate: check that it only reads.",
)
def doctor(config_path: Path, send_test: bool, reader: bool) -> None:
    """Check the file, DataHub, the token, the events, databases and routes. Nothing is changed.

    Exits 2 if there is a problem, and otherwise 0, even with warnings.
    """
    if reader and send_test:
        raise click.UsageError("A reader sends no message. Leave out --reader or --send-test.")
    is_healthy = print_checks(config_path, send_test=send_test, reader=reader)
    raise SystemExit(0 if is_healthy else 2)


def print_checks(config_path: Path, *, send_test: bool = False, reader: bool = False) -> bool:
    """True if none of them found a problem."""
    try:
        checks = feature_of(config_path).checks
    except ExplainedError:
        checks = FeatureChecks()  # The common checks report the mistake, and test what they can.
    results = examine(
        config_path,
        lambda path: feature_of(path).pipeline,
        checks,
        send_test=send_test,
        reader=reader,
    )
    counts: Counter[str] = Counter()
    for subject, (level, text) in results:
        counts[level] += 1
        label = click.style(f"{level:<8}", fg=_COLORS[level])
        lines = map(printable, scrub(f"{subject}: {text}").split("\n"))
        click.echo(f"{label} " + f"\n{'':<9}".join(lines))
    click.echo(
        f"\n{counted(counts['problem'], 'problem')}, {counted(counts['warning'], 'warning')}."
    )
    return not counts["problem"]
