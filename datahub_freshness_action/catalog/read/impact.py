"""Who answers for a dataset, and what is built on it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from datahub_freshness_action.catalog.read import aspects, identity, lineage
from datahub_freshness_action.catalog.read.cache import ReadCache
from datahub_freshness_action.catalog.read.entities import Aspect, Entity, combined
from datahub_freshness_action.catalog.read.identity import is_bare, is_model
from datahub_freshness_action.catalog.read.lineage import Lineage
from datahub_freshness_action.catalog.read.stewards import stewards_in
from datahub_freshness_action.common.urns import entity_type

if TYPE_CHECKING:
    from datahub_freshness_action.catalog.client import Catalog

_SELECTION = combined(
    lineage.SELECTION,
    identity.SELECTION,
    {
        "dataset": {"ownership": ["owners"], "domains": ["domains"]},
        "chart": {"chartInfo": ["title", "inputs", "inputEdges"]},
        "dashboard": {
            "dashboardInfo": ["title", "datasets", "datasetEdges", "charts", "chartEdges"]
        },
    },
)
_VISUALS = ("chart", "dashboard")


@dataclass(frozen=True, slots=True)
class Impact:
    owners: frozenset[str]
    domains: frozenset[str]
    tags: frozenset[str]
    datasets: tuple[str, ...]
    """Everything downstream that is live, each dataset under one of its URNs."""
    dashboards: dict[str, str]
    """Titles by URN."""
    charts: dict[str, str]


def impacts(
    catalog: "Catalog",
    groups: Mapping[str, Collection[str]],
    on_step: Callable[[], None] = lambda: None,
) -> dict[str, Impact]:
    """The joint impact of each group of datasets. A group's key is not counted as downstream."""
    cache = catalog.cache(_SELECTION, ("Consumes", "Contains"), on_step)
    graph = Lineage(cache)
    urns = {urn for group in groups.values() for urn in group}
    graph.load(urns)
    # Read for all at once, so that the walk from each makes no further request.
    _visuals_on(_visuals_on(graph.descendants(urns) or (), cache), cache)
    return {key: _impact(key, group, graph, cache) for key, group in groups.items()}


def _impact(key: str, urns: Collection[str], graph: Lineage, cache: ReadCache) -> Impact:
    sibling_group = [sibling for urn in urns for sibling in (cache[urn], *graph.siblings(urn))]
    reached = graph.descendants(urns) or set()
    visuals = _visuals_on(reached, cache)
    visuals |= _visuals_on(visuals, cache)
    downstream = reached - {key, *graph.twin_group(key), *(s.urn for s in graph.siblings(key))}
    return Impact(
        *stewards_in(sibling_group),
        tuple(sorted(urn for urn in downstream if _is_main_urn(urn, graph, cache))),
        _titles("dashboard", visuals, cache),
        _titles("chart", visuals, cache),
    )


def _is_main_urn(urn: str, graph: Lineage, cache: ReadCache) -> bool:
    """Of twins it is the table that people query, which is downstream of its storage."""

    def rank(twin: str) -> tuple[bool, bool, bool, str]:
        upstreams = aspects.upstream_datasets(cache[twin].aspect("upstreamLineage"))
        return is_model(twin), is_bare(cache[twin]), set(twins).isdisjoint(upstreams), twin

    if not cache[urn].is_live or is_model(urn) or graph.meant_by(urn) != urn:
        return False
    twins = [twin for twin in graph.twin_group(urn) if cache[twin].is_live]
    return not twins or urn == min([urn, *twins], key=rank)


def _visuals_on(urns: Collection[str], cache: ReadCache) -> set[str]:
    """The charts and dashboards that show any of these directly."""
    cache.read_edges(urns)
    nominated = {
        (urn, source)
        for urn in urns
        for source in cache.sources(urn, "Consumes", "Contains")
        if entity_type(source) in _VISUALS
    }
    cache.read(source for _, source in nominated)
    return {visual for urn, visual in nominated if _shows(cache[visual], urn)}


def _shows(visual: Entity, urn: str) -> bool:
    return visual.is_live and urn in aspects.shown_by(_info(visual))


def _titles(kind: str, visuals: Iterable[str], cache: ReadCache) -> dict[str, str]:
    of_kind = sorted(urn for urn in visuals if entity_type(urn) == kind)
    return {urn: str(_info(cache[urn]).get("title") or urn) for urn in of_kind}


def _info(visual: Entity) -> Aspect:
    return visual.aspect(f"{entity_type(visual.urn)}Info")
