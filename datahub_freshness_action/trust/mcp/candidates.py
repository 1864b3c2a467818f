"""Finds the tables that may answer a search, and ranks them on what the catalog says of them.

The index answers in URN order, so the ranking is ours. Nothing is measured here.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.read import identity, lineage
from datahub_freshness_action.catalog.read.entities import Entity, combined
from datahub_freshness_action.catalog.read.search import datasets_matching
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.urns import is_dbt, parse_dataset_urn
from datahub_freshness_action.trust.decide.likeness import (
    Likeness,
    Outline,
    Relation,
    alike,
    distance,
    last_part,
    search_words,
    telling_columns,
)
from datahub_freshness_action.trust.mcp.descriptions import DatasetText, description_of
from datahub_freshness_action.trust.mcp.neighbours import Neighbours

_MOST_HITS = 1_000
# Schemas are wide, so only this many of a search's hits are read.
_MOST_READ = 200
_COLUMNS_PER_GROUP, _MOST_GROUPS = 2, 4
_SELECTION = combined(
    lineage.SELECTION,
    identity.SELECTION,
    {
        "dataset": {
            "datasetProperties": ["description", "customProperties"],
            "editableDatasetProperties": ["description"],
            "schemaMetadata": ["fields"],
            "editableSchemaMetadata": ["editableSchemaFieldInfo"],
        }
    },
)


class Candidates:
    """For one question. It reads in batches, and nothing twice."""

    def __init__(self, catalog: Catalog) -> None:
        self.truncated = False
        """There were more than it looked at."""
        self._catalog = catalog
        self._connection = catalog.connection
        self._cache = catalog.cache(_SELECTION, lineage.RELATIONSHIPS, lambda: None)
        self._lineage = lineage.Lineage(self._cache)

    def matching(self, query: str) -> tuple[list[str], bool]:
        """Closest first, and whether they hold only some of the words, since none holds all."""
        if not (words := search_words(query)):
            raise ExplainedError(
                f"{quoted(query)} has no word to search for. Give part of a table's name, or a "
                "word from its description."
            )
        tables = self._tables(self._search(" AND ".join(words), words))
        if is_partial := not tables and len(words) > 1:
            tables = self._tables(self._search(" OR ".join(words), words))
        ranked = sorted(tables, key=lambda urn: (distance(words, self._outline(urn)), urn))
        return ranked, is_partial

    def like(self, urn: str) -> dict[str, Likeness]:
        """The other tables that may hold its data, closest first."""
        itself = self._tables([urn]) or [urn]
        asked = self._outline(itself[0])
        siblings = self._tables(e.urn for u in (urn, *itself) for e in self._lineage.siblings(u))
        neighbours = Neighbours(self._connection, self._lineage, itself)
        self.truncated |= neighbours.truncated
        found = [*siblings, *neighbours.relations, *self._namesakes(asked), *self._copies(asked)]
        others = {each: self._outline(each) for each in self._tables(found) if each not in itself}
        related = {each: neighbours.relation_of(self._group(each)) for each in others}
        relations: dict[str, Relation] = {each: how for each, how in related.items() if how}
        return alike(asked, others, relations | dict.fromkeys(siblings, "sibling"))

    def description(self, urn: str) -> DatasetText:
        dataset, *siblings = self._group(urn)
        return description_of(dataset, siblings)

    def _namesakes(self, table: Outline) -> list[str]:
        """Datasets whose name ends alike, in any schema, database, platform or environment."""
        ending = last_part(table.names[0])
        words = search_words(ending)
        return self._search(" ".join(words), words, lambda hit: last_part(_name(hit)) == ending)

    def _copies(self, table: Outline) -> list[str]:
        """Any one group of columns is enough, so that a copy which lacks a few is found too."""
        columns = [each for each in telling_columns(table) if re.fullmatch(r"\w+", each)]
        groups = [g for g in slices(columns, _COLUMNS_PER_GROUP) if len(g) == _COLUMNS_PER_GROUP]
        query = " OR ".join(f"({' AND '.join(group)})" for group in groups[:_MOST_GROUPS])
        return self._search(query, search_words(last_part(table.names[0])))

    def _search(
        self, query: str, words: list[str], keeps: Callable[[str], bool] = lambda _: True
    ) -> list[str]:
        """Of too many hits, those whose names are closest to the words."""
        if not query:
            return []
        hits, has_more = datasets_matching(self._connection, query, _MOST_HITS)
        kept = sorted(filter(keeps, hits), key=lambda hit: distance(words, Outline([_name(hit)])))
        shown = list(islice(self._visible(kept), _MOST_READ + 1))
        self.truncated |= has_more or len(shown) > _MOST_READ
        return shown[:_MOST_READ]

    def _visible(self, urns: list[str]) -> Iterator[str]:
        for piece in slices(urns, _MOST_READ + 1):
            hidden = self._catalog.hidden_among(piece)
            yield from (urn for urn in piece if urn not in hidden)

    def _tables(self, urns: Iterable[str]) -> list[str]:
        """Each once, with tables in the place of their dbt nodes. The index may name deleted ones.

        One that we cannot read is kept, so that the answer can say so.
        """
        found = [e.urn for e in self._lineage.load(urns) if e.presence in ("live", "unknown")]
        tables = (
            table for urn in self._visible(found) for table in self._lineage.tables_of(urn) or [urn]
        )
        return [each.urn for each in self._lineage.load(tables)]

    def _group(self, urn: str) -> list[Entity]:
        return [*self._lineage.load([urn]), *self._lineage.siblings(urn)]

    def _outline(self, urn: str) -> Outline:
        described = self.description(urn)
        nodes = [each.urn for each in self._lineage.siblings(urn) if is_dbt(each.urn)]
        texts = [described.text, *(column.text for column in described.columns)]
        return Outline(
            names=[*map(_name, [urn, *nodes])],
            columns=[column.name.lower() for column in described.columns],
            text=" ".join(text.words for text in texts if text and not text.is_contradicted),
        )


def _name(urn: str) -> str:
    dataset = parse_dataset_urn(urn)
    return (dataset.name if dataset else urn).lower()
