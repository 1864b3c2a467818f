"""`datahub-freshness uninstall`: list, or remove, what this pipeline wrote."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import click

from datahub_freshness_action.catalog.inventory import Inventory
from datahub_freshness_action.catalog.write.readback import WriteFailure
from datahub_freshness_action.cli.features import feature_of
from datahub_freshness_action.cli.options import config_option
from datahub_freshness_action.cli.progress import visible_progress
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import counted, listed, printable, quoted
from datahub_freshness_action.common.urns import entity_type, short_name

_HEADINGS = {
    "dataset": "Records on datasets",
    "domain": "Scorecards and properties on domains",
    "assertion": "Assertions",
    "incident": "Incidents",
    "platformResource": "Documents",
    "tag": "Tag definitions",
}
_STOP_THE_ACTION = "If the Action is still running, stop it: it would write everything again."


@click.command()
@config_option
@click.option("--yes", is_flag=True, help="Remove what is listed. This cannot be undone.")
def uninstall(config_path: Path, yes: bool) -> None:
    """List everything that this pipeline wrote to DataHub and, with --yes, remove it.

    Stop the Action first. What people and other pipelines wrote is left as it is, but trust
    scores and verdicts on claims name no pipeline, so all of them go. It can be interrupted and
    run again.
    """
    feature = feature_of(config_path)
    with feature.pipeline.from_file(config_path) as pipeline:
        uninstaller = feature.uninstaller(pipeline)
        pipeline.catalog.connection.check_server()
        with visible_progress() as progress:
            found = uninstaller.inventory(progress)
        for line in _listing(found):
            click.echo(printable(line))
        failures: dict[str, WriteFailure] = {}
        if not found:
            click.echo(f"Found nothing of the pipeline {quoted(pipeline.name)} to remove.")
        elif pipeline.config.dry_run:
            click.echo("Dry run: nothing was removed.")
        elif not yes:
            click.echo(f"Nothing was removed: add --yes to do that. {_STOP_THE_ACTION}")
        else:
            click.echo(_STOP_THE_ACTION)
            with visible_progress() as progress:
                failures = uninstaller.remove(found, pipeline.clock(), progress)
            removed = len(_urns(found)) - len(failures)
            click.echo(f"Removed {counted(removed, 'item')}, and read back that they are gone.")
    if problems := list(_problems(found, failures)):
        raise ExplainedError("\n".join([*map(printable, problems), "Fix that, and run it again."]))


def _urns(found: Inventory) -> list[str]:
    return [*found.datasets, *found.domains, *found.entities, *found.tags]


def _listing(found: Inventory) -> Iterator[str]:
    for kind, heading in _HEADINGS.items():
        if urns := [urn for urn in _urns(found) if entity_type(urn) == kind]:
            yield f"{heading} ({len(urns):,})"
            yield from (f"  {short_name(urn)}" for urn in urns)
    if found.kept:
        yield "What stays"
    for why, things in _by_reason(found.kept).items():
        yield f"  {', '.join(things)}"
        yield f"      {why}"


def _problems(found: Inventory, failures: Mapping[str, WriteFailure]) -> Iterator[str]:
    details = {short_name(urn): failure.detail for urn, failure in failures.items()}
    for detail, names in _by_reason(details).items():
        yield f"Could not remove {listed(names)}: {detail}"
    if found.unseen:
        yield (
            f"More may be left, since DataHub would not show {listed(found.unseen)}. "
            "Check its search index, and the token's privileges with `datahub-freshness doctor`."
        )


def _by_reason(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for thing, reason in reasons.items():
        grouped[reason].append(thing)
    return grouped
