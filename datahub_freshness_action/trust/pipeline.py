"""One trust pipeline and its connections, shared by the Action and the commands."""

from typing import TYPE_CHECKING

from datahub_freshness_action.catalog.read.entities import Selection
from datahub_freshness_action.runtime.pipeline import Pipeline
from datahub_freshness_action.trust.config import TrustConfig
from datahub_freshness_action.trust.vocabulary import VOCABULARY

if TYPE_CHECKING:
    from datahub_freshness_action.trust.history.store import History

SELECTION: Selection = {
    "dataset": {
        "siblings": ["siblings"],
        "upstreamLineage": ["upstreams"],
        "subTypes": ["typeNames"],
        "globalTags": None,
        "structuredProperties": None,
        "domains": ["domains"],
        "ownership": ["owners"],
        "glossaryTerms": ["terms"],
        "testResults": None,
        "datasetProperties": ["description"],
        "editableDatasetProperties": ["description"],
        "schemaMetadata": ["fields"],
        "editableSchemaMetadata": ["editableSchemaFieldInfo"],
    },
    "assertion": {"assertionInfo": None, "assertionRunEvent": ["result"]},
}


class TrustPipeline(Pipeline[TrustConfig]):
    action_type = "trust"
    vocabulary = VOCABULARY
    selection = SELECTION
    config_model = TrustConfig

    def open_history(self, writable: bool, *, migrate: bool = True) -> "History":
        """The caller closes it. In a dry run it is never writable."""
        # Imported here, so that a command which needs no history starts sooner.
        from datahub_freshness_action.trust.history.store import History

        url = self.storage_url(self.config.history_url)
        writable = writable and not self.config.dry_run
        return History(url, writable=writable, pipeline=self.name, migrate=migrate)
