"""The `action.config` block of a claims pipeline's file."""

import re
from pathlib import Path
from typing import Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from datahub_freshness_action.common.model_settings import ModelSettings
from datahub_freshness_action.common.settings import Settings, Texts
from datahub_freshness_action.runtime.config import ActionConfig
from datahub_freshness_action.storage.url import StorageUrl


class UpstreamSettings(Settings):
    """DataHub's MCP server, as a command to start or as the address of one that is running."""

    command: Texts = ()
    """The program and its arguments, such as `[uvx, mcp-server-datahub]`."""
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    """Further environment variables for the command."""
    url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """The address of a server that speaks streamable HTTP."""

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` or `url`.")
        return self


class ClaimsConfig(ActionConfig):
    freshness_config: Path | None = None
    """The freshness pipeline's file, for its databases, scope and cost limits. Without it, no rows
    are read."""
    history_url: StorageUrl | None = None
    """The URL of the ledger's database. By default, the SQLite file `<name>.history.db`. A
    relative path starts at the pipeline file's folder."""
    agents: Texts = ()
    """Globs on the URNs of the actors that are agents. Every other is a person or an ingestion.
    One text can hold several, with commas between them."""
    upstream: UpstreamSettings | None = None
    """The MCP server that the proxy stands in front of."""
    words: dict[str, str] = Field(default_factory=dict)
    """What a word, a tag or a term means, in sentences that can be checked."""
    sensitive: Texts = ("*pii*", "*sensitive*", "*confidential*", "*personal*", "*secret*")
    """Globs on tags and terms, in any letter case. No value or range is tested in a column that has
    one, or whose dataset has."""
    model: ModelSettings | None = None
    """A language model that reads further sentences. It decides no verdict."""
    writes_per_minute: PositiveInt = 120
    """How many claims the proxy takes from one agent in a minute."""
    probes_per_day: PositiveInt = 20
    """How many propositions about one column's rows are tested for one agent in a day."""
    incidents: bool = True
    """Raise a DataHub incident for each revert and each claim that has drifted."""
    dry_run: bool = False
    """Try and record every claim, but block nothing, revert nothing and attest nothing. Setting
    `CLAIMS_DRY_RUN` to `true` turns it on, whatever the file says."""

    @field_validator("agents")
    @classmethod
    def _one_glob_each(cls, texts: tuple[str, ...]) -> tuple[str, ...]:
        """A variable can hold only one text."""
        globs = (each.strip() for text in texts for each in re.split(r"[,;]|\s(?=urn:li:)", text))
        return tuple(filter(None, globs))
