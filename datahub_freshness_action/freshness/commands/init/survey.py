"""Which databases the catalog's datasets are in, going by the names in their URNs."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.common.urns import DatasetName, parse_dataset_urn
from datahub_freshness_action.databases.engines import engine_for
from datahub_freshness_action.databases.engines.base import Engine
from datahub_freshness_action.freshness.commands.init.quoting import can_be_written

_OF_DBT = "dbt's nodes are measured through their tables."
_NO_ENGINE = "No engine reads this platform."
_TOO_SHORT = "The names hold no database."
_UNWRITABLE = "A pipeline file cannot hold the database's name."


class CatalogDatabase(NamedTuple):
    platform: str
    env: str
    instance: str
    """Empty if there is none."""
    name: str

    @property
    def engine(self) -> Engine:
        return engine_for(self.platform)

    @property
    def prefix(self) -> str:
        return ".".join(filter(None, (self.instance, self.name)))

    @property
    def label(self) -> str:
        """As `doctor` names the entry, and safe to print."""
        suffix = "" if self.env == "PROD" else f" ({self.env})"
        return printable(f"{self.platform}:{self.prefix}{suffix}")

    def shares_server_with(self, other: "CatalogDatabase") -> bool:
        """As far as the catalog can tell."""
        return self._replace(name=other.name) == other


class LeftOut(NamedTuple):
    platform: str
    why: str


@dataclass(frozen=True)
class Survey:
    """Counts of datasets, with the largest first."""

    databases: Mapping[CatalogDatabase, int]
    left_out: Mapping[LeftOut, int]


def survey(catalog: Catalog, progress: Progress) -> Survey:
    counts: Counter[CatalogDatabase] = Counter()
    left_out: Counter[LeftOut] = Counter()
    examples: dict[CatalogDatabase, str] = {}
    engines: dict[str, Engine | None] = {}
    seen: set[str] = set()
    for page in catalog.dataset_pages():
        for urn in page.urns:
            if urn in seen or (dataset := parse_dataset_urn(urn)) is None:
                continue
            seen.add(urn)
            if dataset.platform not in engines:
                engines[dataset.platform] = _engine_of(dataset.platform)
            place = _place_of(dataset, engines[dataset.platform])
            if isinstance(place, LeftOut):
                left_out[place] += 1
            else:
                counts[place] += 1
                examples.setdefault(place, urn)
        progress.report("Listing datasets", len(seen), max(page.total, len(seen)))

    for apparent, real in _of_dotted_tables(examples, catalog):
        counts[real] += counts.pop(apparent)
    for database in [each for each in counts if not _has_usable_names(each)]:
        left_out[LeftOut(database.platform, _UNWRITABLE)] += counts.pop(database)
    return Survey(dict(counts.most_common()), dict(left_out.most_common()))


def _engine_of(platform: str) -> Engine | None:
    try:
        return engine_for(platform)
    except ValueError:
        return None


def _place_of(dataset: DatasetName, engine: Engine | None) -> CatalogDatabase | LeftOut:
    """A name is read from its end. Whatever comes before the database is the platform instance."""
    if engine is None:
        return LeftOut(dataset.platform, _OF_DBT if dataset.platform == "dbt" else _NO_ENGINE)
    prefix = dataset.name.split(".")[: -2 if engine.has_schemas else -1]
    if not prefix or not all(prefix):
        return LeftOut(dataset.platform, _TOO_SHORT)
    return CatalogDatabase(dataset.platform, dataset.env, ".".join(prefix[:-1]), prefix[-1])


def _of_dotted_tables(
    examples: Mapping[CatalogDatabase, str], catalog: Catalog
) -> Iterable[tuple[CatalogDatabase, CatalogDatabase]]:
    """A dot in a table's name makes its database look like an instance, and its schema like a
    database. Yields each such false database with the real one, the longest first."""
    by_prefix = {(each.platform, each.env, each.prefix): each for each in examples}
    suspects = {}
    for database in examples:
        prefix = database.prefix
        while database not in suspects and (prefix := prefix.rpartition(".")[0]):
            if shorter := by_prefix.get((database.platform, database.env, prefix)):
                suspects[database] = shorter
    selection = {"dataset": {"dataPlatformInstance": ["instance"]}}
    entities = catalog.reader.read((examples[each] for each in suspects), selection)
    for database in sorted(suspects, key=lambda each: -len(each.prefix)):
        declared = entities[examples[database]].aspect("dataPlatformInstance").get("instance") or ""
        if not declared.lower().endswith(f",{database.instance.lower()})"):
            yield database, suspects[database]


def _has_usable_names(database: CatalogDatabase) -> bool:
    return database.name != "*" and all(map(can_be_written, (database.instance, database.name)))
