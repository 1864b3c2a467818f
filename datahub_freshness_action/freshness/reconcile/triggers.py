"""Which datasets an event makes dirty. Its payload only says where to look, never what is true."""

from collections.abc import Callable, Iterable

from datahub_freshness_action.catalog.assertions import is_a_monitors
from datahub_freshness_action.catalog.read import aspects, dbt
from datahub_freshness_action.catalog.read.entities import Aspect
from datahub_freshness_action.catalog.read.spellings import lower_cased
from datahub_freshness_action.common.urns import entity_type, parse_dataset_urn
from datahub_freshness_action.events.change import Change
from datahub_freshness_action.freshness.decide.record import Record
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.reconcile.memory import SeenRecords
from datahub_freshness_action.freshness.vocabulary import VOCABULARY
from datahub_freshness_action.runtime.reconciler import Cause, Triggered

_LABELS = {"globalTags", "glossaryTerms", "structuredProperties"}
_SHAPES = {"datasetKey", "schemaMetadata", "subTypes", "viewProperties"}
WATCHES = {
    "dataset": {
        *_LABELS,
        *("datasetKey", "status", "datasetProperties", "schemaMetadata", "subTypes"),
        *("viewProperties", "upstreamLineage", "siblings", "operation", "datasetProfile"),
    },
    "dataJob": {"status", "dataJobInputOutput"},
    "dataProcessInstance": {"dataProcessInstanceOutput", "dataProcessInstanceRunEvent"},
    "assertion": {"status", "assertionInfo", "assertionRunEvent"},
}
# Aspects that make edges, with the datasets whose findings depend on those edges. An upstream's
# finding never depends on its children, so a dataset's own lineage dirties only that dataset.
_ENDPOINTS: dict[str, Callable[[Aspect], Iterable[str]]] = {
    "upstreamLineage": lambda _: (),
    "siblings": aspects.sibling_datasets,
    "dataJobInputOutput": aspects.job_outputs,
    "assertionInfo": lambda info: [*aspects.asserted_datasets(info), *dbt.source_nodes(info)],
}


def keys_for(change: Change, pipeline: FreshnessPipeline, memory: SeenRecords) -> Triggered:
    urn = change.urn
    if not _is_well_formed(urn) or change.is_restatement or is_a_monitors(urn):
        return Triggered()
    if change.aspect_name in _SHAPES:
        pipeline.databases.forget([urn])
    try:
        return _keys_for(change, pipeline, memory)
    except (AttributeError, KeyError, TypeError):
        # A payload of the wrong shape still says where to look.
        return Triggered({urn: "changed"})


def _keys_for(change: Change, pipeline: FreshnessPipeline, memory: SeenRecords) -> Triggered:
    urn, name = change.urn, change.aspect_name
    if endpoints := _ENDPOINTS.get(name):
        named = (urn, *endpoints(change.value()), *endpoints(change.previous_value()))
        keys: dict[str, Cause] = dict.fromkeys(filter(entity_type, named), "changed")
        return Triggered(keys, again=keys)
    if name in _LABELS:
        cause = _cause_of_labels(change, pipeline, memory)
        return Triggered({urn: cause} if cause else {})
    if name == "dataProcessInstanceRunEvent" and not _has_ended(change):
        return Triggered()
    # The index finds a deleted dataset's descendants by their records, and a new dataset by the
    # lower case that its children use. Operations and runs come from it too. It may lag.
    needs_index = (
        (name == "datasetKey" and (change.change_type == "DELETE" or lower_cased(urn)))
        or (name == "operation" and pipeline.planner.declared_clock(urn) == "operation")
        or (name == "dataProcessInstanceRunEvent" and pipeline.config.may_read_runs)
    )
    return Triggered({urn: "changed"}, again={urn: "changed"} if needs_index else {})


def _cause_of_labels(
    change: Change, pipeline: FreshnessPipeline, memory: SeenRecords
) -> Cause | None:
    """Our own writes come back as such events, so this is what keeps the loop from spinning."""
    name, before, after = change.aspect_name, change.previous_value(), change.value()
    declared_in = pipeline.planner.declared.declared_in
    if declared_in(name, before) != declared_in(name, after):
        return "changed"
    was, now = (Record(VOCABULARY.terms_in({name: value})) for value in (before, after))
    if was == now or memory.has_seen(change.urn, name, now.terms):
        return None
    is_anothers_news = now.text("monitor") not in (None, pipeline.name)
    return "changed" if is_anothers_news and was.outward() != now.outward() else "due"


def _has_ended(run_event: Change) -> bool:
    return run_event.value().get("status") != "STARTED"


def _is_well_formed(urn: str) -> bool:
    kind = entity_type(urn)
    return parse_dataset_urn(urn) is not None if kind == "dataset" else kind in WATCHES
