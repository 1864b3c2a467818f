"""Which URNs are one dataset: a table, its dbt nodes, its twins and its other spellings.

A twin is a sibling that is also a direct upstream or downstream, as a Trino table and the Hive
table behind it. A misspelling is an absent or bare URN that differs from a real one in letter case.
"""

from collections.abc import Iterable
from itertools import chain

from datahub_freshness_action.catalog.read import aspects
from datahub_freshness_action.catalog.read.cache import ReadCache
from datahub_freshness_action.catalog.read.entities import Entity, Selection
from datahub_freshness_action.catalog.read.spellings import lower_cased, upper_cased
from datahub_freshness_action.common.urns import entity_type, is_dbt

SELECTION: Selection = {
    "dataset": {
        "upstreamLineage": ["upstreams"],
        "siblings": ["siblings"],
        "datasetProperties": ["customProperties"],
        "subTypes": ["typeNames"],
        "globalTags": ["tags"],
        "glossaryTerms": ["terms"],
        "structuredProperties": ["properties"],
    }
}
# This plugin writes on bare entries too, which must not make them real.
_OUR_TAGS, _OUR_PROPERTIES = ("freshness_", "trust_"), ("freshness.", "trust.")
_TYPED_CADENCE = "freshness.cadence"


def is_model(urn: str) -> bool:
    """The definition of a table, which dbt's and SQLMesh's connectors make a dataset of its own."""
    return is_dbt(urn) or urn.startswith("urn:li:dataset:(urn:li:dataPlatform:sqlmesh,")


def is_bare(dataset: Entity) -> bool:
    """No connector described it and nobody labelled it. A write to an unknown URN leaves such."""
    if "datasetProperties" in dataset.aspects or "subTypes" in dataset.aspects:
        return False
    if not all(t.startswith(_OUR_TAGS) for t in aspects.tag_names(dataset.aspect("globalTags"))):
        return False
    properties = aspects.property_values(dataset.aspect("structuredProperties"))
    return not (
        aspects.term_names(dataset.aspect("glossaryTerms"))
        or _TYPED_CADENCE in properties
        or not all(name.startswith(_OUR_PROPERTIES) for name in properties)
    )


def may_be_misspelled(entity: Entity) -> bool:
    is_unreal = entity.presence == "absent" or (entity.is_live and is_bare(entity))
    return is_unreal and entity_type(entity.urn) == "dataset"


def named_siblings(entity: Entity) -> list[str]:
    if "siblings" not in entity.aspects:
        return []
    named = aspects.sibling_datasets(entity.aspects["siblings"])
    if named or is_dbt(entity.urn):
        return [urn for urn in named if urn != entity.urn]
    # DataHub leaves the list empty for good if a table's lineage arrives before its dbt node.
    nodes = list(filter(is_dbt, aspects.upstream_datasets(entity.aspect("upstreamLineage"))))
    return nodes if len(nodes) == 1 else []


class Identity:
    """Each `load` method reads what the methods below it need, in a few requests for all."""

    def __init__(self, cache: ReadCache) -> None:
        self._cache = cache

    def load(self, urns: Iterable[str]) -> list[Entity]:
        entities = self._cache.read(urns)
        self._cache.read(urn for entity in entities for urn in named_siblings(entity))
        return entities

    def siblings(self, urn: str) -> list[Entity]:
        entity = self._cache[urn]
        live = [self._cache[each] for each in named_siblings(entity) if self._cache[each].is_live]
        if not live or aspects.sibling_datasets(entity.aspect("siblings")):
            return live
        # The node was only inferred from lineage, and may be that of another table.
        return [each for each in live if urn in (named_siblings(each) or [urn])]

    def tables_of(self, urn: str) -> list[str]:
        """The warehouse tables that a dbt node stands for. Empty for anything else."""
        if not is_dbt(urn):
            return []
        return [sibling.urn for sibling in self.siblings(urn) if not is_dbt(sibling.urn)]

    def twins(self, urn: str) -> list[str]:
        """They are live or absent."""
        entity = self._cache[urn]
        if "siblings" not in entity.aspects or is_dbt(urn) or not entity.is_live:
            return []
        return [
            each.urn
            for each in self._cache.read(named_siblings(entity))
            if each.presence in ("live", "absent") and _are_twins(entity, each)
        ]

    def load_spellings(self, urns: Iterable[str]) -> None:
        doubtful = [each.urn for each in self._cache.read(urns) if may_be_misspelled(each)]
        self._cache.spellings.search(doubtful)
        self._cache.read(each for urn in doubtful for each in self._cache.spellings.found(urn))

    def duplicated_by(self, urn: str) -> str | None:
        """The dataset of which this one is a second entry, in lower case."""
        if not (original := self._cache.spellings.duplicates.get(urn)):
            return None
        return original if all(each.is_live for each in self._cache.read([urn, original])) else None

    def meant_by(self, urn: str) -> str:
        """The one real dataset that a misspelling means. Any other URN means itself."""
        entity = self._cache[urn]
        if not may_be_misspelled(entity):
            return self.duplicated_by(urn) or urn
        live = [each for each in self._cache.read(self._cache.spellings.found(urn)) if each.is_live]
        real = [each for each in live if not is_bare(each)] or ([] if entity.is_live else live)
        return real[0].urn if len(real) == 1 else urn

    def load_aliases(self, urns: Iterable[str], also: Iterable[str] = ()) -> set[str]:
        """For live URNs that are loaded. Returns the datasets among them, and all that are linked.

        The edges into those are read too and, in the same request, the edges into `also`.
        """
        frontier = [urn for urn in urns if entity_type(urn) == "dataset"]
        seen, without_aliases = set(frontier), self._cache.without_aliases
        frontier = [urn for urn in frontier if urn not in without_aliases]
        # It may have been added since the catalog was listed.
        self._cache.spellings.in_catalog.note(frontier)
        while frontier:
            guesses = {urn: (lower_cased(urn), upper_cased(urn)) for urn in frontier}
            lower = [each for lower, _ in guesses.values() for each in lower]
            upper = [each for _, upper in guesses.values() for each in upper]
            self._cache.read(lower)
            self._cache.read_edges([*frontier, *lower, *upper, *also])
            in_use = {urn: self._in_use(*each) for urn, each in guesses.items()}
            spellings = list(chain.from_iterable(in_use.values()))
            self.load_spellings([*frontier, *spellings])
            linked: set[str] = set()
            for urn in frontier:
                linked.update(its_own := self._linked(urn))
                if its_own == [urn] and not in_use[urn]:
                    without_aliases.add(urn)
            linked.update(each for each in spellings if self.meant_by(each) != each)
            frontier = [each.urn for each in self.load(sorted(linked - seen))]
            seen.update(frontier)
        return seen

    def aliases(self, urn: str) -> list[str]:
        """The URN, and those whose lineage is also its own. A measured twin keeps its own."""
        found = [urn]
        if urn in self._cache.without_aliases:
            return found
        for each in found:
            if not is_dbt(each) and entity_type(each) == "dataset":
                nodes = (sibling.urn for sibling in self.siblings(each) if is_dbt(sibling.urn))
                twins = (twin for twin in self.twins(each) if twin not in self._cache.measured)
                others = dict.fromkeys([*nodes, *twins, *self.misspellings(each)])
                found += [other for other in others if other not in found]
        return found

    def misspellings(self, urn: str) -> list[str]:
        if urn in self._cache.without_aliases or not self._cache[urn].is_live:
            return []
        in_use = self._in_use(lower_cased(urn), upper_cased(urn))
        return [each for each in in_use if self.meant_by(each) == urn]

    def twin_group(self, urn: str) -> list[str]:
        """Its twins, their twins and so on. Empty if it has none."""
        found = self.twins(urn)
        for each in found:
            found += [twin for twin in self.twins(each) if twin not in found]
        return found

    def stands_for(self, urn: str) -> list[str]:
        """The datasets whose data this URN shows, if it is only another name for them."""
        if urn in self._cache.without_aliases or entity_type(urn) != "dataset":
            return []
        if tables := self.tables_of(urn):
            return tables
        if (meant := self.meant_by(urn)) != urn:
            return [meant]
        measured = self._cache.measured
        if urn in measured or not self.twins(urn):
            return []
        return sorted({t for each in self.aliases(urn) for t in self.twins(each) if t in measured})

    def _in_use(self, lower: list[str], upper: list[str]) -> list[str]:
        """Upper case is not read on a guess, which would double the reads of most catalogs."""
        named = list(filter(self._cache.is_pointed_at, lower + upper))
        return named + [each for each in lower if each not in named and self._cache[each].is_live]

    def _linked(self, urn: str) -> list[str]:
        if "siblings" not in self._cache[urn].aspects:
            return [self.meant_by(urn)]
        return [*(each.urn for each in self.siblings(urn)), *self.twins(urn), self.meant_by(urn)]


def _are_twins(one: Entity, other: Entity) -> bool:
    if is_dbt(other.urn):
        return False
    return any(
        is_model(a.urn) or a.urn in aspects.upstream_datasets(b.aspect("upstreamLineage"))
        for a, b in ((one, other), (other, one))
    )
