"""A pipeline that can read the catalog even if the file's other secrets are not set."""

import logging
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.common.pipeline_file import blamed_on, load_pipeline_file
from datahub_freshness_action.common.settings import Settings, parse_settings
from datahub_freshness_action.databases.config import EVERY_DATABASE, DatabaseConfig
from datahub_freshness_action.databases.engines import engine_for
from datahub_freshness_action.databases.urls import parse_url
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline

logger = logging.getLogger(__name__)


class DatabaseScope(Settings):
    """The keys of a database's entry that say which datasets it serves."""

    platform: str
    platform_instance: str | None = None
    env: str = "PROD"
    database: str = EVERY_DATABASE

    def as_entry(self) -> DatabaseConfig:
        """An entry with no URL. It says which datasets it serves, and cannot connect."""
        return DatabaseConfig.model_construct(
            platform=self.platform.lower(),
            platform_instance=self.platform_instance and self.platform_instance.removesuffix("."),
            env=self.env.upper(),
            database=self.database,
            timezone="UTC",
        )


class _Scopes(Settings):
    databases: tuple[DatabaseScope, ...] = ()


def pipeline_without_secrets(path: Path, *, with_history: bool = True) -> FreshnessPipeline:
    """It measures nothing, so it needs no dbt manifest either."""
    try:
        return FreshnessPipeline.from_file(path, dbt_manifest=None)
    except ConfigError as error:
        if not _is_about_a_secret(error):
            raise
    pipeline = load_pipeline_file(path, trim=partial(_drop_secrets, with_history=with_history))
    block = dict(pipeline.action.config or {})
    with blamed_on(path):
        FreshnessPipeline.require_type(pipeline.action.type)
        entries = {"databases": block.pop("databases", ())}
        scopes = parse_settings(_Scopes, entries, at="action.config").databases
        datahub = parse_settings(DataHubSettings, pipeline.datahub, at="datahub")
        config = FreshnessPipeline.parse_config(block)
    if any("database" not in scope.model_fields_set for scope in scopes):
        # Too wide a scope can only add unmeasured datasets. Too narrow a one could hide stale ones.
        logger.warning(
            "The file's secrets are not all set, so an entry without `database` is taken to serve "
            "every database of its platform and instance. Add `database` to narrow that."
        )
    databases = tuple(scope.as_entry() for scope in scopes)
    return FreshnessPipeline(
        pipeline.name,
        datahub,
        config.model_copy(update={"databases": databases, "dbt_manifest": None}),
    )


def _is_about_a_secret(error: ConfigError) -> bool:
    """Any other mistake is reported, as it is by every command."""
    return all(
        "environment variable" in line
        or re.search(r"action\.config\..*_file.* cannot be read", line)
        for line in str(error).splitlines()
    )


def _drop_secrets(document: dict[str, Any], *, with_history: bool) -> None:
    match document:
        case {"action": {"config": dict(config)}}:
            config.pop("notify", None)
            if not with_history:
                config.pop("history_url", None)
            entries = config.get("databases")
            if isinstance(entries, list):
                config["databases"] = [_scope_of(e) if isinstance(e, dict) else e for e in entries]


def _scope_of(entry: dict[str, Any]) -> dict[str, Any]:
    """A URL that is written out names the database, even if its password is elsewhere."""
    scope = {key: each for key, each in entry.items() if key in DatabaseScope.model_fields}
    with suppress(ValueError):
        engine = engine_for(
            str(entry.get("platform")).lower(), str(entry.get("engine", "")) or None
        )
        address = parse_url(str(entry.get("url")))
        if "$" not in str(address.database) and (name := engine.database_name(address)):
            scope.setdefault("database", name)
    return scope
