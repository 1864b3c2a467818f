"""One claims pipeline and its connections, shared by the Action, the proxy and the commands."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.claims.config import ClaimsConfig
from datahub_freshness_action.claims.trial.judge import Judge
from datahub_freshness_action.claims.vocabulary import VOCABULARY
from datahub_freshness_action.common.clock import Clock, utc_now
from datahub_freshness_action.events.transports.base import DRY_RUN_SUFFIX
from datahub_freshness_action.runtime.pipeline import Pipeline
from datahub_freshness_action.storage.url import starting_at

if TYPE_CHECKING:
    from datahub_freshness_action.claims.ledger.store import Ledger


class ClaimsPipeline(Pipeline[ClaimsConfig]):
    action_type = "claims"
    vocabulary = VOCABULARY
    config_model = ClaimsConfig

    def __init__(
        self,
        name: str,
        datahub: DataHubSettings,
        config: ClaimsConfig,
        clock: Clock = utc_now,
        path: Path | None = None,
    ) -> None:
        super().__init__(name, datahub, config, clock, path)
        self.judge = Judge(self.catalog, config, self.beside_file(config.freshness_config), clock)

    @cached_property
    def ledger(self) -> "Ledger":
        return self._open_ledger(writable=True)

    @cached_property
    def ledger_for_reading(self) -> "Ledger":
        """It creates nothing, and is empty until something has been written."""
        return self._open_ledger(writable=False)

    def close(self) -> None:
        for name in vars(self).keys() & {"ledger", "ledger_for_reading"}:
            getattr(self, name).close()
        self.judge.close()
        super().close()

    def _open_ledger(self, *, writable: bool) -> "Ledger":
        # Imported here, so that a command which needs no ledger starts sooner.
        from datahub_freshness_action.claims.ledger.store import Ledger

        # A dry run must not settle the claims of the real pipeline, which has the same name.
        name = self.name + (DRY_RUN_SUFFIX if self.config.dry_run else "")
        url = self.storage_url(self.config.history_url)
        # An MCP client starts the proxy in any directory, and it must share the Action's ledger.
        url = starting_at(self._path.absolute().parent, url) if self._path else url
        return Ledger(url, name, writable=writable, clock=self.clock)
