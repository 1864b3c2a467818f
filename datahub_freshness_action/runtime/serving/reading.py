"""Opens a pipeline only to show what it has stored."""

from pathlib import Path
from typing import Any, TypeVar

from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.common.pipeline_file import blamed_on, load_pipeline_file
from datahub_freshness_action.common.settings import parse_settings
from datahub_freshness_action.runtime.pipeline import Pipeline

Opened = TypeVar("Opened", bound=Pipeline[Any])
_NOT_FOR_READING = ("freshness_config", "model", "notify", "upstream")


def pipeline_for_reading(kind: type[Opened], path: Path) -> Opened:
    """It reaches no warehouse, receiver or language model, so their secrets need not be set."""
    file = load_pipeline_file(path, trim=_trim)
    with blamed_on(path):
        kind.require_type(file.action.type)
        datahub = parse_settings(DataHubSettings, file.datahub, at="datahub")
        return kind(file.name, datahub, kind.parse_config(file.action.config), path=path)


def _trim(document: dict[str, Any]) -> None:
    match document:
        case {"action": {"config": dict(config)}}:
            for key in _NOT_FOR_READING:
                config.pop(key, None)
