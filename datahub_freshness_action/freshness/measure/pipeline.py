"""One freshness pipeline and its connections, shared by the Action and the commands."""

from pathlib import Path

from datahub_freshness_action.catalog.read.cache import ReadCache
from datahub_freshness_action.catalog.read.viewer import Viewer
from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.common.clock import Clock, utc_now
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.databases.routing import Databases
from datahub_freshness_action.freshness.config import FreshnessConfig
from datahub_freshness_action.freshness.history.database import FreshnessHistory
from datahub_freshness_action.freshness.measure.duplicates import Duplicates
from datahub_freshness_action.freshness.measure.lease import OwnLease
from datahub_freshness_action.freshness.measure.limits import Budgets
from datahub_freshness_action.freshness.measure.unsaved import UnsavedLessons
from datahub_freshness_action.freshness.measure.watching import Watching
from datahub_freshness_action.freshness.plan.manifest import ManifestFile
from datahub_freshness_action.freshness.plan.planner import RELATIONSHIPS, SELECTION, Planner
from datahub_freshness_action.freshness.vocabulary import VOCABULARY
from datahub_freshness_action.runtime.pipeline import Pipeline


class FreshnessPipeline(Pipeline[FreshnessConfig]):
    action_type = "freshness"
    vocabulary = VOCABULARY
    selection = SELECTION
    config_model = FreshnessConfig

    def __init__(
        self,
        name: str,
        datahub: DataHubSettings,
        config: FreshnessConfig,
        clock: Clock = utc_now,
        path: Path | None = None,
    ) -> None:
        super().__init__(name, datahub, config, clock, path)
        self.databases = Databases(config.databases)
        self.budgets = Budgets(name, self.catalog, self.writer, self.databases)
        self.planner = Planner(
            config, self.databases, ManifestFile(self.beside_file(config.dbt_manifest))
        )
        self.lessons = UnsavedLessons()
        self.history = FreshnessHistory(self.storage_url(config.history_url))
        self.watching = Watching(self.history, clock)
        self.duplicates = Duplicates(self.catalog.spellings.duplicates, self.databases)
        self.lease = OwnLease(self.catalog, name, clock)

    @property
    def names(self) -> tuple[str, ...]:
        """Those under which its own records may stand."""
        return self.name, *self.config.previous_names

    def cache(self, progress: Progress, viewer: Viewer | None = None) -> ReadCache:
        return self.catalog.seen_by(viewer).cache(SELECTION, RELATIONSHIPS, progress.heartbeat)

    def close(self) -> None:
        self.databases.close()
        self.history.close()
        super().close()
