"""`datahub-freshness grant`: give a DataHub user the least privileges that a pipeline needs."""

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click
from pydantic import create_model

from datahub_freshness_action.catalog import policies
from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.policies import ADMIN_TOKEN, Grantee, Policies, Role
from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.cli.features import feature_of
from datahub_freshness_action.cli.options import config_option
from datahub_freshness_action.common.clock import utc_now
from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.common.pipeline_file import (
    PipelineFile,
    beside,
    blamed_on,
    load_pipeline_file,
)
from datahub_freshness_action.common.settings import Settings, parse_settings
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.events.checks import reads_the_events_api
from datahub_freshness_action.events.transports.events_api import offset_urns
from datahub_freshness_action.runtime.feature import Feature

_USER = "urn:li:corpuser:"


def _user_urn(ctx: click.Context, param: click.Parameter, text: str) -> str:
    name = text.removeprefix(_USER)
    if not re.fullmatch(r"[^\s(),]([^(),]*[^\s(),])?", name) or name.startswith("urn:"):
        raise click.BadParameter(f"expected a user's id, or a URN that starts with {_USER}")
    return _USER + name


@click.command()
@config_option
@click.argument("user", callback=_user_urn)
@click.option("--reader", is_flag=True, help="Only what `status`, `scan` and the gate need.")
@click.option("--revoke", is_flag=True, help="Delete the policies that this command wrote.")
@click.option("--print", "only_print", is_flag=True, help="Print the policies as JSON, and stop.")
def grant(config_path: Path, user: str, reader: bool, revoke: bool, only_print: bool) -> None:
    """Give USER the least DataHub policies that this pipeline needs, and read them back.

    It takes an administrator's token, from DATAHUB_ADMIN_TOKEN or else from the file. Run it again
    after an upgrade, or a change of the pipeline's name or source.
    """
    if revoke and (reader or only_print):
        raise click.UsageError("--revoke takes neither --reader nor --print.")
    feature = feature_of(config_path)
    keys = ["dry_run", *feature.reader_roles]
    pipeline = load_pipeline_file(config_path, with_source=True, trim=partial(_drop_secrets, keys))
    with blamed_on(config_path):
        switches = _switches(keys, pipeline)
        settings = parse_settings(DataHubSettings, pipeline.datahub | _as_admin(), at="datahub")
        roles = _roles(feature, pipeline, switches, reader=reader or revoke)
    monitor = "" if reader or revoke else _monitor_of(config_path, feature.budget_key)
    if monitor:
        roles.add("budget")
    vocabulary, offsets = feature.pipeline.vocabulary, offset_urns(pipeline.name)
    wanted = policies.policies_for(
        Grantee(user, pipeline.name, roles, vocabulary, offsets, monitor)
    )
    if only_print:
        click.echo(json.dumps(_as_proposals(wanted), indent=2))
        return
    if revoke:
        wanted = dict.fromkeys(wanted)
    with closing(Catalog(settings)) as catalog:
        catalog.connection.check_server()
        if not revoke:
            policies.require_user(catalog, user)
        if switches["dry_run"]:
            changed = set(policies.differences(catalog, wanted))
        else:
            changed = set(policies.apply(catalog, wanted, utc_now()))
    for line in _listing(wanted, changed):
        click.echo(line)
    if not changed:
        click.echo(f"Nothing needed changing for {printable(user)}.")
    elif switches["dry_run"]:
        click.echo("Dry run: nothing was changed.")
    else:
        click.echo("Done, and read back. DataHub can take two minutes to apply it.")


def _listing(wanted: Policies, changed: set[str]) -> Iterator[str]:
    for urn, policy in wanted.items():
        if policy:
            verb = "write" if urn in changed else "keep"
            yield f"{verb:<7}{urn}: {', '.join(policy['privileges'])}"
        elif urn in changed:
            yield f"delete {urn}"


def _switches(keys: Collection[str], pipeline: PipelineFile) -> dict[str, bool]:
    fields: dict[str, Any] = dict.fromkeys(keys, (bool, False))
    model = create_model("Switches", __base__=Settings, **fields)
    return dict(parse_settings(model, pipeline.action.config, at="action.config"))


def _roles(
    feature: Feature[Any], pipeline: PipelineFile, switches: dict[str, bool], *, reader: bool
) -> set[Role]:
    roles: set[Role] = {"reader", *feature.common_roles}
    if reader:
        return {*roles, *(role for key, role in feature.reader_roles.items() if switches[key])}
    if not feature.writer_roles:
        raise ConfigError(
            f"action.type: `grant` does not know what `{feature.pipeline.action_type}` writes. "
            "Use --reader, and give the rights to write in DataHub."
        )
    roles.update(feature.writer_roles)
    if pipeline.source and reads_the_events_api(pipeline.source):
        roles.add("events")
    return roles


def _monitor_of(path: Path, key: str | None) -> str:
    """The name in the freshness pipeline's file, or nothing if this key names no file."""
    if key is None:
        return ""
    config = load_pipeline_file(path, trim=partial(_keep_only, [key])).action.config or {}
    if not (other := config.get(key)):
        return ""
    return load_pipeline_file(beside(path, Path(str(other))), trim=partial(_keep_only, [])).name


def _as_admin() -> dict[str, str]:
    token = os.environ.get(ADMIN_TOKEN)
    return {"token": token} if token else {}


def _drop_secrets(keys: Collection[str], document: dict[str, Any]) -> None:
    """An administrator need not have the variables of the pipeline's own logins."""
    document["source"] = _only_types(_block(document, "source"))
    _trim_config(keys, document)
    if _as_admin():
        _block(document, "datahub").pop("token", None)


def _keep_only(keys: Collection[str], document: dict[str, Any]) -> None:
    document["datahub"] = {}
    _trim_config(keys, document)


def _trim_config(keys: Collection[str], document: dict[str, Any]) -> None:
    action = _block(document, "action")
    action["config"] = {k: value for k, value in _block(action, "config").items() if k in keys}


def _only_types(source: dict[str, Any]) -> dict[str, Any]:
    inner = _block(_block(source, "config"), "source")
    return {"type": source.get("type", ""), "config": inner and {"source": _only_types(inner)}}


def _block(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def _as_proposals(wanted: Policies) -> list[dict[str, Any]]:
    """In the form of DataHub's `file` source."""
    return [
        {
            "entityType": "dataHubPolicy",
            "entityUrn": urn,
            "changeType": "UPSERT",
            "aspectName": policies.ASPECT,
            "aspect": {"json": policy},
        }
        for urn, policy in wanted.items()
        if policy
    ]
