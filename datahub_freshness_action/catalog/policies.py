"""The policies of `policies.yml` for one user and pipeline, and putting them into DataHub."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files
from string import Template
from typing import Any, Literal

import yaml

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.documents import pipeline_prefix
from datahub_freshness_action.catalog.errors import CatalogRefused, NotVerified
from datahub_freshness_action.catalog.incidents import incident_prefix
from datahub_freshness_action.catalog.read.entities import Aspect, Entity, Selection
from datahub_freshness_action.catalog.vocabulary import Vocabulary
from datahub_freshness_action.catalog.write.readback import Verified
from datahub_freshness_action.catalog.write.upserts import Upsert
from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import listed
from datahub_freshness_action.common.urns import entity_id

ASPECT = "dataHubPolicyInfo"
ADMIN_TOKEN = "DATAHUB_ADMIN_TOKEN"
_SELECTION: Selection = {"dataHubPolicy": {ASPECT: None}}
_WRITTEN_AT = "lastUpdatedTimestamp"
# The keys of the file, as DataHub's field and condition.
_CRITERIA = {
    "types": ("TYPE", "EQUALS"),
    "urns": ("URN", "EQUALS"),
    "prefixes": ("URN", "STARTS_WITH"),
}

Role = Literal["reader", "freshness", "trust", "claims", "evidence", "budget", "refusals", "events"]
Policies = dict[str, Aspect | None]
"""By URN, every policy that a user could hold for a pipeline. None where they should not."""


@dataclass(frozen=True)
class Grantee:
    user: str
    """A URN."""
    pipeline: str
    roles: Collection[Role]
    vocabulary: Vocabulary
    offsets: Sequence[str] = ()
    """Where the pipeline saves its place in the Events API."""
    monitor: str = ""
    """The name of the freshness pipeline whose budgets it spends."""


def policies_for(grantee: Grantee) -> Policies:
    entries = yaml.safe_load(files(__package__).joinpath("policies.yml").read_bytes())
    owner = digest(grantee.pipeline, grantee.user, length=12)
    return {
        f"urn:li:dataHubPolicy:freshness-action-{owner}-{name}": (
            _policy(name, entry, grantee) if set(entry["for"]) & set(grantee.roles) else None
        )
        for name, entry in entries.items()
    }


def require_user(catalog: Catalog, user: str) -> None:
    """A policy for a misspelt name would wait for whoever takes that name."""
    try:
        found = catalog.connection.post(
            "/openapi/v3/entity/corpuser/batchGet", [{"urn": user, "corpUserKey": {}}]
        )
    except CatalogRefused as refusal:
        raise _not_allowed(refusal) from None
    if not found:
        raise ExplainedError(
            f"DataHub has no user {user}. Create the user or service account first, and give the "
            "id that is in the address of its page."
        )


def differences(catalog: Catalog, wanted: Policies) -> dict[str, Entity]:
    """The stored policies that are not as wanted."""
    stored = catalog.reader.read(wanted, _SELECTION, denied_together=True)
    for entity in stored.values():
        if entity.presence == "unknown":
            raise ExplainedError(
                f"Cannot read the policies. {entity.trouble}\n"
                f"Set {ADMIN_TOKEN} to an administrator's token."
            )
    return {urn: entity for urn, entity in stored.items() if _content(entity) != wanted[urn]}


def apply(catalog: Catalog, wanted: Policies, now: datetime) -> Collection[str]:
    """Write and delete until DataHub holds just these, and read back. Returns what changed."""
    changed = differences(catalog, wanted)
    stamp = {_WRITTEN_AT: int(now.timestamp() * 1_000)}
    upserts = {
        urn: Upsert(entity, {ASPECT: {**policy, **stamp}})
        for urn, entity in changed.items()
        if (policy := wanted[urn])
    }
    try:
        if upserts:
            catalog.connection.emit([p for each in upserts.values() for p in each.proposals()])
        for urn in changed.keys() - upserts.keys():
            catalog.connection.delete(urn)
    except CatalogRefused as refusal:
        raise _not_allowed(refusal) from None
    after = catalog.reader.read(changed, _SELECTION)
    if left := [urn for urn, entity in after.items() if not _is_done(upserts.get(urn), entity)]:
        raise NotVerified(
            f"DataHub accepted the change, but {listed(left, limit=2)} read back otherwise. "
            "Look in its log for the reason."
        )
    return changed.keys()


def _is_done(upsert: Upsert | None, after: Entity) -> bool:
    return isinstance(upsert.judge(after), Verified) if upsert else after.presence == "absent"


def _policy(name: str, entry: Mapping[str, Any], grantee: Grantee) -> Aspect:
    nobody_else = dict.fromkeys(("resourceOwners", "allUsers", "allGroups"), False)
    policy = {
        "displayName": f"{grantee.pipeline} for {entity_id(grantee.user)}: {name}",
        "description": f"{entry['purpose']} Written by `datahub-freshness grant`.",
        "type": "PLATFORM" if entry.get("platform") else "METADATA",
        "state": "ACTIVE",
        "editable": True,
        "privileges": entry["privileges"],
        "actors": {"users": [grantee.user], **nobody_else},
    }
    criteria = [
        {"field": field, "condition": condition, "values": _filled(entry[key], grantee)}
        for key, (field, condition) in _CRITERIA.items()
        if key in entry
    ]
    if criteria:
        policy["resources"] = {"allResources": False, "filter": {"criteria": criteria}}
    return policy


def _filled(values: list[str], grantee: Grantee) -> list[str]:
    lists = {
        "$tags": [tag.urn for tag in grantee.vocabulary.tags.values()],
        "$properties": [each.urn for each in grantee.vocabulary.properties.values()],
        "$offsets": grantee.offsets,
    }
    prefixes = {
        "documents": pipeline_prefix(grantee.pipeline),
        "monitor_documents": pipeline_prefix(grantee.monitor),
        "incidents": incident_prefix(grantee.pipeline),
    }
    return [
        Template(each).substitute(prefixes)
        for value in values
        for each in lists.get(value, [value])
    ]


def _content(entity: Entity) -> Aspect | None:
    """Exact, so that an actor or a privilege that someone has added counts as a difference."""
    if entity.presence == "absent":
        return None
    return {key: value for key, value in entity.aspect(ASPECT).items() if key != _WRITTEN_AT}


def _not_allowed(refusal: CatalogRefused) -> ExplainedError:
    if refusal.status != 403:
        return refusal
    return ExplainedError(
        f"{refusal}\nThis takes Manage Policies. Set {ADMIN_TOKEN} to an administrator's token."
    )
