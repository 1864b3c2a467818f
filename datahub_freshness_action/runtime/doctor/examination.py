"""What several checks need. Each part is fetched once, by whichever check asks first."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Lock
from typing import Any, Generic, TypeVar

from datahub_freshness_action.catalog.checks import require_token
from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.common.checks import CheckResult
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.pipeline_file import load_pipeline_file
from datahub_freshness_action.common.settings import parse_settings
from datahub_freshness_action.common.urns import DatasetName, parse_dataset_urn
from datahub_freshness_action.runtime.pipeline import Pipeline

Value = TypeVar("Value")
Configured = TypeVar("Configured", bound=Pipeline[Any])


class NotChecked(Exception):
    """Something that this check needs has a problem, which another check reports."""


class Needed(Generic[Value]):
    """Calling it gives the value, or raises `NotChecked` if fetching it failed."""

    def __init__(self, fetch: Callable[[], Value], until: str) -> None:
        self._fetch, self._until = fetch, until
        self._outcome: tuple[Value] | Exception | None = None
        self._lock = Lock()

    def __call__(self) -> Value:
        try:
            return self.or_its_error()
        except ExplainedError:
            raise NotChecked(f"Not checked until {self._until}.") from None

    def or_its_error(self) -> Value:
        """The value, or the original error. Only the check that reports that error calls this."""
        with self._lock:
            if self._outcome is None:
                try:
                    self._outcome = (self._fetch(),)
                except Exception as error:
                    self._outcome = error
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome[0]


class Examination(Generic[Configured]):
    def __init__(
        self, path: Path, find_class: Callable[[Path], type[Configured]], *, is_reader: bool
    ) -> None:
        self.path = path
        self.is_reader = is_reader
        """The file is used only to read, so no right to write is needed."""
        self._find_class = find_class
        self._opened = ExitStack()
        self.file = Needed(lambda: load_pipeline_file(path), "the file is corrected")
        self.vocabulary = Needed(lambda: find_class(path).vocabulary, "the file is corrected")
        self.pipeline = Needed(self._open_pipeline, "the file is corrected")
        # Not the pipeline's own, so that DataHub is checked even with a mistake under `action`.
        self._unchecked_catalog = Needed(self._open_catalog, "the file is corrected")
        self.server = Needed(self._reach_server, "the server's problem is solved")
        self.catalog = Needed(self._log_in, "DataHub accepts the token")
        self.datasets = Needed(self._list_datasets, "datasets can be listed")

    def close(self) -> None:
        self._opened.close()

    def _open_pipeline(self) -> Configured:
        pipeline = self._find_class(self.path).from_file(self.path)
        self._opened.callback(pipeline.close)
        return pipeline

    def _open_catalog(self) -> Catalog:
        settings = parse_settings(DataHubSettings, self.file().datahub, at="datahub")
        return self._opened.enter_context(closing(Catalog(settings)))

    def _reach_server(self) -> tuple[Catalog, str]:
        catalog = self._unchecked_catalog()
        return catalog, catalog.connection.check_server()

    def _log_in(self) -> Catalog:
        catalog, _ = self.server()
        require_token(catalog)
        return catalog

    def _list_datasets(self) -> dict[str, DatasetName]:
        urns = sorted(urn for page in self.catalog().dataset_pages() for urn in page.urns)
        return {urn: name for urn in urns if (name := parse_dataset_urn(urn))}


Check = Callable[[Examination[Any]], Iterable[CheckResult]]
"""An `ExplainedError` that it raises is reported as a problem."""
Checks = Iterable[tuple[str, Check]]
"""Each with its subject, which starts its lines in the report."""
