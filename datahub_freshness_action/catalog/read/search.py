"""Questions for DataHub's index, which lags: what it names is a candidate, to be confirmed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from datahub_freshness_action.catalog.connection import Connection
from datahub_freshness_action.catalog.errors import CatalogRefused, CatalogUnavailable, advice
from datahub_freshness_action.catalog.read.aspects import property_values
from datahub_freshness_action.catalog.read.entities import key_aspect
from datahub_freshness_action.common.terms import Values

INDEX_LAG = timedelta(minutes=1)
"""How long the index is given to catch up with a write."""
PAGE_SIZE = 5_000
_PAGE_SIZE_WITH_ASPECTS = 1_000
# The index ignores letter case in ASCII only, and reads a backslash as an escape.
_UNSEARCHABLE = re.compile(r"[^ -~]|\\")


class Edge(NamedTuple):
    source: str
    relationship: str
    destination: str


@dataclass(frozen=True, slots=True)
class Page:
    urns: list[str]
    total: int
    """How many the index says there are, which it caps at 10,000."""


def entity_pages(
    connection: Connection, kind: str = "dataset", *, with_removed: bool = False
) -> Iterator[Page]:
    """Every entity of a type, but for the soft-deleted unless they are asked for."""
    params = {"includeSoftDelete": "true"} if with_removed else {}
    try:
        for page in _entities(connection, kind, key_aspect(kind), params):
            urns = [entity["urn"] for entity in page.get("entities") or ()]
            yield Page(urns, int(page.get("totalCount") or 0))
    except CatalogRefused as refusal:
        raise not_listed(kind, refusal) from None


def not_listed(kind: str, refusal: CatalogRefused) -> CatalogUnavailable:
    is_denied = refusal.status == 403
    fix = advice("View Entity Page") if is_denied else "Check the health of its search index."
    return CatalogUnavailable(f"DataHub would not list its {kind}s ({refusal.status}). {fix}")


def values_of_property(connection: Connection, name: str) -> Iterator[dict[str, Values]]:
    """Pages of the datasets that have a structured property, each with its current values.

    DataHub 1.6 finds nothing when asked for a value of a property of type `urn`. So the index is
    asked who has the property, and the values come with the page, from the primary store.
    """
    criterion = {"field": f"structuredProperties.{name}", "condition": "EXISTS", "values": []}
    params = {"count": _PAGE_SIZE_WITH_ASPECTS}
    for page in _entities(connection, "dataset", "structuredProperties", params, criterion):
        yield {
            entity["urn"]: property_values(entity["structuredProperties"]["value"]).get(name, ())
            for entity in page.get("entities") or ()
            if "structuredProperties" in entity
        }


def datasets_on(connection: Connection, platform: str, like: Sequence[str]) -> Iterator[list[str]]:
    """Pages of a platform's datasets: all, or at least those with these URNs in any letter case."""
    criteria = [
        {"field": "platform", "condition": "EQUAL", "values": [f"urn:li:dataPlatform:{platform}"]}
    ]
    if like:
        # This endpoint has no IEQUAL. Of the conditions that it has, only CONTAIN ignores case.
        texts = [_UNSEARCHABLE.split(urn)[0] for urn in like]
        criteria.append({"field": "urn", "condition": "CONTAIN", "values": texts})
    for page in _entities(connection, "dataset", "datasetKey", {}, *criteria):
        yield [entity["urn"] for entity in page.get("entities") or ()]


def datasets_matching(connection: Connection, text: str, most: int) -> tuple[list[str], bool]:
    """The first hits of a text search, in no order of merit, and whether there are more.

    The text is a Lucene query over names, descriptions and columns. Words that stand side by side
    must all be in one of those fields. Words joined by `AND` may each be in another.
    """
    params = {"query": text, "count": most + 1}
    hits: list[str] = []
    try:
        for page in _entities(connection, "dataset", "datasetKey", params):
            hits += (entity["urn"] for entity in page.get("entities") or ())
            if len(hits) > most:
                break
    except CatalogRefused as refusal:
        raise CatalogUnavailable(
            f"DataHub would not search its datasets ({refusal.status}). Check its search index, "
            "and that the token's user has the View Entity Page privilege."
        ) from None
    return hits[:most], len(hits) > most


def queries_about(connection: Connection, urn: str, most: int) -> list[str]:
    """The URNs of some recorded queries that name the dataset. Empty if DataHub will not say."""
    criterion = {"field": "entities", "condition": "EQUAL", "values": [urn]}
    try:
        page = next(_entities(connection, "query", "queryKey", {"count": most}, criterion))
    except CatalogRefused:
        return []
    return [entity["urn"] for entity in page.get("entities") or ()]


def edges_into(
    connection: Connection,
    destinations: Sequence[str],
    relationships: Sequence[str],
    page_size: float = PAGE_SIZE,
) -> Iterator[Edge]:
    """Each page is fetched when it is reached, so a caller that stops early pays for no more."""
    criterion = {"field": "urn", "condition": "EQUAL", "values": list(destinations)}
    body = {"destinationFilter": {"and": [{"criteria": [criterion]}]}}
    params = {"relationshipTypes": list(relationships), "count": int(min(page_size, PAGE_SIZE))}
    if "Consumes" in relationships:
        # Each run of a job consumes its inputs too, and there can be thousands.
        params["sourceTypes"] = ["dataset", "dataJob", "chart", "dashboard"]
    return _edges(connection, body, params)


def lineage_edges(connection: Connection) -> Iterator[Edge]:
    """All that start at a dataset or a job, page by page as they are reached."""
    params = {
        "relationshipTypes": ["DownstreamOf", "Consumes", "Produces"],
        "sourceTypes": ["dataset", "dataJob"],
    }
    return _edges(connection, {}, params)


def _entities(
    connection: Connection, kind: str, aspect: str, params: dict[str, Any], *criteria: object
) -> Iterator[dict[str, Any]]:
    body: dict[str, Any] = {"entities": [kind], "aspects": [aspect]}
    body |= {"filter": {"and": [{"criteria": criteria}]}} if criteria else {}
    return _scroll(connection, "/openapi/v3/entity/scroll", body, params | {"skipCache": "true"})


def _edges(connection: Connection, body: dict[str, Any], params: dict[str, Any]) -> Iterator[Edge]:
    # No `direction`: any but the default swaps the source and destination filters.
    for page in _scroll(connection, "/openapi/v3/relationship/scroll", body, params):
        for edge in page.get("results") or ():
            yield Edge(edge["source"]["urn"], edge["relationshipType"], edge["destination"]["urn"])


def _scroll(
    connection: Connection, path: str, body: dict[str, Any], params: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """A short or empty page is not the end. Only a missing cursor is."""
    params = {"count": PAGE_SIZE} | params
    while True:
        page = connection.post(path, body, params)
        yield page
        if not page.get("scrollId"):
            return
        params["scrollId"] = page["scrollId"]
