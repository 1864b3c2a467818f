"""A record names its stale ancestors only as of its monitor's last look at them."""

from collections.abc import Mapping
from datetime import datetime

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.read import identity, lineage
from datahub_freshness_action.catalog.read.entities import combined
from datahub_freshness_action.catalog.write.readback import WRITTEN_ASPECTS
from datahub_freshness_action.freshness.decide import graphs
from datahub_freshness_action.freshness.decide.record import Record
from datahub_freshness_action.freshness.decide.stored import Stored
from datahub_freshness_action.freshness.decide.verdict import Fresh
from datahub_freshness_action.freshness.vocabulary import VOCABULARY

_SELECTION = combined(
    lineage.SELECTION, identity.SELECTION, {"dataset": dict.fromkeys(WRITTEN_ASPECTS)}
)


def overdue_ancestors(
    catalog: Catalog, tables: Mapping[str, Stored], now: datetime
) -> dict[str, list[str]]:
    """For each table whose monitor is not running, the ancestors that have fallen due unseen.

    While every monitor runs, it takes no request.
    """
    unwatched = [
        urn
        for urn, each in tables.items()
        if each.record.text("monitor") and not each.lease.is_alive(now)
    ]
    cache = catalog.cache(_SELECTION, lineage.RELATIONSHIPS, lambda: None)
    walk, parents = lineage.Lineage(cache), dict[str, tuple[str, ...]]()
    frontier = unwatched
    while frontier:
        found = walk.upstreams(frontier)
        parents |= {urn: found[urn].urns if urn in found else () for urn in frontier}
        frontier = sorted({urn for each in found.values() for urn in each.urns} - parents.keys())
    verdicts = {urn: Record(VOCABULARY.terms_in(cache[urn].aspects)).verdict() for urn in parents}
    overdue = {
        urn
        for urn, verdict in verdicts.items()
        if cache[urn].is_live and isinstance(verdict, Fresh) and verdict.due_at <= now
    }
    return {urn: sorted(graphs.reachable(parents, [urn]) & overdue - {urn}) for urn in unwatched}
