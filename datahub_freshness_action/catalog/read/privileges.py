"""Asks DataHub what its policies allow a user."""

from datahub_freshness_action.catalog.connection import Connection

_QUERY = (
    "query granted($input: GetGrantedPrivilegesInput!) "
    "{ getGrantedPrivileges(input: $input) { privileges } }"
)


def may_edit(connection: Connection, user: str, dataset: str) -> bool | None:
    """None if DataHub will not say. It tells only that user, and whoever manages policies."""
    asked = {"actorUrn": user, "resourceSpec": {"resourceType": "DATASET", "resourceUrn": dataset}}
    answer = connection.post("/api/graphql", {"query": _QUERY, "variables": {"input": asked}})
    granted = (answer.get("data") or {}).get("getGrantedPrivileges")
    return "EDIT_ENTITY" in granted["privileges"] if granted else None
