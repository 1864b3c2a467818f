"""The runs that dbt's connector and the Airflow and Dagster plugins report for a dataset."""

from collections.abc import Iterable
from datetime import datetime

from datahub_freshness_action.catalog.read.cache import ReadCache
from datahub_freshness_action.catalog.read.entities import Entity, EntityReader, Selection
from datahub_freshness_action.catalog.read.identity import Identity
from datahub_freshness_action.catalog.timeseries import from_millis
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.urns import entity_type

_RUN, _EVENT = "dataProcessInstance", "dataProcessInstanceRunEvent"
_SELECTION: Selection = {_RUN: {_EVENT: ["timestampMillis", "status", "result"]}}
_RUNS_PER_STEP = 2_000


def successful_runs(
    urns: Iterable[str], cache: ReadCache, reader: EntityReader
) -> dict[str, list[datetime] | None]:
    """When each ended, the oldest first. None where DataHub would not show all of them.

    A run of dbt names the model's node as its output, and not the table.
    """
    graph = Identity(cache)
    live = [each.urn for each in graph.load(urns) if each.is_live]
    graph.load_aliases(live)
    names = {urn: [each for each in graph.aliases(urn) if cache[each].is_live] for urn in live}
    cache.read_edges(each for aliases in names.values() for each in aliases)
    runs = {
        urn: {r for each in aliases for r in cache.sources(each, "Produces") if _is_a_run(r)}
        for urn, aliases in names.items()
    }
    ends, hidden = dict[str, datetime | None](), set[str]()
    for piece in slices(sorted(set[str]().union(*runs.values())), _RUNS_PER_STEP):
        for urn, run in reader.read(piece, _SELECTION, denied_together=True).items():
            ends[urn] = _success_of(run)
            hidden.update([urn] if run.presence == "unknown" else ())
    return {
        urn: sorted(filter(None, map(ends.get, its_runs)))
        if hidden.isdisjoint(its_runs) and all(map(cache.has_edges, names[urn]))
        else None
        for urn, its_runs in runs.items()
    }


def _is_a_run(urn: str) -> bool:
    return entity_type(urn) == _RUN


def _success_of(run: Entity) -> datetime | None:
    """Its latest event says how it ended, also after retries."""
    event = run.aspect(_EVENT)
    has_succeeded = (event.get("result") or {}).get("type") == "SUCCESS"
    if run.is_live and has_succeeded and event.get("status") == "COMPLETE":
        return from_millis(event["timestampMillis"])
    return None
