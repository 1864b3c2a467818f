"""The keys of `action.config` that mean the same to every Action."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from datahub_freshness_action.common.settings import PositiveDuration, Settings, as_keyword
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.notify.routes import Route, check_keys

_ADDRESS = re.compile(r"(?:\[([\da-fA-F:.]+)\]|([\w.-]{1,63})):(\d{1,5})", re.ASCII)
_HIGHEST_PORT = 65_535


def split_address(address: str) -> tuple[str, int]:
    match = _ADDRESS.fullmatch(address)
    if match is None or int(match[3]) > _HIGHEST_PORT:
        raise ValueError(
            f"{quoted(address)} is not a host and a port. Write 127.0.0.1:9464, "
            "or 0.0.0.0:9464 in a container."
        )
    return match[1] or match[2], int(match[3])


class MonitoringSettings(Settings):
    listen: str | None = None
    """Where to serve `/metrics`, `/livez` and `/readyz`, as `host:port`. By default nowhere."""
    stuck_after: PositiveDuration = timedelta(minutes=5)
    """How long the loop may show no sign of life before it counts as stuck."""

    @field_validator("listen")
    @classmethod
    def _is_an_address(cls, address: str | None) -> str | None:
        if address:
            split_address(address)
        return address or None


OnUnverified = Literal["hold", "exit", "dead_letter"]


class ActionConfig(Settings):
    notify: tuple[Route, ...] = ()
    """The Slack channels and webhooks that get messages."""
    dry_run: bool = False
    """Log what would be written, write nothing, and use a consumer group of its own. Setting
    `FRESHNESS_DRY_RUN` or `TRUST_DRY_RUN` to `true` turns it on for that Action, whatever the
    file says."""
    incidents: bool = False
    """Raise a DataHub incident for each thing to fix, and resolve it on recovery."""
    discovery_period: PositiveDuration = timedelta(hours=6)
    """How often the Action walks the whole catalog, to catch what no event announced."""
    on_unverified: Annotated[OnUnverified, BeforeValidator(as_keyword)] = "hold"
    """What to do when DataHub accepts a write and does not store it. `hold` retries it, serves
    other datasets and leaves its event unacknowledged. `exit` stops the process. `dead_letter`
    saves the dataset in the dead-letter file and acknowledges its event."""
    dead_letter_path: Path | None = None
    """Where events that cannot be handled are saved. By default `<name>.dead-letters.jsonl`."""
    datahub_url: Annotated[str, Field(pattern=r"^https?://[^\s@<>()|]+$")] | None = None
    """The address of DataHub's web app, for links. By default it is guessed from the server's."""
    monitoring: MonitoringSettings = Field(default_factory=MonitoringSettings)
    """Metrics and health endpoints."""

    @field_validator("notify")
    @classmethod
    def _have_distinct_keys(cls, routes: tuple[Route, ...]) -> tuple[Route, ...]:
        check_keys(routes)
        return routes


def file_named_for(pipeline: str, suffix: str) -> Path:
    """A bare file name, whatever the pipeline's name holds."""
    return Path(re.sub(r"[^\w.-]", "_", pipeline) + suffix)
