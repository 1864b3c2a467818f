"""`datahub-freshness init`: write a first pipeline file, and check it."""

import os
import shlex
import sys
from collections.abc import Collection
from pathlib import Path

import click

from datahub_freshness_action.catalog.errors import TokenRefused
from datahub_freshness_action.cli.doctor import print_checks
from datahub_freshness_action.cli.options import not_blank
from datahub_freshness_action.cli.progress import visible_progress
from datahub_freshness_action.common.clock import utc_now
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.common.text import aligned, counted, listed, printable
from datahub_freshness_action.common.times import parse_zone
from datahub_freshness_action.freshness.commands.init import hub, new_file
from datahub_freshness_action.freshness.commands.init.entries import (
    Entry,
    GivenUrl,
    entries_from,
    entry_for,
    whole_server,
)
from datahub_freshness_action.freshness.commands.init.quoting import literal
from datahub_freshness_action.freshness.commands.init.survey import CatalogDatabase, Survey
from datahub_freshness_action.freshness.commands.init.variables import Variables

_FILE_SCHEMES = ("sqlite", "duckdb")


def _zone(ctx: click.Context, param: click.Parameter, name: str) -> str:
    try:
        return parse_zone(name).key
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.option(
    "-c",
    "--config",
    "config_path",
    default="freshness.yml",
    show_default=True,
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="The pipeline file to write. It must not exist.",
)
@click.option(
    "--server",
    metavar="URL",
    callback=not_blank,
    help="DataHub's address. By default $DATAHUB_GMS_URL.",
)
@click.option(
    "--database",
    "urls",
    multiple=True,
    metavar="[NAME=]URL",
    help="A database's URL, in place of the questions. Repeat it for each. NAME is as listed, and "
    "is needed where the URL does not tell. The URL or its password may be '${VARIABLE}'.",
)
@click.option(
    "--timezone",
    default="UTC",
    show_default=True,
    metavar="ZONE",
    callback=_zone,
    help="The zone of stored times that have no zone.",
)
@click.option(
    "--dbt-manifest",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="PATH",
    help="dbt's manifest.json. By default target/manifest.json, if it is there.",
)
def init(
    config_path: Path,
    server: str | None,
    urls: tuple[str, ...],
    timezone: str,
    dbt_manifest: Path | None,
) -> None:
    """Write a first pipeline file, from what the catalog holds, and run `doctor` on it.

    It lists the catalog's databases and asks for the URL of each. DataHub's token is read from
    DATAHUB_GMS_TOKEN. No secret is written to the file, and no file is overwritten.

    Exits 2 if no file was written, or if `doctor` finds a problem.
    """
    new_file.require_free(config_path)
    manifest = new_file.manifest_for(config_path, dbt_manifest)
    variables = Variables(os.environ)
    try:
        server = _server(server, variables)
        found = _survey(server, variables)
        _show(found, server)
        entries = _entries(urls, found.databases, variables)
    except click.Abort:
        raise ExplainedError("Interrupted. No file was written.") from None

    text = new_file.file_text(
        name=literal(_name(config_path, server, variables)),
        server=hub.server_in_file(server, variables),
        entries=[entry.keys(timezone) for entry in entries],
        manifest=manifest,
        with_kafka=all(map(variables.get, new_file.KAFKA_VARIABLES)),
    )
    new_file.write_new(config_path, text)
    _say(
        f"\nWrote {config_path}, with `learn: true`" + (" and dbt's manifest." if manifest else ".")
    )
    if skipped := [each for each in found.databases if not any(e.serves(each) for e in entries)]:
        _say(f"Not in it, for want of a URL: {listed(each.label for each in skipped)}.")

    _say("\nChecking it with `doctor`:\n")
    with variables.exported():
        is_healthy = print_checks(config_path)
    _show_next_steps(config_path, variables, is_healthy=is_healthy)
    raise SystemExit(0 if is_healthy else 2)


def _say(text: str) -> None:
    click.echo("\n".join(map(printable, text.split("\n"))))


def _can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _ask(question: str, *, hidden: bool) -> str:
    return str(click.prompt(question, default="", show_default=False, hide_input=hidden)).strip()


def _server(given: str | None, variables: Variables) -> str:
    server = (given or variables.get(hub.SERVER_VARIABLE)).strip()
    if not server and _can_ask():
        server = _ask("DataHub's address, such as http://localhost:8080", hidden=False)
    if not server:
        raise ExplainedError(
            f"DataHub's address is not known. Export {hub.SERVER_VARIABLE}, or give --server."
        )
    return server


def _name(path: Path, server: str, variables: Variables) -> str:
    wanted = new_file.name_for(path)
    with variables.exported():
        name = hub.unused_name(server, variables.get(hub.TOKEN_VARIABLE), wanted, utc_now())
    if name != wanted:
        _say(
            f"\nA pipeline named {wanted} writes to this catalog already, so this one is {name}. "
            f"If it replaces that one, set `name: {wanted}` in the file."
        )
    return name


def _survey(server: str, variables: Variables) -> Survey:
    token = variables.get(hub.TOKEN_VARIABLE)
    try:
        with visible_progress() as progress:
            return hub.survey_at(server, token, progress)
    except TokenRefused:
        if token or not _can_ask():
            raise
    token = _ask("DataHub needs a personal access token (hidden)", hidden=True)
    variables.want(hub.TOKEN_VARIABLE, token, "DataHub's token")
    with visible_progress() as progress:
        return hub.survey_at(server, token, progress)


def _show(found: Survey, server: str) -> None:
    if not found.databases and not found.left_out:
        raise ExplainedError(
            f"DataHub at {server} shows no dataset. Ingest a database first. If you have, check "
            "that the token's user may view its datasets."
        )
    _say(f"DataHub at {scrub(server)} has {counted(len(found.databases), 'database')} to measure.")
    for line in aligned([(d.label, counted(n, "dataset")) for d, n in found.databases.items()]):
        _say(f"  {line}")
    if found.left_out:
        _say("\nLeft out:")
    for line in aligned(
        [(p, counted(n, "dataset"), why) for (p, why), n in found.left_out.items()]
    ):
        _say(f"  {line}")
    if not found.databases:
        raise ExplainedError(
            "No file was written. Ingest a database with its own connector first. For a platform "
            "that speaks the protocol of another, write the file by hand, with `engine: postgres` "
            "or the like."
        )


def _entries(
    urls: tuple[str, ...], databases: Collection[CatalogDatabase], variables: Variables
) -> list[Entry]:
    if urls:
        return entries_from(urls, databases, variables)
    if not _can_ask():
        first = next(iter(databases))
        example = shlex.quote(f"{first.label}={_example_url(first)}")
        raise ExplainedError(
            f"There is no terminal to ask for URLs on. Give each as in: --database {example}"
        )
    _say("\nGive each database's URL, or press Enter to skip it. A read-only login is enough.")
    entries: list[Entry] = []
    for database in databases:
        is_served = any(entry.serves(database) for entry in entries)
        if not is_served and (entry := _ask_for_entry(database, databases, variables)):
            entries.append(entry)
    if not entries:
        raise ExplainedError("Every database was skipped, so no file was written.")
    return entries


def _ask_for_entry(
    database: CatalogDatabase, databases: Collection[CatalogDatabase], variables: Variables
) -> Entry | None:
    hidden = database.engine.schemes[0] not in _FILE_SCHEMES
    neighbours = sum(map(database.shares_server_with, databases))
    _say(f"\n{database.label}, such as {_example_url(database, login='user:password')}")
    while typed := _ask("  URL (hidden)" if hidden else "  URL", hidden=hidden):
        try:
            url = GivenUrl(typed, variables)
            entry = entry_for(database, url)
            if neighbours > 1 and url.names_no_database_of(database):
                server = whole_server(database)
                if click.confirm(f"  Use it for all {neighbours} of {server.label}?", default=True):
                    return entry_for(server, url)
            return entry
        except ExplainedError as error:
            _say(f"  That cannot be used: {scrub(str(error))}")
    return None


def _example_url(database: CatalogDatabase, login: str = "user") -> str:
    scheme, name = database.engine.schemes[0], printable(database.name)
    if scheme in _FILE_SCHEMES:
        return f"{scheme}:///path/to/file"
    return f"{scheme}://{name}" if scheme == "bigquery" else f"{scheme}://{login}@host/{name}"


def _show_next_steps(path: Path, variables: Variables, *, is_healthy: bool) -> None:
    file = shlex.quote(str(path))
    steps = [(f"export {name}=...", meaning) for name, meaning in variables.to_export.items()]
    if not is_healthy:
        steps.append((f"datahub-freshness doctor -c {file}", "once you have fixed the problems"))
    steps.append((f"datahub-freshness scan -c {file}", "see what is stale now; writes nothing"))
    steps.append((f"datahub-actions actions -c {file}", "keep watching, and record it in DataHub"))
    _say("\nNext:")
    for line in aligned([(command, f"# {purpose}") for command, purpose in steps]):
        _say(f"  {line}")
