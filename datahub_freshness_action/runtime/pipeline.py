"""One configured pipeline and its connection to DataHub, shared by its Action and its commands."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

from pydantic import RootModel, SecretStr

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.documents import DocumentStore
from datahub_freshness_action.catalog.links import web_address
from datahub_freshness_action.catalog.read.entities import Selection
from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.catalog.vocabulary import Vocabulary
from datahub_freshness_action.catalog.write.readback import WRITTEN_ASPECTS
from datahub_freshness_action.common.clock import Clock, utc_now
from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.common.pipeline_file import (
    beside,
    blamed_on,
    load_pipeline_file,
    without_keys,
)
from datahub_freshness_action.common.settings import parse_settings
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.notify.outbox import Outbox
from datahub_freshness_action.runtime.config import ActionConfig, file_named_for

OUTBOX = "outbox"
"""The kind of the documents that hold messages until they are delivered."""

Config = TypeVar("Config", bound=ActionConfig, covariant=True)


def is_action_type(written: str, action_type: str) -> bool:
    """A file gives the plugin's name, or a class that is named for it: `module:TrustAction`."""
    return written == action_type or action_type.title() in written


class Pipeline(Generic[Config]):
    """Making one opens nothing, so it succeeds while DataHub or a database is down."""

    action_type: ClassVar[str]
    vocabulary: ClassVar[Vocabulary]
    selection: ClassVar[Selection] = {"dataset": dict.fromkeys(WRITTEN_ASPECTS)}
    """The aspects to read of an entity, before and after writing to it."""
    config_model: type[Config]

    def __init__(
        self,
        name: str,
        datahub: DataHubSettings,
        config: Config,
        clock: Clock = utc_now,
        path: Path | None = None,
    ) -> None:
        self.name = name
        self.config = config
        self.clock = clock
        self.datahub = datahub
        self._path = path
        self.catalog = Catalog(datahub)
        self.writer = self.catalog.writer(self.vocabulary)

    @classmethod
    def from_file(
        cls, path: Path, clock: Clock = utc_now, *, without: Iterable[str] = (), **changes: object
    ) -> Self:
        """Keys of `action.config` in `without` are not read, and `changes` replace others."""
        pipeline = load_pipeline_file(path, trim=without_keys(without))
        with blamed_on(path):
            cls.require_type(pipeline.action.type)
            return cls(
                pipeline.name,
                parse_settings(DataHubSettings, pipeline.datahub, at="datahub"),
                cls.parse_config(pipeline.action.config).model_copy(update=changes),
                clock,
                path,
            )

    @classmethod
    def require_type(cls, action_type: str) -> None:
        if not is_action_type(action_type, cls.action_type):
            raise ConfigError(
                f"action.type: expected `{cls.action_type}`, not {quoted(action_type)}. "
                f"This needs the {cls.action_type} pipeline's file."
            )

    @classmethod
    def parse_config(cls, block: object) -> Config:
        """Whoever asks for a dry run must get one, even with a file that lacks the variable."""
        config = parse_settings(cls.config_model, block, at="action.config")
        variable = f"{cls.action_type.upper()}_DRY_RUN"
        text = os.environ.get(variable)
        is_asked = text and parse_settings(RootModel[bool], text, at=variable).root
        return config.model_copy(update={"dry_run": True}) if is_asked else config

    @property
    def web_address(self) -> str:
        return self.config.datahub_url or web_address(self.catalog.connection.server)

    @property
    def dead_letter_path(self) -> Path:
        return self.config.dead_letter_path or file_named_for(self.name, ".dead-letters.jsonl")

    def beside_file(self, other: Path | None) -> Path | None:
        return beside(self._path, other) if self._path and other else other

    def storage_url(self, configured: SecretStr | None) -> str:
        default = f"sqlite:///{file_named_for(self.name, '.history.db')}"
        return configured.get_secret_value() if configured else default

    def open_outbox(self) -> Outbox:
        """It has a connection of its own, and the caller closes it. In a dry run it is inert."""
        store = DocumentStore(Catalog(self.datahub), self.vocabulary, self.name, OUTBOX)
        return Outbox(() if self.config.dry_run else self.config.notify, store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.catalog.close()
