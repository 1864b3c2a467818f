"""Reads and replaces the values of slots in the catalog."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from datahub_freshness_action.catalog.errors import advice
from datahub_freshness_action.catalog.read.entities import Entity, Selection
from datahub_freshness_action.catalog.write.readback import WriteFailure
from datahub_freshness_action.catalog.write.upserts import Upsert
from datahub_freshness_action.claims.decide.attestation import DESCRIPTION_ASPECTS, descriptions_in
from datahub_freshness_action.claims.decide.authorship import VERSIONS_KEPT, unheard_versions
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.decide.documents import LABEL_ASPECTS
from datahub_freshness_action.claims.decide.slots import Slot, Value, is_same, value_in, with_value
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.common.urns import entity_type


class EntityHidden(ExplainedError):
    """DataHub answers, but will not show this one entity."""


def read_entities(pipeline: ClaimsPipeline, slots: Iterable[Slot]) -> dict[str, Entity]:
    """With the aspects that hold these slots, and with a document's labels."""
    selection: dict[str, dict[str, None]] = defaultdict(dict)
    urns = []
    for slot in slots:
        urns.append(slot.urn)
        labels = LABEL_ASPECTS if slot.kind == "document" else ()
        selection[entity_type(slot.urn)] |= dict.fromkeys(filter(None, [slot.aspect, *labels]))
    entities = pipeline.catalog.reader.read(urns, selection)
    for each in entities.values():
        if each.presence == "unknown":
            problem = f"DataHub will not show {printable(each.urn)}: {each.trouble}"
            is_invalid = "invalid urn" in each.trouble.lower()
            step = "Check the URN." if is_invalid else advice("View Entity Page on it")
            raise EntityHidden(f"{problem.removesuffix('.')}. {step}")
    return entities


def value_of(entity: Entity, slot: Slot) -> Value:
    return value_in(entity.aspect(slot.aspect), slot) if slot.aspect else None


def version_of(entity: Entity, slot: Slot) -> int:
    """Of the slot's aspect. 0 if there is none."""
    return max(int(entity.version(slot.aspect or "")), 0)


def shown_text(pipeline: ClaimsPipeline, slot: Slot) -> str:
    """The description that DataHub shows in a dataset's slot, whether edited or ingested."""
    selection: Selection = {"dataset": dict.fromkeys(DESCRIPTION_ASPECTS)}
    entity = pipeline.catalog.reader.read([slot.urn], selection)[slot.urn]
    return descriptions_in(entity.aspects).get(slot.column, "")


def was_written_before(
    pipeline: ClaimsPipeline, entity: Entity, claim: Claim, value: Value
) -> bool | None:
    """Whether an interrupted `write_value` was stored. None if DataHub can no longer tell.

    A slot in which a person has undone that write looks as if it had never been written.
    """
    slot, version = claim.slot, claim.attempted_as
    if not (slot.aspect and version and version_of(entity, slot) > version):
        return False
    aspect = pipeline.catalog.reader.earlier(slot.urn, slot.aspect, version)
    return None if aspect is None else is_same(slot, value_in(aspect, slot), value)


def forwarded_before(
    pipeline: ClaimsPipeline, entity: Entity, claim: Claim
) -> tuple[Value, int] | None:
    """What a forward stored and in which version, if another write has replaced it since."""
    slot, present = claim.slot, version_of(entity, claim.slot)
    for version in range(claim.attempted_as or present, present)[-VERSIONS_KEPT:]:
        aspect = pipeline.catalog.reader.earlier(slot.urn, str(slot.aspect), version)
        if aspect is not None and claim.is_value(value := value_in(aspect, slot)):
            return value, version
    return None


def was_overwritten(
    pipeline: ClaimsPipeline, entity: Entity, claim: Claim, others: Sequence[Claim]
) -> bool:
    """Whether its value was replaced and then written again, which makes it another's."""
    slot, reader = claim.slot, pipeline.catalog.reader
    versions = unheard_versions(claim, others, version_of(entity, slot))
    aspects = (reader.earlier(slot.urn, str(slot.aspect), each) for each in versions)
    return any(each is not None and not claim.is_value(value_in(each, slot)) for each in aspects)


def write_value(
    pipeline: ClaimsPipeline, entity: Entity, claim: Claim, value: Value
) -> Entity | WriteFailure:
    """Replaces the claim's slot, unless anyone has changed its aspect since `entity` was read."""
    slot = claim.slot
    if slot.aspect is None:
        return WriteFailure("refused", "this type of entity is not known. Edit it in DataHub.")
    next_version = version_of(entity, slot) + 1
    pipeline.ledger.change(claim.id, lambda each: each.attempting(next_version))
    aspect = with_value(entity.aspect(slot.aspect), slot, value)
    result = pipeline.writer.upsert([Upsert(entity, {slot.aspect: aspect})])[slot.urn]
    if isinstance(result, WriteFailure):
        return result
    # The writer looks only for the fields that were sent, and so cannot miss one that was removed.
    is_stored = is_same(slot, value_of(result.after, slot), value_in(aspect, slot))
    return result.after if is_stored else WriteFailure("not_stored", "the old value is still there")
