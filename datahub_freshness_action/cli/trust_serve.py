"""`datahub-freshness trust serve`: the console, with the leaderboard alone."""

from pathlib import Path
from typing import Any

import click

from datahub_freshness_action.cli.options import config_option
from datahub_freshness_action.cli.serve import console_options, run_console


@click.command()
@config_option
@console_options
def serve(config_path: Path, **options: Any) -> None:
    """Serve the league table, each team's trend and datasets, and the scoring rules.

    It only reads the history, which the Action and `audit --write` fill.
    """
    run_console({"trust": [config_path]}, "leaderboard", **options)
