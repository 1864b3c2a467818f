"""Small JSON documents on entities of our own, for what must outlive a restart.

Several replicas may change one, so each change is made on the latest content.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.errors import CatalogUnavailable, advice
from datahub_freshness_action.catalog.read.entities import Entity, Selection
from datahub_freshness_action.catalog.read.search import entity_pages
from datahub_freshness_action.catalog.vocabulary import Vocabulary
from datahub_freshness_action.catalog.write.readback import WriteFailure
from datahub_freshness_action.catalog.write.retry import Failures, retried_briefly
from datahub_freshness_action.catalog.write.upserts import Upsert
from datahub_freshness_action.catalog.write.writer import Writer
from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.common.errors import ExplainedError

_ASPECT = "platformResourceInfo"
_SELECTION: Selection = {"platformResource": {_ASPECT: None}}
_FORMAT = 1

Value = TypeVar("Value")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


class DocumentsHidden(CatalogUnavailable):
    """DataHub answers, but will not show a document."""


class DocumentNotSaved(ExplainedError):
    """Not an outage: DataHub answers, and other writes may succeed."""

    def __init__(self, kind: str, failure: WriteFailure) -> None:
        next_step = "" if failure.kind == "refused" else ". Check DataHub's log."
        super().__init__(
            f"The monitor cannot save its {kind}, a platform resource in DataHub: "
            f"{failure.detail}{next_step}"
        )
        self.failure = failure.about(f"the monitor's {kind} was not saved")


@dataclass(frozen=True, slots=True)
class Document:
    key: str
    content: dict[str, Any]
    """Empty if there is none, or if someone has replaced it with something else."""
    entity: Entity

    @property
    def is_hidden(self) -> bool:
        return self.entity.presence == "unknown"


class Documents:
    """One pipeline's documents of one kind, such as `budget`."""

    def __init__(self, catalog: Catalog, pipeline: str, kind: str) -> None:
        self._catalog = catalog
        self._resource_type = f"datahub-freshness-action/{kind}"
        self._prefix = f"{pipeline_prefix(pipeline)}{kind}-"

    def urn(self, key: str) -> str:
        return self._prefix + digest(key)

    def read(self, keys: Iterable[str]) -> dict[str, Document]:
        by_urn = {self.urn(key): key for key in keys}
        documents = (Document(by_urn[e.urn], _content(e), e) for e in self._read(by_urn))
        return {each.key: each for each in documents}

    def all(self) -> Iterator[Document]:
        """Found through the index, so one written in the last few seconds may be missed."""
        for page in entity_pages(self._catalog.connection, "platformResource"):
            for entity in self._read(urn for urn in page.urns if urn.startswith(self._prefix)):
                if content := _content(entity):
                    yield Document(entity.aspect(_ASPECT)["primaryKey"], content, entity)

    def replacement(self, document: Document, content: dict[str, Any]) -> Upsert:
        value = {"blob": json.dumps(content, sort_keys=True), "contentType": "JSON"}
        info = {"resourceType": self._resource_type, "primaryKey": document.key, "value": value}
        return Upsert(document.entity, {_ASPECT: info})

    def save(
        self,
        writer: Writer,
        documents: dict[str, Document],
        contents: Mapping[str, dict[str, Any]],
        what: str = "",
    ) -> Failures:
        """One attempt, on condition that `documents` are still current. It updates them.

        All are by key, the failures too. `what` names such a document in a failure.
        """
        results = writer.upsert([self.replacement(documents[k], c) for k, c in contents.items()])
        failures: Failures = {}
        for key, content in contents.items():
            result = results[documents[key].entity.urn]
            if isinstance(result, WriteFailure):
                failures[key] = result.about(f"{what} was not saved") if what else result
            else:
                documents[key] = Document(key, content, result.after)
        return failures

    def _read(self, urns: Iterable[str]) -> Iterator[Entity]:
        for entity in self._catalog.reader.read(urns, _SELECTION).values():
            if entity.presence == "unknown":
                raise DocumentsHidden(
                    f"The monitor cannot read its own document ({entity.urn}). {entity.trouble} "
                    + advice("View Entity Page")
                )
            yield entity


def read_where_allowed(catalog: Catalog, keys: Mapping[str, str]) -> dict[str, Document]:
    """By URN, as `keys` is. Those that the token may not read are hidden, and no error."""
    entities = catalog.reader.read(keys, _SELECTION, denied_together=True)
    return {urn: Document(keys[urn], _content(each), each) for urn, each in entities.items()}


def content_of(value: object) -> dict[str, Any]:
    """A dataclass as a document's content."""
    return {"format": _FORMAT, **_adapter(type(value)).dump_python(value, mode="json")}


def parsed(kind: type[Value], content: dict[str, Any]) -> Value | None:
    """None if someone has replaced the content with something else."""
    try:
        value: Value = _adapter(kind).validate_python(content)
    except ValidationError:
        return None
    return value


def pipeline_prefix(pipeline: str) -> str:
    """What the URN of each of a pipeline's documents starts with."""
    return f"urn:li:platformResource:freshness-action-{digest(pipeline, length=12)}-"


def _content(entity: Entity) -> dict[str, Any]:
    if not entity.aspects:
        return {}
    try:
        content = json.loads(entity.aspect(_ASPECT).get("value", {}).get("blob", ""))
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}


Change = Callable[[dict[str, Any]], dict[str, Any] | None]
"""From a document's content to its next, or to None to leave it alone."""


class DocumentStore:
    """One pipeline's documents of one kind. It closes `catalog`."""

    def __init__(self, catalog: Catalog, vocabulary: Vocabulary, pipeline: str, kind: str) -> None:
        self._catalog = catalog
        self._writer = catalog.writer(vocabulary)
        self._documents = Documents(catalog, pipeline, kind)
        self._kind = kind

    def update(self, changes: Mapping[str, Change]) -> None:
        """Raises `DocumentNotSaved`. If another writer gets in before the readback, a change is
        made again, so it may be given its own result."""

        def attempt(keys: Iterable[str]) -> Failures:
            documents = self._documents.read(keys)
            contents = {
                key: content
                for key, document in documents.items()
                if (content := changes[key](document.content)) is not None
            }
            return self._documents.save(self._writer, documents, contents)

        for failure in retried_briefly(attempt(changes), attempt).values():
            raise DocumentNotSaved(self._kind, failure)

    def stored_keys(self) -> list[str]:
        return [document.key for document in self._documents.all()]

    def close(self) -> None:
        self._catalog.close()
